#!/bin/sh
test_description='three hosts in network namespaces, over TCP'
. "$(dirname "$0")/lib.sh"

net=tf$$
if ! test_have_prereq HYDRA || ! ip netns add "${net}hub" 2>/dev/null; then
    skip_all='needs Hydra, and the right to make network namespaces'
    test_done
fi
remove_hosts() { for host in hub 1 2 3; do ip netns del "$net$host"; done; }
trap 'code=$?; remove_hosts; (exit $code); die' EXIT

make_hosts() {
    ip -n "${net}hub" link add hub type bridge && ip -n "${net}hub" link set hub up &&
        for i in 1 2 3; do
            ip netns add "$net$i" && ip -n "${net}hub" link add "port$i" type veth peer name eth0 netns "$net$i" &&
                ip -n "${net}hub" link set "port$i" master hub up && ip -n "$net$i" addr add "10.77.0.$i/24" dev eth0 &&
                ip -n "$net$i" link set eth0 up && ip -n "$net$i" link set lo up || return 1
        done
}
is_up() { ip -n "$net$1" link show eth0 | grep "state UP"; }

cat >"$builddir/tests/$net.sh" <<'EOF'
#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
host=$1
shift
exec ip netns exec "$host" unshare -u sh -c "hostname $host; exec $*"
EOF
chmod +x "$builddir/tests/$net.sh"
cleanup "rm '$builddir/tests/$net.sh'"
export UCX_TLS=tcp,self UCX_NET_DEVICES=eth0
export MPIEXEC="ip netns exec ${net}1 $MPIEXEC -launcher ssh -launcher-exec $builddir/tests/$net.sh -localhost 10.77.0.1 -hosts ${net}1,${net}2,${net}3"

test_expect_success 'the hosts are up' 'make_hosts && await is_up 1 && await is_up 2 && await is_up 3'

test_expect_success 'products, the map and the counters work across hosts' '
    sweep p 12 "cat made >/dev/null && taskfarm state incr n" "  output: number" "emitter: {count: 3}" "prepare: {command: touch made, produces: [made]}" &&
    farm 4 p.yaml && holds p "map(.objective) | add == 666" &&
    status p "(.workers | map(.host) | unique | length) == 3 and .counters.started == 36"'

test_expect_success 'the tests on several ranks pass across hosts' 'CK_RUN_CASE=window "$builddir/tests/mpi/mpi"'

test_expect_success 'a spare on one host replaces a killed worker on another' '
    sweep p 8 "$(gated 2)\$TASKFARM_ITERATION" "  output: number" "workers: {spare: 1}" && launch 4 p.yaml &&
    await status p ".tasks.ok == 2" && await lines "$MARKS/runs" 4 && kill -9 "$(status p ".workers[0].pid")" &&
    await status p ".workers[2].active_rank == 0" && touch "$MARKS/go" && land 0 && holds p ".[7].objective == 81"'

test_expect_success 'a host that is cut off loses its tasks, and the job ends well' '
    sweep p 8 "$(gated 2)" "  output: number" "workers: {silence: 3}" && launch 3 p.yaml &&
    await status p ".tasks.ok == 2" && await lines "$MARKS/runs" 4 && ip -n ${net}hub link set port3 down &&
    await status p ".workers[1].mode == \"terminated\"" && touch "$MARKS/go" && land 0 &&
    holds p "map(.objective) == [1,2,3,4,5,6,7,8]" && await no_survivors'

test_done
