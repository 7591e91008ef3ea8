/* Sees which files a process and all its descendants use.
 *
 * Each watched process has a thread here, so that it never waits for the worker's loop. Watching
 * must not change what a program does. Where it would, or may have, the watcher kills the process,
 * and the slot starts it again unwatched.
 */
#ifndef TASKFARM_CALC_WATCH_WATCHER_H
#define TASKFARM_CALC_WATCH_WATCHER_H

#include <stdbool.h>
#include <stdint.h>

typedef struct watcher watcher_t;

typedef struct {
    const char *path;  /* absolute, and as the process spelled it, outside the scratch directory */
    uint64_t outline;  /* of contents.h, when it was opened; 0 if it was not there */
    double changed_at; /* likewise */
    bool was_there;    /* when it was first used */
    bool is_directory, executed, written;
    bool may_be_written; /* only its outline can tell */
    bool is_read_back;   /* after it was written anew, and not just added to */
} sighting_t;

typedef struct {
    const char *obstacle; /* why the process was killed; or NULL */
    const char *gap;      /* why some of what it reads is not seen; or NULL */
    bool was_interrupted; /* a signal may have failed a call that was held */
    long calls;
} watch_report_t;

/* Files below `scratch` count only as far as links lead out of it.
 * NULL if this host cannot watch, with the reason; or for want of resources, without one. */
watcher_t *watcher_create(const char *scratch, const char **reason);
/* For spawn_t's `before_exec`. */
void watcher_enter(void *watcher);
/* Lets go of the process, which must have ended or been killed. What was seen stays. */
void watcher_stop(watcher_t *watcher);
void watcher_destroy(watcher_t *watcher);

watch_report_t watcher_report(watcher_t *watcher);
/* Whether there are sightings that have not been settled. It is cheap. */
bool watcher_has_news(watcher_t *watcher);
/* Visits those. With `settle`, a file is visited again only if it is used in a new way or state. */
typedef void sighting_fn(void *context, const sighting_t *sighting);
void watcher_each(watcher_t *watcher, bool settle, sighting_fn *visit, void *context);

#endif
