#include "load/command.h"

#include <fnmatch.h>

#include "util/files.h"
#include "util/text.h"

/* What the words so far say about the next. */
typedef struct {
    word_fn *visit;
    void *context;
    word_role_t next;
    bool redirected, after_option, writes_all;
} reader_t;

static bool is_wrapper(const char *name) {
    static const char *const names[] = {"exec",   "env",    "time",    "timeout", "nice",
                                        "nohup",  "stdbuf", "taskset", "numactl", "mpiexec",
                                        "mpirun", "srun",   NULL};
    return text_index(name, names) >= 0;
}

static bool is_interpreter(const char *name) {
    static const char *const names[] = {"sh",      "bash", "dash",  "zsh",  "csh",  "tcsh",
                                        "source",  ".",    "julia", "perl", "ruby", "octave",
                                        "Rscript", "node", "lua",   NULL};
    return text_index(name, names) >= 0 || starts_with(name, "python");
}

/* --log and -o are left out: as often as not they are switches, or name an input. */
static bool is_output_option(const char *word) {
    static const char *const names[] = {"--out", "--output", "--outfile", "--output-file"};
    size_t length = strcspn(word, "=");
    for (int i = 0; i < COUNT_OF(names); i++)
        if (strlen(names[i]) == length && strncmp(word, names[i], length) == 0)
            return true;
    return starts_with(word, "--log=");
}

static word_role_t after_program(reader_t *r, const char *word) {
    static const char *const writers[] = {"tee", "touch", "rm", NULL};
    const char *name = path_base(word);
    r->writes_all |= text_index(name, writers) >= 0;
    return is_interpreter(name)                          ? WORD_SCRIPT
           : is_wrapper(name) || r->next == WORD_WRAPPED ? WORD_WRAPPED
                                                         : WORD_ARGUMENT;
}

static word_role_t classify(reader_t *r, const char *word) {
    static const char *const keywords[] = {"if",    "then", "elif", "else", "while",
                                           "until", "do",   "!",    "{",    NULL};
    word_role_t role = r->next;
    bool target = r->redirected || r->after_option;
    r->redirected = false;
    r->after_option = is_output_option(word) && !strchr(word, '=');
    if (target || r->writes_all || is_output_option(word))
        return WORD_WRITTEN;
    if (role == WORD_PROGRAM && (strchr(word, '=') || text_index(word, keywords) >= 0))
        return WORD_ARGUMENT;
    if (role <= WORD_WRAPPED)
        r->next = after_program(r, word);
    else if (*word != '-' || streq(word, "-c") || streq(word, "-e") || streq(word, "-m"))
        r->next = WORD_ARGUMENT;
    return *word == '-' ? WORD_ARGUMENT : role;
}

static void take_word(reader_t *r, const char *word, bool script) {
    word_role_t role = classify(r, word);
    r->visit(r->context, word, role);
    /* A quoted word may be a command for another shell. */
    if (role != WORD_WRITTEN && role != WORD_FIRST && (script || strpbrk(word, " ;|")))
        command_each_word(word, r->visit, r->context);
}

void command_each_word(const char *text, word_fn *visit, void *context) {
    const reader_t fresh = {visit, context, WORD_PROGRAM, false, false, false};
    reader_t r = fresh;
    buf_t word = {0};
    char quote = 0;
    for (const char *p = text;; p++) {
        if (*p && (quote ? *p == quote : *p == '"' || *p == '\''))
            quote = (char)(quote ? 0 : *p);
        else if (*p == '#' && !quote && !word.len)
            p += strcspn(p, "\n") - 1;
        else if (*p == '\\' && p[1] && quote != '\'')
            buf_putc(&word, *++p);
        else if (*p && (quote || !strchr(" \t\n;&|<>()`", *p)))
            buf_putc(&word, *p);
        else {
            if (word.len)
                take_word(&r, word.data, false);
            buf_cut(&word, 0);
            if (!*p)
                break;
            r.redirected |= *p == '>';
            r.writes_all &= *p != '<';
            r.after_option &= *p != '<';
            if (!r.redirected && strchr("\n;&|(`", *p))
                r = fresh;
        }
    }
    buf_free(&word);
}

static const char *stand_in(const expr_t *expr) {
    return streq(expr_text(expr), "project_dir") ? PROJECT_DIR : ANY_VALUE;
}

void command_outline(const template_t *template, buf_t *out) {
    template_outline(template, stand_in, out);
}

void command_each_word_of(const program_t *program, word_fn *visit, void *context) {
    reader_t r = {visit, context, WORD_FIRST, false, false, false};
    for (int i = 0; i < program->argc; i++) {
        buf_t text = {0};
        command_outline(program->command[i], &text);
        if (program->shell)
            command_each_word(buf_text(&text), visit, context);
        else
            take_word(&r, buf_text(&text),
                      i && streq(template_source(program->command[i - 1]), "-c"));
        buf_free(&text);
    }
}

const char *command_below_project(const project_t *project, const char *word) {
    const char *const spellings[] = {PROJECT_DIR, "$TASKFARM_PROJECT_DIR",
                                     "${TASKFARM_PROJECT_DIR}", project->dir};
    for (int i = 0; i < COUNT_OF(spellings); i++)
        if (starts_with(word, spellings[i]) && word[strlen(spellings[i])] == '/')
            return word + strlen(spellings[i]) + 1;
    return NULL;
}

const char *command_without_dot(const char *name) {
    while (starts_with(name, "./"))
        name += 2;
    return name;
}

bool command_has_input(const program_t *program, const char *name) {
    for (int i = 0; i < program->input_count; i++)
        if (streq(command_without_dot(program->inputs[i].name), name))
            return true;
    return false;
}

bool command_declares_write(const program_t *program, const char *name) {
    for (const char **glob = program->writes; glob && *glob; glob++)
        if (fnmatch(command_without_dot(*glob), command_without_dot(name), 0) == 0)
            return true;
    return false;
}

typedef struct {
    const project_t *project;
    const program_t *program;
    const char *name;
    bool found;
} search_t;

static void look_for_write(void *search, const char *word, word_role_t role) {
    search_t *s = search;
    word = *word == '-' && strchr(word, '=') ? strchr(word, '=') + 1 : word;
    const char *below = command_below_project(s->project, word);
    s->found |= role == WORD_WRITTEN && (below || s->program->in_project) &&
                streq(command_without_dot(below ? below : word), s->name);
}

bool command_writes(const project_t *project, const program_t *program, const char *name) {
    search_t search = {project, program, command_without_dot(name),
                       command_declares_write(program, name)};
    command_each_word_of(program, look_for_write, &search);
    return search.found;
}
