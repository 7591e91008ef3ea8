#include "dispatch/run_record.h"

#include <gsl/gsl_version.h>
#include <stdlib.h>

#include "data/json.h"
#include "util/clock.h"

enum { NAMED_HOSTS = 16 };

static void describe(const rank_t *rank, buf_t *out) {
    const hosts_t *hosts = &rank->placement.hosts;
    char *mpi = comm_library();
    buf_putc(out, '{');
    json_put_long(out, "began", (long)clock_wall());
    json_put_string(out, "taskfarm", PACKAGE_VERSION);
    json_put_string(out, "mpi", mpi);
    json_put_string(out, "sqlite", store_library());
    json_put_string(out, "gsl", gsl_version);
    json_put_long(out, "ranks", comm_size(rank->comm));
    json_put_long(out, "host_count", hosts->count);
    json_key(out, "hosts");
    for (int i = 0; i < hosts->count && i < NAMED_HOSTS; i++) {
        buf_putc(out, i ? ',' : '[');
        json_string(out, comm_peer(rank->comm, hosts->items[i].first_rank)->host.text);
    }
    buf_puts(out, "]}\n");
    free(mpi);
}

int run_record_add(store_t *store, long study, const rank_t *rank, err_t *err) {
    buf_t runs = {0};
    int rc = store_get_artefact(store, study, ARTEFACT_RUNS, &runs, err);
    describe(rank, &runs);
    store_put_artefact(store, study, ARTEFACT_RUNS, &runs);
    buf_free(&runs);
    return rc;
}
