#!/bin/sh
test_description='the searches'
. "$(dirname "$0")/lib.sh"

bowl() {
    project p <<EOF
model:
  mode: $1
  parameters: {x: {start: 0.1, min: -5, max: 5}, y: {start: 3, min: 0.01, max: 100, scale: log}}
  constraints: [x < 4]
scan: {file: line.csv}
calculator:
  command: 'test {{ x > -4 }} = 1 && printf "%s\\n" {{ x }} {{ x + y }} {{ x + 2 * y }} {{ x + 3 * y }}'
EOF
}
printf 't,i\n0,1.1\n1,2.9\n2,4.9\n3,7.1\n' >line.csv

for mode in sample swarm genetic cmaes local least-squares; do
    test_expect_success "$mode starts at the start, and gives the same models on 1, 3 and 8 ranks and across stops" '
        bowl $mode && test_might_fail farm 1 p.yaml --set limits.models=70 && outcomes p >first && holds p "length > 5" && holds p ".[0].parameters == {x: 0.1, y: 3}" &&
        bowl $mode && test_might_fail farm 3 p.yaml --set limits.models=5 && test_might_fail farm 8 p.yaml --set limits.models=70 && has out "study 1" &&
        outcomes p >second && test_cmp first second'
done

for mode in swarm genetic cmaes local; do
    test_expect_success "$mode finds the minimum past failed and skipped models" '
        bowl $mode && farm 1 p.yaml -j 2 --set limits.target=0.0401 && best p ".objective <= 0.0401"'
done

test_expect_success 'least squares gives the errors of a straight line' '
    bowl least-squares && farm 2 p.yaml &&
    best p "[.parameters.x - 1, .parameters.y - 2, .errors.x - (0.014 | sqrt), .errors.y - (0.004 | sqrt), .correlations.x.y + (9 / 14 | sqrt)] | all(fabs < 1e-4)"'

test_expect_success 'deviations in the data set the errors, and a polish reports them' '
    sed "1s/\$/,s/; 2,\$s/\$/,0.5/" line.csv >sigma.csv && bowl sample &&
    farm 2 p.yaml --set scan.file=sigma.csv --set model.polish=true && best p ".errors.y - (0.05 | sqrt) | fabs < 1e-4"'

test_expect_success 'no response is not convergence; a bound and a singular fit are reported' '
    bowl least-squares && test_expect_code 1 farm 1 p.yaml --set model.parameters.z.start=1 && has err "does not respond to" && best p ".errors.z == null" &&
    farm 1 p.yaml --set model.parameters.x.max=0.5 && has err "upper bound of x" && best p ".parameters.x == 0.5"'

test_expect_success 'a fit that a limit ends far from its minimum has no errors' '
    bowl least-squares && farm 1 p.yaml --set limits.models=4 && best p "has(\"errors\") | not"'

test_expect_success 'a run that adds nothing leaves a finished fit as it is' '
    bowl least-squares && farm 1 p.yaml && cp p.out/best.json first && farm 1 p.yaml --set limits.models=2 && test_cmp first p.out/best.json &&
    touch finish && farm 1 p.yaml && test_cmp first p.out/best.json && taskfarm status p.yaml'

test_expect_success 'ending against a constraint is not called convergence' '
    for mode in local least-squares; do
        bowl $mode && farm 1 p.yaml --set "model.constraints=[y > 2.5]" && has out "beside models that fail" || return 1
    done'

test_expect_success 'round output from round start values is not taken for few digits' '
    printf "t,i\n1,2.1\n2,4.2\n3,6.3\n" >round.csv && project p <<-\EOF &&
	model: {mode: least-squares, parameters: {a: {start: 2}}}
	scan: {file: round.csv}
	calculator: {command: [awk, "{ print {{ a }} * $1 }", "{{ positions_file }}"]}
	EOF
    farm 1 p.yaml && best p ".parameters.a - 2.1 | fabs < 1e-4"'

# curve DIGITS FORMULA TRUTH PARAMETERS: fits an awk formula in t to its own values, slightly disturbed.
curve() {
    awk "BEGIN { $3; print \"t,i\"; for (t = 0; t < 30; t++) printf \"%d,%.12g\\n\", t, $2 + 1e-4 * sin(t * t) }" >curve.csv
    project p <<EOF
model: {mode: least-squares, parameters: {$4}}
scan: {file: curve.csv}
calculator:
  command: [awk, 'BEGIN { $(echo "$4" | sed -E 's/([a-z]): [^}]*\},?/\1 = {{ \1 }};/g') for (t = 0; t < 30; t++) printf "%.$1g\n", $2 }']
EOF
}

test_expect_success 'a decay rate that starts far too high is not taken for noise' '
    curve 17 "a + b * exp(-t * k) + c * exp(-t * m)" "a = 0.5; b = 2; c = -1.5; k = 0.1; m = 0.3" \
        "a: {start: 40}, b: {start: 120}, c: {start: -90}, k: {start: 9}, m: {start: 20}" &&
    farm 1 p.yaml && has out converged && best p ".objective < 2e-7 and (.parameters.a - 0.5 | fabs) < 3 * .errors.a"'

