#include "util/devices.h"

#include <stdlib.h>
#include <string.h>

#include "util/mem.h"
#include "util/process.h"

static const char *const names[] = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                    "ZE_AFFINITY_MASK"};

static const char HIP_NAME[] = "HIP_VISIBLE_DEVICES";

/* NULL if none is set. */
static const char *first_inherited(void) {
    for (int i = 0; i < COUNT_OF(names); i++)
        if (getenv(names[i]))
            return names[i];
    return NULL;
}

bool devices_is_variable(const char *name) {
    for (int i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return strcmp(name, HIP_NAME) == 0;
}

const char *devices_inherited(void) {
    const char *name = first_inherited();
    return name ? getenv(name) : NULL;
}

/* The rest of a list from an item on; "" if it has too few. */
static const char *list_from(const char *list, long index) {
    for (; index > 0; index--) {
        const char *comma = strchr(list, ',');
        if (!comma)
            return "";
        list = comma + 1;
    }
    return list;
}

int devices_count(const char *list) {
    int count = 0;
    for (; list && *list; list = list_from(list, 1))
        count++;
    return count;
}

static int add_variable(const char *name, const char *ids, strings_t *variables, err_t *err) {
    const char *source = getenv(name) ? name : first_inherited();
    const char *inherited = source ? getenv(source) : NULL;
    buf_t entry = {0};
    buf_printf(&entry, "%s=", name);
    int rc = 0;
    for (const char *id = ids; *id && rc == 0; id = list_from(id, 1)) {
        long index = strtol(id, NULL, 10);
        const char *device = inherited ? list_from(inherited, index) : id;
        if (!*device)
            rc = errf(err,
                      "workers.gpus names device %ld, but %s is '%s' on %s; the ids count from 0 "
                      "within it",
                      index, source, inherited, process_host().text);
        buf_printf(&entry, "%s%.*s", id == ids ? "" : ",", (int)strcspn(device, ","), device);
    }
    strings_push(variables, buf_take(&entry));
    return rc;
}

int devices_variables(const char *ids, strings_t *variables, err_t *err) {
    for (int i = 0; i < COUNT_OF(names); i++)
        if (add_variable(names[i], ids, variables, err) < 0)
            return -1;

    /* Without this, AMD's HIP would take CUDA's ids as indices into what ROCR leaves it. */
    buf_t all = {0};
    buf_printf(&all, "%s=", HIP_NAME);
    for (int i = 0; i < devices_count(ids); i++)
        buf_printf(&all, "%s%d", i ? "," : "", i);
    strings_push(variables, buf_take(&all));
    return 0;
}
