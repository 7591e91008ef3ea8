/* When each worker was busy, gathered in one pass into a fixed number of cells. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "report/figures.h"

enum { LANES = 32, BINS = 256 };

typedef struct {
    double busy[LANES][BINS];
    double origin, width; /* of the bins; both change as the span grows */
    int ranks_per_lane;
    range_t times, ranks;
} timeline_t;

/* Doubles the bins' width, with the old ones in the first half or, going back, the second. */
static void widen(timeline_t *t, bool back) {
    for (int lane = 0; lane < LANES; lane++) {
        double merged[BINS] = {0};
        for (int i = 0; i < BINS; i++)
            merged[i / 2 + (back ? BINS / 2 : 0)] += t->busy[lane][i];
        memcpy(t->busy[lane], merged, sizeof merged);
    }
    t->origin -= back ? BINS * t->width : 0;
    t->width *= 2;
}

static void merge_lanes(timeline_t *t) {
    for (int lane = 1; lane < LANES; lane++)
        for (int i = 0; i < BINS; i++) {
            t->busy[lane / 2][i] += t->busy[lane][i];
            t->busy[lane][i] = 0;
        }
    t->ranks_per_lane *= 2;
}

static int take_task(void *context, const task_record_t *task) {
    timeline_t *t = context;
    double from = task->result->started, to = from + task->result->seconds;
    if (task->reused || task->rank < 0 || !(from > 0 && to >= from && to < 1e12))
        return 0;
    if (t->origin == 0)
        t->origin = from;
    while (from < t->origin || to >= t->origin + BINS * t->width)
        widen(t, from < t->origin);
    while (task->rank / t->ranks_per_lane >= LANES)
        merge_lanes(t);
    for (int i = (int)((from - t->origin) / t->width); i < BINS && t->origin + i * t->width < to;
         i++)
        t->busy[task->rank / t->ranks_per_lane][i] +=
            fmin(to, t->origin + (i + 1) * t->width) - fmax(from, t->origin + i * t->width);
    range_take(&t->times, from);
    range_take(&t->times, to);
    range_take(&t->ranks, task->rank);
    return 0;
}

static void draw(const timeline_t *t, buf_t *out) {
    double span = t->times.high - t->times.low,
           unit = span > 10800 ? 3600
                  : span > 300 ? 60
                               : 1,
           zero = (t->origin - t->times.low) / unit, width = t->width / unit;
    range_t load = {.high = 1};
    plot_t plot = {.out = out,
                   .x = {.high = span / unit},
                   .y = {t->ranks.low - 0.5, t->ranks.high + 0.5, .whole = true}};
    for (int lane = 0; lane < LANES; lane++)
        for (int i = 0; i < BINS; i++)
            range_take(&load, round(t->busy[lane][i] / t->width));
    buf_puts(out, "<h2>Workers</h2>");
    plot_begin(&plot, "Tasks running on each rank",
               unit == 1    ? "seconds"
               : unit == 60 ? "minutes"
                            : "hours",
               "rank");
    for (int lane = 0; lane < LANES; lane++)
        for (int i = 0, end; i < BINS; i = end) {
            double level = ceil(8 * t->busy[lane][i] / t->width / load.high - 1e-3);
            for (end = i + 1;
                 end < BINS && ceil(8 * t->busy[lane][end] / t->width / load.high - 1e-3) == level;)
                end++;
            if (level > 0)
                plot_cell(&plot, zero + i * width, zero + end * width,
                          lane * t->ranks_per_lane - 0.4, (lane + 1) * t->ranks_per_lane - 0.6,
                          fmin(1, level / 8));
        }
    plot_colour_bar(&plot, load);
    plot_end(&plot);
}

int figures_timeline(const view_t *view, buf_t *out, err_t *err) {
    timeline_t *t = xcalloc(1, sizeof *t);
    t->width = 1e-4;
    t->ranks_per_lane = 1;
    t->times = t->ranks = range_empty();
    int rc = store_each_task(view->store, (task_query_t){.study = view->study->id, .to = LONG_MAX},
                             take_task, t, err);
    if (rc == 0 && t->origin != 0)
        draw(t, out);
    free(t);
    return rc;
}
