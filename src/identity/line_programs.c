#include "identity/line_programs.h"

#include <stdlib.h>

#include "identity/finder.h"

enum {
    CACHE_SLOTS = 1024,   /* Many lines run few programs; more slots read fewer of them twice. */
    MAX_ARGUMENTS = 1000, /* So many of a line's words are remembered, and searched one by one. */
};

typedef struct {
    uint64_t key; /* of the word, and of whether it is a script */
    hash_t hash;
} cached_t;

/* A walk over the words of all the lines. */
typedef struct {
    const program_t *calculator;
    finder_t finder;
    buf_t hashes;        /* of the present line's programs */
    strings_t arguments; /* its other words so far */
    cached_t cache[CACHE_SLOTS];
} walk_t;

static hash_t cached_hash(walk_t *walk, const char *word, word_role_t role) {
    uint64_t seed = role == WORD_SCRIPT ? 1 : 0;
    uint64_t key = hash_word(word, strlen(word), seed);
    cached_t *slot = &walk->cache[key % CACHE_SLOTS];
    if (slot->key != key) {
        finder_hash(&walk->finder, word, role, &slot->hash);
        slot->key = key;
    }
    return slot->hash;
}

/* A line that named a file earlier may have made it, as in cc a.c -o a && ./a. */
static bool may_be_made_by_line(const walk_t *walk, const char *word, word_role_t role) {
    if (command_declares_write(walk->calculator, word))
        return true;
    bool is_path = role == WORD_SCRIPT || strchr(word, '/');
    return is_path && strings_has(&walk->arguments, command_without_dot(word));
}

static void add_word(void *context, const char *word, word_role_t role) {
    walk_t *walk = context;
    if (!command_may_run(role)) {
        if (walk->arguments.count < MAX_ARGUMENTS)
            strings_push(&walk->arguments, xstrdup(command_without_dot(word)));
        return;
    }
    if (finder_is_built_in(word) || may_be_made_by_line(walk, word, role))
        return;

    hash_t hash = cached_hash(walk, word, role);
    buf_add(&walk->hashes, &hash, sizeof hash);
}

static hash_t hash_line(walk_t *walk, const char *line) {
    buf_cut(&walk->hashes, 0);
    command_each_word(line, add_word, walk);
    strings_free(&walk->arguments);
    return hash_bytes(buf_text(&walk->hashes), walk->hashes.len);
}

/* NULL if the model has no file. */
static const parameter_t *column_of_lines(const model_spec_t *model) {
    for (int i = 0; i < model->parameter_count; i++) {
        if (model->parameters[i].kind == PARAMETER_COLUMN)
            return &model->parameters[i];
    }
    return NULL;
}

void line_programs_add(manifest_t *m) {
    project_t *project = m->loader->project;
    model_spec_t *model = &project->model;
    const parameter_t *lines = column_of_lines(model);
    if (!lines)
        return;

    walk_t *walk = xcalloc(1, sizeof *walk);
    walk->calculator = project->scans[0].calculator;
    walk->finder = finder_for(project, walk->calculator);
    model->line_programs = arena_calloc(&project->arena, model->rows, sizeof(hash_t));
    for (size_t row = 0; row < model->rows; row++)
        model->line_programs[row] = hash_line(walk, lines->values[row].text);
    buf_free(&walk->hashes);
    free(walk);

    hash_t all = hash_bytes(model->line_programs, model->rows * sizeof(hash_t));
    manifest_add(m, all, "programs of", model->file);
}
