/* model.file: a table or a file of lines, each column of which becomes a parameter. */
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "load/loader.h"
#include "util/files.h"
#include "util/text.h"

/* A column takes the place of a declared parameter of its name. */
static parameter_t *add_column(loader_t *l, const char *name, size_t rows) {
    model_spec_t *m = &l->project->model;
    int index = 0;
    while (index < m->parameter_count && !streq(m->parameters[index].name, name))
        index++;
    m->parameter_count += index == m->parameter_count;
    parameter_t *p = &m->parameters[index];
    *p = (parameter_t){.name = name,
                       .location = project_model_location(l->project, "file"),
                       .kind = PARAMETER_COLUMN,
                       .value_count = rows};
    p->values = arena_calloc(l->arena, rows, sizeof *p->values);
    m->rows = rows;
    return p;
}

static void make_room(loader_t *l, int columns) {
    model_spec_t *m = &l->project->model;
    parameter_t *all =
        arena_calloc(l->arena, (size_t)m->parameter_count + (size_t)columns, sizeof *all);
    for (int i = 0; i < m->parameter_count; i++)
        all[i] = m->parameters[i];
    m->parameters = all;
}

static void load_lines(loader_t *l, const buf_t *bytes, const char *shown) {
    buf_t decoded = {0};
    text_decode(bytes->data, bytes->len, &decoded);
    char *text = arena_own(l->arena, buf_take(&decoded));
    size_t lines = 1, rows = 0;
    for (const char *p = text; (p = strchr(p, '\n')); p++)
        lines++;
    make_room(l, 1);
    parameter_t *p = add_column(l, "line", lines);
    for (char *line; (line = strsep(&text, "\n"));) {
        line = text_trim(line);
        if (*line && *line != '#')
            p->values[rows++].text = line;
    }
    l->project->model.rows = p->value_count = rows;
    if (rows == 0)
        load_check(l, errf(l->err,
                           "%s:1: there are only blank lines and comments; add a line per model",
                           shown));
}

/* Whether the text of the project or a template has the word, in this very case. */
static bool has_word(const char *text, const char *word, bool any_case, char *found) {
    size_t n = strlen(word);
    for (const char *p = text; (p = any_case ? strcasestr(p, word) : strstr(p, word)); p++)
        if (!(p > text && (isalnum((unsigned char)p[-1]) || p[-1] == '_')) &&
            !isalnum((unsigned char)p[n]) && p[n] != '_') {
            memcpy(found, p, n);
            return true;
        }
    return false;
}

static void add_expr_text(buf_t *texts, const expr_t *expr) {
    if (expr)
        buf_printf(texts, "%s\n", expr_text(expr));
}

static void add_template_text(void *texts, const template_t *template) {
    for (int i = 0; i < template_expr_count(template); i++)
        add_expr_text(texts, template_expr(template, i));
}

/* The declared names and the formulas, which tell how the project spells the table's headers. */
static void gather_spellings(const project_t *p, buf_t *texts) {
    for (int i = 0; i < p->model.parameter_count; i++)
        buf_printf(texts, "%s\n", p->model.parameters[i].name);
    for (int i = 0; i < p->model.derived_count; i++)
        add_expr_text(texts, p->model.derived[i].expr);
    for (int i = 0; i < p->model.constraint_count; i++)
        add_expr_text(texts, p->model.constraints[i]);
    add_expr_text(texts, p->model.objective);
    for (int i = 0; i < p->scan_count; i++)
        program_each_template(p->scans[i].calculator, add_template_text, texts);
    for (int i = 0; i < p->step_count; i++)
        program_each_template(&p->steps[i], add_template_text, texts);
}

static const char *column_name(loader_t *l, const table_t *table, int column, const char *spellings,
                               const char *shown) {
    const char *header = table_header(table, column), *fault = NULL;
    char *name = arena_own(l->arena, xstrdup(header));
    bool twin = false;
    for (int c = 0; c < table_columns(table); c++) {
        twin |= c != column && strcasecmp(table_header(table, c), header) == 0;
        if (c != column && streq(table_header(table, c), header))
            fault = "heads two columns";
    }
    if (!text_is_name(header) || strlen(header) > 64)
        fault = "cannot be a parameter's name: the header needs names of letters, digits and _";
    else if (!twin && !has_word(spellings, header, false, name))
        has_word(spellings, header, true, name);
    if (load_is_builtin(name) || ynode_get(ynode_get(l->project->model.node, "derived"), name))
        fault = "is a built-in or derived name";
    if (fault)
        load_check(l, errf(l->err, "%s:%d: '%.80s' %s; rename column %d", shown,
                           table_header_line(table), header, fault, column + 1));
    return name;
}