test_expect_success 'a curved valley is followed in long steps, with many digits or with six' '
    for digits in 17 6; do
        curve $digits "a * exp(b / (t + c))" "a = 0.01; b = 300; c = 50" "a: {start: 0.1}, b: {start: 100}, c: {start: 30}" &&
        farm 1 p.yaml && has out converged && holds p "length < 100" && best p "(.parameters.b - 300 | fabs) < 3 * .errors.b and .errors.b < 1" || return 1
    done'

test_expect_success 'parameters that act only together get no errors, and the summary says why' '
    for digits in 17 6; do
        curve $digits "exp(-t * a * b * b)" "a = 0.1; b = 1" "a: {start: 0.2}, b: {start: 0.8}" &&
        farm 1 p.yaml && has out "does not determine every parameter" && best p ".errors == {a: null, b: null}" || return 1
    done'

test_expect_success 'local finds a minimum that is small beside its bounds' '
    printf "%s\n" "model: {mode: local, parameters: {x: {start: 1, min: 0, max: 1e9}}}" "calculator: {command: [echo, \"{{ log(1 + (x - 3)^2) }}\"], output: number}" | project p &&
    farm 1 p.yaml && best p ".parameters.x - 3 | fabs < 1e-3" && ! grep bound err'

test_expect_success 'swarm and genetic follow a narrow, slanted valley' '
    for mode in swarm genetic; do
        printf "%s\n" "model: {mode: $mode, parameters: {x: {min: -5, max: 5}, y: {min: -5, max: 5}}}" "limits: {models: 2000, target: 1e-6}" \
            "calculator: {command: [echo, \"{{ 1e6 * (x - 2 * y)^2 + (x + y - 3)^2 }}\"], output: number}" | project p &&
        farm 1 p.yaml && has out "target" || return 1
    done'

test_expect_success 'integers, choices and maximising' '
    for mode in swarm genetic; do
        project p <<-EOF &&
	model: {mode: $mode, goal: maximize, parameters: {n: {min: 1, max: 40, type: integer}, m: {values: [a, b, c]}}}
	calculator: {command: [echo, "{{ (m == '"'c'"') - (n - 7)^2 }}"], output: number}
	EOF
        farm 1 p.yaml && best p ".parameters == {n: 7, m: \"c\"}" || return 1
    done &&
    farm 1 p.yaml --set model.mode=cmaes --set model.parameters.m=c && best p ".parameters.n == 7" &&
    test_expect_code 2 farm 1 p.yaml --set model.mode=cmaes && has err "use genetic or swarm"'

test_expect_success 'a Latin hypercube and Sobol points fill every stratum' '
    for sampler in latin sobol; do
        bowl sample && farm 1 p.yaml --set "model={mode: sample, sampler: $sampler, population: 16, parameters: {x: {min: 0, max: 16}, y: 1}}" &&
        holds p "map(.parameters.x | floor) | sort == [range(16)]" || return 1
    done'

test_expect_success 'a search that is not reproducible resumes too; one that is warns of idle slots' '
    bowl swarm && farm 3 p.yaml -j 9 --set model.reproducible=false --set limits.models=60 &&
    farm 2 p.yaml --set model.reproducible=false --set limits.models=90 && has out "resuming after 60" &&
    farm 3 p.yaml -j 9 --set limits.models=1 && has err "cannot fill 27 slots"'

cat >propose <<'EOF'
#!/bin/sh
n=$(cat "$MARKS/first")
while read -r line; do
    case $line in *ask*) [ $((n += 1)) -gt 3 ] && echo '{"done": true}' || echo "{\"parameters\": {\"x\": $n, \"y\": 2}}" ;; esac
done
EOF
chmod +x propose

test_expect_success 'an external search; if its replay differs, a new study reuses the results' '
    bowl external && echo 0 >"$MARKS/first" && farm 2 p.yaml --set "model.command=[./propose]" && best p ".parameters.x == 1" &&
    echo -1 >"$MARKS/first" && farm 2 p.yaml --set "model.command=[./propose]" && has out "no longer proposes" && has out "(3 reused)"'

cat >slow <<'EOF'
#!/bin/sh
read -r _ </dev/stdin
read -r _ && echo '{"parameters": {"x": 1, "y": 2}}'
read -r _ && until grep -qs '"ok":1' p.out/status.json; do sleep 0.05; done && echo '{"wait": true}'
while read -r line; do case $line in *ask*) echo '{"done": true}' ;; esac; done
EOF
chmod +x slow

test_expect_success 'an external search may wait for a result that is on its way to it' '
    cp -r p.out before && cp "$MARKS/first" first && bowl external && farm 1 p.yaml --set "model.command=[./slow]" -j 2 --set model.reproducible=false &&
    rm -r p.out && mv before p.out && mv first "$MARKS"'

test_expect_success 'a replay that waits for a silent search can be stopped' '
    rm "$MARKS/first" && mkfifo "$MARKS/first" && launch 2 p.yaml --set "model.command=[./propose]" &&
    stopped() { taskfarm stop p.yaml --now && dead $job; } && await stopped && land 130'

test_done
