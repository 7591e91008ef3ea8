/* Finding the project that the command line names, and its stored results. */
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/running.h"
#include "identity/identity.h"
#include "load/unversioned.h"
#include "search/search.h"
#include "store/layout.h"
#include "store/ownership.h"
#include "study/study.h"
#include "study/upgrade.h"
#include "util/files.h"
#include "util/remedy.h"
#include "util/text.h"

project_t *open_project(const options_t *options, project_depth_t depth, err_t *err) {
    const char *path = options->words.items[0];
    if (path_is_dir(path))
        return errp(err,
                    names_output_dir(options)
                        ? "%s is an output directory, and this needs the project file"
                        : "%s is a directory; name the project file in it",
                    path);
    if (streq(path_base(path), layout_name(LAYOUT_STORE)))
        return errp(err, "%s is the store; name the output directory that it is in", path);
    if (remedy_check_reach(path, err) < 0)
        return NULL;
    char *with_extension = xprintf("%s.yaml", path);
    bool lacks_extension = !path_exists(path) && path_exists(with_extension);
    free(with_extension);
    if (lacks_extension)
        return errp(err, "there is no project file %s; did you mean %s.yaml?", path, path);
    if (!path_exists(path))
        return errp(
            err, "there is no project file %s; check the path, or write one with 'taskfarm init'",
            path);

    project_t *project = project_load(snapshot_create(path, &options->sets), depth, err);
    if (!project || depth < PROJECT_WHOLE)
        return project;

    if (identity_compute(project, err) < 0 || unversioned_check(project, err) < 0 ||
        search_check(project, err) < 0) {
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

bool names_output_dir(const options_t *options) {
    const char *path = options->words.items[0];
    return path_is_dir(path) && (store_exists(path) || ownership_has_run(path));
}

/* Returns 0, or an exit code after complaining. */
static int find_numbered_study(results_t *r, const char *number) {
    err_t err;
    if (store_get_study(r->store, STUDY_BY_ID, number, &r->study, &err) < 0)
        return complain(EXIT_FAILED, &err);
    if (!r->study.id) {
        err_set(&err,
                "there is no study %s in %s; they are numbered from 1, and 'taskfarm studies' "
                "lists them",
                number, r->out_dir);
        return complain(EXIT_USAGE, &err);
    }
    return 0;
}

static void explain_latest(const results_t *r, staleness_t *staleness, long newest) {
    buf_t changes = {0};
    study_explain_changes(r->store, staleness, r->project, newest ? newest : r->study.id, &changes);
    say(stderr,
        "taskfarm: showing the latest study, %ld; the project as it is now has not been run, and "
        "%s\n",
        r->study.id, changes.data + strlen("the project "));
    buf_free(&changes);
}

/* Takes the project's own study, or else the latest. Only a whole project has a fingerprint. */
static int find_default_study(results_t *r, bool whole, err_t *err) {
    if (!whole)
        return store_get_study(r->store, STUDY_LATEST, NULL, &r->study, err);
    if (upgrade_studies(r->store, r->project, r->out_dir, UPGRADE_STUDIES, err) < 0)
        return -1;
    staleness_t *staleness = staleness_open(r->store, r->project, err);
    long newest = 0;
    int rc = staleness ? staleness_find_study(staleness, r->store, &r->study, &newest, err) : -1;
    r->own = r->study.id != 0;
    if (rc == 0 && !r->own)
        rc = store_get_study(r->store, STUDY_LATEST, NULL, &r->study, err);
    if (rc == 0 && !r->own && r->study.id)
        explain_latest(r, staleness, newest);
    staleness_close(staleness);
    return rc;
}

/* The study that ran last, whose outputs the directory has; or else the latest. */
static int find_last_run(results_t *r, err_t *err) {
    number_text_t last = number_text((double)running_last_study(r->out_dir));
    if (store_get_study(r->store, STUDY_BY_ID, last.text, &r->study, err) < 0)
        return -1;
    return r->study.id ? 0 : store_get_study(r->store, STUDY_LATEST, NULL, &r->study, err);
}

/* Opens the store, if there is one, and finds the study. Returns 0, or an exit code after
 * complaining. */
static int open_study(results_t *r, const options_t *options, bool whole) {
    err_t err;
    char *path = layout_path(r->out_dir, LAYOUT_STORE);
    int rc = remedy_check_reach(path, &err);
    free(path);
    if (rc < 0)
        return complain(EXIT_FAILED, &err);
    if (!store_exists(r->out_dir))
        return 0;

    r->store = store_open(r->out_dir, STORE_READ, &err);
    if (!r->store)
        return complain(EXIT_FAILED, &err);

    if (options->study)
        return find_numbered_study(r, options->study);
    if (!r->project)
        return find_last_run(r, &err) < 0 ? complain(EXIT_FAILED, &err) : 0;
    if (find_default_study(r, whole, &err) < 0)
        return complain(EXIT_FAILED, &err);
    return 0;
}

static void explain_load_error(long study, const err_t *load_error) {
    int first_line = (int)strcspn(load_error->text, "\n");
    say(stderr, "taskfarm: showing the latest study, %ld; the project does not load here: %.*s\n",
        study, first_line, load_error->text);
}

static int open_directory(results_t *r, const options_t *options, bool required) {
    err_t err;
    if (options->out_dir || options->sets.count) {
        err_set(&err, "-o and --set go with a project file; for another study, give --study");
        return complain(EXIT_USAGE, &err);
    }
    r->out_dir = path_absolute(options->words.items[0]);
    int code = open_study(r, options, false);
    r->view = (view_t){.store = r->store, .study = &r->study};
    if (code != 0 || r->study.id || !required)
        return code;
    err_set(&err, "%s has no results yet", r->out_dir);
    return complain(EXIT_FAILED, &err);
}

int results_open(results_t *r, const options_t *options, bool required) {
    err_t err, load_error;
    *r = (results_t){.study.tally.best = -1};
    if (names_output_dir(options))
        return open_directory(r, options, required);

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
        if (!whole && !options->study)
            explain_load_error(r->study.id, &load_error);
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

int with_output_dir(const options_t *options, int (*command)(const options_t *, const char *)) {
    if (names_output_dir(options))
        return command(options, options->words.items[0]);

    err_t err;
    project_t *project = open_project(options, PROJECT_NAME, &err);
    if (!project)
        return complain(EXIT_USAGE, &err);
    char *out_dir = output_dir(options, project);
    project_destroy(project);
    int code = command(options, out_dir);
    free(out_dir);
    return code;
}
