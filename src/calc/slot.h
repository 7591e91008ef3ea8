/* A slot takes one attempt at a time through its steps, each of which has a file of its own:
 *
 *   tracked.h   are the program's files unchanged?
 *   workdir.h   prepare the directory
 *   launch.h    start the process, with the variables of environment.h
 *   capture.h   log what it prints, while watchdog.h keeps the time
 *   verdict.h   make the result once it exits; or dialogue.h, once a persistent one answers
 *   slot_end.h  see whether it counts, and have save.h save its files
 */
#ifndef TASKFARM_CALC_SLOT_H
#define TASKFARM_CALC_SLOT_H

#include "calc/capture.h"
#include "calc/launch.h"
#include "calc/strays.h"
#include "calc/tracked.h"
#include "calc/verdict.h"
#include "calc/watchdog.h"

/* What the slots of one runner share. */
typedef struct {
    runner_config_t config;
    launcher_t launcher;
    tracked_t tracked;
    strays_t strays;
    int busy; /* slots that have a task */
} slot_shared_t;

typedef struct {
    slot_shared_t *shared;
    int index;
    char *home; /* holds the next two files, the logs and the children's directories */
    char *task_file, *positions_file;
    child_t *children; /* one for ordinary programs, then one per scan for persistent ones */

    /* The rest belongs to the attempt. */
    task_t *task;   /* NULL if the slot is free */
    child_t *child; /* NULL if the task needs no process */
    result_t result;
    double began;
    capture_t capture;
    long epoch; /* of tracked.h */
    verdict_t verdict;
    watchdog_t watchdog;
    int read_tickets[STREAMS], write_ticket; /* in the waitset */
    bool interrupted;                        /* by slot_kill */
    bool untidy;     /* the child left a process behind, so nothing is reused */
    int exit_status; /* the child's, while its group lingers */
} slot_t;

/* How many children each slot needs for this project. */
int slot_child_count(const project_t *project);
/* Borrows `children`, and sets them up. */
void slot_init(slot_t *slot, slot_shared_t *shared, int index, child_t *children);
void slot_clear(slot_t *slot);

/* Takes over the task. This and the next three may finish it. */
void slot_start(slot_t *slot, task_t *task);
void slot_step(slot_t *slot, const waitset_t *set);
/* Tells that one of the slot's children has been reaped. */
void slot_child_exited(slot_t *slot, child_t *child, int status);
/* Tells that some process has been reaped, which may have been the last of a lingering group. */
void slot_check_lingering(slot_t *slot);

/* Ends the attempt if it has timed out by `now`. */
void slot_check_deadline(slot_t *slot, double now);
/* Hears what a persistent calculator without a task has said. */
void slot_hear_idle_child(slot_t *slot, child_t *child);

void slot_watch(slot_t *slot, waitset_t *set);
/* Tells the attempt to end. It finishes later, with END_KILLED. */
void slot_kill(slot_t *slot);
/* Kills the attempt at once, and drops its task without a result. */
void slot_abandon(slot_t *slot);

#endif
