/* Reads the command line and runs a command. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/cli.h"
#include "util/files.h"
#include "util/text.h"

/* `key` is the short option if it is a lower-case letter. */
static const struct flag {
    char key;
    const char *name, *argument, *help;
} flags[] = {
    {'o', "output", "DIR", "the output directory (default: NAME.out beside the project)"},
    {'S', "set", "KEY=VALUE", "override a setting, as in --set limits.models=50"},
    {'j', "slots", "N", "calculators at once per rank, or auto"},
    {'F', "fresh", NULL, "start a new study that reuses nothing"},
    {'R', "retry-failed", NULL, "calculate failed models again"},
    {'q', "quiet", NULL, "print only warnings and errors"},
    {'v', "verbose", NULL, "print a line for each task"},
    {'J', "json", NULL, "print JSON"},
    {'W', "watch", NULL, "keep printing until the run ends"},
    {'M', "format", "FORMAT", "table (default), csv or jsonl"},
    {'B', "best", "N", "only the best N models, best first"},
    {'T', "tasks", NULL, "list tasks instead of models"},
    {'C', "curves", "MODEL", "list the curves of a model, given by number or as best"},
    {'Y', "study", "N", "an earlier study"},
    {'N', "now", NULL, "kill the running tasks too"},
    {'h', "help", NULL, "print this help"},
};

static const struct command {
    const char *name, *arguments, *flags;
    int least, most;
    int (*run)(const options_t *);
    const char *summary;
} commands[] = {
    {"", "PROJECT", "oSjFRqv", 1, 1, command_run,
     "Run a project, or resume it. Rank 0 dispatches, and the others calculate."},
    {"init", "[EXAMPLE] [DIR]", "", 0, 2, command_init,
     "Write a working, commented project. 'init list' names the examples."},
    {"check", "PROJECT", "oS", 1, 1, command_check,
     "Validate a project; show its tree and its first command."},
    {"try", "PROJECT [TASK]", "oS", 1, 2, command_try,
     "Run one task, keep its directory, and show what was read."},
    {"status", "PROJECT", "oSJW", 1, 1, command_status,
     "Show progress. Exit 0 when complete, 3 while work remains."},
    {"results", "PROJECT", "oSMBTCY", 1, 1, command_results, "List models, tasks or curves."},
    {"log", "PROJECT TASK", "oSY", 2, 2, command_log,
     "Show the end of a task's standard output and error."},
    {"report", "PROJECT", "oSY", 1, 1, command_report,
     "Rewrite report.html, models.csv and best.json."},
    {"stop", "PROJECT", "oSN", 1, 1, command_stop, "Ask the run to stop."},
    {"state", "get|set|delete|incr|list|batch [KEY] [VALUE]", "", 1, 3, command_state,
     "Inside a task: use the shared map."},
};

static bool takes(const struct command *c, const struct flag *f) {
    return f->key == 'h' || strchr(c->flags, f->key);
}

static int print_help(const struct command *c) {
    printf("usage: %staskfarm %s%s%s [OPTION]...\n\n%s\n\n", *c->name ? "" : "[mpiexec -n N] ",
           c->name, *c->name ? " " : "", c->arguments, c->summary);
    for (const struct flag *f = flags; f < flags + COUNT_OF(flags); f++) {
        char label[64];
        snprintf(label, sizeof label, "%c%c%c --%s %s", f->key >= 'a' ? '-' : ' ',
                 f->key >= 'a' ? f->key : ' ', f->key >= 'a' ? ',' : ' ', f->name,
                 f->argument ? f->argument : "");
        if (takes(c, f))
            printf("  %-21s %s\n", label, f->help);
    }
    if (*c->name)
        return 0;
    printf("  %-21s %s\n\nCommands, which need no mpiexec:\n", "    --version",
           "print the version");
    for (int i = 1; i < COUNT_OF(commands); i++)
        printf("  %-8s %s\n", commands[i].name, commands[i].summary);
    puts("\nSee also: man taskfarm, man taskfarm.yaml, man taskfarm-guide");
    return 0;
}

static int read_count(const char *flag, const char *text, long least, long *value, err_t *err) {
    char *end;
    errno = 0;
    *value = strtol(text, &end, 10);
    return *text && !*end && !errno && *value >= least
               ? 0
               : errf(err, "--%s takes a whole number from %ld, not '%s'", flag, least, text);
}

