#include "util/affinity.h"

#include <sched.h>
#include <stdbool.h>

static cpu_set_t original;
static bool known;

static void remember(void) {
    known = sched_getaffinity(0, sizeof original, &original) == 0;
}

/* This section runs before the constructors of libraries. */
__attribute__((used, section(".preinit_array"))) static void (*const hook)(void) = remember;

void affinity_restore(void) {
    if (known)
        sched_setaffinity(0, sizeof original, &original);
}
