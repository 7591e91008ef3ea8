/* What a study has in files/, failed/ and work/, and which of that is taskfarm's to remove.
 *
 * Users work in these directories, so only what is listed goes: failed/STUDY/.ID has what a failed
 * task's directory held when it came there, and files/STUDY/.kept the files that tasks have made.
 * A line has a file's size, its time and its name. That of a kept file is the name which it had in
 * its task's directory, so the line also serves the links that later studies have to it. Another
 * line tells the name of the study's project, with which the names of its kept files begin. */
#ifndef TASKFARM_CALC_HOLDINGS_H
#define TASKFARM_CALC_HOLDINGS_H

#include <sys/stat.h>

#include "calc/dirs.h"
#include "util/buf.h"
#include "util/dict.h"

/* These make the lists, of a directory or a file that has just come. */
void holdings_note_failed(const char *dir);
void holdings_note_kept(const study_dirs_t *dirs, const char *path);

/* Set `out_dir` and `removes`, and zero the rest. */
typedef struct {
    const char *out_dir;
    bool removes;   /* or else it only counts */
    dict_t listed;  /* the lines of the lists */
    dict_t spared;  /* files that a kept study has a link to */
    dict_t inputs;  /* files that one reads */
    dict_t counted; /* so that a file with several links counts once */
    double bytes;
    strings_t left; /* the files that are not known to be taskfarm's */
    strings_t used; /* those that stay because they are inputs */
} holdings_t;

void holdings_clear(holdings_t *holdings);
/* Adds all that the study has to `bytes`. */
void holdings_count(holdings_t *holdings, long study);

/* To remove studies, call each of the following for all that it applies to, in this order. */

/* For a study that is kept. */
void holdings_spare(holdings_t *holdings, long study);
/* For a file or directory that such a study reads. */
void holdings_spare_input(holdings_t *holdings, const char *path);
/* For a study that is not, or has been removed before. */
void holdings_read_lists(holdings_t *holdings, long study);

/* A file that lies where a task's would. */
typedef struct {
    layout_entry_t place;
    task_id_t id;
    size_t prefix;    /* the length of the project's name before the id */
    const char *name; /* what follows the id */
    const struct stat *status;
} held_file_t;
/* Lists the name of such a study's project, and its unlisted files that the caller vouches for. */
void holdings_adopt(holdings_t *holdings, long study, const char *project,
                    bool (*is_of_task)(void *context, const held_file_t *file), void *context);

/* Adds what may go to `bytes`, and the rest to `left`. Take the latest study first, since its links
 * rest on the lists of earlier ones. */
void holdings_drop(holdings_t *holdings, long study);
/* The same for a directory that is wholly taskfarm's. */
void holdings_drop_directory(holdings_t *holdings, const char *dir);

#endif
