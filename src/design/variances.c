/* A function is a sum of products, f(x) = sum over points i of w[i] * product over axes k of
 * phi(x[k], X[i][k]). With a[k][i] = E phi and B[k][i][j] = E phi phi over one axis, and * for the
 * product entry by entry,
 *
 *     E f^2            = w' (B[1] * B[2] * ...) w
 *     E (E f|x[k])^2   the same, with a a' in the place of B on every axis but k
 *     E (E f|others)^2 the same, with a a' in the place of B[k]
 *
 * so no sampling error enters (Oakley and O'Hagan, 2004). That needs independent parameters. Within
 * a region the same definitions hold (Kucherenko, Klymenko and Shah, 2017), and are estimated from
 * draws. */
#include "design/variances.h"

#include <math.h>
#include <stdlib.h>

#include "linalg/vector.h"
#include "util/mem.h"

/* Takes over one estimate of a part. */
static void add_estimate(variances_t *v, int part, int estimate, matrix_t covariances) {
    int functions = covariances.rows;
    double share = 0.5 / v->estimates[part].columns;
    for (int j = 0; j < functions; j++) {
        MATRIX_AT(v->estimates[part], j, estimate) = MATRIX_AT(covariances, j, j);
        for (int i = 0; i < functions; i++)
            MATRIX_AT(v->parts[part], i, j) +=
                share * (MATRIX_AT(covariances, i, j) + MATRIX_AT(covariances, j, i));
    }
    matrix_free(&covariances);
}

/* Gives a, and returns B less a a'. */
static matrix_t integrate_axis(const gp_t *gp, const quadrature_rule_t *rule, int axis, double *a) {
    int n = gp->points.rows;
    matrix_t factors = matrix_new(n, rule->count);
    for (int q = 0; q < rule->count; q++)
        growing_kernel_factors(gp, axis, rule->nodes[q], matrix_column(factors, q));
    matrix_apply(factors, AS_IS, rule->weights, a);
    for (int q = 0; q < rule->count; q++) {
        vec_add(n, -1, a, matrix_column(factors, q));
        vec_scale(n, sqrt(rule->weights[q]), matrix_column(factors, q));
    }
    matrix_t covariances = matrix_product(factors, AS_IS, factors, TRANSPOSED);
    matrix_free(&factors);
    return covariances;
}

/* W' A W */
static matrix_t quadratic_forms(matrix_t a, matrix_t w) {
    matrix_t half = matrix_product(a, AS_IS, w, AS_IS);
    matrix_t forms = matrix_product(w, TRANSPOSED, half, AS_IS);
    matrix_free(&half);
    return forms;
}

/* The weights are large and nearly cancel, so no form is taken as a difference of large ones. */
static void integrate(variances_t *v, const gp_t *gp, matrix_t w, const quadrature_rule_t *rules) {
    int n = w.rows;
    double *a = vec_new(n), *all_a = vec_new(n);
    matrix_t whole = matrix_new(n, n), form = matrix_new(n, n);
    vec_fill(n, 1, all_a);
    for (int axis = 0; axis < gp->dimensions; axis++) {
        matrix_t c = integrate_axis(gp, &rules[axis], axis, a);
        for (int j = 0; j < n; j++)
            for (int i = 0; i < n; i++)
                MATRIX_AT(whole, i, j) =
                    MATRIX_AT(whole, i, j) * (MATRIX_AT(c, i, j) + a[i] * a[j]) +
                    all_a[i] * all_a[j] * MATRIX_AT(c, i, j);
        for (int i = 0; i < n; i++)
            all_a[i] *= a[i];
        matrix_free(&c);
    }
    add_estimate(v, PART_WHOLE, 0, quadratic_forms(whole, w));

    for (int axis = 0; axis < gp->dimensions; axis++) {
        matrix_t c = integrate_axis(gp, &rules[axis], axis, a);
        for (int j = 0; j < n; j++) {
            for (int i = 0; i < n; i++) {
                double own = MATRIX_AT(c, i, j), means = a[i] * a[j], all = all_a[i] * all_a[j];
                MATRIX_AT(form, i, j) = (MATRIX_AT(whole, i, j) + all) * own / (own + means);
                MATRIX_AT(c, i, j) = all * own / means;
            }
        }
        add_estimate(v, part_first(axis), 0, quadratic_forms(c, w));
        add_estimate(v, part_total(axis), 0, quadratic_forms(form, w));
        matrix_free(&c);
    }
    matrix_free(&whole);
    matrix_free(&form);
    free(all_a);
    free(a);
}

/* The sum over the columns of weight * column * column', over their number. They are spoilt. */
static matrix_t mean_squares(matrix_t values, const double *weights, int stride) {
    for (int i = 0; i < values.columns; i++)
        vec_scale(values.rows, sqrt(weights[(size_t)i * (size_t)stride] / values.columns),
                  matrix_column(values, i));
    return matrix_product(values, AS_IS, values, TRANSPOSED);
}

/* Gives the functions' values at one group of draws, and adds its estimates of the totals: half the
 * mean square of what redrawing a coordinate changes. */
