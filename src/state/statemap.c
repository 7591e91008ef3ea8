#include "state/statemap.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "util/hash.h"
#include "util/text.h"

enum { CLASSES = 56, MAX_DEPTH = 32, MAX_KEY = 1024 };

/* The block is a header, hash buckets, and a heap of nodes and values in size classes. */
typedef struct {
    _Atomic uint64_t version;
    uint32_t top, free[CLASSES];
} header_t;

/* A node's name follows it. Nodes are hashed by parent and name. Offset 0 is none. */
typedef struct {
    uint32_t chain, parent, first, last, next, previous;
    uint32_t value, value_size; /* JSON text; a map has none */
    uint32_t name_size;
} node_t;

typedef struct {
    uint32_t at, old;
} undo_t;

struct statemap {
    char *block;
    uint32_t size, buckets, root;
    undo_t *undo; /* the words that the open transaction has overwritten */
    size_t undo_count;
    undo_t *freed; /* blocks, with their sizes, to be reused only after it commits */
    size_t freed_count;
    buf_t changes; /* key, NUL, JSON or nothing, NUL */
};

#define FIELD(node, name) ((node) + (uint32_t)offsetof(node_t, name))

static header_t *header(const statemap_t *m) {
    return (header_t *)m->block;
}

static uint32_t get(const statemap_t *m, uint32_t at) {
    return at % 4 == 0 && at <= m->size - 4 ? *(volatile uint32_t *)(m->block + at) : 0;
}

/* A place that a torn read has put out of bounds gives the block's start. */
static const char *bytes(const statemap_t *m, uint32_t at, uint32_t size) {
    return m->block + (at <= m->size && size <= m->size - at ? at : 0);
}

static void put(statemap_t *m, uint32_t at, uint32_t value) {
    if (m->undo_count == 0)
        atomic_fetch_add(&header(m)->version, 1);
    m->undo = xgrow(m->undo, m->undo_count, sizeof *m->undo);
    m->undo[m->undo_count++] = (undo_t){at, get(m, at)};
    *(volatile uint32_t *)(m->block + at) = value;
}

statemap_t *statemap_open(void *block, size_t size, bool writer) {
    statemap_t *m = xcalloc(1, sizeof *m);
    *m = (statemap_t){.block = block, .size = (uint32_t)size, .buckets = (uint32_t)(size / 128)};
    m->root = (uint32_t)sizeof(header_t) + 4 * m->buckets;
    if (writer) {
        memset(block, 0, m->root + sizeof(node_t));
        header(m)->top = m->root + (uint32_t)sizeof(node_t);
    }
    return m;
}

void statemap_close(statemap_t *m) {
    if (!m)
        return;
    free(m->undo);
    free(m->freed);
    buf_free(&m->changes);
    free(m);
}

uint64_t statemap_version(const statemap_t *m) {
    atomic_thread_fence(memory_order_acquire);
    return atomic_load(&header(m)->version);
}

/* The head of the free list for a size, which is rounded up to 16, 24, 32, 48, 64, 96 and so on. */
static uint32_t size_class(size_t *size) {
    uint32_t index = 0;
    while (index + 1 < CLASSES && (size_t)(16 + 8 * (index % 2)) << (index / 2) < *size)
        index++;
    *size = (size_t)(16 + 8 * (index % 2)) << (index / 2);
    return (uint32_t)offsetof(header_t, free) + 4 * index;
}

static uint32_t allocate(statemap_t *m, size_t size, err_t *err) {
    uint32_t list = size_class(&size), at = get(m, list), top = header(m)->top;
    if (at) {
        put(m, list, get(m, at));
        put(m, at, 0);
    } else if (size <= m->size - top)
        put(m, offsetof(header_t, top), (at = top) + (uint32_t)size);
    else
        err_set(err, "the shared map is full (%u KB); delete entries, or raise limits.state_size",
                m->size >> 10);
    return at;
}

static void release(statemap_t *m, uint32_t at, size_t size) {
    m->freed = xgrow(m->freed, m->freed_count, sizeof *m->freed);
    m->freed[m->freed_count++] = (undo_t){at, (uint32_t)size};
}

