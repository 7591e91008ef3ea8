#include "search/numeric/edged.h"

#include <math.h>
#include <stdlib.h>

#include "search/numeric/trust.h"
#include "search/numeric/vector.h"
#include "util/mem.h"

/* Of a penalty, over the quadratic's own curvature. A stiffer one leaves less of a breach, and
 * drowns more of the quadratic in rounding. */
static const double STIFFNESS = 1e7;
enum { MAX_ROUNDS = 10 };

static const double *normal_of(const edged_t *p, int edge) {
    return p->normals + (size_t)edge * (size_t)p->count;
}

static double stiffness_of(const edged_t *p, int edge) {
    int n = p->count;
    double curvature = vector_length(n * n, p->hessian) + vector_length(n, p->gradient) / p->radius;
    double square = vector_dot(n, normal_of(p, edge), normal_of(p, edge));
    return square > 0 ? STIFFNESS * fmax(curvature, 1e-100) / square : 0;
}

static void solve(const edged_t *p, const double *stiffness, double *step) {
    int n = p->count;
    double *gradient = xmemdup(p->gradient, (size_t)n * sizeof(double));
    double *hessian = xmemdup(p->hessian, (size_t)n * (size_t)n * sizeof(double));
    for (int edge = 0; edge < p->edges; edge++) {
        if (stiffness[edge] == 0)
            continue;
        vector_add(n, stiffness[edge] * p->excess[edge], normal_of(p, edge), gradient);
        vector_add_outer(n, stiffness[edge], normal_of(p, edge), hessian);
    }
    trust_step(n, gradient, hessian, p->radius, p->low, p->high, step);
    free(hessian);
    free(gradient);
}

double edged_step(const edged_t *p, double *step, double *prices) {
    int n = p->count;
    double *stiffness = xcalloc((size_t)p->edges, sizeof *stiffness);
    bool changed = true;
    for (int round = 0; changed && round < MAX_ROUNDS; round++) {
        solve(p, stiffness, step);
        changed = false;
        for (int edge = 0; edge < p->edges; edge++) {
            double excess = p->excess[edge] + vector_dot(n, normal_of(p, edge), step);
            if (prices)
                prices[edge] = stiffness[edge] * fmax(excess, 0);
            double wanted = excess > 0 ? stiffness_of(p, edge) : 0;
            changed = changed || wanted != stiffness[edge];
            stiffness[edge] = wanted;
        }
    }
    free(stiffness);

    double change = 0;
    for (int i = 0; i < n; i++)
        change += step[i] *
                  (p->gradient[i] + vector_dot(n, p->hessian + (size_t)i * (size_t)n, step) / 2);
    return change;
}
