#include "load/dependencies.h"

#include "load/command.h"
#include "load/setting.h"
#include "util/dict.h"
#include "util/files.h"
#include "util/text.h"

/* A longer word is some other text, and is not looked for on the disk. */
enum { MAX_PATH_WORD = 1000 };

typedef struct {
    loader_t *loader;
    const program_t *program;
    dependency_t *found;
    int count;
    dict_t by_path, by_copy; /* indices into `found`, plus one */
    location_t location;     /* of the setting that is being read */
    strings_t missing;
} collector_t;

static dependency_t *find_or_add(collector_t *c, const char *name) {
    loader_t *l = c->loader;
    const char *path = arena_own(l->arena, path_join(l->project->dir, name));
    int *place = dict_enter(&c->by_path, path, sizeof *place);
    if (*place == 0) {
        c->found = xgrow(c->found, (size_t)c->count, sizeof *c->found);
        c->found[c->count++] = (dependency_t){.name = name, .path = path, .location = c->location};
        *place = c->count;
    }
    return &c->found[*place - 1];
}

/* A file that recurs is merged. */
static dependency_t *add(collector_t *c, const char *name, file_use_t use) {
    dependency_t *file = find_or_add(c, name);
    if (use > file->use)
        file->use = use;
    return file;
}

/* `copy` is the file's name in a task's directory. */
static void add_copy(collector_t *c, const char *name, const char *copy) {
    if (c->program->in_project) {
        add(c, name, FILE_REQUIRED);
        return;
    }
    dependency_t *file = add(c, name, FILE_COPIED);
    if (file->copy)
        return;
    file->copy = copy;
    int *place = dict_enter(&c->by_copy, copy, sizeof *place);
    if (*place)
        loader_fail(c->loader, c->location,
                    "%s and %s would both be '%s' in the task's directory; rename one",
                    c->found[*place - 1].name, name, copy);
    *place = (int)(file - c->found) + 1;
}

/* It reads the YAML, because the steps after the present one have not been loaded yet. */
static bool is_produced(const project_t *p, const char *name) {
    const ynode_t *steps = ynode_get(p->root, "prepare");
    LOAD_EACH (step, steps) {
        const ynode_t *produces = ynode_get(step, "produces");
        LOAD_EACH (item, produces) {
            if (streq(command_without_dot(item->text), name))
                return true;
        }
    }
    return false;
}

/* Whether a scan that has this calculator reads the file. The scans have not been loaded yet. */
static bool is_read_by_scan(const project_t *p, const program_t *program, const char *name) {
    const ynode_t *scans = ynode_get(p->root, "scan");
    LOAD_EACH (scan, scans) {
        const ynode_t *calculator = ynode_get(scan, "calculator");
        if (!calculator)
            calculator = ynode_get(p->root, "calculator");
        const ynode_t *file = ynode_get(ynode_get(scan, "output"), "file");
        if (calculator == program->node && file && streq(command_without_dot(file->text), name))
            return true;
    }
    return false;
}

/* Whether the task makes or is given a file of this name. An old one from the project's directory
 * must not stand in for it. */
static bool is_made_per_task(const collector_t *c, const char *name) {
    if (command_has_input(c->program, name) || is_produced(c->loader->project, name))
        return true;
    if (is_read_by_scan(c->loader->project, c->program, name))
        return true;
    const template_t *output = c->program->output.file;
    return output && streq(command_without_dot(template_source(output)), name);
}

static bool is_plain_relative_path(const char *name) {
    if (name[0] == '\0' || name[0] == '/')
        return false;
    return !strpbrk(name, ANY_VALUE PROJECT_DIR) && strlen(name) <= MAX_PATH_WORD;
}

/* Adds the file of the project's directory that a word names, if there is one. */
static void add_if_file(collector_t *c, const char *word, word_role_t role) {
    loader_t *l = c->loader;
    const project_t *p = l->project;
    const char *name = command_without_dot(command_without_project(p, word));
    bool via_project_dir = command_below_project(p, word) != NULL;
    if (!is_plain_relative_path(name) || command_declares_write(c->program, name))
        return;
    if (!via_project_dir && is_made_per_task(c, name))
        return;
    bool used_in_place = via_project_dir || role == WORD_FIRST || c->program->in_project;
    if (!snapshot_has_file(p->snapshot, name)) {
        if (!used_in_place && !strings_has(&c->missing, name))
            strings_push(&c->missing, xstrdup(name));
        return;
    }

    name = arena_own(l->arena, xstrdup(name));
    if (used_in_place) {
        add(c, name, role == WORD_FIRST ? FILE_REQUIRED : FILE_NAMED);
        return;
    }

    if (!path_stays_inside(name))
        loader_fail(l, c->location,
                    "%s lies outside the project's directory, so a task would not find it; write "
                    "{{ project_dir }}/%s",
                    name, name);
    add_copy(c, name, name);
}

static void add_word(void *collector, const char *word, word_role_t role) {
    bool found_on_path = role == WORD_FIRST && !strchr(word, '/');
    if (role == WORD_WRITTEN || found_on_path)
        return;

    add_if_file(collector, word, role);
    const char *equals = strchr(word, '='); /* as in --table=data.txt */
    if (equals)
        add_if_file(collector, equals + 1, WORD_ARGUMENT);
}

static void add_from_command(collector_t *c) {
    c->location = ynode_get(c->program->node, "command")->location;
    command_each_word_of(c->program, add_word, c);
}

static void add_from_env(collector_t *c) {
    for (int i = 0; i < c->program->env_count; i++) {
        buf_t text = {0};
        command_outline(c->program->env[i].template, &text);
        if (command_below_project(c->loader->project, buf_text(&text)))
            add_if_file(c, buf_text(&text), WORD_ARGUMENT);
        buf_free(&text);
    }
}

