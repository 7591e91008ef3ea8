#!/bin/sh
test_description='errors in projects, hostile text, and the commands for new users'
. "$(dirname "$0")/lib.sh"

cat >expected <<'EOF'
bad.yaml:2:3: unknown key 'comand'; did you mean 'command'?
      comand: x
      ^
EOF

test_expect_success 'an error has the place, the line, a caret and the fix' '
    printf "calculator:\n  comand: x\n" | refuses unknown && test_cmp expected err'

while IFS='~' read -r text message; do
    test_expect_success "refused: $message" 'printf "%b\n" "$text" | refuses "$message"'
done <<'EOF'
calculator:\n\tcommand: x~indented with a tab
calculator: {command: [echo, {{ x }}]}~must be in quotes
name: a\nname: b~bad.yaml:2:1: 'name' is repeated
calculator: {command: x}\n---\nname: b~second document
a: &a [*a]~no finished anchor
calculator: {command: "echo {{ y }}"}\nmodel: {parameters: {x: 1}}~bad.yaml:1:32: 'y' is not known
calculator: {command: "echo {{ x=5 }}"}~cannot assign
calculator: {command: "echo {{ 0,5 }}"}~decimal mark
calculator: {command: "echo {{ 1 | %n }}"}~not a format
calculator: {command: "echo {{ 0 < pi <= 2 }}"}~cannot be chained
calculator: {command: x, output: {values: {e: "E.*?([0-9]+)"}}}~no *? or +?
calculator: {command: x}\nsymmetry: [{weight: -1}]~cannot be negative
calculator: {command: x}\nscan: {axes: {e: [1]}, weight: 0}~every scan has the weight 0
calculator: {command: "echo ${{ pi }}"}~needs no $
calculator: {command: x, inputs: {a: bad.yaml}}\nprepare: {command: x, produces: [a]}~this input would replace it
calculator: {command: ./missing 3}~there is no program ./missing
calculator: {command: [no-such-program]}~not on PATH
calculator: {command: x, timeout: 10:00}~a duration
calculator: {command: "x {{ id }}", persistent: true}~persistent calculator
calculator: {command: x}\nmodel: {parameters: {pi: 1}}~built-in name
calculator: {command: x}\nmodel: {parameters: {x: {start: 1,5}}}~decimal point
calculator: {command: x}\nmodel: {mode: swarm, parameters: {x: {start: 1}}}~needs 'min' and 'max'
calculator: {command: "x {{ region.t.step }}"}\nscan: {axes: {e: [1, 2], t: [0, 1, 3]}}\nregion: {axis: e}~unevenly spaced
calculator: {command: x}\nsymmetry: {count: 9000}\nemitter: {count: 9000}~past the limit
calculator: {command: "x {{ emitter.v }}"}\nemitter: [{vars: {v: 1}}, {name: b}]~for emitter 'b'
EOF

test_expect_success 'deep nesting and alias bombs are refused quickly' '
    awk "BEGIN { for (i = 0; i < 900000; i++) printf \"[\" }" | refuses "nested deeper" &&
    awk "BEGIN { print \"a0: &a0 [x]\"; for (i = 1; i < 25; i++) printf \"a%d: &a%d [*a%d, *a%d, *a%d]\n\", i, i, i - 1, i - 1, i - 1 }" | refuses "aliases expanded"'

test_expect_success 'a BOM, CRLF, Latin-1, anchors and merge keys are read' '
    printf "\357\273\277# caf\351\r\nmodel:\r\n  parameters:\r\n    a: &r {min: 0, max: 4}\r\n    b: {<<: *r, max: 2}\r\ncalculator: {command: \"true\"}\r\n" | project p &&
    taskfarm check p.yaml >out && has out "{\"a\":2,\"b\":1}"'

test_expect_success 'codes keep their digits' '
    printf "model: {parameters: {a: 007, b: 9007199254740993, c: 10000000000000000}}\ncalculator: {command: \"true\"}\n" | project p &&
    taskfarm check p.yaml >out && has out "{\"a\":\"007\",\"b\":\"9007199254740993\",\"c\":1"'

