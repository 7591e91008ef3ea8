/* taskfarm clean: removing older studies. */
#include <limits.h>
#include <stdlib.h>

#include "calc/checkpoint/archive.h"
#include "cli/cli.h"
#include "cli/provenance.h"
#include "cli/running.h"
#include "data/ranges.h"
#include "data/units.h"
#include "identity/inputs.h"
#include "identity/tracking.h"
#include "store/lease.h"
#include "store/prune.h"
#include "study/staleness.h"
#include "study/upgrade.h"
#include "util/dir.h"

enum { SHOWN_FILES = 5 };

typedef struct {
    buf_t kept, gone; /* numbers with commas between them */
    long latest;
    double row_bytes; /* that removing them frees */
    /* Unfinished work may go on from the checkpoints of this study and later ones. */
    long first_with_checkpoints;
} choice_t;

/* The next run starts the successor of an outdated study, which may go on from its work. */
static int note_work(store_t *store, long id, bool is_outdated, choice_t *choice, err_t *err) {
    study_t study;
    int rc = store_get_study(store, STUDY_BY_ID, number_text((double)id).text, &study, err);
    if (rc == 0 && (!study.complete || is_outdated) &&
        study.reuse_from < choice->first_with_checkpoints)
        choice->first_with_checkpoints = study.reuse_from;
    study_clear(&study);
    return rc;
}

/* Marks the latest study of each project, since rival models share an output directory. */
static int mark_latest_of_names(store_t *store, const long *ids, long count, bool *stays,
                                err_t *err) {
    dict_t names = {0};
    int rc = 0;
    for (long i = count - 1; rc == 0 && i >= 0; i--) {
        study_t study;
        rc = store_get_study(store, STUDY_BY_ID, number_text((double)ids[i]).text, &study, err);
        stays[i] = rc == 0 && dict_add(&names, study.name);
        study_clear(&study);
    }
    dict_clear(&names);
    return rc;
}

/* The outputs are those of the study that ran last, so that stays too. So does the latest with the
 * project's fingerprint, which may be its own under a batch job's variables and not under these. */
static int choose(const results_t *results, long keep, choice_t *choice, err_t *err) {
    long last_run = running_last_study(results->out_dir);
    buf_t list = {0};
    study_t like = {0};
    int rc = store_get_study(results->store, STUDY_BY_FINGERPRINT,
                             hash_text(results->project->fingerprint).text, &like, err);
    long by_fingerprint = results->own ? 0 : like.id;
    study_clear(&like);
    if (rc == 0)
        rc = store_list_studies(results->store, &list, err);
    const long *ids = (const long *)list.data;
    long count = (long)(list.len / sizeof *ids);
    bool *is_latest = xcalloc((size_t)count + 1, sizeof *is_latest);
    if (rc == 0)
        rc = mark_latest_of_names(results->store, ids, count, is_latest, err);
    for (long i = 0; rc == 0 && i < count; i++) {
        bool stays = is_latest[i] || i >= count - keep || ids[i] == last_run ||
                     ids[i] == by_fingerprint || ids[i] == results->study.id;
        buf_t *to = stays ? &choice->kept : &choice->gone;
        buf_printf(to, "%s%ld", to->len ? "," : "", ids[i]);
        choice->latest = ids[i];
        if (stays)
            rc = note_work(results->store, ids[i], !results->own && i == count - 1, choice, err);
    }
    free(is_latest);
    buf_free(&list);
    return rc;
}

static bool is_kept(const choice_t *choice, long study) {
    return ranges_have(choice->kept.data, study);
}

typedef struct {
    const project_t *project;
    holdings_t *files;
} sparing_t;

static void spare_declared(void *files, const char *path, tracked_state_t state) {
    (void)state;
    holdings_spare_input(files, path);
}

static void spare_read(void *context, const read_t *item) {
    const sparing_t *s = context;
    bool is_file = item->kind == READ_FILE || item->kind == READ_CONTENTS;
    char *path = is_file ? input_path(s->project, item->name) : NULL;
    if (path)
        holdings_spare_input(s->files, path);
    free(path);
}

/* Files of studies that the store no longer has are among them, so a killed clean is completed. */
static int find_files(const results_t *r, const choice_t *choice, holdings_t *files, err_t *err) {
    staleness_t *reads = staleness_open(r->store, r->project, err);
    if (!reads)
        return -1;
    tracking_each(r->project, spare_declared, files);
    for (long study = 1; study <= choice->latest; study++) {
        if (is_kept(choice, study)) {
            holdings_spare(files, study);
            staleness_each_read(reads, study, spare_read, &(sparing_t){r->project, files});
        } else {
            holdings_read_lists(files, study);
        }
    }
    staleness_close(reads);

    for (long study = 1; study <= choice->latest; study++)
        if (!is_kept(choice, study))
            provenance_adopt(r->store, study, files);
    return 0;
}