static void evaluate_group(variances_t *v, const gp_t *gp, matrix_t w, const draws_t *draws,
                           int group, matrix_t values) {
    int count = values.columns, first = group * count, n = w.rows;
    matrix_t rows = matrix_new(n, count), changes = matrix_new(n, count);
    for (int i = 0; i < count; i++)
        vec_copy(n, gp_row(gp, matrix_column(draws->points, first + i)), matrix_column(rows, i));
    matrix_t found = matrix_product(w, TRANSPOSED, rows, AS_IS);
    vec_copy(w.columns * count, found.entries, values.entries);

    double *before = vec_new(n);
    for (int axis = 0; axis < gp->dimensions; axis++) {
        for (int i = 0; i < count; i++) {
            double *change = matrix_column(changes, i);
            growing_kernel_factors(gp, axis, MATRIX_AT(draws->points, axis, first + i), before);
            growing_kernel_factors(gp, axis, MATRIX_AT(draws->redrawn, axis, first + i), change);
            for (int k = 0; k < n; k++)
                change[k] = M_SQRT1_2 * MATRIX_AT(rows, k, i) * (change[k] / before[k] - 1);
        }
        matrix_t differences = matrix_product(w, TRANSPOSED, changes, AS_IS);
        add_estimate(v, part_total(axis), group,
                     mean_squares(differences, &MATRIX_AT(draws->pair_weights, axis, first),
                                  gp->dimensions));
        matrix_free(&differences);
    }
    matrix_free(&found);
    matrix_free(&changes);
    matrix_free(&rows);
    free(before);
}

/* The weighted sums of the values at each node of an axis, over some groups of draws from `group`
 * on. A last row has the sums of the weights. */
static matrix_t node_sums(matrix_t values, const draws_t *draws, int axis, int nodes, int group,
                          int groups) {
    int size = values.columns / DRAW_GROUPS;
    matrix_t sums = matrix_new(values.rows + 1, nodes);
    for (int k = group * size; k < (group + groups) * size; k++) {
        int i = k % values.columns;
        double *sum = matrix_column(sums, draws->nodes[i * draws->points.rows + axis]);
        vec_add(values.rows, draws->weights[i] / size, matrix_column(values, i), sum);
        sum[values.rows] += draws->weights[i] / size;
    }
    return sums;
}

/* One group's estimate of the variance of the mean m at a node. The others give that mean twice, as
 * a and b, and E (f a + f b - a b) is E m^2 but for the product of their errors, whose mean is 0.
 */
static matrix_t between_nodes(matrix_t values, const draws_t *draws, int axis, int nodes,
                              int group) {
    enum { HALF = DRAW_GROUPS / 2 };
    int n = values.rows;
    matrix_t own = node_sums(values, draws, axis, nodes, group, 1),
             a = node_sums(values, draws, axis, nodes, group + 1, HALF - 1),
             b = node_sums(values, draws, axis, nodes, group + HALF, HALF);
    matrix_t covariances = matrix_new(n, n);
    for (int q = 0; q < nodes; q++) {
        double *f = matrix_column(own, q), *mean_a = matrix_column(a, q),
               *mean_b = matrix_column(b, q);
        vec_scale(n, mean_a[n] > 0 ? 1 / mean_a[n] : 0, mean_a);
        vec_scale(n, mean_b[n] > 0 ? 1 / mean_b[n] : 0, mean_b);
        matrix_add_outer(covariances, 1, f, mean_a);
        matrix_add_outer(covariances, 1, f, mean_b);
        matrix_add_outer(covariances, -f[n], mean_a, mean_b);
    }
    matrix_free(&own);
    matrix_free(&a);
    matrix_free(&b);
    return covariances;
}

static void estimate(variances_t *v, const gp_t *gp, matrix_t w, const quadrature_rule_t *rules,
                     const draws_t *draws) {
    int count = draws->points.columns, size = count / DRAW_GROUPS;
    matrix_t values = matrix_new(w.columns, count), groups[DRAW_GROUPS];
    for (int group = 0; group < DRAW_GROUPS; group++) {
        groups[group] = matrix_view(w.columns, size, matrix_column(values, group * size));
        evaluate_group(v, gp, w, draws, group, groups[group]);
    }
    double *sums = vec_new(w.columns);
    matrix_apply(values, AS_IS, draws->weights, sums);
    for (int i = 0; i < count; i++)
        vec_add(w.columns, -1.0 / count, sums, matrix_column(values, i));

    for (int axis = 0; axis < gp->dimensions; axis++)
        for (int group = 0; group < DRAW_GROUPS; group++)
            add_estimate(v, part_first(axis), group,
                         between_nodes(values, draws, axis, rules[axis].count, group));
    for (int group = 0; group < DRAW_GROUPS; group++)
        add_estimate(v, PART_WHOLE, group,
                     mean_squares(groups[group], draws->weights + (size_t)group * (size_t)size, 1));
    matrix_free(&values);
    free(sums);
}

variances_t variances_find(const gp_t *gp, matrix_t weights, const distribution_t *distribution,
                           const draws_t *draws) {
    int count = part_first(gp->dimensions), estimates = draws->is_cut ? DRAW_GROUPS : 1;
    variances_t v = {count, xcalloc((size_t)count, sizeof(matrix_t)),
                     xcalloc((size_t)count, sizeof(matrix_t))};
    for (int part = 0; part < count; part++) {
        v.parts[part] = matrix_new(weights.columns, weights.columns);
        v.estimates[part] = matrix_new(weights.columns, estimates);
    }
    if (draws->is_cut)
        estimate(&v, gp, weights, distribution->rules, draws);
    else
        integrate(&v, gp, weights, distribution->rules);
    return v;
}

void variances_clear(variances_t *v) {
    for (int part = 0; part < v->count; part++) {
        matrix_free(&v->parts[part]);
        matrix_free(&v->estimates[part]);
    }
    free(v->parts);
    free(v->estimates);
}
