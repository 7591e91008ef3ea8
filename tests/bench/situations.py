"""Ordinary fits with other curves and other noise than noise.py has, in sets of ten. Each set was
written after all that the one before had found was mended. Usage as for noise.py."""

import numpy as np
from common import table
from noise import counts, main, memory, white

FUNCTIONS = {"exp": np.exp, "sin": np.sin, "cos": np.cos, "ln": np.log, "sqrt": np.sqrt}


def situation(name, formula, truth, *scans, more=None, **model):
    """Each scan is its positions or a function that draws them, its noise, and its keys. A
    phase p that the truth lacks is 0."""

    def maker(positions, noise, keys):
        def make(rng):
            t = positions(rng) if callable(positions) else np.asarray(positions, dtype=float)
            text = keys.get("calculated", formula)
            curve = eval(text.replace("^", "**"), {**FUNCTIONS, "p": 0, **truth, "t": t})
            made = noise(rng, curve + 0 * t)
            columns = made if isinstance(made, dict) else {"i": made}
            return {"calculated": formula, **keys}, table(t=t, **columns)

        return make

    return name, [maker(*scan) for scan in scans], more, truth, model


def span(low, high, count):
    return np.linspace(low, high, count)


def share(part):
    return lambda rng, y: y * (1 + part * rng.normal(size=len(y)))


def flicker(rng, count):
    spectrum = np.fft.rfft(rng.normal(size=4 * count))
    spectrum[1:] /= np.sqrt(np.arange(1, len(spectrum)))
    noise = np.fft.irfft(spectrum * (np.arange(len(spectrum)) > 0))
    return noise[:count] / noise.std()


PEAK = "h * exp(-(t - c)^2 / (2 * w^2))"

FIRST = [
    situation(
        "1: a peak of counts on a slope", f"{PEAK} + b + m * t",
        {"h": 40, "c": 5, "w": 0.5, "b": 10, "m": -0.5},
        (span(0, 10, 100), counts, {"s": "sqrt(i)"}), more={"c": {"min": 1, "max": 9}}),
    situation(
        "1: enzyme rates in triplicate, 8 %", "v * t / (k + t)", {"v": 10, "k": 2},
        (np.repeat(0.25 * 2.0 ** np.arange(8), 3), share(0.08), {})),
    situation(
        "1: dose and response, 10 points", "low + (top - low) / (1 + (t / e)^n)",
        {"low": 5, "top": 100, "e": 1, "n": 1.2}, (np.logspace(-2, 2, 10), white(3), {})),
    situation(
        "1: a calibration line of 6 points", "a + b * t", {"a": 0.1, "b": 2},
        (span(0, 5, 6), white(0.05), {})),
    situation(
        "1: ringing with its phase at the seam", "a * exp(-t / d) * sin(w * t + p)",
        {"a": 1, "d": 4, "w": 3}, (span(0, 10, 150), white(0.1), {"s": 0.1}),
        more={"p": {"start": 0.3, "min": 0, "max": 2 * np.pi, "periodic": True}}),
    situation(
        "1: heavy tails, no loss", "a + b * t + c * t^2", {"a": 1, "b": 0.5, "c": 0.1},
        (span(-5, 5, 80), lambda rng, y: y + 0.1 * rng.standard_t(5, len(y)), {})),
    situation(
        "1: cooling, read to half a degree", "r + a * exp(-t / d)", {"r": 21.1, "a": 60, "d": 18},
        (span(0, 60, 61), lambda rng, y: np.round(2 * white(0.2)(rng, y)) / 2, {})),
    situation(
        "1: a power law over 3 decades, 10 %", "a * t^p", {"a": 2, "p": 1.5},
        (np.logspace(0, 2, 20), share(0.1), {})),
    situation(
        "1: a well at uneven times, AR(1)", "h + a * sin(t / 58) + m * t",
        {"h": 10, "a": 1, "m": -0.001},
        (lambda rng: np.sort(rng.uniform(0, 1100, 120)),
         lambda rng, y: y + 0.2 * memory(rng, len(y), 0.7), {})),
    situation(
        "1: a line in flicker noise", "h / (1 + ((t - c) / w)^2) + b",
        {"h": 3, "c": 4, "w": 0.4, "b": 1},
        (span(0, 10, 256), lambda rng, y: y + 0.1 * flicker(rng, len(y)), {})),
]  # fmt: skip


def cumulated(rng, y):
    return np.cumsum(rng.poisson(np.diff(y, prepend=0)))


def less_background(rng, y):
    sample, blank = rng.poisson(y + 50), rng.poisson(50, len(y))
    return {"i": sample - blank, "s": np.sqrt(sample + blank)}


def hum(rng, y):
    return white(0.05)(rng, y) + 0.05 * np.sin(0.9 * np.arange(len(y)) + rng.uniform(0, 7))


def fading(rng, y):
    return y + np.geomspace(0.01, 0.1, len(y)) * rng.normal(size=len(y))


