/* Mode external: the user's program proposes models and hears results, in JSON lines.
 * taskfarm-model(5) gives the protocol. Each "ask" gets one answer, and only the end blocks. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "search/method.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/spawn.h"
#include "util/text.h"

/* How long the program has to read its last results and exit, and how often that is checked. */
static const double EXIT_GRACE_SECONDS = 2;
static const double EXIT_POLL_SECONDS = 0.002;

/* How many models run at once by default. More fill more slots, but each knows less. */
enum { DEFAULT_POPULATION = 4 };

enum { READ_END, WRITE_END };

static const char *const external_keys[] = {"command", NULL};

typedef enum {
    PROGRAM_READY,    /* it can be asked */
    PROGRAM_THINKING, /* it has been asked, and has not answered */
    PROGRAM_WAITING,  /* it wants a result before it is asked again */
    PROGRAM_DONE,
} program_state_t;

typedef struct {
    context_t *context;
    program_state_t state;
    int to_program, from_program;
    buf_t unsent, received;
    long running; /* models that have not been told */
    bool told_since_ask;
    bool has_adopted;
} external_t;

static int external_check(const project_t *project, err_t *err) {
    if (!project->model.command)
        return location_fail(
            project_model_location(project, "mode"), err,
            "mode external needs a program; add it, as in command: [python3, search.py]");
    return 0;
}

static long external_population(const project_t *project, int dimensions) {
    (void)project;
    (void)dimensions;
    return DEFAULT_POPULATION;
}

static void describe_choice(const parameter_t *p, buf_t *out) {
    json_put_string(out, "type", "choice");
    json_put_raw(out, "values", "[");
    for (size_t k = 0; k < p->value_count; k++) {
        if (k > 0)
            buf_putc(out, ',');
        value_json(p->values[k], out);
    }
    buf_putc(out, ']');
}

static void describe_range(const parameter_t *p, buf_t *out) {
    json_put_string(out, "type", p->integer ? "integer" : "real");
    json_put_number(out, "min", p->min);
    json_put_number(out, "max", p->max);
    json_put_string(out, "scale", p->log ? "log" : "linear");
}

static void describe_parameter(const parameter_t *p, buf_t *out) {
    json_put_raw(out, p->name, "{");
    json_key(out, "start");
    value_json(p->start, out);
    if (p->kind == PARAMETER_CHOICE)
        describe_choice(p, out);
    else
        describe_range(p, out);
    buf_putc(out, '}');
}

static void write_start(const context_t *context, buf_t *out) {
    const model_spec_t *model = &context->project->model;
    buf_puts(out, "{\"type\":\"start\",\"version\":1");
    json_put_long(out, "seed", model->seed);
    json_put_long(out, "population", context->population);
    json_put_string(out, "goal", model->maximize ? "maximize" : "minimize");
    if (model->objective_count) {
        json_put_raw(out, "objectives", "{");
        for (const objective_t *o = model->objectives;
             o < model->objectives + model->objective_count; o++)
            json_put_string(out, expr_text(o->name), o->maximize ? "maximize" : "minimize");
        buf_putc(out, '}');
    }
    json_put_raw(out, "parameters", "{");
    for (int axis = 0; axis < context->space.count; axis++)
        describe_parameter(space_parameter(&context->space, axis), out);
    buf_puts(out, "}}\n");
}

/* The caller frees the result. */
static char *find_program(const project_t *project) {
    const char *name = project->model.command[0];
    if (strchr(name, '/'))
        return path_join(project->dir, name);
    char *found = path_search(name, getenv("PATH"));
    return found ? found : xstrdup(name);
}

/* The caller closes the pipes, also after a failure. */
static int start_program(const project_t *project, int input[2], int output[2], err_t *err) {
    if (pipe2(input, O_CLOEXEC) < 0 || pipe2(output, O_CLOEXEC) < 0)
        return errf(err, "cannot make a pipe: %s", strerror(errno));

    char *path = find_program(project);
    strings_t environment = {0};
    spawn_environment(&environment);
    spawn_t request = {
        .path = path,
        .dir = project->dir,
        .argv = project->model.command,
        .envp = environment.items,
        .in = input[READ_END],
        .out = output[WRITE_END],
        .err = STDERR_FILENO,
    };
    pid_t pid = spawn(&request, err);
    strings_free(&environment);
    free(path);
    return pid < 0 ? -1 : 0;
}

