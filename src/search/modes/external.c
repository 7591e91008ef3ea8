/* Mode external: the user's program proposes models and hears results, in JSON lines.
 * taskfarm.yaml(5) gives the protocol. Each "ask" gets one answer, and nothing here blocks. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "search/method.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/spawn.h"
#include "util/text.h"

static const double EXIT_GRACE = 2;

typedef struct {
    context_t *context;
    int to, from;
    buf_t in, out;
    long flying;
    bool asking, waiting, done;
    bool news; /* a result has been told since the last ask */
} external_t;

static int external_check(const project_t *p, err_t *err) {
    return p->model.command
               ? 0
               : location_fail(
                     project_model_location(p, "mode"), err,
                     "mode external needs a program; add it, as in command: [python3, search.py]");
}

static long external_population(const project_t *project, int dimensions) {
    (void)project;
    (void)dimensions;
    return 4;
}

static void describe(const parameter_t *p, buf_t *out) {
    json_put_raw(out, p->name, "{");
    json_key(out, "start");
    value_json(p->start, out);
    json_put_string(out, "type",
                    p->kind == PARAMETER_CHOICE ? "choice"
                    : p->integer                ? "integer"
                                                : "real");
    if (p->kind == PARAMETER_CHOICE) {
        json_key(out, "values");
        for (size_t k = 0; k < p->value_count; k++) {
            buf_putc(out, k ? ',' : '[');
            value_json(p->values[k], out);
        }
        buf_putc(out, ']');
    } else {
        json_put_number(out, "min", p->min);
        json_put_number(out, "max", p->max);
        json_put_string(out, "scale", p->log ? "log" : "linear");
    }
    buf_putc(out, '}');
}

static void greet(external_t *e) {
    const context_t *c = e->context;
    buf_puts(&e->out, "{\"type\":\"start\",\"version\":1");
    json_put_long(&e->out, "seed", c->project->model.seed);
    json_put_long(&e->out, "population", c->population);
    json_put_string(&e->out, "goal", c->project->model.maximize ? "maximize" : "minimize");
    json_put_raw(&e->out, "parameters", "{");
    for (int axis = 0; axis < c->space.count; axis++)
        describe(space_parameter(&c->space, axis), &e->out);
    buf_puts(&e->out, "}}\n");
}

static void *external_create(context_t *c, err_t *err) {
    char **argv = c->project->model.command;
    char *path = strchr(argv[0], '/') ? path_join(c->project->dir, argv[0])
                                      : path_search(argv[0], getenv("PATH"));
    int in[2] = {-1, -1}, out[2] = {-1, -1};
    strings_t env = {0};
    spawn_environment(&env);
    pid_t pid = pipe2(in, O_CLOEXEC) < 0 || pipe2(out, O_CLOEXEC) < 0
                    ? errf(err, "cannot make a pipe: %s", strerror(errno))
                    : spawn(&(spawn_t){path ? path : argv[0], c->project->dir, argv, env.items,
                                       in[0], out[1], STDERR_FILENO},
                            err);
    strings_free(&env);
    free(path);
    fd_close(&in[0]);
    fd_close(&out[1]);
    if (pid < 0) {
        fd_close(&in[1]);
        fd_close(&out[0]);
        return NULL;
    }
    external_t *e = xcalloc(1, sizeof *e);
    *e = (external_t){.context = c, .to = in[1], .from = out[0]};
    fcntl(e->to, F_SETFL, O_NONBLOCK);
    fcntl(e->from, F_SETFL, O_NONBLOCK);
    greet(e);
    return e;
}

/* Sends and receives what it can. Returns false once the program has closed its end. */
static bool exchange(external_t *e) {
    char chunk[4096];
    ssize_t n = e->out.len ? write(e->to, e->out.data, e->out.len) : 0;
    if (n > 0)
        buf_drop(&e->out, (size_t)n);
    while (e->in.len <= MAX_LINE_BYTES && (n = read(e->from, chunk, sizeof chunk)) > 0)
        buf_add(&e->in, chunk, (size_t)n);
    return n < 0 && errno == EAGAIN;
}

