#include "data/date.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define DIGITS "0123456789"

enum { YEAR_DIGITS = 4, MONTH_LETTERS = 3, NOON = 12, FIRST_YEAR = 100, TM_YEAR = 1900 };

/* The rest of the text after `format`, or NULL, in which case `tm` stays as it is. */
static const char *take(const char *text, const char *format, struct tm *tm) {
    struct tm taken = *tm;
    const char *rest = strptime(text, format, &taken);
    if (rest)
        *tm = taken;
    return rest;
}

/* Where it follows a time, strptime has nothing for it. */
static const char *take_fraction(const char *text, double *fraction) {
    if (!text || (*text != '.' && *text != ',') || !isdigit((unsigned char)text[1]))
        return text;
    double place = 1;
    for (text++; isdigit((unsigned char)*text); text++) {
        place *= 10;
        *fraction += (*text - '0') / place;
    }
    return text;
}

/* As in "13:00", "1:00:30.5 PM", "24:00" and "13:00+01". */
static const char *take_clock(const char *text, struct tm *tm, double *fraction) {
    const char *rest = take(text, "%H:%M", tm);
    if (!rest && (rest = take(text, "24:00", tm)))
        tm->tm_hour = 2 * NOON;
    if (rest && *rest == ':')
        rest = take_fraction(take(rest, ":%S", tm), fraction);
    if (!rest)
        return NULL;

    const char *half = rest + strspn(rest, " ");
    bool is_pm = strncasecmp(half, "PM", 2) == 0;
    if ((is_pm || strncasecmp(half, "AM", 2) == 0) && tm->tm_hour <= NOON) {
        tm->tm_hour = tm->tm_hour % NOON + (is_pm ? NOON : 0);
        rest = half + 2;
    }
    return !*rest || strcmp(rest, " UTC") == 0 ? "" : take(rest, " %z", tm);
}

static const char *take_iso(const char *text, struct tm *tm, double *fraction) {
    if (strspn(text, DIGITS) != YEAR_DIGITS)
        return NULL;
    const char *rest = take(text, "%Y-%m-%d", tm);
    if (!rest)
        return strlen(text) == strlen("2024-02") ? take(text, "%Y-%m", tm) : NULL;
    if (*rest != 'T' && *rest != ' ')
        return rest;
    return take_clock(rest + 1, tm, fraction);
}

/* Whether a format has one of these conversions. */
static bool has_field(const char *format, const char *letters) {
    for (const char *p = strchr(format, '%'); p && p[1]; p = strchr(p + 2, '%'))
        if (strchr(letters, p[1]))
            return true;
    return false;
}

bool date_format_has_year(const char *format) {
    return has_field(format, "YyFDGscx");
}

bool date_format_ignores_pm(const char *format) {
    return has_field(format, "pP") && has_field(format, "HRTk");
}

/* What has no year is in that of the origin, and a mere time is on its day. */
static const char *take_formatted(const char *text, const time_scale_t *scale, struct tm *tm,
                                  double *fraction) {
    if (!date_format_has_year(scale->format)) {
        gmtime_r(&(time_t){(time_t)scale->origin}, tm);
        tm->tm_hour = tm->tm_min = tm->tm_sec = 0;
    }
    const char *rest = take(text, scale->format, tm);
    if (rest && has_field(scale->format, "ST"))
        return take_fraction(rest, fraction);
    if (rest && *rest == ' ' && !has_field(scale->format, "HIRrklcX"))
        return take_clock(rest + 1, tm, fraction);
    return rest;
}

/* timegm would turn February 30 into a day in March. */
static bool to_seconds(struct tm tm, double fraction, double *seconds) {
    struct tm midnight = {.tm_year = tm.tm_year, .tm_mon = tm.tm_mon, .tm_mday = tm.tm_mday};
    timegm(&midnight);
    /* So early a year is two digits of a later one, read by %Y. */
    if (midnight.tm_mday != tm.tm_mday || tm.tm_year + TM_YEAR < FIRST_YEAR)
        return false;
    long offset = tm.tm_gmtoff;
    *seconds = (double)(timegm(&tm) - offset) + fraction;
    return true;
}

static bool parse(const char *text, const time_scale_t *scale, double *seconds) {
    const struct tm epoch = {.tm_year = 70, .tm_mday = 1};
    struct tm tm = epoch;
    double fraction = 0;
    const char *rest = scale->format ? take_formatted(text, scale, &tm, &fraction) : NULL;
    if (!rest || *rest) {
        tm = epoch;
        fraction = 0;
        rest = take_iso(text, &tm, &fraction);
    }
    return rest && !*rest && to_seconds(tm, fraction, seconds);
}

bool date_parse(const char *text, const char *format, double *seconds) {
    return parse(text, &(time_scale_t){.format = format}, seconds);
}

bool date_read(const char *text, const time_scale_t *scale, double *value) {
    double seconds;
    if (!parse(text, scale, &seconds))
        return false;
    *value = (seconds - scale->origin) / (scale->unit > 0 ? scale->unit : SECONDS_PER_DAY);
    return true;
}

/* Whether the rest of a cell is no more than a time of day and a zone. */
static bool is_only_time(const char *text) {
    return text[strspn(text, DIGITS ":.,+- TZAPMUCapm")] == '\0';
}

bool date_is_likely(const char *text) {
    size_t first = strspn(text, DIGITS);
    char mark = text[first];
    if (first == 0 || first > YEAR_DIGITS || mark == '\0' || !strchr("-/. ", mark))
        return false;

    const char *month = text + first + 1;
    size_t second = strspn(month, DIGITS);
    if (first == YEAR_DIGITS && mark == '-' && second == 2 && !month[second])
        return true;
    if (second > 2 || (mark == ' ' && second > 0))
        return false;
    struct tm ignored = {0};
    if (second == 0 && take(month, "%b", &ignored))
        second = MONTH_LETTERS;
    return month[second] == mark && isdigit((unsigned char)month[second + 1]) &&
           is_only_time(month + second + 1);
}

bool date_is_time_of_day(const char *text) {
    size_t hours = strspn(text, DIGITS);
    return hours >= 1 && hours <= 2 && text[hours] == ':' &&
           strspn(text + hours + 1, DIGITS) == 2 && is_only_time(text);
}

bool date_follows_time(const char *text, const time_scale_t *scale) {
    if (strcasecmp(text, "AM") == 0 || strcasecmp(text, "PM") == 0)
        return true;
    size_t length = strlen(text);
    if (length < strlen("+0100") || !strchr("+-", text[0]))
        return false;
    const char *rest = take(text, "%z", &(struct tm){0});
    /* -1000 is more often a value than a zone. */
    bool is_no_value = text[1] == '0' || strchr(text, ':');
    return rest && !*rest && (is_no_value || (scale->format && has_field(scale->format, "z")));
}
