"""Mode least-squares on Moré and Wild's problems, beside DFO-LS.

A problem is solved when all but tau of the possible gain is made, within 100 (n + 1) runs. With the
arguments INDEX KIND SEED, this file is the calculator.
"""

import os
import sys
from multiprocessing import Pool

import more_wild
import numpy as np
from common import Project, serve, table

PROBLEMS = list(more_wild.problems())
KINDS = {
    "exact": [0],
    "six digits": [0],
    "noisy": range(1, 1 + int(os.environ.get("BENCH_SEEDS", "3"))),
}
NOISE = 1e-3
np.seterr(all="ignore")


def calculator(index, kind, seed):
    function, rng = PROBLEMS[index][1], np.random.default_rng(seed)

    def residuals(x):
        r = function(np.array(x, float))
        if kind == "six digits":
            return np.array([float(f"{value:.6g}") for value in r])
        return r * (1 + NOISE * rng.normal(size=len(r))) if kind == "noisy" else r

    return residuals


def true_values(function, points):
    return np.nan_to_num([np.sum(function(np.array(x, float)) ** 2) for x in points], nan=np.inf)


def compare(case):
    """Returns both methods' runs for each tau, and whether ours has converged falsely."""
    import dfols
    from scipy.optimize import least_squares

    _, function, start = PROBLEMS[case[0]]
    limit, count = 100 * (len(start) + 1), len(function(start))
    parameters = {f"x{i}": {"start": value} for i, value in enumerate(start)}
    settings = {
        "model": {"mode": "least-squares", "parameters": parameters},
        "scan": [{"file": "zeros"}],
        "calculator": {"command": [sys.executable, __file__, *map(str, case)], "persistent": True},
        "limits": {"models": limit},
    }
    with Project(settings, {"zeros": table(x=range(count), i=np.zeros(count))}) as project:
        project.run()
        ours = true_values(function, [list(m["parameters"].values()) for m in project.results()])
        last = np.array(list(project.best()["parameters"].values()), float)
        claims = not {"not-converged", "undetermined"} & set(project.best()["fit"]["warnings"])

    points, noisy = [], calculator(*case)
    try:
        dfols.solve(lambda x: points.append(x.copy()) or noisy(x), start, maxfun=limit)
    except np.linalg.LinAlgError:
        pass
    theirs = true_values(function, points)
    best = min(*ours, *theirs, 2 * least_squares(function, start, max_nfev=3000).cost)
    runs = [
        [
            next((k + 1 for k, v in enumerate(values) if v <= goal), np.inf)
            for values in (ours, theirs)
        ]
        for goal in best + np.array([1e-3, 1e-5]) * (ours[0] - best)
    ]
    # It may have stopped rightly in another minimum; SciPy tells, on the exact function.
    return runs, claims and 2 * least_squares(function, last).cost < min(ours) - 1e-3 * (
        ours[0] - best
    )


def main():
    print("our runs over DFO-LS's (geometric mean, median, sum); solved by us and by it")
    with Pool() as pool:
        for kind, seeds in KINDS.items():
            cases = [(index, kind, seed) for index in range(len(PROBLEMS)) for seed in seeds]
            runs, false = zip(*pool.map(compare, cases, 1), strict=True)
            for tau, pairs in zip((1e-3, 1e-5), np.swapaxes(runs, 0, 1), strict=True):
                both = pairs[np.isfinite(pairs).all(axis=1)]
                ratios = both[:, 0] / both[:, 1]
                means = (
                    np.exp(np.log(ratios).mean()),
                    np.median(ratios),
                    np.divide(*both.sum(axis=0)),
                )
                solved = (f"{share:4.0%}" for share in np.isfinite(pairs).mean(axis=0))
                print(f"  {kind:10} tau {tau:5}", *(f"{mean:5.2f}" for mean in means), *solved)
            names = [PROBLEMS[case[0]][0] for case, bad in zip(cases, false, strict=True) if bad]
            print(
                f"  {kind:10} false convergence: {len(names)} of {len(cases)}", *names, flush=True
            )


def answer(residuals, x):
    r = residuals(x)
    return {"i": r.tolist()} if np.isfinite(r).all() else {"error": "overflow"}


if len(sys.argv) == 4:
    served = calculator(int(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
    serve(lambda x: answer(served, x))
else:
    main()
