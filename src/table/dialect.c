#include "table/dialect.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "data/number.h"

enum {
    /* The delimiter is judged by this many lines. More would outvote more damaged rows. */
    SAMPLE_LINES = 40,
    /* Rows of units and rules that may stand between a header and the data. */
    MAX_LINES_BELOW_HEADER = 3,
    MAX_PREAMBLE_LINES = 5000,
    /* The digits between two thousands separators. */
    GROUP_DIGITS = 3,
};

#define DIGITS "0123456789"

/* Where to begin */

/* The delimiter that a line such as "sep=;" names, or 0. */
static char declared_delimiter(const char *line) {
    static const char key[] = "sep=";
    if (strncasecmp(line, key, strlen(key)) != 0)
        return '\0';
    const char *value = line + strlen(key);
    if (!value[0] || value[0] == '\n' || value[1] != '\n')
        return '\0';
    return value[0];
}

/* Moves past `skip`, `after` and a spreadsheet's "sep=" line, which gives the delimiter. */
static int find_start(dialect_t *d, const table_form_t *form, err_t *err) {
    for (long i = 0; i < form->skip && *d->first.start; i++)
        d->first = place_next(d->first);

    if (form->after) {
        const char *mark = strstr(d->first.start, form->after);
        if (!mark)
            return errf(err, "%s: no line holds '%s', the text given as 'after'", form->name,
                        form->after);
        while (*d->first.start && d->first.start <= mark)
            d->first = place_next(d->first);
    }

    char declared = declared_delimiter(d->first.start);
    if (declared)
        d->first = place_next(d->first);
    if (!d->style.delimiter)
        d->style.delimiter = declared;
    return 0;
}

/* LAMMPS heads each block with a line of its time step and length, and says so in a comment. */
static void blank_out_counts(char *text, place_t first, const table_form_t *form) {
    place_t place = {text, form->lines_before + 1};
    bool is_announced = false;
    for (; *place.start == '#'; place = place_next(place))
        is_announced = is_announced || place_holds(place, " Number-of-");

    while (is_announced && isdigit((unsigned char)*place.start)) {
        char *end = place.start + strspn(place.start, DIGITS);
        if (*end != ' ' || !isdigit((unsigned char)end[1]))
            return;
        long rows = strtol(end, NULL, 10);
        bool ends_table = form->until && place_holds(place, form->until);
        if (place.start >= first.start && !ends_table)
            memset(place.start, ' ', strcspn(place.start, "\n"));
        for (long i = 0; i <= rows && *place.start; i++)
            place = place_next(place);
    }
}

/* With "#S 1" as `after`, a line with "#S " above the rows shows that the section was empty. */
static int find_next_section(place_t place, place_t rows, const table_form_t *form) {
    const char *after = form->after ? form->after : form->after_applied;
    size_t stem = after ? strcspn(after, DIGITS) : 0;
    if (stem == 0 || !after[stem] || strspn(after, " \t#") >= stem)
        return 0;
    for (; place.start < rows.start; place = place_next(place)) {
        const char *found = memmem(place.start, strcspn(place.start, "\n"), after, stem);
        if (found && isdigit((unsigned char)found[stem]))
            return place.number;
    }
    return 0;
}

/* The delimiter */

typedef struct {
    const char *lines[SAMPLE_LINES];
    int count;
} sample_t;

/* For words: the last lines, where no title can be. */
static void sample_end(sample_t *sample, place_t first, place_t end) {
    sample->count = 0;
    while (end.start > first.start && sample->count < SAMPLE_LINES) {
        end = place_before(end, first.start);
        if (!cells_line_is_ignored(end.start, false))
            sample->lines[sample->count++] = end.start;
    }
}

/* For numbers: a line and those below that look like it. Returns where they end. */
static const char *sample_alike(sample_t *sample, place_t place) {
    glance_t first = outline_glance(place.start);
    for (sample->count = 0; *place.start && sample->count < SAMPLE_LINES;
         place = place_next(place)) {
        if (cells_line_is_ignored(place.start, true))
            continue;
        glance_t glance = outline_glance(place.start);
        bool is_alike = glance.has_value && glance.starts_with_number == first.starts_with_number &&
                        (first.starts_with_number || glance.delimiters == first.delimiters);
        if (sample->count > 0 && !is_alike)
            break;
        sample->lines[sample->count++] = place.start;
    }
    return place.start;
}

