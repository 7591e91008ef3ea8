#!/bin/sh
test_description='workers that die, and the shared map'
. "$(dirname "$0")/lib.sh"

begin() {
    sweep p 8 "$(gated 2)\$TASKFARM_ITERATION" "  output: number" && launch "$@" && await status p ".tasks.ok == 2" && await lines "$MARKS/runs" 4
}
worker() { status p ".workers[$1].pid"; }
terminated() { await status p ".workers[$1] | .mode == \"terminated\" and .active_rank == null"; }

test_expect_success 'a spare takes the place of a killed worker' '
    begin 4 p.yaml --set workers.spare=1 && await status p ".workers | map(.mode) == [\"active\", \"active\", \"inactive\"]" &&
    kill -9 "$(worker 0)" && terminated 0 && status p ".workers[2] | .active_rank == 0 and .active_size == 2 and .iteration == 1" &&
    touch "$MARKS/go" && land 0 && holds p "length == 8 and .[7].objective == 81" && await no_survivors'

test_expect_success 'a frozen worker loses its tasks' '
    begin 3 p.yaml --set workers.silence=3 && kill -STOP "$(worker 1)" && terminated 1 &&
    touch "$MARKS/go" && land 0 && holds p "length == 8" && await no_survivors'

test_expect_success 'a task that takes down three workers fails' '
    sweep p 6 "[ {{ x }} != 3 ] || kill -9 \$PPID" && test_expect_code 1 farm 5 p.yaml && has err "3 workers were lost" &&
    holds p "map(select(.status != \"ok\").model) == [2]"'

test_expect_success 'with no worker left, or rank 0 dead, the job ends and can resume' '
    begin 3 p.yaml && kill -9 "$(worker 0)" "$(worker 1)" && land any && test $code != 0 && await no_survivors &&
    begin 3 p.yaml && kill -9 "$(status p .pid)" && land any && test $code != 0 && await no_survivors &&
    touch "$MARKS/go" && farm 2 p.yaml && holds p "length == 8"'

test_expect_success 'a frozen rank 0 does not hang the job' '
    begin 3 p.yaml --set workers.silence=3 && kill -STOP "$(status p .pid)" && land any && test $code != 0 && await no_survivors'

test_expect_success HYDRA 'a hang in MPI_Finalize changes no exit code' '
    echo "int pause(void); int MPI_Finalize(void) { for (;;) pause(); }" | cc -shared -fPIC -x c -o "$builddir/tests/hang.so" - &&
    (
        export LD_PRELOAD="$builddir/tests/hang.so" ASAN_OPTIONS="$ASAN_OPTIONS:verify_asan_link_order=0" &&
        sweep p 1 true && farm 3 p.yaml && sweep p 1 false && test_expect_code 1 farm 3 p.yaml
    ) && await no_survivors'

test_expect_success 'a broken worker is retired, and costs no result' '
    sweep p 40 "[ \$TASKFARM_RANK != 1 ] && sleep 0.05" && farm 3 p.yaml && has err "rank 1 on" && has err retired && holds p "all(.status == \"ok\")"'

test_expect_success 'a bad region of parameters retires nobody' '
    sweep p 60 "[ {{ x }} -le 10 ] || [ {{ x }} -gt 40 ]" && test_expect_code 1 farm 4 p.yaml && ! grep retired err &&
    status p ".models == {ok: 30, failed: 30, skipped: 0} and .counters.failed == 30"'

test_expect_success 'increments are atomic and survive a resume; the counters equal the totals' '
    sweep p 30 "taskfarm state incr a.n" "  output: number" "state: {a: {n: 100}}" && farm 4 p.yaml --set limits.models=12 && farm 3 p.yaml &&
    holds p "map(.objective) | sort == [range(101; 131)]" && status p ".counters == {started: 30, succeeded: 30, failed: 0}"'

test_expect_success 'a map compares equal in any order of its keys' '
    sweep p 1 "echo expect z {\\\"b\\\":1,\\\"a\\\":2} | taskfarm state batch" "state: {z: {a: 2, b: 1}}" && taskfarm p.yaml'

cat >ops <<'EOF'
#!/bin/sh
s() { taskfarm state "$@" 2>&1; echo "= $?"; }
{
    s set a.b '{"c": [1, 2], "d": "two words"}'; s get a; s get a.b.d; s list a.b; s incr n -2.5; s delete a.b.c; s get a.b.c
    printf 'expect n -2.5\nset n 1\nget n\n' | s batch
    printf 'set n 7\nexpect n 5\n' | s batch
    s set farm.best 1; s set n.x 1; s set big "$(seq 3000)"; s get n; s get farm.best; s get farm.workers.1.mode; s list
} >"$MARKS/said"
EOF
chmod +x ops
cat >expected <<'EOF'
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

test_expect_success 'the operations of the map, and their errors' '
    sweep p 1 "until [ \$(taskfarm state get farm.workers.1.mode) = active ]; do sleep 0.1; done; ./ops" "limits: {state_size: 4K}" &&
    farm 2 p.yaml && test_cmp expected "$MARKS/said"'

if [ "$(id -u)" = 0 ] && command -v setpriv >/dev/null; then test_set_prereq ROOT; fi

test_expect_success ROOT 'another user cannot reach the map' '
    sweep p 1 "setpriv --reuid=65534 --inh-caps=+dac_override --ambient-caps=+dac_override taskfarm state set a 1" &&
    test_expect_code 1 farm 1 p.yaml && has err "only its own user"'

test_expect_success 'status --watch follows a run to its end' '
    begin 3 p.yaml && { taskfarm status p.yaml --watch >watched & } && watcher=$! && await has watched "2 of 2 slots busy" &&
    touch "$MARKS/go" && land 0 && wait $watcher && has watched "complete: all models"'

test_done
