#!/bin/sh
test_description='what a fit says of its likelihood, and the mean of a noisy one'
. "$(dirname "$0")/lib.sh"
. "$srcdir/tests/cli/fits.sh"

test_expect_success 'the best model is given by its chi-square, or by its likelihood' '
    line &&
    fit "$both" "a + b * x" "{file: line.csv, s: 0.5}, {name: again, file: line.csv, s: 0.5}" &&
    has out ", chi-square 0.32" &&
    jq -e ".best.measure.chi2 - 0.32 | fabs < 1e-3" p.out/status.json &&
    rows 60 "3 + (x % 2 ? 2 : -2)" >data &&
    fit "parameters: {a: {start: 1}, b: 0, sigma: {start: 1, min: 0.01}}" a "{file: data, s: sigma}" &&
    has out ", -2 ln L = 253.4"
'

test_expect_success 'the advice beside a weight that lets the units decide works' '
    rows 200 "sin(x / 20) + 0.01 * noise" >quiet &&
    rows 100 "1000 * (sin(x / 20) + (x % 3 - 0.9) / 2)" >loud &&
    others="{name: loud, file: loud, calculated: 1000 * i}" &&
    fit "$both" "a * sin(x / 20) + b" "{file: quiet, weight: 1}, $others" &&
    has err "noisier scans outweigh it" &&
    fit "$both" "a * sin(x / 20) + b" "{file: quiet}, $others" &&
    warns ""
'

test_expect_success 'a second decay that the model lacks is not taken for noise that grows' '
    rows 200 "5 * exp(-x / 50) + 2 * exp(-x / 10) + 0.05 * (drift = 0.5 * drift + noise)" >data &&
    fit "parameters: {a: {start: 5}, b: {start: 40}}" "a * exp(-x / b)" "{file: data}" &&
    warns "\"correlated-residuals\""
'

test_expect_success 'shares of trials have the binomial likelihood, also where all succeeded' '
    printf "%s\n" x,i 0,1 1,0.5 2,1 3,0 4,0.75 >d.csv &&
    fit "plain_errors: true, $only_a" a "{file: d.csv, s: sqrt(i * (1 - i) / 4)}" &&
    best p ".parameters.a | near(0.65; 0.002)" &&
    error_is a "0.65 * 0.35 / 20 | sqrt" 1e-3
'

test_expect_success 'noise that grows along a scan is allowed for, and is no outlier' '
    rows 150 "sin(x / 3) + 0.01 * exp(x / 50) * noise" >data &&
    fit "$only_a" "a * sin(x / 3)" "{file: data}" &&
    warns "" && best p ".fit.noise[\"0\"].trend > 10"
'

test_expect_success 'one scan of many that is off to one side does not pass for a noisy one' '
    rows 600 "x % 15 + noise + (int(x / 15) == 7 ? 10 : 0)" |
        awk "NR == 1 { print \"x,i,well\"; next } { print \$1 % 15 \",\" \$2 \",w\" int(\$1 / 15) }" >d.csv &&
    fit "$both" "a + b * x" "{each: well, file: d.csv, columns: {x: x, i: i}}" &&
    best p ".fit.advice | length == 1 and (.[0] | test(\"scan .w7. have a pattern\"))"
'

test_expect_success 'short scans have their own noise too, and their own Student factor' '
    printf "%s\n" x,i 0,1 1,1.3 2,0.8 >few.csv &&
    rows 100 "2 + 0.001 * noise" >data &&
    for unit in 1 1000; do
        fit "$both" a \
            "{file: few.csv}, {name: long, file: data, transform: $unit * i, calculated: $unit * b + 0 * i}" &&
            error_is a 0.1453 1e-3 &&
            best p ".fit.estimates.a.interval | .[1] - .[0] | near(0.384; 0.002)" || return 1
    done
'

test_expect_success 'an outlier at the end is no growing noise, and a parabola shows in seven points' '
    rows 50 "1 + 0.4 * x + 0.3 * noise + (x == 49 ? 6 : 0)" >data &&
    fit "$both" "a + b * x" "{file: data}" &&
    warns "\"poor-fit\"" && has err "at x = 49" && lacks out "noise:" &&
    rows 7 "0.1 * x * x + 0.02 * noise" >data &&
    fit "$both" "a + b * x" "{file: data}" &&
    warns "\"correlated-residuals\""
'

