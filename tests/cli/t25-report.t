#!/bin/sh
test_description='report.html, as a browser shows it'
. "$(dirname "$0")/lib.sh"

if ! test_have_prereq CHROMIUM; then
    skip_all='chromium is not installed'
    test_done
fi

# look NAME [WIDTH] [ATTRIBUTE]: opens the report in a window of that width, with no network.
# Standard input is an expression of `reader` (see reader.js), whose value goes to the file `seen`.
look() {
    cp "$srcdir/tests/cli/reader.js" . &&
        cat >window.html <<-EOF &&
	<meta charset=utf-8><script src=reader.js></script>
	<iframe src="$1.out/report.html" width=${2:-1200} height=800 ${3:-}></iframe>
	<script>onload = () => answer((reader) => ($(cat)));</script>
	EOF
        TMPDIR=/tmp timeout 100 chromium --headless --no-sandbox --disable-gpu \
            --disable-background-networking --host-resolver-rules="MAP * ~NOTFOUND" \
            --allow-file-access-from-files --dump-dom window.html >dom 2>browser.log &&
        sed -n 's/^answer //p' dom >seen
}

# sees FILTER: the filter is true of what the last `look` saw.
sees() {
    [ "$(query "$(cat seen)" "$1")" = true ] || complain "not true: $1" "$(cat seen)"
}

# example NAME [OPTION]...: runs it, and stays in its directory.
example() {
    example_name=$1
    shift
    taskfarm init "$example_name" &&
        cd "$example_name" &&
        if [ -e Makefile ]; then make; fi &&
        farm 3 "$example_name.yaml" "$@"
}

# Twelve models, with the outputs sum and product.
sums() {
    project p <<-\EOF &&
	version: 2
	model: {mode: grid, parameters: {x: {values: [1, 2, 10]}, y: {values: [1, 2, 3, 4]}}}
	calculator:
	  command: echo sum $(({{ x }} + {{ y }})) product $(({{ x }} * {{ y }}))
	  output: {values: {sum: 'sum ([0-9]+)', product: 'product ([0-9]+)'}}
	EOF
        farm 2 p.yaml
}

# ---- The page

test_expect_success 'the first screen has the values, the verdict and the fit, side by side' '
    example decay &&
    look decay <<-\EOF &&
	{values: reader.box(".values"), verdict: reader.box(".sound"), fit: reader.box("figure"),
	 text: reader.texts(".values")[0]}
	EOF
    sees "[.values, .verdict, .fit | .bottom | below(800)] == [true, true, true]" &&
    sees ".fit.left >= .values.right and .fit.width > 600" &&
    sees ".text | test(\"lifetime *2[.][0-9]+ ± 0[.]0\")"
'

test_expect_success 'nothing is cut off on a phone, and the page needs nothing else' '
    example photoelectron &&
    test_expect_code 1 grep -E "https?:| src=" photoelectron.out/report.html &&
    for width in 375 768 1400; do
        look photoelectron $width <<-\EOF &&
	{scrolls: reader.scrollsSideways(), widths: reader.all("svg").map((s) => s.clientWidth),
	 drawn: reader.all("svg").map((svg) => svg.outerHTML).join()}
	EOF
        sees "(.scrolls | not) and (.widths | length > 8 and min > 290)" &&
        sees ".drawn | test(\"\\\\b(nan|inf)\\\\b\"; \"i\") | not" || return 1
    done
'

test_expect_success 'without scripts, it has its figures and its table' '
    sums &&
    look p 1200 sandbox=allow-same-origin <<-\EOF &&
	{buttons: reader.texts("button"), sums: reader.column("sum"),
	 dots: reader.dots("sum against x").length}
	EOF
    sees ".buttons == [] and (.sums | length) == 12 and .dots >= 12"
'

test_expect_success 'text stays text' '
    text="</script></pre><img src=x onerror=document.title=1>" &&
    printf "t,i\n1,1\n2,2\n" >m.csv &&
    project p <<-EOF &&
	version: 2
	model: {mode: grid, parameters: {kind: {values: [plain, "$text"]}}}
	scan: [{file: m.csv, labels: {t: "$text", i: "$text"}}]
	calculator: {command: "printf \"1 1\\\\n2 3\\\\n\" # {{ kind }}"}
	EOF
    farm 2 p.yaml &&
    look p <<-\EOF &&
	{images: reader.all("img"), kinds: reader.column("kind"), project: reader.texts(".project")[0],
	 labels: reader.texts("#answer text")}
	EOF
    sees ".images == [] and (.kinds | sort) == [\"$text\", \"plain\"]" &&
    sees "(.project | contains(\"$text\")) and any(.labels[]; startswith(\"</script>\"))"
'

# ---- The table of models

test_expect_success 'the table sorts by number, both ways, and filters' '
    sums &&
    look p <<-\EOF &&
	{up: reader.sortBy("sum").column("sum"), down: reader.sortBy("sum").column("sum"),
	 some: reader.filter("x < 10 product>=4").column("sum"), count: reader.texts("output")}
	EOF
    sees ".up | map(tonumber) == [2, 3, 3, 4, 4, 5, 5, 6, 11, 12, 13, 14]" &&
    sees ".down == (.up | reverse)" &&
    sees "(.some | map(tonumber)) == [6, 5, 5, 4] and .count == [\"4 of 12 rows\"]"
'

