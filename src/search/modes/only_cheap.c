/* Stands in for any search whose parameters are all cheap: one model, to which they are fitted. */
#include <math.h>

#include "search/method.h"

static long only_cheap_population(const project_t *project, int dimensions) {
    (void)project;
    (void)dimensions;
    return 1;
}

static ask_t only_cheap_ask(void *state, long index, value_t *values, err_t *err) {
    const context_t *context = state;
    (void)err;
    if (index > 0)
        return ASK_DONE;
    space_start_values(&context->space, values);
    return ASK_MODEL;
}

static void only_cheap_tell(void *state, long index, const value_t *values, outcome_t *outcome) {
    context_t *context = state;
    (void)index;
    (void)values;
    context->gave_up = isnan(outcome->objective);
    if (context->gave_up)
        err_set(&context->reason, "the only model that had to be calculated gave no objective");
}

const method_t only_cheap_method = {
    .name = "only cheap parameters",
    .traits = METHOD_LISTED | METHOD_FOLLOWS_EDGES,
    .population = only_cheap_population,
    .ask = only_cheap_ask,
    .tell = only_cheap_tell,
};
