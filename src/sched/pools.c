#include "sched/pools.h"

#include <math.h>
#include <stdlib.h>

#include "util/buf.h"
#include "util/mem.h"

/* Shares of memory are fractions, whose sum may exceed the whole by its rounding. */
static const double SPARE_BYTES = 1;

typedef enum {
    VIEW_NOW,
    VIEW_IDLE,     /* as if no job were running */
    VIEW_AT_START, /* likewise, and no worker had gone */
} view_t;

static stock_t whole_stock(const pool_t *pool) {
    return (stock_t){pool->spec.cores, pool->spec.gpu_count, pool->spec.memory};
}

pools_t *pools_create(const packing_t *packing, int workers) {
    pools_t *pools = xcalloc(1, sizeof *pools);
    *pools = (pools_t){.packing = *packing, .count = packing->pool_count, .epoch = 1};
    pools->items = xcalloc((size_t)pools->count, sizeof *pools->items);
    int *first_on_host = xcalloc((size_t)workers, sizeof(int)); /* plus one */
    for (int i = 0; i < pools->count; i++) {
        pool_t *pool = &pools->items[i];
        *pool = (pool_t){.spec = packing->pools[i], .next_on_host = i};
        pool->free = whole_stock(pool);
        pool->core_holders = xcalloc((size_t)pool->spec.cores, sizeof(long));
        pool->gpu_holders = xcalloc((size_t)pool->spec.gpu_count, sizeof(long));

        int *first = &first_on_host[pool->spec.host];
        if (*first == 0)
            *first = i + 1;
        pool->next_on_host = pools->items[*first - 1].next_on_host;
        pools->items[*first - 1].next_on_host = i;
    }
    free(first_on_host);
    return pools;
}

void pools_destroy(pools_t *pools) {
    if (!pools)
        return;
    for (int i = 0; i < pools->count; i++) {
        free(pools->items[i].core_holders);
        free(pools->items[i].gpu_holders);
        free(pools->items[i].workers);
    }
    free(pools->items);
    free(pools);
}

void pools_add_worker(pools_t *pools, int worker) {
    pool_t *pool = &pools->items[pools->packing.pool_of[worker]];
    if (pool->worker_count == 0) {
        pools->cores += pool->spec.cores;
        pools->free_cores += pool->free.cores;
    }
    pool->workers = xrealloc(pool->workers, ((size_t)pool->worker_count + 1) * sizeof(int));
    pool->workers[pool->worker_count++] = worker;
    pool->was_active = true;
    pools->epoch++;
}

void pools_remove_worker(pools_t *pools, int worker) {
    pool_t *pool = &pools->items[pools->packing.pool_of[worker]];
    pool->worker_count--;
    for (int i = 0; i < pool->worker_count; i++)
        if (pool->workers[i] == worker)
            pool->workers[i] = pool->workers[pool->worker_count];
    if (pool->worker_count == 0) {
        pools->cores -= pool->spec.cores;
        pools->free_cores -= pool->free.cores;
    }
    pools->epoch++;
}

/* What fits. */

static stock_t stock_for(const needs_t *needs, int ranks) {
    double part = (double)ranks / needs->ranks;
    int gpus = (int)(((long)needs->gpus * ranks + needs->ranks - 1) / needs->ranks);
    return (stock_t){needs->cores * ranks, gpus, needs->memory * part};
}

/* How many of the job's ranks the stock would do for; not rounded down. */
static double ranks_worth(stock_t stock, const needs_t *needs) {
    double ranks = (double)stock.cores / needs->cores;
    if (needs->gpus > 0)
        ranks = fmin(ranks, (double)stock.gpus * needs->ranks / needs->gpus);
    if (needs->memory > 0)
        ranks = fmin(ranks, (stock.memory + SPARE_BYTES) * needs->ranks / needs->memory);
    return ranks;
}