test_expect_success 'a conflict of one prior hides no fault of another scan' '
    rows 100 "1 + 0.5 * sin(x / 5) + 0.1 * noise" >wavy &&
    rows 30 "2 + 0.1 * noise" >data &&
    fit "parameters: {a: {start: 1}, b: {start: 2, prior: {mean: 2.3, s: 0.02}}}" a \
        "{file: wavy}, {name: other, file: data, s: 0.1, calculated: b + 0 * i}" &&
    best p ".fit.warnings | index(\"prior-conflict\") != null" &&
    best p ".fit.advice | any(test(\"scan .0. have a pattern\"))"
'

test_expect_success 'a running total is named' '
    rows 80 "(total += 20 + int(3 * noise))" >data &&
    fit "$only_a" "a * (x + 1)" "{file: data}" &&
    has err "running total"
'

test_expect_success 'scans with fourier and no s count by their own noise' '
    rows 80 "sin(x / 2) + 0.01 * noise" >quiet &&
    for unit in 1 1000; do
        rows 80 "$unit * (1.2 * sin(x / 2) + sin(x * x))" >loud &&
            fit "$only_a" "a * sin(x / 2)" "{file: quiet, fourier: {r: [0.05, 0.6]}},
                {name: loud, file: loud, calculated: $unit * i, fourier: {r: [0.05, 0.6]}}" &&
            best p ".parameters.a | near(1; 0.005)" || return 1
    done
'

test_expect_success 'the summary says how much of chi-square is outliers' '
    rows 40 "x == 7 ? 30 : x % 2 ? 1 : -1" >data &&
    fit "$only_a" a "{file: data, s: 1, loss: cauchy}" &&
    warns "" && has out "1 of them left to the loss as outliers (chi-square 41.9"
'

# bowl SEED MODEL [LINE]: its mean is 10 + a^2, and its noise is even, with a deviation of 1.
bowl() {
    project p <<-EOF
	model: {$2, parameters: {a: {min: -3, max: 5}}}
	calculator:
	  command: u=\$(echo $1 | cksum); awk "BEGIN { print 10 + ({{ a }})^2 + 3.464 * (\${u% *} % 1000 / 1000 - 0.5) }"
	  output: number
	$3
	EOF
}
is_honest() { best p "(.objective - 10 - .parameters.a * .parameters.a | fabs) < 3 * .mean.error and .mean.runs > 5"; }

test_expect_success 'a noisy search gets its mean within a limit, and goes on if that is raised' '
    bowl "{{ task.seed }}" "mode: cmaes" "limits: {models: 80}" &&
    farm 1 p.yaml && is_honest && status p ".models.ok == 80" &&
    farm 1 p.yaml --set limits.models=120 && is_honest && status p ".models.ok == 120 and .study == 1"
'

test_expect_success 'one that turns out exact uses up its limit' '
    bowl 1 "mode: cmaes, noise: 0.01" "limits: {models: 40}" &&
    farm 1 p.yaml && best p ".mean == null" && status p ".models.ok == 40"
'

test_expect_success 'a target that was reached by luck says so' '
    bowl "{{ task.seed }}" "mode: cmaes" "limits: {target: 9}" &&
    farm 1 p.yaml && has err "luckiest draw"
'

test_expect_success 'the best model of an external search gets its mean too' '
    cat >propose <<-\EOF &&
	while read -r line; do
	    case $line in
	    *\"ask\"*) echo "{\"parameters\": {\"a\": 0.$((n += 1))}}" ;;
	    esac
	done
	EOF
    bowl "{{ task.seed }}" "mode: external, budget: 70, command: [sh, $PWD/propose]" &&
    farm 1 p.yaml && is_honest
'

test_expect_success 'a fit whose calculator is noisy reports a typical run, not the luckiest' '
    rows 10 "x + (x % 2 ? 0.1 : -0.1)" >data &&
    project p <<-\EOF &&
	model: {mode: least-squares, noise: 0.02, parameters: {a: {start: 0.5}}}
	scan: {file: data, s: 0.1}
	calculator:
	  command: [awk, "{ u = ({{ task.seed }} % 9973 * ($1 + 7)) ^ 2 % 1009 / 1009; print $1, {{ a }} * $1 + 0.35 * (u - 0.5) }", "{{ positions_file }}"]
	EOF
    farm 1 p.yaml &&
    lowest=$(sqlite3 p.out/results.sqlite "SELECT min(objective) FROM models") &&
    best p ".mean.runs > 5 and .objective > $lowest and .fit.chi2 > $lowest and .errors.a > 0"
'

test_done
