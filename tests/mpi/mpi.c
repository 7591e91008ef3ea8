/* The harness itself, and messages, the window and the shared map on several ranks. */
#include <check.h>
#include <signal.h>
#include <stdlib.h>

#include "comm/private.h"
#include "ranks.h"
#include "state/state.h"
#include "util/clock.h"
#include "util/text.h"

enum { INCREMENTS = 10000, IN_FLIGHT = 50 };

static void helpers(MPI_Comm comm) {
    int size;
    MPI_Comm_size(comm, &size);
    RANKS_ASSERT_SAME(comm, size);
    RANKS_ASSERT_EACH(comm, size + ranks_rank(comm), 3, 4, 5);
    ranks_print(comm, "%c", 'a' + ranks_rank(comm));
}

static void fails_on_rank_2(MPI_Comm comm) {
    RANKS_ASSERT(ranks_rank(comm) != 2);
    MPI_Barrier(comm);
}

static void differs_from_rank_1(MPI_Comm comm) {
    RANKS_ASSERT_SAME(comm, ranks_rank(comm));
}

static void dies_on_rank_1(MPI_Comm comm) {
    if (ranks_rank(comm) == 1)
        raise(SIGKILL);
    MPI_Barrier(comm);
}

static int receive(comm_t *c, buf_t *message) {
    waitset_t set = {0};
    int from;
    while ((from = comm_receive(c, message)) < 0) {
        waitset_reset(&set, clock_now() + 1000); /* a lost wake-up would hang the test */
        comm_watch(c, &set);
        waitset_wait(&set);
        comm_woke(c, &set);
    }
    waitset_free(&set);
    return from;
}

static void messages_keep_their_order(MPI_Comm world) {
    static const int sizes[] = {1, 8000000, 2, 70000, 3};
    comm_t *c = comm_adopt(world);
    buf_t message = {0};
    int seen[3] = {0};
    for (int i = 0; c->rank && i < COUNT_OF(sizes); i++) {
        buf_printf(&message, "%*d", sizes[i], i);
        comm_send(c, 0, &message);
    }
    for (int i = 0; c->rank == 0 && i < 2 * COUNT_OF(sizes); i++) {
        int from = receive(c, &message), k = seen[from]++;
        RANKS_ASSERT(k < COUNT_OF(sizes) && (int)message.len == sizes[k] &&
                     message.data[message.len - 1] == '0' + k);
    }
    comm_finish(c);
}

static cJSON *parse(const char *text) {
    err_t err;
    cJSON *json = json_parse(text, strlen(text), &err);
    RANKS_ASSERT(json);
    return json;
}

/* Checks that a reply's two numbers are equal, and returns the number. */
static long pair_in(buf_t *reply) {
    buf_putc(reply, '}');
    cJSON *json = parse(reply->data);
    char *rest;
    long first = strtol(json_get_string(json, "output", "-1"), &rest, 10);
    RANKS_ASSERT(first >= 0 && first == strtol(rest, NULL, 10));
    cJSON_Delete(json);
    buf_cut(reply, 0);
    return first;
}

static const char BOTH[] = "[{\"op\":\"incr\",\"key\":\"a.n\"},{\"op\":\"incr\",\"key\":\"b.n\"}]";

static void serve_increments(state_t *shared, int *seen) {
    comm_t *c = shared->comm;
    worker_row_t *rows = xcalloc((size_t)c->size, sizeof *rows);
    buf_t message = {0};
    for (int i = 0; i < c->size * INCREMENTS; i++) {
        int from = i % c->size ? receive(c, &message) : 0;
        cJSON *request = parse(from ? message.data : BOTH);
        buf_cut(&message, 0);
        buf_putc(&message, '{');
        state_execute(shared, request, &message);
        cJSON_Delete(request);
        if (from)
            comm_send(c, from, &message);
        else
            seen[pair_in(&message) - 1]++;
        for (int rank = 0; i % 1000 == 0 && rank < c->size; rank++)
            rows[rank].iteration = i;
        if (i % 1000 == 0)
            window_set_workers(shared->window, rows);
    }
    free(rows);
}

