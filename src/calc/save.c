#include "calc/save.h"

#include "calc/keep.h"
#include "calc/products.h"

/* Whether the task ends with this attempt, rather than being tried again. */
static bool is_final(const save_attempt_t *attempt) {
    if (attempt->end == END_KILLED)
        return false;
    return !attempt->result->error || attempt->task->attempt > attempt->task->program->retries;
}

static void keep_files(const runner_config_t *config, const save_attempt_t *attempt) {
    const char *dir = attempt->task->program->in_project ? NULL : attempt->dir;
    bool failed = attempt->result->error != NULL;
    err_t err;
    int rc = keep_task_files(&config->dirs, attempt->task, dir, attempt->logs, failed, &err);
    if (rc < 0 && !failed)
        result_fail(attempt->result, "%s", err.text);
}

static void publish_products(const runner_config_t *config, const save_attempt_t *attempt) {
    if (attempt->result->error || !attempt->task->program->produces)
        return;
    err_t err;
    if (products_publish(&config->dirs, attempt->task, attempt->dir, &err) < 0)
        result_fail(attempt->result, "%s", err.text);
}

void save_files(const runner_config_t *config, const save_attempt_t *attempt) {
    if (config->trial) {
        publish_products(config, attempt);
    } else if (is_final(attempt)) {
        /* Files are kept first, because published products mean that a step need not run again. */
        keep_files(config, attempt);
        publish_products(config, attempt);
    }
}

void save_failed_dir(const runner_config_t *config, const save_attempt_t *attempt) {
    if (attempt->result->error && is_final(attempt))
        keep_failed_dir(&config->dirs, attempt->task, attempt->dir);
}
