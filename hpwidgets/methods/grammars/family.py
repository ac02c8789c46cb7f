"""What the fitting, the intervals and the projections need of a model."""

from abc import ABC, abstractmethod

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, listed
from hpwidgets.methods.grammars.branching import Branching
from hpwidgets.methods.grammars.circuit import Circuit
from hpwidgets.methods.grammars.forest import LETTERS, Forest
from hpwidgets.methods.grammars.space import Space


class Family(ABC):
    """A model before its parameters have values. `x` is always a vector laid out by `space`."""

    name: str
    description: str
    space: Space
    states: tuple[str, ...]
    coupons: int
    levels: tuple[str, ...]
    random_starts: int
    """0 where the maximum is unique."""
    has_em: bool
    """Whether the weights are the cells of `x` themselves."""
    cautions: tuple[str, ...] = ()
    label_order: Floats | None = None
    """Of two fits that differ only in the states' labels, the one shown has `order @ x >= 0`."""

    def data(self, forest: Forest) -> Forest:
        """The forest as this model reads it."""
        if not self.levels:
            return forest.without_attribute
        named = not any(set(own) <= set(LETTERS) for own in (self.levels, forest.levels))
        if named and self.levels != forest.levels:
            raise InputError(
                f"The model's levels are {listed(self.levels)}, and these trees have "
                f"{listed(forest.levels)}. Encode the same attribute, with levels in that order."
            )
        return forest

    @abstractmethod
    def circuit(self, forest: Forest, *, each_person: bool = False) -> Circuit:
        """With `each_person`, identical subtrees are not shared."""

    @abstractmethod
    def weights(self, x: Floats) -> Floats:
        """The circuit's leaves."""

    @abstractmethod
    def gradient(self, x: Floats, uses: Floats) -> Floats:
        """Of the log-likelihood, from the expected uses of the leaves."""

    @abstractmethod
    def branching(self, x: Floats) -> Branching: ...

    def centre(self) -> Floats:
        """Where to start when nothing is known."""
        return self.space.feasible(np.where(self.space.is_real, 0.0, 1.0))

    def chosen_starts(self, even: Floats) -> list[Floats]:
        """Starts worth trying beside the random ones. `even` is the fit from the centre."""
        return []

    def relabelled(self, x: Floats) -> Floats:
        return x

    def unknown(self, x: Floats, uses: Floats) -> Floats:
        """`x` with NaN where the data say nothing."""
        return x


def per_weight(uses: Floats, weights: Floats) -> Floats:
    """The log-likelihood's slope in each weight. At 0 it is not needed: see `search.climb`."""
    return np.asarray(np.divide(uses, weights, out=np.zeros_like(uses), where=weights > 1e-200))
