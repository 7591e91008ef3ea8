/* Sorting and searching arrays of numbers. Declared in number.h. */
#include <stdlib.h>

#include "data/number.h"

int number_compare(const void *a, const void *b) {
    double x = *(const double *)a;
    double y = *(const double *)b;
    if (x < y)
        return -1;
    if (x > y)
        return 1;
    return 0;
}

size_t numbers_distinct(double *values, size_t count) {
    qsort(values, count, sizeof *values, number_compare);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || values[i] != values[kept - 1])
            values[kept++] = values[i];
    }
    return kept;
}

size_t numbers_search(const double *values, size_t count, double wanted) {
    size_t low = 0;
    size_t high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (values[middle] < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
