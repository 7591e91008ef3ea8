#include "store/layout.h"

#include "util/files.h"

static const char *const names[LAYOUT_ENTRIES] = {
    [LAYOUT_STORE] = "results.sqlite",
    [LAYOUT_SIDE_FILE] = "results.pending",
    [LAYOUT_JOURNAL] = "results.sqlite-journal",
    [LAYOUT_DAMAGED] = "results.damaged",
    [LAYOUT_SEAL] = ".results.seal",
    [LAYOUT_LOCK] = "lock",
    [LAYOUT_STATUS] = "status.json",
    [LAYOUT_CONTROL] = "control",
    [LAYOUT_LOG] = "taskfarm.log",
    [LAYOUT_MODELS] = "models.csv",
    [LAYOUT_MODELS_MARK] = ".models.mark",
    [LAYOUT_BEST] = "best.json",
    [LAYOUT_REPORT] = "report.html",
    [LAYOUT_WORK] = "work",
    [LAYOUT_KEPT] = "files",
    [LAYOUT_FAILED] = "failed",
    [LAYOUT_TRY] = "try",
    [LAYOUT_GATHERED] = "gathered",
    [LAYOUT_JOBS] = "jobs",
};

const char *layout_name(layout_entry_t entry) {
    return names[entry];
}

char *layout_path(const char *out_dir, layout_entry_t entry) {
    return path_join(out_dir, names[entry]);
}
