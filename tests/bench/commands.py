"""The processor time of every command, on a small store and on large ones of each shape.

Usage: commands.py [SHAPE]...

Each large store is also made at a quarter of its size. A time that has grown by more than
SUSPECT between the two is marked with that factor, since the job has only grown by 4. With
BENCH_STORES, the stores are kept in that directory for the next time; BENCH_SHARE shrinks them.
"""

import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import table

SHARE = float(os.environ.get("BENCH_SHARE", "1"))
SUSPECT, NOTICEABLE = 6, 0.1
SERVE = {"command": ["bench-work", "serve", "sphere"], "persistent": True}


def cpu_seconds(*words):
    """Of taskfarm and all that it waits for; None if the store has nothing for this command."""
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(["taskfarm", *words], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_utime + usage.ru_stime if process.returncode in (0, 3) else None


def write(model, calculator, **sections):
    Path("p.yaml").write_text(json.dumps({"model": model, "calculator": calculator, **sections}))


def run(*flags):
    subprocess.run(["taskfarm", "p.yaml", "-q", *flags], check=True, stderr=subprocess.DEVNULL)


def grid(count, first=1, **further):
    x = {"min": first, "max": first + count - 1, "step": 1}
    return {"mode": "grid", "parameters": {"x": x}, **further}


def decay(points, **calculator):
    """Writes a measurement, and returns a calculator for it."""
    t = [30 * k / points for k in range(points)]
    i = [2 * math.exp(-x / 8) + 1 + 0.014 * math.sin(k * k) for k, x in enumerate(t)]
    Path("d.txt").write_text(table(t=t, i=i, s=[0.01] * points))
    program = f"BEGIN {{ for (k = 0; k < {points}; k++) print exp(-30 * k / {points} / tau) }}"
    return {"command": ["awk", "-vOFMT=%.12g", "-vtau={{ x }}", program], **calculator}


FIT = {"mode": "least-squares", "parameters": {"x": {"start": 6, "min": 1, "max": 20}}}
SCAN = {"file": "d.txt", "scale": "positive", "background": 0}


def small(_):
    """A fit of 30 points, with draws from its posterior."""
    write({**FIT, "mode": "global", "uncertainty": "posterior"}, decay(30), scan=[SCAN])


def models(count):
    """A grid."""
    write(grid(count, goal="minimize"), SERVE)


def front(count):
    """A grid with two objectives, half of whose models are on the front."""
    goals = {"f": "minimize", "x": "maximize"}
    write(grid(count, first=-count // 2, objectives=goals), SERVE)


def indices(count):
    """Sobol indices of six parameters."""
    parameters = {name: {"min": 0, "max": k + 1} for k, name in enumerate("abcdef")}
    write({"mode": "sensitivity", "budget": count, "parameters": parameters}, SERVE)


def scans(count):
    """A fit of scans that share each calculation."""
    write(FIT, decay(30), scan=[SCAN] * count)


def runs(count):
    """Two models of scans that have a calculation each."""
    calculator = decay(30, env={"SCAN": "{{ scan.name }}"})
    write(grid(2, first=7), calculator, scan=[SCAN] * count)


def outputs(count):
    """A hundred models with so many compared points each."""
    write(grid(100), decay(count), scan=[SCAN])


def files(count):
    """A sweep over input files, which keeps a file of each."""
    Path("in").mkdir()
    for k in range(count):
        Path(f"in/{k}.txt").write_text(f"{k}\n")
    model = {"mode": "grid", "parameters": {"f": {"files": "in/*.txt"}}}
    keep = {"files": {"all": {"match": "copy"}}}
    write(model, {"command": ["cp", "{{ f }}", "copy"]}, keep=keep)


def studies(count):
    """Studies of 1,000 models, each of which shares half with the one before."""
    for study in range(count):
        write(grid(1000, first=500 * study, goal="minimize"), SERVE)
        run()


SHAPES = {
    small: 0,
    models: 1000000,
    front: 100000,
    indices: 40000,
    scans: 4000,
    runs: 2000,
    outputs: 40000,
    files: 8000,
    studies: 100,
}
COMMANDS = [
    "check",
    "try",
    "status",
    "results",
    "results --format csv",
    "results --format jsonl",
    "results --best 10",
    "results --failed",
    "results --tasks",
    "results --tasks --best 10",
    "results --curves best",
    "results --curves all",
    "results --minima",
    "results --samples",
    "results --jacobian",
    "results --pareto",
    "results --statistics",
    "results --sensitivity",
    "report",
    "log 1",
    "studies",
    "submit --dry-run",
    "clean",
]


def with_project(line):
    command, *rest = line.split()
    return [command, "p.yaml", *rest]


def measure(shape, size, stores):
    """Returns the seconds of each command."""
    home = stores / f"{shape.__name__}-{size}"
    if not (home / "made").exists():
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir(parents=True)
        os.chdir(home)
        shape(size)
        times = {"check, before any run": cpu_seconds("check", "p.yaml")}
        times["the run"] = cpu_seconds("p.yaml", "-q") if shape is not studies else None
        (home / "made").write_text(json.dumps(times))
    os.chdir(home)
    times = json.loads((home / "made").read_text())
    times["the run again"] = cpu_seconds("p.yaml", "-q")
    for line in COMMANDS:
        times[line] = cpu_seconds(*with_project(line))
    times["KB of the report"] = Path("p.out/report.html").stat().st_size / 1e6

    shutil.rmtree("copy.out", ignore_errors=True)
    subprocess.run(["cp", "-a", "p.out", "copy.out"], check=True)
    other = ["-o", "copy.out", "--set", "model.seed=2", "--set", "limits.models=2"]
    times["check, after a change"] = cpu_seconds("check", "p.yaml", *other[:4])
    run(*other)
    times["clean --yes"] = cpu_seconds("clean", "p.yaml", "--yes", *other)
    shutil.rmtree("copy.out")
    return times


def measure_live(slots, stores):
    """The commands that talk to a run, which has so many tasks under way."""
    os.chdir(tempfile.mkdtemp(dir=stores))
    write(grid(slots), {"command": "echo {{ x }} >>{{ project_dir }}/begun; exec sleep 200"})
    command = ["taskfarm", "p.yaml", "-q", "-j", str(slots)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL):
        while not Path("begun").exists() or len(Path("begun").read_text().split()) < slots:
            time.sleep(0.1)
        for line in ["status", "status --tasks", "log 1", "cancel 1", "stop --now"]:
            print(f"  {line}: {cell(cpu_seconds(*with_project(line)))}", flush=True)


def cell(seconds, of_quarter=None):
    if seconds is None:
        return "-"
    is_suspect = of_quarter and seconds > NOTICEABLE and seconds > SUSPECT * of_quarter
    return f"{1000 * seconds:.0f}" + (f" x{seconds / of_quarter:.0f}" if is_suspect else "")


def main(stores):
    # Only the command that submit would give is shown, so any sbatch will do.
    (stores / "bin").mkdir(parents=True, exist_ok=True)
    shutil.copy("/bin/true", stores / "bin" / "sbatch")
    os.environ["PATH"] = f"{stores / 'bin'}:{os.environ['PATH']}"

    names = sys.argv[1:] or [*(shape.__name__ for shape in SHAPES), "live"]
    columns = {}
    for shape, size in SHAPES.items():
        if shape.__name__ in names:
            size = int(size * SHARE)
            quarter = measure(shape, size // 4, stores) if size else {}
            times = measure(shape, size, stores)
            column = {line: cell(times[line], quarter.get(line)) for line in times}
            columns[shape.__name__] = {"size": str(size), **column}
    print(f"{'ms':26}", *(f"{name:>9}" for name in columns))
    for line in next(iter(columns.values()), []):
        print(f"{line:26}", *(f"{column[line]:>9}" for column in columns.values()))
    if "live" in names:
        print("with 200 running tasks:")
        measure_live(200, stores)
        for words in ["schema"], ["init", "decay", "new"], ["sweep", "x=1", "--", "true"]:
            print(f"{words[0]}: {cell(cpu_seconds(*words))}")


with tempfile.TemporaryDirectory(prefix="taskfarm-bench.") as temporary:
    main(Path(os.environ.get("BENCH_STORES", temporary)).absolute())
