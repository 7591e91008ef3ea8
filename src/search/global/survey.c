#include "search/global/survey.h"

#include <gsl/gsl_randist.h>
#include <gsl/gsl_statistics_double.h>
#include <stdlib.h>

#include "linalg/vector.h"
#include "solve/cloud.h"

enum { MOST_EMULATED = 10 };
/* More members know more, but an emulator takes the cube of their number. */
enum { CAPACITY = 80, PLAIN_CAPACITY = 256 };
/* The length of every axis, without emulators. */
static const double PLAIN_LENGTH = 0.4;
/* Members that are nearer than this many lengths add nothing but rounding. */
static const double TOO_NEAR = 0.08;
/* See emulator_t. A larger one is quicker where the first lead is right, and a smaller one heeds
 * weaker hints; so they take turns. */
static const double LEAST_VARIANCES[] = {5e-3, 1e-3};
enum { FIRST_TUNING_STEPS = 8, MOST_TUNING_STEPS = 4 };

/* The search for a guess: the best few candidates have so many children, so many times. Each is one
 * evaluation of every emulator. */
enum { PARENTS = 8, CHILDREN = 32, BEST_MEMBERS = 5 };
enum { GENERATIONS = 6 };
/* A child moves by a length times a power of ten down to this. */
static const double FINEST_MOVE = -1.5;
static const double LONGEST_MOVE = 0.5;
/* Guesses of one round stay this share of their own doubt apart. */
static const double APART = 0.5;
/* Of the views, by a guess that heeds only some. */
static const double HEEDED_SHARE = 0.3;
/* What lying beside a failure adds to the surprise. */
static const double BARREN_SURPRISE = 1e4;

static int dimensions(const survey_t *s) {
    return s->field->dimensions;
}

static void init_emulators(survey_t *s) {
    double least_variance = LEAST_VARIANCES[s->resets % COUNT_OF(LEAST_VARIANCES)];
    for (int view = 0; view < VIEW_COUNT; view++)
        s->emulators[view] = emulator_make(dimensions(s), s->is_nominal, least_variance);
}

static void clear_emulators(survey_t *s) {
    for (int view = 0; view < VIEW_COUNT; view++)
        emulator_clear(&s->emulators[view]);
}

void survey_init(survey_t *s, field_t *field) {
    size_t n = (size_t)field->dimensions;
    *s = (survey_t){.field = field, .is_emulated = n <= MOST_EMULATED};
    s->capacity = s->is_emulated ? CAPACITY : (int)fmax(PLAIN_CAPACITY, 4 * field->dimensions);
    s->members = arena_calloc(&s->arena, (size_t)s->capacity + 1, sizeof *s->members);
    s->leads = arena_calloc(&s->arena, PARENTS * n, sizeof(double));
    s->lengths = arena_calloc(&s->arena, n, sizeof(double));
    s->aim = arena_calloc(&s->arena, n, sizeof(double));
    s->is_nominal = arena_calloc(&s->arena, n, sizeof(bool));
    for (int axis = 0; axis < field->dimensions; axis++)
        s->is_nominal[axis] =
            space_parameter(&field->context->space, axis)->kind == PARAMETER_CHOICE;
    init_emulators(s);
}

static void remove_member(survey_t *s, int index) {
    member_t *m = &s->members[index];
    free(m->x);
    free(m->differences);
    outcome_clear(&m->outcome);
    *m = s->members[--s->count];
}

void survey_reset(survey_t *s, bool keeps_designs) {
    for (int i = s->count - 1; i >= 0; i--) {
        s->members[i].is_inherited = true;
        if (!keeps_designs || !s->members[i].is_of_design)
            remove_member(s, i);
    }
    clear_emulators(s);
    s->resets++;
    s->lineage++;
    s->unfitted = s->count;
    s->lead_count = 0;
    s->has_aimed = false;
    init_emulators(s);
}

void survey_clear(survey_t *s) {
    while (s->count > 0)
        remove_member(s, 0);
    clear_emulators(s);
    arena_clear(&s->arena);
    views_destroy(s->views);
}

