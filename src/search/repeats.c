#include "search/repeats.h"

#include <gsl/gsl_statistics_double.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "data/json.h"

enum { MOST_MODELS = 64, FEWEST_MODELS = 12, MAX_CANDIDATES = 8, BUDGET_FOR_ONE_LOOK = 20 };
enum { MODELS_OF_A_FIT = 8 };
/* Of the budget, or without one of the models so far. */
static const double SHARE = 0.2;

/* Each run lies this share further on the way to a distant model. That changes no smooth objective,
 * but keeps the calculation from being reused, and gives replicas new seeds. */
static const double NUDGE = 1e-11;
/* A change of this share of all that the search has gained is noise. */
static const double NOISE = 1e-6;

typedef struct {
    value_t *values;
    double sum;
    int runs;
} candidate_t;

typedef enum { LOOKING, CHOOSING, MEASURING, FINISHED } phase_t;

typedef struct {
    context_t *context;
    leaders_t *leaders;
    leader_t luckiest, distant;
    phase_t phase;
    long allowance;
    candidate_t candidates[MAX_CANDIDATES]; /* the first `count` are still in the race */
    int count;
    long per_halving;
    long asked, told, round_end;
    known_model_t draws[MOST_MODELS]; /* of the winner; or the one look, if there are no more */
    int draw_count;
    double look;
    arena_t arena;
} repeats_t;

bool repeats_expect_chance(const project_t *project) {
    bool expects = project->model.noise > 0;
    for (const scan_t *scan = project->scans; scan < project->scans + project->scan_count; scan++)
        expects |= scan->usage.seed;
    return expects;
}

static bool shows_chance(const project_t *project) {
    bool shows = repeats_expect_chance(project);
    for (const scan_t *scan = project->scans; scan < project->scans + project->scan_count; scan++)
        shows |= scan->calculator->uses.all || !scan->calculator->reuse;
    return shows;
}

static long most_models(const project_t *project) {
    return search_has_residuals(project) ? MODELS_OF_A_FIT : MOST_MODELS;
}

long repeats_reserve(const project_t *project, long models) {
    return shows_chance(project) ? (long)fmin((double)most_models(project), SHARE * (double)models)
                                 : models >= BUDGET_FOR_ONE_LOOK;
}

static value_t *copy_values(repeats_t *r, const value_t *values) {
    size_t size = (size_t)r->context->project->model.parameter_count * sizeof *values;
    return arena_own(&r->arena, xmemdup(values, size));
}

static void *create(context_t *context, err_t *err) {
    (void)err;
    repeats_t *r = xcalloc(1, sizeof *r);
    leaders_t *leaders = &context->findings.leaders;
    leaders->draws = leaders->lost = 0;
    *r = (repeats_t){.context = context,
                     .leaders = leaders,
                     .luckiest = leaders->items[0],
                     .distant = leaders->first_worst,
                     .count = 1,
                     .round_end = 1,
                     .look = NAN};
    r->candidates[0].values = copy_values(r, context->space.start);
    double wanted = context->allowance < LONG_MAX
                        ? MOST_MODELS
                        : fmax(FEWEST_MODELS, SHARE * (double)context->first_model);
    r->allowance =
        (long)fmin(fmin(wanted, (double)most_models(context->project)), (double)context->allowance);
    return r;
}

static void destroy(void *state) {
    repeats_t *r = state;
    for (int i = 0; i < r->draw_count; i++)
        known_model_clear(&r->draws[i]);
    arena_clear(&r->arena);
    free(r);
}

/* Where noise hides the slope, the best models lie scattered around the minimum. */
static void add_centre(repeats_t *r, int of) {
    const space_t *space = &r->context->space;
    if (space->count == 0 || of > r->leaders->count)
        return;
    double *sum = arena_calloc(&r->arena, 2 * (size_t)space->count, sizeof *sum),
           *line = sum + space->count;
    for (int i = 0; i < of; i++) {
        space_to_line(space, r->leaders->items[i].values, line);
        for (int axis = 0; axis < space->count; axis++)
            sum[axis] += line[axis] / of;
    }
    value_t *values = r->candidates[r->count++].values = copy_values(r, r->luckiest.values);
    space_from_line(space, sum, values);
}

/* Half of the models go into the choice, and each halving gets the same number. */
static void gather_candidates(repeats_t *r) {
    long models = (r->allowance - r->asked) / 2;
    int wanted = MAX_CANDIDATES;
    while (wanted > 1 && wanted * log2(wanted) > (double)models)
        wanted /= 2;
    r->per_halving = wanted > 1 ? (long)((double)models / log2(wanted)) : 0;
    for (int of = LEADERS; of >= LEADERS / 4 && r->count < wanted / 2 + 1 && r->count < wanted;
         of /= 2)
        add_centre(r, of);
    for (int i = 1; r->count < wanted && i < r->leaders->count; i++)
        r->candidates[r->count++].values = copy_values(r, r->leaders->items[i].values);
}

static double mean_of(const candidate_t *candidate) {
    return candidate->runs ? candidate->sum / candidate->runs : INFINITY;
}

