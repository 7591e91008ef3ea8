/* Dates and times as numbers. One without a time zone is taken as it stands, as if it were UTC. */
#ifndef TASKFARM_DATA_DATE_H
#define TASKFARM_DATA_DATE_H

#include <stdbool.h>

enum { SECONDS_PER_DAY = 86400 };

/* Zeroed, it counts days from 1970-01-01, and reads ISO 8601. */
typedef struct {
    double origin;      /* in seconds since then */
    double unit;        /* in seconds; 0 for a day */
    const char *format; /* strptime's, to be tried first; or NULL */
} time_scale_t;

/* Reads a whole text as seconds since 1970-01-01. `format` may be NULL. */
bool date_parse(const char *text, const char *format, double *seconds);
/* The same in the scale's units. */
bool date_read(const char *text, const time_scale_t *scale, double *value);
/* Whether it looks like a date in any order, as 1/2/2024 and 01-Feb-24 do, with or without a time.
 */
bool date_is_likely(const char *text);
bool date_format_has_year(const char *format);
/* Whether it has AM or PM beside the hours of a 24-hour clock, where strptime ignores them. */
bool date_format_ignores_pm(const char *format);
/* Whether it is like 12:30. */
bool date_is_time_of_day(const char *text);
/* Whether it is like PM or +0100, which belong to a time in the cell before. */
bool date_follows_time(const char *text, const time_scale_t *scale);

#endif
