#include "search/effort.h"

#include <math.h>

#include "problem/noise.h"
#include "util/interval.h"

typedef struct {
    long model, round;
    double objective;
} record_t;

long effort_ask(rounds_t *t, long width) {
    if (t->heard == t->rounds || t->in_round >= width) {
        t->rounds++;
        t->in_round = 0;
    }
    t->in_round++;
    return t->rounds;
}

void effort_hear(rounds_t *t, long model, long round, const outcome_t *outcome) {
    t->heard = round > t->heard ? round : t->heard;
    const record_t *records = (const record_t *)t->records.data;
    size_t count = t->records.len / sizeof *records;
    if (outcome->breach == 0 &&
        outcome->objective < (count ? records[count - 1].objective : INFINITY))
        buf_add(&t->records, &(record_t){model, round, outcome->objective}, sizeof(record_t));
}

void effort_report(const rounds_t *t, const project_t *project, const outcome_t *best, long models,
                   buf_t *json) {
    const record_t *records = (const record_t *)t->records.data;
    size_t count = t->records.len / sizeof *records;
    double enough = best->objective + effort_unit(project, best);
    size_t first = 0;
    while (first < count && records[first].objective > enough)
        first++;
    if (first == count || json->len < strlen("{}"))
        return;
    buf_cut(json, json->len - 1);
    buf_printf(json,
               ",\"effort\":{\"models\":%ld,\"rounds\":%ld,\"models_to_answer\":%ld,"
               "\"rounds_to_answer\":%ld}}",
               models, t->rounds, records[first].model + 1, records[first].round);
}

double effort_unit(const project_t *project, const outcome_t *outcome) {
    return noise_unit(project, &outcome->residuals, outcome->objective);
}

/* Deviations that are far too large are mere weights, so below a reduced
 * chi-square of TOO_GOOD it shrinks with that; but for exact data only to LEAST_SHARE. */
double effort_tolerance(const project_t *project, const outcome_t *outcome) {
    static const double TOO_GOOD = 0.1, LEAST_SHARE = 1e-8;
    double unit = effort_unit(project, outcome);
    double variance = outcome->objective / fmax(1, (double)outcome->residuals.count);
    return project->model.tolerance * interval_clamp(variance / TOO_GOOD, LEAST_SHARE * unit, unit);
}
