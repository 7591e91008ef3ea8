/* taskfarm remote: what an MPI calculator's launcher calls in the place of rsh. See calc/guests.h.
 */
#include <stdlib.h>
#include <unistd.h>

#include "calc/inner_mpi.h"
#include "cli/cli.h"
#include "data/json.h"
#include "state/server.h"
#include "util/devices.h"
#include "util/spawn.h"
#include "util/text.h"

/* What describes this host, or the worker on it, is not for another. */
static bool is_for_all_hosts(const char *name) {
    static const char *const own[] = {OWNER_VARIABLE, "TASKFARM_STATE", "HOSTNAME", "PWD",
                                      "SHELLOPTS",    "BASHOPTS",       NULL};
    bool is_own =
        text_index(name, own) >= 0 || devices_is_variable(name) || starts_with(name, "SLURM");
    return text_is_name(name) && !is_own;
}

static void add_exports(buf_t *command) {
    for (char **entry = environ; *entry; entry++) {
        char *name = xstrndup(*entry, strcspn(*entry, "="));
        if (is_for_all_hosts(name)) {
            buf_puts(command, "export ");
            template_quote(*entry, command);
            buf_putc(command, '\n');
        }
        free(name);
    }
}

/* The words of the command are joined for a shell, as rsh does. It gets our variables, as with
 * srun. */
static void make_request(char *const *words, long mark, buf_t *request) {
    buf_t command = {0};
    add_exports(&command);
    for (char *const *word = words + 1; *word; word++)
        buf_printf(&command, "%s ", *word);
    buf_putc(request, '{');
    json_put_long(request, "dispatch", inner_mpi_dispatch(mark));
    json_put_string(request, "host", words[0]);
    json_put_string(request, "command", buf_text(&command));
    buf_putc(request, '}');
    buf_free(&command);
}

/* Returns the exit code. */
static int print_reply(const buf_t *text) {
    err_t ignored;
    cJSON *reply = json_parse(text->data, text->len, &ignored);
    say(stderr, "%s", json_get_string(reply, "errors", ""));
    int code = (int)json_get_long(reply, "exit_code", EXIT_FAILED);
    cJSON_Delete(reply);
    return code;
}

int command_remote(const options_t *options) {
    err_t err;
    const char *socket = getenv("TASKFARM_STATE");
    const char *mark = getenv(MARK_VARIABLE);
    if (!socket || !mark) {
        err_set(&err, "'taskfarm remote' works inside a task whose ranks span hosts");
        return complain(EXIT_USAGE, &err);
    }

    buf_t request = {0}, reply = {0};
    make_request(options->words.items, strtol(mark, NULL, 10), &request);
    int rc = state_call(socket, &request, &reply, &err);
    int code = rc < 0 ? complain(EXIT_FAILED, &err) : print_reply(&reply);
    buf_free(&request);
    buf_free(&reply);
    return code;
}
