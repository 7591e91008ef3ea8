#include "identity/finder.h"

#include <stdlib.h>
#include <unistd.h>

#include "identity/tracking.h"
#include "util/files.h"
#include "util/text.h"

/* Appends the PATH that `env` sets, if it does, with the project's directory filled in. */
static void add_own_path(const project_t *project, const program_t *program, buf_t *path) {
    buf_t outline = {0};
    for (int i = 0; i < program->env_count; i++) {
        if (streq(program->env[i].name, "PATH"))
            command_outline(program->env[i].template, &outline);
    }
    for (size_t i = 0; i < outline.len; i++) {
        if (outline.data[i] == PROJECT_DIR[0])
            buf_puts(path, project->dir);
        else
            buf_putc(path, outline.data[i]);
    }
    buf_free(&outline);
}

finder_t finder_for(project_t *project, const program_t *program) {
    finder_t finder = {.project = project, .search_path = getenv("PATH"), .use = FILE_OF_SEARCH};
    buf_t own_path = {0};
    if (program) {
        add_own_path(project, program, &own_path);
        finder.use = FILE_PROGRAM;
    }
    if (own_path.len)
        finder.search_path = arena_own(&project->arena, buf_take(&own_path));
    return finder;
}

/* The value of the ~, $NAME or ${NAME} that a word starts with, or NULL. */
static const char *leading_variable(const char *word) {
    if (starts_with(word, "~/"))
        return getenv("HOME");
    if (*word != '$')
        return NULL;

    const char *start = word + 1;
    if (*start == '{')
        start++;
    char *name = xstrndup(start, strcspn(start, "}/"));
    const char *value = getenv(name);
    free(name);
    return value;
}

/* A word with its leading ~, variable or project directory written out. The caller frees it. */
static char *expand(const project_t *project, const char *word) {
    const char *below = command_below_project(project, word);
    if (below)
        return path_join(project->dir, below);

    const char *value = leading_variable(word);
    if (!value)
        return xstrdup(word);
    return xprintf("%s%s", value, word + strcspn(word, "/"));
}

/* NULL if a bare name is not on the PATH. The caller frees the path. */
static char *path_of(const finder_t *finder, const char *word, word_role_t role) {
    char *name = expand(finder->project, word);
    char *path;
    if (role == WORD_SCRIPT || strchr(name, '/'))
        path = path_join(finder->project->dir, command_without_dot(name));
    else
        path = path_search(name, finder->search_path);
    free(name);
    return path;
}

static bool can_run(const char *path, word_role_t role) {
    if (!path || !path_is_file(path))
        return false;
    return role == WORD_SCRIPT || access(path, X_OK) == 0;
}

bool finder_hash(const finder_t *finder, const char *word, word_role_t role, hash_t *hash) {
    char *path = path_of(finder, word, role);
    bool found = can_run(path, role);
    err_t ignored;
    if (!found || tracking_hash(finder->project, path, finder->use, hash, &ignored) < 0)
        *hash = (hash_t){0};
    free(path);
    return found;
}

bool finder_is_built_in(const char *word) {
    static const char *const names[] = {"echo",  "printf", "test", "[",        "true",
                                        "false", "kill",   "pwd",  "taskfarm", NULL};
    return text_index(word, names) >= 0;
}