static int apply_flag(options_t *o, int key, const char *argument, err_t *err) {
    bool *switches[] = {
        ['F'] = &o->fresh, ['R'] = &o->retry_failed, ['q'] = &o->quiet, ['v'] = &o->verbose,
        ['J'] = &o->json,  ['W'] = &o->watch,        ['T'] = &o->tasks, ['N'] = &o->now};
    long number;
    switch (key) {
    case 'o':
        o->out_dir = argument;
        return *argument ? 0 : errf(err, "-o needs a directory");
    case 'S':
        strings_push(&o->sets, xstrdup(argument));
        return 0;
    case 'j':
        strings_push(&o->sets, xprintf("workers.slots=%s", argument));
        return streq(argument, "auto") ? 0 : read_count("slots", argument, 1, &number, err);
    case 'B':
        return read_count("best", argument, 1, &o->best, err);
    case 'Y':
        return read_count("study", o->study = argument, 1, &number, err);
    case 'C':
        return streq(o->curves = argument, "best")
                   ? 0
                   : read_count("curves", argument, 0, &number, err);
    case 'M':
        number = text_index(argument, format_names);
        o->format = (format_t)(number < 0 ? 0 : number);
        return number < 0 ? errf(err, "there is no format '%s'; %s", argument,
                                 text_hint(argument, format_names).text)
                          : 0;
    default:
        *switches[key] = true;
        return 0;
    }
}

static int bad_flag(const struct command *c, const char *word, bool lacking, err_t *err) {
    const char *names[COUNT_OF(flags) + 1] = {0};
    if (lacking)
        return errf(err, "%s needs a value", word);
    for (int i = 0, n = 0; i < COUNT_OF(flags); i++)
        if (takes(c, &flags[i]))
            names[n++] = flags[i].name;
    return errf(err, "unknown option %s; %s", word,
                text_hint(word + strspn(word, "-"), names).text);
}

/* Returns 1 if help is wanted. */
static int parse(const struct command *c, int argc, char **argv, options_t *o, err_t *err) {
    struct option longs[COUNT_OF(flags) + 1] = {{0}};
    char shorts[3 * COUNT_OF(flags)] = "+:"; /* the values of `state` may start with a minus */
    size_t used = 2;
    for (int i = 0, n = 0; i < COUNT_OF(flags); i++) {
        if (!takes(c, &flags[i]))
            continue;
        longs[n++] = (struct option){
            flags[i].name, flags[i].argument ? required_argument : no_argument, NULL, flags[i].key};
        if (flags[i].key >= 'a')
            used += (size_t)snprintf(shorts + used, sizeof shorts - used, "%c%s", flags[i].key,
                                     flags[i].argument ? ":" : "");
    }
    for (int key;
         (key = getopt_long(argc, argv, shorts + (c->run != command_state), longs, NULL)) != -1;) {
        if (key == 'h')
            return 1;
        if (key == '?' || key == ':')
            return bad_flag(
                c, key == '?' && optopt >= '0' ? (char[]){'-', (char)optopt, 0} : argv[optind - 1],
                key == ':', err);
        if (apply_flag(o, key, optarg ? optarg : "", err) < 0)
            return -1;
    }
    while (optind < argc)
        strings_push(&o->words, xstrdup(argv[optind++]));
    if (o->words.count && !*c->name && !path_exists(o->words.items[0]) &&
        !strpbrk(o->words.items[0], "./")) {
        const char *names[COUNT_OF(commands)] = {0};
        for (int i = 1; i < COUNT_OF(commands); i++)
            names[i - 1] = commands[i].name;
        return errf(err, "'%s' is neither a project file nor a command; %s", o->words.items[0],
                    text_hint(o->words.items[0], names).text);
    }
    if (o->words.count < c->least || o->words.count > c->most)
        return errf(err, "too %s arguments; the usage is: taskfarm %s%s%s (see --help)",
                    o->words.count < c->least ? "few" : "many", c->name, *c->name ? " " : "",
                    c->arguments);
    if (o->quiet && o->verbose)
        return errf(err, "give -q or -v, not both");
    return o->curves && (o->tasks || o->best)
               ? errf(err, "--curves does not go with --tasks or --best; for the best model, write "
                           "--curves best")
               : 0;
}

/* Before MPI has started, only the launcher's variables tell which rank should speak. */
static bool is_other_rank(void) {
    static const char *const names[] = {"PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        const char *rank = getenv(names[i]);
        if (rank && !streq(rank, "0"))
            return true;
    }
    return false;
}

int main(int argc, char **argv) {
    const struct command *c = commands;
    options_t options = {0};
    err_t err;
    for (int fd = 0; fd < 3; fd++) /* or a file of ours would become a standard stream */
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return EXIT_FAILED;
    if (argc > 1 && streq(argv[1], "--version"))
        return puts("taskfarm " PACKAGE_VERSION) < 0;
    for (int i = 1; argc > 1 && i < COUNT_OF(commands); i++)
        if (streq(argv[1], commands[i].name))
            c = &commands[i];
    int skip = c != commands, rc = parse(c, argc - skip, argv + skip, &options, &err), code;
    /* Under a launcher, one rank is enough to complain, or to write a directory. */
    if ((rc || c->run == command_init || c->run == command_try) && is_other_rank())
        code = 0;
    else
        code = rc < 0 ? complain(EXIT_USAGE, &err) : rc ? print_help(c) : c->run(&options);
    if (skip && (fflush(stdout) != 0 || ferror(stdout)))
        code = (err_set(&err, "cannot write the output: %s", strerror(errno)),
                complain(EXIT_FAILED, &err));
    strings_free(&options.words);
    strings_free(&options.sets);
    return code;
}