SECOND = [
    situation(
        "2: shares of 40 trials", "1 / (1 + exp(-(t - m) / w))", {"m": 5, "w": 1.5},
        (span(0, 10, 15), lambda rng, y: rng.binomial(40, y) / 40,
         {"s": "sqrt(i * (1 - i) / 40)"})),
    situation(
        "2: an epidemic's running total", "n / (1 + exp(-(t - m) / w))",
        {"n": 2000, "m": 30, "w": 6}, (span(0, 60, 61), cumulated, {})),
    situation(
        "2: counts less a blank", PEAK, {"h": 60, "c": 5, "w": 0.8},
        (span(0, 10, 60), less_background, {})),
    situation(
        "2: a decay under mains hum", "a * exp(-t / d)", {"a": 2, "d": 3},
        (span(0, 10, 200), hum, {})),
    situation(
        "2: noise that grows along the axis", "a * sin(w * t) * exp(-t / d)",
        {"a": 1, "w": 4, "d": 6}, (span(0, 10, 150), fading, {})),
    situation(
        "2: a half-life and an area, derived", "a * exp(-k * t)",
        {"a": 8, "k": 0.3, "half": np.log(2) / 0.3, "area": 8 / 0.3},
        ([0.5, 1, 2, 3, 4, 6, 8, 12], share(0.12), {"s": "0.12 * i"}),
        derived={"half": "ln(2) / k", "area": "a / k"}),
    situation(
        "2: 20 scans of 5 points, own scales", "exp(-t / d)", {"d": 2},
        *[(span(0, 4, 5), white(0.03), {"scale": "positive"})] * 20),
    situation(
        "2: a weak line, profiled", "h * exp(-(t - 5)^2) + b", {"h": 1.5, "b": 2},
        (span(0, 10, 50), counts, {"s": "sqrt(i)"}),
        more={"h": {"start": 1, "min": 0}}, uncertainty="profile"),
    situation(
        "2: two lines that overlap", f"{PEAK} + g * exp(-(t - d)^2 / (2 * w^2))",
        {"h": 2, "c": 4.3, "w": 0.6, "g": 1, "d": 5.8}, (span(0, 10, 120), white(0.04), {}),
        more={"c": {"min": 2, "max": 8}, "d": {"min": 2, "max": 8}, "w": {"min": 0.1, "max": 2},
              "h": {"min": 1.5, "max": 5}}),
    situation(
        "2: rates in counts a second", "r * exp(-t / d) + b", {"r": 3, "d": 20, "b": 0.2},
        (span(0, 100, 50), lambda rng, y: rng.poisson(10 * y) / 10, {"s": "sqrt(i / 10)"})),
]  # fmt: skip


def with_scatter(rng, y):
    quoted = rng.uniform(0.05, 0.3, len(y))
    return {"i": y + np.hypot(quoted, 0.15) * rng.normal(size=len(y)), "e": quoted}


def spiked(rng, y):
    return white(0.05)(rng, y) + (rng.random(len(y)) < 0.03) * rng.exponential(1, len(y))


def blurred(rng, y):
    kernel = np.exp(-(np.arange(-6, 7) ** 2) / 8)
    noise = np.convolve(rng.normal(size=len(y) + 12), kernel / np.linalg.norm(kernel), "valid")
    return y + 0.05 * noise + 0.005 * rng.normal(size=len(y))


THIRD = [
    situation(
        "3: a periodogram", "p / (1 + (t / f)^2) + b", {"p": 100, "f": 2, "b": 1},
        (span(0.1, 60, 400), lambda rng, y: rng.exponential(y), {"s": "i"})),
    situation(
        "3: quoted errors and a scatter", "a + b * t", {"a": 1, "b": 0.7},
        (lambda rng: rng.uniform(0, 5, 40), with_scatter, {
            "columns": {"t": "t", "i": "i"}, "extra": {"e": "e"}, "s": "sqrt(e^2 + f^2)"}),
        more={"f": {"start": 0.1, "min": 0}}),
    situation(
        "3: two counters, one lifetime", "n * exp(-t / d)", {"n": 200, "d": 2.2},
        (span(0, 15, 60), counts, {"s": "sqrt(i)"}),
        (span(0, 15, 30), counts, {
            "s": "sqrt(i)", "calculated": "n / 9 * exp(-t / d)", "scale": "positive"})),
    situation(
        "3: cosmic rays on a line, huber", f"{PEAK} + b", {"h": 1, "c": 5, "w": 0.7, "b": 0.5},
        (span(0, 10, 150), spiked, {"s": 0.05, "loss": "huber"})),
    situation(
        "3: the mean of 4 values", "a", {"a": 9.81}, (span(1, 4, 4), white(0.02), {"s": 0.02})),
    situation(
        "3: a profile in AR(1) of 0.6", "a * (1 - exp(-t / d))", {"a": 3, "d": 6},
        (span(0, 10, 80), lambda rng, y: y + 0.08 * memory(rng, len(y), 0.6), {}),
        uncertainty="profile"),
    situation(
        "3: an oversampled spectrometer", f"1 - {PEAK}", {"h": 0.6, "c": 5, "w": 0.6},
        (span(0, 10, 300), blurred, {})),
    situation(
        "3: Arrhenius, in falling order", "l - e * (1000 / t - 3)", {"l": 2, "e": 6},
        (span(380, 290, 12), white(0.1), {})),
    situation(
        "3: speeds from differences", "v * (1 - exp(-t / d))", {"v": 9, "d": 2},
        (span(0, 10, 100), lambda rng, y: y + 0.2 * np.diff(rng.normal(size=len(y) + 1)), {})),
    situation(
        "3: three nights with gaps, unlike noise", "m + a * sin(w * t)",
        {"m": 12, "a": 0.3, "w": 1.1},
        *[(span(k, k + 3, 25), white(s), {}) for k, s in ((0, 0.02), (8, 0.08), (15, 0.04))]),
]  # fmt: skip

if __name__ == "__main__":
    main(FIRST + SECOND + THIRD)
