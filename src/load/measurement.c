#include "load/measurement.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "data/json.h"
#include "load/deviations.h"
#include "load/each.h"
#include "load/extra.h"
#include "load/setting.h"
#include "load/stored.h"
#include "load/table_form.h"
#include "project/extract.h"
#include "project/reading.h"
#include "util/files.h"
#include "util/text.h"

static const char *extension_of(const char *path) {
    const char *dot = strrchr(path_base(path), '.');
    return dot ? dot + 1 : "";
}

/* Whether an extension such as etpi names the columns, with one letter each. */
static bool names_columns(const char *extension) {
    for (const char *p = extension; *p; p++) {
        bool repeated = strchr(p + 1, *p) != NULL;
        if (repeated || !strchr("etpais", *p))
            return false;
    }
    return strlen(extension) > 1 && strchr(extension, 'i');
}

static char *lower_case(char *text) {
    for (char *p = text; *p; p++)
        *p = (char)tolower((unsigned char)*p);
    return text;
}

/* A name for each column: from a header that has an `i`, or else from the extension; or none. */
static void guess_names(const table_t *table, const char *file, strings_t *names) {
    const char *extension = extension_of(file);
    err_t ignored;
    if (table_find(table, &(column_t){.header = "i"}, &ignored) >= 0) {
        for (int column = 0; column < table_columns(table); column++)
            strings_push(names, lower_case(xstrdup(table_header(table, column))));
    } else if (names_columns(extension)) {
        for (const char *letter = extension; *letter; letter++)
            strings_push(names, xstrndup(letter, 1));
    }
}

/* A column of words, or an empty one, is no axis; one of dates is. */
static bool is_remark(const table_t *table, const char *name, int column) {
    size_t ignored;
    if (streq(name, "i") || streq(name, "s") || column >= table_columns(table))
        return false;
    const char *cell = table_cell(table, 0, column);
    char *first_word = xstrndup(cell, strcspn(cell, " "));
    bool has_dates = date_is_likely(cell) || date_is_likely(first_word);
    free(first_word);
    if (has_dates || values_count_numbers(table, column, &ignored) > 0)
        return false;
    value_column_t values;
    err_t doubt;
    values_open(&values, table, column, true, (row_choice_t){.count = table_rows(table)}, &doubt);
    return values.date_cells == 0;
}

/* The columns of a scan that has no `columns`. */
static column_t *default_columns(const points_t *p, const table_t *table, int *count) {
    loader_t *l = p->loader;
    location_t location = ynode_get(p->node, "file")->location;
    const char *each = load_each_column(p->node);
    strings_t names = {0};
    guess_names(table, p->file, &names);
    if (names.count == 0 || names.count > MAX_AXES)
        loader_fail(l, location,
                    "cannot tell which column of %s has the measured values; add 'columns', as in "
                    "columns: [x, i]",
                    p->file);

    column_t *columns = arena_calloc(l->arena, (size_t)names.count, sizeof *columns);
    *count = 0;
    for (int i = 0; i < names.count && !l->failed; i++) {
        const char *name = arena_own(l->arena, xstrdup(names.items[i]));
        if (!*name || streq(name, "_") || is_remark(table, name, i) ||
            (each && strcasecmp(each, name) == 0))
            continue;
        if (load_has_column(columns, *count, name))
            loader_fail(l, location, "two columns of %s are headed '%s'; name them with 'columns'",
                        p->file, name);
        if (!text_is_name(name))
            loader_fail(
                l, location,
                "the header '%s' of %s cannot be an axis's name; name the columns with 'columns'",
                name, p->file);
        columns[(*count)++] = (column_t){.name = name, .position = i + 1};
    }
    strings_free(&names);
    return columns;
}

