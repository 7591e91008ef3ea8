#!/bin/sh
test_description='a result is stale once something that its calculation read has changed'
. "$(dirname "$0")/lib.sh"

if echo 'calculator: {command: [cat, /dev/null]}' >probe.yaml &&
    taskfarm check probe.yaml | grep -q "seen to read"; then
    test_set_prereq WATCH
fi
if [ "$(id -u)" = 0 ] && command -v setpriv >/dev/null; then test_set_prereq ROOT; fi

studies() { equal "$(sqlite3 p.out/results.sqlite "SELECT count(*) FROM studies")" "$1"; }

# follows CALCULATOR SETUP: SETUP, given $V, makes the calculator answer V. It is run for 1, 1, 2, 1.
follows() {
    # The test's directory has a space in its name.
    link=$(mktemp -u /tmp/taskfarm-test.XXXXXX) &&
        test_when_finished "rm -f $link" &&
        mkdir project outside &&
        ln -s "$PWD/outside" "$link" &&
        cd project &&
        echo "{version: 2, calculator: {output: number, $1}}" | sed "s|OUT|$link|g" >p.yaml || return 1
    for V in 1 1 2 1; do
        (eval "$2" && taskfarm p.yaml >>"$MARKS/said" </dev/null) &&
            best p ".objective == $V" || return 1
    done
    studies 2
}

library() { echo "int f(void) { return $V; }" | cc -shared -fPIC -xc - -o "$1"; }
linked() {
    [ -e sim ] || echo 'int f(void), printf(const char *, ...); int main(void) { return !printf("%d", f()); }' |
        cc -xc - -o sim "$@"
}

while IFS='	' read -r title calculator setup; do
    test_expect_success WATCH "an edit is noticed: $title" 'follows "$calculator" "$setup"'
done <<'EOF'
a sourced file	command: [./run]	echo '. "${0%/*}/more"' | executable run && echo "echo $V" >more
a shared library	command: [./sim]	library libf.so && linked -L. -lf -Wl,-rpath,"$PWD"
another library on LD_LIBRARY_PATH	command: [./sim]	mkdir -p $V && library $V/libf.so && linked -L$V -lf && export LD_LIBRARY_PATH="$PWD/$V"
a file of a static program	command: [./sim, OUT/d]	echo $V >../outside/d && { [ -e sim ] || echo '#include <stdio.h>@int main(int c, char **v) { return putchar(getc(fopen(v[c - 1], "r+"))) < 0; }' | tr @ '\n' | cc -static -xc - -o sim; }
another program first on the PATH	command: "true; mine"	mkdir -p $V && echo "echo $V" | executable $V/mine && PATH="$PWD/$V:$PATH"
a link that leads elsewhere	command: "cat OUT/d"	echo $V >../outside/$V && ln -sf $V ../outside/d
a link in the task's directory	command: "ln -s OUT/d l; cat l"	echo $V >../outside/d
a link that is removed again	command: "ln -s OUT/d l; cat l; rm l"	echo $V >../outside/$V && ln -sf $V ../outside/d
a file that gets a hard link	command: "cat OUT/d; ln OUT/d l; chmod u+r l"	echo $V >../outside/d
a file in a directory that was empty	command: "cat OUT/* || echo 1"	rm -f ../outside/d && { [ $V = 1 ] || echo 2 >../outside/d; }
the same program in another place	command: "true; mine"	mkdir -p $V && echo 'basename "${0%/*}"' | executable $V/mine && PATH="$PWD/$V:$PATH"
the search path of an interpreter	command: "perl -Mpart -e 1"	mkdir -p $V && echo "print $V" >$V/part.pm && export PERL5LIB="$PWD/$V"
the same size and time	command: "cat OUT/d"	echo $V >../outside/d && touch -d 2020-01-01 ../outside/d
a file more for a glob	command: "cat OUT/*.d OUT/*.e >all; wc -l <all"	: >../outside/a.e && echo >../outside/a.d && rm -f ../outside/b.d && { [ $V = 1 ] || echo >../outside/b.d; }
a file that was missing	command: "cat OUT/d || echo 1"	rm -f ../outside/d && { [ $V = 1 ] || echo 2 >../outside/d; }
a file that is now copied	command: "cat d || echo 1"	rm -f d && { [ $V = 1 ] || echo 2 >d; }
a variable of the command	command: "echo $LEVEL"	export LEVEL=$V
a variable that was not set	command: [./run]	echo 'echo ${LEVEL:-1}' | executable run && unset LEVEL && { [ $V = 1 ] || export LEVEL=2; }
a variable of a script outside	command: "awk -f OUT/a"	echo 'BEGIN { print ENVIRON["LEVEL"] }' >../outside/a && export LEVEL=$V
EOF

