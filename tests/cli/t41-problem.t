#!/bin/sh
test_description='one problem behind all errors: constraints, many scans, stored models'
. "$(dirname "$0")/lib.sh"
. "$srcdir/tests/cli/fits.sh"

interval_is() {
    best p ".fit.estimates.$1.interval | (.[0] | near($2; $4)) and (.[1] | near($3; $4))"
}

# About x = 1.5 the line's level, 4 +/- 0.25, and its slope, 2 +/- sqrt(0.05), are independent.
centred='a + b * (x - 1.5)'

test_expect_success 'at a constraint the other parameters keep their errors, and the verdict names it' '
    line &&
    fit "$both, constraints: [b * b <= 3.24]" "$centred" "{file: line.csv, s: 0.5}" &&
    best p ".parameters | (.a | near(4; 1e-4)) and (.b | near(1.8; 1e-4))" &&
    error_is a 0.25 &&
    warns "\"at-bound\"" &&
    has err "b * b <= 3.24"
'

test_expect_success 'so they do where the cheap parameters have met it' '
    line &&
    fit "parameters: {a: {start: 1}, b: 0, c: {start: 1}}, constraints: [c * c <= 3.24]" "a" \
        "{file: line.csv, s: 0.5, calculated: i + c * (x - 1.5)}" &&
    best p ".parameters.c | near(1.8; 1e-4)" &&
    error_is a 0.25 &&
    warns "\"at-bound\""
'

# Chi-square is higher by 1 than at b = 1.8 where (2 - b)^2 = 0.04 + 0.05.
test_expect_success 'a profile keeps to a constraint on parameters' '
    line &&
    fit "$both, constraints: [b * b <= 3.24], uncertainty: profile" "$centred" "{file: line.csv, s: 0.5}" &&
    interval_is a 3.75 4.25 0.002 &&
    interval_is b 1.7 1.8 0.002 &&
    status p ".models.skipped == 0"
'

# The output is 24 +/- 2.25, so the limit leaves half of its normal distribution.
test_expect_success 'a posterior keeps to a constraint on an output' '
    line &&
    fit "$both, constraints: [later <= 24], uncertainty: posterior" "$centred" "{file: line.csv, s: 0.5}" &&
    best p ".fit.posterior.held" &&
    interval_is later "24 - 1.41 * 2.25" "24 - 0.2 * 2.25" 0.2 &&
    holds p "length == 4000 and all(.parameters | 10 * .b + .a | below(24.01))" --samples
'

test_expect_success 'a profile makes up no end at a constraint that is no inequality' '
    line &&
    fit "$both, constraints: [floor(later / 25) == 0], uncertainty: profile" "$centred" "{file: line.csv, s: 0.5}" &&
    interval_is a 3.75 4.25 0.002 &&
    error_is b "0.05 | sqrt" &&
    has err "not every interval"
'

test_expect_success 'the summary shows no rounding at an edge, and says why an error is missing' '
    line &&
    fit "plain_errors: true, parameters: {a: {start: 0.3, max: 1}, b: {start: 0.3, min: 0}}, constraints: [a + b <= 1]" \
        "a - b * (x - 1)" "{file: line.csv, s: 0.5}" &&
    has out "a > 0.726 (best 1, at the end of its range)" &&
    head -n 3 line.csv >two.csv &&
    fit "$both" "a + b * x" "{file: two.csv}" &&
    has out "too few points"
'

test_expect_success 'all kinds of error agree on a straight fit with correlated noise and a scale' '
    rows 120 "2 + 0.05 * x + (drift = 0.7 * drift + 0.2 * noise)" >data &&
    set -- "1 + a * x" "{file: data, s: 0.28, scale: positive, independent: auto}" &&
    fit "parameters: {a: {start: 0.02}, b: 0}" "$@" &&
    error=$(jq .errors.a p.out/best.json) &&
    for kind in profile posterior; do
        farm 1 p.yaml --set model.uncertainty=$kind &&
            error_is a "$error" "0.07 * $error" || return 1
    done
'

test_expect_success 'a cheap parameter that a scale makes up for is undetermined' '
    rows 20 "3 * exp(-x / 5) + 0.05 * noise" >data &&
    fit "parameters: {a: {start: 4}, b: 0}" "exp(-x / a)" "{file: data, s: 0.05, scale: positive}" &&
    error=$(jq .errors.a p.out/best.json) &&
    fit "parameters: {a: {start: 4}, b: 0, c: {start: 2, min: 0.1, max: 9}}" "exp(-x / a)" \
        "{name: one, file: data, s: 0.05, scale: positive, calculated: c * i}" &&
    best p ".fit | .undetermined == [[\"c\"]] and .dof == 18" &&
    has_no_error one.scale &&
    error_is a "$error" "1e-3 * $error"
'

test_expect_success 'many scans each keep the errors of their own scale and background' '
    rows 20 "3 * exp(-x / 5) + 1 + 0.05 * noise" >data &&
    set -- "parameters: {a: {start: 4}, b: 0}" "exp(-x / a)" &&
    scan="{file: data, s: 0.05, scale: positive, background: 0}" &&
    fit "$@" "$scan" &&
    shared=$(jq .errors.a p.out/best.json) &&
    whole=$(jq ".fit.estimates[\"0.scale\"].error" p.out/best.json) &&
    : with a held, a scale has only its own error, here as a parameter &&
    fit "parameters: {a: $(jq .parameters.a p.out/best.json), b: {start: 1}}" "b * exp(-x / a)" \
        "{file: data, s: 0.05, background: 0}" &&
    own=$(jq .errors.b p.out/best.json) &&
    fit "$@" "$(yes "$scan," | head -n 100 | tr -d "\n")" &&
    error_is a "$shared / 10" "1e-4 * $shared" &&
    error_is 99.scale "$own * $own * 0.99 + $whole * $whole / 100 | sqrt" "1e-4 * $own" &&
    best p ".fit.dof == 100 * 18 - 1"
'

test_expect_success 'the likelihood is reported where there is one' '
    line &&
    fit "$both" "a + b * x" "{file: line.csv, s: 0.5}" &&
    best p ".fit.nll | near(0.08 + 2 * (0.25 * 2 * 3.14159265 | log); 1e-6)" &&
    fit "$both" "a + b * x" "{file: line.csv, s: 0.5, independent: 3}" &&
    best p ".fit | has(\"nll\") and .nll == null"
'

test_done
