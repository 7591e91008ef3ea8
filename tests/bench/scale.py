"""A grid of a million models against one of a hundred thousand."""

from common import Project, sweep, timed

figures = {}
for count in 100000, 1000000:
    with Project(sweep(count, ["bench-work", "serve", "sphere"], persistent=True)) as project:
        seconds, memory = project.run(3)
        figures[count] = seconds / count, memory
        print(f"{count} models: {seconds:.1f} s, peak {memory / 1024:.1f} MB", flush=True)
        if count < 1000000:
            continue
        resume = project.run(3)[0]
        status = timed(["taskfarm", "status", project.path])[0]
        best = timed(["taskfarm", "results", project.path, "--best", "10"])[0]
        report = (project.dir / "bench.out" / "report.html").stat().st_size
        print(f"resume {resume:.2f} s ({resume / seconds:.3f} of the run), status {status:.2f} s")
        print(f"results --best {best:.2f} s, report.html {report / 1000:.0f} KB")
        # A second study is stopped near its end, and resumed for the last thousand models.
        project.run(3, "--fresh", "--set", f"limits.models={count - 1000}")
        middle = project.run(3)[0]
        print(f"resume with work left, and new outputs {middle:.2f} s ({middle / seconds:.3f})")
small, large = figures.values()
print(f"ratios: time per task {large[0] / small[0]:.2f}, memory {large[1] / small[1]:.2f}")
