/* Paths, files and directory trees. Tests that touch the disk work in their own directory. */
#include "util/files.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "unit.h"
#include "util/hash.h"

static void enter_test_dir(void) {
    ck_assert_int_eq(chdir(unit_dir()), 0);
}

static void assert_and_free(char *text, const char *expected) {
    ck_assert_pstr_eq(text, expected);
    free(text);
}

static void assert_holds(const char *path, const char *expected) {
    buf_t text = {0};
    err_t err;
    ck_assert_msg(file_read(path, 1 << 20, &text, &err) == 0, "%s", err.text);
    assert_and_free(buf_take(&text), expected);
}

/* `expected` has a blank after each name. */
static void assert_lists(const char *dir, const char *expected) {
    strings_t names = {0};
    buf_t joined = {0};
    ck_assert_int_eq(dir_list(dir, &names), 0);
    for (int i = 0; i < names.count; i++)
        buf_printf(&joined, "%s ", names.items[i]);
    assert_and_free(buf_take(&joined), expected);
    strings_free(&names);
}

TEST(paths_are_joined_and_split) {
    assert_and_free(path_join("a", ".//./b"), "a/b");
    assert_and_free(path_join("a", "/b"), "/b");
    assert_and_free(path_parent("a/b/c"), "a/b");
    assert_and_free(path_parent("/a"), "/");
    assert_and_free(path_parent("a"), ".");
    ck_assert_str_eq(path_base("a/b.c"), "b.c");
}

TEST(only_a_path_that_descends_stays_inside) {
    ck_assert(path_stays_inside("./a//..b/"));
    ck_assert(!path_stays_inside(""));
    ck_assert(!path_stays_inside("./."));
    ck_assert(!path_stays_inside("/a"));
    ck_assert(!path_stays_inside("a/../b"));
}

TEST(a_search_finds_the_first_executable_file) {
    enter_test_dir();
    unit_write("plain/run", "");
    unit_write("dir/run/file", "");
    unit_write("bin/run", "");
    ck_assert_int_eq(chmod("bin/run", 0755), 0);

    char *expected = path_absolute("bin/run");
    assert_and_free(path_search("run", ":plain::dir:bin"), expected);
    assert_and_free(path_search("run", "plain:dir:"), NULL);
    free(expected);
}

TEST(writing_makes_the_directories_and_reading_has_a_limit) {
    enter_test_dir();
    buf_t text = {0};
    err_t err;
    ck_assert_int_eq(file_write("a/b/f", "12345", 5, &err), 0);
    ck_assert_int_eq(file_read("a/b/f", 5, &text, &err), 0);
    ck_assert_str_eq(text.data, "12345");
    ck_assert_int_eq(file_read("a/b/f", 4, &text, &err), -1);
    ck_assert_ptr_nonnull(strstr(err.text, "a/b/f is larger than the limit"));
    buf_free(&text);
}

TEST(failures_name_the_path_and_the_cause) {
    enter_test_dir();
    unit_write("file", "");
    buf_t text = {0};
    err_t err;
    ck_assert_int_eq(file_read("none", 9, &text, &err), -1);
    ck_assert_str_eq(err.text, "cannot read none: No such file or directory");
    ck_assert_int_eq(file_write("file/f", "", 0, &err), -1);
    ck_assert_str_eq(err.text, "cannot write file/f: Not a directory");
    ck_assert_int_eq(dir_make("file", &err), -1);
    ck_assert_str_eq(err.text, "cannot make the directory file: File exists");
}

static int fail_halfway(FILE *out, void *context, err_t *err) {
    (void)context;
    fputs("half", out);
    return errf(err, "gave up");
}

TEST(a_replacement_is_whole_or_leaves_no_trace) {
    enter_test_dir();
    unit_write("f", "old");
    err_t err;
    ck_assert_int_eq(file_replace_with("f", fail_halfway, NULL, &err), -1);
    ck_assert_str_eq(err.text, "gave up");
    assert_holds("f", "old");
    assert_lists(".", "f ");

    ck_assert_int_eq(file_replace("f", "new", 3, &err), 0);
    assert_holds("f", "new");
    assert_lists(".", "f ");
}

TEST(a_copy_follows_links_and_shares_nothing) {
    enter_test_dir();
    unit_write("from/sub/run", "original");
    ck_assert_int_eq(chmod("from/sub/run", 0555), 0);
    ck_assert_int_eq(symlink("sub/run", "from/link"), 0);
    ck_assert_int_eq(symlink("nowhere", "from/dangling"), 0);
    err_t err;

    ck_assert_int_eq(fs_copy("from", "to", &err), 0);

    assert_lists("to", "link sub ");
    assert_holds("to/link", "original");
    ck_assert_int_eq(access("to/sub/run", W_OK | X_OK), 0);
    unit_write("to/link", "changed");
    assert_holds("to/sub/run", "original");
    assert_holds("from/sub/run", "original");
}

TEST(a_copy_does_not_write_through_a_link) {
    enter_test_dir();
    unit_write("from", "new");
    unit_write("other", "untouched");
    ck_assert_int_eq(symlink("other", "to"), 0);
    err_t err;
    ck_assert_int_eq(fs_copy("from", "to", &err), 0);
    assert_holds("to", "new");
    assert_holds("other", "untouched");
}

TEST(a_move_makes_the_parent) {
    enter_test_dir();
    unit_write("from/f", "text");
    err_t err;
    ck_assert_int_eq(fs_move("from", "new/to", &err), 0);
    assert_holds("new/to/f", "text");
    assert_lists(".", "new ");
}

TEST(removal_enters_closed_directories_but_no_links) {
    enter_test_dir();
    unit_write("kept/f", "text");
    unit_write("gone/closed/f", "");
    ck_assert_int_eq(chmod("gone/closed", 0), 0);
    ck_assert_int_eq(symlink("../kept", "gone/link"), 0);

    fs_remove("gone");

    assert_lists(".", "kept ");
    assert_holds("kept/f", "text");
}

TEST(a_file_of_several_chunks_hashes_as_its_bytes_do) {
    enter_test_dir();
    char *text = xprintf("%*s", 3 * FILE_CHUNK_BYTES + 1, "end");
    unit_write("f", text);
    hash_t hash;
    err_t err;
    ck_assert_int_eq(hash_file("f", &hash, &err), 0);
    ck_assert(hash_equal(hash, hash_bytes(text, strlen(text))));
    free(text);
}
