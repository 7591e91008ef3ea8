#include "project/own_files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/dict.h"
#include "util/files.h"
#include "util/text.h"

static bool is_sweep_file(const char *path) {
    char start[sizeof SWEEP_FILE_START] = "";
    int fd = fnmatch("*.y*ml", path, 0) == 0 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    bool is_one =
        fd >= 0 && read(fd, start, sizeof start - 1) > 0 && streq(start, SWEEP_FILE_START);
    fd_close(&fd);
    return is_one;
}

/* Looks at each directory on the way whose name ends after `literal` bytes, and at each once. */
static bool is_in_output(const char *path, size_t literal, dict_t *directories) {
    bool is_in = false;
    for (size_t end = literal + 1; !is_in && end <= strlen(path); end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        char *mark = xprintf("%.*s/" OWNERSHIP_MARK, (int)end, path);
        const bool *known = dict_find(directories, mark);
        is_in = known ? *known : path_exists(mark);
        if (!known && path[end])
            *(bool *)dict_enter(directories, mark, sizeof is_in) = is_in;
        free(mark);
    }
    return is_in;
}

void own_files_leave_out(const char *dir, const char *project_name, const char *pattern,
                         strings_t *paths) {
    size_t literal = strcspn(pattern, "*?[{");
    if (!pattern[literal])
        return;
    strings_t rest = {0};
    dict_t directories = {0};
    for (int i = 0; i < paths->count; i++) {
        const char *name = paths->items[i];
        char *path = path_join(dir, name);
        bool is_own = streq(name, project_name) || is_sweep_file(path) ||
                      is_in_output(path, strlen(path) - strlen(name) + literal, &directories);
        if (!is_own)
            strings_push(&rest, xstrdup(name));
        free(path);
    }
    dict_clear(&directories);
    strings_free(paths);
    *paths = rest;
}
