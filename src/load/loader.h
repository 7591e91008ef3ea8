/* Private to the project's loader: typed access to settings, and the stages of loading.
 *
 * The first error sticks. After it, accessors return harmless defaults, so a stage reads straight
 * through and checks `failed` only before it relies on what it has read. A NULL node is a setting
 * that was left out.
 */
#ifndef TASKFARM_LOAD_LOADER_H
#define TASKFARM_LOAD_LOADER_H

#include "load/load.h"
#include "project/project.h"

typedef struct {
    project_t *project;
    arena_t *arena;
    err_t *err;
    bool failed;
    int expressions;
} loader_t;

void load_fail(loader_t *l, location_t location, const char *format, ...) PRINTF_LIKE(3, 4);
/* Adopts an error that is in l->err already if `rc` is negative. Returns whether all is well. */
static inline bool load_check(loader_t *l, int rc) {
    if (rc < 0)
        l->failed = true;
    return rc >= 0 && !l->failed;
}

/* Checks that the node is a map whose keys are in `keys`, or any keys if that is NULL. */
void load_check_map(loader_t *l, const ynode_t *node, const char *const *keys);
/* The same; returns whether there is a map to read. */
static inline bool load_map(loader_t *l, const ynode_t *node, const char *const *keys) {
    if (node)
        load_check_map(l, node, keys);
    return node && !l->failed;
}
/* A list's items, or a lone value as a list of one. Gives the first; `count` may be NULL. */
const ynode_t *load_items(const ynode_t *node, int *count);
#define LOAD_EACH(item, node)                                                                      \
    for (const ynode_t *(item) = load_items(node, NULL); (item);                                   \
         (item) = (item) == (node) ? NULL : (item)->next)

const ynode_t *load_required(loader_t *l, const ynode_t *map, const char *key, const char *example);
const char *load_text(loader_t *l, const ynode_t *node, const char *otherwise);
/* NULL-terminated. */
const char **load_texts(loader_t *l, const ynode_t *node, int *count);
double load_number(loader_t *l, const ynode_t *node, double otherwise);
long load_integer(loader_t *l, const ynode_t *node, long min, long max, long otherwise);
bool load_bool(loader_t *l, const ynode_t *node, bool otherwise);
double load_duration(loader_t *l, const ynode_t *node, double otherwise);
/* The index of the node's word in `words`. */
int load_choice(loader_t *l, const ynode_t *node, const char *const *words, int otherwise);
bool load_is(const ynode_t *node, const char *word);
value_t load_value(loader_t *l, const ynode_t *node);
const expr_t *load_expr(loader_t *l, const ynode_t *node);
const template_t *load_template(loader_t *l, const ynode_t *node, bool shell);
const template_t *load_template_text(loader_t *l, const char *text, size_t length,
                                     location_t location, bool shell);
/* Checks that a key can be used as a name in expressions. */
void load_name(loader_t *l, const char *name, location_t location);
/* skip, after, delimiter and decimal of a map. */
table_form_t load_table_form(loader_t *l, const ynode_t *map);
column_t *load_columns(loader_t *l, const ynode_t *node, int *count);
/* A project file as messages name it: from where the user stands. */
const char *load_shown_path(loader_t *l, const char *name);

void load_model(loader_t *l, const ynode_t *node);
void load_model_table(loader_t *l);
bool load_is_builtin(const char *name);
void load_tree(loader_t *l);
void load_program(loader_t *l, const ynode_t *node, bool step, program_t *program);
void load_dependencies(loader_t *l, program_t *program);
void load_run_settings(loader_t *l);
void load_scan_data(loader_t *l, scan_t *scan);
/* Adds what the program's templates refer to. */
void load_usage(const program_t *program, usage_t *usage);
void load_scan_usage(loader_t *l, scan_t *scan);
void load_check_names(loader_t *l);

#endif
