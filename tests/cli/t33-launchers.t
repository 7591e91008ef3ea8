#!/bin/sh
test_description='what MPI calculators inherit, and their start on other hosts'
. "$(dirname "$0")/lib.sh"

test_expect_success "the user's MPI settings reach a calculator, and those of a launcher do not" '
    sweep p 1 "env >\"\$MARKS/env\"" "  ranks: 1" &&
    own="OMPI_DIR=here OMPI_MCA_mtl=^ofi OMPI_MCA_io=romio321 PMIX_MCA_gds=hash PRTE_MCA_prte_tmpdir_base=/tmp
         OMPI_MCA_hwloc_base_binding_policy=numa" &&
    env $own OMPI_MCA_orte_precondition_transports=1-1 PRTE_SHARED_FS=1 taskfarm p.yaml &&
    for entry in $own; do has "$MARKS/env" "$entry" || return 1; done &&
    lacks "$MARKS/env" precondition &&
    lacks "$MARKS/env" PRTE_SHARED_FS
'

net=tf$$
if test_have_prereq HYDRA && "$srcdir/tests/hosts" up "$net" 2 2>/dev/null; then
    trap 'code=$?; "$srcdir/tests/hosts" down "$net" 2; (exit $code); die' EXIT
    test_set_prereq HOSTS
    for i in 1 2; do await sh -c "bridge -n ${net}hub link show dev port$i | grep 'state forwarding'"; done
fi
if [ -n "${OTHER_MPIEXEC:-}" ]; then test_set_prereq OTHER_MPI; fi
export INNER="$MPIEXEC"
MPIEXEC=$("$srcdir/tests/hosts" launcher "$net" 2)

# spanning COMMAND [YAML]...: a task with a rank on each host, which runs the command.
spanning() {
    printf '%s\n' "$1" | executable part || return 1
    shift
    sweep p 1 "\$INNER -n {{ task.ranks }} -hostfile {{ task.hostfile }} ./part" \
        "  ranks: 2" "  cores: 2" "$@" "workers: {slots: auto, cores: 2}"
}

hosts_seen() { sort "$MARKS/runs" | tr '\n' ' '; }

test_expect_success HOSTS 'a task spans hosts under the variables of Slurm 23.11' '
    spanning "hostname >>\"\$MARKS/runs\"" "  timeout: 30" &&
    $MPIEXEC -n 2 env HYDRA_BOOTSTRAP=slurm HYDRA_LAUNCHER_EXTRA_ARGS=--external-launcher taskfarm p.yaml &&
    equal "$(hosts_seen)" "10.77.0.1 10.77.0.2 "
'

test_expect_success HOSTS,OTHER_MPI 'so it does with another MPI, with one rank on each' '
    spanning "hostname >>\"\$MARKS/runs\"" "  timeout: 30" &&
    (INNER=$OTHER_MPIEXEC && farm 2 p.yaml) &&
    equal "$(hosts_seen)" "10.77.0.1 10.77.0.2 "
'

test_expect_success HOSTS 'a start that fails on another host fails the task' '
    sweep p 1 "echo 10.77.0.1 >h; echo elsewhere >>h; \$INNER -n 2 -hostfile h true && echo 1" \
        "  ranks: 2" "  cores: 2" "workers: {slots: auto, cores: 2}" &&
    test_expect_code 1 farm 2 p.yaml &&
    grep -E "on elsewhere failed|Launch proxy failed" err &&
    has err "elsewhere is not a host of this task"
'

test_expect_success HOSTS 'variables reach another host whole, and in no command line' '
    executable part <<-\EOF &&
	printf %s "$SMALL" >"$MARKS/small"
	echo $((${#A} + ${#B})) >"$MARKS/large"
	cat /proc/$PPID/cmdline /proc/$$/cmdline >"$MARKS/lines"
	EOF
    sweep p 1 "taskfarm remote 10.77.0.2 \"\\\"\$PWD/part\\\"; true\"" "  files: [part]" \
        "  ranks: 2" "  cores: 2" "workers: {slots: auto, cores: 2}" &&
    printf "dummy \351 %%41\n x" >small &&
    (
        A=$(head -c 70000 /dev/zero | tr "\0" a) && B=$A && SMALL=$(cat small) &&
        export A B SMALL &&
        farm 2 p.yaml
    ) &&
    cmp small "$MARKS/small" &&
    equal "$(cat "$MARKS/large")" 140000 &&
    has "$MARKS/lines" part &&
    lacks "$MARKS/lines" dummy
'

test_expect_success HOSTS "each host gives out its own GPUs, though Hydra hands it the first host's" '
    executable ssh <<-EOF &&
	[ "\$2" != 10.77.0.2 ] || export CUDA_VISIBLE_DEVICES=5,6
	exec "$srcdir/tests/hosts" "\$@"
	EOF
    wrapper=$(mktemp "$builddir/tests/ssh.XXXXXX") &&
    test_when_finished "rm \"$wrapper\"" &&
    mv ssh "$wrapper" &&
    sweep p 3 "echo \$(hostname):\$CUDA_VISIBLE_DEVICES >>\"\$MARKS/gpus\"; $(gated 0)" \
        "  gpus: 1" "workers: {slots: 2}" &&
    (
        MPIEXEC=$(echo "$MPIEXEC" | sed "s|-launcher-exec [^ ]*|-launcher-exec $wrapper|") &&
        export CUDA_VISIBLE_DEVICES=1 &&
        launch 2 p.yaml && { await runs 3 || true; } && open_gate && land 0
    ) &&
    equal "$(sort "$MARKS/gpus" | tr "\n" " ")" "10.77.0.1:1 10.77.0.2:5 10.77.0.2:6 "
'

test_done
