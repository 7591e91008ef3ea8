#!/bin/sh
test_description='errors where a calculator is noisy or prints few digits'
. "$(dirname "$0")/lib.sh"
. "$srcdir/tests/cli/fits.sh"

test_expect_success 'an output with fewer digits than the curve has its error all the same' '
    line &&
    for digits in 4 6 8; do
        rm -rf p.out &&
            LATER_DIGITS=$digits fit "$both" "a + b * x" "{file: line.csv, s: 0.5}" &&
            error_is later "(14 - 120 + 400) / 80 | sqrt" 0.06 &&
            warns "" || return 1
    done
'

test_expect_success 'a weak signal on a high baseline is determined, though the calculator is noisy' '
    rows 90 "1 - 0.01 * exp(-((x - 45) / 15) ^ 2) + 0.001 * noise" >data &&
    dip="1 - a * exp(-((x - 45) / b) ^ 2)" &&
    start="parameters: {a: {start: 0.008}, b: {start: 18}}" &&
    fit "$start" "$dip" "{file: data, s: 0.001}" &&
    cp p.out/best.json exact.json &&
    fit "$start, noise: 0.0003" "$dip + 0.0004 * sin(1e13 * (a + b) * (x + 1))" "{file: data, s: 0.001}" &&
    warns "\"not-converged\"" &&
    has err "move chi-square by about 5" &&
    for name in a b; do
        error=$(jq ".errors.$name" exact.json) &&
            error_is $name "$error" "0.2 * $error" &&
            best p ".parameters.$name | near($(jq ".parameters.$name" exact.json); 2 * $error)" || return 1
    done
'

test_expect_success 'no long difference steps over a narrow dip that has few digits' '
    rows 90 "0.99 - 0.02 * exp(-((x - 45) / 4) ^ 2) + 0.001 * noise" >data &&
    set -- "parameters: {a: {start: 0.015}, b: {start: 46}}" "0.99 - a * exp(-((x - b) / 4) ^ 2)" \
        "{file: data, s: 0.001}" &&
    DIGITS=4 fit "$@" &&
    : "the squares of the slopes along b add up to a^2 sqrt(pi / 2) / 4" &&
    error_is b "0.001 / 0.02 / (3.14159 / 2 | sqrt / 4 | sqrt)" 0.01
'

test_expect_success 'a parameter that ends at zero has its error, after any search' '
    printf "%s\n" x,i -2,1.1 -1,0.9 0,1 1,0.9 2,1.1 >even.csv &&
    DIGITS=6 fit "mode: local, $both" "a + b * x" "{file: even.csv, s: 0.1}" &&
    error_is b "0.001 | sqrt" 0.001 &&
    warns ""
'

# The observation adds [1, 10]^T [1, 10] / 4 to the inverse of the line's covariance, [16, 24; 24, 56].
test_expect_success 'an observation with few digits counts beside a curve with many' '
    line &&
    for mode in least-squares local; do
        LATER_DIGITS=3 fit "mode: $mode, $both" "a + b * x" "{file: line.csv, s: 0.5}" \
            "observations: {later: {value: 24.05, s: 2}}" &&
            error_is b "16.25 / (16.25 * 81 - 26.5 * 26.5) | sqrt" 0.01 &&
            best p ".parameters.b | near(2.1685; 0.03)" || return 1
    done
'

test_expect_success 'the few digits of a small curve are not laid on a large one' '
    project p <<-\EOF &&
	version: 2
	model: {mode: least-squares, parameters: {a: {start: 2}}}
	scan:
	  - {file: small.csv, s: 0.05, output: {columns: {i: 1}}}
	  - {file: large.csv, s: 0.05, output: {columns: {i: 2}}}
	calculator:
	  command: [awk, "BEGIN { for (x = 1; x < 4; x++) printf \"%.3f %.3f\\n\", {{ a }} * x / 7, 300 + {{ a }} * x / 7 }"]
	EOF
    printf "%s\n" x,i 1,0.2 2,0.3 3,0.4 >small.csv &&
    printf "%s\n" x,i 1,300.1 2,300.3 3,300.5 >large.csv &&
    farm 1 p.yaml &&
    warns "" &&
    error_is a "0.35 / (28 | sqrt)" 0.005
'

test_expect_success 'a parameter that starts at zero may be as large as its bounds' '
    printf "%s\n" x,i 0,1.1e7 1,2.9e7 2,4.9e7 3,7.1e7 >large.csv &&
    DIGITS=5 fit "parameters: {a: {start: 0, min: -5e7, max: 5e7}, b: {start: 1.5e7}}" "a + b * (x + 0.1)" \
        "{file: large.csv, s: 5e6}" &&
    warns "" &&
    best p ".parameters.a | near(8e6; 2e5)"
'

test_done
