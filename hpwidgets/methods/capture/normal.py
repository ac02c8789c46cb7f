"""Normal heterogeneity: each person's log odds of being listed are shifted by sigma times Z."""

import numpy as np
from scipy.special import softmax

from hpwidgets.core.arrays import Floats
from hpwidgets.methods.capture.captures import histories
from hpwidgets.methods.capture.poisson import Fits, deviance_of, fit_poisson, gram

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(20)
_SMALLEST, _RUNAWAY = 1e-8, 36
"""For the variance, which unlike sigma has a slope at 0."""


def history_chances(log_odds: Floats, times: Floats, sigma: Floats) -> Floats:
    """By fit, history and node of Z: the chance of both. Histories start with the empty one."""
    shifted = log_odds[..., None] + sigma[:, None, None] * np.outer(times, _NODES)
    return np.asarray(softmax(shifted, 1) * _WEIGHTS / _WEIGHTS.sum())


def _linearised(design: Floats, theta: Floats) -> tuple[Floats, Floats]:
    """The log fitted counts and their slopes, at the coefficients and then the variance."""
    times = histories(len(design).bit_length() - 1).sum(1)
    sigma = np.sqrt(theta[:, -1])
    joint = history_chances(theta[:, 1:-1] @ design[:, 1:].T, times, sigma) + 1e-300
    chance = joint.sum(2)
    given_history, given_z = joint / chance[..., None], joint / joint.sum(1, keepdims=True)
    by_term = design[:, 1:] - given_history @ (np.swapaxes(given_z, 1, 2) @ design[:, 1:])
    by_sigma = (given_history * (times[:, None] - (times @ given_z)[:, None])) @ _NODES
    slopes = np.dstack([0 * chance, by_term, by_sigma / (2 * sigma[:, None])])
    eta = theta[:, :1] + np.log(chance[:, 1:] / chance[:, :1])
    return eta, slopes[:, 1:] - slopes[:, :1] + np.eye(theta.shape[1])[0]


def fit_normal(design: Floats, counts: Floats) -> Fits:
    """`design` has a row for every history, the empty one too. The last coefficient is sigma."""
    plain = fit_poisson(design[None, 1:], counts)
    theta = np.column_stack([plain.coefficients, np.full(len(counts), _SMALLEST)])
    eta, slopes = _linearised(design, theta)
    deviance = deviance_of(counts, eta)

    def score(y: Floats, eta: Floats, slopes: Floats) -> Floats:
        return np.asarray(np.swapaxes((y - np.exp(eta))[:, None] @ slopes, 1, 2))

    varied = (score(counts, eta, slopes)[:, -1, 0] > 1e-9) & plain.exists
    active = np.flatnonzero(varied)
    for _ in range(200):
        if not active.size:
            break
        y, start, mu = counts[active], theta[active], np.exp(eta[active])
        step = np.linalg.solve(
            gram(slopes[active], mu, 1e-9), score(y, eta[active], slopes[active])
        )[..., 0]
        step /= np.maximum(np.abs(step).max(1), np.maximum(1, -1.1 * step[:, -1] / start[:, -1]))[
            :, None
        ]
        for _ in range(30):
            tried = _linearised(design, start + step)
            if not (worse := deviance_of(y, tried[0]) > deviance[active] + 1e-9).any():
                break
            step[worse] /= 2
        theta[active], (eta[active], slopes[active]) = start + step, tried
        deviance[active] = deviance_of(y, tried[0])
        active = active[(np.abs(step).max(1) > 1e-6) & (theta[active, -1] < _RUNAWAY)]
    exists = plain.exists & (theta[:, -1] < _RUNAWAY)
    exists[active] = False

    variance = plain.intercept_variance.copy()
    if (rows := np.flatnonzero(varied & exists)).size:
        nudges = 1e-6 * np.eye(theta.shape[1])
        scores = [
            score(counts[rows], *_linearised(design, theta[rows] + nudge)) for nudge in (0, *nudges)
        ]
        hessian = 1e6 * (scores[0] - np.concatenate(scores[1:], 2))
        variance[rows] = np.abs(np.linalg.inv(hessian + 1e-9 * np.eye(len(nudges)))[:, 0, 0])
    theta[:, -1] = np.sqrt(theta[:, -1]) * varied
    return Fits(
        theta, np.exp(eta), deviance, variance, plain.parameters + 1, exists, plain.boundary
    )
