#include "load/extra.h"

#include "load/setting.h"
#include "load/table_form.h"
#include "util/text.h"

typedef struct {
    const points_t *points;
    const table_t *table;
    column_t columns[MAX_AXES];
    int count;
    int first_extra;
} gathering_t;

static int find_in_table(const gathering_t *g, const column_t *column) {
    err_t ignored;
    return table_find(g->table, column, &ignored);
}

static void append(gathering_t *g, column_t column, location_t location) {
    if (g->count == MAX_AXES)
        loader_fail(g->points->loader, location, "the scan has more columns than the limit of %d",
                    MAX_AXES);
    else
        g->columns[g->count++] = column;
}

static bool is_value(const char *name) {
    return streq(name, "i") || streq(name, "s");
}

/* A column that would be an axis is one no longer if the extra has its name; or its place, where
 * only the header has made it an axis. */
static void add_named(gathering_t *g, const ynode_t *item, bool is_listed) {
    loader_t *l = g->points->loader;
    column_t extra =
        is_listed ? (column_t){.name = setting_text(l, item, "")} : load_column(l, item, 0, 0);
    if (is_listed)
        extra.header = extra.name;
    setting_check_name(l, extra.name, item->location);
    if (is_value(extra.name))
        loader_fail(l, item->location,
                    "'i' and 's' are the measured value and its standard deviation; give the extra "
                    "column another name");
    if (load_has_column(g->columns + g->first_extra, g->count - g->first_extra, extra.name))
        loader_fail(l, item->location, "'%s' is listed twice; remove one", extra.name);

    bool are_guessed = !ynode_get(g->points->node, "columns");
    for (int k = g->first_extra - 1; k >= 0 && !l->failed; k--) {
        column_t *axis = &g->columns[k];
        bool has_name = streq(axis->name, extra.name);
        bool has_place = find_in_table(g, axis) == find_in_table(g, &extra);
        if (has_name && is_listed)
            extra = *axis;
        else if (has_name && !has_place && !are_guessed)
            loader_fail(l, item->location, "'columns' has another column called '%s'; rename one",
                        extra.name);
        if (has_name || (has_place && are_guessed && !is_value(axis->name))) {
            memmove(axis, axis + 1, (size_t)(--g->count - k) * sizeof *axis);
            g->first_extra--;
        }
    }
    append(g, extra, item->location);
}

/* The columns of a table of models are not known yet, so with one any name may be the model's. */
static bool may_be_of_model(const model_spec_t *model, const char *name) {
    return model->file || ynode_get(ynode_get(model->node, "parameters"), name) ||
           ynode_get(ynode_get(model->node, "derived"), name);
}

/* `node` is a formula, or a map of them. What is wrong with it is left for its own loader to say.
 */
static void add_mentioned(gathering_t *g, const ynode_t *node) {
    loader_t *l = g->points->loader;
    Y_EACH (item, node)
        add_mentioned(g, item);
    if (!node || node->kind != Y_SCALAR)
        return;

    arena_t arena = {0};
    err_t ignored;
    const expr_t *expr =
        expr_compile(node->text, strlen(node->text), node->location, &arena, &ignored);
    for (int i = 0; expr && i < expr_name_count(expr); i++) {
        const char *name = arena_own(l->arena, xstrdup(expr_name(expr, i).name));
        column_t column = {.name = name, .header = name};
        bool is_known = is_value(name) || strchr(name, '.') ||
                        load_has_column(g->columns, g->count, name) ||
                        may_be_of_model(&l->project->model, name);
        if (!is_known && find_in_table(g, &column) >= 0)
            append(g, column, node->location);
    }
    arena_clear(&arena);
}

const char *extra_add_columns(const points_t *p, extraction_t *what) {
    static const char *const formulas[] = {"transform", "point_weight", "shift", "broaden",
                                           "calculated"};
    loader_t *l = p->loader;
    if (l->failed)
        return NULL;
    gathering_t g = {
        .points = p, .table = what->table, .count = what->count, .first_extra = what->count};
    memcpy(g.columns, what->columns, (size_t)what->count * sizeof *g.columns);

    const ynode_t *node = ynode_get(p->node, "extra");
    if (node && node->kind == Y_MAP) {
        Y_EACH (item, node)
            add_named(&g, item, false);
    } else {
        LOAD_EACH (item, node)
            add_named(&g, item, true);
    }
    for (int k = g.first_extra; k < g.count; k++)
        if (extract_is_text(what->where, g.columns[k].name))
            loader_fail(l, node->location,
                        "'where' compares '%s' with a text, but an extra column holds numbers; "
                        "remove it here",
                        g.columns[k].name);
    for (int i = 0; i < COUNT_OF(formulas); i++)
        add_mentioned(&g, ynode_get(p->node, formulas[i]));
    if (p->has_law)
        add_mentioned(&g, ynode_get(p->node, "s"));
    if (g.count == g.first_extra)
        return NULL;

    what->columns = arena_own(l->arena, xmemdup(g.columns, sizeof g.columns));
    what->count = g.count;
    return g.columns[g.first_extra].name;
}

void extra_set_apart(positions_t *positions, const char *first) {
    int axes = first ? positions_axis(positions, first) : -1;
    if (axes < 0)
        return;
    positions->extras = positions->axes - axes;
    positions->axes = axes;
}

int extra_count_told(const scan_t *scan) {
    const ynode_t *node = ynode_get(scan->node, "extra");
    if (!node || ynode_get(scan->node, "axes"))
        return 0;
    return node->kind == Y_MAP ? node->count : setting_count(node);
}
