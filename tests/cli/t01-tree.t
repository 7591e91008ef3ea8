#!/bin/sh
test_description='the five levels, and every form of output'
. "$(dirname "$0")/lib.sh"

cat >calc <<'EOF'
#!/bin/sh
echo >>"$MARKS/runs"
awk -v a="$1" -v r="$2" -v atom="$3" '{ printf "%s %.17g\n", $1, sin(a * $1 + r) + atom + 2 }' "$4"
EOF
chmod +x calc
awk 'BEGIN { for (e = 1; e <= 12; e++) print e, 13 + e / 7 }' >one.ei
awk 'BEGIN { for (e = 2; e <= 8; e++) print e, 12 + cos(e) }' >two.ei

five() {
    project five <<'EOF'
model: {parameters: {a: 0.3, share: 0.25}}
scan:
  - {name: one, file: one.ei, window: {e: [2, 11]}, point_weight: e, scale: fit, rfactor: relative}
  - {name: two, file: two.ei, modulation: mean, weight: 2}
symmetry:
  - {name: A, weight: share, vars: {r: 0}}
  - {name: B, weight: 1 - share, vars: {r: 1}}
emitter: [{vars: {atom: 1}}, {vars: {atom: 2}, weight: 3}]
region: {axis: e, count: auto}
calculator: {command: [./calc, "{{ a }}", "{{ symmetry.r }}", "{{ emitter.atom }}", "{{ positions_file }}"]}
EOF
}

