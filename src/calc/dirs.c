#include "calc/dirs.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/files.h"

char *dirs_study(const study_dirs_t *dirs, layout_entry_t entry) {
    return xprintf("%s/%s/%ld", dirs->out_dir, layout_name(entry), dirs->study);
}

char *dirs_model(const study_dirs_t *dirs, long model) {
    return xprintf("%s/%s/%ld/%ld", dirs->out_dir, layout_name(LAYOUT_WORK), dirs->study, model);
}

char *dirs_in_model(const study_dirs_t *dirs, long model, const char *name) {
    return xprintf("%s/%s/%ld/%ld/%s", dirs->out_dir, layout_name(LAYOUT_WORK), dirs->study, model,
                   name);
}

char *dirs_products(const study_dirs_t *dirs, task_id_t id, int step) {
    task_id_t node = id_parent(id, dirs->project->steps[step].per);
    return xprintf("%s/%s/%ld/%ld/%s/%d", dirs->out_dir, layout_name(LAYOUT_WORK), dirs->study,
                   id.at[LEVEL_MODEL], id_text(node).text, step);
}

char *dirs_kept(const study_dirs_t *dirs, const char *name) {
    return xprintf("%s/%s/%ld/%s", dirs->out_dir, layout_name(LAYOUT_KEPT), dirs->study, name);
}

bool dirs_is_work(const char *path) {
    return fnmatch("+([0-9])?(.gone)/@(" CANDIDATES_DIR "|+([0-9_-]))?(.gone)", path,
                   FNM_EXTMATCH | FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

char *dirs_spanning(const char *out_dir, long dispatch) {
    if (dispatch == 0)
        return xprintf("%s/%s/spanning", out_dir, layout_name(LAYOUT_WORK));
    return xprintf("%s/%s/spanning/%ld", out_dir, layout_name(LAYOUT_WORK), dispatch);
}

char *dirs_claim(const char *out_dir, long dispatch) {
    return xprintf("%s/%s/spanning/%ld.won", out_dir, layout_name(LAYOUT_WORK), dispatch);
}

void dirs_discard(const char *path) {
    char *gone = xprintf("%s.gone", path);
    fs_remove(gone);
    rename(path, gone);
    fs_remove(gone);
    fs_remove(path); /* in case it could not be renamed */
    free(gone);
}
