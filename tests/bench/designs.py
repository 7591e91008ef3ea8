"""Sobol indices against SALib, and the errors of indices, means and yields.

Usage: designs.py [indices|tails|yields [NAME]...]
"""

import math
import os
import statistics
import sys
from typing import Any

from common import Project, serve

SEEDS = range(1, 1 + int(os.environ.get("BENCH_SEEDS", "3")))


def scaled(x, *ranges):
    return [low + v * (high - low) for v, (low, high) in zip(x, ranges, strict=True)]


def piston(x, m):
    mass, area, volume, spring, pressure, ambient, gas = scaled(
        x, (30, 60), (0.005, 0.02), (0.002, 0.01), (1e3, 5e3), (9e4, 11e4), (290, 296), (340, 360)
    )
    force = pressure * area + 19.62 * mass - spring * volume / area
    energy = pressure * volume * ambient / gas
    settled = area / (2 * spring) * (m.sqrt(force**2 + 4 * spring * energy) - force)
    return 2 * math.pi * m.sqrt(mass / (spring + area**2 * energy / settled**2))


def resonance(x, m):
    frequency, damping, drive = scaled(x, (0.6, 1.4), (0.15, 0.4), (0.8, 1.2))
    return drive / m.sqrt((1 - frequency**2) ** 2 + (2 * damping * frequency) ** 2)


def arm(x, m):
    """The reach of four links."""
    angles = [2 * sum(x[4 : 5 + k]) for k in range(4)]
    parts = (sum(x[k] * wave(angles[k]) for k in range(4)) for wave in (m.cos, m.sin))
    return m.sqrt(sum(part**2 for part in parts))


def weakest_link(x, _):
    """The lesser of two strengths, less a load that sets in at a threshold: it has two kinks."""
    a, b, excess = 2 * x[0] + x[1], 1 + 1.5 * x[2] * x[3], x[4] - 0.6
    return (a + b - abs(a - b)) / 2 - (excess + abs(excess)) * (0.5 + x[5])


def ladder(x, _):
    """The resistance of six sections."""
    resistance = 1
    for k in range(0, 12, 2):
        resistance = 0.2 + x[k] + 1 / (1 / resistance + 0.05 + 0.5 * x[k + 1])
    return resistance


def network(x, m):
    def cell(j):
        return m.tanh(sum(math.cos(3 * j + k * k) * 0.85**k * (2 * v - 1) for k, v in enumerate(x)))

    return cell(0) + cell(1) * cell(2) + 0.5 * cell(3)


def ishigami(x, m):
    a, b, c = (math.pi * (2 * v - 1) for v in x)
    return m.sin(a) * (1 + 0.1 * c**4) + 7 * m.sin(b) ** 2


def sobol_g(x, _):
    terms = zip(x, [0, 1, 4.5, 9, 99, 99, 99, 99], strict=True)
    return math.prod((abs(4 * v - 2) + a) / (1 + a) for v, a in terms)


def corner_peak(x, _):
    return (1 + sum(v / (k + 1) for k, v in enumerate(x))) ** -4


# Of parameters that are even from 0 to 1. The README says which served for tuning.
FUNCTIONS = {
    "ishigami": (ishigami, 3),
    "corner_peak": (corner_peak, 5),
    "sobol_g": (sobol_g, 8),
    "resonance": (resonance, 3),
    "weakest_link": (weakest_link, 6),
    "piston": (piston, 7),
    "arm": (arm, 8),
    "ladder": (ladder, 12),
    "network": (network, 20),
}
# Of three log-normal parameters with the factors below.
FACTORS = (3, 2, 1.5)
TAILS = {
    "product": (lambda x, m: x[0] * x[1] / x[2], 3),
    "difference": (lambda x, m: x[0] / x[2] - x[1] ** 2, 3),
    "saturating": (lambda x, m: x[1] * x[0] / (x[2] + x[0]), 3),
    "decay": (lambda x, m: x[1] * m.exp(-x[2] / x[0]), 3),
    "root": (lambda x, m: m.sqrt(x[0] ** 2 + 9 * x[1] ** 2) * m.log(1 + x[2]), 3),
    "hinge": (lambda x, m: abs(x[0] - 2 * x[1]) + 3 * x[2], 3),
}
# Of standard normal parameters; each is to stay below its quantile at 95 %.
YIELDS = {
    "plane": (lambda x, m: x[0] + 0.5 * x[1], 2),
    "divider": (lambda x, m: (10 + x[0]) / (20 + x[0] + x[1]) * (5 + 0.2 * x[2]) + x[3] / 20, 4),
    "offset": (lambda x, m: m.sqrt(x[0] ** 2 + x[1] ** 2) + 0.2 * sum(x[2:]), 8),
    "folded": (lambda x, m: abs(x[0] - x[1]) + m.sin(3 * x[2]), 3),
    "clearance": (lambda x, m: x[0] - x[1] + 0.3 * x[2] ** 2, 3),
}
# This one is a constraint on parameters, whose models are not run.
ALLOWED = {"clearance": "x0 + x2 < 3"}