/* How many ranks fit into a pool, for a job whose worker is in the pool `lead`. */
static int ranks_in(const pools_t *pools, int index, int lead, const needs_t *needs, view_t view) {
    const pool_t *pool = &pools->items[index];
    bool is_there = view == VIEW_AT_START ? pool->was_active : pool->worker_count > 0;
    bool is_hidden = needs->gpus > 0 && pool->spec.hides_gpus && index != lead;
    if (!is_there || is_hidden || (view == VIEW_NOW && pool->reserved))
        return 0;
    return (int)fmin(needs->ranks,
                     ranks_worth(view == VIEW_NOW ? pool->free : whole_stock(pool), needs));
}

static bool holds(const pools_t *pools, const needs_t *needs, int lead, bool spanning,
                  view_t view) {
    long ranks = ranks_in(pools, lead, lead, needs, view);
    if (ranks == 0)
        return false;
    for (int i = lead; ranks < needs->ranks;) {
        i = spanning ? (i + 1) % pools->count : pools->items[i].next_on_host;
        if (i == lead)
            return false;
        ranks += ranks_in(pools, i, lead, needs, view);
    }
    return true;
}

static bool any_holds(const pools_t *pools, const needs_t *needs, bool spanning, view_t view) {
    for (int lead = 0; lead < pools->count; lead++)
        if (holds(pools, needs, lead, spanning, view))
            return true;
    return false;
}

fit_kind_t pools_judge(const pools_t *pools, const needs_t *needs) {
    if (any_holds(pools, needs, false, VIEW_IDLE))
        return FIT_ONE_HOST;
    if (any_holds(pools, needs, true, VIEW_IDLE))
        return FIT_SPANNING;
    return any_holds(pools, needs, true, VIEW_AT_START) ? FIT_NO_LONGER : FIT_NEVER;
}

void pools_measure(const pools_t *pools, job_t *job) {
    if (job->measured_attempt == job->attempt && job->measured_epoch == pools->epoch)
        return;
    job->measured_attempt = job->attempt;
    job->measured_epoch = pools->epoch;
    job->fit =
        pools->packing.measure(job, &job->needs) ? pools_judge(pools, &job->needs) : FIT_NEVER;
}

bool pools_could_hold(const pools_t *pools, const job_t *job, int pool) {
    return holds(pools, &job->needs, pool, job->fit == FIT_SPANNING, VIEW_IDLE);
}

bool pools_can_hold(const pools_t *pools, const job_t *job, int pool) {
    return holds(pools, &job->needs, pool, job->fit == FIT_SPANNING, VIEW_NOW);
}

/* Taking and giving back. */

/* Passes the first `count` items that `from` holds to `to`. */
static void pass_on(long *holders, int count, long from, long to) {
    for (int i = 0; count > 0; i++) {
        if (holders[i] == from) {
            holders[i] = to;
            count--;
        }
    }
}

static void book(pools_t *pools, const job_t *job, const share_t *share, bool taking) {
    pool_t *pool = &pools->items[share->pool];
    stock_t stock = stock_for(&job->needs, share->ranks);
    int sign = taking ? -1 : 1;
    pool->free.cores += sign * stock.cores;
    pool->free.gpus += sign * stock.gpus;
    pool->free.memory += sign * stock.memory;
    if (pool->worker_count > 0)
        pools->free_cores += (long)sign * stock.cores;

    long from = taking ? 0 : job->dispatch;
    long to = taking ? job->dispatch : 0;
    pass_on(pool->core_holders, stock.cores, from, to);
    pass_on(pool->gpu_holders, stock.gpus, from, to);
}

