#include "calc/keep.h"
#include "calc/products.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/files.h"
#include "util/process.h"
#include "util/text.h"

static char *model_dir(const study_dirs_t *s, long model, const char *below) {
    return xprintf("%s/work/%ld/%ld/%s", s->out_dir, s->study, model, below);
}

static char *step_dir(const study_dirs_t *s, task_id_t id, int step) {
    return xprintf("%s/work/%ld/%ld/%s/%d", s->out_dir, s->study, id.at[0],
                   id_text(id_parent(id, s->project->steps[step].per)).text, step);
}

static char *kept_path(const study_dirs_t *s, const char *name) {
    return xprintf("%s/files/%ld/%s", s->out_dir, s->study, name);
}

static char *best_list(const study_dirs_t *s, long model) {
    return xprintf("%s/files/%ld/.best/%ld", s->out_dir, s->study, model);
}

static void remove_and_free(char *path) {
    fs_remove(path);
    free(path);
}

bool products_exist(const study_dirs_t *s, const task_t *step) {
    char *dir = step_dir(s, step->id, step->step);
    bool there = path_is_dir(dir);
    free(dir);
    return there;
}

int products_publish(const study_dirs_t *s, const task_t *step, const char *dir, err_t *err) {
    char *final = step_dir(s, step->id, step->step),
         *draft = xprintf("%s.%s.%d", final, process_host().text, (int)getpid());
    int rc = dir_make(draft, err);
    for (const char **name = step->program->produces; rc == 0 && *name; name++) {
        char *from = path_join(dir, *name), *to = path_join(draft, *name);
        rc = path_exists(from) ? fs_copy(from, to, err) : errf(err, "it did not produce %s", *name);
        free(from);
        free(to);
    }
    /* A worker that was given up for lost may have got there first. */
    if (rc == 0 && rename(draft, final) < 0 && !path_is_dir(final))
        rc = errf(err, "cannot make %s", final);
    remove_and_free(draft);
    free(final);
    return rc;
}

static bool comes_before(const study_dirs_t *s, int step, const task_t *task) {
    level_t level = s->project->steps[step].per;
    if (task->step < 0)
        return task->id.at[level] >= 0;
    return level < task->program->per || (level == task->program->per && step < task->step);
}

int products_fetch(const study_dirs_t *s, const task_t *task, const char *dir, err_t *err) {
    int rc = 0;
    for (int level = 0; level < LEVELS; level++)
        for (int i = 0; rc == 0 && i < s->project->step_count; i++) {
            if ((int)s->project->steps[i].per != level || !comes_before(s, i, task))
                continue;
            char *from = step_dir(s, task->id, i);
            rc = fs_copy(from, dir, err);
            free(from);
        }
    return rc;
}

/* The last step above the task that produces the file, or -1. */
static int producer(const study_dirs_t *s, const task_t *task, const char *name) {
    const program_t *steps = s->project->steps;
    int found = -1;
    for (int i = 0; i < s->project->step_count; i++)
        if (comes_before(s, i, task) && text_index(name, steps[i].produces) >= 0 &&
            (found < 0 || steps[i].per >= steps[found].per))
            found = i;
    return found;
}

int products_read_list(const study_dirs_t *s, const task_t *task, buf_t *text, err_t *err) {
    int step = producer(s, task, task->list);
    if (step < 0)
        return errf(err, "no prepare step produces %s", task->list);
    char *dir = step_dir(s, task->id, step), *path = path_join(dir, task->list);
    buf_t raw = {0};
    int rc = file_read(path, MAX_PROJECT_BYTES, &raw, err);
    text_decode(buf_text(&raw), raw.len, text);
    buf_free(&raw);
    free(dir);
    free(path);
    return rc;
}

/* A bit for each keep_for_t with a rule that matches. A log matches only its own word. */
static unsigned matching_rules(const study_dirs_t *s, const char *name, bool log) {
    unsigned found = 0;
    for (int i = 0; i < s->project->keep.rule_count; i++) {
        const keep_rule_t *rule = &s->project->keep.rules[i];
        for (const char **glob = rule->match; *glob; glob++)
            if (log ? streq(*glob, name) : fnmatch(*glob, name, FNM_PATHNAME) == 0)
                found |= 1U << rule->when;
    }
    return found;
}

bool keep_wants_log(const study_dirs_t *s, const char *name) {
    return matching_rules(s, name, true);
}

static int keep_file(const study_dirs_t *s, const task_t *task, const char *path, const char *name,
                     unsigned rules, bool failed, err_t *err) {
    bool always = rules & 1U << KEEP_ALL || (failed && rules & 1U << KEEP_FAILED);
    if (!always && (failed || !(rules & 1U << KEEP_BEST)))
        return 0;
    buf_t label = {0};
    buf_printf(&label, "%s%s_%s.", always ? "" : "best/", s->project->name, id_text(task->id).text);
    for (; *name; name++)
        buf_printf(&label, strchr("/\n%", *name) ? "%%%02X" : "%c", *name);
    char *to = always ? kept_path(s, label.data) : model_dir(s, task->id.at[0], label.data);
    int rc = fs_copy(path, to, err);
    buf_free(&label);
    free(to);
    return rc;
}

/* A persistent calculator's directory also holds what it wrote for earlier tasks. */
static bool is_the_tasks(const task_t *task, const char *path) {
    struct stat st;
    return stat(path, &st) == 0 && (!task->program->persistent || S_ISDIR(st.st_mode) ||
                                    clock_seconds(st.st_ctim) >= task->began);
}