static void drop_worse_half(repeats_t *r) {
    for (int i = 1; i < r->count; i++) {
        candidate_t moved = r->candidates[i];
        int at = i;
        for (; at > 0 && mean_of(&moved) < mean_of(&r->candidates[at - 1]); at--)
            r->candidates[at] = r->candidates[at - 1];
        r->candidates[at] = moved;
    }
    r->count = (r->count + 1) / 2;
}

/* The run that is nearest to the mean stands for them all. */
static void conclude(repeats_t *r) {
    double objectives[MOST_MODELS];
    for (int i = 0; i < r->draw_count; i++)
        objectives[i] = r->draws[i].outcome.objective;
    leaders_t *result = r->leaders;
    result->draws = r->draw_count;
    result->mean = gsl_stats_mean(objectives, 1, (size_t)r->draw_count);
    result->scatter = r->draw_count > 1 ? gsl_stats_sd(objectives, 1, (size_t)r->draw_count) : NAN;

    const known_model_t *nearest = r->draws;
    for (int i = 1; i < r->draw_count; i++)
        if (fabs(objectives[i] - result->mean) < fabs(nearest->outcome.objective - result->mean))
            nearest = &r->draws[i];
    known_model_set(&r->context->findings.best, r->context->project, nearest->model,
                    nearest->values, &nearest->outcome);
}

static void advance(repeats_t *r) {
    if (r->phase == LOOKING) {
        bool is_noisy = fabs(r->look - r->luckiest.objective) >
                        NOISE * (r->distant.objective - r->luckiest.objective);
        r->leaders->has_looked = true;
        if (!is_noisy) {
            r->phase = FINISHED;
            return;
        }
        if (!search_has_residuals(r->context->project))
            gather_candidates(r);
    } else if (r->phase == CHOOSING) {
        drop_worse_half(r);
    }

    if (r->phase == MEASURING || r->asked == r->allowance) {
        r->phase = FINISHED;
        conclude(r);
    } else if (r->count > 1) {
        r->phase = CHOOSING;
        r->round_end += r->per_halving / r->count * r->count;
    } else {
        r->phase = MEASURING;
        r->round_end = r->allowance;
    }
}

static ask_t ask(void *state, long index, value_t *values, err_t *err) {
    (void)err;
    repeats_t *r = state;
    if (r->phase != FINISHED && r->told == r->round_end)
        advance(r);
    if (r->phase == FINISHED)
        return ASK_DONE;
    if (r->asked == r->round_end)
        return ASK_WAIT;

    const space_t *space = &r->context->space;
    memcpy(values, r->candidates[index % r->count].values,
           (size_t)space->model->parameter_count * sizeof *values);
    for (int axis = 0; axis < space->count; axis++) {
        double *number = &values[space->varied[axis]].number;
        *number +=
            NUDGE * (double)(index + 1) * (r->distant.values[space->varied[axis]].number - *number);
    }
    r->asked++;
    return ASK_MODEL;
}

/* The look counts only if no other run of the winner succeeds, since it was of another point. */
static void take(repeats_t *r, long index, const value_t *values, const outcome_t *outcome) {
    bool is_lost = isnan(outcome->objective) || (outcome->gave_up && r->phase != CHOOSING);
    r->leaders->lost += is_lost && r->phase == MEASURING;
    if (is_lost)
        return;
    if (r->phase == LOOKING)
        r->look = outcome->objective;
    if (r->phase != MEASURING) {
        r->candidates[index % r->count].sum += outcome->objective;
        r->candidates[index % r->count].runs++;
    }
    if (r->phase == CHOOSING)
        return;
    if (r->draw_count == 1 && r->draws[0].model == r->context->first_model)
        r->draw_count = 0;
    known_model_set(&r->draws[r->draw_count++], r->context->project,
                    r->context->first_model + index, values, outcome);
}

/* After a limit it is not asked again, so the last result concludes it. */
static void tell(void *state, long index, const value_t *values, outcome_t *outcome) {
    repeats_t *r = state;
    take(r, index, values, outcome);
    if (++r->told == r->allowance)
        advance(r);
}

const method_t repeats_method = {
    .name = "repeats",
    .population = method_one_at_a_time,
    .create = create,
    .ask = ask,
    .tell = tell,
    .destroy = destroy,
};

void repeats_report(const project_t *project, const leaders_t *found, buf_t *out) {
    bool is_unchecked = found->count > 0 && !found->has_looked && repeats_expect_chance(project) &&
                        !search_has_residuals(project);
    if (is_unchecked)
        json_put_raw(out, "mean", "{\"runs\":0}");
    if (found->draws == 0)
        return;
    json_put_raw(out, "mean", "{");
    json_put_number(out, "objective", project->model.maximize ? -found->mean : found->mean);
    json_put_number(out, "error", found->scatter / sqrt(found->draws));
    json_put_number(out, "scatter", found->scatter);
    json_put_long(out, "runs", found->draws);
    json_put_long(out, "failed", found->lost);
    buf_putc(out, '}');
}