/* A measurement is read before there is a model, so only the scan's name and plain vars count. */
static bool look_up_in_scan(void *context, const char *name, value_t *value) {
    const entry_t *entry = context;
    if (!starts_with(name, "scan."))
        return false;
    const char *member = name + strlen("scan.");
    *value = (value_t){.text = entry->name};
    for (int i = 0; i < entry->vars.count; i++) {
        if (streq(entry->vars.items[i].name, member)) {
            *value = entry->vars.items[i].value;
            return !entry->templates || !entry->templates[i];
        }
    }
    return streq(member, "name");
}

static void fail_to_expand(loader_t *l, const ynode_t *node) {
    loader_fail(l, node->location, "%s; a measurement may name only scan.name and plain scan.VARS",
                l->err->text);
}

static column_t *given_columns(const points_t *p, const ynode_t *given, int *count) {
    loader_t *l = p->loader;
    column_t *columns = load_columns(l, given, count);
    for (int i = 0; i < *count; i++) {
        const ynode_t *node = ynode_get(given, columns[i].name);
        const template_t *template = setting_template_if_any(l, node);
        if (template && reading_render_column(template, look_up_in_scan, (void *)p->entry, l->arena,
                                              &columns[i], l->err) < 0)
            fail_to_expand(l, node);
    }
    return columns;
}

/* NULL if the setting is left out. */
static const char *expanded_text(const points_t *p, const char *key) {
    loader_t *l = p->loader;
    const ynode_t *node = ynode_get(p->node, key);
    const template_t *template = setting_template_if_any(l, node);
    if (!template)
        return setting_text(l, node, NULL);

    buf_t text = {0};
    if (template_render(template, look_up_in_scan, (void *)p->entry, &text, NULL, l->err) < 0)
        fail_to_expand(l, node);
    return arena_own(l->arena, buf_take(&text));
}

static const expr_t *load_where(const points_t *p) {
    loader_t *l = p->loader;
    const ynode_t *node = ynode_get(p->node, "where");
    if (!node || !template_is_in(node->text))
        return setting_expr(l, node);
    const char *text = expanded_text(p, "where");
    if (l->failed)
        return NULL;
    const expr_t *expr = expr_compile(text, strlen(text), node->location, l->arena, l->err);
    loader_check(l, expr != NULL);
    return expr;
}

static bool has_gap(const extraction_t *what, const extract_t *found, size_t point) {
    for (int k = 0; k < what->count; k++)
        if (found->values[k] && isnan(found->values[k][point]))
            return true;
    return found->sigma && isnan(found->sigma[point]);
}

/* Whether an axis has the numbers that a spreadsheet keeps for the ten years from the origin on. */
static bool has_serial_dates(const positions_t *positions, const time_scale_t *time) {
    enum { SERIAL_OF_1970 = 25569, DECADE = 3653 };
    double first = floor(SERIAL_OF_1970 + time->origin / SECONDS_PER_DAY);
    for (int axis = 0; axis < positions->axes && first > DECADE; axis++) {
        const double *x = positions->values[axis];
        size_t i = 0;
        while (i < positions->count && !(x[i] < first || x[i] > first + DECADE))
            i++;
        if (i == positions->count)
            return true;
    }
    return false;
}

/* A format such as %Y%m%d that fits no cell would leave the dates to be read as numbers. */
static void check_time(const points_t *p, const scan_t *scan) {
    loader_t *l = p->loader;
    const ynode_t *node = ynode_get(p->node, "time");
    const time_scale_t *time = &scan->time;
    if (l->project->stored)
        return;
    if (time->format && date_format_is_numeric(time->format) && !time->measured)
        loader_fail(l, ynode_get(node, "format")->location,
                    "no axis of %s has dates in this format, in which fields that touch need their "
                    "leading zeros; mend it, or if it is that of the "
                    "output, move it there",
                    p->file);
    if (time->has_year && !time->measured && has_serial_dates(p->positions, time))
        loader_warn(l, ynode_get(node, "origin")->location,
                    "%s has numbers, which do not count from this origin, but they look like a "
                    "spreadsheet's dates; if they are, save them as dates such as 2024-01-31",
                    p->file);
    if ((time->measured & DATES_OFF_UTC) && time->has_year && !time->has_offset)
        loader_warn(l, ynode_get(node, "origin")->location,
                    "the dates of %s have offsets, but this has none, so it is in UTC; write its "
                    "own, as in 2024-01-31T00:00+01:00, or Z",
                    p->file);
}

