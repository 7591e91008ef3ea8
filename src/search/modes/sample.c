/* The modes sample and sensitivity, which draw their models as marginal.h says. */
#include <stdlib.h>

#include "design/sampler.h"
#include "linalg/vector.h"
#include "search/marginal.h"
#include "search/method.h"
#include "util/interval.h"
#include "util/text.h"

/* The models that Sobol's indices get without a budget. */
enum { INDEX_MODELS_PER_AXIS = 50, LEAST_INDEX_MODELS = 200, MOST_INDEX_MODELS = 1000 };

/* The size of a design before a polish. More models are likelier to hit the deepest valley. */
enum { MODELS_PER_AXIS = 32 };

static const char *const sample_keys[] = {"sampler", NULL};

typedef struct {
    context_t *context;
    bool with_start; /* model 0 is the start values, and the design follows */
    sampler_t *sampler;
    marginals_t *marginals;
    double *unit;
} sampling_t;

static int sample_check(const project_t *project, err_t *err) {
    int dimensions = space_dimensions(&project->model, SPACE_ALL);
    if (streq(project->model.sampler, "sobol") && dimensions > SOBOL_DIMENSIONS)
        return location_fail(project_model_location(project, "sampler"), err,
                             "Sobol points have at most %d dimensions; write sampler: latin",
                             SOBOL_DIMENSIONS);
    return 0;
}

/* A sample has no end, unless a polish needs one. */
static long sample_population(const project_t *project, int dimensions) {
    if (!project->model.polish)
        return 0;
    return (long)MODELS_PER_AXIS * dimensions;
}

static int sensitivity_check(const project_t *project, err_t *err) {
    if (project->model.polish)
        return location_fail(project_model_location(project, "polish"), err,
                             "mode sensitivity looks for no best model; remove 'polish'");
    return marginal_check_independent(project, err);
}

static long sensitivity_population(const project_t *project, int dimensions) {
    if (project->model.budget)
        return project->model.budget;
    return (long)interval_clamp(INDEX_MODELS_PER_AXIS * dimensions, LEAST_INDEX_MODELS,
                                MOST_INDEX_MODELS);
}

static sampling_t *begin_sampling(context_t *context, bool with_start) {
    const space_t *space = &context->space;
    sampling_t *s = xcalloc(1, sizeof *s);
    *s = (sampling_t){
        .context = context,
        .with_start = with_start,
        .sampler = sampler_create(marginal_sampler(space), space->count,
                                  marginal_block(context->population, with_start), context->rng),
        .marginals = marginals_create(context->project, space),
        .unit = vec_new(space->count),
    };
    return s;
}

static void *sample_create(context_t *context, err_t *err) {
    (void)err;
    return begin_sampling(context, space_has_start(&context->space));
}

static void *sensitivity_create(context_t *context, err_t *err) {
    (void)err;
    return begin_sampling(context, false);
}

static ask_t sample_ask(void *state, long index, value_t *values, err_t *err) {
    sampling_t *s = state;
    const space_t *space = &s->context->space;
    (void)err;
    if (s->context->population && index >= s->context->population)
        return ASK_DONE;
    if (!s->with_start || index > 0) {
        sampler_next(s->sampler, s->unit);
        marginals_draw(s->marginals, s->unit, values);
        return ASK_MODEL;
    }

    space_unit_start(space, s->unit);
    space_from_unit(space, s->unit, values);
    for (int axis = 0; axis < space->count; axis++)
        if (space_parameter(space, axis)->prior.s > 0) /* it may have no bounds */
            values[space->varied[axis]] = space->start[space->varied[axis]];
    return ASK_MODEL;
}

static void sample_destroy(void *state) {
    sampling_t *s = state;
    sampler_destroy(s->sampler);
    marginals_destroy(s->marginals);
    free(s->unit);
    free(s);
}

const method_t sample_method = {
    .name = "sample",
    .traits = METHOD_DRAWS | METHOD_SWEEP | METHOD_NEEDS_BOUNDS | METHOD_VARIES_INTEGERS |
              METHOD_VARIES_CHOICES,
    .own_keys = sample_keys,
    .check = sample_check,
    .population = sample_population,
    .create = sample_create,
    .ask = sample_ask,
    .destroy = sample_destroy,
};

const method_t sensitivity_method = {
    .name = "sensitivity",
    .traits = METHOD_DRAWS | METHOD_FINDS_INDICES | METHOD_SWEEP | METHOD_NEEDS_BOUNDS |
              METHOD_VARIES_INTEGERS | METHOD_VARIES_CHOICES,
    .check = sensitivity_check,
    .population = sensitivity_population,
    .create = sensitivity_create,
    .ask = sample_ask,
    .destroy = sample_destroy,
};
