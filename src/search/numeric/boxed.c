#include "search/numeric/boxed.h"

#include <stdlib.h>

#include "search/numeric/interval.h"
#include "search/numeric/trust.h"
#include "search/numeric/vector.h"
#include "util/mem.h"

/* Of the largest curvature. A smaller shift is lost in the rounding of the Hessian. */
static const double LEAST_SHIFT = 1e-13;
/* A step may be this much longer than the radius. */
static const double SLACK = 1.1;
enum { MAX_SHIFTS = 12, MAX_SETS = 10 };

typedef struct {
    int count;
    const double *gradient, *hessian, *low, *high;
    double *step;
    bool *held;
    int *loose, loose_count;
    double *factor, *side;
} box_t;

static double slope_at_step(const box_t *b, int i, double shift) {
    const double *row = b->hessian + (size_t)i * (size_t)b->count;
    return b->gradient[i] + vector_quick_dot(b->count, row, b->step) + shift * b->step[i];
}

/* Returns false if the shift is too small for that. */
static bool solve_loose(box_t *b, double shift) {
    int m = 0;
    for (int i = 0; i < b->count; i++) {
        if (!b->held[i]) {
            b->loose[m++] = i;
            b->step[i] = 0;
        }
    }
    b->loose_count = m;
    for (int i = 0; i < m; i++) {
        b->side[i] = -slope_at_step(b, b->loose[i], 0);
        for (int j = 0; j < m; j++)
            b->factor[i * m + j] = b->hessian[b->loose[i] * b->count + b->loose[j]];
        b->factor[i * m + i] += shift;
    }
    if (m == 0 || !vector_factor(m, b->factor))
        return m == 0;
    vector_solve(m, b->factor, b->side);
    for (int i = 0; i < m; i++)
        b->step[b->loose[i]] = b->side[i];
    return true;
}

/* Returns whether any variable has been held or released. */
static bool revise_holds(box_t *b, double shift) {
    bool changed = false;
    for (int i = 0; i < b->count; i++) {
        bool was_held = b->held[i];
        if (was_held)
            b->held[i] = trust_is_blocked(slope_at_step(b, i, shift), b->low[i] - b->step[i],
                                          b->high[i] - b->step[i]);
        else
            b->held[i] = b->step[i] < b->low[i] || b->step[i] > b->high[i];
        changed = changed || b->held[i] != was_held;
    }
    for (int i = 0; i < b->count; i++)
        b->step[i] = interval_clamp(b->step[i], b->low[i], b->high[i]);
    return changed;
}

static bool solve_shifted(box_t *b, double shift) {
    for (int set = 0; set < MAX_SETS; set++) {
        if (!solve_loose(b, shift))
            return false;
        if (!revise_holds(b, shift))
            break;
    }
    return true;
}

/* Newton's correction for a step that is too long; a bisection if that is of no help. */
static double next_shift(box_t *b, double shift, double length, double radius) {
    int m = b->loose_count;
    double *solved = xmemdup(b->side, (size_t)m * sizeof *solved);
    if (m > 0)
        vector_solve(m, b->factor, solved);
    double shrinking = vector_dot(m, b->side, solved);
    free(solved);
    double next = shift + length * length / shrinking * (length - radius) / radius;
    double enough = vector_length(b->count, b->gradient) / radius;
    return next < enough ? fmax(next, SLACK * shift) : sqrt(shift * enough);
}

void boxed_step(int n, const double *gradient, const double *hessian, double radius,
                const double *low, const double *high, double *step) {
    arena_t arena = {0};
    size_t size = (size_t)n;
    box_t b = {
        .count = n,
        .gradient = gradient,
        .hessian = hessian,
        .low = low,
        .high = high,
        .step = step,
        .held = arena_calloc(&arena, size, sizeof(bool)),
        .loose = arena_calloc(&arena, size, sizeof(int)),
        .factor = arena_calloc(&arena, size * size, sizeof(double)),
        .side = arena_calloc(&arena, size, sizeof(double)),
    };
    double shift = 0;
    for (int i = 0; i < n; i++) {
        step[i] = 0;
        b.held[i] = trust_is_blocked(gradient[i], low[i], high[i]);
        shift = fmax(shift, LEAST_SHIFT * hessian[i * n + i]);
    }

    for (int round = 0; shift > 0 && round < MAX_SHIFTS; round++) {
        if (!solve_shifted(&b, shift)) {
            shift *= 100;
            continue;
        }
        double length = vector_length(n, step);
        if (length <= SLACK * radius)
            break;
        shift = next_shift(&b, shift, length, radius);
    }
    vector_scale(n, fmin(1, radius / vector_length(n, step)), step);
    arena_clear(&arena);
}
