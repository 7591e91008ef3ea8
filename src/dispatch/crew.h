/* The workers as rank 0 leads them: it carries the scheduler's actions out to them, and their
 * results and deaths back to the scheduler. */
#ifndef TASKFARM_DISPATCH_CREW_H
#define TASKFARM_DISPATCH_CREW_H

#include "dispatch/contacts.h"
#include "dispatch/run.h"

typedef struct crew crew_t;

/* Borrows its arguments. */
crew_t *crew_create(run_t *run, contacts_t *contacts, const ending_t *ending);
void crew_destroy(crew_t *crew);

/* Carries out one action of the scheduler. */
void crew_act(crew_t *crew, const action_t *action);
/* Whether any job has been sent in this run. */
bool crew_has_worked(const crew_t *crew);

/* Takes the result out of the message. */
void crew_take_result(crew_t *crew, int rank, result_message_t *message);
/* Counts the failures of tasks that span hosts, once it is clear that no host is to blame. */
void crew_settle_doubts(crew_t *crew);
/* Warns if the tasks have used far more or less than they asked for. */
void crew_advise(const crew_t *crew);
void crew_hear_trouble(crew_t *crew, int rank, const trouble_message_t *message);
void crew_serve_state(crew_t *crew, int rank, const state_message_t *message);
/* Gives a rank up for dead. `why` follows "rank N on HOST". */
void crew_lose(crew_t *crew, int rank, const char *why);

#endif