static int read_value(const parameter_t *p, const cJSON *item, value_t *value, err_t *err) {
    double x = cJSON_GetNumberValue(item);
    for (size_t k = 0; k < p->value_count; k++)
        if (p->values[k].text ? cJSON_IsString(item) && streq(p->values[k].text, item->valuestring)
                              : p->values[k].number == x) {
            *value = p->values[k];
            return 0;
        }
    *value = (value_t){.number = x};
    if (p->kind == PARAMETER_RANGE && isfinite(x) && x >= p->min && x <= p->max &&
        (!p->integer || x == trunc(x)))
        return 0;
    return errf(err, "it proposed no value for '%s', or one that the parameter cannot take",
                p->name);
}

static ask_t read_answer(external_t *e, const cJSON *answer, value_t *values, err_t *err) {
    const space_t *space = &e->context->space;
    const cJSON *proposed = json_get(answer, "parameters");
    e->asking = false;
    if ((e->done = cJSON_IsTrue(json_get(answer, "done"))))
        return ASK_DONE;
    bool wait = cJSON_IsTrue(json_get(answer, "wait"));
    e->waiting = wait && !e->news;
    if (wait && (e->flying || e->news))
        return ASK_WAIT;
    if (!proposed)
        return err_set(err, e->waiting ? "it waits, but no model is running"
                                       : "its answer has none of 'parameters', 'wait' and 'done'"),
               ASK_ERROR;
    memcpy(values, space->start, (size_t)space->model->parameter_count * sizeof *values);
    for (int axis = 0; axis < space->count; axis++) {
        const parameter_t *p = space_parameter(space, axis);
        if (read_value(p, json_get(proposed, p->name), &values[space->varied[axis]], err) < 0)
            return ASK_ERROR;
    }
    e->flying++;
    return ASK_MODEL;
}

static ask_t await_answer(external_t *e, value_t *values, err_t *err) {
    bool open = exchange(e);
    for (char *newline; e->in.len && (newline = memchr(e->in.data, '\n', e->in.len));) {
        size_t size = (size_t)(newline + 1 - e->in.data);
        bool is_answer = e->in.data[0] == '{'; /* other lines are its own chatter */
        cJSON *answer = is_answer ? json_parse(e->in.data, size, err) : NULL;
        buf_drop(&e->in, size);
        if (!is_answer)
            continue;
        ask_t result = answer ? read_answer(e, answer, values, err) : ASK_ERROR;
        cJSON_Delete(answer);
        return result;
    }
    if (!open)
        return err_set(err, "it ended without answering {\"done\": true}"), ASK_ERROR;
    e->context->fd = e->from;
    return ASK_WAIT;
}

static ask_t external_ask(void *state, long index, value_t *values, err_t *err) {
    external_t *e = state;
    e->context->fd = -1;
    if (e->done)
        return ASK_DONE;
    if (!e->asking &&
        (e->waiting || (e->context->reproducible && e->flying >= e->context->population)))
        return ASK_WAIT;
    if (!e->asking)
        buf_printf(&e->out, "{\"type\":\"ask\",\"model\":%ld}\n", index);
    e->news &= e->asking;
    e->asking = true;
    ask_t answer = await_answer(e, values, err);
    if (answer == ASK_WAIT && !e->asking && !e->waiting) /* what it waits for is on its way to it */
        return external_ask(state, index, values, err);
    if (answer == ASK_ERROR)
        err_set(err, "the search program %s failed: %s", e->context->project->model.command[0],
                err->text);
    if (answer == ASK_DONE)
        err_set(&e->context->reason, "the search program is done");
    return answer;
}

static void external_tell(void *state, long index, const value_t *values, outcome_t *outcome) {
    external_t *e = state;
    (void)values;
    buf_printf(&e->out, "{\"type\":\"tell\",\"model\":%ld", index);
    json_put_number(&e->out, "objective",
                    e->context->project->model.maximize ? -outcome->objective : outcome->objective);
    buf_puts(&e->out, "}\n");
    e->flying--;
    e->waiting = false;
    e->news = true;
}

static void external_destroy(void *state) {
    external_t *e = state;
    for (double end = clock_now() + EXIT_GRACE; exchange(e) && clock_now() < end;
         clock_sleep(0.002))
        if (e->out.len == 0)
            fd_close(&e->to);
    fd_close(&e->to);
    fd_close(&e->from);
    buf_free(&e->in);
    buf_free(&e->out);
    free(e);
}

const method_t external_method = {.name = "external",
                                  .traits = METHOD_INTEGERS | METHOD_CHOICES,
                                  .check = external_check,
                                  .population = external_population,
                                  .create = external_create,
                                  .ask = external_ask,
                                  .tell = external_tell,
                                  .destroy = external_destroy};
