/* Modulations: (I - I0) / I0, with a smooth background I0 along each line of one axis. */
#ifndef TASKFARM_FIT_MODULATION_H
#define TASKFARM_FIT_MODULATION_H

#include "data/positions.h"
#include "project/comparison.h"
#include "util/err.h"

/* By modulation_method_t; NULL-terminated. */
extern const char *const modulation_names[];

/* Replaces `curve` by its modulation, and divides `sigma`, unless NULL, by |I0|. */
int modulation_apply(const modulation_t *how, const positions_t *at, double *curve, double *sigma,
                     err_t *err);

/* Turns a quantity's slopes along the modulation of `curve` into those along each I / I0, with
 * the background following. */
void modulation_pull_back(const modulation_t *how, const positions_t *at, const double *curve,
                          double *slopes);

#endif
