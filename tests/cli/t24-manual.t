#!/bin/sh
test_description='what the manual prints, the schema, and an output directory alone'
. "$(dirname "$0")/lib.sh"

# Debian's Python has its packages, whichever comes first on the PATH.
python=/usr/bin/python3
if $python -c 'import jsonschema, yaml' 2>/dev/null; then test_set_prereq JSONSCHEMA; fi

# Writes out the examples of the manual. Those of the other pages use the files of the guide.
extract_examples() {
    awk -f "$srcdir/tests/cli/guide.awk" "$srcdir/man/taskfarm-guide.7" "$srcdir"/man/*.[15] \
        "$srcdir/man/taskfarm-reuse.7" "$srcdir/man/taskfarm-cluster.7"
}

# The manual says mpiexec, which is to be the launcher that taskfarm was built for.
use_our_launcher() {
    mkdir bin &&
        echo "PATH='$PATH' exec $MPIEXEC \"\$@\"" | executable bin/mpiexec
}

# ---- The manual

test_expect_success HYDRA 'the guide runs as printed, and its fits find the truth' '
    use_our_launcher &&
    extract_examples &&
    equal "$(find . -name "*.yaml" | wc -l)" "$(cat "$srcdir"/man/* | grep -c "^[.].. file .*[.]yaml$")" &&
    PATH=$PWD/bin:$PATH timeout 300 sh -ex run.sh >out &&
    for name in tea both cheap global noisy; do
        best $name "(.parameters.tau - 18 | fabs) < 2 * .errors.tau and .errors.tau < 0.6" ||
        return 1
    done &&
    holds cases "map(.values.after_20) == [29.47347, 64.882627]" &&
    holds mpi "map(.status) == [\"ok\", \"ok\"]" &&
    holds sweep "map(.values.after_20) == [29.47347, 64.882627]" &&
    taskfarm studies rivals --format jsonl >studies &&
    jq -se "map(.delta_aic) | length == 2 and max > 0 and max < 2" studies &&
    lines fit.csv 9
'

# readme_block FIRST: prints the indented block of the README that begins with this text.
readme_block() {
    sed -n "/^    $1/,/^\$/s/^    //p" "$srcdir/README"
}

test_expect_success 'the project in the README prints what is shown there' '
    taskfarm init &&
    cd decay &&
    readme_block "version: 2" >decay.yaml &&
    readme_block "  amplitude =" >shown &&
    lines shown 4 &&
    farm 1 decay.yaml -j 2 &&
    test_expect_code 1 grep -vxFf out shown
'

# ---- The schema

# faults PROJECT: prints what an editor would mark in it, after the path to each place.
faults() {
    taskfarm schema >schema.json &&
        $python - "$1" <<-\EOF
	import json, sys, jsonschema, yaml
	# Editors read YAML 1.2, in which a date is text.
	yaml.SafeLoader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
	schema = json.load(open("schema.json"))
	jsonschema.Draft7Validator.check_schema(schema)
	for error in jsonschema.Draft7Validator(schema).iter_errors(yaml.safe_load(open(sys.argv[1]))):
	    print(*error.path, jsonschema.exceptions.best_match([error]).message)
	EOF
}

test_expect_success JSONSCHEMA 'the schema accepts the examples and the projects of the guide' '
    extract_examples &&
    for file in ./*.yaml "$srcdir"/examples/*/*.yaml; do
        faults "$file" >found &&
        test_must_be_empty found || return 1
    done
'

test_expect_success JSONSCHEMA 'the schema accepts the fragments of projects in the manual' '
    extract_examples &&
    ls ./*.fragment >fragments &&
    lines fragments 15 &&
    for file in ./*.fragment; do
        { grep -q ^calculator: "$file" || echo "calculator: {command: x}" >>"$file"; } &&
        { grep -q ^scan: "$file" || echo "scan: {file: x, s: 1}" >>"$file"; } &&
        faults "$file" >found &&
        test_must_be_empty found || return 1
    done
'

test_expect_success 'each page of the manual is installed, and each reference leads somewhere' '
    cat "$srcdir"/man/* | sed -n "s/\\\\-/-/g; s/^[.]BR \(taskfarm[^ ]*\) (\(.\)).*/\1.\2/p" |
    sort -u >named &&
    ls "$srcdir/man" | sort >pages &&
    test_cmp pages named &&
    for page in $(cat pages); do
        has "$srcdir/Makefile.am" "man/$page" || return 1
    done
'

test_expect_success JSONSCHEMA 'the schema marks a wrong key and a wrong choice' '
    project p <<-\EOF &&
	model: {mode: least-square, parameters: {x: {start: 1}}}
	calculator: {command: "true", timout: 5}
	EOF
    faults p.yaml >found &&
    grep "^model .*least-square" found &&
    grep "^calculator .*timout" found
'

test_expect_success 'every key of the schema has a description' '
    taskfarm schema >schema.json &&
    jq -r ".. | objects | .properties | objects | .[] | .description" schema.json >texts &&
    lines texts 120 &&
    test_expect_code 1 grep -v "[.]$" texts
'

test_expect_success 'init points an editor to the schema' '
    taskfarm init &&
    cd decay &&
    path=$(sed -n "1s/^# yaml-language-server: .schema=//p" decay.yaml) &&
    jq -e .properties.calculator "$path"
'

# ---- An output directory alone

# Prints what the commands that read say of a project or a directory.
read_all() {
    taskfarm results "$1" &&
        taskfarm results "$1" --curves best &&
        taskfarm results "$1" --tasks &&
        taskfarm results "$1" --minima &&
        taskfarm results "$1" --jacobian &&
        taskfarm log "$1" 0
}

test_expect_success 'every command that reads takes a moved output directory' '
    taskfarm init &&
    farm 2 decay/decay.yaml &&
    read_all decay/decay.yaml >expected &&
    mv decay/decay.out "an archive" &&
    rm -r decay &&
    read_all "an archive" >got &&
    test_cmp expected got &&
    taskfarm status "an archive/" >out &&
    has out "lifetime = 2." &&
    rm "an archive/report.html" &&
    taskfarm report "an archive" &&
    has "an archive/report.html" "<figcaption>counts" &&
    has "an archive/report.html" "lifetime: {start: 1"
'

test_expect_success 'a directory without results is refused, and left empty' '
    mkdir empty &&
    test_expect_code 2 taskfarm results empty 2>err &&
    has err empty &&
    rmdir empty
'

test_done
