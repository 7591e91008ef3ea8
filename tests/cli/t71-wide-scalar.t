#!/bin/sh
test_description='mode global for an objective without data, in wide rounds'
. "$(dirname "$0")/lib.sh"

# valley KEY: a cone over a narrow, turned valley in 16 dimensions, which is 0 where all are 1.
valley() {
    valley_parameters='x0: {min: -5, max: 5}' valley_sum='(x0 - 1)^2'
    for k in $(seq 15); do
        valley_parameters="$valley_parameters, x$k: {min: -5, max: 5}"
        valley_sum="$valley_sum + $((k * k)) * (x$k + x$((k - 1)) / 2 - 1.5)^2"
    done
    project p <<-EOF
	model: {mode: global, budget: 672, population: 48, $1, parameters: {$valley_parameters}}
	calculator: {command: "echo {{ sqrt($valley_sum) }}", output: number}
	EOF
}

test_expect_success 'fourteen rounds of 48 go far down a valley in 16 dimensions' '
    valley "seed: 1" &&
    farm 1 p.yaml &&
    best p ".objective | below(3.5)"
'

test_expect_success 'so they do if a round need not wait for its last models' '
    valley "reproducible: false" &&
    farm 1 p.yaml -j 12 &&
    best p ".objective | below(3.5)"
'

test_expect_success 'a run that is given up in the one valley is no further minimum' '
    project p <<-EOF &&
	model:
	  mode: global
	  budget: 900
	  population: 12
	  parameters: {a: {min: -2, max: 2}, b: {min: -2, max: 2}, c: {min: -2, max: 2}}
	calculator:
	  command: echo {{ 1 + 100 * (b - a^2)^2 + (1 - a)^2 + 100 * (c - b^2)^2 + (1 - b)^2 }}
	  output: number
	EOF
    farm 1 p.yaml &&
    holds p "length == 1" --minima
'

test_done