/* A comma at either end is a delimiter, and no decimal mark. */
static bool word_is_number(const char *word, size_t length) {
    cell_copy_t copy;
    if (length >= sizeof copy.text)
        return false;
    if (word[0] == ',' || word[length - 1] == ',')
        return false;

    memcpy(copy.text, word, length);
    copy.text[length] = '\0';
    return cells_is_number(copy.text);
}

/* Whether a line, up to its first tab, is several numbers between spaces, as "1,5 2,5" is and
 * "1, 2" is not. */
static bool is_spaced_numbers(const char *line) {
    int count = 0;
    const char *word = line + strspn(line, " \t");
    while (*word && !strchr("\t\n", *word)) {
        size_t length = strcspn(word, " \t\n");
        if (!word_is_number(word, length))
            return false;
        count++;
        word += length;
        word += strspn(word, " ");
    }
    return count > 1;
}

/* Whether a line is like "1,5 2,5 ok": several numbers between spaces, and no comma but in them. */
static bool has_commas_in_numbers(const char *line) {
    int numbers = 0;
    for (line += strspn(line, " "); *line && *line != '\n'; line += strspn(line, " ")) {
        size_t length = strcspn(line, " \n");
        if (word_is_number(line, length))
            numbers++;
        else if (memchr(line, ',', length))
            return false;
        line += length;
    }
    return numbers > 1;
}

static int count_words(const char *line) {
    int count = 0;
    for (line += strspn(line, " \t"); *line && *line != '\n'; line += strspn(line, " \t")) {
        line += strcspn(line, " \t\n");
        count++;
    }
    return count;
}

/* What the sample's lines say about one possible delimiter. */
typedef struct {
    int in_first;   /* how often the sample's first line has it */
    int having;     /* lines that have it */
    int like_first; /* lines that have it as often */
    int spaced;     /* lines that have it, but also read as numbers between spaces */
    int as_wordy;   /* lines that have as many words as the first */
} votes_t;

static votes_t count_votes(const sample_t *sample, char delimiter, bool numeric) {
    votes_t votes = {.in_first = cells_count_delimiters(sample->lines[0], delimiter)};
    int words = count_words(sample->lines[0]);
    for (int i = 0; i < sample->count; i++) {
        int count = cells_count_delimiters(sample->lines[i], delimiter);
        votes.like_first += count == votes.in_first;
        votes.as_wordy += count_words(sample->lines[i]) == words;
        votes.having += count > 0;
        votes.spaced +=
            count > 0 && (is_spaced_numbers(sample->lines[i]) ||
                          (numeric && delimiter == ',' && has_commas_in_numbers(sample->lines[i])));
    }
    return votes;
}

static bool is_majority(int part, int whole) {
    return 2 * part > whole;
}

static bool is_in_use(const votes_t *votes, int lines, bool numeric) {
    enum { FEW_LINES = 4 };
    if (is_majority(votes->having, lines) || (numeric && 2 * votes->having == lines))
        return true;
    /* A short table of words may stand below a long title. */
    return !numeric && votes->in_first > 0 && (votes->having > 1 || lines < FEW_LINES);
}

static char guess_delimiter(const sample_t *sample, bool numeric) {
    /* The comma comes last, since between any of the others it may be a decimal mark. */
    static const char candidates[] = {'\t', ';', '|', ','};
    for (int i = 0; sample->count > 0 && i < COUNT_OF(candidates); i++) {
        char candidate = candidates[i];
        votes_t votes = count_votes(sample, candidate, numeric);
        if (!is_in_use(&votes, sample->count, numeric))
            continue;

        /* Tabs that only line columns up are white space, and commas between spaces are decimal. */
        bool lines_up =
            numeric && votes.like_first < sample->count && votes.as_wordy == sample->count;
        bool spaced = is_majority(votes.spaced, votes.having);
        if (candidate == '\t' && lines_up)
            return WHITE_SPACE;
        if (strchr("\t,", candidate) && spaced)
            return WHITE_SPACE;
        return candidate;
    }
    return WHITE_SPACE;
}

/* Whether a line is like "1,5, 2,5". A decimal point would settle what the commas are. */
static bool mixes_commas(const char *line) {
    if (line[strcspn(line, ".\"\n")] == '.')
        return false;

    bool before_space = false;
    bool between_digits = false;
    for (const char *p = line + 1; *p && *p != '\n'; p++) {
        if (*p != ',')
            continue;
        if (p[1] == ' ')
            before_space = true;
        if (isdigit((unsigned char)p[-1]) && isdigit((unsigned char)p[1]))
            between_digits = true;
    }
    return before_space && between_digits;
}

