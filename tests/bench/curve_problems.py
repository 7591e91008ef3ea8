"""Curve fits with many minima. A seed draws the truth, the noise and any uneven positions.

The search's constants were chosen on TUNED alone.
"""

import numpy as np
from numpy import cos, exp, pi, sin, sqrt


def even(low, high, count):
    return lambda rng: [np.linspace(low, high, count)]


def uneven(low, high, count):
    return lambda rng: [np.sort(rng.uniform(low, high, count))]


def square(count):
    line = np.linspace(0, 1, count)
    return lambda rng: [axis.ravel() for axis in np.meshgrid(line, line, indexing="ij")]


def gauss(x, centre, width):
    return exp(-0.5 * ((x - centre) / width) ** 2)


def lorentz(x, centre, width):
    return 1 / (1 + ((x - centre) / width) ** 2)


def parratt(q, densities, thicknesses, roughnesses):
    k = [sqrt(q**2 / 4 - 4e-6 * pi * rho * (1 - 0.01j)) for rho in (0, *densities)]
    r = 0
    for i in reversed(range(len(densities))):
        edge = (k[i] - k[i + 1]) / (k[i] + k[i + 1])
        edge *= exp(-2 * k[i] * k[i + 1] * roughnesses[i] ** 2)
        below = r * exp(2j * k[i + 1] * thicknesses[i]) if i < len(thicknesses) else 0
        r = (edge + below) / (1 + edge * below)
    return abs(r) ** 2


def film(q, thickness, density, top, bottom, scale):
    return scale * parratt(q, [density, 20], [thickness], [top, bottom]) + 1e-8


def ringdown(t, size, frequency, phase, life, offset):
    return size * exp(-t / life) * cos(2 * pi * frequency * t + phase) + offset


def three_peaks(x, x1, x2, x3, a1, a2, a3, width, floor):
    peaks = a1 * gauss(x, x1, width) + a2 * gauss(x, x2, 1.5 * width)
    return peaks + a3 * gauss(x, x3, 0.7 * width) + floor


REFLECTIONS = np.array([(1, 0), (0, 4), (1, 1), (2, 0), (2, 1), (1, 4), (4, 0), (2, 4), (5, 1)])


def powder(q, a, c, width, scale, floor):
    places = 2 * pi * sqrt(REFLECTIONS @ [a**-2, c**-2])
    strengths = np.array([0.6, 0.3, 1, 0.8, 0.2, 0.5, 0.4, 0.3, 0.6])
    return scale * lorentz(q[:, None], places, width) @ strengths + floor


def orbit(t, period, size, eccentricity, periastron, phase, drift):
    mean = 2 * pi * t / period + phase
    anomaly = mean + eccentricity * sin(mean)
    for _ in range(5):
        anomaly -= (anomaly - eccentricity * sin(anomaly) - mean) / (
            1 - eccentricity * cos(anomaly)
        )
    true = 2 * np.arctan(sqrt((1 + eccentricity) / (1 - eccentricity)) * np.tan(anomaly / 2))
    return size * (cos(true + periastron) + eccentricity * cos(periastron)) + drift


def beats(t, a1, f1, p1, a2, f2, p2, life):
    return (a1 * sin(2 * pi * f1 * t + p1) + a2 * sin(2 * pi * f2 * t + p2)) * exp(-t / life)


def spots(x, y, x1, y1, x2, y2, width, ratio):
    first = gauss(x, x1, width) * gauss(y, y1, width)
    return first + ratio * gauss(x, x2, 1.3 * width) * gauss(y, y2, 1.3 * width)


def etalon(wavelength, thickness, index, dispersion):
    n = index + dispersion / wavelength**2
    finesse = 4 * ((n - 1) / (n + 1)) ** 2 / (1 - ((n - 1) / (n + 1)) ** 2) ** 2
    return 1 / (1 + finesse * sin(2 * pi * n * thickness / wavelength) ** 2)


