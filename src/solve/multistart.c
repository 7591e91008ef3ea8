#include "solve/multistart.h"

#include <float.h>
#include <gsl/gsl_qrng.h>
#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics_double.h>
#include <stdlib.h>
#include <string.h>

#include "linalg/vector.h"
#include "util/cancel.h"
#include "util/mem.h"

/* More of each find narrower minima, and cost time. GSL's sequence has no more variables. */
enum { DESIGN_PER_VARIABLE = 32, DESIGN = 256, DESIGN_STARTS = 2, MOST_DESIGN_VARIABLES = 40 };
enum { COARSE_POINTS = 24, FINE_POINTS = 400, LINE_STARTS = 3, MAX_PASSES = 4 };
/* With so many dips a line counts as rippled. */
enum { RIPPLES = 3 };
/* A later minimum wins by this share, so that equal ones do not take turns as the function changes.
 */
static const double CLEARLY_LOWER = 1e-6;
/* Of a variable's size: the ends of two descents that are so near are in one minimum. */
static const double SAME_MINIMUM = 1e-3;

typedef struct {
    double objective, breach; /* infinite for a failure */
} standing_t;

typedef struct {
    descent_problem_t problem;
    evaluation_t (*evaluate)(void *context, const double *x);
    double *best, *spans;
    standing_t lowest;
    descent_status_t status; /* of the descent that has found it */
    /* The lowest minima, in no order. One of them is the best. */
    matrix_t met;
    double met_objectives[MULTISTART_OTHERS + 1];
} starts_t;

static bool is_searched(const starts_t *s, int j) {
    return s->problem.variables[j].is_searched;
}

static double place_of(const starts_t *s, int j, double share) {
    return s->problem.variables[j].low +
           share * (s->problem.variables[j].high - s->problem.variables[j].low);
}

/* Infinite unless the point is feasible. */
static double objective_at(const starts_t *s, const double *x) {
    if (cancel_requested())
        return INFINITY;
    evaluation_t e = s->evaluate(s->problem.context, x);
    if (isnan(e.objective))
        return INFINITY;
    for (int k = 0; k < s->problem.output_constraints; k++)
        if (e.excess[k] > 0)
            return INFINITY;
    return e.objective;
}

static bool are_near(const starts_t *s, const double *a, const double *b, double share) {
    for (int j = 0; j < s->problem.count; j++)
        if (fabs(a[j] - b[j]) > share * s->problem.variables[j].size)
            return false;
    return true;
}

/* It takes the place of one that is the same, or else of the highest once there is no room. */
static void meet_minimum(starts_t *s, const double *x, double objective) {
    int at = 0;
    while (at < s->met.columns && !are_near(s, x, matrix_column(s->met, at), SAME_MINIMUM))
        at++;
    if (at == COUNT_OF(s->met_objectives))
        at = (int)gsl_stats_max_index(s->met_objectives, 1, (size_t)at);
    if (at == s->met.columns)
        s->met.columns++;
    else if (!(objective < s->met_objectives[at]))
        return;
    s->met_objectives[at] = objective;
    vec_copy(s->problem.count, x, matrix_column(s->met, at));
}

/* Keeps its end if that is the best so far, and returns whether it is. */
static bool descend_from(starts_t *s, const double *x, double margin) {
    descent_t *descent = descent_create(&s->problem, x, NULL);
    descent_run(descent, s->evaluate);
    descent_state_t end = descent_state(descent);
    standing_t value = {end.at->objective, end.is_feasible ? 0 : 1};
    bool is_best =
        end.at->rows && (value.breach < s->lowest.breach ||
                         (value.breach == s->lowest.breach &&
                          value.objective + margin * fabs(value.objective) < s->lowest.objective));
    if (end.at->rows && end.is_feasible)
        meet_minimum(s, end.at->x, value.objective);
    if (is_best) {
        vec_copy(s->problem.count, end.at->x, s->best);
        for (int j = 0; j < s->problem.count; j++)
            s->spans[j] = end.differences ? end.differences->columns[j].span : 0;
        s->lowest = value;
        s->status = end.status;
    }
    descent_destroy(descent);
    return is_best;
}

/* Whether the residuals are linear from the best point to a far one, which differs from it in one
 * variable, or with -1 in all that are searched. */
static bool is_linear(const starts_t *s, int only) {
    static const double GOLDEN = 0.6180339887498949;
    int n = s->problem.count;
    const double shares[] = {0, 1, GOLDEN};
    const double weights[] = {1 - GOLDEN, GOLDEN, -1};
    double *x = vec_new(n);
    double *bend = NULL;
    double size = 0;
    bool linear = s->problem.is_squares;
    for (int k = 0; k < 3 && linear; k++) {
        for (int j = 0; j < n; j++) {
            x[j] = s->best[j];
            if (is_searched(s, j) && (only < 0 || j == only)) {
                double inwards = 0.05 + 0.2 * fmod(GOLDEN * (j + 1), 1);
                double far = place_of(s, j, x[j] < place_of(s, j, 0.5) ? 1 - inwards : inwards);
                x[j] += shares[k] * (far - x[j]);
            }
        }
        evaluation_t e = s->evaluate(s->problem.context, x);
        linear = !isnan(e.objective);
        if (linear) {
            bend = bend ? bend : vec_new(e.residual_count);
            vec_add(e.residual_count, weights[k], e.residuals, bend);
            size += e.size + sqrt(e.objective);
            linear = k < 2 || vec_norm(e.residual_count, bend) <= 1e3 * DBL_EPSILON * size;
        }
    }
    free(bend);
    free(x);
    return linear;
}

