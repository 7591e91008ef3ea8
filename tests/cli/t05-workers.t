#!/bin/sh
test_description='workers that die, and the shared map'
. "$(dirname "$0")/lib.sh"

# begin RANKS [ARG]...: launches eight tasks, and returns when two are done and two wait at the
# gate. A task answers x, with its worker's iteration as a further digit.
begin() {
    sweep p 8 "$(gated 2)\$TASKFARM_ITERATION" "  output: number" &&
        launch "$@" p.yaml &&
        await status p ".tasks.ok == 2" &&
        await lines "$MARKS/runs" 4
}

# signal NAME FILTER: signals the processes whose numbers the filter takes from the status.
signal() {
    pids=$(status p "$2") || return 1
    # shellcheck disable=SC2086 # there may be several
    kill "-$1" $pids
}

# is_terminated WORKER
is_terminated() { status p ".workers[$1] | .mode == \"terminated\" and .active_rank == null"; }

test_expect_success 'a spare takes the place of a killed worker' '
    begin 4 --set workers.spare=1 &&
    await status p ".workers | map(.mode) == [\"active\", \"active\", \"inactive\"]" &&
    signal KILL ".workers[0].pid" &&
    await is_terminated 0 &&
    status p ".workers[2] | .active_rank == 0 and .active_size == 2 and .iteration == 1" &&
    open_gate &&
    land 0 &&
    holds p "length == 8 and .[7].objective == 81" &&
    await no_survivors
'

test_expect_success 'a frozen worker loses its tasks' '
    begin 3 --set workers.silence=3 &&
    signal STOP ".workers[1].pid" &&
    await is_terminated 1 &&
    open_gate &&
    land 0 &&
    holds p "length == 8" &&
    await no_survivors
'

test_expect_success 'a task that takes down three workers fails' '
    sweep p 6 "[ {{ x }} != 3 ] || kill -9 \$PPID" &&
    test_expect_code 1 farm 5 p.yaml &&
    has err "3 workers were lost" &&
    holds p "map(select(.status != \"ok\").model) == [2]"
'

test_expect_success 'with no worker left, the job ends and can resume' '
    begin 3 &&
    signal KILL ".workers[0, 1].pid" &&
    land failure &&
    await no_survivors &&
    open_gate &&
    farm 2 p.yaml &&
    holds p "length == 8"
'

test_expect_success 'with rank 0 dead, the job ends and can resume' '
    begin 3 &&
    signal KILL .pid &&
    land failure &&
    await no_survivors &&
    open_gate &&
    farm 2 p.yaml &&
    holds p "length == 8"
'

test_expect_success 'a frozen rank 0 does not hang the job' '
    begin 3 --set workers.silence=3 &&
    signal STOP .pid &&
    land failure &&
    await no_survivors
'

# The library is not in the test directory, because LD_PRELOAD cannot have a space in a path.
test_expect_success HYDRA 'a hang in MPI_Finalize changes no exit code' '
    cc -shared -fPIC -x c -o "$builddir/tests/hang.so" - <<-\EOF &&
	int pause(void);
	int MPI_Finalize(void) { for (;;) pause(); }
	EOF
    (
        export LD_PRELOAD="$builddir/tests/hang.so" &&
        export ASAN_OPTIONS="$ASAN_OPTIONS:verify_asan_link_order=0" &&
        sweep p 1 true &&
        farm 3 p.yaml &&
        sweep p 1 false &&
        test_expect_code 1 farm 3 p.yaml
    ) &&
    await no_survivors
'

test_expect_success 'a broken worker is retired, and costs no result' '
    sweep p 40 "[ \$TASKFARM_RANK != 1 ] && sleep 0.05" &&
    farm 3 p.yaml &&
    has err "rank 1 on" &&
    has err retired &&
    holds p "length == 40 and all(.status == \"ok\")"
'

test_expect_success 'a bad region of parameters retires nobody' '
    sweep p 60 "[ {{ x }} -le 10 ] || [ {{ x }} -gt 40 ]" &&
    test_expect_code 1 farm 4 p.yaml &&
    lacks err retired &&
    status p ".models == {ok: 30, failed: 30, skipped: 0} and .counters.failed == 30"
'

test_expect_success 'status --watch follows a run to its end' '
    begin 3 &&
    { taskfarm status p.yaml --watch >watched & } &&
    watcher=$! &&
    await has watched "2 of 2 slots busy" &&
    open_gate &&
    land 0 &&
    wait $watcher &&
    has watched "complete: all models"
'

# ---- The shared map

test_expect_success 'increments are atomic and survive a resume; the counters equal the totals' '
    sweep p 30 "taskfarm state incr a.n" "  output: number" "state: {a: {n: 100}}" &&
    farm 4 p.yaml --set limits.models=12 &&
    farm 3 p.yaml &&
    holds p "map(.objective) | sort == [range(101; 131)]" &&
    status p ".counters == {started: 30, succeeded: 30, failed: 0}"
'

test_expect_success 'a map compares equal in any order of its keys' '
    project p <<-\EOF &&
	state: {z: {a: 2, b: 1}}
	calculator:
	  command: |
	    echo "expect z {\"b\":1,\"a\":2}" | taskfarm state batch
	EOF
    taskfarm p.yaml
'

# Writes `ops`, a calculator that notes what each operation prints and its exit code, and
# `expected`, which is what it should note.
operations() {
    executable ops <<-\EOF &&
	state() {
	    taskfarm state "$@" 2>&1
	    echo "= $?"
	}
	until [ "$(taskfarm state get farm.workers.1.mode)" = active ]; do sleep 0.1; done
	exec >"$MARKS/said"
	state set a.b '{"c": [1, 2], "d": "two words"}'
	state get a
	state get a.b.d
	state list a.b
	state incr n -2.5
	state delete a.b.c
	state get a.b.c
	printf 'expect n -2.5\nset n 1\nget n\n' | state batch
	printf 'set n 7\nexpect n 5\n' | state batch
	state set farm.best 1
	state set n.x 1
	state set big "$(seq 3000)"
	state get n
	state get farm.best
	state get farm.workers.1.mode
	state list
	EOF
        cat >expected <<-\EOF
	= 0
	{"b":{"c":[1,2],"d":"two words"}}
	= 0
	two words
	= 0
	c
	d
	= 0
	-2.5
	= 0
	= 0
	taskfarm: there is no key 'a.b.c'
	= 1
	1
	= 0
	taskfarm: 'n' is 7, not 5; nothing was changed
	= 3
	taskfarm: 'farm.best' is read-only
	= 1
	taskfarm: 'n' is not a map, so it can have no entries; delete it first
	= 1
	taskfarm: the shared map is full (4 KB); delete entries, or raise limits.state_size
	= 1
	1
	= 0
	null
	= 0
	active
	= 0
	a
	n
	= 0
	EOF
}

test_expect_success 'the operations of the map, and their errors' '
    operations &&
    sweep p 1 ./ops "limits: {state_size: 4K}" &&
    farm 2 p.yaml &&
    test_cmp expected "$MARKS/said"
'

if [ "$(id -u)" = 0 ] && command -v setpriv >/dev/null; then test_set_prereq ROOT; fi

# The other user may read every file, so that only taskfarm's own check stands in the way.
test_expect_success ROOT 'another user cannot reach the map' '
    project p <<-\EOF &&
	calculator:
	  command: >
	    setpriv --reuid=65534 --inh-caps=+dac_override --ambient-caps=+dac_override
	    taskfarm state set a 1
	EOF
    test_expect_code 1 farm 1 p.yaml &&
    has err "only its own user"
'

test_done
