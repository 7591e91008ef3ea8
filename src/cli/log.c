/* taskfarm log. */
#include <stdlib.h>

#include "cli/cli.h"

typedef struct {
    task_id_t id;
    int found;
} wanted_t;

static void print_stream(const char *name, const char *text) {
    say(stdout, "--- %s%s\n%s%s", name, text ? "" : ": empty", text ? text : "",
        text && *text && text[strlen(text) - 1] != '\n' ? "\n" : "");
}

/* An id with -1 in it stands for all tasks below it. */
static int print_task(void *context, const task_record_t *t) {
    wanted_t *w = context;
    for (int level = 0; level < LEVELS; level++)
        if (w->id.at[level] >= 0 && w->id.at[level] != t->id.at[level])
            return 0;
    w->found++;
    if (t->reused) {
        say(stdout, "task %s: reused from an equal calculation, which has the log\n",
            id_text(t->id).text);
        return 0;
    }
    say(stdout, "task %s, attempt %d on rank %d: %s\n", id_text(t->id).text, t->attempt, t->rank,
        t->result->error ? t->result->error : "ok");
    print_stream("standard output", t->result->out_tail);
    print_stream("standard error", t->result->err_tail);
    return 0;
}

int command_log(const options_t *o) {
    const char *word = o->words.items[1];
    wanted_t wanted = {.id = {{strtol(word, NULL, 10), -1, -1, -1, -1}}};
    results_t r;
    err_t err;
    if ((!*word || word[strspn(word, "0123456789")]) && !id_parse(word, &wanted.id))
        return err_set(&err,
                       "'%s' is not a task; give an id such as 3_0_1_0_2, or a model's number",
                       word),
               complain(EXIT_USAGE, &err);
    int code = results_open(&r, o, true);
    task_query_t query = {
        .study = r.study.id, .from = wanted.id.at[0], .to = wanted.id.at[0], .whole = true};
    if (code == 0 && store_each_task(r.store, query, print_task, &wanted, &err) < 0)
        code = complain(EXIT_FAILED, &err);
    if (code == 0 && !wanted.found)
        code = (err_set(&err,
                        "study %ld has no finished task %s; 'taskfarm results --tasks' lists them",
                        r.study.id, word),
                complain(EXIT_FAILED, &err));
    results_close(&r);
    return code;
}