static bool all_mix_commas(const sample_t *sample) {
    for (int i = 0; i < sample->count; i++)
        if (!mixes_commas(sample->lines[i]))
            return false;
    return sample->count > 0;
}

/* Blocks: rows that go together */

typedef struct {
    const table_form_t *form;
    char given_delimiter;
    place_t top;
    scratch_t scratch;
    arena_t *arena;
    const char *sampled_to; /* `delimiter` holds for a block that starts before this */
    char delimiter;
    const char *until; /* where its text first stands, or NULL */
} finder_t;

/* The commonest of a series of numbers, if one has the majority (Boyer and Moore's vote). */
typedef struct {
    int value, lead;
} commonest_t;

typedef struct {
    size_t rows; /* 0 if there is no further block */
    cell_style_t style;
    outline_t first, last;
    const char *floor; /* the end of the block before it */
    uint64_t values, words;
    uint64_t filled; /* the columns with values other than gaps */
    int widest;
    commonest_t width, written;
    bool has_risen, has_fallen; /* in its first number */
    int interrupted;            /* the first line of text among its rows, or 0 */
    bool is_cut;                /* by `until` */
} block_t;

static void vote(commonest_t *c, int value) {
    if (c->lead == 0)
        c->value = value;
    c->lead += value == c->value ? 1 : -1;
}

static bool is_spaced(const block_t *b) {
    return b->style.delimiter == WHITE_SPACE;
}

static void add_row(block_t *b, const outline_t *row) {
    if (b->rows == 0)
        b->first = *row;
    /* The first row may be a header with numbers for names, or damaged. */
    if (b->rows == 1)
        b->words &= ~row->values;
    b->has_risen = b->has_risen || (b->rows && row->first_number > b->last.first_number);
    b->has_fallen = b->has_fallen || (b->rows && row->first_number < b->last.first_number);
    b->values |= row->values;
    b->filled |= row->values & ~row->gaps;
    b->words |= row->words & ~b->values;
    b->widest = row->width > b->widest ? row->width : b->widest;
    vote(&b->width, row->width);
    vote(&b->written, row->written);
    b->last = *row;
    b->rows++;
}

static bool starts_over(const block_t *b, const outline_t *row) {
    if (b->has_risen == b->has_fallen)
        return false;
    return b->has_risen ? row->first_number < b->last.first_number
                        : row->first_number > b->last.first_number;
}

static bool is_as_wide(const block_t *b, const outline_t *row) {
    return row->written == b->written.value || row->width == b->width.value ||
           row->written == b->last.written;
}

static bool is_followed_by_row(finder_t *f, const block_t *b, const outline_t *row) {
    outline_t next = outline_of(row->next, b->style, f->form, false, &f->scratch);
    return is_as_wide(b, &next) && (next.values & b->values) && !(next.words & b->values);
}

/* It errs towards rows, so that a damaged one is reported, and does not end the table. */
static bool belongs(finder_t *f, const block_t *b, const outline_t *row, bool after_gap) {
    if (row->broken)
        return outline_glance(row->place.start).starts_with_number == b->last.starts_with_number;
    uint64_t words_for_values = row->words & b->values;
    if (!(row->values & b->values))
        return !is_spaced(b) && row->written == b->written.value && !words_for_values;

    if (is_as_wide(b, row)) {
        uint64_t first_value = b->filled & -b->filled;
        return !(words_for_values & first_value) || is_followed_by_row(f, b, row);
    }
    if (words_for_values || (row->values & b->words) || starts_over(b, row))
        return false;
    bool is_setting = b->last.word_count > 0 && b->last.value_count < 2;
    return row->width < b->widest || (!after_gap && !is_setting);
}

/* The header */

static bool has_letters(place_t place) {
    for (const char *p = place.start; *p && *p != '\n'; p++)
        if (!strchr(" \t-=_+|#*,;:", *p))
            return true;
    return false;
}

static bool is_comment(place_t place) {
    return cells_line_is_ignored(place.start, true) || place.start[0] == '@';
}

