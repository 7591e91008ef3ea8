#!/bin/sh
test_description='calculators that misbehave'
. "$(dirname "$0")/lib.sh"

# fails COMMAND TEXT [YAML]...
fails() {
    command=$1 text=$2
    shift 2
    sweep p 1 "$command" "$@" && test_expect_code 1 farm 1 p.yaml && has err "$text" && test ! -e p.out/best.json
}

test_expect_success 'a timeout ends the whole tree, even if it ignores TERM' '
    fails "trap \"\" TERM; setsid sleep 1000 & (env -i TEST_TREE=\$TEST_TREE setsid sleep 1000 &); sleep 1000" "timed out" "  timeout: 0.3" && no_survivors'

test_expect_success 'a stall is told from work' '
    fails "sleep 1000" stalled "  stall: 0.4" &&
    sweep p 1 "timeout 3 sh -c \"while :; do :; done\"; true" "  stall: 1.5" && taskfarm p.yaml'

test_expect_success 'a background child holds neither the task nor its life' '
    sweep p 2 "[ {{ x }} = 2 ] || { setsid sleep 1000 & exit; }; echo >>\"\$MARKS/runs\"; until [ -e \"\$MARKS/go\" ]; do :; done" &&
    launch 2 p.yaml && await lines "$MARKS/runs" 1 &&
    only_ranks() { for pid in $(survivors); do grep -q taskfarm /proc/$pid/comm || return 1; done; } &&
    await only_ranks && touch "$MARKS/go" && land 0'

test_expect_success 'a retry is elsewhere, in an empty directory, and knows the last error' '
    sweep p 1 "[ -z \"\$(ls)\" ] || exit 9; touch junk; echo \$TASKFARM_RANK >>\"\$MARKS/runs\"; [ \"\$TASKFARM_LAST_ERROR\" = \"exited with status 1\" ] && echo \$TASKFARM_ATTEMPT" "  retries: 1" "  output: number" &&
    farm 3 p.yaml && best p ".objective == 2" && equal "$(sort -u "$MARKS/runs" | wc -l)" 2'

test_expect_success 'bad output fails with the reason' '
    fails "echo NaN" "not a finite number" "  output: number" && fails "echo \"*****\"" "overflowed Fortran" "  output: number" &&
    fails "echo 1e999" "not a finite" "  output: number" && fails "echo {\\\"a\\\": 1" "cut short" "  output: json" &&
    fails "echo {\\\"error\\\": \\\"diverged\\\"}" diverged "  output: json" &&
    fails "echo 1 5; echo 2 5" "does not cover e = 3" "scan: {axes: {e: [1, 2, 3]}}" &&
    fails "echo 1 5; echo 2 5; printf 3" "this row has 1 cell" "scan: {axes: {e: [1, 2, 3]}}" &&
    fails true "was not written" "  output: {file: o, format: number}"'

test_expect_success 'a pattern that takes only part of a number fails' '
    fails "echo E = 12.75" "only 5 from the number 12.75" "  output: {values: {e: \"E.*([0-9.]+)\"}}" &&
    fails "echo E = -1.5" "only 1.5 from the number -1.5" "  output: {values: {e: \"E[^0-9]*([0-9.]+)\"}}" &&
    fails "echo E = 1.5e-3" "only 1.5 from the number 1.5e-3" "  output: {values: {e: \"E = ([0-9.]+)\"}}" &&
    sweep p 1 "echo run-7 took....12. 3.5eV" "  output: {values: {a: \"run[^0-9]*([0-9]+)\", b: \"took[.]*([0-9]+)\", c: \" ([0-9.]+)\"}}" &&
    taskfarm p.yaml && holds p ".[0].values == {a: 7, b: 12, c: 3.5}"'

test_expect_success 'could not start is told from failed; other codes can be successes' '
    echo "#!/no/such" >sim && chmod +x sim && echo "calculator: {command: [./sim]}" | project p &&
    test_expect_code 1 farm 1 p.yaml && has err "could not start ./sim" && sweep p 1 "exit 4" "  success: [4]" && taskfarm p.yaml'

