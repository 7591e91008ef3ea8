"""What can happen to a run. A fault gets the study and a worker, and returns whether it struck."""

import contextlib
import signal
import subprocess
import time
from collections import namedtuple

# A run must outlive a harmless fault, and finish its study. One that costs a worker is harmless
# once the ranks have started.
HARMLESS, COSTS_WORKER, ENDS_RUN = range(3)
Fault = namedtuple("Fault", "name weight harm strike")


def sender(number, find):
    return lambda study, worker: study.job.send(number, find(study.job, worker))


def pauser(find):
    def strike(study, worker):
        job = study.job
        pids = find(job, worker)
        hit = job.send(signal.SIGSTOP, pids)
        # Most are brief, and some longer than the workers' silence and the tasks' timeout.
        time.sleep(study.random.choice([0.1, 0.1, 0.3, 0.3, 0.5, 2.5, 5.5]))
        job.send(signal.SIGCONT, pids)
        return hit

    return strike


def filler(find):
    def strike(study, _):
        path = find(study) / "filler"
        with contextlib.suppress(OSError), path.open("wb", buffering=0) as file:
            for _ in range(30):
                with contextlib.suppress(OSError):
                    while file.write(bytes(1 << 20)):
                        pass
                time.sleep(0.01)
        path.unlink(missing_ok=True)
        return True

    return strike


def make_finish_file(study, _):
    (study.directory / "finish").touch()
    return True


def stop_now(study, _):
    subprocess.run(study.command("stop", "--now"), cwd=study.directory, capture_output=True)
    return True


def launcher(job, _):
    return [job.process.pid]


def leader(job, _):
    return job.rank(0)


def its_rank(job, worker):
    return job.rank(worker)


def its_calculator(job, worker):
    return job.calculators(worker)


def a_running_supervisor(job, worker):
    """Before it has forked, nothing tells a frozen process from a slow start."""
    rank = worker - 1
    return job.supervisors(rank) if job.rank(rank) else []


KILL, STOP = signal.SIGKILL, signal.SIGSTOP
FAULTS = [
    Fault("kill a worker", 30, COSTS_WORKER, sender(KILL, its_rank)),
    Fault("freeze a worker", 3, COSTS_WORKER, sender(STOP, its_rank)),
    Fault("kill a calculator", 10, HARMLESS, sender(KILL, its_calculator)),
    Fault("freeze a calculator", 2, HARMLESS, sender(STOP, its_calculator)),
    Fault("freeze a supervisor", 6, HARMLESS, sender(STOP, a_running_supervisor)),
    Fault("pause rank 0", 5, HARMLESS, pauser(leader)),
    Fault("pause the job", 5, HARMLESS, pauser(lambda job, _: job.everyone())),
    Fault("kill rank 0", 4, ENDS_RUN, sender(KILL, leader)),
    Fault("kill a supervisor", 3, ENDS_RUN, sender(KILL, lambda job, rank: job.supervisors(rank))),
    Fault("kill the proxy", 3, ENDS_RUN, sender(KILL, lambda job, _: job.proxies())),
    Fault("kill the launcher", 3, ENDS_RUN, sender(KILL, launcher)),
    Fault("SIGUSR1", 2, ENDS_RUN, sender(signal.SIGUSR1, launcher)),
    Fault("SIGINT", 2, ENDS_RUN, sender(signal.SIGINT, launcher)),
    Fault("the finish file", 1, ENDS_RUN, make_finish_file),
    Fault("stop --now", 1, ENDS_RUN, stop_now),
]
DISK_FAULTS = [
    Fault("fill the scratch disk", 6, HARMLESS, filler(lambda study: study.scratch)),
    Fault("fill the output's disk", 4, ENDS_RUN, filler(lambda study: study.output.parent)),
]
