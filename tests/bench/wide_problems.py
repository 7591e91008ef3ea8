"""Fits of 12 to 48 parameters, some with bounds over decades and some with regions that fail.

The searches' constants were chosen on TUNED alone. A function takes the positions and the
parameters, and gives NaN where it fails. A bound with a third member is logarithmic.
"""

import numpy as np
from curve_problems import gauss, lorentz, parratt
from numpy import cos, exp, pi, sin, sqrt


def decades(low, high):
    return low, high, "log"


def zones(low, high, count, reach):
    """Bounds for places that lie in order, each within `reach` spacings of its own."""
    width = (high - low) / count
    middles = low + width * (np.arange(count) + 0.5)
    return [(middle - reach * width, middle + reach * width) for middle in middles]


def bands(x, p):
    places, widths, heights = p[:-2].reshape(3, -1)
    return gauss(x[:, None], places, widths) @ heights + p[-2] + p[-1] * x / 100


def lines(x, p):
    """Bands of which any may be anywhere."""
    return bands(x, p)


def stack(q, p):
    count = (len(p) - 1) // 3
    thicknesses, densities, roughnesses = p[:count], p[count : 2 * count], p[2 * count :]
    if np.any(roughnesses[:-1] > 0.3 * thicknesses):
        return np.nan * q
    return np.log10(parratt(q, [*densities, 20], thicknesses, roughnesses) + 1e-8)