static int keep_below(const study_dirs_t *s, const task_t *task, const char *dir,
                      const char *prefix, bool failed, err_t *err) {
    strings_t names = {0};
    int rc = 0;
    dir_list(dir, &names);
    for (int i = 0; rc == 0 && i < names.count; i++) {
        char *path = path_join(dir, names.items[i]),
             *name = xprintf("%s%s", prefix, names.items[i]), *deeper = xprintf("%s/", name);
        unsigned rules = matching_rules(s, name, false);
        /* A product is kept once, under the id of the step that made it. */
        if (rules && is_the_tasks(task, path) && producer(s, task, name) < 0)
            rc = keep_file(s, task, path, name, rules, failed, err);
        else if (!rules && path_is_dir(path) && strlen(deeper) < 256)
            rc = keep_below(s, task, path, deeper, failed, err);
        free(path);
        free(name);
        free(deeper);
    }
    strings_free(&names);
    return rc;
}

int keep_task_files(const study_dirs_t *s, const task_t *task, const char *dir, const char *logs,
                    bool failed, err_t *err) {
    static const char *const streams[] = {"stdout", "stderr"};
    if (s->project->keep.rule_count == 0)
        return 0;
    int rc = dir ? keep_below(s, task, dir, "", failed, err) : 0;
    for (int i = 0; rc == 0 && i < COUNT_OF(streams); i++) {
        char *path = path_join(logs, streams[i]);
        rc = keep_file(s, task, path, streams[i], matching_rules(s, streams[i], true), failed, err);
        free(path);
    }
    return rc;
}

void keep_failed_dir(const study_dirs_t *s, const task_t *task, const char *dir) {
    char *root = xprintf("%s/failed/%ld", s->out_dir, s->study),
         *to = path_join(root, id_text(task->id).text);
    err_t ignored;
    bool place = path_is_dir(to);
    /* Workers claim the places without asking each other, by making numbered files. */
    for (int i = 0; !place && i < s->project->keep.failed && (i || dir_make(root, &ignored) == 0);
         i++) {
        char *claim = xprintf("%s/.%d", root, i);
        int fd = open(claim, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        place = fd >= 0;
        fd_close(&fd);
        free(claim);
    }
    if (place) {
        fs_remove(to);
        fs_move(dir, to, &ignored);
    }
    free(root);
    free(to);
}

bool keep_has_file_rules(const study_dirs_t *s) {
    for (int i = 0; i < s->project->keep.rule_count; i++)
        for (const char **glob = s->project->keep.rules[i].match; *glob; glob++)
            if (!streq(*glob, "stdout") && !streq(*glob, "stderr"))
                return true;
    return false;
}

bool keep_has_best_rules(const study_dirs_t *s) {
    for (int i = 0; i < s->project->keep.rule_count; i++)
        if (s->project->keep.rules[i].when == KEEP_BEST)
            return true;
    return false;
}

/* Products go by rename too, so that a kill leaves them whole or absent. Frees the path. */
static void discard(char *path) {
    char *gone = xprintf("%s.gone", path);
    fs_remove(gone);
    rename(path, gone);
    remove_and_free(gone);
    remove_and_free(path);
}

void products_begin_study(const study_dirs_t *s) {
    discard(xprintf("%s/work/%ld", s->out_dir, s->study));
}

void products_end_node(const study_dirs_t *s, task_id_t id) {
    discard(model_dir(s, id.at[0], id_text(id).text));
}

static void promote(const study_dirs_t *s, long model) {
    char *dir = model_dir(s, model, "best"), *list = best_list(s, model);
    strings_t names = {0};
    buf_t text = {0};
    err_t ignored;
    dir_list(dir, &names);
    file_read(list, MAX_TABLE_BYTES, &text, &ignored);
    for (int i = 0; i < names.count; i++)
        buf_printf(&text, "%s\n", names.items[i]);
    if (names.count)
        file_write(list, text.data, text.len, &ignored);
    for (int i = 0; i < names.count; i++) {
        char *from = path_join(dir, names.items[i]), *to = kept_path(s, names.items[i]);
        fs_move(from, to, &ignored);
        free(from);
        free(to);
    }
    strings_free(&names);
    buf_free(&text);
    free(dir);
    free(list);
}

void keep_end_model(const study_dirs_t *s, long model, bool among_best) {
    if (among_best)
        promote(s, model);
    discard(xprintf("%s/work/%ld/%ld", s->out_dir, s->study, model));
}

void keep_evict(const study_dirs_t *s, long model) {
    char *list = best_list(s, model);
    buf_t text = {0};
    err_t ignored;
    file_read(list, MAX_TABLE_BYTES, &text, &ignored);
    for (char *rest = text.data, *name; (name = strsep(&rest, "\n"));)
        if (!strchr(name, '/') && path_stays_inside(name))
            remove_and_free(kept_path(s, name));
    buf_free(&text);
    remove_and_free(list);
}

void keep_tidy(const study_dirs_t *s, bool (*is_finished)(void *, long),
               bool (*is_best)(void *, long), void *context) {
    char *work = xprintf("%s/work/%ld", s->out_dir, s->study), *lists = kept_path(s, ".best"),
         *top = path_parent(work);
    strings_t names = {0};
    dir_list(work, &names);
    for (int i = 0; i < names.count; i++) {
        long model = strtol(names.items[i], NULL, 10);
        if (is_finished(context, model))
            keep_end_model(s, model, is_best(context, model));
    }
    strings_free(&names);
    if (keep_has_best_rules(s))
        dir_list(lists, &names);
    for (int i = 0; i < names.count; i++) {
        long model = strtol(names.items[i], NULL, 10);
        if (is_finished(context, model) && !is_best(context, model))
            keep_evict(s, model);
    }
    strings_free(&names);
    rmdir(work);
    rmdir(top);
    free(work);
    free(lists);
    free(top);
}
