"""A grid of a million models against one of a hundred thousand, and resuming it."""

from statistics import median

from common import RELEASE, Project, sweep

SMALL, LARGE, LEFT, ROUNDS = 100000, 1000000, 1000, 3


def grid(count, program="taskfarm"):
    settings = sweep(count, ["bench-work", "serve", "sphere"], persistent=True)
    return Project(settings, program=program)


def run_and_resume(program):
    """The time and memory of the run, and the times of resuming with models left and with none."""
    with grid(LARGE, program) as project:
        limits = [f"limits.models={LARGE - LEFT * left}" for left in range(ROUNDS, -1, -1)]
        first, *further = (project.run(3, "--set", limit) for limit in limits)
        with_left = median(seconds for seconds, _ in further)
        complete = median(project.run(3, "--set", limits[-1])[0] for _ in range(ROUNDS))
        report = (project.dir / "bench.out" / "report.html").stat().st_size
    print(f"{program}: {first[0]:.1f} s, peak {first[1] / 1024:.1f} MB, report {report // 1000} KB")
    print(f"  resuming with {LEFT} left {with_left:.2f} s, with none {complete:.2f} s", flush=True)
    return *first, with_left, complete


with grid(SMALL) as small:
    small_seconds, small_memory = small.run(3)
seconds, memory, with_left, complete = run_and_resume("taskfarm")
per_task = seconds / LARGE / (small_seconds / SMALL)
print(f"against {SMALL} models: time per task {per_task:.2f}, memory {memory / small_memory:.2f}")
if RELEASE:
    _, _, old_with_left, old_complete = run_and_resume(RELEASE)
    print(f"against the release: {with_left / old_with_left:.2f} and {complete / old_complete:.2f}")
