#include "table/timeline.h"

#include <math.h>
#include <time.h>

#include "table/private.h"
#include "util/text.h"

static int refuse(const timeline_t *line, size_t i, const char *fault, err_t *err) {
    const table_t *t = line->table;
    return errf(err, "%s:%d: %s", t->form.name, table_line(t, line->stamps[i].row), fault);
}

static const char *cell_of(const timeline_t *line, size_t i, int column) {
    return table_cell(line->table, line->stamps[i].row, column);
}

/* What its clock showed. */
static struct tm local_time(const date_t *date) {
    struct tm tm = {0};
    gmtime_r(&(time_t){(time_t)floor(date->seconds) + date->offset}, &tm);
    return tm;
}

unsigned timeline_kind(const timeline_t *line) {
    unsigned kind = 0;
    for (size_t i = 0; i < line->count; i++) {
        const date_t *date = &line->stamps[i].date;
        if (date->has_offset)
            kind |= DATES_WITH_OFFSETS | (date->offset ? DATES_OFF_UTC : 0);
        else if (date->has_time)
            kind |= DATES_WITHOUT_OFFSETS;
    }
    return kind ? kind : DATES_WITHOUT_OFFSETS;
}

static int check_offsets(const timeline_t *line, err_t *err) {
    const time_scale_t *scale = &line->table->form.time;
    unsigned kind = timeline_kind(line);
    if (date_clocks_differ(kind, kind, scale)) {
        size_t i = 0;
        while (line->stamps[i].date.has_offset || !line->stamps[i].date.has_time)
            i++;
        return refuse(line, i, "this date has no offset, but others have; " DATE_CLOCK_ADVICE, err);
    }
    if (!date_clocks_differ(kind, scale->measured, scale))
        return 0;
    if (kind & DATES_WITH_OFFSETS)
        return refuse(line, 0,
                      "these dates have offsets, but the measured ones have none; in the "
                      "scan, " DATE_CLOCK_ADVICE,
                      err);
    return refuse(
        line, 0,
        "these dates have no offsets, but the measured ones have; in the scan, " DATE_CLOCK_ADVICE,
        err);
}

static int check_zone_names(const timeline_t *line, err_t *err) {
    int columns = table_row(line->table, line->stamps[0].row)->count;
    for (int column = 0; column < columns; column++) {
        const char *zone = cell_of(line, 0, column);
        bool names_zones = date_is_zone_name(zone) && line->stamps[0].date.has_time;
        const time_scale_t *scale = &line->table->form.time;
        const char *header = table_header(line->table, column);
        bool is_of_dates = column == line->stamps[0].next_column ||
                           (header && (strcasestr(header, "tz") || strcasestr(header, "zone")));
        if (names_zones && is_of_dates && scale->has_offset && !line->stamps[0].date.has_offset &&
            !date_zone_has_offset(zone, scale->offset)) {
            err_t fault;
            err_set(&fault,
                    "these dates are in %s, but the origin of 'time' is in another "
                    "zone; " DATE_CLOCK_ADVICE,
                    zone);
            return refuse(line, 0, fault.text, err);
        }
        for (size_t i = 1; names_zones && i < line->count; i++) {
            const char *name = cell_of(line, i, column);
            if (line->stamps[i].date.has_offset || streq(name, zone) || !date_is_zone_name(name))
                continue;
            err_t fault;
            err_set(&fault,
                    "the clock changes from %s to %s here; save the dates with offsets such as "
                    "-05:00, or all in one zone, or choose one with 'where'",
                    zone, name);
            return refuse(line, i, fault.text, err);
        }
    }
    return 0;
}

/* A date that has the origin's year, or its day, could as well have the next, if that is nearer. */
static int check_origin(const timeline_t *line, err_t *err) {
    const double half_year = 183.0 * SECONDS_PER_DAY, half_day = SECONDS_PER_DAY / 2.0;
    for (size_t i = 0; i < line->count; i++) {
        const date_t *date = &line->stamps[i].date;
        double before = line->table->form.time.origin - date->seconds;
        if (date->lacks_year && before > (date->lacks_day ? half_day : half_year))
            return refuse(line, i,
                          "this would be long before the origin of 'time', whose year or day it "
                          "takes; move the origin into that of the dates, or save whole dates",
                          err);
    }
    return 0;
}

static int check_leap_day(const timeline_t *line, err_t *err) {
    enum { MARCH = 2 };
    const date_t *first = &line->stamps[0].date;
    if (!first->lacks_year || line->table->form.time.has_year)
        return 0;
    for (size_t i = 1; i < line->count; i++)
        if ((local_time(&line->stamps[i].date).tm_mon < MARCH) !=
            (local_time(first).tm_mon < MARCH))
            return refuse(line, i,
                          "the dates pass the end of February, and their year is not known; give "
                          "'time' an origin with the year, as in origin: 2024-01-01",
                          err);
    return 0;
}

/* The clock that goes back */

static double step_to(const timeline_t *line, size_t i) {
    return line->stamps[i].date.seconds - line->stamps[i - 1].date.seconds;
}

/* How many rows from `i` on have its time, going up or down. */
static size_t count_equal(const timeline_t *line, size_t i, int way) {
    size_t count = 1;
    for (size_t k = i + (size_t)way;
         k < line->count && line->stamps[k].date.seconds == line->stamps[i].date.seconds;
         k += (size_t)way)
        count++;
    return count;
}

/* Summer time ends at night, when the clock goes back by an hour. In hourly rows that shows only as
 * an hour that has twice the rows of its neighbours. */
