#include "identity/untracked.h"

#include <ctype.h>
#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "identity/contents.h"
#include "identity/tracking.h"
#include "store/layout.h"
#include "util/clock.h"
#include "util/dict.h"
#include "util/files.h"
#include "util/text.h"

enum {
    MAX_LOOKS = 10000,       /* at a file or a directory */
    MAX_NAMES_READ = 200000, /* in one directory */
    MAX_OF_A_SERIES = 300,   /* names in one directory that differ only in their digits */
    MAX_LOOKS_PER_DIRECTORY = 2000,
    MAX_NAMED_PATHS = 2000,
    MAX_ROWS_READ = 2000, /* of the model table */
};
/* For slow network disks. */
static const double MAX_SECONDS = 2;

typedef struct {
    const project_t *project;
    dict_t seen; /* by file_id_t */
    strings_t directories;
    strings_t *names;
    int looks, named_paths;
    double end;
} walk_t;

/* Returns whether it is new. */
static bool mark_seen(walk_t *walk, const char *path) {
    bool *seen = dict_enter(&walk->seen, contents_file_id(path).text, sizeof *seen);
    bool is_new = !*seen;
    *seen = true;
    return is_new;
}

static void pass_over_tracked(void *walk, const char *path, tracked_state_t state) {
    (void)state;
    mark_seen(walk, path);
}

static void pass_over(walk_t *walk, const char *name) {
    char *path = path_join(walk->project->dir, name);
    mark_seen(walk, path);
    free(path);
}

static void pass_over_known(walk_t *walk, const char *out_dir) {
    const project_t *project = walk->project;
    tracking_each(project, pass_over_tracked, walk);
    strings_t sources = {0};
    snapshot_sources(project->snapshot, &sources);
    for (int i = 0; i < sources.count; i++)
        pass_over(walk, sources.items[i]);
    strings_free(&sources);
    /* Entry by entry too, since the output directory may be the project's own. */
    pass_over(walk, out_dir);
    for (layout_entry_t entry = 0; entry < LAYOUT_ENTRIES; entry++) {
        char *path = layout_path(out_dir, entry);
        pass_over(walk, path);
        free(path);
    }
}

static bool has_looked_enough(const walk_t *walk) {
    return walk->looks >= MAX_LOOKS || clock_now() > walk->end;
}

static void look_at(walk_t *walk, const char *path) {
    walk->looks++;
    if (!contents_include(path, &walk->project->written) || !mark_seen(walk, path))
        return;
    if (!path_is_dir(path))
        strings_push(walk->names, xstrdup(tracking_name(walk->project, path)));
    else if (*path_base(path) != '.' && !starts_with(path_base(path), "taskfarm."))
        strings_push(&walk->directories, xstrdup(path));
}

static bool is_early_in_series(dict_t *series, const char *name) {
    char shape[NAME_MAX + 1];
    size_t length = 0;
    for (const char *p = name; *p; p++)
        if (!isdigit((unsigned char)*p))
            shape[length++] = *p;
    shape[length] = '\0';
    int *count = dict_enter(series, shape, sizeof *count);
    return ++*count <= MAX_OF_A_SERIES;
}

static void look_into(walk_t *walk, const char *path) {
    DIR *dir = opendir(path);
    if (!dir)
        return;
    dict_t series = {0};
    int last_look = walk->looks + MAX_LOOKS_PER_DIRECTORY;
    for (int i = 0; i < MAX_NAMES_READ && walk->looks < last_look; i++) {
        const struct dirent *entry = readdir(dir);
        if (!entry || has_looked_enough(walk))
            break;
        if (path_is_dot_entry(entry->d_name) || !is_early_in_series(&series, entry->d_name))
            continue;
        char *child = path_join(path, entry->d_name);
        look_at(walk, child);
        free(child);
    }
    dict_clear(&series);
    closedir(dir);
}

/* The system's own trees, directories that are open to all, and those above the project are full
 * of files that change and that no calculator reads. */
static bool is_worth_a_look(const walk_t *walk, const char *path) {
    struct stat st;
    if (starts_with(path, "/proc") || starts_with(path, "/sys") || starts_with(path, "/dev") ||
        stat(path, &st) < 0)
        return false;
    if (!S_ISDIR(st.st_mode))
        return true;
    size_t length = strlen(path);
    const char *project_dir = walk->project->dir;
    bool above = starts_with(project_dir, path) && (length == 1 || project_dir[length] == '/');
    return !above && !(st.st_mode & S_IWOTH);
}

static void look_at_word(walk_t *walk, const char *word) {
    /* What follows {{ project_dir }} or its variable leads outside only by way of "..". */
    const char *up = strstr(word, "/../");
    if (up && word[0] != '/' && word[0] != '.')
        word = up + 1;
    bool leads_outside = word[0] == '/' || starts_with(word, "../");
    if (!leads_outside || walk->named_paths++ >= MAX_NAMED_PATHS)
        return;

    char *joined = path_join(walk->project->dir, word);
    char *path = path_tidy(joined);
    if (is_worth_a_look(walk, path))
        look_at(walk, path);
    free(path);
    free(joined);
}

static void look_at_words(walk_t *walk, const char *text) {
    if (!strchr(text, '/'))
        return;
    look_at_word(walk, text); /* whole, since a path may have spaces */
    char *copy = xstrdup(text);
    for (char *rest = copy; rest;)
        look_at_word(walk, strsep(&rest, " \t\r\n\"'`=:,;<>()|&"));
    free(copy);
}

static void look_at_settings(walk_t *walk, const ynode_t *node) {
    if (node->key && (streq(node->key, "workers") || streq(node->key, "limits")))
        return;
    if (node->kind == Y_SCALAR)
        look_at_words(walk, node->text);
    Y_EACH (child, node)
        look_at_settings(walk, child);
}

static void look_at_template(void *walk, const template_t *template) {
    look_at_words(walk, template_source(template));
}

static void look_at_named_paths(walk_t *walk) {
    const project_t *p = walk->project;
    look_at_settings(walk, p->root);
    for (int i = 0; i < p->scan_count; i++)
        if (i == 0 || p->scans[i].calculator != p->scans[i - 1].calculator)
            program_each_template(p->scans[i].calculator, look_at_template, walk);
    for (int i = 0; i < p->step_count; i++)
        program_each_template(&p->steps[i], look_at_template, walk);

    for (int i = 0; i < p->model.parameter_count; i++) {
        const parameter_t *parameter = &p->model.parameters[i];
        for (size_t row = 0; row < parameter->value_count && row < MAX_ROWS_READ; row++)
            if (parameter->values[row].text)
                look_at_words(walk, parameter->values[row].text);
    }
}

void untracked_find(const project_t *project, const char *out_dir, strings_t *names) {
    walk_t walk = {.project = project, .names = names};
    pass_over_known(&walk, out_dir);
    walk.end = clock_now() + MAX_SECONDS;
    mark_seen(&walk, project->dir);
    look_into(&walk, project->dir);
    look_at_named_paths(&walk);
    for (int i = 0; i < walk.directories.count && !has_looked_enough(&walk); i++)
        look_into(&walk, walk.directories.items[i]);
    strings_free(&walk.directories);
    dict_clear(&walk.seen);
}
