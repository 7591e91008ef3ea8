/* taskfarm init, which writes one of the built-in examples into a directory, and taskfarm schema.
 */
#include <stdlib.h>
#include <sys/stat.h>

#include "cli/cli.h"
#include "cli/examples.h"
#include "lang/template.h"
#include "load/schema.h"
#include "util/files.h"
#include "util/text.h"

static const char DEFAULT_EXAMPLE[] = "decay";

/* If the file is NAME/NAME.yaml, an example's project, gives NAME for the caller to free. */
static char *example_of_project(const example_file_t *file) {
    char *name = path_parent(file->path);
    char *project = xprintf("%s.yaml", name);
    bool is_project = streq(path_base(file->path), project);
    free(project);
    if (is_project)
        return name;
    free(name);
    return NULL;
}

static void list_examples(void) {
    for (const example_file_t *file = example_files; file->path; file++) {
        char *name = example_of_project(file);
        if (!name)
            continue;
        /* Each example's project opens with a comment line that says what it is. */
        const char *summary = (const char *)file->data + strlen("# ");
        printf("%-14s %.*s\n", name, (int)strcspn(summary, "\n"), summary);
        free(name);
    }
}

static strings_t example_names(void) {
    strings_t names = {0};
    for (const example_file_t *file = example_files; file->path; file++) {
        char *name = example_of_project(file);
        if (name)
            strings_push(&names, name);
    }
    return names;
}

/* The example that the words ask for, or NULL. A lone word is a directory for the default example,
 * unless it is an example's name or nearly one. */
static const char *choose_example(const strings_t *words, err_t *err) {
    if (words->count == 0)
        return DEFAULT_EXAMPLE;

    const char *word = words->items[0];
    strings_t names = example_names();
    bool known = strings_has(&names, word);
    hint_t hint = text_hint(word, (const char *const *)names.items);
    strings_free(&names);
    if (known)
        return word;

    bool misspelt = !strchr(word, '/') && starts_with(hint.text, "did you mean");
    if (words->count == 1 && !misspelt)
        return DEFAULT_EXAMPLE;
    return errp(err, "there is no example '%s'; %s", word, hint.text);
}

/* Where the file goes, for the caller to free; NULL if it belongs to another example. */
static char *destination(const example_file_t *file, const char *example, const char *dir) {
    size_t length = strlen(example);
    if (!starts_with(file->path, example) || file->path[length] != '/')
        return NULL;
    return path_join(dir, file->path + length + 1);
}

static int check_nothing_exists(const char *example, const char *dir, err_t *err) {
    int rc = 0;
    for (const example_file_t *file = example_files; rc == 0 && file->path; file++) {
        char *path = destination(file, example, dir);
        if (path && path_exists(path))
            rc = errf(err, "%s exists already, so nothing was written; name another directory",
                      path);
        free(path);
    }
    return rc;
}

int command_schema(const options_t *options) {
    (void)options;
    buf_t schema = {0};
    schema_write(&schema);
    fputs(schema.data, stdout);
    buf_free(&schema);
    return 0;
}

/* Its first line tells an editor where the schema is. A taskfarm that is not installed has none to
 * point to, and puts one beside the project. */
static int write_project(const example_file_t *file, const char *dir, const char *path,
                         err_t *err) {
    const char *schema = SCHEMA_PATH;
    buf_t text = {0};
    int rc = 0;
    if (!path_exists(schema)) {
        schema = path_base(schema);
        char *beside = path_join(dir, schema);
        schema_write(&text);
        rc = file_write(beside, text.data, text.len, err);
        buf_cut(&text, 0);
        free(beside);
    }
    buf_printf(&text, "# yaml-language-server: $schema=%s\n%s", schema, (const char *)file->data);
    if (rc == 0)
        rc = file_write(path, text.data, text.len, err);
    buf_free(&text);
    return rc;
}

static int write_example(const char *example, const char *dir, err_t *err) {
    int rc = check_nothing_exists(example, dir, err);
    for (const example_file_t *file = example_files; rc == 0 && file->path; file++) {
        char *path = destination(file, example, dir);
        if (!path)
            continue;
        char *name = example_of_project(file);
        rc = name ? write_project(file, dir, path, err)
                  : file_write(path, file->data, file->size, err);
        free(name);
        if (starts_with((const char *)file->data, "#!"))
            file_make_executable(path);
        free(path);
    }
    return rc;
}

static void print_next_steps(const char *example, const char *dir) {
    buf_t quoted = {0};
    template_quote(dir, &quoted);
    char *makefile = path_join(dir, "Makefile");

    say(stdout, "wrote %s/%s.yaml; to run it:\n  cd %s\n", dir, example, buf_text(&quoted));
    if (path_exists(makefile))
        say(stdout, "  make\n");
    say(stdout, "  taskfarm %s.yaml -j auto\n", example);

    buf_free(&quoted);
    free(makefile);
}

int command_init(const options_t *options) {
    const strings_t *words = &options->words;
    if (words->count > 0 && streq(words->items[0], "list")) {
        list_examples();
        return 0;
    }

    err_t err;
    const char *example = choose_example(words, &err);
    if (!example)
        return complain(EXIT_USAGE, &err);

    const char *dir = example;
    if (words->count > 0)
        dir = words->items[words->count - 1];
    if (write_example(example, dir, &err) < 0)
        return complain(EXIT_USAGE, &err);

    print_next_steps(example, dir);
    return 0;
}
