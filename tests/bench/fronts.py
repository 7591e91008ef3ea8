"""Fronts of the modes global and genetic, against pymoo's NSGA-II.

Usage: fronts.py [tuned|untuned|NAME...]. BENCH_MODES may name just one of the modes.
"""

import os
import statistics
import sys
from typing import Any

from common import Project, serve
from front_problems import PROBLEMS

SEEDS = range(1, 1 + int(os.environ.get("BENCH_SEEDS", "3")))
MODES = os.environ.get("BENCH_MODES", "global genetic").split()
PEER_RUNS = 2000
BUDGETS = {"global": PEER_RUNS // 10, "genetic": PEER_RUNS}
# These are pymoo's own.
TUNED: dict[str, dict[str, int]] = {
    "zdt1": {"n_var": 10},
    "zdt2": {"n_var": 8},
    "zdt3": {"n_var": 6},
    "kursawe": {},
    "dtlz2": {"n_var": 7},
    "dtlz7": {"n_var": 6},
    "bnh": {},
    "tnk": {},
    "osy": {},
    "welded_beam": {},
    "truss2d": {},
    "carside": {},
}


def problem_of(name):
    import numpy as np
    from pymoo.core.problem import Problem
    from pymoo.problems import get_problem

    if name in TUNED:
        return get_problem(name, **TUNED[name])
    function, bounds = PROBLEMS[name]
    low, high = np.array(bounds, float).T
    objectives, constraints = map(len, function(*high))

    class Own(Problem):
        def _evaluate(self, x, out):
            out["F"], out["G"] = map(np.array, zip(*(function(*row) for row in x), strict=True))

    return Own(n_var=len(bounds), n_obj=objectives, n_ieq_constr=constraints, xl=low, xu=high)


def calculate(name):
    problem: Any = problem_of(name) if name in TUNED else None

    def answer(x):
        if problem:
            import numpy as np

            both = problem.evaluate(np.array(x, float), return_values_of=["F", "G"])
        else:
            both = PROBLEMS[name][0](*x)
        rows = zip("fg", both, strict=True)
        return {f"{c}{k}": float(v) for c, row in rows for k, v in enumerate(row)}

    serve(answer)


def own_front(name, mode, seed):
    problem = problem_of(name)
    bounds = enumerate(zip(problem.xl, problem.xu, strict=True))
    settings = {
        "model": {
            "mode": mode,
            "budget": BUDGETS[mode],
            "seed": seed,
            "parameters": {f"x{k}": {"min": float(a), "max": float(b)} for k, (a, b) in bounds},
            "objectives": {f"f{k}": "minimize" for k in range(problem.n_obj)},
            "constraints": [f"g{k} <= 0" for k in range(problem.n_ieq_constr)],
        },
        "calculator": {"command": [sys.executable, __file__, "serve", name], "persistent": True},
    }
    with Project(settings) as project:
        project.run(1, "-j", "1")
        rows = project.results("--pareto")
    return [[row["values"][f"f{k}"] for k in range(problem.n_obj)] for row in rows]


def peer_fronts(name, seed, runs):
    """The front that it returns, and that of all the feasible models that it has run."""
    import numpy as np
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.optimize import minimize
    from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting

    seen: list[Any] = []
    algorithm = NSGA2(callback=lambda a: seen.extend(m.F for m in a.off if m.feas))
    result = minimize(problem_of(name), algorithm, ("n_eval", runs), seed=seed)
    points = np.array(seen)
    return result.F, points[NonDominatedSorting().do(points, only_non_dominated_front=True)]


def compare(name):
    """The median hypervolumes of the peer's two fronts, and then of each mode's."""
    import numpy as np
    from pymoo.indicators.hv import HV

    _, long_run = peer_fronts(name, 99, 3 * PEER_RUNS)
    volume = HV(ref_point=long_run.max(0) + 0.1 * np.ptp(long_run, axis=0))
    columns = [
        *zip(*(peer_fronts(name, seed, PEER_RUNS) for seed in SEEDS), strict=True),
        *([own_front(name, mode, seed) for seed in SEEDS] for mode in MODES),
    ]
    return [
        statistics.median(volume(np.array(f)) if len(f) else 0 for f in fronts) / volume(long_run)
        for fronts in columns
    ]


def main(words):
    groups = {"tuned": list(TUNED), "untuned": list(PROBLEMS)}
    print("hypervolume; 1 is that of NSGA-II after 6,000 runs, up to a tenth beyond its front")
    print(f"{'':12}", *(f"{title:>9}" for title in ["NSGA-II", "all runs", *MODES]))
    rows = []
    for name in (name for word in words or groups for name in groups.get(word, [word])):
        rows.append(compare(name))
        print(f"{name:12}", *(f"{share:9.4f}" for share in rows[-1]), flush=True)
    for k, mode in enumerate(MODES, 2):
        returned, all_runs = (sum(row[k] >= row[peer] for row in rows) for peer in (0, 1))
        print(
            f"{mode} reaches NSGA-II's front on {returned}, and that of all its runs on {all_runs}"
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["serve"]:
        calculate(sys.argv[2])
    else:
        main(sys.argv[1:])
