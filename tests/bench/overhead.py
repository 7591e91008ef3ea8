"""The cost of a task, against the bare loop and the peers, in alternation and by medians."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import RELEASE, Project, sweep, timed

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "3"))
PEER = str(Path(__file__).with_name("peer.py"))
FUTURES = ["mpiexec", "-n", "3", sys.executable, "-m", "mpi4py.futures", PEER]


def farm(settings, program="taskfarm"):
    with Project(settings, program=program) as project:
        return project.run(3)[0]


def peer(command):
    with tempfile.TemporaryDirectory() as where:
        return timed(command, cwd=where, stderr=subprocess.DEVNULL)[0]


def race(title, runners, rounds=ROUNDS):
    times = {name: [] for name in runners}
    for _ in range(rounds):
        for name, runner in runners.items():
            # A peer that takes several times as long as the first needs no second look.
            if not times[name] or times[name][0] < 4 * next(iter(times.values()))[0]:
                times[name].append(runner())
    medians = {name: statistics.median(values) for name, values in times.items()}
    print(title)
    for name, seconds in medians.items():
        ratio = seconds / next(iter(medians.values()))
        print(f"  {name:16} {seconds:7.2f} s  {ratio:6.3f} x", flush=True)
    return medians


def launchers(count, command):
    words = " ".join(command)
    return {
        "bare loop": lambda: peer(["bench-work", "loop", str(count), *command]),
        "taskfarm": lambda: farm(sweep(count, [*command, "{{ x }}"])),
        "the release": lambda: farm(sweep(count, [*command, "{{ x }}"]), RELEASE),
        "xargs -P2": lambda: peer(["sh", "-c", f"seq {count} | xargs -P2 -n1 {words}"]),
        "mpi4py.futures": lambda: peer([*FUTURES, "futures", str(count), *command]),
        "HyperQueue": lambda: peer([sys.executable, PEER, "hyperqueue", str(count), *command]),
        "GNU parallel": lambda: peer(["sh", "-c", f"seq {count} | parallel -j2 {words}"]),
    }


def compare(title, count, command, names):
    runners = launchers(count, command)
    if not shutil.which("parallel"):
        del runners["GNU parallel"]
    if not RELEASE:
        del runners["the release"]
    race(title, {n: r for n, r in runners.items() if n in names or not names})


def short():
    compare("20,000 runs of true", 20000, [shutil.which("true")], [])


def cpu():
    turns = int(1e8 * 0.16 / peer(["bench-work", "spin", "100000000"]))
    command = [shutil.which("bench-work"), "spin", str(turns)]
    compare("200 tasks of 0.16 s of CPU", 200, command, ["bare loop", "taskfarm"])


def persistent():
    counts = {"bare pipes": 500000, "taskfarm": 500000, "mpi4py.futures": 20000}
    settings = sweep(counts["taskfarm"], ["bench-work", "serve", "empty"], persistent=True)
    runners = {
        "taskfarm": lambda: farm(settings),
        "bare pipes": lambda: peer(["bench-work", "exchange", str(counts["bare pipes"])]),
        "mpi4py.futures": lambda: peer([*FUTURES, "empty", str(counts["mpi4py.futures"])]),
    }
    if RELEASE:
        counts["the release"] = counts["taskfarm"]
        runners["the release"] = lambda: farm(settings, RELEASE)
    for name, seconds in race(f"empty tasks {counts}", runners).items():
        print(f"  {name:16} {counts[name] / seconds:7.0f} a second")


def sleeping():
    for ranks, slots in (65, 1), (4, 16):
        with Project(sweep(640, ["sleep", "1"], reuse=False)) as project:
            project.run(ranks, "-j", str(slots))
            print(f"64 slots as {ranks} ranks: {project.busy(64):.1%} busy", flush=True)


def waiting():
    def seconds(pid):
        tasks = Path(f"/proc/{pid}/task").iterdir()
        return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9

    for doorbell in "1", "0":
        with Project(sweep(1, ["sleep", "8"])) as project, ThreadPoolExecutor() as pool:
            env = {**os.environ, "TASKFARM_DOORBELL": doorbell}
            pool.submit(timed, project.command(3), env=env)
            time.sleep(2)
            status = project.dir / "bench.out" / "status.json"
            pids = subprocess.check_output(["jq", ".pid, .workers[].pid", status]).split()
            before = [seconds(int(pid)) for pid in pids]
            time.sleep(5)
            shares = [(seconds(int(p)) - b) / 5 for p, b in zip(pids, before, strict=True)]
            print(f"waiting ranks, doorbell {doorbell}:", *(f"{s:.2%}" for s in shares))


for part in sys.argv[1:] or ["short", "cpu", "persistent", "sleeping", "waiting"]:
    globals()[part]()