expected=$(awk 'function d(e, r) { return sin(0.3 * e + r) + 3 + 3 * (sin(0.3 * e + r) + 4) }
    function c(e) { return 0.25 * d(e, 0) + 0.75 * d(e, 1) }
    FILENAME == "one.ei" && $1 >= 2 && $1 <= 11 { cc += $1 * c($1) ^ 2; ce += $1 * c($1) * $2; ee += $1 * $2 ^ 2 }
    FILENAME == "two.ei" { m[$1] = $2; mm += $2 / 7; mc += c($1) / 7 }
    END { for (e in m) { x = c(e) / mc - 1; y = m[e] / mm - 1; up += (x - y) ^ 2; down += x * x + y * y }
          printf "%.17g", (1 - ce * ce / cc / ee + 2 * up / down) / 3 }' one.ei two.ei)

test_expect_success 'the objective is right, with the same bits on 1, 2 and 6 ranks and any cut' '
    five && farm 1 five.yaml && best five "(.objective - $expected | fabs) < 1e-13" && runs 8 &&
    outcomes five >first &&
    for n in 2 6; do five && farm $n five.yaml && outcomes five >next && test_cmp first next || return 1; done &&
    five && farm 3 five.yaml -j 8 && runs 24 && outcomes five >next && test_cmp first next'

test_expect_success 'new weights and another R-factor calculate nothing, even with other slots' '
    farm 2 five.yaml --set scan.two.weight=5 --set scan.one.rfactor=absolute && runs 24 && has out "study 2"'

test_expect_success 'curves list intensities and modulations' '
    holds five "length == 17 and .[0].e == 2 and .[10].measured_modulation != null and .[0].scale != 1" --curves best'

test_expect_success 'grid points are as written, and doubles arrive bit for bit' '
    project p <<-\EOF &&
	model: {mode: grid, parameters: {x: {min: 0, max: 0.3, step: 0.1}, m: {values: [a, b]}}, derived: {y: x + 0.2}}
	calculator: {command: [echo, "{{ y }}"], output: number}
	EOF
    farm 3 p.yaml && has p.out/models.csv "3,ok,0.30000000000000004,0.1,b," && has p.out/models.csv "7,ok,0.5,0.3,b,"'

test_expect_success 'the task is in a file and on standard input' '
    project p <<-\EOF &&
	model: {parameters: {x: 2}}
	scan: {axes: {t: [1, 2], p: {from: 0, to: 1, step: 1}}, vars: {v: 7}}
	calculator: {command: "cmp - \"$TASKFARM_TASK\" && jq \"{i: .positions.t, v: (.scan.v + .model.x + .attempt)}\" {{ task_file }}", stdin: task, output: json}
	EOF
    farm 2 p.yaml && best p ".objective == 10" && equal "$(models p "map(.calculated)" --curves 0)" "[1,1,2,2]"'

test_expect_success 'patterns take the last match, in Fortran forms, from a file' '
    sweep p 1 "printf \"E=1\\nE= -0.5D+02 F=0.5-104\\n\" >o" "  output: {file: o, values: {e: \"E= *([^ ]+)\", f: \"F=(.*)\"}}" &&
    taskfarm p.yaml && holds p ".[0].values == {e: -50, f: 0.5e-104}"'

test_expect_success 'slices break where the spacing changes' '
    project p <<-\EOF &&
	scan: {axes: {e: [1, 2, 3, 5, 7, 9]}}
	region: {count: 1}
	calculator: {command: "seq {{ region.e.first }} {{ region.e.step }} {{ region.e.last }}"}
	EOF
    taskfarm p.yaml && equal "$(models p "map(.calculated)" --curves 0)" "[1,2,3,5,7,9]" && holds p "length == 2" --tasks'

test_expect_success 'steps run once per node, lists come from them, and products are cleaned up' '
    project p <<-\EOF &&
	model: {mode: grid, parameters: {n: {values: [2, 3, 0]}}}
	symmetry: {count: 2}
	emitter: {from: list}
	prepare:
	  - {per: model, command: "echo >>\"$MARKS/runs\"; seq {{ n }} | jq -c \"{vars: {k: .}}\" >list", produces: [list]}
	  - {per: symmetry, command: "wc -l <list >count", produces: [count]}
	  - {per: task, command: "echo $(($(cat count) * {{ emitter.k }})) >answer", produces: [answer]}
	calculator: {command: [cat, answer], output: number}
	EOF
    test_expect_code 1 farm 3 p.yaml && equal "$(models p "map(.objective)")" "[6,18,null]" && runs 3 &&
    has err "emitter entries is empty" && test ! -e p.out/work &&
    test_expect_code 1 farm 3 p.yaml --set model.goal=maximize && runs 4'

test_expect_success 'scans have their own trees and calculators' '
    project p <<-\EOF &&
	scan:
	  - {name: a, emitter: {count: 3}, calculator: {command: echo 1, output: number}}
	  - {name: b, weight: 3, symmetry: [{emitter: {count: 2}}, {weight: 3}]}
	calculator: {command: echo 4, output: number}
	EOF
    farm 2 p.yaml && best p ".objective == (3 + 3 * 5) / 4"'

test_expect_success 'a failed task drops the rest of its model, and constraints skip' '
    sweep p 2 "echo >>\"\$MARKS/runs\"; echo why >&2; exit 3" "emitter: {count: 9}" &&
    test_expect_code 1 farm 2 p.yaml --set "model.constraints=[x < 2]" && runs 1 && has err "exited with status 3" && has err "| why"'

test_expect_success 'slots share out the GPUs, and cores set the threads' '
    sweep p 12 "mkdir \"\$MARKS/\$CUDA_VISIBLE_DEVICES\" && sleep 0.05 && rmdir \"\$MARKS/\$CUDA_VISIBLE_DEVICES\" && echo \$CUDA_VISIBLE_DEVICES\$OMP_NUM_THREADS" \
        "  output: number" "  cores: 2" "workers: {gpus: [0, 2, 3]}" &&
    (unset OMP_NUM_THREADS && export CUDA_VISIBLE_DEVICES=4,5,6,7 && farm 2 p.yaml) && equal "$(models p "map(.objective) | unique")" "[42,62,72]"'

if [ "$(nproc)" -gt 1 ]; then test_set_prereq CORES; fi

test_expect_success CORES 'a binding that is too narrow is pointed out' '
    sweep p 1 true "  cores: 2" && taskset -c "$(taskset -cp $$ | sed "s/.*[ ,-]//")" taskfarm p.yaml 2>err && has err "is bound to 1 of"'

test_expect_success 'files are copies, and an old output beside the project is not one' '
    echo 5 >data && echo 9 >result && sweep p 2 "cat data >result; echo 0 >data" "  output: {file: result, format: number}" &&
    taskfarm p.yaml && holds p "all(.objective == 5)" && equal "$(cat data)" 5 &&
    sweep p 1 "true result" "  output: {file: result, format: number}" "  directory: project" &&
    test_expect_code 1 farm 1 p.yaml && has err "from before"'

test_expect_success 'a task does not wait behind a long one while a slot is idle' '
    sweep p 400 "[ {{ x }} != 300 ] || until [ -e \"\$MARKS/go\" ]; do sleep 0.05; done" &&
    launch 3 p.yaml && await status p ".tasks.ok == 399" && touch "$MARKS/go" && land 0'

test_expect_success 'a region of a million points arrives whole, with and without the doorbell' '
    for bell in 1 0; do
        printf "%s\n" "scan: {axes: {e: {from: 1, to: 1000000, step: 1}}}" "calculator: {command: [cat, \"{{ positions_file }}\"]}" | project p &&
        (export TASKFARM_DOORBELL=$bell && farm 2 p.yaml) &&
        equal "$(taskfarm results p.yaml --curves 0 --format csv | awk -F, "NR > 1 && \$3 == NR - 1" | wc -l)" 1000000 || return 1
    done'

test_done
