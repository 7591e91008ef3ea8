#include "cli/provenance.h"

#include <math.h>
#include <stdlib.h>

#include "calc/keep.h"
#include "data/number.h"
#include "dispatch/run_record.h"
#include "report/view.h"
#include "util/clock.h"
#include "util/percent.h"

/* In seconds. A file is copied soon after its task, by the clock of another host perhaps. Once the
 * study's last task has ended, though, the user may be at work at any moment. */
static const double SOON = 5, AT_ONCE = 0.05;
static const double COPIED_BYTES_PER_SECOND = 1e7;

typedef struct {
    store_t *store;
    study_t study;
    bool lacks_lists, is_read;
    project_t *project; /* NULL if it cannot be loaded */
    double last_end;    /* of any task */

    task_id_t id;    /* of the task, or of the node of the step, whose times these are: */
    double from, to; /* between which it has made its files */
} provenance_t;

static void note_end(void *last_end, int rank, double started, double seconds) {
    (void)rank;
    *(double *)last_end = fmax(*(double *)last_end, started + seconds);
}

/* The time of a step that has succeeded is not stored, but it ends before the tasks below it. */
static int note_times(void *context, const task_record_t *task) {
    provenance_t *p = context;
    const result_t *result = task->result;
    if (task->reused || task->rank < 0)
        return 0;
    if (id_compare(task->id, p->id) == 0) {
        p->from = result->started;
        p->to = result->started + result->seconds;
        return 1;
    }
    for (level_t level = LEVEL_MODEL; level < LEVEL_REGION; level++)
        if (id_compare(id_parent(task->id, level), p->id) == 0)
            p->to = fmin(p->to, result->started);
    return 0;
}

static bool is_asked_for(const project_t *project, const char *label_name) {
    char *escaped = xstrndup(label_name, strcspn(label_name, "/"));
    char *name = percent_decode(escaped);
    bool is_asked = false;
    for (int i = 0; project && i < project->keep.rule_count; i++)
        is_asked |= keep_fate(&project->keep.rules[i], name, false) != FATE_DROPPED ||
                    keep_fate(&project->keep.rules[i], name, true) != FATE_DROPPED;
    free(name);
    free(escaped);
    return is_asked;
}

static bool is_of_task(void *context, const held_file_t *file) {
    provenance_t *p = context;
    if (!p->lacks_lists)
        return false;
    err_t ignored;
    if (!p->is_read) {
        p->project = view_project(&(view_t){.store = p->store, .study = &p->study}, &ignored);
        store_each_time(p->store, p->study.id, note_end, &p->last_end, &ignored);
        p->is_read = true;
    }
    if (file->place == LAYOUT_KEPT && !is_asked_for(p->project, file->name))
        return false;

    p->id = file->id;
    p->from = -INFINITY;
    p->to = NAN;
    long model = file->id.at[LEVEL_MODEL];
    store_each_task(p->store, (task_query_t){.study = p->study.id, .from = model, .to = model},
                    note_times, p, &ignored);

    double written = clock_seconds(file->status->st_mtim);
    double copying = (double)file->status->st_size / COPIED_BYTES_PER_SECOND;
    return written >= p->from - SOON && written <= p->to + SOON + copying &&
           written <= p->last_end + AT_ONCE + copying;
}

static bool was_begun_without_lists(store_t *store, long study) {
    buf_t runs = {0};
    err_t ignored;
    int rc = store_get_artefact(store, study, ARTEFACT_RUNS, &runs, &ignored);
    cJSON *first = json_parse(buf_text(&runs), strcspn(buf_text(&runs), "\n"), &ignored);
    bool is_old = rc == 0 && strverscmp(json_get_string(first, "taskfarm", "0"), "0.3") < 0;
    cJSON_Delete(first);
    buf_free(&runs);
    return is_old;
}

void provenance_adopt(store_t *store, long study, holdings_t *holdings) {
    provenance_t p = {.store = store, .lacks_lists = was_begun_without_lists(store, study)};
    err_t ignored;
    if (store_get_study(store, STUDY_BY_ID, number_text((double)study).text, &p.study, &ignored) ==
            0 &&
        p.study.id)
        holdings_adopt(holdings, study, p.study.name, is_of_task, &p);
    project_destroy(p.project);
    study_clear(&p.study);
}
