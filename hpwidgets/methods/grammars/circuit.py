"""A likelihood written out as sums of products, over all the ways to derive a forest.

Every model becomes one of these, so one pass up gives any likelihood, and one pass down its
expected counts, gradient and hidden states. Identical subtrees are written once.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from hpwidgets.core.arrays import Floats, Ints
from hpwidgets.methods.grammars import kernels

Term = tuple[float, Sequence[int]]
"""The log of a constant, and the nodes that multiply it."""
IMPOSSIBLE = -1


@dataclass(frozen=True, eq=False)
class Pass:
    """The log of each node, each term's share of its node, and each node's expected uses."""

    log_likelihood: float
    value: Floats
    share: Floats
    uses: Floats


@dataclass(frozen=True, eq=False)
class Circuit:
    """Nodes below `leaves` are the model's weights; the last is the whole forest.

    `people[person, state]` is the node for that person's subtree, or `IMPOSSIBLE`.
    """

    leaves: int
    wiring: kernels.Wiring
    people: Ints | None

    def run(self, weights: Floats, *, best_only: bool = False) -> Pass:
        """Sum over hidden states, or with `best_only` keep the most probable assignment."""
        value = np.empty(self.leaves + len(self.wiring[0]) - 1)
        share, uses = np.empty(len(self.wiring[3])), np.empty_like(value)
        with np.errstate(divide="ignore"):
            value[: self.leaves] = np.log(np.maximum(weights, 0))
        log_likelihood = kernels.upward(self.wiring, value, share, best_only)
        kernels.downward(self.wiring, share, uses)
        return Pass(log_likelihood, value, share, uses)

    def terms(self, node: int) -> Iterable[tuple[int, list[int]]]:
        first_term, first_factor, factors, _ = self.wiring
        for term in range(first_term[node - self.leaves], first_term[node - self.leaves + 1]):
            yield term, factors[first_factor[term] : first_factor[term + 1]].tolist()


class CircuitBuilder:
    def __init__(self, leaves: int) -> None:
        self._leaves = leaves
        self._first_term, self._first_factor = [0], [0]
        self._factors: list[int] = []
        self._constants: list[float] = []

    def __len__(self) -> int:
        return len(self._constants)

    def add(self, *terms: Term) -> int:
        """A new node, the sum of these terms. With none, its probability is 0."""
        for constant, factors in terms:
            self._constants.append(constant)
            self._factors += factors
            self._first_factor.append(len(self._factors))
        self._first_term.append(len(self._constants))
        return self._leaves + len(self._first_term) - 2

    def finish(self, trees: Sequence[int], people: Sequence[Sequence[int]] | None) -> Circuit:
        self.add((0.0, trees))
        first_term, first_factor, factors = (
            np.array(numbers, dtype=np.intp)
            for numbers in (self._first_term, self._first_factor, self._factors)
        )
        wiring = (first_term, first_factor, factors, np.array(self._constants))
        return Circuit(self._leaves, wiring, None if people is None else np.array(people))
