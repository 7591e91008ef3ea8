/* What makes two calculations, or two studies, the same.
 *
 * These hashes are stored. Changing how one is made would have every user calculate everything
 * again, so the texts that are hashed here are part of the store's format.
 */
#include <stdlib.h>

#include "data/json.h"
#include "identity/contents.h"
#include "identity/identity.h"
#include "identity/manifest.h"
#include "load/command.h"
#include "util/files.h"
#include "util/text.h"

static bool is_one_of(const char *key, const char *const *keys) {
    return key && text_index(key, keys) >= 0;
}

/* Settings as text in which spelling does not count: quotes, 1.0 for 1, or the order of keys where
 * it has no meaning. What is passed on as text, such as a command, counts as it is written. */
static void canonical(const ynode_t *node, bool verbatim, buf_t *out) {
    static const char *const ordered[] = {"parameters", "derived", "axes", "columns", NULL};
    static const char *const literal[] = {"command", "env", "after", "file", "name", NULL};
    static const char *const run_only[] = {"timeout", "stall", "retries", "writes", NULL};
    if (node->kind < Y_LIST) {
        if (verbatim)
            json_string(out, node->text);
        else
            ynode_json(node, out);
        return;
    }
    bool program =
        ynode_get(node, "command") &&
        !is_one_of(node->key, (const char *const[]){"parameters", "derived", "vars", "env", NULL});
    strings_t parts = {0};
    Y_EACH (item, node) {
        if ((item->kind == Y_NULL && item->key && !verbatim) ||
            (program && is_one_of(item->key, run_only)))
            continue;
        buf_t part = {0};
        if (item->key)
            json_key(&part, item->key);
        canonical(item,
                  verbatim ||
                      (is_one_of(item->key, literal) && (program || item->kind == Y_SCALAR)),
                  &part);
        strings_push(&parts, buf_take(&part));
    }
    if (node->kind == Y_MAP && !is_one_of(node->key, ordered))
        strings_sort(&parts);
    buf_putc(out, node->kind == Y_MAP ? '{' : '[');
    for (int i = 0; i < parts.count; i++)
        buf_printf(out, "%s,", parts.items[i]);
    buf_putc(out, '}');
    strings_free(&parts);
}

static void add_bytes(manifest_t *m, buf_t *bytes, const char *kind, const char *name) {
    manifest_add(m, hash_bytes(buf_text(bytes), bytes->len), kind, name);
    buf_free(bytes);
}

static void add_settings(manifest_t *m, const ynode_t *node, const char *name) {
    buf_t text = {0};
    if (!node)
        return;
    canonical(node, false, &text);
    add_bytes(m, &text, "section", name);
}

/* A program that reads its seed or id from the environment depends on it just as a template does.
 */
static void note_environment(manifest_t *m, const char *path) {
    buf_t bytes = {0};
    err_t ignored;
    if (m->usage && path_is_file(path) &&
        file_read(path, MAX_TEMPLATE_BYTES, &bytes, &ignored) == 0) {
        m->usage->seed |= memmem(bytes.data, bytes.len, "TASKFARM_SEED", 13) != NULL;
        bool id = memmem(bytes.data, bytes.len, "TASKFARM_ID", 11);
        for (int level = 0; level < LEVELS; level++)
            m->usage->id[level] |= id;
    }
    buf_free(&bytes);
}

static void add_dependency(manifest_t *m, const dependency_t *d) {
    loader_t *l = m->loader;
    hash_t hash;
    if (l->failed)
        return;
    if (contents_hash(d->path, &l->project->written, &hash, l->err) < 0) {
        load_fail(l, d->location, "%s; paths start from the project file", l->err->text);
        return;
    }
    if (!snapshot_recall(l->project->snapshot, "hash", d->path))
        snapshot_note(l->project->snapshot, "hash", d->path, &hash, sizeof hash);
    manifest_add(m, hash, "file", d->name);
    note_environment(m, d->path);
}

static void add_program(manifest_t *m, const program_t *program) {
    executables_add(m, program);
    for (int i = 0; i < program->input_count; i++) {
        const char *source = template_source(program->inputs[i].template);
        manifest_add(m, hash_bytes(source, strlen(source)), "input", program->inputs[i].name);
    }
    for (int i = 0; i < program->dependency_count; i++)
        add_dependency(m, &program->dependencies[i]);
}

/* The order in which a project lists its inputs does not count. */
static hash_t hash_lines(const buf_t *text) {
    strings_t lines = {0};
    buf_t sorted = {0};
    for (const char *p = buf_text(text); *p; p += strcspn(p, "\n") + 1)
        strings_push(&lines, xstrndup(p, strcspn(p, "\n") + 1));
    strings_sort(&lines);
    for (int i = 0; i < lines.count; i++)
        buf_puts(&sorted, lines.items[i]);
    hash_t hash = hash_bytes(buf_text(&sorted), sorted.len);
    strings_free(&lines);
    buf_free(&sorted);
    return hash;
}

