#include "lang/ynode.h"

#include <stdlib.h>
#include <yaml.h>

#include "data/bounds.h"
#include "data/json.h"
#include "data/number.h"
#include "util/text.h"

typedef struct {
    const char *name;
    const ynode_t *node;
} anchor_t;

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    const document_t *document;
    arena_t *arena;
    err_t *err;
    anchor_t *anchors;
    size_t anchor_count, nodes, bytes;
} reader_t;

static const char QUOTE_TEMPLATES[] =
    "a value that holds {{ }} must be in quotes here, as in \"{{ x }}\"";

static location_t place_of(const reader_t *r, yaml_mark_t mark) {
    return (location_t){r->document, (int)mark.line + 1, (int)mark.column + 1};
}

static const char *line_start(const char *text, size_t line) {
    for (; line && strchr(text, '\n'); line--)
        text = strchr(text, '\n') + 1;
    return text;
}

static bool has_bare_template(const char *line) {
    char quote = 0;
    for (; *line && *line != '\n'; line++) {
        if (quote)
            quote = (char)(*line == quote ? 0 : quote);
        else if (*line == '"' || *line == '\'')
            quote = *line;
        else if (line[0] == '{' && line[1] == '{')
            return true;
    }
    return false;
}

static int syntax_error(reader_t *r) {
    const yaml_parser_t *p = &r->parser;
    const char *text = r->document->text, *problem = p->problem ? p->problem : "unreadable";
    if (p->error == YAML_READER_ERROR)
        return location_fail(
            location_advance((location_t){r->document, 1, 1}, text, p->problem_offset), r->err,
            "%s; remove this character", problem);
    location_t location = place_of(r, p->problem_mark);
    const char *line = line_start(text, p->problem_mark.line);
    if (memchr(line, '\t', strspn(line, " \t-")))
        return location_fail(location, r->err,
                             "this line is indented with a tab; YAML needs spaces");
    if (strstr(problem, "escape"))
        return location_fail(
            location, r->err,
            "%s; inside double quotes write \\\\ for a backslash, or use single quotes", problem);
    if (strstr(problem, "mapping values"))
        return location_fail(location, r->err,
                             "unexpected ':'; check the indentation, or put the value in quotes if "
                             "the colon is part of it");
    if (has_bare_template(line))
        return location_fail(location, r->err, "%s", QUOTE_TEMPLATES);
    if (!p->context)
        return location_fail(location, r->err, "%s; check the YAML here", problem);
    return location_fail(location, r->err,
                         "%s %s that starts on line %zu; check indentation, quotes and brackets",
                         problem, p->context, p->context_mark.line + 1);
}

static int advance(reader_t *r) {
    yaml_event_delete(&r->event);
    return yaml_parser_parse(&r->parser, &r->event) ? 0 : syntax_error(r);
}

static void append(ynode_t *parent, ynode_t *child) {
    child->next = NULL;
    *(parent->last ? &parent->last->next : &parent->first) = child;
    parent->last = child;
    parent->count++;
}

static ynode_t *find(const ynode_t *map, const char *key) {
    for (ynode_t *item = map && map->kind == Y_MAP ? map->first : NULL; item; item = item->next)
        if (streq(item->key, key))
            return item;
    return NULL;
}

static ynode_t *create(reader_t *r, int depth, size_t bytes) {
    location_t location = place_of(r, r->event.start_mark);
    r->bytes += bytes;
    if (depth > MAX_PROJECT_DEPTH)
        location_error(location, r->err, "nested deeper than the limit of %d levels",
                       MAX_PROJECT_DEPTH);
    else if (++r->nodes > MAX_PROJECT_NODES || r->bytes > MAX_PROJECT_TEXT)
        location_error(
            location, r->err,
            "with its aliases expanded, the project is past the limit of %d values or %d MB; put "
            "long lists in a table",
            MAX_PROJECT_NODES, MAX_PROJECT_TEXT >> 20);
    else {
        ynode_t *node = arena_calloc(r->arena, 1, sizeof *node);
        *node = (ynode_t){.location = location, .text = ""};
        return node;
    }
    return NULL;
}

static ynode_t *copy(reader_t *r, const ynode_t *original, int depth) {
    ynode_t *node =
        create(r, depth, strlen(original->text) + (original->key ? strlen(original->key) : 0));
    if (!node)
        return NULL;
    *node = *original;
    node->first = node->last = node->next = NULL;
    node->count = 0;
    Y_EACH (item, original) {
        ynode_t *child = copy(r, item, depth + 1);
        if (!child)
            return NULL;
        append(node, child);
    }
    return node;
}

static ynode_t *read_alias(reader_t *r, int depth) {
    const char *name = (const char *)r->event.data.alias.anchor;
    for (size_t i = r->anchor_count; i > 0; i--)
        if (streq(r->anchors[i - 1].name, name)) {
            ynode_t *node = copy(r, r->anchors[i - 1].node, depth);
            if (node)
                node->key = NULL;
            return node;
        }
    location_error(place_of(r, r->event.start_mark), r->err,
                   "*%s names no finished anchor above it; define &%s first, or put text that "
                   "starts with * in quotes",
                   name, name);
    return NULL;
}

