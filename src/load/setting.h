/* Typed access to settings, with errors that give the location and the fix.
 *
 * A NULL node is a setting that was left out. An accessor returns `otherwise` for it, and for a
 * setting that is wrong.
 *
 * To add a key: give it a row in keys.c, read it in its section's file with an accessor into a
 * field of project.h, and describe it in taskfarm.yaml(5), which a test compares with the tables.
 */
#ifndef TASKFARM_LOAD_SETTING_H
#define TASKFARM_LOAD_SETTING_H

#include "load/keys.h"
#include "load/loader.h"

/* The longest name of a parameter, a variable, an axis or a value. */
enum { MAX_NAME_LENGTH = 64 };

/* Fails with "'KEY' must be WHAT, not ...". */
void setting_expected(loader_t *l, const ynode_t *node, const char *what);

/* Checks that the node is a map whose keys are in `keys`, or any keys if that is NULL. */
void setting_check_map(loader_t *l, const ynode_t *node, const setting_key_t *keys);
/* The same for a map that may be left out. Returns whether there is one to read. */
static inline bool setting_map(loader_t *l, const ynode_t *node, const setting_key_t *keys) {
    if (!node)
        return false;
    setting_check_map(l, node, keys);
    return !l->failed;
}
/* An entry of a map that must have it. `example` is a value for the message to show. */
const ynode_t *setting_required(loader_t *l, const ynode_t *map, const char *key,
                                const char *example);

/* Wherever a list is expected, a lone value stands for a list of one. */
int setting_count(const ynode_t *list);
const ynode_t *setting_first(const ynode_t *list);
const ynode_t *setting_next(const ynode_t *list, const ynode_t *item);
#define LOAD_EACH(item, list)                                                                      \
    for (const ynode_t *(item) = setting_first(list); (item); (item) = setting_next(list, item))

const char *setting_text(loader_t *l, const ynode_t *node, const char *otherwise);
/* The texts of a list, followed by NULL. */
const char **setting_texts(loader_t *l, const ynode_t *list);
/* Whether the node is this very word. It never fails. */
bool setting_is(const ynode_t *node, const char *word);
/* The index of the node's word in `words`, which end in NULL. */
int setting_choice(loader_t *l, const ynode_t *node, const char *const *words, int otherwise);
/* A choice between two words: false for `off`, true for `on`. */
bool setting_switch(loader_t *l, const ynode_t *node, const char *off, const char *on,
                    bool otherwise);
bool setting_bool(loader_t *l, const ynode_t *node, bool otherwise);

double setting_number(loader_t *l, const ynode_t *node, double otherwise);
/* Gives 0 if it is left out. */
double setting_positive(loader_t *l, const ynode_t *node);
long setting_integer(loader_t *l, const ynode_t *node, long min, long max, long otherwise);
/* In seconds. */
double setting_duration(loader_t *l, const ynode_t *node, double otherwise);
/* A number or a text. The node must be there. */
value_t setting_value(loader_t *l, const ynode_t *node);

/* These give NULL if the setting is left out, or if the loader has failed. */
const expr_t *setting_expr(loader_t *l, const ynode_t *node);
const template_t *setting_template(loader_t *l, const ynode_t *node, bool shell);
/* Also NULL if the setting holds no {{ }}. */
const template_t *setting_template_if_any(loader_t *l, const ynode_t *node);
/* The whole of a document as a template. */
const template_t *setting_template_document(loader_t *l, const document_t *document);

/* Whether a text can be used as a name in expressions. */
bool setting_is_name(const char *text);
/* Fails unless it can. */
void setting_check_name(loader_t *l, const char *name, location_t location);

#endif
