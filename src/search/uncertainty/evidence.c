#include "search/uncertainty/evidence.h"

#include <stdlib.h>

#include "linalg/vector.h"
#include "search/constraints.h"
#include "search/uncertainty/minima.h"
#include "util/text.h"

/* Residuals below this share of the curve, or of its deviations, are arithmetic and not noise. */
static const double EXACT_SHARE = 1e-6;
static const double EXACT_CHI2 = 0.01;
/* A constraint is active if a move by this share of the parameters' sizes would break it, or by the
 * second share of their errors if that is less. */
static const double NUDGE = 1e-6;
static const double NUDGE_IN_ERRORS = 0.02;
/* A prior or an observation that fixes its value alone, but for this share, contradicts nothing. */
static const double LEAST_REST = 1e-6;
/* A scan is outweighed if another's weighted noise is so many times its own. */
static const double OUTWEIGHED = 3;

static const char *describe_place(const block_t *b, size_t row, arena_t *arena) {
    const positions_t *at = &b->scan->positions;
    buf_t text = {0};
    for (int axis = 0; axis < at->axes; axis++)
        buf_printf(&text, "%s%s = %.10g", axis ? ", " : "", at->names[axis],
                   at->values[axis][b->points[row - b->first]]);
    return arena_own(arena, buf_take(&text));
}

static bool is_negative(const double *counts, size_t count) {
    static const double NOTABLE = 0.01;
    for (size_t k = 0; k < count; k++)
        if (counts[k] < -NOTABLE)
            return true;
    return false;
}

static bool is_cumulative(const block_t *b) {
    double last = 0;
    for (size_t k = 0; k < b->count; k++) {
        double value = b->data.measured[b->points[k]];
        if (value < last || value != rint(value))
            return false;
        last = value;
    }
    return true;
}

/* As the objective sees it, without what the residuals have added. */
static double weighted_noise(const analysis_t *a, const block_t *b) {
    return vec_norm((int)b->count, a->noise.deviations + b->first) / sqrt((double)b->count) /
           a->noise.of_blocks[b - a->blocks.items].widening;
}

/* That of the noisiest scan, if the project has said how the scans are to count; else 0. */
static double loudest_by_choice(const analysis_t *a) {
    double loudest = 0;
    bool is_chosen = false;
    for (const block_t *b = a->blocks.items; b < a->blocks.items + a->blocks.scan_count; b++) {
        loudest = fmax(loudest, weighted_noise(a, b));
        is_chosen = is_chosen || b->scan->entry.weight || b->scan->rfactor != RFACTOR_SQUARES;
    }
    return is_chosen ? loudest : 0;
}

static void add_blocks(evidence_t *e, const analysis_t *a, const residuals_t *r, arena_t *arena) {
    scan_evidence_t *scans = arena_calloc(arena, (size_t)a->blocks.scan_count, sizeof *scans);
    double loudest = loudest_by_choice(a);
    e->scans = scans;
    e->scan_count = a->blocks.scan_count;
    for (int i = 0; i < a->blocks.count; i++) {
        const block_t *b = &a->blocks.items[i];
        const block_noise_t *n = &a->noise.of_blocks[i];
        e->points += n->points;
        e->independent += n->independent;
        e->chi2_independent += n->chi2_independent;
        e->freedom += n->chi2_terms;
        e->chi2 += n->chi2;
        e->forgiven += n->forgiven;
        e->chi2_excess += n->chi2_excess;
        e->is_widened = e->is_widened || (e->has_errors && n->widening > 1);
        e->fits_noise = e->fits_noise || b->is_spread;
        if (!b->scan)
            continue;
        scans[i] = (scan_evidence_t){
            .name = b->name,
            .points = (double)b->count,
            .correlation = n->is_white ? n->correlation : 0,
            .chi2 = isinf(n->freedom) && !isnan(n->chi2) ? noise_chi2(&a->noise, i) : (chi2_t){0},
            .expects_negative_counts =
                b->data.law.is_counts && is_negative(r->values + b->first, b->count),
            .has_pattern = n->has_pattern,
            .has_deviations = b->data.sigma != NULL,
            .is_correlated = n->credence == 1,
            .is_cumulative = is_cumulative(b),
            .is_outweighed = OUTWEIGHED * weighted_noise(a, b) < loudest,
            .spike = n->spike,
            .spike_chance = n->spike_chance,
            .spike_place = n->spike > 0 ? describe_place(b, n->spike_row, arena) : NULL,
            .is_inverted = r->scales[b->index] < 0,
            .must_be_upright = b->scan->scale == SCALE_POSITIVE,
        };
    }
}

