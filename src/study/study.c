#include "study/study.h"

#include <stdlib.h>

#include "calc/products.h"
#include "identity/identity.h"
#include "study/refold.h"
#include "study/rerun.h"
#include "study/upgrade.h"
#include "util/text.h"

/* More names of changed parts would make the message too long for a line. */
enum { SHOWN_CHANGES = 4, MAX_CAUSES = 100 };

/* The arguments of study_begin, which all of its steps need. */
typedef struct {
    const project_t *project;
    store_t *store;
    const study_request_t *request;
    staleness_t *staleness;
    long newest; /* of the studies that have the project's fingerprint; or 0 */
    buf_t *news;
    err_t *err;
} choice_t;

void study_explain_changes(store_t *store, staleness_t *staleness, const project_t *project,
                           long id, buf_t *out) {
    study_t study = {0};
    strings_t names = {0};
    err_t ignored;
    if (store_get_study(store, STUDY_BY_ID, number_text((double)id).text, &study, &ignored) == 0 &&
        study.id)
        identity_changes(study.manifest, project->manifest, &names);
    study_clear(&study);
    bool only_reads_differ = names.count == 0;
    changes_t changes = staleness_of_study(staleness, id);
    for (int i = 0; i < changes.names.count && names.count <= SHOWN_CHANGES; i++)
        strings_add_once(&names, changes.names.items[i]);
    strings_free(&changes.names);

    buf_printf(out, "the project differs from study %ld (", id);
    for (int i = 0; i < names.count && i < SHOWN_CHANGES; i++)
        buf_printf(out, "%s%s", i ? ", " : "", names.items[i]);
    if (names.count > SHOWN_CHANGES)
        buf_puts(out, ", ...");
    buf_puts(out, only_reads_differ ? "; list under 'ignore' what cannot change a result)" : ")");
    strings_free(&names);
}

/* If the news gives no reason for a new study yet, the reason is a change in the project. */
static void announce_new_study(const choice_t *choice, const study_t *latest) {
    if (choice->news->len == 0)
        study_explain_changes(choice->store, choice->staleness, choice->project,
                              choice->newest ? choice->newest : latest->id, choice->news);
    buf_puts(choice->news, ", so this is a new study");
}

/* Gives a new study its cut into regions. It takes that of a study that calculates the same things,
 * since only equal regions can be reused. The caller frees the text; NULL is a failure. */
static char *choose_cut(const choice_t *choice, const char *cut_key) {
    const project_t *project = choice->project;
    study_t similar = {0};
    int rc = 0;
    if (!choice->request->fresh)
        rc = store_get_study(choice->store, STUDY_BY_CUT_KEY, cut_key, &similar, choice->err);

    char *cut = NULL;
    if (rc == 0 && similar.id) {
        cut = xstrdup(similar.cut);
    } else if (rc == 0) {
        long regions = cut_auto(project, choice->request->slots, search_width(project));
        cut = xstrdup(number_text((double)regions).text);
    }
    study_clear(&similar);
    return cut;
}

static long oldest_to_reuse(const choice_t *choice, const study_t *latest, long reuse_from) {
    if (choice->request->fresh)
        return latest->id + 1;
    /* What --fresh has set aside does not come back with the next change. */
    return latest->reuse_from > reuse_from ? latest->reuse_from : reuse_from;
}

static void store_causes(const choice_t *choice, long before, long study) {
    buf_t causes = {0};
    if (choice->request->fresh || choice->request->retry_failed)
        buf_puts(&causes, choice->request->fresh ? "--fresh\n" : "--retry-failed\n");
    changes_t changes = staleness_of_study(choice->staleness, before);
    for (int i = 0; i < changes.names.count && i < MAX_CAUSES; i++)
        buf_printf(&causes, "%s\n", changes.names.items[i]);
    if (causes.len)
        store_put_artefact(choice->store, study, ARTEFACT_CAUSES, &causes);
    strings_free(&changes.names);
    buf_free(&causes);
}

static int store_study_after(const choice_t *choice, const study_t *latest, long reuse_from) {
    const project_t *project = choice->project;
    hash_text_t cut_key = identity_cut_key(project);
    char *cut = choose_cut(choice, cut_key.text);
    if (!cut)
        return -1;
    if (latest->id)
        announce_new_study(choice, latest);

    long id = latest->id + 1;
    study_dirs_t dirs = {.project = project, .out_dir = choice->request->out_dir, .study = id};
    products_begin_study(&dirs);

    hash_text_t fingerprint = hash_text(project->fingerprint);
    buf_t snapshot = {0};
    snapshot_pack(project->snapshot, &snapshot);
    study_t study = {
        .id = id,
        .fingerprint = fingerprint.text,
        .manifest = project->manifest,
        .name = project->name,
        .mode = project->model.mode,
        .maximize = project->model.maximize,
        .reuse_from = oldest_to_reuse(choice, latest, reuse_from),
        .cut_key = cut_key.text,
        .cut = cut,
        .slots = choice->request->slots,
        .snapshot = snapshot.data,
        .snapshot_size = snapshot.len,
    };
    store_put_study(choice->store, &study);
    if (latest->id)
        store_causes(choice, latest->id, id);
    buf_free(&snapshot);
    free(cut);
    return store_flush(choice->store, choice->err);
}

