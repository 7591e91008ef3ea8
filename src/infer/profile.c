/* All ends are sought side by side. Each point of a profile is a descent with one variable held.
 * The root of the rise, in units of the one that is sought, is nearly straight in that variable
 * (Bates and Watts, "Nonlinear Regression Analysis and Its Applications", 1988), so the next point
 * comes from interpolating that to 1, within a bracket. The linear errors give the first, and a
 * nearly linear fit needs no other.
 *
 * Far out along an open end the other variables may have a valley of their own, which their
 * descents do not find. So each of their ends is tried again from there. */
#include "infer/profile.h"

#include <stdlib.h>

#include "linalg/vector.h"
#include "util/mem.h"

/* A descent ends when it can gain less than this share of the rise, or of its distance from that.
 */
static const double TOLERANCE = 0.05;
/* An end is found if the root is so near to 1, and the next step is so small a share of the way. */
static const double NEAR_ROOT = 0.075;
static const double NEAR_END = 0.04;
/* Or if its bracket is so narrow, as at a step of the function or at a constraint. */
static const double NARROW = 0.004;
/* Without a bracket the distance grows by at most this factor, and the end is open beyond so many
 * linear errors. */
static const double GROWTH = 3;
static const double OPEN = 1000;
/* A point is a dip if its root is below this share of the linear one, and below the second. */
static const double DIP = 0.5;
static const double HIGHEST_DIP = 4;
enum { MAX_POINTS = 25, MAX_FAILURES = 5 };

typedef struct {
    double distance; /* from the minimum, along the variable */
    double root;
} node_t;

typedef struct {
    int variable, side;
    double rise, linear_distance;
    double end; /* NaN until it is found */

    double *x;       /* where the present descent has begun, or the next will */
    double *valley;  /* the last point of the profile; at first the minimum */
    double *tangent; /* of the valley there, per unit of distance */
    node_t nodes[3]; /* the last points, newest first; at first the minimum thrice */
    double inside;   /* distances that bracket the end */
    double outside;  /* infinite until one is known */
    double adopted;  /* the distance of x, if that is a known point; else 0 */
    int points, failures;
    double *dip, dip_share; /* the deepest, and its root over the linear one */
    bool is_open;           /* its valley has run far out without rising */
    int retried;            /* so many of the open ends have been its start */

    descent_t *descent; /* NULL between two */
    int first, count;   /* of its points in the round */
} end_t;

struct profile {
    descent_problem_t problem;
    double *minimum, objective;
    double *errors; /* per variable, linear */
    end_t *ends;
    int end_count;
    int *open_ends, open_count; /* in the order of finding them */
    profile_mark_t *marks;
    int mark_count;
};

profile_t *profile_create(const descent_problem_t *problem, const double *minimum,
                          double objective) {
    profile_t *p = xcalloc(1, sizeof *p);
    *p = (profile_t){.problem = *problem, .objective = objective};
    p->minimum = vec_clone(problem->count, minimum);
    p->errors = vec_new(problem->count);
    vec_fill(problem->count, INFINITY, p->errors);
    p->ends = xcalloc(2 * (size_t)problem->count, sizeof *p->ends);
    p->open_ends = xcalloc(2 * (size_t)problem->count, sizeof *p->open_ends);
    return p;
}

void profile_destroy(profile_t *p) {
    for (end_t *e = p->ends; e < p->ends + p->end_count; e++) {
        if (e->descent)
            descent_destroy(e->descent);
        free(e->x);
    }
    free(p->ends);
    free(p->open_ends);
    free(p->marks);
    free(p->errors);
    free(p->minimum);
    free(p);
}

static double bound_of(const profile_t *p, const end_t *e) {
    const variable_t *v = &p->problem.variables[e->variable];
    return e->side > 0 ? v->high : v->low;
}

static double distance_of(const profile_t *p, const end_t *e, double value) {
    return e->side * (value - p->minimum[e->variable]);
}

/* Sets x to where the valley is expected to be at a distance, or at the bound before that. */
static void aim(const profile_t *p, end_t *e, double distance) {
    double room = distance_of(p, e, bound_of(p, e));
    for (int i = 0; i < p->problem.count; i++) {
        const variable_t *v = &p->problem.variables[i];
        double x = e->valley[i] + (fmin(distance, room) - e->nodes[0].distance) * e->tangent[i];
        e->x[i] = fmin(fmax(x, v->low), v->high);
    }
    if (distance >= room)
        e->x[e->variable] = bound_of(p, e);
}

void profile_add(profile_t *p, int variable, double rise, const double *move) {
    int n = p->problem.count;
    p->errors[variable] = move[variable];
    for (int side = -1; side <= 1; side += 2) {
        end_t *e = &p->ends[p->end_count++];
        *e = (end_t){variable,        side, rise, move[variable], .end = NAN, .outside = INFINITY,
                     .dip_share = DIP};
        e->x = vec_new(4 * n);
        e->valley = e->x + n;
        e->tangent = e->valley + n;
        e->dip = e->tangent + n;
        vec_copy(n, p->minimum, e->valley);
        vec_add(n, side / move[variable], move, e->tangent);
        aim(p, e, fmin(move[variable], p->problem.variables[variable].size));
        if (p->minimum[variable] == bound_of(p, e))
            e->end = bound_of(p, e);
    }
}

