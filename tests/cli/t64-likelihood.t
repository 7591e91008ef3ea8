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
