#include "calc/output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "calc/output/match.h"
#include "util/files.h"
#include "util/text.h"

static bool is_ignored(const output_t *o) {
    return o->spec->kind == OUTPUT_DEFAULT && o->positions->axes == 0;
}

static void match_patterns(output_t *o, const char *line) {
    if (!o->matches)
        o->matches = xcalloc((size_t)o->spec->pattern_count, sizeof *o->matches);
    for (int i = 0; i < o->spec->pattern_count; i++)
        pattern_scan(&o->spec->patterns[i], line, &o->matches[i]);
}

static void keep_line(output_t *o) {
    o->overflow |= o->overlong || o->kept.len + o->line.len > MAX_TABLE_BYTES;
    if (o->overflow)
        return;
    buf_add(&o->kept, o->line.data, o->line.len);
    buf_putc(&o->kept, '\n');
}

static void take_line(output_t *o, char *line) {
    const char *start = line + strspn(line, " \t\r");
    switch (o->spec->kind) {
    case OUTPUT_NUMBER:
        if (!*start)
            break;
        o->overflow = false;
        buf_cut(&o->kept, 0);
        keep_line(o);
        break;
    case OUTPUT_VALUES:
        if (o->line.len && line[o->line.len - 1] == '\r')
            line[o->line.len - 1] = '\0';
        match_patterns(o, line);
        break;
    case OUTPUT_JSON:
        if (o->kept.len || *start == '{')
            keep_line(o);
        break;
    default:
        keep_line(o);
    }
}

static void end_line(output_t *o) {
    const table_form_t *form = &o->spec->form;
    buf_add(&o->line, "", 0);
    for (char *p = o->line.data; (p = memchr(p, 0, (size_t)(o->line.data + o->line.len - p)));)
        *p = ' ';
    if (o->lines == 0 && starts_with(o->line.data, "\xef\xbb\xbf"))
        buf_drop(&o->line, 3);
    if (o->spec->kind == OUTPUT_NUMBER || o->spec->kind == OUTPUT_VALUES)
        buf_cut(&o->line, number_plain_minus(o->line.data));
    bool past_skip = ++o->lines > form->skip;
    o->reading |= past_skip && !form->after;
    if (o->reading)
        take_line(o, o->line.data);
    else {
        o->lines_before = o->lines;
        o->reading = past_skip && strstr(o->line.data, form->after);
    }
    buf_cut(&o->line, 0);
    o->overlong = false;
}

void output_feed(output_t *o, const char *data, size_t size) {
    if (is_ignored(o))
        return;
    for (const char *end = data + size; data < end;) {
        const char *newline = memchr(data, '\n', (size_t)(end - data));
        size_t n = (size_t)((newline ? newline : end) - data);
        bool json =
            o->spec->kind == OUTPUT_JSON && (o->kept.len || strchr(" {", buf_text(&o->line)[0]));
        o->overlong |= o->line.len + n > (json ? MAX_TABLE_BYTES : MAX_LINE_BYTES);
        if (!o->overlong)
            buf_add(&o->line, data, n);
        if (newline)
            end_line(o);
        data += n + 1;
    }
}

int output_feed_file(output_t *o, const char *path, err_t *err) {
    char chunk[65536];
    ssize_t n = -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 && errno == ENOENT)
        return errf(err, "the output file %s was not written", o->name);
    while (fd >= 0 && (n = read(fd, chunk, sizeof chunk)) > 0)
        output_feed(o, chunk, (size_t)n);
    int rc = n < 0 ? errf(err, "cannot read the output file %s: %s", o->name, strerror(errno)) : 0;
    fd_close(&fd);
    return rc;
}

/* The rounding of a printed curve, relative to the curve. */
static double relative_noise(const precision_t *precision, const double *curve, size_t count) {
    double noise = 0, size = 0;
    for (size_t i = 0; i < count; i += 1 + count / 256) {
        noise = hypot(noise, precision_error(precision, curve[i]));
        size = hypot(size, curve[i]);
    }
    return size > 0 ? noise / size : 0;
}

