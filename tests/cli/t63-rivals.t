#!/bin/sh
test_description='other minima that fit as well, and intervals that are limits'
. "$(dirname "$0")/lib.sh"
. "$srcdir/tests/cli/fits.sh"

runs() { wc -l <"$MARKS/runs"; }
# shifted MODEL LOW HIGH [DAMPING]: fits a wave whose shift of 2.4 is cheap, and has the period pi.
shifted() {
    rows 60 "exp(-${4:-0} * (x / 6 - 2.4)) * sin(2 * (x / 6 - 2.4)) + 0.05 * noise" >data &&
        fit "$1, parameters: {a: {start: 0.8}, b: 0, d: {start: 2.2, min: $2, max: $3}}" a \
            "{file: data, s: 0.05, calculated: i * exp(-${4:-0} * (x / 6 - d)) * sin(2 * (x / 6 - d))}"
}

test_expect_success 'aliases of a cheap parameter are rival minima, and cost no run' '
    shifted "seed: 1" 2 3 && warns "" && alone=$(runs) &&
    rm -r p.out "$MARKS/runs" &&
    shifted "seed: 1" -4.2 4 &&
    warns "\"rival-minimum\"" && has err "another minimum at d = " &&
    best p ".parameters.d | near(2.4; 0.03)" &&
    holds p "map(.parameters.d * 10 | round) | sort == [-39, -7, 24]" --minima &&
    equal "$(runs)" "$alone"
'

test_expect_success 'so is one that needs the other parameters refitted' '
    shifted "seed: 1" -1.5 3 0.2 &&
    warns "\"rival-minimum\"" &&
    best p ".parameters | (.d | near(2.4; 0.03)) and (.a | near(1; 0.03))" &&
    holds p ".[1].parameters.a | near(0.2 * 3.1416 | exp; 0.05)" --minima
'

test_expect_success 'a posterior shares itself out among them' '
    shifted "uncertainty: posterior" -1.5 3 &&
    best p ".fit.posterior.minima | length == 2 and all(.share | near(0.5; 0.1))"
'

test_expect_success 'cheap peaks that swap their names are no rivals' '
    rows 80 "2 * exp(-(x - 25) ^ 2 / 30) + exp(-(x - 55) ^ 2 / 30) + 0.05 * noise" >data &&
    fit "parameters: {a: 1, b: 0, h: {min: 0, max: 3}, c: {min: 0, max: 80}, k: {min: 0, max: 3}, d: {min: 0, max: 80}}" \
        a "{file: data, s: 0.05, calculated: i * (h * exp(-(x - c)^2 / 30) + k * exp(-(x - d)^2 / 30))}" &&
    warns "" &&
    best p ".fit.estimates | (.h.value > .k.value) == (.c.error < .d.error)"
'

test_expect_success 'a minimum that a profile has passed is named' '
    printf "%s\n" x,i 0,0.2 1,0.3 2,0.25 >d.csv &&
    fit "uncertainty: profile, $only_a" "a * a" "{file: d.csv, s: 0.5}" &&
    best p ".fit.estimates.a.interval[0] | near(-0.734; 0.02)" &&
    best p ".fit.warnings | index(\"rival-minimum\") != null" &&
    has err "another minimum at a = -0."
'

test_expect_success 'no counts at all give a limit, also in a few bins of many' '
    rows 50 0 >data &&
    fit "parameters: {a: {start: 1, min: 0}, b: 0}" a "{file: data, s: sqrt(i)}" &&
    warns "\"at-bound\"" && has out "a < 0.01" &&
    rows 50 "x < 5 ? 0 : 3 + 2 * (x % 2)" >data &&
    fit "parameters: {a: {start: 1, min: 0}, b: {start: 3}}" "(x < 5 ? a : b)" "{file: data, s: sqrt(i)}" &&
    best p ".fit.estimates.a.interval[1] | near(0.1; 0.005)"
'

test_expect_success 'a scatter that the data do not show gets a limit' '
    rows 50 "x % 2 ? 1 : -1" >data &&
    fit "parameters: {a: {start: 1}, b: 0, f: {start: 0.5, min: 0}}" a "{file: data, s: sqrt(1.1 + f^2)}" &&
    warns "\"at-bound\"" &&
    best p ".fit.estimates.f.interval[1] | near(0.398; 0.005)"
'

test_expect_success 'a formula with a pole within the errors has an open interval' '
    printf "%s\n" x,i 0,0.1 1,0.3 2,0.1 3,0.3 >d.csv &&
    fit "$only_a, derived: {q: 1 / a, square: 1 / a^2, far: 1 / (a + 2)}" a "{file: d.csv, s: 0.6}" &&
    best p ".fit.estimates | .q.interval == [null, null] and .square.interval[1] == null" &&
    best p ".fit.estimates | (.square.interval[0] | near(4; 0.01)) and (.far.error | near(0.063; 0.003))" &&
    has err "below -10 or above 2;"
'

test_expect_success 'a formula follows its parameter near a pole, to a bound and across a seam' '
    printf "%s\n" x,i 0,0.1 1,0.3 2,0.1 3,0.3 >d.csv &&
    fit "$only_a, derived: {q: 1 / a}" a "{file: d.csv, s: 0.3}" &&
    best p ".fit.estimates.q.interval | (.[0] | near(1 / 0.35; 0.01)) and (.[1] | near(20; 0.1))" &&
    fit "parameters: {a: {start: 1, min: 0.5}, b: 0}, derived: {twice: 2 * a}" a "{file: d.csv, s: 0.3}" &&
    best p ".fit.estimates.twice.interval | .[0] == 1 and (.[1] | near(1.3; 0.01))" &&
    rows 30 "sin(x / 3 + 0.01) + 0.1 * noise" >data &&
    fit "parameters: {a: 1, b: 0, p: {start: 0.5, min: 0, max: 6.283185307, periodic: true}}, derived: {deg: 57.3 * p}" \
        a "{file: data, s: 0.1, calculated: i * sin(x / 3 + p)}" &&
    error_is deg 1.5 0.2
'

test_done
