#include "search/marginal.h"

#include <float.h>
#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdlib.h>

#include "design/sampler.h"
#include "linalg/vector.h"
#include "problem/prior.h"
#include "tree/tree.h"
#include "util/interval.h"
#include "util/text.h"

/* An endless design is a series of hypercubes of this size. Larger ones are more even when they are
 * complete, and less so when a limit cuts them short. */
enum { LATIN_BLOCK = 100 };
enum { RULE_NODES = 256 };
/* The shares of a prior that lie beyond each end of its coordinate, and of its rule of quadrature.
 * The second is 8 deviations out, since a power of a log-normal parameter has its variance there.
 */
static const double COORDINATE_TAIL = 2e-3, RULE_TAIL = 1e-15;

/* A prior that is cut at its bounds, in its deviations. Bounds that lie far above the mean are
 * mirrored, since only the lower tail keeps its digits. */
typedef struct {
    const parameter_t *parameter; /* NULL if the axis is even */
    interval_t bounds;
    double side, below_low, below_high;
    interval_t coordinate; /* where that is 0 and 1 */
} cut_prior_t;

struct marginals {
    const space_t *space;
    cut_prior_t *priors; /* per axis */
    tree_t tree;         /* for the constraints */
    double *shares;
    value_t *values;
    arena_t arena;
};

/* In the deviations of the prior. */
static double score_of(const parameter_t *p, double value) {
    const prior_t *prior = &p->prior;
    if (!prior->log)
        return (value - prior->mean) / prior->s;
    return value > 0 ? log(value / prior->mean) / prior->s : -INFINITY;
}

static double value_at(const parameter_t *p, double score) {
    const prior_t *prior = &p->prior;
    return prior->log ? prior->mean * exp(score * prior->s) : prior->mean + score * prior->s;
}

/* The score that has this share of the cut prior below it. */
static double quantile(const cut_prior_t *c, double share) {
    double below = (1 - share) * c->below_low + share * c->below_high;
    double score =
        c->side * gsl_cdf_ugaussian_Pinv(interval_clamp(below, DBL_MIN, 1 - DBL_EPSILON));
    return interval_clamp(score, c->bounds.low, c->bounds.high);
}

static cut_prior_t cut_prior(const parameter_t *p) {
    double margin = p->integer ? 0.5 : 0;
    cut_prior_t c = {p, .bounds = {score_of(p, p->min - margin), score_of(p, p->max + margin)}};
    c.side = c.bounds.low > 0 ? -1 : 1;
    c.below_low = gsl_cdf_ugaussian_P(c.side * c.bounds.low);
    c.below_high = gsl_cdf_ugaussian_P(c.side * c.bounds.high);
    c.coordinate = (interval_t){quantile(&c, COORDINATE_TAIL), quantile(&c, 1 - COORDINATE_TAIL)};
    return c;
}

marginals_t *marginals_create(const project_t *project, const space_t *space) {
    marginals_t *m = xcalloc(1, sizeof *m);
    m->space = space;
    m->priors = arena_calloc(&m->arena, (size_t)space->count, sizeof *m->priors);
    m->shares = arena_own(&m->arena, vec_new(space->count));
    m->values = arena_calloc(&m->arena, (size_t)space->model->parameter_count, sizeof *m->values);
    for (int axis = 0; axis < space->count; axis++) {
        const parameter_t *p = space_parameter(space, axis);
        if (p->prior.s > 0 && !space->model->draws_evenly)
            m->priors[axis] = cut_prior(p);
    }
    err_t ignored;
    tree_init(&m->tree, project, NULL, 0, space->start, &ignored);
    return m;
}

void marginals_destroy(marginals_t *m) {
    if (!m)
        return;
    tree_clear(&m->tree);
    arena_clear(&m->arena);
    free(m);
}

static double value_within(const parameter_t *p, double score) {
    double value = value_at(p, score);
    if (p->integer)
        value = round(value) + 0.0; /* the sum turns -0 into 0 */
    return interval_clamp(value, p->min, p->max);
}

static void correlate(const space_t *s, const array_t *array, double *shares) {
    double *scores = vec_new(array->count);
    matrix_t factor = prior_factor(array);
    for (int axis = 0; axis < s->count; axis++) {
        int k = s->varied[axis] - array->first;
        if (k < 0 || k >= array->count)
            continue;
        double score =
            gsl_cdf_ugaussian_Pinv(interval_clamp(shares[axis], DBL_MIN, 1 - DBL_EPSILON));
        vec_add(array->count - k, score, &MATRIX_AT(factor, k, k), scores + k);
        shares[axis] = gsl_cdf_ugaussian_P(scores[k]);
    }
    free(scores);
}

void marginals_draw(marginals_t *m, const double *shares, value_t *values) {
    const space_t *s = m->space;
    vec_copy(s->count, shares, m->shares);
    for (int i = 0; i < s->model->array_count; i++)
        if (s->model->arrays[i].correlation != CORRELATION_NONE)
            correlate(s, &s->model->arrays[i], m->shares);
    space_from_unit(s, m->shares, values);
    for (int axis = 0; axis < s->count; axis++) {
        const cut_prior_t *c = &m->priors[axis];
        if (c->parameter)
            values[s->varied[axis]].number =
                value_within(c->parameter, quantile(c, m->shares[axis]));
    }
}

