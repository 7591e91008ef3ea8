#!/bin/sh
test_description='three hosts in network namespaces, over TCP'
. "$(dirname "$0")/lib.sh"

# The hosts are ${net}1 to ${net}3. A bridge in a fourth namespace joins them.
net=tf$$
hub=${net}hub
if ! test_have_prereq HYDRA || ! ip netns add "$hub" 2>/dev/null; then
    skip_all='needs Hydra, and the right to make network namespaces'
    test_done
fi

remove_hosts() {
    for host in "$hub" "${net}1" "${net}2" "${net}3"; do ip netns del "$host"; done
}
trap 'code=$?; remove_hosts; (exit $code); die' EXIT

# make_host NUMBER
make_host() {
    ip netns add "$net$1" &&
        ip -n "$hub" link add "port$1" type veth peer name eth0 netns "$net$1" &&
        ip -n "$hub" link set "port$1" master hub &&
        ip -n "$net$1" addr add "10.77.0.$1/24" dev eth0 &&
        ip -n "$net$1" link set eth0 up &&
        ip -n "$net$1" link set lo up
}

make_hosts() {
    ip -n "$hub" link add hub type bridge &&
        ip -n "$hub" link set hub up &&
        make_host 1 &&
        make_host 2 &&
        make_host 3
}

is_up() { ip -n "$net$1" link show eth0 | grep "state UP"; }

# Connects every host, also one that was cut off.
connect_hosts() {
    for i in 1 2 3; do
        ip -n "$hub" link set "port$i" up &&
            await is_up $i || return 1
    done
}

make_hosts || error "could not make the hosts"

# Hydra calls this in place of ssh. Its path is a word of MPIEXEC, so it can have no space.
fake_ssh=$builddir/tests/$net.sh
executable "$fake_ssh" <<'EOF'
while [ "${1#-}" != "$1" ]; do shift; done
host=$1
shift
exec ip netns exec "$host" unshare -u sh -c "hostname $host; exec $*"
EOF
cleanup "rm '$fake_ssh'"

export UCX_TLS=tcp,self UCX_NET_DEVICES=eth0
MPIEXEC="ip netns exec ${net}1 $MPIEXEC -launcher ssh -launcher-exec $fake_ssh"
export MPIEXEC="$MPIEXEC -localhost 10.77.0.1 -hosts ${net}1,${net}2,${net}3"

test_expect_success 'products, the map and the counters work across hosts' '
    connect_hosts &&
    project p <<-\EOF &&
	model: {mode: grid, parameters: {x: {min: 1, max: 12, step: 1}}}
	emitter: {count: 3}
	prepare: {command: touch made, produces: [made]}
	calculator:
	  command: cat made >/dev/null && taskfarm state incr n
	  output: number
	EOF
    farm 4 p.yaml &&
    holds p "map(.objective) | add == 666" &&
    status p ".workers | map(.host) | unique | length == 3" &&
    status p ".counters.started == 36"
'

test_expect_success 'the tests on several ranks pass across hosts' '
    connect_hosts &&
    test_when_finished "cat out" &&
    CK_RUN_CASE=window CK_VERBOSITY=normal "$builddir/tests/mpi/mpi" >out &&
    grep "^100%: Checks: [1-9]" out
'

# A task answers x, with its worker's iteration as a further digit.
test_expect_success 'a spare on one host replaces a killed worker on another' '
    connect_hosts &&
    sweep p 8 "$(gated 2)\$TASKFARM_ITERATION" "  output: number" "workers: {spare: 1}" &&
    launch 4 p.yaml &&
    await status p ".tasks.ok == 2" &&
    await lines "$MARKS/runs" 4 &&
    worker=$(status p ".workers[0].pid") &&
    kill -9 "$worker" &&
    await status p ".workers[2].active_rank == 0" &&
    open_gate &&
    land 0 &&
    holds p ".[7].objective == 81"
'

test_expect_success 'a host that is cut off loses its tasks, and the job ends well' '
    connect_hosts &&
    sweep p 8 "$(gated 2)" "  output: number" "workers: {silence: 3}" &&
    launch 3 p.yaml &&
    await status p ".tasks.ok == 2" &&
    await lines "$MARKS/runs" 4 &&
    ip -n "$hub" link set port3 down &&
    await status p ".workers[1].mode == \"terminated\"" &&
    open_gate &&
    land 0 &&
    holds p "map(.objective) == [1, 2, 3, 4, 5, 6, 7, 8]" &&
    await no_survivors
'

test_done
