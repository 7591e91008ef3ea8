/* Reading and writing JSON. cJSON parses. Printing is done here, because cJSON rounds doubles and
 * because the text is hashed into identities, so it must never change.
 */
#ifndef TASKFARM_DATA_JSON_H
#define TASKFARM_DATA_JSON_H

#include <cjson/cJSON.h>

#include "util/buf.h"
#include "util/err.h"

/* Parses exactly one value, with nothing but white space after it. The caller deletes it. */
cJSON *json_parse(const char *text, size_t length, err_t *err);
/* Members by exact name. A missing or mistyped one gives NULL, or `otherwise`. */
const cJSON *json_get(const cJSON *object, const char *name);
const char *json_get_string(const cJSON *object, const char *name, const char *otherwise);
double json_get_number(const cJSON *object, const char *name, double otherwise);
long json_get_long(const cJSON *object, const char *name, long otherwise);
/* An array of finite numbers as a C array for the caller to free; NULL if it is anything else. */
double *json_get_numbers(const cJSON *array, size_t *count);

/* Loops over an array or an object, which may be NULL. */
#define JSON_EACH(item, parent)                                                                    \
    for (const cJSON *(item) = json_first(parent); (item); (item) = (item)->next)
static inline const cJSON *json_first(const cJSON *parent) {
    return parent ? parent->child : NULL;
}

/* Bytes that are not UTF-8 become U+FFFD. NULL, and a number that is not finite, give null. */
void json_string(buf_t *out, const char *text);
void json_bytes(buf_t *out, const char *text, size_t length);
void json_number(buf_t *out, double value);
void json_numbers(buf_t *out, const double *values, size_t count);
void json_print(buf_t *out, const cJSON *item);

/* Append one member, with a comma first unless the object has just been opened. */
void json_key(buf_t *out, const char *name);
void json_put_string(buf_t *out, const char *name, const char *text);
void json_put_number(buf_t *out, const char *name, double value);
void json_put_long(buf_t *out, const char *name, long value);
/* `json` is JSON text already. */
void json_put_raw(buf_t *out, const char *name, const char *json);

#endif
