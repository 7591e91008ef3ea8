#include "worker/scratch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/files.h"
#include "util/process.h"
#include "util/text.h"

static const char PREFIX[] = "taskfarm.";

static char *parent_of_scratch(const project_t *project) {
    if (project->workers.scratch)
        return path_join(project->dir, project->workers.scratch);
    return path_absolute(dir_temporary());
}

/* A lock may not reach other hosts, so each host judges only its own directories. */
static char *lock_path(const char *dir) {
    return xprintf("%s/in-use-on-%s", dir, process_host().text);
}

/* The file gets its name only once it is locked, and never where locks are refused. */
static int take_lock(const char *dir) {
    char *path = lock_path(dir);
    char *unlocked = xprintf("%s.new", path);
    int fd = open(unlocked, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
        rename(unlocked, path);
    free(unlocked);
    free(path);
    return fd;
}

void scratch_make(scratch_t *scratch, const project_t *project) {
    *scratch = (scratch_t){.lock = -1};
    char *parent = parent_of_scratch(project);
    if (dir_make(parent, &scratch->failure) == 0)
        scratch->path = dir_make_unique(parent, PREFIX, &scratch->failure);
    if (scratch->path)
        scratch->lock = take_lock(scratch->path);
    free(parent);
}

void scratch_remove(scratch_t *scratch) {
    if (!scratch->path)
        return;
    fd_close(&scratch->lock); /* first, because NFS keeps a file that is open */
    fs_remove(scratch->path);
    free(scratch->path);
    scratch->path = NULL;
}

static bool is_abandoned(const char *dir) {
    struct stat st;
    if (lstat(dir, &st) < 0 || !S_ISDIR(st.st_mode) || st.st_uid != geteuid())
        return false;
    char *path = lock_path(dir);
    int fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    bool abandoned = fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0;
    fd_close(&fd);
    free(path);
    return abandoned;
}

void scratch_remove_old(const project_t *project) {
    char *parent = parent_of_scratch(project);
    strings_t names = {0};
    dir_list(parent, &names);
    for (int i = 0; i < names.count; i++) {
        if (!starts_with(names.items[i], PREFIX))
            continue;
        char *dir = path_join(parent, names.items[i]);
        if (is_abandoned(dir))
            fs_remove(dir);
        free(dir);
    }
    strings_free(&names);
    free(parent);
}
