#!/bin/sh
test_description='standard errors from replicas'
. "$(dirname "$0")/lib.sh"

# replicas LEVEL LINE...: five replicas answer v = 0 to 4, whose mean has the error sqrt(1/2), and the
# curve v, 2 v.
replicas() {
    project p <<-EOF
	$1: {count: 5}
	$(shift && printf '%s\n' "$@")
	calculator:
	  command: >-
	    echo '{"v": {{ id.$1 }}, "i": [{{ id.$1 }}, {{ 2 * id.$1 }}]}'
	  output: json
	EOF
}
scan='scan: [{axes: {t: [0, 1]}}]'

test_expect_success 'a mean has s / sqrt(n), and stays the objective' '
    replicas symmetry "$scan" &&
    farm 1 p.yaml &&
    best p ".objective == 2 and (.values[\"v.error\"] | near(0.5 | sqrt; 1e-12))" &&
    holds p ".[1].calculated_error | near(2 | sqrt; 1e-12)" --curves 0 &&
    holds p "map([.model, .t]) == [[0, 0], [0, 1]]" --curves all &&
    has out "v = 2.00 +/- 0.71" &&
    has p.out/report.html "2.00 &plusmn; 0.71" &&
    has p.out/report.html "standard error from replicas"
'

test_expect_success 'a sum of emitters has n times that, also through a formula' '
    replicas emitter "scan: [{axes: {t: [0, 1]}, calculated: 3 * i + 1}]" &&
    farm 1 p.yaml &&
    best p ".values[\"v.error\"] | near(12.5 | sqrt; 1e-12)" &&
    holds p ".[0].calculated_error | near(112.5 | sqrt; 1e-12)" --curves 0
'

test_expect_success 'replicas that go together in several emitters count once' '
    replicas symmetry "$scan" "emitter: [{name: a}, {name: b}]" &&
    farm 1 p.yaml &&
    best p ".values[\"v.error\"] | near(2 | sqrt; 1e-12)"
'

test_expect_success 'an objective and a constraint may name an error' '
    project p <<-EOF &&
	model: {objective: value + value.error, derived: {twice: 2 * value}, constraints: [twice.error < 1]}
	symmetry: {count: 5}
	calculator: {command: "echo {{ id.symmetry }}", output: number}
	EOF
    farm 1 p.yaml &&
    best p "(.objective | near(2.7071; 1e-4)) and .feasible == false and
        (.values[\"twice.error\"] | near(1.4142; 1e-4))"
'

test_expect_success 'a fit with cheap parameters keeps its own errors' '
    printf "t i s\\n0 4 0.1\\n1 8 0.1\\n" >measured &&
    replicas symmetry "scan: [{file: measured, calculated: a * i}]" \
        "model: {mode: least-squares, parameters: {a: {start: 1}}}" &&
    farm 1 p.yaml &&
    best p "(.parameters.a | near(2; 1e-3)) and (.errors.a | near(0.02236; 1e-4))" &&
    holds p ".[0].calculated_error | near(2 | sqrt; 1e-2)" --curves best
'

test_done
