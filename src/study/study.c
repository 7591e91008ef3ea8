#include "study/study.h"

#include <stdlib.h>

#include "calc/products.h"
#include "identity/identity.h"
#include "util/text.h"

enum { SHOWN_CHANGES = 4 };

char *study_limits(const project_t *p) {
    return xprintf("%ld %ld %s", p->limits.models, p->limits.tasks,
                   number_text(p->limits.target).text);
}

bool study_is_complete(const study_t *study, const project_t *p) {
    char *limits = study_limits(p);
    bool complete = study->complete && (!*study->limits || streq(study->limits, limits));
    free(limits);
    return complete;
}

static void explain_change(const study_t *latest, const project_t *p, buf_t *news) {
    strings_t names = {0};
    identity_changes(latest->manifest, p->manifest, &names);
    buf_printf(news, "the project differs from study %ld (", latest->id);
    for (int i = 0; i < names.count && i < SHOWN_CHANGES; i++)
        buf_printf(news, "%s%s", i ? ", " : "", names.items[i]);
    buf_printf(news, "%s)", names.count > SHOWN_CHANGES ? ", ..." : "");
    strings_free(&names);
}

static int create(const project_t *p, store_t *store, const study_request_t *request,
                  long reuse_from, study_t *study, buf_t *news, err_t *err) {
    study_t latest = {0}, kin = {0};
    buf_t snapshot = {0};
    hash_text_t key = identity_cut_key(p), fingerprint = hash_text(p->fingerprint);
    int rc = store_get_study(store, STUDY_LATEST, NULL, &latest, err);
    if (rc == 0 && !request->fresh)
        rc = store_get_study(store, STUDY_BY_CUT_KEY, key.text, &kin, err);
    if (rc == 0) {
        number_text_t cut = number_text((double)cut_auto(p, request->slots, search_width(p)));
        if (latest.id && news->len == 0)
            explain_change(&latest, p, news);
        if (latest.id)
            buf_printf(news, ", so this is a new study%s",
                       request->fresh ? "" : "; equal calculations are reused");
        /* What --fresh has set aside does not come back with the next change. */
        reuse_from = latest.reuse_from > reuse_from ? latest.reuse_from : reuse_from;
        products_begin_study(&(study_dirs_t){p, request->out_dir, latest.id + 1});
        snapshot_pack(p->snapshot, &snapshot);
        store_put_study(store, &(study_t){.id = latest.id + 1,
                                          .fingerprint = fingerprint.text,
                                          .manifest = p->manifest,
                                          .name = p->name,
                                          .mode = p->model.mode,
                                          .maximize = p->model.maximize,
                                          .reuse_from = request->fresh ? latest.id + 1 : reuse_from,
                                          .cut_key = key.text,
                                          .cut = kin.id ? kin.cut : cut.text,
                                          .slots = request->slots,
                                          .snapshot = snapshot.data,
                                          .snapshot_size = snapshot.len});
        study_clear(study);
        rc = store_flush(store, err) < 0 ? -1
                                         : store_get_study(store, STUDY_LATEST, NULL, study, err);
    }
    study_clear(&latest);
    study_clear(&kin);
    buf_free(&snapshot);
    return rc;
}

static int choose(const project_t *p, store_t *store, const study_request_t *request,
                  study_t *study, buf_t *news, err_t *err) {
    if (store_get_study(store, STUDY_BY_FINGERPRINT, hash_text(p->fingerprint).text, study, err) <
        0)
        return -1;
    tally_t *t = &study->tally;
    bool retry = request->retry_failed && (t->models[MODEL_FAILED] || t->tasks_failed),
         repair = retry && search_is_sweep(p);
    if (request->fresh && study->id)
        buf_puts(news, "--fresh was given");
    else if (retry && !repair)
        buf_puts(news, "a search takes another path once its failures succeed");
    if (request->fresh || !study->id || (retry && !repair))
        return create(p, store, request, study->reuse_from, study, news, err);
    if (!repair)
        return 0;
    buf_printf(news, "trying %ld failed models again", t->models[MODEL_FAILED]);
    t->models[MODEL_FAILED] = t->tasks_failed = 0;
    study->complete = false;
    store_forget_failures(store, study->id);
    return store_flush(store, err);
}

replay_t *study_begin(totals_t *totals, const project_t *p, store_t *store,
                      const study_request_t *request, buf_t *news, err_t *err) {
    study_t study = {0};
    replay_t *replay = NULL;
    bool diverged = false;
    if (choose(p, store, request, &study, news, err) == 0 &&
        totals_open(totals, p, store, request->out_dir, &study, err) == 0)
        replay = replay_open(totals, request->patience, &diverged, err);
    if (diverged) {
        long reuse_from = totals->study.reuse_from;
        buf_printf(news, "the search no longer proposes the models of study %ld", totals->study.id);
        totals_clear(totals);
        if (create(p, store, request, reuse_from, &study, news, err) == 0 &&
            totals_open(totals, p, store, request->out_dir, &study, err) == 0)
            replay = replay_open(totals, request->patience, &diverged, err);
    }
    study_clear(&study);
    return replay;
}
