#include "calc/output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "calc/output/columns.h"
#include "calc/output/noise.h"
#include "calc/output/object.h"
#include "table/numeral.h"
#include "util/decode.h"
#include "util/files.h"
#include "util/text.h"

enum { CHUNK_BYTES = 65536, MEGABYTE = 1 << 20 };

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

bool output_is_ignored(const output_t *output) {
    return output->spec->kind == OUTPUT_DEFAULT && output->positions->axes == 0;
}

static bool is_table(const output_t *output) {
    return output->spec->kind == OUTPUT_DEFAULT || output->spec->kind == OUTPUT_COLUMNS;
}

static void keep_line(output_t *output) {
    if (output->overlong || output->kept.len + output->line.len > MAX_TABLE_BYTES)
        output->overflow = true;
    if (output->overflow)
        return;
    buf_add(&output->kept, output->line.data, output->line.len);
    buf_putc(&output->kept, '\n');
}

static void keep_only_this_line(output_t *output) {
    output->overflow = false;
    buf_cut(&output->kept, 0);
    keep_line(output);
}

static void match_patterns(output_t *output) {
    const output_spec_t *spec = output->spec;
    buf_t *line = &output->line;
    if (line->len && line->data[line->len - 1] == '\r')
        buf_cut(line, line->len - 1);

    if (!output->findings)
        output->findings = xcalloc((size_t)spec->pattern_count, sizeof *output->findings);
    /* Texts are taken as they are, but not from blank lines. */
    bool is_blank = !line->data[strspn(line->data, " \t")];
    for (int i = 0; i < spec->pattern_count && !is_blank; i++)
        if (spec->patterns[i].is_text)
            pattern_scan(&spec->patterns[i], line->data, &output->findings[i]);
    buf_cut(line, number_plain_minus(line->data));
    for (int i = 0; i < spec->pattern_count; i++)
        if (!spec->patterns[i].is_text)
            pattern_scan(&spec->patterns[i], line->data, &output->findings[i]);
}

static void take_line(output_t *output) {
    const char *line = output->line.data;
    char first = line[strspn(line, " \t\r")];
    switch (output->spec->kind) {
    case OUTPUT_NUMBER:
        if (first)
            keep_only_this_line(output);
        break;
    case OUTPUT_VALUES:
        match_patterns(output);
        break;
    case OUTPUT_JSON:
        if (output->kept.len || first == '{')
            keep_line(output);
        break;
    case OUTPUT_DEFAULT:
    case OUTPUT_COLUMNS:
        keep_line(output);
        break;
    }
}

static void blank_out_nuls(buf_t *line) {
    char *end = line->data + line->len;
    char *nul = memchr(line->data, '\0', line->len);
    while (nul) {
        *nul = ' ';
        nul = memchr(nul, '\0', (size_t)(end - nul));
    }
}

/* Makes the line a plain C string, unless the reader of tables is to judge it. */
static void clean_line(output_t *output) {
    buf_t *line = &output->line;
    buf_add(line, "", 0); /* so that even an empty line has `data` */
    if (!is_table(output) || !output->reading)
        blank_out_nuls(line);
    if (output->lines == 0 && starts_with(line->data, BYTE_ORDER_MARK))
        buf_drop(line, strlen(BYTE_ORDER_MARK));
}

static void end_line(output_t *output) {
    const table_form_t *form = &output->spec->form;
    bool past_skip = output->lines >= form->skip;
    if (past_skip && !form->after)
        output->reading = true;
    clean_line(output);
    output->lines++;

    if (output->reading) {
        if (form->until && !is_table(output) && strstr(output->line.data, form->until))
            output->ended = true;
        if (!output->ended)
            take_line(output);
    } else {
        output->lines_before = output->lines;
        output->reading = past_skip && (!form->after || strstr(output->line.data, form->after));
    }

    buf_cut(&output->line, 0);
    output->overlong = false;
}

/* A JSON object may hold a whole curve on one line. */
static size_t line_limit(const output_t *output) {
    if (output->spec->kind != OUTPUT_JSON)
        return MAX_LINE_BYTES;
    char first = buf_text(&output->line)[0];
    bool may_start_object = first == '\0' || first == ' ' || first == '{';
    return output->kept.len || may_start_object ? MAX_TABLE_BYTES : MAX_LINE_BYTES;
}

