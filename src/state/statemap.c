/* The map is a tree of nodes in a stateblock. A hash table finds a node by its parent and its name,
 * and each node lists its children in the order in which they were made. The links are offsets,
 * which is why sys/queue.h cannot keep these lists. */
#include "state/statemap.h"

#include <stdlib.h>

#include "state/stateblock.h"
#include "util/hash.h"

enum {
    MAX_KEY_NAMES = 32,
    MAX_KEY_BYTES = 1024,
    /* The block has a hash bucket for each so many bytes. Fewer would shorten the chains, but take
     * room from the entries. */
    BYTES_PER_BUCKET = 128,
    /* Far longer than any real chain. It ends a reader's walk if the writer leads it in a circle.
     */
    MAX_CHAIN_STEPS = 10000,
};

/* A node's name follows it. */
typedef struct {
    offset_t chain; /* the next node in its hash bucket */
    offset_t parent;
    offset_t first, last;    /* of its children */
    offset_t next, previous; /* of its siblings */
    offset_t value;          /* JSON text; a map has none */
    uint32_t value_size;
    uint32_t name_size;
} map_node_t;

/* A node's fields are read and written as single words of the block. */
#define FIELD(node, field) ((node) + (offset_t)offsetof(map_node_t, field))
#define GET(map, node, field) stateblock_get(&(map)->block, FIELD(node, field))
#define PUT(map, node, field, word) stateblock_put(&(map)->block, FIELD(node, field), word)

/* One of the names in a key. It has no final NUL. */
typedef struct {
    const char *text;
    size_t length;
} name_t;

struct statemap {
    stateblock_t block;
    offset_t buckets, root;
    uint32_t bucket_count;
    buf_t changes; /* of the open transaction; each is a key, NUL, JSON or nothing, NUL */
};

statemap_t *statemap_open(void *block, size_t size, bool writer) {
    statemap_t *m = xcalloc(1, sizeof *m);
    m->block = (stateblock_t){.memory = block, .size = (uint32_t)size};
    m->buckets = stateblock_header_size();
    m->bucket_count = (uint32_t)(size / BYTES_PER_BUCKET);
    m->root = m->buckets + m->bucket_count * (offset_t)sizeof(offset_t);
    if (writer)
        stateblock_format(&m->block, m->root + (offset_t)sizeof(map_node_t));
    return m;
}

void statemap_close(statemap_t *m) {
    if (!m)
        return;
    stateblock_clear(&m->block);
    buf_free(&m->changes);
    free(m);
}

uint64_t statemap_version(const statemap_t *m) {
    return stateblock_version(&m->block);
}

/* Reading. Any word may be garbage while another process writes, so sizes and walks are bounded. */

static name_t first_name(const char *key) {
    return (name_t){.text = key, .length = strcspn(key, ".")};
}

static name_t name_of(const statemap_t *m, offset_t node) {
    uint32_t length = GET(m, node, name_size) % (MAX_KEY_BYTES + 1);
    const char *text = stateblock_bytes(&m->block, node + (offset_t)sizeof(map_node_t), length);
    return (name_t){.text = text, .length = length};
}

static bool is_child_named(const statemap_t *m, offset_t node, offset_t parent, name_t name) {
    name_t own = name_of(m, node);
    if (own.length != name.length || GET(m, node, parent) != parent)
        return false;
    return memcmp(own.text, name.text, name.length) == 0;
}

/* The word that points to a child, or the empty end of the chain where it would be. */
static offset_t find_link(const statemap_t *m, offset_t parent, name_t name) {
    uint64_t bucket = hash_word(name.text, name.length, parent) % m->bucket_count;
    offset_t link = m->buckets + (offset_t)(bucket * sizeof(offset_t));
    for (int steps = 0; steps < MAX_CHAIN_STEPS; steps++) {
        offset_t node = stateblock_get(&m->block, link);
        if (!node || is_child_named(m, node, parent, name))
            break;
        link = FIELD(node, chain);
    }
    return link;
}

/* The node at a dotted key, or 0. */
static offset_t find_node(const statemap_t *m, const char *key) {
    offset_t node = m->root;
    if (!*key)
        return node;

    while (true) {
        name_t name = first_name(key);
        if (name.length == 0)
            return 0;
        node = stateblock_get(&m->block, find_link(m, node, name));
        if (!node || !key[name.length])
            return node;
        key += name.length + 1;
    }
}

