#include "project/snapshot.h"

#include <stdlib.h>

#include "util/files.h"
#include "util/text.h"

typedef struct {
    char *kind, *name;
    buf_t data;
} fact_t;

struct snapshot {
    fact_t **facts;
    size_t count;
    bool packed; /* the disk is not consulted */
};

void snapshot_note(snapshot_t *s, const char *kind, const char *name, const void *data,
                   size_t size) {
    fact_t *fact = xcalloc(1, sizeof *fact);
    fact->kind = xstrdup(kind);
    fact->name = xstrdup(name);
    buf_add(&fact->data, data, size);
    s->facts = xgrow(s->facts, s->count, sizeof(fact_t *));
    s->facts[s->count++] = fact;
}

const buf_t *snapshot_recall(const snapshot_t *s, const char *kind, const char *name) {
    for (size_t i = 0; i < s->count; i++)
        if (streq(s->facts[i]->kind, kind) && streq(s->facts[i]->name, name))
            return &s->facts[i]->data;
    return NULL;
}

static const char *recall_text(const snapshot_t *s, const char *kind, const char *name) {
    const buf_t *data = snapshot_recall(s, kind, name);
    return data ? data->data : NULL;
}

const char *snapshot_path(const snapshot_t *s) {
    return recall_text(s, "project", "path");
}

const char *snapshot_dir(const snapshot_t *s) {
    return recall_text(s, "project", "directory");
}

const char *snapshot_override(const snapshot_t *s, int index) {
    char name[16];
    snprintf(name, sizeof name, "%d", index);
    return recall_text(s, "set", name);
}

snapshot_t *snapshot_create(const char *project_path, const strings_t *overrides) {
    snapshot_t *s = xcalloc(1, sizeof *s);
    char *parent = path_parent(project_path), *dir = realpath(parent, NULL);
    if (!dir)
        dir = path_absolute(parent);
    snapshot_note(s, "project", "path", project_path, strlen(project_path));
    snapshot_note(s, "project", "directory", dir, strlen(dir));
    for (int i = 0; overrides && i < overrides->count; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        snapshot_note(s, "set", name, overrides->items[i], strlen(overrides->items[i]));
    }
    free(parent);
    free(dir);
    return s;
}

/* Each fact is its kind, name, decimal size and data, every one followed by a NUL. */
void snapshot_pack(const snapshot_t *s, buf_t *out) {
    for (size_t i = 0; i < s->count; i++) {
        const fact_t *fact = s->facts[i];
        buf_printf(out, "%s%c%s%c%zu%c", fact->kind, 0, fact->name, 0, fact->data.len, 0);
        buf_add(out, fact->data.data, fact->data.len + 1);
    }
}

static const char *after_nul(const char *p, const char *end) {
    const char *nul = p ? memchr(p, 0, (size_t)(end - p)) : NULL;
    return nul ? nul + 1 : NULL;
}

snapshot_t *snapshot_unpack(const char *data, size_t size, err_t *err) {
    snapshot_t *s = xcalloc(1, sizeof *s);
    const char *end = data + size;
    s->packed = true;
    while (data < end) {
        const char *name = after_nul(data, end), *digits = after_nul(name, end),
                   *body = after_nul(digits, end);
        size_t length = body ? strtoul(digits, NULL, 10) : 0;
        if (!body || length >= (size_t)(end - body))
            break;
        snapshot_note(s, data, name, body, length);
        data = body + length + 1;
    }
    if (data == end && snapshot_path(s) && snapshot_dir(s))
        return s;
    snapshot_destroy(s);
    return errp(err, "the saved copy of the project is damaged");
}

void snapshot_destroy(snapshot_t *s) {
    if (!s)
        return;
    for (size_t i = 0; i < s->count; i++) {
        free(s->facts[i]->kind);
        free(s->facts[i]->name);
        buf_free(&s->facts[i]->data);
        free(s->facts[i]);
    }
    free(s->facts);
    free(s);
}

const buf_t *snapshot_read(snapshot_t *s, const char *name, size_t limit, err_t *err) {
    const buf_t *known = snapshot_recall(s, "file", name);
    if (known)
        return known;
    if (s->packed)
        return errp(err, "the saved copy of the project lacks %s", name);
    buf_t data = {0};
    char *path = path_join(snapshot_dir(s), name);
    if (file_read(path, limit, &data, err) == 0)
        snapshot_note(s, "file", name, data.data, data.len);
    free(path);
    buf_free(&data);
    return snapshot_recall(s, "file", name);
}

bool snapshot_has_file(snapshot_t *s, const char *name) {
    if (snapshot_recall(s, "exists", name))
        return true;
    char *path = path_join(snapshot_dir(s), name);
    bool exists = !s->packed && path_is_file(path);
    if (exists)
        snapshot_note(s, "exists", name, "", 0);
    free(path);
    return exists;
}
