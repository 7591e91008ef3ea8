#include "load/needs.h"

#include <math.h>
#include <stdlib.h>

#include "data/bounds.h"
#include "load/setting.h"
#include "util/devices.h"

void load_need(loader_t *l, const ynode_t *node, need_t need, needs_t *needs) {
    err_t expected;
    if (node && needs_set(needs, need, node->text, &expected) < 0)
        setting_expected(l, node, expected.text);
}

void load_needs(loader_t *l, program_t *program) {
    /* `workers` has not been loaded yet. */
    bool farm_has_gpus =
        setting_count(ynode_get(ynode_get(l->project->root, "workers"), "gpus")) > 0;
    program->needs = (needs_t){.cores = 1, .ranks = 1, .gpus = farm_has_gpus, .timeout = INFINITY};
    for (need_t need = 0; need < NEED_KINDS; need++) {
        const ynode_t *node = ynode_get(program->node, need_names[need]);
        program->need_templates[need] = setting_template_if_any(l, node);
        if (!program->need_templates[need])
            load_need(l, node, need, &program->needs);
    }
    program->is_mpi = ynode_get(program->node, "ranks") != NULL;
}

void load_check_persistent_needs(loader_t *l, const program_t *calculator) {
    const ynode_t *node = ynode_get(calculator->node, "ranks");
    if (!node)
        node = ynode_get(calculator->node, "gpus");
    if (!node && calculator->need_templates[NEED_CORES])
        node = ynode_get(calculator->node, "cores");
    if (node)
        loader_fail(l, node->key_location,
                    "a persistent calculator keeps what it started with, so '%s' cannot be given "
                    "out task by task; use a fixed 'cores' and workers.gpus",
                    node->key);
}

static void note_program(loader_t *l, const program_t *program) {
    workers_spec_t *workers = &l->project->workers;
    const ynode_t *node = program->node;
    if (program->is_mpi)
        workers->counts_cores = true;
    if (ynode_get(node, "memory") || ynode_get(node, "gpus"))
        workers->packs = true;
    if (ynode_get(node, "cores") && workers->slots == 0 && !program->persistent)
        workers->packs = true;
}

static bool has_persistent_calculator(const project_t *p) {
    for (int i = 0; i < p->scan_count; i++)
        if (p->scans[i].calculator->persistent)
            return true;
    return false;
}

/* How many tasks can share a GPU, as far as fixed numbers tell. */
static int tasks_per_gpu(const project_t *p) {
    double least = 1;
    for (int i = 0; i < p->scan_count + p->step_count; i++) {
        const program_t *program =
            i < p->scan_count ? p->scans[i].calculator : &p->steps[i - p->scan_count];
        if (program->needs.gpus > 0)
            least = fmin(least, program->needs.gpus);
    }
    return (int)(1 / least);
}

static void check_own_devices(loader_t *l, const program_t *program) {
    if (!l->project->workers.gpu_count && !ynode_get(program->node, "gpus"))
        return;
    Y_EACH (variable, ynode_get(program->node, "env")) {
        char *entry = xprintf("%s=", variable->key);
        if (devices_is_variable(entry) && *variable->text && !l->project->stored)
            loader_fail(l, variable->key_location,
                        "taskfarm gives each task its GPUs in %s, and this would send them all to "
                        "other ones; remove it, and choose the devices with workers.gpus",
                        variable->key);
        free(entry);
    }
}

void load_packing(loader_t *l) {
    project_t *p = l->project;
    workers_spec_t *workers = &p->workers;
    for (int i = 0; i < p->scan_count; i++)
        note_program(l, p->scans[i].calculator);
    for (int i = 0; i < p->step_count; i++)
        note_program(l, &p->steps[i]);
    for (int i = 0; i < p->scan_count; i++)
        check_own_devices(l, p->scans[i].calculator);
    for (int i = 0; i < p->step_count; i++)
        check_own_devices(l, &p->steps[i]);
    if (workers->counts_cores || workers->cores)
        workers->packs = workers->counts_cores = true;
    if (workers->slots == 0)
        workers->counts_cores = true;
    if (workers->gpu_count && !l->failed && !ynode_get(ynode_get(p->root, "workers"), "slots"))
        workers->slots = (int)fmin(MAX_SLOTS, workers->slots * tasks_per_gpu(p));

    if (workers->packs && workers->gpu_count && has_persistent_calculator(p))
        loader_fail(l, ynode_get(ynode_get(p->root, "workers"), "gpus")->key_location,
                    "a persistent calculator keeps its GPU, so tasks cannot be packed by their "
                    "needs; remove 'memory', 'gpus', 'ranks' and workers.cores");
}
