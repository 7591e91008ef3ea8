/* Finds and hashes the programs that commands run, wherever they lie. */
#include <stdlib.h>
#include <unistd.h>

#include "identity/contents.h"
#include "identity/manifest.h"
#include "load/command.h"
#include "util/files.h"
#include "util/text.h"

enum { MAX_CHOICES = 1000, REMEMBERED = 1024 };

typedef struct {
    manifest_t *manifest;
    const program_t *program;
    const char *search; /* the program's PATH */
    int words;
} hunt_t;

static bool is_built_in(const char *name) {
    static const char *const names[] = {"echo",  "printf", "test", "[",        "true",
                                        "false", "kill",   "pwd",  "taskfarm", NULL};
    return text_index(name, names) >= 0;
}

/* A word with a leading ~, variable or project directory written out. The caller frees it. */
static char *expand(const project_t *p, const char *word) {
    const char *below = command_below_project(p, word), *rest = strchr(word, '/'), *value = NULL;
    if (below)
        return path_join(p->dir, below);
    if (starts_with(word, "~/"))
        value = getenv("HOME");
    else if (*word == '$') {
        const char *start = word + 1 + (word[1] == '{');
        char *name = xstrndup(start, strcspn(start, "}/"));
        value = getenv(name);
        free(name);
    }
    return value ? xprintf("%s%s", value, rest ? rest : "") : xstrdup(word);
}

/* Returns whether it was found. A program may be executable without being readable. */
static bool hash_program(const hunt_t *h, const char *word, bool script, hash_t *hash) {
    const project_t *p = h->manifest->loader->project;
    char *name = expand(p, word);
    char *path =
        script || strchr(name, '/') ? path_join(p->dir, name) : path_search(name, h->search);
    bool found = path && path_is_file(path) && (script || access(path, X_OK) == 0);
    err_t ignored;
    if (!found || contents_hash(path, &p->written, hash, &ignored) < 0)
        *hash = (hash_t){0};
    free(name);
    free(path);
    return found;
}

static bool add_found(const hunt_t *h, const char *word, bool script) {
    const char *below = command_below_project(h->manifest->loader->project, word);
    hash_t hash;
    bool found = hash_program(h, word, script, &hash);
    if (found)
        manifest_add(h->manifest, hash, "program", below ? below : word);
    return found;
}

static void collect_texts(const ynode_t *node, strings_t *texts) {
    if (node->kind == Y_SCALAR && texts->count < MAX_CHOICES)
        strings_add_once(texts, node->text);
    Y_EACH (item, node)
        collect_texts(item, texts);
}

static bool is_written(const hunt_t *h, const char *word) {
    const project_t *p = h->manifest->loader->project;
    const char *below = command_below_project(p, word);
    return command_writes(p, h->program, below ? below : word);
}

/* It counts only for the tasks that have the value, so that one more choice repeats no other. */
static void add_choice(loader_t *l, const char *text, hash_t hash) {
    project_t *p = l->project;
    p->chosen = xgrow(p->chosen, (size_t)p->chosen_count, sizeof *p->chosen);
    p->chosen[p->chosen_count++] = (chosen_t){arena_own(l->arena, xstrdup(text)), hash};
}

/* A program that a value names, as in ./{{ method }}: any text of the project may be that value. */
static void add_chosen(const hunt_t *h, const char *word, bool script) {
    static const char *const sections[] = {"model", "scan", "symmetry", "emitter"};
    const project_t *p = h->manifest->loader->project;
    const char *hole = strstr(word, ANY_VALUE);
    strings_t texts = {0};
    for (int i = 0; i < COUNT_OF(sections); i++)
        if (ynode_get(p->root, sections[i]))
            collect_texts(ynode_get(p->root, sections[i]), &texts);
    for (int i = 0; i < p->model.parameter_count && !p->model.lines; i++)
        for (size_t k = 0; k < p->model.parameters[i].value_count && texts.count < MAX_CHOICES; k++)
            if (p->model.parameters[i].values[k].text)
                strings_add_once(&texts, p->model.parameters[i].values[k].text);
    for (int i = 0; i < texts.count; i++) {
        char *name = xprintf("%.*s%s%s", (int)(hole - word), word, texts.items[i], hole + 1);
        hash_t hash;
        if (hash_program(h, name, script, &hash) && !is_written(h, name))
            add_choice(h->manifest->loader, texts.items[i], hash);
        free(name);
    }
    strings_free(&texts);
}

/* Whether a task's directory gets the file from somewhere other than the same name in the project.
 */
static bool is_provided(const project_t *p, const program_t *program, const char *name) {
    name = command_without_dot(name);
    for (int i = 0; i < p->step_count; i++)
        for (const char **made = p->steps[i].produces; *made; made++) {
            const char *product = command_without_dot(*made);
            if (starts_with(name, product) && strchr("/", name[strlen(product)]))
                return true;
        }
    for (int i = 0; program->shell && i < program->dependency_count; i++) {
        const dependency_t *d = &program->dependencies[i];
        if (d->copy && !streq(d->copy, d->name) && starts_with(name, d->copy))
            return true;
    }
    return command_has_input(program, name);
}

