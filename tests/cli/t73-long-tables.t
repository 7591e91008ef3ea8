#!/bin/sh
test_description='of a long table, only the rows near those that are compared are stored'
. "$(dirname "$0")/lib.sh"

# long SCANS [PARAMETER]: a calculator prints 20,000 rows of x, i and another i; 450 KB.
long() {
    awk 'BEGIN { print "x i"; for (k = 0; k < 10; k++) print 3000.5 + 1500 * k, 1 }' >wide &&
        awk 'BEGIN { print "x i"; for (k = 0; k < 10; k++) print 5000.5 + k, 1 }' >narrow &&
        cat >table.awk <<'EOF' &&
BEGIN { for (x = 1; x <= 20000; x++) printf "%d %.6f %.6f\n", x, a * sin(x / 3), cos(x / 5) }
EOF
        project p <<EOF
model: {mode: grid, parameters: {a: {values: [1, 2]}${2:+, $2}}}
scan: $1
calculator: {command: 'echo >>"\$MARKS/runs"; awk -v a={{ a }} -f table.awk', ignore: \$MARKS}
EOF
}

stores_below() {
    size=$(sqlite3 p.out/results.sqlite "SELECT (SELECT total(length(list)) FROM list_rows) +
        (SELECT total(length(data)) FROM curve_rows) < $1") && equal "$size" 1
}

curves() { taskfarm results p.yaml --curves all --format jsonl "$@" | jq -c '[.model, .calculated * 1e12 | round]'; }

# as_if_fresh ARG...: a run reuses what it can, and gives the curves that new calculations give.
as_if_fresh() {
    taskfarm p.yaml -q "$@" && curves "$@" >reused && test -s reused &&
        rm -rf fresh.out && MARKS=$PWD taskfarm p.yaml -q -o fresh.out "$@" &&
        curves -o fresh.out "$@" >fresh && cmp reused fresh
}

test_expect_success 'another window and positions nearby are served, and others are calculated' '
    long "[{file: wide, window: {x: [0, 5000]}, output: {columns: {x: 1, i: 2}}}]" &&
    taskfarm p.yaml -q && stores_below 60000 &&
    as_if_fresh --set "scan.0.window.x=[0, 20000]" && runs 2 &&
    echo "3010.5 1" >>wide && as_if_fresh && runs 2 &&
    echo "3700.5 1" >>wide && as_if_fresh && runs 4
'

test_expect_success 'one calculation still serves scans of other rows and columns' '
    long "[{file: narrow}, {file: wide}, {file: wide, output: {columns: {x: 1, i: 3}}}]" &&
    taskfarm p.yaml -q && runs 2 && stores_below 120000 &&
    holds p ".[-1].calculated | near(16500.5 / 5 | cos; 1e-5)" --curves 1 &&
    as_if_fresh --set "model.parameters.a.values=[2, 1]" && runs 2
'

test_expect_success 'a shift and a Gaussian keep what they can reach, and a Lorentzian all' '
    long "[{file: narrow, shift: {x: d}, broaden: {x: {gaussian: 2}}}]" "d: {values: [-20, 0, 20]}" &&
    taskfarm p.yaml -q && runs 2 && stores_below 200000 &&
    holds p ".[0].calculated | near((5020.5 / 3 | sin) * (-4 / (144 * (2 | log)) | exp); 1e-4)" --curves 0 &&
    as_if_fresh --set "model.parameters.d.values=[-3, 3]" && runs 2 &&
    as_if_fresh --set "model.parameters.d.values=[-3000]" && runs 4 &&
    as_if_fresh --set "scan.0.broaden.x.lorentzian=1" && runs 6 &&
    as_if_fresh --set "model.parameters.d.values=[3000]" && runs 6
'

test_expect_success 'a Gaussian that may grow wider is calculated anew' '
    long "[{file: narrow, broaden: {x: {gaussian: w}}}]" "w: {values: [1, 2]}" &&
    taskfarm p.yaml -q && runs 2 && stores_below 200000 &&
    as_if_fresh --set "model.parameters.w.values=[1, 2, 50]" && runs 4 &&
    as_if_fresh --set "model.parameters.w.values=[1000]" && runs 6
'

for shift in "1000 - 1e3*d*d" "100 / d"; do
    test_expect_success "a shift of $shift is largest between the bounds" '
        long "[{file: narrow, shift: {x: $shift}}]" "d: {values: [-1, 0.1, 1]}" &&
        taskfarm p.yaml -q && runs 2 && holds p "length == 6 and all(.objective > 0)" &&
        as_if_fresh --set "model.parameters.d.values=[-1, 0.05, 1]" && runs 2
    '
done

test_expect_success 'a jump is read alike by a later study, in whatever order the halves come' '
    long "[{file: narrow, output: {columns: {x: 1, i: 2}}}]" &&
    echo "BEGIN { for (k = 0; k < 20000; k++) { x = (k + 10000) % 20000
        if (x == 5000) print x, 0; print x, (x >= 5000) } }" >table.awk &&
    printf "x i\n5020.5 1\n5021.5 1\n" >narrow && taskfarm p.yaml -q &&
    printf "4999.5 1\n5000.5 1\n" >>narrow && as_if_fresh && runs 2 &&
    holds p "map(.calculated) | sort == [0, 1, 1, 1]" --curves 0
'

test_expect_success 'a map keeps the rows around its positions' '
    printf "x y i\n10 20 1\n100 7 1\n" >d &&
    project p <<-\EOF &&
	model: {mode: grid, parameters: {k: {values: [1, 2]}}}
	scan: [{file: d, calculated: k * i}]
	calculator:
	  ignore: $MARKS
	  command: echo >>"$MARKS/runs"; seq 0 22499 | awk "{ print int(\$1 / 150), \$1 % 150, \$1 }"
	EOF
    taskfarm p.yaml -q && stores_below 30000 &&
    echo "11 21 1" >>d && as_if_fresh && runs 1 &&
    holds p "map(.calculated) | sort == [1520, 1671, 15007]" --curves 0 &&
    echo "60 90 1" >>d && as_if_fresh && runs 2
'

test_done
