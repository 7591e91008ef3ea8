/* Durations and sizes as people write them. */
#ifndef TASKFARM_DATA_UNITS_H
#define TASKFARM_DATA_UNITS_H

#include <stdbool.h>

/* 90, 90s, 15m, 2h, 1d or 01:30:00. */
bool units_parse_duration(const char *text, double *seconds);
/* Bytes, or a number with K, M, G or T, which count in 1024s and may be followed by B or iB. */
bool units_parse_size(const char *text, double *bytes);

/* Three digits and a unit: "1.5G". */
typedef struct {
    char text[24];
} size_text_t;
size_text_t units_size_text(double bytes);

#endif