/* Whether the names are one for each column, after they have been made so where that is sure. */
static bool fit_names(finder_t *f, const block_t *b, place_t place, table_header_t *h) {
    int in_brackets = __builtin_popcountll(b->first.in_brackets);
    if (h->count == 0)
        return false;
    if (in_brackets && h->count + in_brackets == b->width.value)
        header_spread(h, b->first.in_brackets, f->arena);
    /* R leaves the column of row names without a header. */
    if (place.start[0] == '"' && b->first.place.start[0] == '"' && h->count + 1 == b->width.value &&
        b->style.delimiter != ',')
        header_pad(h, 1, 0, f->arena);
    bool rest_is_notes =
        h->count < b->widest && h->count < MASKED_COLUMNS && !(b->values >> h->count);
    if (is_spaced(b) || is_comment(place))
        return (is_spaced(b) && rest_is_notes && h->count >= b->first.width) ||
               h->count == b->width.value || h->count == b->widest || h->count == b->written.value;

    /* Between delimiters, the last columns may be empty in every row, or have no name. */
    bool is_padded =
        cells_count_delimiters(place.start, b->style.delimiter) + 1 == b->written.value;
    if (h->count > 1 && h->count < b->widest && b->widest <= b->written.value && is_padded)
        header_pad(h, 0, b->widest - h->count, f->arena);
    return h->count >= b->width.value;
}

/* The names on a line, in the first way that gives one for each column; or no header. */
static table_header_t names_on(finder_t *f, const block_t *b, place_t place) {
    int ways = is_spaced(b) || is_comment(place) ? NAMES_IN_BRACKETS : 1;
    if (b->first.in_brackets && has_letters(place)) {
        table_header_t parts = header_split(place, b->style.delimiter, NAMES_IN_BRACKETS, f->arena);
        if (parts.count == b->width.value)
            return parts;
    }
    for (int way = 0; has_letters(place) && way < ways; way++) {
        table_header_t whole = header_split(place, b->style.delimiter, way, f->arena);
        table_header_t untagged = header_split(place, b->style.delimiter, way, f->arena);
        bool is_tagged = is_comment(place) && header_drop_tag(&untagged, place);
        if (is_tagged && fit_names(f, b, place, &untagged))
            return untagged;
        bool has_lone_unit = way == NAMES_DELIMITED && whole.count > 1 && whole.names[1][0] == '(';
        if (!(has_lone_unit && is_spaced(b) && !b->first.in_brackets) &&
            fit_names(f, b, place, &whole))
            return whole;
    }
    return (table_header_t){0};
}

/* Of a row of names and a row of units below it, the first is the header. Between white space the
 * words of a title could pass for names, so there it is the row nearest to the data. */
static bool is_better_higher(const block_t *b, const table_header_t *h,
                             const table_header_t *lower) {
    if (!lower->names)
        return true;
    return !is_spaced(b) && (h->count == lower->count || h->count == b->widest);
}

/* Takes a line that has a wanted name; else one just above the rows; else the nearest comment. */
static table_header_t find_header(finder_t *f, const block_t *b, const char *top) {
    table_header_t plain = {0};
    table_header_t comment = {0};
    int other_lines = 0;
    int comments = 0;
    place_t place = b->first.place;
    for (int i = 0; place.start > top && i < MAX_PREAMBLE_LINES; i++) {
        place = place_before(place, top);
        if (!has_letters(place) || (!is_comment(place) && other_lines > MAX_LINES_BELOW_HEADER))
            continue;
        table_header_t h = names_on(f, b, place);
        if (header_has_wanted(&h, f->form) && !(h.has_number && comments > 0))
            return h;

        if (is_comment(place)) {
            if (comments++ == 0 && place.start[0] != '@')
                comment = h;
        } else if (!h.names || h.has_number) {
            other_lines += plain.names ? MAX_PREAMBLE_LINES : 1;
        } else if (is_better_higher(b, &h, &plain)) {
            plain = h;
        }
    }
    return plain.names ? plain : comment;
}

/* Whether a comment among the rows heads another table, as the second #L of a SPEC file does. The
 * same names may well be repeated on each page of one table. */
static bool heads_another(finder_t *f, const block_t *b, const table_header_t *own, place_t place) {
    table_header_t h = names_on(f, b, place);
    if (h.tag && own->tag)
        return true;
    int same = 0;
    for (int i = 0; i < h.count && i < own->count; i++)
        same += strcmp(h.names[i], own->names[i]) == 0;
    return !h.has_number && same > 0 && same < own->count;
}

/* Finding the table */

static char delimiter_at(finder_t *f, place_t place) {
    if (f->given_delimiter)
        return f->given_delimiter;
    if (place.start >= f->sampled_to) {
        sample_t sample;
        f->sampled_to = sample_alike(&sample, place);
        f->delimiter = guess_delimiter(&sample, true);
    }
    if (f->delimiter == f->form->decimal)
        return WHITE_SPACE;
    return f->delimiter;
}

