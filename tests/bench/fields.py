"""Fields that are drawn from their prior: the runs of a fit, and how its forecasts hold.

With one argument, this file is the calculator of the field of that name.
"""

import json
import os
import sys
from typing import NamedTuple

import numpy as np
from common import Project, table
from scipy import sparse
from scipy.sparse.linalg import splu

FORECASTS = 6
FIRST_SEED = int(os.environ.get("BENCH_FIRST_SEED", "101"))


def grid(rows, columns):
    cells = np.arange(rows * columns)
    return np.c_[cells % columns, cells // columns] / columns


class Aquifer:
    """Steady flow to a river on the left, from recharge, and with one of three wells pumping."""

    def __init__(self, rows, columns, wells):
        cells = np.arange(rows * columns).reshape(rows, columns)
        first = np.r_[cells[:, :-1].ravel(), cells[:-1].ravel()]
        second = np.r_[cells[:, 1:].ravel(), cells[1:].ravel()]
        eye = sparse.identity(cells.size, format="csr")
        self.faces = sparse.vstack([eye[first] - eye[second], eye[cells[:, 0]]]).tocsr()
        self.means = sparse.vstack([(eye[first] + eye[second]) / 2, eye[cells[:, 0]]]).tocsr()
        self.places = grid(rows, columns)
        chosen = np.random.default_rng(0).permutation(cells.size)
        self.wells, self.unseen = chosen[:wells], chosen[wells : wells + FORECASTS]
        self.sources = np.full((cells.size, 3), 2 * rows / columns / cells.size)
        self.sources[chosen[-3:], range(3)] -= 0.5

    def solve(self, u):
        conductances = np.exp(self.means @ u)
        lu = splu((self.faces.T @ sparse.diags(conductances) @ self.faces).tocsc())
        return conductances, lu, lu.solve(self.sources)

    def run(self, u):
        """The heads at the wells for two of the pumps, and those elsewhere for the third."""
        heads = self.solve(u)[2]
        return heads[self.wells, :2].T.ravel(), heads[self.unseen, 2]

    def jacobian(self, u):
        conductances, lu, heads = self.solve(u)
        adjoint = self.faces @ lu.solve(np.eye(len(u))[:, self.wells])
        flows = conductances[:, None] * (self.faces @ heads[:, :2])
        return -np.vstack([(self.means.T @ (adjoint * flow[:, None])).T for flow in flows.T])


class Tomography:
    """The times of straight rays between two boreholes, from the logarithm of the slowness."""

    def __init__(self, rows, columns, rays):
        self.places = grid(rows, columns)
        ends = np.random.default_rng(0).uniform(0, rows, (rays + FORECASTS, 2))
        along = (np.arange(8 * columns) + 0.5) / (8 * columns)
        self.paths = np.zeros((len(ends), rows * columns))
        for path, (left, right) in zip(self.paths, ends, strict=True):
            cells = (left + (right - left) * along).astype(int) * columns + along * columns // 1
            np.add.at(path, cells.astype(int), np.hypot(1, (right - left) / columns) / len(along))

    def run(self, u):
        times = self.paths @ np.exp(u)
        return times[FORECASTS:], times[:FORECASTS]

    def jacobian(self, u):
        return self.paths[FORECASTS:] * np.exp(u)


class Atmosphere:
    """What channels of unlike opacity see of warm layers, from the logarithm of an absorber."""

    def __init__(self, layers, channels):
        self.places = grid(1, layers)
        self.warming = np.gradient(np.cos(5 * self.places[:, 0]) + 3 * self.places[:, 0])
        self.opacities = np.geomspace(0.3, 60, channels)[:, None] / layers

    def transmittances(self, u):
        return np.exp(-self.opacities * np.cumsum(np.exp(u)))

    def run(self, u):
        """The forecasts are the mean logarithms of the sixths of the column."""
        return self.transmittances(u) @ self.warming, u.reshape(FORECASTS, -1).mean(axis=1)

    def jacobian(self, u):
        below = np.cumsum((self.transmittances(u) * self.warming)[:, ::-1], axis=1)[:, ::-1]
        return -self.opacities * np.exp(u) * below


class Field(NamedTuple):
    name: str
    physics: type
    shape: tuple
    kind: str
    length: float
    deviation: float
    noise: float
    seeds: int

    def prior_root(self, places):
        d = np.linalg.norm(places[:, None] - places, axis=2) / self.length
        r = {
            "exponential": np.exp(-d),
            "matern32": (1 + 3**0.5 * d) * np.exp(-(3**0.5) * d),
            "gaussian": np.exp(-d * d / 2),
        }[self.kind]
        return self.deviation * np.linalg.cholesky((1 - 1e-6) * r + 1e-6 * np.eye(len(d)))


# The constants of the search were chosen on TUNED alone.
TUNED = [
    Field("few-wells", Aquifer, (10, 20, 15), "matern32", 0.3, 1, 0.02, 16),
    Field("many-wells", Aquifer, (24, 24, 80), "matern32", 0.2, 1, 0.02, 8),
    Field("rough", Aquifer, (24, 24, 20), "exponential", 0.4, 0.7, 0.02, 8),
    Field("smooth", Aquifer, (40, 50, 25), "gaussian", 0.15, 1, 0.02, 4),
    Field("many-rays", Tomography, (30, 30, 200), "matern32", 0.25, 0.4, 0.01, 4),
]
UNTUNED = [
    Field("exact-heads", Aquifer, (15, 20, 50), "gaussian", 0.15, 1, 0.004, 8),
    Field("few-rays", Tomography, (20, 40, 60), "exponential", 0.5, 0.3, 0.03, 8),
    Field("layers", Atmosphere, (240, 40), "exponential", 0.3, 0.6, 0.003, 16),
    Field("basin", Aquifer, (30, 50, 60), "matern32", 0.25, 1.2, 0.01, 8),
]


def fits(chi2, data):
    return chi2 < len(data) + 2 * (2 * len(data)) ** 0.5


def gauss_newton(physics, root, data, noise):
    """Each Jacobian counts as a run per element. Returns the runs and the least objective."""

    def objective(z):
        return np.sum(((physics.run(root @ z)[0] - data) / noise) ** 2) + z @ z

    z = np.zeros(len(root))
    runs = 1
    while True:
        g = physics.jacobian(root @ z) @ root / noise
        wanted = (data - physics.run(root @ z)[0]) / noise + g @ z
        step = g.T @ np.linalg.solve(g @ g.T + np.eye(len(g)), wanted) - z
        runs += len(z) + 1
        while objective(z + step) > objective(z) + 1e-9:
            step /= 2
            runs += 1
        gain = objective(z) - objective(z + step)
        z += step
        if gain < 1:
            return runs, objective(z)


def smoother(physics, root, data, noise, size, rng):
    """Chen and Oliver's LM-EnRML of 2013, as in PESTPP-IES, until the median member fits. Returns
    the runs and the members' forecasts."""

    def run_all(members):
        curves, forecasts = (np.array(a).T for a in zip(*map(physics.run, members.T), strict=True))
        return curves, forecasts, np.mean(np.sum(((curves - targets) / noise) ** 2, axis=0))

    u = root @ rng.standard_normal((len(root), size))
    targets = data[:, None] + noise * rng.standard_normal((len(data), size))
    curves, forecasts, misfit = run_all(u)
    damping = misfit / len(data)
    for rounds in range(2, 16):
        du, dc = ((a - a.mean(1, keepdims=True)) / (size - 1) ** 0.5 for a in (u, curves / noise))
        system = dc @ dc.T + (1 + damping) * np.eye(len(data))
        tried = u + du @ (dc.T @ np.linalg.solve(system, (targets - curves) / noise))
        outcome = run_all(tried)
        damping *= 0.1 if outcome[2] < misfit else 10
        if outcome[2] < misfit:
            u, (curves, forecasts, misfit) = tried, outcome
        if fits(np.median(np.sum(((curves - data[:, None]) / noise) ** 2, axis=0)) / 2, data):
            return rounds * size, forecasts
    return np.inf, forecasts


def peers(field, physics, root, data, truths, rng):
    """Their runs, the least objective, and the share of the smoother's forecasts that cover."""
    whole, least = gauss_newton(physics, root, data, field.noise)
    runs = np.inf
    for size in 50, 100, 300:
        if 2 * size < runs:
            taken, forecasts = smoother(physics, root, data, field.noise, size, rng)
            if taken <= runs:
                runs, (low, high) = taken, np.percentile(forecasts, [16, 84], axis=1)
    return whole, runs, least, np.mean((low < truths) & (truths < high))


def ours(field, physics, root, data, truths):
    """The runs until the data are fitted and to the end, the objective, the coverage, and by what
    share the elements' errors differ from those of the whole Jacobian, for nine in ten at most."""
    correlation = {"kind": field.kind, "length": field.length}
    prior = {"mean": 0, "s": field.deviation, "correlation": correlation}
    settings = {
        "model": {
            "mode": "least-squares",
            "population": 1,
            "parameters": {"u": {"elements": "cells.txt", "prior": prior}},
        },
        "scan": {"file": "data.txt", "s": field.noise},
        "calculator": {"command": [sys.executable, __file__, field.name], "persistent": True},
    }
    files = {
        "cells.txt": table(x=physics.places[:, 0], y=physics.places[:, 1]),
        "data.txt": table(n=range(len(data)), i=data),
    }
    with Project(settings, files) as project:
        project.run()
        objectives, best = [model["objective"] for model in project.results()], project.best()
    chi2 = np.array(objectives, float) * best["fit"]["chi2"] / best["objective"]
    intervals = [best["fit"]["estimates"][f"f{k}"]["interval"] or (0, 0) for k in range(FORECASTS)]
    low, high = np.array(intervals).T
    to_fit = np.r_[np.flatnonzero(fits(chi2, data)), np.inf][0] + 1
    g = physics.jacobian(np.array(best["parameters"]["u"])) @ root / field.noise
    removed = np.linalg.solve(np.linalg.cholesky(g @ g.T + np.eye(len(g))), g @ root.T)
    exact = np.sqrt(field.deviation**2 - np.sum(removed**2, axis=0))
    off = np.percentile(abs(best["errors"]["u"] / exact - 1), 90)
    return to_fit, len(chi2), np.nanmin(chi2), np.mean((low < truths) & (truths < high)), off


def draw(field, physics, root, rng):
    data, truths = physics.run(root @ rng.standard_normal(len(root)))
    return data + field.noise * rng.standard_normal(len(data)), truths


def compare(field):
    physics = field.physics(*field.shape)
    root = field.prior_root(physics.places)
    rows = []
    for seed in range(FIRST_SEED, FIRST_SEED + field.seeds):
        rng = np.random.default_rng(seed)
        data, truths = draw(field, physics, root, rng)
        to_fit, to_end, chi2, covered, off = ours(field, physics, root, data, truths)
        whole, ensemble, least, theirs = peers(field, physics, root, data, truths, rng)
        rows.append([to_fit, to_end, chi2 - least, whole, ensemble, covered, theirs, off])
    medians = "".join(f"{median:9.0f}" for median in np.median(rows, axis=0)[:5])
    shares = "".join(f"{share:9.0%}" for share in np.mean(rows, axis=0)[5:])
    print(f"{field.name:12}{len(root):8}{medians}{shares}", flush=True)


def serve(field):
    physics = field.physics(*field.shape)
    for line in sys.stdin:
        task = json.loads(line)
        curve, forecasts = physics.run(np.array(task["model"]["u"]))
        values = {f"f{k}": value for k, value in enumerate(forecasts)}
        print(json.dumps({"id": task["id"], "i": list(curve), **values}), flush=True)


def main():
    wanted = os.environ.get("BENCH_FIELDS", "").split()
    print(
        " " * 12
        + "elements   to fit   to end   excess       GN smoother  covered   theirs   errors"
    )
    for field in TUNED + UNTUNED:
        if not wanted or field.name in wanted:
            compare(field)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        serve(next(field for field in TUNED + UNTUNED if field.name == sys.argv[1]))
    else:
        main()
