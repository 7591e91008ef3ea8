#!/bin/sh
test_description='searches and runs that take unlike times'
. "$(dirname "$0")/lib.sh"

# decay MODEL: a fit of three parameters. The models that $MARKS/held lists wait for the gate.
decay() {
    cat >curve.awk <<'EOF' &&
BEGIN { for (x = 0; x < 30; x++)
    printf "%d %.15g\n", x, ARGV[1] * exp(-x / ARGV[2]) + ARGV[3] + ENVIRON["RIPPLE"] * sin(x * x) }
EOF
        RIPPLE=0.014 awk -f curve.awk 5 7 1 >data &&
        : >"$MARKS/held" &&
        executable calc <<'EOF' &&
#!/bin/sh
echo "$*" >>"$MARKS/runs"
if grep -qx "$4" "$MARKS/held"; then
    until [ -e "$MARKS/go" ]; do sleep 0.05; done
fi
exec awk -f "$(dirname "$0")/curve.awk" "$1" "$2" "$3"
EOF
        project p <<EOF
model:
  {$1, parameters: {a: {start: 3, min: 0, max: 9}, tau: {start: 4, min: 1, max: 20},
                    c: {start: 0.5, min: 0, max: 3}}}
scan: {file: data, columns: [x, i], s: 0.01}
calculator: {command: [./calc, '{{ a }}', '{{ tau }}', '{{ c }}', '{{ id.model }}'], reuse: false}
EOF
}

hold() { printf '%s\n' "$@" >"$MARKS/held"; }
has_begun() { grep -q " $1\$" "$MARKS/runs" 2>/dev/null; }
is_fitted() { best p '(.parameters.tau | near(7; 0.1)) and (.errors.tau | near(0.03; 0.02))'; }

# The first round has 6 models, and the second 8 trials and the differences at the first 4 of them.
test_expect_success 'a step does not wait for the differences at trials that have lost' '
    decay "mode: least-squares, population: 20" &&
    farm 1 p.yaml &&
    outcomes p >narrow &&
    rm -r p.out "$MARKS/runs" &&
    hold 23 24 25 &&
    launch 1 p.yaml -j 20 &&
    await has_begun 26 &&
    open_gate &&
    land 0 &&
    outcomes p >wide &&
    test_cmp narrow wide
'

test_expect_success 'with reproducible: false a fit ends without its stragglers' '
    decay "mode: least-squares, reproducible: false" &&
    hold 3 25 &&
    farm 1 p.yaml -j 20 &&
    is_fitted &&
    holds p "map(.model) | index(3) == null" &&
    no_survivors &&
    : >"$MARKS/runs" &&
    farm 1 p.yaml -j 20 &&
    runs 0
'

test_expect_success 'cmaes leaves them out too' '
    decay "mode: cmaes, reproducible: false" &&
    hold 3 &&
    launch 1 p.yaml -j 10 --set limits.models=40 &&
    await has_begun 39 &&
    open_gate &&
    land 0
'

while read -r reached model; do
    test_expect_success "a study that was killed beside a straggler replays: $model" '
        decay "mode: $model" &&
        hold 23 $(seq $reached 99) &&
        launch 1 p.yaml -j 20 &&
        await has_begun $reached &&
        taskfarm stop --now p.yaml &&
        land any &&
        models p "map(.model) | .[]" >stored &&
        : >"$MARKS/runs" &&
        open_gate &&
        farm 1 p.yaml -j 7 --set limits.models=150 &&
        lacks out "another path" &&
        has_begun 23 &&
        equal "$(cut -d " " -f 4 "$MARKS/runs" | grep -cFxf stored)" 0
    '
done <<'EOF'
30 least-squares
40 least-squares, reproducible: false
50 cmaes, reproducible: false
EOF

for mode in cmaes swarm genetic; do
    test_expect_success "$mode follows slots that change, and replays" '
        decay "mode: $mode" &&
        hold $(seq 22 99) &&
        farm 1 p.yaml --set limits.models=20 &&
        launch 1 p.yaml -j 30 --set limits.models=70 &&
        await has_begun 45 &&
        open_gate &&
        land 0 &&
        farm 1 p.yaml -j 2 --set limits.models=110 &&
        lacks out "another path" &&
        farm 1 p.yaml --set limits.models=111 &&
        lacks out "another path" &&
        runs 111
    '
done

test_expect_success 'check shows the population that the slots give' '
    decay "mode: genetic" &&
    taskfarm check p.yaml >out &&
    has out "population: 16 on 1 slot" &&
    taskfarm check p.yaml -j 40 >out &&
    has out "population: 40 on 40 slots" &&
    taskfarm check p.yaml -j 40 --set model.budget=400 >out &&
    has out "population: 20 on 40 slots"
'

test_done