/* A few lines that have words and no header may be a preamble, which ends where another kind of
 * line begins. */
static bool ends_preamble(finder_t *f, const block_t *b, const outline_t *row, bool after_gap) {
    enum { FEW_ROWS = 3 };
    if (b->rows > FEW_ROWS || b->last.word_count == 0)
        return false;
    bool differs = row->words != b->last.words || row->width != b->last.width;
    bool ends = delimiter_at(f, row->place) != b->style.delimiter ||
                (differs && (after_gap || b->last.numbers == 0));
    if (!ends)
        return false;
    table_header_t header = find_header(f, b, b->floor);
    return !header.names || (header.is_comment && !header_has_wanted(&header, f->form));
}

/* Whether a line is a message, or the header again, in a table that `until` ends later. */
static bool interrupts(finder_t *f, const block_t *b, const outline_t *row) {
    if (!f->until || f->until < row->place.start || row->starts_with_number || b->rows < 2 ||
        b->last.numbers == 0)
        return false;
    return is_followed_by_row(f, b, row) && (row->words & b->values);
}

static void take_rows(finder_t *f, block_t *b) {
    table_header_t own = {0};
    bool has_sought_header = false;
    bool after_gap = false;
    for (place_t place = b->last.next; *place.start;) {
        b->is_cut = f->form->until && place_holds(place, f->form->until);
        if (b->is_cut)
            return;
        if (!cells_line_is_ignored(place.start, true)) {
            outline_t row = outline_of(place, b->style, f->form, true, &f->scratch);
            if (row.value_count < b->last.value_count && interrupts(f, b, &row)) {
                b->interrupted = b->interrupted ? b->interrupted : place.number;
                place.start[0] = '#';
                place = place_next(place);
                continue;
            }
            if (!belongs(f, b, &row, after_gap) || ends_preamble(f, b, &row, after_gap))
                return;
            add_row(b, &row);
            after_gap = false;
            place = row.next;
            continue;
        }

        if (!has_sought_header && has_letters(place)) {
            own = find_header(f, b, b->floor);
            has_sought_header = true;
        }
        if (own.names && heads_another(f, b, &own, place))
            return;
        after_gap = true;
        place = place_next(place);
    }
}

/* Brackets were once part of their cell, so a position beyond them must keep its meaning. */
static bool reads_without_brackets(finder_t *f, place_t place, cell_style_t style) {
    style.brackets = false;
    outline_t row = outline_of(place, style, f->form, false, &f->scratch);
    for (int i = 0; i < f->form->wanted_count; i++) {
        const column_t *wanted = &f->form->wanted[i];
        int column = wanted->position < 0 ? row.width + wanted->position : wanted->position - 1;
        if (wanted->header || column < 0 || !(row.values & column_bit(column)))
            return false;
    }
    return f->form->keeps_positions && f->form->wanted_count > 0;
}

static block_t next_block(finder_t *f, place_t place) {
    block_t b = {.floor = place.start};
    for (; *place.start; place = place_next(place)) {
        glance_t glance = outline_glance(place.start);
        bool may_have_value = glance.has_value || f->form->missing || f->form->time.format;
        if (is_comment(place) || !may_have_value)
            continue;
        b.style = (cell_style_t){delimiter_at(f, place), .numeric = true, .brackets = true};
        outline_t row = outline_of(place, b.style, f->form, glance.starts_with_number, &f->scratch);
        if (row.in_brackets && reads_without_brackets(f, place, b.style)) {
            b.style.brackets = false;
            row = outline_of(place, b.style, f->form, glance.starts_with_number, &f->scratch);
        }
        if (row.value_count > 0 || (row.broken && glance.starts_with_number)) {
            add_row(&b, &row);
            take_rows(f, &b);
            break;
        }
    }
    return b;
}

static bool has_rows_of_numbers(const block_t *b) {
    const outline_t *row = &b->last;
    if (row->numbers > 0 && row->word_count == 0)
        return true;
    bool is_mostly_numbers = row->numbers > 1 && row->value_count >= row->word_count;
    return is_mostly_numbers && (b->rows > 1 || row->starts_with_number);
}

/* From the least like a table to the most. */
typedef enum {
    LIKE_SETTINGS, /* as a preamble has them */
    LIKE_RECORDS,  /* words and numbers below a header */
    LIKE_TABLE,
    LIKE_WANTED, /* it has a header that is asked for */
} likeness_t;

