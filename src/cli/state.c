/* taskfarm state: a task's client for the shared map. */
#include <math.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "state/server.h"
#include "util/files.h"
#include "util/text.h"

enum { EXIT_CONFLICT = 3 };

static const char *const operations[] = {"get",  "set",    "delete", "incr",
                                         "list", "expect", "absent", NULL};

/* A value that is not JSON is a text. */
static int add_operation(buf_t *request, const char *op, const char *key, const char *value,
                         err_t *err) {
    bool needs_value = streq(op, "set") || streq(op, "expect");
    double number;
    if (text_index(op, operations) < 0)
        return errf(err, "there is no operation '%s'; %s", op, text_hint(op, operations).text);
    if ((!key && !streq(op, "list")) || (needs_value ? !value : value && !streq(op, "incr")))
        return errf(err, "write: %s %s", op,
                    needs_value         ? "KEY VALUE"
                    : streq(op, "incr") ? "KEY [AMOUNT]"
                    : streq(op, "list") ? "[KEY]"
                                        : "KEY");
    if (value && !needs_value && !number_parse(value, &number))
        return errf(err, "the amount '%s' %s", value, number_fault(value));
    buf_puts(request, request->len > 1 ? ",{" : "{");
    json_put_string(request, "op", op);
    json_put_string(request, "key", key ? key : "");
    cJSON *json = value && needs_value ? json_parse(value, strlen(value), err) : NULL;
    if (value)
        json_key(request, "value");
    if (json && !(cJSON_IsNumber(json) && !isfinite(json->valuedouble)))
        json_print(request, json);
    else if (value && !needs_value)
        json_number(request, number);
    else if (value)
        json_string(request, value);
    buf_putc(request, '}');
    cJSON_Delete(json);
    return 0;
}

static char *next_word(char **rest) {
    char *word = *rest ? strsep(rest, " \t") : NULL;
    if (*rest)
        *rest += strspn(*rest, " \t");
    return word;
}

static int add_batch(buf_t *request, err_t *err) {
    buf_t text = {0};
    char chunk[4096];
    for (size_t n; text.len <= MAX_STATE_REQUEST && (n = fread(chunk, 1, sizeof chunk, stdin));)
        buf_add(&text, chunk, n);
    int rc = 0, number = 0;
    for (char *rest = text.data, *line; rc == 0 && (line = strsep(&rest, "\n"));) {
        number++;
        line = text_trim(line);
        if (!*line || *line == '#')
            continue;
        const char *op = next_word(&line), *key = next_word(&line);
        if (add_operation(request, op ? op : "", key, line, err) < 0)
            rc = errf(err, "standard input:%d: %s", number, err->text);
    }
    buf_free(&text);
    return rc;
}

static int print_reply(const buf_t *text, bool bare) {
    err_t err;
    cJSON *reply = json_parse(text->data, text->len, &err);
    const char *output = json_get_string(reply, "output", NULL);
    cJSON *value = output && bare ? json_parse(output, strlen(output), &err) : NULL;
    int code = output ? 0 : json_get(reply, "conflict") ? EXIT_CONFLICT : EXIT_FAILED;
    if (!output)
        complain(
            code,
            (err_set(&err, "%s", json_get_string(reply, "error", "the reply is damaged")), &err));
    else if (value && cJSON_IsString(value))
        puts(value->valuestring);
    else
        fputs(output, stdout);
    cJSON_Delete(value);
    cJSON_Delete(reply);
    return code;
}

int command_state(const options_t *o) {
    const char *socket = getenv("TASKFARM_STATE"), *op = o->words.items[0],
               *key = o->words.items[1];
    buf_t request = {0}, reply = {0};
    err_t err;
    buf_putc(&request, '[');
    int rc =
        !socket
            ? errf(&err, "'taskfarm state' works inside a task of a run; afterwards, the store's "
                         "view 'state' has the entries")
        : !streq(op, "batch")
            ? add_operation(&request, op, key, key ? o->words.items[2] : NULL, &err)
        : key ? errf(&err, "batch reads its operations from standard input, one on each line")
              : add_batch(&request, &err);
    buf_putc(&request, ']');
    if (rc == 0 && request.len > MAX_STATE_REQUEST)
        rc = errf(&err, "the request is larger than the limit of %d MB", MAX_STATE_REQUEST >> 20);
    int code = rc < 0 ? complain(EXIT_USAGE, &err)
               : state_call(socket, &request, &reply, &err) < 0
                   ? complain(EXIT_FAILED, &err)
                   : print_reply(&reply, streq(op, "get"));
    buf_free(&request);
    buf_free(&reply);
    return code;
}
