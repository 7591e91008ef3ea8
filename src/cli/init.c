/* taskfarm init. */
#include <stdlib.h>
#include <sys/stat.h>

#include "cli/cli.h"
#include "util/files.h"
#include "util/text.h"

static const char DEFAULT_EXAMPLE[] = "decay";

/* The file's name within the example, or NULL if it belongs to another. */
static const char *name_within(const example_file_t *file, const char *example) {
    return starts_with(file->path, example) && file->path[strlen(example)] == '/'
               ? file->path + strlen(example) + 1
               : NULL;
}

/* Each example's project file opens with a line that says what it is. */
static void find_examples(strings_t *names, bool print) {
    for (const example_file_t *file = example_files; file->path; file++) {
        char *name = path_parent(file->path), *project = xprintf("%s.yaml", name);
        const char *text = (const char *)file->data + 2;
        if (streq(path_base(file->path), project))
            strings_add_once(names, name);
        if (streq(path_base(file->path), project) && print)
            printf("%-14s %.*s\n", name, (int)strcspn(text, "\n"), text);
        free(name);
        free(project);
    }
}

static int write_example(const char *example, const char *dir, err_t *err) {
    int rc = 0;
    for (int writing = 0; writing < 2; writing++)
        for (const example_file_t *file = example_files; rc == 0 && file->path; file++) {
            char *path =
                name_within(file, example) ? path_join(dir, name_within(file, example)) : NULL;
            if (path && !writing && path_exists(path))
                rc = errf(err, "%s exists already, so nothing was written; name another directory",
                          path);
            if (path && writing)
                rc = file_write(path, file->data, file->size, err);
            if (path && writing && starts_with((const char *)file->data, "#!"))
                chmod(path, 0755);
            free(path);
        }
    return rc;
}

static void print_next_steps(const char *example, const char *dir) {
    buf_t quoted = {0};
    char *makefile = path_join(dir, "Makefile");
    template_quote(dir, &quoted);
    say(stdout, "wrote %s/%s.yaml; to run it:\n  cd %s\n%s  mpiexec -n 3 taskfarm %s.yaml\n", dir,
        example, quoted.data, path_exists(makefile) ? "  make\n" : "", example);
    buf_free(&quoted);
    free(makefile);
}

int command_init(const options_t *o) {
    const char *first = o->words.count ? o->words.items[0] : DEFAULT_EXAMPLE;
    strings_t names = {0};
    err_t err;
    find_examples(&names, streq(first, "list"));
    hint_t hint = text_hint(first, (const char *const *)names.items);
    /* A lone word is a directory, unless it is an example's name or nearly one. */
    bool known = strings_has(&names, first),
         lone_dir = !known && o->words.count == 1 &&
                    (strchr(first, '/') || !starts_with(hint.text, "did"));
    const char *example = lone_dir ? DEFAULT_EXAMPLE : first,
               *dir = o->words.count == 2 ? o->words.items[1] : first;
    strings_free(&names);
    if (streq(first, "list"))
        return 0;
    if (!known && !lone_dir)
        return err_set(&err, "there is no example '%s'; %s", first, hint.text),
               complain(EXIT_USAGE, &err);
    if (write_example(example, dir, &err) < 0)
        return complain(EXIT_USAGE, &err);
    print_next_steps(example, dir);
    return 0;
}
