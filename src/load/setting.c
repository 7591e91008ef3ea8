/* Typed access to settings, with errors that give the place and the fix. */
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>

#include "load/loader.h"
#include "util/files.h"
#include "util/text.h"

void load_fail(loader_t *l, location_t location, const char *format, ...) {
    if (l->failed)
        return;
    err_t message;
    va_list args;
    va_start(args, format);
    vsnprintf(message.text, sizeof message.text, format, args);
    va_end(args);
    location_error(location, l->err, "%s", message.text);
    l->failed = true;
}

static void expected(loader_t *l, const ynode_t *node, const char *what) {
    const char *found = node->kind == Y_MAP    ? "a map"
                        : node->kind == Y_LIST ? "a list"
                        : node->kind == Y_NULL
                            ? "nothing"
                            : arena_own(l->arena, xprintf("'%.80s'", node->text));
    if (node->key)
        load_fail(l, node->location, "'%s' must be %s, not %s", node->key, what, found);
    else
        load_fail(l, node->location, "expected %s here, not %s", what, found);
}

void load_check_map(loader_t *l, const ynode_t *node, const char *const *keys) {
    if (node->kind != Y_MAP)
        expected(l, node, "a map of 'key: value' entries");
    else
        Y_EACH (item, node) {
            if (item->kind == Y_NULL && strchr(item->key, ':'))
                load_fail(l, item->key_location, "put a space after the colon in '%s'", item->key);
            else if (item->kind == Y_NULL && number_span(item->key))
                load_fail(l, item->key_location,
                          "'%s' has no value; if it belongs to the number before it, write a "
                          "decimal point "
                          "for the comma",
                          item->key);
            else if (keys && text_index(item->key, keys) < 0)
                load_fail(l, item->key_location, "unknown key '%s'; %s", item->key,
                          text_hint(item->key, keys).text);
        }
}

const ynode_t *load_items(const ynode_t *node, int *count) {
    if (count)
        *count = !node ? 0 : node->kind == Y_LIST ? node->count : 1;
    return node && node->kind == Y_LIST ? node->first : node;
}

const ynode_t *load_required(loader_t *l, const ynode_t *map, const char *key,
                             const char *example) {
    const ynode_t *node = ynode_get(map, key);
    if (!node)
        load_fail(l, map->key ? map->key_location : map->location,
                  "'%s' is missing; add it, as in %s: %s", key, key, example);
    return node;
}

const char *load_text(loader_t *l, const ynode_t *node, const char *otherwise) {
    if (node && node->kind != Y_SCALAR)
        expected(l, node, "a word or a quoted text");
    return node && node->kind == Y_SCALAR ? node->text : otherwise;
}

const char **load_texts(loader_t *l, const ynode_t *node, int *count) {
    int n;
    load_items(node, &n);
    const char **texts = arena_calloc(l->arena, (size_t)n + 1, sizeof(char *));
    n = 0;
    LOAD_EACH (item, node)
        texts[n++] = load_text(l, item, "");
    if (count)
        *count = n;
    return texts;
}

double load_number(loader_t *l, const ynode_t *node, double otherwise) {
    double value;
    if (!node)
        return otherwise;
    ynode_t unquoted = *node;
    unquoted.quoted = false;
    if (ynode_number(&unquoted, &value))
        return value;
    expected(l, node, "a number, such as 2.5 or 1e-3");
    return otherwise;
}

long load_integer(loader_t *l, const ynode_t *node, long min, long max, long otherwise) {
    double value;
    if (!node)
        return otherwise;
    if (number_parse(node->text, &value) && value == trunc(value) && value >= (double)min &&
        value <= (double)max)
        return (long)value;
    expected(l, node, arena_own(l->arena, xprintf("a whole number from %ld to %ld", min, max)));
    return otherwise;
}

bool load_bool(loader_t *l, const ynode_t *node, bool otherwise) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (int i = 0; node && i < COUNT_OF(words); i++)
        if (strcasecmp(node->text, words[i]) == 0)
            return i % 2;
    if (node)
        expected(l, node, "true or false");
    return otherwise;
}

/* Returns NaN for anything that is no duration. */
static double parse_duration(const char *text) {
    static const char units[] = "smhd";
    static const double seconds[] = {1, 60, 3600, 86400};
    char *end;
    double value = strtod(text, &end);
    if (!number_span(text))
        return NAN;
    if (*end == ':') { /* H:MM:SS only: batch systems disagree on what 10:00 means */
        if (strlen(end) != 6 || end[3] != ':' || strspn(end + 1, "0123456789") != 2 ||
            strspn(end + 4, "0123456789") != 2)
            return NAN;
        return 3600 * value + 60 * strtod(end + 1, NULL) + strtod(end + 4, NULL);
    }
    end += strspn(end, " ");
    if (!*end)
        return value;
    return strchr(units, *end) && !end[1] ? value * seconds[strchr(units, *end) - units] : NAN;
}

double load_duration(loader_t *l, const ynode_t *node, double otherwise) {
    if (!node)
        return otherwise;
    double value = parse_duration(node->text);
    if (value > 0 && isfinite(value))
        return value;
    expected(l, node, "a duration above zero, such as 90, 90s, 15m, 2h, 1d or 01:30:00");
    return otherwise;
}

