#include "study/replay.h"

#include <limits.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>

#include "identity/task_key.h"
#include "util/text.h"

enum { DIVERGED = 1 };

/* A model that was proposed during the replay. */
typedef struct proposal {
    struct proposal *next;
    long model;
    value_t values[];
} proposal_t;

typedef struct {
    task_record_t record;
    result_t result;
    bool claimed; /* it has been used, or forgotten */
} earlier_t;

struct replay {
    totals_t *totals;
    const project_t *project;
    search_t *search;
    bool sweep, residuals;
    long asked;
    buf_t finished; /* a bit per model */
    proposal_t *backlog, **tail;
    value_t *values;
    earlier_t *earlier; /* in order of id */
    size_t earlier_count;
    err_t *err; /* while replaying */
    patience_t patience;
};

static size_t values_size(const replay_t *s) {
    return (size_t)s->project->model.parameter_count * sizeof(value_t);
}

static void mark_finished(void *replay, long model) {
    buf_t *bits = &((replay_t *)replay)->finished;
    while (model >= 0 && bits->len <= (size_t)model / 8)
        buf_putc(bits, 0);
    if (model >= 0)
        bits->data[model / 8] = (char)(bits->data[model / 8] | 1 << model % 8);
}

bool replay_was_finished(const replay_t *s, long model) {
    return (size_t)model / 8 < s->finished.len && s->finished.data[model / 8] >> model % 8 & 1;
}

static void tell(replay_t *s, const tree_t *tree, const model_record_t *m) {
    outcome_t outcome = {.objective = m->objective, .noise = m->noise};
    err_t ignored;
    if (s->residuals && m->status == MODEL_OK &&
        score_residuals(tree, m->curves, m->points, &outcome.residuals, &ignored) < 0)
        outcome.objective = NAN;
    search_tell(s->search, m->model, &outcome);
}

static int propose(replay_t *s) {
    ask_t answer;
    while ((answer = search_ask(s->search, s->values, s->err)) == ASK_WAIT &&
           search_fd(s->search) >= 0)
        if (poll(&(struct pollfd){.fd = search_fd(s->search), .events = POLLIN}, 1, 100) == 0 &&
            s->patience.is_over(s->patience.context, s->err))
            return -1;
    if (answer != ASK_MODEL)
        return answer == ASK_ERROR ? -1 : DIVERGED;
    proposal_t *p = *s->tail = xcalloc(1, sizeof *p + values_size(s));
    p->model = s->asked++;
    memcpy(p->values, s->values, values_size(s));
    s->tail = &p->next;
    return 0;
}

static void remove_proposal(replay_t *s, proposal_t **link) {
    proposal_t *p = *link;
    if (!(*link = p->next))
        s->tail = link;
    free(p);
}

static int replay_model(void *replay, const model_record_t *m) {
    replay_t *s = replay;
    int rc = 0;
    while (rc == 0 && s->asked < (s->project->model.reproducible ? m->model + 1 : m->asked))
        rc = propose(s);
    proposal_t **link = &s->backlog;
    while (*link && (*link)->model != m->model)
        link = &(*link)->next;
    if (rc || !*link)
        return rc ? rc : DIVERGED;
    tree_t tree;
    err_t ignored;
    tree_init(&tree, s->project, NULL, m->model, (*link)->values, &ignored);
    if (streq(tree.vars_json, m->parameters))
        tell(s, &tree, m);
    else
        rc = DIVERGED;
    tree_clear(&tree);
    remove_proposal(s, link);
    mark_finished(s, m->model);
    return rc;
}

static int take_earlier(void *replay, const task_record_t *task) {
    replay_t *s = replay;
    s->earlier = xgrow(s->earlier, s->earlier_count, sizeof *s->earlier);
    s->earlier[s->earlier_count] = (earlier_t){*task, result_copy(task->result), false};
    s->earlier[s->earlier_count++].result.seconds = task->result->seconds;
    return 0;
}

/* Reads the tasks of each stretch of unfinished models. */
static int read_earlier(replay_t *s, err_t *err) {
    long end = (long)s->finished.len * 8;
    for (long from = 0, to; from <= end; from = to + 1) {
        for (to = from; to < end && !replay_was_finished(s, to);)
            to++;
        task_query_t query = {.study = s->totals->study.id,
                              .from = from,
                              .to = to == end ? LONG_MAX : to - 1,
                              .whole = true};
        if (query.to >= from && store_each_task(s->totals->store, query, take_earlier, s, err) < 0)
            return -1;
    }
    return 0;
}

