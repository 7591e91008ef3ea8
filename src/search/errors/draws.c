#include "search/errors/draws.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

static spread_t summarise(double *numbers, size_t count) {
    double deviation = gsl_stats_sd(numbers, 1, count);
    if (!isfinite(deviation))
        return (spread_t){0};
    gsl_sort(numbers, 1, count);
    return (spread_t){
        .known = true,
        .value = gsl_stats_median_from_sorted_data(numbers, 1, count),
        .error = deviation,
        .low = gsl_stats_quantile_from_sorted_data(numbers, 1, count, gsl_cdf_ugaussian_P(-1)),
        .high = gsl_stats_quantile_from_sorted_data(numbers, 1, count, gsl_cdf_ugaussian_P(1)),
    };
}

void draws_publish(context_t *context, int count, const double *draws) {
    const project_t *project = context->project;
    findings_t *findings = &context->findings;
    size_t n = (size_t)context->space.count;
    size_t vars = (size_t)project->model.parameter_count + (size_t)project->model.derived_count;
    size_t outputs = (size_t)findings->outputs.count;
    size_t height = (size_t)count;
    double *table = xcalloc((vars + outputs) * height, sizeof *table);
    value_t *values = xcalloc((size_t)project->model.parameter_count, sizeof *values);

    for (size_t k = 0; k < height; k++) {
        const double *draw = draws + k * (n + outputs);
        tree_t tree;
        err_t ignored;
        space_from_line(&context->space, draw, values);
        tree_init(&tree, project, NULL, 0, values, &ignored);
        buf_printf(&findings->posterior.samples, "%s\n", tree.vars_json);
        for (size_t i = 0; i < vars; i++)
            table[i * height + k] =
                tree.vars.items[i].value.text ? NAN : tree.vars.items[i].value.number;
        for (size_t i = 0; i < outputs; i++)
            table[(vars + i) * height + k] = draw[n + i];
        tree_clear(&tree);
    }

    spread_t *spreads = findings_spreads(findings, project);
    for (size_t i = 0; i < vars + outputs; i++)
        spreads[i] = summarise(table + i * height, height);
    free(values);
    free(table);
}
