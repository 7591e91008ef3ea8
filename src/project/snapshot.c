/* A snapshot is a list of facts, each with a kind, a name and some bytes:
 *
 *   project path, project directory    where the project file is
 *   project release                    of taskfarm; missing before 0.3
 *   set 0, set 1, ...                  the assignments of --set
 *   file NAME                          the contents of a file that was read
 *   source NAME                        the hash of another one
 *   contents NAME                      what that has held, if it is wanted again; never packed
 *   exists NAME                        nothing; the file was there
 *   glob PATTERN                       the paths that matched, each followed by a NUL
 *
 * Callers of snapshot_note add kinds of their own. Packed, a fact is its kind, its name, its size
 * in decimal and its bytes, each followed by a NUL.
 */
#include "project/snapshot.h"

#include <stdlib.h>

#include "data/number.h"
#include "project/own_files.h"
#include "util/dict.h"
#include "util/files.h"
#include "util/hash.h"
#include "util/text.h"

typedef struct {
    char *kind, *name;
    buf_t data;
} fact_t;

struct snapshot {
    dict_t by_key;  /* owns the facts */
    fact_t **facts; /* in the order of noting */
    size_t count;
    bool unpacked; /* so the disk is not consulted */
};

static char *key_of(const char *kind, const char *name) {
    return xprintf("%s %s", kind, name);
}

void snapshot_note(snapshot_t *s, const char *kind, const char *name, const void *data,
                   size_t size) {
    char *key = key_of(kind, name);
    fact_t *fact = dict_enter(&s->by_key, key, sizeof *fact);
    free(key);
    buf_cut(&fact->data, 0);
    buf_add(&fact->data, data, size);
    if (fact->kind)
        return;

    fact->kind = xstrdup(kind);
    fact->name = xstrdup(name);
    s->facts = xgrow(s->facts, s->count, sizeof(fact_t *));
    s->facts[s->count++] = fact;
}

const buf_t *snapshot_recall(const snapshot_t *s, const char *kind, const char *name) {
    char *key = key_of(kind, name);
    const fact_t *fact = dict_find(&s->by_key, key);
    free(key);
    return fact ? &fact->data : NULL;
}

bool snapshot_next(const snapshot_t *s, const char *kind, snapshot_cursor_t *cursor) {
    while (cursor->next < s->count) {
        const fact_t *fact = s->facts[cursor->next++];
        if (streq(fact->kind, kind)) {
            cursor->name = fact->name;
            cursor->data = &fact->data;
            return true;
        }
    }
    return false;
}

static void note_text(snapshot_t *s, const char *kind, const char *name, const char *text) {
    snapshot_note(s, kind, name, text, strlen(text));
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
    return recall_text(s, "set", number_text(index).text);
}

/* The directory of a file, with links resolved if it exists. The caller frees it. */
static char *directory_of(const char *path) {
    char *parent = path_parent(path);
    char *directory = realpath(parent, NULL);
    if (!directory)
        directory = path_absolute(parent);
    free(parent);
    return directory;
}

snapshot_t *snapshot_create(const char *project_path, const strings_t *overrides) {
    snapshot_t *s = xcalloc(1, sizeof *s);
    char *directory = directory_of(project_path);
    note_text(s, "project", "path", project_path);
    note_text(s, "project", "directory", directory);
    note_text(s, "project", "release", PACKAGE_VERSION);
    free(directory);

    for (int i = 0; overrides && i < overrides->count; i++)
        note_text(s, "set", number_text(i).text, overrides->items[i]);
    return s;
}

void snapshot_destroy(snapshot_t *s) {
    if (!s)
        return;
    for (size_t i = 0; i < s->count; i++) {
        free(s->facts[i]->kind);
        free(s->facts[i]->name);
        buf_free(&s->facts[i]->data);
    }
    dict_clear(&s->by_key);
    free(s->facts);
    free(s);
}

void snapshot_pack(const snapshot_t *s, buf_t *out) {
    for (size_t i = 0; i < s->count; i++) {
        const fact_t *fact = s->facts[i];
        if (streq(fact->kind, "contents"))
            continue;
        buf_printf(out, "%s%c%s%c%zu%c", fact->kind, '\0', fact->name, '\0', fact->data.len, '\0');
        buf_add(out, fact->data.data, fact->data.len + 1);
    }
}

/* Where the next field starts. NULL if this one has no end, or is NULL itself. */
static const char *after_field(const char *field, const char *end) {
    if (!field)
        return NULL;
    const char *nul = memchr(field, '\0', (size_t)(end - field));
    return nul ? nul + 1 : NULL;
}

/* Returns where the next fact starts, or NULL if this one is cut short. */
static const char *unpack_fact(snapshot_t *s, const char *kind, const char *end) {
    const char *name = after_field(kind, end);
    const char *digits = after_field(name, end);
    const char *bytes = after_field(digits, end);
    if (!bytes)
        return NULL;

    size_t size = strtoul(digits, NULL, 10);
    if (size >= (size_t)(end - bytes))
        return NULL;
    snapshot_note(s, kind, name, bytes, size);
    return bytes + size + 1;
}

