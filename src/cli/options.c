#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>

#include "data/ranges.h"
#include "util/text.h"

typedef struct {
    char key; /* a lower-case key is also the short option */
    const char *name;
    const char *argument; /* NULL if it takes none */
    const char *help;
} flag_t;

static const flag_t flags[] = {
    {'4', "value", "NAME=PATTERN",
     "pick a number out of the output; (...) in the pattern marks it"},
    {'5', "text", "NAME=PATTERN", "pick a text out of the output in the same way"},
    {'9', "file", "FILE", "read a file that the command writes, not its standard output"},
    {'6', "name", "NAME", "call the project NAME.yaml (default: sweep)"},
    {'o', "output", "DIR", "the output directory (default: NAME.out beside the project)"},
    {'S', "set", "KEY=VALUE", "override a setting, as in --set limits.models=50"},
    {'j', "slots", "N", "run N tasks at once on each rank; auto fills the cores"},
    {'F', "fresh", NULL, "start a new study that reuses nothing"},
    {'R', "retry-failed", NULL, "calculate failed models again"},
    {'E', "rerun", "MODELS", "calculate these models of a sweep again, as in 3,7,10-12"},
    {'q', "quiet", NULL, "print only warnings and errors"},
    {'v', "verbose", NULL, "print a line for each task"},
    {'J', "json", NULL, "print JSON"},
    {'W', "watch", NULL, "keep printing until the run ends"},
    {'f', "follow", NULL, "keep printing until the task ends"},
    {'U', "tasks", NULL, "list the running tasks"},
    {'M', "format", "FORMAT", "table (default), csv or jsonl"},
    {'B', "best", "N", "list only the best N models, best first"},
    {'T', "tasks", NULL, "list tasks instead of models"},
    {'C', "curves", "MODEL", "list the curves of a model, given by number, or best or all"},
    {'I', "minima", NULL, "list the best model of each distinct minimum"},
    {'P', "samples", NULL, "list draws from the posterior"},
    {'D', "jacobian", NULL, "list each point's slope along each parameter"},
    {'O', "pareto", NULL, "list the best trade-offs between several objectives"},
    {'Z', "statistics", NULL, "list each value's mean and quantiles, and the yield"},
    {'V', "sensitivity", NULL, "list how much each parameter matters to each output"},
    {'X', "failed", NULL, "list the failed models"},
    {'Y', "study", "N", "show this study, as numbered by 'taskfarm studies'"},
    {'N', "now", NULL, "kill the running tasks too"},
    {'1', "jobs", "N", "allow N jobs at once, if the work can fill them (default: 1)"},
    {'2', "setup", "FILE", "a shell script that each job sources first"},
    {'3', "dry-run", NULL, "only show what would be submitted"},
    {'7', "keep", "N", "keep the latest N studies (default: 1)"},
    {'8', "yes", NULL, "remove the older studies, instead of only listing them"},
    {'h', "help", NULL, "print this help"},
};

static bool takes(const command_t *command, const flag_t *flag) {
    return flag->key == 'h' || strchr(command->flags, flag->key);
}

static bool has_short_form(const flag_t *flag) {
    return islower((unsigned char)flag->key);
}

void options_print_help_line(const char *label, const char *help) {
    printf("  %-24s %s\n", label, help);
}

static void print_flag(const flag_t *flag) {
    buf_t label = {0};
    if (has_short_form(flag))
        buf_printf(&label, "-%c, ", flag->key);
    else
        buf_puts(&label, "    ");
    buf_printf(&label, "--%s %s", flag->name, flag->argument ? flag->argument : "");

    options_print_help_line(buf_text(&label), flag->help);
    buf_free(&label);
}

void options_print_help(const command_t *command) {
    if (*command->name)
        printf("usage: taskfarm %s", command->name);
    else
        printf("usage: [mpiexec -n N] taskfarm");
    printf(" [OPTION]... %s\n\n%s\n\n", command->arguments, command->summary);

    for (int i = 0; i < COUNT_OF(flags); i++)
        if (takes(command, &flags[i]))
            print_flag(&flags[i]);
}

