"""The exact posterior: theta in closed form for each tau, and the trapezoid rule over tau."""

from dataclasses import dataclass
from functools import cached_property
from math import asinh, ceil, floor, inf, log, sqrt

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.methods.triangulation.distribution import Distribution
from hpwidgets.methods.triangulation.mixture import CutNormals, Mixture
from hpwidgets.methods.triangulation.model import Model

FIELD_TAU_MEDIAN = 0.75
FIELD_TAU_LOG_SD = 0.4

_STEP = 0.15
_NEGLIGIBLE = 34.0
"""Nodes whose log weight is this far below the largest cannot move a result."""


@dataclass(frozen=True)
class _HalfCauchy:
    """Nodes at tau = knee * sinh(t).

    That is log tau far out, where the posterior has its long tail, and even about tau = 0, so
    the rule converges geometrically and needs no nodes for a left tail.
    """

    gamma: float
    knee: float

    def limits(self, widest: float, count: int) -> tuple[float, float]:
        return 0, asinh(max(widest, self.gamma) / self.knee) + 2 + _NEGLIGIBLE / count

    def at(self, t: Floats) -> tuple[Floats, Floats]:
        tau = self.knee * np.sinh(t)
        return tau, np.log(np.cosh(t)) - np.log1p((tau / self.gamma) ** 2)


@dataclass(frozen=True)
class _FieldPrior:
    """Nodes at tau = median * exp(t)."""

    narrowest: float

    def limits(self, widest: float, count: int) -> tuple[float, float]:
        # Estimates that agree pull tau down, but not far below their own errors.
        pulled = max(-count * FIELD_TAU_LOG_SD**2, log(self.narrowest / FIELD_TAU_MEDIAN) - 3)
        margin = 9 * FIELD_TAU_LOG_SD
        return min(0, pulled) - margin, max(0, log(widest / FIELD_TAU_MEDIAN)) + margin

    def at(self, t: Floats) -> tuple[Floats, Floats]:
        return FIELD_TAU_MEDIAN * np.exp(t), -((t / FIELD_TAU_LOG_SD) ** 2) / 2


