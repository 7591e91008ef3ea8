"""How often the default 68 % intervals hold the truth, for the noise that real data have.

Usage: noise.py [REPLICAS [PART_OF_A_NAME]...]. The parameters are cheap, so bench-fit can do the
fits, which is taskfarm without calculators and store. SEED is that of the first replica.
"""

import json
import os
import subprocess
import sys
from collections import Counter

import numpy as np
from common import Project, table
from scipy.signal import lfilter

TRUTH = {"A": 5.0, "tau": 2.5, "b": 0.4}
DECAY = "A * exp(-t / tau) + b"
ONES = {"command": ["awk", "{ print $1, 1 }", "{{ positions_file }}"]}
FAILED: dict = {"warnings": ["failed"], "noise": {}}
COVARIANCE = "".join(
    " ".join(f"{0.05**2 * 0.7 ** abs(i - j):.9g}" for j in range(50)) + "\n" for i in range(50)
)


def decay(t):
    return TRUTH["A"] * np.exp(-t / TRUTH["tau"]) + TRUTH["b"]


def memory(rng, count, correlation):
    white = rng.normal(size=count + 500)
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], white)[500:]


def scan(noise, count=200, factor=1, formula=DECAY, span=(0, 10), curve=decay, **keys):
    """`noise` makes the measured values of the true ones; it may return further columns too."""

    def make(rng):
        t = np.linspace(*span, count)
        made = noise(rng, factor * curve(t))
        columns = made if isinstance(made, dict) else {"i": made}
        return {"calculated": f"{factor} * ({formula})", **keys}, table(t=t, **columns)

    return make


def white(s):
    return lambda rng, y: y + s * rng.normal(size=len(y))


def correlated(correlation):
    return lambda rng, y: y + 0.05 * memory(rng, len(y), correlation)


def relative(rng, y):
    return y * (1 + 0.05 * rng.normal(size=len(y)))


def floor_and_share(rng, y):
    return y + np.hypot(0.03, 0.04 * y) * rng.normal(size=len(y))


def drifting(rng, y):
    return white(0.05)(rng, y) + 0.025 * memory(rng, len(y), 0.97)


def counts(rng, y):
    return rng.poisson(y)


def counts_with_roots(rng, y):
    drawn = rng.poisson(y)
    return {"i": drawn, "s": np.sqrt(drawn).round(2)}


def outliers(rng, y):
    return white(0.05)(rng, y) + (rng.random(len(y)) < 0.05) * rng.normal(size=len(y))


def smoothed(rng, y):
    return y + 0.1 * np.convolve(rng.normal(size=len(y) + 4), np.ones(5) / 5, "valid")


def steep(t):
    return TRUTH["A"] * np.exp(-2 * t / TRUTH["tau"]) + TRUTH["b"] / 10


def wave(t):
    return TRUTH["A"] * np.sin(2 * TRUTH["tau"] * t + TRUTH["b"]) / t**3


def transform(noise):
    formula = "A * sin(2 * tau * t + b) / t^3"
    keys = {"point_weight": "t^6", "fourier": {"r": [1, 4]}}
    return scan(noise, 200, 1, formula, (3, 13), wave, **keys)


def fitted(*names):
    return {name: {"start": 0.1, "min": 1e-4, "max": 10, "scale": "log"} for name in names}


# A name, the scans, and further parameters.
TABLE = [
    ("white, with s", [scan(white(0.05), s=0.05)]),
    ("white, without s", [scan(white(0.05))]),
    ("white, 15 points", [scan(white(0.05), 15)]),
    ("counts, 0.5 a bin", [scan(counts, factor=0.3, s="sqrt(i)")]),
    ("counts, 5 a bin", [scan(counts, factor=3, s="sqrt(i)")]),
    ("counts, 500 a bin", [scan(counts, factor=300, s="sqrt(i)")]),
    ("relative, with s", [scan(relative, s="0.05 * i")]),
    ("relative, without s", [scan(relative)]),
    (
        "relative, over 2 decades",
        [scan(relative, formula="A * exp(-2 * t / tau) + b / 10", curve=steep)],
    ),
    ("unlike scans", [scan(white(0.02), 40), scan(white(200), 100, 1000)]),
    ("fitted s", [scan(floor_and_share, s="sqrt(f^2 + (g * i)^2)")], fitted("f", "g")),
    ("a covariance", [scan(correlated(0.7), 50, covariance="c.txt")]),
    ("k^3 transform, without s", [transform(white(0.0005))]),
    ("s too small by half", [scan(white(0.05), s=0.025)]),
    ("AR(1) of 0.5", [scan(correlated(0.5))]),
    ("AR(1) of 0.9", [scan(correlated(0.9))]),
    ("white with a drift", [scan(drifting)]),
]
FURTHER = [
    ("counts with a column s", [scan(counts_with_roots, 80, 4)]),
    ("counts without s", [scan(counts, 100, 100)]),
    ("relative, 20 points", [scan(relative, 20)]),
    ("outliers with a loss", [scan(outliers, s=0.05, loss="cauchy")]),
    ("smoothed data", [scan(smoothed)]),
    ("AR(1) of 0.8, with s", [scan(correlated(0.8), 100, s=0.05)]),
    ("one scan with s, one without", [scan(white(0.1), 30, s=0.1), scan(white(5), 50, 100)]),
    ("a shared sigma", [scan(white(0.05), 12, s="f"), scan(white(0.05), 9, s="f")], fitted("f")),
    ("logarithms with a column s", [scan(
        lambda rng, y: {"i": relative(rng, y), "s": 0.05 * y},
        40, transform="ln(i)", calculated=f"ln({DECAY})")]),
    ("eight scans with a drift each", [scan(drifting, 50)] * 8),
    ("two scans of 5 points, unlike units", [scan(white(0.05), 5), scan(white(20), 5, 1000)]),
    ("twelve scans of 4 points", [scan(white(0.05), 4)] * 12),
    ("5 points beside 100 with s", [scan(white(0.01), 5), scan(white(0.2), 100, s=0.2)]),
    ("weights that are not the noise's", [
        scan(white(0.05), 30, s=0.05, weight=30),
        scan(white(0.05), 30, s=0.05, point_weight="1 + t^2")]),
    ("AR(1) of 0.8, independent: auto", [scan(correlated(0.8), independent="auto")]),
]  # fmt: skip
# These should draw a warning.
WRONG = [
    ("lacks a step of 3 s", [scan(white(0.05), curve=lambda t: decay(t) + 0.15 * (t > 6))]),
    ("lacks a peak of 3 s", [scan(
        white(0.05), curve=lambda t: decay(t) + 0.15 * np.exp(-((t - 4) ** 2) / 0.1))]),
    ("lacks a second decay", [scan(white(0.05), curve=lambda t: decay(t) + 2 * np.exp(-t / 0.5))]),
    ("lacks a second decay, in AR(1) of 0.5", [scan(
        correlated(0.5), curve=lambda t: decay(t) + 2 * np.exp(-t / 0.5))]),
    ("lacks a step of 6 s, in AR(1) of 0.5", [scan(
        correlated(0.5), curve=lambda t: decay(t) + 0.3 * (t > 6))]),
    ("lacks an offset of 3 s in 1 scan of 8", [
        scan(white(0.05), 15, curve=lambda t: decay(t) + 0.15), *[scan(white(0.05), 15)] * 7]),
    ("lacks the background, in counts", [scan(
        counts, 50, 10, "A * exp(-2.5 * t / tau)", curve=lambda t: 5 * np.exp(-t) + 0.1,
        s="sqrt(i)")], {"b": 0}, {"A": 5.0, "tau": 2.5}),
    ("has a hyperbola for the decay", [scan(white(0.05), 60, formula="A / (1 + t / tau) + b")]),
    ("ends in a wrong minimum", [scan(
        white(1), 80, formula="A * cos(tau * t) + b", curve=lambda t: 5 * np.cos(1.6 * t))]),
]  # fmt: skip