/* The profile is nowhere higher than a known point, so the farthest within the rise is the best
 * start. One that is far from the linear errors may lie in another minimum. */
void profile_adopt(profile_t *p, const double *x, double objective) {
    for (int i = 0; i < p->problem.count; i++)
        if (fabs(x[i] - p->minimum[i]) > GROWTH * p->errors[i])
            return;
    for (end_t *e = p->ends; e < p->ends + p->end_count; e++) {
        double distance = distance_of(p, e, x[e->variable]);
        bool is_at_rise = fabs(sqrt((objective - p->objective) / e->rise) - 1) < NEAR_ROOT;
        if (is_at_rise && distance > fmax(e->adopted, e->linear_distance / GROWTH)) {
            e->adopted = distance;
            vec_copy(p->problem.count, x, e->x);
        }
    }
}

/* The distance at which the root is 1, by the parabola through the last three nodes. Between two
 * that are both the minimum, the slope is that of the linear errors. */
static double interpolate(const end_t *e) {
    const node_t *n = e->nodes;
    double newer = (n[0].distance - n[1].distance) / (n[0].root - n[1].root);
    double older = e->linear_distance;
    if (n[1].distance > 0)
        older = (n[1].distance - n[2].distance) / (n[1].root - n[2].root);
    double bend = (newer - older) / (n[0].root - n[2].root) * (1 - n[1].root);
    /* Where the parabola turns too far from the secant, it is no better. */
    double slope = fabs(bend) < fabs(newer) / 2 || bend * newer > 0 ? newer + bend : newer;
    return n[0].distance + (1 - n[0].root) * slope;
}

/* An end that was found is sought anew, from a point of another valley that is lower there. */
static void change_valley(const profile_t *p, end_t *e, const double *x) {
    vec_copy(p->problem.count, x, e->valley);
    e->valley[e->variable] = p->minimum[e->variable];
    e->nodes[0] = e->nodes[1] = e->nodes[2] = (node_t){0};
    e->outside = INFINITY;
    e->end = NAN;
    e->points = 0;
}

/* Takes the result of a descent, and finds the end or aims at the next point. Where the constraints
 * cannot be met, the profile is endlessly high. */
static void take_point(profile_t *p, end_t *e, descent_state_t state) {
    int n = p->problem.count;
    double distance = distance_of(p, e, e->x[e->variable]);
    bool has_failed = state.status == DESCENT_NO_START;
    double root = NAN;
    if (state.at->rows && state.is_feasible) {
        double gain = state.status == DESCENT_CONVERGED && state.is_fresh ? state.promise : 0;
        root = sqrt(fmax(0, state.at->objective - gain - p->objective) / e->rise);
        /* A descent that was held up may have left the profile too high. */
        bool has_stalled = state.status == DESCENT_STALLED && state.promise > e->rise / 2;
        has_failed = root > 1 && (state.status == DESCENT_BLOCKED ||
                                  state.status == DESCENT_CREEPING || has_stalled);
    }
    if (!isnan(e->end) && !(root < 1 - NEAR_END))
        return;
    if (!isnan(e->end))
        change_valley(p, e, state.at->x);
    e->points++;
    if (has_failed) {
        e->failures++;
        aim(p, e, (e->inside + distance) / 2);
        return;
    }

    double next = NAN;
    *(root < 1 ? &e->inside : &e->outside) = distance;
    if (!isnan(root)) {
        p->marks = xgrow(p->marks, (size_t)p->mark_count, sizeof *p->marks);
        p->marks[p->mark_count++] = (profile_mark_t){e->variable, e->x[e->variable], root * root};
        for (int i = 0; distance != e->nodes[0].distance && i < n; i++)
            e->tangent[i] = (state.at->x[i] - e->valley[i]) / (distance - e->nodes[0].distance);
        vec_copy(n, state.at->x, e->valley);
        e->nodes[2] = e->nodes[1];
        e->nodes[1] = e->nodes[0];
        e->nodes[0] = (node_t){distance, root};
        next = interpolate(e);
        if (root < HIGHEST_DIP && root * e->linear_distance < e->dip_share * distance) {
            e->dip_share = root * e->linear_distance / distance;
            vec_copy(n, state.at->x, e->dip);
        }
    }

    bool is_bracketed = next >= e->inside && next <= e->outside;
    bool is_near =
        is_bracketed && fabs(root - 1) < NEAR_ROOT && fabs(next - distance) < NEAR_END * distance;
    bool is_last = e->x[e->variable] == bound_of(p, e) || distance > OPEN * e->linear_distance;
    if (root < 1 && is_last) {
        e->end = bound_of(p, e);
        e->is_open = distance > GROWTH * e->linear_distance;
        if (e->is_open)
            p->open_ends[p->open_count++] = (int)(e - p->ends);
    } else if (is_near) {
        aim(p, e, next);
        e->end = e->x[e->variable];
    } else if (e->outside - e->inside < NARROW * fmax(e->inside, e->linear_distance)) {
        e->end = p->minimum[e->variable] + e->side * e->inside;
    } else if (isinf(e->outside)) {
        aim(p, e, is_bracketed ? fmin(next, GROWTH * distance) : GROWTH * distance);
    } else {
        /* Beside a steep wall, interpolation creeps up on it from the inside. */
        double margin = fabs(root - 1) < 2 * NEAR_ROOT ? 0 : (e->outside - e->inside) / 10;
        bool is_central = next > e->inside + margin && next < e->outside - margin / 4;
        aim(p, e, is_central ? next : (e->inside + e->outside) / 2);
    }
}

