/* The files that a program depends on: those that it lists, and those that its command names. */
#include <stdlib.h>

#include "project/loader.h"
#include "util/files.h"
#include "util/text.h"

/* Stand-ins for template values while a command is searched for file names. */
#define ANY_VALUE "\001"
#define PROJECT_DIR "\002"

typedef struct {
    loader_t *loader;
    program_t *program;
    dependency_t *found;
    int count;
    place_t place;
} finder_t;

bool load_is_wrapper(const char *program) {
    static const char *const wrappers[] = {"exec",   "env",    "time",    "timeout", "nice",
                                           "nohup",  "stdbuf", "taskset", "numactl", "mpiexec",
                                           "mpirun", "srun",   NULL};
    return text_index(path_base(program), wrappers) >= 0;
}

void load_each_word(const char *text, word_fn *visit, void *context) {
    bool command = true, target = false, wrapped = false;
    buf_t word = {0};
    char quote = 0;
    for (const char *p = text;; p++) {
        if (*p && (quote ? *p == quote : *p == '"' || *p == '\''))
            quote = (char)(quote ? 0 : *p);
        else if (*p == '\\' && p[1] && quote != '\'')
            buf_putc(&word, *++p);
        else if (*p && (quote || !strchr(" \t\n;&|<>()`", *p)))
            buf_putc(&word, *p);
        else {
            if (word.len) {
                bool assignment = command && strchr(word.data, '=');
                if (!target)
                    visit(context, word.data, command && !assignment);
                /* A quoted word may be a command for another shell. */
                if (!target && strpbrk(word.data, " ;|"))
                    load_each_word(word.data, visit, context);
                wrapped |= command && load_is_wrapper(word.data);
                command = assignment || wrapped || streq(word.data, "then") || streq(word.data, "do");
                target = false;
                buf_cut(&word, 0);
            }
            if (!*p)
                break;
            target |= *p == '>';
            wrapped &= !strchr("\n;&|", *p);
            command |= !target && strchr("\n;&|(`", *p);
        }
    }
    buf_free(&word);
}

static void add(finder_t *f, const char *name, const char *copy, bool watched) {
    loader_t *l = f->loader;
    const char *path = arena_own(l->arena, path_join(l->project->dir, name));
    if (f->program->in_project)
        copy = NULL;
    for (int i = 0; i < f->count; i++) {
        dependency_t *known = &f->found[i];
        if (streq(known->path, path)) {
            known->copy = known->copy ? known->copy : copy;
            return;
        }
        if (copy && known->copy && streq(copy, known->copy))
            load_fail(l, f->place, "%s and %s would both be '%s' in the task's directory; rename one",
                      known->name, name, copy);
    }
    f->found = xgrow(f->found, (size_t)f->count, sizeof *f->found);
    f->found[f->count++] = (dependency_t){name, path, copy, f->place, watched};
}

static const char *without_dot(const char *name) {
    while (starts_with(name, "./"))
        name += 2;
    return name;
}

/* Whether the task makes or is given a file of this name. An old one from the project's directory
 * must not stand in for it. */
static bool is_made_per_task(const finder_t *f, const char *name) {
    const program_t *program = f->program;
    const project_t *p = f->loader->project;
    for (int i = 0; i < program->input_count; i++)
        if (streq(without_dot(program->inputs[i].name), name))
            return true;
    Y_EACH (step, ynode_get(p->root, "prepare")) {
        const ynode_t *produces =
            step->key && streq(step->key, "produces") ? step : ynode_get(step, "produces");
        LOAD_EACH (item, produces) {
            if (streq(without_dot(item->text), name))
                return true;
        }
    }
    return program->output.file && streq(without_dot(template_source(program->output.file)), name);
}

/* The rest of a path that starts from the project's directory, or NULL. */
static const char *below_project_dir(const char *word) {
    static const char *const spellings[] = {"$TASKFARM_PROJECT_DIR/", "${TASKFARM_PROJECT_DIR}/"};
    for (int i = 0; i < COUNT_OF(spellings); i++)
        if (starts_with(word, spellings[i]))
            return word + strlen(spellings[i]);
    return starts_with(word, PROJECT_DIR "/") ? word + 2 : NULL;
}

static void consider(finder_t *f, const char *word, bool executed) {
    loader_t *l = f->loader;
    bool anchored = below_project_dir(word);
    const char *name = anchored ? below_project_dir(word) : without_dot(word);
    if (!*name || *name == '/' || strpbrk(name, ANY_VALUE PROJECT_DIR) || strlen(name) > 1000 ||
        (!anchored && is_made_per_task(f, name)))
        return;
    if (!sources_has_file(l->project->sources, name))
        return;
    name = arena_own(l->arena, xstrdup(name));
    bool local = !anchored && !executed && !f->program->in_project;
    if (local && !path_stays_inside(name))
        load_fail(l, f->place,
                  "%s lies outside the project's directory, so a task would not find it; write {{ "
                  "project_dir }}/%s",
                  name, name);
    add(f, name, local ? name : NULL, local || executed);
}

static void consider_word(void *context, const char *word, bool command) {
    (void)command;
    consider(context, word, false);
    if (strchr(word, '='))
        consider(context, strchr(word, '=') + 1, false);
}

static const char *stand_in(const expr_t *expr) {
    return streq(expr_text(expr), "project_dir") ? PROJECT_DIR : ANY_VALUE;
}

static void add_named(finder_t *f) {
    const program_t *program = f->program;
    f->place = ynode_get(program->node, "command")->place;
    for (int i = 0; i < program->argc; i++) {
        buf_t text = {0};
        template_outline(program->command[i], stand_in, &text);
        if (i == 0 && !program->shell) {
            if (strchr(buf_text(&text), '/'))
                consider(f, text.data, true);
        } else {
            if (!program->shell)
                consider(f, buf_text(&text), false);
            load_each_word(buf_text(&text), consider_word, f);
        }
        buf_free(&text);
    }
}

static void add_from_environment(finder_t *f) {
    for (int i = 0; i < f->program->env_count; i++) {
        buf_t text = {0};
        template_outline(f->program->env[i].template, stand_in, &text);
        if (below_project_dir(buf_text(&text)))
            consider(f, buf_text(&text), false);
        buf_free(&text);
    }
}

static void add_listed(finder_t *f, const char *key, bool copied) {
    loader_t *l = f->loader;
    const ynode_t *list = ynode_get(f->program->node, key);
    LOAD_EACH (item, list) {
        char *name = arena_own(l->arena, xstrdup(without_dot(load_text(l, item, ""))));
        for (size_t n = strlen(name); n > 1 && name[n - 1] == '/'; n--)
            name[n - 1] = '\0';
        const char *copy = path_stays_inside(name) ? name : path_base(name);
        f->place = item->place;
        if (copied ? !path_stays_inside(copy) : !*name)
            load_fail(l, item->place, "name a file or a directory here, not '%s'", item->text);
        if (copied && is_made_per_task(f, copy))
            load_fail(l, item->place,
                      "'%s' is also an input, an output or a product, and a copy would stand in for it; "
                      "remove it here",
                      copy);
        add(f, name, copied ? copy : NULL, !f->program->in_project);
    }
}

void load_dependencies(loader_t *l, program_t *program) {
    finder_t f = {.loader = l, .program = program};
    add_listed(&f, "files", true);
    add_listed(&f, "depends", false);
    add_named(&f);
    add_from_environment(&f);
    program->dependencies = arena_own(l->arena, f.found);
    program->dependency_count = f.count;
}
