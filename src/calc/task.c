#include "calc/task.h"

#include <stdio.h>
#include <stdlib.h>

#include "util/text.h"

int task_parse(task_t *t, const project_t *project, err_t *err) {
    if (!(t->json = json_parse(t->text, t->size, err)))
        return -1;
    const cJSON *id = json_get(t->json, "id");
    for (int level = 0; level < LEVELS; level++)
        t->id.at[level] = json_get_long(id, level_names[level], -1);
    t->attempt = (int)json_get_long(t->json, "attempt", 1);
    t->seed = json_get_long(t->json, "seed", 1);
    t->project_dir = project->dir;
    long scan = t->id.at[LEVEL_SCAN];
    if (scan >= project->scan_count || t->step >= project->step_count || (t->step < 0 && scan < 0))
        return errf(err, "the task is not of this project");
    t->program = t->step < 0 ? project->scans[scan].calculator : &project->steps[t->step];
    positions_t *at = &t->positions;
    JSON_EACH (axis, json_get(t->json, "positions")) {
        size_t count = 0;
        double *values =
            at->axes < MAX_AXES && axis->string ? json_get_numbers(axis, &count) : NULL;
        if (!values)
            return errf(err, "the task's positions are malformed");
        at->names[at->axes] = axis->string;
        at->values[at->axes++] = values;
        if (count == 0 || (at->count && count != at->count))
            return errf(err, "the task's axes differ in length");
        at->count = count;
    }
    return 0;
}

static bool from_json(const cJSON *item, value_t *value) {
    if (item)
        *value = (value_t){.text = item->valuestring, .number = item->valuedouble};
    return item;
}

static bool region_value(const task_t *t, const char *name, double *number) {
    char axis_name[80];
    size_t length = strcspn(name, "."), count;
    snprintf(axis_name, sizeof axis_name, "%.*s", (int)length, name);
    int axis = positions_axis(&t->positions, axis_name);
    if (axis < 0)
        return false;
    double *v = positions_distinct(&t->positions, axis, &count);
    if (streq(name + length, ".step"))
        *number = count > 1 ? number_round((v[count - 1] - v[0]) / (double)(count - 1), 12)
                            : json_get_number(json_get(t->json, "spacing"), axis_name, 1);
    else
        *number = streq(name + length, ".count")   ? (double)count
                  : streq(name + length, ".first") ? v[0]
                                                   : v[count - 1];
    free(v);
    return true;
}

bool task_lookup(void *task, const char *name, value_t *value) {
    task_t *t = task;
    const cJSON *json = t->json;
    const char *dot = strchr(name, '.');
    *value = (value_t){0};
    if (!dot) {
        if (streq(name, "id"))
            t->id_text = id_text(t->id);
        value->text = streq(name, "id")               ? t->id_text.text
                      : streq(name, "project_dir")    ? t->project_dir
                      : streq(name, "task_file")      ? t->task_file
                      : streq(name, "positions_file") ? t->positions_file
                                                      : NULL;
        return value->text || from_json(json_get(json_get(json, "model"), name), value);
    }
    if (starts_with(name, "region."))
        return region_value(t, dot + 1, &value->number);
    char group[16];
    snprintf(group, sizeof group, "%.*s", (int)(dot - name), name);
    return from_json(json_get(streq(group, "task") ? t->json : json_get(t->json, group), dot + 1),
                     value);
}

int task_command(task_t *t, strings_t *argv, strings_t *variables, err_t *err) {
    int rc = 0;
    if (t->program->shell) {
        strings_push(argv, xstrdup("sh"));
        strings_push(argv, xstrdup("-c"));
    }
    for (int i = 0; rc == 0 && i < t->program->argc; i++) {
        buf_t word = {0};
        rc = template_render(t->program->command[i], task_lookup, t, &word, variables, err);
        strings_push(argv, buf_take(&word));
    }
    return rc;
}

void task_destroy(task_t *t) {
    if (!t)
        return;
    for (int axis = 0; axis < t->positions.axes; axis++)
        free(t->positions.values[axis]);
    cJSON_Delete(t->json);
    free(t->list);
    free(t->last_error);
    free(t->text);
    free(t);
}