/* A residual is what is left after the fit has given way by the row's leverage. That of a field's
 * element belongs to no one value. */
static conflict_t find_conflict(const analysis_t *a) {
    conflict_t worst = {0};
    int among = 0;
    for (int i = a->blocks.scan_count; i < a->blocks.count && !a->linear->subspace.fields; i++) {
        const block_t *b = &a->blocks.items[i];
        double rest = 1 - a->noise.leverages[b->first];
        if (b->is_spread || rest < LEAST_REST)
            continue;
        double deviations = fabs(a->noise.scores[b->first]) / sqrt(fmax(rest, 0.01));
        among++;
        if (deviations > worst.deviations)
            worst = (conflict_t){b->name, b->is_prior, deviations, 0};
    }
    worst.among = among;
    return worst;
}

/* Of the parameters, if each row's value were changed so. `chi2`, unless NULL, gets that of what
 * they cannot make up for. */
static shift_t largest_shift(const analysis_t *a, const quantities_t *list, const double *change,
                             double *chi2) {
    double *shift = vec_new(a->unknowns);
    double left = analysis_absorb(a, change, shift);
    if (chi2)
        *chi2 = left;
    shift_t largest = {0};
    for (int axis = 0; axis < list->space.count; axis++) {
        const double *gradient = matrix_column(list->gradients, axis);
        double moved = fabs(vec_dot(a->unknowns, gradient, shift));
        double errors = moved > 0 ? moved / analysis_error(a, gradient) : 0;
        if (errors > largest.errors)
            largest = (shift_t){list->evidence[axis].name, errors};
    }
    free(shift);
    return largest;
}

static bool is_broadened(const scan_t *scan) {
    for (int axis = 0; axis < scan->positions.axes; axis++)
        if (scan->shaping.axes[axis].gaussian || scan->shaping.axes[axis].lorentzian)
            return true;
    return false;
}

static void add_interpolation(evidence_t *e, const analysis_t *a, const quantities_t *list,
                              const double *error) {
    e->interpolation_bias = largest_shift(a, list, error, &e->interpolation_chi2);
    double largest = -1, widening = 1;
    for (const block_t *b = a->blocks.items; b < a->blocks.items + a->blocks.scan_count; b++) {
        double chi2 = 0;
        for (size_t row = b->first; row < b->first + b->count; row++)
            if (a->noise.deviations[row] > 0)
                chi2 += pow(a->noise.weights[row] * error[row] / a->noise.deviations[row], 2);
        if (chi2 > largest) {
            largest = chi2;
            e->coarsest_scan = b->name;
            e->coarsest_is_broadened = is_broadened(b->scan);
            widening = fmax(a->noise.of_blocks[b - a->blocks.items].widening, 1);
        }
    }
    /* The grid may be what has widened the errors, so it is judged without that. */
    e->interpolation_bias.errors *= widening;
    e->interpolation_chi2 *= widening * widening;
}

/* The constraints near the best model, whose outputs are taken to stay as they are. */
typedef struct {
    constraints_t constraints;
    const findings_t *findings;
    tree_t tree;
} edges_t;

static bool look_up(void *context, const char *name, value_t *value) {
    edges_t *edges = context;
    if (tree_lookup_vars(&edges->tree.vars, name, value))
        return true;
    int output = text_index(name, (const char *const *)edges->findings->outputs.items);
    const residuals_t *r = &edges->findings->best.outcome.residuals;
    if (output >= 0)
        *value =
            (value_t){.number = r->values[residuals_named_row(r, edges->tree.project, output)]};
    return output >= 0;
}

