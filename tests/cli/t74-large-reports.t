#!/bin/sh
test_description='the report, check and log of studies that are large or have much to say'
. "$(dirname "$0")/lib.sh"

first_screen() { sed "/<\/section>/q" p.out/report.html >first; }

# Sixty scans, of which w41 fits worst, and every third is in units a thousand times as large.
scans() {
    printf "x i s\n0 0 0.1\n1 2 0.1\n2 4.1 0.1\n3 6 0.1\n" >small &&
        printf "x i s\n1 2000 100\n2 4100 100\n3 6000 100\n" >large &&
        printf "x i s\n1 2 0.1\n2 5 0.1\n3 6 0.1\n" >worst &&
        project p <<EOF
model: {mode: least-squares, parameters: {a: {start: 0.1}}}
scan: [$(seq 60 | awk '{ print "{name: w" $1 ", scale: positive, file: " \
            ($1 == 41 ? "worst" : $1 % 3 ? "small" : "large") "}," }' | xargs)]
calculator: {command: [awk, "{ print \$1, \$1 + {{ a }} * \$1 * \$1 }", "{{ positions_file }}"]}
EOF
}

test_expect_success 'of many scans in unlike units, all can be seen, and the worst are drawn' '
    scans && taskfarm p.yaml -q && first_screen &&
    has first "run from 0 to 1" && has first "The highest is w41." &&
    has p.out/report.html "the 12 of 60 scans that fit worst" &&
    equal "$(grep -o "<figcaption>w[0-9]*" p.out/report.html | head -n 1)" "<figcaption>w41" &&
    taskfarm check p.yaml >out && has out "more scans, each read like" &&
    taskfarm log p.yaml 0 >out && equal "$(grep -c "standard output" out)" 2 &&
    has out "task 0_59_0_0_0: reused from the same calculation"
'

test_expect_success 'three warnings are shown, and a failure is not told twice' '
    sweep p 3 "echo {{ x }}; [ {{ x }} != 3 ]" "  output: number" &&
    test_expect_code 1 taskfarm p.yaml --set model.goal=minimize --set "model.parameters={x: {values: [1, 2, 3]},
        a: {values: [1, 2]}, b: {values: [1, 2]}, c: {values: [1, 2]}, d: {values: [1, 2]}}" &&
    first_screen && lacks first commonest && has first "more warning" &&
    equal "$(tr -d "\n" <first | sed "s/<details class=warnings.*//" | grep -o "<p class=\(warning\|notice\)>" | wc -l)" 3
'

test_expect_success 'a sweep opens with its ranges, and tells its curves apart by two parameters' '
    project p <<-\EOF &&
	model: {mode: grid, parameters: {k: {min: 1, max: 8, step: 1}, shape: {values: [1, 2]}}}
	scan: {axes: {t: {from: 0, to: 3, step: 1}}}
	calculator: {command: [awk, "{ print $1, {{ k }} * $1 ^ {{ shape }} }", "{{ positions_file }}"]}
	EOF
    taskfarm p.yaml -q && first_screen &&
    has first "1 to 8" && has first "shape = 2" &&
    equal "$(grep -o "<path class=.line dashed" first | wc -l)" 8 &&
    lacks p.out/report.html "single curves"
'

test_expect_success 'check counts what is stored of a sweep, and goes through only what remains' '
    project p <<-\EOF &&
	model: {mode: grid, parameters: {x: {min: 1, max: 40000, step: 1}}}
	calculator: {command: [jq, -c, --unbuffered, "{id, v: .model.x}"], persistent: true}
	EOF
    taskfarm check p.yaml >out && has out "30000 will run, in the first 30000 models" &&
    taskfarm p.yaml -q --set limits.models=12000 &&
    taskfarm check p.yaml >out && has out "12000 tasks will be reused, and 28000 will run" &&
    taskfarm check p.yaml --set model.parameters.x.min=11001 >out &&
    has out "1000 tasks will be reused, and 28000 will run"
'

test_expect_success 'a grid of two parameters has a line for each value of the other' '
    taskfarm sweep a=1:20 b=1,10,100 --value f="(.*)" -- echo "{{ a * b }}" &&
    equal "$(grep -o "<g color=" sweep.out/report.html | wc -l)" 3
'

test_done
