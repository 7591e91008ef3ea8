"""The searches' own time, from replaying a study, which runs no calculator.

With one argument, this file is the calculator.
"""

import sys

import numpy as np
from common import Project, serve, table

POINTS = {"global": 10000, "least-squares": 1000, "wide": 300}


def curve(mode, p):
    p, x = np.array(p), np.linspace(0, 1, POINTS[mode])[:, None]
    if mode == "wide":
        places, heights = p.reshape(2, -1)
        return np.exp(-(((x - places) * 50) ** 2)) @ heights
    if mode == "global":
        return np.sin(p[:5] * 400 * x + 6 * p[5:]).sum(axis=1)
    return np.exp(-(((x - np.linspace(0, 1, len(p))) * len(p)) ** 2)) @ (p + p**2)


def replay_time(mode, n, models):
    """The data are out of reach, so that the search goes on, and many parameters end on a bound."""
    rng = np.random.default_rng(1)
    data = curve(mode, rng.uniform(-0.3, 1.3, n)) + np.sin(np.linspace(0, 30, POINTS[mode]) ** 2)
    parameters = {f"p{i}": {"min": 0, "max": 1} for i in range(n)}
    settings = {
        "model": {"mode": mode, "parameters": parameters},
        "scan": [{"file": "data"}],
        "calculator": {"command": [sys.executable, __file__, mode], "persistent": True},
        "limits": {"models": models},
    }
    with Project(settings, {"data": table(x=range(len(data)), i=data)}) as project:
        project.run()
        # A complete study is not replayed, so this one gets room for one more model.
        seconds = project.run(1, "--set", f"limits.models={models + 1}")[0]
        return seconds, [m["parameters"] for m in project.results()]


def round_time(n, population, rounds):
    """Of mode global, on a curve of 300 points. It includes reading the models from the store."""
    data = curve("wide", np.random.default_rng(1).random(n)) + 0.1 * np.sin(np.arange(300) ** 2)
    parameters = {f"p{i}": {"min": 0, "max": 1} for i in range(n)}
    settings = {
        "model": {"mode": "global", "population": population, "parameters": parameters},
        "scan": [{"file": "data"}],
        "calculator": {"command": [sys.executable, __file__, "wide"], "persistent": True},
        "limits": {"models": population * rounds},
    }
    with Project(settings, {"data": table(x=range(len(data)), i=data)}) as project:
        project.run()
        seconds = project.run(1, "--set", f"limits.models={population * rounds + 1}")[0]
        return seconds / project.best()["effort"]["rounds"]


def main():
    print(f"global at width: {round_time(40, 256, 12):.2f} s a round of 256, at 40 parameters")
    seconds, models = replay_time("global", 10, 1000)
    print(f"global: {1000 * seconds / len(models):.1f} ms a model, over {len(models)}")

    seconds, models = replay_time("least-squares", 300, 700)
    points = np.array([list(model.values()) for model in models])
    steps = np.sum((points[1:] != points[:-1]).sum(axis=1) > 2)
    print(f"least-squares: {seconds / steps:.2f} s a step, over {steps}")


if len(sys.argv) == 2:
    serve(lambda p: {"i": curve(sys.argv[1], p).tolist()})
else:
    main()
