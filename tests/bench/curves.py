"""Mode global on curve fits with many minima, beside multi-start SciPy and DFO-LS.

A fit is solved when chi-square is within 1 % of its best. With the arguments NAME SEED, this file
is the calculator.
"""

import os
import sys

import curve_problems
import numpy as np
from common import Project, serve, table

SEEDS = range(101, 101 + int(os.environ.get("BENCH_SEEDS", "10")))
MOST_RUNS, MOST_ROUNDS = 1000, 100


class Over(Exception):
    """The goal or the budget is reached."""


def project_for(problem, **model):
    bounds = zip(problem.low, problem.high, strict=True)
    parameters = {f"p{i}": {"min": low, "max": high} for i, (low, high) in enumerate(bounds)}
    command = [sys.executable, __file__, problem.name, str(problem.seed)]
    settings = {
        "model": {"mode": "global", "seed": problem.seed, "parameters": parameters, **model},
        "scan": [{"file": "data"}],
        "calculator": {"command": command, "persistent": True},
        "limits": {"models": MOST_RUNS},
    }
    columns = dict(zip("xy", problem.axes, strict=False))
    return Project(settings, {"data": table(**columns, i=problem.data, s=problem.s)})


def solved_at(project, goal):
    objectives = [model["objective"] or np.inf for model in project.results()]
    return next((k + 1 for k, value in enumerate(objectives) if value <= goal), np.inf)


def ours(problem):
    with project_for(problem) as project:
        project.run(1, "--set", f"limits.target={problem.goal()}")
        return solved_at(project, problem.goal())


def rounds_on(slots):
    def rounds(problem):
        limits = (
            f"limits={{target: {problem.goal()}, models: {max(MOST_RUNS, MOST_ROUNDS * slots)}}}"
        )
        with project_for(problem, population=slots) as project:
            project.run(1, "--set", limits)
            best = project.best()
            return best["effort"]["rounds"] if best["objective"] <= problem.goal() else np.inf

    rounds.__name__ = f"rounds_on_{slots}"
    return rounds


def runs_to_end(problem):
    with project_for(problem) as project:
        project.run()
        return project.best()["effort"]["models"]


def warm_share(problem):
    """The new runs of a warm search over those of a cold one, once the weights have changed."""
    weights = "--set", f"scan.0.point_weight=1 + 2 * (x > {np.median(problem.axes[0])})"
    counts = []
    with project_for(problem) as project:
        project.run()
        for study, flags in ("2", ["--set", "model.warm=true"]), ("3", ["--fresh"]):
            project.run(1, *weights, *flags)
            tasks = project.results("--tasks", "--study", study)
            counts.append(sum(not task["reused"] for task in tasks))
    return counts[0] / counts[1]


def theirs(problem, descend):
    """Repeats `descend` in the unit cube until the goal or the budget is reached."""
    goal, runs, rng = problem.goal(), [], np.random.default_rng(problem.seed)

    def residuals(unit):
        r = problem.residuals(problem.low + unit * (problem.high - problem.low))
        runs.append(r @ r)
        if runs[-1] <= goal or len(runs) == MOST_RUNS:
            raise Over
        return r

    try:
        while True:
            descend(residuals, rng, len(problem.low))
    except Over:
        return len(runs) if runs[-1] <= goal else np.inf


def screened_scipy(problem):
    from scipy.optimize import least_squares

    def descend(residuals, rng, n):
        start = min(rng.random((10 * n, n)), key=lambda x: np.sum(residuals(x) ** 2))
        least_squares(residuals, start, bounds=(0, 1), ftol=1e-4)

    return theirs(problem, descend)


def dfo_ls(problem):
    import dfols

    def descend(residuals, rng, n):
        bounds = np.zeros(n), np.ones(n)
        dfols.solve(residuals, rng.random(n), bounds=bounds, rhoend=1e-4, do_logging=False)

    return theirs(problem, descend)


def report(entries, method):
    seeds = SEEDS[:2] if method is warm_share else SEEDS
    problems = [curve_problems.Problem(entry, seed) for entry in entries for seed in seeds]
    runs = np.array([method(problem) for problem in problems])
    print(f"  {method.__name__:15} median {np.median(runs):6.3g}", end="")
    if method in (ours, screened_scipy, dfo_ls):
        print(f"; {np.mean(runs <= 200):4.0%} in 200, {np.mean(runs <= 1000):4.0%} in 1000", end="")
    medians = np.median(runs.reshape(len(entries), -1), axis=1)
    print("; by problem", *(f"{median:.3g}" for median in medians), flush=True)


def main():
    methods = [ours, *map(rounds_on, (2, 16, 64)), runs_to_end, warm_share, screened_scipy, dfo_ls]
    wanted = os.environ.get("BENCH_METHODS", "").split()
    for name in os.environ.get("BENCH_HALVES", "TUNED UNTUNED").split():
        entries = getattr(curve_problems, name)
        print(name.lower() + ":", *(entry[0].__name__ for entry in entries))
        for method in (m for m in methods if not wanted or m.__name__ in wanted):
            report(entries, method)


if len(sys.argv) == 3:
    served = curve_problems.find(sys.argv[1], int(sys.argv[2]))
    serve(lambda x: {"i": served.curve(x).tolist()})
else:
    main()