def chain(t, p):
    """A reversible chain of first-order reactions, of which every other species is seen."""
    forward, back = p.reshape(2, -1)
    count = len(forward) + 1
    rates = np.diag(forward, -1) + np.diag(back, 1)
    rates -= np.diag(rates.sum(axis=0))
    if np.abs(rates).max() > 150:
        return np.nan * t
    values, vectors = np.linalg.eig(rates)
    weights = np.linalg.solve(vectors, np.eye(count)[0])
    times = np.geomspace(0.01, 100, len(t) // len(range(1, count, 2)))
    return ((vectors * weights) @ exp(np.outer(values, times)))[1::2].real.ravel()


def sounding(x, p):
    """Magnetotelluric resistivity and phase over a layered earth."""
    resistivities, thicknesses = p[: len(p) // 2 + 1], p[len(p) // 2 + 1 :]
    w = 8e-7 * pi * pi * np.geomspace(1e-3, 1e4, len(x) // 2)
    z = sqrt(1j * w * resistivities[-1])
    for rho, h in zip(resistivities[-2::-1], thicknesses[::-1], strict=True):
        own, t = sqrt(1j * w * rho), np.tanh(sqrt(1j * w / rho) * h)
        z = own * (z + own * t) / (own + z * t)
    return np.concatenate([np.log10(abs(z) ** 2 / w), np.angle(z)])


def phases(q, p):
    """Tetragonal phases, each with its cell, its width and six intensities."""
    indices = np.array([(1, 0), (1, 1), (2, 0), (2, 1), (1, 4), (4, 0)])
    curve = p[-2] + p[-1] * q
    for a, c, width, *heights in p[:-2].reshape(-1, 9):
        curve = (
            curve + lorentz(q[:, None], 2 * pi * sqrt(indices @ [a**-2, c**-2]), width) @ heights
        )
    return curve


def bodies(x, p):
    """Gravity over buried cylinders. They must not reach the surface."""
    places, depths, masses = p.reshape(3, -1)
    if np.any(np.abs(masses) > 4 * depths**2):
        return np.nan * x
    return (depths / ((x[:, None] - places) ** 2 + depths**2)) @ masses


def modes(f, p):
    """The real and imaginary response of a structure."""
    frequencies, dampings, residues = p.reshape(3, -1)
    w = np.linspace(0, 100, len(f) // 2)[:, None]
    h = (frequencies**2 / (frequencies**2 - w**2 + 2j * dampings * frequencies * w)) @ residues
    return np.concatenate([h.real, h.imag])


def ladder(x, p):
    """The impedance of a ladder of resistors and capacitors."""
    w, z = np.geomspace(1e-3, 1e5, len(x) // 2), 0
    for r, c in p.reshape(2, -1).T:
        z = r + z / (1 + 1j * w * c * z) if np.ndim(z) else r / (1 + 1j * w * c * r)
    return np.concatenate([np.log10(abs(z)), np.angle(z)])


def plumes(x, p):
    """Sources seen along three transects downwind."""
    across, upwind, strengths = p[:-2].reshape(3, -1)
    y = np.linspace(0, 100, len(x) // 3)[:, None]
    parts = []
    for distance in 0, 30, 90:
        spread = p[-2] * (distance + upwind) ** p[-1]
        parts.append((gauss(y, across, spread) / spread) @ strengths)
    return np.concatenate(parts)


def echoes(t, p):
    """Reflected pulses with one carrier. Two must not coincide."""
    times, sizes, shifts = p[:-2].reshape(3, -1)
    if np.min(np.abs(np.diff(times))) < 1.5:
        return np.nan * t
    since = t[:, None] - times
    return (gauss(since, 0, p[-2]) * cos(p[-1] * since + shifts)) @ sizes


def titration(x, p):
    """The absorbance at eight wavelengths of an acid with several protons, against pH."""
    constants, spectra = p[:4], p[4:].reshape(5, -1)
    ph = np.linspace(0, 14, len(x) // spectra.shape[1])[:, None]
    shares = np.cumprod(np.hstack([1 + 0 * ph, constants * 10**ph]), axis=1)
    return ((shares / shares.sum(axis=1, keepdims=True)) @ spectra).ravel()


def cycles(t, p):
    """Slow cycles on a trend."""
    periods, sizes, shifts = p[:-2].reshape(3, -1)
    return sin(2 * pi * (t[:, None] - 50) / periods + shifts) @ sizes + p[-2] + p[-1] * t / 100


def shells(k, p):
    """X-ray absorption fine structure, from shells of neighbours."""
    radii, counts, disorders = p[:-1].reshape(3, -1)
    k = sqrt(k**2 - 0.2625 * p[-1])[:, None]
    waves = exp(-2 * disorders * k**2) * sin(2 * k * radii - 0.4 * k + np.arange(len(radii)))
    return (k * lorentz(k, 6, 4) * waves) @ (counts / radii**2)


def ringing(t, p):
    """A free induction decay. Any line may be anywhere."""
    frequencies, rates, sizes = p[:-1].reshape(3, -1)
    return (exp(-rates * t[:, None]) * cos(2 * pi * frequencies * t[:, None] + p[-1])) @ sizes


def coating(x, p):
    """The reflectance of films on glass, against the wavenumber."""
    admittance = 1.52 + 0j * x
    for thickness, n in p.reshape(2, -1).T:
        t = np.tan(2 * pi * n * thickness * x)
        admittance = n * (admittance + 1j * n * t) / (n + 1j * admittance * t)
    return abs((1 - admittance) / (1 + admittance)) ** 2


CELL = [(0.015, 0.04)] + [(0.1, 2)] * 6
FLOOR = [(0, 0.5), (-0.1, 0.1)]
# The function, its positions, its bounds, and the noise as a share of the curve's deviation.
TUNED = [
    (bands, (0, 100, 300), zones(5, 95, 8, 0.9) + [(1, 4)] * 8 + [(0.2, 2)] * 8 + FLOOR, 0.03),
    (stack, (0.02, 0.3, 200), [(20, 70)] * 4 + [(5, 60)] * 4 + [(1, 8)] * 5, 0.01),
    (chain, (0, 1, 160), [decades(0.03, 100)] * 7 + [decades(0.01, 100)] * 7, 0.02),
    (sounding, (0, 1, 120), [decades(1, 3000)] * 9 + [decades(30, 5000)] * 8, 0.02),
    (
        phases,
        (1, 4, 500),
        [(3.9, 4.1), (5.4, 5.7), *CELL, (4.4, 4.6), (6.3, 6.7), *CELL]
        + [(3.4, 3.6), (4.7, 5), *CELL, (4.9, 5.2), (7.3, 7.7), *CELL, *FLOOR],
        0.04,
    ),
    (bodies, (0, 100, 150), [(5, 95)] * 6 + [(2, 10)] * 6 + [(-20, 40)] * 6, 0.02),
    (
        shells,
        (3, 14, 220),
        zones(1.7, 5.2, 5, 0.6) + [(2, 12)] * 5 + [(0.002, 0.012)] * 5 + [(-8, 8)],
        0.04,
    ),
    (
        ringing,
        (0, 4, 250),
        [(1, 12)] * 5 + [decades(0.4, 3)] * 5 + [(0.3, 2)] * 5 + [(-1, 1)],
        0.05,
    ),
    (coating, (1, 2.5, 200), [(0.03, 0.2)] * 6 + [(1.9, 2.5), (1.3, 1.6)] * 3, 0.02),
    (lines, (0, 100, 300), [(0, 100)] * 10 + [decades(0.5, 5)] * 10 + [(0, 2)] * 10 + FLOOR, 0.03),
]
UNTUNED = [
    (modes, (0, 1, 400), zones(8, 92, 7, 0.8) + [decades(0.01, 0.1)] * 7 + [(-1, 1)] * 7, 0.03),
    (ladder, (0, 1, 120), [decades(1, 1000)] * 6 + [decades(1e-7, 1)] * 6, 0.01),
    (
        plumes,
        (0, 1, 240),
        [(10, 90)] * 5 + [(10, 80)] * 5 + [decades(1, 30)] * 5 + [(0.2, 0.6), (0.5, 0.8)],
        0.02,
    ),
    (
        echoes,
        (0, 100, 400),
        zones(5, 95, 10, 0.6) + [(0.3, 2)] * 10 + [(-1.5, 1.5)] * 10 + [(1.5, 3), (0.6, 1)],
        0.05,
    ),
    (
        titration,
        (0, 1, 240),
        [decades(10 ** (-3 * k - 4), 10 ** (-3 * k)) for k in range(4)] + [(0, 2)] * 40,
        0.02,
    ),
    (
        cycles,
        (0, 100, 200),
        [(9, 12), (12, 18), (18, 30), (30, 60)] + [(0.3, 2)] * 4 + [(-3, 3)] * 4 + [(-1, 1)] * 2,
        0.05,
    ),
]


FAILED = 1e6  # each residual of a run that fails, for the peers


class Problem:
    """Its parameters are given in the unit cube."""

    def __init__(self, entry, seed):
        self.function, positions, self.bounds, noise = entry
        self.name, self.seed, self.x = self.function.__name__, seed, np.linspace(*positions)
        self.is_log = np.array([len(bound) == 3 for bound in self.bounds])
        self.ends = np.array([bound[:2] for bound in self.bounds], float).T
        self.ends[:, self.is_log] = np.log(self.ends[:, self.is_log])
        rng = np.random.default_rng([seed, len(self.name)])
        clean = np.array([np.nan])
        while not np.isfinite(clean).all():
            self.truth = rng.uniform(0.1, 0.9, len(self.bounds))
            clean = self.curve(self.truth)
        self.s = noise * clean.std()
        self.data = clean + self.s * rng.normal(size=len(clean))

    def values(self, unit):
        line = self.ends[0] + unit * (self.ends[1] - self.ends[0])
        return np.where(self.is_log, exp(line * self.is_log), line)

    def curve(self, unit):
        return self.function(self.x, self.values(unit))

    def residuals(self, unit):
        return np.nan_to_num((self.curve(unit) - self.data) / self.s, nan=FAILED)

    def descend(self, start, most):
        from scipy.optimize import least_squares  # late, so that a calculator starts quickly

        return (
            2 * least_squares(self.residuals, start, bounds=(0, 1), max_nfev=most, ftol=1e-5).cost
        )

    def goal(self):
        """1 % above the chi-square of the minimum that lies next to the truth."""
        return 1.01 * self.descend(self.truth, 100)

    def fair_start(self):
        """Every parameter is off by up to a tenth of its range, and the calculator works."""
        rng = np.random.default_rng(self.seed)
        while True:
            start = self.truth + rng.uniform(-0.1, 0.1, len(self.truth))
            if np.isfinite(self.curve(start)).all():
                return start


def find(name, seed):
    return Problem(next(e for e in TUNED + UNTUNED if e[0].__name__ == name), seed)
