#include "calc/views.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "data/bounds.h"
#include "data/number.h"
#include "util/files.h"
#include "util/text.h"

/* In a study's kept files: lines of a kept file's name, a slash and the link's path. One directory
 * up: the number of the study whose links are there. */
static const char LIST[] = ".to";

bool views_allow(const char *path) {
    if (!path_stays_inside(path) || strchr(path, '\n'))
        return false;
    char *whole = xprintf("/%s", path);
    char *tidy = path_tidy(whole);
    const char *first = tidy + 1;
    tidy[1 + strcspn(first, "/")] = '\0';
    bool is_free = first[0] != '.';
    for (layout_entry_t entry = 0; entry < LAYOUT_ENTRIES; entry++)
        if (streq(first, layout_name(entry)))
            is_free = false;
    free(tidy);
    free(whole);
    return is_free;
}

static void make_link(const study_dirs_t *dirs, const char *name, const char *path) {
    char *from = dirs_kept(dirs, name);
    char *to = path_join(dirs->out_dir, path);
    err_t ignored;
    if (path_exists(from))
        fs_link(from, to, &ignored);
    free(from);
    free(to);
}

static void remove_link(const study_dirs_t *dirs, const char *name, const char *path) {
    (void)name;
    char *link = path_join(dirs->out_dir, path);
    fs_remove(link);
    /* The directories above go if they are empty, which the output directory is not. */
    do {
        *strrchr(link, '/') = '\0';
    } while (rmdir(link) == 0);
    free(link);
}

static void each_link(const study_dirs_t *dirs,
                      void (*visit)(const study_dirs_t *dirs, const char *name, const char *path)) {
    char *list = dirs_kept(dirs, LIST);
    buf_t text = {0};
    err_t ignored;
    file_read(list, MAX_TABLE_BYTES, &text, &ignored);
    for (char *rest = text.data; rest;) {
        char *path = strsep(&rest, "\n");
        const char *name = strsep(&path, "/");
        /* A kill may have cut the last line short. */
        if (rest && path && views_allow(path))
            visit(dirs, name, path);
    }
    buf_free(&text);
    free(list);
}

void views_add(const study_dirs_t *dirs, const char *kept, const char *path) {
    char *list = dirs_kept(dirs, LIST);
    char *line = xprintf("%s/%s\n", path_base(kept), path);
    err_t ignored;
    dir_make_parent(list, &ignored);
    int fd = open(list, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd >= 0 && fd_write(fd, line, strlen(line)) == 0)
        make_link(dirs, path_base(kept), path);
    fd_close(&fd);
    free(line);
    free(list);
}

static bool has_views(const project_t *project) {
    for (int i = 0; i < project->keep.rule_count; i++)
        if (project->keep.rules[i].to)
            return true;
    return false;
}

void views_show(const study_dirs_t *dirs, bool anew) {
    char *mark = xprintf("%s/%s/%s", dirs->out_dir, layout_name(LAYOUT_KEPT), LIST);
    buf_t text = {0};
    err_t ignored;
    file_read(mark, MAX_LINE_BYTES, &text, &ignored);
    study_dirs_t shown = *dirs;
    shown.study = strtol(buf_text(&text), NULL, 10);

    bool is_in_use = shown.study != 0 || has_views(dirs->project);
    if (is_in_use && (anew || shown.study != dirs->study)) {
        each_link(&shown, remove_link);
        each_link(dirs, make_link);
        number_text_t number = number_text((double)dirs->study);
        file_write(mark, number.text, strlen(number.text), &ignored);
    }
    buf_free(&text);
    free(mark);
}