test_expect_success 'any column is plotted against any other' '
    sums &&
    look p <<-\EOF &&
	[reader.plot("product", "sum").dots("product against sum").length,
	 reader.filter("y=1").dots("product against sum").length]
	EOF
    sees ". == [12, 3]"
'

test_expect_success 'a large sweep says that it is sampled, and stays small' '
    project p <<-\EOF &&
	version: 2
	model: {mode: grid, parameters: {x: {min: 1, max: 20000, step: 1}}}
	calculator: {command: [jq, -c, --unbuffered, "{id, v: .model.x}"], persistent: true}
	EOF
    farm 2 p.yaml &&
    test "$(wc -c <p.out/report.html)" -lt 200000 &&
    echo "reader.texts(\".note\").join()" | look p &&
    sees "test(\"show [0-9]+ of the 20000 models\")"
'

# ---- Figures

test_expect_success 'a curve has its labels, dates, error bars and residuals' '
    printf "day,head\n2023-01-01,1\n2023-03-01,2\n2023-05-01,\n2023-07-01,4\n" >m.csv &&
    project p <<-\EOF &&
	version: 2
	scan:
	  - name: well
	    file: m.csv
	    columns: {t: day, i: head}
	    time: {origin: 2023-01-01, unit: days}
	    s: 0.5
	    labels: {t: date, i: head / m}
	calculator: {command: "echo 0 1; echo 200 4"}
	EOF
    farm 2 p.yaml &&
    look p <<-\EOF &&
	{labels: reader.texts("text", reader.figure("well")), dots: reader.dots("well").length,
	 bars: reader.all(".bars").length, note: reader.texts(".note", reader.figure("well"))}
	EOF
    sees ".labels | contains([\"date\", \"head / m\", \"2023-0\", \"/ s\"])" &&
    sees ".dots == 6 and .bars == 1 and (.note | contains([\"1 measured point is left out\"]))"
'

test_expect_success 'two angles make a polar map' '
    { echo theta,phi,i && for theta in 10 20 30; do seq -f "$theta,%g,1" 0 30 330; done; } >m.csv &&
    project p <<-\EOF &&
	version: 2
	scan: [{name: sky, file: m.csv}]
	calculator: {command: [awk, "{ print $1, $2, $1 }", "{{ positions_file }}"]}
	EOF
    farm 2 p.yaml &&
    echo "reader.texts(\".note\", reader.figure(\"sky: calculated\"))" | look p &&
    sees "contains([\"theta runs outwards, and phi anticlockwise\"])"
'

test_expect_success 'every text value has its dot, and a logarithmic parameter its decades' '
    project p <<-EOF &&
	version: 2
	model:
	  mode: grid
	  parameters:
	    name: {values: [$(seq -s , -f case%g 70)]}
	    k: {min: 0.001, max: 1000, count: 2, scale: log}
	calculator: {command: "echo {{ k }} # {{ name }}", output: number}
	EOF
    farm 3 p.yaml &&
    look p <<-\EOF &&
	{dots: reader.dots("value against name"),
	 ticks: reader.texts("text", reader.figure("value against k"))}
	EOF
    sees ".dots | unique | length == 140" &&
    sees ".ticks | index(\"0.01\") != null and index(\"1\") != null"
'

test_expect_success 'domains, transforms and rival minima are drawn' '
    example leed &&
    look leed <<-\EOF &&
	{captions: reader.texts("figcaption"), parts: reader.all("path.part", reader.figure("b10")).length}
	EOF
    sees ".captions | contains([\"b10: Pendry\", \"b10: the curve of each minimum\"])" &&
    sees ".parts == 2"
'

test_expect_success 'profiles, the band and the posterior are drawn' '
    example decay --set model.uncertainty=profile &&
    echo "[reader.texts(\"figcaption\"), reader.all(\"path.band\").length]" | look decay &&
    sees "(.[0] | contains([\"Correlations\", \"Profile of lifetime\"])) and .[1] == 1" &&
    farm 3 decay.yaml --set model.uncertainty=posterior &&
    echo "reader.texts(\"text\", reader.figure(\"The posterior\"))" | look decay &&
    sees "contains([\"amplitude\", \"lifetime\", \"background\"])"
'

test_expect_success PYTHON3 'a figure is saved as SVG that stands alone' '
    example decay &&
    echo "reader.save(\"counts\")" | look decay &&
    sees ".name | endswith(\"-counts.svg\")" &&
    jq -r .text seen >saved.svg &&
    python3 -c "import sys, xml.dom.minidom as x; x.parse(sys.stdin)" <saved.svg &&
    has saved.svg "xmlns=\"http://www.w3.org/2000/svg\"" &&
    has saved.svg "stroke=\"rgb(47, 109, 176)\"" &&
    has saved.svg ">measured<"
'

# ---- Methods

test_expect_success 'the methods give the formula, the data, the runs and the versions' '
    example decay &&
    echo "reader.texts(\"#methods\")[0]" | look decay &&
    jq -r . seen >methods &&
    has methods "R = Σ w (c − e)²" &&
    has methods "lines 3 to 43 of decay.csv" &&
    has methods "$(status decay .tasks.ok) ran the calculator" &&
    has methods "$(taskfarm --version)" &&
    has methods "$(uname -n)" &&
    has methods "lifetime: {start: 1, min: 0.01}"
'

test_done
