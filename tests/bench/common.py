"""Running taskfarm and reading its results, for the benchmarks."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# The executable of the last release, as a peer.
RELEASE = os.environ.get("BENCH_RELEASE")


def timed(command, **options):
    """Returns the wall time, and the peak memory in KB of the largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, **options)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        print("  exit", process.returncode, "from", *command[:6])
    return time.perf_counter() - start, usage.ru_maxrss


def serve(answer):
    """Acts as a persistent calculator; `answer` gets the parameters' values as a list."""
    for line in sys.stdin:
        task = json.loads(line)
        print(json.dumps({"id": task["id"], **answer(list(task["model"].values()))}), flush=True)


def formula_calculator(formula, digits=17):
    program = str(Path(__file__).with_name("formula.py"))
    return {"command": [sys.executable, "-S", program, formula, str(digits)], "persistent": True}


def table(**columns):
    """The text of a measurement with these columns."""
    rows = (" ".join(repr(float(v)) for v in row) for row in zip(*columns.values(), strict=True))
    return "\n".join([" ".join(columns), *rows, ""])


class Project:
    """A project in a temporary directory. JSON is YAML."""

    def __init__(self, settings, files=None, program="taskfarm"):
        self.program = program
        self.dir = Path(tempfile.mkdtemp(prefix="taskfarm-bench."))
        self.path = self.dir / "bench.yaml"
        self.path.write_text(json.dumps(settings))
        for name, text in (files or {}).items():
            (self.dir / name).write_text(text)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        shutil.rmtree(self.dir)

    def command(self, ranks, *flags):
        launcher = ["mpiexec", "-n", str(ranks)] if ranks > 1 else []
        return [*launcher, self.program, str(self.path), "-q", *flags]

    def run(self, ranks=1, *flags):
        return timed(self.command(ranks, *flags), stderr=subprocess.DEVNULL)

    def results(self, *flags):
        command = ["taskfarm", "results", self.path, "--format", "jsonl", *flags]
        return [json.loads(line) for line in subprocess.check_output(command).splitlines()]

    def best(self):
        return json.loads((self.dir / "bench.out" / "best.json").read_text())

    def busy(self, slots):
        """The share of slot time in use, from when all slots have begun to the last start."""
        tasks = self.results("--tasks")
        starts = sorted(task["started"] for task in tasks)
        begin, end = starts[slots - 1], starts[-1]
        spans = [(t["started"], t["started"] + t["seconds"]) for t in tasks]
        return sum(max(0, min(b, end) - max(a, begin)) for a, b in spans) / slots / (end - begin)


def sweep(count, command, **calculator):
    grid = {"x": {"min": 1, "max": count, "step": 1}}
    return {
        "model": {"mode": "grid", "parameters": grid},
        "calculator": {"command": command, **calculator},
    }
