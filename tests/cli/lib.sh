# shellcheck shell=sh
# What the tests of the command share. Source it after setting test_description.

srcdir=${TOP_SRCDIR:?run the tests with make check}
builddir=${TOP_BUILDDIR:?}
export SHARNESS_TEST_DIRECTORY="$builddir/tests/cli"
mkdir -p "$SHARNESS_TEST_DIRECTORY"
PATH=$builddir:$PATH
# The log shows what each test did.
set -- --verbose "$@"
# shellcheck source=/dev/null
. "${SHARNESS:?}"

export TMPDIR="$SHARNESS_TRASH_DIRECTORY/tmp" MARKS="$SHARNESS_TRASH_DIRECTORY/marks"
export TEST_TREE="$$.${0##*/}" # marks the processes that this script started
: "${srcdir:?}"
mkdir "$TMPDIR"
for program in feff6 ngspice mopac python3 mandoc chromium; do
    if command -v $program >/dev/null; then test_set_prereq "$(echo $program | tr '[:lower:]' '[:upper:]')"; fi
done
# Other launchers treat SIGTERM and SIGINT, and hosts, in their own ways.
if $MPIEXEC --version 2>&1 | grep -q HYDRA; then test_set_prereq HYDRA; fi

# project NAME: writes NAME.yaml from standard input, with no results and no marks.
project() {
    rm -rf "$1.out" "$MARKS" finish && mkdir "$MARKS" && : >"$MARKS/runs" && cat >"$1.yaml"
}

# sweep NAME COUNT COMMAND [YAML]...: a grid over x that runs a shell command. Each further argument
# is a line; indent it by two spaces to put it in `calculator`.
sweep() {
    sweep_name=$1 sweep_count=$2 sweep_command=$3
    shift 3
    printf '%s\n' "model: {mode: grid, parameters: {x: {min: 1, max: $sweep_count, step: 1}}}" \
        "calculator:" "  command: |" "    $sweep_command" "$@" | project "$sweep_name"
}

# Open MPI prints NUL bytes, which would hide the next line from the TAP reader.
show_output() { cat out err | tr -d '\0'; }

# farm RANKS ARG...: a run, with its output in `out` and `err`.
farm() {
    ranks=$1
    shift
    # shellcheck disable=SC2086 # MPIEXEC may hold options
    timeout -k 5 100 $MPIEXEC -n "$ranks" taskfarm "$@" >out 2>err
    code=$?
    show_output
    return $code
}

# launch RANKS ARG...: the same in the background. `land CODE` waits for it.
launch() {
    ranks=$1
    shift
    # shellcheck disable=SC2086
    $MPIEXEC -n "$ranks" taskfarm "$@" >out 2>err </dev/null &
    job=$!
}

alive() { [ -e "/proc/$1" ] && ! grep -q '^State:.Z' "/proc/$1/status" 2>/dev/null; }
dead() { ! alive "$1"; }

land() {
    await dead "$job" || kill -9 "$job"
    wait "$job"
    code=$?
    show_output
    [ "$1" = any ] || equal "$code" "$1"
}

# await COMMAND...: polls until it succeeds, for up to a minute.
await() {
    await_end=$(($(date +%s) + 60))
    until "$@" >/dev/null 2>&1; do
        [ "$(date +%s)" -lt "$await_end" ] || { echo "timed out waiting for: $*" && return 1; }
        sleep 0.05
    done
}

equal() { [ "$1" = "$2" ] || { printf 'got      %s\nexpected %s\n' "$1" "$2" && return 1; }; }
has() { grep -F -- "$2" "$1" >/dev/null || { echo "$1 lacks: $2" && cat "$1" && return 1; }; }
lines() { [ "$(wc -l <"$1")" -ge "$2" ]; }
runs() { equal "$(wc -l <"$MARKS/runs")" "$1"; }

# models NAME FILTER [FLAG]...: jq over the list of all models. `holds` wants the filter to be true.
models() {
    models_name=$1 models_filter=$2
    shift 2
    taskfarm results "$models_name.yaml" --format jsonl "$@" | jq -sc "$models_filter"
}
holds() { equal "$(models "$@")" true; }
best() { jq -e "$2" "$1.out/best.json" || { cat "$1.out/best.json" && return 1; }; }
status() { taskfarm status "$1.yaml" --json | jq -e "$2"; }
outcomes() { models "$1" 'map(del(.seconds))'; }

# The processes that this script's runs have started and that still live.
survivors() {
    grep -lszx "TEST_TREE=$TEST_TREE" /proc/[0-9]*/environ | cut -d/ -f3 | while read -r pid; do
        case $(cat "/proc/$pid/comm" 2>/dev/null) in taskfarm | sleep) alive "$pid" && echo "$pid" ;; esac
    done
}
no_survivors() { [ -z "$(survivors)" ]; }

# A command that notes its start, and waits while x is above $1 until the file `go` appears.
gated() {
    echo "echo {{ x }} >>\"\$MARKS/runs\"; [ {{ x }} -le $1 ] || until [ -e \"\$MARKS/go\" ]; do sleep 0.05; done; echo {{ x }}"
}

# refuses TEXT: the project on standard input is refused, once, with this text.
refuses() {
    project bad && test_expect_code 2 taskfarm check bad.yaml 2>err && has err "$1"
}
