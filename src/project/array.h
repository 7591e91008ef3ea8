/* Arrays of parameters. Each element is a parameter of its own, named as in k.3; in JSON they stand
 * together, as an array under the name k. */
#ifndef TASKFARM_PROJECT_ARRAY_H
#define TASKFARM_PROJECT_ARRAY_H

#include <pthread.h>

#include "data/json.h"
#include "project/project.h"

enum { MAX_COORDINATES = 4 };

typedef enum {
    CORRELATION_EXPONENTIAL,
    CORRELATION_MATERN32,
    CORRELATION_GAUSSIAN,
    CORRELATION_GIVEN, /* as a matrix */
    CORRELATION_NONE,
} correlation_t;

typedef struct {
    const char *name;
    const double *values; /* per element */
    double length;        /* of the correlation */
} coordinate_t;

struct array {
    const ynode_t *node;
    const char *name;
    int first, count; /* among the parameters */
    /* Those that the correlation is over; or else those that the table has, for a map. */
    coordinate_t coordinates[MAX_COORDINATES];
    int coordinate_count;
    correlation_t correlation;

    /* problem/prior.c makes the Cholesky factor of the correlations when it is first wanted. */
    pthread_mutex_t mutex;
    double *factor;
    int factored; /* columns */
};

/* NULL if there is none of that name. */
const array_t *array_named(const model_spec_t *model, const char *name);

/* Appends a model's parameters and derived values as a JSON object. */
void array_write_model(const model_spec_t *model, const vars_t *vars, buf_t *out);
/* Gives the item of each parameter in such an object, or NULL, for the caller to free. */
const cJSON **array_read_model(const model_spec_t *model, const cJSON *object);
/* Appends the text of such an object, with a member for each element in the place of an array. */
void array_spread(const model_spec_t *model, const char *object, buf_t *out);

#endif
