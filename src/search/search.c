/* The driver that all modes share: numbering, the order of results, and the polish. */
#include "search/search.h"

#include <gsl/gsl_errno.h>
#include <math.h>
#include <stdlib.h>

#include "search/method.h"
#include "util/text.h"

static const method_t *const methods[] = {
    &single_method,  &grid_method,  &table_method, &sample_method,        &swarm_method,
    &genetic_method, &cmaes_method, &local_method, &least_squares_method, &external_method};

/* A model that the method has not heard about. */
typedef struct pending {
    struct pending *next;
    long model;
    bool finished;
    outcome_t outcome;
    value_t values[];
} pending_t;

struct search {
    context_t context;
    const method_t *method;
    void *state;
    bool sweep, done, polishing;
    long asked, first; /* `first` is the present method's first model */
    pending_t *pending, **tail;
    value_t *best;
    double best_objective;
    long best_model, last_void; /* the latter had no objective */
};

static const method_t *method_of(const project_t *p) {
    for (int i = 0; i < COUNT_OF(methods); i++)
        if (streq(methods[i]->name, p->model.mode))
            return methods[i];
    return NULL;
}

static int dimensions(const project_t *p, bool continuous) {
    space_t space;
    space_init(&space, &p->model, NULL, continuous);
    int count = space.count;
    space_clear(&space);
    return count;
}

static int check_parameters(const project_t *p, const method_t *m, err_t *err) {
    for (const parameter_t *q = p->model.parameters;
         q && q < p->model.parameters + p->model.parameter_count; q++) {
        bool range = q->kind == PARAMETER_RANGE && q->min < q->max;
        if (q->kind == PARAMETER_CHOICE && q->value_count > 1 && !(m->traits & METHOD_CHOICES))
            return location_fail(q->location, err,
                                 "mode %s cannot choose among 'values'; use genetic or swarm, or "
                                 "make '%s' a constant",
                                 m->name, q->name);
        if (range && q->integer && !(m->traits & METHOD_INTEGERS))
            return location_fail(q->location, err,
                                 "mode %s cannot vary an integer; use cmaes, genetic or swarm, or "
                                 "make '%s' a constant",
                                 m->name, q->name);
        if (range && m->traits & METHOD_BOUNDS && !isfinite(q->max - q->min))
            return location_fail(
                q->location, err,
                "mode %s needs 'min' and 'max' for '%s'; add them, or use local or "
                "least-squares, which need only 'start'",
                m->name, q->name);
    }
    return 0;
}

static int check_keys(const project_t *p, const method_t *m, err_t *err) {
    static const char *const only_for[][2] = {{"file", "table"},       {"format", "table"},
                                              {"skip", "table"},       {"after", "table"},
                                              {"delimiter", "table"},  {"decimal", "table"},
                                              {"command", "external"}, {"sampler", "sample"}};
    for (int i = 0; i < COUNT_OF(only_for); i++)
        if (ynode_get(p->model.node, only_for[i][0]) && !streq(m->name, only_for[i][1]))
            return location_fail(project_model_location(p, only_for[i][0]), err,
                                 "'%s' is for mode %s, not %s; write mode: %s, or remove it",
                                 only_for[i][0], only_for[i][1], m->name, only_for[i][1]);
    return 0;
}

static int check_objective(const project_t *p, err_t *err) {
    const output_spec_t *out = &p->scans[0].calculator->output;
    bool needed = !search_is_sweep(p) || !isnan(p->limits.target);
    if (!needed || p->measured || p->model.objective || out->kind == OUTPUT_JSON ||
        out->kind == OUTPUT_NUMBER || out->pattern_count == 1)
        return 0;
    return location_fail(
        project_model_location(p, "mode"), err,
        "there is no objective to improve; add a measured scan, an output with one value, or "
        "model.objective");
}

