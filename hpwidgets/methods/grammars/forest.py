"""Recruitment trees as the grammars see them: a level and a place in a tree for each person."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from string import ascii_uppercase
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from hpwidgets.core.arrays import Bools, Ints
from hpwidgets.core.errors import InputError
from hpwidgets.core.estimate import paragraphs
from hpwidgets.core.rounding import counted

if TYPE_CHECKING:
    import networkx as nx

LETTERS = ascii_uppercase
MAX_PEOPLE = 1_000_000
MAX_COUPONS = 100
MAX_LEVELS = len(LETTERS)


@dataclass(frozen=True, eq=False, repr=False)
class Forest:
    """People in the order of the strings, so a recruiter always comes before their recruits.

    `recruiter` is -1 where a tree starts. `level` indexes `levels`, which is empty if there is
    no attribute. A `censored` person had no chance to recruit; one who is also `waiting` holds
    coupons that may still come back. `coupons` is the most that anyone could recruit.
    """

    recruiter: Ints
    level: Ints
    censored: Bools
    waiting: Bools
    coupons: int
    levels: tuple[str, ...] = ()
    attribute: str = ""
    ids: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()

    @classmethod
    def arranged(
        cls,
        recruiter: ArrayLike,
        level: ArrayLike,
        censored: ArrayLike,
        *,
        waiting: ArrayLike | None = None,
        coupons: int | None = None,
        levels: Sequence[str] = (),
        attribute: str = "",
        ids: Sequence[str] = (),
        cautions: Sequence[str] = (),
    ) -> Self:
        """From people in any order. Siblings are sorted by level, and otherwise keep theirs."""
        parent, rank = np.asarray(recruiter, dtype=np.intp), np.asarray(level, dtype=np.intp)
        recruits: list[list[int]] = [[] for _ in range(len(parent) + 1)]
        for person in np.argsort(np.where(parent < 0, 0, rank), kind="stable").tolist():
            recruits[parent[person]].append(person)
        order, stack = [], recruits[-1][::-1]
        while stack:
            order.append(stack.pop())
            stack += reversed(recruits[order[-1]])
        position = np.full(len(parent) + 1, -1, dtype=np.intp)
        position[order] = np.arange(len(order))

        most = max(map(len, recruits[:-1]))
        if coupons is None:
            coupons = max(most, 1)
            cautions = (
                *cautions,
                f"No coupon limit was given, so it is taken as {coupons}, the most that anyone "
                "recruited. The limit changes the binomial model and every count of parameters.",
            )
        check_coupons(coupons)
        stopped = np.asarray(censored, dtype=bool)[order]
        return cls(
            position[parent[order]],
            rank[order],
            stopped,
            stopped if waiting is None else np.asarray(waiting, dtype=bool)[order],
            int(coupons),
            tuple(levels),
            attribute,
            tuple(ids[person] for person in order) if len(ids) else (),
            tuple(cautions),
        )

    def __len__(self) -> int:
        return len(self.recruiter)

    @cached_property
    def starts(self) -> Ints:
        """The first person of each tree."""
        return np.flatnonzero(self.recruiter < 0)

    @cached_property
    def recruits(self) -> list[list[int]]:
        lists: list[list[int]] = [[] for _ in range(len(self) + 1)]
        for person, recruiter in enumerate(self.recruiter.tolist()):
            lists[recruiter].append(person)
        return lists[:-1]

    @cached_property
    def waves(self) -> Ints:
        waves = [-1] * (len(self) + 1)
        for person, recruiter in enumerate(self.recruiter.tolist()):
            waves[person] = waves[recruiter] + 1
        return np.array(waves[:-1], dtype=np.intp)

    @property
    def tree_sizes(self) -> Ints:
        return np.diff(self.starts, append=len(self))

    @property
    def counts(self) -> Ints:
        """How many of those who could recruit brought in 0, 1, 2, ... people."""
        sizes = np.bincount(self.recruiter + 1, minlength=len(self) + 1)[1:]
        return np.bincount(sizes[~self.censored], minlength=self.coupons + 1)

    @property
    def mixing(self) -> Ints:
        """Recruitments by the recruiter's level (rows) and the recruit's (columns)."""
        size, linked = max(len(self.levels), 1), self.recruiter >= 0
        pairs = self.level[self.recruiter[linked]] * size + self.level[linked]
        return np.bincount(pairs, minlength=size**2).reshape(size, size)

    @cached_property
    def symbols(self) -> list[str]:
        alphabet = LETTERS + LETTERS.lower() if self.levels else "." * MAX_LEVELS + ":"
        return [alphabet[code] for code in (self.level + MAX_LEVELS * self.censored).tolist()]

    @cached_property
    def strings(self) -> tuple[str, ...]:
        """One for each tree, such as "(A(A(b)B))"."""
        waves, pieces = self.waves.tolist(), []
        for symbol, wave, following in zip(self.symbols, waves, [*waves[1:], 0], strict=True):
            after = "(" if following > wave else ")" * (wave - following) + ")\n" * (not following)
            pieces.append("(" * (not wave) + symbol + after)
        return tuple("".join(pieces).split())

    @cached_property
    def shapes(self) -> list[int]:
        """A number for each person, the same for people who head identical subtrees."""
        known: dict[tuple[object, ...], int] = {}
        shapes, waiting = [0] * len(self), self.waiting.tolist()
        for person in reversed(range(len(self))):
            below = (shapes[recruit] for recruit in self.recruits[person])
            key = (self.symbols[person], waiting[person], *below)
            shapes[person] = known.setdefault(key, len(known))
        return shapes

    @cached_property
    def without_attribute(self) -> "Forest":
        """The same trees with "." and ":" for everyone, which is what the M1 models describe."""
        if not self.levels:
            return self
        return replace(self, level=np.zeros_like(self.level), levels=(), attribute="")

    def place(self, person: int) -> str:
        tree = int(np.searchsorted(self.starts, person, side="right"))
        return f"Tree {tree}, person {person - self.starts[tree - 1] + 1} of its string"

    def graph(self) -> "nx.DiGraph[str | int]":
        """Arrows run from recruiter to recruit. Nodes are ids, or else positions in the strings."""
        import networkx as nx

        names: Sequence[str | int] = self.ids or range(len(self))
        graph: nx.DiGraph[str | int] = nx.DiGraph(coupons=self.coupons)
        for person, name in enumerate(names):
            level = self.levels[self.level[person]] if self.levels else None
            attributes = {self.attribute or "level": level} if self.levels else {}
            censored, waiting = bool(self.censored[person]), bool(self.waiting[person])
            graph.add_node(name, censored=censored, waiting=waiting)
            graph.nodes[name].update(attributes)
            if self.recruiter[person] >= 0:
                graph.add_edge(names[self.recruiter[person]], name)
        return graph

    @property
    def key(self) -> str:
        """What the symbols mean."""
        if not self.levels:
            return "Each . is a person with coupons, and each : one who had no chance to recruit."
        meanings = ", ".join(f"{a} = {b}" for a, b in zip(LETTERS, self.levels, strict=False))
        named = f"{self.attribute}: {meanings}. " if self.attribute else ""
        return f"{named}A small letter is a person who had no chance to recruit."

    def __str__(self) -> str:
        return "\n".join(self.strings)

    def __repr__(self) -> str:
        return (
            f"{counted(len(self), 'person', 'people')} in {counted(len(self.starts), 'tree')}, "
            f"{self.censored.sum():,} of them censored; at most "
            f"{counted(self.coupons, 'recruit')} each."
        )

    def _repr_html_(self) -> str:
        return paragraphs(repr(self), self.key, *self.cautions)


def check_coupons(coupons: object) -> None:
    if not (isinstance(coupons, int | np.integer) and 1 <= coupons <= MAX_COUPONS):
        raise InputError(
            f"The coupon limit, or the most that one person recruited, is {coupons}. "
            f"It must be a whole number from 1 to {MAX_COUPONS}."
        )
