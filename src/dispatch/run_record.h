/* When, where and with what a study has run, for the methods of its report. */
#ifndef TASKFARM_DISPATCH_RUN_RECORD_H
#define TASKFARM_DISPATCH_RUN_RECORD_H

#include "store/store.h"
#include "worker/rank_context.h"

/* A JSON object on each line, with began, taskfarm, mpi, sqlite, gsl, ranks, host_count and the
 * first few hosts. */
#define ARTEFACT_RUNS "runs"

/* Adds this run. Call it before store_start. */
int run_record_add(store_t *store, long study, const rank_t *rank, err_t *err);

#endif