static void find_excess(void *context, const double *x, double *excess) {
    edges_t *edges = context;
    const constraints_t *c = &edges->constraints;
    err_t ignored;
    space_from_line(c->space, x, c->values);
    tree_reset(&edges->tree, c->values, &ignored);
    for (int i = 0; i < c->on_parameters + c->on_outputs; i++)
        if (constraint_judge(c->list[i], look_up, edges, &excess[i], &ignored) < 0)
            excess[i] = -1;
}

/* Whether the Jacobian shows no slope of any output that a constraint names, as of a flag. */
static bool is_flat(const analysis_t *a, const findings_t *findings, const expr_t *expr) {
    for (int k = 0; k < expr_name_count(expr); k++) {
        int output =
            text_index(expr_name(expr, k).name, (const char *const *)findings->outputs.items);
        for (int j = 0; output >= 0 && j < a->unknowns; j++)
            if (MATRIX_AT(a->jacobian,
                          residuals_named_row(&a->linear->at.residuals, a->project, output),
                          j) != 0)
                return false;
    }
    return true;
}

/* The Jacobian's multipliers tell which are active, but not of those that the cheap parameters have
 * run into. */
static void add_constraints(evidence_t *e, const analysis_t *a, const findings_t *findings,
                            quantities_t *list) {
    const space_t *space = &list->space;
    const model_spec_t *model = space->model;
    int count = model->inequality_count + model->output_constraint_count;
    if (count == 0)
        return;
    edges_t edges = {.findings = findings};
    err_t ignored;
    constraints_init(&edges.constraints, a->project, space);
    tree_init(&edges.tree, a->project, NULL, 0, space->start, &ignored);
    double *x = arena_own(&list->arena, vec_new(space->count));
    double *excess = arena_own(&list->arena, vec_new(count));
    variable_t *variables = arena_own(&list->arena, space_variables(space));
    space_to_line(space, space->start, x);
    find_excess(&edges, x, excess);
    matrix_t normals = differences_of(find_excess, &edges, count, space->count, variables, x);

    const char **active = arena_calloc(&list->arena, (size_t)count, sizeof *active);
    const double *multipliers = a->linear->multipliers;
    for (int i = 0; i < count; i++) {
        for (int axis = 0; axis < space->count; axis++) {
            double error = analysis_error(a, matrix_column(list->gradients, axis));
            excess[i] +=
                fabs(MATRIX_AT(normals, i, axis)) *
                fmin(NUDGE * variables[axis].size, error > 0 ? NUDGE_IN_ERRORS * error : INFINITY);
        }
        int on_outputs = i - model->inequality_count;
        bool is_blind = on_outputs >= 0 && is_flat(a, findings, edges.constraints.list[i]->expr);
        if (excess[i] > 0 || (multipliers && multipliers[i] > 0) ||
            (is_blind && findings->constraints_seen &&
             findings->constraints_seen[on_outputs].least_breaking <
                 findings->best.outcome.objective) ||
            (!multipliers && on_outputs >= 0 && findings_is_held_back(findings, on_outputs)))
            active[e->active_count++] = expr_text(edges.constraints.list[i]->expr);
    }
    e->active_constraints = active;
    matrix_free(&normals);
    tree_clear(&edges.tree);
    constraints_clear(&edges.constraints);
}

/* A rival at another integer goes by that, and takes the place of its neighbour's estimate. */
static void name_other_integer(evidence_t *e, const space_t *space, const known_model_t *rival) {
    for (int i = 0; i < space->model->parameter_count; i++) {
        const parameter_t *p = &space->model->parameters[i];
        if (!p->integer || value_equal(rival->values[i], space->start[i]))
            continue;
        e->rival_name = p->name;
        e->rival_value = rival->values[i].number;
        if (e->neighbour.name == p->name &&
            streq(e->neighbour.value, number_text(e->rival_value).text))
            e->neighbour.is_the_rival = true;
    }
}

