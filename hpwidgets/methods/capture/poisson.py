"""Poisson log-linear fits, many at once, with the check that an estimate exists.

The first column of every design is the intercept, whose exponential is the number unseen.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, xlogy

from hpwidgets.core.arrays import Bools, Floats

_STEPS = 200
_VANISHED = 1e-6


@dataclass(frozen=True)
class Fits:
    """One entry a fit. Where no estimate `exists`, its other figures mean nothing.

    On the `boundary`, some cells are fitted as 0 and some coefficients are infinite.
    """

    coefficients: Floats
    fitted: Floats
    deviance: Floats
    intercept_variance: Floats
    parameters: Floats
    exists: Bools
    boundary: Bools

    @property
    def unseen(self) -> Floats:
        return np.where(self.exists, np.exp(self.coefficients[:, 0].clip(max=100)), np.nan)

    @property
    def variance(self) -> Floats:
        return np.asarray(self.unseen + self.unseen**2 * self.intercept_variance)


def deviance_of(counts: Floats, log_fitted: Floats) -> Floats:
    return np.asarray(
        2
        * (
            xlogy(counts, counts) - counts * (log_fitted + 1) + np.exp(log_fitted.clip(max=600))
        ).sum(-1)
    )


def saturated_log_likelihood(counts: Floats) -> Floats:
    return np.asarray((xlogy(counts, counts) - counts - gammaln(counts + 1)).sum(-1))


def gram(design: Floats, weights: Floats, ridge: float = 1e-10) -> Floats:
    """X' W X. The ridge stands in for columns that are 0, or that no remaining cell needs."""
    product = np.swapaxes(design, 1, 2) @ (design * weights[..., None])
    return np.asarray(product + (ridge + 1e-14 * product) * np.eye(design.shape[-1]))


def fit_poisson(design: Floats, counts: Floats) -> Fits:
    """Newton's method, for designs (fit, cell, column) and counts (fit, cell); either may be one.

    Where the maximum lies at infinity, each step shrinks the empty cells that cause it, and they
    are dropped once nothing else moves. The cells that are left are Fienberg and Rinaldo's facial
    set, which would otherwise take a linear programme for each empty cell of each model.
    """
    count = max(len(design), len(counts))
    design = np.broadcast_to(design, (count, *design.shape[1:]))
    counts = np.broadcast_to(counts, design.shape[:2])
    noise = 1e-7 + 1e-12 * counts.sum(1)

    def solved(x: Floats, weights: Floats, target: Floats) -> Floats:
        return np.asarray(
            np.linalg.solve(gram(x, weights), np.swapaxes(target[:, None] @ x, 1, 2))[..., 0]
        )

    def log_fitted(x: Floats, beta: Floats, live: Bools) -> Floats:
        return np.where(live, (x @ beta[..., None])[..., 0], -800)

    beta = solved(design, counts + 0.5, (counts + 0.5) * np.log(counts + 0.5))
    live, active = np.ones(counts.shape, dtype=bool), np.arange(count)
    eta = log_fitted(design, beta, live)
    deviance = deviance_of(counts, eta)
    for _ in range(_STEPS):
        x, y, mu = design[active], counts[active], np.exp(eta[active].clip(max=600))
        step = solved(x, mu, y - mu)
        for _ in range(40):
            tried = log_fitted(x, beta[active] + step, live[active])
            reached = deviance_of(y, tried)
            if not (worse := ~(reached <= deviance[active] + noise[active])).any():
                break
            step[worse] /= 2
        moved = np.abs(tried - eta[active]).max(1)
        vanished = (
            (y == 0) & (tried < np.log(_VANISHED)) & (deviance[active] - reached < 1e-3)[:, None]
        )
        beta[active] += step
        live[active] &= ~vanished
        eta[active], deviance[active] = np.where(vanished, -800, tried), reached
        if not (active := active[moved > 1e-5]).size:
            break

    used = np.asarray(design.any(1))
    exists, boundary = np.ones(count, dtype=bool), np.zeros(count, dtype=bool)
    if (short := ~live.all(1)).any():
        loose = np.linalg.inv(gram(design[short], live[short] * 1.0, 1e-9)).diagonal(0, 1, 2) > 1e5
        exists[short], boundary[short] = ~loose[:, 0], (loose & used[short]).any(1)
    fitted, first = np.exp(eta.clip(max=600)), np.eye(design.shape[2])[:, :1]
    variance = np.linalg.solve(gram(design, fitted), first)[:, 0, 0].astype(float)
    return Fits(
        beta,
        fitted,
        deviance_of(counts, eta),
        variance,
        used.sum(1).astype(float),
        exists,
        boundary,
    )


def fit_chao(design: Floats, counts: Floats, extra: int) -> Fits:
    """The last `extra` coefficients may not be negative: the first that is goes, until none is."""
    design = np.array(np.broadcast_to(design, (max(len(design), len(counts)), *design.shape[1:])))
    while True:
        fits = fit_poisson(design, counts)
        negative = fits.coefficients[:, design.shape[2] - extra :] < -1e-9
        if not (rows := np.flatnonzero(negative.any(1))).size:
            return fits
        design[rows, :, design.shape[2] - extra + negative[rows].argmax(1)] = 0
