#include "load/elements.h"

#include <math.h>
#include <stdlib.h>

#include "load/array_use.h"
#include "load/parameter.h"
#include "load/setting.h"
#include "table/values.h"
#include "util/dict.h"
#include "util/text.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static const char *const own_columns[] = {"name", "start", "min", "max", "mean", NULL};

/* The table of the elements. The snapshot keeps it as it was read, for workers and for the study's
 * readers: a JSON object with an array for each column, and one of the rows' lines under "". */

table_t *elements_open_table(loader_t *l, const ynode_t *file, table_form_t *form) {
    const buf_t *bytes =
        snapshot_read_source(l->project->snapshot, file->text, MAX_TABLE_BYTES, l->err);
    if (!bytes) {
        loader_fail_to_read(l, file->location);
        return NULL;
    }
    form->name = loader_shown_path(l, file->text);
    table_t *table = table_parse(bytes->data, bytes->len, form, l->err);
    if (loader_check(l, table != NULL))
        table_warnings(table, &l->project->warnings);
    return table;
}

void elements_read_numbers(loader_t *l, const table_t *table, int index, double *numbers) {
    value_column_t column;
    int rc =
        values_open(&column, table, index, false, (row_choice_t){NULL, table_rows(table)}, l->err);
    for (size_t row = 0; rc == 0 && row < table_rows(table); row++)
        rc = values_at(&column, row, &numbers[row], l->err);
    loader_check(l, rc == 0);
}

/* A column of words is a remark, and is left out. */
static void put_column(loader_t *l, const table_t *table, int index, buf_t *out) {
    const char *header = table_header(table, index);
    for (int own = 0; own_columns[own]; own++)
        if (strcasecmp(header, own_columns[own]) == 0)
            header = own_columns[own];
    size_t rows = table_rows(table), ignored;
    if (streq(header, "name")) {
        json_put_raw(out, header, "[");
        for (size_t row = 0; row < rows; row++) {
            buf_puts(out, row ? "," : "");
            json_string(out, table_cell(table, row, index));
        }
        buf_putc(out, ']');
    } else if (text_index(header, own_columns) >= 0 ||
               (*header && 2 * values_count_numbers(table, index, &ignored) > rows)) {
        double *numbers = xcalloc(rows, sizeof *numbers);
        elements_read_numbers(l, table, index, numbers);
        json_key(out, header);
        json_numbers(out, numbers, rows);
        free(numbers);
    }
}

static void note_table(loader_t *l, const ynode_t *file, const char *array) {
    table_form_t form = {.text = true};
    table_t *table = elements_open_table(l, file, &form);
    if (!table)
        return;
    if (table_rows(table) > MAX_ELEMENTS)
        loader_fail(l, file->location, "the table has more rows than the limit of %d elements",
                    MAX_ELEMENTS);
    double number;
    if (number_parse(table_header(table, table_columns(table) - 1), &number))
        loader_fail_at_line(l, form.name, table_header_line(table),
                            "the table of elements needs a header, as in: name,x,y");
    buf_t json = {0};
    buf_puts(&json, "{\"\":[");
    for (size_t row = 0; row < table_rows(table) && !l->failed; row++)
        buf_printf(&json, "%s%d", row ? "," : "", table_line(table, row));
    buf_putc(&json, ']');
    for (int column = 0; column < table_columns(table) && !l->failed; column++) {
        for (int other = 0; other < column && *table_header(table, column); other++)
            if (strcasecmp(table_header(table, other), table_header(table, column)) == 0)
                loader_fail_at_line(l, form.name, table_header_line(table),
                                    "'%.80s' heads two columns; rename one",
                                    table_header(table, column));
        if (!l->failed)
            put_column(l, table, column, &json);
    }
    buf_putc(&json, '}');
    snapshot_note(l->project->snapshot, "elements", array, json.data, json.len);
    buf_free(&json);
    table_destroy(table);
}

static void delete_json(void *json) {
    cJSON_Delete(json);
}

typedef struct {
    loader_t *loader;
    array_t *array;
    const cJSON *columns; /* NULL if the elements are only counted */
    const char *file;
} reader_t;