/* Brackets give the deviations that neither a column nor the key `s` gives. */
static void take_deviations(points_t *p, const extract_t *found) {
    if (p->sigma || p->has_law || !found->deviations)
        return;
    p->sigma = found->deviations;
    for (size_t i = 0; i < found->count; i++)
        if (isnan(p->sigma[i]) && !isnan(p->intensity[i]))
            loader_fail_at_line(p->loader, p->file, (int)p->lines[i],
                                "this value has no deviation in brackets, but others have; add it, "
                                "or give 's'");
}

static void take_columns(points_t *p, const extraction_t *what, const extract_t *found,
                         scan_t *scan) {
    scan->time = table_form(what->table)->time;
    for (int k = 0; k < what->count; k++) {
        const char *name = what->columns[k].name;
        const char *header = table_header(what->table, found->index[k]);
        const char *label = NULL;
        if (header && *header && !streq(header, "i"))
            label = arena_own(p->loader->arena, xstrdup(header));
        if (streq(name, "i")) {
            p->intensity = found->values[k];
            scan->intensity_label = label;
        } else if (streq(name, "s")) {
            p->sigma = found->values[k];
        } else if (found->values[k]) {
            int axis = p->positions->axes++;
            p->positions->names[axis] = name;
            p->positions->values[axis] = found->values[k];
            scan->labels[axis] = label;
            scan->has_dates[axis] = found->dates[k] != 0;
            scan->time.measured |= found->dates[k];
        }
    }
    if (found->sigma)
        p->sigma = found->sigma;

    p->positions->count = found->count;
    p->lines = arena_calloc(p->loader->arena, found->count, sizeof *p->lines);
    p->rows = arena_calloc(p->loader->arena, found->count, sizeof *p->rows);
    p->file_rows = table_rows(what->table);
    for (size_t i = 0; i < found->count; i++) {
        p->lines[i] = table_line(what->table, found->rows[i]);
        p->rows[i] = (double)found->rows[i];
    }
}

/* Returns how many points had one. */
static size_t leave_out_gaps(points_t *p, const extraction_t *what, const extract_t *found) {
    size_t *whole = xcalloc(found->count, sizeof *whole);
    size_t count = 0;
    for (size_t i = 0; i < found->count; i++)
        if (!has_gap(what, found, i))
            whole[count++] = i;
    points_select(p, whole, count);
    free(whole);
    return found->count - count;
}

/* Blocks between blank lines or comments are one table if they make a map, but on one axis they are
 * more likely separate measurements, and below a new heading they surely are. */
static void check_restart(const points_t *p, const extraction_t *what, const extract_t *found) {
    int axis;
    err_t message;
    if (what->where || positions_varying(p->positions, &axis) != 1)
        return;
    restart_t restart =
        table_find_restart(what->table, p->positions->names[axis], p->positions->values[axis],
                           found->rows, found->count, &message);
    if (restart == RESTART_ON_PAGE && !p->loader->project->stored) {
        err_set(p->loader->err, "%s, or all with where: 1", message.text);
        loader_check(p->loader, false);
    } else if (restart >= RESTART_AFTER_GAP)
        strings_add_once(&p->loader->project->warnings, message.text);
}

static void release_extract(void *found) {
    arena_clear(&((extract_t *)found)->arena);
    free(found);
}

