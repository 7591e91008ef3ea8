#!/bin/sh
test_description='errors and verdicts, against values worked out by hand'
. "$(dirname "$0")/lib.sh"

# fit MODEL FORMULA SCANS [LINE]...: the calculator prints a formula of x, a and b, and 10 b + a as
# the value `later`; the curve has DIGITS digits, and that value LATER_DIGITS. Runs it.
fit() {
    fit_model=$1 fit_formula=$2 fit_scans=$3
    shift 3
    project p <<EOF &&
version: 2
model: {<<: {mode: least-squares}, $fit_model}
scan: [$fit_scans]
calculator:
  command: |
    echo >>"\$MARKS/runs"
    awk -v a={{ a }} -v b={{ b }} '{ x = \$1; printf "%s%.${DIGITS:-17}g", (NR > 1 ? "," : "{\"i\": ["), $fit_formula }
        END { printf "], \"later\": %.${LATER_DIGITS:-17}g}\\n", 10 * b + a }' {{ positions_file }}
  output: json
$(printf '%s\n' "$@")
EOF
        farm 1 p.yaml
}

both='parameters: {a: {start: 0.5}, b: {start: 1.5}}'
only_a='parameters: {a: {start: 0.5}, b: 0}'

# The line through these is 1 + 2 x. With s = 0.5 its covariance is [14, -6; -6, 4] / 80.
line() { printf '%s\n' x,i 0,1.1 1,2.9 2,4.9 3,7.1 >line.csv; }

