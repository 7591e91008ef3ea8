#include "calc/holdings.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#include "data/number.h"
#include "util/files.h"
#include "util/percent.h"
#include "util/text.h"

/* The list in files/STUDY; and in failed/STUDY, for the files that holdings_adopt has added. */
static const char LIST[] = ".kept";
static const layout_entry_t places[] = {LAYOUT_KEPT, LAYOUT_FAILED, LAYOUT_WORK};
static const layout_entry_t listed_places[] = {LAYOUT_KEPT, LAYOUT_FAILED};

/* Names and lines. */

static bool parse_id(const char *text, size_t length, task_id_t *id) {
    char *copy = xstrndup(text, length);
    bool is_one = id_parse(copy, id);
    free(copy);
    return is_one;
}

/* Takes a path from the study's directory apart: PROJECT_ID.NAME,
 * or ID/NAME for a failed task. Returns false if it has another form. */
static bool split_path(const char *path, held_file_t *file) {
    size_t first = strcspn(path, "/");
    if (file->place == LAYOUT_FAILED) {
        file->name = path + first;
        return path[first] && parse_id(path, first, &file->id);
    }
    for (const char *at = strchr(path, '_'); at && at < path + first; at = strchr(at + 1, '_')) {
        size_t length = strcspn(at + 1, "./");
        if (at[1 + length] == '.' && parse_id(at + 1, length, &file->id)) {
            file->name = at + 1 + length + 1;
            file->prefix = (size_t)(at - path);
            return true;
        }
    }
    return false;
}

static bool ends_line(unsigned char byte) {
    return byte == '\n';
}

/* The caller frees it. */
static char *line_of(const held_file_t *file) {
    buf_t line = {0};
    buf_printf(&line, "%lld %lld.%09ld ", (long long)file->status->st_size,
               (long long)file->status->st_mtim.tv_sec, file->status->st_mtim.tv_nsec);
    percent_encode(file->name, ends_line, &line);
    return buf_take(&line);
}

/* The line which says that a study's kept files begin with this name. The caller frees it. */
static char *project_line(long study, const char *name, size_t length) {
    return xprintf("project %ld %s", study, hash_text(hash_bytes(name, length)).text);
}

static void append_to_list(const char *dir, const char *name, const buf_t *lines) {
    char *path = path_join(dir, name);
    err_t ignored;
    int fd = -1;
    if (lines->len && dir_make(dir, &ignored) == 0)
        fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd >= 0)
        fd_write(fd, lines->data, lines->len);
    fd_close(&fd);
    free(path);
}

/* Making the lists. */

typedef struct {
    layout_entry_t place;
    const char *top; /* the name of the file or directory that has come */
    buf_t lines;
} arrival_t;

static void list_file(void *context, const char *path, const char *name,
                      const struct stat *status) {
    (void)path;
    arrival_t *arrival = context;
    char *whole = name ? path_join(arrival->top, name) : xstrdup(arrival->top);
    held_file_t file = {.place = arrival->place, .status = status};
    if (!S_ISDIR(status->st_mode) && split_path(whole, &file)) {
        char *line = line_of(&file);
        buf_printf(&arrival->lines, "%s\n", line);
        free(line);
    }
    free(whole);
}

static void note_arrival(layout_entry_t place, const char *path, const char *dir,
                         const char *list) {
    arrival_t arrival = {.place = place, .top = path_base(path)};
    struct stat status;
    if (lstat(path, &status) < 0)
        return;
    if (S_ISDIR(status.st_mode))
        dir_walk(path, list_file, &arrival);
    else
        list_file(&arrival, path, NULL, &status);
    append_to_list(dir, list, &arrival.lines);
    buf_free(&arrival.lines);
}

/* Each has a list of its own, since any worker may write it. */
void holdings_note_failed(const char *dir) {
    char *parent = path_parent(dir);
    char *list = xprintf(".%s", path_base(dir));
    note_arrival(LAYOUT_FAILED, dir, parent, list);
    free(list);
    free(parent);
}

