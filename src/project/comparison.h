/* How a scan is compared with its measurement. The arithmetic is in fit/. */
#ifndef TASKFARM_PROJECT_COMPARISON_H
#define TASKFARM_PROJECT_COMPARISON_H

#include <stddef.h>

/* How the background of a modulation is found. */
typedef enum {
    MODULATION_NONE,
    MODULATION_MEAN,
    MODULATION_LOESS,
} modulation_method_t;

typedef struct {
    modulation_method_t method;
    int axis;    /* along which the background is smooth */
    double span; /* the share of a line's points in each local fit of loess */
} modulation_t;

/* Each has a function and a row of the table in fit/rfactor.c. */
typedef enum {
    RFACTOR_SQUARES,
    RFACTOR_RELATIVE,
    RFACTOR_NORMALIZED,
    RFACTOR_ABSOLUTE,
} rfactor_kind_t;

/* The points that a calculated curve is compared with. */
typedef struct {
    size_t count;
    const double *measured, *weight;
    const size_t *order; /* in which to sum, so that the order of a file's rows changes no bit */
} measurement_t;

#endif
