#include "calc/slot_state.h"

#include <stdlib.h>

#include "util/files.h"

void slot_free_paths(slot_t *slot) {
    free(slot->home);
    free(slot->task_file);
    free(slot->positions_file);
    free(slot->hostfile);
}

void slot_set_home(slot_t *slot, const task_t *spanning) {
    const runner_config_t *config = &slot->shared->config;
    if (slot->is_away)
        fs_remove(slot->home);
    slot_free_paths(slot);
    slot->is_away = spanning != NULL;
    if (spanning)
        slot->home = dirs_spanning(config->dirs.out_dir, spanning->dispatch);
    else
        slot->home = xprintf("%s/%d", config->scratch, slot->index);
    slot->task_file = path_join(slot->home, "task.json");
    slot->positions_file = path_join(slot->home, "positions.txt");
    slot->hostfile = path_join(slot->home, "hosts");

    workdir_t *dir = &slot->children[ORDINARY_CHILD].dir;
    free(dir->path);
    *dir = (workdir_t){.path = path_join(slot->home, "task")};
}