/* Takes what the pools of one host have, from `first` on. Returns how many ranks are left over. */
static int take_on_host(pools_t *pools, job_t *job, int first, int wanted) {
    holding_t *holding = &job->holding;
    int lead = pools->packing.pool_of[job->worker];
    int index = first;
    do {
        const pool_t *pool = &pools->items[index];
        int ranks = (int)fmin(wanted, ranks_in(pools, index, lead, &job->needs, VIEW_NOW));
        if (ranks > 0) {
            share_t share = {index, pool->spec.host, index == lead ? job->worker : pool->workers[0],
                             ranks};
            holding->shares = xgrow(holding->shares, (size_t)holding->share_count, sizeof share);
            holding->shares[holding->share_count++] = share;
            book(pools, job, &share, true);
            wanted -= ranks;
        }
        index = pool->next_on_host;
    } while (wanted > 0 && index != first);
    return wanted;
}

static int roomiest(const pools_t *pools, const job_t *job) {
    int lead = pools->packing.pool_of[job->worker];
    int best = 0, most = 0;
    for (int i = 0; i < pools->count; i++) {
        int ranks = ranks_in(pools, i, lead, &job->needs, VIEW_NOW);
        if (ranks > most) {
            most = ranks;
            best = i;
        }
    }
    return best;
}

void pools_take(pools_t *pools, job_t *job) {
    int wanted = take_on_host(pools, job, pools->packing.pool_of[job->worker], job->needs.ranks);
    while (wanted > 0)
        wanted = take_on_host(pools, job, roomiest(pools, job), wanted);
}

void pools_give_back(pools_t *pools, job_t *job) {
    for (int i = 0; i < job->holding.share_count; i++)
        book(pools, job, &job->holding.shares[i], false);
    free(job->holding.shares);
    job->holding.shares = NULL;
    job->holding.share_count = 0;
}

/* Reserving. A reserved pool only gains room, so it stays the choice, or a better one takes over.
 */

/* Of the pools that are not reserved; -1 if none can help. */
static int nearest_to_room(const pools_t *pools, const job_t *job) {
    int best = -1;
    double most = -1;
    for (int i = 0; i < pools->count; i++) {
        const pool_t *pool = &pools->items[i];
        double worth = ranks_worth(pool->free, &job->needs);
        if (!pool->reserved && worth > most && pools_could_hold(pools, job, i)) {
            most = worth;
            best = i;
        }
    }
    return best;
}

void pools_reserve(pools_t *pools, const job_t *job) {
    int lead = nearest_to_room(pools, job);
    long ranks = 0;
    for (int i = lead; i >= 0 && ranks < job->needs.ranks;) {
        pools->items[i].reserved = true;
        ranks += ranks_in(pools, i, lead, &job->needs, VIEW_IDLE);
        i = job->fit == FIT_SPANNING ? nearest_to_room(pools, job) : pools->items[i].next_on_host;
    }
}

void pools_unreserve(pools_t *pools) {
    for (int i = 0; i < pools->count; i++)
        pools->items[i].reserved = false;
}

static void list_held(const long *holders, const int *numbers, int count, long dispatch,
                      buf_t *list) {
    for (int i = 0; numbers && i < count; i++)
        if (holders[i] == dispatch)
            buf_printf(list, "%s%d", list->len ? "," : "", numbers[i]);
}

grant_t pools_grant(const pools_t *pools, const job_t *job, int host) {
    buf_t cpus = {0}, gpus = {0};
    bool has_gpus = false;
    for (int i = 0; i < job->holding.share_count; i++) {
        const pool_t *pool = &pools->items[job->holding.shares[i].pool];
        if (pool->spec.host != host)
            continue;
        list_held(pool->core_holders, pool->spec.cpus, pool->spec.cores, job->dispatch, &cpus);
        list_held(pool->gpu_holders, pool->spec.gpus, pool->spec.gpu_count, job->dispatch, &gpus);
        if (pool->spec.gpu_count > 0)
            has_gpus = true;
    }
    return (grant_t){.cpus = cpus.len ? buf_take(&cpus) : NULL,
                     .gpus = has_gpus ? buf_take(&gpus) : NULL};
}
