/* Finding the project that the command line names, and its stored results. */
#include <stdlib.h>

#include "cli/cli.h"
#include "identity/identity.h"
#include "search/search.h"
#include "util/files.h"

project_t *open_project(const options_t *options, project_depth_t depth, err_t *err) {
    const char *path = options->words.items[0];
    if (path_is_dir(path))
        return errp(err, "%s is a directory; name the project file in it", path);
    if (!path_exists(path))
        return errp(
            err, "there is no project file %s; check the path, or write one with 'taskfarm init'",
            path);

    project_t *project = project_load(snapshot_create(path, &options->sets), depth, err);
    if (!project || depth < PROJECT_WHOLE)
        return project;

    if (identity_compute(project, err) < 0 || search_check(project, err) < 0) {
        project_destroy(project);
        return NULL;
    }
    return project;
}

char *output_dir(const options_t *options, const project_t *project) {
    if (options->out_dir)
        return path_absolute(options->out_dir);
    return xprintf("%s/%s.out", project->dir, project->name);
}

/* Returns 0, or an exit code after complaining. */
static int find_numbered_study(results_t *r, const char *number) {
    err_t err;
    if (store_get_study(r->store, STUDY_BY_ID, number, &r->study, &err) < 0)
        return complain(EXIT_FAILED, &err);
    if (!r->study.id) {
        err_set(&err, "there is no study %s in %s; they are numbered from 1", number, r->out_dir);
        return complain(EXIT_USAGE, &err);
    }
    return 0;
}

/* Takes the project's own study, or else the latest. Only a whole project has a fingerprint. */
static int find_default_study(results_t *r, bool whole, err_t *err) {
    if (whole && store_get_study(r->store, STUDY_BY_FINGERPRINT,
                                 hash_text(r->project->fingerprint).text, &r->study, err) < 0)
        return -1;

    r->own = r->study.id != 0;
    if (r->own)
        return 0;
    return store_get_study(r->store, STUDY_LATEST, NULL, &r->study, err);
}

/* Opens the store, if there is one, and finds the study. Returns 0, or an exit code after
 * complaining. */
static int open_study(results_t *r, const options_t *options, bool whole) {
    if (!store_exists(r->out_dir))
        return 0;

    err_t err;
    r->store = store_open(r->out_dir, STORE_READ, &err);
    if (!r->store)
        return complain(EXIT_FAILED, &err);

    if (options->study)
        return find_numbered_study(r, options->study);
    if (find_default_study(r, whole, &err) < 0)
        return complain(EXIT_FAILED, &err);
    return 0;
}

static void explain_latest(long study, bool whole, const err_t *load_error) {
    if (whole) {
        say(stderr,
            "taskfarm: showing the latest study, %ld; the project as it is now has not been run\n",
            study);
        return;
    }
    int first_line = (int)strcspn(load_error->text, "\n");
    say(stderr, "taskfarm: showing the latest study, %ld; the project does not load here: %.*s\n",
        study, first_line, load_error->text);
}

int results_open(results_t *r, const options_t *options, bool required) {
    err_t err, load_error;
    *r = (results_t){.study.tally.best = -1};

    /* Results stay readable where the calculator is not installed, or while the project is being
     * edited: its name is enough to find them. */
    r->project = open_project(options, PROJECT_WHOLE, &load_error);
    bool whole = r->project != NULL;
    if (!whole)
        r->project = open_project(options, PROJECT_NAME, &err);
    if (!r->project)
        return complain(EXIT_USAGE, &err);

    r->out_dir = output_dir(options, r->project);
    int code = open_study(r, options, whole);
    if (code != 0)
        return code;
    r->view =
        (view_t){.store = r->store, .study = &r->study, .current = r->own ? r->project : NULL};

    if (r->study.id) {
        if (!r->own && !options->study)
            explain_latest(r->study.id, whole, &load_error);
        return 0;
    }
    if (!whole)
        return complain(EXIT_USAGE, &load_error);
    if (required) {
        err_set(&err,
                "%s has no results yet; run the project first, or give the -o that the run had",
                r->out_dir);
        return complain(EXIT_FAILED, &err);
    }
    return 0;
}

void results_close(results_t *r) {
    study_clear(&r->study);
    store_close(r->store);
    project_destroy(r->project);
    free(r->out_dir);
}
