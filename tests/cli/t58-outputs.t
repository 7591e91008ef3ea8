#!/bin/sh
test_description='texts, tasks that give up, and what is run when a study is complete'
. "$(dirname "$0")/lib.sh"

test_expect_success 'texts are columns beside the values, and stay as they were printed' '
    sweep p 2 "echo \"E = {{ x }}\"; echo \"GROUP: C{{ x }}v, a−b \"; echo 007; echo" \
        "  output:" "    values: {e: \"E = (.*)\"}" \
        "    texts: {group: \"GROUP: (.*)\", last: (.*)}" &&
    farm 2 p.yaml &&
    equal "$(models p ".[1] | [.objective, .values]")" \
        "[2,{\"e\":2,\"group\":\"C2v, a−b\",\"last\":\"007\"}]" &&
    has p.out/models.csv "\"C1v, a−b\"" &&
    has p.out/report.html "C2v" &&
    holds p ".[0].values.last == \"007\"" --tasks &&
    taskfarm try p.yaml >out &&
    has out "last = 007" &&
    test_expect_code 2 taskfarm check p.yaml --set model.objective=group
'

test_expect_success 'a text must be found, unless its pattern matches nothing at all' '
    sweep p 1 ": {{ x }}" "  output: {texts: {last: (.*)}}" &&
    farm 1 p.yaml &&
    holds p ".[0].values == {last: \"\"}" &&
    test_expect_code 1 farm 1 p.yaml --set "calculator.output.texts.last=is (.*)" &&
    has err "matches the pattern for '\''last'\''"
'

test_expect_success 'texts in JSON are kept, listed where tasks differ, and no obstacle to a fit' '
    printf "x i\n1 2\n2 4.5\n3 6\n" >d &&
    executable line <<-\EOF &&
	awk -v a="$1" -v n="$2" "BEGIN { printf \"{\\\"phase\\\": \\\"%s\\\", \\\"ok\\\": true, \\\"v\\\": %.15g, \\\"i\\\": [%.15g, %.15g, %.15g]}\", n, a, a, 2 * a, 3 * a }"
	EOF
    project p <<-\EOF &&
	model: {mode: least-squares, parameters: {a: {start: 1}, b: {start: 0}}}
	scan: [{file: d, s: 0.3, calculated: i + b}]
	symmetry: [{name: fcc}, {name: bcc}]
	calculator: {command: [./line, "{{ a }}", "{{ symmetry.name }}"], output: json}
	EOF
    farm 2 p.yaml &&
    best p ".values | .phase == \"fcc, bcc\" and .ok == \"true\" and (.v | near(2; 1e-3))" &&
    best p ".fit.estimates | has(\"phase\") == false and (.v.error | near(0.2121; 1e-3))"
'

test_expect_success 'a task that gave up counts for its own model, and is never reused' '
    sweep p 3 "echo {{ x }} >>\"\$MARKS/runs\"; echo {{ x }}; [ {{ x }} != 2 ] || exit 3" \
        "  output: number" "  gave_up: 3" &&
    farm 1 p.yaml &&
    holds p "map(.values.gave_up) == [null, \"true\", null]" &&
    farm 1 p.yaml &&
    runs 3 &&
    farm 1 p.yaml --set model.parameters.x.min=2 --set model.goal=minimize &&
    equal "$(xargs <"$MARKS/runs")" "1 2 3 2" &&
    has err "a task of the best model gave up"
'

test_expect_success 'nor is its printout read again once a pattern has been mended' '
    sweep p 2 "echo {{ x }} >>\"\$MARKS/runs\"; echo e={{ x }}; [ {{ x }} != 2 ] || exit 3" \
        "  output: {values: {e: \"e=(.*)\"}}" "  gave_up: 3" &&
    test_expect_code 1 farm 1 p.yaml --set "calculator.output.values.e=E=(.*)" &&
    farm 1 p.yaml &&
    holds p "map(.values.gave_up) == [null, \"true\"]" &&
    equal "$(xargs <"$MARKS/runs")" "1 2 2"
'

test_expect_success 'a sweep that names no objective says nothing of a best model' '
    sweep p 3 "echo {{ x }}" "  output: number" &&
    farm 1 p.yaml &&
    lacks out best &&
    lacks err best &&
    lacks p.out/report.html "best model" &&
    taskfarm status p.yaml >out &&
    lacks out best &&
    farm 1 p.yaml --set model.goal=maximize &&
    has out "best:   model 2"
'

gathering() {
    sweep p 3 "echo {{ x }}" "  output: number" "gather:" \
        "  - {command: [./count, \"{{ models_file }}\"], produces: rows}" \
        "  - command: cat rows {{ best_file }} >both; echo all in; test -d {{ output_dir }}" \
        "    produces: both" &&
        executable count <<'EOF'
echo >>"$MARKS/runs"
wc -l <"$1" >rows
EOF
}

test_expect_success 'gather runs once the study is complete, and again only after a change' '
    gathering &&
    touch finish &&
    farm 2 p.yaml &&
    runs 0 &&
    rm finish &&
    farm 3 p.yaml &&
    has out "all in" &&
    equal "$(cat p.out/gathered/rows)" 4 &&
    has p.out/gathered/both "\"objective\":1" &&
    farm 1 p.yaml &&
    runs 1 &&
    echo "# edited" >>count &&
    farm 1 p.yaml &&
    has out "study 1" &&
    rm p.out/gathered/both &&
    echo mine >p.out/gathered/notes &&
    farm 1 p.yaml &&
    runs 3 &&
    farm 1 p.yaml --set model.parameters.x.max=4 &&
    equal "$(cat p.out/gathered/rows p.out/gathered/notes | xargs)" "5 mine" &&
    touch finish &&
    farm 1 p.yaml --set model.parameters.x.max=9 &&
    has out "gathered is still that of study 2"
'

test_expect_success 'a step of gather that fails leaves the study complete, and is tried again' '
    gathering &&
    echo "[ -e \"\$MARKS/go\" ] || { echo no plotter >&2; exit 4; }" >>count &&
    test_expect_code 1 farm 2 p.yaml &&
    has err "gather step 1: exited with status 4" &&
    has err "no plotter" &&
    taskfarm status p.yaml &&
    open_gate &&
    farm 2 p.yaml &&
    test -s p.out/gathered/both &&
    echo "{calculator: {command: \"true\"}, gather: {command: \"a {{ model_file }}\"}}" |
        refuses "did you mean '\''models_file'\''"
'

test_expect_success 'the workers wait for a gather that is longer than their patience' '
    sweep p 1 "echo {{ x }}" "gather: {command: sleep 4; touch a, produces: a}" \
        "workers: {silence: 1}" &&
    farm 3 p.yaml &&
    lacks err "rank" &&
    test -e p.out/gathered/a
'

test_done