static likeness_t judge(finder_t *f, const block_t *b) {
    table_header_t header = find_header(f, b, b->floor);
    if (header_has_wanted(&header, f->form))
        return LIKE_WANTED;
    const outline_t *row = &b->last;
    if (row->numbers > 0 && row->word_count == 0 && (b->rows > 1 || header.names))
        return LIKE_TABLE;
    if (b->rows > 1 && row->starts_with_number && row->value_count >= row->word_count)
        return LIKE_TABLE;
    if (b->rows == 1 || !header.names || __builtin_popcountll(b->values) < 2)
        return LIKE_SETTINGS;
    return f->form->skip || f->form->after || f->form->lines_before ? LIKE_TABLE : LIKE_RECORDS;
}

static bool wants_headers(const table_form_t *form) {
    for (int i = 0; i < form->wanted_count; i++)
        if (form->wanted[i].header)
            return !form->skip && !form->after && !form->lines_before;
    return false;
}

static bool replaces(likeness_t new, const block_t *b, likeness_t old, const block_t *chosen) {
    if (old == LIKE_SETTINGS)
        return new > old || b->rows >= chosen->rows;
    if (old == LIKE_RECORDS && new == LIKE_TABLE)
        return b->rows > chosen->rows;
    return new == LIKE_WANTED;
}

static block_t choose_block(finder_t *f, int *first_numbers) {
    block_t chosen = {0};
    likeness_t best = LIKE_SETTINGS;
    likeness_t enough = wants_headers(f->form) ? LIKE_WANTED : LIKE_TABLE;
    arena_t *lasting = f->arena;
    arena_t passing = {0};
    f->arena = &passing;
    for (block_t b = next_block(f, f->top); b.rows; b = next_block(f, b.last.next)) {
        likeness_t likeness = judge(f, &b);
        arena_clear(&passing);
        if (!*first_numbers && has_rows_of_numbers(&b))
            *first_numbers = b.first.place.number;
        if (replaces(likeness, &b, best, &chosen)) {
            chosen = b;
            best = likeness;
        }
        if (best >= enough || (b.is_cut && b.last.value_count > 1))
            break;
    }
    f->arena = lasting;
    return chosen;
}

/* The line of the next rows of numbers before `until`; or 0. */
static int find_following(finder_t *f, const block_t *table) {
    const char *until = f->form->until ? strstr(table->last.next.start, f->form->until) : NULL;
    for (block_t b = next_block(f, table->last.next); b.rows; b = next_block(f, b.last.next)) {
        if (until && until < b.first.next.start)
            return 0;
        bool may_be_last_row = b.first.place.start == table->last.next.start &&
                               b.first.written == table->written.value;
        if (has_rows_of_numbers(&b) || may_be_last_row)
            return b.first.place.number;
    }
    return 0;
}

/* pandas numbers the columns that have no names: ",0,1,2". */
static bool counts_columns(const table_header_t *h) {
    for (int i = 1; i < h->count; i++)
        if (strcmp(h->names[i], number_text(i - 1).text) != 0)
            return false;
    return h->count > 2 && !*h->names[0];
}

/* Whether a comment could be a row that has a name such as %RH, or a cell that was too narrow. */
static bool comment_resembles_row(finder_t *f, const block_t *b, place_t place) {
    if (!*place.start || !strchr("#%!@", *place.start))
        return false;
    bool has_name = (b->words & 1) && !strchr(" \t\n#%!@", place.start[1]);
    size_t hashes = strspn(place.start, "#");
    bool is_overflow = hashes > 2 && !is_spaced(b) && place.start[hashes] == b->style.delimiter;
    if (!has_name && !is_overflow)
        return false;

    place.start += is_overflow ? hashes : 1;
    outline_t row = outline_of(place, b->style, f->form, false, &f->scratch);
    uint64_t later_values = b->filled & ~(uint64_t)1;
    return row.written == b->written.value && row.numbers > 0 && !(row.words & later_values);
}

/* Looks among the rows, and among the comments that touch them. Returns the line, or 0. */
static int find_doubtful_comment(finder_t *f, const block_t *b, const table_header_t *header) {
    place_t place = b->first.place;
    while (place.start > f->top.start && is_comment(place_before(place, f->top.start)))
        place = place_before(place, f->top.start);
    for (; *place.start && (place.start < b->last.next.start || is_comment(place));
         place = place_next(place)) {
        bool is_row = place.start >= b->first.place.start && *place.start == '@';
        bool is_below_header = !header->names || place.number > header->line;
        if (!is_row && is_below_header && place.number != b->interrupted &&
            comment_resembles_row(f, b, place) && is_comment(place))
            return place.number;
    }
    return 0;
}

