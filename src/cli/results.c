/* taskfarm results, and taskfarm report. */
#include <stdlib.h>

#include "cli/cli.h"
#include "report/listing.h"
#include "report/outputs.h"
#include "util/text.h"

static int list(const results_t *r, const options_t *o, err_t *err) {
    if (!o->curves)
        return (o->tasks ? list_tasks : list_models)(&r->view, o->best, o->format, stdout, err);
    long model = streq(o->curves, "best") ? r->study.tally.best : strtol(o->curves, NULL, 10);
    return model < 0
               ? errf(err, "no model has an objective, so none is best; give a model's number")
               : list_curves(&r->view, model, o->format, stdout, err);
}

int command_results(const options_t *o) {
    results_t r;
    err_t err;
    int code = results_open(&r, o, true);
    if (code == 0 && list(&r, o, &err) < 0)
        code = complain(EXIT_FAILED, &err);
    results_close(&r);
    return code;
}

int command_report(const options_t *o) {
    results_t r;
    err_t err;
    int code = results_open(&r, o, true);
    if (code == 0 &&
        (o->study ? outputs_write_report : outputs_write)(&r.view, r.out_dir, &err) < 0)
        code = complain(EXIT_FAILED, &err);
    if (code == 0)
        say(stdout, "%s/report.html\n", r.out_dir);
    results_close(&r);
    return code;
}
