/* Shell quoting: the scanner, and commands as a real /bin/sh runs them. */
#include "lang/shell.h"

#include <stdlib.h>

#include "lang/template.h"
#include "unit.h"
#include "util/files.h"
#include "util/text.h"

static const struct {
    const char *before;
    shell_context_t context;
} contexts[] = {
    {"", SHELL_BARE},
    {"echo 'a", SHELL_SINGLE},
    {"echo 'a\\' ", SHELL_BARE},
    {"echo '\"", SHELL_SINGLE},
    {"echo \\' ", SHELL_BARE},
    {"echo \"a", SHELL_DOUBLE},
    {"echo \"a\" ", SHELL_BARE},
    {"echo \"it's \\\" ", SHELL_DOUBLE},
    {"echo \"$(cat ", SHELL_BARE},
    {"echo \"$(cat '", SHELL_SINGLE},
    {"echo \"$( (cat) ", SHELL_BARE},
    {"echo \"$(cat) ", SHELL_DOUBLE},
    {"echo \"`cat ", SHELL_BARE},
    {"echo \"`cat` ", SHELL_DOUBLE},
    {"echo $((1 + ", SHELL_ARITHMETIC},
    {"echo $(((1 + (2)) * ", SHELL_ARITHMETIC},
    {"echo $((1 << 2))\n'", SHELL_SINGLE},
    {"# it's\necho ", SHELL_BARE},
    {"true;# it's\necho ", SHELL_BARE},
    {"echo a#'", SHELL_SINGLE},
    {"cat <<END ", SHELL_BARE},
    {"cat <<END\nit's ", SHELL_DOUBLE},
    {"cat <<END # note\n", SHELL_DOUBLE},
    {"cat <<END\nENDING\n", SHELL_DOUBLE},
    {"cat <<END\nit's\nEND\necho ", SHELL_BARE},
    {"cat <<END\nEND\necho ", SHELL_BARE},
    {"cat <<- END\n\ta\n\tEND\necho ", SHELL_BARE},
    {"cat <<'END'\n$(", SHELL_VERBATIM},
    {"cat <<\\END\n", SHELL_VERBATIM},
    {"cat <<\"END\"\na\nEND\necho ", SHELL_BARE},
    {"cat <<<word\necho ", SHELL_BARE},
};

TEST_LOOP(the_scanner_knows_each_construct, COUNT_OF(contexts)) {
    shell_scanner_t scanner = {0};
    ck_assert_int_eq(shell_scan(&scanner, contexts[_i].before), contexts[_i].context);
}

TEST(the_scanner_goes_on_after_a_value) {
    shell_scanner_t scanner = {0};
    ck_assert_int_eq(shell_scan(&scanner, "echo \""), SHELL_DOUBLE);
    ck_assert_int_eq(shell_scan(&scanner, "\" "), SHELL_BARE);
    /* A # straight after a value starts no comment, so the quote counts. */
    ck_assert_int_eq(shell_scan(&scanner, "#'"), SHELL_SINGLE);
}

static bool give_value(void *context, const char *name, value_t *value) {
    (void)name;
    *value = *(const value_t *)context;
    return true;
}

static int render(const char *command, value_t value, buf_t *out, strings_t *variables,
                  err_t *err) {
    document_t document = {.name = "command", .text = command};
    location_t start = {.document = &document, .line = 1, .column = 1};
    arena_t arena = {0};
    template_t *template = template_compile(command, strlen(command), start, true, &arena, err);
    int rc = -1;
    if (template)
        rc = template_render(template, give_value, &value, out, variables, err);
    arena_clear(&arena);
    return rc;
}

/* Runs a script in the test's directory, which holds a file for globs to find. */
static void assert_script_prints(const char *script, const strings_t *variables,
                                 const char *expected) {
    unit_write("script", script);
    buf_t command = {0};
    buf_puts(&command, "cd ");
    template_quote(unit_dir(), &command);
    buf_puts(&command, " && /bin/sh script >printed");
    for (int i = 0; i < variables->count; i++) {
        const char *entry = variables->items[i];
        char *name = xstrndup(entry, strcspn(entry, "="));
        setenv(name, entry + strlen(name) + 1, true);
        free(name);
    }

    ck_assert_int_eq(system(command.data), 0); /* NOLINT(cert-env33-c): the shell is the subject. */

    char *path = path_join(unit_dir(), "printed");
    buf_t printed = {0};
    err_t err;
    ck_assert_int_eq(file_read(path, 1 << 20, &printed, &err), 0);
    ck_assert_str_eq(printed.data, expected);
    buf_free(&printed);
    free(path);
    buf_free(&command);
}

static void assert_command_prints(const char *command, value_t value, const char *expected) {
    buf_t script = {0};
    strings_t variables = {0};
    err_t err;
    ck_assert_msg(render(command, value, &script, &variables, &err) == 0, "%s", err.text);
    assert_script_prints(script.data, &variables, expected);
    strings_free(&variables);
    buf_free(&script);
}

static const char *const awkward[] = {
    "",           "two  words",    " edges ",
    "it's",       "say \"so\"",    "*",
    "s?ript",     "$HOME",         "$(echo no) `echo no`",
    "a; echo no", "back\\slash\\", "two\nlines",
    "x\nEND\ny",
};

