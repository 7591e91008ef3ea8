#include "study/reuse.h"

#include <limits.h>
#include <stdlib.h>

#include "data/ranges.h"

/* More buckets shorten the search when very much work is in flight. Two bytes of a key pick one. */
enum { BUCKETS = 1 << 14 };
/* With a million keys in the filter, one new key in eighty asks the store in vain. */
enum { SEEN_BYTES = 2 << 20, SEEN_PROBES = 2 };

static bool has_older_study_to_reuse(const study_t *study) {
    long oldest = study->reuse_from ? study->reuse_from : 1;
    return oldest < study->id;
}

static bool uses_all(const project_t *project) {
    for (int i = 0; i < project->scan_count; i++)
        if (!project->scans[i].calculator->uses.all)
            return false;
    return true;
}

void reuse_init(reuse_t *reuse, const totals_t *totals) {
    const study_t *study = &totals->study;
    bool has_older = has_older_study_to_reuse(study);
    *reuse = (reuse_t){
        .totals = totals,
        .seeks_tasks =
            has_older || search_may_repeat(totals->project) || !uses_all(totals->project),
        .leaders = xcalloc(BUCKETS, sizeof(reuse_bucket_t)),
    };
    STAILQ_INIT(&reuse->asking);
    bool is_first_run = study->tally.tasks_ok == 0 && study->tally.tasks_failed == 0;
    if (!uses_all(totals->project) && !has_older && is_first_run)
        reuse->seen = xcalloc(SEEN_BYTES, 1);
}

void reuse_clear(reuse_t *reuse) {
    free(reuse->leaders);
    free(reuse->seen);
}

static bool is_sought(const reuse_t *reuse, const work_t *work) {
    if (work->kind == WORK_TASK)
        return reuse->seeks_tasks && work_calculator(work)->reuse;
    /* A list is always looked for, since the study's own may be there from an earlier run. */
    return work->kind == WORK_LIST || !work_program(work)->uses.all;
}

/* Notes the key. Returns false if it is sure that the store does not have it. */
static bool may_be_stored(reuse_t *reuse, const work_t *work) {
    if (work->kind != WORK_TASK || !reuse->seen)
        return work->kind != WORK_STEP;

    uint32_t probes[SEEN_PROBES];
    memcpy(probes, &work->key, sizeof probes);
    bool seen = true;
    for (int i = 0; i < SEEN_PROBES; i++) {
        unsigned char *byte = &reuse->seen[probes[i] / CHAR_BIT % SEEN_BYTES];
        unsigned bit = 1U << (probes[i] % CHAR_BIT);
        if (!(*byte & bit))
            seen = false;
        *byte |= bit;
    }
    return seen;
}

static reuse_bucket_t *bucket_for(const reuse_t *reuse, hash_t key) {
    int prefix = key.bytes[0] << CHAR_BIT | key.bytes[1];
    return &reuse->leaders[prefix % BUCKETS];
}

static bool is_rerun(const reuse_t *reuse, const work_t *work) {
    return work->kind != WORK_STEP &&
           ranges_have(reuse->totals->rerun.data, work->node->id.at[LEVEL_MODEL]);
}

/* Work that is to run again does not follow work that may be given a stored result. */
static work_t *find_leader(const reuse_t *reuse, const reuse_bucket_t *bucket, const work_t *work) {
    work_t *leader;
    LIST_FOREACH (leader, bucket, leader_link) {
        if (hash_equal(leader->key, work->key) && is_rerun(reuse, leader) == is_rerun(reuse, work))
            return leader;
    }
    return NULL;
}

static void ask_store(reuse_t *reuse, work_t *leader) {
    STAILQ_INSERT_TAIL(&reuse->asking, leader, link);
    reuse->asking_count++;

    const study_t *study = &reuse->totals->study;
    long oldest_study = work_calculator(leader)->reuse ? study->reuse_from : study->id;
    bool is_text = leader->kind == WORK_LIST || work_keeps_printout(leader);
    store_lookup(reuse->totals->store, leader->key, is_text, oldest_study, leader);
}

bool reuse_seek(reuse_t *reuse, work_t *work) {
    if (!is_sought(reuse, work))
        return false;

    reuse_bucket_t *bucket = bucket_for(reuse, work->key);
    work_t *leader = find_leader(reuse, bucket, work);
    if (leader) {
        STAILQ_INSERT_TAIL(&leader->followers, work, link);
        reuse->following++;
        return true;
    }
    LIST_INSERT_HEAD(bucket, work, leader_link);
    if (!may_be_stored(reuse, work) || is_rerun(reuse, work))
        return false;
    ask_store(reuse, work);
    return true;
}

work_t *reuse_end_question(reuse_t *reuse) {
    reuse->asking_count--;
    return work_dequeue(&reuse->asking);
}

void reuse_resign(reuse_t *reuse, work_t *work, work_queue_t *followers) {
    if (is_sought(reuse, work))
        LIST_REMOVE(work, leader_link);
    work_move_queue(&work->followers, followers);
    const work_t *follower;
    STAILQ_FOREACH (follower, followers, link)
        reuse->following--;
}
