/* Messages between rank 0 and the workers: lines, each a JSON object with a "type". A line of type
 * "task" is followed by the task's own JSON on the next.
 *
 *   to a worker:  start {study}, place {active_rank, active_size, iteration},
 *                 task {dispatch, step, list, last_error}, stop, kill, state {ticket, ...}, quit,
 * finalize to rank 0:    beat, result {dispatch, end, ...}, signal {number}, state {ticket,
 * request}, trouble {error}, bye
 */
#ifndef TASKFARM_COMM_PROTOCOL_H
#define TASKFARM_COMM_PROTOCOL_H

#include "data/json.h"

/* Appends `{"type":"TYPE"`, to which members can be added. */
void message_begin(buf_t *out, const char *type);
void message_end(buf_t *out);
/* A line without members. */
void message_plain(buf_t *out, const char *type);

typedef struct {
    const char *type;
    const cJSON *json;
    const char *line, *body; /* `body` is a task's JSON */
    size_t line_size, body_size;
} message_t;

/* Calls `visit` on each line; one that is malformed is passed over. */
void message_each(const buf_t *bytes, void (*visit)(void *context, const message_t *message),
                  void *context);

#endif
