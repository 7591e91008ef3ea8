# Writes out the examples of the manual that have a comment before them. A "file NAME" becomes that
# file, and the "run" blocks become run.sh, in which each "shows" checks the output before it.
# A "fragment" of a project becomes N.fragment.

function unescape(line) {
    sub(/^\\&/, "", line)
    gsub(/\\-/, "-", line)
    gsub(/\\\(aq/, "'", line)
    gsub(/\\\(ha/, "^", line)
    gsub(/\\e/, "\\", line)
    return line
}

$1 == ".\\\"" && NF <= 3 && $2 ~ /^(file|run|shows|fragment)$/ { kind = $2; name = kind == "fragment" ? ++fragments ".fragment" : $3; next }
kind && $1 == ".EX" { if (kind == "run") print "{" >"run.sh"; next }
kind && $1 == ".EE" { if (kind == "run") print "} >printed; cat printed" >"run.sh"; kind = ""; next }
kind == "file" || kind == "fragment" { print unescape($0) >name }
kind == "run" { print unescape($0) >"run.sh" }
kind == "shows" { print "grep -qxF -- '" unescape($0) "' printed" >"run.sh" }
