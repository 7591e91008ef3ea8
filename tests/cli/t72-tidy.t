#!/bin/sh
test_description='the daily commands lose nothing of the user, and change none of their texts'
. "$(dirname "$0")/lib.sh"

files() { (cd "$1" && find . -type f ! -name '.*' | sort | xargs); }

gathering() {
    sweep p 2 'echo {{ x }}; [ ! -e "$MARKS/broken" ]' "  output: number" "gather:" \
        "  command: sh {{ project_dir }}/plot {{ project_dir }} {{ output_dir }}" \
        "  produces: [table, figures]" &&
        echo red >style &&
        cat >plot <<'EOF'
echo >>"$MARKS/runs"
[ ! -e "$MARKS/fail" ] || exit 4
ls "$2" && cat "$2/status.json" >/dev/null
mkdir figures
echo "$PLOT_TITLE" >"figures/$(cat "$1/style")"
wc -l <"$2/models.csv" >table
EOF
}

test_expect_success 'gather runs again after a change to what it really reads, and only then' '
    gathering &&
    taskfarm p.yaml && taskfarm p.yaml && echo >unread && taskfarm p.yaml && runs 1 &&
    echo blue >style && taskfarm p.yaml && runs 2 &&
    equal "$(files p.out/gathered)" "./figures/blue ./table" &&
    PLOT_TITLE=new taskfarm p.yaml && runs 3 &&
    equal "$(cat p.out/gathered/figures/blue)" new
'

test_expect_success 'gather keeps its last products until it has new ones, and edited ones for good' '
    gathering &&
    taskfarm p.yaml &&
    echo 9 >p.out/gathered/table && echo mine >p.out/gathered/figures/notes &&
    touch "$MARKS/fail" &&
    test_expect_code 1 taskfarm p.yaml --set model.parameters.x.max=3 &&
    equal "$(cat p.out/gathered/table)" 9 && test -e p.out/gathered/figures/red &&
    rm "$MARKS/fail" &&
    taskfarm p.yaml --set model.parameters.x.max=3 2>err && has err "kept as table.edited" &&
    equal "$(cd p.out/gathered && cat table table.edited figures/notes | xargs)" "4 9 mine" &&
    touch "$MARKS/broken" && runs 3 &&
    test_expect_code 1 taskfarm p.yaml --fresh && runs 3 &&
    equal "$(cat p.out/gathered/table)" 4
'

test_expect_success 'a run says when the gathered products are edited, or of other results' '
    gathering &&
    taskfarm p.yaml >out 2>&1 && lacks out "still that of" &&
    : >p.out/gathered/table &&
    taskfarm p.yaml >out 2>&1 && has out "table is not as gather left it" && runs 1 &&
    sed "/^gather:/,\$d" p.yaml >q && mv q p.yaml &&
    taskfarm p.yaml --set model.parameters.x.max=3 >out 2>&1 && has out "still that of study 1" &&
    rm -r p.out/gathered/[ft]* &&
    taskfarm p.yaml --set model.parameters.x.max=3 >out 2>&1 && lacks out "still that of"
'

for tail in "cat tmp.in" "cat tmp.in; sleep .2; rm -f tmp.in"; do
    test_expect_success "tasks that pass their values through one file leave no result to reuse: $tail" '
        line="echo {{ x }} >tmp.in; sleep .5; $tail" &&
        test_expect_code 1 taskfarm sweep -j 2 x=1,2 -- "$line" 2>err &&
        has err "two tasks wrote and read tmp.in at the same time" &&
        taskfarm sweep -j 1 x=1,2 -- "$line" &&
        holds sweep "map(.values.output) == [\"1\", \"2\"]"
    '
done

test_expect_success 'tasks may share a file that they add to, or that is listed' '
    taskfarm sweep -j 2 x=1,2 -- "echo >>log; echo {{ x }} >{{ id }}; sleep .3; cat log {{ id }}" &&
    sweep p 2 "cd {{ project_dir }}; echo 1 >cache; sleep .3; cat cache" "  output: number" \
        "  writes: cache" &&
    taskfarm p.yaml -j 2
'

test_expect_success 'a sweep passes any character on, and its CSV has the texts as they are' '
    word=$(printf "a\302\205b\342\200\250\177\357\273\277\"\\\\\t") &&
    taskfarm sweep "x=$word" -- sh -c "printf %s \"\$0\$1\" >got" "{{ x }}" "$word" >out &&
    equal "$(cat got)" "$word$word" &&
    lacks out best &&
    taskfarm sweep x=-O2,--fast --format csv -- echo -1.5 "{{ x }}" >csv &&
    has csv ",-O2,-1.5 -O2," && lacks csv "'\''"
'

