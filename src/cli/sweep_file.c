#include "cli/sweep_file.h"

#include <stdlib.h>

#include "data/bounds.h"
#include "data/number.h"
#include "project/own_files.h"
#include "util/files.h"
#include "util/hash.h"
#include "util/text.h"

static const char MARK[] = SWEEP_FILE_START ", which replaces it only while it is unedited: ";
/* For the last line that is not blank. */
static const char LAST_LINE[] = "(.*)";

/* The character at the start of a text, if YAML takes it for a line break or allows it only as an
 * escape; else 0. The text is UTF-8. */
static unsigned find_unprintable(const char *text) {
    static const unsigned char first_bits[] = {0, 0x7f, 0x1f, 0x0f, 0x07};
    size_t length = utf8_length(text, strnlen(text, 4));
    unsigned code = (unsigned char)*text & first_bits[length];
    for (size_t i = 1; i < length; i++)
        code = code << 6 | ((unsigned char)text[i] & 0x3f);
    bool is_control = code < ' ' || (code >= 0x7f && code < 0xa0);
    bool is_mark =
        code == 0x2028 || code == 0x2029 || code == 0xfeff || code == 0xfffe || code == 0xffff;
    return is_control || is_mark ? code : 0;
}

static bool is_plain(const char *text) {
    for (; *text; text++)
        if (find_unprintable(text))
            return false;
    return true;
}

static void add_escaped(const char *text, buf_t *out) {
    buf_putc(out, '"');
    while (*text) {
        unsigned code = find_unprintable(text);
        if (code)
            buf_printf(out, "\\u%04x", code);
        else
            buf_printf(out, "%s%c", strchr("\"\\", *text) ? "\\" : "", *text);
        text += code ? utf8_length(text, strnlen(text, 4)) : 1;
    }
    buf_putc(out, '"');
}

/* Single quotes leave the backslashes of a pattern as they are. */
static void add_quoted(const char *text, buf_t *out) {
    if (!is_plain(text)) {
        add_escaped(text, out);
        return;
    }
    buf_putc(out, '\'');
    for (; *text; text++)
        buf_add(out, *text == '\'' ? "''" : text, *text == '\'' ? 2 : 1);
    buf_putc(out, '\'');
}

static void add_list(char *const *items, int count, bool quoted, buf_t *out) {
    buf_putc(out, '[');
    for (int i = 0; i < count; i++) {
        buf_puts(out, i ? ", " : "");
        if (quoted)
            add_quoted(items[i], out);
        else
            buf_puts(out, items[i]);
    }
    buf_putc(out, ']');
}

/* Splits a text, and returns whether all its parts are numbers. */
static bool split(const char *text, const char *separator, strings_t *parts) {
    char *copy = xstrdup(text);
    bool are_numbers = true;
    for (char *rest = copy; rest;) {
        const char *part = strsep(&rest, separator);
        double ignored;
        are_numbers &= number_parse(part, &ignored) && !number_is_code(part);
        strings_push(parts, xstrdup(part));
    }
    free(copy);
    return are_numbers;
}

/* Whether a template of the command has the name: in an expression or with a format, or
 * unless it must be `worked_on`, also alone. */
static bool command_names(const options_t *options, const char *name, bool worked_on) {
    bool found = false;
    for (int i = options->words.count - options->last_words; i < options->words.count; i++) {
        for (const char *at = options->words.items[i]; (at = strstr(at, "{{"));) {
            at += strlen("{{");
            char *inner = xstrndup(at, strcspn(at, "}"));
            char *expression = text_trim(inner);
            bool is_bare = worked_on && streq(expression, name);
            for (char *rest = expression; rest && !is_bare;)
                found |= streq(strsep(&rest, " \t+-*/^(),|<>=!?:&"), name);
            free(inner);
        }
    }
    return found;
}

static bool command_has(const options_t *options, const char *text) {
    for (int i = options->words.count - options->last_words; i < options->words.count; i++)
        if (strstr(options->words.items[i], text))
            return true;
    return false;
}

/* Whether the command names a part of it, as only files have. */
static bool is_taken_for_file(const options_t *options, const char *name) {
    char *stem = xprintf("%s.stem", name), *base = xprintf("%s.name", name);
    bool is_file = command_names(options, stem, false) || command_names(options, base, false);
    free(base);
    free(stem);
    return is_file;
}

static bool print_as_typed(const strings_t *numbers) {
    for (int i = 0; i < numbers->count; i++) {
        double value;
        number_parse(numbers->items[i], &value);
        if (!streq(number_text(value).text, numbers->items[i]))
            return false;
    }
    return true;
}

/* Whether it is two or three numbers with this character between them, of which `ends` gets each.
 */
