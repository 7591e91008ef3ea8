#!/bin/sh
test_description='tables as instruments and simulators write them'
. "$(dirname "$0")/lib.sh"

if localedef -i de_DE -f UTF-8 "$TMPDIR/de_DE.UTF-8" 2>/dev/null; then test_set_prereq GERMAN; fi

# measure SETTINGS: runs a scan of the file `d` with these settings, against a curve of zeros.
measure() {
    project p <<EOF &&
scan: [{file: d, $1}]
calculator: {command: [awk, "{ print 0 }", "{{ positions_file }}"]}
EOF
        farm 1 p.yaml
}

# measured PAIRS: the scan has these points.
measured() { equal "$(models p 'map([.x, .measured])' --curves 0)" "$1"; }

# simulate POSITIONS OUTPUT [SETTINGS]: runs a scan whose calculator prints the file `d`.
simulate() {
    project p <<EOF &&
scan: [{axes: {x: $1}, ${3:-}}]
calculator: {command: [cat, d], output: $2}
EOF
        farm 1 p.yaml
}

calculated() { equal "$(models p 'map(.calculated)' --curves 0)" "$1"; }

test_expect_success 'gaps are left out and counted, and check says what was read' '
    printf "day;level;note\n0;1,5;a\n1;NA;b\n2;;c\n3;-9999,0;d\n4;1,9\n;7;e\n" >d &&
    measure "columns: {x: day, i: level}, missing: [-9999]" &&
    measured "[[0,1.5],[4,1.9]]" &&
    has out "4 measured points are left out for a gap" &&
    taskfarm check p.yaml >out &&
    has out "lines 2 to 7 of d, 3 columns between semicolons, decimal commas, header on line 1" &&
    has out "x is column 1 (day), i is column 2 (level); 2 points, 4 with a gap"
'

test_expect_success 'where chooses rows by columns and headers, and s is a formula of them' '
    printf "site,t,h,err,ok\nA,1,4,1,1\nB,1,dry,1,1\nA,2,9,3,1\nA,3,7,1,0\nA,4,7,1,\n" >d &&
    measure "name: A, columns: {x: t, i: h}, s: err * sqrt(i),
        where: '\''site == \"{{ scan.name }}\" && ok && x < 9'\''" &&
    measured "[[1,4],[2,9]]" &&
    holds p "map(.s) == [2, 9]" --curves 0 &&
    test_expect_code 2 measure "columns: {x: t, i: h}, where: okk" &&
    has err "did you mean '\''ok'\''"
'

test_expect_success 'a column of remarks is no axis' '
    printf "x,i,remarks,spare\n1,2,checked,\n2,3,,\n" >d &&
    measure "" &&
    measured "[[1,2],[2,3]]"
'

test_expect_success 'a point without weight needs no deviation' '
    printf "x,i,s\n0,4,2\n1,0,0\n2,1,1\n3,9,3\n" >d &&
    measure "point_weight: s > 0" &&
    best p ".objective == 14"
'

test_expect_success 'dates count from an origin, and their order is never guessed' '
    printf "when,v\n1970-01-03,1\n1970-01-03T12:00:00Z,2\n1970-01-04 02:00:00.0+02:00,3\n" >d &&
    measure "columns: {x: when, i: v}" &&
    measured "[[2,1],[2.5,2],[3,3]]" &&
    printf "01/02/2024 06:00 1\n01/03/2024 00:30 2\n" >d &&
    test_expect_code 2 measure "columns: {x: 1, i: 3}" &&
    has err "time: {format:" &&
    measure "columns: {x: 1, i: 3}, time: {origin: 2024-02-01, unit: hours, format: \"%d/%m/%Y %H:%M\"}" &&
    measured "[[6,1],[696.5,2]]" &&
    printf "20240228 1\n20240301 2\n20240302 3\n" >d &&
    measure "columns: [x, i], time: {origin: 2024-02-28, format: \"%Y%m%d\"},
        window: {x: [2024-01-01, 2024-03-01]}" &&
    measured "[[0,1],[2,2]]" &&
    printf "2023-02-28,1\n2023-02-30,2\n" >d &&
    test_expect_code 2 measure "columns: [x, i]" &&
    has err "d:2: '\''2023-02-30'\''"
