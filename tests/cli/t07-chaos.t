#!/bin/sh
test_description='random kills, freezes and stops change no result

CHAOS_ROUNDS (6) and CHAOS_SEED (1) choose the number of disturbed runs and their kind.'
. "$(dirname "$0")/lib.sh"

search() {
    project p <<'EOF'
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

draw() {
    seed=$(((seed * 1103515245 + 12345) % 2147483648))
    pick=$((seed / 65536 % $1))
}

# Process numbers are reused, so a victim must be one of ours.
hit() { ! grep -qszx "TEST_TREE=$TEST_TREE" "/proc/$2/environ" || kill "-$1" "$2" 2>/dev/null || true; }
under_way() { dead "$job" || lines "$MARKS/runs" "$1"; }

disturb() {
    draw 11
    echo "disturbance $pick"
    case $pick in
    0) hit KILL "$job" ;;
    1) hit KILL "$(jq .pid p.out/status.json)" ;;
    2 | 3) hit KILL "$(jq '.workers[0].pid' p.out/status.json)" ;;
    4) hit STOP "$(jq '.workers[-1].pid' p.out/status.json)" ;;
    5) hit KILL "$(tail -n 1 "$MARKS/runs" | cut -d' ' -f2)" ;;
    6) hit STOP "$(tail -n 1 "$MARKS/runs" | cut -d' ' -f2)" ;;
    7) hit USR1 "$job" ;;
    8) hit INT "$job" ;;
    9) touch finish ;;
    10) taskfarm stop p.yaml --now ;;
    esac
}

round() {
    : >"$MARKS/runs" && rm -f finish
    taskfarm results p.yaml --tasks --format jsonl 2>/dev/null | jq -r .id >stored
    draw 3 && launch $((3 + pick)) p.yaml && draw 60 && await under_way $((1 + pick)) && disturb && land any && await no_survivors &&
        ! cut -d' ' -f1 "$MARKS/runs" | grep -Fxf stored
}

chaos() {
    seed=${CHAOS_SEED:-1} rounds=0 studies=0
    while [ $rounds -lt "${CHAOS_ROUNDS:-6}" ]; do
        search
        until taskfarm status p.yaml >/dev/null 2>&1; do
            round || return 1
            rounds=$((rounds + 1))
        done
        outcomes p >disturbed && test_cmp calm disturbed || return 1
        studies=$((studies + 1))
    done
    echo "# $rounds disturbed runs, $studies studies" >&5
}

test_expect_success 'an undisturbed run' 'search && farm 3 p.yaml -j 2 && outcomes p >calm'
test_expect_success HYDRA 'disturbed runs end with the same results, and repeat no stored task' chaos

test_done