/* Sets the array's count. */
static void open_elements(reader_t *r, const ynode_t *node) {
    loader_t *l = r->loader;
    double count;
    if (node->kind != Y_SCALAR) {
        setting_expected(l, node, "a count, or the name of a table");
    } else if (ynode_number(node, &count)) {
        r->array->count = (int)setting_integer(l, node, 1, MAX_ELEMENTS, 1);
    } else {
        if (!snapshot_recall(l->project->snapshot, "elements", r->array->name))
            note_table(l, node, r->array->name);
        if (l->failed)
            return;
        const buf_t *json = snapshot_recall(l->project->snapshot, "elements", r->array->name);
        r->columns = arena_adopt(l->arena, json_parse(json->data, json->len, l->err), delete_json);
        r->file = loader_shown_path(l, node->text);
        r->array->count = cJSON_GetArraySize(json_get(r->columns, ""));
        loader_check(l, r->columns != NULL);
    }
}

/* NaN stands for a gap, and for all of a column that is not there. */
static double *numbers_of(const reader_t *r, const char *name) {
    double *numbers = arena_calloc(r->loader->arena, (size_t)r->array->count, sizeof *numbers);
    const cJSON *item = json_first(json_get(r->columns, name));
    for (int k = 0; k < r->array->count; k++, item = item ? item->next : NULL)
        numbers[k] = cJSON_GetNumberValue(item);
    return numbers;
}

static void fail_at_row(const reader_t *r, int row, const char *name, const char *what) {
    loader_t *l = r->loader;
    if (r->columns)
        loader_fail_at_line(l, r->file, (int)numbers_of(r, "")[row], "%s %s", name, what);
    else
        loader_fail(l, r->array->node->key_location, "%s %s", r->array->name, what);
}

/* The elements. */

static void name_elements(const reader_t *r, parameter_t *elements) {
    const cJSON *given = json_first(json_get(r->columns, "name"));
    dict_t seen = {0};
    for (int k = 0; k < r->array->count && !r->loader->failed; k++) {
        number_text_t index = number_text(k);
        const char *own = given && given->valuestring ? given->valuestring : index.text;
        given = given ? given->next : NULL;
        const char *name = elements[k].name =
            arena_own(r->loader->arena, xprintf("%s.%.80s", r->array->name, own));
        if (!*own || own[strspn(own, NAME_CHARACTERS)] || strlen(own) > MAX_NAME_LENGTH)
            fail_at_row(r, k, name, "is no name; give each element one of letters, digits and _");
        else if (dict_find(&seen, own))
            fail_at_row(r, k, name, "is the name of an element above; give each its own");
        dict_enter(&seen, own, 1);
    }
    dict_clear(&seen);
}

static const char *fault_of(const parameter_t *p) {
    if (p->prior.s > 0 && isnan(p->prior.mean))
        return "has no mean; give one in 'prior', or in a column 'mean'";
    if (p->prior.log && !(p->prior.mean > 0))
        return "needs a mean above zero, since the prior has a 'factor'";
    if (p->min > p->max)
        return "has its 'min' above its 'max'; swap them";
    if (!isfinite(p->start.number))
        return "needs a 'start', a prior, or both 'min' and 'max'";
    if (p->start.number < p->min || p->start.number > p->max)
        return "starts outside 'min' and 'max'; move it, or widen them";
    if (p->log && (p->start.number <= 0 || (isfinite(p->min) && p->min <= 0)))
        return "must start and stay above zero, since the scale is log";
    if (p->prior.log && !p->log && p->min <= 0)
        return "needs scale: log, or a 'min' above zero, since the prior has a 'factor'";
    return NULL;
}

static double given_or(double number, double otherwise) {
    return isnan(number) ? otherwise : number;
}

