#include "study/rerun.h"

#include "calc/linker.h"
#include "data/ranges.h"
#include "search/search.h"

int rerun_check(const project_t *project, const char *models, err_t *err) {
    if (!search_is_sweep(project))
        return errf(err, "--rerun is for a sweep, since a search's later models depend on each "
                         "result; use --retry-failed or --fresh");
    long total = search_total(project);
    range_t range;
    while (total && ranges_next(&models, &range))
        if (range.last >= total)
            return errf(err, "--rerun names model %ld, but the models are numbered from 0 to %ld",
                        range.last, total - 1);
    return 0;
}

int rerun_forget(store_t *store, const study_dirs_t *dirs, const char *models, err_t *err) {
    buf_t all = {0};
    int rc = store_get_artefact(store, dirs->study, RERUN_ARTEFACT, &all, err);
    buf_printf(&all, "%s,", models);
    store_put_artefact(store, dirs->study, RERUN_ARTEFACT, &all);
    buf_free(&all);
    if (rc < 0 || store_flush(store, err) < 0)
        return -1;

    range_t range;
    for (const char *rest = models; ranges_next(&rest, &range);)
        if (store_drop_models(store, dirs->study, range.first, range.last, err) < 0)
            return -1;
    linker_forget(dirs, ranges_have, models);
    return 0;
}

int rerun_warn(totals_t *totals, err_t *err) {
    enum { MAX_NAMED = 50 };
    buf_t models = {0};
    int rc = store_doubted_models(totals->store, totals->study.id, MAX_NAMED, &models, err);
    bool is_sweep = search_is_sweep(totals->project);
    if (models.len)
        strings_push(&totals->warnings,
                     xprintf("this study has results that --rerun has set aside in another; give "
                             "%s%s to calculate them again",
                             is_sweep ? "--rerun " : "--fresh", is_sweep ? models.data : ""));
    buf_free(&models);
    return rc;
}
