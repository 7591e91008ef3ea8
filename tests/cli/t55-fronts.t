#!/bin/sh
test_description='several objectives: fronts of sweeps and searches'
. "$(dirname "$0")/lib.sh"

# trade MODEL...: the front is y = 0, from x = 0.2 to 1, where cost = x^2. Each argument is a key.
trade() {
    project p <<-EOF
	model:
	  objectives: {gain: maximize, cost: minimize}
	  constraints: [gain > 0.2]
	$(printf '  %s\n' "$@")
	calculator:
	  command: >-
	    echo >>"\$MARKS/runs"; awk 'BEGIN { x = {{ x }}; y = {{ y }};
	    print "gain", x; print "cost", x * x + y * y }'
	  output: {values: {gain: 'gain (\S+)', cost: 'cost (\S+)'}}
	EOF
}
square='parameters: {x: {min: 0, max: 1, count: 5}, y: {min: -1, max: 1, count: 3}}'
near_front='length > 12 and all(.feasible and (.parameters.y | fabs < 0.25)) and
    (map(.parameters.y | fabs) | add / length < 0.08) and
    .[0].values.gain > 0.95 and .[-1].values.gain < 0.3'

test_expect_success 'a sweep has its front, without the infeasible models' '
    trade "mode: grid" "$square" &&
    farm 1 p.yaml &&
    has out "feasible: 12 of 15 models" &&
    has out "gain from 1 (model 13) to 0.25" &&
    lacks out "best:" &&
    holds p "map(.model) == [13, 10, 7, 4]" --pareto &&
    has p.out/report.html "The front: cost against gain" &&
    has p.out/report.html "y along the front"
'

test_expect_success 'global finds it in few runs, and resumes to the same models' '
    trade "mode: global" "budget: 40" "population: 2" "$square" &&
    farm 1 p.yaml &&
    holds p "$near_front" --pareto &&
    outcomes p >whole &&
    trade "mode: global" "budget: 40" "population: 2" "$square" &&
    farm 1 p.yaml --set limits.models=15 &&
    farm 2 p.yaml &&
    runs 40 &&
    outcomes p >resumed &&
    test_cmp whole resumed
'

test_expect_success 'so does genetic' '
    trade "mode: genetic" "budget: 300" "population: 20" "$square" &&
    farm 1 p.yaml &&
    holds p "$near_front" --pareto
'

test_expect_success 'integers, choices and derived objectives; a search ends when all are tried' '
    for mode in global genetic; do
        project p <<-EOF &&
	model:
	  mode: $mode
	  parameters: {n: {min: 1, max: 4, type: integer}, metal: {values: [tin, steel]}}
	  derived: {mass: 2 * n}
	  objectives: {mass: minimize, value: maximize}
	calculator: {command: "[ {{ metal }} = steel ] && echo {{ 3 * n }} || echo {{ n }}", output: number}
	EOF
        farm 1 p.yaml &&
        holds p "length == 8" &&
        holds p "map(.values.value) == [3, 6, 9, 12]" --pareto || return 1
    done
'

test_expect_success 'an external search is told the objectives and all values' '
    executable propose <<-\EOF &&
	while read -r line; do
	    echo "$line" >>heard
	    case $line in
	    *ask*) echo "{\"parameters\": {\"x\": 0.125, \"y\": 1}}" ;;
	    esac
	done
	EOF
    trade "mode: external" "command: [./propose]" "budget: 1" "$square" &&
    farm 1 p.yaml &&
    has heard "\"objectives\":{\"gain\":\"maximize\",\"cost\":\"minimize\"}" &&
    has heard "\"values\":{\"gain\":0.125,\"cost\":1.01562},\"feasible\":false"
'

test_expect_success 'what cannot make a front is refused' '
    trade "mode: local" "$square" &&
    refuses "for several, use global" <p.yaml &&
    trade "mode: global" "polish: true" "$square" &&
    refuses "remove '\''polish'\''" <p.yaml &&
    trade "goal: maximize" "$square" &&
    refuses "takes the place of" <p.yaml &&
    trade "$square" &&
    sed "s/cost: minimize/cots: minimize/" p.yaml | refuses "did you mean '\''cost'\''" &&
    sed "s/gain > 0.2/gian > 0.2/" p.yaml | refuses "did you mean '\''gain'\''" &&
    sed "s/cost: minimize/2 * cost: minimize/" p.yaml | refuses "not the name of a value"
'

test_done