static void describe_block(dialect_t *d, finder_t *f, const block_t *b) {
    d->first = b->first.place;
    d->end = b->last.next;
    d->style = b->style;
    d->usual_written = b->written.value;
    d->header = names_on(f, b, b->first.place);
    bool has_names = b->first.word_count > 0 && header_has_wanted(&d->header, f->form);
    table_header_t above = find_header(f, b, f->top.start);
    if (b->rows > 1 && !header_has_wanted(&above, f->form) &&
        (has_names || counts_columns(&d->header)))
        d->first = b->first.next;
    else
        d->header = above;
    d->columns = d->header.names ? d->header.count : b->widest;
}

/* With decimal commas between commas, the rows are wider than their header. */
static int check_commas(const dialect_t *d, finder_t *f, err_t *err) {
    if (d->style.delimiter != ',')
        return 0;
    sample_t sample;
    sample_alike(&sample, d->first);
    if (!f->form->delimiter && all_mix_commas(&sample))
        return errf(err,
                    "%s:%d: the commas could be decimal marks as well as delimiters; save the "
                    "table with semicolons, or set 'delimiter'",
                    f->form->name, d->first.number);

    place_t above = d->first;
    while (!d->header.names && above.start > f->top.start) {
        above = place_before(above, f->top.start);
        if (is_comment(above))
            continue;
        outline_t row = outline_of(above, d->style, f->form, false, &f->scratch);
        if (row.width < 2 || row.value_count > 0)
            break;
        return errf(
            err,
            "%s:%d: the header has %d cells but the rows have %d; if the commas are decimal "
            "marks, save the table with semicolons, else pass over this line with 'skip'",
            f->form->name, above.number, row.width, d->columns);
    }
    return 0;
}

static int refuse_empty(const finder_t *f, err_t *err) {
    for (place_t place = f->top; *place.start; place = place_next(place))
        if (!is_comment(place))
            return errf(err,
                        "%s:%d: no row of numbers follows; check 'delimiter', 'decimal' and 'skip'",
                        f->form->name, place.number);
    return errf(err, "%s:%d: there are no rows of data", f->form->name, f->top.number);
}

static int find_numbers(dialect_t *d, finder_t *f, err_t *err) {
    int first_numbers = 0;
    block_t table = choose_block(f, &first_numbers);
    if (table.rows == 0)
        return refuse_empty(f, err);
    if (f->form->after && f->until && f->until < table.first.place.start)
        return errf(err,
                    "%s:%d: there are no rows between '%s' and '%s'; check 'after' and 'until'",
                    f->form->name, f->top.number, f->form->after, f->form->until);
    describe_block(d, f, &table);
    d->interrupted = table.interrupted;
    d->doubtful_comment = find_doubtful_comment(f, &table, &d->header);
    d->next_section = find_next_section(f->top, table.first.place, f->form);
    if (first_numbers < table.first.place.number)
        d->passed_over = first_numbers;
    f->sampled_to = f->top.start;
    d->following = table.is_cut ? 0 : find_following(f, &table);
    return check_commas(d, f, err);
}

static void find_words(dialect_t *d, const table_form_t *form) {
    d->end = d->first;
    while (*d->end.start && !(form->until && place_holds(d->end, form->until)))
        d->end = place_next(d->end);
    sample_t sample;
    sample_end(&sample, d->first, d->end);
    if (!d->style.delimiter)
        d->style.delimiter = guess_delimiter(&sample, false);
    if (!form->delimiter && d->style.delimiter == form->decimal)
        d->style.delimiter = WHITE_SPACE;
}

int dialect_find(dialect_t *d, const table_form_t *form, char *text, arena_t *arena, err_t *err) {
    *d = (dialect_t){.first = {text, form->lines_before + 1}, .style.delimiter = form->delimiter};
    if (find_start(d, form, err) < 0)
        return -1;
    if (form->text) {
        find_words(d, form);
        return 0;
    }

    number_plain_minus(d->first.start);
    blank_out_counts(text, d->first, form);
    finder_t finder = {
        .form = form,
        .given_delimiter = d->style.delimiter,
        .top = d->first,
        .arena = arena,
        .sampled_to = text,
        .until = form->until ? strstr(d->first.start, form->until) : NULL,
    };
    int rc = find_numbers(d, &finder, err);
    scratch_clear(&finder.scratch);
    return rc;
}

