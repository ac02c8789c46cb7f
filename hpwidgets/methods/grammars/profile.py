"""Profile-likelihood intervals: every other parameter is fitted again at each trial value."""

from dataclasses import replace
from math import copysign, inf, isfinite, sqrt

import numpy as np
from scipy.optimize import brentq

from hpwidgets.core.arrays import Floats
from hpwidgets.core.scales import Z_95
from hpwidgets.methods.grammars.search import SAME_PEAK, Peak, Surface, distinct, height

_TERMS_AFFORDED = 300_000
FAR = 40.0
"""A coefficient that the data allow this far from its estimate is taken to be unbounded."""


def default_cut_off(model: str, parameter: str) -> float:
    """The chi-square's 95% point, or more where hidden states make that cover too seldom."""
    if model == "M2x2H":
        return 6.635
    wider = {"M1x2": ("seed_2", "p_1", "p_2"), "M2x2L": ("seed_2",)}
    return 5.024 if parameter in wider.get(model, ()) else Z_95**2


class HigherPeak(Exception):
    """A refit beat the maximum, so the fit was not the best. Takes that `Peak`."""


class Profile:
    """An interval holds the values at which twice the fall in log L is under `cut_off`."""

    def __init__(
        self, surface: Surface, best: Peak, rng: np.random.Generator, cut_off: float
    ) -> None:
        self._surface, self._best, self._rng = surface, best, rng
        self._order, self._cut_off = surface.family.label_order, cut_off
        self._floor = best.log_likelihood - cut_off / 2

    def interval(self, cell: int) -> tuple[float, float]:
        space = self._surface.space
        block, probabilities, room = space.rules
        alone = probabilities[cell] and probabilities[block == block[cell]].sum() == 1
        if alone or not space.free[cell]:
            return float(self._best.x[cell]), float(self._best.x[cell])
        low, high = space.bounds[cell] if space.is_real[cell] else (0, room[block[cell]])
        return self._end(cell, float(low)), self._end(cell, float(high))

    def _end(self, cell: int, bound: float) -> float:
        """Follow one branch of the profile to the cut-off, then see if another goes further."""
        inside = self._best
        while True:
            end = self._follow(cell, inside, bound)
            if end == bound or not self._surface.family.random_starts:
                return end
            beyond = end + copysign(min(5e-4, abs(bound - end)), bound - end)
            inside = self._fresh(self._holding(cell, beyond))
            if not inside.log_likelihood > self._floor:
                return end

    def _follow(self, cell: int, inside: Peak, bound: float) -> float:
        origin = float(inside.x[cell])
        reach = bound - origin if isfinite(bound) else copysign(max(FAR, abs(origin) * 2), bound)
        for part in (0.01, 0.04, 0.12, 0.3, 0.6, 1):
            trial = bound if part == 1 and isfinite(bound) else origin + part * reach
            found = self._refit(self._holding(cell, trial), inside.x)
            if not found.log_likelihood > self._floor:
                break
            inside = found
        else:
            return bound
        near, start = float(inside.x[cell]), inside.x
        known = {near: inside, trial: found}

        def excess(value: float) -> float:
            peak = known.get(value) or self._refit(self._holding(cell, value), start)
            fall = self._best.log_likelihood - height(peak)
            # Nearly straight, so few steps.
            return sqrt(2 * min(max(fall, 0), 50)) - sqrt(self._cut_off)

        return float(brentq(excess, near, trial, xtol=1e-8))

    def _holding(self, cell: int, value: float) -> Surface:
        return replace(self._surface, space=self._surface.space.holding(cell, value))

    def _in_order(self, peak: Peak) -> bool:
        return self._order is None or bool(self._order @ peak.x >= 0)

    def _checked(self, peak: Peak) -> Peak:
        if peak.log_likelihood > self._best.log_likelihood + SAME_PEAK:
            raise HigherPeak(peak)
        return peak

    def _refit(self, surface: Surface, x: Floats) -> Peak:
        start = surface.space.feasible(x, jitter=1e-3)
        peak = self._checked(surface.ascend(start, tolerance=1e-8))
        # Unchecked, one state would take over the other's interval by swapping labels with it.
        return peak if self._in_order(peak) else surface.climb(start, order=self._order)

    def _fresh(self, surface: Surface) -> Peak:
        family = surface.family
        # In a survey of a few hundred, one start in twenty may find the branch that goes furthest.
        # Larger surveys have fewer branches, and each start costs more.
        affordable = _TERMS_AFFORDED // len(surface.circuit.wiring[3])
        count = int(np.clip(affordable, 10, 250)) if family.has_em else 5
        starts = [surface.space.random(self._rng) for _ in range(count)]
        peaks = sorted(map(surface.ascend, starts), key=height, reverse=True)
        self._checked(peaks[0])
        ordered = [peak for peak in peaks if self._in_order(peak)]
        swapped = [p for p in peaks if p.log_likelihood > self._floor and not self._in_order(p)]
        for position in distinct(swapped)[:4] if swapped else ():
            for x in (swapped[position].x, family.relabelled(swapped[position].x)):
                start = surface.space.feasible(x, jitter=1e-2)
                ordered.append(surface.climb(start, order=self._order))
        return max([Peak(-inf, peaks[0].x), *ordered], key=height)
