#include "study/reuse.h"

#include <limits.h>
#include <stdlib.h>

/* More buckets shorten the search when very much work is in flight. Two bytes of a key pick one. */
enum { BUCKETS = 1 << 14 };

static bool has_older_study_to_reuse(const study_t *study) {
    long oldest = study->reuse_from ? study->reuse_from : 1;
    return oldest < study->id;
}

void reuse_init(reuse_t *reuse, const totals_t *totals) {
    *reuse = (reuse_t){
        .totals = totals,
        .seeks_tasks =
            has_older_study_to_reuse(&totals->study) || search_may_repeat(totals->project),
        .leaders = xcalloc(BUCKETS, sizeof(reuse_bucket_t)),
    };
    STAILQ_INIT(&reuse->asking);
}

void reuse_clear(reuse_t *reuse) {
    free(reuse->leaders);
}

static bool is_sought(const reuse_t *reuse, const work_t *work) {
    if (work->kind == WORK_TASK)
        return reuse->seeks_tasks && work_calculator(work)->reuse;
    /* A list is always looked for, since the study's own may be there from an earlier run. */
    return work->kind == WORK_LIST;
}

static reuse_bucket_t *bucket_for(const reuse_t *reuse, hash_t key) {
    int prefix = key.bytes[0] << CHAR_BIT | key.bytes[1];
    return &reuse->leaders[prefix % BUCKETS];
}

static work_t *find_leader(const reuse_bucket_t *bucket, hash_t key) {
    work_t *leader;
    LIST_FOREACH (leader, bucket, leader_link) {
        if (hash_equal(leader->key, key))
            return leader;
    }
    return NULL;
}

static void ask_store(reuse_t *reuse, work_t *leader) {
    STAILQ_INSERT_TAIL(&reuse->asking, leader, link);
    reuse->asking_count++;

    const study_t *study = &reuse->totals->study;
    long oldest_study = work_calculator(leader)->reuse ? study->reuse_from : study->id;
    store_lookup(reuse->totals->store, leader->key, leader->kind == WORK_LIST, oldest_study,
                 leader);
}

bool reuse_seek(reuse_t *reuse, work_t *work) {
    if (!is_sought(reuse, work))
        return false;

    reuse_bucket_t *bucket = bucket_for(reuse, work->key);
    work_t *leader = find_leader(bucket, work->key);
    if (leader) {
        STAILQ_INSERT_HEAD(&leader->followers, work, link);
    } else {
        LIST_INSERT_HEAD(bucket, work, leader_link);
        ask_store(reuse, work);
    }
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
}