/* Replaces `study` by a new one, which reuses no study that is older than `reuse_from`. */
static int create_study(const choice_t *choice, long reuse_from, study_t *study) {
    study_t latest = {0};
    int rc = store_get_study(choice->store, STUDY_LATEST, NULL, &latest, choice->err);
    if (rc == 0)
        rc = store_study_after(choice, &latest, reuse_from);
    study_clear(&latest);
    if (rc < 0)
        return -1;

    study_clear(study);
    return store_get_study(choice->store, STUDY_LATEST, NULL, study, choice->err);
}

static int forget_failures(const choice_t *choice, study_t *study) {
    tally_t *tally = &study->tally;
    buf_printf(choice->news, "trying %ld failed models again", tally->models[MODEL_FAILED]);
    tally->models[MODEL_FAILED] = 0;
    tally->tasks_failed = 0;
    study->complete = false;
    store_forget_failures(choice->store, study->id);
    return store_flush(choice->store, choice->err);
}

/* Finds the project's own study, in a state that can be replayed. */
static int find_study(choice_t *choice, study_t *study) {
    store_t *store = choice->store;
    if (staleness_find_study(choice->staleness, store, study, &choice->newest, choice->err) < 0)
        return -1;
    long id = study->id;
    if (!id || search_is_sweep(choice->project))
        return 0;
    if (store_drop_after_gap(store, id, choice->err) < 0)
        return -1;
    study_clear(study);
    return store_get_study(store, STUDY_BY_ID, number_text((double)id).text, study, choice->err);
}

static int choose_study(choice_t *choice, study_t *study) {
    if (find_study(choice, study) < 0)
        return -1;
    if (!study->id)
        return create_study(choice, study->reuse_from, study);
    if (choice->request->fresh) {
        buf_puts(choice->news, "--fresh was given");
        return create_study(choice, study->reuse_from, study);
    }

    bool has_failures = study->tally.models[MODEL_FAILED] || study->tally.tasks_failed;
    if (!choice->request->retry_failed || !has_failures)
        return 0;
    if (search_is_sweep(choice->project))
        return forget_failures(choice, study);
    buf_puts(choice->news, "a search takes another path once its failures succeed");
    return create_study(choice, study->reuse_from, study);
}

static int forget_rerun(const choice_t *choice, study_t *study) {
    const study_request_t *request = choice->request;
    if (!request->rerun)
        return 0;
    buf_printf(choice->news, "%scalculating these models again: %s", choice->news->len ? "; " : "",
               request->rerun);
    study_dirs_t dirs = {
        .project = choice->project, .out_dir = request->out_dir, .study = study->id};
    if (rerun_forget(choice->store, &dirs, request->rerun, choice->err) < 0)
        return -1;
    study_clear(study);
    return store_get_study(choice->store, STUDY_BY_ID, number_text((double)dirs.study).text, study,
                           choice->err);
}

replay_t *study_begin(totals_t *totals, const project_t *project, store_t *store,
                      const study_request_t *request, buf_t *news, err_t *err) {
    int upgraded = upgrade_studies(store, project, request->out_dir, UPGRADE_PRODUCTS, err);
    if (upgraded < 0)
        return NULL;
    choice_t choice = {
        .staleness = staleness_open(store, project, err),
        .project = project,
        .store = store,
        .request = request,
        .news = news,
        .err = err,
    };
    study_t study = {0};
    replay_t *replay = NULL;
    bool is_chosen = choice.staleness && choose_study(&choice, &study) == 0 &&
                     forget_rerun(&choice, &study) == 0 &&
                     upgrade_recall_draws(store, study.id, project, err) == 0;
    study_dirs_t dirs = {.project = project, .out_dir = request->out_dir, .study = study.id};
    is_chosen = is_chosen && refold_study(&dirs, store, &study, request->patience, news, err) == 0;
    if (is_chosen)
        staleness_set_aside(choice.staleness, store, study.reuse_from);
    if (is_chosen && totals_open(totals, project, store, request->out_dir, &study, err) == 0 &&
        rerun_warn(totals, err) == 0)
        replay = replay_open(totals, request->slots, request->patience, news, err);
    if (upgraded && !request->fresh)
        buf_printf(
            news,
            "%sthe stored results are of an earlier release, which did not watch what "
            "calculations read; if a module, a library or data have changed since, give --fresh",
            news->len ? "; " : "");
    if (project->model.draws_evenly)
        buf_printf(news, "%s" UPGRADE_EVEN_DRAWS, news->len ? "; " : "");
    totals->retries_failures = request->retry_failed;
    study_clear(&study);
    staleness_close(choice.staleness);
    return replay;
}
