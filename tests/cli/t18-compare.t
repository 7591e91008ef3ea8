#!/bin/sh
test_description='from the calculated curve to the comparison, against values worked out by hand'
. "$(dirname "$0")/lib.sh"

# tabulate FROM TO STEP FORMULA: prints rows of x and awk's formula of it.
tabulate() {
    awk "BEGIN { pi = atan2(0, -1)
        for (n = 0; (x = $1 + n * $3) <= $2 + 1e-9; n++) printf \"%.15g %.15g\\n\", x, $4 }"
}

# compare SETTINGS [LINE]...: runs a scan of `measured` with these settings, whose calculator prints
# the file `printed`. Each further argument is a line of the project.
compare() {
    compare_settings=$1
    shift
    project p <<EOF &&
version: 2
calculator: {command: [cat, printed]}
scan: [{file: measured, columns: [x, i], $compare_settings}]
$(printf '%s\n' "$@")
EOF
        farm 1 p.yaml
}

# agrees TOLERANCE: the calculated curve is the measured one.
agrees() { holds p "length > 2 and all(.calculated - .measured | fabs < $1)" --curves 0; }

# objective_is FORMULA TOLERANCE
objective_is() { best p ".objective | near($1; $2)"; }

test_expect_success 'a shift reads the printed curve at x - d, beyond the measured range' '
    tabulate -3 13 0.1 "sin(x)" >printed &&
    tabulate 0 10 0.37 "sin(x - 1.234)" >measured &&
    compare "shift: {x: 1.234}" &&
    agrees 1e-6 &&
    tabulate 0 10 0.37 "sin(x - 0.1 * x - 0.5)" >measured &&
    compare "vars: {d: 0.5}, shift: {x: 0.1 * x + scan.d}" &&
    agrees 1e-6
'

test_expect_success 'axes beside a file are what the calculator is told' '
    tabulate 0 10 0.37 "sin(x - 1)" >measured &&
    project p <<-\EOF &&
	scan: [{file: measured, columns: [x, i], axes: {x: {from: -2, to: 11, step: 0.1}}, shift: {x: 1}}]
	region: {count: 3}
	calculator:
	  command: [awk, "{ print $1 >>ENVIRON[\"MARKS\"] \"/runs\"; printf \"%.12f\\n\", sin($1) }", "{{ positions_file }}"]
	EOF
    farm 2 p.yaml &&
    runs 131 &&
    agrees 1e-6
'

test_expect_success 'positions wrap around a period' '
    tabulate 0 355 5 "cos(x * pi / 180)" >printed &&
    tabulate -400 400 17 "cos((x - 33) * pi / 180)" >measured &&
    compare "period: {x: 360}, shift: {x: 33}" &&
    agrees 1e-6 &&
    tabulate -400 400 17 "cos(x * pi / 180) * exp(-(pi / 180 * 40) ^ 2 / 16 / log(2) - pi / 180 * 5)" >measured &&
    compare "period: {x: 360}, broaden: {x: {gaussian: 40, lorentzian: 10}}" &&
    agrees 1e-6
'

test_expect_success 'a map is shifted along one axis and interpolated along the other' '
    awk "BEGIN { for (t = 0; t <= 20; t++) for (p = 0; p < 360; p += 4)
        printf \"%d %d %.12f\\n\", t, p, (1 + t) * sin(p / 57.29577951308232) }" >printed &&
    awk "BEGIN { for (t = 0.5; t < 20; t += 3.5) for (p = 0; p < 360; p += 50 + t)
        print t, p, (1 + t) * sin((p - 70) / 57.29577951308232) }" >measured &&
    project p <<-\EOF &&
	calculator: {command: [cat, printed]}
	scan: [{file: measured, columns: [t, p, i], period: {p: 360}, shift: {p: 70}}]
	EOF
    farm 1 p.yaml &&
    agrees 1e-4
'

test_expect_success 'Gaussian widths add in squares, Lorentzian ones as they are, and areas stay' '
    tabulate -30 30 0.1 "2 + exp(-4 * log(2) * (x / 3) ^ 2) / 3" >printed &&
    tabulate -10 10 0.7 "2 + exp(-4 * log(2) * (x / 5) ^ 2) / 5" >measured &&
    compare "broaden: {x: {gaussian: 4}}" &&
    agrees 1e-8 &&
    tabulate -300 300 0.1 "0.5 / (x * x + 0.25)" >printed &&
    tabulate -10 10 0.7 "1.5 / (x * x + 2.25)" >measured &&
    compare "broaden: {x: {lorentzian: 2}}" &&
    agrees 1e-5
'

