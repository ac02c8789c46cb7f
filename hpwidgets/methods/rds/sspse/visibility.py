"""SS-PSE in which a network size is a noisy report of the visibility that people are drawn by."""

from functools import cached_property

import numpy as np
from scipy.special import gammaln

from hpwidgets.core.arrays import Floats, Ints
from hpwidgets.methods.rds.sspse.likelihood import Model

TOP, MEAN_REPORT = 35, 8
LARGEST_REPORT = 10 * TOP
_VARIANCE_OVER_MEAN = 15
_TAU_WORTH, _TAU_SQUARED = 10, 4
_PERIODS = 24


class Imputed(Model):
    """The third parameter is log tau: a report's chance falls by e for each tau that it is off."""

    @property
    def start(self) -> Floats:
        return np.append(super().start, np.log(_TAU_SQUARED) / 2)

    @cached_property
    def _tally(self) -> tuple[Ints, Floats, Floats, tuple[Ints, Ints]]:
        """The distinct reports, their counts by period, each period's middle, and who is where."""
        count = len(self.sizes)
        reports, which = np.unique(self.sizes, return_inverse=True)
        period = np.arange(count) * min(_PERIODS, count) // count
        counts = np.zeros((period[-1] + 1, len(reports)))
        np.add.at(counts, (period, which), 1)
        return (
            reports,
            counts,
            np.bincount(period, np.arange(count) + 0.5) / counts.sum(1),
            (period, which),
        )

    @cached_property
    def _report_law(self) -> tuple[Floats, Ints, Floats]:
        """By visibility: each report's negative binomial and distance, and the sums by distance."""
        report, shape = (
            np.arange(1, LARGEST_REPORT + 1),
            self.support[:, None] / (_VARIANCE_OVER_MEAN - 1),
        )
        log_mass = (
            gammaln(report + shape)
            - gammaln(report + 1)
            + report * np.log1p(-1 / _VARIANCE_OVER_MEAN)
        )
        mass, distance = np.exp(log_mass), np.abs(report - np.arange(1, self.top + 1)[:, None])
        by_distance = np.array(
            [np.bincount(d, m, LARGEST_REPORT) for d, m in zip(distance, mass, strict=True)]
        )
        seen = self._tally[0] - 1
        return mass[:, seen], distance[:, seen], by_distance.astype(float)

    def _parts(self, unseen: Floats, points: Floats) -> tuple[Floats, Floats]:
        """The visibility of those drawn in each period, and the chance of each report given it."""
        k, p = self.support, np.exp(self.law(points))
        left = np.log1p(-self._tally[2] / (unseen[..., None] + len(self.sizes)))
        # At time t, someone of visibility u is still undrawn with chance exp(-t u).
        time = -left / (p @ k)[..., None]
        moments = p[..., None] * np.column_stack([k**0, k])
        for _ in range(50):
            undrawn = np.exp(-time[..., None] * k)
            mass, ties = np.moveaxis(undrawn @ moments, -1, 0)
            step = (np.log(mass) - left) * mass / ties
            if not (np.abs(step) > 1e-4 * time).any():
                break
            time = time + step
        mass_at, distance, by_distance = self._report_law
        fading = np.exp(-np.arange(LARGEST_REPORT) / np.exp(points[..., 2:]))
        chance = mass_at * fading[..., distance] / (fading @ by_distance.T)[..., None]
        return undrawn * moments[..., None, :, 1] / ties[..., None], chance

    def log_likelihood(self, unseen: Floats, points: Floats) -> Floats:
        drawn, chance = self._parts(unseen, points)
        log_tau = points[..., 2]
        prior = -_TAU_WORTH * (log_tau + _TAU_SQUARED * np.exp(-2 * log_tau) / 2)
        return np.asarray(np.tensordot(np.log(drawn @ chance + 1e-300), self._tally[1]) + prior)

    def visibility(self, population: float) -> Floats:
        """Each person's expected visibility, at the parameters' mode for that population."""
        grid, _, modes = self.fits
        unseen = np.array(max(population - len(self.sizes), 1.0))
        drawn, chance = self._parts(unseen, modes[np.abs(grid - np.log(unseen)).argmin()])
        return np.asarray(
            ((drawn * self.support) @ chance / (drawn @ chance + 1e-300))[self._tally[3]]
        ).clip(1)
