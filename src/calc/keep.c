#include "calc/keep.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "calc/holdings.h"
#include "calc/output/printout.h"
#include "calc/products.h"
#include "calc/stream.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/percent.h"
#include "util/text.h"

/* The time of modification that a persistent calculator's file gets once its task has ended. A
 * clock that counts whole seconds cannot tell the files of one quick task from those of the next.
 */
enum { SEEN_TIME = 1 };

/* Which kinds of rule match a name. */
typedef struct {
    bool any;
    bool when[KEEP_FAILED + 1]; /* by keep_for_t */
} matches_t;

/* The task whose files are being kept. */
typedef struct {
    const study_dirs_t *dirs;
    const task_t *task;
    bool failed;
    buf_t *names, *printout;
} keeping_t;

static bool matches_glob(const char *glob, const char *name) {
    return fnmatch(glob, name, FNM_PATHNAME) == 0;
}

static matches_t match_rules(const study_dirs_t *dirs, const char *name,
                             bool (*matches)(const char *glob, const char *name)) {
    const keep_spec_t *keep = &dirs->project->keep;
    matches_t found = {0};
    for (int i = 0; i < keep->rule_count; i++) {
        for (const char **glob = keep->rules[i].match; *glob; glob++) {
            if (!matches(*glob, name))
                continue;
            found.any = true;
            found.when[keep->rules[i].when] = true;
        }
    }
    return found;
}

static int count_slashes(const char *path) {
    int count = 0;
    for (const char *p = path; *p; p++)
        count += *p == '/';
    return count;
}

/* Whether the glob has so many parts that it could match something below that directory. */
static bool reaches_below(const char *glob, const char *dir) {
    return count_slashes(glob) > count_slashes(dir);
}

/* A log matches only its own word, so that "*" does not keep it. */
static matches_t match_log(const study_dirs_t *dirs, const char *name) {
    return match_rules(dirs, name, streq);
}

bool keep_wants_log(const study_dirs_t *dirs, const char *name) {
    return match_log(dirs, name).any;
}

static bool ends_name(unsigned char byte) {
    return byte == '/' || byte == '\n';
}

char *keep_path(const study_dirs_t *dirs, task_id_t id, const char *name, bool as_candidate) {
    buf_t label = {0};
    buf_printf(&label, "%s%s_%s.", as_candidate ? CANDIDATES_DIR "/" : "", dirs->project->name,
               id_text(id).text);
    percent_encode(name, ends_name, &label);
    char *path = as_candidate ? dirs_in_model(dirs, id.at[LEVEL_MODEL], label.data)
                              : dirs_kept(dirs, label.data);
    buf_free(&label);
    return path;
}

static fate_t fate_of(matches_t rules, bool failed) {
    if (rules.when[KEEP_ALL] || (failed && rules.when[KEEP_FAILED]))
        return FATE_KEPT;
    return !failed && rules.when[KEEP_BEST] ? FATE_CANDIDATE : FATE_DROPPED;
}

fate_t keep_fate(const keep_rule_t *rule, const char *name, bool failed) {
    bool is_log = streq(name, stream_name(STREAM_OUT)) || streq(name, stream_name(STREAM_ERR));
    matches_t found = {0};
    for (const char **glob = rule->match; *glob; glob++)
        if (is_log ? streq(*glob, name) : matches_glob(*glob, name))
            found.when[rule->when] = true;
    return fate_of(found, failed);
}

static int keep_file(const keeping_t *keeping, const char *path, const char *name, matches_t rules,
                     err_t *err) {
    fate_t fate = fate_of(rules, keeping->failed);
    if (fate == FATE_DROPPED)
        return 0;
    percent_encode(name, ends_name, keeping->names);
    buf_putc(keeping->names, '\n');
    char *to = keep_path(keeping->dirs, keeping->task->id, name, fate == FATE_CANDIDATE);
    int rc = fs_copy(path, to, err);
    if (rc == 0 && keeping->printout)
        printout_add_kept(keeping->printout, name, to);
    free(to);
    return rc;
}

