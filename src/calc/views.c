#include "calc/views.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "data/bounds.h"
#include "data/number.h"
#include "util/files.h"
#include "util/text.h"

/* Beside the studies' kept files: lines of a stamp, a slash and a path. */
static const char PLACED[] = ".placed";

/* A file's size and time of change. They outlast a move of the output directory. */
typedef struct {
    char text[64];
} stamp_t;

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

void views_clear(views_t *views) {
    dict_clear(&views->placed);
    free(views->obstacle);
    *views = (views_t){.dirs = views->dirs};
}

/* The two lists. */

static char *beside_studies(const study_dirs_t *dirs, const char *name) {
    return xprintf("%s/%s/%s", dirs->out_dir, layout_name(LAYOUT_KEPT), name);
}

static bool append_entry(const char *list, const char *word, const char *path) {
    char *line = xprintf("%s/%s\n", word, path);
    err_t ignored;
    dir_make_parent(list, &ignored);
    int fd = open(list, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    bool is_written = fd >= 0 && fd_write(fd, line, strlen(line)) == 0;
    fd_close(&fd);
    free(line);
    return is_written;
}

static void each_entry(views_t *views, const char *list,
                       void (*visit)(views_t *views, const char *word, const char *path)) {
    buf_t text = {0};
    err_t ignored;
    file_read(list, MAX_TABLE_BYTES, &text, &ignored);
    for (char *rest = text.data; rest;) {
        char *path = strsep(&rest, "\n");
        const char *word = strsep(&path, "/");
        /* A kill may have cut the last line short. */
        if (rest && path && views_allow(path))
            visit(views, word, path);
    }
    buf_free(&text);
}

/* Which files are ours. */

static stamp_t stamp_of(const struct stat *file) {
    stamp_t stamp;
    snprintf(stamp.text, sizeof stamp.text, "%lld %lld.%09ld", (long long)file->st_size,
             (long long)file->st_mtim.tv_sec, file->st_mtim.tv_nsec);
    return stamp;
}

static void remember(views_t *views, const char *text, const char *path) {
    stamp_t *stamp = dict_enter(&views->placed, path, sizeof *stamp);
    snprintf(stamp->text, sizeof stamp->text, "%s", text);
}

/* An archive keeps only the whole seconds of a time. */
static bool has_stamp(const struct stat *file, const char *stamp) {
    size_t length = file->st_mtim.tv_nsec ? sizeof(stamp_t) : strcspn(stamp, ".") + 1;
    return strncmp(stamp_of(file).text, stamp, length) == 0;
}

/* A copy of the directory has neither the times nor the links, but still the kept file's contents.
 */
static bool is_copy_of(const char *path, const struct stat *file, const char *kept) {
    struct stat source;
    if (lstat(kept, &source) < 0 || source.st_ino == file->st_ino ||
        source.st_size != file->st_size)
        return false;
    hash_t a, b;
    err_t ignored;
    return hash_file(path, &a, &ignored) == 0 && hash_file(kept, &b, &ignored) == 0 &&
           hash_equal(a, b);
}

static bool is_ours(views_t *views, const char *path, const struct stat *file) {
    if (!views->is_read) {
        char *list = beside_studies(views->dirs, PLACED);
        each_entry(views, list, remember);
        views->is_read = true;
        free(list);
    }
    const stamp_t *placed = dict_find(&views->placed, path);
    return placed && has_stamp(file, placed->text);
}

static void note_as_ours(views_t *views, const char *path, const struct stat *file) {
    if (is_ours(views, path, file))
        return;
    char *list = beside_studies(views->dirs, PLACED);
    append_entry(list, stamp_of(file).text, path);
    remember(views, stamp_of(file).text, path);
    free(list);
}

/* Making and removing links. */

static void place_file(views_t *views, const char *from, const struct stat *source,
                       const char *path) {
    char *to = path_join(views->dirs->out_dir, path);
    struct stat there;
    err_t ignored;
    bool is_taken = lstat(to, &there) == 0;
    bool is_linked = is_taken && there.st_dev == source->st_dev && there.st_ino == source->st_ino;
    bool was_linked = is_linked;
    if (!is_linked && (!is_taken || is_ours(views, path, &there) || is_copy_of(to, &there, from))) {
        is_linked = fs_link(from, to, &ignored) == 0 && lstat(to, &there) == 0;
        if (is_linked)
            file_expose_writes(to, &there);
    }

    /* A link that is there already may have been edited in place, which makes it the user's. */
    if (is_linked && !(was_linked && views->is_leaving))
        note_as_ours(views, path, &there);
    else if (!is_linked && is_taken && !views->obstacle)
        views->obstacle = xstrdup(path);
    free(to);
}

static void place(views_t *views, const char *from, const char *path) {
    struct stat source;
    if (lstat(from, &source) < 0 || !views_allow(path))
        return;
    if (!S_ISDIR(source.st_mode)) {
        place_file(views, from, &source, path);
        return;
    }
    strings_t names = {0};
    dir_list(from, &names);
    for (int i = 0; i < names.count; i++) {
        char *inner_from = path_join(from, names.items[i]);
        char *inner_path = path_join(path, names.items[i]);
        place(views, inner_from, inner_path);
        free(inner_from);
        free(inner_path);
    }
    strings_free(&names);
}

static void make_link(views_t *views, const char *name, const char *path) {
    char *from = dirs_kept(views->dirs, name);
    place(views, from, path);
    free(from);
}

static void remove_link(views_t *views, const char *stamp, const char *path) {
    char *link = path_join(views->dirs->out_dir, path);
    struct stat there;
    if (lstat(link, &there) == 0 && has_stamp(&there, stamp) && unlink(link) == 0) {
        /* The directories above go if they are empty, which the output directory is not. */
        do {
            *strrchr(link, '/') = '\0';
        } while (rmdir(link) == 0);
    }
    free(link);
}

static void remove_links(views_t *views) {
    char *list = beside_studies(views->dirs, PLACED);
    each_entry(views, list, remove_link);
    unlink(list);
    dict_clear(&views->placed);
    free(list);
}

void views_add(views_t *views, const char *kept, const char *path) {
    char *list = dirs_kept(views->dirs, VIEWS_LIST);
    if (append_entry(list, path_base(kept), path))
        make_link(views, path_base(kept), path);
    free(list);
}

static bool has_views(const project_t *project) {
    for (int i = 0; i < project->keep.rule_count; i++)
        if (project->keep.rules[i].to)
            return true;
    return false;
}

static void relink_if_there(views_t *views, const char *name, const char *path) {
    char *link = path_join(views->dirs->out_dir, path);
    if (path_exists(link))
        make_link(views, name, path);
    free(link);
}

/* Makes the files of the study that is shown links again, if they have become copies, so that they
 * are known as ours. */
static void relink_copies(const study_dirs_t *dirs, long shown) {
    study_dirs_t of_shown = *dirs;
    of_shown.study = shown;
    views_t views = {.dirs = &of_shown, .is_leaving = true};
    char *list = dirs_kept(&of_shown, VIEWS_LIST);
    each_entry(&views, list, relink_if_there);
    free(list);
    views_clear(&views);
}

void views_show(views_t *views, bool anew) {
    const study_dirs_t *dirs = views->dirs;
    char *mark = beside_studies(dirs, VIEWS_LIST);
    buf_t text = {0};
    err_t ignored;
    file_read(mark, MAX_LINE_BYTES, &text, &ignored);
    long shown = strtol(buf_text(&text), NULL, 10);

    bool is_in_use = shown != 0 || has_views(dirs->project);
    if (is_in_use && (anew || shown != dirs->study)) {
        relink_copies(dirs, shown);
        remove_links(views);
        number_text_t number = number_text((double)dirs->study);
        file_write(mark, number.text, strlen(number.text), &ignored);
    }
    char *list = dirs_kept(dirs, VIEWS_LIST);
    each_entry(views, list, make_link);
    free(list);
    buf_free(&text);
    free(mark);
}
