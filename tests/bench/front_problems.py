"""Problems with several objectives, on which mode global was not tuned.

Each returns its objectives, which are to be small, and its constraints, which hold up to 0.
"""

from math import atan, cos, exp, hypot, log10, pi, sin, sqrt


def fonseca(*x):
    return [1 - exp(-sum((v - side / sqrt(len(x))) ** 2 for v in x)) for side in (1, -1)], []


def poloni(x, y):
    def waves(a, b):
        return (
            0.5 * sin(a) - 2 * cos(a) + sin(b) - 1.5 * cos(b),
            1.5 * sin(a) - cos(a) + 2 * sin(b) - 0.5 * cos(b),
        )

    apart = sum((p - q) ** 2 for p, q in zip(waves(1, 2), waves(x, y), strict=True))
    return [1 + apart, (x + 3) ** 2 + (y + 1) ** 2], []


def bent_set(t, *x):
    """The best models lie along a curve through the middle of the box."""
    off = [(v - 0.5 - 0.3 * sin(3 * t + k)) ** 2 for k, v in enumerate(x)]
    return [t + 2 * sum(off[::2]), 1 - sqrt(t) + 2 * sum(off[1::2])], []


def three_wells(*x):
    """Distances from three points, each in a skewed measure of its own."""

    def distance(j):
        d = [v - 0.5 - 0.35 * cos(2.1 * j + 1.3 * k) for k, v in enumerate(x)]
        return sqrt(
            0.01 + sum((1 + (k + j) % 3) * (v + 0.5 * d[k - 1]) ** 2 for k, v in enumerate(d))
        )

    return [distance(j) for j in range(3)], []


def coating(*thicknesses):
    """The mean reflectance of layers on glass in two bands: low in one, and high in the other."""

    def reflectance(wavelength):
        admittance: complex = 1.52
        for k, thickness in enumerate(thicknesses):
            n = (2.3, 1.38)[k % 2]
            phase = 2 * pi * n * thickness / wavelength
            c, s = cos(phase), 1j * sin(phase)
            admittance = (admittance * c + n * s) / (c + admittance * s / n)
        return abs((1 - admittance) / (1 + admittance)) ** 2

    low, high = (sum(reflectance(w + 25 * k) for k in range(5)) / 5 for w in (450, 650))
    return [low, -high], []


def reactors(t1, t2, t3, v1, v2, v3):
    """A -> B -> C in three stirred tanks: the yield of B, the volume, and the heating."""
    a, b = 1.0, 0.0
    for t, v in (t1, v1), (t2, v2), (t3, v3):
        a /= 1 + v * exp(5000 * (1 / 350 - 1 / t))
        b = (b + a * v * exp(5000 * (1 / 350 - 1 / t))) / (
            1 + 0.15 * v * exp(8000 * (1 / 350 - 1 / t))
        )
    return [-b, v1 + v2 + v3, t1 - 300 + 0.5 * (abs(t2 - t1) + abs(t3 - t2))], []


def srinivas(x, y):
    objectives = [2 + (x - 2) ** 2 + (y - 1) ** 2, 9 * x - (y - 1) ** 2]
    return objectives, [x * x + y * y - 225, x - 3 * y + 10]


def disc_brake(inner, outer, force, faces):
    """The mass and the stopping time. The ring's width is a parameter, so that it is positive."""
    outer += inner
    square, cube = outer**2 - inner**2, outer**3 - inner**3
    return [4.9e-5 * square * (faces - 1), 9.82e6 * square / (force * faces * cube)], [
        20 - (outer - inner),
        force / (pi * square) - 0.4,
        2.22e-3 * force * cube / square**2 - 1,
        900 - 2.66e-2 * force * faces * cube / square,
    ]


def i_beam(height, width, web, flange):
    inner = height - 2 * flange
    inertia = (web * inner**3 + 2 * width * flange * (4 * flange**2 + 3 * height * inner)) / 12
    sideways = (inner * web**3 + 2 * flange * width**3) / 12
    stress = 15000 * height / inertia + 1250 * width / sideways
    return [2 * width * flange + web * inner, 5000 / inertia], [stress - 16]


def cantilever(*x):
    """Five steps, each with a width and a height: the volume and the tip's deflection."""
    steps = list(zip(x[:5], x[5:], strict=True))
    bend = sum(((5 - k) ** 3 - (4 - k) ** 3) / (b * h**3) for k, (b, h) in enumerate(steps))
    stress = max(3e7 * (5 - k) / (b * h * h) for k, (b, h) in enumerate(steps))
    slender = max(h / b for b, h in steps)
    return [sum(b * h for b, h in steps), 1e4 * bend], [stress - 14000, slender - 20]


def opamp(*logs):
    """Two stages: gain, bandwidth and current, with a phase margin and a slew rate."""
    i1, i2, w1, w2, length, cc = (10**v for v in logs)
    g1, g2 = (i / (0.04 + sqrt(i * length / w / 200)) for i, w in ((i1, w1), (i2, w2)))
    gain = 20 * log10(g1 * g2 * (10 * length) ** 2 / (i1 * i2))
    unity, pole = g1 / cc, g2 / (5 + 0.01 * w2 * length)
    margin = 90 - (atan(unity / pole) + atan(unity * cc / g2)) * 180 / pi
    return [-gain, -log10(unity), log10(2 * i1 + i2)], [60 - margin, 2 - i1 / cc]


def holed_shell(u, v, *x):
    """An octant of a sphere, with a hole and a wavy rim."""
    r = 1 + 2 * sum((w - 0.3 - 0.4 * u * (k % 2)) ** 2 for k, w in enumerate(x))
    a, b = pi * u / 2, pi * v / 2
    f = [r * cos(a) * cos(b), r * cos(a) * sin(b), r * sin(a)]
    return f, [0.2 - hypot(u - 0.4, v - 0.5), u - 0.85 - 0.1 * sin(8 * v)]


PROBLEMS = {
    "fonseca": (fonseca, [(-2, 2)] * 5),
    "poloni": (poloni, [(-pi, pi)] * 2),
    "bent_set": (bent_set, [(0, 1)] * 9),
    "three_wells": (three_wells, [(0, 1)] * 8),
    "coating": (coating, [(10, 160)] * 4),
    "reactors": (reactors, [(300, 400)] * 3 + [(0.1, 3)] * 3),
    "srinivas": (srinivas, [(-20, 20)] * 2),
    "disc_brake": (disc_brake, [(55, 80), (5, 45), (1000, 3000), (2, 20)]),
    "i_beam": (i_beam, [(11, 80), (10, 50), (0.9, 5), (0.9, 5)]),
    "cantilever": (cantilever, [(1, 5)] * 5 + [(30, 65)] * 5),
    "opamp": (opamp, [(0, 2.5), (1, 3), (0, 2.5), (0.5, 3), (-0.5, 0.5), (-0.5, 1.2)]),
    "holed_shell": (holed_shell, [(0, 1)] * 7),
}
