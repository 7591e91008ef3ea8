/* taskfarm state: a task's client for the shared map. state/stateops.h describes the requests. */
#include <math.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "state/server.h"
#include "util/files.h"
#include "util/text.h"

/* The exit code when a condition of a batch did not hold. */
enum { EXIT_CONFLICT = 3 };

static const char *const operations[] = {"get",  "set",    "delete", "incr",
                                         "list", "expect", "absent", NULL};

/* An operation as the user wrote it. The key and the value are NULL if they were left out. */
typedef struct {
    const char *name, *key, *value;
} operation_t;

static int check_operation(operation_t op, err_t *err) {
    if (text_index(op.name, operations) < 0)
        return errf(err, "there is no operation '%s'; %s", op.name,
                    text_hint(op.name, operations).text);

    const char *usage = "KEY";
    bool well_formed = op.key && !op.value;
    if (streq(op.name, "set") || streq(op.name, "expect")) {
        usage = "KEY VALUE";
        well_formed = op.key && op.value;
    } else if (streq(op.name, "incr")) {
        usage = "KEY [AMOUNT]";
        well_formed = op.key != NULL;
    } else if (streq(op.name, "list")) {
        usage = "[KEY]";
        well_formed = !op.value;
    }
    if (!well_formed)
        return errf(err, "write: %s %s", op.name, usage);
    return 0;
}

static int add_amount(buf_t *request, const char *text, err_t *err) {
    double amount;
    if (!number_parse(text, &amount))
        return errf(err, "the amount '%s' %s", text, number_fault(text));
    json_put_number(request, "value", amount);
    return 0;
}

/* A value that is not JSON, or is a number too large for a double, is a text. */
static void add_value(buf_t *request, const char *text) {
    err_t ignored;
    cJSON *json = json_parse(text, strlen(text), &ignored);
    bool overflows = json && cJSON_IsNumber(json) && !isfinite(json->valuedouble);

    json_key(request, "value");
    if (json && !overflows)
        json_print(request, json);
    else
        json_string(request, text);
    cJSON_Delete(json);
}

/* Appends to the request's open array. */
static int add_operation(buf_t *request, operation_t op, err_t *err) {
    if (check_operation(op, err) < 0)
        return -1;

    if (request->len > strlen("["))
        buf_putc(request, ',');
    buf_putc(request, '{');
    json_put_string(request, "op", op.name);
    json_put_string(request, "key", op.key ? op.key : "");

    int rc = 0;
    if (op.value && streq(op.name, "incr"))
        rc = add_amount(request, op.value, err);
    else if (op.value)
        add_value(request, op.value);
    buf_putc(request, '}');
    return rc;
}

/* Cuts the first word off. `*rest` becomes NULL after the last word. */
static char *cut_word(char **rest) {
    char *word = strsep(rest, " \t");
    if (*rest)
        *rest += strspn(*rest, " \t");
    return word;
}

/* Stops once there is more than a request can hold. */
static void read_input(buf_t *text) {
    char chunk[4096];
    while (text->len <= MAX_STATE_REQUEST) {
        size_t size = fread(chunk, 1, sizeof chunk, stdin);
        if (size == 0)
            return;
        buf_add(text, chunk, size);
    }
}

static int add_batch(buf_t *request, err_t *err) {
    buf_t text = {0};
    read_input(&text);

    int rc = 0;
    char *rest = text.data;
    for (int number = 1; rc == 0 && rest; number++) {
        char *line = text_trim(strsep(&rest, "\n"));
        if (*line == '\0' || *line == '#')
            continue;

        operation_t op = {.name = cut_word(&line)};
        op.key = cut_word(&line);
        op.value = line;
        if (add_operation(request, op, err) < 0)
            rc = errf(err, "standard input:%d: %s", number, err->text);
    }
    buf_free(&text);
    return rc;
}

static int add_operations(buf_t *request, const strings_t *words, err_t *err) {
    operation_t op = {.name = words->items[0]};
    if (words->count > 1)
        op.key = words->items[1];
    if (words->count > 2)
        op.value = words->items[2];

    if (!streq(op.name, "batch"))
        return add_operation(request, op, err);
    if (op.key)
        return errf(err, "batch reads its operations from standard input, one on each line");
    return add_batch(request, err);
}

static int make_request(buf_t *request, const strings_t *words, err_t *err) {
    buf_putc(request, '[');
    if (add_operations(request, words, err) < 0)
        return -1;
    buf_putc(request, ']');

    if (request->len > MAX_STATE_REQUEST)
        return errf(err, "the request is larger than the limit of %d MB", MAX_STATE_REQUEST >> 20);
    return 0;
}

/* A text is printed without its quotes, so that a shell script can use it as it is. */
static void print_bare(const char *json) {
    err_t ignored;
    cJSON *value = json_parse(json, strlen(json), &ignored);
    if (value && cJSON_IsString(value))
        puts(value->valuestring);
    else
        fputs(json, stdout);
    cJSON_Delete(value);
}

/* Returns the exit code. */
static int print_reply(const buf_t *text, bool bare) {
    err_t err;
    cJSON *reply = json_parse(text->data, text->len, &err);
    const char *output = json_get_string(reply, "output", NULL);

    int code = 0;
    if (!output) {
        err_set(&err, "%s", json_get_string(reply, "error", "the reply is damaged"));
        code = complain(json_get(reply, "conflict") ? EXIT_CONFLICT : EXIT_FAILED, &err);
    } else if (bare) {
        print_bare(output);
    } else {
        fputs(output, stdout);
    }
    cJSON_Delete(reply);
    return code;
}

int command_state(const options_t *options) {
    err_t err;
    const char *socket = getenv("TASKFARM_STATE");
    if (!socket) {
        err_set(&err, "'taskfarm state' works inside a task of a run; afterwards, the store's "
                      "view 'state' has the entries");
        return complain(EXIT_USAGE, &err);
    }

    buf_t request = {0};
    buf_t reply = {0};
    int code;
    if (make_request(&request, &options->words, &err) < 0)
        code = complain(EXIT_USAGE, &err);
    else if (state_call(socket, &request, &reply, &err) < 0)
        code = complain(EXIT_FAILED, &err);
    else
        code = print_reply(&reply, streq(options->words.items[0], "get"));

    buf_free(&request);
    buf_free(&reply);
    return code;
}
