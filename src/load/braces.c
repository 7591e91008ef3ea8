#include "load/braces.h"

#include "util/text.h"

static void complain(loader_t *l, const ynode_t *node, const char *setting) {
    if (l->project->version >= 2)
        loader_fail(l, node->location,
                    "{{ }} is not expanded in '%s'; write the value out, or for a parameter use "
                    "'derived'",
                    setting);
    else if (streq(setting, "vars"))
        loader_warn(l, node->location,
                    "in version 1, {{ }} in 'vars' is passed on as text; write version: 2 to have "
                    "it expanded");
    else
        loader_warn(l, node->location, "{{ }} is not expanded in '%s', and is taken as text",
                    setting);
}

/* `setting` is the key to name in a message. */
static void check_node(loader_t *l, const ynode_t *node, const char *setting) {
    if (!node->expanded && template_is_in(node->text))
        complain(l, node, setting);

    Y_EACH (item, node) {
        bool is_user_name = streq(setting, "vars") || streq(setting, "parameters");
        check_node(l, item, item->key && !is_user_name ? item->key : setting);
    }
}

void load_check_braces(loader_t *l) {
    Y_EACH (section, l->project->root) {
        /* The shared map holds any data. */
        if (!streq(section->key, "state"))
            check_node(l, section, section->key);
    }
}