static const char *name_of(const statemap_t *m, uint32_t node, uint32_t *size) {
    *size = get(m, FIELD(node, name_size)) % (MAX_KEY + 1);
    return bytes(m, node + (uint32_t)sizeof(node_t), *size);
}

/* The word that points to a child, or the empty end of the chain where it would be. */
static uint32_t find_link(const statemap_t *m, uint32_t parent, const char *name, size_t length) {
    uint32_t link = (uint32_t)sizeof(header_t) +
                    4 * (uint32_t)(hash_word(name, length, parent) % m->buckets),
             node, size;
    for (int steps = 0; (node = get(m, link)) && steps < 10000;
         steps++, link = FIELD(node, chain)) {
        const char *text = name_of(m, node, &size);
        if (size == length && get(m, FIELD(node, parent)) == parent &&
            memcmp(text, name, length) == 0)
            break;
    }
    return link;
}

static uint32_t find(const statemap_t *m, const char *key) {
    uint32_t node = m->root;
    for (size_t n; *key && node; key += n + (key[n] && key[n + 1])) {
        n = strcspn(key, ".");
        node = n ? get(m, find_link(m, node, key, n)) : 0;
    }
    return node;
}

/* `version` and `depth` bound the walk if the writer changes the tree under a reader. */
static void print(const statemap_t *m, uint32_t node, uint64_t version, int depth, buf_t *out) {
    uint32_t value = get(m, FIELD(node, value)), size = get(m, FIELD(node, value_size));
    if (value) {
        buf_add(out, bytes(m, value, size), size % m->size);
        return;
    }
    buf_putc(out, '{');
    for (uint32_t child = get(m, FIELD(node, first));
         child && depth <= MAX_DEPTH && statemap_version(m) == version;
         child = get(m, FIELD(child, next))) {
        const char *name = name_of(m, child, &size);
        if (out->data[out->len - 1] != '{')
            buf_putc(out, ',');
        json_bytes(out, name, size);
        buf_putc(out, ':');
        print(m, child, version, depth + 1, out);
    }
    buf_putc(out, '}');
}

bool statemap_get(const statemap_t *m, const char *key, buf_t *json) {
    uint64_t version = statemap_version(m);
    if (version % 2 && m->undo_count == 0)
        return false; /* another process is writing */
    uint32_t node = find(m, key);
    if (node)
        print(m, node, version, 0, json);
    return node;
}

static void note_change(statemap_t *m, const buf_t *key, const char *json) {
    buf_add(&m->changes, buf_text(key), key->len + 1);
    buf_add(&m->changes, json, strlen(json) + 1);
}

static void remove_node(statemap_t *m, uint32_t node, buf_t *key);

/* Leaves the node an empty map. */
static void empty_node(statemap_t *m, uint32_t node, buf_t *key) {
    size_t length = key->len;
    uint32_t size, child, value = get(m, FIELD(node, value));
    while ((child = get(m, FIELD(node, first)))) {
        const char *name = name_of(m, child, &size);
        buf_printf(key, ".%.*s", (int)size, name);
        remove_node(m, child, key);
        buf_cut(key, length);
    }
    if (value)
        release(m, value, get(m, FIELD(node, value_size)));
    put(m, FIELD(node, value), 0);
}

static void remove_node(statemap_t *m, uint32_t node, buf_t *key) {
    empty_node(m, node, key);
    uint32_t size, parent = get(m, FIELD(node, parent)), next = get(m, FIELD(node, next)),
                   previous = get(m, FIELD(node, previous));
    const char *name = name_of(m, node, &size);
    put(m, find_link(m, parent, name, size), get(m, FIELD(node, chain)));
    put(m, previous ? FIELD(previous, next) : FIELD(parent, first), next);
    put(m, next ? FIELD(next, previous) : FIELD(parent, last), previous);
    release(m, node, sizeof(node_t) + size);
    note_change(m, key, "");
}

