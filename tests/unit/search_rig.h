/* Drives a search through search_ask and search_tell, with a function in place of a calculator. */
#ifndef TASKFARM_UNIT_SEARCH_RIG_H
#define TASKFARM_UNIT_SEARCH_RIG_H

#include "search/search.h"
#include "unit.h"

enum { RIG_MAX_PARAMETERS = 4, RIG_MAX_WIDTH = 64 };

typedef outcome_t rig_function_t(const value_t *values);

typedef struct {
    value_t values[RIG_MAX_PARAMETERS];
    double objective;
} rig_model_t;

typedef struct {
    project_t *project;
    search_t *search;
    bool newest_first; /* the order in which rig_run tells */
    rig_model_t *models;
    long count, failures;
    ask_t answer; /* the last one */
    err_t err;
} rig_t;

/* Starts the search of a project whose `model` has these keys, in YAML's flow style. The project
 * has a measured scan, for the modes that need one. */
rig_t rig_start(const char *format, ...) PRINTF_LIKE(1, 2);
void rig_clear(rig_t *rig);

/* Asks for a model, waiting for an external program if need be. Fails the test if the model is out
 * of bounds. */
ask_t rig_ask(rig_t *rig);
/* Asks for all the models that it can get, tells them, and repeats, up to a limit. */
void rig_run(rig_t *rig, rig_function_t *function, long limit);
const rig_model_t *rig_best(const rig_t *rig);
/* What best.json would gain. The rig owns it. */
const cJSON *rig_fit(rig_t *rig);

/* Fits x + y t to the scan. The minimum is 0.04, at x = 1 and y = 2. */
outcome_t rig_line(const value_t *values);
outcome_t rig_failure(const value_t *values);

#endif
