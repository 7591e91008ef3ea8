/* Mode single: one model, of the start values. */
#include "search/method.h"

static long single_population(const project_t *project, int dimensions) {
    (void)project;
    (void)dimensions;
    return 1;
}

static bool single_may_repeat(const project_t *project) {
    (void)project;
    return false;
}

static ask_t single_ask(void *state, long index, value_t *values, err_t *err) {
    const context_t *context = state;
    (void)err;
    if (index > 0)
        return ASK_DONE;
    space_start_values(&context->space, values);
    return ASK_MODEL;
}

const method_t single_method = {
    .name = "single",
    .traits = METHOD_SWEEP | METHOD_LISTED | METHOD_VARIES_INTEGERS | METHOD_VARIES_CHOICES,
    .population = single_population,
    .may_repeat = single_may_repeat,
    .ask = single_ask,
};
