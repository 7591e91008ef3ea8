#include "data/json.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "data/number.h"
#include "util/text.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd" /* U+FFFD */

enum {
    EXCERPT_BYTES = 40, /* Enough to find a fault by, and short enough for one line. */
    DELETE = 0x7f,
};

/* Just below 2^63, so that the conversion to long is defined. */
static const double LONG_LIMIT = 9e18;

static int excerpt_length(const char *from, const char *limit) {
    int length = 0;
    while (length < EXCERPT_BYTES && from + length < limit) {
        if (from[length] == '\n')
            break;
        length++;
    }
    return length;
}

cJSON *json_parse(const char *text, size_t length, err_t *err) {
    const char *limit = text + length;
    const char *stop = text; /* where cJSON stopped reading */
    cJSON *json = NULL;
    if (length > 0)
        json = cJSON_ParseWithLengthOpts(text, length, &stop, false);
    if (!json && stop + 1 >= limit)
        return errp(err, "the JSON is cut short");
    if (!json)
        return errp(err, "not valid JSON near '%.*s'", excerpt_length(stop, limit), stop);

    while (stop < limit && isspace((unsigned char)*stop))
        stop++;
    if (stop == limit)
        return json;
    cJSON_Delete(json);
    return errp(err, "text follows the JSON value: '%.*s'", excerpt_length(stop, limit), stop);
}

const cJSON *json_get(const cJSON *object, const char *name) {
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

const char *json_get_string(const cJSON *object, const char *name, const char *otherwise) {
    const cJSON *item = json_get(object, name);
    return cJSON_IsString(item) ? item->valuestring : otherwise;
}

double json_get_number(const cJSON *object, const char *name, double otherwise) {
    const cJSON *item = json_get(object, name);
    return cJSON_IsNumber(item) ? item->valuedouble : otherwise;
}

long json_get_long(const cJSON *object, const char *name, long otherwise) {
    double value = json_get_number(object, name, NAN);
    bool fits = fabs(value) < LONG_LIMIT;
    return fits ? (long)value : otherwise;
}

double *json_get_numbers(const cJSON *array, size_t *count) {
    *count = 0;
    if (!cJSON_IsArray(array))
        return NULL;

    double *values = xcalloc((size_t)cJSON_GetArraySize(array), sizeof *values);
    JSON_EACH (item, array) {
        if (!cJSON_IsNumber(item) || !isfinite(item->valuedouble)) {
            free(values);
            return NULL;
        }
        values[(*count)++] = item->valuedouble;
    }
    return values;
}

static bool is_plain_ascii(char c) {
    return c >= ' ' && c < DELETE && c != '"' && c != '\\';
}

/* The length of the character at `text` if a JSON string can hold it as it is, and otherwise 0. */
static size_t plain_length(const char *text, size_t available) {
    if (is_plain_ascii(*text))
        return 1;
    return (unsigned char)*text > DELETE ? utf8_length(text, available) : 0;
}

static void add_escaped(buf_t *out, unsigned char byte) {
    /* A NUL would cut the string short in cJSON, so it is replaced like a byte that is not UTF-8.
     */
    if (byte == '\0' || byte > DELETE)
        buf_puts(out, REPLACEMENT_CHARACTER);
    else if (byte == '\n')
        buf_puts(out, "\\n");
    else if (byte == '"' || byte == '\\')
        buf_printf(out, "\\%c", byte);
    else
        buf_printf(out, "\\u%04x", byte);
}

void json_bytes(buf_t *out, const char *text, size_t length) {
    buf_putc(out, '"');

    /* Text that needs no escape is appended in runs. */
    size_t run_start = 0;
    size_t at = 0;
    while (at < length) {
        size_t plain = plain_length(text + at, length - at);
        if (plain > 0) {
            at += plain;
            continue;
        }
        buf_add(out, text + run_start, at - run_start);
        add_escaped(out, (unsigned char)text[at]);
        at++;
        run_start = at;
    }
    buf_add(out, text + run_start, at - run_start);
    buf_putc(out, '"');
}

void json_string(buf_t *out, const char *text) {
    if (text)
        json_bytes(out, text, strlen(text));
    else
        buf_puts(out, "null");
}

void json_number(buf_t *out, double value) {
    if (isfinite(value))
        buf_number(out, value);
    else
        buf_puts(out, "null");
}

void json_numbers(buf_t *out, const double *values, size_t count) {
    buf_putc(out, '[');
    for (size_t i = 0; i < count; i++) {
        if (i)
            buf_putc(out, ',');
        json_number(out, values[i]);
    }
    buf_putc(out, ']');
}

static void print_object(buf_t *out, const cJSON *object) {
    buf_putc(out, '{');
    JSON_EACH (member, object) {
        json_key(out, member->string);
        json_print(out, member);
    }
    buf_putc(out, '}');
}

static void print_array(buf_t *out, const cJSON *array) {
    buf_putc(out, '[');
    JSON_EACH (element, array) {
        if (element != array->child)
            buf_putc(out, ',');
        json_print(out, element);
    }
    buf_putc(out, ']');
}

void json_print(buf_t *out, const cJSON *item) {
    if (cJSON_IsObject(item))
        print_object(out, item);
    else if (cJSON_IsArray(item))
        print_array(out, item);
    else if (cJSON_IsString(item))
        json_string(out, item->valuestring);
    else if (cJSON_IsNumber(item))
        json_number(out, item->valuedouble);
    else if (cJSON_IsTrue(item))
        buf_puts(out, "true");
    else if (cJSON_IsFalse(item))
        buf_puts(out, "false");
    else
        buf_puts(out, "null");
}

void json_key(buf_t *out, const char *name) {
    bool first = out->len == 0 || out->data[out->len - 1] == '{';
    if (!first)
        buf_putc(out, ',');
    size_t length = 0;
    while (is_plain_ascii(name[length]))
        length++;
    if (name[length]) {
        json_string(out, name);
        buf_putc(out, ':');
        return;
    }
    /* A task takes some fifty names, and nearly all need no escape. */
    char *quoted = buf_extend(out, length + strlen("\"\":"));
    quoted[0] = quoted[length + 1] = '"';
    memcpy(quoted + 1, name, length);
    quoted[length + 2] = ':';
}

void json_put_string(buf_t *out, const char *name, const char *text) {
    json_key(out, name);
    json_string(out, text);
}

void json_put_number(buf_t *out, const char *name, double value) {
    json_key(out, name);
    json_number(out, value);
}

void json_put_long(buf_t *out, const char *name, long value) {
    json_key(out, name);
    buf_int(out, value);
}

void json_put_raw(buf_t *out, const char *name, const char *json) {
    json_key(out, name);
    buf_puts(out, json);
}
