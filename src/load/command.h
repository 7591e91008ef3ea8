/* Private to the loader: which words of a command may name programs and files. It is a guess from
 * the text alone, made so that an edited file leaves no stale result. */
#ifndef TASKFARM_LOAD_COMMAND_H
#define TASKFARM_LOAD_COMMAND_H

#include "project/project.h"

/* Stand-ins for template values in the words of a program. */
#define ANY_VALUE "\001"
#define PROJECT_DIR "\002"

typedef enum {
    WORD_FIRST,   /* of a list: the program, which is found from the project's directory */
    WORD_PROGRAM, /* in the place of a program's name */
    WORD_WRAPPED, /* after a program such as `timeout`, so perhaps a program too */
    WORD_SCRIPT,  /* what an interpreter runs */
    WORD_WRITTEN, /* the target of a redirection, of `tee` or of `--output` */
    WORD_ARGUMENT,
} word_role_t;

typedef void word_fn(void *context, const char *word, word_role_t role);
/* The words of a text for the shell. */
void command_each_word(const char *text, word_fn *visit, void *context);
void command_each_word_of(const program_t *program, word_fn *visit, void *context);
/* Appends a template's text with the stand-ins. */
void command_outline(const template_t *template, buf_t *out);
/* The rest of a path that starts with the project's directory, in any spelling; or NULL. */
const char *command_below_project(const project_t *project, const char *word);
const char *command_without_dot(const char *name);
/* Whether `inputs` has the name. */
bool command_has_input(const program_t *program, const char *name);
/* Whether `writes` has the name. */
bool command_declares_write(const program_t *program, const char *name);
/* Whether it has, or the command plainly writes that file of the project's directory. An output
 * that counted as an input would make every run a new study. */
bool command_writes(const project_t *project, const program_t *program, const char *name);

#endif
