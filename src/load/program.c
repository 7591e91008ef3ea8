/* A calculator or a prepare step. */
#include <math.h>

#include "load/loader.h"
#include "util/files.h"
#include "util/text.h"

static const char *const calculator_keys[] = {
    "command", "inputs",    "files",      "depends", "stdin",   "env",
    "cores",   "directory", "output",     "success", "timeout", "stall",
    "retries", "reuse",     "persistent", "writes",  NULL};
static const char *const step_keys[] = {"per",     "command", "inputs",  "produces", "files",
                                        "depends", "stdin",   "env",     "cores",    "success",
                                        "timeout", "stall",   "retries", "writes",   NULL};
static const char *const output_keys[] = {"file",    "skip",   "after",  "delimiter", "decimal",
                                          "columns", "values", "format", NULL};

static void check_local(loader_t *l, const char *name, location_t location) {
    if (!path_stays_inside(name))
        load_fail(l, location,
                  "'%s' must be a name inside the task's directory, without .. or a leading /",
                  name);
}

static void load_command(loader_t *l, const ynode_t *node, program_t *program) {
    int count;
    load_items(node, &count);
    if (!node)
        return;
    if (count == 0 || (node->kind == Y_SCALAR && !node->text[strspn(node->text, " \t\n")]))
        load_fail(l, node->location, "the command is empty; name the program to run");
    program->shell = node->kind != Y_LIST;
    program->command = arena_calloc(l->arena, (size_t)count, sizeof(template_t *));
    LOAD_EACH (item, node)
        program->command[program->argc++] = load_template(l, item, program->shell);
}

static const template_t *load_template_file(loader_t *l, const ynode_t *node) {
    const char *name = load_text(l, node, "");
    if (l->failed)
        return NULL;
    const buf_t *bytes = snapshot_read(l->project->snapshot, name, MAX_TEMPLATE_BYTES, l->err);
    if (!bytes) {
        load_fail(l, node->location, "%s; give the path of a template, from the project file",
                  l->err->text);
        return NULL;
    }
    /* A template is the calculator's input, so its bytes stay as they are, bar a byte-order mark.
     */
    size_t mark = starts_with(bytes->data, "\xef\xbb\xbf") ? 3 : 0;
    if (memchr(bytes->data, 0, bytes->len))
        load_fail(
            l, node->location,
            "%s is binary or UTF-16; save it as UTF-8, or list it in 'files' if it is no template",
            name);
    document_t *document = arena_calloc(l->arena, 1, sizeof *document);
    *document = (document_t){.name = load_shown_path(l, name), .text = bytes->data + mark};
    return load_template_text(l, document->text, bytes->len - mark, (location_t){document, 1, 1},
                              false);
}

static void load_inputs(loader_t *l, const ynode_t *node, program_t *program) {
    const ynode_t *inputs = ynode_get(node, "inputs"), *env = ynode_get(node, "env"),
                  *in = ynode_get(node, "stdin");
    if (load_map(l, inputs, NULL)) {
        program->inputs = arena_calloc(l->arena, (size_t)inputs->count, sizeof *program->inputs);
        Y_EACH (item, inputs) {
            check_local(l, item->key, item->key_location);
            program->inputs[program->input_count++] =
                (named_template_t){item->key, load_template_file(l, item)};
        }
    }
    if (load_map(l, env, NULL)) {
        program->env = arena_calloc(l->arena, (size_t)env->count, sizeof *program->env);
        Y_EACH (item, env) {
            load_name(l, item->key, item->key_location);
            program->env[program->env_count++] =
                (named_template_t){item->key, load_template(l, item, false)};
        }
    }
    program->stdin_name = load_is(in, "nothing") ? NULL : load_text(l, in, NULL);
    if (program->stdin_name && !streq(program->stdin_name, "task") &&
        !ynode_get(inputs, program->stdin_name))
        load_fail(l, in->location,
                  "'stdin' must be 'nothing', 'task' or a name from 'inputs'; add '%s' there",
                  program->stdin_name);
}

static void release_regex(void *regex) {
    regfree(regex);
}

/* Counted repeats multiply the size of a compiled pattern. Returns that product. */
static double pattern_size(const char *pattern) {
    double size = (double)strlen(pattern);
    for (const char *p = pattern; *p; p++) {
        double count = 0, most = 1;
        if (*p == '+' && p > pattern && strchr(")+*?}", p[-1]))
            size *= 2;
        if (*p != '{')
            continue;
        for (const char *q = p + 1; *q && strchr("0123456789,", *q); q++) {
            count = *q == ',' ? 0 : 10 * count + (*q - '0');
            most = fmax(most, count + 1);
        }
        size += p > pattern && strchr(")+*?}", p[-1]) ? size * most : most;
    }
    return size;
}

static bool is_lazy(const char *pattern) {
    for (const char *p = pattern; *p && p[1]; p++)
        if (*p == '\\')
            p++;
        else if (*p == '[' && strchr(p + 2, ']'))
            p = strchr(p + 2, ']');
        else if (strchr("*+", *p) && p[1] == '?')
            return true;
    return false;
}