def calculate(name):
    function: Any = (FUNCTIONS | TAILS | YIELDS)[name][0]
    serve(lambda x: {"y": function(x, math)})


def study(name, listing, parameters, **model):
    settings = {
        "model": {"parameters": {f"x{k}": p for k, p in enumerate(parameters)}, **model},
        "calculator": {
            "command": [sys.executable, "-S", __file__, "serve", name],
            "persistent": True,
        },
    }
    with Project(settings) as project:
        project.run(1, "-j", "1")
        return project.results(listing)


def own_indices(name, parameters, runs, seed):
    """The first indices and then the totals, and their errors."""
    import numpy as np

    rows = study(name, "--sensitivity", parameters, mode="sensitivity", budget=runs, seed=seed)
    keys = [["first", "total"], ["first_error", "total_error"]]
    return (np.array([r[k] for k in two for r in rows[: len(parameters)]], float) for two in keys)


def scores_of(found, errors, truth):
    """An index near 0 is easy to cover, and so is left out."""
    import numpy as np

    return list((abs(found - truth) / errors)[(truth > 0.02) & np.isfinite(found)])


def coverage(scores):
    return " ".join(f"{sum(s <= k for s in scores) / max(len(scores), 1):4.0%}" for k in (1, 2, 3))


def peer_indices(name, base, seed):
    import numpy as np
    from SALib.analyze import sobol
    from SALib.sample.sobol import sample

    function, n = FUNCTIONS[name]
    problem = {"num_vars": n, "names": [f"x{k}" for k in range(n)], "bounds": [[0, 1]] * n}
    y = function(sample(problem, base, calc_second_order=False, seed=seed).T, np)
    found = sobol.analyze(problem, y, calc_second_order=False, num_resamples=2, seed=seed)
    return np.r_[found["S1"], found["ST"]]


def runs_needed(sizes, worst_miss):
    """The first size from which two in a row have their worst index within 0.02."""
    first = None
    for size in sizes:
        if statistics.median(worst_miss(size, seed) for seed in SEEDS) > 0.02:
            first = None
        elif first:
            break
        else:
            first = size
    return first or math.inf


def compare_indices(name):
    import numpy as np

    n = FUNCTIONS[name][1]
    truth = peer_indices(name, 1 << 17, 99)
    scores: list[float] = []
    refused = []

    def own_miss(runs, seed):
        found, errors = own_indices(name, [{"min": 0, "max": 1}] * n, runs, seed)
        scores.extend(scores_of(found, errors, truth))
        refused.append(np.isnan(found[0]))
        return np.nan_to_num(abs(found - truth).max(), nan=1)

    def peer_miss(base, seed):
        return abs(peer_indices(name, base, seed) - truth).max()

    # SALib's sizes are best as powers of two, so both double.
    peer = (n + 2) * runs_needed([16 << k for k in range(13)], peer_miss)
    own = runs_needed([32 << k for k in range(7)], own_miss)
    return (
        f"{peer:6} {own:8} {own / peer:7.3f}  {coverage(scores)}  {sum(refused)} of {len(refused)}"
    )


