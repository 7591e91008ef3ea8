/* Copying, moving and removing a file or a whole directory tree. Declared in files.h. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/files.h"

/* Asked of each copy_file_range. A larger piece could look like a hang on a slow disk. */
enum { KERNEL_COPY_BYTES = 16 << 20 };

/* The directories that are being copied, innermost first. */
typedef struct ancestor {
    const struct ancestor *parent;
    dev_t device;
    ino_t inode;
    mode_t mode;
} ancestor_t;

int fd_copy(int in, int out) {
    /* The kernel copies fastest, but not between all file systems. The loop does what it left. */
    while (copy_file_range(in, NULL, out, NULL, KERNEL_COPY_BYTES, 0) > 0)
        continue;

    char chunk[FILE_CHUNK_BYTES];
    for (;;) {
        ssize_t got = read(in, chunk, sizeof chunk);
        if (got == 0)
            return 0;
        if (got < 0 || fd_write(out, chunk, (size_t)got) < 0)
            return -1;
    }
}

static int copy_open_file(int in, const char *from, const char *to, mode_t mode, err_t *err) {
    /* The old file may be a link, and writing through it would change another file. */
    unlink(to);
    int out = file_create(to, (mode & 0777) | S_IWUSR, err);
    if (out < 0)
        return -1;

    bool copied = fd_copy(in, out) == 0;
    bool closed = close(out) == 0;
    if (!copied || !closed)
        return errf(err, "cannot copy %s to %s: %s", from, to, strerror(errno));
    return 0;
}

static int copy_file(const char *from, const char *to, mode_t mode, err_t *err) {
    int in = open(from, O_RDONLY | O_CLOEXEC);
    if (in < 0)
        return errf(err, "cannot read %s: %s", from, strerror(errno));
    int rc = copy_open_file(in, from, to, mode, err);
    close(in);
    return rc;
}

static int copy_entry(const char *from, const char *to, const ancestor_t *above, err_t *err);

/* The copy of a directory is closed to those to whom the original is. */
static int make_dir_like(const char *path, mode_t original, err_t *err) {
    mode_t mode = S_IRWXU | (original & S_IXGRP ? S_IRWXG : 0) | (original & S_IXOTH ? S_IRWXO : 0);
    if (mkdir(path, mode) == 0 ||
        (errno == ENOENT && dir_make_parent(path, err) == 0 && mkdir(path, mode) == 0))
        return 0;
    return dir_make(path, err); /* it may be there already */
}

static int copy_dir(const char *from, const char *to, const ancestor_t *self, err_t *err) {
    strings_t names = {0};
    if (dir_list(from, &names) < 0)
        return errf(err, "cannot read %s: %s", from, strerror(errno));

    int rc = make_dir_like(to, self->mode, err);
    for (int i = 0; rc == 0 && i < names.count; i++) {
        char *source = path_join(from, names.items[i]);
        char *target = path_join(to, names.items[i]);
        rc = copy_entry(source, target, self, err);
        free(source);
        free(target);
    }
    strings_free(&names);
    return rc;
}

/* Copies a directory; but a link that leads back to one above it stays a link. */
static int copy_unless_loop(const char *from, const char *to, const ancestor_t *self, err_t *err) {
    buf_t way_up = {0};
    buf_putc(&way_up, '.');
    const ancestor_t *above = self->parent;
    while (above && (above->device != self->device || above->inode != self->inode)) {
        buf_puts(&way_up, "/..");
        above = above->parent;
    }
    int rc = 0;
    if (!above)
        rc = copy_dir(from, to, self, err);
    else if (symlink(way_up.data, to) < 0 && errno != EEXIST)
        rc = errf(err, "cannot make %s: %s", to, strerror(errno));
    buf_free(&way_up);
    return rc;
}

static int copy_entry(const char *from, const char *to, const ancestor_t *above, err_t *err) {
    struct stat status;
    if (stat(from, &status) < 0) {
        bool dangling_link_in_dir = above && (errno == ENOENT || errno == ELOOP);
        if (dangling_link_in_dir)
            return 0;
        return errf(err, "cannot read %s: %s", from, strerror(errno));
    }

    ancestor_t self = {
        .parent = above, .device = status.st_dev, .inode = status.st_ino, .mode = status.st_mode};
    if (S_ISDIR(status.st_mode))
        return copy_unless_loop(from, to, &self, err);
    if (S_ISREG(status.st_mode))
        return copy_file(from, to, status.st_mode, err);
    return 0; /* Pipes, sockets and devices have no contents to copy. */
}

int fs_copy(const char *from, const char *to, err_t *err) {
    return copy_entry(from, to, NULL, err);
}

int fs_link(const char *from, const char *to, err_t *err) {
    fs_remove(to);
    if (dir_make_parent(to, err) < 0)
        return -1;
    if (linkat(AT_FDCWD, from, AT_FDCWD, to, 0) == 0)
        return 0;
    strings_t names = {0};
    if (dir_list(from, &names) < 0)
        return fs_copy(from, to, err);

    int rc = dir_make(to, err);
    for (int i = 0; rc == 0 && i < names.count; i++) {
        char *source = path_join(from, names.items[i]);
        char *target = path_join(to, names.items[i]);
        rc = fs_link(source, target, err);
        free(source);
        free(target);
    }
    strings_free(&names);
    return rc;
}

/* Whether a new file there would get another group than this one has. A rename leaves it its own.
 */
static bool would_change_group(const char *from, const char *to) {
    char *parent = path_parent(to);
    struct stat file, dir;
    bool differs = stat(parent, &dir) == 0 && (dir.st_mode & S_ISGID) && stat(from, &file) == 0 &&
                   file.st_gid != dir.st_gid;
    free(parent);
    return differs;
}

int fs_move(const char *from, const char *to, err_t *err) {
    if (dir_make_parent(to, err) < 0)
        return -1;
    if (!would_change_group(from, to) && rename(from, to) == 0)
        return 0;
    if (fs_copy(from, to, err) < 0)
        return -1;
    fs_remove(from);
    return 0;
}

static void remove_entry(int parent, const char *name);

static void remove_contents(int parent, const char *name) {
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return;
    DIR *dir = fdopendir(fd);
    if (!dir) {
        close(fd);
        return;
    }

    for (struct dirent *entry = readdir(dir); entry; entry = readdir(dir)) {
        if (!path_is_dot_entry(entry->d_name))
            remove_entry(fd, entry->d_name);
    }
    closedir(dir);
}

static void remove_entry(int parent, const char *name) {
    if (unlinkat(parent, name, 0) == 0)
        return;
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISDIR(status.st_mode))
        return;

    /* A calculator may have left a directory that its owner cannot read or change. */
    if ((status.st_mode & S_IRWXU) != S_IRWXU)
        fchmodat(parent, name, S_IRWXU, 0);
    remove_contents(parent, name);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void fs_remove(const char *path) {
    remove_entry(AT_FDCWD, path);
}