/* Gives up once the map is no longer at `version`, since the text will be discarded. */
static void print_node(const statemap_t *m, offset_t node, uint64_t version, int depth,
                       buf_t *out) {
    offset_t value = GET(m, node, value);
    if (value) {
        uint32_t size = GET(m, node, value_size);
        buf_add(out, stateblock_bytes(&m->block, value, size), size % m->block.size);
        return;
    }

    buf_putc(out, '{');
    for (offset_t child = GET(m, node, first); child; child = GET(m, child, next)) {
        if (depth > MAX_KEY_NAMES || statemap_version(m) != version)
            break;
        if (out->data[out->len - 1] != '{')
            buf_putc(out, ',');
        name_t name = name_of(m, child);
        json_bytes(out, name.text, name.length);
        buf_putc(out, ':');
        print_node(m, child, version, depth + 1, out);
    }
    buf_putc(out, '}');
}

bool statemap_get(const statemap_t *m, const char *key, buf_t *json) {
    uint64_t version = statemap_version(m);
    bool another_is_writing = version % 2 == 1 && !stateblock_is_writing(&m->block);
    if (another_is_writing)
        return false;

    offset_t node = find_node(m, key);
    if (!node)
        return false;
    print_node(m, node, version, 0, json);
    return true;
}

/* Writing. Throughout, `key` holds the dotted key of the node in hand. */

static void append_name(buf_t *key, name_t name) {
    if (key->len > 0)
        buf_putc(key, '.');
    buf_add(key, name.text, name.length);
}

/* `json` is "" for a deletion. */
static void note_change(statemap_t *m, const buf_t *key, const char *json) {
    buf_add(&m->changes, buf_text(key), key->len + 1);
    buf_add(&m->changes, json, strlen(json) + 1);
}

static offset_t allocate(statemap_t *m, size_t size, err_t *err) {
    offset_t at = stateblock_allocate(&m->block, size);
    if (!at)
        err_set(err, "the shared map is full (%u KB); delete entries, or raise limits.state_size",
                m->block.size >> 10);
    return at;
}

/* Makes two of a parent's children neighbours. 0 stands for either end of the list. */
static void link_siblings(statemap_t *m, offset_t parent, offset_t left, offset_t right) {
    if (left)
        PUT(m, left, next, right);
    else
        PUT(m, parent, first, right);

    if (right)
        PUT(m, right, previous, left);
    else
        PUT(m, parent, last, left);
}

static void remove_node(statemap_t *m, offset_t node, buf_t *key);

/* Leaves the node an empty map. */
static void empty_node(statemap_t *m, offset_t node, buf_t *key) {
    size_t key_length = key->len;
    while (GET(m, node, first)) {
        offset_t child = GET(m, node, first);
        append_name(key, name_of(m, child));
        remove_node(m, child, key);
        buf_cut(key, key_length);
    }

    offset_t value = GET(m, node, value);
    if (value)
        stateblock_release(&m->block, value, GET(m, node, value_size));
    PUT(m, node, value, 0);
}

static void remove_node(statemap_t *m, offset_t node, buf_t *key) {
    empty_node(m, node, key);

    offset_t parent = GET(m, node, parent);
    name_t name = name_of(m, node);
    stateblock_put(&m->block, find_link(m, parent, name), GET(m, node, chain));
    link_siblings(m, parent, GET(m, node, previous), GET(m, node, next));
    stateblock_release(&m->block, node, sizeof(map_node_t) + name.length);
    note_change(m, key, "");
}

/* Makes an empty map the parent's last child, and has `link` point to it. Returns it, or 0. */
static offset_t add_child(statemap_t *m, offset_t parent, name_t name, offset_t link, err_t *err) {
    offset_t node = allocate(m, sizeof(map_node_t) + name.length, err);
    if (!node)
        return 0;

    offset_t last = GET(m, parent, last);
    char *memory = m->block.memory + node;
    *(map_node_t *)memory = (map_node_t){
        .parent = parent,
        .previous = last,
        .name_size = (uint32_t)name.length,
    };
    memcpy(memory + sizeof(map_node_t), name.text, name.length);

    stateblock_put(&m->block, link, node);
    if (last)
        PUT(m, last, next, node);
    else
        PUT(m, parent, first, node);
    PUT(m, parent, last, node);
    return node;
}

