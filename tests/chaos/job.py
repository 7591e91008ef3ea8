"""One run of taskfarm under mpiexec, and its processes. Only those are ever signalled."""

import contextlib
import os
import signal
import subprocess
import time
import uuid
from pathlib import Path

POLL = 0.002


def wait_until(condition, seconds):
    end = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > end:
            return False
        time.sleep(POLL)
    return True


def children(pid):
    try:
        return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    except OSError:
        return []


def environment(pid):
    try:
        return Path(f"/proc/{pid}/environ").read_bytes().split(b"\0")
    except OSError:
        return []


class Job:
    """The launcher's child is a proxy, whose children are supervisors, whose children are ranks."""

    def __init__(self, ranks, arguments, directory):
        self.ranks = ranks
        self.directory = directory
        name = uuid.uuid4().hex
        self.mark = f"CHAOS_JOB={name}".encode()
        launcher = os.environ.get("MPIEXEC", "mpiexec").split()
        with (directory / "said").open("w") as said:
            self.process = subprocess.Popen(
                [*launcher, "-n", str(ranks), "taskfarm", *arguments],
                cwd=directory,
                env={**os.environ, "CHAOS_JOB": name},
                stdin=subprocess.DEVNULL,
                stdout=said,
                stderr=subprocess.STDOUT,
            )

    def has_ended(self):
        return self.process.poll() is not None

    def proxies(self):
        return children(self.process.pid)

    def supervisors(self, rank):
        everyone = [pid for proxy in self.proxies() for pid in children(proxy)]
        return [pid for pid in everyone if f"PMI_RANK={rank}".encode() in environment(pid)]

    def rank(self, rank):
        return [pid for parent in self.supervisors(rank) for pid in children(parent)[:1]]

    def calculators(self, rank):
        return [pid for parent in self.rank(rank) for pid in children(parent)]

    def everyone(self):
        pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
        return [pid for pid in pids if self.mark in environment(pid)]

    def send(self, number, pids):
        """Returns whether any of them was there."""
        hit = False
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                if self.mark in environment(pid):
                    os.kill(pid, number)
                    hit = True
        return hit

    def land(self, seconds):
        """Returns whether the job, and all that it started, ended by themselves."""
        ended = wait_until(lambda: self.has_ended() and not self.everyone(), seconds)
        if not ended:
            pids = ",".join(map(str, self.everyone()))
            subprocess.run(["ps", "-Lo", "pid,ppid,stat,wchan:24,args", "-p", pids], check=False)
        while self.send(signal.SIGKILL, self.everyone()):
            time.sleep(POLL)
        self.process.wait()
        return ended
