/* The list of what a calculation has read. It is stored beside the result, whose key says only what
 * the calculation was told. The result is stale once an item of the list is no longer as it was.
 *
 * An item is a line of fields between tabs: its kind, name, hash and stamp, and for a listing the
 * names that were found. Lists are stored, so that form must not change.
 */
#ifndef TASKFARM_IDENTITY_READS_H
#define TASKFARM_IDENTITY_READS_H

#include "identity/contents.h"

typedef enum {
    READ_FILE,     /* seen by watching; its hash is that of contents_look */
    READ_CONTENTS, /* named by the project; its hash is that of contents_hash */
    READ_NEARBY,   /* a file of the project's directory, for a task that could not be watched */
    READ_LISTING,  /* the files of a directory; its name is DIRECTORY, a slash and a glob */
    READ_VARIABLE,
    READ_STATE,     /* the shared map, while that had the entries that the project gives it */
    READ_CONTINUED, /* the command that went on from a checkpoint, which the key lacks */

    READ_LIVE_STATE, /* the map as the run had changed it, so the result holds for its model only */
    READ_OWN_ID,     /* its id or its seed, which its key lacks, so it holds for its task only */
    READ_GAVE_UP,    /* it has not finished its work, so that holds for its task only too */

    READ_INCLUDES, /* all of another list, whose id is the name */
    READ_SAMPLED,  /* whatever any task of this program was seen to read in this study */
    READ_UNKNOWN,  /* whatever the studies that use the result are seen to read */
    READ_WRITTEN,  /* a file that a task wrote, and which therefore is no input in this study */
    READ_CLASH, /* a file that tasks have shared (study/clashes.h), so none of their results holds
                 */

    /* These are messages from the worker, and no part of a stored list. */
    READ_RECENT,      /* a READ_FILE that was written after the run began */
    READ_UNSEEN,      /* it could not be watched, or not wholly; the name, if any, says why */
    READ_ELSEWHERE,   /* it ran on another host than rank 0 */
    READ_OWN_WRITING, /* a file that it wrote and then read, where other tasks can reach it */
    READ_KINDS
} read_kind_t;

typedef struct {
    read_kind_t kind;
    const char *name; /* of a file, as inputs.h has it; may be NULL for "" */
    file_state_t state;
    strings_t found; /* the names of a listing, sorted; or where on the PATH a program was */
} read_t;

void reads_add(buf_t *list, const read_t *item);
/* The item lasts for the call. Lines that are no items are passed over. */
typedef void read_fn(void *context, const read_t *item);
void reads_each(const char *list, read_fn *visit, void *context);

#endif
