/* The shared map and the block under it. */
#include "state/statemap.h"

#include <stdlib.h>

#include "unit.h"
#include "util/hash.h"

enum { BLOCK_BYTES = 4096 };

typedef struct {
    void *block;
    statemap_t *map;
    buf_t text;
    err_t err;
} fixture_t;

static fixture_t open_map(void) {
    fixture_t f = {.block = xcalloc(1, BLOCK_BYTES)};
    f.map = statemap_open(f.block, BLOCK_BYTES, true);
    return f;
}

static void close_map(fixture_t *f) {
    statemap_close(f->map);
    buf_free(&f->text);
    free(f->block);
}

static int set(fixture_t *f, const char *key, const char *json) {
    cJSON *value = cJSON_Parse(json);
    int rc = statemap_set(f->map, key, value, &f->err);
    cJSON_Delete(value);
    return rc;
}

/* NULL if there is no such key. */
static const char *get(fixture_t *f, const char *key) {
    buf_cut(&f->text, 0);
    if (!statemap_get(f->map, key, &f->text))
        return NULL;
    return buf_text(&f->text);
}

TEST(dotted_keys_and_objects_make_the_same_nested_maps) {
    fixture_t f = open_map();
    ck_assert_int_eq(set(&f, "a.b", "[1, 2]"), 0);
    ck_assert_int_eq(set(&f, "c", "{\"d\": {\"e\": \"text\"}}"), 0);

    ck_assert_pstr_eq(get(&f, ""), "{\"a\":{\"b\":[1,2]},\"c\":{\"d\":{\"e\":\"text\"}}}");
    ck_assert_pstr_eq(get(&f, "c.d.e"), "\"text\"");
    ck_assert_ptr_null(get(&f, "b"));
    ck_assert_ptr_null(get(&f, "a."));
    ck_assert_ptr_null(get(&f, "a..b"));
    close_map(&f);
}

TEST(entries_keep_their_order_through_changes) {
    fixture_t f = open_map();
    ck_assert_int_eq(set(&f, "m", "{\"a\": 1, \"b\": 2, \"c\": 3, \"d\": 4, \"e\": 5}"), 0);
    ck_assert_int_eq(statemap_delete(f.map, "m.c", &f.err), 0);
    ck_assert_int_eq(statemap_delete(f.map, "m.a", &f.err), 0);
    ck_assert_int_eq(statemap_delete(f.map, "m.e", &f.err), 0);
    ck_assert_int_eq(set(&f, "m.a", "6"), 0);
    ck_assert_int_eq(set(&f, "m.b", "7"), 0);

    ck_assert_pstr_eq(get(&f, "m"), "{\"b\":7,\"d\":4,\"a\":6}");
    ck_assert_int_eq(statemap_delete(f.map, "m.c", &f.err), -1);
    ck_assert_int_eq(statemap_delete(f.map, "", &f.err), -1);
    close_map(&f);
}

#define EIGHT_NAMES "a.a.a.a.a.a.a.a"
#define DEEPEST_KEY EIGHT_NAMES "." EIGHT_NAMES "." EIGHT_NAMES "." EIGHT_NAMES

static const struct {
    const char *key, *json, *error;
} refused[] = {
    {"number.x", "1", "'number' is not a map"},
    {"", "1", "a key is names joined by single dots"},
    {"a..b", "1", "a key is names joined by single dots"},
    {"a", "{\"b.c\": 1}", "a name has no dot"},
    {DEEPEST_KEY ".a", "1", "a key is limited to 32 names"},
    {DEEPEST_KEY, "{\"a\": 1}", "a key is limited to 32 names"},
};

TEST_LOOP(a_bad_key_is_refused, COUNT_OF(refused)) {
    fixture_t f = open_map();
    ck_assert_int_eq(set(&f, "number", "1"), 0);
    ck_assert_int_eq(set(&f, DEEPEST_KEY, "{}"), 0);

    ck_assert_int_eq(set(&f, refused[_i].key, refused[_i].json), -1);
    ck_assert_msg(strstr(f.err.text, refused[_i].error), "%s", f.err.text);
    close_map(&f);
}

TEST(a_full_map_says_so) {
    fixture_t f = open_map();
    char *large = xprintf("\"%*s\"", BLOCK_BYTES, "");

    ck_assert_int_eq(set(&f, "a", large), -1);
    ck_assert_ptr_nonnull(strstr(f.err.text, "the shared map is full (4 KB)"));
    free(large);
    close_map(&f);
}

static void log_change(void *log, const char *key, const char *json) {
    buf_printf(log, "%s=%s ", key, json ? json : "deleted");
}

TEST(a_commit_reports_each_changed_entry) {
    fixture_t f = open_map();
    ck_assert_int_eq(set(&f, "forgotten", "1"), 0);
    statemap_rollback(f.map);
    ck_assert_int_eq(set(&f, "a.b", "1"), 0);
    ck_assert_int_eq(set(&f, "a", "2"), 0);

    statemap_commit(f.map, log_change, &f.text);
    ck_assert_str_eq(f.text.data, "a={} a.b={} a.b=1 a.b=deleted a=2 ");
    close_map(&f);
}

TEST(a_reader_sees_nothing_while_a_transaction_is_open) {
    fixture_t f = open_map();
    statemap_t *reader = statemap_open(f.block, BLOCK_BYTES, false);

    ck_assert_int_eq(set(&f, "a", "1"), 0);
    ck_assert_uint_eq(statemap_version(reader), 1);
    ck_assert(!statemap_get(reader, "a", &f.text));

    statemap_commit(f.map, NULL, NULL);
    ck_assert_uint_eq(statemap_version(reader), 2);
    ck_assert(statemap_get(reader, "a", &f.text));

    statemap_commit(f.map, NULL, NULL);
    ck_assert_uint_eq(statemap_version(reader), 2);
    statemap_close(reader);
    close_map(&f);
}

/* Sets or deletes a random key, and commits or rolls back. Returns whether a value was stored. */
static bool change_at_random(fixture_t *f, uint64_t random) {
    bool nested = random & 64;
    bool sets = random & 128;
    bool commits = random & 256;
    char key[32];
    snprintf(key, sizeof key, "k%d%s", (int)(random % 23), nested ? ".q" : "");
    char *before = xstrdup(get(f, ""));

    int rc;
    if (sets)
        rc = set(f, key, "{\"p\": 1, \"q\": {\"r\": \"text\"}}");
    else
        rc = statemap_delete(f->map, key, &f->err);

    bool committed = rc == 0 && commits;
    if (committed) {
        statemap_commit(f->map, NULL, NULL);
        ck_assert_int_eq(get(f, key) != NULL, sets);
    } else {
        statemap_rollback(f->map);
        ck_assert_pstr_eq(get(f, ""), before);
    }
    free(before);
    return committed && sets;
}

TEST(a_rolled_back_map_is_unchanged_and_space_is_reused) {
    enum { CHANGES = 20000, LATE = 19000 };
    fixture_t f = open_map();
    int stored_late = 0;
    for (uint64_t i = 0; i < CHANGES; i++) {
        bool stored = change_at_random(&f, hash_word(&i, sizeof i, 2));
        if (stored && i > LATE)
            stored_late++;
    }
    ck_assert_int_gt(stored_late, 50);
    close_map(&f);
}
