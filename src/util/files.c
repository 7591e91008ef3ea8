#include "util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/clock.h"

/* FAT's times are the coarsest. Lustre, among others, keeps whole seconds. */
enum { COARSEST_TICK_SECONDS = 2 };
static const double LONGEST_KERNEL_TICK_SECONDS = 0.02;

int fd_write(int fd, const void *data, size_t size) {
    const char *rest = data;
    while (size > 0) {
        ssize_t written = write(fd, rest, size);
        if (written < 0 && errno != EINTR)
            return -1;
        if (written > 0) {
            rest += written;
            size -= (size_t)written;
        }
    }
    return 0;
}

void fd_close(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static int cannot_read(const char *path, err_t *err) {
    return errf(err, "cannot read %s: %s", path, strerror(errno));
}

static int cannot_write(const char *path, err_t *err) {
    return errf(err, "cannot write %s: %s", path, strerror(errno));
}

static int read_to_end(int fd, const char *path, size_t limit, buf_t *out, err_t *err) {
    char chunk[FILE_CHUNK_BYTES];
    size_t total = 0;
    buf_add(out, "", 0); /* Even an empty file leaves a string in out->data. */
    while (total <= limit) {
        ssize_t got = read(fd, chunk, sizeof chunk);
        if (got < 0)
            return cannot_read(path, err);
        if (got == 0)
            return 0;
        buf_add(out, chunk, (size_t)got);
        total += (size_t)got;
    }
    return errf(err, "%s is larger than the limit of %zu MB", path, limit >> 20);
}

int file_read(const char *path, size_t limit, buf_t *out, err_t *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return cannot_read(path, err);
    int rc = read_to_end(fd, path, limit, out, err);
    close(fd);
    return rc;
}

int file_create(const char *path, mode_t mode, err_t *err) {
    const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC;
    int fd = open(path, flags, mode);
    bool lacks_parent = fd < 0 && errno == ENOENT;
    if (lacks_parent && dir_make_parent(path, err) == 0)
        fd = open(path, flags, mode);
    if (fd < 0)
        return cannot_write(path, err);
    return fd;
}

int file_write(const char *path, const void *data, size_t size, err_t *err) {
    int fd = file_create(path, 0666, err);
    if (fd < 0)
        return -1;

    /* A network file system may report a full disk only when the file is closed. */
    bool written = fd_write(fd, data, size) == 0;
    bool closed = close(fd) == 0;
    if (!written || !closed)
        return cannot_write(path, err);
    return 0;
}

static int write_and_rename(const char *draft, const char *path,
                            int (*fill)(FILE *, void *, err_t *), void *context, err_t *err) {
    FILE *out = fopen(draft, "we");
    if (!out)
        return cannot_write(path, err);

    int rc = fill(out, context, err);
    bool written = !ferror(out);
    bool closed = fclose(out) == 0;
    if (rc != 0)
        return rc;
    if (!written || !closed)
        return cannot_write(path, err);

    if (rename(draft, path) < 0)
        return cannot_write(path, err);
    return 0;
}

int file_replace_with(const char *path, int (*fill)(FILE *, void *, err_t *), void *context,
                      err_t *err) {
    char *draft = xprintf("%s.%d.new", path, (int)getpid());
    int rc = write_and_rename(draft, path, fill, context, err);
    if (rc < 0)
        unlink(draft);
    free(draft);
    return rc;
}

static int fill_from_buffer(FILE *out, void *context, err_t *err) {
    const buf_t *bytes = context;
    (void)err;
    fwrite(bytes->data, 1, bytes->len, out);
    return 0;
}

int file_replace(const char *path, const void *data, size_t size, err_t *err) {
    buf_t bytes = {.data = (char *)data, .len = size};
    return file_replace_with(path, fill_from_buffer, &bytes, err);
}

mode_t file_umask(void) {
    mode_t mask = umask(S_IRWXG | S_IRWXO);
    umask(mask);
    return mask;
}

void file_make_executable(const char *path) {
    struct stat st;
    if (stat(path, &st) == 0)
        chmod(path, (st.st_mode & ALLPERMS) | (st.st_mode & (S_IRUSR | S_IRGRP | S_IROTH)) >> 2);
}

file_stamp_t file_stamp(const char *path) {
    file_stamp_t stamp = {""};
    struct statx file;
    if (statx(AT_FDCWD, path, AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &file) == 0)
        snprintf(stamp.text, sizeof stamp.text, "%llx-%llx-%llx.%x", file.stx_ino, file.stx_size,
                 file.stx_ctime.tv_sec, file.stx_ctime.tv_nsec);
    return stamp;
}

void file_expose_writes(const char *path, struct stat *status) {
    bool has_whole_seconds = status->st_ctim.tv_nsec == 0;
    double tick = has_whole_seconds ? COARSEST_TICK_SECONDS : LONGEST_KERNEL_TICK_SECONDS;
    /* The server's clock may differ from ours, so a whole second is never taken to have passed. */
    double left = clock_seconds(status->st_ctim) + tick - clock_wall();
    bool is_set_back = status->st_mtime <= status->st_ctime - COARSEST_TICK_SECONDS;
    if (is_set_back || (left < 0 && !has_whole_seconds))
        return;

    struct timespec times[] = {{.tv_nsec = UTIME_OMIT},
                               {.tv_sec = status->st_ctime - COARSEST_TICK_SECONDS}};
    if (utimensat(AT_FDCWD, path, times, 0) == 0)
        stat(path, status);
    else
        clock_sleep(left < tick ? left : tick); /* it is another user's */
}
