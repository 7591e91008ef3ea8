#!/bin/sh
test_description='random kills, freezes, pauses, stops and full disks change no result

CHAOS_FAULTS (30) and CHAOS_SEED (1) choose the number of faults and their kind.'
. "$(dirname "$0")/lib.sh"

# Disks are filled only where this user may mount small ones.
chaos() {
    set -- python3 -B "$srcdir/tests/chaos/chaos.py" "${CHAOS_FAULTS:-30}" "${CHAOS_SEED:-1}"
    if ! unshare -m mount -t tmpfs none "$TMPDIR" 2>/dev/null; then
        "$@"
        return
    fi
    executable on-small-disks <<-\EOF &&
	mkdir scratch output &&
	    mount -t tmpfs -o size=8m none scratch &&
	    mount -t tmpfs -o size=64m none output &&
	    exec "$@" .
	EOF
        unshare -m ./on-small-disks "$@"
}

test_expect_success HYDRA,PYTHON3 'nothing is lost, repeated or wrong, and no run hangs or ends early' '
    test_when_finished "cat counts" &&
    chaos >counts &&
    has counts "lost 0, repeated 0, hung 0, ended early 0, wrong 0"
'

test_done