int load_choice(loader_t *l, const ynode_t *node, const char *const *words, int otherwise) {
    const char *word = load_text(l, node, NULL);
    int index = word ? text_index(word, words) : otherwise;
    if (word && index < 0)
        load_fail(l, node->location, "'%s' is not a choice for '%s'; %s", word, node->key,
                  text_hint(word, words).text);
    return index < 0 ? otherwise : index;
}

bool load_is(const ynode_t *node, const char *word) {
    return node && node->kind == Y_SCALAR && streq(node->text, word);
}

value_t load_value(loader_t *l, const ynode_t *node) {
    value_t value = {0};
    if (node->kind != Y_SCALAR)
        expected(l, node, "a number or a text");
    else if (!ynode_number(node, &value.number) || ynode_is_code(node))
        value = (value_t){.text = node->text};
    return value;
}

/* Where a scalar's text begins. Escapes and folded lines make later columns approximate. */
static location_t text_place(const ynode_t *node) {
    location_t location = node->location;
    if (node->block)
        return (location_t){location.document, location.line + 1, 1};
    location.column += node->quoted;
    return location;
}

static void count_expr(loader_t *l, const expr_t *expr, location_t location) {
    if (expr_is_parsed(expr) && ++l->expressions > MAX_EXPRESSIONS)
        load_fail(l, location, "the project has more formulas than the limit of %d",
                  MAX_EXPRESSIONS);
}

const expr_t *load_expr(loader_t *l, const ynode_t *node) {
    const char *text = load_text(l, node, NULL);
    if (!text || l->failed)
        return NULL;
    const expr_t *expr = expr_compile(text, strlen(text), text_place(node), l->arena, l->err);
    if (load_check(l, expr ? 0 : -1))
        count_expr(l, expr, node->location);
    return expr;
}

const template_t *load_template_text(loader_t *l, const char *text, size_t length,
                                     location_t location, bool shell) {
    if (l->failed)
        return NULL;
    const template_t *template = template_compile(text, length, location, shell, l->arena, l->err);
    for (int i = 0; load_check(l, template ? 0 : -1) && i < template_expr_count(template); i++)
        count_expr(l, template_expr(template, i), location);
    return template;
}

const template_t *load_template(loader_t *l, const ynode_t *node, bool shell) {
    if (!node)
        return NULL;
    const char *text = node->kind == Y_NULL ? node->text : load_text(l, node, "");
    return load_template_text(l, text, strlen(text), text_place(node), shell);
}

void load_name(loader_t *l, const char *name, location_t location) {
    if (!text_is_name(name) || strlen(name) > 64)
        load_fail(l, location,
                  "'%.80s' cannot be a name; use up to 64 ASCII letters, digits and _, and do not "
                  "start with "
                  "a digit",
                  name);
}

table_form_t load_table_form(loader_t *l, const ynode_t *map) {
    static const char *const delimiters[] = {",",     ";",         "\t",  " ",     "|",
                                             "comma", "semicolon", "tab", "space", NULL};
    static const char *const decimals[] = {".", ",", "point", "comma", NULL};
    int delimiter = load_choice(l, ynode_get(map, "delimiter"), delimiters, -1);
    int decimal = load_choice(l, ynode_get(map, "decimal"), decimals, -1);
    return (table_form_t){
        .skip = load_integer(l, ynode_get(map, "skip"), 0, 1000000000, 0),
        .after = load_text(l, ynode_get(map, "after"), NULL),
        .delimiter = (char)(delimiter < 0 ? 0 : delimiters[delimiter % 5][0]),
        .decimal = (char)(decimal < 0 ? 0 : decimals[decimal % 2][0]),
    };
}

static column_t load_column(loader_t *l, const ynode_t *item, int position) {
    double number;
    if (!item->key)
        return (column_t){.name = load_text(l, item, "_"), .position = position, .listed = true};
    if (!ynode_number(item, &number))
        return (column_t){.name = item->key, .header = load_text(l, item, "")};
    if (number == 0)
        load_fail(l, item->location, "columns are counted from 1, or from -1 at the end");
    return (column_t){.name = item->key,
                      .position = (int)load_integer(l, item, -100000, 100000, 1)};
}

column_t *load_columns(loader_t *l, const ynode_t *node, int *count) {
    column_t *columns = arena_calloc(l->arena, (size_t)node->count, sizeof *columns);
    int position = 0;
    bool intensity = false;
    *count = 0;
    if (node->kind < Y_LIST)
        expected(l, node, "a list such as [x, i], or a map such as {x: Energy, i: -1}");
    Y_EACH (item, node) {
        column_t column = load_column(l, item, ++position);
        if (streq(column.name, "_") || l->failed)
            continue;
        load_name(l, column.name, item->location);
        for (int i = 0; i < *count; i++)
            if (streq(columns[i].name, column.name))
                load_fail(l, item->location,
                          "two columns are called '%s'; write _ for one to ignore", column.name);
        if (*count == MAX_AXES)
            load_fail(l, item->location,
                      "more columns are named than the limit of %d; write _ for one to ignore",
                      MAX_AXES);
        intensity |= streq(column.name, "i");
        columns[(*count)++] = column;
    }
    if (!intensity)
        load_fail(l, node->location, "no column is called 'i'; give that name to the intensity");
    return columns;
}

const char *load_shown_path(loader_t *l, const char *name) {
    const char *project = snapshot_path(l->project->snapshot);
    if (name[0] == '/')
        return name;
    return arena_own(l->arena,
                     xprintf("%.*s%s", (int)(path_base(project) - project), project, name));
}
