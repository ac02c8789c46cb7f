"""Recruitment as a branching process: what any tree-shaped model says of the future."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hpwidgets.core.arrays import Bools, Floats
from hpwidgets.core.errors import InputError

Complexes = NDArray[np.complex128]


@dataclass(frozen=True)
class Outcome:
    """With this `chance`, a recruiter of this `kind` brings in one person for each slot."""

    kind: int
    chance: float
    slots: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Branching:
    """Each kind of person has a (level, hidden state). A slot is a distribution over the kinds."""

    names: tuple[str, ...]
    kinds: tuple[tuple[int, int], ...]
    seeds: Floats
    slots: Floats
    outcomes: tuple[Outcome, ...]

    @cached_property
    def mean_matrix(self) -> Floats:
        """The expected recruits of each kind (columns) from a recruiter of each kind (rows)."""
        means = np.zeros((len(self.kinds), len(self.kinds)))
        for outcome in self.outcomes:
            if outcome.chance:
                means[outcome.kind] += outcome.chance * self.slots[list(outcome.slots)].sum(axis=0)
        return means

    def reachable(self, start: Floats) -> Bools:
        reached = start != 0
        for _ in self.kinds:
            reached = reached | (self.mean_matrix[reached] != 0).any(axis=0)
        return np.asarray(reached)

    def settled(self) -> Self:
        """Without the parts that nobody reaches, which the data may have left unknown (NaN)."""
        reached = self.reachable(self.seeds)
        if np.isnan(self.mean_matrix[reached]).any() or np.isnan(self.seeds).any():
            raise InputError(
                "The data say nothing of how one kind of person recruits, so this model cannot "
                "be projected. Choose a simpler one."
            )
        outcomes = [
            outcome for outcome in self.outcomes if reached[outcome.kind] and outcome.chance
        ]
        outcomes += [Outcome(kind, 1.0, ()) for kind in np.flatnonzero(~reached).tolist()]
        return replace(self, slots=np.nan_to_num(self.slots), outcomes=tuple(outcomes))

    def one_more_wave(self, z: Complexes, sizes: Complexes) -> Complexes:
        """Generating functions of each kind's tree size (rows), at the points `z` (columns)."""
        by_slot = self.slots @ sizes
        total = np.zeros_like(sizes)
        for outcome in self.outcomes:
            term: complex | Complexes = outcome.chance
            for slot, count in Counter(outcome.slots).items():
                term = term * by_slot[slot] ** count
            total[outcome.kind] += term
        return z * total

    def grow(
        self, seeds: int, target: int, rng: np.random.Generator
    ) -> tuple[list[int], list[int], int]:
        """Each person's recruiter and kind, and how many got coupons: first come, first served."""
        options = [[o for o in self.outcomes if o.kind == kind] for kind in range(len(self.kinds))]
        chances = [list(accumulate(outcome.chance for outcome in own)) for own in options]
        slots = self.slots.cumsum(axis=1).tolist()
        draws = _uniforms(rng)

        def pick(cumulative: list[float]) -> int:
            return bisect(cumulative, next(draws) * cumulative[-1], hi=len(cumulative) - 1)

        first = self.seeds.cumsum().tolist()
        recruiters, kinds, served = [-1] * seeds, [pick(first) for _ in range(seeds)], 0
        while served < len(kinds) < target:
            outcome = options[kinds[served]][pick(chances[kinds[served]])]
            kinds += [pick(slots[slot]) for slot in outcome.slots]
            recruiters += [served] * len(outcome.slots)
            served += 1
        return recruiters, kinds, served


def _uniforms(rng: np.random.Generator) -> Iterator[float]:
    while True:
        yield from rng.random(512).tolist()
