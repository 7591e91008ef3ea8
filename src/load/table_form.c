#include "load/table_form.h"

#include "load/setting.h"
#include "util/decode.h"
#include "util/text.h"

#include <math.h>

/* It lies far beyond any real table. */
enum { MAX_SKIP = 1000000000 };

/* The character of `marks` that stands at the chosen word's index, or NUL if none is chosen. */
static char load_mark(loader_t *l, const ynode_t *node, const char *const *words,
                      const char *marks) {
    int index = setting_choice(l, node, words, -1);
    if (index < 0)
        return '\0';
    return marks[index];
}

static time_scale_t load_time(loader_t *l, const ynode_t *node) {
    static const char *const units[] = {"seconds", "minutes", "hours", "days",
                                        "weeks",   "years",   NULL};
    static const double days[] = {1.0 / 86400, 1.0 / 1440, 1.0 / 24, 1, 7, 365.25};
    time_scale_t time = {0};
    if (!setting_map(l, node, time_keys))
        return time;

    int unit = setting_choice(l, ynode_get(node, "unit"), units, text_index("days", units));
    time.unit = round(days[unit] * SECONDS_PER_DAY);
    time.format = setting_text(l, ynode_get(node, "format"), NULL);
    const char *fault = time.format ? date_format_fault(time.format) : NULL;
    if (fault && !l->project->stored)
        loader_fail(l, ynode_get(node, "format")->location, "%s", fault);

    time.is_lenient = l->project->stored;
    const ynode_t *given = ynode_get(node, "origin");
    date_t origin;
    if (given && date_parse(setting_text(l, given, ""), &time, &origin))
        date_set_origin(&time, &origin);
    else if (given)
        setting_expected(l, given, "a date such as 2023-01-31 or 2023-01-31T12:00");
    return time;
}

static const char *load_encoding(loader_t *l, const ynode_t *node) {
    const char *name = setting_text(l, node, NULL);
    if (name && (!*name || strchr(name, '/') || !decode_is_known(name)))
        loader_fail(l, node->location, "there is no encoding '%s'; 'iconv -l' lists them", name);
    return name;
}

table_form_t load_table_form(loader_t *l, const ynode_t *map) {
    static const char *const delimiters[] = {",",     ";",         "\t",  " ",     "|",
                                             "comma", "semicolon", "tab", "space", NULL};
    static const char delimiter_marks[] = {',', ';', '\t', ' ', '|', ',', ';', '\t', ' '};
    static const char *const decimals[] = {".", ",", "point", "comma", NULL};
    static const char decimal_marks[] = {'.', ',', '.', ','};

    table_form_t form = {0};
    form.delimiter = load_mark(l, ynode_get(map, "delimiter"), delimiters, delimiter_marks);
    form.decimal = load_mark(l, ynode_get(map, "decimal"), decimals, decimal_marks);
    form.skip = setting_integer(l, ynode_get(map, "skip"), 0, MAX_SKIP, 0);
    form.after = setting_text(l, ynode_get(map, "after"), NULL);
    form.until = setting_text(l, ynode_get(map, "until"), NULL);
    form.encoding = load_encoding(l, ynode_get(map, "encoding"));
    if (ynode_get(map, "missing"))
        form.missing = setting_texts(l, ynode_get(map, "missing"));
    if (ynode_get(map, "comment"))
        form.comment = setting_texts(l, ynode_get(map, "comment"));
    if (form.comment && text_index("", form.comment) >= 0)
        loader_fail(l, ynode_get(map, "comment")->location,
                    "every line starts with an empty text; write how the comments start");
    form.time = load_time(l, ynode_get(map, "time"));
    form.as_stored = l->project->stored;
    form.keeps_positions = l->project->version < 2;
    return form;
}

column_t load_column(loader_t *l, const ynode_t *item, int position, int count) {
    if (!item->key)
        return (column_t){
            .name = setting_text(l, item, "_"), .position = position, .listed = count};

    double number;
    if (!ynode_number(item, &number))
        return (column_t){.name = item->key, .header = setting_text(l, item, "")};
    if (number == 0)
        loader_fail(l, item->location, "columns are counted from 1, or from -1 at the end");
    return (column_t){
        .name = item->key,
        .position = (int)setting_integer(l, item, -MAX_COLUMN_NUMBER, MAX_COLUMN_NUMBER, 1),
    };
}

bool load_has_column(const column_t *columns, int count, const char *name) {
    for (int i = 0; i < count; i++) {
        if (streq(columns[i].name, name))
            return true;
    }
    return false;
}

column_t *load_columns(loader_t *l, const ynode_t *node, int *count) {
    if (node->kind != Y_LIST && node->kind != Y_MAP)
        setting_expected(l, node, "a list such as [x, i], or a map such as {x: Energy, i: -1}");

    column_t *columns = arena_calloc(l->arena, (size_t)node->count, sizeof *columns);
    int position = 0;
    *count = 0;
    Y_EACH (item, node) {
        position++;
        column_t column = load_column(l, item, position, node->count);
        if (streq(column.name, "_") || l->failed)
            continue;

        setting_check_name(l, column.name, item->location);
        if (load_has_column(columns, *count, column.name))
            loader_fail(l, item->location, "two columns are called '%s'; write _ for one to ignore",
                        column.name);
        if (*count == MAX_AXES)
            loader_fail(l, item->location,
                        "more columns are named than the limit of %d; write _ for one to ignore",
                        MAX_AXES);
        columns[(*count)++] = column;
    }

    if (!load_has_column(columns, *count, "i"))
        loader_fail(l, node->location,
                    "no column is called 'i'; give that name to the column of values");
    return columns;
}