static int read_scalar(reader_t *r, ynode_t *node) {
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    yaml_scalar_style_t style = r->event.data.scalar.style;
    const char *tag = (const char *)r->event.data.scalar.tag;
    node->text = arena_strndup(r->arena, (const char *)r->event.data.scalar.value,
                               r->event.data.scalar.length);
    node->quoted = style != YAML_PLAIN_SCALAR_STYLE || (tag && streq(tag, YAML_STR_TAG));
    node->block = style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE;
    node->kind = !node->quoted && text_index(node->text, nulls) >= 0 ? Y_NULL : Y_SCALAR;
    if (tag && !starts_with(tag, "tag:yaml.org"))
        return location_fail(node->location, r->err,
                             "YAML reads %s as a tag; put text that starts with ! in quotes", tag);
    if (strlen(node->text) != r->event.data.scalar.length)
        return location_fail(node->location, r->err, "a NUL character cannot be used; remove it");
    return 0;
}

static ynode_t *read_node(reader_t *r, int depth);

static int add_entry(reader_t *r, ynode_t *map, ynode_t *entry) {
    if (map->count == MAX_MAP_KEYS)
        return location_fail(entry->key_location, r->err,
                             "a map has more keys than the limit of %d", MAX_MAP_KEYS);
    append(map, entry);
    return 0;
}

/* The map's own keys win, and then those of earlier sources. */
static int merge(reader_t *r, ynode_t *map, const ynode_t *source, int depth) {
    if (source->kind == Y_LIST) {
        Y_EACH (item, source) {
            if (merge(r, map, item, depth) < 0)
                return -1;
        }
        return 0;
    }
    if (source->kind != Y_MAP)
        return location_fail(source->location, r->err,
                             "<< merges maps; give it an alias of a map, as in <<: *defaults");
    Y_EACH (item, source) {
        if (find(map, item->key))
            continue;
        ynode_t *entry = copy(r, item, depth + 1);
        if (!entry || add_entry(r, map, entry) < 0)
            return -1;
    }
    return 0;
}

static int read_map(reader_t *r, ynode_t *map, int depth) {
    ynode_t merges = {.kind = Y_LIST};
    while (advance(r) == 0) {
        if (r->event.type == YAML_MAPPING_END_EVENT)
            return merge(r, map, &merges, depth);
        const ynode_t *key = read_node(r, depth + 1);
        if (!key)
            return -1;
        if (key->kind >= Y_LIST)
            return location_fail(map->location, r->err, "%s", QUOTE_TEMPLATES);
        ynode_t *value = advance(r) < 0 ? NULL : read_node(r, depth + 1);
        if (!value)
            return -1;
        const ynode_t *earlier = find(map, key->text);
        if (earlier)
            return location_fail(key->location, r->err,
                                 "'%s' is repeated; it is on line %d already, so remove one",
                                 key->text, earlier->key_location.line);
        value->key = key->text;
        value->key_location = key->location;
        if (!key->quoted && streq(key->text, "<<"))
            append(&merges, value);
        else if (add_entry(r, map, value) < 0)
            return -1;
    }
    return -1;
}

static int read_list(reader_t *r, ynode_t *list, int depth) {
    while (advance(r) == 0) {
        if (r->event.type == YAML_SEQUENCE_END_EVENT)
            return 0;
        ynode_t *item = read_node(r, depth + 1);
        if (!item)
            return -1;
        append(list, item);
    }
    return -1;
}

static ynode_t *read_node(reader_t *r, int depth) {
    const yaml_event_t *e = &r->event;
    if (e->type == YAML_ALIAS_EVENT)
        return read_alias(r, depth);
    bool scalar = e->type == YAML_SCALAR_EVENT, map = e->type == YAML_MAPPING_START_EVENT;
    const yaml_char_t *anchor = scalar ? e->data.scalar.anchor
                                : map  ? e->data.mapping_start.anchor
                                       : e->data.sequence_start.anchor;
    const char *name = anchor ? arena_own(r->arena, xstrdup((const char *)anchor)) : NULL;
    ynode_t *node = create(r, depth, 0);
    if (!node)
        return NULL;
    node->kind = map ? Y_MAP : Y_LIST;
    if ((scalar ? read_scalar(r, node)
         : map  ? read_map(r, node, depth)
                : read_list(r, node, depth)) < 0)
        return NULL;
    if (name && r->anchor_count == MAX_MAP_KEYS) {
        location_error(node->location, r->err, "there are more anchors than the limit of %d",
                       MAX_MAP_KEYS);
        return NULL;
    }
    if (name) {
        r->anchors = xgrow(r->anchors, r->anchor_count, sizeof *r->anchors);
        r->anchors[r->anchor_count++] = (anchor_t){name, node};
    }
    return node;
}