class Posterior:
    """The joint posterior: nodes `tau`, and a `mixture` for theta with one cut normal a node.

    Correlated estimates are first rotated to independent ones. Adding tau^2 I commutes with the
    rotation, so one decomposition serves every node. Theta then enters through `_ones`, the
    rotated vector of ones.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self._y = model.y[model.used]
        self._ones = np.ones_like(self._y)
        self._variances = model.errors**2
        if links := model.used_links:
            root = model.errors[links.members, None] * np.linalg.cholesky(links.correlation)
            self._rotation, singular, _ = np.linalg.svd(root)
            self._variances[links.members] = singular**2
            for vector in (self._y, self._ones):
                vector[links.members] = vector[links.members] @ self._rotation

        tau, log_weights, parts = self._integrate()
        kept = log_weights > log_weights.max() - _NEGLIGIBLE
        weights = np.exp(log_weights[kept] - log_weights.max())
        self.tau = tau[kept]
        self.mixture = Mixture(
            weights / weights.sum(),
            CutNormals(parts.mean[kept], parts.sd[kept], parts.low, parts.high),
        )

    def _given(self, tau: Floats, log_prior: Floats) -> tuple[Floats, Floats, CutNormals]:
        prior = self.model.prior
        inverse = 1 / (self._variances + tau[:, None] ** 2)
        precision = inverse @ self._ones**2 + prior.sd**-2
        mean = (inverse @ (self._ones * self._y) + prior.mean * prior.sd**-2) / precision
        misfit = (inverse * (self._y - mean[:, None] * self._ones) ** 2).sum(axis=1)
        misfit += ((mean - prior.mean) / prior.sd) ** 2
        parts = CutNormals(mean, precision**-0.5, prior.low, prior.high)
        log_evidence = (np.log(inverse).sum(axis=1) - np.log(precision) - misfit) / 2
        return tau, log_prior + log_evidence + parts.log_mass, parts

    def _integrate(self) -> tuple[Floats, Floats, CutNormals]:
        model, count = self.model, len(self._y)
        narrowest = sqrt(self._variances.min())
        tau_prior: _HalfCauchy | _FieldPrior
        if model.field_calibrated:
            tau_prior = _FieldPrior(narrowest)
        elif model.spread:
            gamma = model.tau_multiplier * model.spread
            tau_prior = _HalfCauchy(gamma, min(gamma, narrowest))
        else:
            return self._given(np.zeros(1), np.zeros(1))

        # A second mode lies where tau is large enough to bridge the prior and the data.
        y, prior = model.y[model.used], model.prior
        centre = min(max(y[0] if prior.flat else prior.mean, prior.low), prior.high)
        widest = max(y.max(), centre) - min(y.min(), centre) + sqrt(self._variances.max())
        start, end = tau_prior.limits(widest, count)
        # The peak in log tau narrows as estimates are added, so close in on it by stages.
        step, finest = _STEP, 0.8 / sqrt(2 * count + 10)
        while True:
            t = _nodes(start, end, step)
            nodes = self._given(*tau_prior.at(t))
            if step <= finest:
                return nodes
            near = t[nodes[1] > nodes[1].max() - _NEGLIGIBLE - count * step**2]
            start, end = max(start, near[0] - step), near[-1] + step
            step = max(finest, step / 5)

    @cached_property
    def distribution(self) -> Distribution:
        return Distribution(self.mixture, self.model.scale, self._finite_moments())

    def _finite_moments(self) -> float:
        model, prior = self.model, self.model.prior
        tau_is_zero = not (model.spread or model.field_calibrated)
        if not prior.flat or tau_is_zero or model.scale.name == "logit":
            return inf
        if model.scale.name == "log":
            return inf if prior.high < inf else 0
        # Theta's tails are those of a t distribution with one degree of freedom an estimate.
        return inf if prior.high - prior.low < inf else len(self._y) - 1

    @cached_property
    def shares(self) -> Floats:
        """Each estimate's weight in the consensus, averaged over tau. The prior has the rest."""
        inverse = self._ones / (self._variances + self.tau[:, None] ** 2)
        used = (self.mixture.weights * self.mixture.parts.sd**2) @ inverse
        if links := self.model.used_links:
            used[links.members] = self._rotation @ used[links.members]
        shares = np.zeros_like(self.model.y)
        shares[self.model.used] = used
        return shares

    def r_squared(self) -> tuple[float, float] | None:
        """By the paper's definition and by its app's formula, neither cut at 0.

        Both compare the variance over studies of the errors y - v with that of y. The app adds
        each error's own posterior variance, and so counts twice what they share through theta.
        """
        if not self.model.spread:
            return None
        weights, ones, count = self.mixture.weights, self._ones, len(self._y)
        theta, theta_variance = self.mixture.parts.moments()
        pooling = self._variances / (self._variances + self.tau[:, None] ** 2)
        errors = pooling * (self._y - theta[:, None] * ones)
        slopes = pooling * ones
        own = weights @ (pooling * self.tau[:, None] ** 2)

        def variance_over_studies(rows: Floats) -> Floats:
            centred = rows - np.multiply.outer(rows @ ones / count, ones)
            return np.asarray((centred**2).sum(axis=-1) / (count - 1))

        definition = weights @ (
            variance_over_studies(errors) + theta_variance * variance_over_studies(slopes)
        ) + own @ (1 - ones**2 / count) / (count - 1)
        mean_errors = weights @ errors
        variances = weights @ ((errors - mean_errors) ** 2 + theta_variance[:, None] * slopes**2)
        app = variance_over_studies(mean_errors) + (variances + own).mean()
        return float(1 - definition / self.model.spread**2), float(1 - app / self.model.spread**2)


def _nodes(start: float, end: float, step: float) -> Floats:
    return (np.arange(floor(start / step), ceil(end / step), dtype=float) + 0.5) * step
