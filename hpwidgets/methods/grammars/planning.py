"""The exact chance of reaching a sample size, the waves that it takes, and the seeds it needs."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, check_whole
from hpwidgets.core.estimate import paragraphs
from hpwidgets.core.rounding import counted
from hpwidgets.methods.grammars.branching import Branching, Complexes
from hpwidgets.methods.grammars.fit import GrammarFit
from hpwidgets.methods.grammars.forest import Forest
from hpwidgets.methods.grammars.model import RecruitmentModel
from hpwidgets.methods.grammars.projection import (
    MAX_WAVES,
    growth_cautions,
    kind_of,
    model_and_forest,
    waiting_in,
)

MAX_TARGET = 20_000


class _Circle:
    """Points at which to evaluate a generating function so as to recover `count` coefficients.

    The radius is small enough that higher powers, which would fold back, are below rounding
    error, and large enough that undoing it costs only four digits.
    """

    def __init__(self, count: int) -> None:
        self._points = 4 * count
        radius = 1e-4 ** (1 / count)
        self._undo = radius ** -np.arange(count)
        self.z: Complexes = radius * np.exp(-2j * np.pi * np.arange(2 * count + 1) / self._points)

    def coefficients(self, values: Complexes) -> Floats:
        return np.asarray(np.fft.irfft(values, self._points)[: len(self._undo)] * self._undo)

    def chance_of_at_least_count(self, values: Complexes) -> float:
        return float(np.clip(round(1 - self.coefficients(values).sum(), 11), 0, 1))

    def waves(self, process: Branching) -> Iterator[Complexes]:
        """Each kind's tree size after 0, 1, 2, ... waves, until more waves change nothing."""
        sizes = np.tile(self.z, (len(process.kinds), 1))
        moving = np.arange(len(self.z))
        for _ in self._undo:
            yield sizes
            grown = process.one_more_wave(self.z[moving], sizes[:, moving])
            change = np.abs(grown - sizes[:, moving]).max(axis=0)
            sizes[:, moving] = grown
            if not len(moving := moving[change > 2e-16]):
                break
        yield sizes


@dataclass(frozen=True, repr=False)
class TreeSizes:
    """`chances[n]` that one seed's tree ends with n people. `observed` are the real trees'."""

    chances: tuple[float, ...]
    observed: tuple[int, ...]
    model: str

    def at_least(self, size: int) -> float:
        if not 0 <= size <= len(self.chances):
            raise InputError(
                f"These chances cover trees of up to {len(self.chances) - 1:,} people. For more, "
                "give tree_sizes a greater largest=."
            )
        return max(0.0, 1 - sum(self.chances[:size]))

    def __repr__(self) -> str:
        largest = len(self.chances) - 1
        return (
            f"Under {self.model}, {self.chances[1]:.0%} of seeds recruit nobody, and "
            f"{self.at_least(largest + 1):.0%} of trees pass {largest:,} people."
        )


def tree_sizes(source: GrammarFit | RecruitmentModel, largest: int = 100) -> TreeSizes:
    """The exact distribution of a tree's size, if everyone gets coupons."""
    check_whole(largest, "The largest size", 1, MAX_TARGET)
    model, forest = model_and_forest(source)
    circle = _Circle(largest + 1)
    *_, sizes = circle.waves(model.branching)
    chances = circle.coefficients(model.branching.seeds @ sizes).round(12).clip(0, 1)
    observed = () if forest is None else tuple(forest.tree_sizes.tolist())
    return TreeSizes(tuple(chances.tolist()), observed, model.name)


@dataclass(frozen=True, repr=False)
class Plan:
    """The `chance` of reaching `target` people from `seeds`, and from any already `enrolled`.

    `by_wave[w]` is the chance of having reached it within w waves. `by_seeds` pairs numbers of
    seeds with their chances. `seeds_needed` is the fewest whose chance is at least `wanted`.
    """

    chance: float
    by_wave: tuple[float, ...]
    by_seeds: tuple[tuple[int, float], ...]
    seeds_needed: int
    target: int
    seeds: int
    wanted: float
    last_wave: int | None
    enrolled: int
    holding: int
    model: str
    cautions: tuple[str, ...]

    def waves(self, share: float = 0.5) -> int | None:
        """The wave by which this share of the surveys that reach the target have done so."""
        reached = (w for w, chance in enumerate(self.by_wave) if chance >= share * self.chance)
        return next(reached, None) if self.chance > 1e-9 else None

    @property
    def statements(self) -> tuple[str, ...]:
        more = "more " * bool(self.enrolled)
        seeds = counted(self.seeds, f"{more}seed")
        now = f"{self.enrolled:,} people so far, {self.holding:,} of them holding coupons, and "
        limit = (
            "" if self.last_wave is None else f" within {counted(self.last_wave, more + 'wave')}"
        )
        chance = (
            f"{self.chance:.0%}"
            if 0.01 <= self.chance <= 0.99
            else ("under 1%" if self.chance < 0.01 else "over 99%")
        )
        said = [
            f"With {now * bool(self.enrolled)}{seeds}, the chance of reaching {self.target:,} "
            f"people{limit} is {chance}."
        ]
        if (usual := self.waves()) is not None and (slow := self.waves(0.9)) is not None:
            said.append(
                f"Of the surveys that get there, half do so within {counted(usual, more + 'wave')} "
                f"and nine in ten within {slow}."
            )
        needed = counted(self.seeds_needed, f"{more}seed")
        return (*said, f"A chance of {100 * self.wanted:g}% needs {needed}.")

    def __repr__(self) -> str:
        return "\n".join((*self.statements, *self.cautions))

    def _repr_html_(self) -> str:
        return paragraphs(*self.statements, *self.cautions)


