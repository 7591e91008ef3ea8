/* What the commands share: talking to the user, and finding a project and its results. */
#include <stdarg.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "identity/identity.h"
#include "search/search.h"
#include "util/files.h"
#include "util/text.h"

void say(FILE *out, const char *format, ...) {
    char *text = NULL;
    buf_t safe = {0};
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    if (length < 0)
        return;
    text_printable(text, &safe);
    fputs(buf_text(&safe), out);
    fflush(out);
    buf_free(&safe);
    free(text);
}

int complain(int code, const err_t *err) {
    const char *colon = strchr(err->text, ':');
    bool placed = colon && colon[1] >= '0' && colon[1] <= '9';
    say(stderr, "%s%s\n", placed ? "" : "taskfarm: ", err->text);
    return code;
}

project_t *open_project(const options_t *o, project_depth_t depth, err_t *err) {
    const char *path = o->words.items[0];
    if (path_is_dir(path))
        return errp(err, "%s is a directory; name the project file in it", path);
    if (!path_exists(path))
        return errp(
            err, "there is no project file %s; check the path, or write one with 'taskfarm init'",
            path);
    project_t *project = project_load(snapshot_create(path, &o->sets), depth, err);
    if (!project || depth < PROJECT_WHOLE)
        return project;
    if (identity_compute(project, err) == 0 && search_check(project, err) == 0)
        return project;
    project_destroy(project);
    return NULL;
}

char *output_dir(const options_t *o, const project_t *project) {
    return o->out_dir ? path_absolute(o->out_dir)
                      : xprintf("%s/%s.out", project->dir, project->name);
}

static int find_study(results_t *r, const options_t *o, bool whole, err_t *err) {
    if (o->study) {
        if (store_get_study(r->store, STUDY_BY_ID, o->study, &r->study, err) < 0)
            return EXIT_FAILED;
        return r->study.id ? 0
                           : (err_set(err, "there is no study %s in %s; they are numbered from 1",
                                      o->study, r->out_dir),
                              EXIT_USAGE);
    }
    if (whole && store_get_study(r->store, STUDY_BY_FINGERPRINT,
                                 hash_text(r->project->fingerprint).text, &r->study, err) < 0)
        return EXIT_FAILED;
    r->own = r->study.id;
    return r->own || store_get_study(r->store, STUDY_LATEST, NULL, &r->study, err) == 0
               ? 0
               : EXIT_FAILED;
}

int results_open(results_t *r, const options_t *o, bool required) {
    err_t err, fault;
    *r = (results_t){.project = open_project(o, PROJECT_WHOLE, &fault), .study.tally.best = -1};
    /* Results stay readable where the calculator is not installed, or the project is being edited.
     */
    bool whole = r->project;
    if (!whole && !(r->project = open_project(o, PROJECT_NAME, &err)))
        return complain(EXIT_USAGE, &err);
    r->out_dir = output_dir(o, r->project);
    if (store_exists(r->out_dir) && !(r->store = store_open(r->out_dir, false, &err)))
        return complain(EXIT_FAILED, &err);
    int code = r->store ? find_study(r, o, whole, &err) : 0;
    if (code)
        return complain(code, &err);
    r->view = (view_t){r->store, &r->study};
    if (!r->study.id && !whole)
        return complain(EXIT_USAGE, &fault);
    if (!r->study.id && required)
        return err_set(
                   &err,
                   "%s has no results yet; run the project first, or give the -o that the run had",
                   r->out_dir),
               complain(EXIT_FAILED, &err);
    if (r->study.id && !r->own && !o->study)
        say(stderr, "taskfarm: showing the latest study, %ld; %s%.*s\n", r->study.id,
            whole ? "the project as it is now has not been run"
                  : "the project does not load here: ",
            whole ? 0 : (int)strcspn(fault.text, "\n"), fault.text);

    return 0;
}

void results_close(results_t *r) {
    study_clear(&r->study);
    store_close(r->store);
    project_destroy(r->project);
    free(r->out_dir);
}
