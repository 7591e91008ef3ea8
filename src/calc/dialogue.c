#include "calc/dialogue.h"

#include <errno.h>
#include <unistd.h>

#include "calc/output/object.h"
#include "util/text.h"

/* Idle talk is read up to several times a pipe's capacity, so that endless talk cannot hold us. */
enum { IDLE_CHUNK_BYTES = 4096, MAX_IDLE_CHUNKS = 64 };

/* How an object starts that has a member, unlike a log line that happens to start with a brace. */
static const char OBJECT_START[] = "{\"";

void dialogue_begin(dialogue_t *dialogue, task_t *task, result_t *result, capture_t *capture) {
    dialogue->task = task;
    dialogue->result = result;
    dialogue->capture = capture;
    dialogue->unsent = task->size + 1;
}

void dialogue_end(dialogue_t *dialogue) {
    dialogue->task = NULL;
    dialogue->unsent = 0;
    buf_cut(&dialogue->line, 0);
}

void dialogue_clear(dialogue_t *dialogue) {
    buf_free(&dialogue->line);
}

void dialogue_skip_idle_talk(dialogue_t *dialogue, int fd) {
    char chunk[IDLE_CHUNK_BYTES];
    for (int i = 0; i < MAX_IDLE_CHUNKS; i++) {
        ssize_t size = read(fd, chunk, sizeof chunk);
        if (size <= 0)
            return;
        capture_add(dialogue->capture, STREAM_OUT, chunk, (size_t)size);
    }
}

void dialogue_send(dialogue_t *dialogue, int fd) {
    task_t *task = dialogue->task;
    size_t sent = task->size + 1 - dialogue->unsent;

    /* The final NUL makes room for the newline, so that one write does it. */
    task->text[task->size] = '\n';
    ssize_t written = write(fd, task->text + sent, dialogue->unsent);
    task->text[task->size] = '\0';

    /* If the calculator has stopped reading, its exit or a timeout ends the attempt. */
    if (written >= 0)
        dialogue->unsent -= (size_t)written;
    else if (errno != EAGAIN)
        dialogue->unsent = 0;
}

bool dialogue_is_sending(const dialogue_t *dialogue) {
    return dialogue->unsent > 0;
}

static void log_line(dialogue_t *dialogue) {
    capture_add(dialogue->capture, STREAM_OUT, buf_text(&dialogue->line), dialogue->line.len);
}

static void refuse_answer(dialogue_t *dialogue, const char *reason) {
    if (!dialogue->result->error)
        result_fail(dialogue->result, "%s", reason);
    log_line(dialogue);
}

static bool has_breakdown(const buf_t *line) {
    static const char *const words[] = {"NaN", "Infinity", "nan", "inf}"};
    for (int i = 0; i < COUNT_OF(words); i++)
        if (memmem(line->data, line->len, words[i], strlen(words[i])))
            return true;
    return false;
}

/* Returns whether the line is an answer, good or bad. */
static bool try_answer(dialogue_t *dialogue) {
    const char *line = buf_text(&dialogue->line);
    const char *start = line + strspn(line, " \t");
    if (*start != '{')
        return false;

    err_t err;
    cJSON *json = json_parse(line, dialogue->line.len, &err);
    if (json) {
        if (object_read(json, &dialogue->task->positions, dialogue->result, &err) < 0)
            refuse_answer(dialogue, err.text);
        cJSON_Delete(json);
        return true;
    }

    /* Python writes NaN into JSON. Such a line is an answer, and waiting for another would hang. */
    if (starts_with(start, OBJECT_START) && has_breakdown(&dialogue->line)) {
        refuse_answer(dialogue, "the answer has a number that is not finite");
        return true;
    }
    return false;
}

/* Takes a whole line. Returns what has been heard, given what had been `before` it. */
static heard_t take_line(dialogue_t *dialogue, heard_t before) {
    if (before == HEARD_NO_ANSWER) {
        if (try_answer(dialogue))
            return HEARD_ANSWER;
    } else if (starts_with(buf_text(&dialogue->line), OBJECT_START)) {
        result_fail(dialogue->result, "the calculator gave two answers to one task");
        return HEARD_TWO_ANSWERS;
    }
    log_line(dialogue);
    return before;
}

/* An answer may hold a whole curve, so it may be far longer than a line of the log. */
static void extend_line(buf_t *line, const char *data, size_t size) {
    size_t limit = buf_text(line)[0] == '{' ? MAX_TABLE_BYTES : MAX_LINE_BYTES;
    if (line->len < limit)
        buf_add(line, data, size);
}

heard_t dialogue_hear(dialogue_t *dialogue, const char *data, size_t size) {
    heard_t heard = HEARD_NO_ANSWER;
    while (size > 0) {
        const char *newline = memchr(data, '\n', size);
        if (!newline) {
            extend_line(&dialogue->line, data, size);
            break;
        }
        size_t length = (size_t)(newline - data) + 1;
        extend_line(&dialogue->line, data, length);
        heard = take_line(dialogue, heard);
        buf_cut(&dialogue->line, 0);
        data += length;
        size -= length;
    }
    return heard;
}
