"""Finding the maximum of a likelihood, from one start and from many."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Literal

import numpy as np
from scipy.optimize import minimize

from hpwidgets.core.arrays import Floats
from hpwidgets.core.replicates import Progress
from hpwidgets.methods.grammars import kernels
from hpwidgets.methods.grammars.circuit import Circuit
from hpwidgets.methods.grammars.family import Family
from hpwidgets.methods.grammars.space import Space

Method = Literal["em", "direct"]
SAME_PEAK = 1e-3
_WALL = 1e12


@dataclass(frozen=True, eq=False)
class Peak:
    log_likelihood: float
    x: Floats


@dataclass(frozen=True, eq=False)
class Surface:
    """A model's log-likelihood on one forest, over the points that `space` allows."""

    family: Family
    circuit: Circuit
    space: Space

    def at(self, x: Floats) -> Peak:
        return Peak(self.circuit.run(self.family.weights(x)).log_likelihood, x)

    def uses(self, x: Floats) -> Floats:
        return self.circuit.run(self.family.weights(x)).uses[: self.circuit.leaves]

    def ascend(self, x: Floats, method: Method = "em", tolerance: float = 1e-6) -> Peak:
        """To the nearest maximum, by EM where the model allows it."""
        if method == "em" and self.family.has_em:
            height, top = kernels.em(self.circuit.wiring, x, self.space.rules, tolerance, 2000)
            return Peak(height, top[self.space.source])
        if method == "em" and not self.family.random_starts:
            return self.climb(self.counted(x), reals_only=True)
        return self.climb(x)

    def counted(self, x: Floats) -> Floats:
        """Each probability as its share of the expected counts: exact if nothing is hidden."""
        shares = kernels.rescale(self.uses(x)[: len(x)], x, *self.space.rules)
        return np.asarray(shares[self.space.source])

    def climb(self, x: Floats, *, order: Floats | None = None, reals_only: bool = False) -> Peak:
        """Quasi-Newton ascent, keeping `order @ x >= 0`.

        Probabilities are normalised squares, and bounded reals squares or sines. Unlike logits
        these reach the ends, where many estimates lie, and make an end an ordinary maximum.
        """
        space = self.space
        block, probabilities, room = space.rules
        cells = np.flatnonzero(probabilities & (room[block] > 0) & (not reals_only))
        reals = np.flatnonzero(space.free & space.is_real)
        owner, (low, high) = block[cells], space.bounds[reals].T
        both, side = (high - low) < inf, np.select([low > -inf, high < inf], [1.0, -1.0], 0.0)
        anchor = np.select([side > 0, side < 0], [low, high], 0.0)
        width = np.where(both, high - low, 1.0)

        def unpack(u: Floats) -> tuple[Floats, Floats, Floats]:
            roots, angles, point = u[: len(cells)], u[len(cells) :] / unit, x.copy()
            squares = np.bincount(owner, roots**2, len(room))[owner].astype(float)
            point[cells] = room[owner] * roots**2 / squares
            bounded = anchor + side * np.where(both, width * np.sin(angles) ** 2, angles**2)
            point[reals] = np.where(side == 0, angles, bounded)
            slopes = np.where(
                side == 0, 1, side * np.where(both, width * np.sin(2 * angles), 2 * angles)
            )
            return point[space.source], squares, slopes / unit

        def pulled_back(u: Floats, gradient: Floats, squares: Floats, slopes: Floats) -> Floats:
            roots = u[: len(cells)]
            average = np.bincount(owner, gradient[cells] * roots**2, len(room))[owner] / squares
            by_root = 2 * room[owner] * roots / squares * (gradient[cells] - average)
            return np.append(by_root, gradient[reals] * slopes)

        def cost(u: Floats) -> tuple[float, Floats]:
            point, squares, slopes = unpack(u)
            found = self.circuit.run(self.family.weights(point))
            if not found.log_likelihood > -inf:
                return _WALL, np.zeros_like(u)
            gradient = self.family.gradient(point, found.uses[: self.circuit.leaves])
            return -found.log_likelihood, -pulled_back(u, gradient, squares, slopes)

        # On these scales the curvature is near 1 in every direction.
        uses = self.uses(x)
        unit = np.sqrt(uses.sum() + 1) / 2
        counts = (
            np.bincount(block, uses[: len(x)])
            if self.family.has_em
            else np.full(len(room), unit**2)
        )
        radius = 2 * np.sqrt(counts[owner] + 1) if len(cells) else 0
        reach = np.sqrt(np.abs(x[reals] - anchor) / width)
        angles = np.where(side == 0, x[reals], np.where(both, np.arcsin(reach.clip(0, 1)), reach))
        start = np.append(radius * np.sqrt(x[cells] / room[owner]), angles * unit)
        if not len(start):
            return self.at(x)
        constraints = []
        if order is not None:
            constraints.append(
                {
                    "type": "ineq",
                    "fun": lambda u: order @ unpack(u)[0],
                    "jac": lambda u: pulled_back(u, order, *unpack(u)[1:]),
                }
            )
        options = {"ftol": 1e-11, "maxiter": 500}
        with np.errstate(all="ignore"):
            found = minimize(
                cost, start, jac=True, method="SLSQP", constraints=constraints, options=options
            )
            ends = [self.at(x), self.at(unpack(found.x)[0])]
        allowed = [end for end in ends if order is None or order @ end.x > -1e-7]
        return max([Peak(-inf, x), *allowed], key=height)

    def polished(self, peak: Peak) -> Peak:
        """EM crawls near an end and cannot leave one, so a direct step finishes the job."""
        best = max(peak, self.climb(self.space.feasible(peak.x, jitter=1e-5)), key=height)
        low, high = self.space.bounds.T
        ends = np.select([best.x - low < 1e-6, high - best.x < 1e-6], [low, high], best.x)
        ends = self.space.feasible(ends)
        snapped = self.at(np.where(np.abs(ends) < 1e-200, 0, ends))
        return snapped if snapped.log_likelihood > best.log_likelihood - 1e-8 else best


def height(peak: Peak) -> float:
    return peak.log_likelihood if peak.log_likelihood > -inf else -inf  # NaN too


def search(
    surface: Surface, starts: Sequence[Floats], method: Method, progress: Progress | None
) -> list[Peak]:
    """Where each start ends, best first. The best few distinct ends are polished."""
    peaks = []
    for done, start in enumerate(starts):
        if progress:
            progress(done, len(starts))
        peaks.append(surface.ascend(start, method))
    peaks.sort(key=height, reverse=True)
    for position in distinct(peaks)[:3]:
        if peaks[position].log_likelihood > peaks[0].log_likelihood - 0.5:
            peaks[position] = surface.polished(peaks[position])
    return sorted(peaks, key=height, reverse=True)


def distinct(peaks: Sequence[Peak]) -> list[int]:
    """Of peaks sorted best first, the position of the first at each height."""
    positions = [0]
    for position, peak in enumerate(peaks):
        if -inf < height(peak) < peaks[positions[-1]].log_likelihood - SAME_PEAK:
            positions.append(position)
    return positions
