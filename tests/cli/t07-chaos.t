#!/bin/sh
test_description='random kills, freezes and stops change no result

CHAOS_ROUNDS (6) and CHAOS_SEED (1) choose the number of disturbed runs and their kind.'
. "$(dirname "$0")/lib.sh"

# Each run of the calculator notes its task and its process.
search() {
    project p <<-\EOF
	model: {mode: swarm, parameters: {x: {min: -2, max: 2}, y: {min: -2, max: 2}}}
	emitter: {count: 2}
	prepare: {command: "echo {{ (x - 1)^2 + y^2 }} >made", produces: [made]}
	calculator:
	  command: echo {{ id }} $$ >>"$MARKS/runs"; sleep 0.01; cat made
	  output: number
	  retries: 9
	  timeout: 2
	  reuse: false
	workers: {silence: 2, max_errors: none}
	limits: {models: 150}
	EOF
}

# draw COUNT: sets $pick to a number below the count. The generator is the C standard's example.
draw() {
    seed=$(((seed * 1103515245 + 12345) % 2147483648))
    pick=$((seed / 65536 % $1))
}

# hit SIGNAL PID: the process may have ended already.
hit() {
    if is_ours "$2"; then kill "-$1" "$2" 2>/dev/null || true; fi
}

last_calculator() { tail -n 1 "$MARKS/runs" | cut -d' ' -f2; }

disturb() {
    draw 11
    echo "disturbance $pick"
    case $pick in
    0) hit KILL "$job" ;;
    1) hit KILL "$(jq .pid p.out/status.json)" ;;
    2 | 3) hit KILL "$(jq '.workers[0].pid' p.out/status.json)" ;;
    4) hit STOP "$(jq '.workers[-1].pid' p.out/status.json)" ;;
    5) hit KILL "$(last_calculator)" ;;
    6) hit STOP "$(last_calculator)" ;;
    7) hit USR1 "$job" ;;
    8) hit INT "$job" ;;
    9) touch finish ;;
    10) taskfarm stop p.yaml --now ;;
    esac
}

# under_way RUNS: the run has started that many calculators, or has ended.
under_way() { dead "$job" || lines "$MARKS/runs" "$1"; }

# Prints the ids of the stored tasks. There may be none.
stored_tasks() {
    if [ ! -e p.out/results.sqlite ]; then return 0; fi
    taskfarm results p.yaml --tasks --format jsonl >tasks.jsonl &&
        jq -r .id tasks.jsonl
}

started_tasks() { cut -d' ' -f1 "$MARKS/runs"; }

# A run on 3 to 5 ranks, disturbed after 1 to 60 tasks, repeats no task that was stored.
disturbed_run() {
    clear_marks &&
        rm -f finish &&
        stored_tasks >stored &&
        draw 3 &&
        launch $((3 + pick)) p.yaml &&
        draw 60 &&
        await under_way $((1 + pick)) &&
        disturb &&
        land any &&
        await no_survivors &&
        started_tasks >started &&
        test_expect_code 1 grep -Fxf stored started
}

# Disturbs one run after another until the search is complete, and counts them in $rounds.
disturbed_study() {
    search || return 1
    while true; do
        disturbed_run || return 1
        rounds=$((rounds + 1))

        taskfarm status p.yaml >/dev/null
        case $? in
        0) return 0 ;;
        3) ;; # Work remains.
        *) return 1 ;;
        esac
    done
}

# Leaves its results in `calm`. It also shows that started and stored tasks have the same names,
# without which no repeat could be found.
calm_study() {
    search &&
        farm 3 p.yaml -j 2 &&
        holds p "length == 150" &&
        outcomes p >calm &&
        stored_tasks >stored &&
        started_tasks >started &&
        equal "$(sort -u started)" "$(sort stored)"
}

test_expect_success 'an undisturbed run stores each task that it starts' '
    calm_study
'

test_expect_success HYDRA 'disturbed runs end with the same results, and repeat no stored task' '
    calm_study &&
    seed=${CHAOS_SEED:-1} &&
    rounds=0 &&
    studies=0 &&
    while [ $rounds -lt "${CHAOS_ROUNDS:-6}" ]; do
        disturbed_study &&
        outcomes p >disturbed &&
        test_cmp calm disturbed &&
        studies=$((studies + 1)) || return 1
    done &&
    echo "# $rounds disturbed runs, $studies studies" >&5
'

test_done
