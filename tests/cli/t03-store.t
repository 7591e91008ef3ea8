#!/bin/sh
test_description='studies, reuse, and the store under stress'
. "$(dirname "$0")/lib.sh"

base() {
    printf '#!/bin/sh\necho >>"$MARKS/runs"; echo 1\n' >sim && chmod +x sim && mkdir -p deps &&
        for file in template given named deps/a step; do echo 1 >$file; done &&
        project p <<'EOF'
model: {mode: grid, parameters: {x: {min: 1, max: 2, step: 1}, c: 1}, derived: {d: x}}
scan: {axes: {e: [1]}}
emitter: [{name: a, vars: {v: 1}}]
prepare: {command: cp step made, produces: [made]}
calculator: {command: [./sim, named], inputs: {in: template}, files: [given], depends: [deps], output: number}
EOF
}

test_expect_success 'each thing that a result depends on invalidates it' '
    base && taskfarm p.yaml && n=2 &&
    for file in sim template given named deps/a step; do
        echo "#" >>$file && taskfarm p.yaml && runs $((n += 2)) || return 1
    done &&
    for change in model.parameters.c=2 model.derived.d=2*x emitter.0.name=b emitter.0.vars.v=2 "scan.axes.e=[2]" calculator.env.A=1 calculator.cores=2 prepare.env.A=1; do
        taskfarm p.yaml --set "$change" && runs $((n += 2)) || return 1
    done'

test_expect_success 'limits, workers, keep and timeouts continue the study; a wider grid adds only new points' '
    base && taskfarm p.yaml && touch sim &&
    farm 2 p.yaml --set limits.time=1h --set keep.best=1 --set calculator.timeout=9 --set prepare.retries=1 -j 2 && has out "study 1" &&
    taskfarm p.yaml --set model.parameters.x.min=0 && runs 3 && holds p "length == 3" --study 2 && holds p "length == 2"'

test_expect_success 'the seed counts only where it is named; --fresh reuses and deletes nothing' '
    taskfarm p.yaml --set model.seed=5 && runs 3 && taskfarm p.yaml --fresh && runs 5 && holds p "length == 2" --study 1 &&
    echo "{{ task.seed }}" >template && taskfarm p.yaml && taskfarm p.yaml --set model.seed=5 && runs 9'

test_expect_success 'so does a program behind a wrapper or a variable' '
    mkdir -p bin && PATH=$PWD/bin:$PATH &&
    for calculator in "command: [timeout, \"9\", mine]" "command: nice -n 1 mine" "command: sh \"\$TASKFARM_PROJECT_DIR/bin/mine\"" \
        "{command: sh \"\$F\", env: {F: \"{{ project_dir }}/bin/mine\"}}"; do
        printf "calculator:\n  %s\n" "$calculator" | project p &&
        for n in 1 2; do
            printf "#!/bin/sh\necho $n\n" >bin/mine && chmod +x bin/mine &&
            taskfarm p.yaml --set calculator.output=number && best p ".objective == $n" || return 1
        done
    done'

test_expect_success 'a slice is stale if a step above it saw other positions' '
    project p <<-\EOF &&
	scan: {axes: {e: [1, 2]}}
	region: {size: 1}
	prepare: {per: scan, command: "wc -l <{{ positions_file }} >n", produces: [n]}
	calculator: {command: [cat, n]}
	EOF
    taskfarm p.yaml && taskfarm p.yaml --set "scan.axes.e=[1, 2, 3]" &&
    holds p "map(.calculated) == [3, 3, 3]" --curves 0 --study 2'

test_expect_success 'equal tasks run once, unless reuse is off' '
    base && farm 3 p.yaml --set "model.parameters.x={values: [1, 1, 1]}" && runs 1 &&
    farm 3 p.yaml --set "model.parameters.x={values: [1, 1, 1]}" --set calculator.reuse=false && runs 4'

test_expect_success 'a file that changes during a run ends the run' '
    echo 1 >data && sweep p 3 "cat data; echo 2 >\"\$TASKFARM_PROJECT_DIR/data\"" "  output: number" &&
    test_expect_code 1 farm 1 p.yaml && has err "data changed" && holds p "length == 1"'

test_expect_success '--retry-failed repairs a sweep in place' '
    sweep p 4 "echo >>\"\$MARKS/runs\"; [ {{ x }} != 2 ] || [ -e \"\$MARKS/go\" ]" && test_expect_code 1 taskfarm p.yaml &&
    touch "$MARKS/go" && test_expect_code 1 taskfarm p.yaml && runs 4 && farm 2 p.yaml --retry-failed && runs 5 && has out "study 1"'

