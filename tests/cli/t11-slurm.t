#!/bin/sh
test_description='under a real Slurm'
. "$(dirname "$0")/lib.sh"

if [ -z "$TEST_SLURM" ]; then
    skip_all='set TEST_SLURM=1, as root, to install and start a private Slurm'
    test_done
fi
cluster=$(mktemp -d /tmp/taskfarm-slurm.XXXXXX)
trap 'code=$?; "$srcdir/tests/slurm-cluster" stop "$cluster"; (exit $code); die' EXIT
export SLURM_CONF="$cluster/slurm.conf"

drained() { [ -z "$(squeue -h)" ]; }
# submit COMMAND [OPTION]...
submit() {
    wrapped=$1
    shift
    id=$(sbatch --parsable -n 3 -t 10 -o out "$@" --wrap "$wrapped")
}
hanging() { sweep p 8 "$(gated 2)" "  output: number" && submit "$@" && await lines "$MARKS/runs" 4 && await holds p "length == 2"; }

test_expect_success 'Slurm starts' '"$srcdir/tests/slurm-cluster" start "$cluster"'

for launcher in "$MPIEXEC" "srun --mpi=pmi2"; do
    test_expect_success "$launcher runs the farm, which reads the end of the job" '
        sweep p 6 true && submit "$launcher taskfarm p.yaml" && await drained && has out "on 3 ranks" && has out "batch job leaves 9m" && taskfarm status p.yaml'
done

test_expect_success 'the signal before the end of the job stops it gracefully' '
    hanging "srun --mpi=pmi2 taskfarm p.yaml" && scancel --signal=USR1 "$id" &&
    await status p ".reason != null" && touch "$MARKS/go" && await drained && has out "SIGUSR1" && status p ".tasks.failed == 0" &&
    sweep p 9000 "sleep 0.2" && submit "srun --mpi=pmi2 taskfarm p.yaml" -t 2 --signal=USR1@110 &&
    { await drained || await drained; } && has out "SIGUSR1" && status p ".tasks.failed == 0 and .tasks.ok > 0"'

test_expect_success 'scancel leaves no failure and no process' '
    hanging "srun --mpi=pmi2 taskfarm p.yaml" && scancel "$id" && await drained && await no_survivors &&
    status p ".tasks.failed == 0" && touch "$MARKS/go" && farm 2 p.yaml && holds p "length == 8"'

test_expect_success 'the job script submits itself until the work is done' '
    taskfarm init commands && cd commands && seq 8 | sed "s/.*/sleep 1; echo & >>done/" >commands.txt &&
    sbatch job.sh --set limits.time=2.8 && await taskfarm status commands.yaml && await drained &&
    equal "$(sort -u done | wc -l)" 8 && test "$(find . -name "slurm-*.out" | wc -l)" -gt 1'

test_done
