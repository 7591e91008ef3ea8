"""Evaluations to reach 1e-8 on shifted ten-dimensional functions, beside pycma and SciPy."""

import math
import os
import statistics
import sys

import cma
import numpy as np
from common import Project
from scipy.optimize import differential_evolution

N, TARGET, SEEDS = 10, 1e-8, int(os.environ.get("BENCH_SEEDS", "15"))
BUDGETS = {"sphere": 30000, "ellipsoid": 30000, "rosenbrock": 30000, "rastrigin": 300000}
SCALES = 1e6 ** (np.arange(N) / (N - 1))
FUNCTIONS = {
    "sphere": lambda z: z @ z,
    "ellipsoid": lambda z: SCALES @ z**2,
    "rosenbrock": lambda z: np.sum(100 * ((z[:-1] + 1) ** 2 - z[1:] - 1) ** 2 + z[:-1] ** 2),
    "rastrigin": lambda z: np.sum(z**2 + 10 - 10 * np.cos(2 * np.pi * z)),
}


class Over(Exception):
    """The target or the budget is reached."""


class Problem:
    """f(R (x - shift)) in [-5, 5], from a random start. Only the ellipsoid is rotated."""

    def __init__(self, name, seed):
        rng = np.random.default_rng(seed)
        self.name, self.seed, self.count, self.solved = name, seed, 0, False
        self.shift, self.start = rng.uniform(-2, 2, N), rng.uniform(-4, 4, N)
        self.turn = np.linalg.qr(rng.normal(size=(N, N)))[0] if name == "ellipsoid" else np.eye(N)

    def __call__(self, x):
        value = float(FUNCTIONS[self.name](self.turn @ (x - self.shift)))
        self.count += 1
        self.solved = value <= TARGET
        if self.solved or self.count >= BUDGETS[self.name]:
            raise Over
        return value


def ours(mode, p):
    parameters = {f"x{i}": {"start": p.start[i], "min": -5, "max": 5} for i in range(N)}
    numbers = [repr(float(v)) for v in (*p.shift, *p.turn.flat)]
    settings = {
        "model": {"mode": mode, "seed": p.seed, "parameters": parameters},
        "calculator": {"command": ["bench-work", "serve", p.name, *numbers], "persistent": True},
        "limits": {"target": TARGET, "models": BUDGETS[p.name]},
    }
    with Project(settings) as project:
        project.run()
        best = project.best()
    return best["model"] + 1 if best["objective"] <= TARGET else math.inf


def theirs(name, p):
    try:
        if name == "pycma":
            options = {"bounds": [-5, 5], "seed": p.seed, "verbose": -9}
            cma.fmin2(p, p.start, 2, options, restarts=9)
        else:
            differential_evolution(p, [(-5, 5)] * N, seed=p.seed, tol=0, maxiter=10**6, x0=p.start)
    except Over:
        pass
    return p.count if p.solved else math.inf


def slot_use():
    for mode in "swarm", "genetic":
        parameters = {name: {"min": 0, "max": 1} for name in "xy"}
        pause = "sleep {{ 0.1 + 0.9 * mod(task.seed, 1000) / 1000 }}; echo {{ x + y }}"
        settings = {
            "model": {"mode": mode, "reproducible": False, "parameters": parameters},
            "calculator": {"command": pause, "output": "number"},
            "workers": {"slots": 8},
            "limits": {"models": 400},
        }
        with Project(settings) as project:
            project.run(4)
            print(f"{mode}, not reproducible, tasks of 0.1 to 1 s: {project.busy(32):.1%} busy")


methods = sys.argv[1:] or ["pycma", "scipy", "cmaes", "local", "swarm", "genetic", "slots"]
for function in os.environ.get("BENCH_FUNCTIONS", " ".join(FUNCTIONS)).split():
    for method in (m for m in methods if m != "slots"):
        run = theirs if method in ("pycma", "scipy") else ours
        counts = [run(method, Problem(function, seed)) for seed in range(1, SEEDS + 1)]
        median, solved = statistics.median(counts), sum(map(math.isfinite, counts))
        print(f"{function:11} {method:8} median {median:8.0f}, {solved} of {SEEDS}", flush=True)
if "slots" in methods:
    slot_use()
