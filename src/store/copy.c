#include "store/copy.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/control.h"
#include "store/layout.h"
#include "util/clock.h"
#include "util/files.h"

static const double PATIENCE_SECONDS = 60;
static const double PAUSE_SECONDS = 0.02;

/* As SQLite's file format has them. The database's header counts its commits. The journal's has a
 * random number, and starts with zeros until a commit is about to change the database. */
enum { DATABASE_HEADER_BYTES = 100, JOURNAL_HEADER_BYTES = 28 };

typedef struct {
    char database[DATABASE_HEADER_BYTES];
    char journal[JOURNAL_HEADER_BYTES];
} headers_t;

typedef struct {
    char *database, *journal;
} paths_t;

static paths_t paths_in(const char *dir) {
    return (paths_t){layout_path(dir, LAYOUT_STORE), layout_path(dir, LAYOUT_JOURNAL)};
}

static void paths_free(paths_t *paths) {
    free(paths->database);
    free(paths->journal);
}

static void read_start(const char *path, char *bytes, size_t size) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, bytes, size) != (ssize_t)size)
        memset(bytes, 0, size);
    fd_close(&fd);
}

static bool is_in_commit(const headers_t *headers) {
    return headers->journal[0] != 0;
}

/* A commit that is over, or one that is under way, since `before` was read. */
static bool has_moved_on(const paths_t *from, const headers_t *before) {
    headers_t now;
    read_start(from->journal, now.journal, sizeof now.journal);
    read_start(from->database, now.database, sizeof now.database);
    if (is_in_commit(before))
        return memcmp(now.journal, before->journal, sizeof now.journal) != 0;
    return is_in_commit(&now) || memcmp(now.database, before->database, sizeof now.database) != 0;
}

/* The journal is copied last, so that it has the old contents of every page that had changed. */
static int copy_once(const paths_t *from, const paths_t *to, bool *whole, err_t *err) {
    headers_t before;
    read_start(from->database, before.database, sizeof before.database);
    read_start(from->journal, before.journal, sizeof before.journal);
    unlink(to->journal);
    int rc = fs_copy(from->database, to->database, err);
    if (rc == 0 && is_in_commit(&before))
        rc = fs_copy(from->journal, to->journal, err);
    *whole = !has_moved_on(from, &before);
    return *whole ? rc : 0;
}

static int copy_until_whole(const paths_t *from, const paths_t *to, err_t *err) {
    double end = clock_now() + PATIENCE_SECONDS;
    while (clock_now() < end) {
        bool whole;
        if (copy_once(from, to, &whole, err) < 0)
            return -1;
        if (whole)
            return 0;
        clock_sleep(PAUSE_SECONDS);
    }
    return errf(err,
                "%s changes faster than it can be copied, and locks do not reach its run from "
                "here; read it on rank 0's host, or later",
                from->database);
}

int copy_database(const char *dir, const char *to_dir, bool run_is_writing, err_t *err) {
    paths_t from = paths_in(dir);
    paths_t to = paths_in(to_dir);
    char *request = control_reader_path(dir);
    err_t ignored; /* one who may not write here can only hope for a pause between commits */
    if (run_is_writing)
        file_write(request, "", 0, &ignored);
    int rc = copy_until_whole(&from, &to, err);
    if (run_is_writing)
        unlink(request);
    free(request);
    paths_free(&from);
    paths_free(&to);
    return rc;
}
