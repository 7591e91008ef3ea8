/* The files that a program depends on: those that it lists, and those that its command names. */
#include <stdlib.h>

#include "load/command.h"
#include "load/loader.h"
#include "util/files.h"
#include "util/text.h"

typedef struct {
    loader_t *loader;
    program_t *program;
    dependency_t *found;
    int count;
    location_t location;
} finder_t;

static void add(finder_t *f, const char *name, const char *copy, bool watched) {
    loader_t *l = f->loader;
    const char *path = arena_own(l->arena, path_join(l->project->dir, name));
    if (f->program->in_project)
        copy = NULL;
    for (int i = 0; i < f->count; i++) {
        dependency_t *known = &f->found[i];
        if (streq(known->path, path)) {
            known->copy = known->copy ? known->copy : copy;
            known->watched |= watched;
            return;
        }
        if (copy && known->copy && streq(copy, known->copy))
            load_fail(l, f->location,
                      "%s and %s would both be '%s' in the task's directory; rename one",
                      known->name, name, copy);
    }
    f->found = xgrow(f->found, (size_t)f->count, sizeof *f->found);
    f->found[f->count++] = (dependency_t){name, path, copy, f->location, watched};
}

/* Whether the task makes or is given a file of this name. An old one from the project's directory
 * must not stand in for it. */
static bool is_made_per_task(const finder_t *f, const char *name) {
    const program_t *program = f->program;
    const project_t *p = f->loader->project;
    if (command_has_input(program, name))
        return true;
    Y_EACH (step, ynode_get(p->root, "prepare")) {
        const ynode_t *produces =
            step->key && streq(step->key, "produces") ? step : ynode_get(step, "produces");
        LOAD_EACH (item, produces) {
            if (streq(command_without_dot(item->text), name))
                return true;
        }
    }
    return program->output.file &&
           streq(command_without_dot(template_source(program->output.file)), name);
}

static void consider(finder_t *f, const char *word, word_role_t role) {
    loader_t *l = f->loader;
    const char *below = command_below_project(l->project, word),
               *name = command_without_dot(below ? below : word);
    bool local = !below && role != WORD_FIRST && !f->program->in_project;
    if (!*name || *name == '/' || strpbrk(name, ANY_VALUE PROJECT_DIR) || strlen(name) > 1000 ||
        (!below && is_made_per_task(f, name)) || command_declares_write(f->program, name) ||
        !snapshot_has_file(l->project->snapshot, name) ||
        (!local && command_writes(l->project, f->program, name)))
        return;
    name = arena_own(l->arena, xstrdup(name));
    if (local && !path_stays_inside(name))
        load_fail(l, f->location,
                  "%s lies outside the project's directory, so a task would not find it; write {{ "
                  "project_dir }}/%s",
                  name, name);
    add(f, name, local ? name : NULL, local || role <= WORD_PROGRAM || role == WORD_SCRIPT);
}

static void consider_word(void *finder, const char *word, word_role_t role) {
    if (role == WORD_WRITTEN || (role == WORD_FIRST && !strchr(word, '/')))
        return;
    consider(finder, word, role);
    if (strchr(word, '='))
        consider(finder, strchr(word, '=') + 1, WORD_ARGUMENT);
}

static void add_named(finder_t *f) {
    f->location = ynode_get(f->program->node, "command")->location;
    command_each_word_of(f->program, consider_word, f);
}

static void add_from_environment(finder_t *f) {
    for (int i = 0; i < f->program->env_count; i++) {
        buf_t text = {0};
        command_outline(f->program->env[i].template, &text);
        if (command_below_project(f->loader->project, buf_text(&text)))
            consider(f, buf_text(&text), WORD_ARGUMENT);
        buf_free(&text);
    }
}

static void add_listed(finder_t *f, const char *key, bool copied) {
    loader_t *l = f->loader;
    const ynode_t *list = ynode_get(f->program->node, key);
    LOAD_EACH (item, list) {
        char *name = arena_own(l->arena, xstrdup(command_without_dot(load_text(l, item, ""))));
        for (size_t n = strlen(name); n > 1 && name[n - 1] == '/'; n--)
            name[n - 1] = '\0';
        const char *copy = path_stays_inside(name) ? name : path_base(name);
        f->location = item->location;
        if (copied ? !path_stays_inside(copy) : !*name)
            load_fail(l, item->location, "name a file or a directory here, not '%s'", item->text);
        if (copied && is_made_per_task(f, copy))
            load_fail(
                l, item->location,
                "'%s' is also an input, an output or a product, and a copy would stand in for it; "
                "remove it here",
                copy);
        add(f, name, copied ? copy : NULL, true);
    }
}

static void add_writes(loader_t *l, program_t *program) {
    written_files_t *all = &l->project->written;
    int count = 0;
    program->writes = load_texts(l, ynode_get(program->node, "writes"), &count);
    const char **globs = arena_calloc(l->arena, (size_t)all->count + (size_t)count, sizeof *globs);
    for (int i = 0; i < all->count + count; i++)
        globs[i] =
            i < all->count ? all->globs[i] : command_without_dot(program->writes[i - all->count]);
    *all = (written_files_t){l->project->dir, globs, all->count + count};
}

/* A step may make a file of its own input's name, but an input must not hide another step's. */
static void check_inputs(finder_t *f) {
    const project_t *p = f->loader->project;
    const ynode_t *inputs = ynode_get(f->program->node, "inputs");
    Y_EACH (input, inputs)
        for (const program_t *step = p->steps;
             step < p->steps + p->step_count && step != f->program; step++)
            for (const char **made = step->produces; made && *made && step->per <= f->program->per;
                 made++)
                if (streq(command_without_dot(*made), command_without_dot(input->key)))
                    load_fail(f->loader, input->key_location,
                              "a prepare step produces '%s' too, and this input would replace it; "
                              "rename one",
                              input->key);
}

void load_dependencies(loader_t *l, program_t *program) {
    finder_t f = {.loader = l, .program = program};
    add_writes(l, program);
    check_inputs(&f);
    add_listed(&f, "files", true);
    add_listed(&f, "depends", false);
    add_named(&f);
    add_from_environment(&f);
    program->dependencies = arena_own(l->arena, f.found);
    program->dependency_count = f.count;
}