test_expect_success 'a width may change along the axis, and the grid may be uneven' '
    tabulate 1 8 0.01 0 | awk "{ printf \"%.12f %.12f\\n\", \$1 ^ 2, sin(\$1 ^ 2) }" >printed &&
    tabulate 15 45 1.3 "sin(x) * exp(-(0.05 * x) ^ 2 / 16 / log(2))" >measured &&
    compare "broaden: {x: {gaussian: 0.05 * x}}" &&
    agrees 1e-5
'

test_expect_success 'calculated is a formula of the curve, the axes and each emitter' '
    tabulate 1 5 1 "3 * x * exp(-x) + (x + 10) / (x + 1)" >measured &&
    project p <<-\EOF &&
	model: {parameters: {s02: 3}}
	emitter: [{name: Cu, weight: 0, vars: {c: 10}}, {name: O, weight: 2, vars: {c: 1}}]
	scan: [{file: measured, columns: [x, i], calculated: s02 * (i / 2 - 1) * exp(-x) + i.Cu / i.O}]
	calculator: {command: [awk, "{ print $1 + {{ emitter.c }} }", "{{ positions_file }}"]}
	EOF
    farm 1 p.yaml &&
    agrees 1e-12
'

test_expect_success 'a scale is positive or signed, and one that is not above zero draws a warning' '
    tabulate 1 3 1 x >printed &&
    tabulate 1 3 1 "-2 * x" >measured &&
    compare "scale: fit" &&
    objective_is "4 * 14" 1e-12 &&
    has err "upside down, so its scale is 0" &&
    farm 1 p.yaml --set scan.0.scale=signed &&
    objective_is 0 1e-12 &&
    has out "scale of scan 0: -2" &&
    has err "write scale: positive"
'

for mode in least-squares local; do
    test_expect_success "$mode finds its way from an inverted curve to the upright one" '
        tabulate 0 30 0.5 "3 * sin(x / 2 + 1)" >measured &&
        project p <<-EOF &&
	version: 2
	model: {mode: $mode, parameters: {phase: {start: 4}}}
	scan: [{file: measured, columns: [x, i], scale: fit}]
	calculator: {command: [awk, "{ print sin(\$1 / 2 + {{ phase }}) }", "{{ positions_file }}"]}
	EOF
        farm 1 p.yaml &&
        best p ".parameters.phase - 1 | cos > 0.999999"
    '
done

test_expect_success 'a background is solved together with the scale' '
    tabulate 1000 1020 1 "sin(x)" >printed &&
    tabulate 1000 1020 1 "3 * sin(x) + 7 - 0.5 * x + 0.001 * x * x" >measured &&
    compare "scale: fit, background: 2" &&
    objective_is 0 1e-18 &&
    has out "scale of scan 0: 3" &&
    tabulate 1 4 1 0 >printed &&
    tabulate 1 4 1 "x * x" >measured &&
    compare "background: 1" &&
    objective_is 4 1e-12
'

test_expect_success 'losses soften residuals over s, also in the scale' '
    tabulate 1 3 1 1 >printed &&
    printf "1 1.1\n2 1\n3 3\n" >measured &&
    compare "s: 0.1, loss: huber" &&
    objective_is "1 + 2 * 1.345 * 20 - 1.345 * 1.345" 1e-9 &&
    compare "s: 0.1, loss: cauchy" &&
    objective_is "5.688225 * ((1 + 1 / 5.688225 | log) + (1 + 400 / 5.688225 | log))" 1e-9 &&
    compare "s: 0.1, loss: huber, scale: fit" &&
    holds p ".[0].scale | near(1.05 + 0.1345 / 2; 1e-9)" --curves 0
'

# For I = exp(a x), L is a and Y is constant. The spline is exact to 1e-4 but for its ends.
test_expect_success "Pendry's R has one numerator and one denominator for all scans" '
    tabulate 0 100 0.5 "exp(0.01 * x)" >printed &&
    tabulate 0 100 0.5 "5 * exp(0.02 * x)" >measured &&
    tabulate 0 50 0.5 "7 * exp(-0.05 * x)" >other &&
    compare "rfactor: pendry, vi: 20}, {file: other, columns: [x, i], rfactor: pendry, vi: 20" &&
    y="(0.01 / 1.04) as \$c | (0.02 / 1.16) as \$a | (-0.05 / 2) as \$b" &&
    best p "$y | .scans[\"0\"] | near(pow(\$c - \$a; 2) / (\$c * \$c + \$a * \$a); 1e-4)" &&
    best p "$y | .objective | near((2 * pow(\$c - \$a; 2) + pow(\$c - \$b; 2)) /
        (3 * \$c * \$c + 2 * \$a * \$a + \$b * \$b); 1e-4)"