static void load_elements(const reader_t *r, parameter_t *elements) {
    loader_t *l = r->loader;
    const ynode_t *node = r->array->node;
    if (ynode_get(node, "start") && ynode_get(node, "start")->kind == Y_LIST)
        loader_fail(l, ynode_get(node, "start")->location,
                    "'start' is one number for all elements; give each its own in a column 'start' "
                    "of the table in 'elements'");
    parameter_t common = {
        .location = node->key_location,
        .kind = PARAMETER_RANGE,
        .array = r->array,
        .start.number = setting_number(l, ynode_get(node, "start"), NAN),
        .min = load_bound(l, ynode_get(node, "min"), -INFINITY),
        .max = load_bound(l, ynode_get(node, "max"), INFINITY),
        .delta = setting_positive(l, ynode_get(node, "delta")),
        .log = setting_switch(l, ynode_get(node, "scale"), "linear", "log", false),
        .prior = load_prior(l, ynode_get(node, "prior")),
    };
    if (json_get(r->columns, "mean") && !ynode_get(node, "prior"))
        loader_fail(
            l, node->key_location,
            "%s has a column 'mean', which is that of a prior; add one, as in prior: {s: 1}",
            r->file);

    const double *starts = numbers_of(r, "start"), *means = numbers_of(r, "mean");
    const double *mins = numbers_of(r, "min"), *maxes = numbers_of(r, "max");
    for (int k = 0; k < r->array->count && !l->failed; k++) {
        parameter_t *p = &elements[k];
        common.name = p->name;
        *p = common;
        p->min = given_or(mins[k], p->min);
        p->max = given_or(maxes[k], p->max);
        p->prior.mean = given_or(means[k], p->prior.mean);
        p->start.number = given_or(starts[k], p->start.number);
        if (isnan(p->start.number) && p->prior.s > 0 && !isnan(p->prior.mean))
            p->start.number = fmin(p->max, fmax(p->min, p->prior.mean));
        p->has_start = !isnan(p->start.number);
        if (!p->has_start && isfinite(p->max - p->min))
            p->start.number = load_middle_of_range(p);
        if (fault_of(p))
            fail_at_row(r, k, p->name, fault_of(p));
    }
}

/* The coordinates, and the correlation over them. */

static void add_coordinate(const reader_t *r, const char *name, location_t location) {
    array_t *array = r->array;
    if (array->coordinate_count == MAX_COORDINATES) {
        loader_fail(r->loader, location,
                    "a correlation is over at most %d columns; list them in 'over'",
                    MAX_COORDINATES);
        return;
    }
    const double *values = numbers_of(r, name);
    for (int k = 0; k < array->count; k++)
        if (isnan(values[k]))
            fail_at_row(r, k, name, "has a gap; each element needs all its coordinates");
    array->coordinates[array->coordinate_count++] = (coordinate_t){name, values, 1};
}

static bool has_gap(const cJSON *column) {
    JSON_EACH (item, column)
        if (!cJSON_IsNumber(item))
            return true;
    return false;
}

/* Without `over` they are x, y, z and t, or else the elements' numbers. A map takes what there is.
 */
static void load_coordinates(const reader_t *r, const ynode_t *over, bool are_needed) {
    static const char *const usual[] = {"x", "y", "z", "t", "X", "Y", "Z", "T", NULL};
    loader_t *l = r->loader;
    array_t *array = r->array;
    bool has_usual = false;
    JSON_EACH (column, r->columns)
        has_usual = has_usual || text_index(column->string, usual) >= 0;
    strings_t known = {0};
    JSON_EACH (column, r->columns) {
        const char *name = column->string;
        if (!*name || text_index(name, own_columns) >= 0)
            continue;
        strings_push(&known, xstrdup(name));
        bool is_usual = text_index(name, usual) >= 0;
        if (!over && are_needed && !is_usual)
            loader_fail(l, array->node->key_location,
                        "the column '%s' of %s may or may not be a coordinate; list those in the "
                        "correlation's 'over'",
                        name, r->file);
        if (streq(name, "factor") || streq(name, "s"))
            loader_warn(l, array->node->key_location,
                        "the column '%s' of %s is not the prior's, which has one for all elements; "
                        "rename it",
                        name, r->file);
        bool suits_a_map =
            array->coordinate_count < MAX_COORDINATES && !has_gap(column) && is_usual == has_usual;
        if (!over && (are_needed || suits_a_map))
            add_coordinate(r, name, array->node->key_location);
    }
    LOAD_EACH (item, over) {
        const char *name = setting_text(l, item, "");
        if (strings_has(&known, name))
            add_coordinate(r, name, item->location);
        else
            loader_fail(l, item->location, "the elements have no coordinate '%s'; %s", name,
                        known.count ? text_hint(name, (const char *const *)known.items).text
                                    : "name a table with such a column in 'elements'");
    }
    strings_free(&known);

    if (array->coordinate_count == 0) {
        double *numbers = arena_calloc(l->arena, (size_t)array->count, sizeof *numbers);
        for (int k = 0; k < array->count; k++)
            numbers[k] = k;
        array->coordinates[array->coordinate_count++] = (coordinate_t){"element", numbers, 1};
    }
}

