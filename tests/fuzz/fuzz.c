/* libFuzzer targets for the parsers. FUZZ_TARGET chooses project, template, table or message.
 * Without libFuzzer, main runs every target on the saved inputs in $TOP_SRCDIR/tests/fuzz/corpus.
 */
#include <stdlib.h>

#include "calc/output/output.h"
#include "calc/task.h"
#include "comm/protocol.h"
#include "load/load.h"
#include "search/search.h"
#include "state/stateops.h"
#include "util/files.h"
#include "util/text.h"

/* Loaded from its packed form, a project cannot name files on the disk. */
static project_t *load(const char *text, size_t size) {
    snapshot_t *snapshot = snapshot_create("p.yaml", NULL);
    buf_t packed = {0};
    err_t err;
    snapshot_note(snapshot, "file", "p.yaml", text, size);
    snapshot_note(snapshot, "file", "d.eis", "1 2 1\n2 3 1\n3 5 2\n", 18);
    snapshot_pack(snapshot, &packed);
    snapshot_destroy(snapshot);
    project_t *project =
        project_load(snapshot_unpack(packed.data, packed.len, &err), PROJECT_DATA, &err);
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

static bool any_value(void *context, const char *name, value_t *value) {
    (void)context;
    *value = (value_t){.text = *name == 't' ? "a'b" : NULL, .number = 1.5};
    return true;
}

static void fuzz_template(const char *text, size_t size) {
    for (int shell = 0; shell < 2; shell++) {
        document_t document = {.name = "t", .text = text};
        arena_t arena = {0};
        buf_t out = {0};
        strings_t variables = {0};
        err_t err;
        const template_t *t = template_compile(text, strnlen(text, size),
                                               (location_t){&document, 1, 1}, shell, &arena, &err);
        if (t)
            template_render(t, any_value, NULL, &out, &variables, &err);
        buf_free(&out);
        strings_free(&variables);
        arena_clear(&arena);
    }
}

static void fuzz_table(const char *text, size_t size) {
    err_t err;
    table_t *table = table_parse(text, size, &(table_form_t){.name = "t", .text = size % 2}, &err);
    for (int c = 0; table && c < table_columns(table) && c < 8; c++)
        free(table_numbers(table, c, NULL, &err));
    if (table)
        table_find(table, &(column_t){.header = "i"}, &err);
    table_destroy(table);
    for (output_kind_t kind = OUTPUT_DEFAULT; kind <= OUTPUT_JSON; kind++) {
        output_t output = {.spec = &(output_spec_t){.kind = kind},
                           .name = "o",
                           .positions = &(positions_t){1, 3, {"x"}, {(double[]){1, 2, 3}}}};
        result_t result = {0};
        output_feed(&output, text, size);
        output_finish(&output, &result, &err);
        output_clear(&output);
        result_clear(&result);
    }
}

static void no_farm(void *context, bool workers, buf_t *out) {
    (void)context;
    buf_puts(out, workers ? "{\"workers\":{}}" : "{}");
}

static void take_message(void *map, const message_t *m) {
    result_t result;
    buf_t reply = {0};
    err_t err;
    result_from_json(&result, m->json);
    result_clear(&result);
    stateops_execute(&(stateops_host_t){.map = map, .farm = no_farm}, json_get(m->json, "request"),
                     &reply);
    buf_free(&reply);
    if (!m->body)
        return;
    task_t *task = xmemdup(
        &(task_t){.step = -1, .text = xstrndup(m->body, m->body_size), .size = m->body_size},
        sizeof *task);
    value_t value;
    if (task_parse(task, &(project_t){.scans = &(scan_t){0}, .scan_count = 1}, &err) == 0)
        task_lookup(task, "region.e.step", &value);
    task_destroy(task);
}

static void fuzz_message(const char *text, size_t size) {
    void *block = xcalloc(1, 4096);
    statemap_t *map = statemap_open(block, 4096, true);
    message_each(&(buf_t){.data = (char *)text, .len = size}, take_message, map);
    statemap_close(map);
    free(block);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct {
        const char *name;
        void (*run)(const char *, size_t);
    } targets[] = {{"project", fuzz_project},
                   {"template", fuzz_template},
                   {"table", fuzz_table},
                   {"message", fuzz_message}};
    const char *chosen = getenv("FUZZ_TARGET");
    char *text = xmemdup(data, size);
    for (int i = 0; i < COUNT_OF(targets); i++)
        if (!chosen || streq(chosen, targets[i].name))
            targets[i].run(text, size);
    free(text);
    return 0;
}

#ifndef WITH_LIBFUZZER
int main(void) {
    char *dir = xprintf("%s/tests/fuzz/corpus", getenv("TOP_SRCDIR"));
    strings_t names = {0};
    int failed = dir_list(dir, &names) < 0;
    for (int i = 0; i < names.count; i++) {
        char *path = path_join(dir, names.items[i]);
        buf_t bytes = {0};
        err_t err;
        failed |= file_read(path, 1 << 20, &bytes, &err) < 0 ||
                  LLVMFuzzerTestOneInput((const uint8_t *)bytes.data, bytes.len);
        buf_free(&bytes);
        free(path);
    }
    strings_free(&names);
    free(dir);
    return failed;
}
#endif
