/* Modulations: (I - I0) / I0, with a smooth background I0 along each line of one axis. */
#ifndef TASKFARM_FIT_MODULATION_H
#define TASKFARM_FIT_MODULATION_H

#include "data/positions.h"
#include "util/err.h"

typedef enum { MODULATION_NONE, MODULATION_MEAN, MODULATION_LOESS } modulation_method_t;
extern const char *const modulation_names[];

typedef struct {
    modulation_method_t method;
    int axis;
    double span; /* the share of a line's points in each local fit of loess */
} modulation_t;

/* Replaces `curve` by its modulation, and divides `sigma`, unless NULL, by |I0|. */
int modulation_apply(const modulation_t *how, const positions_t *at, double *curve, double *sigma,
                     err_t *err);

#endif
