#include "util/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_DEPTH = 64, CHUNK = 65536 };

char *path_join(const char *dir, const char *name) {
    while (name[0] == '.' && name[1] == '/')
        name += 1 + strspn(name + 1, "/");
    return name[0] == '/' ? xstrdup(name) : xprintf("%s/%s", dir, name);
}

char *path_absolute(const char *path) {
    char *cwd = getcwd(NULL, 0);
    char *joined = cwd && strcmp(path, ".") == 0 ? xstrdup(cwd) : path_join(cwd ? cwd : ".", path);
    free(cwd);
    return joined;
}

char *path_parent(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? xstrndup(path, slash == path ? 1 : (size_t)(slash - path)) : xstrdup(".");
}

const char *path_base(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_stays_inside(const char *path) {
    bool named = false;
    for (const char *p = path; *p; p += strspn(p, "/")) {
        size_t n = strcspn(p, "/");
        if (n == 0 || (n == 2 && p[0] == '.' && p[1] == '.'))
            return false;
        named |= n != 1 || p[0] != '.';
        p += n;
    }
    return named;
}

bool path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool path_is_file(const char *path) {
    struct stat st;
    return stat(path, &st) == 0 && S_ISREG(st.st_mode);
}

bool path_is_dir(const char *path) {
    struct stat st;
    return stat(path, &st) == 0 && S_ISDIR(st.st_mode);
}

char *path_search(const char *name, const char *list) {
    for (const char *p = list ? list : "/usr/bin:/bin"; *p; p += *p == ':') {
        size_t n = strcspn(p, ":");
        char *path = xprintf("%.*s/%s", (int)n, p, name);
        char *found =
            n && access(path, X_OK) == 0 && path_is_file(path) ? path_absolute(path) : NULL;
        free(path);
        if (found)
            return found;
        p += n;
    }
    return NULL;
}

int file_read(const char *path, size_t limit, buf_t *out, err_t *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errf(err, "cannot read %s: %s", path, strerror(errno));
    char chunk[CHUNK];
    size_t total = 0;
    ssize_t n = 0;
    buf_add(out, "", 0);
    while (total <= limit && (n = read(fd, chunk, sizeof chunk)) > 0) {
        buf_add(out, chunk, (size_t)n);
        total += (size_t)n;
    }
    if (n < 0)
        err_set(err, "cannot read %s: %s", path, strerror(errno));
    else if (total > limit)
        err_set(err, "%s is larger than the limit of %zu MB", path, limit >> 20);
    close(fd);
    return n < 0 || total > limit ? -1 : 0;
}

int fd_write(int fd, const void *data, size_t size) {
    for (const char *p = data; size;) {
        ssize_t n = write(fd, p, size);
        if (n < 0 && errno != EINTR)
            return -1;
        if (n > 0) {
            p += n;
            size -= (size_t)n;
        }
    }
    return 0;
}

void fd_close(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static int make_parent(const char *path, err_t *err) {
    char *parent = path_parent(path);
    int rc = dir_make(parent, err);
    free(parent);
    return rc;
}

static int create(const char *path, mode_t mode, err_t *err) {
    const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC;
    int fd = open(path, flags, mode);
    if (fd < 0 && errno == ENOENT && make_parent(path, err) == 0)
        fd = open(path, flags, mode);
    return fd < 0 ? errf(err, "cannot write %s: %s", path, strerror(errno)) : fd;
}

int file_write(const char *path, const void *data, size_t size, err_t *err) {
    int fd = create(path, 0666, err);
    if (fd < 0)
        return -1;
    int rc = fd_write(fd, data, size);
    return (close(fd) | rc) < 0 ? errf(err, "cannot write %s: %s", path, strerror(errno)) : 0;
}

int file_replace_with(const char *path, int (*fill)(FILE *, void *, err_t *), void *context,
                      err_t *err) {
    char *draft = xprintf("%s.%d.new", path, (int)getpid());
    FILE *out = fopen(draft, "we");
    int rc =
        out ? fill(out, context, err) : errf(err, "cannot write %s: %s", path, strerror(errno));
    if (out) {
        bool bad = ferror(out);
        bad |= fclose(out) != 0;
        if (rc == 0 && (bad || rename(draft, path) < 0))
            rc = errf(err, "cannot write %s: %s", path, strerror(errno));
    }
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

int dir_make(const char *path, err_t *err) {
    int rc = mkdir(path, 0777);
    if (rc < 0 && errno == ENOENT && strchr(path, '/') && make_parent(path, err) == 0)
        rc = mkdir(path, 0777);
    int cause = errno;
    if (rc < 0 && !path_is_dir(path))
        return errf(err, "cannot make the directory %s: %s", path, strerror(cause));
    return 0;
}

static bool is_dot_entry(const char *name) {
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

int dir_list(const char *path, strings_t *names) {
    DIR *dir = opendir(path);
    if (!dir)
        return -1;
    for (struct dirent *entry; (entry = readdir(dir));)
        if (!is_dot_entry(entry->d_name))
            strings_push(names, xstrdup(entry->d_name));
    closedir(dir);
    strings_sort(names);
    return 0;
}

static int copy_bytes(int in, int out) {
    char chunk[CHUNK];
    ssize_t n;
    while (copy_file_range(in, NULL, out, NULL, 1 << 30, 0) > 0)
        continue;
    while ((n = read(in, chunk, sizeof chunk)) > 0)
        if (fd_write(out, chunk, (size_t)n) < 0)
            return -1;
    return (int)n;
}

static int copy_file(const char *from, const char *to, mode_t mode, err_t *err) {
    int in = open(from, O_RDONLY | O_CLOEXEC);
    if (in < 0)
        return errf(err, "cannot read %s: %s", from, strerror(errno));
    unlink(to);
    int out = create(to, (mode & 0777) | S_IWUSR, err), rc = -1;
    if (out >= 0) {
        rc = copy_bytes(in, out);
        if ((close(out) | rc) < 0)
            rc = errf(err, "cannot copy %s to %s: %s", from, to, strerror(errno));
    }
    close(in);
    return rc;
}

static int copy_at_depth(const char *from, const char *to, int depth, err_t *err) {
    struct stat st;
    if (stat(from, &st) < 0) /* a dangling link inside a directory has nothing to copy */
        return depth && errno == ENOENT ? 0
                                        : errf(err, "cannot read %s: %s", from, strerror(errno));
    if (!S_ISDIR(st.st_mode))
        return S_ISREG(st.st_mode) ? copy_file(from, to, st.st_mode, err) : 0;
    if (depth > MAX_DEPTH)
        return errf(err, "%s is nested too deeply; is there a loop of links?", from);
    strings_t names = {0};
    int rc = dir_list(from, &names) < 0 ? errf(err, "cannot read %s: %s", from, strerror(errno))
                                        : dir_make(to, err);
    for (int i = 0; rc == 0 && i < names.count; i++) {
        char *source = path_join(from, names.items[i]), *target = path_join(to, names.items[i]);
        rc = copy_at_depth(source, target, depth + 1, err);
        free(source);
        free(target);
    }
    strings_free(&names);
    return rc;
}

int fs_copy(const char *from, const char *to, err_t *err) {
    return copy_at_depth(from, to, 0, err);
}

int fs_move(const char *from, const char *to, err_t *err) {
    if (make_parent(to, err) < 0)
        return -1;
    if (rename(from, to) == 0)
        return 0;
    if (fs_copy(from, to, err) < 0)
        return -1;
    fs_remove(from);
    return 0;
}

static void remove_at(int parent, const char *name) {
    struct stat st;
    if (unlinkat(parent, name, 0) == 0 || fstatat(parent, name, &st, AT_SYMLINK_NOFOLLOW) < 0 ||
        !S_ISDIR(st.st_mode))
        return;
    if ((st.st_mode & S_IRWXU) != S_IRWXU)
        fchmodat(parent, name, S_IRWXU, 0);
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *dir = fd < 0 ? NULL : fdopendir(fd);
    if (dir) {
        for (struct dirent *entry; (entry = readdir(dir));)
            if (!is_dot_entry(entry->d_name))
                remove_at(fd, entry->d_name);
        closedir(dir);
    } else
        fd_close(&fd);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void fs_remove(const char *path) {
    remove_at(AT_FDCWD, path);
}