static ynode_t *read_stream(reader_t *r) {
    ynode_t *root = NULL;
    while (advance(r) == 0) {
        if (r->event.type == YAML_STREAM_END_EVENT)
            return root ? root : create(r, 0, 0);
        if (r->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        location_t location = place_of(r, r->event.start_mark);
        ynode_t *node = advance(r) < 0 ? NULL : read_node(r, 0);
        if (!node)
            break;
        if (root && root->kind != Y_NULL && node->kind != Y_NULL) {
            location_error(location, r->err,
                           "a second document starts here; remove this line, or split the file");
            break;
        }
        if (!root || root->kind == Y_NULL)
            root = node;
    }
    return NULL;
}

ynode_t *ynode_parse(const document_t *document, arena_t *arena, err_t *err) {
    reader_t r = {.document = document, .arena = arena, .err = err};
    if (!yaml_parser_initialize(&r.parser))
        return errp(err, "cannot start the YAML parser");
    yaml_parser_set_input_string(&r.parser, (const unsigned char *)document->text,
                                 strlen(document->text));
    ynode_t *root = read_stream(&r);
    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
    free(r.anchors);
    return root;
}

const ynode_t *ynode_get(const ynode_t *map, const char *key) {
    const ynode_t *item = find(map, key);
    return item && item->kind != Y_NULL ? item : NULL;
}

static ynode_t *find_in_list(const ynode_t *list, const char *word) {
    char *end;
    long wanted = strtol(word, &end, 10), index = 0;
    for (ynode_t *item = list->first; item; item = item->next, index++) {
        const ynode_t *name = find(item, "name");
        if (*end ? name && streq(name->text, word) : index == wanted)
            return item;
    }
    return NULL;
}

static ynode_t *descend(ynode_t *node, const char *word, location_t location, arena_t *arena,
                        err_t *err) {
    ynode_t *child = node->kind == Y_LIST ? find_in_list(node, word) : find(node, word);
    if (child)
        return child;
    if (node->kind == Y_LIST)
        location_error(location, err,
                       "the list has no entry '%s'; give an entry's name, or its index from 0",
                       word);
    else if (node->kind == Y_SCALAR)
        location_error(
            location, err,
            "'%s' cannot be set inside a plain value; set the whole value, as in KEY={%s: 1}", word,
            word);
    else {
        child = arena_calloc(arena, 1, sizeof *child);
        *child = (ynode_t){.location = location, .text = "", .key = word, .key_location = location};
        node->kind = Y_MAP;
        append(node, child);
    }
    return child;
}

static document_t *override_document(arena_t *arena, char *text) {
    document_t *document = arena_calloc(arena, 1, sizeof *document);
    *document = (document_t){.name = "--set", .text = arena_own(arena, text)};
    return document;
}

int ynode_override(ynode_t *root, const char *assignment, arena_t *arena, err_t *err) {
    size_t length = strcspn(assignment, "=");
    location_t location = {override_document(arena, xstrdup(assignment)), 1, 1};
    if (!assignment[length] || length == 0)
        return location_fail(location, err, "write --set KEY=VALUE, as in --set limits.models=50");
    /* The value is parsed in the columns where it stands, and then shown with its key. */
    document_t *document =
        override_document(arena, xprintf("%*s%s", (int)length + 1, "", assignment + length + 1));
    ynode_t *value = ynode_parse(document, arena, err), *node = root;
    document->text = location.document->text;
    int depth = 0;
    for (const char *p = assignment; value && node && p < assignment + length;) {
        size_t n = strcspn(p, ".=");
        location.column = (int)(p - assignment) + 1;
        if (++depth > MAX_PROJECT_DEPTH)
            return location_fail(location, err, "nested deeper than the limit of %d levels",
                                 MAX_PROJECT_DEPTH);
        node = descend(node, arena_strndup(arena, p, n), location, arena, err);
        p += n + 1;
    }
    if (!value || !node)
        return -1;
    value->key = node->key;
    value->key_location = node->key_location;
    value->next = node->next;
    *node = *value;
    return 0;
}

bool ynode_number(const ynode_t *node, double *value) {
    char *end;
    if (node->kind != Y_SCALAR || node->quoted || !number_parse(node->text, value))
        return false;
    strtod(node->text, &end); /* Fortran's forms, such as 3d10, are text here */
    return !*end;
}

bool ynode_is_code(const ynode_t *node) {
    double value;
    /* 10000000000000000000 is long, but reads back as it is written. */
    char exact[32] = "";
    if (ynode_number(node, &value))
        snprintf(exact, sizeof exact, "%.0f", value);
    return *exact && number_is_code(node->text) && !streq(exact, node->text);
}

void ynode_json(const ynode_t *node, buf_t *out) {
    double number;
    if (node->kind >= Y_LIST) {
        buf_putc(out, node->kind == Y_MAP ? '{' : '[');
        Y_EACH (item, node) {
            if (node->kind == Y_MAP)
                json_key(out, item->key);
            else if (item != node->first)
                buf_putc(out, ',');
            ynode_json(item, out);
        }
        buf_putc(out, node->kind == Y_MAP ? '}' : ']');
    } else if (ynode_number(node, &number) && !ynode_is_code(node))
        json_number(out, number);
    else if (!node->quoted && (streq(node->text, "true") || streq(node->text, "false")))
        buf_puts(out, node->text);
    else
        json_string(out, node->kind == Y_NULL ? NULL : node->text);
}