static bool belongs_to_task(const keeping_t *keeping, const char *path, const char *name) {
    const task_t *task = keeping->task;
    struct stat st;
    if (stat(path, &st) < 0)
        return false;

    /* A persistent calculator's directory also holds what it wrote for earlier tasks. */
    bool may_be_older = task->program->persistent && !S_ISDIR(st.st_mode);
    if (may_be_older && (clock_seconds(st.st_ctim) < task->began || st.st_mtime == SEEN_TIME))
        return false;

    /* A product is kept once, under the id of the step that made it. */
    return !products_include(keeping->dirs, task, name);
}

static void mark_as_seen(const char *path) {
    struct stat st;
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = SEEN_TIME}};
    if (lstat(path, &st) == 0 && S_ISREG(st.st_mode) && st.st_nlink == 1)
        utimensat(AT_FDCWD, path, times, 0);
}

/* `prefix` is the path of `dir` within the task's directory: empty, or ending in a slash. */
static int keep_below(const keeping_t *keeping, const char *dir, const char *prefix, err_t *err) {
    strings_t entries = {0};
    dir_list(dir, &entries);

    int rc = 0;
    for (int i = 0; rc == 0 && i < entries.count; i++) {
        char *path = path_join(dir, entries.items[i]);
        char *name = xprintf("%s%s", prefix, entries.items[i]);
        matches_t rules = match_rules(keeping->dirs, name, matches_glob);
        if (rules.any) {
            bool belongs = belongs_to_task(keeping, path, name);
            if (belongs)
                rc = keep_file(keeping, path, name, rules, err);
            if (belongs && keeping->task->program->persistent)
                mark_as_seen(path);
        } else if (match_rules(keeping->dirs, name, reaches_below).any && path_is_dir(path)) {
            char *deeper = xprintf("%s/", name);
            rc = keep_below(keeping, path, deeper, err);
            free(deeper);
        }
        free(path);
        free(name);
    }
    strings_free(&entries);
    return rc;
}

int keep_task_files(const study_dirs_t *dirs, const task_t *task, const char *dir, const char *logs,
                    bool failed, buf_t *names, buf_t *printout, err_t *err) {
    if (dirs->project->keep.rule_count == 0)
        return 0;

    keeping_t keeping = {
        .dirs = dirs, .task = task, .failed = failed, .names = names, .printout = printout};
    if (dir && keep_below(&keeping, dir, "", err) < 0)
        return -1;

    for (stream_t stream = STREAM_OUT; stream < STREAMS; stream++) {
        const char *name = stream_name(stream);
        char *path = path_join(logs, name);
        int rc = keep_file(&keeping, path, name, match_log(dirs, name), err);
        free(path);
        if (rc < 0)
            return -1;
    }
    return 0;
}

/* Workers share out a limited number of places without asking each other, by making numbered files.
 */
