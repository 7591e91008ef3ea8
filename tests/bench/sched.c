/* The real scheduler on a simulated transport, and the shared map at two sizes. */
#include "sched/sched.h"

#include <stdlib.h>

#include "state/stateops.h"
#include "util/clock.h"

enum {
    TASKS = 5000000,
    FEWEST_SLOTS = 100,
    MOST_SLOTS = 100000,
    WORKERS_PER_HOST = 64,
    TICKS_PER_TASK = 4, /* each task takes one simulated second */

    OPERATIONS = 500000,
    FEW_ENTRIES = 10,
    MANY_ENTRIES = 100000,
    MAP_BYTES = 16 << 20,
    KEY_STRIDE = 7919, /* a prime, so that the keys come scattered and none is left out */
};

/* Returns a scheduler whose workers have one slot each, and run one of the jobs. */
static sched_t *create_busy_scheduler(int slots, job_t *jobs) {
    sched_config_t config = {
        .workers = slots,
        .kinds = 1,
        .max_errors = 5,
        .silence = 60,
        .deadline = 1e30,
    };
    sched_t *sched = sched_create(&config);
    for (int worker = 0; worker < slots; worker++) {
        sched_join(sched, worker, 1, worker / WORKERS_PER_HOST, false);
        sched_add(sched, &jobs[worker], false);
    }

    action_t action;
    while (sched_next(sched, &action))
        continue;
    return sched;
}

static void finish_and_add_again(sched_t *sched, const job_t *job) {
    sched_heard(sched, job->worker);
    sched_result(sched, sched_find(sched, job->worker, job->dispatch), RESULT_OK, 1);

    action_t action;
    while (sched_next(sched, &action)) {
        if (action.kind == ACTION_FINISH && sched_demand(sched) > 0)
            sched_add(sched, action.job, false);
    }
}

/* Results come back in the order of sending. */
static double seconds_per_task(int slots) {
    job_t *jobs = xcalloc((size_t)slots, sizeof *jobs);
    sched_t *sched = create_busy_scheduler(slots, jobs);

    double began = clock_now();
    for (long done = 0; done < TASKS; done++) {
        finish_and_add_again(sched, &jobs[done % slots]);
        if (done % (slots / TICKS_PER_TASK) == 0)
            sched_listen(sched, 1.0 / TICKS_PER_TASK);
    }
    double seconds = (clock_now() - began) / TASKS;

    sched_destroy(sched);
    free(jobs);
    return seconds;
}

/* `text` is only there to keep its memory between calls. */
static void operate(stateops_host_t *host, const char *operation, long key, buf_t *text) {
    buf_cut(text, 0);
    buf_printf(text, "[{\"op\":\"%s\",\"key\":\"counts.k%ld\"}]", operation, key);
    err_t err;
    cJSON *request = json_parse(text->data, text->len, &err);

    buf_cut(text, 0);
    stateops_execute(host, request, text);
    if (strstr(text->data, "error"))
        abort();
    cJSON_Delete(request);
}

/* Fills a map, and then reads and increments its entries in turn. */
static double operations_per_second(int entries) {
    if (entries < 1)
        abort();
    void *block = xcalloc(1, MAP_BYTES);
    stateops_host_t host = {.map = statemap_open(block, MAP_BYTES, true)};
    buf_t text = {0};
    for (long i = 0; i < entries; i++)
        operate(&host, "incr", i * KEY_STRIDE % entries, &text);

    double began = clock_now();
    for (long i = entries; i < entries + OPERATIONS; i++)
        operate(&host, i % 2 ? "incr" : "get", i * KEY_STRIDE % entries, &text);
    double rate = OPERATIONS / (clock_now() - began);

    statemap_close(host.map);
    buf_free(&text);
    free(block);
    return rate;
}

int main(void) {
    double base = seconds_per_task(FEWEST_SLOTS);
    for (int slots = FEWEST_SLOTS; slots <= MOST_SLOTS; slots *= 10) {
        double seconds = slots == FEWEST_SLOTS ? base : seconds_per_task(slots);
        printf("scheduler, %6d slots: %.0f ns a task, %.2f x\n", slots, 1e9 * seconds,
               seconds / base);
    }

    double few = operations_per_second(FEW_ENTRIES);
    double many = operations_per_second(MANY_ENTRIES);
    printf("shared map: %.0f operations a second with 10 entries, %.0f with 100,000: %.2f x\n", few,
           many, few / many);
    return 0;
}
