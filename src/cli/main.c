/* The table of commands, and running the one that the command line names. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/cli.h"
#include "util/affinity.h"
#include "util/files.h"
#include "util/text.h"

/* What happens if the first argument names no command. */
static const command_t run_project = {
    .name = "",
    .arguments = "PROJECT",
    .flags = "oSjFREqv",
    .least_words = 1,
    .most_words = 1,
    .run = command_run,
    .summary = "Run the program that a project file describes over many parameters, or fit it to "
               "data.\nThe same command resumes. To begin, try 'taskfarm init' or 'taskfarm sweep "
               "--help'.",
};

static const command_t commands[] = {
    {.name = "sweep",
     .arguments = "NAME=VALUES... -- COMMAND...",
     .flags = "4596MojFREqv",
     .most_words = INT_MAX,
     .run = command_sweep,
     .summary = "Run a command for every combination of some values, and print the table."},
    {.name = "init",
     .arguments = "[EXAMPLE] [DIR]",
     .flags = "",
     .least_words = 0,
     .most_words = 2,
     .rank_0_only = true,
     .run = command_init,
     .summary = "Write a working, commented project. 'init list' names the examples."},
    {.name = "schema",
     .arguments = "",
     .flags = "",
     .rank_0_only = true,
     .run = command_schema,
     .summary = "Print a JSON Schema of the project file, for editors."},
    {.name = "check",
     .arguments = "PROJECT",
     .flags = "joS",
     .least_words = 1,
     .most_words = 1,
     .run = command_check,
     .summary = "Check a project, and show how its data were read and what will run."},
    {.name = "try",
     .arguments = "PROJECT [TASK]",
     .flags = "oS",
     .least_words = 1,
     .most_words = 2,
     .rank_0_only = true,
     .run = command_try,
     .summary = "Run one task, keep its directory, and show what was read."},
    {.name = "status",
     .arguments = "PROJECT|DIR",
     .flags = "oSJWU",
     .least_words = 1,
     .most_words = 1,
     .run = command_status,
     .summary = "Show progress. Exit 0 when complete, 3 while work remains."},
    {.name = "results",
     .arguments = "PROJECT|DIR",
     .flags = "oSMBTCIPDOZVXY",
     .least_words = 1,
     .most_words = 1,
     .run = command_results,
     .summary = "List models, tasks or curves."},
    {.name = "studies",
     .arguments = "PROJECT|DIR",
     .flags = "oSM",
     .least_words = 1,
     .most_words = 1,
     .run = command_studies,
     .summary = "List the studies, with what changed and how well each fits."},
    {.name = "clean",
     .arguments = "PROJECT",
     .flags = "oS78",
     .least_words = 1,
     .most_words = 1,
     .rank_0_only = true,
     .run = command_clean,
     .summary = "Say what removing older studies would free; with --yes, remove them."},
    {.name = "log",
     .arguments = "PROJECT|DIR TASK",
     .flags = "oSYf",
     .least_words = 2,
     .most_words = 2,
     .run = command_log,
     .summary = "Show the end of a task's standard output and error."},
    {.name = "report",
     .arguments = "PROJECT|DIR",
     .flags = "oSY",
     .least_words = 1,
     .most_words = 1,
     .run = command_report,
     .summary = "Rewrite report.html, models.csv and best.json."},
    {.name = "stop",
     .arguments = "PROJECT|DIR",
     .flags = "oSN",
     .least_words = 1,
     .most_words = 1,
     .run = command_stop,
     .summary = "Ask the run to stop."},
    {.name = "cancel",
     .arguments = "PROJECT|DIR MODELS",
     .flags = "oS",
     .least_words = 2,
     .most_words = 2,
     .run = command_cancel,
     .summary = "Give up some models, as in 3,7,10-12, while the run goes on."},
    {.name = "submit",
     .arguments = "PROJECT [-- OPTIONS]",
     .flags = "oS123",
     .least_words = 1,
     .most_words = INT_MAX,
     .rank_0_only = true,
     .run = command_submit,
     .summary =
         "Keep batch jobs queued until the study is complete; OPTIONS go to sbatch or qsub."},
    {.name = "state",
     .arguments = "get|set|delete|incr|list|batch [KEY] [VALUE]",
     .flags = "",
     .least_words = 1,
     .most_words = 3,
     .dashed_words = true,
     .run = command_state,
     .summary = "Inside a task: read or change the values that all tasks share."},
    {.name = "remote",
     .arguments = "HOST COMMAND...",
     .flags = "",
     .least_words = 2,
     .most_words = INT_MAX,
     .dashed_words = true,
     .run = command_remote,
     .summary = "Inside a task that spans hosts: run a command on one of them."},
};

static const command_t *find_command(const char *name) {
    for (int i = 0; i < COUNT_OF(commands); i++)
        if (streq(name, commands[i].name))
            return &commands[i];
    return &run_project;
}

static void print_help(const command_t *command) {
    options_print_help(command);
    if (command != &run_project)
        return;

    options_print_help_line("    --version", "print the version");
    puts("\nCommands, which need no mpiexec:");
    for (int i = 0; i < COUNT_OF(commands); i++)
        printf("  %-8s %s\n", commands[i].name, commands[i].summary);
    puts("\n'taskfarm COMMAND --help' lists a command's options.\nThe manual: man taskfarm-guide "
         "(a tutorial), man taskfarm, man taskfarm.yaml");
}

/* A word that is no file, and does not look like one, is probably a misspelt command. */
static int check_project_word(const char *word, err_t *err) {
    if (path_exists(word) || strpbrk(word, "./"))
        return 0;

    const char *names[COUNT_OF(commands) + 1] = {0};
    for (int i = 0; i < COUNT_OF(commands); i++)
        names[i] = commands[i].name;
    return errf(err, "'%s' is neither a project file nor a command; %s", word,
                text_hint(word, names).text);
}

static int read_arguments(const command_t *command, int argc, char **argv, options_t *options,
                          err_t *err) {
    if (options_read(options, command, argc, argv, err) < 0)
        return -1;
    if (options->help)
        return 0;

    bool names_project = command == &run_project && options->words.count > 0;
    if (names_project && check_project_word(options->words.items[0], err) < 0)
        return -1;
    return options_check(options, command, err);
}

/* The command's arguments start at argv[1]. Returns the exit code. */
static int execute(const command_t *command, int argc, char **argv) {
    options_t options = {0};
    err_t err;
    bool misused = read_arguments(command, argc, argv, &options, &err) < 0;
    bool one_rank_is_enough = misused || options.help || command->rank_0_only;

    int code = 0;
    if (one_rank_is_enough && is_other_rank())
        code = 0;
    else if (misused)
        code = complain(EXIT_USAGE, &err);
    else if (options.help)
        print_help(command);
    else
        code = command->run(&options);

    options_clear(&options);
    return code;
}

/* If a standard stream stayed closed, the next file to be opened would take its place. */
static int open_standard_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return -1;
    return 0;
}

int main(int argc, char **argv) {
    affinity_restore();
    if (open_standard_streams() < 0)
        return EXIT_FAILED;

    const char *first = argc > 1 ? argv[1] : "";
    if (streq(first, "--version"))
        return puts("taskfarm " PACKAGE_VERSION) < 0 ? EXIT_FAILED : 0;

    /* A run's results are in its store, so it does not fail when its messages cannot be written. */
    const command_t *command = find_command(first);
    if (command == &run_project)
        return execute(command, argc, argv);

    int code = execute(command, argc - 1, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        err_t err;
        err_set(&err, "cannot write the output: %s", strerror(errno));
        return complain(EXIT_FAILED, &err);
    }
    return code;
}