test_expect_success 'a newer or damaged store is refused and left alone' '
    sqlite3 p.out/results.sqlite "PRAGMA user_version = 99" && cp p.out/results.sqlite before &&
    test_expect_code 1 farm 2 p.yaml && has err "newer taskfarm" && cmp before p.out/results.sqlite &&
    seq 5000 >p.out/results.sqlite && test_expect_code 1 farm 2 p.yaml && has err damaged && seq 5000 | cmp - p.out/results.sqlite'

test_expect_success 'a reader that holds the database loses nothing' '
    sweep p 6 "$(gated 2)" "  output: number" && launch 2 p.yaml && await holds p "length == 2" && mkfifo hold &&
    { sqlite3 p.out/results.sqlite <hold >held & } && reader=$! && exec 9>hold &&
    printf ".timeout 9000\nBEGIN; SELECT count(*) FROM models;\n" >&9 && await test -s held &&
    touch "$MARKS/go" && land 0 && has err results.pending && holds p "length == 6" &&
    exec 9>&- && wait $reader && cp -r p.out whole && farm 1 p.yaml && runs 6 && test ! -e p.out/results.pending'

test_expect_success 'a listing that waits for its pager does not hold up a run' '
    rm -rf p.out && cp -r whole p.out && mkfifo pager && exec 8<>pager && { dd if=/dev/zero of=pager oflag=nonblock bs=1 || :; } &&
    { taskfarm results p.yaml >pager & } && lister=$! && await grep -q "^State:.S" /proc/$lister/status &&
    farm 1 p.yaml && test ! -e p.out/results.pending && kill $lister && exec 8>&-'

test_expect_success 'a side file that was cut short gives its whole part' '
    size=$(wc -c <whole/results.pending) &&
    for cut in 1 17 $((size / 2)) $((size - 1)); do
        rm -rf p.out && cp -r whole p.out && truncate -s $cut p.out/results.pending && taskfarm p.yaml -q &&
        holds p "map(.objective) == [1,2,3,4,5,6]" && status p ".tasks.ok == 6" || return 1
    done'

if unshare -m mount -t tmpfs none "$TMPDIR" 2>/dev/null; then test_set_prereq MOUNT; fi

test_expect_success MOUNT 'a full disk ends the run clearly, and it resumes' '
    sweep p 300 "seq 2000" && mkdir small &&
    unshare -m sh -c "mount -t tmpfs -o size=400k none small; timeout 100 taskfarm p.yaml -o small/o 2>err; echo \$? >code; cp -r small/o p.out" &&
    equal "$(cat code)" 1 && has err "free some space" && taskfarm p.yaml && holds p "length == 300"'

test_expect_success 'where locks are refused, a run still works, excludes another, and resumes' '
    cc -shared -fPIC -D_GNU_SOURCE -o "$builddir/tests/nolocks.so" "$srcdir/tests/cli/nolocks.c" && sweep p 4 "$(gated 2)" "  output: number" &&
    (
        export LD_PRELOAD="$builddir/tests/nolocks.so" ASAN_OPTIONS="$ASAN_OPTIONS:verify_asan_link_order=0" &&
        launch 2 p.yaml && await holds p "length == 2" && test_expect_code 1 taskfarm p.yaml &&
        kill -9 $job && land any && await no_survivors && mkdir -p p.out/results.sqlite.lock &&
        touch "$MARKS/go" && farm 2 p.yaml && holds p "length == 4"
    )'

test_expect_success 'the store of format 1 opens whole, and its study resumes' '
    cp -r "$srcdir/tests/fixtures/format1" old && chmod -R u+w old && mkdir old/fit.out && mv old/results.sqlite old/fit.out &&
    taskfarm results old/fit.yaml --format jsonl >models.jsonl && test_cmp old/models.jsonl models.jsonl &&
    taskfarm results old/fit.yaml --curves best --format csv >curves.csv && test_cmp old/curves.csv curves.csv &&
    taskfarm report old/fit.yaml && farm 2 old/fit.yaml && has out "study 1" && has out "resuming after 4 models" &&
    farm 1 old/fit.yaml --set model.goal=maximize && has out "(6 reused)" &&
    equal "$(sqlite3 old/fit.out/results.sqlite "SELECT count(*) FROM studies JOIN models USING (study) JOIN tasks USING (study, model) JOIN state USING (study)")" 12'

test_done
