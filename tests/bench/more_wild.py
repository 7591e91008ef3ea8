"""The 53 least-squares problems of Moré and Wild, "Benchmarking Derivative-Free Optimization
Algorithms", 2009. The functions and their data are from Moré, Garbow and Hillstrom, 1981."""

import numpy as np
from numpy import arange, cos, exp, sin, sqrt


def numbers(text):
    return np.array(text.split(), float)


BARD = numbers(".14 .18 .22 .25 .29 .32 .35 .39 .37 .58 .73 .96 1.34 2.10 4.39")
KOWALIK_U = numbers("4 2 1 .5 .25 .167 .125 .1 .0833 .0714 .0625")
KOWALIK = numbers(".1957 .1947 .1735 .16 .0844 .0627 .0456 .0342 .0323 .0235 .0246")
MEYER = numbers(
    "34780 28610 23650 19630 16370 13720 11540 9744 8261 7030 6005 5147 4427 3820 3307 2872"
)
OSBORNE_1 = numbers(
    "844 908 932 936 925 908 881 850 818 784 751 718 685 658 628 603 580 558 538 522 506 490 478 "
    "467 457 448 438 431 424 420 414 411 406"
)
OSBORNE_2 = numbers(
    "1366 1191 1112 1013 991 885 831 847 786 725 746 679 608 655 616 606 602 626 651 724 649 649 "
    "694 644 624 661 612 558 533 495 500 423 395 375 372 391 396 405 428 429 523 562 607 653 672 "
    "708 633 668 645 632 591 559 597 625 739 710 729 720 636 581 428 292 162 98 54"
)


def full_rank(x, m):
    return np.append(x, np.zeros(m - len(x))) - 2 * x.sum() / m - 1


def rank_one(x, m):
    return arange(1, m + 1) * (arange(1, len(x) + 1) @ x) - 1


def rank_one_zeros(x, m):
    return np.append(arange(m - 1) * (arange(2, len(x)) @ x[1:-1]) - 1, -1)


def rosenbrock(x, m):
    return np.array([10 * (x[1] - x[0] ** 2), 1 - x[0]])


def helix(x, m):
    turn = np.arctan2(x[1], x[0]) / (2 * np.pi)
    turn += turn < -0.25
    return np.array([10 * (x[2] - 10 * turn), 10 * (np.hypot(x[0], x[1]) - 1), x[2]])


def powell(x, m):
    a, b, c, d = x
    return np.array([a + 10 * b, sqrt(5) * (c - d), (b - 2 * c) ** 2, sqrt(10) * (a - d) ** 2])


def freudenstein(x, m):
    a, b = x
    return np.array([a - 13 + ((5 - b) * b - 2) * b, a - 29 + ((1 + b) * b - 14) * b])


def bard(x, m):
    u = arange(1, 16)
    return BARD - x[0] - u / (x[1] * (16 - u) + x[2] * np.minimum(u, 16 - u))


def kowalik(x, m):
    u = KOWALIK_U
    return KOWALIK - x[0] * u * (u + x[1]) / (u * (u + x[2]) + x[3])


def meyer(x, m):
    return x[0] * exp(x[1] / (45 + 5 * arange(1, 17) + x[2])) - MEYER


def watson(x, m):
    t, polynomial = arange(1, 30) / 29, np.polynomial.Polynomial(x)
    return np.append(polynomial.deriv()(t) - polynomial(t) ** 2 - 1, [x[0], x[1] - x[0] ** 2 - 1])


def box(x, m):
    t = arange(1, m + 1) / 10
    return exp(-t * x[0]) - exp(-t * x[1]) + (exp(-10 * t) - exp(-t)) * x[2]


def jennrich(x, m):
    i = arange(1, m + 1)
    return 2 + 2 * i - exp(i * x[0]) - exp(i * x[1])


def brown_dennis(x, m):
    t = arange(1, m + 1) / 5
    return (x[0] + t * x[1] - exp(t)) ** 2 + (x[2] + sin(t) * x[3] - cos(t)) ** 2