test_expect_success WATCH 'an edit is noticed in the source of a program that make finds up to date' '
    echo "echo 1" >sim.sh && make -s sim &&
    echo "calculator: {output: number, command: make -s sim; ./sim, directory: project}" >p.yaml &&
    taskfarm p.yaml &&
    echo "echo 2" >sim.sh && touch -d 2020-01-01 sim &&
    taskfarm p.yaml &&
    best p ".objective == 2"
'

test_expect_success WATCH,PYTHON3 'an edit is noticed in a module of which Python reads only the bytecode' '
    follows "command: [python3, -S, \"{{ project_dir }}/main.py\"]" "
        echo \"import part; print(part.v)\" >main.py &&
        echo \"v = \$V # \$(seq -s . \$V)\" >part.py &&
        python3 -S -m compileall -q part.py &&
        echo >new.\$\$.\$V.py" &&
    has "$MARKS/said" "(file part.py"
'

test_expect_success WATCH 'a step'"'"'s input makes the step and its tasks stale, and only those' '
    echo 1 >of-step && echo 1 >of-task &&
    project p <<-\EOF &&
	model: {mode: grid, parameters: {x: {values: [1, 2]}}}
	prepare:
	  - per: study
	    command: echo >>"$MARKS/runs"; cat "$TASKFARM_PROJECT_DIR"/of-s* >a
	    produces: [a]
	calculator:
	  command: echo $(( {{ x }} * $(cat a) * $(cat "$TASKFARM_PROJECT_DIR"/of-t*) ))
	  output: number
	EOF
    taskfarm p.yaml &&
    echo 10 >of-task &&
    taskfarm p.yaml &&
    holds p "map(.objective) == [10, 20]" &&
    runs 1 &&
    echo 3 >of-step &&
    farm 3 p.yaml &&
    holds p "map(.objective) == [30, 60]" &&
    runs 2
'

test_expect_success WATCH,PYTHON3 'beside a Python script, a new file counts if a glob finds it or it hides a module' '
    mkdir lib && echo "v = 1" >lib/part.py && echo 1 >a.dat && echo 1 >a.csv &&
    cat >main.py <<-\EOF &&
	import glob, part
	print(part.v * sum(int(open(f).read()) for f in glob.glob("*.dat") + ["a.csv"]))
	EOF
    project p <<-\EOF &&
	calculator: {command: [python3, -SB, main.py], directory: project, env: {PYTHONPATH: lib}, output: number}
	EOF
    taskfarm p.yaml &&
    touch b.csv plot.py &&
    taskfarm status p.yaml &&
    echo 5 >b.dat &&
    taskfarm p.yaml &&
    best p ".objective == 7" &&
    echo "v = 10" >part.py &&
    taskfarm p.yaml &&
    best p ".objective == 70" &&
    taskfarm check p.yaml >out &&
    has out "seen to be read so far: a.csv, a.dat, b.dat, main.py, part.py"
'

test_expect_success WATCH 'what one task has cached for the others is as stale as its source' '
    echo 1 >k.in &&
    sweep p 3 "[ k.bin -nt k.in ] || cp k.in k.bin; echo \$(( {{ x }} * \$(cat sub/../k.bin) ))" "  directory: project" "  output: number" &&
    mkdir sub &&
    touch -d "1 hour ago" k.in &&
    taskfarm p.yaml &&
    echo 10 >k.in &&
    touch -d "2 hours ago" k.bin &&
    taskfarm p.yaml &&
    holds p "map(.objective) == [10, 20, 30]"
'

test_expect_success WATCH 'a copy whose script has the path of the original follows the original' '
    mkdir first && echo 1 >first/k &&
    echo "cat \"$PWD/first/k\"" | executable first/run &&
    echo "calculator: {command: [./run], output: number}" >first/p.yaml &&
    taskfarm first/p.yaml &&
    cp -a first second &&
    echo 5 >first/k &&
    taskfarm second/p.yaml &&
    best second/p ".objective == 5"
'

test_expect_success WATCH 'a long task among quick ones depends on what it alone may have read' '
    echo 1 >d1 &&
    sweep p 120 "v=0; [ {{ x }} != 115 ] || { sleep 0.6; read -r v <\"\$TASKFARM_PROJECT_DIR/d{{ x > 0 }}\"; }; echo \$v" "  output: number" &&
    taskfarm p.yaml &&
    echo 2 >d1 &&
    taskfarm p.yaml &&
    holds p ".[114].objective == 2"
'

# A sweep of 300 quick tasks that count their runs. The task x reads the file that PATH gives.
quick_sweep() {
    sweep p 300 "echo >>\"\$MARKS/runs\"; read -r v <\"\$TASKFARM_PROJECT_DIR/$1\"; echo \$((v + {{ x }}))" "  output: number"
}