const ynode_t *elements_correlation(const array_t *array) {
    return ynode_get(ynode_get(array->node, "prior"), "correlation");
}

static void load_correlation(const reader_t *r, const parameter_t *first) {
    static const char *const kinds[] = {"exponential", "matern32", "gaussian", NULL};
    loader_t *l = r->loader;
    array_t *array = r->array;
    const ynode_t *node = elements_correlation(array);
    bool is_there = setting_map(l, node, correlation_keys);
    bool is_given = ynode_get(node, "file") != NULL;
    load_coordinates(r, ynode_get(node, "over"), is_there && !is_given);
    if (!is_there)
        return;
    if (first->prior.log != first->log)
        loader_fail(l, node->key_location,
                    "with a correlation, a prior has 'factor' if the scale is log, and else 's'");
    if (is_given) {
        array->correlation = CORRELATION_GIVEN;
        setting_text(l, ynode_get(node, "file"), NULL);
        if (ynode_get(node, "kind") || ynode_get(node, "length") || ynode_get(node, "over"))
            loader_fail(l, node->location, "'file' gives all correlations; remove the other keys");
        return;
    }

    array->correlation = (correlation_t)setting_choice(l, ynode_get(node, "kind"), kinds, 0);
    const ynode_t *lengths = setting_required(l, node, "length", "300");
    if (l->failed)
        return;
    if (setting_count(lengths) != 1 && setting_count(lengths) != array->coordinate_count)
        loader_fail(l, lengths->location, "give one length, or one for each of the %d coordinates",
                    array->coordinate_count);
    const ynode_t *length = setting_first(lengths);
    for (int k = 0; k < array->coordinate_count && !l->failed; k++) {
        array->coordinates[k].length = setting_positive(l, length);
        length = setting_next(lengths, length) ? setting_next(lengths, length) : length;
    }
}

static void release_array(void *object) {
    array_t *array = object;
    pthread_mutex_destroy(&array->mutex);
    free(array->factor);
}

void load_array(loader_t *l, const ynode_t *node) {
    static const char *const foreign[] = {"values", "files", "type", "step", "count", NULL};
    static const char *const groups[] = {"scan", "symmetry", "emitter", "region",
                                         "task", "i",        NULL};
    model_spec_t *model = &l->project->model;
    array_t *array = &model->arrays[model->array_count++];
    *array = (array_t){.node = node,
                       .name = node->key,
                       .first = model->parameter_count,
                       .correlation = CORRELATION_NONE};
    pthread_mutex_init(&array->mutex, NULL);
    arena_adopt(l->arena, array, release_array);

    setting_check_map(l, node, parameter_keys);
    Y_EACH (item, node)
        if (text_index(item->key, foreign) >= 0)
            loader_fail(l, item->key_location,
                        "'%s' does not go with 'elements', which are real numbers; remove it",
                        item->key);
    if (text_index(array->name, groups) >= 0)
        loader_fail(l, node->key_location, "names that start with '%s.' are taken; choose another",
                    array->name);
    reader_t reader = {.loader = l, .array = array};
    if (!l->failed)
        open_elements(&reader, ynode_get(node, "elements"));
    int total = 0;
    for (int i = 0; i < model->array_count; i++)
        total += model->arrays[i].count;
    if (total > MAX_ELEMENTS)
        loader_fail(l, node->key_location,
                    "with this one the arrays have more elements than the limit of %d",
                    MAX_ELEMENTS);
    if (l->failed)
        return;

    parameter_t *elements = &model->parameters[array->first];
    name_elements(&reader, elements);
    load_elements(&reader, elements);
    if (!l->failed)
        load_correlation(&reader, elements);
    if (!l->failed)
        model->parameter_count += array->count;
}