/* The header of a table of words */

static bool is_all_numbers(const cells_t *cells, size_t row) {
    for (int column = 0; column < cells->rows[row].count; column++) {
        const char *cell = cells_at(cells, row, column);
        if (!cells_is_number(cell) && !number_is_breakdown(cell))
            return false;
    }
    return true;
}

/* The commonest width among the last rows, or the widest of several. */
static int usual_width(const cells_t *cells) {
    size_t end = cells->row_count;
    size_t start = end > SAMPLE_LINES ? end - SAMPLE_LINES : 0;
    int best = 0;
    int best_votes = 0;
    for (size_t row = start; row < end; row++) {
        int width = cells->rows[row].count;
        int votes = 0;
        for (size_t voter = start; voter < end; voter++)
            votes += cells->rows[voter].count == width;
        if (votes > best_votes || (votes == best_votes && width > best)) {
            best = width;
            best_votes = votes;
        }
    }
    return best;
}

/* A title is not as wide as the table, and the header follows it. */
static bool is_title(const dialect_t *d, const cells_t *cells, size_t row) {
    int width = cells->rows[row].count;
    if (row + 1 == cells->row_count || width == d->columns || is_all_numbers(cells, row + 1))
        return false;
    return width < d->columns || d->style.delimiter == WHITE_SPACE;
}

int dialect_find_text_header(dialect_t *d, const table_form_t *form, const cells_t *cells,
                             err_t *err) {
    d->columns = usual_width(cells);
    size_t row = 0;
    while (is_title(d, cells, row))
        row++;

    d->header = (table_header_t){
        .names = cells->cells + cells->rows[row].first,
        .count = cells->rows[row].count,
        .line = cells->rows[row].line,
    };
    d->columns = d->header.count;
    d->first_row = row + 1;
    if (d->first_row == cells->row_count)
        return errf(err, "%s:%d: no rows follow the header", form->name, d->header.line);
    return 0;
}

/* The decimal mark */

/* Whether a number's only mark could part thousands, as in 1,234. */
static bool could_part_thousands(const char *cell, char mark) {
    if (*cell == '-' || *cell == '+')
        cell++;
    size_t leading = strspn(cell, DIGITS);
    bool starts_with_group = leading >= 1 && leading <= GROUP_DIGITS && cell[0] != '0';
    if (!starts_with_group || cell[leading] != mark)
        return false;

    const char *rest = cell + leading + 1;
    return strspn(rest, DIGITS) == GROUP_DIGITS && !rest[GROUP_DIGITS];
}

static decimal_mark_t guess_decimal(const dialect_t *d, const cells_t *cells) {
    decimal_mark_t mark = DECIMAL_POINT;
    for (size_t i = cells->rows[d->first_row].first; i < cells->cell_count; i++) {
        cell_copy_t with_point;
        if (!cells_is_comma_number(cells->cells[i], &with_point))
            continue;
        if (!could_part_thousands(cells->cells[i], ','))
            return DECIMAL_COMMA;
        mark = DECIMAL_DOUBTFUL;
    }
    return mark;
}

void dialect_find_decimal(dialect_t *d, const table_form_t *form, const cells_t *cells) {
    d->decimal_given = form->decimal != '\0';
    if (d->decimal_given)
        d->decimal = form->decimal == ',' ? DECIMAL_COMMA : DECIMAL_POINT;
    else
        d->decimal = guess_decimal(d, cells);
}

/* Semicolons suggest a country where points part thousands. So 1.200 may be twelve hundred, if the
 * column's other numbers are whole and some are in the hundreds. */
bool dialect_points_are_doubtful(const dialect_t *d, const cells_t *cells, int column,
                                 size_t *first) {
    if (d->style.delimiter != ';' || d->decimal_given)
        return false;

    bool has_point = false;
    bool has_hundreds = false;
    for (size_t row = d->first_row; row < cells->row_count; row++) {
        const char *cell = cells_at(cells, row, column);
        if (could_part_thousands(cell, '.')) {
            if (!has_point)
                *first = row;
            has_point = true;
            continue;
        }

        size_t length = strspn(cell, "-" DIGITS);
        bool is_short_whole = !cell[length] && length <= GROUP_DIGITS;
        if (!is_short_whole)
            return false;
        if (length == GROUP_DIGITS)
            has_hundreds = true;
    }
    return has_point && has_hundreds;
}