test_expect_success WATCH 'of quick tasks that each read their own file, one runs again' '
    mkdir data &&
    for x in $(seq 300); do echo 0 >data/$x || return 1; done &&
    quick_sweep "data/{{ x }}" &&
    farm 3 p.yaml &&
    echo 1000 >data/277 &&
    farm 3 p.yaml &&
    holds p ".[276].objective == 1277" &&
    runs 301
'

test_expect_success WATCH 'quick tasks that were not watched are stale too, also once they are reused' '
    echo 0 >d1 &&
    quick_sweep "d{{ x > 0 }}" &&
    farm 3 p.yaml &&
    test "$(sqlite3 p.out/results.sqlite "SELECT count(DISTINCT reads) FROM task_rows")" -ge 2 &&
    farm 3 p.yaml --set model.objective=value*1 &&
    runs 300 &&
    echo 1000 >d1 &&
    farm 3 p.yaml --set model.objective=value*1 &&
    holds p "length == 300 and all(.objective > 1000)" --set model.objective=value*1
'

test_expect_success WATCH 'what tasks write, new files beside them and the variables of a job do not count' '
    echo old >log &&
    sweep p 4 "cat log >/dev/null; echo \$SLURM_JOB_ID {{ x }} >>log; t=\$(mktemp); cat \$t; rm \$t; ls >/dev/null" "  directory: project" &&
    SLURM_JOB_ID=1 farm 1 p.yaml --set limits.models=2 --set limits.time=1h &&
    echo more >>log &&
    echo new >notes.txt &&
    farm 1 p.yaml &&
    has out "resuming after 2" &&
    test_must_be_empty err
'

test_expect_success WATCH 'ignore continues the study, and brings back what was set aside' '
    mkdir lib && echo 1 >lib/README && echo 1 >notes && echo "cat \"\$TASKFARM_PROJECT_DIR\"/note?" >script &&
    sweep p 3 "echo \$WHO >>\"\$MARKS/runs\"; sh script; echo {{ x }}" "  depends: [lib]" &&
    WHO=a taskfarm p.yaml &&
    echo 2 >lib/README && echo 2 >lib/NEWS && echo 2 >notes && echo "# a remark" >>script &&
    WHO=b taskfarm p.yaml --set limits.models=1 >out &&
    has out "(file lib/NEWS, file lib/README, file notes, file script, ...; list under" &&
    runs 4 &&
    WHO=c taskfarm p.yaml --set "calculator.ignore=[\"lib/*\", notes, script, \$WHO]" >out &&
    has out "study 2" &&
    runs 4 &&
    WHO=c taskfarm p.yaml &&
    runs 7
'

test_expect_success WATCH 'a file that changes during a run ends it, and no result of the mixture stays' '
    echo 1 >d1 &&
    sweep p 4 "read -r v <\"\$TASKFARM_PROJECT_DIR/d{{ x > 0 }}\"; $(gated 1) >/dev/null; echo \$v" "  output: number" &&
    launch 1 p.yaml &&
    await runs 2 &&
    echo 2 >d1 &&
    open_gate &&
    land 1 &&
    has err "d1 changed during the run" &&
    taskfarm p.yaml &&
    holds p "map(.objective) == [2, 2, 2, 2]"
'

test_expect_success WATCH 'failed tasks run again once the file that they lacked is there' '
    sweep p 2 "cat \"\$TASKFARM_PROJECT_DIR/d{{ x }}\"" "  output: number" &&
    echo 1 >d1 &&
    test_expect_code 1 taskfarm p.yaml &&
    echo 2 >d2 &&
    taskfarm p.yaml &&
    status p ".tasks.reused == 1 and .tasks.ok == 2"
'

# ---- The seed and the map

test_expect_success 'a program that is shown all of its task follows model.seed' '
    project p <<-\EOF &&
	calculator: {command: [jq, .seed], stdin: task, output: number}
	EOF
    taskfarm p.yaml &&
    first=$(models p ".[0].objective") &&
    taskfarm p.yaml --set model.seed=2 &&
    best p ".objective != $first"
'

test_expect_success WATCH 'tasks that take their seed in a file of their own are not one calculation' '
    echo "echo \$TASKFARM_SEED" >inner &&
    echo ". \"\${0%/*}/inner\"" | executable run &&
    project p <<-\EOF &&
	version: 2
	model: {mode: grid, objective: value + 0 * k, parameters: {k: {min: 1, max: 5, step: 1}}}
	calculator: {command: [./run], output: number}
	EOF
    farm 3 p.yaml &&
    holds p "map(.objective) | unique | length == 5"
'