evidence_t evidence_gather(const analysis_t *a, const findings_t *findings, quantities_t *list,
                           bool has_errors) {
    const outcome_t *best = &findings->best.outcome;
    evidence_t e = {
        .has_errors = has_errors,
        .are_linear = has_errors && findings->posterior.models == 0,
        .is_infeasible = best->breach > 0,
        .failures = a->failures,
        .neighbour = a->neighbour,
        .is_improper = list->is_improper,
        .posterior_models = findings->posterior.models,
        .has_looked_further = findings->minimum_count > 0 && !findings->is_local,
        .quantities = list->evidence,
        .quantity_count = list->count,
        .nonlinearity = findings->nonlinearity,
        .is_beside_failures = findings->beside_failures,
        .has_posterior = findings->posterior.models > 0,
        .posterior_held = findings->posterior.held,
        .posterior_error = findings->posterior.error,
    };
    add_blocks(&e, a, &best->residuals, &list->arena);
    add_constraints(&e, a, findings, list);
    e.freedom -= has_errors ? covariance_rank(a->covariance) : covariance_unknowns(a->covariance);
    /* Outside a subspace, each row of a field's prior has an unknown to itself. */
    if (a->linear->subspace.fields)
        e.freedom -= a->linear->space.count - a->searched;
    const model_spec_t *model = &a->project->model;
    for (const array_t *array = model->arrays; array < model->arrays + model->array_count;
         array++) {
        if (subspace_is_field(model, array)) {
            e.points -= array->count;
            e.independent -= array->count;
        }
    }

    double size = best->residuals.size;
    double misfit = sqrt(fabs(best->objective));
    double noise = a->linear->at.noise;
    double rise = covariance_mean_rise(a->covariance);
    e.is_arithmetic = misfit <= fmax(EXACT_SHARE, 10 * noise) * size ||
                      e.chi2 < EXACT_CHI2 + 2 * a->project->model.tolerance;
    e.is_exact = e.is_arithmetic || e.chi2 < EXACT_CHI2 * e.points;
    if (has_errors) {
        /* Errors that are those of arithmetic need no profile, and leave nothing to be desired. */
        bool is_tiny = sqrt(rise) <= EXACT_SHARE * size / 10;
        for (int i = 0; is_tiny && i < list->count; i++)
            list->evidence[i].lacks_interval = false;
        e.conflict = find_conflict(a);
        e.calculator_noise = analysis_calculator_noise(a);
        e.is_all_calculator_noise = is_tiny || (misfit < 2 * noise * size && isnan(e.chi2));
        e.noise_hides_rise = analysis_is_blurred(a);
        double *bias = arena_own(&list->arena, problem_bias(&a->blocks, &best->residuals));
        e.rfactor_bias = largest_shift(a, list, bias, NULL);
        if (best->residuals.interpolation_error && !is_tiny)
            add_interpolation(&e, a, list, best->residuals.interpolation_error);
    } else if (best->residuals.interpolation_error) {
        /* A coarse grid may be why the search has not converged. */
        add_interpolation(&e, a, list, best->residuals.interpolation_error);
        e.interpolation_bias.errors = 0;
    }

    const known_model_t *rival = findings->minimum_count > 1 ? &findings->minima[1] : NULL;
    if (rival && rival->outcome.breach == 0) {
        e.has_rival = true;
        e.rival_model = rival->model;
        int axis = has_errors && !a->linear->subspace.fields
                       ? minima_farthest_axis(a, rival, &e.rival_value)
                       : -1;
        e.rival_name = axis >= 0 ? space_parameter(&a->whole, axis)->name : NULL;
        name_other_integer(&e, &list->space, rival);
        e.rival_rise = (rival->outcome.objective - best->objective) / rise;
        e.rival_could_share = a->project->model.uncertainty != UNCERTAINTY_POSTERIOR &&
                              space_shares_the_rest(&list->space, rival->values);
    }
    return e;
}
