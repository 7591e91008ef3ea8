/* Private to the runner: its slots and their processes. */
#ifndef TASKFARM_CALC_PRIVATE_H
#define TASKFARM_CALC_PRIVATE_H

#include <sys/stat.h>

#include "calc/output/output.h"
#include "calc/runner.h"

enum { STREAM_OUT, STREAM_ERR, STREAMS };

typedef struct {
    pid_t pid; /* 0 if it is not running */
    long owner;
    double born;           /* on the clock of /proc */
    int in, from[STREAMS]; /* our ends of its pipes */
    int held[STREAMS];     /* its ends, held open so that only its exit wakes us */
    char *dir;
    bool clean; /* the directory is there, and empty */
    double answered;
    bool served; /* a persistent calculator has answered */
} child_t;

typedef struct {
    runner_t *runner;
    int index;
    char *home, *task_file, *positions_file;
    child_t *children; /* one for ordinary programs, then one per scan for persistent ones */

    task_t *task; /* the rest belongs to the attempt */
    child_t *child;
    result_t result;
    output_t output;
    buf_t tails[STREAMS], line, output_name;
    int logs[STREAMS], tickets[STREAMS + 1];
    size_t sent;
    struct stat old_output;
    double began, active, kill_at, cpu_checked;
    unsigned long long cpu;
    bool killed, untidy;
    bool lingering; /* the child has ended on SIGTERM, and the rest of its group has its grace */
    int status;     /* the child's, meanwhile */
} slot_t;

typedef struct {
    char *name, *path;
} executable_t;

typedef struct {
    const char *path;
    uint64_t seen;
    double rest_until;
} stamp_t;

struct runner {
    runner_config_t config;
    slot_t *slots;
    int busy, children_per_slot, null_fd;
    int active_rank, active_size, iteration;
    long owners;
    strings_t env;
    executable_t *executables;
    stamp_t *stamps;
    size_t executable_count, stamp_count, elder_count;
    pid_t *elders;
    double sweep_at, swept; /* sweep_at is 0 if no sweep is due */
};

void slot_start(slot_t *slot, task_t *task);
void slot_watch(slot_t *slot, waitset_t *set);
void slot_step(slot_t *slot, const waitset_t *set);
void slot_exited(slot_t *slot, int status);
/* Whether the exit must wait for the child's group, as when it was a shell. */
bool slot_lingers(slot_t *slot, int status);
void slot_kill(slot_t *slot);
void child_close(child_t *child);
void runner_sweep(runner_t *runner);

/* Whether the program's files are what they were when the run began. */
int launch_check_files(runner_t *runner, const program_t *program, err_t *err);
/* Makes the directory and the inputs, and starts the slot's child. */
int launch(slot_t *slot, err_t *err);
const char *launch_dir(const slot_t *slot);
/* Leaves the child's directory empty, or gone. */
void launch_tidy(child_t *child, bool reuse);

#endif
