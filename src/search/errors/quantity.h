/* A number that a fit has an estimate of. */
#ifndef TASKFARM_SEARCH_ERRORS_QUANTITY_H
#define TASKFARM_SEARCH_ERRORS_QUANTITY_H

#include "project/project.h"

typedef struct {
    const char *name;
    const parameter_t *parameter; /* NULL if it is none */
    double value;
    double *gradient; /* see covariance.h; for a parameter, on the line */
    bool undetermined;
    double linear_error; /* these are NaN if they are not known */
    double error, low, high;
    bool is_lopsided;  /* a parameter whose profile departs from its linear error */
    bool lacks_digits; /* an output that has no linear error for that reason */
    bool is_doubtful;  /* a derived value that keeps a linear error although it depends on one */
} quantity_t;

#endif