def indices(names):
    print(
        "runs until the worst index is within 0.02, in the median of the seeds; and at all sizes,"
    )
    print(f"{'':12}  SALib taskfarm   ratio  indices within 1, 2 and 3 errors; samples without any")
    for name in names or FUNCTIONS:
        print(f"{name:12}", compare_indices(name), flush=True)


def exact_indices(function):
    """By quadrature on a grid of the three normal scores."""
    import numpy as np

    scores = np.meshgrid(*[np.linspace(-9, 9, 181)] * 3, indexing="ij", sparse=True)
    weights = np.exp(-sum(z * z for z in scores) / 2)
    weights /= weights.sum()
    y = function([factor**z for factor, z in zip(FACTORS, scores, strict=True)], np)
    y = y - (weights * y).sum()
    whole = (weights * y * y).sum()

    def share_without(axes):
        return ((weights * y).sum(axes) ** 2 / weights.sum(axes)).sum() / whole

    firsts = [share_without(tuple({0, 1, 2} - {k})) for k in range(3)]
    return np.array(firsts + [1 - share_without(k) for k in range(3)])


def tails(names):
    import numpy as np

    print("wide priors, 200 runs: samples without indices; the worst index's miss, in the median")
    print("and at most; indices within 1, 2 and 3 errors")
    priors = [{"prior": {"mean": 1, "factor": factor}} for factor in FACTORS]
    for name in names or TAILS:
        truth = exact_indices(TAILS[name][0])
        samples = [list(own_indices(name, priors, 200, s)) for s in range(1, 1 + 4 * len(SEEDS))]
        worst = [abs(found - truth).max() for found, _ in samples if np.isfinite(found).all()]
        scores = [score for found, errors in samples for score in scores_of(found, errors, truth)]
        print(
            f"{name:12} {len(samples) - len(worst):2} of {len(samples)}"
            f"  {np.median(worst or [0]):.4f} {max(worst, default=0):.4f}  {coverage(scores)}",
            flush=True,
        )


def exact_statistics(name):
    """The limit, the mean and the yield. A sample of 500 can have its mean to 1e-3 of a deviation,
    so millions of random draws would not do here."""
    import numpy as np
    from scipy.stats import norm, qmc

    function, n = YIELDS[name]
    x = norm.ppf(qmc.Sobol(n, bits=52, seed=1).random_base2(21)).T
    is_allowed = eval(ALLOWED.get(name, "x0 == x0"), {f"x{k}": v for k, v in enumerate(x)})
    values = function(x, np)[is_allowed]
    return float(np.quantile(values, 0.95 / is_allowed.mean())), values.mean(), 0.95


def yields(names):
    import numpy as np

    print(
        "share of samples whose yield of 95 % is within its error, that error; share for the mean"
    )
    for name in names or YIELDS:
        limit, mean, share = exact_statistics(name)
        for sampler in os.environ.get("BENCH_SAMPLERS", "sobol latin random").split():
            found = []
            for seed in range(1, 1 + 50 * len(SEEDS)):
                rows = study(
                    name,
                    "--statistics",
                    [{"prior": {"mean": 0, "s": 1}}] * YIELDS[name][1],
                    mode="sample",
                    sampler=sampler,
                    # A count is whole, so one size alone would cover by the luck of its rounding.
                    population=300 + 37 * seed % 300,
                    seed=seed,
                    constraints=[f"y < {limit}", *([ALLOWED[name]] if name in ALLOWED else [])],
                )
                y, feasible = rows[0], rows[-1]
                covers = [
                    abs(r["mean"] - t) <= r["error"] for r, t in ((feasible, share), (y, mean))
                ]
                found.append([covers[0], feasible["error"], covers[1]])
            print(
                f"{name:10} {sampler:7}",
                "{:.0%} {:.4f} {:.0%}".format(*np.mean(found, 0)),
                flush=True,
            )


if __name__ == "__main__":
    if sys.argv[1:2] == ["serve"]:
        calculate(sys.argv[2])
    else:
        for part in (indices, tails, yields):
            if sys.argv[1:2] in ([], [part.__name__]):
                part(sys.argv[2:])