int search_check(const project_t *p, err_t *err) {
    const method_t *m = method_of(p);
    if (!m) {
        const char *names[COUNT_OF(methods) + 1] = {0};
        for (int i = 0; i < COUNT_OF(methods); i++)
            names[i] = methods[i]->name;
        return location_fail(project_model_location(p, "mode"), err, "there is no mode '%s'; %s",
                             p->model.mode, text_hint(p->model.mode, names).text);
    }
    if (check_keys(p, m, err) < 0 || check_parameters(p, m, err) < 0 ||
        (m->check && m->check(p, err) < 0) || check_objective(p, err) < 0)
        return -1;
    if ((!(m->traits & METHOD_SWEEP) || m == &sample_method) && dimensions(p, false) == 0)
        return location_fail(
            project_model_location(p, "parameters"), err,
            "mode %s has nothing to vary; give a parameter a 'start', or 'min' and 'max'", m->name);
    if (p->model.polish && dimensions(p, true) == 0)
        return location_fail(project_model_location(p, "polish"), err,
                             "there is no real-valued parameter to polish; remove 'polish'");
    return 0;
}

bool search_is_sweep(const project_t *p) {
    return method_of(p)->traits & METHOD_SWEEP && !p->model.polish;
}

static const method_t *polisher(const project_t *p) {
    err_t ignored;
    return least_squares_method.check(p, &ignored) == 0 ? &least_squares_method : &local_method;
}

bool search_needs_residuals(const project_t *p) {
    return method_of(p)->traits & METHOD_RESIDUALS ||
           (p->model.polish && polisher(p)->traits & METHOD_RESIDUALS);
}

bool search_may_repeat(const project_t *p) {
    const method_t *m = method_of(p);
    return p->model.polish || (m == &grid_method ? grid_may_repeat(p) : m != &single_method);
}

static long population_of(const project_t *p, const method_t *m, int count, bool own) {
    bool fixed = m->traits & METHOD_SWEEP && m != &sample_method;
    return own && p->model.population && !fixed ? p->model.population : m->population(p, count);
}

long search_total(const project_t *p) {
    return search_is_sweep(p) ? population_of(p, method_of(p), dimensions(p, false), true) : 0;
}

long search_width(const project_t *p) {
    const method_t *m = method_of(p);
    int count = dimensions(p, false);
    long width = m->traits & METHOD_RESIDUALS ? count
                 : m == &local_method         ? 1
                                              : population_of(p, m, count, true);
    return width ? width : 1000000;
}

bool search_can_run_steadily(const project_t *p) {
    return method_of(p)->traits & METHOD_STEADY;
}

bool search_has_fixed_width(const project_t *p) {
    return method_of(p)->traits & METHOD_LOCAL;
}

static int begin(search_t *s, const method_t *m, const value_t *start, err_t *err) {
    context_t *c = &s->context;
    space_clear(&c->space);
    space_init(&c->space, &c->project->model, start, s->polishing);
    c->population = population_of(c->project, m, c->space.count, !s->polishing);
    c->fd = -1;
    err_set(&c->reason,
            m->traits & METHOD_SWEEP ? "all models are done" : "the search has converged");
    s->method = m;
    s->first = s->asked;
    s->state = m->create ? m->create(c, err) : c;
    return s->state ? 0 : -1;
}

search_t *search_create(const project_t *p, long slots, err_t *err) {
    search_t *s = xcalloc(1, sizeof *s);
    gsl_set_error_handler_off();
    *s = (search_t){.context = {.project = p,
                                .slots = slots,
                                .reproducible = p->model.reproducible,
                                .rng = gsl_rng_alloc(gsl_rng_mt19937)},
                    .sweep = search_is_sweep(p),
                    .tail = &s->pending,
                    .best = xcalloc((size_t)p->model.parameter_count, sizeof(value_t)),
                    .best_objective = INFINITY,
                    .last_void = -1};
    gsl_rng_set(s->context.rng, (unsigned long)p->model.seed);
    if (begin(s, method_of(p), NULL, err) == 0)
        return s;
    search_destroy(s);
    return NULL;
}

static void end_method(search_t *s) {
    if (s->state && s->method->destroy)
        s->method->destroy(s->state);
    s->state = NULL;
    s->context.fd = -1;
}