def fit(fitter, scans, model, seed):
    rng = np.random.default_rng(seed)
    made = [make(rng) for make in scans]
    settings = {
        "version": 2,
        "model": {"mode": "least-squares", **model},
        "scan": [{"file": f"{k}.txt", **keys} for k, (keys, _) in enumerate(made)],
        "calculator": ONES,
    }
    files = {f"{k}.txt": text for k, (_, text) in enumerate(made)}
    with Project(settings, {**files, "c.txt": COVARIANCE}) as project:
        print(project.path, file=fitter.stdin, flush=True)
        return json.loads(fitter.stdout.readline()).get("fit", FAILED)


def holds(estimate, truth):
    low, high = estimate["interval"] or (np.nan, np.nan)
    return (low is None or low <= truth) and (high is None or truth <= high)


def is_far(estimate, truth):
    """By three times the interval's side towards the truth."""
    end = (estimate["interval"] or [estimate["value"]] * 2)[int(truth > estimate["value"])]
    return end is not None and abs(estimate["value"] - truth) >= 3 * abs(estimate["value"] - end)


def report(name, scans, more=None, truth=None, model=None, *, replicas):
    """`more` has further parameters, or other keys for those of the truth."""
    truth, model = truth or TRUTH, model or {}
    derived = model.get("derived", {})
    starts = {key: {"start": 1.02 * value} for key, value in truth.items() if key not in derived}
    model = {**model, "parameters": {**starts, **(more or {})}}
    first = int(os.environ.get("SEED", "0"))
    pipe = subprocess.PIPE
    with subprocess.Popen(["bench-fit"], stdin=pipe, stdout=pipe, text=True) as fitter:
        fits = [fit(fitter, scans, model, first + k) for k in range(replicas)]
    pairs = [(f, f["estimates"][key], truth[key]) for f in fits for key in truth if f != FAILED]
    held = np.mean([holds(estimate, value) for _, estimate, value in pairs])
    far = np.mean([is_far(estimate, value) and not f["warnings"] for f, estimate, value in pairs])
    worst = min(
        np.mean([holds(e, value) for _, e, value in pairs[k :: len(truth)]])
        for k in range(len(truth))
    )
    widening = np.mean([noise["widening"] for found in fits for noise in found["noise"].values()])
    warned = np.mean([bool(found["warnings"]) for found in fits])
    drawn = Counter(code for found in fits for code in found["warnings"])
    codes = [f"{count} {code}" for code, count in drawn.most_common()]
    print(
        f"{name:42}{held:8.1%}{worst:8.1%}{widening:10.2f}{far:12.1%}{warned:8.1%}",
        *codes,
        flush=True,
    )
    return far, warned


def main(*groups):
    replicas = int(sys.argv[1]) if len(sys.argv) > 1 else 300
    print(f"{'':42}{'cover':>8}{'worst':>8}{'widening':>10}{'3 off, mute':>12}{'warned':>8}")
    for cases in groups:
        chosen = [c for c in cases if not sys.argv[2:] or any(p in c[0] for p in sys.argv[2:])]
        if chosen:
            far, warned = np.mean([report(*case, replicas=replicas) for case in chosen], axis=0)
            print(f"{'  together':68}{far:12.1%}{warned:8.1%}", flush=True)


if __name__ == "__main__":
    main(TABLE, FURTHER, WRONG)