'

test_expect_success "Pendry's R leaves out a hole in the measurement" '
    tabulate 0 100 0.5 "exp(0.01 * x)" >printed &&
    tabulate 0 10 0.5 "exp(0.01 * x)" >measured &&
    tabulate 70 100 0.5 "exp(0.02 * x)" >>measured &&
    compare "rfactor: pendry, vi: 20" &&
    best p "(0.01 / 1.04) as \$c | (0.02 / 1.16) as \$a | .objective |
        near(30 * pow(\$c - \$a; 2) / (50 * \$c * \$c + 30 * \$a * \$a); 1e-4)"
'

test_expect_success 'a transform compares only its range of distances' '
    tabulate 2 16 0.05 "(sin(4 * x) + sin(12 * x)) / x ^ 2" >printed &&
    tabulate 2 16 0.05 "2 * sin(4 * x) / x ^ 2" >measured &&
    compare "point_weight: x^4, fourier: {r: [1, 3], taper: 2}, rfactor: relative" &&
    objective_is 0.25 1e-3 &&
    taskfarm check p.yaml >out &&
    has out "independent points in the transform: 18.8"
'

# By Parseval, the integral of |X|^2 over r is that of (W sin)^2 over k, halved: with a taper of 2
# at both ends, (10 + 4 * 3 / 8) / 4. R is its mean over r, halved for the two parts, times the
# independent points.
test_expect_success 'a transform has the normalisation and the taper of EXAFS' '
    tabulate 2 16 0.05 0 >printed &&
    tabulate 2 16 0.05 "sin(12 * x)" >measured &&
    compare "fourier: {r: [2, 10], taper: 2}" &&
    objective_is "11.5 / 4 / 8 / 2 * (2 * 14 * 8 / 3.14159265 + 1)" 1e-2
'

test_expect_success 'observations and priors count as points' '
    printf "1 2\n2 2\n" >measured &&
    project p <<-\EOF &&
	model:
	  parameters:
	    a: {start: 3, prior: {mean: 1, s: 0.5}}
	    b: {start: 8, scale: log, prior: {mean: 1, factor: 2}}
	scan:
	  - {file: measured, columns: [x, i], s: 0.5, weight: 4}
	  - {output: {after: end, values: {v: "v = (.*)"}}}
	observations: {v: {value: 7, s: 2}}
	calculator: {command: printf "1 1\n2 2\nend\nv = 3\n", output: {until: end}}
	EOF
    farm 1 p.yaml &&
    objective_is "(4 * 4 + 4 + 16 + 9) / 4" 1e-12
'

# line_fit CALCULATED [MODE] [FACTOR]: the calculator prints x times the slope, or the factor.
# The data are a line through x = 0 to 4 with s = 0.1, so the covariance is known.
line_fit() {
    printf '0 1.1\n1 2.9\n2 5\n3 7.1\n4 8.9\n' >measured &&
        project p <<EOF
version: 2
model:
  mode: ${2:-least-squares}
  parameters:
    offset: {start: 0.5, min: -5, max: 5}
    slope: {start: 1, min: 0.1, max: 10, scale: log}
scan: [{file: measured, columns: [x, i], s: 0.1, calculated: $1}]
calculator:
  command: |
    echo >>"\$MARKS/runs"
    awk -v m={{ ${3:-slope} }} '{ printf "%.16e\\n", m * \$1 }' {{ positions_file }}
EOF
}

has_line_errors() {
    best p '.parameters.slope | near(1.98; 1e-6)' &&
        best p '.parameters.offset | near(1.04; 1e-6)' &&
        best p '.errors.slope | near(0.001 | sqrt; 1e-6)' &&
        best p '.errors.offset | near(0.006 | sqrt; 1e-6)' &&
        best p '.correlations.offset.slope | near(-2 / (6 | sqrt); 1e-5)'
}

test_expect_success 'a cheap parameter has its error and its correlation with a costly one' '
    line_fit "i + offset" &&
    farm 2 p.yaml &&
    has_line_errors
'

test_expect_success 'if all parameters are cheap, any search takes one run' '
    for mode in least-squares cmaes; do
        line_fit "slope * i + offset" $mode 1 &&
        farm 2 p.yaml &&
        runs 1 &&
        has_line_errors || return 1
    done
'

for mode in local cmaes swarm genetic; do
    test_expect_success "$mode fits the cheap parameter to each model" '
        line_fit "i + offset" $mode &&
        farm 2 p.yaml --set limits.models=30 &&
        holds p "length > 3 and all(.parameters | .offset - ([5 - 2 * .slope, -5] | max) | fabs < 1e-8)"
    '
