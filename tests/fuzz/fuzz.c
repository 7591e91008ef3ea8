/* libFuzzer targets for the parsers. FUZZ_TARGET chooses project, template, table, pattern,
 * message, script, reads or vicinity.
 * Without libFuzzer, main runs every target on the saved inputs in $TOP_SRCDIR/tests/fuzz/corpus.
 */
#include <stdlib.h>

#include "calc/output/output.h"
#include "calc/output/vicinity.h"
#include "calc/task.h"
#include "comm/protocol.h"
#include "identity/reads.h"
#include "identity/script.h"
#include "load/load.h"
#include "project/extract.h"
#include "search/search.h"
#include "state/stateops.h"
#include "util/files.h"
#include "util/text.h"

enum {
    MAX_COLUMNS_READ = 8, /* More would slow the fuzzer down without reaching other code. */
    MAX_SAVED_INPUT_BYTES = 1 << 20,
};

/* Loaded from its packed form, a project cannot name files on the disk. */
static project_t *load(const char *text, size_t size) {
    static const char measured[] = "1 2 1\n2 3 1\n3 5 2\n";
    snapshot_t *snapshot = snapshot_create("p.yaml", NULL);
    snapshot_note(snapshot, "file", "p.yaml", text, size);
    snapshot_note(snapshot, "file", "d.eis", measured, strlen(measured));

    buf_t packed = {0};
    snapshot_pack(snapshot, &packed);
    snapshot_destroy(snapshot);

    err_t err;
    snapshot_t *unpacked = snapshot_unpack(packed.data, packed.len, &err);
    project_t *project = project_load(unpacked, PROJECT_DATA, &err);
    buf_free(&packed);
    return project;
}

static void fuzz_project(const char *text, size_t size) {
    project_t *project = load(text, size);
    err_t err;
    if (project)
        search_check(project, &err);
    project_destroy(project);
}

/* Every name has a value: a text if it starts with 't', and otherwise a number. */
static bool any_value(void *context, const char *name, value_t *value) {
    (void)context;
    *value = (value_t){.number = 1.5};
    if (name[0] == 't')
        value->text = "a'b";
    return true;
}

static void render(const char *text, size_t length, bool shell) {
    document_t document = {.name = "t", .text = text};
    location_t start = {.document = &document, .line = 1, .column = 1};
    arena_t arena = {0};
    buf_t out = {0};
    strings_t variables = {0};
    err_t err;

    const template_t *template = template_compile(text, length, start, shell, &arena, &err);
    if (template)
        template_render(template, any_value, NULL, &out, &variables, &err);

    buf_free(&out);
    strings_free(&variables);
    arena_clear(&arena);
}

static void fuzz_template(const char *text, size_t size) {
    size_t length = strnlen(text, size);
    render(text, length, false);
    render(text, length, true);
}

static void read_as_table(const char *text, size_t size) {
    /* The size chooses the form, so that the fuzzer reaches each. */
    static const column_t columns[] = {{.name = "x", .position = 1}, {.name = "i", .header = "i"}};
    static const char *const marks[] = {"-9", "?", NULL};
    table_form_t form = {
        .name = "t", .text = size % 4 == 1, .wanted = columns, .wanted_count = (int)(size % 3)};
    if (size % 5 == 0) {
        form.until = "--";
        form.missing = marks;
        form.comment = marks + 1;
        form.keeps_positions = true;
    }
    static const char *const formats[] = {NULL,     "%d/%m/%Y", "%j %H%M", NULL,
                                          "%y%m%d", "%s",       "%U %a"};
    form.time.format = formats[size % COUNT_OF(formats)];
    form.encoding = size % 11 == 0 ? "UTF-16" : NULL;
    err_t err;
    table_t *table = table_parse(text, size, &form, &err);
    if (!table)
        return;

    row_choice_t rows = {.count = table_rows(table)};
    arena_t arena = {0};
    for (int i = 0; i < table_columns(table) && i < MAX_COLUMNS_READ; i++) {
        value_column_t column;
        values_t read;
        if (values_open(&column, table, i, true, rows, &err) == 0)
            values_read(&column, rows, 1, &arena, &read, &err);
    }
    arena_clear(&arena);
    extraction_t what = {.table = table, .columns = columns, .count = 1 + (int)(size % 2)};
    extract_t found;
    buf_t reading = {0};
    strings_t warnings = {0};
    if (extract(&what, &found, &err) == 0)
        extract_describe(&what, &found, 0, &reading);
    table_warnings(table, &warnings);
    strings_free(&warnings);
    buf_free(&reading);
    arena_clear(&found.arena);
    table_destroy(table);
}

static void read_as_output(const char *text, size_t size, output_kind_t kind) {
    double x[] = {1, 2, 3};
    positions_t positions = {.axes = 1, .count = COUNT_OF(x), .names = {"x"}, .values = {x}};
    output_spec_t spec = {.kind = kind};
    output_t output = {.spec = &spec, .name = "o", .positions = &positions};
    result_t result = {0};
    err_t err;

    output_feed(&output, text, size);
    output_finish(&output, &result, &err);

    output_clear(&output);
    result_clear(&result);
}

static void fuzz_table(const char *text, size_t size) {
    read_as_table(text, size);
    for (output_kind_t kind = OUTPUT_DEFAULT; kind <= OUTPUT_JSON; kind++)
        read_as_output(text, size, kind);
}

