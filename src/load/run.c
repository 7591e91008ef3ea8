#include "load/run.h"

#include <math.h>
#include <stdlib.h>

#include "data/units.h"
#include "load/needs.h"
#include "load/setting.h"
#include "util/path.h"
#include "util/text.h"

/* taskfarm-run(5) gives these. */
enum {
    DEFAULT_MAX_ERRORS = 5,
    DEFAULT_SILENCE_SECONDS = 60,
    DEFAULT_FAILURES = 20,
    DEFAULT_STATE_BYTES = 16 << 20,
    DEFAULT_KEPT = 10,
};

/* These only catch slips of the hand, and lie beyond real use. */
enum {
    MAX_SPARE = 1000000,
    MAX_ERRORS = 10000,
    MAX_KEPT = 100000,
    MIN_STATE_BYTES = 4 << 10,
    MAX_STATE_BYTES = 1 << 30,
};
/* A count is read as a double, which is still exact here. */
static const long MAX_COUNT = 1000000000000000;

/* Gives 0 for `none`. */
static long load_count_or_none(loader_t *l, const ynode_t *node, long max, long otherwise) {
    if (setting_is(node, "none"))
        return 0;
    return setting_integer(l, node, 1, max, otherwise);
}

static void load_gpus(loader_t *l, const ynode_t *list, workers_spec_t *workers) {
    bool malformed = list && (list->kind != Y_LIST || list->count > MAX_SLOTS);
    if (malformed)
        loader_fail(l, list->location, "'gpus' lists device ids, as in [0, 1]");

    workers->gpus = setting_texts(l, list);
    LOAD_EACH (item, list) {
        setting_integer(l, item, 0, MAX_SLOTS, 0);
        if (l->failed)
            return;
        if (text_index(item->text, workers->gpus) < workers->gpu_count)
            loader_fail(l, item->location,
                        "device %s is listed twice; list it once, and to share it write gpus: 0.5 "
                        "in the calculator",
                        item->text);
        workers->gpu_count++;
    }
}

/* Gives 0 for `auto`. */
static int load_slots(loader_t *l, const ynode_t *node, int gpu_count) {
    if (setting_is(node, "auto"))
        return 0;
    int otherwise = gpu_count > 0 ? gpu_count : 1;
    return (int)setting_integer(l, node, 1, MAX_SLOTS, otherwise);
}

static void load_workers(loader_t *l, const ynode_t *node, workers_spec_t *workers) {
    setting_map(l, node, workers_keys);
    load_gpus(l, ynode_get(node, "gpus"), workers);
    workers->slots = load_slots(l, ynode_get(node, "slots"), workers->gpu_count);
    workers->join = setting_bool(l, ynode_get(node, "join"), true);
    workers->spare = (int)setting_integer(l, ynode_get(node, "spare"), 0, MAX_SPARE, 0);
    workers->max_errors =
        (int)load_count_or_none(l, ynode_get(node, "max_errors"), MAX_ERRORS, DEFAULT_MAX_ERRORS);
    workers->silence = setting_duration(l, ynode_get(node, "silence"), DEFAULT_SILENCE_SECONDS);
    workers->scratch = setting_text(l, ynode_get(node, "scratch"), NULL);

    needs_t offer = {0};
    load_need(l, ynode_get(node, "memory"), NEED_MEMORY, &offer);
    workers->memory = offer.memory;
    workers->cores = (int)setting_integer(l, ynode_get(node, "cores"), 1, MAX_SLOTS, 0);
    load_packing(l);
}

static size_t load_size(loader_t *l, const ynode_t *node, size_t otherwise) {
    if (!node)
        return otherwise;
    double size;
    if (units_parse_size(node->text, &size) && size >= MIN_STATE_BYTES && size <= MAX_STATE_BYTES)
        return (size_t)size;
    loader_fail(l, node->location, "'%s' must be a size from 4K to 1G, such as 64M", node->key);
    return otherwise;
}

