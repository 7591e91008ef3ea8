#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "comm/ring.h"
#include "unit.h"

enum { RING_BYTES = RING_SLOTS * RING_CHUNK_BYTES };

static const size_t sizes[] = {0, 1, RING_CHUNK_BYTES, RING_CHUNK_BYTES + 1, RING_BYTES, 200000};

static void make_message(int number, buf_t *message) {
    buf_cut(message, 0);
    for (size_t i = 0; i < sizes[number % COUNT_OF(sizes)]; i++)
        buf_putc(message, (char)(i * 7 + (size_t)number));
}

static _Noreturn void write_for_ever(ring_t *ring) {
    buf_t message = {0};
    for (int number = 0;; number++) {
        make_message(number, &message);
        size_t sent = 0;
        while (!ring_write(ring, &message, &sent))
            sched_yield();
    }
}

/* Returns whether a message was completed. */
static bool check_next(ring_t *ring, buf_t *message, int number) {
    if (!ring_read(ring, message))
        return false;
    buf_t expected = {0};
    make_message(number, &expected);
    ck_assert_uint_eq(message->len, expected.len);
    ck_assert(memcmp(buf_text(message), buf_text(&expected), expected.len) == 0);
    buf_free(&expected);
    buf_cut(message, 0);
    return true;
}

TEST_LOOP(messages_are_whole_and_in_order_wherever_the_writer_is_killed, 12) {
    ring_t *ring =
        mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t writer = fork();
    if (writer == 0)
        write_for_ever(ring);

    buf_t message = {0};
    int number = 0;
    while (number < 6 + _i)
        number += check_next(ring, &message, number);
    kill(writer, SIGKILL);
    waitpid(writer, NULL, 0);
    while (ring_has_chunks(ring))
        number += check_next(ring, &message, number);
    buf_free(&message);
}