double survey_length(const survey_t *s, int axis) {
    if (!s->is_emulated)
        return PLAIN_LENGTH;
    return fmin(product_kernel_length(&s->emulators[0].gp, axis), LONGEST_MOVE);
}

/* Removes the worse of the nearest two, if they are within so many lengths. The later of the two is
 * `first` or comes after it. */
static void thin_out(survey_t *s, int first, double within) {
    double *lengths = xcalloc((size_t)dimensions(s), sizeof *lengths);
    for (int axis = 0; axis < dimensions(s); axis++)
        lengths[axis] = survey_length(s, axis);
    double least = within * within;
    int worse = -1;
    for (int a = first; a < s->count; a++) {
        for (int b = 0; b < a; b++) {
            double square = 0;
            for (int axis = 0; axis < dimensions(s); axis++) {
                double apart = (s->members[a].x[axis] - s->members[b].x[axis]) / lengths[axis];
                square += apart * apart;
            }
            if (square < least) {
                least = square;
                worse = outcome_beats(&s->members[a].outcome, &s->members[b].outcome) ? b : a;
            }
        }
    }
    if (worse >= 0)
        remove_member(s, worse);
    free(lengths);
}

static void remove_worst(survey_t *s) {
    int worst = 0;
    for (int i = 1; i < s->count; i++)
        if (outcome_beats(&s->members[worst].outcome, &s->members[i].outcome))
            worst = i;
    remove_member(s, worst);
}

void survey_add(survey_t *s, long model, const double *x, const outcome_t *outcome, effort_t effort,
                bool is_of_design) {
    const project_t *project = s->field->context->project;
    member_t *member = &s->members[s->count++];
    *member = (member_t){
        .model = model,
        .x = vec_clone(dimensions(s), x),
        .outcome = outcome_copy(outcome, project),
        .effort = effort,
        .is_of_design = is_of_design,
    };
    if (!s->is_emulated) {
        if (s->count > s->capacity)
            remove_worst(s);
        return;
    }
    if (!s->views)
        s->views = views_create(project, &outcome->residuals);
    member->differences = views_describe(s->views, &outcome->residuals);
    s->unfitted++;
    if (isinf(s->field->size))
        thin_out(s, s->count - 1, TOO_NEAR);
    if (s->count > s->capacity)
        thin_out(s, 0, INFINITY);
}

bool survey_learns_from(const survey_t *s, int lineage) {
    return s->is_emulated && lineage == s->lineage;
}

member_t *survey_member(const survey_t *s, long model) {
    for (member_t *m = s->members; m < s->members + s->count; m++)
        if (m->model == model)
            return m;
    return NULL;
}

member_t *survey_best(const survey_t *s, effort_t most) {
    member_t *best = NULL;
    for (member_t *m = s->members; m < s->members + s->count; m++)
        if (m->effort <= most && !m->is_inherited &&
            (!best || outcome_beats(&m->outcome, &best->outcome)))
            best = m;
    return best;
}

/* Returns whether the curves themselves have an emulator. */
static bool learn(survey_t *s) {
    if (s->unfitted == 0 || s->count < 2)
        return s->emulators[0].count > 0;
    const double **points = xcalloc(2 * (size_t)s->count, sizeof *points);
    const double **differences = points + s->count;
    for (int view = 0; view < VIEW_COUNT; view++) {
        emulator_t *e = &s->emulators[view];

        for (int i = 0; i < s->count; i++) {
            points[i] = s->members[i].x;
            differences[i] = s->members[i].differences + (size_t)view * VIEW_SIZE;
        }
        int steps = e->count ? (int)fmin(s->unfitted, MOST_TUNING_STEPS) : FIRST_TUNING_STEPS;
        if (views_size(s->views, view) > 0)
            emulator_fit(e, s->count, points, views_size(s->views, view), differences, steps);
    }
    free(points);
    s->unfitted = 0;
    return s->emulators[0].count > 0;
}

/* Starts. */

