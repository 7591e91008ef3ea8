/* The real scheduler on a simulated transport, and the shared map at two sizes. */
#include "sched/sched.h"

#include <stdlib.h>

#include "state/stateops.h"
#include "util/clock.h"

enum { TASKS = 5000000, OPERATIONS = 500000, MAP_BYTES = 16 << 20 };

/* Results come back in the order of sending, and the clock ticks four times a simulated second. */
static double seconds_per_task(int slots) {
    sched_t *s = sched_create(&(sched_config_t){
        .workers = slots, .kinds = 1, .max_errors = 5, .silence = 60, .deadline = 1e30});
    job_t *jobs = xcalloc((size_t)slots, sizeof *jobs);
    action_t action;
    for (int i = 0; i < slots; i++) {
        sched_join(s, i, 1, i / 64, false);
        sched_add(s, &jobs[i], false);
    }
    while (sched_next(s, &action))
        continue;
    double began = clock_now();
    for (long done = 0; done < TASKS; done++) {
        job_t *job = &jobs[done % slots];
        sched_heard(s, job->worker);
        sched_result(s, sched_find(s, job->worker, job->dispatch), RESULT_OK, 1);
        while (sched_next(s, &action))
            if (action.kind == ACTION_FINISH && sched_demand(s) > 0)
                sched_add(s, action.job, false);
        if (done % (slots / 4) == 0)
            sched_listen(s, 0.25);
    }
    double seconds = (clock_now() - began) / TASKS;
    sched_destroy(s);
    free(jobs);
    return seconds;
}

static double operations_per_second(int entries) {
    if (entries < 1)
        abort();
    void *block = xcalloc(1, MAP_BYTES);
    stateops_host_t host = {.map = statemap_open(block, MAP_BYTES, true)};
    buf_t text = {0};
    err_t err;
    double began = 0;
    for (long i = 0; i < entries + OPERATIONS; i++) {
        if (i == entries)
            began = clock_now();
        buf_cut(&text, 0);
        buf_printf(&text, "[{\"op\":\"%s\",\"key\":\"counts.k%ld\"}]",
                   i < entries || i % 2 ? "incr" : "get", i * 7919 % entries);
        cJSON *request = json_parse(text.data, text.len, &err);
        buf_cut(&text, 0);
        stateops_execute(&host, request, &text);
        if (strstr(text.data, "error"))
            abort();
        cJSON_Delete(request);
    }
    double rate = OPERATIONS / (clock_now() - began);
    statemap_close(host.map);
    buf_free(&text);
    free(block);
    return rate;
}

int main(void) {
    double base = seconds_per_task(100);
    for (int slots = 100; slots <= 100000; slots *= 10) {
        double seconds = slots == 100 ? base : seconds_per_task(slots);
        printf("scheduler, %6d slots: %.0f ns a task, %.2f x\n", slots, 1e9 * seconds,
               seconds / base);
    }
    double few = operations_per_second(10), many = operations_per_second(100000);
    printf("shared map: %.0f operations a second with 10 entries, %.0f with 100,000: %.2f x\n", few,
           many, few / many);
    return 0;
}
