#!/bin/sh
test_description='the examples, as taskfarm init writes them'
. "$(dirname "$0")/lib.sh"

example() {
    cd "$SHARNESS_TRASH_DIRECTORY" && taskfarm init "$1" && cd "$1" && { [ ! -e Makefile ] || make; } && farm 3 "$1.yaml"
}
if python3 -c 'import optuna' 2>/dev/null; then test_set_prereq OPTUNA; fi

test_expect_success decay 'example decay && best decay "(.parameters.lifetime - 2.5 | fabs) < 3 * .errors.lifetime"'

test_expect_success photoelectron '
    example photoelectron && best photoelectron "(.parameters.height - 1.85 | fabs) < 0.01 and (.parameters.share - 0.7 | fabs) < 0.03" &&
    equal "$(find photoelectron.out/files -name "*.cluster.xyz" | wc -l)" 3 &&
    test_must_fail ./cluster 1.85 1 2>err && has err "fewer than two" && test_must_fail ./cluster 3 2 2>err && has err "no emitter"'

test_expect_success FEFF6 copper '
    example copper && best copper "(.parameters.a - 3.602 | fabs) < 0.01 and .objective < 0.105 and .errors.a < 0.01" &&
    holds copper "length <= 35 and (.[:12] | any(.objective < 0.105))"'

test_expect_success NGSPICE circuit 'example circuit && best circuit "(.parameters.r - 47 | fabs) < 0.5 and (.parameters.l - 0.01 | fabs) < 1e-4"'
test_expect_success MOPAC molecule 'example molecule && best molecule "(.parameters.bond - 0.955 | fabs) < 0.01 and (.parameters.angle - 105.4 | fabs) < 1"'
test_expect_success commands 'example commands && equal "$(cat primes-10000.txt)" 1229'

test_expect_success replicas '
    example replicas && holds replicas "all(.objective / .parameters.steps - 1 | fabs < 0.1)" && holds replicas "map(.values) | unique | length > 40" --tasks'

test_expect_success early 'example early && best early ".parameters.x == 2" && holds early ".[-1].values.stages == 1"'
test_expect_success PYTHON3 persistent 'example persistent && best persistent ".objective < 1e-10"'
test_expect_success OPTUNA optuna 'example optuna && best optuna ".objective < 1" && farm 2 optuna.yaml --set limits.models=85 && has out "resuming after 80"'

test_expect_success CHROMIUM 'a browser draws the report, which needs no network' '
    cd "$SHARNESS_TRASH_DIRECTORY" && ! grep -E "https?:|<script" photoelectron/photoelectron.out/report.html &&
    { cat photoelectron/photoelectron.out/report.html &&
      echo "<script>document.title = [...document.querySelectorAll(\"svg\")].filter(s => s.getBBox().width > 400 && s.querySelectorAll(\"text\").length > 5).length + \" drawn\"</script>"; } >page.html &&
    TMPDIR=/tmp timeout 100 chromium --headless --no-sandbox --disable-gpu --disable-background-networking --host-resolver-rules="MAP * ~NOTFOUND" --dump-dom page.html >dom &&
    has dom "<title>9 drawn" && ! grep -iw nan dom'

test_done