static bool claim_place(const char *root, int places) {
    err_t ignored;
    if (places <= 0 || dir_make(root, &ignored) < 0)
        return false;

    for (int i = 0; i < places; i++) {
        char *claim = xprintf("%s/.%d", root, i);
        int fd = open(claim, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        free(claim);
        if (fd >= 0) {
            close(fd);
            return true;
        }
    }
    return false;
}

void keep_failed_dir(const study_dirs_t *dirs, const task_t *task, const char *dir) {
    char *root = dirs_study(dirs, LAYOUT_FAILED);
    char *to = path_join(root, id_text(task->id).text);

    bool has_place = path_is_dir(to); /* from a failure in an earlier run */
    if (has_place || claim_place(root, dirs->project->keep.failed)) {
        err_t ignored;
        fs_remove(to);
        fs_move(dir, to, &ignored);
        holdings_note_failed(to);
    }
    free(root);
    free(to);
}

bool keep_has_file_rules(const study_dirs_t *dirs) {
    const keep_spec_t *keep = &dirs->project->keep;
    for (int i = 0; i < keep->rule_count; i++)
        for (const char **glob = keep->rules[i].match; *glob; glob++)
            if (!streq(*glob, stream_name(STREAM_OUT)) && !streq(*glob, stream_name(STREAM_ERR)))
                return true;
    return false;
}

bool keep_has_best_rules(const study_dirs_t *dirs) {
    const keep_spec_t *keep = &dirs->project->keep;
    for (int i = 0; i < keep->rule_count; i++)
        if (keep->rules[i].when == KEEP_BEST)
            return true;
    return false;
}

static char *list_path(const study_dirs_t *dirs, long model) {
    char name[sizeof BEST_LISTS_DIR "/-9223372036854775808"];
    snprintf(name, sizeof name, BEST_LISTS_DIR "/%ld", model);
    return dirs_kept(dirs, name);
}

static void add_to_list(const study_dirs_t *dirs, long model, const strings_t *names) {
    char *list = list_path(dirs, model);
    buf_t text = {0};
    err_t ignored;
    file_read(list, MAX_TABLE_BYTES, &text, &ignored);
    for (int i = 0; i < names->count; i++)
        buf_printf(&text, "%s\n", names->items[i]);
    file_write(list, text.data, text.len, &ignored);
    buf_free(&text);
    free(list);
}

/* The names are listed before the files move, so that a kill leaves no file that nothing evicts. */
static void promote(const study_dirs_t *dirs, long model) {
    char *candidates = dirs_in_model(dirs, model, CANDIDATES_DIR);
    strings_t names = {0};
    dir_list(candidates, &names);
    if (names.count)
        add_to_list(dirs, model, &names);

    for (int i = 0; i < names.count; i++) {
        char *from = path_join(candidates, names.items[i]);
        char *to = dirs_kept(dirs, names.items[i]);
        err_t ignored;
        fs_move(from, to, &ignored);
        free(from);
        free(to);
    }
    strings_free(&names);
    free(candidates);
}

void keep_end_model(const study_dirs_t *dirs, long model, bool among_best) {
    if (among_best)
        promote(dirs, model);

    char *work = dirs_model(dirs, model);
    dirs_discard(work);
    free(work);
}

void keep_evict(const study_dirs_t *dirs, long model) {
    char *list = list_path(dirs, model);
    buf_t text = {0};
    err_t ignored;
    file_read(list, MAX_TABLE_BYTES, &text, &ignored);

    char *rest = text.data;
    while (rest) {
        const char *name = strsep(&rest, "\n");
        /* A damaged list must not remove anything but a kept file. */
        if (strchr(name, '/') || !path_stays_inside(name))
            continue;
        char *path = dirs_kept(dirs, name);
        fs_remove(path);
        free(path);
    }

    fs_remove(list);
    buf_free(&text);
    free(list);
}

void keep_tidy_spanning(const study_dirs_t *dirs) {
    char *spanning = dirs_spanning(dirs->out_dir, 0);
    fs_remove(spanning);
    free(spanning);
}

void keep_tidy(const study_dirs_t *dirs, bool (*is_finished)(void *, long),
               bool (*is_best)(void *, long), void *context) {
    char *work = dirs_study(dirs, LAYOUT_WORK);
    strings_t models = {0};
    dir_list(work, &models);
    for (int i = 0; i < models.count; i++) {
        long model = strtol(models.items[i], NULL, 10);
        if (is_finished(context, model))
            keep_end_model(dirs, model, is_best(context, model));
    }
    strings_free(&models);

    char *lists = dirs_kept(dirs, BEST_LISTS_DIR);
    if (keep_has_best_rules(dirs))
        dir_list(lists, &models);
    for (int i = 0; i < models.count; i++) {
        long model = strtol(models.items[i], NULL, 10);
        if (is_finished(context, model) && !is_best(context, model))
            keep_evict(dirs, model);
    }
    strings_free(&models);
    free(lists);

    /* These go only if they are empty. */
    char *all_work = path_parent(work);
    rmdir(work);
    rmdir(all_work);
    free(all_work);
    free(work);
}