def two_shells(k, r1, n1, s1, r2, n2, s2, e0):
    k = sqrt(k**2 - 0.2625 * e0)
    first = n1 / r1**2 * exp(-2 * s1 * k**2) * sin(2 * k * r1 - 0.4 * k + 1)
    second = n2 / r2**2 * exp(-2 * s2 * k**2) * sin(2 * k * r2 - 0.6 * k + 2)
    return k * lorentz(k, 6, 4) * (first + second)


def driven_reactor(t, k1, k2, frequency, depth):
    """The intermediate of A -> B -> C, when the feed of A is modulated."""
    w = 2 * pi * frequency
    steady = depth * k1 * exp(1j * w * t) / ((k1 + 1j * w) * (k2 + 1j * w))
    return k1 * (exp(-k1 * t) - exp(-k2 * t)) / (k2 - k1 + 1e-12) + w * steady.imag


def chirp(t, size, frequency, rate, phase):
    return size * sin(2 * pi * (frequency + rate * t / 2) * t + phase)


def bilayer(q, d1, d2, rho1, rho2, s1, s2, s3):
    return parratt(q, [rho1, rho2, 20], [d1, d2], [s1, s2, s3]) + 1e-8


def four_lines(x, x1, x2, x3, x4, a1, a2, a3, a4, width, floor):
    lines = zip((x1, x2, x3, x4), (a1, a2, a3, a4), strict=True)
    return sum(a * lorentz(x, centre, width) for centre, a in lines) + floor


def predators(t, birth, predation, death, start):
    """Lotka and Volterra's prey, by the leapfrog rule in the logarithms."""
    prey, hunters, step, curve = float(np.log(start)), 0.0, (t[1] - t[0]) / 2, []
    for _ in t:
        curve.append(prey)
        for _ in range(2):
            prey += step / 2 * (birth - predation * np.e**hunters)
            hunters += step * death * (np.e**prey - 1)
            prey += step / 2 * (birth - predation * np.e**hunters)
    return exp(curve)


def slits(x, spacing, opening, centre, height, floor):
    u = x - centre
    return height * (np.sinc(opening * u) * (1 + 2 * cos(2 * pi * spacing * u)) / 3) ** 2 + floor


def rings(x, y, x0, y0, curvature, phase, contrast):
    return 1 + contrast * cos(curvature * ((x - x0) ** 2 + (y - y0) ** 2) + phase)


def ramsey(t, detuning, splitting, life, contrast):
    fringes = cos(2 * pi * detuning * t) * (1 + 2 * cos(2 * pi * splitting * t)) / 3
    return 0.5 + contrast * fringes * exp(-((t / life) ** 2))


def layers(energy, d12, d23):
    k = 1.025 * sqrt(energy + 10) + 0.12j
    depths = np.cumsum([0, d12, d23, *[1.8] * 12])
    return abs(exp(1j * k[:, None] * depths).sum(axis=1)) ** 2


def sextet(v, field, shift, quadrupole, width, depth, doublet):
    places = np.array([-1, -0.58, -0.16, 0.16, 0.58, 1]) * 0.161 * field + shift
    places += quadrupole * np.array([1, -1, -1, -1, -1, 1])
    six = lorentz(v[:, None], places, width) @ np.array([3, 2, 1, 1, 2, 3]) / 3
    return 1 - depth * (six + lorentz(v, 0.3 - doublet, width) + lorentz(v, 0.3 + doublet, width))