/* Of the residuals and then of the excesses. It is empty if the members tell nothing. */
static matrix_t emulated_jacobian(survey_t *s, const double *x) {
    if (!learn(s))
        return (matrix_t){0};
    const residuals_t *first = &s->members[0].outcome.residuals;
    int rows = (int)first->count;
    int constraints = s->field->context->project->model.output_constraint_count;
    matrix_t jacobian = matrix_new(rows + constraints, dimensions(s));
    double *weights = vec_new(s->count);
    for (int axis = 0; axis < dimensions(s); axis++) {
        double *column = matrix_column(jacobian, axis);
        emulator_derivative_weights(&s->emulators[0], x, axis, weights);
        for (int i = 0; space_is_real(&s->field->context->space, axis) && i < s->count; i++) {
            vec_add(rows, weights[i], s->members[i].outcome.residuals.fit, column);
            vec_add(constraints, weights[i], s->members[i].outcome.excess, column + rows);
        }
    }
    free(weights);
    return jacobian;
}

start_t survey_start(survey_t *s, effort_t effort) {
    for (int axis = 0; axis < dimensions(s); axis++)
        s->lengths[axis] = survey_length(s, axis);
    return (start_t){.effort = effort, .lineage = s->lineage, .lengths = s->lengths};
}

/* Without emulators, no member owes anything to another. */
start_t survey_start_at(survey_t *s, member_t *member, effort_t effort) {
    matrix_t jacobian = emulated_jacobian(s, member->x);
    s->lineage += !s->is_emulated;
    start_t start = survey_start(s, effort);
    member->effort = effort;
    start.x = member->x;
    start.model = member->model;
    start.outcome = &member->outcome;
    start.jacobian = jacobian;
    return start;
}

bool survey_start_by_trend(survey_t *s, effort_t effort, start_t *start) {
    if (s->is_emulated || s->has_aimed || s->count == 0)
        return false;
    s->has_aimed = true;
    matrix_t points = matrix_new(dimensions(s), s->count);
    matrix_t residuals = matrix_new((int)s->members->outcome.residuals.count, s->count);
    for (int i = 0; i < s->count; i++) {
        vec_copy(points.rows, s->members[i].x, matrix_column(points, i));
        vec_copy(residuals.rows, s->members[i].outcome.residuals.fit, matrix_column(residuals, i));
    }
    bool has_aim = cloud_aim(points, residuals, s->aim) && field_move_inside(s->field, s->aim);
    matrix_free(&points);
    matrix_free(&residuals);
    s->lineage++;
    *start = survey_start(s, effort);
    start->x = s->aim;
    return has_aim;
}

/* Guessing. */

typedef struct {
    survey_t *survey;
    gsl_rng *rng;
    const batch_t *batch; /* the round so far */
    int first_guess;      /* in that */
    bool heeded[VIEW_COUNT];
    double *parents, surprises[PARENTS]; /* least first */
    int parent_count;
    double *child;
} guessing_t;

static double *parent(const guessing_t *g, int index) {
    return g->parents + (size_t)index * (size_t)dimensions(g->survey);
}

static bool is_crowded(const guessing_t *g) {
    const emulator_t *curves = &g->survey->emulators[0];
    if (g->batch->count == g->first_guess)
        return false;
    double room = APART * emulator_doubt(curves, g->child);
    for (int k = g->first_guess; k < g->batch->count; k++)
        if (1 - pow(product_kernel_between(&curves->gp, g->child, batch_point(g->batch, k)), 2) <
            room)
            return true;
    return false;
}

/* Makes the child a parent if it is among the best. */
static void judge(guessing_t *g) {
    survey_t *s = g->survey;
    field_snap(s->field, g->child);
    if (field_is_tried(s->field, g->child) || is_crowded(g) || !field_allows(s->field, g->child))
        return;
    double surprise = field_is_barren(s->field, g->child) ? BARREN_SURPRISE : 0;
    for (int view = 0; view < VIEW_COUNT; view++)
        if (g->heeded[view] && s->emulators[view].count)
            surprise += emulator_surprise(&s->emulators[view], g->child);
    if (isnan(surprise) || (g->parent_count == PARENTS && surprise >= g->surprises[PARENTS - 1]))
        return;

    int at = g->parent_count < PARENTS ? g->parent_count++ : PARENTS - 1;
    for (; at > 0 && surprise < g->surprises[at - 1]; at--) {
        g->surprises[at] = g->surprises[at - 1];
        vec_copy(dimensions(s), parent(g, at - 1), parent(g, at));
    }
    g->surprises[at] = surprise;
    vec_copy(dimensions(s), g->child, parent(g, at));
}

