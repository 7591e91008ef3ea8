#!/bin/sh
test_description='a run outlasts pauses and troubles of its own, or ends with a reason'
. "$(dirname "$0")/lib.sh"

# begin [YAML]...: launches six tasks, and returns when two are done and two wait at the gate.
begin() {
    sweep p 6 "$(gated 2)" "  output: number" "$@" &&
        launch 3 p.yaml &&
        await status p ".tasks.ok == 2" &&
        await lines "$MARKS/runs" 4 &&
        leader=$(status p .pid) &&
        worker=$(status p ".workers[0].pid")
}

ends_calmly() {
    open_gate &&
        land 0 &&
        holds p "map(.objective) == [1, 2, 3, 4, 5, 6]" &&
        runs 6 &&
        lacks err silent
}

# The length of a pause is what is tested, so these sleep.
test_expect_success 'a pause of rank 0 beyond the silence costs no task' '
    begin "workers: {silence: 1}" &&
    kill -STOP $leader &&
    sleep 6 &&
    kill -CONT $leader &&
    ends_calmly
'

test_expect_success 'time in which the whole job is suspended counts toward no timeout' '
    begin "  timeout: 8" "workers: {silence: 1}" "limits: {time: 9}" &&
    everyone=$(survivors) &&
    { kill -STOP $everyone || true; } &&
    sleep 10 &&
    { kill -CONT $everyone || true; } &&
    ends_calmly
'

test_expect_success 'a rank 0 that stays frozen ends the job with that reason' '
    begin "workers: {silence: 1}" &&
    kill -STOP $leader &&
    land failure &&
    has p.out/taskfarm.log "was frozen for" &&
    await no_survivors
'

test_expect_success 'frozen supervisors hold up nothing' '
    begin &&
    kill -STOP "$(parent_of $leader)" "$(parent_of $worker)" &&
    ends_calmly
'

test_expect_success 'the death of rank 0 wakes its frozen supervisor' '
    begin &&
    kill -STOP "$(parent_of $leader)" &&
    kill -9 $leader &&
    await no_survivors &&
    land failure &&
    has p.out/taskfarm.log "was killed by signal 9"
'

test_expect_success HYDRA 'a killed proxy ends the job, and leaves no process' '
    begin &&
    kill -9 "$(parent_of "$(parent_of $worker)")" &&
    land failure &&
    await no_survivors &&
    has p.out/taskfarm.log "lost its launcher"
'

# Rank 0 cannot read a project that is a pipe, so the ranks are still starting.
a_rank() {
    for pid in $(survivors); do
        if [ "$(cat "/proc/$(parent_of "$pid")/comm")" = taskfarm ]; then echo "$pid"; fi
    done | tail -n 1 | grep .
}

for fault in "KILL:killed by signal 9" "STOP:frozen"; do
    test_expect_success HYDRA "a rank that is ${fault#*:} during start-up ends the job" '
        mkfifo p.yaml &&
        launch 3 p.yaml &&
        await a_rank &&
        kill -${fault%:*} "$(a_rank)" &&
        land failure &&
        has err "${fault#*:}" &&
        has err "during start-up" &&
        await no_survivors
    '
done

test_expect_success 'a worker that dies with a large result unread harms nobody' '
    sweep p 6 "$(gated 2) >/dev/null; cat {{ positions_file }}; echo >>\"\$MARKS/done\"" \
        "scan: {axes: {e: {from: 1, to: 30000, step: 1}}}" &&
    launch 3 p.yaml &&
    await lines "$MARKS/runs" 4 &&
    await status p ".tasks.ok == 2" &&
    leader=$(status p .pid) &&
    worker=$(status p ".workers[0].pid") &&
    kill -STOP $leader &&
    open_gate &&
    await lines "$MARKS/done" 4 &&
    kill -9 $worker &&
    kill -CONT $leader &&
    land 0 &&
    holds p "length == 6 and all(.status == \"ok\")"
'

test_expect_success 'hashing a large file is not silence' '
    truncate -s 5G data &&
    sweep p 2 "touch \"\$TASKFARM_PROJECT_DIR/\$F\"" "  depends: [data]" "  env: {F: data}" \
        "workers: {silence: 0.6}" &&
    farm 2 p.yaml --set limits.models=1 &&
    lacks err silent
'

test_expect_success 'loops of links end, in a listed directory and in that of a task' '
    mkdir -p lib/a lib/b &&
    echo 1 >lib/data &&
    ln -s .. lib/a/up &&
    ln -s .. lib/b/up &&
    sweep p 1 "ln -s . in; ln -s . back; cat lib/a/up/b/up/data" "  files: [lib]" \
        "  output: number" "keep: {files: {logs: {match: [\"*.log\", in]}}}" &&
    farm 1 p.yaml &&
    best p ".objective == 1"
'

scratch_directories() { find "$TMPDIR" -maxdepth 1 -name 'taskfarm.*' | wc -l; }

test_expect_success 'a scratch directory goes once its run is dead, and not before' '
    begin &&
    echo "calculator: {command: \"true\"}" >other.yaml &&
    taskfarm other.yaml &&
    equal "$(scratch_directories)" 2 &&
    everyone=$(survivors) &&
    { kill -STOP $everyone; kill -9 $everyone; land any; } &&
    await no_survivors &&
    equal "$(scratch_directories)" 2 &&
    taskfarm other.yaml &&
    equal "$(scratch_directories)" 0
'