static void load_limits(loader_t *l, const ynode_t *node, limits_spec_t *limits) {
    setting_map(l, node, limits_keys);
    limits->time = setting_duration(l, ynode_get(node, "time"), NAN);
    limits->target = setting_number(l, ynode_get(node, "target"), NAN);
    limits->models = setting_integer(l, ynode_get(node, "models"), 1, MAX_COUNT, 0);
    limits->tasks = setting_integer(l, ynode_get(node, "tasks"), 1, MAX_COUNT, 0);
    limits->failures =
        load_count_or_none(l, ynode_get(node, "failures"), MAX_COUNT, DEFAULT_FAILURES);
    limits->finish_file = setting_text(l, ynode_get(node, "finish_file"), "finish");
    limits->state_size = load_size(l, ynode_get(node, "state_size"), DEFAULT_STATE_BYTES);
}

static void load_keep_rule(loader_t *l, const ynode_t *node, keep_rule_t *rule) {
    static const char *const occasions[] = {
        [KEEP_ALL] = "all", [KEEP_BEST] = "best", [KEEP_FAILED] = "failed", NULL};
    if (!setting_map(l, node, rule_keys))
        return;
    rule->match = setting_texts(l, setting_required(l, node, "match", "[\"*.dat\", stdout]"));
    rule->when = (keep_for_t)setting_choice(l, ynode_get(node, "for"), occasions, KEEP_ALL);

    const ynode_t *to = ynode_get(node, "to");
    rule->to = setting_template(l, to, false);
    if (rule->to && !path_stays_inside(to->text))
        loader_fail(l, to->location,
                    "'to' is a directory under the output directory; write it without .. or a "
                    "leading /");
}

static double load_products(loader_t *l, const ynode_t *node) {
    if (!node || setting_is(node, "all"))
        return node ? INFINITY : NAN;
    double bytes = 0;
    if (!units_parse_size(setting_text(l, node, ""), &bytes) || bytes < 0)
        loader_fail(l, node->location, "'products' is a size such as 500M or 20G, or all");
    return bytes;
}

static void load_keep(loader_t *l, const ynode_t *node, keep_spec_t *keep) {
    setting_map(l, node, keep_keys);
    keep->best = (int)setting_integer(l, ynode_get(node, "best"), 0, MAX_KEPT, DEFAULT_KEPT);
    keep->failed = (int)setting_integer(l, ynode_get(node, "failed"), 0, MAX_KEPT, DEFAULT_KEPT);
    keep->products = load_products(l, ynode_get(node, "products"));

    const ynode_t *files = ynode_get(node, "files");
    if (!setting_map(l, files, NULL))
        return;
    keep->rules = arena_calloc(l->arena, (size_t)files->count, sizeof *keep->rules);
    Y_EACH (item, files)
        load_keep_rule(l, item, &keep->rules[keep->rule_count++]);
}

static void check_state_entry(loader_t *l, const ynode_t *entry) {
    if (!*entry->key || strchr(entry->key, '.'))
        loader_fail(l, entry->key_location,
                    "a name cannot hold a dot, which separates the names of nested maps; write {a: "
                    "{b: 1}} for a.b");
    if (entry->kind != Y_MAP)
        return;
    Y_EACH (item, entry)
        check_state_entry(l, item);
}

/* The first contents of the shared map, as a JSON object. */
static const char *load_state(loader_t *l, const ynode_t *node) {
    if (!setting_map(l, node, NULL))
        return "{}";

    Y_EACH (item, node) {
        if (streq(item->key, "farm"))
            loader_fail(l, item->key_location,
                        "'farm' holds the run's own counters; choose another name");
        check_state_entry(l, item);
    }

    buf_t json = {0};
    ynode_json(node, &json);
    return arena_own(l->arena, buf_take(&json));
}

void load_run_settings(loader_t *l) {
    project_t *p = l->project;
    load_workers(l, ynode_get(p->root, "workers"), &p->workers);
    load_limits(l, ynode_get(p->root, "limits"), &p->limits);
    load_keep(l, ynode_get(p->root, "keep"), &p->keep);
    p->state = load_state(l, ynode_get(p->root, "state"));
}
