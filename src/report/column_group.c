#include "report/column_group.h"

#include <stdlib.h>

#include "data/bounds.h"
#include "project/array.h"
#include "report/member.h"
#include "util/text.h"

/* Further names get no column, so that a calculator that keeps inventing names cannot make a
 * listing endlessly wide. */
enum { MAX_NAMES = 4 * MAX_VALUES + MAX_ELEMENTS };

/* Gives each element of an array a member of its own. The result lasts until the next call. */
static const char *flatten(column_group_t *group, const char *json) {
    if (!group->view || !strstr(json, "\":["))
        return json;
    err_t ignored;
    if (!group->project)
        group->project = view_project(group->view, &ignored);
    if (!group->project)
        return json;
    buf_cut(&group->flat, 0);
    array_spread(&group->project->model, json, &group->flat);
    return group->flat.data;
}

void column_group_gather(column_group_t *group, const char *json) {
    strings_t *names = &group->names;
    member_t member = {.next = flatten(group, json)};
    for (int i = 0; member_next(&member); i++) {
        /* Most rows have the same names in the same order, and then need no search. */
        bool as_before = i < names->count && member_is_named(&member, names->items[i]);
        if (as_before || names->count >= MAX_NAMES)
            continue;

        char *name = xstrndup(member.name, member.name_size);
        if (dict_add(&group->known, name))
            strings_push(names, xstrdup(name));
        free(name);
    }
}

static bool is_taken(const tabulator_t *tabulator, const char *name) {
    return strings_has(&tabulator->columns, name) || streq(name, "seconds") || streq(name, "error");
}

static void add_column(const column_group_t *group, const char *raw_name, tabulator_t *tabulator) {
    char *quoted = xprintf("\"%s\"", raw_name);
    buf_t name = {0};
    member_unquote(quoted, strlen(quoted), &name);

    bool prefixed = group->always_prefix || is_taken(tabulator, buf_text(&name));
    char *column = xprintf("%s%s", prefixed ? group->prefix : "", buf_text(&name));
    tabulate_column(tabulator, column);

    free(column);
    buf_free(&name);
    free(quoted);
}

void column_group_add_columns(const column_group_t *group, tabulator_t *tabulator) {
    for (int i = 0; i < group->names.count; i++)
        add_column(group, group->names.items[i], tabulator);
}

/* Tries the next member first, which it usually is, and then the whole object. */
static bool move_to(member_t *member, const char *json, const char *name) {
    if (member_next(member) && member_is_named(member, name))
        return true;

    member->next = json;
    while (member_next(member))
        if (member_is_named(member, name))
            return true;
    return false;
}

void column_group_add_cells(column_group_t *group, const char *json, tabulator_t *tabulator) {
    json = flatten(group, json);
    member_t member = {.next = json};
    for (int i = 0; i < group->names.count; i++) {
        if (move_to(&member, json, group->names.items[i]))
            tabulate_json(tabulator, member.value, member.value_size);
        else
            tabulate_text(tabulator, NULL);
    }
}

void column_group_clear(column_group_t *group) {
    strings_free(&group->names);
    dict_clear(&group->known);
    project_destroy(group->project);
    buf_free(&group->flat);
}
