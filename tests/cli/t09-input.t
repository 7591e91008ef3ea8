#!/bin/sh
test_description='errors in projects, hostile text, and the commands for new users'
. "$(dirname "$0")/lib.sh"

# ---- Errors

misspelt_key_message() {
    cat <<-\EOF
	bad.yaml:2:3: unknown key 'comand'; did you mean 'command'?
	      comand: x
	      ^
	EOF
}

test_expect_success 'an error has the place, the line, a caret and the fix' '
    refuses unknown <<-\EOF &&
	calculator:
	  comand: x
	EOF
    misspelt_key_message >expected &&
    test_cmp expected err
'

# refused MESSAGE LINE...: a test that the project of these lines is refused with the message.
refused() {
    message=$1
    shift
    text=$(printf '%b\n' "$@")
    test_expect_success "refused: $message" 'printf "%s\n" "$text" | refuses "$message"'
}

refused 'indented with a tab' \
    'calculator:' \
    '\tcommand: x'
refused 'must be in quotes' \
    'calculator: {command: [echo, {{ x }}]}'
refused "bad.yaml:2:1: 'name' is repeated" \
    'name: a' \
    'name: b'
refused 'second document' \
    'calculator: {command: x}' \
    '---' \
    'name: b'
refused 'no finished anchor' \
    'a: &a [*a]'
refused "bad.yaml:1:32: 'y' is not known" \
    'calculator: {command: "echo {{ y }}"}' \
    'model: {parameters: {x: 1}}'
refused 'cannot assign' \
    'calculator: {command: "echo {{ x=5 }}"}'
refused 'decimal mark' \
    'calculator: {command: "echo {{ 0,5 }}"}'
refused 'not a format' \
    'calculator: {command: "echo {{ 1 | %n }}"}'
refused 'cannot be chained' \
    'calculator: {command: "echo {{ 0 < pi <= 2 }}"}'
refused 'no *? or +?' \
    'calculator: {command: x, output: {values: {e: "E.*?([0-9]+)"}}}'
refused 'cannot be negative' \
    'calculator: {command: x}' \
    'symmetry: [{weight: -1}]'
refused 'every scan has the weight 0' \
    'calculator: {command: x}' \
    'scan: {axes: {e: [1]}, weight: 0}'
refused 'needs no $' \
    'calculator: {command: "echo ${{ pi }}"}'
refused 'this input would replace it' \
    'calculator: {command: x, inputs: {a: bad.yaml}}' \
    'prepare: {command: x, produces: [a]}'
refused 'there is no program ./missing' \
    'calculator: {command: ./missing 3}'
refused 'not on PATH' \
    'calculator: {command: [no-such-program]}'
refused 'a duration' \
    'calculator: {command: x, timeout: 10:00}'
refused 'persistent calculator' \
    'calculator: {command: "x {{ id }}", persistent: true}'
refused 'built-in name' \
    'calculator: {command: x}' \
    'model: {parameters: {pi: 1}}'
refused 'decimal point' \
    'calculator: {command: x}' \
    'model: {parameters: {x: {start: 1,5}}}'
refused "needs 'min' and 'max'" \
    'calculator: {command: x}' \
    'model: {mode: swarm, parameters: {x: {start: 1}}}'
refused 'unevenly spaced' \
    'calculator: {command: "x {{ region.t.step }}"}' \
    'scan: {axes: {e: [1, 2], t: [0, 1, 3]}}' \
    'region: {axis: e}'
refused 'past the limit' \
    'calculator: {command: x}' \
    'symmetry: {count: 9000}' \
    'emitter: {count: 9000}'
refused "for emitter 'b'" \
    'calculator: {command: "x {{ emitter.v }}"}' \
    'emitter: [{vars: {v: 1}}, {name: b}]'

deep_nesting() { awk 'BEGIN { for (i = 0; i < 900000; i++) printf "[" }'; }

# Each list holds the one before three times.
alias_bomb() {
    echo 'a0: &a0 [x]'
    for i in $(seq 24); do
        echo "a$i: &a$i [*a$((i - 1)), *a$((i - 1)), *a$((i - 1))]"
    done
}

test_expect_success 'deep nesting is refused quickly' '
    deep_nesting | refuses "nested deeper"
'

test_expect_success 'an alias bomb is refused quickly' '
    alias_bomb | refuses "aliases expanded"
'

# ---- Reading projects and tables

test_expect_success 'a BOM, CRLF, Latin-1, anchors and merge keys are read' '
    printf "\357\273\277# caf\351\r\n" >p.yaml &&
    sed "s/\$/\r/" >>p.yaml <<-\EOF &&
	model:
	  parameters:
	    a: &r {min: 0, max: 4}
	    b: {<<: *r, max: 2}
	calculator: {command: "true"}
	EOF
    taskfarm check p.yaml >out &&
    has out "{\"a\":2,\"b\":1}"
'

test_expect_success 'codes keep their digits' '
    project p <<-\EOF &&
	model: {parameters: {a: 007, b: 9007199254740993, c: 10000000000000000}}
	calculator: {command: "true"}
	EOF
    taskfarm check p.yaml >out &&
    has out "{\"a\":\"007\",\"b\":\"9007199254740993\",\"c\":1"
'

# table ROW...: a project whose models are these rows.
table() {
    printf '%s\n' "$@" >models.csv &&
        project p <<-\EOF
	model: {mode: table, file: models.csv}
	calculator: {command: "true"}
	EOF
}