static int read_count(const char *flag, const char *text, long least, long *value, err_t *err) {
    char *end;
    errno = 0;
    *value = strtol(text, &end, 10);
    bool is_whole_number = *text && !*end && errno == 0;
    if (!is_whole_number || *value < least)
        return errf(err, "--%s takes a whole number from %ld, not '%s'", flag, least, text);
    return 0;
}

/* For a number that is passed on as text. */
static int check_count(const char *flag, const char *text, long least, err_t *err) {
    long ignored;
    return read_count(flag, text, least, &ignored, err);
}

static int read_format(const char *name, format_t *format, err_t *err) {
    int index = text_index(name, format_names);
    if (index < 0)
        return errf(err, "there is no format '%s'; %s", name, text_hint(name, format_names).text);
    *format = (format_t)index;
    return 0;
}

/* Takes an option that has an argument. */
static int set_value(options_t *options, int key, const char *argument, err_t *err) {
    switch (key) {
    case 'o':
        options->out_dir = argument;
        if (!*argument)
            return errf(err, "-o needs a directory");
        return 0;
    case 'S':
        strings_push(&options->sets, xstrdup(argument));
        return 0;
    case 'j':
        strings_push(&options->sets, xprintf("workers.slots=%s", argument));
        if (streq(argument, "auto"))
            return 0;
        return check_count("slots", argument, 1, err);
    case 'E':
        options->rerun = argument;
        if (!ranges_are_valid(argument))
            return errf(err, "--rerun takes models' numbers, as in 3,7,10-12, not '%s'", argument);
        return 0;
    case 'B':
        return read_count("best", argument, 1, &options->best, err);
    case '1':
        return read_count("jobs", argument, 1, &options->jobs, err);
    case '2':
        options->setup = argument;
        return 0;
    case '4':
    case '5':
        strings_push(key == '4' ? &options->values : &options->texts, xstrdup(argument));
        return 0;
    case '9':
        options->file = argument;
        return 0;
    case '6':
        options->name = argument;
        if (!*argument || strchr(argument, '/'))
            return errf(
                err,
                "--name takes a name without a directory, since a sweep runs in the present one");
        return 0;
    case '7':
        return read_count("keep", argument, 1, &options->keep, err);
    case 'Y':
        options->study = argument;
        return check_count("study", argument, 1, err);
    case 'C':
        options->curves = argument;
        if (streq(argument, "best") || streq(argument, "all"))
            return 0;
        return check_count("curves", argument, 0, err);
    case 'M':
        return read_format(argument, &options->format, err);
    default:
        return 0;
    }
}

/* What an option without an argument turns on; NULL for one that has an argument. */
static bool *switch_of(options_t *options, int key) {
    switch (key) {
    case 'h':
        return &options->help;
    case 'F':
        return &options->fresh;
    case 'R':
        return &options->retry_failed;
    case 'q':
        return &options->quiet;
    case 'v':
        return &options->verbose;
    case 'J':
        return &options->json;
    case 'W':
        return &options->watch;
    case 'f':
        return &options->follow;
    case 'T':
    case 'U':
        return &options->tasks;
    case 'I':
        return &options->minima;
    case 'P':
        return &options->samples;
    case 'D':
        return &options->jacobian;
    case 'O':
        return &options->pareto;
    case 'Z':
        return &options->statistics;
    case 'V':
        return &options->sensitivity;
    case 'X':
        return &options->failed;
    case '3':
        return &options->dry_run;
    case '8':
        return &options->yes;
    case 'N':
        return &options->now;
    default:
        return NULL;
    }
}

