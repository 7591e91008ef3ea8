"""Fits of many parameters in simulated time: every run takes as long, so what counts is rounds.

A fit is solved within 1 % of the best chi-square. The peers get the same slots, and each function
below says how it spends them. With the arguments NAME SEED, this file is the calculator.
"""

import contextlib
import os
import sys

import numpy as np
import wide_problems
from common import Project, serve, table

SEEDS = range(100, 100 + int(os.environ.get("BENCH_SEEDS", "5")))
MOST_ROUNDS = 100
np.seterr(all="ignore")


class Over(Exception):
    """The goal or the last round is reached."""


def project_for(problem, start, slots, **limits):
    parameters = {}
    for i, bound in enumerate(problem.bounds):
        parameters[f"p{i}"] = dict(zip(("min", "max", "scale"), bound, strict=False))
        if start is not None:
            parameters[f"p{i}"]["start"] = problem.values(start)[i]
    mode = "global" if start is None else "least-squares"
    command = [sys.executable, __file__, problem.name, str(problem.seed)]
    settings = {
        "model": {
            "mode": mode,
            "seed": problem.seed,
            "population": slots,
            "parameters": parameters,
        },
        "scan": [{"file": "data", "s": problem.s}],
        "calculator": {"command": command, "persistent": True},
        "limits": limits,
    }
    return Project(settings, {"data": table(x=range(len(problem.data)), i=problem.data)})


def ours(problem, start, slots, goal):
    with project_for(problem, start, slots, models=MOST_ROUNDS * slots, target=goal) as project:
        project.run()
        best = project.best()
        return best["effort"]["rounds"] if best["objective"] <= goal else np.inf


def ours_to_end(problem, start, slots, goal):
    """It is not told the goal, and must have reached that when it ends by itself."""
    with project_for(problem, start, slots) as project:
        project.run()
        best = project.best()
        return best["effort"]["rounds"] if best["objective"] <= goal else np.inf


def next_start(rng, n, start, is_first):
    """From a fair start, the further descents begin near it."""
    if start is None:
        return rng.random(n)
    return start if is_first else np.clip(start + rng.normal(0, 0.03, n), 0, 1)