static void ask_increments(state_t *shared, int *seen) {
    comm_t *c = shared->comm;
    cJSON *both = parse("[{\"op\":\"get\",\"key\":\"a.n\"},{\"op\":\"get\",\"key\":\"b.n\"}]");
    worker_row_t *rows = xcalloc((size_t)c->size, sizeof *rows);
    buf_t message = {0};
    for (int i = 0; i < INCREMENTS + IN_FLIGHT; i++) {
        if (i < INCREMENTS) {
            buf_puts(&message, BOTH);
            comm_send(c, 0, &message);
        }
        if (i < IN_FLIGHT)
            continue;
        receive(c, &message);
        seen[pair_in(&message) - 1]++;
        buf_putc(&message, '{');
        if (state_try_read(shared, both, &message))
            pair_in(&message);
        buf_cut(&message, 0);
        if (i % 1000 == 0 && window_workers(shared->window, rows, 0.2))
            RANKS_ASSERT(rows[0].iteration == rows[c->size - 1].iteration);
    }
    cJSON_Delete(both);
    free(rows);
}

static void increments_are_atomic(MPI_Comm world) {
    comm_t *c = comm_adopt(world);
    state_t shared;
    int total = c->size * INCREMENTS, *seen = xcalloc((size_t)total, sizeof *seen);
    state_open(&shared, c, 1 << 16);
    (c->rank ? ask_increments : serve_increments)(&shared, seen);
    comm_agree(c, true);
    MPI_Allreduce(MPI_IN_PLACE, seen, total, MPI_INT, MPI_SUM, world);
    for (int i = 0; i < total; i++)
        RANKS_ASSERT(seen[i] == 1);
    free(seen);
    state_close(&shared);
    comm_finish(c);
}

static void counters_and_board_reach_all(MPI_Comm world) {
    comm_t *c = comm_adopt(world);
    window_t *w = window_create(c, 4096);
    int64_t counters[COUNTERS];
    for (int i = 0; i < INCREMENTS; i++) {
        window_add(w, COUNTER_STARTED, 1);
        window_progress(w);
    }
    window_settle(w);
    comm_agree(c, true);
    if (c->rank == 0)
        window_set_board(w, (board_t){.stop = 1, .best = 0.1});
    for (; !window_board(w).stop; clock_sleep(0.001))
        window_refresh(w);
    window_counters(w, counters);
    RANKS_ASSERT(counters[COUNTER_STARTED] == (int64_t)c->size * INCREMENTS &&
                 window_board(w).best == 0.1);
    window_destroy(w);
    comm_finish(c);
}

static const ranks_test_t tests[] = {
    {"messages", 3, messages_keep_their_order},
    {"increments", 8, increments_are_atomic},
    {"counters", 8, counters_and_board_reach_all},
    {"helpers", 3, helpers},
    {"rank2", 4, fails_on_rank_2},
    {"differs", 3, differs_from_rank_1},
    {"dies", 3, dies_on_rank_1},
};

static void expect(int test, int launched, const char *report_start, const char *printed) {
    buf_t report = {0}, output = {0};
    bool passed = ranks_run(&tests[test], launched, &report, &output);
    ck_assert_msg(passed == !*report_start && starts_with(buf_text(&report), report_start) &&
                      strstr(buf_text(&output), printed),
                  "%s: %s\n%.2000s", tests[test].name, buf_text(&report), buf_text(&output));
    buf_free(&report);
    buf_free(&output);
}

START_TEST(on_several_ranks) {
    expect(_i, tests[_i].ranks, "", "");
}
END_TEST

START_TEST(harness) {
    expect(3, 4, "", "[0] a\n[1] b\n[2] c\n");
    expect(3, 2, "error on rank 0: the test needs more ranks", "");
    expect(4, 4, "failure on rank 2: mpi.c:", "");
    expect(5, 3, "failure on rank 1: mpi.c:", "");
    expect(6, 3, "error on rank 1: Killed", "");
}
END_TEST

int main(int argc, char **argv) {
    ranks_serve(argc, argv, tests, COUNT_OF(tests));
    Suite *suite = suite_create("mpi");
    TCase *own = tcase_create("harness"), *window = tcase_create("window");
    tcase_add_test(own, harness);
    tcase_add_loop_test(window, on_several_ranks, 0, 3);
    tcase_set_timeout(own, 240);
    tcase_set_timeout(window, 240);
    suite_add_tcase(suite, own);
    suite_add_tcase(suite, window);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