static void extend_line(output_t *output, const char *data, size_t size) {
    if (output->line.len + size > line_limit(output))
        output->overlong = true;
    if (!output->overlong)
        buf_add(&output->line, data, size);
}

static void feed_lines(output_t *output, const char *data, size_t size) {
    while (size > 0) {
        const char *newline = memchr(data, '\n', size);
        if (!newline) {
            extend_line(output, data, size);
            return;
        }
        size_t length = (size_t)(newline - data);
        extend_line(output, data, length);
        end_line(output);
        data += length + 1;
        size -= length + 1;
    }
}

void output_feed(output_t *output, const char *data, size_t size) {
    if (output_is_ignored(output))
        return;
    if (!output->lines && !output->line.len && !output->spec->form.encoding)
        output->looks_binary = decode_looks_binary(data, size, NULL);
    if (!output->spec->form.encoding)
        feed_lines(output, data, size);
    else if (output->encoded.len + size > MAX_TABLE_BYTES)
        output->overflow = true;
    else
        buf_add(&output->encoded, data, size);
}

static void feed_encoded(output_t *output) {
    char *text = decode(output->encoded.data, output->encoded.len, output->spec->form.encoding);
    buf_free(&output->encoded);
    feed_lines(output, text, strlen(text));
    free(text);
}

/* Fails with errno set. */
static int feed_descriptor(output_t *output, int fd) {
    char chunk[CHUNK_BYTES];
    for (;;) {
        ssize_t size = read(fd, chunk, sizeof chunk);
        if (size <= 0)
            return (int)size;
        output_feed(output, chunk, (size_t)size);
    }
}