test_expect_success 'a task that has read the map is reused only while the map is as the project gave it' '
    sweep p 2 "echo >>\"\$MARKS/runs\"; echo \$(( {{ x }} * \$(taskfarm state get k) ))" "  output: number" "state: {k: 10}" &&
    taskfarm p.yaml &&
    taskfarm p.yaml --set model.parameters.x.max=3 &&
    runs 3 &&
    taskfarm p.yaml --set state.k=50 &&
    holds p "map(.objective) == [50, 100]" --set state.k=50
'

test_expect_success 'one that has read what the run had done holds for its model alone' '
    sweep p 3 "taskfarm state incr n {{ x > 0 }}" "  output: number" &&
    taskfarm p.yaml &&
    holds p "map(.objective) == [1, 2, 3]" &&
    taskfarm p.yaml --set model.parameters.x.min=3 &&
    best p ".objective == 1"
'

# ---- Where watching is in the way, or impossible

# compile NAME: from standard input, with the usual headers.
compile() {
    { printf '#include <%s.h>\n' errno linux/filter linux/seccomp signal stdio sys/prctl sys/syscall sys/time unistd && cat; } |
        cc -xc - -o "$1"
}

test_expect_success 'on a kernel that cannot watch, it says so once, and any file of the project counts' '
    compile old-kernel <<-\EOF &&
	int main(int count, char **words) {
	    struct sock_filter code[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
	                                 BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_seccomp, 0, 1),
	                                 BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
	                                 BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, code});
	    return execvp(words[count > 1], words + 1);
	}
	EOF
    mkdir -p project/lib && echo 1 >project/lib/d &&
    sweep project/p 3 "echo >>\"\$MARKS/runs\"; echo \$(( {{ x }} * \$(cat \"\$TASKFARM_PROJECT_DIR\"/l*/d) ))" "  output: number" &&
    ./old-kernel taskfarm project/p.yaml -j 2 2>err &&
    equal "$(grep -c "cannot watch" err)" 1 &&
    ./old-kernel taskfarm project/p.yaml --set model.parameters.x.max=4 &&
    runs 4 &&
    echo 5 >project/lib/d &&
    ./old-kernel taskfarm project/p.yaml >out &&
    has out "file lib/d" &&
    holds project/p "map(.objective) == [5, 10, 15]"
'

test_expect_success WATCH 'a program that a timer interrupts opens all its files' '
    compile ticking <<-\EOF &&
	static void tick(int number) { (void)number; }
	int main(void) {
	    sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, NULL);
	    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
	    int failures = 0;
	    for (int i = 0; i < 20000; i++) {
	        FILE *file = fopen("/dev/null", "r");
	        failures += !file || fclose(file);
	    }
	    return printf("%d\n", failures) < 0;
	}
	EOF
    sweep p 2 "./ticking {{ x }}" "  output: number" &&
    farm 1 p.yaml &&
    holds p "map(.objective) == [0, 0]" &&
    has err "signals interrupt"
'

test_expect_success WATCH 'one whose timer never strikes is watched, and runs once' '
    compile patient <<-\EOF &&
	static void tick(int number) { (void)number; }
	int main(void) {
	    sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, NULL);
	    return setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {1000, 0}}, NULL);
	}
	EOF
    sweep p 1 "echo {{ x }} >>\"\$MARKS/runs\"; ./patient" &&
    farm 1 p.yaml &&
    runs 1 &&
    lacks err watch
'

test_expect_success WATCH 'a task may run taskfarm itself' '
    sweep inner 1 "echo 7 {{ x }} | cut -c 1" "  output: number" &&
    sweep p 1 "taskfarm inner.yaml -q -o o{{ x }} && jq .objective o{{ x }}/best.json" "  output: number" &&
    taskfarm p.yaml &&
    best p ".objective == 7"
'

# An MPI in the home directory of root is closed to other users.
if ! ldd "$builddir/taskfarm" | grep -q "=> $(getent passwd 0 | cut -d: -f6)/"; then test_set_prereq OPEN_LIBRARIES; fi

test_expect_success WATCH,ROOT,OPEN_LIBRARIES 'a setuid program keeps its privileges' '
    home=$(mktemp -d /tmp/taskfarm-test.XXXXXX) &&
    test_when_finished "rm -rf $home" &&
    cp "$builddir/taskfarm" "$(command -v id)" "$home" &&
    sweep "$home/p" 2 "$home/id -u # {{ x }}" "  output: number" &&
    chown 65534 "$home" &&
    chown 65533 "$home/id" &&
    chmod 4755 "$home/id" &&
    as_nobody() { (cd "$home" && TMPDIR=$home HOME=$home setpriv --reuid 65534 --regid 65534 --clear-groups "$@"); } &&
    as_nobody ./taskfarm p.yaml 2>err &&
    holds "$home/p" "map(.objective) == [$(as_nobody ./id -u), $(as_nobody ./id -u)]"
'

test_done
