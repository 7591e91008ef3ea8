#include "worker/leader.h"

#include <math.h>
#include <stdlib.h>

#include "store/control.h"
#include "util/files.h"

/* Shorter gaps in the pulse are usual, and are not worth a look at the disk. */
static const double USUAL_GAP_SECONDS = 1;
static const double LEAST_PATIENCE_SECONDS = 5;

static double patience_of(const project_t *project) {
    return fmax(project->workers.silence, LEAST_PATIENCE_SECONDS);
}

double leader_longest_pause(const project_t *project) {
    return 1.5 * patience_of(project);
}

static bool is_marked_dead(const rank_t *rank) {
    char *marker = control_marker(rank->out_dir, comm_token(rank->comm), 0);
    bool marked = path_exists(marker);
    free(marker);
    return marked;
}

static void watch_status(leader_t *leader, const rank_t *rank, double interval) {
    cJSON *status = control_read_status(rank->out_dir);
    double stamp = json_get_number(status, "updated", 0);
    cJSON_Delete(status);
    bool changed = stamp != leader->status_stamp;
    bool first_look = leader->status_stamp == 0;
    leader->status_age = changed ? 0 : leader->status_age + interval;
    leader->status_moves |= changed && !first_look;
    leader->status_stamp = stamp;
}

leader_state_t leader_check(leader_t *leader, const rank_t *rank, double interval, bool working) {
    int64_t pulse = window_pulse(rank->state.window);
    if (pulse == leader->pulse)
        leader->quiet += interval;
    else
        *leader = (leader_t){.pulse = pulse};
    if (leader->quiet <= USUAL_GAP_SECONDS || comm_rank(rank->comm) == 0)
        return LEADER_HEARD;
    if (is_marked_dead(rank))
        return LEADER_DEAD;

    double patience = patience_of(rank->project);
    if (!working || leader->quiet < patience / 2)
        return LEADER_HEARD;
    watch_status(leader, rank, interval);
    /* By then rank 0's supervisor would have ended the job, if its host were alive. */
    if (leader->status_age > leader_longest_pause(rank->project))
        return LEADER_DEAD;
    return leader->quiet > patience && leader->status_moves ? LEADER_CUT_OFF : LEADER_HEARD;
}
