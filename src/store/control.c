#include "store/control.h"

#include <stdlib.h>

#include "data/bounds.h"
#include "util/files.h"
#include "util/text.h"

void control_reset(const char *out_dir) {
    char *dir = path_join(out_dir, "control");
    fs_remove(dir);
    free(dir);
}

int control_request_stop(const char *out_dir, bool now, err_t *err) {
    char *path = path_join(out_dir, now ? "control/stop-now" : "control/stop");
    int rc = file_write(path, "", 0, err);
    free(path);
    return rc;
}

char *control_marker(const char *out_dir, uint64_t token, int rank) {
    return xprintf("%s/control/lost.%llx.%d", out_dir, (unsigned long long)token, rank);
}

requests_t control_read(const char *out_dir, uint64_t token) {
    char *dir = path_join(out_dir, "control"),
         *prefix = xprintf("lost.%llx.", (unsigned long long)token);
    strings_t names = {0};
    dir_list(dir, &names);
    requests_t r = {.stop = strings_has(&names, "stop"),
                    .stop_now = strings_has(&names, "stop-now"),
                    .lost = xcalloc((size_t)names.count, sizeof(int))};
    for (int i = 0; i < names.count; i++)
        if (starts_with(names.items[i], prefix))
            r.lost[r.lost_count++] = (int)strtol(names.items[i] + strlen(prefix), NULL, 10);
    strings_free(&names);
    free(dir);
    free(prefix);
    return r;
}

int control_write_status(const char *out_dir, const char *json, err_t *err) {
    char *path = path_join(out_dir, "status.json");
    int rc = file_replace(path, json, strlen(json), err);
    free(path);
    return rc;
}

cJSON *control_read_status(const char *out_dir) {
    char *path = path_join(out_dir, "status.json");
    buf_t text = {0};
    err_t ignored;
    cJSON *status = file_read(path, MAX_TABLE_BYTES, &text, &ignored) < 0
                        ? NULL
                        : json_parse(text.data, text.len, &ignored);
    buf_free(&text);
    free(path);
    return status;
}
