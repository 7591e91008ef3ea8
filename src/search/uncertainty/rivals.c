/* Follows suspects, which are points that may lie in other minima, to the bottom of those. Each is
 * first run as it is, which costs no calculation if only its cheap parameters are new. It descends
 * only if the best model's Jacobian says that this could make it a rival. */
#include <stdlib.h>

#include "linalg/vector.h"
#include "search/uncertainty/methods.h"
#include "search/uncertainty/minima.h"
#include "search/uncertainty/whole.h"

/* In chi-square: a descent begins for a gain of more than the first, and ends at the second. */
static const double WORTH_A_DESCENT = 0.05;
static const double TOLERANCE = 0.02;
/* That Jacobian is not the suspect's own, and may fail to see this share of what it can gain. */
static const double UNSEEN_SHARE = 0.05;
static const double MOSTLY = 0.5;

typedef struct {
    known_model_t lowest;
    descent_t *descent; /* NULL before it begins, and once it has ended */
    int first, count;   /* of its points in the round */
} suspect_t;

typedef struct {
    whole_t whole;
    suspect_t suspects[MAX_SUSPECTS];
    int count;
    int rounds;
} rivals_t;

/* Far above the minimum, the promise must come mostly from the searched parameters. The cheap ones
 * and the scales are at their best there already, so what the Jacobian promises for them is false.
 */
static bool is_promising(const analysis_t *a, const outcome_t *outcome) {
    matrix_t by_searched = a->linear->fit;
    double *shift = vec_new(a->unknowns + by_searched.rows), *change = shift + a->unknowns;
    double gain = analysis_promise(a, outcome, shift), rise = analysis_rise(a, outcome);
    if (a->searched > 0)
        matrix_apply(by_searched, AS_IS, shift, change);
    double share =
        vec_dot(by_searched.rows, change, change) / covariance_mean_rise(a->covariance) / gain;
    free(shift);
    if (rise < HOPELESS_RISE)
        return gain > WORTH_A_DESCENT;
    return share > MOSTLY && rise - gain < fmax(HOPELESS_RISE, UNSEEN_SHARE * rise);
}

static void take_result(rivals_t *r, suspect_t *s, int index) {
    whole_t *w = &r->whole;
    const batch_t *b = &w->batch;
    const outcome_t *outcome = &b->outcomes[index];
    if (!isnan(outcome->objective) && outcome->breach == 0 &&
        (!s->lowest.values || outcome_beats(outcome, &s->lowest.outcome))) {
        space_from_line(&b->context->space, batch_point(b, index), w->values);
        known_model_set(&s->lowest, b->context->project, batch_model(b, index), w->values, outcome);
    }
    evaluation_t evaluation = whole_evaluation(w, outcome);
    if (s->descent)
        descent_tell(s->descent, index - s->first, &evaluation);
    else if (!isnan(evaluation.objective) && is_promising(w->analysis, outcome))
        s->descent = descent_create(&w->function, batch_point(b, index), &evaluation);
}

static void propose(rivals_t *r, suspect_t *s, long left) {
    batch_t *b = &r->whole.batch;
    s->first = b->count;
    if (r->rounds == 0) {
        s->count = b->count < left;
        if (s->count)
            space_to_line(&b->context->space, r->whole.analysis->suspects[s - r->suspects],
                          batch_add(b));
        return;
    }
    s->count = s->descent ? descent_ask(s->descent) : 0;
    if (s->count == 0 || b->count + s->count > left) {
        descent_destroy(s->descent);
        s->descent = NULL;
        s->count = 0;
    }
    for (int k = 0; k < s->count; k++)
        vec_copy(b->dimensions, descent_point(s->descent, k), batch_add(b));
}

static void advance(void *state) {
    rivals_t *r = state;
    batch_t *b = &r->whole.batch;
    suspect_t *end = r->suspects + r->count;
    for (suspect_t *s = r->suspects; s < end; s++)
        for (int k = 0; k < s->count; k++)
            take_result(r, s, s->first + k);
    long left = b->context->allowance - b->first_model - b->count;
    batch_clear(b);
    for (suspect_t *s = r->suspects; s < end; s++)
        propose(r, s, left);
    r->rounds++;
    for (const suspect_t *s = r->suspects; b->count == 0 && s < end; s++)
        if (s->lowest.values)
            minima_add_rival(&b->context->findings, b->context->project, &s->lowest);
}

static void *create(context_t *context, err_t *err) {
    (void)err;
    rivals_t *r = xcalloc(1, sizeof *r);
    whole_init(&r->whole, context, advance);
    analysis_t *a = r->whole.analysis;
    r->whole.function.tolerance = TOLERANCE * covariance_mean_rise(a->covariance);
    r->count = a->suspect_count;
    a->suspect_count = 0;
    return r;
}

static void destroy(void *state) {
    rivals_t *r = state;
    for (suspect_t *s = r->suspects; s < r->suspects + r->count; s++) {
        descent_destroy(s->descent);
        known_model_clear(&s->lowest);
    }
    whole_destroy(state);
}

const method_t rivals_method = {
    .name = "rivals",
    .traits = METHOD_HOLDS_CHEAP | METHOD_FOLLOWS_EDGES,
    .create = create,
    .ask = batch_ask,
    .tell = batch_tell,
    .destroy = destroy,
};