static void load_pattern(loader_t *l, const ynode_t *node, pattern_t *pattern) {
    char why[200];
    pattern->name = node->key;
    pattern->source = load_text(l, node, "");
    load_name(l, node->key, node->key_location);
    if (strstr(pattern->source, "\\d"))
        load_fail(l, node->location, "extended regular expressions have no \\d; write [0-9]");
    if (is_lazy(pattern->source))
        load_fail(l, node->location,
                  "extended regular expressions have no *? or +?; write, say, [^0-9-]* for .*?");
    if (pattern_size(pattern->source) > MAX_EXPRESSION_BYTES)
        load_fail(l, node->location,
                  "with its repeats written out, the pattern is past the limit of %d characters",
                  MAX_EXPRESSION_BYTES);
    if (l->failed)
        return;
    int rc = regcomp(&pattern->regex, pattern->source, REG_EXTENDED);
    if (rc) {
        regerror(rc, &pattern->regex, why, sizeof why);
        load_fail(l, node->location, "this is not an extended regular expression: %s", why);
        return;
    }
    arena_adopt(l->arena, &pattern->regex, release_regex);
    if (pattern->regex.re_nsub != 1)
        load_fail(l, node->location,
                  "the pattern has %zu groups; put brackets around the number alone, as in 'energy "
                  "= *([^ ]+)'",
                  pattern->regex.re_nsub);
}

static void load_output(loader_t *l, const ynode_t *node, output_spec_t *out) {
    static const char *const formats[] = {"number", "json", NULL};
    if (node && node->kind == Y_SCALAR) {
        out->kind = OUTPUT_NUMBER + load_choice(l, node, formats, 0);
        return;
    }
    if (!load_map(l, node, output_keys))
        return;
    const ynode_t *columns = ynode_get(node, "columns"), *values = ynode_get(node, "values"),
                  *format = ynode_get(node, "format");
    if (!!columns + !!values + !!format > 1)
        load_fail(l, node->location, "give only one of 'columns', 'values' and 'format'");
    out->file = load_template(l, ynode_get(node, "file"), false);
    out->form = load_table_form(l, node);
    out->kind = columns  ? OUTPUT_COLUMNS
                : values ? OUTPUT_VALUES
                : format ? OUTPUT_NUMBER + load_choice(l, format, formats, 0)
                         : OUTPUT_DEFAULT;
    if (columns)
        out->columns = load_columns(l, columns, &out->column_count);
    if (!load_map(l, values, NULL))
        return;
    if (values->count == 0 || values->count > MAX_VALUES)
        load_fail(l, values->location, "'values' needs from 1 to %d patterns", MAX_VALUES);
    out->patterns = arena_calloc(l->arena, (size_t)values->count, sizeof *out->patterns);
    Y_EACH (item, values)
        load_pattern(l, item, &out->patterns[out->pattern_count++]);
}

static void load_step(loader_t *l, const ynode_t *node, program_t *step) {
    static const char *const levels[] = {"model", "scan", "symmetry", "emitter", "task", NULL};
    const ynode_t *produces = load_required(l, node, "produces", "[cluster.xyz]");
    step->per = (level_t)load_choice(l, ynode_get(node, "per"), levels, LEVEL_MODEL);
    step->produces = load_texts(l, produces, NULL);
    LOAD_EACH (item, produces)
        check_local(l, item->text, item->location);
}

static void load_calculator_only(loader_t *l, const ynode_t *node, program_t *c) {
    static const char *const directories[] = {"scratch", "project", NULL};
    c->per = LEVEL_REGION;
    c->in_project =
        load_choice(l, ynode_get(node, "directory"), directories, l->project->model.lines);
    c->reuse = load_bool(l, ynode_get(node, "reuse"), true);
    c->persistent = load_bool(l, ynode_get(node, "persistent"), false);
    load_output(l, ynode_get(node, "output"), &c->output);
    if (l->failed)
        return;
    usage_t told = {.positions = c->stdin_name && streq(c->stdin_name, "task")};
    load_usage(c, &told);
    c->output.own_grid = told.region && !told.positions;
    if (c->in_project && c->input_count)
        load_fail(
            l, ynode_get(node, "inputs")->key_location,
            "tasks that share the project's directory would overwrite each other's inputs; write "
            "directory: scratch");
    if (!c->persistent)
        return;
    if (c->stdin_name && !streq(c->stdin_name, "task"))
        load_fail(l, ynode_get(node, "stdin")->key_location,
                  "a persistent calculator reads tasks from its standard input; remove 'stdin'");
    if (c->output.file || (c->output.kind != OUTPUT_JSON && c->output.kind != OUTPUT_DEFAULT))
        load_fail(l, ynode_get(node, "output")->key_location,
                  "a persistent calculator answers in JSON lines; remove 'output'");
    c->output.kind = OUTPUT_JSON;
}

void load_program(loader_t *l, const ynode_t *node, bool step, program_t *program) {
    program->node = node;
    if (!load_map(l, node, step ? step_keys : calculator_keys))
        return;
    const ynode_t *success = ynode_get(node, "success");
    load_command(l, load_required(l, node, "command", "[./simulate, \"{{ x }}\"]"), program);
    load_inputs(l, node, program);
    program->success[0] = !success;
    LOAD_EACH (item, success)
        program->success[load_integer(l, item, 0, 255, 0)] = true;
    program->timeout = load_duration(l, ynode_get(node, "timeout"), INFINITY);
    program->stall = load_duration(l, ynode_get(node, "stall"), INFINITY);
    program->retries = (int)load_integer(l, ynode_get(node, "retries"), 0, 1000, 0);
    program->cores = (int)load_integer(l, ynode_get(node, "cores"), 1, 100000, 1);
    if (step)
        load_step(l, node, program);
    else
        load_calculator_only(l, node, program);
    if (!l->failed)
        load_dependencies(l, program);
}