/* The path in an item of `files` or `depends`, without a leading "./" or a trailing "/". */
static const char *listed_path(loader_t *l, const ynode_t *item) {
    const char *text = command_without_dot(setting_text(l, item, ""));
    size_t length = strlen(text);
    while (length > 1 && text[length - 1] == '/')
        length--;
    return arena_strndup(l->arena, text, length);
}

static void fail_as_nameless(loader_t *l, const ynode_t *item) {
    loader_fail(l, item->location, "name a file or a directory here, not '%s'", item->text);
}

static void add_files(collector_t *c) {
    loader_t *l = c->loader;
    const ynode_t *list = ynode_get(c->program->node, "files");
    LOAD_EACH (item, list) {
        if (template_is_in(item->text))
            continue;
        const char *name = listed_path(l, item);
        const char *copy = path_stays_inside(name) ? name : path_base(name);
        if (!path_stays_inside(copy))
            fail_as_nameless(l, item);
        if (is_made_per_task(c, copy))
            loader_fail(l, item->location,
                        "'%s' is also an input, an output or a product, and a copy would stand in "
                        "for it; remove it here",
                        copy);

        c->location = item->location;
        add_copy(c, name, copy);
    }
}

static void add_depends(collector_t *c) {
    const ynode_t *list = ynode_get(c->program->node, "depends");
    LOAD_EACH (item, list) {
        if (template_is_in(item->text))
            continue;
        const char *name = listed_path(c->loader, item);
        if (!*name)
            fail_as_nameless(c->loader, item);

        c->location = item->location;
        add(c, name, FILE_REQUIRED);
    }
}

/* Reads `writes` or `ignore`, and adds its globs to those that directories are hashed without. */
static const char **load_globs(loader_t *l, const program_t *program, const char *key) {
    const ynode_t *list = ynode_get(program->node, key);
    const char **own = setting_texts(l, list);

    written_files_t *all = &l->project->written;
    size_t total = (size_t)all->count + (size_t)setting_count(list);
    const char **globs = arena_calloc(l->arena, total, sizeof *globs);
    for (int i = 0; i < all->count; i++)
        globs[i] = all->globs[i];
    for (const char **glob = own; *glob; glob++)
        globs[all->count++] = command_without_dot(*glob);
    all->globs = globs;
    all->base = l->project->dir;
    return own;
}

static void check_ignored(loader_t *l, const ynode_t *list) {
    LOAD_EACH (item, list) {
        if (template_is_in(item->text))
            loader_fail(
                l, item->location,
                "'ignore' takes globs, which cannot hold templates; write * in place of the value");
        else if (item->text[0] == '$' && strpbrk(item->text, "/{"))
            loader_fail(l, item->location,
                        "write a variable as $NAME, and a file as a path from the project file, "
                        "from / or from ~");
    }
}

static bool step_produces(const program_t *step, const char *name) {
    for (const char **made = step->produces; made && *made; made++) {
        if (streq(command_without_dot(*made), command_without_dot(name)))
            return true;
    }
    return false;
}

/* A step may make a file of its own input's name, but an input must not hide an earlier step's. */
static void check_input(loader_t *l, const program_t *program, const ynode_t *input) {
    const project_t *p = l->project;
    for (int i = 0; i < p->step_count && &p->steps[i] != program; i++) {
        const program_t *step = &p->steps[i];
        if (step->per <= program->per && step_produces(step, input->key))
            loader_fail(
                l, input->key_location,
                "a prepare step produces '%s' too, and this input would replace it; rename one",
                input->key);
    }
}

void load_dependencies(loader_t *l, program_t *program) {
    program->writes = load_globs(l, program, "writes");
    program->ignore = load_globs(l, program, "ignore");
    check_ignored(l, ynode_get(program->node, "ignore"));
    Y_EACH (input, ynode_get(program->node, "inputs"))
        check_input(l, program, input);

    collector_t collector = {.loader = l, .program = program};
    add_files(&collector);
    add_depends(&collector);
    add_from_command(&collector);
    add_from_env(&collector);
    dict_clear(&collector.by_path);
    dict_clear(&collector.by_copy);
    program->dependencies = arena_own(l->arena, collector.found);
    program->dependency_count = collector.count;
    for (int i = 0; i < collector.missing.count; i++)
        arena_own(l->arena, collector.missing.items[i]);
    program->missing = arena_own(l->arena, collector.missing.items);
    program->missing_count = collector.missing.count;
}

static bool names_attempt(const template_t *template) {
    for (int i = 0; i < template_expr_count(template); i++) {
        const expr_t *expr = template_expr(template, i);
        for (int k = 0; k < expr_name_count(expr); k++)
            if (streq(expr_name(expr, k).name, "task.attempt"))
                return true;
    }
    return false;
}

static void add_file_templates(loader_t *l, program_t *program, const ynode_t *list,
                               bool is_copied) {
    LOAD_EACH (item, list) {
        const template_t *name = setting_template_if_any(l, item);
        if (!name)
            continue;
        if (names_attempt(name))
            loader_fail(l, item->location,
                        "a task has the same files in every attempt; list them all, and let the "
                        "command choose by task.attempt");
        program->file_templates[program->file_template_count++] =
            (file_template_t){name, is_copied, item->location};
    }
}

void load_file_templates(loader_t *l, program_t *program) {
    const ynode_t *files = ynode_get(program->node, "files");
    const ynode_t *depends = ynode_get(program->node, "depends");
    size_t most = (size_t)setting_count(files) + (size_t)setting_count(depends);
    program->file_templates = arena_calloc(l->arena, most, sizeof *program->file_templates);
    add_file_templates(l, program, files, true);
    add_file_templates(l, program, depends, false);
}