/* A checkpoint serves any study that comes to the same calculation. */
static void drop_checkpoints(const choice_t *choice, holdings_t *files) {
    char *all = archive_path(files->out_dir, NULL);
    strings_t names = {0};
    dir_list(all, &names);
    for (int i = 0; i < names.count; i++) {
        char *home = archive_path(files->out_dir, names.items[i]);
        long study = archive_find(home, LONG_MAX, NULL).study;
        if (!is_kept(choice, study) && study < choice->first_with_checkpoints)
            holdings_drop_directory(files, home);
        free(home);
    }
    strings_free(&names);
    free(all);
}

static void drop_files(const choice_t *choice, holdings_t *files) {
    for (long study = choice->latest; study >= 1; study--)
        if (!is_kept(choice, study))
            holdings_drop(files, study);
    drop_checkpoints(choice, files);
}

/* The rows tell whose the files are, and so go only when that has been written down. */
static int remove_studies(results_t *r, choice_t *choice, holdings_t *files, err_t *err) {
    study_t latest = {0};
    int rc = store_get_study(r->store, STUDY_LATEST, NULL, &latest, err);
    if (rc == 0 && latest.id != choice->latest)
        rc = errf(err, "a run has begun a new study meanwhile; give the command again");
    study_clear(&latest);
    if (rc < 0 || upgrade_studies(r->store, r->project, r->out_dir, UPGRADE_PRODUCTS, err) < 0)
        return -1;
    if (find_files(r, choice, files, err) < 0 ||
        store_prune(r->store, buf_text(&choice->gone), &choice->row_bytes, err) < 0)
        return -1;
    drop_files(choice, files);
    return 0;
}

static int remove_under_lease(results_t *r, choice_t *choice, holdings_t *files, err_t *err) {
    store_close(r->store);
    lease_t *lease = lease_take(r->out_dir, &(lease_terms_t){""}, NULL, err);
    r->store = lease ? store_open(r->out_dir, STORE_WRITE, err) : NULL;
    int rc = r->store ? remove_studies(r, choice, files, err) : -1;
    store_close(r->store);
    r->store = NULL;
    lease_release(lease);
    return rc;
}

static const char *noun(const buf_t *studies) {
    return strchr(buf_text(studies), ',') ? "studies" : "study";
}

static void list_files(const strings_t *paths, const char *reason) {
    if (paths->count)
        say(stdout, "these files stay, since %s:\n", reason);
    for (int i = 0; i < paths->count && i < SHOWN_FILES; i++)
        say(stdout, "  %s\n", paths->items[i]);
    if (paths->count > SHOWN_FILES)
        say(stdout, "  and %d more\n", paths->count - SHOWN_FILES);
}

static void tell(const choice_t *choice, const holdings_t *files) {
    size_text_t size = units_size_text(choice->row_bytes + files->bytes);
    const buf_t *gone = &choice->gone;
    if (gone->len && files->removes)
        say(stdout, "removed %s %s, and freed about %s\n", noun(gone), gone->data, size.text);
    else if (gone->len)
        say(stdout, "removing %s %s would free about %s; --yes does so\n", noun(gone), gone->data,
            size.text);
    else if (files->bytes > 0)
        say(stdout,
            files->removes ? "removed %s that earlier studies had left\n"
                           : "earlier studies have left %s; --yes removes that\n",
            size.text);
    else
        say(stdout, "there is nothing to remove\n");
    say(stdout, "kept: %s %s\n", noun(&choice->kept), buf_text(&choice->kept));

    list_files(&files->used, "a kept study or the project reads them");
    list_files(&files->left, "they may be yours");
}

static int clean(results_t *r, const options_t *options, err_t *err) {
    choice_t choice = {.first_with_checkpoints = LONG_MAX};
    holdings_t files = {.out_dir = r->out_dir, .removes = options->yes};
    int rc = choose(r, options->keep ? options->keep : 1, &choice, err);
    if (rc == 0 && options->yes) {
        rc = remove_under_lease(r, &choice, &files, err);
    } else if (rc == 0) {
        rc = store_prune_bytes(r->store, buf_text(&choice.gone), &choice.row_bytes, err);
        if (rc == 0 && (rc = find_files(r, &choice, &files, err)) == 0)
            drop_files(&choice, &files);
    }
    if (rc == 0)
        tell(&choice, &files);
    holdings_clear(&files);
    buf_free(&choice.kept);
    buf_free(&choice.gone);
    return rc;
}

/* Only a project that loads tells which study is its own. */
int command_clean(const options_t *options) {
    err_t err;
    project_t *project = open_project(options, PROJECT_WHOLE, &err);
    if (!project)
        return complain(EXIT_USAGE, &err);
    project_destroy(project);

    results_t results;
    int code = results_open(&results, options, true);
    if (code == 0 && clean(&results, options, &err) < 0)
        code = complain(EXIT_FAILED, &err);
    results_close(&results);
    return code;
}
