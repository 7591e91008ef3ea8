#include "data/positions.h"

#include <stdlib.h>

#include "data/number.h"
#include "util/text.h"

int positions_axis(const positions_t *p, const char *name) {
    for (int axis = 0; axis < p->axes; axis++)
        if (streq(p->names[axis], name))
            return axis;
    return -1;
}

typedef struct {
    const double *keys[MAX_AXES + 1];
    int count;
} sort_keys_t;

static int by_keys(const void *a, const void *b, void *context) {
    const sort_keys_t *sort = context;
    size_t i = *(const size_t *)a, j = *(const size_t *)b;
    for (int k = 0; k < sort->count; k++)
        if (sort->keys[k][i] != sort->keys[k][j])
            return sort->keys[k][i] < sort->keys[k][j] ? -1 : 1;
    return (i > j) - (i < j);
}

size_t *positions_order(const positions_t *p, int last_axis, const double *ties) {
    sort_keys_t sort = {0};
    for (int axis = 0; axis < p->axes; axis++)
        if (axis != last_axis)
            sort.keys[sort.count++] = p->values[axis];
    if (last_axis >= 0)
        sort.keys[sort.count++] = p->values[last_axis];
    if (ties)
        sort.keys[sort.count++] = ties;
    size_t *order = xcalloc(p->count, sizeof *order);
    for (size_t i = 0; i < p->count; i++)
        order[i] = i;
    qsort_r(order, p->count, sizeof *order, by_keys, &sort);
    return order;
}

double *positions_distinct(const positions_t *p, int axis, size_t *count) {
    double *values = xmemdup(p->values[axis], p->count * sizeof(double));
    *count = numbers_distinct(values, p->count);
    return values;
}

static size_t changes(const positions_t *p, int axis) {
    size_t count = 0;
    for (size_t i = 1; i < p->count; i++)
        count += p->values[axis][i] != p->values[axis][i - 1];
    return count;
}

int positions_fastest_axis(const positions_t *p) {
    int fastest = 0;
    for (int axis = 1; axis < p->axes; axis++)
        if (changes(p, axis) >= changes(p, fastest))
            fastest = axis;
    return fastest;
}

int positions_varying(const positions_t *p, int *which) {
    int count = 0;
    *which = 0;
    for (int axis = 0; axis < p->axes; axis++)
        if (changes(p, axis)) {
            count++;
            *which = axis;
        }
    return count;
}