static bool read_number(const output_t *o, char *text, double *value) {
    char *comma = strchr(text, ',');
    if (o->spec->form.decimal == ',' && comma && !strchr(text, '.'))
        *comma = '.';
    return number_parse(text, value);
}

static int finish_number(output_t *o, result_t *result, err_t *err) {
    double value;
    if (o->kept.len == 0)
        return errf(err, "%s is empty; expected a number on its last line", o->name);
    char *text = text_trim(o->kept.data);
    if (!read_number(o, text, &value))
        return errf(err, "the last line of %s, '%.100s', %s", o->name, text, number_fault(text));
    if (o->positions->count != 1)
        result_add_value(result, "value", value);
    else {
        /* For a single position, the number is its intensity. */
        precision_t precision = {0};
        precision_see(&precision, text);
        result->curve = xmemdup(&value, sizeof value);
        result->points = 1;
        result->noise = relative_noise(&precision, &value, 1);
    }
    return 0;
}

static int finish_values(output_t *o, result_t *result, err_t *err) {
    for (int i = 0; i < o->spec->pattern_count; i++) {
        const pattern_t *pattern = &o->spec->patterns[i];
        double value;
        if (!o->matches || !o->matches[i].text.data)
            return errf(err, "no line of %s matches the pattern for '%s', %s", o->name,
                        pattern->name, pattern->source);
        char *text = text_trim(o->matches[i].text.data);
        if (o->matches[i].whole.len)
            return errf(err,
                        "the pattern for '%s' takes only %s from the number %.100s in %s; let its "
                        "group take "
                        "all of it, as ([^ ]+) does",
                        pattern->name, text, o->matches[i].whole.data, o->name);
        if (!read_number(o, text, &value))
            return errf(err, "'%.100s', matched for '%s' in %s, %s", text, pattern->name, o->name,
                        number_fault(text));
        result_add_value(result, pattern->name, value);
    }
    return 0;
}

static int json_curve(const cJSON *item, const positions_t *positions, result_t *result,
                      err_t *err) {
    precision_t precision = {0};
    if (result->curve)
        return errf(err, "the output has 'i' twice");
    if (!(result->curve = json_get_numbers(item, &result->points)))
        return errf(err, "'i' in the output is not a list of finite numbers");
    if (result->points != positions->count)
        return errf(err, "the output has %zu values for %zu positions", result->points,
                    positions->count);
    for (size_t i = 0; i < result->points; i += 1 + result->points / 16)
        precision_see(&precision, number_text(result->curve[i]).text);
    result->noise = relative_noise(&precision, result->curve, result->points);
    return 0;
}

int output_json(const cJSON *json, const positions_t *positions, result_t *result, err_t *err) {
    const cJSON *error = json_get(json, "error");
    if (error && !cJSON_IsNull(error) && !cJSON_IsNumber(error))
        return errf(err, "the calculator reports: %.1000s",
                    cJSON_IsString(error) ? error->valuestring : "an error");
    JSON_EACH (item, json) {
        const char *name = item->string;
        if (item == error && cJSON_IsNull(item))
            continue;
        if (streq(name, "i") && cJSON_IsArray(item)) {
            if (json_curve(item, positions, result, err) < 0)
                return -1;
        } else if (!cJSON_IsNumber(item) || !isfinite(item->valuedouble))
            return errf(err, "'%.100s' in the output is not a finite number", name);
        else if (result_find(result, name))
            return errf(err, "the output has '%.100s' twice", name);
        else if (result->value_count == MAX_VALUES)
            return errf(err, "the output has more values than the limit of %d", MAX_VALUES);
        else
            result_add_value(result, name, item->valuedouble);
    }
    return 0;
}

static int finish_json(output_t *o, result_t *result, err_t *err) {
    if (o->kept.len == 0)
        return errf(err, "no line of %s starts a JSON object", o->name);
    cJSON *json = json_parse(o->kept.data, o->kept.len, err);
    int rc = json ? output_json(json, o->positions, result, err)
                  : errf(err, "%s: %s", o->name, err->text);
    cJSON_Delete(json);
    return rc;
}