static bool may_end_summer_time(const timeline_t *line, size_t i, int direction) {
    enum { EARLIEST_HOUR = 23, LATEST_HOUR = 3 };
    double step = direction * step_to(line, i);
    if (step > 0 || step < -SECONDS_PER_HOUR || !line->stamps[i].date.has_time)
        return false;
    struct tm tm = local_time(&line->stamps[i].date);
    if (tm.tm_hour > LATEST_HOUR && tm.tm_hour < EARLIEST_HOUR)
        return false;
    if (step < 0)
        return tm.tm_wday == 0;
    /* Most places change on a Sunday, and all in the autumn of their hemisphere. */
    bool is_in_season = (tm.tm_mon >= 2 && tm.tm_mon <= 3) || (tm.tm_mon >= 8 && tm.tm_mon <= 10);
    size_t first = i - 1;
    if ((tm.tm_wday != 0 && !is_in_season) || (first > 0 && step_to(line, first) == 0))
        return false;
    size_t rows = count_equal(line, first, 1), end = first + rows;
    bool fits_before = first == 0 || (fabs(step_to(line, first)) == SECONDS_PER_HOUR &&
                                      2 * count_equal(line, first - 1, -1) == rows);
    bool fits_after = end == line->count || (fabs(step_to(line, end)) == SECONDS_PER_HOUR &&
                                             2 * count_equal(line, end, 1) == rows);
    return fits_before && fits_after && line->count >= 2 * rows;
}

/* Whether a column that has been constant since `start`, as a site's name is, changes at `i`. If
 * the dates lack their year, it could be that year, so then it must be an axis. */
static bool begins_series(const timeline_t *line, size_t start, size_t i) {
    for (int column = 0; column < table_columns(line->table); column++) {
        bool is_date = column >= line->column && column < line->stamps[i].next_column;
        if (is_date || (line->stamps[i].date.lacks_year && !(line->axes & column_bit(column))))
            continue;
        const char *label = cell_of(line, i - 1, column);
        const char *next = cell_of(line, i, column);
        if (streq(next, label) ||
            (i + 1 < line->count && !streq(next, cell_of(line, i + 1, column))))
            continue;
        size_t first = i;
        while (first > start && streq(cell_of(line, first - 1, column), label))
            first--;
        if (first == start)
            return true;
    }
    return false;
}

/* Whether the hours are all from 1 to 12, and go back only within a day. */
static bool lacks_afternoons(const timeline_t *line) {
    enum { NOON = 12 };
    for (size_t i = 0; i < line->count; i++) {
        int hour = local_time(&line->stamps[i].date).tm_hour;
        if (hour == 0 || hour > NOON || (i > 0 && step_to(line, i) < -NOON * SECONDS_PER_HOUR))
            return false;
    }
    return true;
}

/* Rows that are out of order, or several series one after another, are right as they are. But a
 * clock that is set back, or a new year in dates without one, gives two times the same value. */
static int check_order(const timeline_t *line, err_t *err) {
    size_t rising = 0, falling = 0;
    for (size_t i = 1; i < line->count; i++) {
        rising += step_to(line, i) > 0;
        falling += step_to(line, i) < 0;
    }
    bool lacks_year = line->stamps[0].date.lacks_year;
    bool descends = lacks_year ? rising == 0 && falling > 1 : falling > rising;
    int direction = descends ? -1 : 1;
    size_t against = descends ? rising : falling;
    bool may_lack_pm = lacks_afternoons(line);
    if (!lacks_year && !may_lack_pm && against > 1 && 4 * against > rising + falling)
        return 0;

    size_t start = 0;
    for (size_t i = 1; i < line->count; i++) {
        const date_t *date = &line->stamps[i].date;
        double step = direction * step_to(line, i);
        double from_start = direction * (date->seconds - line->stamps[start].date.seconds);
        if (step > 0 || (!lacks_year && (date->has_offset || !date->has_time)))
            continue;
        bool ends_summer_time = !lacks_year && may_end_summer_time(line, i, direction);
        if (step == 0 && !ends_summer_time)
            continue;

        bool is_repeated = !lacks_year && !may_lack_pm && from_start == 0;
        if (!ends_summer_time && (is_repeated || begins_series(line, start, i))) {
            start = i;
        } else if (lacks_year) {
            return refuse(line, i,
                          "the clock goes back here, and the format of 'time' has no year; if a "
                          "new year or day begins, save the table with whole dates, else sort its "
                          "rows or choose among them with 'where'",
                          err);
        } else if (step > -SECONDS_PER_DAY || from_start < 0) {
            return refuse(
                line, i,
                "the clock goes back here, as it does when summer time ends or without AM and PM; "
                "save the "
                "dates with offsets such as +01:00, or by a steady clock; if the rows are "
                "only out of order, sort them, or choose among them with 'where'",
                err);
        }
    }
    return 0;
}

/* Rows of one day that another column tells apart by their times would all be at midnight. */
static int check_lost_times(const timeline_t *line, err_t *err) {
    for (int column = 0; !line->stamps[0].date.has_time && column < table_columns(line->table);
         column++) {
        if (!date_is_time_of_day(cell_of(line, 0, column)) || (line->axes & column_bit(column)) ||
            column == line->stamps[0].next_column)
            continue;
        for (size_t i = 1; i < line->count; i++)
            if (step_to(line, i) == 0 &&
                !streq(cell_of(line, i, column), cell_of(line, i - 1, column)))
                return refuse(line, i,
                              "this day comes again, and another column has times of day; if they "
                              "belong to the dates, give it the header 'time' or move it right "
                              "after them; otherwise choose rows with 'where'",
                              err);
    }
    return 0;
}

int timeline_check(const timeline_t *line, err_t *err) {
    if (check_offsets(line, err) < 0 || check_lost_times(line, err) < 0 ||
        check_zone_names(line, err) < 0 || check_order(line, err) < 0)
        return -1;
    return check_origin(line, err) < 0 ? -1 : check_leap_day(line, err);
}