int output_feed_file(output_t *output, const char *path, err_t *err) {
    /* Without O_NONBLOCK, a named pipe in the file's place would hang the worker. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 && errno == ENOENT)
        return errf(err, "the output file %s was not written", output->name);

    int rc = 0;
    if (fd < 0 || feed_descriptor(output, fd) < 0)
        rc = errf(err, "cannot read the output file %s: %s", output->name, strerror(errno));
    fd_close(&fd);
    return rc;
}

/* A decimal comma counts only if the project allows one. */
static bool read_number(const output_t *output, const char *text, numeral_t *number) {
    return numeral_read(text, number) && (!number->has_comma || output->spec->form.decimal == ',');
}

static int finish_number(output_t *output, result_t *result, err_t *err) {
    if (output->kept.len == 0)
        return errf(err, "%s is empty; expected a number on its last line", output->name);
    char *text = text_trim(output->kept.data);
    numeral_t number;
    if (!read_number(output, text, &number))
        return errf(err, "the last line of %s, '%.100s', %s", output->name, text,
                    number_fault(text));

    if (output->positions->count != 1) {
        result_add_value(result, "value", number.value);
        return 0;
    }

    /* For a single position, the number is its intensity. */
    precision_t precision = {0};
    precision_see(&precision, number.plain);
    result->curve = xmemdup(&number.value, sizeof number.value);
    result->points = 1;
    result->noise = noise_of_curve(&precision, &number.value, 1);
    return 0;
}

static int finish_value(output_t *output, int index, result_t *result, err_t *err) {
    const pattern_t *pattern = &output->spec->patterns[index];
    bool is_found = output->findings && output->findings[index].text.data;
    if (pattern->is_text && (is_found || regexec(&pattern->regex, "", 0, NULL, 0) == 0)) {
        result_add_text(result, pattern->name,
                        is_found ? text_trim(output->findings[index].text.data) : "");
        return 0;
    }
    if (!is_found)
        return errf(err, "no line of %s matches the pattern for '%s', %s", output->name,
                    pattern->name, pattern->source);

    finding_t *finding = &output->findings[index];
    char *text = text_trim(finding->text.data);
    if (finding->whole.len)
        return errf(err,
                    "the pattern for '%s' takes only %s from the number %.100s in %s; "
                    "let its group take all of it, as ([^ ]+) does",
                    pattern->name, text, finding->whole.data, output->name);

    numeral_t number;
    if (!read_number(output, text, &number))
        return errf(err, "'%.100s', matched for '%s' in %s, %s", text, pattern->name, output->name,
                    number_fault(text));
    result_add_value(result, pattern->name, number.value);
    return 0;
}

static int finish_values(output_t *output, result_t *result, err_t *err) {
    for (int i = 0; i < output->spec->pattern_count; i++)
        if (finish_value(output, i, result, err) < 0)
            return -1;
    return 0;
}

static int finish_json(output_t *output, result_t *result, err_t *err) {
    if (output->kept.len == 0)
        return errf(err, "no line of %s starts a JSON object", output->name);
    cJSON *json = json_parse(output->kept.data, output->kept.len, err);
    if (!json)
        return errf(err, "%s: %s", output->name, err->text);

    int rc = object_read(json, output->positions, result, err);
    cJSON_Delete(json);
    return rc;
}

table_t *output_parse_table(const output_t *output, const output_spec_t *spec, err_t *err) {
    static const column_t intensity = {.name = "i", .header = "i"};
    /* The encoding, `skip` and `after` have been applied already. */
    table_form_t form = spec->form;
    form.name = output->name;
    form.is_decoded = true;
    form.skip = 0;
    form.after_applied = form.after;
    form.after = NULL;
    form.lines_before = (int)output->lines_before;
    form.wanted = spec->columns ? spec->columns : &intensity;
    form.wanted_count = spec->columns ? spec->column_count : 1;
    return table_parse(buf_text(&output->kept), output->kept.len, &form, err);
}

static int finish_table(output_t *output, result_t *result, err_t *err) {
    table_t *table = output_parse_table(output, output->spec, err);
    if (!table)
        return -1;

    int rc;
    if (output->as_printed)
        rc = columns_read_grid(table, output->spec, output->positions, result, err);
    else
        rc = columns_read(table, output->spec, output->positions, result, err);
    strings_t warnings = {0};
    table_warnings(table, &warnings);
    for (int i = 0; i < warnings.count; i++) {
        if (rc < 0)
            err_set(err, "%s (%s)", err->text, warnings.items[i]);
        else
            result_warn(result, warnings.items[i]);
    }
    strings_free(&warnings);
    table_destroy(table);
    return rc;
}

int output_end(output_t *output, err_t *err) {
    if (output->encoded.len && !output->overflow)
        feed_encoded(output);
    bool last_line_is_open = output->line.len || output->overlong;
    if (last_line_is_open)
        end_line(output);

    const char *after = output->spec->form.after;
    if (after && !output->reading && output->looks_binary)
        return decode_refuse(output->name, 1, NULL, err);
    if (after && !output->reading)
        return errf(err, "no line of %s holds '%s', the text given as 'after'", output->name,
                    after);
    if (output->overflow)
        return errf(err,
                    "%s is past the limit of %d MB a line or %d MB to parse; "
                    "print less, or pass over the log with 'after'",
                    output->name, MAX_LINE_BYTES / MEGABYTE, MAX_TABLE_BYTES / MEGABYTE);
    return 0;
}

int output_finish(output_t *output, result_t *result, err_t *err) {
    if (output_is_ignored(output))
        return 0;
    if (output_end(output, err) < 0)
        return -1;

    if (is_table(output))
        return finish_table(output, result, err);

    int rc;
    if (output->spec->kind == OUTPUT_NUMBER)
        rc = finish_number(output, result, err);
    else if (output->spec->kind == OUTPUT_VALUES)
        rc = finish_values(output, result, err);
    else
        rc = finish_json(output, result, err);
    return rc < 0 && output->looks_binary ? decode_refuse(output->name, 1, NULL, err) : rc;
}

void output_clear(output_t *output) {
    if (output->findings)
        for (int i = 0; i < output->spec->pattern_count; i++)
            pattern_clear_finding(&output->findings[i]);
    free(output->findings);
    buf_free(&output->encoded);
    buf_free(&output->line);
    buf_free(&output->kept);
    *output = (output_t){0};
}