test_expect_success 'a row that starts with # is not dropped in silence, nor a constant that a column hides' '
    printf "colour,x\n#ff0000,2\nred,3\n" >models.csv &&
    printf "model: {mode: table, file: models.csv}\ncalculator: {command: \"true\"}\n" | refuses "models.csv:2: this could be a comment" &&
    printf "x,y\n#1,2\n3,4\n" >models.csv && taskfarm check bad.yaml && test_expect_code 2 taskfarm check bad.yaml --set model.parameters.x=5'

test_expect_success 'a stray word does not turn a column of numbers into text' '
    printf "w;c\n0,5;007\n1 250;8\n2;9\n" >models.csv &&
    printf "model: {mode: table, file: models.csv}\ncalculator: {command: \"true\"}\n" | refuses "models.csv:3: " &&
    taskfarm check bad.yaml --set model.parameters.w=text >out && has out "{\"w\":\"0,5\",\"c\":\"007\"}"'

cat >hostile.csv <<'EOF'
Text
"=1+1; $(touch ""$MARKS/ran"") `touch ran` ' * <script> ); DROP TABLE x"
EOF
cat >hostile.yaml <<'EOF'
model: {mode: table, file: hostile.csv}
calculator:
  command: |
    printf '%s\n' {{ text }} "{{ text }}" '{{ text }}' "$(printf %s "{{ text }}")" >"$MARKS/said"
    cat <<END >>"$MARKS/said"
    {{ text }}
    END
    printf '\033[2J<b>' >&2; echo 1
  output: number
EOF

test_expect_success 'text stays text in the shell, CSV, HTML and the terminal, under an awkward path' '
    mkdir -p "$MARKS" "é d" && cp hostile.* "é d" && farm 2 "é d/hostile.yaml" && test ! -e "$MARKS/ran" &&
    equal "$(uniq -c "$MARKS/said" | sed "s/^ *//")" "5 $(models "é d/hostile" ".[0].parameters.text" | jq -r .)" &&
    grep ",\".=1+1" "é d/hostile.out/models.csv" && ! grep "<script" "é d/hostile.out/report.html" &&
    taskfarm log "é d/hostile.yaml" 0 >out && has out "?[2J"'

test_expect_success 'init overwrites nothing; try shows what it saw and what it expected' '
    taskfarm init && test_expect_code 2 taskfarm init && taskfarm try decay/decay.yaml >out && has out "41 points" &&
    sweep p 1 "echo energy: 5" "  output: number" && test_expect_code 1 taskfarm try p.yaml >out && has out "| energy: 5" && has out "expected in standard output: a number"'

commands="init check try status results log report stop state"
options() { for command in "" $commands; do taskfarm ${command:+"$command"} --help; done | grep -oE -- '--[a-z-]+' | sort -u; }
keys() {
    cat "$srcdir"/src/load/*.c "$srcdir"/src/project/*.c | tr -d '\n' | grep -oE '_keys\[\] = \{[^}]*' | grep -oE '"[a-z_]+"' | tr -d '"' | sort -u
}

test_expect_success 'the man pages and the completion have every command, option and key' '
    taskfarm --version | grep "^taskfarm [0-9]" && sed "s/\\\\-/-/g" "$srcdir/man/taskfarm.1" >page &&
    for word in $commands $(options); do has page "$word" && has "$srcdir/build-aux/completion/taskfarm" "$word" || return 1; done &&
    test "$(keys | wc -l)" -gt 80 && for key in $(keys); do grep -qE "^\.B[IR]? .*\b$key\b" "$srcdir/man/taskfarm.yaml.5" || { echo "no $key" && return 1; }; done'

test_expect_success 'the completion completes' '
    equal "$(bash -c ". \"$srcdir/build-aux/completion/taskfarm\"; COMP_WORDS=(taskfarm results --cu); COMP_CWORD=2; _taskfarm; echo \${COMPREPLY[*]}")" --curves'

test_expect_success MANDOC 'the man pages pass lint' 'mandoc -Tlint "$srcdir"/man/*.[157]'

test_done
