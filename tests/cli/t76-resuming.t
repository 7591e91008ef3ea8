#!/bin/sh
test_description='what a run may take over from the last one without reading it again'
. "$(dirname "$0")/lib.sh"

# many COUNT: a quick sweep, whose models from x = 1400 on have a further value if ./more exists.
many() {
    executable serve.sh <<-'EOF'
	exec jq -c --unbuffered --arg more "$(ls "$MARKS")" '{id, v: (.model.x / 7)} + if $more != "" and .model.x >= 1400 then {w: 1} else {} end'
	EOF
    project p <<-EOF
	model: {mode: grid, parameters: {x: {min: 1, max: $1, step: 1}}}
	calculator: {command: ./serve.sh, persistent: true, ignore: [\$MARKS]}
	EOF
}

lists_the_store() {
    taskfarm results p.yaml --format csv >listed &&
        test_cmp listed p.out/models.csv
}

test_expect_success 'models.csv follows the store as a sweep goes on, and as models are repeated' '
    many 1500 &&
    taskfarm p.yaml --set limits.models=1100 &&
    has p.out/.models.mark "1100 " &&
    taskfarm p.yaml --set limits.models=1300 &&
    lists_the_store &&
    taskfarm p.yaml --set limits.models=1350 --rerun 5 &&
    lists_the_store &&
    taskfarm report p.yaml &&
    lists_the_store &&
    equal "$(wc -l <listed)" 1351
'

test_expect_success 'an edited models.csv is not continued' '
    many 1500 &&
    taskfarm p.yaml --set limits.models=1100 &&
    printf "#" | dd of=p.out/models.csv conv=notrunc &&
    taskfarm p.yaml &&
    lists_the_store
'

test_expect_success 'a value that only late models have gets its column in the early rows too' '
    many 1500 &&
    taskfarm p.yaml --set limits.models=1100 &&
    touch "$MARKS/more" &&
    taskfarm p.yaml --set limits.models=1450 &&
    has p.out/models.csv ",v,w," &&
    lists_the_store &&
    taskfarm p.yaml &&
    lists_the_store
'

test_expect_success 'damage under an unbroken seal is found by a reader, and repaired by the next run' '
    sweep p 5 "echo {{ x }}" "  output: number" &&
    taskfarm p.yaml &&
    test -s p.out/.results.seal &&
    sqlite3 p.out/results.sqlite "UPDATE model_rows SET objective = 77 WHERE model = 3" &&
    python3 -c "if True:
        import os
        s = os.stat(\"p.out/results.sqlite\")
        print(\"%x-%x-%x.%x\" % (s.st_ino, s.st_size, *divmod(s.st_ctime_ns, 10**9)), end=\"\")
    " >p.out/.results.seal &&
    taskfarm p.yaml 2>err &&
    lacks err damaged &&
    test_expect_code 1 taskfarm results p.yaml 2>err &&
    has err "run the project again" &&
    taskfarm p.yaml 2>err &&
    has err "was damaged" &&
    holds p "map(.objective) == [1, 2, 3, 4, 5]"
'

test_expect_success 'what another program does to the store during a run is found by the next' '
    sweep p 3 "echo {{ x }}; [ {{ x }} != 3 ] || sqlite3 -cmd \".timeout 9000\" \"{{ project_dir }}/p.out/results.sqlite\" \"UPDATE task_rows SET noise = 1 WHERE model = 0\"" &&
    taskfarm p.yaml --set limits.models=2 &&
    test -s p.out/.results.seal &&
    taskfarm p.yaml &&
    taskfarm p.yaml 2>err &&
    has err "was damaged"
'

test_done
