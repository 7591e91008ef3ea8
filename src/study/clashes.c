#include "study/clashes.h"

#include <math.h>

#include "identity/inputs.h"

/* In seconds. A start and a duration are taken from different clocks. */
static const double LEAST_OVERLAP = 1e-3;

typedef struct {
    clashes_t *clashes;
    const project_t *project;
    const program_t *program;
    interval_t running;
    char *shared;
} finding_t;

void clashes_clear(clashes_t *clashes) {
    dict_clear(&clashes->uses);
}

static void note_use(void *context, const read_t *item) {
    finding_t *f = context;
    if (item->kind != READ_OWN_WRITING || input_is_ignored(f->project, f->program, item))
        return;
    interval_t *last = dict_enter(&f->clashes->uses, item->name, sizeof *last);
    double overlap = fmin(last->high, f->running.high) - fmax(last->low, f->running.low);
    if (overlap > LEAST_OVERLAP && !f->shared)
        f->shared = xstrdup(item->name);
    if (f->running.high > last->high)
        *last = f->running;
}

char *clashes_find(clashes_t *clashes, const project_t *project, const program_t *program,
                   const result_t *result) {
    finding_t f = {.clashes = clashes,
                   .project = project,
                   .program = program,
                   .running = {result->started, result->started + result->seconds}};
    if (result->reads)
        reads_each(result->reads, note_use, &f);
    return f.shared;
}