static void *external_create(context_t *context, err_t *err) {
    int input[2] = {-1, -1};
    int output[2] = {-1, -1};
    int rc = start_program(context->project, input, output, err);
    fd_close(&input[READ_END]);
    fd_close(&output[WRITE_END]);
    if (rc < 0) {
        fd_close(&input[WRITE_END]);
        fd_close(&output[READ_END]);
        return NULL;
    }

    external_t *e = xcalloc(1, sizeof *e);
    *e = (external_t){
        .context = context,
        .state = PROGRAM_READY,
        .to_program = input[WRITE_END],
        .from_program = output[READ_END],
    };
    fcntl(e->to_program, F_SETFL, O_NONBLOCK);
    fcntl(e->from_program, F_SETFL, O_NONBLOCK);
    write_start(context, &e->unsent);
    return e;
}

/* Sends and receives what it can. Returns false once the program has closed its end, or has sent
 * more than a line may hold. */
static bool exchange(external_t *e) {
    ssize_t moved = 0;
    if (e->unsent.len)
        moved = write(e->to_program, e->unsent.data, e->unsent.len);
    if (moved > 0)
        buf_drop(&e->unsent, (size_t)moved);

    while (e->received.len <= MAX_LINE_BYTES) {
        char chunk[4096];
        moved = read(e->from_program, chunk, sizeof chunk);
        if (moved <= 0)
            break;
        buf_add(&e->received, chunk, (size_t)moved);
    }
    return moved < 0 && errno == EAGAIN;
}

static bool names_choice(const cJSON *item, value_t choice) {
    if (choice.text)
        return cJSON_IsString(item) && streq(choice.text, item->valuestring);
    return choice.number == cJSON_GetNumberValue(item);
}

static bool is_in_range(const parameter_t *p, double number) {
    if (p->kind != PARAMETER_RANGE || !isfinite(number))
        return false;
    if (p->integer && number != trunc(number))
        return false;
    return number >= p->min && number <= p->max;
}

static int read_value(const parameter_t *p, const cJSON *item, value_t *value, err_t *err) {
    for (size_t k = 0; k < p->value_count; k++) {
        if (names_choice(item, p->values[k])) {
            *value = p->values[k];
            return 0;
        }
    }

    *value = (value_t){.number = cJSON_GetNumberValue(item)};
    if (!is_in_range(p, value->number))
        return errf(err, "it proposed no value for '%s', or one that the parameter cannot take",
                    p->name);
    return 0;
}

static ask_t read_model(external_t *e, const cJSON *proposed, value_t *values, err_t *err) {
    const space_t *space = &e->context->space;
    space_start_values(space, values);
    for (int axis = 0; axis < space->count; axis++) {
        const parameter_t *p = space_parameter(space, axis);
        if (read_value(p, json_get(proposed, p->name), &values[space->varied[axis]], err) < 0)
            return ASK_ERROR;
    }
    e->running++;
    return ASK_MODEL;
}

static ask_t read_answer(external_t *e, const cJSON *answer, value_t *values, err_t *err) {
    if (cJSON_IsTrue(json_get(answer, "done"))) {
        e->state = PROGRAM_DONE;
        return ASK_DONE;
    }

    /* If a result has crossed the answer, what the program waits for is already on its way. */
    bool waits = cJSON_IsTrue(json_get(answer, "wait"));
    if (waits && !e->told_since_ask)
        e->state = PROGRAM_WAITING;
    else
        e->state = PROGRAM_READY;

    bool wait_can_end = e->running || e->told_since_ask;
    if (waits && wait_can_end)
        return ASK_WAIT;

    const cJSON *proposed = json_get(answer, "parameters");
    if (proposed)
        return read_model(e, proposed, values, err);
    if (waits)
        err_set(err, "it waits, but no model is running");
    else
        err_set(err, "its answer has none of 'parameters', 'wait' and 'done'");
    return ASK_ERROR;
}

/* Drops the lines that are only the program's chatter. Returns the size of the answer that then
 * comes first, or 0 if none is complete. */
static size_t find_answer(buf_t *received) {
    while (received->len) {
        const char *newline = memchr(received->data, '\n', received->len);
        if (!newline)
            break;
        size_t size = (size_t)(newline + 1 - received->data);
        if (received->data[0] == '{')
            return size;
        buf_drop(received, size);
    }
    return 0;
}

static ask_t receive_answer(external_t *e, value_t *values, err_t *err) {
    bool open = exchange(e);
    size_t size = find_answer(&e->received);
    if (size == 0 && !open) {
        err_set(err, "it ended without answering {\"done\": true}");
        return ASK_ERROR;
    }
    if (size == 0) {
        e->context->fd = e->from_program;
        return ASK_WAIT;
    }

    cJSON *answer = json_parse(e->received.data, size, err);
    buf_drop(&e->received, size);
    if (!answer)
        return ASK_ERROR;
    ask_t result = read_answer(e, answer, values, err);
    cJSON_Delete(answer);
    return result;
}

