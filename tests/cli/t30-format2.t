#!/bin/sh
test_description='what release 0.2.0 stored opens whole, and its studies go on

tests/fixtures/format2/record says how the stores were written. If a test here fails, users would
lose results or calculate them again: mend the code, not the fixture.'
. "$(dirname "$0")/lib.sh"

# stored NAME: copies the fixtures here, with that study in its project's output directory.
stored() {
    cp -r "$srcdir/tests/fixtures/format2/." . &&
        chmod -R u+w . &&
        mv "$1" "$1.out"
}

# lists TARGET FILE: the study's first models are those in the file.
lists() {
    taskfarm results "$1" --format jsonl >listed &&
        jq -c '{model, status, objective, parameters, values, scans, error}' listed >all-models &&
        head -n "$(wc -l <"$2")" all-models >models &&
        test_cmp "$2" models
}

# opens NAME: the output directory alone gives the models, the curves and a report.
opens() {
    lists "$1.out" "$1.jsonl" &&
        taskfarm report "$1.out" >out 2>err &&
        test_must_be_empty err &&
        has "$1.out/report.html" "</html>" || return 1
    if [ -e "$1.curves" ]; then
        taskfarm results "$1.out" --curves best --format csv >curves &&
            test_cmp "$1.curves" curves &&
            has "$1.out/report.html" "<svg"
    fi
}

one_study() { equal "$(sqlite3 "$1.out/results.sqlite" "SELECT count(*) FROM studies")" 1; }

# sweep_finishes NAME: it runs just what remained, and ends as the release did.
sweep_finishes() {
    farm 3 "$1.yaml" &&
        one_study "$1" &&
        LC_ALL=C sort "$MARKS/runs" >ran &&
        test_cmp "$1.remaining" ran &&
        lists "$1.yaml" "$1.whole"
}

# repeats_nothing NAME: no calculation has run twice, here or before.
repeats_nothing() {
    LC_ALL=C sort "$1.done" "$MARKS/runs" | uniq -d >repeated &&
        test_must_be_empty repeated
}

for name in sweep all rounded squares global posterior old; do
    test_expect_success "$name: the store opens whole" '
        stored $name &&
        opens $name
    '
done

test_expect_success 'a half-done sweep of five levels resumes, with products, map and kept files' '
    stored sweep &&
    sweep_finishes sweep &&
    equal "$(sqlite3 sweep.out/results.sqlite "SELECT value FROM state")" 24 &&
    has sweep.out/notes/1/B-1-0/note.txt "factor 2" &&
    has sweep.out/notes/3/B-1-0/note.txt "factor 6" &&
    equal "$(find sweep.out/files/1 -name "*.note.txt" | wc -l)" 24
'

test_expect_success 'a half-done sweep whose program uses all of its task resumes' '
    stored all &&
    sweep_finishes all
'

test_expect_success 'a half-done sample with priors goes on with its even draws, and says so' '
    stored drawn &&
    taskfarm results drawn.out --statistics >out 2>err &&
    has err "drawn evenly" &&
    sweep_finishes drawn &&
    has out "drawn evenly" &&
    holds drawn ".[0].mean | near(4; 0.15)" --statistics &&
    farm 1 drawn.yaml --fresh &&
    lacks out "drawn evenly" &&
    holds drawn ".[0].mean | near(1; 0.02)" --statistics
'

test_expect_success 'a half-done sweep resumes whose keys hold a derived value in another rounding' '
    stored rounded &&
    sweep_finishes rounded
'

test_expect_success 'a half-done fit by least squares resumes, also when it is stopped again' '
    stored squares &&
    farm 1 squares.yaml --set limits.models=12 &&
    farm 3 squares.yaml &&
    one_study squares &&
    repeats_nothing squares &&
    lists squares.yaml squares.jsonl &&
    best squares ".fit.warnings == [] and (.parameters.tau | near(1.5; 0.15))" &&
    best squares ".fit.estimates.tau.error | near(0.06; 0.03)"
'

test_expect_success 'a half-done global fit resumes, also when it is stopped again' '
    stored global &&
    farm 1 global.yaml --set limits.models=22 &&
    farm 3 global.yaml &&
    one_study global &&
    repeats_nothing global &&
    lists global.yaml global.jsonl &&
    best global ".fit.warnings == [] and (.parameters.c | near(6.22; 0.01))" &&
    best global ".fit.estimates.b.error | near(0.01; 0.005)"
'

test_expect_success 'a search takes up the stored task of its first model' '
    stored begun &&
    farm 2 begun.yaml &&
    repeats_nothing begun &&
    best begun ".parameters.tau | near(1.5; 0.15)"
'

test_expect_success 'an external one takes up those of any model' '
    stored outside &&
    farm 2 outside.yaml &&
    repeats_nothing outside &&
    holds outside "map(.objective) == [3, 6, 9, 12, 15]"
'

test_expect_success 'a finished posterior stays as it is' '
    stored posterior &&
    taskfarm results posterior.out --samples --format jsonl >before &&
    lines before 4000 &&
    farm 2 posterior.yaml &&
    one_study posterior &&
    runs 0 &&
    taskfarm results posterior.yaml --samples --format jsonl >after &&
    test_cmp before after &&
    best posterior ".fit.estimates == $(jq -c .fit.estimates posterior.best)" &&
    opens posterior
'

test_expect_success 'a project of version 1 is refused with the upgrade step, and its results are shown' '
    stored old &&
    test_expect_code 2 taskfarm old.yaml 2>err &&
    has err "uses: all" &&
    lists old.yaml old.jsonl
'

test_done
