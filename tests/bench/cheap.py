"""Calculator runs of a search with its cheap parameters free, against fixed at the truth.

Usage: cheap.py [MODE]...
"""

import math
import random
import statistics
import sys

from common import Project

SEEDS = range(1, 6)
PRINT = 'BEGIN { for (x = -6; x < 46; x += 0.125) printf "%g %.12e\\n", x, FORMULA }'


def peak(x, centre, width):
    return math.exp(-(((x - centre) / width) ** 2))


def broadened(curve, x, width):
    steps = [i / 20 for i in range(-60, 61)]
    weights = [2 ** (-4 * step * step) for step in steps]
    return sum(w * curve(x + s * width) for s, w in zip(steps, weights, strict=True)) / sum(weights)


# Each has the calculator's formula, the truth and bounds of its costly and its cheap parameters,
# the scan's settings and the measured curve.
PROBLEMS = {
    "fringes": {
        "formula": "sin({{ w }} * x) * exp(-x / {{ tau }})",
        "costly": {"w": (0.8, 0.7, 0.95), "tau": (15, 5, 40)},
        "cheap": {"amplitude": (2.2, 0.5, 5), "d": (0.7, -2, 2)},
        "scan": {"shift": {"x": "d"}, "calculated": "amplitude * i"},
        "curve": lambda x: 2.2 * math.sin(0.8 * (x - 0.7)) * math.exp(-(x - 0.7) / 15),
    },
    "doublet": {
        "formula": "exp(-(x - 15) ^ 2) + {{ ratio }} * exp(-((x - 15 - {{ gap }}) / {{ b }}) ^ 2)",
        "costly": {"ratio": (0.6, 0.1, 1.5), "gap": (6, 4, 9), "b": (2, 1, 4)},
        "cheap": {"width": (1.8, 0.2, 4), "d": (-1.1, -3, 3)},
        "scan": {"shift": {"x": "d"}, "broaden": {"x": {"gaussian": "width"}}},
        "curve": lambda x: broadened(lambda u: peak(u, 15, 1) + 0.6 * peak(u, 21, 2), x + 1.1, 1.8),
    },
    "two domains": {
        "formula": "cos({{ q }} * x + {{ symmetry.phase }}) ^ 2 / (1 + (x / {{ size }}) ^ 2)",
        "costly": {"q": (0.31, 0.27, 0.37), "size": (22, 8, 50)},
        "cheap": {"share": (0.7, 0, 1), "floor": (0.2, 0, 1)},
        "scan": {
            "calculated": "i + floor",
            "symmetry": [
                {"weight": "share", "vars": {"phase": 0}},
                {"weight": "1 - share", "vars": {"phase": 1}},
            ],
        },
        "curve": lambda x: (
            0.2
            + (0.7 * math.cos(0.31 * x) ** 2 + 0.3 * math.cos(0.31 * x + 1) ** 2)
            / (1 + (x / 22) ** 2)
        ),
    },
}


def fit(problem, mode, seed, free):
    """Returns the calculator's runs, and the best chi-square."""
    noise = random.Random(seed)
    rows = [f"{i / 4} {problem['curve'](i / 4) + noise.gauss(0, 0.01)}\n" for i in range(161)]
    parameters = {name: {"min": a, "max": b} for name, (_, a, b) in problem["costly"].items()}
    for name, (truth, low, high) in problem["cheap"].items():
        parameters[name] = {"min": low, "max": high} if free else truth
    settings = {
        "version": 2,
        "model": {"mode": mode, "seed": seed, "parameters": parameters},
        "scan": [{"file": "data", "columns": ["x", "i"], "s": 0.01, **problem["scan"]}],
        "calculator": {"command": ["awk", PRINT.replace("FORMULA", problem["formula"])]},
    }
    with Project(settings, {"data": "".join(rows)}) as project:
        project.run()
        runs = sum(not task["reused"] for task in project.results("--tasks"))
        return runs, project.best()["objective"]


def main():
    print(f"{'':14}{'mode':15}{'fixed':>7}{'free':>7}{'ratio':>7}  free is as good")
    for name, problem in PROBLEMS.items():
        for mode in sys.argv[1:] or ("least-squares", "local"):
            fixed = [fit(problem, mode, seed, False) for seed in SEEDS]
            free = [fit(problem, mode, seed, True) for seed in SEEDS]
            before, after = (statistics.median(runs for runs, _ in each) for each in (fixed, free))
            as_good = sum(a[1] <= b[1] * 1.0001 for a, b in zip(free, fixed, strict=True))
            print(
                f"{name:14}{mode:15}{before:7}{after:7}{after / before:7.2f}"
                f"  {as_good} of {len(SEEDS)}",
                flush=True,
            )


if __name__ == "__main__":
    main()