'

test_expect_success 'a second table draws a warning, which until ends' '
    printf "#S 1 a\n#L theta  counts\n1 10\n2 30\n\n#S 2 a\n#L slit  counts\n1.5 900\n" >d &&
    measure "columns: {x: theta, i: counts}" &&
    measured "[[1,10],[2,30]]" &&
    has err "d:8: another table follows" &&
    measure "columns: {x: theta, i: counts}, until: \"#S\"" &&
    test_must_be_empty err &&
    measure "columns: [x, i], after: \"#S 2\"" &&
    measured "[[1.5,900]]"
'

test_expect_success 'rows that start over after a comment are not merged without a word' '
    printf "1 10\n2 30\n# again\n1 11\n2 31\n" >d &&
    measure "columns: [x, i]" &&
    has err "d:4: '\''x'\'' starts over"
'

test_expect_success 'nor are two curves in an output' '
    printf "0 1\n2 3\n4 5\n1 20\n3 40\n" >d &&
    simulate "[0.5, 1.5]" "{columns: [x, i]}" &&
    has err "standard output:4: '\''x'\'' starts over" &&
    simulate "[0, 2, 4, 1, 3]" "{columns: [x, i]}" &&
    lacks err "starts over"
'

test_expect_success 'an empty section of an output does not pass for the next' '
    printf "Step 1 of 2\nStep 2 of 2\n0 1\n1 2\n" >d &&
    simulate "[0, 1]" "{after: Step 1}" &&
    has err "standard output:2: another section"
'

test_expect_success 'dates that could be misread are refused' '
    printf "t,h\n20231231,1\n20240101,2\n" >d &&
    test_expect_code 2 measure "columns: [x, i], time: {origin: 2023-12-31}" &&
    has err "d:2: '\''20231231'\'' in column 1 could be a date or a number" &&
    printf "t,h\n31/12,1\n01/01,2\n" >d &&
    test_expect_code 2 measure "columns: [x, i], time: {origin: 2023-12-31, format: \"%d/%m\"}" &&
    has err "d:3: the clock goes back here" &&
    test_expect_code 2 measure "columns: [x, i], time: {format: \"%d/%m %H:%M %p\"}" &&
    has err "write %I"
'

test_expect_success 'an output is read whatever follows it, with one warning for all tasks' '
    printf "engine\nmemory: 3 MB\nStep Temp\n0 1.5\n10 1.25\nin 0.5 s\na | 1 | 2\nb | 3 | 4\n" >d &&
    simulate "[0, 10]" "{after: memory, columns: {x: Step, i: Temp}}" "symmetry: {count: 4}" &&
    calculated "[1.5,1.25]" &&
    equal "$(grep -c "standard output:7: another table follows" err)" 1 &&
    taskfarm try p.yaml >out 2>err &&
    has out "table: lines 4 to 5 of standard output, 2 columns between white space, header on line 3" &&
    has err "another table follows"
'

test_expect_success 'an output has brackets, dates, a choice of rows and an encoding' '
    printf "# Time 0\n0.1  (-0.25 0.5 0)\n0.2  (-0.5 0.6 0)\n" >d &&
    simulate "[0.1, 0.2]" "{columns: {x: 1, i: 2}}" &&
    calculated "[-0.25,-0.5]" &&
    printf "go\nd,w,h\n2020-01-01,A,1\n2020-01-01,B,5\n2020-01-03,A,3\n2020-01-03,B,5\n" |
        iconv -t UTF-32 >d &&
    simulate "[1]" "{encoding: UTF-32, after: go, columns: {x: d, i: h}, where: w == \"A\"}" \
        "time: {origin: 2020-01-01}" &&
    calculated "[2]"
'

test_expect_success 'a position counts the numbers in brackets' '
    printf "1\t(1 2 3)\t7\n2\t(4 5 6)\t8\n" >d &&
    measure "columns: {x: 1, i: 5}" &&
    measured "[[1,7],[2,8]]"
