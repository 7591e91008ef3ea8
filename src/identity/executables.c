#include "identity/executables.h"

#include <stdlib.h>

#include "identity/finder.h"
#include "util/files.h"
#include "util/text.h"

/* So many of the project's texts are tried as a program's name. Each costs a look at the disk. */
enum { MAX_CANDIDATES = 1000 };

/* A walk over the words of one command. */
typedef struct {
    manifest_t *manifest;
    project_t *project;
    const program_t *program;
    finder_t finder;
    int words_seen;
} walk_t;

/* Returns whether the program was found. */
static bool add_if_found(manifest_t *m, const finder_t *finder, const char *word,
                         word_role_t role) {
    hash_t hash;
    if (!finder_hash(finder, word, role, &hash))
        return false;
    manifest_add(m, hash, "program", command_without_project(finder->project, word));
    return true;
}

static void fail_to_find(loader_t *l, const char *name, location_t location) {
    bool beside_project = path_is_file(arena_own(l->arena, path_join(l->project->dir, name)));
    if (strchr(name, '/') && beside_project)
        loader_fail(l, location, "%s is not executable; run chmod +x on it", name);
    else if (strchr(name, ' '))
        loader_fail(
            l, location,
            "there is no program '%s'; put a comma between the words of a list, or write the "
            "command as one string",
            name);
    else if (strchr(name, '/'))
        loader_fail(l, location,
                    "there is no program %s; build it, or correct the path, which starts from the "
                    "project file",
                    name);
    else if (beside_project)
        loader_fail(l, location,
                    "'%s' is not on PATH; write ./%s for the one beside the project file", name,
                    name);
    else
        loader_fail(l, location,
                    "'%s' is not on PATH; install it, load its module, or give its path", name);
}

static bool is_written(const walk_t *walk, const char *word) {
    const char *name = command_without_project(walk->project, word);
    return command_writes(walk->project, walk->program, name);
}

/* Whether it is a product of a prepare step, or lies below one. */
static bool is_produced(const project_t *p, const char *name) {
    for (int i = 0; i < p->step_count; i++) {
        for (const char **made = p->steps[i].produces; *made; made++) {
            const char *product = command_without_dot(*made);
            if (!starts_with(name, product))
                continue;
            char next = name[strlen(product)];
            if (next == '\0' || next == '/')
                return true;
        }
    }
    return false;
}

static bool is_copied_from_elsewhere(const program_t *program, const char *name) {
    for (int i = 0; i < program->dependency_count; i++) {
        const dependency_t *dependency = &program->dependencies[i];
        bool renamed = dependency->copy && !streq(dependency->copy, dependency->name);
        if (renamed && starts_with(name, dependency->copy))
            return true;
    }
    return false;
}

/* Whether a task's directory gets the file from anywhere but the same name in the project. */
static bool is_provided(const walk_t *walk, const char *word) {
    const char *name = command_without_dot(word);
    if (is_produced(walk->project, name))
        return true;
    if (walk->program->shell && is_copied_from_elsewhere(walk->program, name))
        return true;
    return command_has_input(walk->program, name);
}

static void collect_scalars(const ynode_t *node, strings_t *texts) {
    if (node->kind == Y_SCALAR && texts->count < MAX_CANDIDATES)
        strings_add_once(texts, node->text);
    Y_EACH (item, node)
        collect_scalars(item, texts);
}

/* The texts that a template's value could be: those of the project file and of the model table. */
static void collect_candidates(const project_t *p, strings_t *texts) {
    static const char *const sections[] = {"model", "scan", "symmetry", "emitter"};
    for (int i = 0; i < COUNT_OF(sections); i++) {
        const ynode_t *section = ynode_get(p->root, sections[i]);
        if (section)
            collect_scalars(section, texts);
    }
    if (p->model.lines)
        return;

    for (int i = 0; i < p->model.parameter_count; i++) {
        const parameter_t *parameter = &p->model.parameters[i];
        for (size_t k = 0; k < parameter->value_count && texts->count < MAX_CANDIDATES; k++) {
            if (parameter->values[k].text)
                strings_add_once(texts, parameter->values[k].text);
        }
    }
}

/* It counts only for the tasks that have the value, so that one more choice repeats no other. */
static void add_choice(project_t *p, const char *text, hash_t hash) {
    p->chosen = xgrow(p->chosen, (size_t)p->chosen_count, sizeof *p->chosen);
    p->chosen[p->chosen_count++] = (chosen_t){
        .text = arena_own(&p->arena, xstrdup(text)),
        .hash = hash,
    };
}

/* For a program that a value names, as in ./{{ method }}, tries every text as that value. */
static void add_choices(const walk_t *walk, const char *word, word_role_t role) {
    const char *hole = strstr(word, ANY_VALUE);
    strings_t texts = {0};
    collect_candidates(walk->project, &texts);

    for (int i = 0; i < texts.count; i++) {
        char *name = xprintf("%.*s%s%s", (int)(hole - word), word, texts.items[i], hole + 1);
        hash_t hash;
        if (finder_hash(&walk->finder, name, role, &hash) && !is_written(walk, name))
            add_choice(walk->project, texts.items[i], hash);
        free(name);
    }
    strings_free(&texts);
}

static bool is_built_in(const char *word, word_role_t role) {
    /* A list is run without a shell, so there even echo is a file. */
    if (role == WORD_FIRST)
        return streq(word, "taskfarm");
    return finder_is_built_in(word);
}

/* Whether the command is sure to fail without this program. */
static bool is_required(const walk_t *walk, const char *word, word_role_t role) {
    if (strstr(command_without_project(walk->project, word), PROJECT_DIR))
        return false;
    if (role == WORD_FIRST) {
        const ynode_t *own_path = ynode_get(ynode_get(walk->program->node, "env"), "PATH");
        return strchr(word, '/') || !own_path;
    }

    /* A shell has words of its own, and may make a program before it comes to run it. */
    bool plain_path = starts_with(word, "./") && !strpbrk(word, "$*?[");
    return walk->words_seen == 1 && plain_path;
}

static void fail_at_command(const walk_t *walk, const char *word) {
    loader_t *l = walk->manifest->loader;
    const char *below = command_below_project(walk->project, word);
    if (below)
        word = arena_own(l->arena, xprintf("./%s", below));

    const ynode_t *command = ynode_get(walk->program->node, "command");
    const ynode_t *start = command->first ? command->first : command;
    fail_to_find(l, word, start->location);
}

static void add_word(void *context, const char *word, word_role_t role) {
    walk_t *walk = context;
    walk->words_seen++;
    if (!command_may_run(role) || is_built_in(word, role))
        return;
    if (is_provided(walk, word) || is_written(walk, word))
        return;

    if (strstr(word, ANY_VALUE)) {
        /* A bare value after a wrapper is most often its argument, as in timeout {{ limit }}. */
        if (role != WORD_WRAPPED || strchr(word, '/'))
            add_choices(walk, word, role);
        return;
    }
    bool found = add_if_found(walk->manifest, &walk->finder, word, role);
    if (!found && is_required(walk, word, role))
        fail_at_command(walk, word);
}

void executables_add(manifest_t *m, const program_t *program) {
    project_t *project = m->loader->project;
    walk_t walk = {
        .manifest = m,
        .project = project,
        .program = program,
        .finder = finder_for(project, program),
    };
    command_each_word_of(program, add_word, &walk);
}

void executables_require(manifest_t *m, const char *name, location_t location) {
    finder_t finder = finder_for(m->loader->project, NULL);
    if (!add_if_found(m, &finder, name, WORD_FIRST))
        fail_to_find(m->loader, name, location);
}
