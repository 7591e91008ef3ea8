#include "load/checkpoint.h"

#include <signal.h>
#include <stdlib.h>

#include "load/setting.h"
#include "util/files.h"
#include "util/text.h"

static const double DEFAULT_BEFORE = 60, DEFAULT_EVERY = 15 * 60;

static int load_signal(loader_t *l, const ynode_t *node) {
    static const char *const names[] = {"USR1",    "USR2",    "TERM",   "INT",    "HUP", "SIGUSR1",
                                        "SIGUSR2", "SIGTERM", "SIGINT", "SIGHUP", NULL};
    static const int numbers[] = {SIGUSR1, SIGUSR2, SIGTERM, SIGINT, SIGHUP};
    int index = setting_choice(l, node, names, -1);
    return index < 0 ? 0 : numbers[index % COUNT_OF(numbers)];
}

/* Tasks are equal if they start alike, so a value that shows only later would not tell them apart.
 */
static void check_names(loader_t *l, program_t *program, const template_t *template) {
    static const char *const of_attempt[] = {
        "project_dir", "task.attempt", "task.resumed",  "task.cores",
        "task.ranks",  "task.hosts",   "task.hostfile", NULL};
    for (int i = 0; i < template_expr_count(template); i++) {
        const expr_t *expr = template_expr(template, i);
        for (int k = 0; k < expr_name_count(expr); k++) {
            expr_name_t use = expr_name(expr, k);
            program->uses.names_hosts |= starts_with(use.name, "task.host");
            if (text_index(use.name, of_attempt) < 0 && !program_uses(program, use.name))
                loader_fail(
                    l, use.location,
                    "only the command that continues names '%s', so tasks that differ in it "
                    "would count as equal; list it under 'uses'",
                    use.name);
        }
    }
}

static void load_continuation(loader_t *l, program_t *program, const ynode_t *node) {
    checkpoint_spec_t *spec = &program->checkpoint;
    if (setting_count(node) == 0 ||
        (node->kind == Y_SCALAR && !node->text[strspn(node->text, " \t\n")]))
        loader_fail(l, node->location, "the command is empty; name the program, or remove the key");
    spec->shell = node->kind != Y_LIST;
    spec->command = arena_calloc(l->arena, (size_t)setting_count(node), sizeof(template_t *));
    buf_t text = {0};
    LOAD_EACH (item, node) {
        const template_t *word = setting_template(l, item, spec->shell);
        if (l->failed || !word)
            break;
        check_names(l, program, word);
        spec->command[spec->argc++] = word;
        buf_add(&text, item->text, strlen(item->text) + 1);
    }
    spec->identity = hash_bytes(buf_text(&text), text.len);
    buf_free(&text);
}

/* It first runs in a later job, which a mistake would cost. */
static void check_program(loader_t *l, const ynode_t *command) {
    LOAD_EACH (word, command) {
        char *name = xstrndup(word->text, strcspn(word->text, " \t\n;"));
        char *path = path_join(l->project->dir, name);
        if (!l->project->stored && starts_with(name, "./") && !strpbrk(name, "{$*") &&
            !path_exists(path))
            loader_warn(l, word->location,
                        "the project's directory has no %s; unless the task gets or makes it, mend "
                        "this before the first run",
                        name);
        free(path);
        free(name);
        break;
    }
}

void load_checkpoint(loader_t *l, program_t *program) {
    const ynode_t *node = ynode_get(program->node, "checkpoint");
    if (!setting_map(l, node, checkpoint_keys))
        return;
    if (program->persistent)
        loader_fail(l, node->key_location,
                    "a persistent calculator has many tasks in one directory; remove 'checkpoint'");
    if (program->in_project)
        loader_fail(l, node->key_location,
                    "in the project's directory, tasks would find each other's checkpoints; write "
                    "directory: scratch");
    if (program->backup)
        loader_fail(
            l, node->key_location,
            "a task and its backup would replace each other's checkpoints; remove 'backup'");

    checkpoint_spec_t *spec = &program->checkpoint;
    const ynode_t *files = setting_required(l, node, "files", "[\"*.restart\"]");
    spec->files = setting_texts(l, files);
    if (files && !*spec->files)
        loader_fail(l, files->location, "name the files that the program goes on from");
    LOAD_EACH (item, files) {
        if (template_is_in(item->text))
            loader_fail(
                l, item->location,
                "these are globs, which cannot hold templates; write * in place of the value");
        else if (!path_stays_inside(item->text))
            loader_fail(l, item->location,
                        "'%s' must lie inside the task's directory, without .. or a leading /",
                        item->text);
    }
    spec->signal = load_signal(l, ynode_get(node, "signal"));
    spec->before = setting_duration(l, ynode_get(node, "before"), DEFAULT_BEFORE);
    spec->every = setting_duration(l, ynode_get(node, "every"), DEFAULT_EVERY);
    if (ynode_get(node, "command"))
        load_continuation(l, program, ynode_get(node, "command"));
    if (!l->failed)
        check_program(l, ynode_get(node, "command"));
}
