#include "load/each.h"

#include "load/setting.h"
#include "load/table_form.h"
#include "table/table.h"
#include "util/dict.h"
#include "util/text.h"

/* Each looks for its rows in the whole table. */
enum { MAX_EACH = 2000 };

const char *load_each_column(const ynode_t *item) {
    const ynode_t *node = ynode_get(item, "each");
    return node && node->kind == Y_SCALAR ? node->text : NULL;
}

static void fail_to_find(loader_t *l, const ynode_t *each, const table_t *table) {
    strings_t headers = {0};
    for (int k = 0; k < table_columns(table) && table_header(table, k); k++)
        strings_push(&headers, xstrdup(table_header(table, k)));
    loader_fail(l, each->location, "%s has no column that alone is headed '%.80s'; %s",
                table_name(table), each->text,
                headers.count ? text_hint(each->text, (const char *const *)headers.items).text
                              : "give it a header, or list names, as in each: [W1, W2]");
    strings_free(&headers);
}

static void warn_if_alike(loader_t *l, const ynode_t *each, const char *const *names) {
    for (int i = 0; names[i]; i++) {
        double a, b;
        bool is_number = number_parse(names[i], &a);
        for (int j = 0; j < i; j++) {
            if (strcasecmp(names[i], names[j]) == 0 ||
                (is_number && number_parse(names[j], &b) && a == b)) {
                loader_warn(l, each->location,
                            "'%s' and '%s' are two scans; if they are one, write them alike",
                            names[j], names[i]);
                return;
            }
        }
    }
}

static bool has_template(const ynode_t *node) {
    Y_EACH (item, node)
        if (has_template(item))
            return true;
    return node && template_is_in(node->text);
}

static void warn_if_same_cells(loader_t *l, const ynode_t *item, const ynode_t *each) {
    static const char *const choosing[] = {"file", "columns", "where", "after", "until"};
    for (int i = 0; i < COUNT_OF(choosing); i++)
        if (has_template(ynode_get(item, choosing[i])))
            return;
    if (ynode_get(item, "file") && each->count > 1)
        loader_warn(l, each->location,
                    "these scans all read the same cells, which then count %d times; name a column "
                    "in 'each', or use {{ scan.name }} in 'columns' or 'where'",
                    each->count);
}

static void list_cells(loader_t *l, const ynode_t *each, const table_t *table, buf_t *names) {
    err_t ignored;
    int column = table_find(table, &(column_t){.name = "each", .header = each->text}, &ignored);
    if (column < 0)
        fail_to_find(l, each, table);
    dict_t seen = {0};
    int count = 0;
    for (size_t row = 0; row < table_rows(table) && !l->failed; row++) {
        const char *cell = table_cell(table, row, column);
        if (!*cell)
            loader_fail_at_line(l, table_name(table), table_line(table, row),
                                "this row has no '%s', so it belongs to no scan; fill that in",
                                each->text);
        if (dict_find(&seen, cell))
            continue;
        dict_enter(&seen, cell, 1);
        buf_add(names, cell, strlen(cell) + 1);
        if (++count > MAX_EACH)
            loader_fail(l, each->location,
                        "this column has more different values than the limit of %d", MAX_EACH);
    }
    dict_clear(&seen);
}

/* The snapshot keeps them for workers and for the study's readers, each with a NUL after it. */
static void note_names(loader_t *l, const ynode_t *item, const char *key) {
    const ynode_t *each = ynode_get(item, "each"), *file = ynode_get(item, "file");
    table_form_t form = load_table_form(l, item);
    const char *name = setting_text(l, file, "");
    if (!file || template_is_in(name) || (form.after && template_is_in(form.after)) ||
        (form.until && template_is_in(form.until)))
        loader_fail(l, each->location,
                    "a column needs one 'file' for all its scans, with no template in it or in "
                    "'after' and 'until'; "
                    "or list the names, as in each: [W1, W2]");
    if (l->failed)
        return;
    const buf_t *bytes = snapshot_read_source(l->project->snapshot, name, MAX_TABLE_BYTES, l->err);
    if (!bytes) {
        loader_fail_to_read(l, each->location);
        return;
    }
    form.name = loader_shown_path(l, name);
    form.wanted = &(column_t){.name = "each", .header = each->text};
    form.wanted_count = 1;
    table_t *table = table_parse(bytes->data, bytes->len, &form, l->err);
    if (!loader_check(l, table != NULL))
        return;
    buf_t names = {0};
    list_cells(l, each, table, &names);
    if (!l->failed)
        snapshot_note(l->project->snapshot, "each", key, names.data, names.len);
    buf_free(&names);
    table_destroy(table);
}

const char *const *load_each(loader_t *l, const ynode_t *item, int index) {
    const ynode_t *each = ynode_get(item, "each");
    if (!each)
        return NULL;
    if (ynode_get(item, "name"))
        loader_fail(l, ynode_get(item, "name")->key_location,
                    "'each' names the scans; remove 'name'");
    if (each->kind != Y_SCALAR) {
        if (each->kind != Y_LIST || each->count == 0)
            setting_expected(l, each, "a column, or a list of names");
        warn_if_same_cells(l, item, each);
        return l->failed ? NULL : setting_texts(l, each);
    }

    number_text_t key = number_text(index);
    if (!snapshot_recall(l->project->snapshot, "each", key.text))
        note_names(l, item, key.text);
    if (l->failed)
        return NULL;
    const buf_t *noted = snapshot_recall(l->project->snapshot, "each", key.text);
    const char **names = arena_calloc(l->arena, MAX_EACH + 1, sizeof *names);
    for (size_t at = 0, count = 0; at < noted->len && count < MAX_EACH; count++) {
        names[count] =
            arena_strndup(l->arena, noted->data + at, strnlen(noted->data + at, noted->len - at));
        at += strlen(names[count]) + 1;
    }
    warn_if_alike(l, each, names);
    return names;
}