test_expect_success 'a glob matches no project file and no output directory' '
    mkdir here here/in && cd here && echo 1 >a && echo 22 >in/b &&
    taskfarm sweep --name other x=1 -- true &&
    for run in 1 2; do taskfarm sweep "f=*,*/,*/*" -- echo "{{ f }}" || return 1; done &&
    holds sweep "map(.parameters.f) == [\"a\", \"in\", \"in/b\"]" &&
    status sweep ".study == 1" &&
    taskfarm sweep "f=other.out/*.csv" -- echo "{{ f }}"
'

test_expect_success 'a sweep knows files by their use, and names the habits of other programs' '
    touch a.in b.in && taskfarm sweep f=a.in,b.in -- echo "{{ f.stem }}" &&
    holds sweep "map(.values.output) == [\"a\", \"b\"]" &&
    test_expect_code 2 taskfarm sweep f="*.in" -- wc {} 2>err && has err "{{ f }}" &&
    test_expect_code 2 taskfarm sweep x=1:3 -- "echo \$x" 2>err && has err "{{ x }}" &&
    test_expect_code 1 taskfarm sweep x=1,2 --value "e=E (.*)" -- echo "{{ x }}" 2>err &&
    has err --file && has err "taskfarm log sweep.yaml 0"
'

test_expect_success 'a sweep explains the slips of the command line' '
    test_expect_code 2 taskfarm sweep x=1,2 -- echo {{ x }} 2>err && has err "put quotes around" &&
    test_expect_code 2 taskfarm sweep x=1:2:10 -- echo "{{ x }}" 2>err && has err FIRST:LAST:STEP &&
    taskfarm sweep x=0.1:0.3:0.2 -- echo "{{ x }}" "|" wc 2>err && has err "the whole command" &&
    taskfarm sweep x=1,2 -- "nosuch {{ x }} | wc -l" 2>err && has err "nosuch: not found"
'

test_expect_success 'a sweep of one model has no best, and a best model that gave up is marked' '
    sweep p 1 "echo {{ x }}; exit 7" "  output: number" "  gave_up: 7" &&
    taskfarm p.yaml >out && lacks out best &&
    taskfarm p.yaml --set model.goal=minimize &&
    taskfarm status p.out >out && has out "best model gave up" &&
    taskfarm studies p.out --format jsonl >out &&
    equal "$(jq -c "[.best, .warnings]" out | xargs)" "[null,null] [1,gave up]"
'

test_expect_success 'the log of a cancelled task is kept until it is tried again' '
    sweep p 1 "echo so far; echo >>\"\$MARKS/runs\"; [ -e \"\$MARKS/go\" ] || sleep 60" &&
    launch 2 p.yaml && await lines "$MARKS/runs" 1 &&
    taskfarm cancel p.yaml 0 && land 1 &&
    taskfarm log p.yaml 0 >log && has log "cancelled by the user" && has log "so far" &&
    holds p ".[0].seconds > 0" &&
    open_gate && taskfarm p.yaml --retry-failed &&
    status p ".tasks.ok == 1 and .tasks.failed == 0"
'

# The second time, the lists are missing, as after a run of release 0.2.
for lists in with without; do
    test_expect_success "clean removes what tasks made and nothing else, $lists the lists" '
        sweep p 3 "echo {{ x }} | tee made; [ {{ x }} != 3 ]" "  output: number" \
            "keep: {files: {all: {match: made}}}" &&
        test_expect_code 1 taskfarm p.yaml &&
        if [ $lists = without ]; then
            rm p.out/files/1/.kept p.out/failed/1/.2_* &&
            sqlite3 p.out/results.sqlite "DELETE FROM artefact_rows WHERE name = '\''runs'\''"
        fi &&
        edited=p.out/files/1/p_1_0_0_0_0.made && echo 7 >$edited && touch -d "1 second" $edited &&
        cp -p p.out/files/1/p_0_0_0_0_0.made p.out/files/1/p_0_0_0_0_0.made.bak &&
        touch -d 2020-01-01 p.out/failed/1/2_0_0_0_0/notes &&
        taskfarm p.yaml --set model.parameters.x.max=2 &&
        sed -i "s/min: 1, max: 3/min: 4, max: 4/" p.yaml && taskfarm p.yaml &&
        taskfarm clean p.yaml --yes &&
        equal "$(files p.out/failed)" ./1/2_0_0_0_0/notes &&
        equal "$(files p.out/files)" \
            "./1/p_0_0_0_0_0.made.bak ./1/p_1_0_0_0_0.made ./2/p_1_0_0_0_0.made ./3/p_0_0_0_0_0.made"
    '
done