static void begin_descent(const profile_t *p, end_t *e) {
    descent_problem_t problem = p->problem;
    variable_t *variables = xmemdup(problem.variables, (size_t)problem.count * sizeof *variables);
    variables[e->variable].low = variables[e->variable].high = e->x[e->variable];
    problem.variables = variables;
    problem.tolerance = TOLERANCE * e->rise;
    e->descent = descent_create(&problem, e->x, NULL);
    free(variables);
}

static bool breaks_constraints(const descent_problem_t *problem, const double *x) {
    double *excess = vec_new(problem->variable_constraints);
    if (problem->variable_constraints > 0)
        problem->find_excess(problem->context, x, excess);
    bool breaks = false;
    for (int k = 0; k < problem->variable_constraints; k++)
        breaks = breaks || !(excess[k] <= 0);
    free(excess);
    return breaks;
}

/* For an end that has been found: moves x to its place beside the next open end, if there is one.
 */
static bool aim_beside_open_end(const profile_t *p, end_t *e) {
    while (e->end != bound_of(p, e) && e->retried < p->open_count) {
        const end_t *open = &p->ends[p->open_ends[e->retried++]];
        if (open->variable != e->variable) {
            vec_copy(p->problem.count, open->valley, e->x);
            e->x[e->variable] = e->end;
            return true;
        }
    }
    return false;
}

/* Returns how many points the end needs next. */
static int advance(profile_t *p, end_t *e) {
    while (e->points < MAX_POINTS && e->failures < MAX_FAILURES &&
           (isnan(e->end) || e->descent || aim_beside_open_end(p, e))) {
        if (!e->descent)
            begin_descent(p, e);
        const sample_t *at = descent_state(e->descent).at;
        if (at->rows) {
            double from_rise = fabs(at->objective - p->objective - e->rise);
            descent_set_tolerance(e->descent, TOLERANCE * fmax(e->rise, from_rise));
        }
        int count = descent_ask(e->descent);
        if (count > 0 && (at->rows || !breaks_constraints(&p->problem, at->x)))
            return count;
        take_point(p, e, descent_state(e->descent));
        descent_destroy(e->descent);
        e->descent = NULL;
    }
    return 0;
}

static int ask_ends(profile_t *p, long most) {
    int total = 0;
    for (end_t *e = p->ends; e < p->ends + p->end_count; e++) {
        e->first = total;
        e->count = advance(p, e);
        if (total + e->count > most) {
            e->points = MAX_POINTS;
            e->count = 0;
        }
        total += e->count;
    }
    return total;
}

/* The last end may have come out open after the others were asked. */
int profile_ask(profile_t *p, long most) {
    int total = ask_ends(p, most);
    return total > 0 ? total : ask_ends(p, most);
}

static const end_t *owner_of(const profile_t *p, int index) {
    const end_t *e = p->ends;
    while (index >= e->first + e->count)
        e++;
    return e;
}

const double *profile_point(const profile_t *p, int index) {
    const end_t *e = owner_of(p, index);
    return descent_point(e->descent, index - e->first);
}

void profile_tell(profile_t *p, int index, const evaluation_t *evaluation) {
    const end_t *e = owner_of(p, index);
    descent_tell(e->descent, index - e->first, evaluation);
}

static const end_t *find_end(const profile_t *p, int variable, int side) {
    for (const end_t *e = p->ends; e < p->ends + p->end_count; e++)
        if (e->variable == variable && e->side == side)
            return e;
    return NULL;
}

double profile_end(const profile_t *p, int variable, int side) {
    const end_t *e = find_end(p, variable, side);
    return e ? e->end : NAN;
}

const double *profile_dip(const profile_t *p, int variable, int side) {
    const end_t *e = find_end(p, variable, side);
    return e && !e->is_open && e->dip_share < DIP ? e->dip : NULL;
}

const profile_mark_t *profile_marks(const profile_t *p, int *count) {
    *count = p->mark_count;
    return p->marks;
}
