#include "load/comparison.h"

#include <math.h>

#include "fit/modulation.h"
#include "load/covariance.h"
#include "load/deviations.h"
#include "load/line_settings.h"
#include "load/setting.h"
#include "problem/block.h"
#include "problem/loss.h"
#include "problem/rfactor.h"

/* A wider span gives a stiffer background, which takes less of the signal away with it. */
static const double DEFAULT_SPAN = 0.4;

/* The setting is a method's name, or a map that has one. */
static void load_modulation(loader_t *l, const ynode_t *node, scan_t *scan) {
    modulation_t *modulation = &scan->modulation;
    const ynode_t *method = node;
    if (node && node->kind == Y_MAP) {
        setting_check_map(l, node, modulation_keys);
        method = setting_required(l, node, "method", "loess");
    }
    modulation->method =
        (modulation_method_t)setting_choice(l, method, modulation_names, MODULATION_NONE);

    const ynode_t *axis = ynode_get(node, "axis");
    if (axis)
        modulation->axis =
            points_require_axis(l, &scan->positions, setting_text(l, axis, ""), axis->location);
    else
        modulation->axis = positions_fastest_axis(&scan->positions);

    const ynode_t *span = ynode_get(node, "span");
    modulation->span = setting_number(l, span, DEFAULT_SPAN);
    bool is_share = modulation->span > 0 && modulation->span <= 1;
    if (span && !is_share)
        loader_fail(l, span->location, "'span' is a share of the points, above 0 and at most 1");
}

static scale_kind_t load_scale(loader_t *l, const ynode_t *node) {
    if (!node)
        return SCALE_ONE;
    if (setting_is(node, "fit") && !l->project->version)
        loader_fail(l, node->location,
                    "say whether the factor may be negative: write scale: positive, or scale: "
                    "signed, which is what fit used to mean in a file without 'version'");
    if (setting_is(node, "positive") || setting_is(node, "fit"))
        return SCALE_POSITIVE;
    if (setting_is(node, "signed"))
        return SCALE_SIGNED;

    double factor;
    if (!number_parse(node->text, &factor) || factor != 1)
        loader_fail(l, node->location,
                    "'scale' is 1, positive or signed; for another factor, write "
                    "calculated: %s * i",
                    node->kind == Y_SCALAR ? node->text : "2");
    return SCALE_ONE;
}

static loss_kind_t load_loss(loader_t *l, const ynode_t *node, const scan_t *scan) {
    loss_kind_t loss = (loss_kind_t)setting_choice(l, node, loss_names, LOSS_SQUARES);
    if (loss != LOSS_SQUARES && !scan->sigma)
        loader_fail(l, node->location,
                    "this loss needs the data's standard deviations to recognise outliers; add a "
                    "column 's', or a setting such as s: 0.03");
    if (loss != LOSS_SQUARES && scan->rfactor != RFACTOR_SQUARES)
        loader_fail(l, node->location,
                    "this loss takes the place of squares; write rfactor: squares");
    return loss;
}

static rfactor_kind_t load_rfactor(loader_t *l, const ynode_t *node, const scan_t *scan) {
    bool modulated = scan->modulation.method != MODULATION_NONE;
    rfactor_kind_t otherwise = modulated ? RFACTOR_NORMALIZED : RFACTOR_SQUARES;
    return (rfactor_kind_t)setting_choice(l, node, rfactor_names, (int)otherwise);
}

/* A point's weight is `point_weight`, or 1, over the square of its deviation if it has one. */
static const double *load_weights(const points_t *p, const double *given, const double *sigma) {
    loader_t *l = p->loader;
    size_t count = p->positions->count;
    double *weights = arena_calloc(l->arena, count, sizeof *weights);
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        double weight = given ? given[i] : 1;
        double deviation = sigma ? sigma[i] : 1;
        if (weight == 0)
            continue;
        weights[i] = weight / (deviation * deviation);
        total += weights[i];

        if (!isfinite(weights[i]) || deviation <= 0)
            points_fail_at(p, i, "the standard deviation 's' must be above zero");
        if (weights[i] < 0)
            points_fail_at(p, i, "'point_weight' is negative here");
    }

    if (total == 0)
        loader_fail(l, p->node->location,
                    "every point has weight zero, so any model would fit; check 'point_weight'");
    return weights;
}

static double *copy_column(const points_t *p, const double *column) {
    if (!column)
        return NULL;
    return arena_own(p->loader->arena, xmemdup(column, p->positions->count * sizeof *column));
}

/* Sets what curves are compared with. The scan keeps its own values, which reports show. */
static void prepare_data(const points_t *p, scan_t *scan) {
    loader_t *l = p->loader;
    const double *given = points_evaluate(p, ynode_get(p->node, "point_weight"));
    noise_law_t law = load_deviations(p, load_weights(p, given, NULL), scan);
    if (l->failed)
        return;
    double *measured = copy_column(p, scan->intensity);
    double *sigma = copy_column(p, scan->sigma);
    if (scan->modulation.of_data &&
        modulation_apply(&scan->modulation, p->positions, measured, sigma, l->err) < 0) {
        loader_fail(l, ynode_get(p->node, "modulation")->location,
                    "in %s, %s; if the data are a modulation already, write {method: ..., apply: "
                    "calculated}",
                    p->file, l->err->text);
        return;
    }

    scan->points = (measurement_t){
        .count = p->positions->count,
        .measured = measured,
        .weight = load_weights(p, given, sigma),
        .sigma = sigma,
        .order = arena_own(l->arena, positions_order(p->positions, -1, measured)),
        .loss = load_loss(l, ynode_get(p->node, "loss"), scan),
        .law = law,
    };
    scan->data = scan->points;
}

static void load_independent(loader_t *l, const ynode_t *node, scan_t *scan) {
    if (!node)
        return;
    if (block_transform(scan)) {
        loader_fail(l, node->key_location,
                    "a transform and Pendry's R count their own independent points; remove this");
        return;
    }
    scan->estimates_independent = setting_is(node, "auto");
    if (scan->estimates_independent)
        return;
    double count;
    if (!number_parse(node->text, &count) || count < 1 || count > (double)scan->points.count)
        loader_fail(l, node->location, "'independent' is auto, or a number from 1 to %zu",
                    scan->points.count);
    else
        scan->independent = count;
}

void load_comparison(const points_t *p, scan_t *scan) {
    loader_t *l = p->loader;
    const ynode_t *modulation = ynode_get(p->node, "modulation");
    load_modulation(l, modulation, scan);
    bool calculated_only =
        setting_switch(l, ynode_get(modulation, "apply"), "both", "calculated", false);
    if (!p->intensity || l->failed)
        return;

    const double *transformed = points_evaluate(p, ynode_get(p->node, "transform"));
    scan->intensity = transformed ? transformed : p->intensity;
    scan->scale = load_scale(l, ynode_get(p->node, "scale"));
    scan->rfactor = load_rfactor(l, ynode_get(p->node, "rfactor"), scan);
    scan->modulation.of_data = scan->modulation.method != MODULATION_NONE && !calculated_only;
    if (!l->failed)
        prepare_data(p, scan);
    if (!l->failed)
        load_covariance(p, scan);
    if (!l->failed)
        load_line_settings(p, scan);
    if (!l->failed)
        load_independent(l, ynode_get(p->node, "independent"), scan);
}