# rows COUNT FORMULA: a table of awk's formula of x = 0, 1, ..., in which noise is even with s = 1.
rows() {
    awk "BEGIN { srand(2); print \"x i\"
        for (x = 0; x < $1; x++) { noise = sqrt(12) * (rand() - 0.5); printf \"%d %.12g\\n\", x, $2 } }"
}

error_is() { best p ".fit.estimates[\"$1\"].error | near($2; ${3:-1e-5})"; }
warns() { best p ".fit.warnings == [$1] and (.fit.advice | length) >= (.fit.warnings | length)"; }

test_expect_success 'a fit reports chi-square, and errors for all that follows from it' '
    line &&
    fit "$both, derived: {sum: a + b, fixed: 2 * pi}" "a + b * x" "{file: line.csv, s: 0.5}" &&
    best p ".fit | .points == 4 and .dof == 2 and (.chi2 | near(0.16; 1e-9))" &&
    error_is a "14 / 80 | sqrt" &&
    error_is sum "(14 - 12 + 4) / 80 | sqrt" &&
    error_is later "(14 - 120 + 400) / 80 | sqrt" &&
    best p ".fit.estimates | (.b.interval[1] | near(2 + (0.05 | sqrt); 1e-5)) and .fixed == null" &&
    warns "" &&
    has out "b = 2.00 +/- 0.22" &&
    has out "later = 21.0 +/- 1.9" &&
    has out "chi-square 0.16, 2 degrees of freedom" &&
    holds p "map(.band * .band * 80 | round) == [14, 6, 6, 14]" --curves best &&
    holds p "map([.x, .a, .b] | map(round)) == [range(4) | [., 1, .]]" --jacobian
'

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

test_expect_success 'least squares leaves the edge of a constraint to a method that can follow it' '
    line &&
    LATER_DIGITS=3 fit "$both, constraints: [later < 18.05]" "a + b * x" "{file: line.csv, s: 0.5}" \
        "limits: {models: 1000}" &&
    warns "\"at-bound\"" &&
    best p ".parameters.b | near(2 - 2.95 * 34 / 294; 0.02)" &&
    status p ".models.ok < 500"
'

test_expect_success 'a constraint that holds nothing back takes no errors away, however wide its range' '
    line &&
    fit "mode: global, parameters: {a: {min: -5, max: 5}, b: {min: 0.001, max: 1e6, scale: log}},
        constraints: [later < 24]" "a + b * x" "{file: line.csv, s: 0.5}" &&
    warns "" &&
    error_is b "0.05 | sqrt" 1e-4
'

test_expect_success 'weights and R-factors cannot shrink the errors' '
    line &&
    fit "$both" "a + b * x" "{file: line.csv, s: 0.5, weight: 100, rfactor: relative}" &&
    error_is b "0.05 | sqrt" &&
    : a mean with the weights 1, 2, 3 and 4 &&
    fit "$only_a" "a" "{file: line.csv, s: 3, point_weight: 1 + x}" &&
    error_is a "3 * (30 | sqrt) / 10" &&
    fit "$only_a" "a" "{file: line.csv, s: 3, weight: 9}, {file: line.csv, s: 3}" &&
    error_is a "1.5 * (82 | sqrt) / 10"
'

test_expect_success 'without s, each scan has its own noise, and an interval has few degrees' '
    printf "%s\n" x,i 0,1 1,-1 2,1 3,-1 4,1 5,-1 >quiet.csv &&
    printf "%s\n" x,i 0,7 1,-7 2,7 3,-7 4,7 5,-7 >loud.csv &&
    fit "$only_a" "a" "{file: quiet.csv}, {file: loud.csv}" &&
    error_is a "(6 * (6 + 294) / 5.5 | sqrt) / 12" &&
    best p ".fit.chi2 == null" &&
    line &&
    fit "$both" "a + b * x" "{file: line.csv}" &&
    best p ".fit.estimates.b | (.interval[1] - .value) / .error | near(1.3213; 1e-3)"
'

test_expect_success 'scales, backgrounds and cheap parameters have the errors of ordinary ones' '
    rows 30 "3 * exp(-x / 6) + 1 + 0.05 * noise" >data &&
    fit "parameters: {a: {start: 2}, b: {start: 5}, c: {start: 0}}" "a * exp(-x / b)" \
        "{file: data, s: 0.05, calculated: i + c}" &&
    a=$(jq .errors.a p.out/best.json) &&
    b=$(jq .errors.b p.out/best.json) &&
    holds p "length == 30 and all(.c | near(1; 1e-5))" --jacobian &&
    holds p ".[0].a | near(1; 1e-5)" --jacobian &&
    fit "parameters: {a: 1, b: {start: 5}}" "a * exp(-x / b)" \
        "{name: one, file: data, s: 0.05, scale: fit, background: 0}" &&
    error_is one.scale "$a" &&
    error_is b "$b" &&
    best p ".fit.dof == 27"
'

test_expect_success 'a prior is one more point' '
    line &&
    fit "parameters: {a: {start: 1, prior: {mean: 4, s: 2}}, b: 0}" "a" "{file: line.csv, s: 4}" &&
    error_is a "2 | sqrt" &&
    best p ".fit | .points == 5 and .dof == 4"
'

test_expect_success 'streaks draw a warning until independent allows for them' '
    rows 400 "(drift = 0.8 * drift + 0.6 * noise)" >data &&
    fit "$only_a" "a" "{file: data, s: 1}" &&
    error_is a 0.05 &&
    best p ".fit.warnings | index(\"correlated-residuals\") != null" &&
    fit "$only_a" "a" "{file: data, s: 1, independent: 25}" &&
    error_is a 0.2 &&
    fit "$only_a" "a" "{file: data, s: 1, independent: auto}" &&
    error_is a 0.15 0.03 &&
    best p ".fit.independent | near(44; 20)" &&
    warns ""
'

test_expect_success 'a loss keeps outliers out of the errors, and the worst are named' '
    rows 200 "noise + (x == 77 ? 9 : 0)" >data &&
    fit "$only_a" "a" "{file: data, s: 1, loss: huber}" &&
    error_is a 0.08 0.015 &&
    warns "" &&
    best p ".fit.worst[0] | .at.x == 77 and .residual < -7" &&
    has out "x = 77"
'

test_expect_success 'a wrong model is a poor fit' '
    rows 40 "0.01 * x * x + 0.1 * noise" >data &&
    fit "$both" "a + b * x" "{file: data, s: 0.1}" &&
    warns "\"poor-fit\", \"correlated-residuals\"" &&
    has err "does not describe the data"
'

test_expect_success 'a combination is named, and what does not depend on it keeps its error' '
    line &&
    fit "parameters: {a: {start: 0.5}, b: {start: 1.5}, c: {start: 0}}, derived: {slope: a * b}" \
        "a * b * x" "{file: line.csv, s: 0.5, calculated: i + c}" &&
    best p ".fit.undetermined == [[\"a\", \"b\"]] and .errors.a == null and .errors.b == null" &&
    error_is slope "0.05 | sqrt" 1e-4 &&
    error_is c "14 / 80 | sqrt" 1e-4 &&
    best p ".fit.estimates.later.error == null" &&
    warns "\"undetermined\""
'

test_expect_success 'a parameter that a scale makes up for is undetermined, despite rounding' '
    for size in 3 5 8 13; do
        rows 40 "$size * exp(-x / 10) + 0.1 * noise" >data &&
            DIGITS=6 fit "parameters: {a: {start: 2}, b: {start: 0.05}}" "a * exp(-b * x)" \
                "{file: data, s: 0.1, scale: fit}" &&
            best p ".fit | .undetermined == [[\"a\"]] and .dof == 38" || return 1
    done
'

# by_nudging FORMULA SCAN: prints the error of a, from how a fit follows a nudge of each point of
# `data`, whose s is 0.01.
by_nudging() {
    cp data clean &&
        for point in $(seq 0 "$(($(wc -l <clean) - 1))"); do
            awk -v point="$point" -v CONVFMT=%.17g 'point && NR == point + 1 { $2 += 0.01 } 1' clean >data &&
                fit "$only_a" "$1" "$2" >/dev/null &&
                jq .parameters.a p.out/best.json || return 1
        done >nudged &&
        jq -s '.[0] as $a | map((. - $a) * (. - $a)) | add | sqrt' nudged
}

test_expect_success 'the noise of the points is followed through a modulation' '
    scan="{file: data, s: 0.01, rfactor: squares, modulation: {method: loess, span: 0.5}}" &&
    rows 12 "3 + 0.5 * sin(x)" >data &&
    fit "$only_a" "3 + a * sin(x)" "$scan" &&
    error=$(jq .errors.a p.out/best.json) &&
    by_nudging "3 + a * sin(x)" "$scan" >expected &&
    query "$(cat expected)" "near($error; 0.01 * $error)" -e
'

test_expect_success 'so it is through a transform with uneven weights, also for a posterior' '
    scan="{file: data, s: 0.01, point_weight: x^4, fourier: {r: [0.3, 0.9]}}" &&
    rows 16 "0.5 * sin(1.2 * x) * exp(-x / 3)" >data &&
    fit "$only_a, uncertainty: posterior" "a * sin(1.2 * x) * exp(-x / 3)" "$scan" &&
    error=$(jq .errors.a p.out/best.json) &&
    error_is a "$error" "0.05 * $error" &&
    by_nudging "a * sin(1.2 * x) * exp(-x / 3)" "$scan" >expected &&
    query "$(cat expected)" "near($error; 0.01 * $error)" -e
'

test_expect_success 'the bias of the normalized R-factor draws a warning' '
    rows 200 "1 + 0.6 * noise" >data &&
    fit "$only_a" "a" "{file: data, s: 0.6, rfactor: normalized}" &&
    warns "\"poor-fit\"" &&
    has err "write rfactor: relative" &&
    fit "$only_a" "a" "{file: data, s: 0.6, rfactor: relative}" &&
    warns ""
'

test_expect_success 'a narrow feature that the model lacks is named, though chi-square hides it' '
    rows 400 "noise + (x >= 76 && x <= 78 ? 3.5 : 0)" >data &&
    fit "$only_a" "a" "{file: data, s: 1}" &&
    best p ".fit.reduced_chi2 | below(1.2)" &&
    warns "\"poor-fit\"" &&
    has err "at x = 77, which is too much for chance"
'

test_expect_success 'a posterior takes the noise of a quiet scan from where that scan fits' '
    rows 20 "(x % 2 ? 0.01 : -0.01)" >quiet &&
    rows 20 "(x % 2 ? 1.3 : -0.7)" >loud &&
    fit "$only_a, uncertainty: posterior" "a" "{file: quiet}, {file: loud}" &&
    error_is a "0.01 / (19.5 | sqrt)" 2e-4
'

# The mean of these is 1 +/- 0.5, so a^2 has its interval from 0.5 to 1.5.
ones() { printf '%s\n' x,i 0,1 1,1.5 2,0.5 3,1 >ones.csv; }

test_expect_success 'a derived value that bends has a lopsided interval' '
    ones &&
    fit "$only_a, derived: {steep: exp(4 * a)}" "a" "{file: ones.csv, s: 1}" &&
    best p ".fit.estimates.steep.interval | map(log) | (.[0] | near(2; 0.1)) and (.[1] | near(6; 0.1))"
'

test_expect_success 'a forecast that bends is named, also beside a profile, until a posterior follows it' '
    ones &&
    project p <<-\EOF &&
	version: 2
	model: {mode: least-squares, parameters: {a: {start: 0.5, min: -99, max: 99}}}
	scan: [{file: ones.csv, s: 0.5}]
	calculator:
	  command: |
	    awk -v a={{ a }} '\''BEGIN { printf "{\"i\": [%.17g, %.17g, %.17g, %.17g], ", a, a, a, a
	        printf "\"growth\": %.17g, \"gap\": %.17g}\n", exp(4 * (a - 1)), a - 1 }'\''
	  output: json
	EOF
    for kind in linear profile; do
        farm 1 p.yaml --set model.uncertainty=$kind &&
            warns "\"nonlinear\"" &&
            best p ".fit.advice | length == 1 and (.[0] | contains(\"growth\"))" || return 1
    done &&
    farm 1 p.yaml --set model.uncertainty=posterior &&
    warns "" &&
    best p ".fit.estimates.growth.interval | map(log) | (.[0] | near(-1; 0.1)) and (.[1] | near(1; 0.1))"
'

test_expect_success 'a posterior says which output it cannot follow' '
    ones &&
    project p <<-\EOF &&
	version: 2
	model: {mode: least-squares, uncertainty: posterior, parameters: {a: {start: 0.5}}}
	scan: [{file: ones.csv, s: 0.5}]
	calculator:
	  command: |
	    awk -v a={{ a }} '\''BEGIN { printf "{\"i\": [%.17g, %.17g, %.17g, %.17g], ", a, a, a, a
	        printf "\"wave\": %.17g, \"wild\": %.17g}\n", sin(6 * (a - 1)), sin(1e6 * a) }'\''
	  output: json
	EOF
    farm 1 p.yaml &&
    best p ".fit.advice | length == 1 and (.[0] | contains(\"wild\"))" &&
    best p ".fit.estimates.wave.error | near((1 - (-4.5 | exp)) / 2 | sqrt; 0.03)"
'

test_expect_success 'a bend draws a warning, and a profile gives the lopsided ends with no run twice' '
    ones &&
    fit "parameters: {a: {start: 2, min: 0.01}, b: 0}" "1 / a" "{file: ones.csv, s: 1}" &&
    warns "\"nonlinear\"" &&
    clear_marks &&
    farm 2 p.yaml --set model.uncertainty=profile &&
    best p ".fit.estimates.a.interval | (.[0] | near(2 / 3; 0.005)) and (.[1] | near(2; 0.01))" &&
    best p ".fit.advice | length == 1 and (.[0] | contains(\"later\"))" &&
    has out "a = 1.00 +1.00 -0.33" &&
    test "$(wc -l <"$MARKS/runs")" -lt 16
'

# SciPy's minimize and brentq put the ends at 0.5088.
test_expect_success 'a profile settles where a large residual makes the other steps overshoot' '
    printf "%s\n" x,i 0,0 1,0 2,0 3,0 >zeros.csv &&
    fit "$both, uncertainty: profile" "(x == 0 ? a : x == 1 ? b - 2 * a : x == 2 ? 1 + 1.2 * b * b : 0)" \
        "{file: zeros.csv, s: 1}" &&
    best p ".fit.estimates.a.interval | (.[0] | near(-0.5088; 0.01)) and (.[1] | near(0.5088; 0.01))"
'

test_expect_success 'a derived value follows the profile of its parameter, or says that it cannot' '
    ones &&
    fit "parameters: {a: {start: 2, min: 0.01}, b: {start: 0}}, uncertainty: profile,
        derived: {rate: 1 / a, sum: a + b, off: (a - 1.5)^2}" "1 / a + b * (x - 1.5)" "{file: ones.csv, s: 1}" &&
    best p ".fit.estimates.rate.interval | (.[0] | near(0.5; 0.005)) and (.[1] | near(1.5; 0.01))" &&
    best p ".fit.estimates.off.interval[0] < 1e-4" &&
    best p ".fit.advice | any(contains(\"sum\")) and all(contains(\"rate\") | not)"
'

test_expect_success 'a profile holds a cheap parameter too, and ends at a bound or stays open' '
    ones &&
    fit "uncertainty: profile, parameters: {a: 1, b: 0, c: {start: 2, min: 0.8}}" "a" \
        "{file: ones.csv, s: 1, calculated: i / c}" &&
    best p ".fit.estimates.c.interval | .[0] == 0.8 and (.[1] | near(2; 0.01))" &&
    runs 1 &&
    fit "uncertainty: profile, parameters: {a: {start: 2, min: 0.01}, b: 0}" "1 / a" "{file: ones.csv, s: 3}" &&
    best p ".fit.estimates.a.interval | (.[0] | near(0.4; 0.01)) and .[1] == null" &&
    has out "no limit on the other side"
'

test_expect_success 'noise that hides the rise leaves linear errors, and says so' '
    line &&
    fit "$both, uncertainty: profile, noise: 0.02" "a + b * x" "{file: line.csv, s: 0.5}" &&
    error_is b "0.05 | sqrt" &&
    warns "\"not-converged\"" &&
    has err "hide the rise"
'

test_expect_success 'a posterior along an undetermined valley is not trusted' '
    line &&
    fit "uncertainty: posterior, budget: 150, parameters: {a: {min: 0.1, max: 10}, b: {min: 0.1, max: 10}}" \
        "a * b * x" "{file: line.csv, s: 0.5}" &&
    best p ".fit | .posterior.held == false and (.warnings | index(\"not-converged\") != null)"
'

test_expect_success 'the posterior of a line is its normal distribution, and resumes to the same draws' '
    line &&
    fit "$both, uncertainty: posterior" "a + b * x" "{file: line.csv, s: 0.5}" &&
    best p ".fit.posterior | .held and .models < 100" &&
    best p ".fit.estimates.a.value | near(1; 0.04)" &&
    error_is b "0.05 | sqrt" 0.015 &&
    error_is later "294 / 80 | sqrt" 0.12 &&
    models p . --samples >whole &&
    holds p "length == 4000 and (map(.parameters.b) | add / length | near(2; 0.02))" --samples &&
    rm -r p.out &&
    farm 3 p.yaml --set limits.models=30 &&
    test_expect_code 1 taskfarm results p.yaml --samples &&
    farm 2 p.yaml &&
    models p . --samples >pieces &&
    test_cmp whole pieces
'

test_expect_success 'a rival minimum is named, and gets its share of the posterior' '
    ones &&
    : the curve rises three times as fast on one side, which makes that minimum a third as wide &&
    fit "parameters: {a: {min: -2, max: 2}, b: 0}" "(a > 0 ? a : -3 * a)" "{file: ones.csv, s: 0.4}" &&
    farm 2 p.yaml --set model.mode=global --set model.uncertainty=posterior &&
    best p ".fit.warnings == [\"rival-minimum\"]" &&
    holds p "map(.parameters.a * 3 | round) | sort == [-1, 3]" --minima --study 2 &&
    holds p "map(select(.parameters.a > 0)) | length / 4000 | near(0.75; 0.03)" --samples --study 2
'

test_expect_success 'a fit by any objective gets chi-square; listings say what they lack' '
    line &&
    fit "$both" "a + b * x" "{file: line.csv, s: 0.5}" &&
    farm 1 p.yaml --set model.mode=local --set scan.0.rfactor=absolute &&
    best p ".fit.chi2 > 0.15 and .fit.estimates.a.error == null and (has(\"errors\") | not)" &&
    test_expect_code 1 taskfarm results p.yaml --study 2 --jacobian 2>err &&
    has err "no Jacobian" &&
    test_expect_code 2 taskfarm results p.yaml --minima --tasks
'

test_expect_success 'the failed models are listed' '
    sweep p 4 "test {{ x }} != 3" &&
    test_expect_code 1 farm 1 p.yaml &&
    holds p "map(.parameters.x) == [3]" --failed
'

test_done
