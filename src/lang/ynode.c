#include "lang/ynode.h"

#include <stdlib.h>

#include "data/json.h"
#include "data/number.h"
#include "util/text.h"

void ynode_append(ynode_t *parent, ynode_t *child) {
    child->next = NULL;
    if (parent->last)
        parent->last->next = child;
    else
        parent->first = child;
    parent->last = child;
    parent->count++;
}

ynode_t *ynode_find(const ynode_t *map, const char *key) {
    if (!map || map->kind != Y_MAP)
        return NULL;
    for (ynode_t *entry = map->first; entry; entry = entry->next) {
        if (streq(entry->key, key))
            return entry;
    }
    return NULL;
}

const ynode_t *ynode_get(const ynode_t *map, const char *key) {
    const ynode_t *entry = ynode_find(map, key);
    if (!entry || entry->kind == Y_NULL)
        return NULL;
    return entry;
}

bool ynode_number(const ynode_t *node, double *value) {
    if (node->kind != Y_SCALAR || node->quoted)
        return false;
    if (!number_parse(node->text, value))
        return false;

    /* Fortran's forms, such as 3d10, are text here. They are those that strtod cannot finish. */
    char *end;
    strtod(node->text, &end);
    return *end == '\0';
}

bool ynode_is_code(const ynode_t *node) {
    double value;
    if (!ynode_number(node, &value) || !number_is_code(node->text))
        return false;

    /* 10000000000000000000 is long, but reads back as it is written. */
    char read_back[32];
    snprintf(read_back, sizeof read_back, "%.0f", value);
    return !streq(read_back, node->text);
}

static void map_json(const ynode_t *map, buf_t *out) {
    buf_putc(out, '{');
    Y_EACH (entry, map) {
        json_key(out, entry->key);
        ynode_json(entry, out);
    }
    buf_putc(out, '}');
}

static void list_json(const ynode_t *list, buf_t *out) {
    buf_putc(out, '[');
    Y_EACH (item, list) {
        if (item != list->first)
            buf_putc(out, ',');
        ynode_json(item, out);
    }
    buf_putc(out, ']');
}

static bool is_boolean(const ynode_t *scalar) {
    if (scalar->quoted)
        return false;
    return streq(scalar->text, "true") || streq(scalar->text, "false");
}

static void scalar_json(const ynode_t *scalar, buf_t *out) {
    double number;
    if (ynode_number(scalar, &number) && !ynode_is_code(scalar))
        json_number(out, number);
    else if (is_boolean(scalar))
        buf_puts(out, scalar->text);
    else
        json_string(out, scalar->text);
}

void ynode_json(const ynode_t *node, buf_t *out) {
    switch (node->kind) {
    case Y_NULL:
        buf_puts(out, "null");
        break;
    case Y_SCALAR:
        scalar_json(node, out);
        break;
    case Y_LIST:
        list_json(node, out);
        break;
    case Y_MAP:
        map_json(node, out);
        break;
    }
}