static double draw_on_axis(const guessing_t *g, int axis) {
    return gsl_ran_flat(g->rng, g->survey->field->low[axis], g->survey->field->high[axis]);
}

/* A third of the children leap along one axis. The others move a little along one, some or all. */
static void breed(guessing_t *g, const double *from) {
    int n = dimensions(g->survey);
    vec_copy(n, from, g->child);
    int chosen = (int)gsl_rng_uniform_int(g->rng, (unsigned long)n);
    if (gsl_rng_uniform_int(g->rng, 3) == 0) {
        g->child[chosen] = draw_on_axis(g, chosen);
    } else {
        const double chances[] = {1.2 / n, 0.5, 1};
        double chance = chances[gsl_rng_uniform_int(g->rng, COUNT_OF(chances))];
        double size = pow(10, gsl_ran_flat(g->rng, FINEST_MOVE, 0));
        for (int axis = 0; axis < n; axis++)
            if (axis == chosen || gsl_rng_uniform(g->rng) < chance)
                g->child[axis] +=
                    gsl_ran_gaussian_ziggurat(g->rng, size * survey_length(g->survey, axis));
    }
    judge(g);
}

static const double *draw_good_member(const guessing_t *g) {
    const survey_t *s = g->survey;
    for (;;) {
        const member_t *m = &s->members[gsl_rng_uniform_int(g->rng, (unsigned long)s->count)];
        int better = 0;
        for (int i = 0; i < s->count && better < BEST_MEMBERS; i++)
            better += outcome_beats(&s->members[i].outcome, &m->outcome);
        if (better < BEST_MEMBERS)
            return m->x;
    }
}

static void evolve(guessing_t *g) {
    survey_t *s = g->survey;
    int n = dimensions(s);
    g->parent_count = 0;
    for (int k = 0; k < s->lead_count; k++) {
        vec_copy(n, s->leads + (size_t)k * (size_t)n, g->child);
        judge(g);
    }
    for (int k = 0; k < CHILDREN; k++) {
        for (int axis = 0; axis < n; axis++)
            g->child[axis] = draw_on_axis(g, axis);
        judge(g);
        breed(g, draw_good_member(g));
    }
    for (int generation = 0; g->parent_count && generation < GENERATIONS; generation++) {
        for (int k = 0; k < CHILDREN; k++) {
            int drawn = (int)gsl_rng_uniform_int(g->rng, (unsigned long)g->parent_count);
            breed(g, parent(g, drawn / (1 + generation / 2)));
        }
    }
    s->lead_count = g->parent_count;
    vec_copy(n * g->parent_count, g->parents, s->leads);
}

/* Every other guess of a round heeds only some of the views, so that the guesses differ. */
void survey_guess(survey_t *s, batch_t *batch, int count) {
    if (!learn(s))
        return;
    size_t n = (size_t)dimensions(s);
    guessing_t g = {
        .survey = s,
        .rng = s->field->context->rng,
        .batch = batch,
        .first_guess = batch->count,
        .parents = xcalloc(PARENTS * n, sizeof(double)),
        .child = xcalloc(n, sizeof(double)),
    };
    for (int k = 0; k < count; k++) {
        int surely = k % 2 ? (int)gsl_rng_uniform_int(g.rng, VIEW_COUNT) : 0;
        for (int view = 0; view < VIEW_COUNT; view++)
            g.heeded[view] = k % 2 == 0 || view == surely || gsl_rng_uniform(g.rng) < HEEDED_SHARE;
        evolve(&g);
        if (g.parent_count)
            field_propose(s->field, batch, g.parents);
    }
    free(g.parents);
    free(g.child);
}
