/* The sections that govern a run but not its results: workers, limits and keep; and state. */
#include <math.h>
#include <stdlib.h>

#include "load/loader.h"
#include "util/text.h"

static const char *const workers_keys[] = {"slots",   "gpus",    "spare", "max_errors",
                                           "silence", "scratch", NULL};
static const char *const limits_keys[] = {"time",     "models",      "tasks",      "target",
                                          "failures", "finish_file", "state_size", NULL};
static const char *const keep_keys[] = {"best", "failed", "files", NULL};
static const char *const rule_keys[] = {"match", "for", NULL};

static const long MOST = 1000000000000000;

static long load_count_or_none(loader_t *l, const ynode_t *node, long max, long otherwise) {
    return load_is(node, "none") ? 0 : load_integer(l, node, 1, max, otherwise);
}

static void load_workers(loader_t *l, const ynode_t *node, workers_spec_t *w) {
    const ynode_t *slots = ynode_get(node, "slots"), *gpus = ynode_get(node, "gpus");
    load_map(l, node, workers_keys);
    if (gpus && (gpus->kind != Y_LIST || gpus->count > MAX_SLOTS))
        load_fail(l, gpus->location, "'gpus' lists device ids, as in [0, 1]");
    w->gpus = load_texts(l, gpus, &w->gpu_count);
    int index = 0;
    LOAD_EACH (item, gpus) {
        load_integer(l, item, 0, MAX_SLOTS, 0);
        if (!l->failed && text_index(item->text, w->gpus) < index++)
            load_fail(l, item->location,
                      "device %s is listed twice; a device runs one task at a time", item->text);
    }
    w->slots = load_is(slots, "auto")
                   ? 0
                   : (int)load_integer(l, slots, 1, MAX_SLOTS, w->gpu_count ? w->gpu_count : 1);
    w->spare = (int)load_integer(l, ynode_get(node, "spare"), 0, 1000000, 0);
    w->max_errors = (int)load_count_or_none(l, ynode_get(node, "max_errors"), 10000, 5);
    w->silence = load_duration(l, ynode_get(node, "silence"), 60);
    w->scratch = load_text(l, ynode_get(node, "scratch"), NULL);
}

static size_t load_size(loader_t *l, const ynode_t *node, size_t otherwise) {
    static const char units[] = "KMG";
    char *end;
    if (!node)
        return otherwise;
    double size = strtod(node->text, &end);
    const char *unit = *end ? strchr(units, *end) : NULL;
    if (unit) {
        size *= pow(1024, (double)(unit - units + 1));
        end += 1 + (end[1] == 'B');
    }
    if (!*end && size >= 4096 && size <= 1 << 30)
        return (size_t)size;
    load_fail(l, node->location, "'%s' must be a size from 4K to 1G, such as 64M", node->key);
    return otherwise;
}

static void load_limits(loader_t *l, const ynode_t *node, limits_spec_t *limits) {
    load_map(l, node, limits_keys);
    limits->time = load_duration(l, ynode_get(node, "time"), NAN);
    limits->target = load_number(l, ynode_get(node, "target"), NAN);
    limits->models = load_integer(l, ynode_get(node, "models"), 1, MOST, 0);
    limits->tasks = load_integer(l, ynode_get(node, "tasks"), 1, MOST, 0);
    limits->failures = load_count_or_none(l, ynode_get(node, "failures"), MOST, 20);
    limits->finish_file = load_text(l, ynode_get(node, "finish_file"), "finish");
    limits->state_size = load_size(l, ynode_get(node, "state_size"), 16 << 20);
}

static void load_keep(loader_t *l, const ynode_t *node, keep_spec_t *keep) {
    static const char *const whens[] = {"all", "best", "failed", NULL};
    const ynode_t *files = ynode_get(node, "files");
    load_map(l, node, keep_keys);
    keep->best = (int)load_integer(l, ynode_get(node, "best"), 0, 100000, 10);
    keep->failed = (int)load_integer(l, ynode_get(node, "failed"), 0, 100000, 10);
    if (!load_map(l, files, NULL))
        return;
    keep->rules = arena_calloc(l->arena, (size_t)files->count, sizeof *keep->rules);
    Y_EACH (item, files) {
        if (!load_map(l, item, rule_keys))
            return;
        keep->rules[keep->rule_count++] = (keep_rule_t){
            .match = load_texts(l, load_required(l, item, "match", "[\"*.dat\", stdout]"), NULL),
            .when = (keep_for_t)load_choice(l, ynode_get(item, "for"), whens, KEEP_ALL),
        };
    }
}

static void check_state_keys(loader_t *l, const ynode_t *map, bool top) {
    Y_EACH (item, map) {
        if (!*item->key || strchr(item->key, '.'))
            load_fail(l, item->key_location,
                      "a dot parts the names of nested maps; write {a: {b: 1}} for a.b");
        if (top && streq(item->key, "farm"))
            load_fail(l, item->key_location,
                      "'farm' holds the run's own counters; choose another name");
        if (item->kind == Y_MAP)
            check_state_keys(l, item, false);
    }
}

void load_run_settings(loader_t *l) {
    project_t *p = l->project;
    const ynode_t *state = ynode_get(p->root, "state");
    load_workers(l, ynode_get(p->root, "workers"), &p->workers);
    load_limits(l, ynode_get(p->root, "limits"), &p->limits);
    load_keep(l, ynode_get(p->root, "keep"), &p->keep);
    p->state = "{}";
    if (!load_map(l, state, NULL))
        return;
    buf_t json = {0};
    check_state_keys(l, state, true);
    ynode_json(state, &json);
    p->state = arena_own(l->arena, buf_take(&json));
}