static void add_calculation(manifest_t *study, scan_t *scan) {
    const project_t *p = study->loader->project;
    for (const scan_t *other = p->scans; other < scan; other++)
        if (other->calculator == scan->calculator) {
            scan->identity = other->identity;
            scan->usage = other->usage;
            return;
        }
    manifest_t m = {.loader = study->loader, .usage = &scan->usage};
    add_settings(&m, scan->calculator->node, "calculator");
    add_settings(&m, ynode_get(p->root, "prepare"), "prepare");
    add_program(&m, scan->calculator);
    for (int i = 0; i < p->step_count; i++)
        add_program(&m, &p->steps[i]);
    scan->identity = hash_lines(&m.text);
    buf_puts(&study->text, buf_text(&m.text));
    buf_free(&m.text);
}

static void add_measurement(manifest_t *m, const scan_t *scan) {
    buf_t bytes = {0};
    size_t size = scan->positions.count * sizeof(double);
    if (!scan->intensity)
        return;
    for (int axis = 0; axis < scan->positions.axes; axis++) {
        buf_printf(&bytes, "%s:", scan->positions.names[axis]);
        buf_add(&bytes, scan->positions.values[axis], size);
    }
    buf_add(&bytes, scan->intensity, size);
    if (scan->sigma)
        buf_add(&bytes, scan->sigma, size);
    add_bytes(m, &bytes, "measurement", ynode_get(scan->node, "file")->text);
}

static void add_search_word(void *manifest, const char *word, word_role_t role) {
    loader_t *l = ((manifest_t *)manifest)->loader;
    const char *path = arena_own(l->arena, path_join(l->project->dir, word));
    if (role != WORD_WRITTEN && word[0] != '/' && path_is_file(path))
        add_dependency(manifest,
                       &(dependency_t){.name = word,
                                       .path = path,
                                       .location = project_model_location(l->project, "command")});
}

static void add_models(manifest_t *m, const model_spec_t *model) {
    for (int i = 0; i < model->parameter_count; i++) {
        const parameter_t *p = &model->parameters[i];
        buf_t bytes = {0};
        if (p->kind != PARAMETER_COLUMN)
            continue;
        for (size_t row = 0; row < p->value_count; row++) {
            value_json(p->values[row], &bytes);
            buf_putc(&bytes, ',');
        }
        add_bytes(m, &bytes, "column", p->name);
    }
    if (!model->command)
        return;
    executables_require(m, model->command[0],
                        project_model_location(m->loader->project, "command"));
    for (int i = 1; model->command[i]; i++)
        command_each_word(model->command[i], add_search_word, m);
}

int identity_compute(project_t *p, err_t *err) {
    static const char *const sections[] = {"model",   "scan",   "symmetry",
                                           "emitter", "region", "state"};
    loader_t loader = {.project = p, .arena = &p->arena, .err = err};
    manifest_t m = {.loader = &loader};
    for (int i = 0; i < COUNT_OF(sections); i++)
        add_settings(&m, ynode_get(p->root, sections[i]), sections[i]);
    add_models(&m, &p->model);
    if (p->model.lines)
        executables_add_lines(&m);
    for (int i = 0; i < p->scan_count; i++) {
        add_calculation(&m, &p->scans[i]);
        add_measurement(&m, &p->scans[i]);
    }
    for (int i = 0; i < p->chosen_count; i++)
        manifest_add(&m, p->chosen[i].hash, "program", p->chosen[i].text);
    p->fingerprint = hash_lines(&m.text);
    p->manifest = arena_own(&p->arena, buf_take(&m.text));
    return loader.failed ? -1 : 0;
}

hash_text_t identity_cut_key(const project_t *p) {
    buf_t text = {0};
    buf_puts(&text, p->model.mode);
    for (const scan_t *scan = p->scans; scan < p->scans + p->scan_count; scan++) {
        buf_add(&text, &scan->identity, sizeof scan->identity);
        for (int axis = 0; axis < scan->positions.axes; axis++)
            buf_add(&text, scan->positions.values[axis], scan->positions.count * sizeof(double));
    }
    hash_text_t key = hash_text(hash_bytes(text.data, text.len));
    buf_free(&text);
    return key;
}

static void list_changes(const char *from, const char *to, strings_t *names) {
    for (size_t n; *from; from += n + 1) {
        char *line = xstrndup(from, (n = strcspn(from, "\n")) + 1);
        if (!strstr(to, line) && strchr(line, ' '))
            strings_add_once(names, text_trim(strchr(line, ' ')));
        free(line);
    }
}

void identity_changes(const char *before, const char *now, strings_t *names) {
    list_changes(now, before, names);
    list_changes(before, now, names);
}
