#!/bin/sh
test_description='descents along constraints'
. "$(dirname "$0")/lib.sh"
. "$srcdir/tests/cli/fits.sh"

# With a = 2 - b the line is 2 + b (x - 1), and the best b is (18 - 4) / 6.
for mode in least-squares local global; do
    test_expect_success "$mode ends at the best point of a constraint on parameters, and runs no model beyond it" '
        line &&
        fit "mode: $mode, constraints: [a + b <= 2], parameters: {a: {start: 0.5, min: -5, max: 5}, b: {start: 1, min: -5, max: 5}}" \
            "a + b * x" "{file: line.csv, s: 0.5}" &&
        best p ".parameters | (.b | near(7 / 3; 1e-4)) and (.a | near(-1 / 3; 1e-4))" &&
        status p ".models.skipped == 0"
    '
done

# The data ask for a = 3, b = 0.1 and c = 5.
test_expect_success 'a curved constraint is followed from a start beyond it, and holds up no other parameter' '
    printf "%s\n" x,i 0,3 1,0.1 2,5 >three.csv &&
    project p <<-\EOF &&
	model:
	  mode: least-squares
	  parameters: {a: {start: 0.5}, b: {start: 1}, c: {start: 0}}
	  constraints: ["(a * b >= 1) && (a > 0 || b > 0)"]
	scan: {file: three.csv, s: 0.1}
	calculator: {command: [printf, "%s\\n", "{{ a }}", "{{ b }}", "{{ c }}"]}
	EOF
    farm 1 p.yaml &&
    : "along b = 1 / a the slope vanishes where a^4 - 3 a^3 + 0.1 a - 1 = 0" &&
    best p ".parameters | (.a | near(3.025196; 1e-4)) and (.a * .b | near(1; 1e-6)) and (.c | near(5; 1e-4))" &&
    best p ".errors.c | near(0.1; 1e-4)" &&
    status p ".models.ok | below(60)"
'

# The data are the shares 0.7, 0.5 and -0.2, and the nearest that are allowed 0.6, 0.4 and 0.
test_expect_success 'cheap shares that sum to one slide along their edge' '
    printf "%s\n" x,i 0,0.7 1,0.5 2,-0.2 >shares.csv &&
    project p <<-\EOF &&
	model:
	  mode: least-squares
	  parameters: {a: {start: 0.1, min: 0, max: 1}, b: {start: 0.8, min: 0, max: 1}}
	  derived: {rest: 1 - a - b}
	  constraints: [rest >= 0]
	scan: {file: shares.csv, s: 0.1, calculated: "i * (x == 0 ? a : x == 1 ? b : rest)"}
	calculator: {command: [printf, "%.12f\\n", 1, 1, 1]}
	EOF
    farm 1 p.yaml &&
    best p ".parameters | (.a | near(0.6; 1e-8)) and (.b | near(0.4; 1e-8))" &&
    warns "\"at-bound\""
'

# With b held at 2, the output is 20 plus the cheap offset, which the data would have at 1.
test_expect_success 'a cheap parameter keeps to a constraint that names an output too' '
    line &&
    fit "constraints: [later + c < 20.25], parameters: {a: 0, b: 2, c: {start: 0}}" "a + b * x" \
        "{file: line.csv, s: 0.5, calculated: i + c}" &&
    best p ".feasible and (.parameters.c | near(0.25; 1e-6))"
'

for mode in least-squares local; do
    test_expect_success "an idle constraint on an output costs $mode nothing" '
        line &&
        fit "mode: $mode, $both" "exp(a) + b * x" "{file: line.csv, s: 0.5}" &&
        plain=$(models p length) &&
        fit "mode: $mode, $both, constraints: [later < 1000]" "exp(a) + b * x" "{file: line.csv, s: 0.5}" &&
        holds p "length <= $plain + 2"
    '
done

test_expect_success 'a fit to data that are all 0 ends' '
    printf "%s\n" x,i 0,0 1,0 2,0 >zeros.csv &&
    fit "$both, tolerance: 0" "a + b * x" "{file: zeros.csv, s: 1}" &&
    holds p "length < 25" &&
    best p ".objective | below(1e-25)"
'

test_expect_success 'a largest term is a constraint on each, and local names those at whose corner it ends' '
    project p <<-\EOF &&
	model:
	  mode: local
	  parameters: {a: {start: 4}, b: {start: 4}}
	  constraints: ["max(2 - a, 3 - b) <= 0"]
	calculator: {command: [printf, "%s\\n", "{{ a + b }}"], output: number}
	EOF
    farm 1 p.yaml >log 2>&1 &&
    best p ".objective | near(5; 1e-6)" &&
    grep "converged at the edge of .2 - a <= 0. and .3 - b <= 0.$" log
'

test_expect_success 'a constraint on a flag is an edge of failures, and is not passed off as a minimum' '
    project p <<-\EOF &&
	model:
	  mode: local
	  objective: f
	  parameters: {a: {start: 0}, b: {start: 0.5}}
	  constraints: [ok > 0.5]
	calculator:
	  command: [printf, "{\"f\": %s, \"ok\": %s}", "{{ (a - 2) * (a - 2) + (b - 1) * (b - 1) }}", "{{ a + b <= 1 ? 1 : 0 }}"]
	  output: json
	EOF
    farm 1 p.yaml >log 2>&1 &&
    best p ".feasible and (.objective | near(2; 0.005))" &&
    grep "may lie along" log
'

# The data ask for a = 2 and b = c = 1, and the nearest that are allowed are 1, 0.5 and 0.5.
while read -r margin; do
    test_expect_success "least squares goes on along an output that is not smooth: $margin" '
        printf "%s\n" x,i 0,2 1,1 2,1 >three.csv &&
        project p <<-EOF &&
		model:
		  mode: least-squares
		  parameters: {a: {start: 0.1}, b: {start: 0.5}, c: {start: 0.1}}
		  constraints: [g <= 1]
		scan: {file: three.csv, s: 0.1}
		calculator:
		  persistent: true
		  command: [jq, -c, --unbuffered, ".model as {\$a, \$b, \$c} | {id, i: [\$a, \$b, \$c], g: ($margin)}"]
		EOF
        farm 1 p.yaml &&
        best p ".feasible and (.objective | near(150; 0.2))"
    '
done <<'EOF'
[$a, $b + $c] | max
[$a, $b + $c] | 1 + (map(select(. > 1)) | length)
EOF

test_expect_success 'an equality is refused with advice' '
    line &&
    ! fit "mode: least-squares, $both, constraints: [a + b <= 2, a + b >= 2]" "a + b * x" "{file: line.csv, s: 0.5}" >log 2>&1 &&
    grep "in place of an equality" log
'

test_expect_success 'a parabola far from the origin is fitted, though its terms nearly cancel' '
    awk "BEGIN { print \"x,i\"; for (k = 0; k < 11; k++) print 2000 + k \",\" (k - 4) ^ 2 }" >far.csv &&
    project p <<-\EOF &&
	model: {parameters: {a: {start: 0.1}, b: {start: 0.1}, c: {start: 0.1}}, mode: least-squares}
	scan: {file: far.csv, s: 0.1, calculated: i * (a + b * x + c * x * x)}
	calculator: {command: [printf, "%.15f\\n", 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]}
	EOF
    farm 1 p.yaml &&
    best p ".parameters.c | near(1; 1e-4)"
'

test_done