def plan_recruitment(
    source: GrammarFit | RecruitmentModel,
    target: int,
    seeds: int | None = None,
    *,
    wanted: float = 0.9,
    last_wave: int | None = None,
    continuing: bool = False,
    enrolled: int = 0,
    holding: int = 0,
) -> Plan:
    """The exact chance that a survey reaches `target` people, seeds included.

    For a survey in the field, `seeds` are further ones. Either say `continuing=True`, to go on
    from a fit whose censored people hold the coupons now out; or give how many are `enrolled`,
    and how many of those are `holding` coupons, who are then taken to recruit as seeds do.

    >>> from hpwidgets import recruitment_model
    >>> model = recruitment_model("M1_binomial", {"theta": 206 / 144 / 3}, coupons=3)
    >>> round(plan_recruitment(model, target=500, seeds=1).chance, 4)
    0.7117
    """
    model, forest = model_and_forest(source)
    process = model.branching
    if continuing:
        forest = waiting_in(forest)
        enrolled, holding = len(forest), int(forest.waiting.sum())
    check_whole(target, "The target", 1, MAX_TARGET)
    check_whole(enrolled, "The number enrolled", 0, 50 * MAX_TARGET)
    check_whole(holding, "The number holding coupons", 0, enrolled)
    seeds = int(not enrolled) if seeds is None else seeds
    check_whole(seeds, "The number of seeds", int(not enrolled), MAX_TARGET)
    if last_wave is not None:
        check_whole(last_wave, "The last wave", 0, MAX_WAVES)
    if not (isinstance(wanted, int | float) and 0 < wanted < 1):
        raise InputError("The wanted chance lies between 0 and 1, such as 0.9 for 90%.")
    if target <= enrolled:
        raise InputError(f"{enrolled:,} people are enrolled already. Set a target above that.")

    circle = _Circle(target - enrolled)
    from_field = _from_the_field(model, forest) if continuing and forest else None

    def totals(sizes: Complexes) -> tuple[Complexes, Complexes]:
        """The generating functions of the recruits still to come, and of one new seed's tree."""
        recruits = sizes / circle.z
        coming = from_field(recruits) if from_field else (process.seeds @ recruits) ** holding
        return coming, process.seeds @ sizes

    by_wave = []
    for wave, sizes in enumerate(circle.waves(process)):
        if wave <= MAX_WAVES:
            coming, tree = totals(sizes)
            by_wave.append(circle.chance_of_at_least_count(coming * tree**seeds))
        if wave == last_wave:
            break
    coming, tree = totals(sizes)

    def chance(count: int) -> float:
        return circle.chance_of_at_least_count(coming * tree**count)

    needed = bisect_left(range(target - enrolled + 1), True, key=lambda n: chance(n) >= wanted)
    shown = np.linspace(int(not enrolled), max(ceil(1.5 * needed), seeds + 2, 10), 40).round()
    counts = sorted({*map(int, shown), seeds, needed})
    final = chance(seeds)
    settled = next(
        (w for w, so_far in enumerate(by_wave) if so_far >= 0.9999 * final), len(by_wave)
    )
    cautions = growth_cautions(forest)
    if holding and not continuing and len(process.kinds) > 1:
        cautions = (
            "Those who hold coupons are taken to recruit as seeds do. If later recruits do worse, "
            "this is too hopeful: fit the survey so far, and go on from its coupons.",
            *cautions,
        )
    return Plan(
        final,
        tuple(by_wave[: settled + 1]),
        tuple((count, chance(count)) for count in counts),
        needed,
        target,
        seeds,
        wanted,
        last_wave,
        enrolled,
        holding,
        model.name,
        cautions,
    )


def _from_the_field(model: RecruitmentModel, forest: Forest) -> Callable[[Complexes], Complexes]:
    """From each kind's recruits to those of all who hold coupons.

    Neighbours' hidden states are not independent, so this averages over their joint posterior,
    by following the likelihood's own sums with each term at its posterior share.
    """
    circuit = model.family.circuit(forest)
    assert circuit.people is not None
    share = circuit.run(model.family.weights(model.x)).share
    holders: dict[int, int] = {}
    for person in np.flatnonzero(forest.waiting):
        for state, node in enumerate(circuit.people[person].tolist()):
            if (kind := kind_of(model, int(forest.level[person]), state)) is not None:
                holders[node] = kind
    last = circuit.leaves + len(circuit.wiring[0]) - 2
    steps: dict[int, list[tuple[float, list[int]]]] = {}
    for node in range(circuit.leaves, last + 1):
        terms = [
            (share[t], [f for f in fs if f in steps or f in holders])
            for t, fs in circuit.terms(node)
        ]
        if any(factors for _, factors in terms):
            steps[node] = terms

    def together(recruits: Complexes) -> Complexes:
        values = {node: recruits[kind] for node, kind in holders.items()}
        for node, terms in steps.items():
            values[node] = sum(s * np.prod([values[f] for f in fs], axis=0) for s, fs in terms)
        return np.asarray(values[last])

    return together