static void drop(search_t *s, pending_t **link) {
    pending_t *p = *link;
    if (!(*link = p->next))
        s->tail = link;
    residuals_clear(&p->outcome.residuals);
    free(p);
}

void search_destroy(search_t *s) {
    if (!s)
        return;
    end_method(s);
    while (s->pending)
        drop(s, &s->pending);
    space_clear(&s->context.space);
    gsl_rng_free(s->context.rng);
    buf_free(&s->context.fit);
    free(s->best);
    free(s);
}

static size_t values_size(const search_t *s) {
    return (size_t)s->context.project->model.parameter_count * sizeof(value_t);
}

static void deliver(search_t *s, pending_t **link) {
    pending_t *p = *link;
    if (p->outcome.objective < s->best_objective ||
        (p->outcome.objective == s->best_objective && p->model < s->best_model)) {
        s->best_objective = p->outcome.objective;
        s->best_model = p->model;
        memcpy(s->best, p->values, values_size(s));
    }
    if (isnan(p->outcome.objective) && p->model > s->last_void)
        s->last_void = p->model;
    if (s->method->tell)
        s->method->tell(s->state, p->model - s->first, p->values, &p->outcome);
    drop(s, link);
}

void search_tell(search_t *s, long model, outcome_t *outcome) {
    pending_t **link = &s->pending;
    while (*link && (*link)->model != model)
        link = &(*link)->next;
    if (!*link) {
        residuals_clear(&outcome->residuals);
        return;
    }
    (*link)->outcome = *outcome;
    (*link)->outcome.objective *= s->context.project->model.maximize ? -1 : 1;
    (*link)->finished = true;
    outcome->residuals = (residuals_t){0};
    if (!s->context.reproducible || !s->method->tell)
        deliver(s, link);
}

static void remember(search_t *s, const value_t *values) {
    pending_t *p = xcalloc(1, sizeof *p + values_size(s));
    p->model = s->asked;
    memcpy(p->values, values, values_size(s));
    *s->tail = p;
    s->tail = &p->next;
}

/* A local method knows where the bounds are, but cannot follow the edge of a constraint. */
static void end_search(search_t *s) {
    bool local = s->method == &local_method || s->method == &least_squares_method;
    s->done = true;
    if (!local || s->context.gave_up || s->last_void < s->first ||
        s->asked - s->last_void > 2L * s->context.space.count + 4)
        return;
    buf_cut(&s->context.fit, 0);
    err_set(&s->context.reason, "the search has ended beside models that fail or break a "
                                "constraint, and better ones may lie "
                                "along that edge; write it as 'min' or 'max', or use cmaes");
}

ask_t search_ask(search_t *s, value_t *values, err_t *err) {
    while (!s->done) {
        ask_t answer = s->method->ask(s->state, s->asked - s->first, values, err);
        if (answer == ASK_MODEL && !s->sweep)
            remember(s, values);
        s->asked += answer == ASK_MODEL;
        if (answer == ASK_MODEL || answer == ASK_ERROR)
            return answer;
        /* While an external program is thinking, telling it more would depend on timing. */
        if (s->context.fd < 0 && s->pending && s->pending->finished)
            deliver(s, &s->pending);
        else if (answer == ASK_WAIT || s->pending)
            return ASK_WAIT;
        else if (s->context.project->model.polish && !s->polishing && isfinite(s->best_objective)) {
            end_method(s);
            s->polishing = true;
            if (begin(s, polisher(s->context.project), s->best, err) < 0)
                return ASK_ERROR;
        } else
            end_search(s);
    }
    return ASK_DONE;
}

int search_fd(const search_t *s) {
    return s->context.fd;
}

const char *search_reason(const search_t *s) {
    return s->context.reason.text;
}

bool search_succeeded(const search_t *s) {
    return !s->context.gave_up || s->polishing;
}

const char *search_fit(const search_t *s) {
    return buf_text(&s->context.fit);
}
