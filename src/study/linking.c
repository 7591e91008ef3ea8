#include "study/linking.h"

#include "calc/views.h"
#include "tree/scope.h"

/* Empty if the rule has no directory for this work. The caller frees it. */
static char *directory_of(totals_t *totals, const keep_rule_t *rule, const work_t *work) {
    scope_t scope = {.tree = work->tree, .node = work->node};
    buf_t dir = {0};
    err_t err;
    if (!rule->to)
        return buf_take(&dir);
    int rc = template_render(rule->to, scope_lookup_task, &scope, &dir, NULL, &err);
    if (rc == 0 && !views_allow(buf_text(&dir)))
        rc = errf(&err, "'%s' lies outside the output directory, or among taskfarm's own files",
                  buf_text(&dir));
    if (rc == 0)
        return buf_take(&dir);

    /* A step may well lie above the level that the template names. */
    err_set(&err, "its kept files are only in files/, since 'to' gives no directory: %s", err.text);
    if (work->kind == WORK_TASK)
        totals_warn(totals, work->node->id, err.text);
    buf_cut(&dir, 0);
    return buf_take(&dir);
}

void linking_post(totals_t *totals, work_t *work) {
    const keep_spec_t *keep = &totals->project->keep;
    if (keep->rule_count == 0 || (!work->result.kept && !work->origin.study))
        return;
    link_order_t *order = xcalloc(1, sizeof *order);
    *order = (link_order_t){.id = work->node->id,
                            .failed = work->result.error != NULL,
                            .origin = work->origin,
                            .kept = work->result.kept};
    work->result.kept = NULL;
    for (int i = 0; i < keep->rule_count; i++)
        strings_push(&order->to, directory_of(totals, &keep->rules[i], work));
    totals->errands.link(totals->errands.context, order);
}