test_expect_success 'OMP_PROC_BIND pins no calculator' '
    sweep p 1 "env -u OMP_NUM_THREADS nproc" "  output: number" &&
    OMP_PROC_BIND=true taskfarm p.yaml &&
    best p ".objective == $(env -u OMP_NUM_THREADS nproc)"
'

# ---- Troubles that are not the calculator's

test_expect_success 'a lack of descriptors is waited out' '
    sweep p 3 true &&
    with_faults no-pipes farm 1 p.yaml &&
    has err "counts no failure" &&
    status p ".tasks.ok == 3 and .tasks.failed == 0"
'

test_expect_success 'a calculator that meets a full disk is tried again, with no retry used' '
    sweep p 1 "echo >>\"\$MARKS/runs\"; [ -e \"\$MARKS/go\" ] || ls / >/dev/full" &&
    launch 2 p.yaml &&
    await lines "$MARKS/runs" 3 &&
    open_gate &&
    land 0 &&
    holds p "map(.attempt) == [1]" --tasks
'

if unshare -m mount -t tmpfs none "$TMPDIR" 2>/dev/null; then test_set_prereq MOUNT; fi

while read -r command; do
    test_expect_success MOUNT "a disk that stays full stops the run, and stores nothing: $command" '
        mkdir small &&
        sweep p 1 "$command" "  output: {file: o, format: number}" \
            "keep: {files: {log: {match: [stdout]}}}" "workers: {scratch: small, silence: 1}" &&
        test_expect_code 1 unshare -m \
            sh -c "mount -t tmpfs -o size=300k none small && taskfarm p.yaml" 2>err &&
        has err "gives up" &&
        status p ".tasks.ok + .tasks.failed == 0" &&
        taskfarm p.yaml &&
        best p ".objective == 200000"
    '
done <<'EOF'
echo 200000 >o; seq 200000
seq 200000 >o 2>/dev/null; true
EOF

test_expect_success 'used retries survive a stop' '
    sweep p 1 "echo {{ task.attempt }} >>\"\$MARKS/runs\"; [ {{ task.attempt }} != 2 ] || ./stop; false" \
        "  retries: 3" &&
    executable stop <<-\EOF &&
	touch "$TASKFARM_PROJECT_DIR/finish"
	until [ "$(taskfarm state get farm.stop)" = true ]; do sleep 0.05; done
	EOF
    farm 2 p.yaml &&
    rm finish &&
    test_expect_code 1 farm 2 p.yaml &&
    equal "$(xargs <"$MARKS/runs")" "1 2 3 4"
'

# ---- The store

slow_sweep() { sweep p 40 "echo >>\"\$MARKS/runs\"; sleep 0.1; echo {{ x }}" "  output: number"; }

is_whole() {
    holds p "map(.objective) == [range(1; 41)]" &&
        equal "$(sqlite3 p.out/results.sqlite "PRAGMA integrity_check")" ok
}

test_expect_success 'the store survives a kill in a commit where locks are refused' '
    slow_sweep &&
    test_expect_code 1 with_faults no-locks,die-in-commit farm 1 p.yaml &&
    test -s p.out/results.sqlite-journal &&
    with_faults no-locks farm 1 p.yaml -j 9 &&
    lacks err damaged &&
    is_whole
'

is_frozen() { grep -q "^State:.T" "/proc/$(jq .pid p.out/status.json)/status"; }

test_expect_success 'a reader whose locks do not reach the run leaves its commit alone' '
    slow_sweep &&
    { with_faults freeze-in-commit farm 1 p.yaml & } &&
    job=$! &&
    await is_frozen &&
    cp p.out/results.sqlite before &&
    { with_faults other-host timeout 5 taskfarm results p.yaml >listed || true; } &&
    cmp before p.out/results.sqlite &&
    test -s p.out/results.sqlite-journal &&
    kill -CONT "$(jq .pid p.out/status.json)" &&
    land 0 &&
    is_whole
'

test_expect_success 'a zeroed page is named, and only what it held is calculated again' '
    sweep p 20 "echo >>\"\$MARKS/runs\"; awk \"{ print \\\$1, {{ x }} }\" d.ei" "scan: {file: d.ei}" &&
    seq 2000 | sed "s/$/ 5/" >d.ei &&
    taskfarm p.yaml &&
    outcomes p >before &&
    clear_marks &&
    pages=$(($(wc -c <p.out/results.sqlite) / 4096)) &&
    dd if=/dev/zero of=p.out/results.sqlite bs=4096 seek=$((pages / 2)) count=1 conv=notrunc &&
    farm 1 p.yaml &&
    has err "was damaged" &&
    outcomes p >after &&
    test_cmp before after &&
    test "$(wc -l <"$MARKS/runs")" -le 2
'

for name in models.csv control/notes work/notes try/notes lock; do
    test_expect_success "a directory of the user with $name is refused as the output" '
        sweep p 1 true &&
        mkdir -p "$(dirname $name)" &&
        echo mine >$name &&
        test_expect_code 2 farm 2 p.yaml -o . &&
        has err "holds '\''${name%/*}'\''" &&
        test_expect_code 1 taskfarm try p.yaml -o . >tried &&
        has $name mine
    '
done

test_expect_success 'a directory with other names may be the output, again and again' '
    sweep p 1 true &&
    taskfarm try p.yaml -o . >tried &&
    taskfarm p.yaml -o . &&
    farm 1 p.yaml -o . &&
    test ! -s err
'

test_done
