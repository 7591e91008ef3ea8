"""Mode global on the BBOB functions. Usage: bbob.py [narrow [DIMENSIONS]... | wide [FUNCTION]...]

narrow  One run at a time, beside pycma's surrogate-assisted CMA-ES. A figure is the share of the
        51 targets from 1e2 to 1e-8 that is reached in so many runs per dimension.
wide    16 rounds of 64 in 20 dimensions, beside a search like TuRBO. A figure is the distance of
        the best value from the optimum. The odd functions served for tuning.
"""

import os
import sys

import cocoex
import numpy as np
from common import Project, serve

INSTANCES = [int(i) for i in os.environ.get("BENCH_INSTANCES", "71 72 73").split()]
BUDGETS = (20, 50, 200)
TARGETS = np.logspace(2, -8, 51)
WIDE_DIMENSIONS, WIDTH, ROUNDS = 20, 64, 16


class Over(Exception):
    """The last target or the budget is reached."""


def excess(case):
    problem = cocoex.BareProblem("bbob", *case)
    return lambda x: problem(np.array(x)) - problem.best_value()


def ours(case, width=1, runs=None):
    _, n, instance = case
    parameters = {f"x{i}": {"min": -5, "max": 5} for i in range(n)}
    command = [sys.executable, __file__, "serve", *map(str, case)]
    settings = {
        "model": {
            "mode": "global",
            "seed": instance,
            "population": width,
            "parameters": parameters,
        },
        "calculator": {"command": command, "persistent": True, "output": "json"},
        "limits": {"target": TARGETS[-1], "models": runs or BUDGETS[-1] * n},
    }
    with Project(settings) as project:
        project.run(1, "-j", "1")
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


def narrow(dimensions):
    methods = {"taskfarm": ours, "pycma": theirs}
    for n in dimensions or (2, 5, 10):
        cases = [(function, n, i) for function in range(1, 25) for i in INSTANCES]
        for name in os.environ.get("BENCH_METHODS", " ".join(methods)).split():
            row = shares([methods[name](case) for case in cases], n)
            print(f"n = {n:2} {name:9}", *(f"{share:5.1f}" for share in row), flush=True)


def wide_peer(case):
    import turbo

    _, n, instance = case
    function = excess(case)
    return turbo.minimize(lambda x: function(10 * x - 5), n, WIDTH, ROUNDS, instance)


def wide(functions):
    def typical(runs):
        return np.exp(np.mean([np.log(max(min(values), TARGETS[-1])) for values in runs]))

    print("function   taskfarm     TuRBO   ratio; geometric means over the instances")
    ratios = {}
    for function in functions or range(1, 25):
        cases = [(function, WIDE_DIMENSIONS, i) for i in INSTANCES]
        own = typical(ours(case, WIDTH, WIDTH * ROUNDS) for case in cases)
        peer = typical(map(wide_peer, cases))
        ratios[function] = own / peer
        print(f"{function:8} {own:10.3g}{peer:10.3g} {own / peer:7.2g}", flush=True)
    for title, parity in ("tuned", 1), ("untuned", 0):
        some = np.array([ratio for function, ratio in ratios.items() if function % 2 == parity])
        if len(some):
            print(
                f"{title}: median {np.median(some):.2f}, ahead on {sum(some <= 1)} of {len(some)}"
            )


if __name__ == "__main__":
    numbers = [int(word) for word in sys.argv[2:]]
    if sys.argv[1:2] == ["serve"]:
        function = excess(numbers)
        serve(lambda x: {"f": function(x)})
    else:
        for part in narrow, wide:
            if sys.argv[1:2] in ([], [part.__name__]):
                part(numbers)