/* The scan's axes and then i, unless a header puts them elsewhere; or i alone. Returns how many. */
static int usual_columns(const positions_t *at, const table_t *table, column_t *columns) {
    const char *first = table_header(table, 0);
    bool alone = table_columns(table) == 1 && !(first && positions_axis(at, first) >= 0);
    int count = alone ? 1 : at->axes + 1;
    for (int i = 0; i < count; i++)
        columns[i] = (column_t){.name = i + 1 < count ? at->names[i] : "i", .position = i + 1};
    if (table_has_headers(table, columns, count))
        for (int i = 0; i < count; i++)
            columns[i].header = columns[i].name;
    return count;
}

static int read_curve(const output_t *o, const table_t *table, arena_t *arena, result_t *result,
                      err_t *err) {
    const positions_t *at = o->positions;
    printed_curve_t printed = {.at.count = table_rows(table), .own_grid = o->spec->own_grid};
    precision_t precision = {0};
    column_t usual[MAX_AXES + 1];
    const column_t *columns = o->spec->columns ? o->spec->columns : usual;
    int count = o->spec->columns ? o->spec->column_count : usual_columns(at, table, usual);
    if (table_check_order(table, columns, count, err) < 0)
        return -1;
    for (int i = 0; i < count; i++) {
        column_t column = columns[i];
        bool intensity = streq(column.name, "i");
        if (streq(column.name, "s"))
            continue;
        int index = table_find(table, &column, err);
        double *values =
            index < 0
                ? NULL
                : table_numbers(table, index,
                                intensity ? &precision : &printed.precision[printed.at.axes], err);
        if (!arena_own(arena, values))
            return -1;
        if (intensity)
            printed.intensity = values;
        else {
            printed.at.names[printed.at.axes] = column.name;
            printed.at.values[printed.at.axes++] = values;
        }
    }
    result->curve = xcalloc(at->count, sizeof(double));
    result->points = at->count;
    if (curve_match(&printed, at, result->curve, err) < 0)
        return -1;
    for (size_t i = 0; i < at->count; i++)
        if (!isfinite(result->curve[i]))
            return errf(err, "the output overflows when it is interpolated");
    result->noise = relative_noise(&precision, result->curve, at->count);
    return 0;
}

static int finish_table(output_t *o, result_t *result, err_t *err) {
    table_form_t form = {.name = o->name,
                         .delimiter = o->spec->form.delimiter,
                         .decimal = o->spec->form.decimal,
                         .lines_before = (int)o->lines_before};
    arena_t arena = {0};
    table_t *table = table_parse(buf_text(&o->kept), o->kept.len, &form, err);
    int rc = table ? read_curve(o, table, &arena, result, err) : -1;
    table_destroy(table);
    arena_clear(&arena);
    return rc;
}

int output_finish(output_t *o, result_t *result, err_t *err) {
    static int (*const finishers[])(output_t *, result_t *, err_t *) = {
        [OUTPUT_DEFAULT] = finish_table, [OUTPUT_NUMBER] = finish_number,
        [OUTPUT_JSON] = finish_json,     [OUTPUT_COLUMNS] = finish_table,
        [OUTPUT_VALUES] = finish_values,
    };
    if (is_ignored(o))
        return 0;
    if (o->line.len || o->overlong)
        end_line(o);
    if (o->spec->form.after && !o->reading)
        return errf(err, "no line of %s holds '%s', the text given as 'after'", o->name,
                    o->spec->form.after);
    if (o->overflow)
        return errf(
            err,
            "%s is past the limit of %d MB a line or %d MB to parse; print less, or pass over the "
            "log with 'after'",
            o->name, MAX_LINE_BYTES >> 20, MAX_TABLE_BYTES >> 20);
    return finishers[o->spec->kind](o, result, err);
}

void output_clear(output_t *o) {
    for (int i = 0; o->matches && i < o->spec->pattern_count; i++)
        finding_clear(&o->matches[i]);
    free(o->matches);
    buf_free(&o->line);
    buf_free(&o->kept);
    *o = (output_t){0};
}