void holdings_note_kept(const study_dirs_t *dirs, const char *path) {
    char *dir = dirs_study(dirs, LAYOUT_KEPT);
    note_arrival(LAYOUT_KEPT, path, dir, LIST);
    free(dir);
}

/* Counting. */

void holdings_clear(holdings_t *h) {
    dict_clear(&h->listed);
    dict_clear(&h->spared);
    dict_clear(&h->inputs);
    dict_clear(&h->counted);
    strings_free(&h->left);
    strings_free(&h->used);
}

static char *place_of(const holdings_t *h, long study, layout_entry_t place) {
    return dirs_study(&(study_dirs_t){.out_dir = h->out_dir, .study = study}, place);
}

static number_text_t inode_of(const struct stat *status) {
    number_text_t key;
    snprintf(key.text, sizeof key.text, "%llx", (unsigned long long)status->st_ino);
    return key;
}

static void count(void *holdings, const char *path, const char *name, const struct stat *status) {
    (void)path;
    (void)name;
    holdings_t *h = holdings;
    if (!S_ISDIR(status->st_mode) && dict_add(&h->counted, inode_of(status).text))
        h->bytes += (double)status->st_size;
}

void holdings_count(holdings_t *h, long study) {
    for (int i = 0; i < COUNT_OF(places); i++) {
        char *dir = place_of(h, study, places[i]);
        dir_walk(dir, count, h);
        free(dir);
    }
}

/* Removing. */

static void spare(void *holdings, const char *path, const char *name, const struct stat *status) {
    (void)path;
    (void)name;
    if (!S_ISDIR(status->st_mode) && status->st_nlink > 1)
        dict_add(&((holdings_t *)holdings)->spared, inode_of(status).text);
}

void holdings_spare(holdings_t *h, long study) {
    char *dir = place_of(h, study, LAYOUT_KEPT);
    dir_walk(dir, spare, h);
    free(dir);
}

static void spare_input(void *holdings, const char *path, const char *name,
                        const struct stat *status) {
    (void)path;
    (void)name;
    dict_add(&((holdings_t *)holdings)->inputs, inode_of(status).text);
}

void holdings_spare_input(holdings_t *h, const char *path) {
    char *real = realpath(path, NULL);
    char *out_dir = realpath(h->out_dir, NULL);
    struct stat status;
    if (real && out_dir && path_below(out_dir, real) && stat(real, &status) == 0) {
        spare_input(h, real, NULL, &status);
        dir_walk(real, spare_input, h);
    }
    free(out_dir);
    free(real);
}

/* A list, or the claim to a place among the failed directories. */
static bool is_bookkeeping(layout_entry_t place, const char *name) {
    if (streq(name, LIST))
        return true;
    return place == LAYOUT_FAILED && name[0] == '.' &&
           name[1 + strspn(name + 1, "0123456789_-")] == '\0';
}

static strings_t find_lists(const char *dir, layout_entry_t place) {
    strings_t names = {0}, paths = {0};
    if (place == LAYOUT_FAILED)
        dir_list(dir, &names);
    else
        strings_push(&names, xstrdup(LIST));
    for (int i = 0; i < names.count; i++)
        if (is_bookkeeping(place, names.items[i]))
            strings_push(&paths, path_join(dir, names.items[i]));
    strings_free(&names);
    return paths;
}

void holdings_read_lists(holdings_t *h, long study) {
    for (int i = 0; i < COUNT_OF(listed_places); i++) {
        char *dir = place_of(h, study, listed_places[i]);
        strings_t lists = find_lists(dir, listed_places[i]);
        for (int k = 0; k < lists.count; k++) {
            buf_t text = {0};
            err_t ignored;
            file_read(lists.items[k], SIZE_MAX / 2, &text, &ignored);
            for (char *rest = text.data; rest;)
                dict_add(&h->listed, strsep(&rest, "\n"));
            buf_free(&text);
        }
        strings_free(&lists);
        free(dir);
    }
}

