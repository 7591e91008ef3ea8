"""A search like TuRBO-1 (Eriksson and others, 2019), as a peer for wide rounds.

It has that paper's trust region, kernel, limits and Thompson sampling. To save time, the kernel is
tuned by a few steps a round from its last settings, on the best of the models.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular
from scipy.stats import qmc

CANDIDATES, TUNED_ON, STEPS = 2000, 320, 12


def matern(a, b):
    """The kernel of smoothness 5/2, and its derivative by the squared distance."""
    squares = (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T
    r = np.sqrt(5 * np.maximum(squares, 0))
    decay = np.exp(-r)
    return (1 + r + r * r / 3) * decay, -5 / 6 * (1 + r) * decay


def tune(logs, x, y, steps):
    """Adam on the logarithms of the lengths, the variance and the noise."""
    n = x.shape[1]
    low, high = np.log([[0.005] * n + [0.05, 5e-4], [2] * n + [20, 0.2]])
    mean, square = 0, 0
    for step in range(1, steps + 1):
        scaled, (variance, noise) = x / np.exp(logs[:n]), np.exp(logs[n:])
        kernel, slope = matern(scaled, scaled)
        inverse = np.linalg.inv(variance * kernel + noise * np.eye(len(x)))
        gain = np.outer(inverse @ y, inverse @ y) - inverse
        pull = gain * slope * variance
        by_length = 4 * ((scaled * (pull @ scaled)).sum(0) - pull.sum(0) @ scaled**2)
        gradient = np.r_[by_length, variance * (gain * kernel).sum(), noise * gain.trace()]
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        move = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        logs = np.clip(logs + 0.1 * move, low, high)
    return logs


def propose(x, y, logs, side, width, rng):
    n = x.shape[1]
    lengths, (variance, noise) = np.exp(logs[:n]), np.exp(logs[n:])
    half = side / 2 * lengths / np.exp(logs[:n].mean())
    low, high = (np.clip(x[y.argmin()] + sign * half, 0, 1) for sign in (-1, 1))
    points = low + (high - low) * qmc.Sobol(n, seed=rng).random(2048)[:CANDIDATES]
    known, new = x / lengths, points / lengths
    factor = cho_factor(variance * matern(known, known)[0] + noise * np.eye(len(x)), lower=True)
    cross = variance * matern(known, new)[0]
    white = solve_triangular(factor[0], cross, lower=True)
    doubt = variance * matern(new, new)[0] - white.T @ white + noise * np.eye(CANDIDATES)
    draws = cholesky(doubt, lower=True) @ rng.normal(size=(CANDIDATES, width))
    draws += (cross.T @ cho_solve(factor, y))[:, None]
    chosen = []
    for draw in draws.T:
        draw[chosen] = np.inf
        chosen.append(draw.argmin())
    return points[chosen]


def minimize(function, n, width, rounds, seed):
    """In the unit cube. Returns all the values, in order."""
    rng, values, side = np.random.default_rng(seed), [], 0.0
    for _ in range(rounds):
        if side < 0.5**7:
            x = qmc.LatinHypercube(n, seed=rng).random(width)
            y = np.array([function(point) for point in x])
            logs, side, successes = np.log([0.5] * n + [1, 0.005]), 0.8, 0
            values += list(y)
            continue
        standard = (y - np.median(y)) / (y.std() or 1)
        best = y.argsort()[:TUNED_ON]
        logs = tune(logs, x[best], standard[best], 50 if len(y) == width else STEPS)
        points = propose(x, standard, logs, side, width, rng)
        found = np.array([function(point) for point in points])
        # One round of this width without a gain halves the region, and three gains double it.
        successes = successes + 1 if found.min() < y.min() - 1e-3 * abs(y.min()) else 0
        if successes == 0:
            side /= 2
        elif successes % 3 == 0:
            side = min(2 * side, 1.6)
        x, y = np.r_[x, points], np.r_[y, found]
        values += list(found)
    return values
