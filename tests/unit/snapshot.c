/* The snapshot: what it remembers, its packed form, and damage to that. */
#include "project/snapshot.h"

#include <stdlib.h>

#include "unit.h"
#include "util/files.h"

enum { LIMIT = 1000 };

/* The form in which stores hold it. The literal's own NUL ends the last fact. */
static const char stored[] = "project\0path\0"
                             "6\0p.yaml\0"
                             "project\0directory\0"
                             "2\0/d\0"
                             "file\0a\0"
                             "3\0x\0y";

static snapshot_t *create(const strings_t *overrides) {
    char *path = path_join(unit_dir(), "p.yaml");
    snapshot_t *snapshot = snapshot_create(path, overrides);
    free(path);
    return snapshot;
}

/* Replaces a snapshot by what a worker would get. */
static snapshot_t *round_trip(snapshot_t *snapshot) {
    buf_t packed = {0};
    err_t err;
    snapshot_pack(snapshot, &packed);
    snapshot_t *copy = snapshot_unpack(packed.data, packed.len, &err);
    ck_assert_msg(copy, "%s", err.text);
    buf_free(&packed);
    snapshot_destroy(snapshot);
    return copy;
}

TEST(a_file_is_read_once) {
    err_t err;
    snapshot_t *snapshot = create(NULL);
    unit_write("data", "first");
    ck_assert_str_eq(snapshot_read(snapshot, "data", LIMIT, &err)->data, "first");
    unit_write("data", "second");
    ck_assert_str_eq(snapshot_read(snapshot, "data", LIMIT, &err)->data, "first");
    snapshot_destroy(snapshot);
}

TEST(a_file_past_the_limit_is_not_remembered) {
    err_t err;
    snapshot_t *snapshot = create(NULL);
    unit_write("data", "12345");
    ck_assert_ptr_null(snapshot_read(snapshot, "data", 4, &err));
    ck_assert_str_eq(snapshot_read(snapshot, "data", 5, &err)->data, "12345");
    snapshot_destroy(snapshot);
}

TEST(a_round_trip_keeps_files_and_overrides) {
    err_t err;
    strings_t overrides = {0};
    strings_add_once(&overrides, "model.seed=2");
    strings_add_once(&overrides, "name=b");
    snapshot_t *snapshot = create(&overrides);
    unit_write("data", "1 2\n");
    unit_write("empty", "");
    snapshot_read(snapshot, "data", LIMIT, &err);
    snapshot_read(snapshot, "empty", LIMIT, &err);

    snapshot = round_trip(snapshot);
    ck_assert_str_eq(path_base(snapshot_path(snapshot)), "p.yaml");
    ck_assert_str_eq(snapshot_override(snapshot, 0), "model.seed=2");
    ck_assert_str_eq(snapshot_override(snapshot, 1), "name=b");
    ck_assert_ptr_null(snapshot_override(snapshot, 2));
    ck_assert_str_eq(snapshot_read(snapshot, "data", LIMIT, &err)->data, "1 2\n");
    ck_assert_str_eq(snapshot_read(snapshot, "empty", LIMIT, &err)->data, "");
    snapshot_destroy(snapshot);
    strings_free(&overrides);
}

TEST(an_unpacked_snapshot_never_consults_the_disk) {
    err_t err;
    snapshot_t *snapshot = create(NULL);
    unit_write("seen", "");
    unit_write("unseen", "");
    ck_assert(snapshot_has_file(snapshot, "seen"));

    snapshot = round_trip(snapshot);
    ck_assert(snapshot_has_file(snapshot, "seen"));
    ck_assert(!snapshot_has_file(snapshot, "unseen"));
    ck_assert_ptr_null(snapshot_read(snapshot, "unseen", LIMIT, &err));
    ck_assert_str_eq(err.text, "the saved copy of the project lacks unseen");
    snapshot_destroy(snapshot);
}

TEST(the_stored_form_is_read_and_written_unchanged) {
    err_t err;
    snapshot_t *snapshot = snapshot_unpack(stored, sizeof stored, &err);
    ck_assert_ptr_nonnull(snapshot);
    ck_assert_str_eq(snapshot_dir(snapshot), "/d");
    ck_assert_mem_eq(snapshot_recall(snapshot, "file", "a")->data, "x\0y", 3);

    buf_t packed = {0};
    snapshot_pack(snapshot, &packed);
    ck_assert_uint_eq(packed.len, sizeof stored);
    ck_assert_mem_eq(packed.data, stored, sizeof stored);
    buf_free(&packed);
    snapshot_destroy(snapshot);
}

TEST(a_cut_within_a_fact_is_damage) {
    const size_t before_last_fact = sizeof stored - sizeof "file\0a\0"
                                                           "3\0x\0y";
    for (size_t size = 1; size < sizeof stored; size++) {
        if (size == before_last_fact)
            continue;
        err_t err;
        char *cut = xmemdup(stored, size);
        ck_assert_msg(!snapshot_unpack(cut, size, &err), "%zu bytes were accepted", size);
        ck_assert_str_eq(err.text, "the saved copy of the project is damaged");
        free(cut);
    }
}

TEST(a_huge_size_is_damage) {
    static const char huge[] = "project\0path\0"
                               "18446744073709551615\0p.yaml";
    err_t err;
    ck_assert_ptr_null(snapshot_unpack(huge, sizeof huge, &err));
}