static void search_design(starts_t *s, const double *start) {
    int n = s->problem.count;
    int searched = 0;
    for (int j = 0; j < n; j++)
        searched += is_searched(s, j);
    if (searched == 0 || searched > MOST_DESIGN_VARIABLES)
        return;

    int count = (int)fmin(DESIGN_PER_VARIABLE * searched, DESIGN) - 1;
    gsl_qrng *sequence = gsl_qrng_alloc(gsl_qrng_sobol, (unsigned)searched);
    matrix_t points = matrix_new(n, count);
    double values[DESIGN], shares[MOST_DESIGN_VARIABLES];
    for (int k = 0; k < count; k++) {
        gsl_qrng_get(sequence, shares);
        const double *share = shares;
        for (int j = 0; j < n; j++)
            MATRIX_AT(points, j, k) = is_searched(s, j) ? place_of(s, j, *share++) : start[j];
        values[k] = objective_at(s, matrix_column(points, k));
    }
    size_t order[DESIGN_STARTS];
    gsl_sort_smallest_index(order, DESIGN_STARTS, values, 1, (size_t)count);
    for (int k = 0; k < DESIGN_STARTS && isfinite(values[order[k]]); k++)
        descend_from(s, matrix_column(points, (int)order[k]), CLEARLY_LOWER);
    matrix_free(&points);
    gsl_qrng_free(sequence);
}

/* Gives the value at each point of a line through x that is lower than its neighbours, and infinity
 * at the others. Returns the number of such dips. */
static int find_dips(const starts_t *s, double *x, int j, int points, double *dips) {
    double values[FINE_POINTS];
    for (int k = 0; k < points; k++) {
        x[j] = place_of(s, j, (k + 0.5) / points);
        values[k] = objective_at(s, x);
    }
    int count = 0;
    for (int k = 0; k < points; k++) {
        double before = k > 0 ? values[k - 1] : INFINITY;
        double after = k + 1 < points ? values[k + 1] : INFINITY;
        bool is_dip = values[k] + CLEARLY_LOWER * fabs(values[k]) < fmin(before, after);
        dips[k] = is_dip ? values[k] : INFINITY;
        count += is_dip;
    }
    return count;
}

/* Returns whether it has found a lower minimum. */
static bool search_line(starts_t *s, int j) {
    double *x = vec_clone(s->problem.count, s->best);
    double dips[FINE_POINTS];
    bool found = false;
    int count = is_linear(s, j) ? 0 : find_dips(s, x, j, COARSE_POINTS, dips);
    for (int k = 1; count == 2 && k < COARSE_POINTS - 1; k++) {
        x[j] = place_of(s, j, (k + 0.5) / COARSE_POINTS);
        if (isfinite(dips[k]) && !are_near(s, x, s->best, 1.0 / COARSE_POINTS))
            found = descend_from(s, x, CLEARLY_LOWER) || found;
    }
    if (count >= RIPPLES) {
        find_dips(s, x, j, FINE_POINTS, dips);
        size_t order[LINE_STARTS];
        gsl_sort_smallest_index(order, LINE_STARTS, dips, 1, FINE_POINTS);
        for (int k = 0; k < LINE_STARTS && isfinite(dips[order[k]]); k++) {
            x[j] = place_of(s, j, ((double)order[k] + 0.5) / FINE_POINTS);
            found = descend_from(s, x, CLEARLY_LOWER) || found;
        }
    }
    free(x);
    return found;
}

multistart_status_t multistart_minimise(const descent_problem_t *problem,
                                        evaluation_t (*evaluate)(void *context, const double *x),
                                        double *x, double *spans, matrix_t *others) {
    starts_t s = {*problem, evaluate, x, spans, {INFINITY, INFINITY}, .status = DESCENT_NO_START};
    s.met = matrix_new(problem->count, COUNT_OF(s.met_objectives));
    s.met.columns = 0;
    s.problem.noise = DBL_EPSILON;
    s.problem.radius = problem->is_squares ? 0.2 : 0;
    s.problem.step_tolerance = 1e-4;
    double *start = vec_clone(problem->count, x);
    bool has_constraints = problem->variable_constraints + problem->output_constraints > 0;
    if (!descend_from(&s, start, 0) || has_constraints || !is_linear(&s, -1)) {
        search_design(&s, start);
        bool gains = s.status != DESCENT_NO_START;
        for (int pass = 0; gains && pass < MAX_PASSES; pass++) {
            gains = false;
            for (int j = 0; j < problem->count; j++)
                gains = (is_searched(&s, j) && search_line(&s, j)) || gains;
        }
    }
    free(start);

    /* A caller may take differences of the result, which needs more digits than comparing values
     * can give. Central differences have them. */
    if (problem->is_squares && s.status != DESCENT_NO_START) {
        s.problem.radius = 0.01;
        s.problem.step_tolerance = 1e-9;
        s.problem.resolution = INFINITY;
        s.lowest.objective = INFINITY;
        descend_from(&s, x, 0);
    }
    *others = s.met;
    others->columns = 0;
    for (int k = 0; k < s.met.columns && others->columns < MULTISTART_OTHERS; k++)
        if (!are_near(&s, matrix_column(s.met, k), x, SAME_MINIMUM))
            memmove(matrix_column(s.met, others->columns++), matrix_column(s.met, k),
                    (size_t)problem->count * sizeof(double));

    if (s.status == DESCENT_NO_START)
        return MULTISTART_NOTHING;
    if (s.status == DESCENT_CREEPING)
        return MULTISTART_UNSETTLED;
    return s.status == DESCENT_BLOCKED ? MULTISTART_BLOCKED : MULTISTART_FOUND;
}