static ask_t ask_once(external_t *e, long index, value_t *values, err_t *err) {
    if (e->state == PROGRAM_READY) {
        buf_printf(&e->unsent, "{\"type\":\"ask\",\"model\":%ld}\n",
                   e->context->first_model + index - e->context->first_own);
        e->state = PROGRAM_THINKING;
        e->told_since_ask = false;
    }

    ask_t answer = receive_answer(e, values, err);
    if (answer == ASK_ERROR)
        err_set(err, "the search program %s failed: %s", e->context->project->model.command[0],
                err->text);
    if (answer == ASK_ERROR && index == 0 && e->has_adopted)
        err_set(err,
                "%s; as it no longer proposes the stored models, it was told of them with their "
                "'parameters', and it must take or ignore such lines",
                err->text);
    if (answer == ASK_DONE)
        err_set(&e->context->reason, "the search program is done");
    return answer;
}

static bool needs_result(const external_t *e) {
    bool full = e->context->reproducible && e->running >= e->context->population;
    if (e->state == PROGRAM_READY)
        return full;
    return e->state == PROGRAM_WAITING;
}

static ask_t external_ask(void *state, long index, value_t *values, err_t *err) {
    external_t *e = state;
    e->context->fd = -1;
    if (e->state == PROGRAM_DONE)
        return ASK_DONE;

    while (!needs_result(e)) {
        ask_t answer = ask_once(e, index, values, err);
        bool wait_is_over = answer == ASK_WAIT && e->state == PROGRAM_READY;
        if (!wait_is_over)
            return answer;
    }
    return ASK_WAIT;
}

/* Leaves the line open. The program knows the goal, so it gets the objective with its own sign. */
static void begin_tell(external_t *e, long model, const outcome_t *outcome) {
    bool maximize = e->context->project->model.maximize;
    buf_printf(&e->unsent, "{\"type\":\"tell\",\"model\":%ld", model - e->context->first_own);
    json_put_number(&e->unsent, "objective", maximize ? -outcome->objective : outcome->objective);
    if (!outcome->values)
        return;
    json_put_raw(&e->unsent, "values", outcome->values);
    if (outcome->excess)
        json_put_raw(&e->unsent, "feasible", outcome->breach > 0 ? "false" : "true");
    const model_spec_t *spec = &e->context->project->model;
    if (spec->objective_count == 0)
        return;
    json_put_raw(&e->unsent, "objectives", "{");
    for (int i = 0; i < spec->objective_count; i++)
        json_put_number(&e->unsent, expr_text(spec->objectives[i].name),
                        (spec->objectives[i].maximize ? -1 : 1) * outcome->objectives[i]);
    buf_putc(&e->unsent, '}');
}

static void external_adopt(void *state, long model, const value_t *values, outcome_t *outcome) {
    external_t *e = state;
    const space_t *space = &e->context->space;
    if (model < e->context->first_own)
        return;
    begin_tell(e, model, outcome);
    json_put_raw(&e->unsent, "parameters", "{");
    for (int axis = 0; axis < space->count; axis++) {
        json_key(&e->unsent, space_parameter(space, axis)->name);
        value_json(values[space->varied[axis]], &e->unsent);
    }
    buf_puts(&e->unsent, "}}\n");
    e->has_adopted = true;
}

static void external_tell(void *state, long index, const value_t *values, outcome_t *outcome) {
    external_t *e = state;
    (void)values;
    begin_tell(e, e->context->first_model + index, outcome);
    buf_puts(&e->unsent, "}\n");

    e->running--;
    e->told_since_ask = true;
    if (e->state == PROGRAM_WAITING)
        e->state = PROGRAM_READY;
}

static void external_destroy(void *state) {
    external_t *e = state;
    double deadline = clock_now() + EXIT_GRACE_SECONDS;
    while (exchange(e) && clock_now() < deadline) {
        if (e->unsent.len == 0)
            fd_close(&e->to_program);
        clock_sleep(EXIT_POLL_SECONDS);
    }

    fd_close(&e->to_program);
    fd_close(&e->from_program);
    buf_free(&e->received);
    buf_free(&e->unsent);
    free(e);
}

const method_t external_method = {
    .name = "external",
    .traits = METHOD_FINDS_FRONTS | METHOD_USERS_OWN | METHOD_NEEDS_KEY | METHOD_VARIES_INTEGERS |
              METHOD_VARIES_CHOICES,
    .own_keys = external_keys,
    .check = external_check,
    .population = external_population,
    .create = external_create,
    .ask = external_ask,
    .tell = external_tell,
    .adopt = external_adopt,
    .destroy = external_destroy,
};