'

test_expect_success 'a gap in an output fails the task only where it is needed' '
    printf "0 NaN\n1 1\n2 2\n3 -1\n" >d &&
    simulate "[1, 1.5]" "{columns: [x, i], missing: [-1]}" &&
    calculated "[1,1.5]" &&
    test_expect_code 1 simulate "[1, 2.5]" "{columns: [x, i], missing: [-1]}" &&
    has err "a gap, or NaN, where it is needed for x = 2.5"
'

test_expect_success 'two rows at one position are a jump, but a coarsely printed axis is not' '
    printf "t,y\n0,0\n0.5,0\n1,0\n1,1\n1.5,1\n2,1\n2,1\n" >d &&
    simulate "[0.25, 0.9, 1, 1.2]" "{columns: [x, i]}" &&
    calculated "[0,0,1,1]" &&
    printf "1 1\n1 2\n2 3\n2 4\n3 5\n3 6\n" >d &&
    test_expect_code 1 simulate "[1.5]" "{columns: [x, i]}" &&
    has err "with enough digits"
'

test_expect_success 'a NUL or a bad byte in a row is an error with the line' '
    printf "x i\n1 10\n2 3\0\0\0" >d &&
    test_expect_code 2 measure "columns: [x, i]" &&
    has err "d:3: this is no text" &&
    test_expect_code 1 simulate "[1]" "{columns: [x, i]}" &&
    has err "standard output:3: this is no text" &&
    printf "x i\n1 10\n2 30\n" | iconv -t UTF-32 >d &&
    test_expect_code 2 measure "columns: [x, i]" &&
    has err "its '\''encoding'\''" &&
    measure "columns: [x, i], encoding: UTF-32" &&
    measured "[[1,10],[2,30]]" &&
    printf "calculator: {command: \"echo \201\"}\n" | refuses "bad.yaml:1: this is no text"
'

test_expect_success 'labels default to the headers, and changing them continues the study' '
    printf "Wavelength,Counts\n1,2\n2,3\n" >d &&
    measure "columns: {x: 1, i: 2}" &&
    has p.out/report.html ">Wavelength<" &&
    has p.out/report.html ">Counts<" &&
    farm 1 p.yaml --set "scan.0.labels={i: head <m>}" &&
    has out "p, study 1" &&
    has p.out/report.html ">head &#60;m&#62;<"
'

test_expect_success 'width fills a field exactly, and a format that loses a value draws a warning' '
    echo "{{ a | width 10 }}{{ k | width 10 }}{{ s | width 10 }}{{ -s / 3 | width 8 }}|" >in &&
    project p <<-\EOF &&
	model: {parameters: {a: 10, k: 12345.678901, s: 2e-7}}
	calculator: {command: [cat, in], inputs: {in: in}}
	EOF
    taskfarm try p.yaml >out 2>err &&
    has out "10.000000012345.67890.00000020-6.67E-8|" &&
    test_must_be_empty err &&
    echo "{{ k | %10.5f }}{{ s | %10.5f }}" >in &&
    farm 1 p.yaml &&
    has err "overflows its 10 columns; write {{ k | width 10 }}" &&
    has err "prints it as zero" &&
    echo "{{ k * 1e9 | width 4 }}" >in &&
    test_expect_code 2 taskfarm check p.yaml 2>err &&
    has err "does not fit in 4 columns"
'

test_expect_success 'an error in a project points at its line, and names what cannot be seen' '
    printf "name:\302\240demo\ncalculator:\n  command: [echo]\n" |
        refuses "line 1 has a no-break space (U+00A0) in column 6" &&
    printf "calculator:\n  command: [echo, \"a\\\\nb\\\\n{{ gain }}\"]\n  output: number\n" |
        refuses "bad.yaml:2:29: " &&
    printf "calculator:\n  command: >\n    echo a\n    b\n    c {{ gain }}\n" | refuses "bad.yaml:5:10: "
'