/* `depth` is the number of names in the parent's key. */
static int check_child(const statemap_t *m, offset_t parent, name_t name, int depth,
                       const buf_t *key, err_t *err) {
    if (GET(m, parent, value))
        return errf(err, "'%s' is not a map, so it can have no entries; delete it first",
                    buf_text(key));
    if (name.length == 0 || memchr(name.text, '.', name.length))
        return errf(err, "a key is names joined by single dots, and a name has no dot");
    if (depth >= MAX_KEY_NAMES || key->len + name.length > MAX_KEY_BYTES)
        return errf(err, "a key is limited to %d names and %d bytes", MAX_KEY_NAMES, MAX_KEY_BYTES);
    return 0;
}

/* Finds or makes a child, and adds its name to `key`. Returns it, or 0. */
static offset_t enter_child(statemap_t *m, offset_t parent, name_t name, int depth, buf_t *key,
                            err_t *err) {
    if (check_child(m, parent, name, depth, key, err) < 0)
        return 0;
    append_name(key, name);

    offset_t link = find_link(m, parent, name);
    offset_t node = stateblock_get(&m->block, link);
    if (node)
        return node;

    node = add_child(m, parent, name, link, err);
    if (node)
        note_change(m, key, "{}");
    return node;
}

static int assign_text(statemap_t *m, offset_t node, const cJSON *value, const buf_t *key,
                       err_t *err) {
    buf_t text = {0};
    json_print(&text, value);
    offset_t at = allocate(m, text.len, err);
    if (at) {
        memcpy(m->block.memory + at, buf_text(&text), text.len);
        PUT(m, node, value, at);
        PUT(m, node, value_size, (uint32_t)text.len);
        note_change(m, key, buf_text(&text));
    }
    buf_free(&text);
    return at ? 0 : -1;
}

/* An object becomes nodes, so that its members have keys. Anything else is kept as text. */
static int assign(statemap_t *m, offset_t node, const cJSON *value, int depth, buf_t *key,
                  err_t *err) {
    empty_node(m, node, key);
    if (!cJSON_IsObject(value))
        return assign_text(m, node, value, key, err);

    note_change(m, key, "{}");
    size_t key_length = key->len;
    JSON_EACH (item, value) {
        name_t name = {.text = item->string, .length = strlen(item->string)};
        offset_t child = enter_child(m, node, name, depth, key, err);
        if (!child || assign(m, child, item, depth + 1, key, err) < 0)
            return -1;
        buf_cut(key, key_length);
    }
    return 0;
}

/* Walks down the names in `rest`, making the maps that are missing, and assigns to the last. */
static int set_below(statemap_t *m, offset_t parent, const char *rest, const cJSON *value,
                     int depth, buf_t *key, err_t *err) {
    name_t name = first_name(rest);
    offset_t node = enter_child(m, parent, name, depth, key, err);
    if (!node)
        return -1;
    if (!rest[name.length])
        return assign(m, node, value, depth + 1, key, err);
    return set_below(m, node, rest + name.length + 1, value, depth + 1, key, err);
}

int statemap_set(statemap_t *m, const char *key, const cJSON *value, err_t *err) {
    buf_t walked = {0};
    int rc = set_below(m, m->root, key, value, 0, &walked, err);
    buf_free(&walked);
    return rc;
}

int statemap_delete(statemap_t *m, const char *key, err_t *err) {
    offset_t node = find_node(m, key);
    if (!node || node == m->root)
        return errf(err, "there is no key '%s'", key);

    buf_t walked = {0};
    buf_puts(&walked, key);
    remove_node(m, node, &walked);
    buf_free(&walked);
    return 0;
}

static void report_changes(const statemap_t *m, statemap_change_fn *changed, void *context) {
    size_t at = 0;
    while (at < m->changes.len) {
        const char *key = m->changes.data + at;
        at += strlen(key) + 1;
        const char *json = m->changes.data + at;
        at += strlen(json) + 1;
        changed(context, key, *json ? json : NULL);
    }
}

void statemap_commit(statemap_t *m, statemap_change_fn *changed, void *context) {
    stateblock_reclaim(&m->block);
    if (changed)
        report_changes(m, changed, context);
    stateblock_end(&m->block);
    buf_cut(&m->changes, 0);
}

void statemap_rollback(statemap_t *m) {
    stateblock_rollback(&m->block);
    buf_cut(&m->changes, 0);
}