def chebyquad(x, m):
    means = np.polynomial.chebyshev.chebvander(2 * x - 1, m).mean(axis=0)[1:]
    means[1::2] += 1 / (arange(2, m + 1, 2) ** 2 - 1)
    return means


def almost_linear(x, m):
    return np.append(x[:-1] + x.sum() - len(x) - 1, x.prod() - 1)


def osborne_1(x, m):
    t = 10 * arange(33)
    return OSBORNE_1 / 1000 - x[0] - x[1] * exp(-x[3] * t) - x[2] * exp(-x[4] * t)


def osborne_2(x, m):
    t = arange(65) / 10
    peaks = exp(-x[5:8] * (t[:, None] - x[8:]) ** 2) @ x[1:4]
    return OSBORNE_2 / 1000 - x[0] * exp(-x[4] * t) - peaks


def bdqrtic(x, m):
    squares = np.convolve(x[:-1] ** 2, [4, 3, 2, 1], "valid")
    return np.append(3 - 4 * x[:-4], squares + 5 * x[-1] ** 2)


def cube(x, m):
    return np.append(x[0] - 1, 10 * (x[1:] - x[:-1] ** 3))


def mancino(x, m):
    i = arange(1, len(x) + 1)
    v = sqrt(x[:, None] ** 2 + i[:, None] / i)
    return 1400 * x + (i - 50) ** 3 + (v * (sin(np.log(v)) ** 5 + cos(np.log(v)) ** 5)).sum(axis=1)


def heart(x, m):
    sizes, places = x[0:2] + 1j * x[2:4], x[4:6] + 1j * x[6:8]
    moments = np.array([sizes @ places**power for power in range(4)])
    moments += [0.69 + 0.044j, 1.57 + 1.31j, 2.65 - 2j, 12.6 - 9.48j]
    return np.column_stack([moments.real, moments.imag]).ravel()


def problems():
    """Yields a name, the residuals as a function of x, and the start."""
    near, both = [1], [1, 10]
    rows = [
        (full_rank, 45, np.ones(9), both),
        (rank_one, 35, np.ones(7), both),
        (rank_one_zeros, 35, np.ones(7), both),
        (rosenbrock, 2, [-1.2, 1], both),
        (helix, 3, [-1, 0, 0], both),
        (powell, 4, [3, -1, 0, 1], both),
        (freudenstein, 2, [0.5, -2], both),
        (bard, 15, np.ones(3), both),
        (kowalik, 11, [0.25, 0.39, 0.415, 0.39], near),
        (meyer, 16, [0.02, 4000, 250], near),
        *[(watson, 31, np.full(n, 0.5), both) for n in (6, 9, 12)],
        (box, 10, [0, 10, 20], near),
        (jennrich, 10, [0.3, 0.4], near),
        (brown_dennis, 20, [25, 5, -5, -1], both),
        *[(chebyquad, n, arange(1, n + 1) / (n + 1), near) for n in range(6, 12)],
        (almost_linear, 10, np.full(10, 0.5), near),
        (osborne_1, 33, [0.5, 1.5, 1, 0.01, 0.02], near),
        (osborne_2, 65, [1.3, 0.65, 0.65, 0.7, 0.6, 3, 5, 7, 2, 4.5, 5.5], both),
        *[(bdqrtic, 0, np.ones(n), near) for n in (8, 10, 11, 12)],
        *[(cube, n, np.full(n, 0.5), near) for n in (5, 6, 8)],
        *[
            (mancino, n, -8.710996e-4 * mancino(np.zeros(n), n), factors)
            for n, factors in ((5, both), (8, near), (10, near), (12, both))
        ],
        (heart, 8, [-0.3, -0.39, 0.3, -0.344, -1.2, 2.69, 1.59, -1.5], both),
    ]
    for function, m, start, factors in rows:
        for factor in factors:
            name = f"{function.__name__} {len(start)} x{factor}"
            yield name, lambda x, f=function, m=m: f(x, m), factor * np.array(start, float)
