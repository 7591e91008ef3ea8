#!/bin/sh
test_description='no result is stale, and none is repeated'
. "$(dirname "$0")/lib.sh"

mkdir bin
program() { printf '#!/bin/sh\necho %s\n' "$2" >"$1" && chmod +x "$1"; }

test_expect_success 'an edited program is noticed, however the command comes to it' '
    while read -r calculator; do
        printf "%s\n" "model: {parameters: {f: {values: [mine]}}}" "calculator: {output: number, $calculator}" | project p &&
        for n in 1 2; do
            program bin/mine $n && HERE=$PWD WIDE=$PATH:$PWD/bin && export HERE &&
            case $calculator in *";"*) PATH=$WIDE taskfarm p.yaml ;; *) taskfarm p.yaml ;; esac && best p ".objective == $n" || return 1
        done
    done <<-EOF
	command: [mine], env: {PATH: "{{ project_dir }}/bin:$PATH"}
	command: [sh, "$PWD/bin/mine"]
	command: "tail -n 1 \"$PWD/bin/mine\" | cut -c 6-"
	command: "\"\$HERE/bin/mine\""
	command: ["./bin/{{ f }}"]
	command: "true; mine"
	command: "if true; then sh \"\${HERE}/bin/mine\"; fi"
	EOF
'

test_expect_success 'in a file of commands, an edited program repeats its own lines only' '
    program a 1 && printf "%s\n" ./a "echo >>\"\$MARKS/runs\"; echo 7" >list && project p <<-\EOF &&
	model: {mode: table, file: list, format: lines}
	calculator: {command: [sh, -c, "{{ line }}"], output: number}
	EOF
    taskfarm p.yaml && program a 2 && taskfarm p.yaml && holds p "map(.objective) == [2, 7]" && runs 1'

test_expect_success 'one more choice of program repeats no other' '
    for name in a b; do program $name ">>\"\$MARKS/runs\""; done &&
    printf "%s\n" "model: {mode: grid, parameters: {m: {values: [a]}}}" "calculator: {command: [\"./{{ m }}\"]}" | project p &&
    taskfarm p.yaml && taskfarm p.yaml --set "model.parameters.m.values=[a, b]" && runs 2'

test_expect_success 'a program that the tasks make is no input; a file after --log is one' '
    echo "cp b built && ./built" >list && project p <<-\EOF &&
	model: {mode: table, file: list, format: lines}
	calculator: {command: [sh, -c, "{{ line }}"]}
	EOF
    taskfarm p.yaml && taskfarm p.yaml && runs 1 &&
    sweep p 1 "echo true \$\$ >job.sh; sh job.sh" "  directory: project" && taskfarm p.yaml && taskfarm status p.yaml &&
    echo 1 >data && sweep p 1 "true --log data" "  directory: project" && taskfarm p.yaml && echo 2 >data && test_expect_code 3 taskfarm status p.yaml'

test_expect_success 'a listed directory may hold what the tasks write, and files of editors' '
    mkdir -p lib && sweep p 3 "cd \"\$TASKFARM_PROJECT_DIR/lib\"; echo \$\$ >cache; touch .a.swp" "  depends: [lib]" "  writes: [lib/cache]" &&
    taskfarm p.yaml && taskfarm status p.yaml'

test_expect_success 'a script or a listed directory that changes during a run ends the run' '
    mkdir -p deps && for settings in "  directory: project" "  files: [deps, m.sh]"; do
        echo 1 >deps/a && echo "echo \"#\" >>\"\$TASKFARM_PROJECT_DIR/\$1\"" >m.sh &&
        case $settings in *deps*) target=deps/a ;; *) target=m.sh ;; esac &&
        sweep p 3 "sh m.sh \"\$T\"" "$settings" "  env: {T: $target}" &&
        test_expect_code 1 farm 1 p.yaml && has err "changed during the run" && holds p "length == 1" || return 1
    done'