def rounds_for(count, slots):
    return -(-count // slots)


def scipy_starts(problem, start, slots, goal):
    """Each lane runs descents one after another, and a lane has the slots of a Jacobian."""
    from scipy.optimize import least_squares

    n, rng, soonest = len(problem.truth), np.random.default_rng(problem.seed), MOST_ROUNDS + 1

    def residuals(x):
        nonlocal rounds, soonest
        rounds += 1
        r = problem.residuals(x)
        soonest = rounds if r @ r <= goal else soonest
        if rounds >= soonest - (r @ r > goal):
            raise Over
        return r

    def jacobian(x):
        nonlocal rounds
        rounds += rounds_for(n, slots)
        return differences(problem, x, problem.residuals(x))

    for lane in range(max(1, slots // n)):
        rounds = -1  # the start goes with its Jacobian
        with contextlib.suppress(Over):
            while True:
                x = next_start(rng, n, start, lane == 0 and rounds < 0)
                ftol = 1e-3 if start is None else 1e-8
                least_squares(residuals, x, jacobian, bounds=(0, 1), ftol=ftol)
    return soonest if soonest <= MOST_ROUNDS else np.inf


def dfo_ls(problem, start, slots, goal):
    """A descent begins as soon as the free slots have run its first n + 1 points, and then keeps
    one slot."""
    import dfols

    n, rng, soonest = len(problem.truth), np.random.default_rng(problem.seed), MOST_ROUNDS + 1
    free, now = np.full(MOST_ROUNDS + 2, slots), 1

    def residuals(x):
        nonlocal runs, now, soonest
        runs += 1
        while runs <= n + 1 and now < soonest and free[now] == 0:
            now += 1
        when = now + max(0, runs - n - 1)
        if when >= soonest:
            raise Over
        free[when] -= 1
        r = problem.residuals(x)
        soonest = when if r @ r <= goal else soonest
        return r

    runs = None
    while now + 1 < soonest:
        x, runs = next_start(rng, n, start, runs is None), 0
        with contextlib.suppress(Over):
            dfols.solve(residuals, x, bounds=(np.zeros(n), np.ones(n)), rhoend=1e-4, maxfun=1000)
    return soonest if soonest <= MOST_ROUNDS else np.inf


def differences(problem, x, r):
    """Beside a failure the other side is taken, at no cost."""
    columns = []
    for axis in np.diag(np.where(x > 0.5, -1e-6, 1e-6)):
        for step in axis, -axis:
            moved = problem.residuals(x + step)
            if moved[0] != wide_problems.FAILED:
                break
        columns.append((moved - r) / step.sum())
    return np.array(columns).T


def pest(problem, start, slots, goal):
    """A Jacobian, and then a round of trial steps, as in PEST, in lanes as SciPy has them. From
    anywhere, each descent starts at the best of a round of random points."""
    n, rng, soonest = len(problem.truth), np.random.default_rng(problem.seed), MOST_ROUNDS + 1
    lanes = max(1, slots // n)
    width = slots // lanes

    def best_of(points):
        return min(((x, problem.residuals(x)) for x in points), key=lambda p: p[1] @ p[1])

    for lane in range(lanes):
        rounds = 0
        while rounds < soonest:
            given = next_start(rng, n, start, lane == 0 and rounds == 0)
            x, r = best_of(rng.random((width, n)) if start is None else [given])
            rounds, before = rounds + (start is None), np.inf
            while rounds < soonest and r @ r < (0.98 if start is None else 0.999) * before:
                j = differences(problem, x, r)
                gradient = j.T @ r
                j[:, (x <= 0) & (gradient > 0) | (x >= 1) & (gradient < 0)] = 0
                u, s, vt = np.linalg.svd(j, full_matrices=False)
                dampings = (s[0] ** 2 + 1e-300) * np.geomspace(1e-9, 3, width)
                steps = [-vt.T @ (s / (s**2 + damping) * (u.T @ r)) for damping in dampings]
                before, (x, r) = r @ r, best_of(np.clip(x + steps, 0, 1))
                rounds += rounds_for(n, slots) + 1
                soonest = min(soonest, rounds) if r @ r <= goal else soonest
    return soonest if soonest <= MOST_ROUNDS else np.inf


def first_population(problem, start, slots, rng):
    shape = slots, len(problem.truth)
    return rng.random(shape) if start is None else np.clip(start + rng.normal(0, 0.05, shape), 0, 1)


def bumps_de(problem, start, slots, goal):
    """Its differential evolution, with a generation for a round."""
    from bumps.fitproblem import FitProblem
    from bumps.fitters import DEFit, FitDriver
    from bumps.pdfwrapper import VectorPDF

    n, rounds = len(problem.truth), 0
    first = first_population(problem, start, slots, np.random.default_rng(problem.seed))

    def generation(points):
        nonlocal rounds
        rounds += 1
        squares = [np.sum(problem.residuals(x) ** 2) for x in points]
        if min(squares) <= goal:
            raise Over
        return np.array(squares) / 2

    model = VectorPDF(lambda x: np.sum(problem.residuals(x) ** 2) / 2, first[0])
    for parameter in model.parameters().values():
        parameter.range(0, 1)
    fit = FitProblem(model)
    fit.randomize = lambda count: first.copy()
    np.random.seed(problem.seed)  # noqa: NPY002 (bumps draws from this one)
    options = {"pop": slots / n, "steps": MOST_ROUNDS - 1, "ftol": 0, "xtol": 0}
    try:
        FitDriver(DEFit, fit, monitors=[], mapper=generation, **options).fit()
    except Over:
        return rounds
    return np.inf


def smoother(problem, start, slots, goal):
    """An iterative ensemble smoother with a damping that adapts (Chen and Oliver, 2013). A member
    takes its step if that gains. Once the best has gained nothing for a while, it begins anew."""
    rng, rounds = np.random.default_rng(problem.seed), 0
    while rounds < MOST_ROUNDS:
        x = first_population(problem, start, slots, rng)
        r = np.array([problem.residuals(member) for member in x])
        rounds, idle, squares = rounds + 1, 0, (r**2).sum(axis=1)
        x, r, squares = (a[r[:, 0] != wide_problems.FAILED] for a in (x, r, squares))
        damping = squares.mean() / r.shape[1] * len(x)
        while rounds < MOST_ROUNDS and idle < 6 and len(x) > 2:
            u, s, vt = np.linalg.svd(r - r.mean(axis=0), full_matrices=False)
            steps = (r @ vt.T * s / (s**2 + damping + len(x))) @ u.T @ (x - x.mean(axis=0))
            moved = np.clip(x - steps, 0, 1)
            reached = np.array([problem.residuals(member) for member in moved])
            new = (reached**2).sum(axis=1)
            rounds, gains = rounds + 1, new < squares
            if new.min() <= goal:
                return rounds
            idle = 0 if new.min() < 0.995 * squares.min() else idle + 1
            damping *= 0.4 if gains.mean() > 0.5 else 4
            x[gains], r[gains], squares[gains] = moved[gains], reached[gains], new[gains]
    return np.inf


def solve(method, name, seed, is_fair, slots):
    problem = wide_problems.find(name, seed)
    return method(problem, problem.fair_start() if is_fair else None, slots, problem.goal())


def main():
    methods = [ours, ours_to_end, scipy_starts, dfo_ls, pest, bumps_de, smoother]
    wanted = os.environ.get("BENCH_METHODS", " ".join(m.__name__ for m in methods)).split()
    for half in os.environ.get("BENCH_HALVES", "TUNED UNTUNED").split():
        names = [entry[0].__name__ for entry in getattr(wide_problems, half)]
        for kind in os.environ.get("BENCH_KINDS", "fair:64 anywhere:64 anywhere:256").split():
            print(f"{half.lower()}, {kind}:", *names)
            for method in (m for m in methods if m.__name__ in wanted):
                how = kind.startswith("fair"), int(kind.split(":")[1])
                rounds = np.array([[solve(method, n, seed, *how) for seed in SEEDS] for n in names])
                share = f"{np.isfinite(rounds).mean():4.0%} solved"
                row = f"  {method.__name__:13}{share}, median {np.median(rounds):4}; by problem"
                print(row, *(f"{median:g}" for median in np.median(rounds, axis=1)), flush=True)


def answer(problem, values):
    curve = problem.function(problem.x, np.array(values, float))
    return {"i": curve.tolist()} if np.isfinite(curve).all() else {"error": "no solution"}


if len(sys.argv) == 3:
    served = wide_problems.find(sys.argv[1], int(sys.argv[2]))
    serve(lambda values: answer(served, values))
else:
    main()