/* The first line is a pattern of `output.values`, and the rest is a calculator's output. */
static void fuzz_pattern(const char *text, size_t size) {
    size_t length = strcspn(text, "\n");
    buf_t yaml = {0};
    buf_puts(&yaml, "calculator: {command: x, output: {values: {v: ");
    json_bytes(&yaml, text, length);
    buf_puts(&yaml, "}}}");
    project_t *project = load(yaml.data, yaml.len);
    buf_free(&yaml);
    if (!project)
        return;

    output_t output = {
        .spec = &project->scans[0].calculator->output, .name = "o", .positions = &(positions_t){0}};
    result_t result = {0};
    err_t err;
    output_feed(&output, text + length, size - length);
    output_finish(&output, &result, &err);
    output_clear(&output);
    result_clear(&result);
    project_destroy(project);
}

static void no_farm(void *context, bool workers, buf_t *out) {
    (void)context;
    buf_puts(out, workers ? "{\"workers\":{}}" : "{}");
}

static void take_state_request(statemap_t *map, wrapped_json_t json) {
    err_t err;
    cJSON *request = json_parse(json.text, json.size, &err);
    buf_t reply = {0};
    stateops_execute(&(stateops_host_t){.map = map, .farm = no_farm}, request, &reply);
    buf_free(&reply);
    cJSON_Delete(request);
}

static void take_task(wrapped_json_t json) {
    task_t *task = xcalloc(1, sizeof *task);
    *task = (task_t){.kind = WORK_TASK, .text = xstrndup(json.text, json.size), .size = json.size};
    project_t project = {.scans = &(scan_t){.calculator = &(program_t){0}}, .scan_count = 1};
    value_t value;
    err_t err;
    if (task_parse(task, &project, &err) == 0)
        task_lookup(task, "region.e.step", &value);
    task_destroy(task);
}

static void take_message(void *map, message_t *message) {
    if (message->type == MESSAGE_STATE_REQUEST)
        take_state_request(map, message->state.json);
    else if (message->type == MESSAGE_WORK)
        take_task(message->work.task);
}

static void fuzz_message(const char *text, size_t size) {
    void *block = xcalloc(1, 4096);
    statemap_t *map = statemap_open(block, 4096, true);
    message_each(&(buf_t){.data = (char *)text, .len = size}, take_message, map);
    statemap_close(map);
    free(block);
}

static void fuzz_script(const char *text, size_t size) {
    (void)size;
    script_t script = {0};
    script_read_text(&script, &(project_t){.dir = "/p"}, text);
    script_clear(&script);
}

static void add_read(void *list, const read_t *item) {
    reads_add(list, item);
}

/* Whatever is read as a list is written in a form that reads back the same. */
static void fuzz_reads(const char *text, size_t size) {
    (void)size;
    buf_t once = {0}, twice = {0};
    reads_each(text, add_read, &once);
    reads_each(buf_text(&once), add_read, &twice);
    if (!streq(buf_text(&once), buf_text(&twice)))
        abort();
    buf_free(&once);
    buf_free(&twice);
}

static void fuzz_vicinity(const char *text, size_t size) {
    double x[] = {1.5, 40};
    positions_t wanted = {.axes = 1, .count = COUNT_OF(x), .names = {"x"}, .values = {x}};
    buf_t json = {0};
    buf_add(&json, text, size);
    vicinity_t vicinity;
    vicinity_read(&vicinity, &json, (want_t){&wanted, size % 2 ? &(interval_t){0, 3} : NULL});
    arena_clear(&vicinity.arena);
    buf_free(&json);
}

static const struct {
    const char *name;
    void (*run)(const char *text, size_t size);
} targets[] = {
    {"project", fuzz_project}, {"template", fuzz_template}, {"table", fuzz_table},
    {"pattern", fuzz_pattern}, {"message", fuzz_message},   {"script", fuzz_script},
    {"reads", fuzz_reads},     {"vicinity", fuzz_vicinity},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *chosen = getenv("FUZZ_TARGET");
    char *text = xmemdup(data, size); /* The copy ends in a NUL, which the parsers expect. */
    for (int i = 0; i < COUNT_OF(targets); i++) {
        if (!chosen || streq(chosen, targets[i].name))
            targets[i].run(text, size);
    }
    free(text);
    return 0;
}

#ifndef WITH_LIBFUZZER
static int run_saved_input(const char *dir, const char *name) {
    char *path = path_join(dir, name);
    buf_t bytes = {0};
    err_t err;
    int rc = file_read(path, MAX_SAVED_INPUT_BYTES, &bytes, &err);
    if (rc == 0)
        LLVMFuzzerTestOneInput((const uint8_t *)bytes.data, bytes.len);
    buf_free(&bytes);
    free(path);
    return rc;
}

int main(void) {
    char *dir = xprintf("%s/tests/fuzz/corpus", getenv("TOP_SRCDIR"));
    strings_t names = {0};
    int status = EXIT_SUCCESS;
    if (dir_list(dir, &names) < 0)
        status = EXIT_FAILURE;
    for (int i = 0; i < names.count; i++) {
        if (run_saved_input(dir, names.items[i]) < 0)
            status = EXIT_FAILURE;
    }
    strings_free(&names);
    free(dir);
    return status;
}
#endif
