/* The words of commands, and the files that a calculator is found to depend on. */
#include "load/command.h"

#include "unit.h"

static void show_word(void *out, const char *word, word_role_t role) {
    static const char *const roles[] = {
        [WORD_FIRST] = "first",   [WORD_PROGRAM] = "run",    [WORD_WRAPPED] = "wrapped",
        [WORD_SCRIPT] = "script", [WORD_WRITTEN] = "writes", [WORD_ARGUMENT] = "arg",
    };
    buf_printf(out, "%s(%s) ", roles[role], word);
}

static const struct {
    const char *command, *words;
} commands[] = {
    {"./a in", "run(./a) arg(in) "},
    {"a; b && c | d", "run(a) run(b) run(c) run(d) "},
    {"a $(b) `c`", "run(a) arg($) run(b) run(c) "},
    {"X=1 a", "arg(X=1) run(a) "},
    {"if a; then b; fi", "arg(if) run(a) arg(then) run(b) run(fi) "},
    {"timeout 5 ./a", "run(timeout) wrapped(5) wrapped(./a) "},
    {"/bin/python3 -u s.py x", "run(/bin/python3) arg(-u) script(s.py) arg(x) "},
    {"python -m pkg", "run(python) arg(-m) arg(pkg) "},
    {"a <in >out 2>&1", "run(a) arg(in) writes(out) arg(2) writes(1) "},
    {"tee x y <in; b z", "run(tee) writes(x) writes(y) arg(in) run(b) arg(z) "},
    {"a --output x y", "run(a) writes(--output) writes(x) arg(y) "},
    {"a --out=x y", "run(a) writes(--out=x) arg(y) "},
    {"a -o x", "run(a) arg(-o) arg(x) "},
    {"a x#y # z\nb", "run(a) arg(x#y) run(b) "},
    {"a 'x\\y' \"x\\\"y\" x\\&y", "run(a) arg(x\\y) arg(x\"y) arg(x&y) "},
    {"sh -c './a x'", "run(sh) arg(-c) arg(./a x) run(./a) arg(x) "},
    {"a 'open", "run(a) arg(open) "},
};

TEST_LOOP(each_word_has_its_role, COUNT_OF(commands)) {
    buf_t words = {0};
    command_each_word(commands[_i].command, show_word, &words);
    ck_assert_str_eq(buf_text(&words), commands[_i].words);
    buf_free(&words);
}

TEST(the_words_of_a_list_have_stand_ins_for_values) {
    project_t *p =
        unit_project("calculator: {command: [sh, -c, true, '{{ project_dir }}/{{ id }}']}");
    buf_t words = {0};
    command_each_word_of(p->scans[0].calculator, show_word, &words);
    ck_assert_str_eq(buf_text(&words),
                     "first(sh) arg(-c) arg(true) run(true) arg(" PROJECT_DIR "/" ANY_VALUE ") ");
    buf_free(&words);
    project_destroy(p);
}

TEST(the_project_directory_has_several_spellings) {
    const project_t p = {.dir = "/home/p"};
    ck_assert_str_eq(command_below_project(&p, PROJECT_DIR "/a"), "a");
    ck_assert_str_eq(command_below_project(&p, "$TASKFARM_PROJECT_DIR/a"), "a");
    ck_assert_str_eq(command_below_project(&p, "${TASKFARM_PROJECT_DIR}/a"), "a");
    ck_assert_str_eq(command_below_project(&p, "/home/p/a/b"), "a/b");
    ck_assert_ptr_null(command_below_project(&p, "/home/p2/a"));
    ck_assert_ptr_null(command_below_project(&p, "a"));
}

TEST(a_command_writes_its_targets_in_the_project) {
    project_t *p = unit_project("calculator:\n"
                                "  command: echo in >own --out={{ project_dir }}/shared\n"
                                "  writes: '*.log'\n");
    const program_t *calculator = p->scans[0].calculator;
    ck_assert(command_writes(p, calculator, "shared"));
    ck_assert(command_writes(p, calculator, "./a.log"));
    ck_assert(!command_writes(p, calculator, "own"));
    ck_assert(!command_writes(p, calculator, "in"));
    project_destroy(p);
}

TEST(files_that_a_command_names_are_dependencies) {
    unit_write("local", "");
    unit_write("shared", "");
    unit_write("old", "");
    project_t *p =
        unit_project("calculator:\n"
                     "  command: echo --in=local {{ project_dir }}/shared absent >old\n");
    const program_t *calculator = p->scans[0].calculator;
    ck_assert_int_eq(calculator->dependency_count, 2);
    ck_assert_str_eq(calculator->dependencies[0].copy, "local");
    ck_assert_int_eq(calculator->dependencies[0].use, FILE_COPIED);
    ck_assert_str_eq(calculator->dependencies[1].name, "shared");
    ck_assert_ptr_null(calculator->dependencies[1].copy);
    ck_assert_int_eq(calculator->dependencies[1].use, FILE_NAMED);
    project_destroy(p);
}
