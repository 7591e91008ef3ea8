#include "load/usage.h"

#include "util/text.h"

static void each_template_of_scan(const project_t *p, const scan_t *scan, template_fn *visit,
                                  void *context) {
    program_each_seen_template(scan->calculator, visit, context);
    output_each_template(scan->output, visit, context);
    for (int i = 0; i < p->step_count; i++)
        program_each_template(&p->steps[i], visit, context);
}

static void note_whole_id(usage_t *usage) {
    for (int level = 0; level < LEVELS; level++)
        usage->id[level] = true;
}

static void note_name(const char *name, usage_t *usage) {
    if (streq(name, "id")) {
        note_whole_id(usage);
    } else if (starts_with(name, "id.")) {
        int level = text_index(name + strlen("id."), level_names);
        if (level >= 0)
            usage->id[level] = true;
    } else if (streq(name, "task.seed")) {
        usage->seed = true;
    } else if (streq(name, "positions_file") || streq(name, "task_file")) {
        usage->positions = true;
    } else if (starts_with(name, "region.")) {
        const char *part = strrchr(name, '.');
        usage->region = true;
        if (streq(part, ".count") || streq(part, ".step"))
            usage->spacing = true;
    }
}

/* A command may read from its environment what a template would give it by name. */
static void note_variables(const char *text, usage_t *usage) {
    if (strstr(text, "TASKFARM_ID"))
        note_whole_id(usage);
    if (strstr(text, "TASKFARM_SEED"))
        usage->seed = true;
    if (strstr(text, "TASKFARM_TASK"))
        usage->positions = true;
}

static void note_template(void *usage, const template_t *template) {
    note_variables(template_source(template), usage);
    for (int i = 0; i < template_expr_count(template); i++) {
        const expr_t *expr = template_expr(template, i);
        for (int k = 0; k < expr_name_count(expr); k++)
            note_name(expr_name(expr, k).name, usage);
    }
}

void usage_add_program(const program_t *program, usage_t *usage) {
    program_each_template(program, note_template, usage);
}

void usage_add_seen(const program_t *program, usage_t *usage) {
    program_each_seen_template(program, note_template, usage);
}

static bool is_told_positions(const program_t *program) {
    return program->uses.usage.positions || (program->uses.all && program->uses.reads_json);
}

usage_t usage_of_scan(const project_t *p, const scan_t *scan) {
    usage_t usage = {0};
    each_template_of_scan(p, scan, note_template, &usage);
    usage.positions = is_told_positions(scan->calculator);
    for (int i = 0; i < p->step_count; i++)
        if (p->steps[i].per > LEVEL_MODEL && is_told_positions(&p->steps[i]))
            usage.positions = true;
    return usage;
}

typedef struct {
    const char *text;
    bool found;
} mention_t;

static void find_mention(void *context, const template_t *template) {
    mention_t *mention = context;
    if (strstr(template_source(template), mention->text))
        mention->found = true;
}

bool usage_mentions(const project_t *p, const scan_t *scan, const char *text) {
    mention_t mention = {.text = text};
    each_template_of_scan(p, scan, find_mention, &mention);
    return mention.found;
}
