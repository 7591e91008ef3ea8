/* taskfarm cancel. */
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/running.h"
#include "data/number.h"
#include "data/ranges.h"
#include "store/mailbox.h"

/* Returns whether any model has been or will be cancelled. */
static bool tell_cancelled(const char *models, const cJSON *answer) {
    size_t count = 0;
    double *numbers = json_get_numbers(json_get(answer, "under_way"), &count);
    count = count ? numbers_distinct(numbers, count) : 0;
    if (count) {
        say(stdout, "cancelled model%s", count == 1 ? "" : "s");
        for (size_t i = 0; i < count; i++)
            say(stdout, "%s%.0f", i ? "," : " ", numbers[i]);
        say(stdout, "; --retry-failed calculates %s again\n", count == 1 ? "it" : "them");
    }
    free(numbers);

    long next = json_get_long(answer, "next", 0);
    bool has_later = false;
    for (range_t range; ranges_next(&models, &range);)
        has_later |= range.last >= next;
    if (has_later)
        say(stdout,
            "the models from %ld on have not been begun; this run will fail those of them that you "
            "have named\n",
            next);
    return count || has_later;
}

static int cancel(const options_t *options, const char *out_dir) {
    const char *models = options->words.items[1];
    err_t err;
    task_id_t id;
    if (!ranges_are_valid(models)) {
        if (id_parse(models, &id))
            err_set(&err, "cancel gives up whole models; for that of task %s, write %ld", models,
                    id.at[LEVEL_MODEL]);
        else
            err_set(&err, "cancel takes models' numbers, as in 3,7,10-12, not '%s'", models);
        return complain(EXIT_USAGE, &err);
    }
    const char *rest = models;
    for (range_t range; ranges_next(&rest, &range);)
        if (running_check_model(out_dir, range.first, &err) < 0)
            return complain(EXIT_USAGE, &err);
    char *question = xprintf("{\"cancel\":\"%s\"}", models);
    cJSON *answer = mailbox_ask(out_dir, question, &err);
    int rc = answer ? 0 : -1;
    if (cJSON_IsNull(answer))
        rc = errf(&err, "no run is using %s, so nothing was cancelled", out_dir);
    else if (answer && !tell_cancelled(models, answer))
        rc = errf(&err, "nothing was cancelled: what you have named has finished already");
    cJSON_Delete(answer);
    free(question);
    return rc < 0 ? complain(EXIT_FAILED, &err) : 0;
}

int command_cancel(const options_t *options) {
    return with_output_dir(options, cancel);
}