static bool is_range(const char *text, const char *separator, double ends[3]) {
    strings_t parts = {0};
    split(text, separator, &parts);
    bool is_one = parts.count == 2 || parts.count == 3;
    ends[2] = 1;
    for (int i = 0; is_one && i < parts.count; i++)
        is_one = number_parse(parts.items[i], &ends[i]);
    strings_free(&parts);
    return is_one;
}

/* 008:012 gives texts of that width, as the names of files have them. */
static int add_range(const char *text, const double ends[3], buf_t *out, err_t *err) {
    enum { MAX_PADDED = 100000 };
    if (ends[1] < ends[0] || ends[2] <= 0)
        return errf(err, "the range %s must ascend; write it as FIRST:LAST:STEP", text);
    if (ends[0] < ends[1] && strchr(text, ':') != strrchr(text, ':') &&
        ends[2] > 2 * (ends[1] - ends[0]))
        return errf(err, "the step of %s is longer than the range; write it as FIRST:LAST:STEP",
                    text);
    int width = (int)strspn(text, "0123456789");
    if (text[0] != '0' || width < 2) {
        buf_printf(out, "{min: %s, max: %s, step: %s}", number_text(ends[0]).text,
                   number_text(ends[1]).text, number_text(ends[2]).text);
        return 0;
    }
    if (text[strspn(text, "0123456789:")] || (ends[1] - ends[0]) / ends[2] >= MAX_PADDED)
        return errf(err, "the range %s has leading zeros, so it takes up to %d whole numbers", text,
                    MAX_PADDED);
    buf_puts(out, "{values: [");
    for (int i = 0; ends[0] + i * ends[2] <= ends[1]; i++)
        buf_printf(out, "%s'%0*.0f'", i ? ", " : "", width, ends[0] + i * ends[2]);
    buf_puts(out, "]}");
    return 0;
}

static bool is_dotted_range(const char *text) {
    const char *dots = strstr(text, "..");
    double ignored;
    return dots && dots > text && strspn(text, "-0123456789") == (size_t)(dots - text) &&
           number_parse(dots + strlen(".."), &ignored);
}

/* A glob that is the name of a file means that file. */
static void take_literally(char **glob) {
    if (!path_exists(*glob))
        return;
    buf_t escaped = {0};
    dir_glob_escape(*glob, &escaped);
    free(*glob);
    *glob = buf_take(&escaped);
}

/* A program gets 3.10 as it was typed, unless the command calculates with it. */
static int add_values(const options_t *options, const char *name, const char *text, buf_t *out,
                      err_t *err) {
    double ends[3];
    if (is_range(text, ":", ends))
        return add_range(text, ends, out, err);
    strings_t values = {0};
    bool are_numbers = split(text, ",", &values) &&
                       (print_as_typed(&values) || command_names(options, name, true));
    int rc = 0;
    for (int i = 0; rc == 0 && i < values.count; i++)
        if (!*values.items[i] || is_range(values.items[i], ":", ends) ||
            is_dotted_range(values.items[i]))
            rc = errf(
                err,
                "%s=%s is neither one range, as in 1:3, nor a list of single values, as in 1,2,3",
                name, text);
    bool are_files = strpbrk(text, "*?[") || is_taken_for_file(options, name);
    for (int i = 0; are_files && i < values.count; i++)
        take_literally(&values.items[i]);
    buf_puts(out, are_files ? "{files: " : "{values: ");
    add_list(values.items, values.count, are_files || !are_numbers, out);
    buf_putc(out, '}');
    strings_free(&values);
    return rc;
}

/* Gives the name of NAME=VALUE, for the caller to free. */
static char *name_of(const char *word, const char *example, err_t *err) {
    char *name = xstrndup(word, strcspn(word, "="));
    if (!utf8_is_valid(word, strlen(word)))
        err_set(err, "'%s' is not UTF-8", word);
    else if (!text_is_name(name) || strlen(word) <= strlen(name) + strlen("="))
        err_set(err, "'%s' is not of the form NAME=...; write it as in %s", word, example);
    else
        return name;
    free(name);
    return NULL;
}

/* Those who come from xargs, parallel or a shell's loop write {} or $NAME. */
static int check_use(const options_t *options, const char *name, err_t *err) {
    char *variable = xprintf("$%s", name);
    const char *habit = command_has(options, "{}") ? "{}" : variable;
    int rc = 0;
    if (command_has(options, habit) && !command_has(options, "{{"))
        rc = errf(err, "the command does not use %s; in the place of %s, write '{{ %s }}'", name,
                  habit, name);
    free(variable);
    return rc;
}

