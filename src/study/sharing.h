/* What one calculation gives to the tasks that are equal to it, each of which reads it its own way.
 */
#ifndef TASKFARM_STUDY_SHARING_H
#define TASKFARM_STUDY_SHARING_H

#include "project/reading.h"
#include "study/work.h"

/* Gives a task's reading, for the caller to clear. Returns whether it reads anything. A scan's node
 * stands for its tasks if they all read alike. */
bool sharing_wish(const tree_t *tree, const node_t *node, reading_t *reading);
/* Gives a leader its result from a stored printout. Returns false, and changes nothing, unless that
 * serves the followers as well. */
bool sharing_take_printout(work_t *leader, const char *printout);
/* Gives a follower its result from that of its leader. Returns false if it has to run itself. */
bool sharing_pass_on(const work_t *leader, work_t *follower);

#endif
