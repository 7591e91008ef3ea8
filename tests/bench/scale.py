"""A grid of a million models against one of a hundred thousand."""

from common import Project, sweep, timed

SMALL, LARGE, LEFT = 100000, 1000000, 1000


def grid(count):
    return Project(sweep(count, ["bench-work", "serve", "sphere"], persistent=True))


figures = {}
for count in SMALL, LARGE:
    with grid(count) as project:
        seconds, memory = project.run(3)
        figures[count] = seconds / count, memory
        print(f"{count} models: {seconds:.1f} s, peak {memory / 1024:.1f} MB", flush=True)
        if count < LARGE:
            continue
        resume = project.run(3)[0]
        status = timed(["taskfarm", "status", project.path])[0]
        best = timed(["taskfarm", "results", project.path, "--best", "10"])[0]
        report = (project.dir / "bench.out" / "report.html").stat().st_size
        print(f"resume {resume:.2f} s ({resume / seconds:.3f} of the run), status {status:.2f} s")
        print(f"results --best {best:.2f} s, report.html {report / 1000:.0f} KB")
with grid(LARGE) as project:
    project.run(3, "--set", f"limits.models={LARGE - LEFT}")
    resume = project.run(3)[0]
    print(f"resume with {LEFT} left, and new outputs {resume:.2f} s ({resume / seconds:.3f})")
small, large = figures.values()
print(f"ratios: time per task {large[0] / small[0]:.2f}, memory {large[1] / small[1]:.2f}")
