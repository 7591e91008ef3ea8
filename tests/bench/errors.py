"""Profiles beside lmfit; posteriors beside emcee; and the time for many scans."""

import sys

import emcee
import lmfit
import numpy as np
from common import Project, formula_calculator, table

DECAY = "a * exp(-x / t) + b", {"a": 3, "t": 2.5, "b": 0.5}
TWO_DECAYS = "a * exp(-x / t) + b * exp(-x / u)", {"a": 2, "t": 1, "b": 1, "u": 4}
PEAK = "a * exp(-((x - m) / w)**2) + b", {"a": 1, "m": 4, "w": 1, "b": 0.2}
PROFILE = {"uncertainty": "profile", "plain_errors": True}  # as lmfit has it


def curve(formula, values, x):
    return eval(formula, vars(np), {**values, "x": x})


def fit(formula, model, scans):
    """Each scan is its settings, with its columns under "data". Returns best.json, the number of
    models and any samples."""
    files = {f"data{k}": table(**scan["data"]) for k, scan in enumerate(scans)}
    entries = [
        {"file": f"data{k}", **{key: scan[key] for key in scan if key != "data"}}
        for k, scan in enumerate(scans)
    ]
    settings = {"model": model, "scan": entries, "calculator": formula_calculator(formula)}
    with Project(settings, files) as project:
        project.run()
        best = project.best()
        samples = project.results("--samples") if "posterior" in best["fit"] else []
        return best, len(project.results()), [sample["parameters"] for sample in samples]


def from_nearby(truth, **keys):
    starts = {name: {"start": 1.1 * value} for name, value in truth.items()}
    return {"mode": "least-squares", "parameters": starts, **keys}


def measure(formula, truth, s, seed, points=60):
    x = np.linspace(0, 10, points)
    return x, curve(formula, truth, x) + s * np.random.default_rng(seed).normal(size=points)


def profiles():
    print("profile: worst end off, in widths; our models beyond the fit; lmfit's calls")
    for (formula, truth), s in (DECAY, 0.2), (TWO_DECAYS, 0.02), (TWO_DECAYS, 0.04), (PEAK, 0.2):
        for seed in 1, 2:
            x, y = measure(formula, truth, s, seed)
            scans = [{"data": {"x": x, "i": y}}]
            best, models, _ = fit(formula, from_nearby(truth, **PROFILE), scans)
            models -= fit(formula, from_nearby(truth), scans)[1] - 1
            calls = []

            def residuals(parameters, formula=formula, x=x, y=y, calls=calls):
                calls.append(1)
                return curve(formula, parameters.valuesdict(), x) - y

            minimizer = lmfit.Minimizer(residuals, lmfit.create_params(**best["parameters"]))
            result = minimizer.minimize()
            calls.clear()
            theirs = lmfit.conf_interval(minimizer, result, sigmas=[1])
            worst = 0
            for name, ((_, low), _, (_, high)) in theirs.items():
                ours = np.array(best["fit"]["estimates"][name]["interval"], float)
                worst = max(worst, abs(ours - [low, high]).max() / (high - low))
            print(f"  {formula:36} {worst:7.2%} {models:5} {len(calls):6}", flush=True)


POSTERIORS = {
    "line": ("a + b * x", {"a": (1, -5, 5), "b": (0.5, -5, 5)}, 0.3),
    "decay": (DECAY[0], {"a": (3, 0, 10), "t": (2.5, 0.1, 20), "b": (0.5, -3, 3)}, 0.3),
    "curved": ("a * x / (k + x)", {"a": (5, 0.5, 60), "k": (12, 0.5, 150)}, 0.25),
    "two modes": (
        "a * exp(-x / t) + (c * c + 0.02 * c * x) * cos(x)",
        {"a": (2, 0, 5), "t": (3, 0.5, 10), "c": (0.7, -1.5, 1.5)},
        0.25,
    ),
    "ringing": (
        "a * exp(-x / t) * cos(w * x + p) + b",
        {"a": (2, 0, 5), "t": (4, 1, 30), "w": (2, 1, 3), "p": (1, -1, 3), "b": (0, -1, 1)},
        0.3,
    ),
    "two peaks": (
        "a * exp(-((x - m) / w)**2) + b * exp(-((x - n) / v)**2) + c + d * x",
        {"a": (2, 0, 5), "m": (3.5, 2, 4.7), "w": (1, 0.3, 3), "b": (1.5, 0, 5)}
        | {"n": (6, 4.7, 8), "v": (1.2, 0.3, 3), "c": (0.3, -1, 1), "d": (0, -0.3, 0.3)},
        0.12,
    ),
}


