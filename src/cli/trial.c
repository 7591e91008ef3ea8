#include "cli/trial.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cli/cli.h"
#include "identity/privacy.h"
#include "state/stateops.h"
#include "store/ownership.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/signals.h"
#include "worker/placement.h"

/* The longest wait between two looks at the runner, if nothing wakes the loop. */
enum { LONGEST_WAIT_SECONDS = 1 };

static void on_finished(void *context, task_t *task, result_t *result, task_end_t end) {
    trial_t *trial = context;
    trial->result = *result;
    trial->interrupted = end == END_KILLED;
    task_destroy(task);
}

static void on_distrust(void *context, const distrust_t *results) {
    (void)context;
    say(stderr, "taskfarm: warning: %s\n", results->reason);
}

/* The read-only `farm` map, as the first task of a run sees it. */
static void describe_farm(void *context, bool workers, buf_t *out) {
    (void)context;
    (void)workers;
    buf_puts(out, "{\"started\":1,\"succeeded\":0,\"failed\":0,\"best\":null,\"best_model\":null,"
                  "\"stop\":false}");
}

static void serve_state(void *context, long ticket, const buf_t *text) {
    trial_t *trial = context;
    err_t ignored;
    cJSON *request = json_parse(buf_text(text), text->len, &ignored);

    stateops_host_t host = {.map = trial->map, .farm = describe_farm};
    buf_t reply = {0};
    buf_putc(&reply, '{');
    stateops_execute(&host, request, &reply);
    buf_putc(&reply, '}');
    state_server_reply(trial->server, ticket, reply.data, reply.len);

    cJSON_Delete(request);
    buf_free(&reply);
}

/* Makes the shared map, with the project's first entries. */
static int open_map(trial_t *trial, err_t *err) {
    const project_t *project = trial->project;
    trial->map_memory = xcalloc(1, project->limits.state_size);
    trial->map = statemap_open(trial->map_memory, project->limits.state_size, true);

    cJSON *entries = json_parse(project->state, strlen(project->state), err);
    int rc = 0;
    JSON_EACH (entry, entries) {
        rc = statemap_set(trial->map, entry->string, entry, err);
        if (rc < 0)
            break;
    }
    statemap_commit(trial->map, NULL, NULL);
    cJSON_Delete(entries);
    return rc;
}

int trial_open(trial_t *trial, const project_t *project, const char *out_dir, const char *root,
               trial_kind_t kind, err_t *err) {
    *trial = (trial_t){.project = project, .root = xstrdup(root)};
    trial->home = path_join(trial->root, "0");
    trial->task_dir = path_join(trial->home, "task");
    privacy_protect(project, out_dir);
    if (ownership_claim(out_dir, err) < 0)
        return -1;
    fs_remove(trial->root);
    /* The runner would make it for this user alone, as a scratch directory. */
    if (dir_make(trial->root, err) < 0)
        return -1;

    signals_block();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (placement_devices(project, (duty_t){.slots = 1, .gpu_neighbours = 1}, &trial->devices,
                          err) < 0)
        return -1;
    if (open_map(trial, err) < 0)
        return -1;

    trial->socket = xprintf("taskfarm.try.%d.%.0f", (int)getpid(), clock_wall());
    trial->server = state_server_create(trial->socket, serve_state, trial, err);
    if (!trial->server)
        return -1;

    runner_config_t config = {
        .dirs = {.project = project, .out_dir = trial->root},
        .scratch = trial->root,
        .state_socket = trial->socket,
        .slots = 1,
        .devices = trial->devices.items,
        .on_first_host = true,
        .trial = true,
        .is_unwatched = kind == TRIAL_PLAIN,
        .finished = on_finished,
        .distrust = on_distrust,
        .context = trial,
    };
    trial->runner = runner_create(&config);
    return 0;
}

void trial_close(trial_t *trial) {
    runner_destroy(trial->runner);
    state_server_destroy(trial->server);
    if (trial->map)
        statemap_close(trial->map);
    free(trial->map_memory);
    free(trial->socket);
    strings_free(&trial->devices);
    result_clear(&trial->result);
    free(trial->root);
    free(trial->home);
    free(trial->task_dir);
}

void trial_run(trial_t *trial, task_t *task) {
    waitset_t set = {0};
    int signals = signals_open();
    result_clear(&trial->result);

    runner_start(trial->runner, task);
    while (runner_busy(trial->runner)) {
        waitset_reset(&set, clock_now() + LONGEST_WAIT_SECONDS);
        waitset_add(&set, signals, POLLIN);
        runner_watch(trial->runner, &set);
        state_server_watch(trial->server, &set);
        waitset_wait(&set);

        int number = signals_next(signals);
        if (number != 0 && number != SIGCHLD)
            runner_kill(trial->runner);
        state_server_step(trial->server, &set);
        runner_step(trial->runner, &set, true);
    }

    fd_close(&signals);
    waitset_free(&set);
}

const char *trial_working_dir(const trial_t *trial, const program_t *program) {
    if (program->in_project)
        return trial->project->dir;
    if (program->persistent)
        return trial->home;
    return trial->task_dir;
}
