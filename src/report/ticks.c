#include "report/ticks.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "util/mem.h"

enum { HOUR = 3600, DAY = SECONDS_PER_DAY, MONTH = 2629800, YEAR = 12 * MONTH, GAP_CHARACTERS = 2 };
/* About 3,000 years from 1970. Beyond them the values are shown as numbers. */
static const double LATEST_SECONDS = 1e11;

static const struct {
    long seconds;
    const char *format;
} date_steps[] = {
    {1, "%H:%M:%S"},
    {10, "%H:%M:%S"},
    {60, "%H:%M"},
    {300, "%H:%M"},
    {900, "%H:%M"},
    {HOUR, "%H:%M"},
    {3L * HOUR, "%b %d %H:%M"},
    {12L * HOUR, "%b %d %H:%M"},
    {DAY, "%Y-%m-%d"},
    {2L * DAY, "%Y-%m-%d"},
    {7L * DAY, "%Y-%m-%d"},
    {14L * DAY, "%Y-%m-%d"},
    {MONTH, "%Y-%m"},
    {2L * MONTH, "%Y-%m"},
    {3L * MONTH, "%Y-%m"},
    {6L * MONTH, "%Y-%m"},
    {YEAR, "%Y"},
    {2L * YEAR, "%Y"},
    {5L * YEAR, "%Y"},
    {10L * YEAR, "%Y"},
    {50L * YEAR, "%Y"},
    {200L * YEAR, "%Y"},
};

static double unit_of(const time_scale_t *time) {
    return time->unit > 0 ? time->unit : DAY;
}

/* The `index`-th multiple of a step. Months and years start on their first days. */
static time_t moment(long step, long index) {
    if (step < MONTH)
        return step * index;
    struct tm date = {.tm_year = 70, .tm_mon = (int)(step / MONTH * index), .tm_mday = 1};
    return timegm(&date);
}

static void add_dates(ticks_t *ticks, const time_scale_t *time, double from, double to,
                      int wanted) {
    int choice = 0;
    while (choice + 1 < COUNT_OF(date_steps) &&
           (double)date_steps[choice].seconds * wanted < to - from)
        choice++;
    long step = date_steps[choice].seconds;
    for (long index = (long)floor(from / (double)step) - 1; ticks->labels.count < RANGE_MAX_TICKS;
         index++) {
        time_t at = moment(step, index);
        if ((double)at > to)
            return;
        if ((double)at < from)
            continue;
        struct tm date;
        char label[32];
        strftime(label, sizeof label, date_steps[choice].format, gmtime_r(&at, &date));
        ticks->values[ticks->labels.count] = ((double)at - time->origin) / unit_of(time);
        strings_push(&ticks->labels, xstrdup(label));
    }
}

static void add_values(ticks_t *ticks, const plot_axis_t *axis, int wanted) {
    int count = range_ticks(axis->range, wanted, ticks->values);
    for (int i = 0; i < count; i++) {
        double value = ticks->values[i];
        buf_t label = {0};
        if (!axis->categories)
            range_label(axis->range, value, &label);
        else if (value >= 0 && value < axis->categories->count)
            buf_puts(&label, axis->categories->items[(int)value]);
        strings_push(&ticks->labels, buf_take(&label));
    }
}

static ticks_t make(const plot_axis_t *axis, int wanted) {
    ticks_t ticks = {0};
    double from = axis->time ? axis->time->origin + axis->range.low * unit_of(axis->time) : NAN;
    double to = axis->time ? axis->time->origin + axis->range.high * unit_of(axis->time) : NAN;
    if (axis->time && fabs(from) < LATEST_SECONDS && fabs(to) < LATEST_SECONDS)
        add_dates(&ticks, axis->time, from, to, wanted);
    else
        add_values(&ticks, axis, wanted);
    return ticks;
}

static int characters_of(const ticks_t *ticks) {
    size_t longest = 0;
    for (int i = 0; i < ticks->labels.count; i++)
        if (strlen(ticks->labels.items[i]) > longest)
            longest = strlen(ticks->labels.items[i]);
    return ticks->labels.count * ((int)longest + GAP_CHARACTERS);
}

/* Names are shortened or slanted instead. */
ticks_t ticks_make(const plot_axis_t *axis, int wanted, int room) {
    ticks_t ticks = make(axis, wanted);
    while (!axis->categories && wanted > 2 && characters_of(&ticks) > room) {
        strings_free(&ticks.labels);
        ticks = make(axis, --wanted);
    }
    return ticks;
}