done

test_expect_success 'a prior narrows the error as one more point does' '
    line_fit "i + offset" &&
    farm 2 p.yaml --set "model.parameters.offset.prior={mean: 0.94, s: 0.07745966692414834}" &&
    best p ".parameters.offset | near(0.99; 1e-6)" &&
    best p ".errors.offset | near(0.003 | sqrt; 1e-6)"
'

test_expect_success 'cheap parameters keep to bounds and constraints, under any objective' '
    line_fit "i + offset" &&
    farm 2 p.yaml --set model.parameters.offset.max=0.8 &&
    best p ".parameters.offset == 0.8" &&
    has err "upper bound of offset" &&
    farm 2 p.yaml --set "model.constraints=[offset >= 1.3]" &&
    best p ".parameters.offset | near(1.3; 1e-5)" &&
    farm 2 p.yaml --set model.mode=local --set "model.objective=(offset - 2)^2 + (slope - 3)^2" &&
    best p ".parameters | (.offset | near(2; 1e-6)) and (.slope | near(3; 1e-3))"
'

test_expect_success 'a search with cheap parameters is the same on any ranks and across stops' '
    line_fit "i + offset" cmaes &&
    farm 1 p.yaml --set model.population=4 --set limits.models=24 &&
    outcomes p >whole &&
    rm -r p.out &&
    : >"$MARKS/runs" &&
    farm 3 p.yaml --set model.population=4 --set limits.models=9 &&
    farm 2 p.yaml --set model.population=4 --set limits.models=24 -j 3 &&
    has out "resuming after 9 models" &&
    outcomes p >pieces &&
    test_cmp whole pieces
'

test_expect_success 'a fitted shift is found among many minima, and never stops where the curve ends' '
    tabulate -10 40 0.1 "sin(3 * x) * exp(-((x - 15) / 9) ^ 2)" >printed &&
    tabulate 5 25 0.3 "sin(3 * (x - 6.3)) * exp(-((x - 21.3) / 9) ^ 2)" >measured &&
    compare "shift: {x: d}" "model: {mode: least-squares, parameters: {d: {min: -10, max: 10}}}" &&
    best p ".parameters.d | near(6.3; 1e-5)" &&
    test_expect_code 1 farm 1 p.yaml --set model.parameters.d.max=20 &&
    has err "needs x from -15 to 34.8, but the calculator printed -10 to 40"
'

# refuses_scan TEXT SETTINGS [LINE]
refuses_scan() {
    tabulate 0 10 1 1 >measured &&
        refuses "$1" <<EOF
version: 2
calculator: {command: [cat, "{{ positions_file }}"]}
scan: [{file: measured, columns: [x, i], $2}]
${3:-}
EOF
}

test_expect_success 'a shift that leaves the calculated range is refused before anything runs' '
    search="model: {mode: local, parameters: {d: {min: -1, max: 3}}}" &&
    refuses_scan "axes: {x: {from: -3, to: 11," "shift: {x: d}" "$search" &&
    refuses_scan "needed at x = -3" "shift: {x: d}, axes: {x: {from: -2, to: 12, step: 1}}" "$search" &&
    refuses_scan "only at its own positions" "shift: {x: d}" "model: {mode: local, parameters: {d: {start: 0}}}" &&
    refuses_scan "calculated only from 1 to 9" "axes: {x: [1, 9]}"
'

test_expect_success 'comparisons that make no sense are refused' '
    refuses_scan "add a column '\''s'\''" "loss: huber" &&
    refuses_scan "vi" "rfactor: pendry" &&
    refuses_scan "add rfactor: pendry" "vi: 4" &&
    refuses_scan "does not go with Pendry" "rfactor: pendry, vi: 4, background: 1" &&
    refuses_scan "distances only up to 1.57" "fourier: {r: [1, 3]}" &&
    refuses_scan "no axis '\''y'\''" "period: {y: 3}" &&
    refuses_scan "as in shift: {x:" "shift: 3" &&
    refuses_scan "'\''i.Cu'\'' is not known" "calculated: i.Cu" &&
    refuses_scan "both a column of the scan and" "calculated: x * i" "model: {parameters: {x: 1}}" &&
    refuses_scan "data with deviations" "" "model: {parameters: {a: {start: 1, prior: {mean: 1, s: 1}}}}" &&
    refuses_scan "'\''v'\'' is not known" "s: 1" "observations: {v: {value: 1, s: 1}}"
'

test_done
