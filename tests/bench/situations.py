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


def quoted_roughly(rng, y):
    """Each error is that of the mean of five readings, from their own scatter."""
    readings = y + 0.2 * rng.normal(size=(5, len(y)))
    return {"i": readings.mean(0), "s": readings.std(0, ddof=1) / np.sqrt(5)}


def camera(rng, y):
    return 2 * rng.poisson(y / 2) + 5 * rng.normal(size=len(y))


FOURTH = [
    situation(
        "4: a camera's shot and read noise", f"{PEAK} + b", {"h": 900, "c": 5, "w": 0.5, "b": 20},
        (span(0, 10, 80), camera, {"s": "sqrt(25 + 2 * abs(i))"})),
    situation(
        "4: errors of means of five readings", "a * t / (k + t)", {"a": 5, "k": 1.5},
        (span(0.3, 10, 14), quoted_roughly, {})),
    situation(
        "4: two lifetimes in photon counts", "a * exp(-t / d) + g * exp(-t / e) + b",
        {"a": 5000, "d": 0.8, "g": 1000, "e": 4, "b": 3},
        (span(0, 30, 256), counts, {"s": "sqrt(i)"})),
    situation(
        "4: a trend and seasons, AR(1) of 0.3", "a + m * t + h * sin(6.2832 * t)",
        {"a": 14, "m": 0.02, "h": 5},
        (span(0, 20, 241), lambda rng, y: y + 0.8 * memory(rng, len(y), 0.3), {})),
    situation(
        "4: an edge, with uniform noise", "b + h / (1 + exp((c - t) / w))",
        {"b": 1, "h": 2, "c": 4, "w": 0.3},
        (span(0, 10, 70), lambda rng, y: y + rng.uniform(-0.1, 0.1, len(y)), {})),
    situation(
        "4: a diode, lognormal with s", "j * exp(t / v)", {"j": 1e-3, "v": 0.05},
        (span(0.1, 0.6, 26), lambda rng, y: y * rng.lognormal(0, 0.04, len(y)), {"s": "0.04 * i"}),
        more={"j": {"start": 2e-3, "min": 1e-6, "max": 1, "scale": "log"}}),
    situation(
        "4: a line with noise in the axis too", "a + b * t", {"a": 2, "b": 3},
        (span(0, 8, 25), lambda rng, y: white(0.2)(rng, y) + 0.3 * rng.normal(size=len(y)), {})),
    situation(
        "4: a forecast, derived", "n * exp(r * t)", {"n": 20, "r": 0.2, "later": 20 * np.exp(6)},
        (span(0, 14, 15), counts, {"s": "sqrt(i)"}), derived={"later": "n * exp(30 * r)"}),
    situation(
        "4: real and imaginary parts", "r / (1 + (t * d)^2)", {"r": 100, "d": 0.01},
        (np.logspace(0, 4, 30), white(0.5), {}),
        (np.logspace(0, 4, 30), white(0.2), {"calculated": "-r * t * d / (1 + (t * d)^2)"})),
    situation(
        "4: 5,000 points of a logger", "a * exp(-t / d) + b", {"a": 1, "d": 20, "b": 0.3},
        (span(0, 100, 5000), lambda rng, y: white(0.02)(rng, y) + 0.01 * memory(rng, len(y), 0.9),
         {})),
]  # fmt: skip


def with_column(low, high):
    def noise(rng, y):
        s = rng.uniform(low, high, len(y))
        return {"i": y + s * rng.normal(size=len(y)), "s": s}

    return noise


FIFTH = [
    situation(
        "5: an orbit, with a true column s", "g + k * sin(w * t + q)",
        {"g": 3, "k": 20, "w": 0.5, "q": 1},
        (lambda rng: np.sort(rng.uniform(0, 40, 35)), with_column(1, 5), {})),
    situation(
        "5: a transit in red noise", "b - h / (1 + ((t - c) / w)^8)",
        {"b": 1, "h": 0.01, "c": 5, "w": 1.2},
        (span(0, 10, 300),
         lambda rng, y: white(1e-3)(rng, y) + 5e-4 * memory(rng, len(y), 0.85), {"s": 1e-3})),
    situation(
        "5: a reflectivity over 5 decades", "a * (1.2 + cos(d * t)) / t^4", {"a": 2, "d": 3},
        (span(1, 18, 200), share(0.03), {"s": "0.03 * i"})),
    situation(
        "5: an isotherm of 9 points, 3 %", "q * k * t / (1 + k * t)", {"q": 40, "k": 0.5},
        (np.geomspace(0.2, 30, 9), share(0.03), {"s": "0.03 * i"})),
    situation(
        "5: a histogram with empty tails", PEAK, {"h": 30, "c": 5, "w": 0.9},
        (span(0, 10, 41), counts, {"s": "sqrt(i)"})),
    situation(
        "5: four temperatures, one barrier", "exp(-k * t)", {"k": 0.3, "e": 0.4},
        *[(span(0, 8, 20), white(0.02), {"calculated": f"exp(-k * exp({j} * e) * t)"})
          for j in range(4)]),
    situation(
        "5: a resonance, two-sided noise", "a / sqrt((1 - (t / f)^2)^2 + (t / f / q)^2)",
        {"a": 1, "f": 5, "q": 8},
        (span(1, 9, 120), lambda rng, y: y + rng.laplace(0, 0.03, len(y)), {
            "s": 0.042, "loss": "huber"})),
    situation(
        "5: growth, s fitted as a share", "n / (1 + exp(-r * (t - m)))",
        {"n": 50, "r": 0.8, "m": 6},
        (span(0, 14, 29), share(0.07), {"s": "f * i"}),
        more={"f": {"start": 0.1, "min": 0.001, "max": 1}}),
    situation(
        "5: a pumping test, AR(1) of 0.8", "h * ln(1 + t / d)", {"h": 0.8, "d": 3},
        (span(1, 300, 300), lambda rng, y: y + 0.02 * memory(rng, len(y), 0.8), {})),
    situation(
        "5: an echo decay, 16 magnitudes", "sqrt((a * exp(-t / d))^2 + 4)", {"a": 100, "d": 60},
        (span(10, 160, 16), white(2), {})),
]  # fmt: skip

if __name__ == "__main__":
    main(FIRST, SECOND, THIRD, FOURTH, FIFTH)
