#!/bin/sh
test_description='fields, which are fitted in a subspace'
. "$(dirname "$0")/lib.sh"

# field MODEL [ELEMENTS]: elements on a line, of which number 20 is measured. The posterior is known:
# with r = exp(-distance / 40), the mean is 1.6 r and the variance 1 - 0.8 r^2.
field() {
    project p <<EOF
model:
  <<: {$1}
  parameters:
    k: {elements: ${2:-300}, prior: {mean: 0, s: 1, correlation: {length: 40}}}
    far: {start: 1, prior: {mean: 0, s: 2}}
  derived: {twice: 2 * k.20}
observations: {seen: {value: 2, s: 0.5}}
calculator:
  persistent: true
  command: [jq, -c, --unbuffered, "{id, seen: .model.k[20], unseen: .model.k[29]}"]
EOF
}

is_exact() {
    best p ".parameters.k | (.[20] - 1.6 | fabs) < 0.06 and (.[29] - 1.28 | fabs) < 0.06" &&
        best p ".errors.k | (.[20] | near(0.447; 0.02)) and (.[29] | near(0.70; 0.08))" &&
        best p ".errors.far | near(2; 0.01)" &&
        best p ".fit.estimates | (.unseen.error | near(0.70; 0.1)) and (.twice.error | near(0.89; 0.2))" &&
        best p ".fit.dof == 1 and .fit.warnings == []"
}

test_expect_success 'a small array is fitted whole' '
    field "mode: least-squares" 30 &&
    taskfarm p.yaml -q &&
    is_exact &&
    best p ".correlations[\"k.20\"][\"k.21\"] > 0.8"
'

test_expect_success 'a field takes fewer models than it has elements' '
    field "mode: least-squares" &&
    farm 3 p.yaml &&
    is_exact &&
    holds p "length < 80" &&
    best p ".correlations | keys == [\"far\"]" &&
    has out "k = 300 elements from" &&
    ! lines out 20 &&
    has p.out/report.html "the error of each element"
'

test_expect_success 'draws fit the data, and are as rough as the prior' '
    field "mode: least-squares, uncertainty: posterior" &&
    taskfarm p.yaml -q &&
    holds p "map(.parameters | .k as \$k | range(100; 299) | pow(\$k[.] - \$k[. + 1]; 2)) | add / length | near(0.049; 0.015)" --samples &&
    holds p "map(.parameters.k[20]) | add / length | near(1.6; 0.1)" --samples &&
    holds p "map(pow(.parameters.k[20] - 1.6; 2)) | add / length | near(0.2; 0.05)" --samples
'

test_expect_success 'a field goes on after a stop' '
    field "mode: least-squares" &&
    taskfarm p.yaml -q --set limits.models=50 &&
    taskfarm p.yaml -q &&
    is_exact
'

test_expect_success 'a small budget goes to the fit, and another mode ends with it' '
    field "mode: least-squares, budget: 60" &&
    taskfarm p.yaml -q &&
    best p ".parameters.k[20] | near(1.6; 0.1)" &&
    field "mode: local, polish: true, budget: 300" 100 &&
    taskfarm p.yaml -q &&
    is_exact
'

test_expect_success 'differences grow for a calculator with few digits' '
    field "mode: least-squares" &&
    sed "s/seen: \(.model.k.2..\)/seen: (\1 * 50 | round \/ 50)/g" p.yaml >new && mv new p.yaml &&
    taskfarm p.yaml -q &&
    best p "(.parameters.k[20] | near(1.6; 0.1)) and (.errors.k[29] | near(0.7; 0.12))"
'

test_expect_success 'with a tolerance of 0, a field ends up whole' '
    field "mode: least-squares, tolerance: 0" 100 &&
    taskfarm p.yaml -q &&
    best p ".fit.directions == 101 and (.parameters.k[20] | near(1.6; 0.001))"
'

test_expect_success 'modes are added while the rest shows in the data' '
    awk "BEGIN { print \"t i\"; for (t = 0; t < 300; t += 5) print t, sin(t * t) }" >rough.txt &&
    project p <<-\EOF &&
	model:
	  mode: least-squares
	  parameters: {k: {elements: 300, prior: {mean: 0, s: 1, correlation: {length: 10}}}}
	scan: {file: rough.txt, s: 0.2}
	calculator:
	  persistent: true
	  command: [jq, -c, --unbuffered, "{id, i: [.model.k[.positions.t[]]]}"]
	EOF
    taskfarm p.yaml -q &&
    best p ".fit.directions > 100 and .fit.reduced_chi2 < 2"
'

# Without the fit, the mean of the 60 readings would have an error of 0.2 / sqrt(60).
test_expect_success 'white noise does not widen the errors of a field' '
    awk "BEGIN { print \"t i\"; for (t = 0; t < 300; t += 5) print t, sin(t / 30) + 0.28 * sin(t * t) }" >wave.txt &&
    project p <<-\EOF &&
	model:
	  mode: least-squares
	  parameters: {k: {elements: 300, prior: {mean: 0, s: 1, correlation: {length: 60, kind: matern32}}}}
	scan: {file: wave.txt, s: 0.2}
	calculator:
	  persistent: true
	  command: [jq, -c, --unbuffered, "[.model.k[.positions.t[]]] as $i | {id, $i, mean: ($i | add / 60)}"]
	EOF
    taskfarm p.yaml -q &&
    best p "(.fit.estimates.mean.error | near(0.0258; 0.003)) and .fit.warnings == []"
'

test_expect_success 'a field keeps to constraints' '
    field "mode: least-squares, constraints: [k.20 < 1]" &&
    taskfarm p.yaml -q &&
    best p ".parameters.k[20] | . < 1 and . > 0.9"
'

# Held at 1 where it is measured, the field is r, and chi-square is 1 + 4.
while read -r within how; do
    test_expect_success "a field finds its minimum on a bound: $how" '
        field "mode: $how" "100, max: 1" &&
        taskfarm p.yaml -q &&
        best p ".fit.chi2 | near(5; $within)" &&
        best p ".parameters.k | .[20] == 1 and (.[29] | near(0.7985; $within / 2))" &&
        best p ".errors.k[20] | near(0.447; 0.02)"
    '
done <<'EOF'
0.12 least-squares
0.12 least-squares, population: 64
0.002 least-squares, tolerance: 0
EOF

test_expect_success 'a field leaves the bound on which it starts, but not where the data hold it' '
    field "mode: least-squares" "300, min: 0, start: 0" &&
    sed "s/^observations: {/&low: {value: -3, s: 0.5}, /; s/{id, /&low: .model.k[250], /" p.yaml >new &&
    mv new p.yaml &&
    taskfarm p.yaml -q &&
    best p ".fit.chi2 | near(36 + 3.2; 1.5)" &&
    best p ".parameters.k | .[250] == 0 and (.[20] | near(1.6; 0.06))" &&
    holds p "length < 130"
'

test_expect_success 'a field that has no effect is named, and profiles are refused' '
    field "mode: least-squares" &&
    sed "s/.model.k\[2.\]/.model.far/g" p.yaml >q.yaml &&
    { taskfarm q.yaml >out 2>&1 || :; } &&
    has out "does not respond to '\''k'\''" &&
    field "mode: least-squares, uncertainty: profile" &&
    refuses "too many elements" <p.yaml
'

test_done
