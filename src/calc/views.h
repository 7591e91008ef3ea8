/* The directories of `keep.files.CATEGORY.to`: links to the kept files of the study that ran last.
 *
 * Each study lists its own in files/STUDY/.to, so that they can be taken away and put back. */
#ifndef TASKFARM_CALC_VIEWS_H
#define TASKFARM_CALC_VIEWS_H

#include "calc/dirs.h"

/* Whether a path from the output directory stays in it, and clear of taskfarm's own files. */
bool views_allow(const char *path);

/* Lists a link at `path` to the file that is, or may come to be, at `kept`; and makes it if it is.
 */
void views_add(const study_dirs_t *dirs, const char *kept, const char *path);
/* Replaces the links of another study by those of this one. With `anew`, also this one's own, since
 * kept files have come or gone. */
void views_show(const study_dirs_t *dirs, bool anew);

#endif