TURN = (0, 2 * pi)
# The function, its positions, its bounds, and the noise: a share of the curve's deviation, or if
# negative, of each value.
TUNED = [
    (film, even(0.02, 0.35, 250), [(50, 500), (5, 60), (1, 8), (1, 8), (0.7, 1.3)], -0.04),
    (ringdown, even(0, 10, 200), [(0.2, 3), (0.2, 4), TURN, (2, 20), (-1, 1)], 0.1),
    (three_peaks, even(0, 100, 300), [(5, 95)] * 3 + [(0.2, 2)] * 3 + [(1, 4), (0, 0.5)], 0.08),
    (powder, even(1, 4.5, 500), [(3.3, 5), (4.5, 7.5), (0.008, 0.03), (0.5, 2), (0, 0.3)], 0.1),
    (orbit, uneven(0, 200, 120), [(8, 80), (10, 100), (0, 0.6), TURN, TURN, (-30, 30)], 0.1),
    (beats, even(0, 8, 250), [(0.3, 2), (0.5, 5), TURN] * 2 + [(3, 20)], 0.1),
    (spots, square(24), [(0.1, 0.9)] * 4 + [(0.03, 0.08), (0.3, 1.5)], 0.15),
    (etalon, even(0.45, 0.9, 250), [(0.5, 5), (1.5, 2.8), (0, 0.05)], 0.08),
    (
        two_shells,
        even(3, 14, 220),
        [(1.8, 3), (2, 12), (0.002, 0.01), (3, 4.6), (4, 20), (0.003, 0.012), (-8, 8)],
        0.12,
    ),
    (driven_reactor, uneven(0, 20, 150), [(0.1, 3), (0.05, 2), (0.1, 1.5), (0.1, 1)], 0.08),
]
UNTUNED = [
    (chirp, even(0, 5, 300), [(0.3, 2), (0.5, 5), (0, 1.5), TURN], 0.15),
    (bilayer, even(0.02, 0.35, 300), [(30, 250)] * 2 + [(5, 60)] * 2 + [(1, 7)] * 3, -0.04),
    (four_lines, even(0, 50, 400), [(3, 47)] * 4 + [(0.2, 2)] * 4 + [(0.5, 2), (0, 0.5)], 0.08),
    (predators, even(0, 30, 120), [(0.4, 2.5), (0.4, 2), (0.4, 2.5), (1.3, 3.5)], 0.1),
    (slits, even(-3, 3, 400), [(0.8, 5), (0.2, 0.7), (-0.8, 0.8), (0.5, 2), (0, 0.2)], 0.08),
    (rings, square(28), [(0.2, 0.8), (0.2, 0.8), (10, 45), TURN, (0.2, 1)], 0.15),
    (ramsey, uneven(0, 4, 200), [(1, 8), (0.2, 2.5), (1.5, 6), (0.1, 0.5)], 0.12),
    (layers, even(50, 450, 200), [(1.2, 2.4), (1.2, 2.4)], 0.1),
    (
        sextet,
        even(-10, 10, 400),
        [(20, 52), (-0.5, 1), (-0.3, 0.3), (0.12, 0.35), (0.02, 0.2), (0.2, 1.6)],
        0.1,
    ),
]


class Problem:
    def __init__(self, entry, seed):
        self.function, positions, bounds, noise = entry
        self.name, self.seed = self.function.__name__, seed
        rng = np.random.default_rng([seed, len(self.name)])
        self.axes = positions(rng)
        self.low, self.high = np.array(bounds, float).T
        self.truth = self.low + (self.high - self.low) * rng.uniform(0.08, 0.92, len(bounds))
        clean = self.curve(self.truth)
        self.s = -noise * clean if noise < 0 else np.full(len(clean), noise * clean.std())
        self.data = clean + self.s * rng.normal(size=len(clean))

    def curve(self, x):
        return self.function(*self.axes, *x)

    def residuals(self, x):
        return (self.curve(x) - self.data) / self.s

    def goal(self):
        """1 % above the chi-square of the minimum that lies next to the truth."""
        from scipy.optimize import least_squares  # late, so that a calculator starts quickly

        bounds, sizes = (self.low, self.high), self.high - self.low
        return 2.02 * least_squares(self.residuals, self.truth, bounds=bounds, x_scale=sizes).cost


def find(name, seed):
    return Problem(next(e for e in TUNED + UNTUNED if e[0].__name__ == name), seed)