test_expect_success 'a file that the tasks write does not defeat a resume' '
    printf "#!/bin/sh\nfor file; do :; done; echo \$\$ >\"\$file\"\n" >sim && chmod +x sim &&
    for command in "echo \$\$ >made; cat made" "echo \$\$ | tee -a made" "./sim --output made"; do
        sweep p 4 "$command" "  directory: project" && farm 1 p.yaml --set limits.models=2 && farm 1 p.yaml &&
        has out "resuming after 2" && taskfarm status p.yaml || return 1
    done &&
    rm made && sweep p 4 "./sim made" "  directory: project" && farm 1 p.yaml --set limits.models=2 && has err "file made changed" &&
    farm 1 p.yaml --set "calculator.writes=[m*]" && has out "resuming after 2"'

test_expect_success 'tasks at once may not share an output file' '
    sweep p 2 "echo {{ x }} >o" "  directory: project" "  output: {file: o, format: number}" &&
    test_expect_code 2 farm 3 p.yaml && has err "put {{ id }} in its name" && farm 2 p.yaml'

listed() {
    project p <<'EOF'
prepare: {command: 'echo >>"$MARKS/runs"; cp "$MARKS/list" list', produces: [list]}
emitter: {from: list}
calculator: {command: '[ {{ emitter.v }} != 100 ] || [ -e "$MARKS/go" ] && echo {{ emitter.v }}', output: number}
EOF
}
entries() { for v; do echo "{\"name\": \"e$v\", \"vars\": {\"v\": $v}}"; done >"$MARKS/list"; }

test_expect_success 'an empty list is not remembered, and a resume does not make a list again' '
    listed && entries && test_expect_code 1 taskfarm p.yaml && entries 1 2 &&
    taskfarm p.yaml --retry-failed --set limits.tasks=1 && taskfarm p.yaml && best p ".objective == 3" && runs 2'

test_expect_success 'a stored task counts only for the calculation that it was' '
    listed && entries 1 2 100 && test_expect_code 1 taskfarm p.yaml && sqlite3 p.out/results.sqlite "DELETE FROM list_rows" &&
    entries 100 && touch "$MARKS/go" && taskfarm p.yaml --retry-failed && best p ".objective == 100" &&
    holds p "length == 1" --tasks && status p ".tasks.ok == 1"'

test_expect_success 'a search that is not reproducible resumes its half-done models' '
    project p <<-\EOF &&
	model: {mode: swarm, reproducible: false, population: 4, parameters: {x: {min: 0, max: 9}}}
	emitter: [{vars: {n: 0}}, {vars: {n: 1}}]
	calculator: {command: "echo {{ x }}; [ {{ id.model < 6 || emitter.n == 0 }} = 1 ] || [ -e \"$MARKS/go\" ] || sleep 1000", output: number}
	EOF
    launch 1 p.yaml -j 4 && await status p ".tasks.ok == 16" && taskfarm stop p.yaml --now && land 130 && touch "$MARKS/go" &&
    farm 1 p.yaml --set limits.models=12 && holds p "all(.objective == 2 * .parameters.x)" && status p ".counters.started == 24"'

test_expect_success 'what --fresh set aside stays aside, and so do the products of a deleted store' '
    sweep p 3 "echo \$V" "  output: number" && V=1 taskfarm p.yaml && V=2 taskfarm p.yaml --fresh --set limits.models=1 &&
    V=2 taskfarm p.yaml --set model.parameters.x.max=4 && holds p "all(.objective == 2)" --study 3 &&
    listed && entries 1 2 && taskfarm p.yaml --set limits.tasks=1 && rm p.out/results.sqlite && entries 5 &&
    taskfarm p.yaml && best p ".objective == 5"'

test_expect_success 'replicas that read their seed from the task follow model.seed' '
    printf "%s\n" "symmetry: {count: 2}" "calculator: {command: [jq, .seed], stdin: task, output: number}" | project p &&
    taskfarm p.yaml && taskfarm p.yaml --set model.seed=2 && test "$(models p ".[0].objective")" != "$(models p ".[0].objective" --study 2)"'

test_expect_success 'best.json is never that of another study' '
    taskfarm report p.yaml --study 1 && best p ".objective == $(models p ".[0].objective" --study 2)" &&
    launch 1 p.yaml --set "calculator.command=[sleep, 1000]" && await has out "study 3" && await test ! -e p.out/best.json &&
    taskfarm stop p.yaml --now && land 130'

test_done
