/* The figure of when each rank was busy. One pass over the tasks gathers their time in a fixed grid
 * of lanes and bins, which grow coarser whenever a task falls outside it. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "report/figures.h"
#include "report/plot.h"
#include "util/interval.h"

/* More of each show more detail, and make the figure's text longer. Neighbouring bins of the same
 * shade are drawn as one. */
enum { LANES = 32, BINS = 256, SHADES = 8 };
enum { RANK_HEIGHT = 28 }; /* in pixels, if there is room */

static const double FIRST_BIN_SECONDS = 1e-4;
/* A later time, in seconds since 1970, can only come from a damaged record. */
static const double LATEST_TIME = 1e12;
/* Keeps rounding from lifting a bin into the next shade. */
static const double SHADE_TOLERANCE = 1e-3;
/* In ranks: a lane starts this far below its first rank, and ends this far below the first rank of
 * the next lane, which leaves a gap between the two. */
static const double LANE_START = 0.4;
static const double LANE_END = 0.6;

typedef struct {
    double busy[LANES][BINS]; /* seconds, summed over tasks */
    bool has_tasks;
    double origin, bin_seconds;
    int ranks_per_lane;
    range_t times, ranks;
} timeline_t;

typedef struct {
    const char *name;
    double seconds;
} time_unit_t;

static double bin_start(const timeline_t *t, int bin) {
    return t->origin + bin * t->bin_seconds;
}

/* Doubles the bins' width. The old bins become the first half or, to reach back, the second. */
static void merge_bins(timeline_t *t, bool reach_back) {
    int first = reach_back ? BINS / 2 : 0;
    for (int lane = 0; lane < LANES; lane++) {
        double merged[BINS] = {0};
        for (int bin = 0; bin < BINS; bin++)
            merged[first + bin / 2] += t->busy[lane][bin];
        memcpy(t->busy[lane], merged, sizeof merged);
    }

    if (reach_back)
        t->origin -= BINS * t->bin_seconds;
    t->bin_seconds *= 2;
}

static void merge_lanes(timeline_t *t) {
    for (int lane = 1; lane < LANES; lane++) {
        for (int bin = 0; bin < BINS; bin++) {
            t->busy[lane / 2][bin] += t->busy[lane][bin];
            t->busy[lane][bin] = 0;
        }
    }
    t->ranks_per_lane *= 2;
}

static void make_room(timeline_t *t, int rank, double from, double to) {
    if (!t->has_tasks)
        t->origin = from;
    t->has_tasks = true;

    while (from < t->origin || to >= bin_start(t, BINS))
        merge_bins(t, from < t->origin);
    while (rank / t->ranks_per_lane >= LANES)
        merge_lanes(t);
}

static void take_task(void *context, int rank, double from, double seconds) {
    timeline_t *t = context;
    double to = from + seconds;
    bool plausible = from > 0 && to >= from && to < LATEST_TIME;
    if (!plausible)
        return;

    make_room(t, rank, from, to);
    double *lane = t->busy[rank / t->ranks_per_lane];
    int first = (int)((from - t->origin) / t->bin_seconds);
    for (int bin = first; bin < BINS && bin_start(t, bin) < to; bin++)
        lane[bin] += fmin(to, bin_start(t, bin + 1)) - fmax(from, bin_start(t, bin));

    range_take(&t->times, from);
    range_take(&t->times, to);
    range_take(&t->ranks, rank);
}

static time_unit_t unit_for(double span) {
    time_unit_t hours = {.name = "hours", .seconds = 3600};
    time_unit_t minutes = {.name = "minutes", .seconds = 60};
    if (span > 3 * hours.seconds)
        return hours;
    if (span > 5 * minutes.seconds)
        return minutes;
    return (time_unit_t){.name = "seconds", .seconds = 1};
}

/* From none to the most tasks that ran at once in a lane. */
static range_t load_range(const timeline_t *t) {
    range_t load = {.low = 0, .high = 1};
    for (int lane = 0; lane < LANES; lane++)
        for (int bin = 0; bin < BINS; bin++)
            range_take(&load, round(t->busy[lane][bin] / t->bin_seconds));
    return load;
}

/* 0 for an idle bin, and SHADES for one under the highest load. */
static int shade_of(const timeline_t *t, int lane, int bin, range_t load) {
    return (int)ceil(SHADES * t->busy[lane][bin] / t->bin_seconds / load.high - SHADE_TOLERANCE);
}

static void draw_lane(const timeline_t *t, const plot_t *plot, int lane, range_t load,
                      time_unit_t unit) {
    double origin = (t->origin - t->times.low) / unit.seconds;
    double bin_width = t->bin_seconds / unit.seconds;
    double bottom = lane * t->ranks_per_lane - LANE_START;
    double top = (lane + 1) * t->ranks_per_lane - LANE_END;

    int first = 0;
    while (first < BINS) {
        int shade = shade_of(t, lane, first, load);
        int end = first + 1;
        while (end < BINS && shade_of(t, lane, end, load) == shade)
            end++;

        if (shade > 0)
            plot_cell(plot, origin + first * bin_width, origin + end * bin_width, bottom, top,
                      colours_pick(COLOURS_RISING, fmin(1, (double)shade / SHADES)));
        first = end;
    }
}

static void draw(const timeline_t *t, buf_t *out) {
    double span = t->times.high - t->times.low;
    time_unit_t unit = unit_for(span);
    range_t load = load_range(t);
    range_t ranks = {.low = t->ranks.low - 0.5, .high = t->ranks.high + 0.5, .whole = true};
    plot_t plot = {
        .out = out,
        .x = {.label = unit.name, .range = {.low = 0, .high = span / unit.seconds}},
        .y = {.label = "rank", .range = ranks},
    };

    plot.frame.width = PLOT_WIDTH - PLOT_BAR_ROOM;
    plot.frame.height =
        (int)interval_clamp(RANK_HEIGHT * (ranks.high - ranks.low), 2 * RANK_HEIGHT, PLOT_HEIGHT);
    plot_begin(&plot, "Tasks running on each rank");
    for (int lane = 0; lane < LANES; lane++)
        draw_lane(t, &plot, lane, load, unit);
    plot_colour_bar(&plot, COLOURS_RISING, load);
    figure_end(out, NULL,
               t->ranks_per_lane > 1 ? "A lane shows the sum over several ranks." : NULL);
}

int figure_timeline(const report_t *report, buf_t *out) {
    timeline_t *t = xcalloc(1, sizeof *t);
    t->bin_seconds = FIRST_BIN_SECONDS;
    t->ranks_per_lane = 1;
    t->times = range_empty();
    t->ranks = range_empty();

    int rc =
        store_each_time(report->view->store, report->view->study->id, take_task, t, report->err);
    if (rc == 0 && t->has_tasks)
        draw(t, out);
    free(t);
    return rc;
}
