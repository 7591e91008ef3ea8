#include "load/schema.h"

#include <stdlib.h>
#include <string.h>

#include "data/json.h"
#include "load/keys.h"
#include "util/mem.h"

/* To some readers of YAML, 1e-3 and yes are strings; and the loader takes a number in quotes. */
#define NUMBER_AS_STRING "{\"type\":\"string\",\"pattern\":\"^[-+]?[.]?[0-9]\"}"

static const struct {
    int form;
    const char *schema;
} scalars[] = {
    {AS_TEXT, "{\"type\":[\"string\",\"number\",\"boolean\"]}"},
    {AS_NUMBER, "{\"type\":\"number\"}," NUMBER_AS_STRING},
    {AS_INTEGER, "{\"type\":\"integer\"}," NUMBER_AS_STRING},
    {AS_BOOL, "{\"type\":\"boolean\"},{\"enum\":[\"yes\",\"no\",\"on\",\"off\"]}"},
    {AS_TEMPLATE, "{\"type\":\"string\",\"pattern\":\"[{][{]\"}"},
    {AS_ANYTHING, "{}"},
};

static void write_key(void *out, const setting_key_t *key);

static void write_members(const setting_key_t *members, buf_t *out) {
    buf_puts(out, "\"type\":\"object\",\"additionalProperties\":false,\"properties\":{");
    keys_each(members, write_key, out);
    buf_putc(out, '}');
}

static void write_words(const char *words, buf_t *out) {
    char *copy = xstrdup(words);
    buf_puts(out, ",{\"enum\":[");
    for (char *rest = copy; rest;) {
        json_string(out, strsep(&rest, " "));
        buf_putc(out, rest ? ',' : ']');
    }
    buf_putc(out, '}');
    free(copy);
}

/* Appends the member "anyOf". A key without a value is as good as left out. */
static void write_forms(const setting_key_t *key, int forms, buf_t *out) {
    buf_puts(out, "\"anyOf\":[{\"type\":\"null\"}");
    if (forms & AS_NAMED) {
        int of_entry = (forms & ~AS_NAMED) | (key->members ? AS_MAP : 0);
        buf_puts(out, ",{\"type\":\"object\",\"additionalProperties\":{");
        write_forms(key, of_entry, out);
        buf_puts(out, "}}");
        forms = forms & AS_OR_UNNAMED ? of_entry : 0;
    }
    if (forms & AS_LIST) {
        buf_puts(out, ",{\"type\":\"array\",\"items\":{");
        write_forms(key, forms & ~AS_LIST, out);
        buf_puts(out, "}}");
    }
    if (forms & AS_MAP) {
        buf_puts(out, ",{");
        write_members(key->members, out);
        buf_putc(out, '}');
    }
    for (int i = 0; i < COUNT_OF(scalars); i++)
        if (forms & scalars[i].form)
            buf_printf(out, ",%s", scalars[i].schema);
    if (key->words)
        write_words(key->words, out);
    buf_putc(out, ']');
}

static void write_key(void *out, const setting_key_t *key) {
    char *help =
        key->otherwise ? xprintf("%s Default: %s.", key->help, key->otherwise) : xstrdup(key->help);
    json_put_raw(out, key->name, "{");
    json_put_string(out, "description", help);
    buf_putc(out, ',');
    write_forms(key, key->forms, out);
    buf_putc(out, '}');
    free(help);
}

void schema_write(buf_t *out) {
    buf_puts(out, "{\"$schema\":\"http://json-schema.org/draft-07/schema#\","
                  "\"title\":\"taskfarm project\",");
    write_members(project_keys, out);
    buf_puts(out, "}\n");
}