/* Each prints the value in square brackets. Were it split, printf would print more of them. */
static const char *const commands[] = {
    "printf '[%s]\\n' {{ v }}",
    "printf '[%s]\\n' \"{{ v }}\"",
    "printf '[%s]\\n' '{{ v }}'",
    "printf '%s\\n' \"$(printf '[%s]' {{ v }})\"",
    "printf '%s\\n' \"`printf '[%s]' {{ v }}`\"",
    "# it's a comment\nprintf '[%s]\\n' {{ v }}",
    "cat <<END\n[{{ v }}]\nEND\n",
    "printf '%s\\n' \"$(case 1 in 1) printf '[%s]' {{ v }};; esac)\"",
    "printf '%s\\n' \"$(case 1 in (2) ;; 1) printf %s '[{{ v }}]';; esac)\"",
    "printf '%s\\n' \"$(echo case >/dev/null)[{{ v }}]\"",
    "cat <<A >/dev/null; cat <<B\nB\nA\n[{{ v }}]\nB\n",
    "cat <<A; cat <<'B' >/dev/null\n[{{ v }}]\nA\nB\n",
    "cat <<\"END IN\" >/dev/null\nx\nEND IN\nprintf '[%s]\\n' {{ v }}",
    "printf '[%s]\\n' \"${UNSET:-{{ v }}}\"",
    "p=${PWD%% #*}; printf '[%s]\\n' '{{ v }}'",
    "s={{ v }}end; printf '[%s]\\n' \"${s%end}${UNSET##{{ v }}}\"",
    "sh -c 'printf \"[%s]\\n\" {{ v }}'",
    "env -i /bin/sh -ec 'printf \"%s\\n\" \"[{{ v }}]\"'",
    "sh -c \"printf '%s\\n' '[{{ v }}]'\"",
};

TEST_LOOP(a_value_arrives_whole_wherever_it_stands, COUNT_OF(awkward)) {
    char *expected = xprintf("[%s]\n", awkward[_i]);
    for (int i = 0; i < COUNT_OF(commands); i++)
        assert_command_prints(commands[i], (value_t){.text = awkward[_i]}, expected);
    free(expected);
}

TEST_LOOP(a_quoted_word_arrives_whole, COUNT_OF(awkward)) {
    char *expected = xprintf("[%s][end]", awkward[_i]);
    buf_t script = {0};
    buf_puts(&script, "printf '[%s]' ");
    template_quote(awkward[_i], &script);
    buf_puts(&script, " end");
    assert_script_prints(script.data, &(strings_t){0}, expected);
    buf_free(&script);
    free(expected);
}

TEST(numbers_work_in_arithmetic_and_in_quoted_documents) {
    value_t six = {.number = 6};
    assert_command_prints("echo $(({{ v }} * {{ v + 1 }}))", six, "42\n");
    assert_command_prints("cat <<'END'\n$a {{ v }}\nEND\n", six, "$a 6\n");
}

TEST(for_people_the_values_are_written_in) {
    buf_t shown = {0};
    err_t err;
    value_t value = {.text = "a b"};
    ck_assert_int_eq(render("run {{ v }} \"{{ v }}\" {{ 2 }}", value, &shown, NULL, &err), 0);
    ck_assert_str_eq(shown.data, "run 'a b' \"a b\" 2");
    buf_free(&shown);
}

static const struct {
    const char *command, *error;
} refused[] = {
    {"echo ${{ v }}", "a value needs no $ before it"},
    {"echo \"${{ v }}\"", "a value needs no $ before it"},
    {"echo \\{{ v }}", "a backslash cannot escape a value"},
    {"echo $(({{ v }}))", "cannot stand inside $(( ))"},
    {"cat <<'END'\n{{ v }}\nEND\n", "could end a quoted here-document"},
};

TEST_LOOP(what_would_garble_a_value_is_refused, COUNT_OF(refused)) {
    buf_t script = {0};
    strings_t variables = {0};
    err_t err;
    value_t value = {.text = "a"};
    ck_assert_int_eq(render(refused[_i].command, value, &script, &variables, &err), -1);
    ck_assert_msg(strstr(err.text, refused[_i].error), "%s", err.text);
    strings_free(&variables);
    buf_free(&script);
}

TEST(a_dollar_that_is_only_a_sign_may_precede_a_value) {
    assert_command_prints("echo \\${{ v }} '${{ v }}'", (value_t){.number = 5}, "$5 $5\n");
}

TEST(a_value_in_the_place_of_an_inner_command_is_run) {
    assert_command_prints("sh -c '{{ v }}'", (value_t){.text = "echo a; echo b"}, "a\nb\n");
    assert_command_prints("sh -c 'cd . && {{ v }}'", (value_t){.text = "echo a"}, "a\n");
}

TEST(in_escaped_backquotes_only_a_plain_value_is_allowed) {
    const char *command = "printf %s \"`printf %s \\\"[{{ v }}]\\\"`\"";
    assert_command_prints(command, (value_t){.number = -1.5}, "[-1.5]");
    buf_t script = {0};
    strings_t variables = {0};
    err_t err;
    ck_assert_int_eq(render(command, (value_t){.text = "a b"}, &script, &variables, &err), -1);
    ck_assert_ptr_nonnull(strstr(err.text, "too intricate"));
    buf_free(&script);
}