test_expect_success 'PM, offsets and midnight belong to the date, in its cell or the next ones' '
    hours="time: {origin: 2023-01-01, unit: hours" &&
    for between in " " ,; do
        printf "2023-01-01_11:00:00 AM_1\n2023-01-01_01:00:00 PM_2\n2023-01-02_12:00:00 AM_3\n" |
            tr _ "$between" >d &&
        measure "columns: {x: 1, i: -1}, $hours}" &&
        measured "[[11,1],[13,2],[24,3]]" || return 1
    done &&
    printf "2023-01-01 12:00 +0100 1\n2023-01-01 24:00 -0200 2\n" >d &&
    measure "columns: {x: 1, i: -1}, $hours}" &&
    measured "[[11,1],[26,2]]" &&
    printf "02/01,06:00,-1000\n03/01,06:00,-1100\n" >d &&
    measure "columns: {x: 1, i: 3}, $hours, format: \"%d/%m\"}" &&
    measured "[[30,-1000],[54,-1100]]" &&
    printf "27.02.23,1\n28.02.23,2\n" >d &&
    test_expect_code 2 measure "columns: [x, i], $hours, format: \"%d.%m.%Y\"}" &&
    has err "is no date in the format" &&
    test_expect_code 2 measure "columns: [x, i], $hours, format: \"%F %Z\"}" &&
    has err "does not give its offset"
'

test_expect_success 'dates in an output count as those of its scan' '
    printf "02.01.2023 5\n03.01.2023 7\n" >d &&
    simulate "[1, 2]" "{columns: [x, i], time: {format: \"%d.%m.%Y\"}}" "time: {origin: 2023-01-01}" &&
    calculated "[5,7]" &&
    test_expect_code 2 simulate "[1, 2]" "{time: {unit: hours}}" "time: {origin: 2023-01-01}" &&
    has err "the same date would become different numbers"
'

test_expect_success 'until ends an empty block, and carries a table past a message' '
    printf "#S 1\n#C aborted\n\n#S 2\n1 5\n2 6\n" >d &&
    test_expect_code 2 measure "columns: [x, i], after: \"#S 1\", until: \"#S\"" &&
    has err "no rows between" &&
    printf "Step T\n0 3\n1 4\nWARNING: bond too long\n2 5\n3 6\nLoop time of 1\n" >d &&
    measure "columns: [x, i], until: Loop time" &&
    measured "[[0,3],[1,4],[2,5],[3,6]]" &&
    has err "d:4: this line is no row"
'

test_expect_success 'a sample whose name starts with # is not dropped in silence' '
    printf "sample,t,v\nA,2,3\n#3,3,4\nB,4,5\n" >d &&
    measure "columns: {x: t, i: v}" &&
    has err "d:3: this line was taken for a comment"
'

in_german() { (export LOCPATH="$TMPDIR" LC_ALL=de_DE.UTF-8 && "$@"); }

test_expect_success GERMAN 'a locale with a decimal comma is named, and the examples do not mind it' '
    printf "x i\n0.75 0.625\n1.5 1.25\n" >d &&
    project p <<-\EOF &&
	scan: [{file: d}]
	calculator: {command: [awk, "{ print $1, \"0,5\" }", "{{ positions_file }}"]}
	EOF
    test_expect_code 1 in_german farm 1 p.yaml &&
    has err "warning: the locale LC_ALL=de_DE.UTF-8 has a decimal comma" &&
    holds p ".[0].error | test(\"LC_ALL: C\")" &&
    for example in decay early replicas; do
        taskfarm init $example &&
        in_german farm 2 $example/$example.yaml -o german &&
        test_must_be_empty err &&
        farm 2 $example/$example.yaml -o plain &&
        equal "$(jq .objective german/best.json)" "$(jq .objective plain/best.json)" &&
        rm -r german plain || return 1
    done
'

test_expect_success 'dates without an origin are named when the output does not reach them' '
    printf "t,i\n2024-03-01,1\n2024-03-05,2\n" >m.csv &&
    echo "{scan: [{file: m.csv}], calculator: {command: echo 0 1; echo 9 2}, version: 2}" | project p &&
    test_expect_code 1 farm 2 p.yaml &&
    has err "m.csv has dates, which count from 1970"
'

test_done
