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
"$srcdir/tests/slurm-cluster" start "$cluster" >&2 || error "Slurm did not start"

srun="srun --mpi=pmi2"

queue_is_empty() {
    queue=$(squeue -h) &&
        [ -z "$queue" ]
}

# submit COMMAND [OPTION]...: a job of three ranks, with its number in $id and its output in `out`.
submit() {
    wrapped=$1
    shift
    id=$(sbatch --parsable -n 3 -t 10 -o out "$@" --wrap "$wrapped")
}

# Submits eight tasks, and returns when two are done and two wait at the gate.
begin() {
    sweep p 8 "$(gated 2)" "  output: number" &&
        submit "$srun taskfarm p.yaml" &&
        await lines "$MARKS/runs" 4 &&
        await holds p "length == 2"
}

for launcher in "$MPIEXEC" "$srun"; do
    test_expect_success "$launcher runs the farm, which reads the end of the job" '
        sweep p 6 true &&
        submit "$launcher taskfarm p.yaml" &&
        await queue_is_empty &&
        has out "on 3 ranks" &&
        has out "batch job leaves 9m" &&
        taskfarm status p.yaml
    '
done

test_expect_success 'a signal from scancel stops the job gracefully' '
    begin &&
    scancel --signal=USR1 "$id" &&
    await status p ".reason != null" &&
    open_gate &&
    await queue_is_empty &&
    has out SIGUSR1 &&
    status p ".tasks.failed == 0"
'

# Slurm may send the signal a minute from its time, which is as long as one `await` waits.
test_expect_success 'the signal before the end of the job stops it gracefully' '
    sweep p 9000 "sleep 0.2" &&
    submit "$srun taskfarm p.yaml" -t 2 --signal=USR1@110 &&
    { await queue_is_empty || await queue_is_empty; } &&
    has out SIGUSR1 &&
    status p ".tasks.failed == 0 and .tasks.ok > 0"
'

test_expect_success 'scancel leaves no failure and no process' '
    begin &&
    scancel "$id" &&
    await queue_is_empty &&
    await no_survivors &&
    status p ".tasks.failed == 0" &&
    open_gate &&
    farm 2 p.yaml &&
    holds p "length == 8"
'

test_expect_success 'submit renews its job until the work is done' '
    taskfarm init commands &&
    cd commands &&
    seq -f "sleep 1; echo %g >>done" 6 >commands.txt &&
    echo "TASKFARM_LAUNCHER=\"$MPIEXEC\"" >setup &&
    taskfarm submit commands.yaml --setup setup --set limits.time=2.8 -- -n 2 -t 10 &&
    await taskfarm status commands.yaml &&
    await queue_is_empty &&
    equal "$(sort -u done | wc -l)" 6 &&
    test "$(find commands.out/jobs -name "*.log" | wc -l)" -gt 1
'

test_expect_success 'a job that Slurm ends is followed by one that goes on from its checkpoint' '
    project p <<-\EOF &&
	calculator:
	  command: cat state || { echo 5 >state; echo $SLURM_JOB_ID >>"$MARKS/runs"; sleep 60; }
	  checkpoint: {files: state, every: 0.1s}
	  output: number
	EOF
    TASKFARM_LAUNCHER=$srun taskfarm submit p.yaml -- -n 2 -t 10 &&
    await sh -c "ls p.out/work/checkpoints/*/1" &&
    scancel "$(cat "$MARKS/runs")" &&
    await taskfarm status p.yaml &&
    await queue_is_empty &&
    best p ".objective == 5" &&
    runs 1
'

test_expect_success 'the jobs of submit work on one study together' '
    sweep p 8 "$(gated 0)" &&
    TASKFARM_LAUNCHER=$srun taskfarm submit p.yaml --jobs 2 -- -n 2 -t 10 &&
    await status p "any(.workers[]; .job != null) and .tasks.running > 1" &&
    open_gate &&
    await taskfarm status p.yaml &&
    await queue_is_empty &&
    holds p "length == 8" &&
    runs 8
'

test_expect_success 'submit asks for no more jobs than the work fills, and stop ends them' '
    sweep p 6 "$(gated 0)" &&
    taskfarm submit p.yaml --jobs 5 -- -n 4 -t 10 --hold &&
    equal "$(squeue -h | wc -l)" 2 &&
    taskfarm stop p.yaml &&
    queue_is_empty
'

test_expect_success 'the job script of the guide runs its tutorial' '
    awk -f "$srcdir/tests/cli/guide.awk" "$srcdir"/man/*.7 &&
    chmod +x cool &&
    sbatch --nodes=1 -o out mpich.sh &&
    await queue_is_empty &&
    has out "tau = 17.90 +/- 0.54"
'

test_expect_success 'the example cases runs its MPI calculator' '
    taskfarm init cases &&
    cd cases &&
    make &&
    sbatch -o out job.sh &&
    await queue_is_empty &&
    cat out &&
    holds cases "length == 6 and (.[3].objective | near(29.55; 0.1))"
'

# OTHER_MPIEXEC may name another launcher for the calculators, such as that of Open MPI.
for inner in "${OTHER_MPIEXEC:-$MPIEXEC}" srun; do
    test_expect_success "a calculator may call ${inner##*/}, with or without ranks" '
        sweep p 2 "$inner -n 2 sh -c \"echo >>\\\"\$MARKS/runs\\\"\"" &&
        submit "$srun taskfarm p.yaml && $srun taskfarm p.yaml --fresh --set calculator.ranks=2" &&
        await queue_is_empty &&
        cat out &&
        runs 8
    '
done

test_expect_success 'ranks that MPI has not joined are recognised' '
    sweep p 2 true &&
    submit "srun --mpi=none taskfarm p.yaml" &&
    await queue_is_empty &&
    has out "has started 3 processes" &&
    has out "srun --mpi=pmi2"
'

test_done
