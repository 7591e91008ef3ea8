#!/bin/sh
test_description='searches as wide as their slots, and the end of a fit'
. "$(dirname "$0")/lib.sh"

# peaks MODEL COUNT: fits so many peaks, each by its place and its height, to their own curve with a
# ripple for noise. Peak k is at 10 k + k / 2, and has the height 1 + k / 4.
peaks() {
    curve='{ y = 0; for (k = 1; k < ARGC / 2; k++) y += ARGV[2 * k] * exp(-((x - ARGV[2 * k - 1]) / 3) ^ 2)'
    parameters='' arguments='' truth=''
    for k in $(seq "$2"); do
        parameters="$parameters x$k: {start: ${k}0, min: $((10 * k - 5)), max: $((10 * k + 5))}, h$k: {start: 1, min: 0, max: 4},"
        arguments="$arguments, '{{ x$k }}', '{{ h$k }}'"
        truth="$truth $((105 * k))e-1 $((100 + 25 * k))e-2"
    done
    # shellcheck disable=SC2086 # the truth is a list of arguments
    printf '%s\n' 'BEGIN { for (x = 0; x < 80; x++)' "$curve" \
        'printf "%d %.15g\n", x, y + (ENVIRON["RIPPLE"] ? 0.014 * sin(x * x) : 0) } }' >peaks.awk &&
        RIPPLE=1 awk -f peaks.awk $truth >data &&
        project p <<EOF
model: {$1, parameters: {$parameters}}
scan: {file: data, columns: [x, i], s: ${S:-0.01}}
calculator: {command: [awk, -f, peaks.awk$arguments]}
EOF
}

found_the_peaks() { best p '.parameters | (.x1 | near(10.5; 0.05)) and (.h3 | near(1.75; 0.03))'; }
rounds() { jq .effort.rounds p.out/best.json; }

test_expect_success 'least squares spends its slots on saving rounds, and says what it took' '
    peaks "mode: least-squares" 3 &&
    farm 1 p.yaml &&
    best p ".effort | .rounds == .models and .models_to_answer < .models" &&
    narrow=$(rounds) &&
    farm 1 p.yaml -j 16 --fresh &&
    has out "population 16" &&
    has out "within an error of the answer after" &&
    found_the_peaks &&
    test $((3 * $(rounds))) -le "$narrow"
'

test_expect_success 'a budget is not spent on a few wide rounds' '
    peaks "mode: least-squares, budget: 100" 3 &&
    farm 1 p.yaml -j 32 &&
    has out "population 5" &&
    found_the_peaks
'

test_expect_success 'deviations that are far too large do not end a wide fit at its start' '
    (S=1000 peaks "mode: least-squares, population: 16" 3) &&
    farm 1 p.yaml &&
    found_the_peaks
'

test_expect_success 'a given population makes one search on any slots' '
    peaks "mode: least-squares, population: 8" 3 &&
    farm 1 p.yaml &&
    outcomes p >one &&
    rm -r p.out &&
    farm 1 p.yaml -j 12 &&
    has err "population of 8 cannot fill 12 slots" &&
    outcomes p >many &&
    test_cmp one many
'

for mode in least-squares global; do
    test_expect_success "$mode follows slots that change, and replays what it did on the others" '
        peaks "mode: $mode" 3 &&
        farm 1 p.yaml --set limits.models=9 &&
        farm 1 p.yaml -j 16 --set limits.models=30 &&
        ! grep "another path" out &&
        farm 1 p.yaml -j 3 &&
        ! grep "another path" out &&
        has out "population 3" &&
        found_the_peaks
    '
done

test_expect_success 'the slots are shared among the tasks of a model' '
    peaks "mode: least-squares" 3 &&
    echo "emitter: [{vars: {n: 1}}, {vars: {n: 2}}]" >>p.yaml &&
    farm 1 p.yaml -j 8 --set limits.models=1 &&
    has out "population 8" &&
    farm 1 p.yaml -j 8 --set limits.models=1 --set "calculator.env.N=\"{{ emitter.n }}\"" &&
    has out "population 4"
'

test_expect_success 'cmaes fills its slots too' '
    peaks "mode: cmaes" 3 &&
    farm 1 p.yaml -j 20 --set limits.models=40 &&
    test "$(rounds)" -le 3
'

test_expect_success 'tolerance ends a fit sooner, and 0 leaves it nothing to gain' '
    peaks "mode: least-squares, population: 8, tolerance: 0" 3 &&
    farm 1 p.yaml &&
    least=$(jq .fit.chi2 p.out/best.json) && all=$(rounds) &&
    farm 1 p.yaml --set model.tolerance=20 &&
    best p ".fit.chi2 > $least + 1e-6 and .fit.chi2 < $least + 20 and .effort.rounds < $all" &&
    farm 1 p.yaml --set model.tolerance=0.01 &&
    best p ".fit.chi2 | near($least; 0.01)" &&
    test_expect_code 2 taskfarm check p.yaml --set model.tolerance=-1
'

for S in 0.01 0.007; do
    test_expect_success "global finds twelve parameters in few rounds and ends, with s = $S" '
        peaks "mode: global, population: 32" 6 &&
        farm 1 p.yaml -j 2 &&
        found_the_peaks &&
        best p "(.effort | .rounds_to_answer <= 15 and .rounds < 80) and .errors.x6 > 0"
    '
done

test_expect_success 'global ends soon on few parameters too if the deviations are too small' '
    S=0.007 peaks "mode: global" 3 &&
    farm 1 p.yaml &&
    found_the_peaks &&
    best p ".fit.reduced_chi2 > 1.7 and .effort.models < 350"
'

test_done
