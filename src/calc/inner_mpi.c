#include "calc/inner_mpi.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "util/files.h"
#include "util/spawn.h"
#include "util/text.h"

enum { DISPATCH_BITS = 32 };

long inner_mpi_mark(uint64_t token, long dispatch) {
    return (long)((token & INT32_MAX) << DISPATCH_BITS) + dispatch;
}

long inner_mpi_dispatch(long mark) {
    return mark & UINT32_MAX;
}

bool inner_mpi_is_in_step(void) {
    return getenv("SLURM_STEP_ID") && !getenv("SLURM_OVERLAP");
}

bool inner_mpi_is_of_step(const char *entry) {
    return starts_with(entry, "SLURM_JOBID=") || starts_with(entry, "SLURM_NODELIST=");
}

static void set(strings_t *own, const char *prefix, const char *name, const char *value) {
    char *whole = xprintf("%s%s", prefix, name);
    if (!spawn_variable(own, whole))
        strings_push(own, xprintf("%s=%s", whole, value));
    free(whole);
}

void inner_mpi_variables(const char *agent, strings_t *own) {
    set(own, "", "SLURM_OVERLAP", "1");
    set(own, "HYDRA_", "RMK", "user");
    set(own, "HYDRA_", "LAUNCHER", agent ? "rsh" : "fork");
    /* Open MPI would bind the ranks of every task to the same first cores. From version 5 on, its
     * launcher is PRRTE. */
    set(own, "OMPI_MCA_", "hwloc_base_binding_policy", "none");
    set(own, "PRTE_MCA_", "hwloc_default_binding_policy", "none");
    if (!agent)
        return;

    set(own, "HYDRA_", "LAUNCHER_EXEC", agent);
    set(own, "OMPI_MCA_", "plm_rsh_agent", agent);
    set(own, "PRTE_MCA_", "plm_ssh_agent", agent);
    /* Only the task's own host can ask for guests, and a daemon that detached would be a stray. */
    set(own, "OMPI_MCA_", "plm_rsh_no_tree_spawn", "1");
    set(own, "PRTE_MCA_", "plm_ssh_no_tree_spawn", "1");
    set(own, "OMPI_MCA_", "orte_leave_session_attached", "1");
    set(own, "PRTE_MCA_", "prte_leave_session_attached", "1");
}

int inner_mpi_write_agent(const char *path, err_t *err) {
    char *self = realpath("/proc/self/exe", NULL);
    buf_t script = {0};
    buf_puts(&script, "#!/bin/sh\nexec ");
    template_quote(self ? self : "taskfarm", &script);
    buf_puts(&script, " remote -- \"$@\"\n");
    int rc = file_write(path, script.data, script.len, err);
    chmod(path, 0755);
    buf_free(&script);
    free(self);
    return rc;
}
