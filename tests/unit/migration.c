/* A store of format 1, as the release wrote it, under readers and interrupted migrations. */
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/store.h"
#include "unit.h"
#include "util/files.h"

enum { KILLED = 9 };

static char *store_path(void) {
    return path_join(unit_dir(), "results.sqlite");
}

static void copy_fixture(void) {
    char *from = path_join(getenv("TOP_SRCDIR"), "tests/fixtures/format1/results.sqlite");
    char *to = store_path();
    buf_t bytes = {0};
    err_t err;
    ck_assert_int_eq(file_read(from, SIZE_MAX / 2, &bytes, &err), 0);
    ck_assert_int_eq(file_write(to, bytes.data, bytes.len, &err), 0);
    buf_free(&bytes);
    free(from);
    free(to);
}

static hash_t store_hash(void) {
    char *path = store_path();
    hash_t hash;
    err_t err;
    ck_assert_int_eq(hash_file(path, &hash, &err), 0);
    free(path);
    return hash;
}

static int describe_model(void *text, const model_record_t *model) {
    model_record_json(model, text);
    for (size_t i = 0; i < model->points; i++)
        buf_printf(text, " %a", model->curves[i]);
    return 0;
}

/* The caller frees it. */
static char *contents(store_access_t access) {
    err_t err;
    store_t *store = store_open(unit_dir(), access, &err);
    ck_assert_msg(store, "%s", err.text);
    ck_assert_ptr_null(store_warning(store));
    buf_t text = {0};
    model_query_t all = {.study = 1, .curves = true};
    ck_assert_msg(store_each_model(store, all, describe_model, &text, &err) == 0, "%s", err.text);
    ck_assert_uint_gt(text.len, 0);
    store_close(store);
    return buf_take(&text);
}

static void assert_contents(store_access_t access, const char *expected) {
    char *text = contents(access);
    ck_assert_str_eq(text, expected);
    free(text);
}

TEST(a_reader_leaves_an_old_store_as_it_is_and_a_run_migrates_it) {
    copy_fixture();
    hash_t before = store_hash();
    char *models = contents(STORE_READ);
    ck_assert(hash_equal(store_hash(), before));

    assert_contents(STORE_WRITE, models);
    ck_assert(!hash_equal(store_hash(), before));
    assert_contents(STORE_READ, models);
    free(models);
}

static int changes_left;

static ssize_t doomed_write(int fd, const void *data, size_t size, off_t offset) {
    if (changes_left-- > 0)
        return pwrite(fd, data, size, offset);
    _exit(pwrite(fd, data, size / 2, offset) < 0 ? 1 : KILLED);
}

static int doomed_unlink(const char *path) {
    if (changes_left-- == 0)
        _exit(KILLED);
    return unlink(path);
}

/* Migrates in a process that dies in the middle of a change to a file, if it makes enough. */
static bool is_killed_after(int changes) {
    pid_t child = fork();
    if (child == 0) {
        sqlite3_vfs *files = sqlite3_vfs_find(NULL);
        changes_left = changes;
        files->xSetSystemCall(files, "pwrite", (sqlite3_syscall_ptr)doomed_write);
        files->xSetSystemCall(files, "pwrite64", (sqlite3_syscall_ptr)doomed_write);
        files->xSetSystemCall(files, "unlink", (sqlite3_syscall_ptr)doomed_unlink);
        err_t err;
        _exit(store_open(unit_dir(), STORE_WRITE, &err) ? 0 : 1);
    }
    int status;
    waitpid(child, &status, 0);
    ck_assert(WIFEXITED(status) && WEXITSTATUS(status) != 1);
    return WEXITSTATUS(status) == KILLED;
}

TEST(a_migration_may_be_killed_at_any_write) {
    copy_fixture();
    char *models = contents(STORE_READ);
    int changes = 0;
    for (; is_killed_after(changes); changes++) {
        assert_contents(STORE_READ, models);
        assert_contents(STORE_WRITE, models);
        copy_fixture();
    }
    ck_assert_int_gt(changes, 10);
    free(models);
}