snapshot_t *snapshot_unpack(const char *data, size_t size, err_t *err) {
    snapshot_t *s = xcalloc(1, sizeof *s);
    s->unpacked = true;

    const char *end = data + size;
    const char *next = data;
    while (next && next < end)
        next = unpack_fact(s, next, end);

    bool has_project = snapshot_path(s) && snapshot_dir(s);
    if (next == end && has_project)
        return s;
    snapshot_destroy(s);
    return errp(err, "the saved copy of the project is damaged");
}

static const buf_t *read_as(snapshot_t *s, const char *kind, const char *name, size_t limit,
                            err_t *err) {
    const buf_t *known = snapshot_recall(s, kind, name);
    if (known)
        return known;
    if (s->unpacked)
        return errp(err, "the saved copy of the project lacks %s", name);

    buf_t data = {0};
    char *path = path_join(snapshot_dir(s), name);
    if (file_read(path, limit, &data, err) == 0)
        snapshot_note(s, kind, name, data.data, data.len);
    free(path);
    buf_free(&data);
    return snapshot_recall(s, kind, name);
}

const buf_t *snapshot_read(snapshot_t *s, const char *name, size_t limit, err_t *err) {
    return read_as(s, "file", name, limit, err);
}

const buf_t *snapshot_read_source(snapshot_t *s, const char *name, size_t limit, err_t *err) {
    const buf_t *bytes = snapshot_recall(s, "file", name);
    if (bytes)
        return bytes;
    bytes = read_as(s, "contents", name, limit, err);
    if (bytes && !snapshot_recall(s, "source", name))
        snapshot_note_source(s, name, bytes);
    return bytes;
}

bool snapshot_has_file(snapshot_t *s, const char *name) {
    if (snapshot_recall(s, "exists", name))
        return true;
    if (s->unpacked)
        return false;

    char *path = path_join(snapshot_dir(s), name);
    bool exists = path_is_file(path);
    free(path);
    if (exists)
        note_text(s, "exists", name, "");
    return exists;
}

static buf_t list_matches(const snapshot_t *s, const char *pattern) {
    strings_t paths = {0};
    dir_glob(snapshot_dir(s), pattern, &paths);
    own_files_leave_out(snapshot_dir(s), path_base(snapshot_path(s)), pattern, &paths);
    strings_sort(&paths);
    buf_t list = {0};
    for (int i = 0; i < paths.count; i++)
        buf_add(&list, paths.items[i], strlen(paths.items[i]) + 1);
    strings_free(&paths);
    return list;
}

static void note_matches(snapshot_t *s, const char *pattern) {
    buf_t list = list_matches(s, pattern);
    snapshot_note(s, "glob", pattern, buf_text(&list), list.len);
    buf_free(&list);
}

void snapshot_changed_globs(const snapshot_t *s, strings_t *patterns) {
    snapshot_cursor_t glob = {0};
    while (snapshot_next(s, "glob", &glob)) {
        buf_t list = list_matches(s, glob.name);
        if (list.len != glob.data->len ||
            memcmp(buf_text(&list), buf_text(glob.data), list.len) != 0)
            strings_push(patterns, xstrdup(glob.name));
        buf_free(&list);
    }
}

void snapshot_glob(snapshot_t *s, const char *pattern, strings_t *paths) {
    if (!s->unpacked)
        note_matches(s, pattern);
    const buf_t *list = snapshot_recall(s, "glob", pattern);
    for (size_t at = 0; list && at < list->len; at += strlen(list->data + at) + 1)
        strings_push(paths, xstrdup(list->data + at));
}

void snapshot_note_source(snapshot_t *s, const char *name, const buf_t *bytes) {
    hash_t hash = hash_bytes(buf_text(bytes), bytes->len);
    snapshot_note(s, "source", name, &hash, sizeof hash);
}

void snapshot_sources(const snapshot_t *s, strings_t *names) {
    for (size_t i = 0; i < s->count; i++)
        if (streq(s->facts[i]->kind, "file") || streq(s->facts[i]->kind, "source"))
            strings_push(names, xstrdup(s->facts[i]->name));
}

static hash_t hash_when_read(const snapshot_t *s, const char *name) {
    const buf_t *bytes = snapshot_recall(s, "file", name);
    if (bytes)
        return hash_bytes(buf_text(bytes), bytes->len);
    hash_t hash;
    memcpy(&hash, snapshot_recall(s, "source", name)->data, sizeof hash);
    return hash;
}

static bool has_changed(const snapshot_t *s, const char *name) {
    char *path = path_join(snapshot_dir(s), name);
    hash_t hash;
    err_t ignored;
    /* A pipe cannot be read again. */
    bool changed = path_is_file(path) && hash_file(path, &hash, &ignored) == 0 &&
                   !hash_equal(hash, hash_when_read(s, name));
    free(path);
    return changed;
}

void snapshot_changed_files(const snapshot_t *s, strings_t *names) {
    strings_t sources = {0};
    snapshot_sources(s, &sources);
    for (int i = 0; i < sources.count; i++) {
        const char *name = sources.items[i];
        if (!streq(name, path_base(snapshot_path(s))) && has_changed(s, name))
            strings_push(names, xstrdup(name));
    }
    strings_free(&sources);
}