static void read_table(points_t *p, extraction_t *what, scan_t *scan) {
    loader_t *l = p->loader;
    if (!what->columns)
        what->columns = default_columns(p, what->table, &what->count);
    p->has_law = deviations_need_law(p, what->table);
    if (p->has_law)
        what->sigma = NULL;
    const char *first_extra = extra_add_columns(p, what);
    extract_t *found = arena_adopt(l->arena, xcalloc(1, sizeof *found), release_extract);
    if (l->failed || !loader_check(l, extract(what, found, l->err) == 0))
        return;

    take_columns(p, what, found, scan);
    extra_set_apart(p->positions, first_extra);
    if (p->positions->axes == 0 || !p->intensity) {
        loader_fail(
            l, p->node->location,
            "the scan has no axis; name a column of positions besides 'i', as in columns: [x, i]");
        return;
    }
    take_deviations(p, found);
    check_time(p, scan);
    table_warnings(what->table, &l->project->warnings);
    check_restart(p, what, found);
    size_t gaps = leave_out_gaps(p, what, found);
    if (gaps == found->count)
        loader_fail_at_line(l, p->file, table_line(what->table, found->rows[0]),
                            "every row has a gap in a column of scan '%s'; check 'columns'",
                            p->entry->name);
    scan->gaps = gaps + found->undecided;

    buf_t reading = {0};
    extract_describe(what, found, gaps, &reading);
    scan->reading = arena_own(l->arena, buf_take(&reading));
}

/* The scans of one `each` mostly read the same table, which is parsed only once. */
struct last_table {
    table_t *table;
    const ynode_t *node; /* the scans' settings */
    buf_t choices;       /* what their templates came to */
};

void load_measurements_end(loader_t *l) {
    if (!l->last_table)
        return;
    table_destroy(l->last_table->table);
    buf_free(&l->last_table->choices);
    free(l->last_table);
    l->last_table = NULL;
}

/* The table lasts until the next call. */
static const table_t *parse_table(const points_t *p, const buf_t *bytes, const table_form_t *form) {
    buf_t choices = {0};
    json_put_string(&choices, "file", form->name);
    json_put_string(&choices, "after", form->after);
    json_put_string(&choices, "until", form->until);
    for (int k = 0; k < form->wanted_count; k++) {
        json_put_string(&choices, "header", form->wanted[k].header);
        json_put_long(&choices, "position", form->wanted[k].position);
    }
    loader_t *l = p->loader;
    const struct last_table *last = l->last_table;
    if (last && last->node == p->node && streq(last->choices.data, choices.data)) {
        buf_free(&choices);
        return last->table;
    }
    load_measurements_end(l);
    struct last_table next = {table_parse(bytes->data, bytes->len, form, l->err), p->node, choices};
    l->last_table = xmemdup(&next, sizeof next);
    return next.table;
}

void load_measurement(points_t *p, const ynode_t *file, scan_t *scan) {
    static const column_t intensity = {.name = "i", .header = "i"};
    loader_t *l = p->loader;
    if (stored_recall_measurement(p, scan))
        return;
    table_form_t form = load_table_form(l, p->node);
    form.after = expanded_text(p, "after");
    form.until = expanded_text(p, "until");
    const char *name = expanded_text(p, "file");
    extraction_t what = {.where = load_where(p), .sigma = setting_expr(l, ynode_get(p->node, "s"))};
    what.own_header = load_each_column(p->node);
    what.own_text = p->entry->name;
    if (ynode_get(p->node, "columns"))
        what.columns = given_columns(p, ynode_get(p->node, "columns"), &what.count);
    if (l->failed)
        return;
    scan->file = name;
    form.name = p->file = loader_shown_path(l, name);
    form.wanted = what.columns ? what.columns : &intensity;
    form.wanted_count = what.columns ? what.count : 1;

    const buf_t *bytes = snapshot_read_source(l->project->snapshot, name, MAX_TABLE_BYTES, l->err);
    if (!bytes) {
        loader_fail_to_read(l, file->location);
        return;
    }

    if (form.as_stored)
        form.time.offset = 0;
    if (!form.encoding)
        form.encoding = stored_encoding(l->project, bytes);
    what.table = parse_table(p, bytes, &form);
    if (loader_check(l, what.table != NULL))
        read_table(p, &what, scan);
    if (l->failed)
        return;
    stored_note_measurement(p, scan);
    stored_share_dates(l->project, scan);
}