def chain(formula, parameters, x, y, s):
    truth, low, high = np.array(list(parameters.values())).T

    def density(points):
        values = dict(zip(parameters, points.T[:, :, None], strict=True))
        inside = ((points > low) & (points < high)).all(axis=1)
        with np.errstate(all="ignore"):
            chi2 = (((curve(formula, values, x) - y) / s) ** 2).sum(axis=1)
        return np.where(inside, -chi2 / 2, -np.inf)

    # Walkers start on both sides of 0 where a bound allows that, and whole differences swap sides.
    rng = np.random.default_rng(1)
    start = truth + 0.003 * (high - low) * rng.normal(size=(96, len(truth)))
    start[::2] *= np.where(low == -high, -1, 1)
    moves = [(emcee.moves.DEMove(), 0.5), (emcee.moves.DEMove(gamma0=1), 0.2)]
    moves.append((emcee.moves.StretchMove(), 0.3))
    sampler = emcee.EnsembleSampler(96, len(truth), density, vectorize=True, moves=moves)
    sampler.run_mcmc(start, 12000)
    return sampler.get_chain(discard=3000, thin=10, flat=True)


def posterior(name):
    formula, parameters, s = POSTERIORS[name]
    x, y = measure(formula, {key: row[0] for key, row in parameters.items()}, s, 1)
    bounds = {key: {"min": row[1], "max": row[2]} for key, row in parameters.items()}
    model = {"mode": "global", "uncertainty": "posterior", "parameters": bounds}
    best, _, samples = fit(formula, model, [{"data": {"x": x, "i": y}, "s": s}])
    ours = np.array([[sample[key] for key in parameters] for sample in samples])
    theirs = chain(formula, parameters, x, y, s)
    (a, b, c), (d, e, f) = (np.percentile(z, [15.87, 50, 84.13], axis=0) for z in (ours, theirs))
    off, wide = abs(b - e) / theirs.std(axis=0), abs((c - a) / (f - d) - 1)
    check = best["fit"]["posterior"]
    shares = [round(minimum["share"], 3) for minimum in check["minima"]]
    line = f"  {name:10} {off.max():5.2f} {wide.max():6.1%} {check['models']:4} {check['held']}"
    return f"{line} {shares}, {(theirs[:, -1] > 0).mean():.3f}" if len(shares) > 1 else line


def many_scans():
    print("scans with a scale and a background each; seconds; over those of the first, per scan")
    x, y = measure(*DECAY, 0.05, 1, points=30)
    scan = {"file": "data", "s": 0.05, "scale": "positive", "background": 0}
    calculator = {**formula_calculator("exp(-x / t)"), "uses": ["t", "positions"]}
    first = None
    for count in 250, 1000, 4000:
        settings = {"model": from_nearby({"t": 2.5}), "scan": [scan] * count}
        with Project({**settings, "calculator": calculator}, {"data": table(x=x, i=y)}) as project:
            seconds, _ = project.run()
            errors = [estimate["error"] for estimate in project.best()["fit"]["estimates"].values()]
        assert len(errors) == count + 1 and all(errors)
        first = first or seconds / count
        print(f"  {count:5} {seconds:6.2f} {seconds / count / first:5.2f}", flush=True)


def main():
    parts = sys.argv[1:] or ["profile", "posterior", "scans"]
    if "profile" in parts:
        profiles()
    if "posterior" in parts:
        print("posterior: worst median off, in deviations; worst width off; models; held")
        for name in POSTERIORS:
            print(posterior(name), flush=True)
    if "scans" in parts:
        many_scans()


main()