static void fail_to_find(loader_t *l, const char *name, location_t location) {
    bool beside = path_is_file(arena_own(l->arena, path_join(l->project->dir, name)));
    if (strchr(name, '/') && beside)
        load_fail(l, location, "%s is not executable; run chmod +x on it", name);
    else if (strchr(name, ' '))
        load_fail(l, location,
                  "there is no program '%s'; put a comma between the words of a list, or write the "
                  "command "
                  "as one string",
                  name);
    else if (strchr(name, '/'))
        load_fail(l, location,
                  "there is no program %s; build it, or correct the path, which starts from the "
                  "project file",
                  name);
    else if (beside)
        load_fail(l, location,
                  "'%s' is not on PATH; write ./%s for the one beside the project file", name,
                  name);
    else
        load_fail(l, location, "'%s' is not on PATH; install it, load its module, or give its path",
                  name);
}

static void add_word(void *hunt, const char *word, word_role_t role) {
    hunt_t *h = hunt;
    loader_t *l = h->manifest->loader;
    const ynode_t *command = ynode_get(h->program->node, "command");
    bool first = h->words++ == 0, script = role == WORD_SCRIPT;
    if (role > WORD_SCRIPT || is_provided(l->project, h->program, word) || is_written(h, word) ||
        (role == WORD_FIRST ? streq(word, "taskfarm") : is_built_in(word)))
        return;
    if (strstr(word, ANY_VALUE)) {
        if (role != WORD_WRAPPED || strchr(word, '/'))
            add_chosen(h, word, script);
        return;
    }
    /* A shell has words of its own, and may make a program before it comes to run it. */
    bool required = role == WORD_FIRST ? strchr(word, '/') ||
                                             !ynode_get(ynode_get(h->program->node, "env"), "PATH")
                                       : first && starts_with(word, "./") && !strpbrk(word, "$*?[");
    const char *below = command_below_project(l->project, word);
    if (!add_found(h, word, script) && required && !strstr(below ? below : word, PROJECT_DIR))
        fail_to_find(l, below ? arena_own(l->arena, xprintf("./%s", below)) : word,
                     (command->first ? command->first : command)->location);
}

static const char *search_path(loader_t *l, const program_t *program) {
    buf_t outline = {0}, path = {0};
    for (int i = 0; i < program->env_count; i++)
        if (streq(program->env[i].name, "PATH"))
            command_outline(program->env[i].template, &outline);
    for (size_t i = 0; i < outline.len; i++)
        if (outline.data[i] == *PROJECT_DIR)
            buf_puts(&path, l->project->dir);
        else
            buf_putc(&path, outline.data[i]);
    buf_free(&outline);
    return path.len ? arena_own(l->arena, buf_take(&path)) : getenv("PATH");
}

void executables_add(manifest_t *m, const program_t *program) {
    command_each_word_of(program, add_word,
                         &(hunt_t){m, program, search_path(m->loader, program), 0});
}

void executables_require(manifest_t *m, const char *name, location_t location) {
    if (!add_found(&(hunt_t){.manifest = m, .search = getenv("PATH")}, name, false))
        fail_to_find(m->loader, name, location);
}

typedef struct {
    hunt_t hunt;
    buf_t hashes;    /* of one line's programs */
    strings_t named; /* its other words so far: it may have made a program that it runs */
    struct {
        uint64_t word;
        hash_t hash;
    } seen[REMEMBERED];
} lines_t;

static void add_line_word(void *context, const char *word, word_role_t role) {
    lines_t *lines = context;
    if (role > WORD_SCRIPT && lines->named.count < MAX_CHOICES)
        strings_push(&lines->named, xstrdup(command_without_dot(word)));
    if (role > WORD_SCRIPT || is_built_in(word) ||
        command_declares_write(lines->hunt.program, word) ||
        ((role == WORD_SCRIPT || strchr(word, '/')) &&
         strings_has(&lines->named, command_without_dot(word))))
        return;
    uint64_t key = hash_word(word, strlen(word), role == WORD_SCRIPT), at = key % REMEMBERED;
    if (lines->seen[at].word != key)
        hash_program(&lines->hunt, word, role == WORD_SCRIPT, &lines->seen[at].hash);
    lines->seen[at].word = key;
    buf_add(&lines->hashes, &lines->seen[at].hash, sizeof(hash_t));
}

void executables_add_lines(manifest_t *m) {
    loader_t *l = m->loader;
    model_spec_t *model = &l->project->model;
    const parameter_t *column = model->parameters;
    while (column < model->parameters + model->parameter_count && column->kind != PARAMETER_COLUMN)
        column++;
    if (column == model->parameters + model->parameter_count)
        return;
    lines_t *lines = xcalloc(1, sizeof *lines);
    lines->hunt = (hunt_t){m, l->project->scans[0].calculator,
                           search_path(l, l->project->scans[0].calculator), 0};
    model->line_programs = arena_calloc(l->arena, model->rows, sizeof(hash_t));
    for (size_t row = 0; row < model->rows; row++) {
        buf_cut(&lines->hashes, 0);
        command_each_word(column->values[row].text, add_line_word, lines);
        strings_free(&lines->named);
        model->line_programs[row] = hash_bytes(buf_text(&lines->hashes), lines->hashes.len);
    }
    manifest_add(m, hash_bytes(model->line_programs, model->rows * sizeof(hash_t)), "programs of",
                 model->file);
    buf_free(&lines->hashes);
    free(lines);
}