test_expect_success 'a row of text that starts with # is not dropped in silence' '
    table "colour,x" "#ff0000,2" "red,3" &&
    test_expect_code 2 taskfarm check p.yaml 2>err &&
    has err "models.csv:2: this could be a comment"
'

test_expect_success 'a row of numbers that starts with # is a comment' '
    table "x,y" "#1,2" "3,4" &&
    taskfarm check p.yaml
'

test_expect_success 'a constant that a column hides is refused' '
    table "x,y" "3,4" &&
    taskfarm check p.yaml &&
    test_expect_code 2 taskfarm check p.yaml --set model.parameters.x=5
'

test_expect_success 'a stray word does not turn a column of numbers into text' '
    table "w;c" "0,5;007" "1 250;8" "2;9" &&
    test_expect_code 2 taskfarm check p.yaml 2>err &&
    has err "models.csv:3: " &&
    taskfarm check p.yaml --set model.parameters.w=text >out &&
    has out "{\"w\":\"0,5\",\"c\":\"007\"}"
'

# ---- Hostile text

# Runs a project under an awkward path. Its calculator notes a text in five kinds of quoting.
hostile="é d/hostile"
run_hostile() {
    mkdir "é d" &&
        cat >"$hostile.csv" <<-\EOF &&
	Text
	"=1+1; $(touch ""$MARKS/ran"") `touch ran` ' * <script> ); DROP TABLE x"
	EOF
        project "$hostile" <<-\EOF &&
	model: {mode: table, file: hostile.csv}
	calculator:
	  command: |
	    printf '%s\n' {{ text }} "{{ text }}" '{{ text }}' >"$MARKS/said"
	    printf '%s\n' "$(printf %s "{{ text }}")" >>"$MARKS/said"
	    cat <<END >>"$MARKS/said"
	    {{ text }}
	    END
	    printf '\033[2J<b>' >&2; echo 1
	  output: number
	EOF
        farm 2 "$hostile.yaml"
}

test_expect_success 'text stays text in the shell' '
    run_hostile &&
    test ! -e "$MARKS/ran" &&
    models "$hostile" ".[0].parameters.text" >text.json &&
    jq -r "., ., ., ., ." text.json >expected &&
    has expected "DROP TABLE" &&
    test_cmp expected "$MARKS/said"
'

test_expect_success 'text stays text in CSV, HTML and the terminal' '
    run_hostile &&
    grep ",\".=1+1" "$hostile.out/models.csv" &&
    has "$hostile.out/report.html" "&#60;script&#62; );" &&
    lacks "$hostile.out/report.html" "<script> );" &&
    taskfarm log "$hostile.yaml" 0 >out &&
    has out "?[2J"
'

# ---- For new users

test_expect_success 'init overwrites nothing' '
    taskfarm init &&
    test_expect_code 2 taskfarm init
'

test_expect_success 'try shows what it read' '
    taskfarm init &&
    taskfarm try decay/decay.yaml >out &&
    has out "41 points"
'

test_expect_success 'try shows what it saw and what it expected' '
    sweep p 1 "echo energy: 5" "  output: number" &&
    test_expect_code 1 taskfarm try p.yaml >out &&
    has out "| energy: 5" &&
    has out "expected in standard output: a number"
'

test_expect_success '--version gives the version' '
    taskfarm --version >out &&
    grep "^taskfarm [0-9]" out
'

commands="sweep init schema check try status results studies clean log report stop cancel submit state remote"
completion=$srcdir/build-aux/completion/taskfarm

# Prints each option that a help text names.
list_options() {
    taskfarm --help >help.txt || return 1
    for command in $commands; do
        taskfarm "$command" --help >>help.txt || return 1
    done
    grep -oE -- '--[a-z-]+' help.txt | sort -u
}

# Prints each key of a project file.
list_keys() {
    taskfarm schema >schema.json &&
        jq -r '[.. | objects | .properties | objects | keys[]] | unique[]' schema.json
}

test_expect_success 'the man page has every command and option' '
    list_options >options &&
    lines options 15 &&
    sed "s/[\\]-/-/g" "$srcdir/man/taskfarm.1" >page &&
    for word in $commands $(cat options); do
        has page "$word" || return 1
    done
'

test_expect_success 'the manual has every key of the project file' '
    list_keys >keys &&
    lines keys 81 &&
    for key in $(cat keys); do
        grep -qE "^\.B[IR]? .*\b$key\b" "$srcdir"/man/*.5 "$srcdir/man/taskfarm-reuse.7" ||
        complain "the manual lacks $key" || return 1
    done
'

test_expect_success 'the completion completes' '
    bash -s "$completion" >offered <<-\EOF &&
	. "$1"
	COMP_WORDS=(taskfarm results --cu)
	COMP_CWORD=2
	_taskfarm
	echo "${COMPREPLY[*]}"
	COMP_WORDS=(taskfarm "")
	COMP_CWORD=1
	_taskfarm
	echo "${COMPREPLY[*]}"
	EOF
    equal "$(head -n 1 offered)" --curves &&
    equal "$(tail -n 1 offered)" "$commands"
'

test_expect_success MANDOC 'the man pages pass lint' '
    mandoc -Tlint "$srcdir"/man/*.[157]
'

test_done
