"""Tasks that differ, and a slow host, on four hosts in network namespaces; and 256 ranks."""

import os
import random
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

from common import Project, sweep, timed

HOSTS, CORES = 4, 8
SCRIPT = str(Path(__file__).resolve().parent.parent / "hosts")


@contextmanager
def hosts():
    """Gives the words that start a rank on each host."""
    arguments = [f"tb{os.getpid()}", str(HOSTS)]
    subprocess.run([SCRIPT, "up", *arguments], check=True)
    try:
        launcher = subprocess.check_output([SCRIPT, "launcher", *arguments], text=True).split()
        yield [*launcher, "-n", str(HOSTS)]
    finally:
        subprocess.run([SCRIPT, "down", *arguments], check=True)


def draw_tasks(seed, count):
    """Rows of cores, ranks and seconds. One in twenty is too large for a host."""
    rng = random.Random(seed)
    for _ in range(count):
        spans = rng.random() < 0.05
        cores, ranks = (
            (rng.choice([1, 2]), rng.randint(9, 12)) if spans else (rng.randint(1, CORES), 1)
        )
        yield cores, ranks, round(rng.uniform(0.2, 2), 2)


def most_at_once(log):
    """The most cores that tasks have held on one host, by their own account."""
    held, most = defaultdict(int), 0
    for line in log.read_text().splitlines():
        cores, names = line.split()
        for name in names.split(","):
            held[name] += int(cores)
            most = max(most, held[name])
    return most


def packing():
    note = "echo %s{{ c }} {{ task.hosts }} >>{{ project_dir }}/held"
    settings = {
        "model": {"mode": "table", "file": "tasks.csv"},
        "calculator": {
            "command": f"{note % ''}; sleep {{{{ t }}}}; {note % '-'}",
            "cores": "{{ c }}",
            "ranks": "{{ r }}",
            "reuse": False,
        },
        "workers": {"slots": "auto", "cores": CORES},
    }
    for seed in 1, 2, 3:
        rows = list(draw_tasks(seed, 300))
        text = "c,r,t\n" + "".join(f"{c},{r},{t}\n" for c, r, t in rows)
        with hosts() as launcher, Project(settings, {"tasks.csv": text}) as project:
            timed([*launcher, *project.command(1)], stderr=subprocess.DEVNULL)
            tasks = project.results("--tasks")
            span = max(t["started"] + t["seconds"] for t in tasks) - min(
                t["started"] for t in tasks
            )
            busy = sum(c * r * t for c, r, t in rows) / (HOSTS * CORES * span)
            last = max(t["started"] for t in tasks)
            first = min(t["started"] for t in tasks)
            held = (
                c * r * min(t["seconds"], last - t["started"])
                for (c, r, _), t in zip(rows, tasks, strict=True)
            )
            steady = sum(held) / (HOSTS * CORES * (last - first))
            most = most_at_once(project.dir / "held")
            print(
                f"seed {seed}: {busy:.1%} of the cores busy over {span:.0f} s, "
                f"{steady:.1%} up to the last start; at most {most} of {CORES} held",
                flush=True,
            )


def backup():
    count, slots = 100, 2
    ideal = count / (slots * (HOSTS - 1 + 0.1))
    for wanted in False, True:
        settings = sweep(
            count, "[ $(hostname) = 10.77.0.4 ] && exec sleep 10; sleep 1 # {{ x }}", backup=wanted
        )
        with hosts() as launcher, Project(settings) as project:
            begin = time.time()
            timed([*launcher, *project.command(1, "-j", str(slots))], stderr=subprocess.DEVNULL)
            end = max(t["started"] + t["seconds"] for t in project.results("--tasks"))
            print(
                f"backup {wanted}: {(end - begin) / ideal:.2f} times the ideal {ideal:.1f} s",
                flush=True,
            )


def proportional_memory(pid):
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1024


def large(ranks=256):
    workers = ranks - 1
    with Project(sweep(20 * workers, ["sleep", "1"], reuse=False)) as project:
        begin = time.time()
        run = subprocess.Popen(project.command(ranks), stderr=subprocess.DEVNULL)
        status = project.dir / "bench.out" / "status.json"
        while not status.exists() and run.poll() is None:
            time.sleep(0.2)
        time.sleep(5)
        pids = subprocess.check_output(["jq", ".workers[].pid", status]).split()
        memory = sum(proportional_memory(int(pid)) for pid in pids[:20]) / 20
        run.wait()
        first = min(task["started"] for task in project.results("--tasks"))
        print(
            f"{ranks} ranks: {project.busy(workers):.1%} busy, "
            f"first task after {first - begin:.1f} s, {memory:.1f} MB a rank"
        )


for part in sys.argv[1:] or ["packing", "backup", "large"]:
    globals()[part]()
