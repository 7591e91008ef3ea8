/* Applies the command line's --set KEY=VALUE to a tree of nodes. Declared in ynode.h. */
#include <stdlib.h>

#include "data/bounds.h"
#include "lang/ynode.h"
#include "util/text.h"

static ynode_t *find_by_index(const ynode_t *list, long index) {
    if (index < 0 || index >= list->count)
        return NULL;
    ynode_t *item = list->first;
    for (long i = 0; i < index; i++)
        item = item->next;
    return item;
}

static ynode_t *find_by_name(const ynode_t *list, const char *wanted) {
    for (ynode_t *item = list->first; item; item = item->next) {
        const ynode_t *name = ynode_find(item, "name");
        if (name && streq(name->text, wanted))
            return item;
    }
    return NULL;
}

static ynode_t *find_in_list(const ynode_t *list, const char *word) {
    char *end;
    long index = strtol(word, &end, 10);
    if (*end == '\0')
        return find_by_index(list, index);
    return find_by_name(list, word);
}

/* An empty node becomes a map by this. */
static ynode_t *add_empty_entry(ynode_t *map, const char *key, location_t location,
                                arena_t *arena) {
    ynode_t *entry = arena_calloc(arena, 1, sizeof *entry);
    *entry = (ynode_t){
        .kind = Y_NULL,
        .location = location,
        .text = "",
        .key = key,
        .key_location = location,
    };
    map->kind = Y_MAP;
    ynode_append(map, entry);
    return entry;
}

/* The child that one word of the path names. A map gains it if it is missing. */
static ynode_t *descend(ynode_t *node, const char *word, location_t location, arena_t *arena,
                        err_t *err) {
    if (node->kind == Y_SCALAR) {
        location_error(
            location, err,
            "'%s' cannot be set inside a plain value; set the whole value, as in KEY={%s: 1}", word,
            word);
        return NULL;
    }

    if (node->kind == Y_LIST) {
        ynode_t *item = find_in_list(node, word);
        if (!item)
            location_error(location, err,
                           "the list has no entry '%s'; give an entry's name, or its index from 0",
                           word);
        return item;
    }

    ynode_t *entry = ynode_find(node, word);
    if (entry)
        return entry;
    return add_empty_entry(node, word, location, arena);
}

/* The node that is named by the dotted path at the start of the assignment. */
static ynode_t *follow_path(ynode_t *root, const document_t *assignment, size_t path_length,
                            arena_t *arena, err_t *err) {
    ynode_t *node = root;
    size_t at = 0;
    for (int depth = 1; node && at < path_length; depth++) {
        location_t location = {.document = assignment, .line = 1, .column = (int)at + 1};
        if (depth > MAX_PROJECT_DEPTH) {
            location_error(location, err, "nested deeper than the limit of %d levels",
                           MAX_PROJECT_DEPTH);
            return NULL;
        }

        size_t length = strcspn(assignment->text + at, ".=");
        const char *word = arena_strndup(arena, assignment->text + at, length);
        node = descend(node, word, location, arena, err);
        at += length + 1;
    }
    return node;
}

/* Parses the value with blanks in place of KEY=, so that its nodes get the columns that they have
 * in the assignment. Later errors then show the whole assignment. */
static ynode_t *parse_value(document_t *assignment, size_t path_length, arena_t *arena,
                            err_t *err) {
    const char *whole = assignment->text;
    size_t start = path_length + 1;
    assignment->text = arena_own(arena, xprintf("%*s%s", (int)start, "", whole + start));
    ynode_t *value = ynode_parse(assignment, arena, err);
    assignment->text = whole;
    return value;
}

int ynode_override(ynode_t *root, const char *assignment, arena_t *arena, err_t *err) {
    document_t *document = arena_calloc(arena, 1, sizeof *document);
    *document = (document_t){.name = "--set", .text = arena_own(arena, xstrdup(assignment))};

    size_t path_length = strcspn(assignment, "=");
    if (path_length == 0 || assignment[path_length] != '=') {
        location_t start = {.document = document, .line = 1, .column = 1};
        return location_fail(start, err, "write --set KEY=VALUE, as in --set limits.models=50");
    }

    ynode_t *value = parse_value(document, path_length, arena, err);
    if (!value)
        return -1;
    ynode_t *target = follow_path(root, document, path_length, arena, err);
    if (!target)
        return -1;

    /* The target keeps its key and its position among its siblings. */
    value->key = target->key;
    value->key_location = target->key_location;
    value->next = target->next;
    *target = *value;
    return 0;
}
