"""Fits from a fair start on 64 slots, with log-normal run times, in simulated time.

The real executable runs, but its calculators only hand their pipes to this script. That gives each
task a duration, and answers the one that would end first whenever taskfarm has nothing left to do.
So the search's own time counts as none. BENCH_RELEASE names the executable to compare with.
"""

import contextlib
import heapq
import json
import os
import select
import signal
import subprocess
import time

import numpy as np
import wide_problems
from common import Project, table

SEEDS = range(100, 100 + int(os.environ.get("BENCH_SEEDS", "3")))
SIGMA = float(os.environ.get("BENCH_SIGMA", "1"))
SLOTS = 64
LONGEST = 600  # in median run times
SHORT_TASK = 0.025  # real seconds; quicker tasks would be queued ahead at the workers
np.seterr(all="ignore")


def read(path):
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 4096)
    finally:
        os.close(descriptor)


class Farm:
    """The processes of one run, and the calculators among them."""

    def __init__(self, command):
        self.process = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        self.calculators = {}  # by the descriptor of their input: the process, and their output
        self.known = set()
        self.poll = select.poll()

    def adopt(self, pid):
        source = os.open(f"/proc/{pid}/fd/0", os.O_RDONLY)
        self.calculators[source] = os.pidfd_open(pid), os.open(f"/proc/{pid}/fd/1", os.O_WRONLY)
        self.known.add(pid)
        self.poll.register(source)

    def is_busy(self, pid):
        try:
            for thread in os.listdir(f"/proc/{pid}/task"):
                _, name, state = read(f"/proc/{pid}/task/{thread}/stat").split(maxsplit=3)[:3]
                if name == b"(sleep)":
                    self.adopt(pid)
                if state != b"S" or name == b"(sleep)":
                    return True
            children = set(map(int, read(f"/proc/{pid}/task/{pid}/children").split()))
            return any(map(self.is_busy, children - self.known))
        except (OSError, ValueError):
            return True

    def tasks(self):
        """Those that begin before all processes are asleep, each with its calculator."""
        quiet = 0
        while quiet < 2 and self.process.poll() is None:
            ready = self.poll.poll(0)
            for source, _ in ready:
                if line := os.read(source, 1 << 16):
                    yield json.loads(line), source
                else:
                    self.dismiss(source)
            if ready or self.is_busy(self.process.pid):
                quiet = 0
                time.sleep(0.002)
            else:
                quiet += 1

    def dismiss(self, source):
        process, sink = self.calculators.pop(source)
        self.poll.unregister(source)
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(process, signal.SIGTERM)
        for descriptor in process, source, sink:
            os.close(descriptor)

    def close(self):
        for source in list(self.calculators):
            self.dismiss(source)
        self.process.wait()


def simulate(command, problem, goal):
    """Returns the times at which a run has first come within the goal, and the last has ended."""
    farm, rng = Farm(command), np.random.default_rng(problem.seed)
    now, answer, running = 0.0, np.inf, []
    while farm.process.poll() is None:
        for task, source in farm.tasks():
            ends = now + np.exp(SIGMA * rng.normal())
            heapq.heappush(running, (ends, task["id"], time.monotonic(), source, task["model"]))
        if len(farm.calculators) < len(farm.known):  # the run is ending, and kills what is left
            running.clear()
        if not running:
            time.sleep(0.002)
            continue
        now, name, begun, source, values = heapq.heappop(running)
        if now > LONGEST:
            farm.process.terminate()
            now = np.inf
            break
        curve = problem.function(problem.x, np.array(list(values.values()), float))
        if np.sum(((curve - problem.data) / problem.s) ** 2) <= goal:
            answer = min(answer, now)
        reply = {"i": curve.tolist()} if np.isfinite(curve).all() else {"error": "no solution"}
        time.sleep(max(0, begun + SHORT_TASK - time.monotonic()))
        os.write(farm.calculators[source][1], json.dumps({"id": name, **reply}).encode() + b"\n")
    farm.close()
    return answer, now


def fit(program, problem, goal, **model):
    parameters = {}
    for i, start in enumerate(problem.values(problem.fair_start())):
        bounds = dict(zip(("min", "max", "scale"), problem.bounds[i], strict=False))
        parameters[f"p{i}"] = {"start": start, **bounds}
    settings = {
        "version": 2,
        "model": {"mode": "least-squares", "parameters": parameters, **model},
        "scan": [{"file": "data", "s": problem.s}],
        "calculator": {"command": ["sleep", "3600"], "persistent": True},
    }
    with Project(settings, {"data": table(x=range(len(problem.data)), i=problem.data)}) as project:
        return simulate([program, str(project.path), "-q", "-j", str(SLOTS)], problem, goal)


def describe(times, peer):
    """The ratios are the geometric means over the fits that both have solved."""
    text = f"{np.isfinite(times[:, 0]).mean():7.0%}"
    for column in range(2):
        text += f"{np.median(times[:, column]):9.1f}"
        both = np.isfinite(times[:, [0, column]] + peer[:, [0, column]]).all(axis=1)
        text += f"{np.exp(np.mean(np.log(times[both, column] / peer[both, column]))):7.2f}"
    return text


def main():
    contenders = [
        ("default", "taskfarm", {}),
        ("not reproducible", "taskfarm", {"reproducible": False}),
    ]
    if "BENCH_RELEASE" in os.environ:
        contenders.insert(0, ("the release", os.environ["BENCH_RELEASE"], {}))
    for half in os.environ.get("BENCH_HALVES", "TUNED UNTUNED").split():
        entries = getattr(wide_problems, half)
        problems = [wide_problems.Problem(entry, seed) for entry in entries for seed in SEEDS]
        goals = [problem.goal() for problem in problems]
        print(f"{half.lower():18} solved   answer  ratio      end  ratio")
        peer = None
        for name, program, model in contenders:
            cases = zip(problems, goals, strict=True)
            times = np.array([fit(program, problem, goal, **model) for problem, goal in cases])
            peer = times if peer is None else peer
            print(f"  {name:16}{describe(times, peer)}", flush=True)


if __name__ == "__main__":
    main()
