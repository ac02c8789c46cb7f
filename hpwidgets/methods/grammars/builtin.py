"""The eleven models of Poon and others (2009), for any number of coupons and levels."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations_with_replacement, product
from math import comb, inf, lgamma, log, nan
from typing import Any

import numpy as np
from scipy.special import softmax

from hpwidgets.core.arrays import Floats, Ints
from hpwidgets.core.errors import InputError, listed, quoted
from hpwidgets.methods.grammars.branching import Branching, Outcome
from hpwidgets.methods.grammars.circuit import Circuit, CircuitBuilder, Term
from hpwidgets.methods.grammars.family import Family, per_weight
from hpwidgets.methods.grammars.forest import LETTERS, Forest
from hpwidgets.methods.grammars.space import Parameter, Space

MAX_CELLS = 5000


@dataclass(frozen=True)
class Design:
    """What the count of recruits, their levels and their hidden states depend on.

    "v" is the recruiter's visible level, "h" their hidden state, and "" neither. None means
    that the model has no such part. `contains` names the models directly nested in this one.
    """

    description: str
    counts: str
    mixing: str | None = None
    switching: str | None = None
    contains: tuple[str, ...] = ()
    reconstructed: bool = False
    random_starts: int = 0


MODELS = {
    "M1_binomial": Design("Each coupon comes back with the same chance", "binomial"),
    "M1": Design(
        "One free distribution of the number of recruits", "", None, None, ("M1_binomial",)
    ),
    "M1x2": Design("Two hidden kinds of recruiter", "h", None, "h", ("M1",), True, 50),
    "M2C": Design("No homophily", "", ""),
    "M2": Design("Who is recruited depends on the recruiter's level", "", "v", None, ("M2C",)),
    "M2_mix": Design("How many are recruited depends on the level", "v", "", None, ("M2C",)),
    "M2_full": Design(
        "Both who and how many depend on the level", "v", "v", None, ("M2", "M2_mix")
    ),
    "M2D": Design(
        "Who is recruited also depends on how many are", "", "logit", None, ("M2",), True
    ),
    "M2_general": Design("Any pattern, by level and number", "v", "free", None, ("M2_full", "M2D")),
    "M2x2L": Design("Who is recruited depends on a hidden state", "", "h", "h", ("M2C",), True, 50),
    "M2x2H": Design(
        "Hidden states and levels both act", "h", "vh", "vh", ("M2", "M2x2L"), True, 300
    ),
}


def model_name(name: str) -> str:
    for known in MODELS:
        if known.casefold() == name.strip().casefold():
            return known
    raise InputError(f"There is no model {quoted(name)}. Use one of {listed(MODELS, 20)}.")


def nested_in(name: str) -> set[str]:
    inner = MODELS[name].contains
    return {*inner, *(deeper for model in inner for deeper in nested_in(model))}


def _suffix(by: str, v: int, h: int) -> str:
    return f"_{LETTERS[v] * ('v' in by)}{str(h + 1) * ('h' in by)}" if by else ""


@cache
def _groups(levels: int, size: int) -> dict[tuple[int, ...], int]:
    """The sorted sets of levels that `size` recruits can have, numbered."""
    return {g: n for n, g in enumerate(combinations_with_replacement(range(levels), size))}


class BuiltIn(Family):
    def __init__(
        self,
        name: str,
        coupons: int,
        levels: Sequence[str],
        fixed: Mapping[str, Any] | None = None,
        tied: Iterable[Sequence[str]] = (),
    ) -> None:
        self.name, self.coupons = model_name(name), coupons
        self.design = design = MODELS[self.name]
        self.description, self.random_starts = design.description, design.random_starts
        self.levels = () if design.mixing is None else tuple(levels)
        if design.mixing is not None and len(levels) < 2:
            raise InputError(
                f"{self.name} describes an attribute, and these trees have none. Encode the "
                "survey with one, or choose M1_binomial, M1 or M1x2."
            )
        if (
            design.mixing == "free"
            and len(levels) * comb(coupons + len(levels), coupons) > MAX_CELLS
        ):
            raise InputError(
                f"M2_general would have over {MAX_CELLS:,} parameters for {len(levels)} levels and "
                f"{coupons} coupons. Merge some levels, or choose another model."
            )
        self.states = ("1", "2") if design.switching else ("1",)
        self.has_em = design.mixing != "logit"
        self._types = list(product(range(max(len(self.levels), 1)), range(len(self.states))))
        self._to = "toB" if len(self.levels) == 2 else "to"
        self._seed = "seed_B" if len(self.levels) == 2 else "seed"
        self.space = Space.of(dict.fromkeys(self._parameters())).constrained(fixed or {}, tied)
        if design.reconstructed:
            self.cautions = (
                f"{self.name} is reconstructed from the paper's prose. It may differ from the "
                "authors' own grammar.",
            )
        self.label_order = self._label_order()

    def _kind_name(self, by: str, v: int, h: int) -> str:
        level = [self.levels[v]] if "v" in by else []
        return " in ".join(level + [f"state {h + 1}"] * ("h" in by)) or "all"

    def _who(self, by: str, v: int, h: int) -> str:
        level = f" who is {quoted(self.levels[v])}" if "v" in by else ""
        return f"a recruiter{level}" + (f" in state {h + 1}" if "h" in by else "")

    def _by_level(self, name: str, meaning: str) -> Parameter:
        if len(self.levels) == 2:
            return Parameter(name, "probability", 2, f"{meaning} {quoted(self.levels[1])}")
        return Parameter(
            name, "vector", len(self.levels), meaning, cell_meanings=tuple(map(quoted, self.levels))
        )

    def _parameters(self) -> Iterator[Parameter]:
        design, most = self.design, self.coupons
        if self.levels:
            yield self._by_level(self._seed, "Chance that a seed is")
        if design.switching:
            yield Parameter("seed_2", "probability", 2, "Chance that a seed is in state 2")
        for v, h in self._types:
            if design.counts == "binomial":
                yield Parameter("theta", "probability", 2, "Chance that a coupon comes back")
            else:
                name = f"p{_suffix(design.counts, v, h)}"
                meaning = f"Chance that {self._who(design.counts, v, h)} brings in"
                numbers = tuple(map(str, range(most + 1)))
                yield Parameter(name, "vector", most + 1, meaning, cell_meanings=numbers)
        for v, h in self._types:
            yield from self._mixing_parameters(v, h)
        for v, h in self._types if design.switching else ():
            by = design.switching or ""
            meaning = f"Chance that a recruit of {self._who(by, v, h)} is in the other state"
            yield Parameter(f"switch{_suffix(by, v, h)}", "probability", 2, meaning)

    def _mixing_parameters(self, v: int, h: int) -> Iterator[Parameter]:
        by = self.design.mixing
        if by == "free":
            for size in range(1, self.coupons + 1):
                groups = _groups(len(self.levels), size)
                words = tuple("".join(LETTERS[level] for level in group) for group in groups)
                meaning = f"Chance that {size} recruits of {self._who('v', v, h)} are"
                name = f"q_{LETTERS[v]}_{size}"
                yield Parameter(name, "vector", len(groups), meaning, cell_meanings=words)
        elif by == "logit":
            for other in range(1, len(self.levels)):
                level = quoted(self.levels[other])
                odds = f"log odds that a recruit of {self._who('v', v, h)} is {level}"
                alpha, beta = self._coefficients(v, other)
                yield Parameter(alpha, "real", 1, f"For a sole recruit, the {odds}", -inf, inf)
                yield Parameter(
                    beta, "real", 1, f"For each further one, the rise in {odds}", -inf, inf
                )
        elif by is not None:
            meaning = f"Chance that a recruit of {self._who(by, v, h)} is"
            yield self._by_level(f"{self._to}{_suffix(by, v, h)}", meaning)

    def _coefficients(self, v: int, other: int) -> tuple[str, str]:
        suffix = LETTERS[v] + (f"_{LETTERS[other]}" if len(self.levels) > 2 else "")
        return f"alpha_{suffix}", f"beta_{suffix}"

    @cached_property
    def _leaves(self) -> dict[str, list[int]]:
        return {name: self.space.source[cells].tolist() for name, cells in self.space.cells.items()}

    def _mixing_leaves(self, v: int, h: int, size: int) -> list[int]:
        """The chance of each level, for one of `size` recruits."""
        if self.design.mixing != "logit":
            return self._leaves[f"{self._to}{_suffix(self.design.mixing or '', v, h)}"]
        start = len(self.space.held) + (v * self.coupons + size - 1) * len(self.levels)
        return list(range(start, start + len(self.levels)))

    def _switch_leaves(self, v: int, h: int) -> list[int]:
        """The chance of each state, for a recruit."""
        stay, switch = self._leaves[f"switch{_suffix(self.design.switching or '', v, h)}"]
        return [switch, stay] if h else [stay, switch]

    def _count_term(self, v: int, h: int, size: int) -> Term:
        if self.design.counts != "binomial":
            return 0.0, [self._leaves[f"p{_suffix(self.design.counts, v, h)}"][size]]
        lost, returned = self._leaves["theta"]
        return log(comb(self.coupons, size)), [returned] * size + [lost] * (self.coupons - size)

    def _mixing_term(self, v: int, h: int, group: tuple[int, ...]) -> Term:
        if not (self.levels and group):
            return 0.0, []
        if self.design.mixing == "free":
            position = _groups(len(self.levels), len(group))[group]
            return 0.0, [self._leaves[f"q_{LETTERS[v]}_{len(group)}"][position]]
        # One sorted string stands for every order in which these levels could have arrived.
        orders = lgamma(len(group) + 1) - sum(lgamma(n + 1) for n in Counter(group).values())
        leaves = self._mixing_leaves(v, h, len(group))
        return orders, [leaves[level] for level in group]

    def circuit(self, forest: Forest, *, each_person: bool = False) -> Circuit:
        if len(forest.levels) > len(self.levels) or forest.counts[self.coupons + 1 :].any():
            raise InputError(
                "These trees have more levels, or more recruits, than the model allows."
            )
        builder = CircuitBuilder(len(self.weights(self.centre())))
        shapes: Sequence[int] = range(len(forest)) if each_person else forest.shapes
        level, censored = forest.level.tolist(), forest.censored.tolist()
        states = range(len(self.states))
        subtrees: dict[int, list[int]] = {}

        @cache
        def own(v: int, h: int, group: tuple[int, ...]) -> int:
            count, mixing = self._count_term(v, h, len(group)), self._mixing_term(v, h, group)
            return builder.add((count[0] + mixing[0], [*count[1], *mixing[1]]))

        @cache
        def either_state(shape: int, first: int, second: int) -> int:
            one, two = subtrees[shape]
            return builder.add((0.0, (first, one)), (0.0, (second, two)))

        def below(shape: int, chances: Sequence[int]) -> int:
            return either_state(shape, *chances) if chances else subtrees[shape][0]

        switches = {t: self._switch_leaves(*t) if len(states) > 1 else [] for t in self._types}
        for person in reversed(range(len(forest))):
            if shapes[person] not in subtrees:
                v, recruits = level[person], forest.recruits[person]
                group = tuple(level[recruit] for recruit in recruits)
                subtrees[shapes[person]] = [
                    builder.add(
                        (0.0, [])
                        if censored[person]
                        else (
                            0.0,
                            [
                                own(v, h, group),
                                *(below(shapes[r], switches[v, h]) for r in recruits),
                            ],
                        )
                    )
                    for h in states
                ]
        seeds = forest.starts.tolist()
        trees = [below(shapes[seed], self._leaves.get("seed_2", [])) for seed in seeds]
        trees += [self._leaves[self._seed][level[seed]] for seed in seeds if self.levels]
        return builder.finish(trees, [subtrees[shape] for shape in shapes])

    @cached_property
    def _logit_cells(self) -> Ints:
        """Alpha and beta (last axis) by the recruiter's level and the recruit's, from B on."""
        levels = range(len(self.levels))
        names = [[self._coefficients(v, other) for other in levels[1:]] for v in levels]
        return np.vectorize(lambda name: self._leaves[name][0])(names)  # type: ignore[no-any-return]

    def _logit_chances(self, x: Floats) -> Floats:
        """By the recruiter's level, the number of recruits, and the recruit's level."""
        alpha, beta = np.moveaxis(x[self._logit_cells], -1, 0)[:, :, None]
        odds = alpha + beta * np.arange(self.coupons)[:, None]
        return np.asarray(softmax(np.pad(odds, ((0, 0), (0, 0), (1, 0))), axis=-1))

    def weights(self, x: Floats) -> Floats:
        return x if self.has_em else np.append(x, self._logit_chances(x))

    def gradient(self, x: Floats, uses: Floats) -> Floats:
        slope = per_weight(uses[: len(x)], x)
        if not self.has_em:
            chances = self._logit_chances(x)
            seen = uses[len(x) :].reshape(chances.shape)
            excess = (seen - chances * seen.sum(axis=-1, keepdims=True))[..., 1:]
            design = np.vander(np.arange(self.coupons), 2, increasing=True)
            np.add.at(slope, self._logit_cells, np.einsum("vko,kc->voc", excess, design))
        return slope

    def unknown(self, x: Floats, uses: Floats) -> Floats:
        space = self.space
        seen = np.bincount(space.block, uses[: len(x)] * space.free)[space.block] > 1e-8
        if not self.has_em:
            sizes = uses[len(x) :].reshape(len(self.levels), self.coupons, -1).sum(axis=-1) > 0
            for cells, seen_sizes in zip(self._logit_cells, sizes, strict=True):
                # A slope needs two different numbers of recruits, unless the line is pinned.
                pinned = ~space.free[cells] | (np.bincount(space.source)[cells] > 1)
                enough = seen_sizes.sum() > 1
                seen[cells[:, 0]] |= enough | seen_sizes[0] | (seen_sizes.any() & pinned[:, 1])
                seen[cells[:, 1]] |= enough | (seen_sizes[1:].any() & pinned[:, 0])
        settled = ~space.free | ((space.rules[2][space.block] == 0) & ~space.is_real)
        return np.where(seen | settled, x, nan)[space.source]

    def branching(self, x: Floats) -> Branching:
        weights, count = self.weights(x), len(self._types)
        slots, outcomes = list(np.eye(count)), []
        for index, (v, h) in enumerate(self._types):
            state = weights[self._switch_leaves(v, h)] if self.design.switching else np.ones(1)
            for size in range(self.coupons + 1):
                constant, leaves = self._count_term(v, h, size)
                chance = float(np.exp(constant) * weights[leaves].prod())
                if chance and size and self.design.mixing == "free":
                    shares = weights[self._leaves[f"q_{LETTERS[v]}_{size}"]].tolist()
                    pairs = zip(_groups(len(self.levels), size), shares, strict=True)
                    outcomes += [Outcome(index, chance * share, group) for group, share in pairs]
                elif chance:
                    level = (
                        weights[self._mixing_leaves(v, h, size)] if self.levels and size else [1.0]
                    )
                    outcomes.append(Outcome(index, chance, (len(slots),) * size))
                    slots += [np.outer(level, state).ravel()] * bool(size)
        seeds = [
            weights[self._leaves[n]] if n in self._leaves else np.ones(1)
            for n in (self._seed, "seed_2")
        ]
        by = "v" * bool(self.levels) + "h" * bool(self.design.switching)
        return Branching(
            tuple(self._kind_name(by, v, h) for v, h in self._types),
            tuple(self._types),
            np.outer(*seeds).ravel(),
            np.array(slots),
            tuple(outcomes),
        )

    @cached_property
    def _swap(self) -> Ints:
        """The cells in the order that exchanges the two states."""
        cells, swapped = self.space.cells, list[int]()
        for name in cells:
            partner = name[:-1] + {"1": "2", "2": "1"}.get(name[-1], name[-1])
            swapped += cells[name][::-1] if name == "seed_2" else cells[partner]
        return np.array(swapped)

    def _label_order(self) -> Floats | None:
        """None unless the labels are arbitrary: a constraint on one state tells them apart."""
        if not self.design.switching:
            return None
        swapped = self.space.random(np.random.default_rng(0))[self._swap]
        if not np.allclose(self.space.feasible(swapped), swapped):
            return None
        order = np.zeros(len(swapped))
        if self.design.counts == "h":
            order[self.space.cells["p_1"]] = np.arange(self.coupons + 1)
        else:
            order[self.space.cells[f"{self._to}_1"][0]] = 1
        return np.bincount(self.space.source, order - order[self._swap], len(order)).astype(float)

    def relabelled(self, x: Floats) -> Floats:
        return x if self.label_order is None or self.label_order @ x >= 0 else x[self._swap]

    def chosen_starts(self, even: Floats) -> list[Floats]:
        """The fit with equal states, pulled apart: a little, or far with few or many switches."""
        tilt = np.zeros(len(even))
        for parameter in self.space.parameters:
            if parameter.name[0] in "pt" and parameter.name[-1] in "12":
                direction = 1 if parameter.name[-1] == "1" else -1
                tilt[self.space.cells[parameter.name]] = (
                    np.linspace(-1, 1, parameter.size) * direction
                )
        starts = []
        for strength, switch in ((0.1, 0.5), (1.5, 0.05), (1.5, 0.9)):
            start = (even + 0.01) * np.exp(strength * tilt)
            for name, cells in self.space.cells.items():
                if name.startswith("switch"):
                    start[cells] = (1 - switch, switch)
            starts.append(self.space.feasible(start))
        return starts

    def embedded(self, inner: "BuiltIn", x: Floats) -> Floats:
        """A fit of the hidden-state model `inner`, as a point of this larger one."""
        start = self.centre()
        for name, cells in self.space.cells.items():
            stem = name.partition("_")[0]
            match = next(n for n in (name, f"{stem}_{name[-1]}", stem) if n in inner.space.cells)
            start[cells] = x[inner.space.cells[match]]
        return self.space.feasible(start)
