#!/bin/sh
test_description='designs: indices of hard outputs, errors under constraints, stopping and joining'
. "$(dirname "$0")/lib.sh"

# design ANSWER MODEL...: ANSWER is the members of a JSON object. Each further argument is a key.
design() {
    design_answer=$1
    shift
    project p <<-EOF
	model:
	$(printf '  %s\n' "$@")
	calculator:
	  command: >-
	    echo {{ a }} {{ b }} >>"\$MARKS/runs"; echo '{$design_answer}'
	  output: json
	EOF
}
square='parameters: {a: {min: 0, max: 1}, b: {min: 0, max: 1}}'
by_name='map({key: "\(.output) \(.parameter)", value: .}) | from_entries'

# For a b, each total is v (1 + v) / ((1 + v)^2 - 1) with 1 + v = exp(ln(3)^2).
test_expect_success 'wide priors have the right indices, also for a derived value' '
    design "\"y\": {{ a * b }}, \"z\": {{ a - 2 / b }}" "mode: sensitivity" "budget: 64" \
        "parameters: {a: {prior: {mean: 1, factor: 3}}, b: {prior: {mean: 1, factor: 3}}}" \
        "derived: {ratio: a / b, twice: 2 * z}" &&
    farm 1 p.yaml &&
    holds p "$by_name | all(.[\"y a\", \"y b\", \"ratio a\"].total; near(0.7698; 0.002)) and
        all(.[\"z a\", \"twice a\"].first; near(0.2; 0.002))" --sensitivity
'

# Where a < b, the variance of a + 3 b is 13/18, and that of its mean given b is 12.25/18.
test_expect_success 'indices are those of the models that a constraint allows' '
    design "\"y\": {{ a + 3 * b }}" "mode: sensitivity" "budget: 64" "$square" "constraints: [a < b]" &&
    farm 1 p.yaml &&
    has err "constraints on parameters allow" &&
    holds p "$by_name | (.[\"y b\"] | (.first | near(0.9423; 0.01)) and (.total | near(0.5192; 0.01)))
        and (.[\"y a\"].total | near(0.0577; 0.005))" --sensitivity
'

test_expect_success 'among many values, one that is mostly missing takes no runs from the others' '
    many=$(for k in $(seq 18); do printf "\"v$k\": {{ a + $k * b }}, "; done) &&
    design "$many \"rare{{ a < 0.1 }}\": {{ b }}" "mode: sensitivity" "budget: 40" "$square" \
        "objective: v1" &&
    farm 1 p.yaml &&
    has err "that takes 20 runs" &&
    has err "is missing from" &&
    holds p "$by_name | (.[\"v18 b\"].total | near(324 / 325; 0.002)) and (.[\"rare1 b\"] | .parameter == \"b\" and .total == null)" \
        --sensitivity
'

# Independent draws would give errors of 0.029 and 0.053.
test_expect_success 'a constraint on parameters leaves a sample the errors of its sampler' '
    design "\"y\": {{ a + 3 * b }}" "mode: sample" "population: 256" "$square" "constraints: [a < 0.7]" &&
    farm 1 p.yaml &&
    holds p "INDEX(.name) | (.feasible | (.mean | near(0.7; 0.004)) and (.error | near(0.0016; 0.001)))
        and (.y | (.mean | near(1.85; 0.02)) and (.error | below(0.015)))" --statistics
'

each_design() {
    for each_mode in "sample --statistics" "sensitivity --sensitivity" "genetic --pareto" \
        "global --pareto"; do
        # shellcheck disable=SC2086 # a mode and its listing
        "$1" $each_mode || return 1
    done
}

# begin_design MODE LISTING: runs it whole, keeps its listing, and writes the project anew.
begin_design() {
    for begin_step in run write; do
        design '"y": {{ a + b * b }}, "z": {{ (1 - a)^2 + b }}' "mode: $1" "budget: 32" "$square" \
            "constraints: [y < 1.2]" "$([ "$2" != --pareto ] || echo "population: 4")" \
            "$([ "$2" != --pareto ] || echo "objectives: {y: minimize, z: minimize}")" || return 1
        if [ $begin_step = run ]; then
            farm 1 p.yaml && models p 'map(del(.seconds))' "$2" >whole || return 1
        fi
    done
}

ends_alike() {
    models p 'map(del(.seconds))' "$1" >listed && test_cmp whole listed &&
        sort "$MARKS/runs" | uniq -d >repeated && test_must_be_empty repeated
}

stops_and_resumes() {
    begin_design "$@" &&
        farm 1 p.yaml --set limits.models=13 &&
        farm 1 p.yaml -j 3 &&
        ends_alike "$2" &&
        farm 1 p.yaml --set model.budget=40 &&
        runs 40
}

test_expect_success 'every design stops and resumes to the same answer, and a larger one reuses it' '
    each_design stops_and_resumes
'

is_joined() {
    begin_design "$@" &&
        sed -i 's/; echo/; until [ -e "$MARKS\/go" ]; do sleep 0.05; done&/' p.yaml &&
        launch 1 p.yaml -j 1 &&
        await runs 1 || return 1
    taskfarm p.yaml -j 1 >joined.log 2>&1 </dev/null &
    joined=$!
    await runs 2 && open_gate && land 0 && wait "$joined" && ends_alike "$2"
}

test_expect_success 'a second job joins every design, and the answer is the same' '
    test_when_finished open_gate &&
    each_design is_joined
'

test_done
