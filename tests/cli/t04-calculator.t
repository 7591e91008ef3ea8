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

test_expect_success 'a program under a shell gets its time to end' '
    printf "%s\n" "#!/bin/sh" "trap \"sleep 0.2; touch \\\"\$MARKS/saved\\\"; exit\" TERM" "touch \"\$MARKS/ready\"; sleep 1000" >saver && chmod +x saver &&
    sweep p 1 "./saver; true" && launch 1 p.yaml && await test -e "$MARKS/ready" && taskfarm stop p.yaml --now && land 130 && test -e "$MARKS/saved"'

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
    fails "echo e; echo 1; echo 2" "should be column 2" "scan: {axes: {e: [1, 2]}}" &&
    fails true "was not written" "  output: {file: o, format: number}"'

# reads OUTPUT PATTERN RESULT: the value, or else a part of the error.
reads() {
    # shellcheck disable=SC2059 # OUTPUT has escapes
    printf "$1\n" >said && printf '%s\n' "calculator: {command: [cat, said], output: {values: {e: '$2'}}}" | project p &&
        case $3 in *" "*) test_expect_code 1 taskfarm p.yaml -q 2>err && has err "$3" ;; *) taskfarm p.yaml -q && best p ".objective == $3" ;; esac
}

test_expect_success 'a pattern takes a whole number, and a breakdown is its last match' '
    reads "E = 12.75" "E.*([0-9.]+)" "only 5 from the number 12.75" && reads "E = -1.5" "E[^0-9]*([0-9.]+)" "number -1.5" &&
    reads "E = 1.5e-3 eV" "E = ([0-9.]+).*eV" "number 1.5e-3" && reads "E = -12.75" "E = .?([0-9.]+)" "number -12.75" &&
    reads "E = 1,5" "E = ([0-9.]+)" "number 1,5" && reads "E = 2e-30" "E.*([0-9])" "number 2e-30" &&
    reads "run-7" "run[^0-9]*([0-9]+)" 7 && reads "took....12." "took[.]*([0-9]+)" 12 && reads "3.5eV" "([0-9.]+)" 3.5 &&
    reads "T: 1.5-300 K" "T: ([0-9.]+)" 1.5 && reads "10-20 done" "([0-9]+) done" 20 && reads "iter.12" "iter[^0-9]*([0-9]+)" 12 &&
    reads "E ----0.25" "E -*([0-9.]+)" 0.25 && reads "E = 1.5,2.5" "E = ([0-9.]+)" 1.5 && reads "\\357\\273\\277\\342\\210\\2221.5" "^([-0-9.]+)" -1.5 &&
    reads "E = 1.5\\nE = NaN" "E = ([-0-9.]+)" "not a finite" && reads "E = 1.5\\nE =*****" "E = *([0-9.]+)" "overflowed Fortran" &&
    reads "E = 1.5\\nF = NaN, info\\n*****" "E = ([0-9.]+)" 1.5'

test_expect_success 'a header places the columns of the usual output, and must agree with a list' '
    sweep p 1 "echo i phase e; echo 50 0.1 1; echo 60 0.2 2" "scan: {axes: {e: [1, 2]}}" && taskfarm p.yaml &&
    holds p "map(.calculated) == [50, 60]" --curves 0 &&
    test_expect_code 1 farm 1 p.yaml --set "calculator.output.columns=[e, i]" && has err "the header has it in column 3" &&
    sweep p 1 "echo 1,5" "  output: {format: number, decimal: comma}" && taskfarm p.yaml && best p ".objective == 1.5"'

test_expect_success 'rounded positions stay the positions, however they are cut' '
    sweep p 1 "awk \"{ printf \\\"%.1f %s\\\\n\\\", \\\$1, \\\$1 }\" {{ positions_file }}" "scan: {axes: {e: [1.02, 1.08, 1.23, 1.27]}}" "region: {size: 2}" &&
    taskfarm p.yaml && holds p "all(.calculated == .e)" --curves 0'

test_expect_success 'values in a command tell a grid from rounded positions; its plain words do not' '
    printf "1.0 10\n1.1 20\n1.2 30\n1.3 40\n" >rows &&
    sweep p 1 "cat rows; true region.inp" "scan: {axes: {e: [1.02, 1.08, 1.23, 1.27]}}" &&
    taskfarm p.yaml && holds p "map(.calculated) == [10, 20, 30, 40]" --curves 0 &&
    sweep p 1 "cat rows; true {{ region.e.first }} positions_file" "scan: {axes: {e: [1.02, 1.08, 1.23, 1.27]}}" &&
    taskfarm p.yaml && holds p "map(.calculated | round) == [12, 18, 33, 37]" --curves 0'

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

test_expect_success 'a persistent calculator keeps each file under its own task' '
    printf "%s\n" "#!/bin/sh" "while read -r _; do touch \$((n += 1)).dat; sleep 0.1; echo {}; done" >filer && chmod +x filer &&
    sweep p 3 ./filer "  persistent: true" "keep: {files: {a: {match: [\"*.dat\"]}}}" && taskfarm p.yaml &&
    equal "$(cd p.out/files/1 && echo *)" "p_0_0_0_0_0.1.dat p_1_0_0_0_0.2.dat p_2_0_0_0_0.3.dat"'

test_done
