#include "load/measurement.h"

#include <ctype.h>

#include "load/setting.h"
#include "load/table_form.h"
#include "project/reading.h"
#include "util/files.h"
#include "util/text.h"

static const char *extension_of(const char *path) {
    const char *dot = strrchr(path_base(path), '.');
    return dot ? dot + 1 : "";
}

/* Whether an extension such as etpi names the columns, with one letter each. */
static bool names_columns(const char *extension) {
    for (const char *p = extension; *p; p++) {
        bool repeated = strchr(p + 1, *p) != NULL;
        if (repeated || !strchr("etpais", *p))
            return false;
    }
    return strlen(extension) > 1 && strchr(extension, 'i');
}

static char *lower_case(char *text) {
    for (char *p = text; *p; p++)
        *p = (char)tolower((unsigned char)*p);
    return text;
}

/* A name for each column: from a header that has an `i`, or else from the extension; or none. */
static void guess_names(const table_t *table, const char *file, strings_t *names) {
    const char *extension = extension_of(file);
    err_t ignored;
    if (table_find(table, &(column_t){.header = "i"}, &ignored) >= 0) {
        for (int column = 0; column < table_columns(table); column++)
            strings_push(names, lower_case(xstrdup(table_header(table, column))));
    } else if (names_columns(extension)) {
        for (const char *letter = extension; *letter; letter++)
            strings_push(names, xstrndup(letter, 1));
    }
}

/* The columns of a scan that has no `columns`. */
static column_t *default_columns(const points_t *p, const table_t *table, int *count) {
    loader_t *l = p->loader;
    location_t location = ynode_get(p->node, "file")->location;
    strings_t names = {0};
    guess_names(table, p->file, &names);
    if (names.count == 0 || names.count > MAX_AXES)
        loader_fail(
            l, location,
            "cannot tell which column of %s is the intensity; add 'columns', as in columns: [x, i]",
            p->file);

    column_t *columns = arena_calloc(l->arena, (size_t)names.count, sizeof *columns);
    *count = 0;
    for (int i = 0; i < names.count && !l->failed; i++) {
        const char *name = arena_own(l->arena, xstrdup(names.items[i]));
        if (!*name || streq(name, "_"))
            continue;
        if (load_has_column(columns, *count, name))
            loader_fail(l, location, "two columns of %s are headed '%s'; name them with 'columns'",
                        p->file, name);
        if (!text_is_name(name))
            loader_fail(
                l, location,
                "the header '%s' of %s cannot be an axis's name; name the columns with 'columns'",
                name, p->file);
        columns[(*count)++] = (column_t){.name = name, .position = i + 1};
    }
    strings_free(&names);
    return columns;
}

static void read_column(points_t *p, const table_t *table, const column_t *column) {
    loader_t *l = p->loader;
    int index = table_find(table, column, l->err);
    if (!loader_check(l, index >= 0))
        return;
    double *values = table_numbers(table, index, NULL, l->err);
    if (!loader_check(l, values != NULL))
        return;
    arena_own(l->arena, values);

    if (streq(column->name, "i")) {
        p->intensity = values;
    } else if (streq(column->name, "s")) {
        p->sigma = values;
    } else {
        int axis = p->positions->axes++;
        p->positions->names[axis] = column->name;
        p->positions->values[axis] = values;
    }
}

/* A measurement is read before there is a model, so only the scan's name and plain vars count. */
static bool look_up_in_scan(void *context, const char *name, value_t *value) {
    const entry_t *entry = context;
    if (!starts_with(name, "scan."))
        return false;
    const char *member = name + strlen("scan.");
    *value = (value_t){.text = entry->name};
    for (int i = 0; i < entry->vars.count; i++) {
        if (streq(entry->vars.items[i].name, member)) {
            *value = entry->vars.items[i].value;
            return !entry->templates || !entry->templates[i];
        }
    }
    return streq(member, "name");
}

static void fail_to_expand(loader_t *l, const ynode_t *node) {
    loader_fail(l, node->location, "%s; a measurement may name only scan.name and plain scan.VARS",
                l->err->text);
}

static column_t *given_columns(const points_t *p, const ynode_t *given, int *count) {
    loader_t *l = p->loader;
    column_t *columns = load_columns(l, given, count);
    for (int i = 0; i < *count; i++) {
        const ynode_t *node = ynode_get(given, columns[i].name);
        const template_t *template = setting_template_if_any(l, node);
        if (template && reading_render_column(template, look_up_in_scan, (void *)p->entry, l->arena,
                                              &columns[i], l->err) < 0)
            fail_to_expand(l, node);
    }
    return columns;
}

/* The text of a setting that is a template in version 2; NULL if it is left out. */
static const char *expanded_text(const points_t *p, const char *key) {
    loader_t *l = p->loader;
    const ynode_t *node = ynode_get(p->node, key);
    const template_t *template = NULL;
    if (l->project->version >= 2)
        template = setting_template_if_any(l, node);
    if (!template)
        return setting_text(l, node, NULL);

    buf_t text = {0};
    if (template_render(template, look_up_in_scan, (void *)p->entry, &text, NULL, l->err) < 0)
        fail_to_expand(l, node);
    return arena_own(l->arena, buf_take(&text));
}

static void read_table(points_t *p, const table_t *table) {
    loader_t *l = p->loader;
    const ynode_t *given = ynode_get(p->node, "columns");
    const column_t *columns;
    int count;
    if (given)
        columns = given_columns(p, given, &count);
    else
        columns = default_columns(p, table, &count);
    if (l->failed)
        return;
    loader_check(l, table_check_order(table, columns, count, l->err) >= 0);

    p->positions->count = table_rows(table);
    p->lines = arena_calloc(l->arena, table_rows(table), sizeof *p->lines);
    for (size_t row = 0; row < table_rows(table); row++)
        p->lines[row] = table_line(table, row);

    for (int i = 0; i < count && !l->failed; i++)
        read_column(p, table, &columns[i]);
    if (p->positions->axes == 0)
        loader_fail(
            l, p->node->location,
            "the scan has no axis; name a column of positions besides 'i', as in columns: [x, i]");
}

void load_measurement(points_t *p, const ynode_t *file) {
    loader_t *l = p->loader;
    table_form_t form = load_table_form(l, p->node);
    form.after = expanded_text(p, "after");
    const char *name = expanded_text(p, "file");
    if (l->failed)
        return;
    p->file = loader_shown_path(l, name);
    form.name = p->file;

    const buf_t *bytes = snapshot_read(l->project->snapshot, name, MAX_TABLE_BYTES, l->err);
    if (!bytes) {
        loader_fail(l, file->location, "%s; paths start from the project file", l->err->text);
        return;
    }

    table_t *table = table_parse(bytes->data, bytes->len, &form, l->err);
    if (loader_check(l, table != NULL))
        read_table(p, table);
    table_destroy(table);
}