static int add_parameters(const options_t *options, buf_t *out, err_t *err) {
    buf_puts(out, "model:\n  mode: grid\n  parameters:\n");
    for (int i = 0; i < options->words.count - options->last_words; i++) {
        const char *word = options->words.items[i];
        char *name = name_of(word, "T=300:400:25, basis=a,b or, in quotes, f='in/*.mop'", err);
        if (!name)
            return -1;
        buf_printf(out, "    %s: ", name);
        int rc = add_values(options, name, word + strlen(name) + strlen("="), out, err);
        if (rc == 0)
            rc = check_use(options, name, err);
        buf_putc(out, '\n');
        free(name);
        if (rc < 0)
            return -1;
    }
    return 0;
}

static int add_patterns(const char *key, const strings_t *patterns, buf_t *out, err_t *err) {
    if (patterns->count)
        buf_printf(out, "    %s:\n", key);
    for (int i = 0; i < patterns->count; i++) {
        char *name = name_of(patterns->items[i], "heat='HEAT = *([^ ]+)'", err);
        if (!name)
            return -1;
        buf_printf(out, "      %s: ", name);
        add_quoted(patterns->items[i] + strlen(name) + strlen("="), out);
        buf_putc(out, '\n');
        free(name);
    }
    return 0;
}

static bool ends_within_template(const char *word) {
    const char *open = strstr(word, "{{");
    return open && !strstr(open, "}}");
}

static int add_calculator(const options_t *options, buf_t *out, err_t *err) {
    char *const *command = options->words.items + options->words.count - options->last_words;
    for (int i = 0; i < options->last_words; i++)
        if (!utf8_is_valid(command[i], strlen(command[i])))
            return errf(err, "'%s' is not UTF-8", command[i]);
    for (int i = 0; options->last_words > 1 && i < options->last_words; i++)
        if (ends_within_template(command[i]))
            return errf(
                err,
                "the shell has split the command after %s; put quotes around it, as in '{{ x }}'",
                command[i]);
    buf_puts(out, "calculator:\n  command: ");
    if (options->last_words == 1)
        add_quoted(command[0], out);
    else
        add_list(command, options->last_words, true, out);
    buf_puts(out, "\n  directory: project\n  output:\n");

    if (options->file && !utf8_is_valid(options->file, strlen(options->file)))
        return errf(err, "'%s' is not UTF-8", options->file);
    if (options->file) {
        buf_puts(out, "    file: ");
        add_quoted(options->file, out);
        buf_putc(out, '\n');
    }
    if (options->values.count + options->texts.count == 0)
        buf_printf(out, "    texts:\n      output: '%s'\n", LAST_LINE);
    if (add_patterns("values", &options->values, out, err) < 0)
        return -1;
    return add_patterns("texts", &options->texts, out, err);
}

int sweep_file_compose(const options_t *options, buf_t *text, err_t *err) {
    if (options->last_words == 0 || options->last_words >= options->words.count)
        return errf(err, "give the parameters, then --, and then the command, as in: taskfarm "
                         "sweep f='*.txt' -- wc -l '{{ f }}'");
    buf_puts(text, "version: 2\n");
    if (add_parameters(options, text, err) < 0 || add_calculator(options, text, err) < 0)
        return -1;
    buf_puts(text, "workers:\n  slots: auto\n");
    return 0;
}

static void add_marked(const char *text, size_t size, buf_t *out) {
    buf_printf(out, "%s%s\n", MARK, hash_text(hash_bytes(text, size)).text);
    buf_add(out, text, size);
}

static bool is_unedited(const buf_t *file) {
    const char *newline = memchr(buf_text(file), '\n', file->len);
    if (!newline)
        return false;
    buf_t again = {0};
    add_marked(newline + 1, file->len - (size_t)(newline + 1 - file->data), &again);
    bool is_same = again.len == file->len && memcmp(again.data, file->data, file->len) == 0;
    buf_free(&again);
    return is_same;
}

int sweep_file_write(const char *path, const buf_t *text, bool is_in_use, buf_t *before,
                     err_t *err) {
    buf_t wanted = {0};
    add_marked(text->data, text->len, &wanted);
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    int rc = exists ? file_read(path, MAX_TABLE_BYTES, before, err) : 0;
    bool differs = !streq(buf_text(before), wanted.data);
    if (rc == 0 && exists && !is_unedited(before))
        rc = errf(err,
                  "%s %s, so it stays as it is; run it with 'taskfarm %s', or give this sweep "
                  "another --name",
                  path,
                  strstr(buf_text(before), MARK) ? "has been edited"
                                                 : "was not written by 'taskfarm sweep'",
                  path);
    else if (rc == 0 && differs && is_in_use)
        rc = errf(err,
                  "another sweep is running from %s; wait for it, or give this one another --name",
                  path);
    else if (rc == 0 && differs)
        rc = file_replace(path, wanted.data, wanted.len, err);
    buf_free(&wanted);
    return rc;
}