test_expect_success 'clean leaves a note among the files of a failed task, however soon it was made' '
    sweep p 1 "echo >made; false" &&
    test_expect_code 1 taskfarm p.yaml &&
    (cd p.out/failed/1/0_0_0_0_0 && touch -r made notes) &&
    test_expect_code 1 taskfarm p.yaml --fresh && taskfarm clean p.yaml --yes &&
    equal "$(files p.out/failed/1)" ./0_0_0_0_0/notes
'

test_expect_success 'clean leaves a file that the user adds while the study runs' '
    sweep p 2 "echo >made; $(gated 1)" "keep: {files: {all: {match: made}}}" &&
    launch 1 p.yaml && await lines "$MARKS/runs" 2 &&
    echo mine >p.out/files/1/p_0_0_0_0_0.made.png &&
    open_gate && land 0 &&
    taskfarm p.yaml --fresh && taskfarm clean p.yaml --yes &&
    equal "$(files p.out/files/1)" ./p_0_0_0_0_0.made.png
'

# keeping NAME TEXT [YAML]: unlike sweep, it leaves the output directory.
keeping() {
    sweep new 2 "echo {{ x }} $2 >o.dat; echo {{ x }}" "  output: number" "$3" \
        "keep: {files: {all: {match: o.dat}}}" && mv new.yaml "$1.yaml"
}

test_expect_success 'clean leaves copies under other names, and what the user has put in work/' '
    keeping p A && taskfarm p.yaml && keeping p B && taskfarm p.yaml &&
    (cd p.out/files/1 && cp -p p_0_0_0_0_0.o.dat paper_0_0_0_0_0.o.dat &&
        mv p_1_0_0_0_0.o.dat KEEP_1_0_0_0_0.o.dat && mkdir -p .best && echo mine >.best/notes) &&
    mkdir -p p.out/work/1/0/best && echo mine >p.out/work/1/notes && echo 1 >p.out/work/1/0/best/o &&
    taskfarm clean p.yaml --yes >out && has out work/1/notes &&
    equal "$(files p.out/files/1)" "./.best/notes ./KEEP_1_0_0_0_0.o.dat ./paper_0_0_0_0_0.o.dat" &&
    equal "$(files p.out/work/1)" ./notes
'

test_expect_success 'clean leaves the kept files that a later study reads' '
    keeping p A && taskfarm p.yaml &&
    keeping p "\$(cd {{ project_dir }}; cat p.out/files/1/p_1*)" && taskfarm p.yaml &&
    taskfarm clean p.yaml --yes >out && has out "a kept study or the project reads them" &&
    equal "$(files p.out/files/1)" ./p_1_0_0_0_0.o.dat &&
    taskfarm p.yaml && status p ".study == 2" &&
    keeping p C "  depends: p.out/files/2" && taskfarm p.yaml &&
    taskfarm clean p.yaml --yes && test ! -e p.out/files/1 &&
    equal "$(files p.out/files/2)" "./p_0_0_0_0_0.o.dat ./p_1_0_0_0_0.o.dat"
'

test_expect_success 'clean keeps the latest study of each project in the directory' '
    keeping p A && taskfarm p.yaml && keeping p B && taskfarm p.yaml &&
    keeping rival C && taskfarm rival.yaml -o p.out &&
    taskfarm clean rival.yaml -o p.out --yes >out && has out "kept: studies 2,3"
'

test_expect_success 'clean removes a checkpoint once no kept study can go on from it' '
    sweep p 1 "echo >state; [ {{ x }} != 1 ] || sleep 60" "  checkpoint: {files: state, every: 0.1s}" &&
    launch 1 p.yaml && await sh -c "ls p.out/work/checkpoints/*/[0-9]*/about" &&
    taskfarm stop --now p.yaml && land any &&
    sed -i "s/min: 1, max: 1/min: 2, max: 3/" p.yaml &&
    touch finish && taskfarm p.yaml && rm finish &&
    taskfarm clean p.yaml --yes && test -n "$(files p.out/work)" &&
    taskfarm p.yaml &&
    taskfarm clean p.yaml >said && has said "earlier studies have left" &&
    taskfarm clean p.yaml --yes && equal "$(files p.out/work)" ""
'

test_expect_success 'of the submits that find a stale lock, only one has it at a time' '
    sweep p 1 true && mkdir bin &&
    executable bin/sbatch <<-\EOF &&
	case $* in *--test-only*) exit 0 ;; esac
	echo >>"$MARKS/runs"; sleep 0.3; echo 7
	EOF
    echo "echo 7 PD" | executable bin/squeue &&
    taskfarm try p.yaml >out && mkdir -p p.out/jobs/lock && touch -d "1 hour ago" p.out/jobs/lock/dead &&
    for submit in 1 2 3 4 5 6; do PATH=$PWD/bin:$PATH timeout 60 taskfarm submit p.yaml & done &&
    wait && runs 1 &&
    equal "$(ls p.out/jobs | xargs)" "campaign.json job.sh"
'

test_done
