#include "data/json.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "data/number.h"
#include "util/text.h"

cJSON *json_parse(const char *text, size_t length, err_t *err) {
    const char *end = text, *limit = text + length;
    cJSON *json = length ? cJSON_ParseWithLengthOpts(text, length, &end, false) : NULL;
    while (json && end < limit && isspace((unsigned char)*end))
        end++;
    if (json && end == limit)
        return json;
    int shown = 0;
    while (shown < 40 && end + shown < limit && end[shown] != '\n')
        shown++;
    if (json)
        err_set(err, "text follows the JSON value: '%.*s'", shown, end);
    else if (end + 1 >= limit)
        err_set(err, "the JSON is cut short");
    else
        err_set(err, "not valid JSON near '%.*s'", shown, end);
    cJSON_Delete(json);
    return NULL;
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
    return fabs(value) < 9e18 ? (long)value : otherwise;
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

void json_bytes(buf_t *out, const char *text, size_t length) {
    size_t from = 0, at = 0;
    buf_putc(out, '"');
    while (at < length) {
        unsigned char c = (unsigned char)text[at];
        size_t n = c < 0x80 ? 1 : utf8_length(text + at, length - at);
        if (n && c >= ' ' && c != '"' && c != '\\' && c != 0x7f) {
            at += n;
            continue;
        }
        buf_add(out, text + from, at - from);
        if (n == 0 || c == 0)
            buf_puts(out, "\xef\xbf\xbd");
        else if (c == '\n')
            buf_puts(out, "\\n");
        else if (c == '"' || c == '\\')
            buf_printf(out, "\\%c", c);
        else
            buf_printf(out, "\\u%04x", c);
        from = ++at;
    }
    buf_add(out, text + from, at - from);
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

void json_print(buf_t *out, const cJSON *item) {
    if (cJSON_IsObject(item) || cJSON_IsArray(item)) {
        bool object = cJSON_IsObject(item);
        buf_putc(out, object ? '{' : '[');
        JSON_EACH (child, item) {
            if (object)
                json_key(out, child->string);
            else if (child != item->child)
                buf_putc(out, ',');
            json_print(out, child);
        }
        buf_putc(out, object ? '}' : ']');
    } else if (cJSON_IsString(item))
        json_string(out, item->valuestring);
    else if (cJSON_IsNumber(item))
        json_number(out, item->valuedouble);
    else
        buf_puts(out, cJSON_IsTrue(item) ? "true" : cJSON_IsFalse(item) ? "false" : "null");
}

void json_key(buf_t *out, const char *name) {
    if (out->len && out->data[out->len - 1] != '{')
        buf_putc(out, ',');
    json_string(out, name);
    buf_putc(out, ':');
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
