#include "report/view.h"
#include "load/load.h"

project_t *view_project(const view_t *view, err_t *err) {
    snapshot_t *snapshot = snapshot_unpack(view->study->snapshot, view->study->snapshot_size, err);
    return snapshot ? project_load(snapshot, PROJECT_DATA, err) : NULL;
}

static int add_model(void *out, const model_record_t *model) {
    model_record_json(model, out);
    return 0;
}

int view_best(const view_t *view, buf_t *out, err_t *err) {
    const study_t *study = view->study;
    if (study->tally.best < 0) {
        buf_puts(out, "null");
        return 0;
    }
    buf_putc(out, '{');
    int rc = store_each_model(
        view->store, (model_query_t){.study = study->id, .from = study->tally.best, .limit = 1},
        add_model, out, err);
    buf_printf(out, "%s%s", *study->fit ? "," : "", *study->fit ? study->fit + 1 : "}");
    return rc;
}

static const char *skip_value(const char *p) {
    if (*p != '"')
        return p + strcspn(p, ",}");
    for (p++; *p && *p != '"'; p++)
        p += *p == '\\' && p[1];
    return p + (*p != '\0');
}

bool member_next(member_t *m) {
    if (!m->next[0] || m->next[1] != '"')
        return false;
    const char *colon = skip_value(m->next + 1);
    if (*colon != ':')
        return false;
    m->name = m->next + 2;
    m->name_size = (size_t)(colon - 1 - m->name);
    m->value = colon + 1;
    m->next = skip_value(m->value);
    m->value_size = (size_t)(m->next - m->value);
    return true;
}

void member_unquote(const char *json, size_t size, buf_t *out) {
    err_t ignored;
    cJSON *item = json_parse(json, size, &ignored);
    buf_puts(out, cJSON_IsString(item) ? item->valuestring : "");
    cJSON_Delete(item);
}
