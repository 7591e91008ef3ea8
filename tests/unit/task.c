/* A task's JSON, and the names that it gives to templates. */
#include "calc/task.h"
#include "unit.h"

static const char PROJECT[] = "model: {mode: grid, parameters: {a: {min: 1, max: 2, step: 1}}}\n"
                              "prepare: [{per: model, command: touch f, produces: [f]}]\n"
                              "calculator: {command: [echo, \"a={{ a }}\", \"{{ id }}\"]}\n";

static const char TASK[] =
    "{\"id\": {\"model\": 3, \"scan\": 0, \"symmetry\": 1, \"emitter\": 0, \"region\": 2},"
    " \"attempt\": 2, \"seed\": 77, \"model\": {\"a\": 1.5, \"kind\": \"fcc\"},"
    " \"symmetry\": {\"name\": \"A\", \"r\": 4},"
    " \"positions\": {\"e\": [0.3, 0.1, 0.2, 0.1], \"t\": [5, 5, 5, 5]},"
    " \"spacing\": {\"t\": 2.5}}";

static task_t *make_task(work_kind_t kind, int step, const char *text) {
    task_t task = {
        .kind = kind,
        .step = step,
        .text = xstrdup(text),
        .size = strlen(text),
        .task_file = "/slot/task.json",
        .positions_file = "/slot/positions.txt",
    };
    return xmemdup(&task, sizeof task);
}

static task_t *parse_example(const project_t *project) {
    task_t *task = make_task(WORK_TASK, -1, TASK);
    err_t err;
    ck_assert_msg(task_parse(task, project, &err) == 0, "%s", err.text);
    return task;
}

static const struct {
    const char *name;
    value_t value;
} names[] = {
    {"a", {.number = 1.5}},
    {"kind", {.text = "fcc"}},
    {"id", {.text = "3_0_1_0_2"}},
    {"id.region", {.number = 2}},
    {"task_file", {.text = "/slot/task.json"}},
    {"positions_file", {.text = "/slot/positions.txt"}},
    {"task.seed", {.number = 77}},
    {"task.attempt", {.number = 2}},
    {"symmetry.name", {.text = "A"}},
    {"symmetry.r", {.number = 4}},
    {"region.e.first", {.number = 0.1}},
    {"region.e.last", {.number = 0.3}},
    {"region.e.count", {.number = 3}},
    {"region.e.step", {.number = 0.1}},
    {"region.t.step", {.number = 2.5}},
};

TEST_LOOP(a_name_gives_its_value, COUNT_OF(names)) {
    project_t *project = unit_project(PROJECT);
    task_t *task = parse_example(project);
    value_t value;
    ck_assert(task_lookup(task, names[_i].name, &value));
    ck_assert_pstr_eq(value.text, names[_i].value.text);
    ck_assert_double_eq(value.number, names[_i].value.number);
    task_destroy(task);
    project_destroy(project);
}

TEST(an_unknown_name_is_not_found) {
    project_t *project = unit_project(PROJECT);
    task_t *task = parse_example(project);
    value_t value;
    ck_assert(!task_lookup(task, "b", &value));
    ck_assert(!task_lookup(task, "emitter.name", &value));
    ck_assert(!task_lookup(task, "region.x.first", &value));
    task_destroy(task);
    project_destroy(project);
}

TEST(the_command_has_the_values_filled_in) {
    project_t *project = unit_project(PROJECT);
    task_t *task = parse_example(project);
    strings_t argv = {0};
    err_t err;
    ck_assert_int_eq(task_command(task, &argv, NULL, &err), 0);
    ck_assert_int_eq(argv.count, 3);
    ck_assert_str_eq(argv.items[1], "a=1.5");
    ck_assert_str_eq(argv.items[2], "3_0_1_0_2");
    strings_free(&argv);
    task_destroy(task);
    project_destroy(project);
}

TEST(a_step_runs_its_own_program_and_needs_no_scan) {
    project_t *project = unit_project(PROJECT);
    task_t *task = make_task(WORK_STEP, 0, "{\"id\": {\"model\": 3}}");
    err_t err;
    ck_assert_int_eq(task_parse(task, project, &err), 0);
    ck_assert_ptr_eq(task->program, &project->steps[0]);
    task_destroy(task);
    project_destroy(project);
}

static const struct {
    work_kind_t kind;
    int step;
    const char *text, *error;
} refused[] = {
    {WORK_TASK, -1, "{\"id\": {\"model\": 0}}", "the task is not of this project"},
    {WORK_TASK, -1, "{\"id\": {\"scan\": 1}}", "the task is not of this project"},
    {WORK_STEP, 1, "{\"id\": {\"model\": 0}}", "the task is not of this project"},
    {WORK_STEP, 0, "{\"positions\": {\"e\": [\"x\"]}}", "the task's positions are malformed"},
    {WORK_STEP, 0, "{\"positions\": {\"e\": [1], \"t\": [1, 2]}}",
     "the task's axes differ in length"},
};

TEST_LOOP(a_malformed_task_is_refused, COUNT_OF(refused)) {
    project_t *project = unit_project(PROJECT);
    task_t *task = make_task(refused[_i].kind, refused[_i].step, refused[_i].text);
    err_t err;
    ck_assert_int_eq(task_parse(task, project, &err), -1);
    ck_assert_str_eq(err.text, refused[_i].error);
    task_destroy(task);
    project_destroy(project);
}
