#!/bin/sh
test_description='a noisy objective, and reports of many scans and of sweeps'
. "$(dirname "$0")/lib.sh"

# bowl SEED MODEL: its mean is 10 + a^2 + b^2, and its noise is even, with a deviation of 1.
bowl() {
    project p <<-EOF
	model: {$2, parameters: {a: {min: -3, max: 5}, b: {min: -3, max: 5}}}
	calculator:
	  command: u=\$(echo $1 | cksum); awk "BEGIN { print 10 + ({{ a }})^2 + ({{ b }})^2 + 3.464 * (\${u% *} % 1000 / 1000 - 0.5) }"
	  output: number
	EOF
}
lowest() { sqlite3 p.out/results.sqlite "SELECT min(objective) FROM models"; }

test_expect_success 'a noisy objective gets the mean of fresh runs, within the budget and for good' '
    bowl "{{ task.seed }}" "mode: cmaes, budget: 200" &&
    farm 1 p.yaml && has out "the objective is noisy" &&
    best p "(.objective - 10 - .parameters.a * .parameters.a - .parameters.b * .parameters.b | fabs) < 3 * .mean.error" &&
    best p ".mean.error < 0.3 and .objective < 11 and .objective > $(lowest) + 1" &&
    equal "$(sqlite3 p.out/results.sqlite "SELECT count(*) FROM models")" 200 &&
    cp p.out/best.json first && farm 1 p.yaml && taskfarm report p.yaml && cmp first p.out/best.json
'

test_expect_success 'noise that no seed shows is found by one more run' '
    bowl "{{ a }} {{ b }}" "mode: local" &&
    farm 1 p.yaml && best p ".mean.runs > 3" &&
    bowl "{{ a }} {{ b }}" "mode: cmaes, budget: 40" &&
    farm 1 p.yaml && has err "give model.noise" && best p ".mean.runs == 1"
'

test_expect_success 'runs that fail at the best model are counted beside its mean' '
    bowl "{{ task.seed }}" "mode: cmaes, budget: 150" &&
    sed -i "s/cksum);/cksum); [ \$((\${u% *} % 7)) != 0 ] \&\&/" p.yaml &&
    farm 1 p.yaml && has err "failed or gave up" && best p ".mean.failed > 0"
'

test_expect_success 'an objective without noise gets no mean' '
    bowl 1 "mode: local" &&
    farm 1 p.yaml && best p ".mean == null and (.objective - $(lowest) | fabs) < 1e-9"
'

test_expect_success 'the report of many scans opens with all their data, and folds their scales away' '
    printf "x i s\n1 2 0.1\n2 4.1 0.1\n3 6.9 0.1\n" >d &&
    project p <<-EOF &&
	model: {mode: least-squares, parameters: {a: {start: 0.1}}}
	scan: [$(seq -s, -f "{name: w%g, file: d, scale: positive}" 30)]
	calculator: {command: [awk, "{ print \$1, \$1 + {{ a }} * \$1 * \$1 }", "{{ positions_file }}"]}
	EOF
    farm 1 p.yaml &&
    sed "/<\/section>/q" p.out/report.html >first &&
    has first "All data" && has first "Misfit of each scan" && has first "Also 30 scales"
'

test_expect_success 'the report of a sweep has its curves together' '
    project p <<-\EOF &&
	model: {mode: grid, parameters: {k: {min: 1, max: 30, step: 1}}}
	scan: {axes: {t: {from: 0, to: 3, step: 1}}}
	calculator: {command: [awk, "{ print $1, {{ k }} * $1 }", "{{ positions_file }}"]}
	EOF
    farm 1 p.yaml &&
    has p.out/report.html "The colour is k. These are 24 of the 30 models." &&
    equal "$(grep -o "<g color=#[0-9a-f]*><path" p.out/report.html | sort -u | wc -l)" 24
'

test_done