static double coordinate_of(const cut_prior_t *c, double score) {
    double width = c->coordinate.high - c->coordinate.low;
    return width > 0 ? (score - c->coordinate.low) / width : 0;
}

void marginals_coordinates(const marginals_t *m, const value_t *values, double *x) {
    const space_t *s = m->space;
    space_to_unit(s, values, x);
    for (int axis = 0; axis < s->count; axis++) {
        const cut_prior_t *c = &m->priors[axis];
        if (c->parameter)
            x[axis] = coordinate_of(c, score_of(c->parameter, values[s->varied[axis]].number));
    }
}

bool marginals_allow(marginals_t *m, const value_t *values) {
    return m->space->model->constraint_count == 0 || tree_allows(&m->tree, values);
}

static bool allows_coordinates(void *marginals, const double *x) {
    marginals_t *m = marginals;
    space_from_unit(m->space, x, m->values);
    for (int axis = 0; axis < m->space->count; axis++) {
        const cut_prior_t *c = &m->priors[axis];
        double score = (1 - x[axis]) * c->coordinate.low + x[axis] * c->coordinate.high;
        if (c->parameter)
            m->values[m->space->varied[axis]].number = value_within(c->parameter, score);
    }
    return marginals_allow(m, m->values);
}

static quadrature_rule_t new_rule(int room, arena_t *arena) {
    return (quadrature_rule_t){.nodes = arena_own(arena, vec_new(room)),
                               .weights = arena_own(arena, vec_new(room))};
}

/* Even steps, weighted by the density. */
static quadrature_rule_t real_rule(const cut_prior_t *c, arena_t *arena) {
    quadrature_rule_t rule = new_rule(RULE_NODES, arena);
    interval_t scores = {0, 1};
    if (c->parameter)
        scores = (interval_t){quantile(c, RULE_TAIL), quantile(c, 1 - RULE_TAIL)};
    double mode = interval_clamp(0, scores.low, scores.high), sum = 0;
    for (rule.count = 0; rule.count < RULE_NODES; rule.count++) {
        double score = scores.low + (scores.high - scores.low) * (rule.count + 0.5) / RULE_NODES;
        rule.nodes[rule.count] = c->parameter ? coordinate_of(c, score) : score;
        sum += rule.weights[rule.count] = c->parameter ? exp((mode * mode - score * score) / 2) : 1;
    }
    vec_scale(RULE_NODES, 1 / sum, rule.weights);
    rule.cell = rule.nodes[1] - rule.nodes[0];
    return rule;
}

/* The values at the nodes of a finer rule, of which equal ones are merged. Even choices get equal
 * numbers of those. */
static quadrature_rule_t discrete_rule(marginals_t *m, int axis) {
    enum { FINE_NODES = 2048 };
    const cut_prior_t *c = &m->priors[axis];
    const space_t alone = {m->space->model, m->space->start, m->space->varied + axis, 1};
    double count = space_value_count(m->space, axis);
    int steps = count < FINE_NODES ? (int)(count * floor(FINE_NODES / count)) : FINE_NODES;
    quadrature_rule_t rule = new_rule(steps, &m->arena);
    double below = 0;
    for (int q = 0; q < steps; q++) {
        /* For a prior the steps are even in the normal score of the share, to reach the tails. */
        double edge = (q + 1.0) / steps;
        if (c->parameter)
            edge = gsl_cdf_ugaussian_P((1 - 2 * edge) * gsl_cdf_ugaussian_Pinv(RULE_TAIL));
        double x = (below + edge) / 2;
        if (c->parameter)
            x = coordinate_of(c,
                              score_of(c->parameter, value_within(c->parameter, quantile(c, x))));
        else
            space_snap(&alone, &x);
        if (edge > below && (rule.count == 0 || x != rule.nodes[rule.count - 1]))
            rule.nodes[rule.count++] = x;
        rule.weights[rule.count - 1] += edge - below;
        below = edge;
    }
    return rule;
}

distribution_t marginals_distribution(marginals_t *m) {
    const space_t *s = m->space;
    quadrature_rule_t *rules = arena_calloc(&m->arena, (size_t)s->count, sizeof *rules);
    bool *nominal = arena_calloc(&m->arena, (size_t)s->count, sizeof *nominal);
    for (int axis = 0; axis < s->count; axis++) {
        rules[axis] = space_is_real(s, axis) ? real_rule(&m->priors[axis], &m->arena)
                                             : discrete_rule(m, axis);
        nominal[axis] = space_is_choice(space_parameter(s, axis));
    }
    return (distribution_t){s->count, rules, nominal,
                            s->model->constraint_count ? allows_coordinates : NULL, m};
}

/* Mode sensitivity has no say in its sampler, so it takes another where Sobol points end. */
const char *marginal_sampler(const space_t *s) {
    return streq(s->model->sampler, "sobol") && s->count > SOBOL_DIMENSIONS ? "latin"
                                                                            : s->model->sampler;
}

size_t marginal_block(long population, bool with_start) {
    if (population == 0)
        return LATIN_BLOCK;
    return (size_t)fmax(1, (double)population - with_start);
}

int marginal_check_independent(const project_t *project, err_t *err) {
    for (int i = 0; i < project->model.parameter_count; i++) {
        const parameter_t *p = &project->model.parameters[i];
        if (prior_is_correlated(p))
            return location_fail(p->location, err,
                                 "Sobol indices need parameters that are independent; remove the "
                                 "correlation of '%s'",
                                 p->array->name);
    }
    return 0;
}
