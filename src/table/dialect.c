#include "table/dialect.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "data/number.h"

enum {
    /* The delimiter and the width are judged by this many lines at the table's end, where no title
     * can be. More would outvote more damaged rows, but take longer. */
    SAMPLE_LINES = 40,
    /* In a table with fewer lines than this, titles may outnumber the rows. */
    FEW_LINES = 4,
    /* The digits between two thousands separators. */
    GROUP_DIGITS = 3,
};

#define DIGITS "0123456789"

/* Where the table starts */

static char *pass_line(dialect_t *d, char *text) {
    d->first_line++;
    return cells_next_line(text);
}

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

char *dialect_find_start(dialect_t *d, const table_form_t *form, char *text, err_t *err) {
    *d = (dialect_t){.first_line = form->lines_before + 1, .delimiter = form->delimiter};
    for (long i = 0; i < form->skip && *text; i++)
        text = pass_line(d, text);

    if (form->after) {
        const char *mark = strstr(text, form->after);
        if (!mark)
            return errp(err, "%s: no line holds '%s', the text given as 'after'", form->name,
                        form->after);
        while (*text && text <= mark)
            text = pass_line(d, text);
    }

    char declared = declared_delimiter(text);
    if (!declared)
        return text;
    if (!d->delimiter)
        d->delimiter = declared;
    d->first_line++;
    return text + strlen("sep=;\n");
}

/* The delimiter */

/* The last lines that are not ignored, last first. */
typedef struct {
    const char *lines[SAMPLE_LINES];
    int count;
} sample_t;