/* Models that were under way must be proposed before any more is told, or they would be others. */
static int propose_begun(replay_t *s) {
    long last =
        s->earlier_count && !s->sweep ? s->earlier[s->earlier_count - 1].record.id.at[0] : -1;
    int rc = 0;
    while (rc == 0 && !s->project->model.reproducible && s->asked <= last)
        rc = propose(s);
    return rc < 0 ? -1 : 0;
}

replay_t *replay_open(totals_t *totals, patience_t patience, bool *diverged, err_t *err) {
    const project_t *p = totals->project;
    replay_t *s = xcalloc(1, sizeof *s);
    *s = (replay_t){.totals = totals,
                    .project = p,
                    .sweep = search_is_sweep(p),
                    .residuals = search_needs_residuals(p),
                    .tail = &s->backlog,
                    .err = err,
                    .patience = patience};
    s->values = xcalloc(1, values_size(s));
    s->search = search_create(p, totals->study.slots, err);
    model_query_t query = {.study = totals->study.id,
                           .order = p->model.reproducible ? MODELS_BY_ID : MODELS_BY_SEQUENCE,
                           .curves = s->residuals};
    int rc = !s->search ? -1
             : s->sweep ? store_each_model_id(totals->store, query.study, mark_finished, s, err)
                        : store_each_model(totals->store, query, replay_model, s, err);
    *diverged = rc == DIVERGED;
    if (rc == 0 && read_earlier(s, err) == 0 && propose_begun(s) == 0)
        return s;
    replay_close(s);
    return NULL;
}

void replay_close(replay_t *s) {
    if (!s)
        return;
    while (s->backlog)
        remove_proposal(s, &s->backlog);
    for (size_t i = 0; i < s->earlier_count; i++)
        result_clear(&s->earlier[i].result);
    search_destroy(s->search);
    buf_free(&s->finished);
    free(s->earlier);
    free(s->values);
    free(s);
}

search_t *replay_search(replay_t *s) {
    return s->search;
}

long replay_peek(const replay_t *s) {
    long model = s->backlog ? s->backlog->model : s->asked;
    while (replay_was_finished(s, model))
        model++;
    return model;
}

ask_t replay_next(replay_t *s, long *model, const value_t **values, err_t *err) {
    *values = s->values;
    if (s->backlog) {
        *model = s->backlog->model;
        memcpy(s->values, s->backlog->values, values_size(s));
        remove_proposal(s, &s->backlog);
        return ASK_MODEL;
    }
    long wanted = replay_peek(s), total = s->asked < wanted ? search_total(s->project) : 0;
    if (total && wanted >= total)
        return ASK_DONE;
    ask_t answer;
    while ((answer = search_ask(s->search, s->values, err)) == ASK_MODEL && s->asked++ < wanted)
        continue;
    *model = wanted;
    return answer;
}

void replay_tell(replay_t *s, const tree_t *tree, model_record_t *record) {
    record->sequence = totals_models(s->totals);
    record->asked = s->asked;
    if (!s->sweep)
        tell(s, tree, record);
}

static size_t first_earlier(const replay_t *s, task_id_t id) {
    size_t low = 0, high = s->earlier_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (id_compare(s->earlier[middle].record.id, id) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void forget(replay_t *s, earlier_t *e) {
    e->claimed = true;
    e->record.result = &e->result;
    totals_forget_task(s->totals, &e->record);
}

result_t *replay_earlier_result(replay_t *s, const tree_t *tree, const node_t *node) {
    size_t i = first_earlier(s, node->id);
    if (i == s->earlier_count || s->earlier[i].claimed ||
        id_compare(s->earlier[i].record.id, node->id) != 0)
        return NULL;
    earlier_t *e = &s->earlier[i];
    e->claimed = hash_equal(e->record.key, task_key(tree, node));
    if (e->claimed)
        return &e->result;
    forget(s, e);
    return NULL;
}

void replay_forget_unclaimed(replay_t *s, long model) {
    for (size_t i = first_earlier(s, (task_id_t){{model, -1, -1, -1, -1}});
         i < s->earlier_count && s->earlier[i].record.id.at[0] == model; i++)
        if (!s->earlier[i].claimed)
            forget(s, &s->earlier[i]);
}
