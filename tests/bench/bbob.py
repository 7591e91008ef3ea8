"""Mode global on the BBOB functions, beside pycma's surrogate-assisted CMA-ES.

A figure is the share of the 51 targets from 1e2 to 1e-8 that is reached in so many runs per
dimension. With the arguments FUNCTION DIMENSIONS INSTANCE, this file is the calculator.
"""

import os
import sys
from multiprocessing import Pool

import cocoex
import numpy as np
from common import Project, serve

INSTANCES = [int(i) for i in os.environ.get("BENCH_INSTANCES", "71 72 73").split()]
BUDGETS = (20, 50, 200)
TARGETS = np.logspace(2, -8, 51)


class Over(Exception):
    """The last target or the budget is reached."""


def excess(case):
    problem = cocoex.BareProblem("bbob", *case)
    return lambda x: problem(np.array(x)) - problem.best_value()


def ours(case):
    _, n, instance = case
    parameters = {f"x{i}": {"min": -5, "max": 5} for i in range(n)}
    command = [sys.executable, __file__, *map(str, case)]
    settings = {
        "model": {"mode": "global", "seed": instance, "parameters": parameters},
        "calculator": {"command": command, "persistent": True, "output": "json"},
        "limits": {"target": TARGETS[-1], "models": BUDGETS[-1] * n},
    }
    with Project(settings) as project:
        project.run()
        return [model["objective"] for model in project.results()]


def theirs(case):
    import cma

    _, n, instance = case
    function, values = excess(case), []

    def objective(x):
        values.append(function(x))
        if values[-1] <= TARGETS[-1] or len(values) == BUDGETS[-1] * n:
            raise Over
        return values[-1]

    options = {"bounds": [-5, 5], "seed": instance, "verbose": -9}
    try:
        cma.fmin_lq_surr2(objective, np.zeros(n), 2, options, restarts=9)
    except Over:
        pass
    return values


def shares(runs, n):
    bests = np.array([[min(values[: budget * n]) for budget in BUDGETS] for values in runs])
    return 100 * (bests[:, :, None] <= TARGETS).mean(axis=(0, 2))


def main():
    methods = {"taskfarm": ours, "pycma": theirs}
    with Pool() as pool:
        for n in 2, 5, 10:
            cases = [(function, n, i) for function in range(1, 25) for i in INSTANCES]
            for name in os.environ.get("BENCH_METHODS", " ".join(methods)).split():
                row = shares(pool.map(methods[name], cases, 1), n)
                print(f"n = {n:2} {name:9}", *(f"{share:5.1f}" for share in row), flush=True)


if len(sys.argv) == 4:
    function = excess([int(word) for word in sys.argv[1:]])
    serve(lambda x: {"f": function(x)})
else:
    main()