/* Words the error for the option that getopt has just refused in the argument `word`. */
static int refuse_option(const command_t *command, const char *word, err_t *err) {
    /* Short options can share an argument, so only the refused letter is named. */
    char letter[] = {'-', (char)optopt, '\0'};
    bool is_long = strncmp(word, "--", 2) == 0 && strchr(word, '=');
    if (is_long && optopt)
        return errf(err, "%.*s takes no value", (int)strcspn(word, "="), word);
    if (optopt >= '0')
        word = letter;

    const char *names[COUNT_OF(flags) + 1] = {0};
    int count = 0;
    for (int i = 0; i < COUNT_OF(flags); i++)
        if (takes(command, &flags[i]))
            names[count++] = flags[i].name;
    const char *name = word + strspn(word, "-");
    return errf(err, "unknown option %s; %s", word, text_hint(name, names).text);
}

/* A command's options in the two forms that getopt_long takes. */
typedef struct {
    char shorts[sizeof "+:" + 2 * (size_t)COUNT_OF(flags)];
    struct option longs[COUNT_OF(flags) + 1];
} getopt_tables_t;

static getopt_tables_t getopt_tables(const command_t *command) {
    getopt_tables_t tables = {0};
    char *shorts = tables.shorts;
    struct option *longs = tables.longs;
    if (command->dashed_words)
        *shorts++ = '+';
    *shorts++ = ':'; /* A missing argument then gives ':' instead of '?'. */

    for (const flag_t *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        if (!takes(command, flag))
            continue;
        *longs++ = (struct option){.name = flag->name,
                                   .has_arg = flag->argument ? required_argument : no_argument,
                                   .val = flag->key};
        if (!has_short_form(flag))
            continue;
        *shorts++ = flag->key;
        if (flag->argument)
            *shorts++ = ':';
    }
    return tables;
}

int options_read(options_t *options, const command_t *command, int argc, char **argv, err_t *err) {
    getopt_tables_t tables = getopt_tables(command);
    for (int i = argc - 1; i > 0; i--)
        if (streq(argv[i], "--"))
            options->last_words = argc - 1 - i;
    for (;;) {
        int key = getopt_long(argc, argv, tables.shorts, tables.longs, NULL);
        if (key == -1)
            break;
        if (key == ':')
            return errf(err, "%s needs a value", argv[optind - 1]);
        if (key == '?')
            return refuse_option(command, argv[optind - 1], err);

        bool *on = switch_of(options, key);
        if (on)
            *on = true;
        else if (set_value(options, key, optarg, err) < 0)
            return -1;
        if (key == 'h')
            return 0;
    }

    for (int i = optind; i < argc; i++)
        strings_push(&options->words, xstrdup(argv[i]));
    return 0;
}

int options_check(const options_t *options, const command_t *command, err_t *err) {
    bool too_few = options->words.count < command->least_words;
    bool too_many = options->words.count > command->most_words;
    if (too_few || too_many)
        return errf(err, "too %s arguments; the usage is: taskfarm %s%s%s (see --help)",
                    too_few ? "few" : "many", command->name, *command->name ? " " : "",
                    command->arguments);

    if (options->quiet && options->verbose)
        return errf(err, "give -q or -v, not both");

    bool selects_rows = options->tasks || options->best;
    if (options->curves && selects_rows)
        return errf(err, "--curves does not go with --tasks or --best; for the best model, write "
                         "--curves best");
    int own_listings = options->minima + options->samples + options->jacobian + options->failed +
                       options->pareto + options->statistics + options->sensitivity;
    if (own_listings + (options->curves || selects_rows) > 1)
        return errf(err, "--minima, --samples, --jacobian, --pareto, --statistics, --sensitivity "
                         "and --failed each choose a listing; give "
                         "one, and not --tasks, --best or --curves");
    return 0;
}

void options_clear(options_t *options) {
    strings_free(&options->words);
    strings_free(&options->sets);
    strings_free(&options->values);
    strings_free(&options->texts);
}

bool options_parse_task(const char *word, task_id_t *id) {
    bool is_number = *word && word[strspn(word, "0123456789")] == '\0';
    if (!is_number)
        return id_parse(word, id);

    task_id_t first = {.at[LEVEL_MODEL] = strtol(word, NULL, 10)};
    *id = id_parent(first, LEVEL_MODEL);
    return true;
}