static void load_column_values(loader_t *l, const table_t *table, int column, parameter_t *p,
                               const char *shown) {
    const ynode_t *declared = ynode_get(ynode_get(l->project->model.node, "parameters"), p->name);
    size_t odd = 0, numbers_seen = table_count_numbers(table, column, &odd);
    bool numeric = !load_is(declared, "text") && 2 * numbers_seen > p->value_count;
    for (size_t row = 0; row < p->value_count && !l->failed; row++) {
        p->values[row].text = table_cell(table, row, column);
        numeric &= !number_is_code(p->values[row].text);
        if (!*p->values[row].text)
            load_check(l, errf(l->err, "%s:%d: the cell for '%s' is empty; fill it in", shown,
                               table_line(table, row), p->name));
    }
    if (column == 0 && !numeric && !l->failed && table_doubtful_comment(table))
        load_check(l, errf(l->err,
                           "%s:%d: this could be a comment or a row; put a space after the #, or "
                           "quotes around the cell",
                           shown, table_doubtful_comment(table)));
    if (declared && declared->kind == Y_SCALAR && !load_is(declared, "text"))
        load_fail(l, declared->location,
                  "'%s' is a column of %s, so it cannot be a constant too; remove one of them",
                  p->name, shown);
    if (!numeric || l->failed)
        return;
    double *numbers = table_numbers(table, column, NULL, l->err);
    if (!numbers && numbers_seen < p->value_count)
        err_set(l->err,
                "%s:%d: '%.60s' stands among the numbers of '%s'; mend it, or write parameters: "
                "{%s: text} "
                "in 'model'",
                shown, table_line(table, odd), table_cell(table, odd, column), p->name, p->name);
    for (size_t row = 0; numbers && row < p->value_count; row++)
        p->values[row] = (value_t){.number = numbers[row]};
    load_check(l, numbers ? 0 : -1);
    free(numbers);
}

static void release_table(void *table) {
    table_destroy(table);
}

static void load_rows(loader_t *l, const buf_t *bytes, const char *shown) {
    table_form_t form = load_table_form(l, l->project->model.node);
    form.name = shown;
    form.text = true;
    if (l->failed)
        return;
    table_t *table =
        arena_adopt(l->arena, table_parse(bytes->data, bytes->len, &form, l->err), release_table);
    if (!load_check(l, table ? 0 : -1))
        return;
    if (table_columns(table) > MAX_PARAMETERS)
        load_check(l, errf(l->err, "%s:%d: the table has more columns than the limit of %d", shown,
                           table_header_line(table), MAX_PARAMETERS));
    buf_t spellings = {0};
    gather_spellings(l->project, &spellings);
    make_room(l, table_columns(table));
    for (int c = 0; c < table_columns(table) && !l->failed; c++) {
        if (c == 0 && !*table_header(table, c))
            continue; /* the index that pandas and R write */
        const char *name = column_name(l, table, c, buf_text(&spellings), shown);
        if (!l->failed)
            load_column_values(l, table, c, add_column(l, name, table_rows(table)), shown);
    }
    buf_free(&spellings);
}

void load_model_table(loader_t *l) {
    const model_spec_t *m = &l->project->model;
    if (!m->file)
        return;
    /* Only rank 0 needs the table, so it stays out of the sources. */
    buf_t bytes = {0};
    if (file_read(arena_own(l->arena, path_join(l->project->dir, m->file)), MAX_TABLE_BYTES, &bytes,
                  l->err) < 0)
        load_fail(l, project_model_location(l->project, "file"), "%s", l->err->text);
    else if (m->lines)
        load_lines(l, &bytes, load_shown_path(l, m->file));
    else
        load_rows(l, &bytes, load_shown_path(l, m->file));
    buf_free(&bytes);
}