test_expect_success 'gigabytes of output cost little memory' '
    sweep p 1 "head -c 1G /dev/zero >&2 & head -c 1G /dev/zero; wait; echo; awk \"/VmHWM/ { print \\\$2 }\" /proc/\$PPID/status" "  output: number" &&
    farm 2 p.yaml && best p ".objective < 300000"'

# Signals 32 and 33 belong to the C library, which lets no program reset them.
test_expect_success 'children get clean signals, descriptors and environment' '
    echo "calculator: {command: [grep, -E, \"^Sig(Blk|Ign)\", /proc/self/status]}" | project p && farm 2 p.yaml &&
    equal "$(taskfarm log p.yaml 0 | grep -cE "Sig.*0{16}|SigIgn.*0{7}[01]80{7}")" 2 &&
    echo "calculator: {command: [ls, -m, /proc/self/fd]}" | project p && farm 2 p.yaml && taskfarm log p.yaml 0_0_0_0_0 | grep -x "0, 1, 2, 3"'

test_expect_success 'an MPI-linked calculator and a nested mpiexec work' '
    echo "calculator: {command: [\"true\"]}" >inner.yaml &&
    sweep p 2 "taskfarm inner.yaml -o one && $MPIEXEC -n 2 taskfarm inner.yaml -o two" && farm 3 p.yaml'

test_expect_success 'keep has all, best and failed files, and a bounded number of failed directories' '
    sweep p 8 "touch a.all b.best c.bad d; echo \$((9 - {{ x }})); [ {{ x }} -gt 3 ]" "  output: number" \
        "keep: {best: 2, failed: 2, files: {a: {match: [\"*.all\"]}, b: {match: [\"*.best\", stdout], for: best}, c: {match: [\"*.bad\"], for: failed}}}" &&
    test_expect_code 1 farm 3 p.yaml && ls p.out/files/1 >kept && equal "$(grep -c all kept) $(grep -c bad kept) $(wc -l <kept)" "8 3 15" &&
    has kept p_6_0_0_0_0.b.best && equal "$(cat p.out/files/1/p_7_0_0_0_0.stdout)" 1 && equal "$(find p.out/failed -name d | wc -l)" 2'

test_expect_success 'many good tasks leave no more files than few' '
    sweep p 100 "echo >junk" && farm 3 p.yaml && find p.out tmp -name "taskfarm.*.*" -o -path "p.out/*" | sort >few &&
    sweep p 10000 "echo >junk" && farm 3 p.yaml && find p.out tmp -name "taskfarm.*.*" -o -path "p.out/*" | sort >many && test_cmp few many'

cat >serve <<'EOF'
#!/bin/sh
echo >>"$MARKS/runs"
while read -r task; do
    echo chatter
    case $task in *'"x":3}'*) exit 5 ;; *'"x":5}'*) sleep 1000 ;; esac
    echo '{"v": 1}'
done
touch "$MARKS/ended"
EOF
chmod +x serve

test_expect_success 'a persistent calculator is restarted only by a crash or a timeout' '
    sweep p 9 ./serve "  persistent: true" "  timeout: 2" && test_expect_code 1 farm 2 p.yaml && runs 3 && test -e "$MARKS/ended" &&
    equal "$(models p "map(.objective)")" "[1,1,null,1,null,1,1,1,1]" && taskfarm log p.yaml 0 | grep chatter'

test_expect_success 'what a persistent calculator says between tasks answers none' '
    printf "%s\n" "#!/bin/sh" "while read -r _; do echo {\\\"v\\\": 1}; sleep 0.1; echo {\\\"v\\\": 2}; touch \"\$MARKS/said\"; done" >chatty && chmod +x chatty &&
    sweep p 2 ./chatty "  persistent: true" "scan: [{}, {calculator: {command: \"until rm \\\"\$MARKS/said\\\"; do sleep 0.05; done\"}}]" &&
    farm 1 p.yaml && holds p "map(.values.v) == [1, 1]"'

test_done