/* Finds or makes a child, and adds its name to `key`. */
static uint32_t enter(statemap_t *m, uint32_t parent, const char *name, size_t length, int depth,
                      buf_t *key, err_t *err) {
    bool valid = false;
    if (get(m, FIELD(parent, value)))
        err_set(err, "'%s' is not a map, so it can have no entries; delete it first",
                buf_text(key));
    else if (length == 0 || memchr(name, '.', length))
        err_set(err, "a key is names joined by single dots, and a name has no dot");
    else if (depth >= MAX_DEPTH || key->len + length > MAX_KEY)
        err_set(err, "a key is limited to %d names and %d bytes", MAX_DEPTH, MAX_KEY);
    else
        valid = true;
    if (!valid)
        return 0;
    buf_printf(key, "%s%.*s", key->len ? "." : "", (int)length, name);
    uint32_t link = find_link(m, parent, name, length), node = get(m, link),
             last = get(m, FIELD(parent, last));
    if (node || !(node = allocate(m, sizeof(node_t) + length, err)))
        return node;
    *(node_t *)(m->block + node) =
        (node_t){.parent = parent, .previous = last, .name_size = (uint32_t)length};
    memcpy(m->block + node + sizeof(node_t), name, length);
    put(m, link, node);
    put(m, last ? FIELD(last, next) : FIELD(parent, first), node);
    put(m, FIELD(parent, last), node);
    note_change(m, key, "{}");
    return node;
}

static int assign_text(statemap_t *m, uint32_t node, const cJSON *value, const buf_t *key,
                       err_t *err) {
    buf_t text = {0};
    json_print(&text, value);
    uint32_t at = allocate(m, text.len, err);
    if (at) {
        memcpy(m->block + at, buf_text(&text), text.len);
        put(m, FIELD(node, value), at);
        put(m, FIELD(node, value_size), (uint32_t)text.len);
        note_change(m, key, buf_text(&text));
    }
    buf_free(&text);
    return at ? 0 : -1;
}

static int assign(statemap_t *m, uint32_t node, const cJSON *value, int depth, buf_t *key,
                  err_t *err) {
    size_t length = key->len;
    empty_node(m, node, key);
    if (!cJSON_IsObject(value))
        return assign_text(m, node, value, key, err);
    note_change(m, key, "{}");
    JSON_EACH (item, value) {
        uint32_t child = enter(m, node, item->string, strlen(item->string), depth, key, err);
        if (!child || assign(m, child, item, depth + 1, key, err) < 0)
            return -1;
        buf_cut(key, length);
    }
    return 0;
}

int statemap_set(statemap_t *m, const char *key, const cJSON *value, err_t *err) {
    buf_t path = {0};
    uint32_t node = m->root;
    int depth = 0;
    for (size_t n; node; key += n + 1) {
        n = strcspn(key, ".");
        node = enter(m, node, key, n, depth++, &path, err);
        if (!key[n])
            break;
    }
    int rc = node ? assign(m, node, value, depth, &path, err) : -1;
    buf_free(&path);
    return rc;
}

int statemap_delete(statemap_t *m, const char *key, err_t *err) {
    uint32_t node = *key ? find(m, key) : 0;
    if (!node)
        return errf(err, "there is no key '%s'", key);
    buf_t path = {0};
    buf_puts(&path, key);
    remove_node(m, node, &path);
    buf_free(&path);
    return 0;
}

static void end_transaction(statemap_t *m) {
    if (m->undo_count)
        atomic_fetch_add(&header(m)->version, 1);
    m->undo_count = m->freed_count = 0;
    buf_cut(&m->changes, 0);
}

void statemap_commit(statemap_t *m, statemap_change_fn *changed, void *context) {
    for (size_t i = 0; i < m->freed_count; i++) {
        size_t size = m->freed[i].old;
        uint32_t list = size_class(&size);
        put(m, m->freed[i].at, get(m, list));
        put(m, list, m->freed[i].at);
    }
    for (size_t at = 0; changed && at < m->changes.len;) {
        const char *key = m->changes.data + at, *json = key + strlen(key) + 1;
        changed(context, key, *json ? json : NULL);
        at += strlen(key) + strlen(json) + 2;
    }
    end_transaction(m);
}

void statemap_rollback(statemap_t *m) {
    for (size_t i = m->undo_count; i > 0; i--)
        *(volatile uint32_t *)(m->block + m->undo[i - 1].at) = m->undo[i - 1].old;
    end_transaction(m);
}