typedef struct {
    holdings_t *holdings;
    long study;
    layout_entry_t place;
    bool has_spared; /* so the lists are needed again */

    bool (*is_of_task)(void *context, const held_file_t *file);
    void *context;
    buf_t adopted;
} walk_t;

static void adopt(void *context, const char *path, const char *name, const struct stat *status) {
    (void)path;
    walk_t *walk = context;
    held_file_t file = {.place = walk->place, .status = status};
    if (S_ISDIR(status->st_mode) || !split_path(name, &file))
        return;
    char *line = line_of(&file);
    if (!dict_find(&walk->holdings->listed, line) && walk->is_of_task(walk->context, &file)) {
        dict_add(&walk->holdings->listed, line);
        buf_printf(&walk->adopted, "%s\n", line);
    }
    free(line);
}

void holdings_adopt(holdings_t *h, long study, const char *project,
                    bool (*is_of_task)(void *, const held_file_t *), void *context) {
    for (int i = 0; i < COUNT_OF(listed_places); i++) {
        walk_t walk = {.holdings = h,
                       .study = study,
                       .place = listed_places[i],
                       .is_of_task = is_of_task,
                       .context = context};
        char *dir = place_of(h, study, walk.place);
        char *line = project_line(study, project, strlen(project));
        if (walk.place == LAYOUT_KEPT && path_exists(dir) && dict_add(&h->listed, line))
            buf_printf(&walk.adopted, "%s\n", line);
        free(line);
        dir_walk(dir, adopt, &walk);
        if (h->removes)
            append_to_list(dir, LIST, &walk.adopted);
        buf_free(&walk.adopted);
        free(dir);
    }
}

/* Frees the line. */
static bool has_line(const holdings_t *h, char *line) {
    bool is_listed = dict_find(&h->listed, line) != NULL;
    free(line);
    return is_listed;
}

static bool is_ours(const walk_t *walk, const char *name, const struct stat *status) {
    if (walk->place == LAYOUT_WORK)
        return dirs_is_work(name);
    if (fnmatch("@(" VIEWS_LIST "|" BEST_LISTS_DIR "/+([0-9]))", name, FNM_EXTMATCH) == 0)
        return true;
    held_file_t file = {.place = walk->place, .status = status};
    if (!split_path(name, &file) || !has_line(walk->holdings, line_of(&file)))
        return false;
    return walk->place == LAYOUT_FAILED ||
           has_line(walk->holdings, project_line(walk->study, name, file.prefix));
}

static void drop(void *context, const char *path, const char *name, const struct stat *status) {
    walk_t *walk = context;
    holdings_t *h = walk->holdings;
    if (S_ISDIR(status->st_mode)) {
        if (h->removes)
            rmdir(path);
    } else if (dict_find(&h->inputs, inode_of(status).text)) {
        strings_push(&h->used, xstrdup(path));
        walk->has_spared = true;
    } else if (dict_find(&h->spared, inode_of(status).text)) {
        walk->has_spared = true;
    } else if (is_ours(walk, name, status)) {
        count(h, path, name, status);
        if (h->removes)
            unlink(path);
    } else if (!is_bookkeeping(walk->place, name)) {
        strings_push(&h->left, xstrdup(path));
    }
}

/* The lists go last, so that a kill leaves what the next attempt needs. */
void holdings_drop(holdings_t *h, long study) {
    for (int i = 0; i < COUNT_OF(places); i++) {
        walk_t walk = {.holdings = h, .study = study, .place = places[i]};
        char *dir = place_of(h, study, places[i]);
        dir_walk(dir, drop, &walk);
        strings_t lists = find_lists(dir, places[i]);
        for (int k = 0; h->removes && !walk.has_spared && k < lists.count; k++)
            unlink(lists.items[k]);
        if (h->removes)
            rmdir(dir);
        strings_free(&lists);
        free(dir);
    }
}

void holdings_drop_directory(holdings_t *h, const char *dir) {
    dir_walk(dir, count, h);
    if (h->removes)
        dirs_discard(dir);
}
