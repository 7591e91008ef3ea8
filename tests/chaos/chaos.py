"""Strikes runs with random faults, and counts what must never happen.

Usage: chaos.py FAULTS SEED [DISKS]

DISKS is a directory with two small file systems, `scratch` and `output`, which are filled at times.

  lost         a result that had been stored is gone
  repeated     a stored task was calculated again
  hung         a process of the job was still there after a minute
  ended early  the study is not complete, although a worker was left and nobody asked for a stop
  wrong        the study's results differ from those of a calm one
"""

import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from faults import COSTS_WORKER, DISK_FAULTS, ENDS_RUN, FAULTS
from job import Job, wait_until
from loads import LOADS, project

PATIENCE = 60
VERDICTS = ["lost", "repeated", "hung", "ended early", "wrong"]
# A task fails once three workers have died with it.
MOST_WORKERS_LOST = 2


class Study:
    def __init__(self, load, directory, disks, chance):
        self.random = chance
        self.directory = directory / "project"
        self.directory.mkdir(exist_ok=True)
        self.scratch = disks / "scratch"
        self.output = disks / "output" / "p.out"
        self.runs = directory / "runs"
        self.job = None
        shutil.rmtree(self.output, ignore_errors=True)
        (self.directory / "p.yaml").write_text(json.dumps(project(load, self.runs, self.scratch)))

    def command(self, name, *flags):
        return ["taskfarm", name, "p.yaml", "-o", str(self.output), *flags]

    def ask(self, name, *flags):
        command = self.command(name, *flags)
        return subprocess.run(command, cwd=self.directory, capture_output=True, text=True)

    def rows(self, *flags):
        listing = self.ask("results", "--format", "jsonl", *flags).stdout
        return [json.loads(line) for line in listing.splitlines()]

    def stored(self):
        return {task["id"] for task in self.rows("--tasks")}

    def started(self):
        return set(self.runs.read_text().split())

    def outcome(self):
        curves = self.ask("results", "--curves", "7").stdout
        return [{**model, "seconds": None} for model in self.rows()], curves

    def said(self):
        return (self.directory / "said").read_text(errors="replace")

    def is_complete(self):
        return self.ask("status").returncode == 0

    def launch(self):
        self.runs.write_text("")
        (self.directory / "finish").unlink(missing_ok=True)
        arguments = ["p.yaml", "-o", str(self.output)]
        self.job = Job(self.random.randint(4, 6), arguments, self.directory)

    def await_bytes(self, count):
        """Waits until the calculators have noted so much."""
        wait_until(lambda: self.job.has_ended() or self.runs.stat().st_size >= count, PATIENCE)


def calm_run(study):
    study.launch()
    assert study.job.land(PATIENCE) and study.is_complete(), study.said()
    assert study.stored() == study.started(), "repeats could not be seen"
    return study.outcome(), len(study.stored()), study.runs.stat().st_size


def await_moment(study, moment, work_left):
    """`work_left` is in bytes of notes."""
    # Hydra hangs any MPI program if it gets a signal before it has started the ranks.
    wait_until(lambda: study.job.has_ended() or study.job.rank(0), PATIENCE)
    if moment == "start-up":
        wait_until(study.job.has_ended, study.random.uniform(0, 0.3))
    elif moment == "the end":
        study.await_bytes(0.98 * work_left)
        wait_until(study.job.has_ended, study.random.uniform(0, 0.15))
    else:
        study.await_bytes(study.random.uniform(0.01, 0.8) * work_left)


def disturb(study, faults, work_left):
    """Returns the faults that struck, and whether they excuse an early end."""
    moments = ["start-up", "work", "work", "work", "work", "the end"]
    workers = list(range(1, study.job.ranks))
    study.random.shuffle(workers)
    struck, workers_lost, excused = [], 0, False
    for moment in moments:
        fault = study.random.choices(faults, [fault.weight for fault in faults])[0]
        too_many = fault.harm == COSTS_WORKER and workers_lost == MOST_WORKERS_LOST
        if too_many or (moment == "start-up" and study.random.random() > 0.3):
            continue
        await_moment(study, moment, work_left)
        if study.job.has_ended():
            break
        if not fault.strike(study, workers[workers_lost]):
            continue
        struck.append((fault.name, moment))
        workers_lost += fault.harm == COSTS_WORKER
        # A worker without room for its scratch directory gives up.
        needed_for_start = fault.harm == COSTS_WORKER or fault in DISK_FAULTS
        if fault.harm == ENDS_RUN or (moment == "start-up" and needed_for_start):
            excused = True
            break
    return struck, excused


def disturbed_run(study, faults, tasks, notes):
    before = study.stored()
    study.launch()
    struck, excused = disturb(study, faults, notes * (1 - len(before) / tasks))
    meanwhile = study.stored()
    hung = not study.job.land(PATIENCE)
    complete = study.is_complete()
    said = study.said()
    gave_up_on_living = said.count("silent") > sum("a worker" in name for name, _ in struck)
    # On a busy machine a worker can still be starting when the others are far into their work.
    if "during start-up" in said and any("a worker" in name for name, _ in struck):
        excused = True
        struck[-1] = (struck[-1][0], "start-up")
    verdicts = {
        "lost": len((before | meanwhile) - study.stored()),
        "repeated": len(before & study.started()),
        "hung": hung,
        "ended early": not excused and (not complete or gave_up_on_living),
    }
    if any(verdicts.values()):
        print(f"{verdicts} after {struck}:\n{said}", flush=True)
    return struck, verdicts, complete


def main(wanted, seed, directory, disks):
    chance = random.Random(seed)
    faults = FAULTS + (DISK_FAULTS if disks else [])
    if not disks:
        disks = directory
        (disks / "output").mkdir()
    calm = {name: calm_run(Study(load, directory, disks, chance)) for name, load in LOADS.items()}

    kinds, moments, verdicts, studies = Counter(), Counter(), Counter(), 0
    while kinds.total() < wanted:
        name = list(LOADS)[studies % len(LOADS)]
        outcome, tasks, notes = calm[name]
        study = Study(LOADS[name], directory, disks, chance)
        complete = False
        while not complete:
            struck, found, complete = disturbed_run(study, faults, tasks, notes)
            kinds.update(kind for kind, _ in struck)
            moments.update(moment for _, moment in struck)
            verdicts.update(found)
            assert struck or complete, "a run without faults did not complete the study"
        if study.outcome() != outcome:
            verdicts["wrong"] += 1
            print(f"wrong results of '{name}': {study.ask('status').stdout}", flush=True)
        studies += 1

    print(f"{kinds.total()} faults in {studies} studies: {dict(kinds)}; at {dict(moments)}")
    print(", ".join(f"{verdict} {verdicts[verdict]}" for verdict in VERDICTS))
    return 1 if verdicts.total() else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="chaos.") as temporary:
        small_disks = Path(sys.argv[3]).resolve() if len(sys.argv) > 3 else None
        sys.exit(main(int(sys.argv[1]), int(sys.argv[2]), Path(temporary), small_disks))
