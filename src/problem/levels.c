#include "problem/levels.h"

#include <gsl/gsl_sf_gamma.h>
#include <math.h>
#include <stdlib.h>

#include "linalg/vector.h"
#include "problem/block.h"

/* A scan with fewer degrees of freedom has no level of its own, and shares one. */
static const double LEAST_FREEDOM = 3;
/* A scan that the model happened to fit closely would outweigh all others. So no noise counts as
 * less than this share of the data's variation; and a scan with fewer degrees of freedom than the
 * second, or than there are parameters, has one more residual that is as large as its data are
 * rough. Both are in its own units. */
static const double FLOOR = 1e-4;
static const double SHORT_SCAN = 6;

static double freedom_of(const scan_t *scan) {
    const transform_t *transform = block_transform(scan);
    double count = 0;
    for (size_t i = 0; i < scan->data.count; i++)
        count += scan->data.weight[i] != 0;
    if (transform)
        count = fmin(count, transform->independent(scan));
    return fmax(count - scan->background_terms - (scan->scale != SCALE_ONE), 1);
}

/* The variance of noise that would give the data their differences, of the order that leaves least
 * of the curve. */
static double roughness(const measurement_t *data) {
    enum { HIGHEST_ORDER = 4 };
    double *differences = vec_new((int)data->count);
    int count = 0;
    double weight = 0;
    for (size_t k = 0; k < data->count; k++) {
        weight += data->weight[data->order[k]];
        if (data->weight[data->order[k]] != 0)
            differences[count++] = data->measured[data->order[k]];
    }
    double least = INFINITY;
    for (int order = 1; order <= HIGHEST_ORDER && count - order >= 2; order++) {
        for (int k = 0; k < count - order; k++)
            differences[k] = differences[k + 1] - differences[k];
        least = fmin(least, vec_dot(count - order, differences, differences) / (count - order) /
                                gsl_sf_choose(2 * (unsigned)order, (unsigned)order));
    }
    free(differences);
    return isfinite(least) ? least * weight / count : 0;
}

static void describe(const scan_t *scan, int parameters, noise_level_t *level) {
    const measurement_t *data = &scan->data;
    double weight = 0, mean = 0, variation = 0, steps = 0, last = NAN;
    for (size_t k = 0; k < data->count; k++) {
        weight += data->weight[data->order[k]];
        mean += data->weight[data->order[k]] * data->measured[data->order[k]];
    }
    mean /= weight;
    for (size_t k = 0; k < data->count; k++) {
        size_t i = data->order[k];
        variation += data->weight[i] * pow(data->measured[i] - mean, 2);
        steps += k ? data->weight[i] * pow(data->measured[i] - last, 2) / 2 : 0;
        last = data->measured[i];
    }
    if (!(variation > pow(FLOOR * mean, 2) * weight))
        variation = fmax(variation, mean == 0 ? weight : pow(FLOOR * mean, 2) * weight);
    level->freedom = freedom_of(scan);
    level->floor = FLOOR * FLOOR * variation;
    if (level->freedom < fmax(SHORT_SCAN, parameters + 1))
        level->floor += roughness(data);
    level->guess = fmax(steps, level->floor);
}

bool levels_is_shared(const scan_t *scan) {
    return scan->data.level.freedom < LEAST_FREEDOM;
}

void levels_assign(project_t *project) {
    int varied = 0;
    bool has_known = project->observation_count > 0;
    for (int i = 0; i < project->model.parameter_count; i++) {
        varied += project->model.parameters[i].kind != PARAMETER_CONSTANT;
        has_known = has_known || project->model.parameters[i].prior.s > 0;
    }
    int groups = 0, shared = 0, first_long = 0;
    double shared_freedom = 0;
    for (int i = 0; i < project->scan_count; i++) {
        scan_t *scan = &project->scans[i];
        noise_level_t *level = &scan->data.level;
        has_known = has_known || scan->data.sigma;
        if (!scan->intensity || scan->data.sigma)
            continue;
        describe(scan, varied, level);
        bool is_short = levels_is_shared(scan);
        level->group = is_short && shared ? shared : i + 1;
        groups += level->group == i + 1;
        shared_freedom += is_short ? level->freedom : 0;
        if (is_short)
            shared = level->group;
        else if (!first_long)
            first_long = level->group;
    }
    bool joins = shared && first_long && shared_freedom < LEAST_FREEDOM;
    for (scan_t *scan = project->scans; scan < project->scans + project->scan_count; scan++) {
        if (joins && scan->data.level.group == shared)
            scan->data.level.group = first_long;
        if (groups - joins + has_known < 2)
            scan->data.level.group = 0;
    }
}

bool levels_are_fitted(const project_t *project) {
    for (int i = 0; i < project->scan_count; i++)
        if (project->scans[i].data.level.group)
            return true;
    return false;
}

levels_t levels_combine(const project_t *project, const double *squares, double rest,
                        double *deviations) {
    struct {
        double squares, freedom, guess;
    } *groups = xcalloc((size_t)project->scan_count + 1, sizeof *groups);
    double known_count = project->observation_count;
    for (int i = 0; i < project->model.parameter_count; i++)
        known_count += project->model.parameters[i].prior.s > 0;
    for (int i = 0; i < project->scan_count; i++) {
        const measurement_t *data = &project->scans[i].data;
        groups[data->level.group].squares += squares[i] + data->level.floor;
        groups[data->level.group].freedom += data->level.freedom;
        groups[data->level.group].guess += data->level.guess;
        known_count += data->level.group ? 0 : (double)data->count;
    }

    double chi2 = rest + groups[0].squares;
    double count = known_count, logarithms = 0;
    for (int k = 1; k <= project->scan_count; k++) {
        double usual = known_count > 0 ? groups[k].guess : groups[k].freedom;
        count += groups[k].freedom;
        if (groups[k].freedom > 0)
            logarithms += groups[k].freedom * log(groups[k].squares / usual);
    }
    double whitened = rest;
    for (int i = 0; i < project->scan_count; i++) {
        int k = project->scans[i].data.level.group;
        deviations[i] = k ? sqrt(groups[k].squares / groups[k].freedom) : 1;
        whitened += squares[i] / pow(deviations[i], 2);
    }
    free(groups);

    /* Chi-square may be so large that its exponential would overflow. */
    double excess = (logarithms + chi2 - known_count) / count;
    bool is_straight = known_count > 0 && excess > 0;
    double total = count * (is_straight ? 1 + excess : exp(excess));
    return (levels_t){total, whitened > 0 ? sqrt(total / whitened) : 0,
                      is_straight ? 1 : exp(excess / 2)};
}