static void take_sample(sample_t *sample, const char *text, bool numeric) {
    sample->count = 0;
    const char *line = text + strlen(text);
    while (line > text && sample->count < SAMPLE_LINES) {
        line--;
        while (line > text && line[-1] != '\n')
            line--;
        if (!cells_line_is_ignored(line, numeric))
            sample->lines[sample->count++] = line;
    }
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

/* What the sample's lines say about one possible delimiter. */
typedef struct {
    int in_last_line; /* how often it is there */
    int having;       /* lines that have it */
    int like_last;    /* lines that have it as often as the last */
    int spaced;       /* lines that have it, but also read as numbers between spaces */
} votes_t;

static votes_t count_votes(const sample_t *sample, char delimiter) {
    votes_t votes = {0};
    for (int i = 0; i < sample->count; i++) {
        int count = cells_count_delimiters(sample->lines[i], delimiter);
        if (i == 0)
            votes.in_last_line = count;
        if (count == votes.in_last_line)
            votes.like_last++;
        if (count == 0)
            continue;
        votes.having++;
        if (is_spaced_numbers(sample->lines[i]))
            votes.spaced++;
    }
    return votes;
}

static bool is_majority(int part, int whole) {
    return 2 * part > whole;
}

static bool is_in_use(const votes_t *votes, int lines) {
    if (is_majority(votes->having, lines))
        return true;
    /* A short table may stand below a long title. */
    if (votes->in_last_line == 0)
        return false;
    return votes->having > 1 || lines < FEW_LINES;
}

static char guess_delimiter(const sample_t *sample, bool numeric) {
    /* The comma comes last, since between any of the others it may be a decimal mark. */
    static const char candidates[] = {'\t', ';', '|', ','};
    for (int i = 0; i < COUNT_OF(candidates); i++) {
        char candidate = candidates[i];
        votes_t votes = count_votes(sample, candidate);
        if (!is_in_use(&votes, sample->count))
            continue;

        /* Tabs that only line columns up are white space, and commas between spaces are decimal. */
        bool uneven = numeric && !is_majority(votes.like_last, sample->count);
        bool spaced = is_majority(votes.spaced, votes.having);
        if (candidate == '\t' && uneven)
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

int dialect_find_delimiter(dialect_t *d, const table_form_t *form, const char *text, err_t *err) {
    if (form->delimiter)
        return 0;

    bool numeric = !form->text;
    sample_t sample;
    take_sample(&sample, text, numeric);
    if (!d->delimiter)
        d->delimiter = guess_delimiter(&sample, numeric);

    bool numbers_between_commas = numeric && d->delimiter == ',';
    if (numbers_between_commas && all_mix_commas(&sample))
        return errf(err,
                    "%s:%d: the commas could be decimal marks as well as delimiters; save the "
                    "table with semicolons, or set 'delimiter'",
                    form->name, d->first_line);
    if (d->delimiter == form->decimal)
        d->delimiter = WHITE_SPACE;
    return 0;
}

/* The header, and the first row of data */

static int width_of(const cells_t *cells, size_t row) {
    return cells->rows[row].count;
}

/* NaN and the like count too, since they stand where a number should. */
static int count_numbers(const cells_t *cells, size_t row) {
    int count = 0;
    for (int column = 0; column < width_of(cells, row); column++) {
        const char *cell = cells_at(cells, row, column);
        if (cells_is_number(cell) || number_is_breakdown(cell))
            count++;
    }
    return count;
}

static bool is_all_numbers(const cells_t *cells, size_t row) {
    return count_numbers(cells, row) == width_of(cells, row);
}

/* The commonest width among the last rows, or the widest of several. In a numeric table, only rows
 * that have a number count. */
static int usual_width(const cells_t *cells, bool numeric) {
    size_t end = cells->row_count;
    size_t start = end > SAMPLE_LINES ? end - SAMPLE_LINES : 0;
    bool has_vote[SAMPLE_LINES];
    for (size_t row = start; row < end; row++)
        has_vote[row - start] = !numeric || count_numbers(cells, row) > 0;

    int best = 0;
    int best_votes = 0;
    for (size_t row = start; row < end; row++) {
        int width = width_of(cells, row);
        int votes = 0;
        for (size_t voter = start; voter < end; voter++)
            if (has_vote[voter - start] && width_of(cells, voter) == width)
                votes++;

        bool wins_tie = votes == best_votes && width > best;
        if (votes > best_votes || wins_tie) {
            best = width;
            best_votes = votes;
        }
    }
    return best;
}

static void use_header(dialect_t *d, const cells_t *cells, size_t row) {
    d->header = (table_header_t){
        .names = cells->cells + cells->rows[row].first,
        .count = width_of(cells, row),
        .line = cells->rows[row].line,
    };
}

static bool could_be_header(const dialect_t *d, const cells_t *cells, size_t row) {
    return width_of(cells, row) >= d->columns && count_numbers(cells, row) == 0;
}

/* Errs towards data, so that a damaged first row is reported, not skipped. Only a title that stands
 * above a header may have numbers in it. */
static bool could_be_data(const dialect_t *d, const cells_t *cells, size_t row) {
    int numbers = count_numbers(cells, row);
    int width = width_of(cells, row);
    if (numbers == width)
        return true;

    bool header_follows = row + 1 < cells->row_count && could_be_header(d, cells, row + 1);
    if (header_follows)
        return false;
    if (numbers > 0 && width == d->columns)
        return true;
    return 2 * numbers >= width && cells_is_number(cells_at(cells, row, 0));
}

/* Whether the row above the data is short, as a row of units is if the last column has none, and
 * stands below a full one. */
static bool has_short_units_row(const dialect_t *d, const cells_t *cells) {
    if (d->first_row < 2 || d->delimiter == WHITE_SPACE)
        return false;
    return width_of(cells, d->first_row - 1) < d->columns &&
           width_of(cells, d->first_row - 2) == d->columns;
}

/* Of a row of names and a row of units below it, the first is the header. Between white space the
 * words of a title could pass for names, so there it is the row nearest to the data. */
static void find_header_above_data(dialect_t *d, const cells_t *cells) {
    size_t row = d->first_row;
    if (has_short_units_row(d, cells))
        row--;

    while (row > 0 && could_be_header(d, cells, row - 1)) {
        row--;
        bool fits_exactly = d->delimiter != WHITE_SPACE && width_of(cells, row) == d->columns;
        if (!d->header.names || fits_exactly)
            use_header(d, cells, row);
    }
}

static int find_numeric_rows(dialect_t *d, const char *name, const cells_t *cells, err_t *err) {
    size_t row = 0;
    while (row < cells->row_count && !could_be_data(d, cells, row))
        row++;
    if (row == cells->row_count)
        return errf(err,
                    "%s:%d: no row of numbers follows; check 'delimiter', 'decimal' and 'skip'",
                    name, cells->rows[0].line);

    d->first_row = row;
    find_header_above_data(d, cells);

    /* Between delimiters, the last columns may be empty in most rows. */
    if (d->delimiter != WHITE_SPACE && d->header.count > d->columns)
        d->columns = d->header.count;
    return 0;
}

/* In a table of words, a title is not as wide as the table, and the header follows it. */
static bool is_title(const dialect_t *d, const cells_t *cells, size_t row) {
    int width = width_of(cells, row);
    if (row + 1 == cells->row_count || width == d->columns)
        return false;
    if (is_all_numbers(cells, row + 1))
        return false;
    return width < d->columns || d->delimiter == WHITE_SPACE;
}

static int find_text_rows(dialect_t *d, const char *name, const cells_t *cells, err_t *err) {
    size_t row = 0;
    while (is_title(d, cells, row))
        row++;

    use_header(d, cells, row);
    d->columns = d->header.count;
    d->first_row = row + 1;
    if (d->first_row == cells->row_count)
        return errf(err, "%s:%d: no rows follow the header", name, d->header.line);
    return 0;
}

int dialect_find_rows(dialect_t *d, const table_form_t *form, const cells_t *cells, err_t *err) {
    d->columns = usual_width(cells, !form->text);
    if (form->text)
        return find_text_rows(d, form->name, cells, err);
    return find_numeric_rows(d, form->name, cells, err);
}

void dialect_find_comment_header(dialect_t *d, const cells_t *cells, char *top, cells_t *comment,
                                 arena_t *arena) {
    char *names = NULL;
    int names_line = 0;
    for (int line = d->first_line; line < cells->rows[d->first_row].line; line++) {
        if (top[strspn(top, " \t")] == '#') {
            names = top + strspn(top, " \t#");
            names_line = line;
        }
        top = cells_next_line(top);
    }
    if (!names)
        return;

    names[strcspn(names, "\n")] = '\0';
    err_t ignored;
    if (cells_split(comment, names, names_line, d->delimiter, true, arena, &ignored) < 0)
        return;
    if (comment->row_count == 1 && width_of(comment, 0) == d->columns)
        use_header(d, comment, 0);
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
    if (d->delimiter != ';' || d->decimal_given)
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
