"""A recruitment model with values for its parameters, typed in or fitted."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, check_whole, listed
from hpwidgets.core.estimate import paragraphs
from hpwidgets.core.replicates import DEFAULT_SEED
from hpwidgets.core.rounding import counted, figure
from hpwidgets.methods.grammars.branching import Branching
from hpwidgets.methods.grammars.builtin import BuiltIn
from hpwidgets.methods.grammars.circuit import IMPOSSIBLE, Circuit
from hpwidgets.methods.grammars.family import Family
from hpwidgets.methods.grammars.forest import LETTERS, MAX_PEOPLE, Forest, check_coupons
from hpwidgets.methods.grammars.grammar import Grammar, parse_grammar
from hpwidgets.methods.grammars.space import Value
from hpwidgets.methods.grammars.written import Written

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Decoding:
    """The hidden states of the people of `forest`, in the order of its strings.

    `states` is the most probable assignment to everyone at once. `probabilities[person, state]`
    is each person's own chance, and can favour the other state.
    """

    forest: Forest
    names: tuple[str, ...]
    states: tuple[str, ...]
    probabilities: Floats
    log_probability: float

    @property
    def table(self) -> "pd.DataFrame":
        """One row a person, by id if the forest came from a survey."""
        import pandas as pd

        columns = [f"chance of {name}" for name in self.names]
        frame = pd.DataFrame(self.probabilities, list(self.forest.ids) or None, columns)
        return frame.assign(state=self.states)[["state", *columns]]

    def __repr__(self) -> str:
        counts = (f"{self.states.count(name):,} in state {name}" for name in self.names)
        return f"Most probably {', '.join(counts)}."


@dataclass(frozen=True, eq=False, repr=False)
class RecruitmentModel:
    """`known` is `x` with NaN for what the data left open."""

    family: Family
    x: Floats
    known: Floats

    @property
    def name(self) -> str:
        return self.family.name

    @property
    def parameters(self) -> dict[str, Value]:
        return self.family.space.named(self.known)

    @cached_property
    def branching(self) -> Branching:
        return self.family.branching(self.known).settled()

    def log_likelihood(self, forest: Forest) -> float:
        """Minus infinity if the model cannot produce these trees."""
        circuit = self.family.circuit(self.family.data(checked_forest(forest)))
        return circuit.run(self.family.weights(self.x)).log_likelihood

    def decode(self, forest: Forest) -> Decoding:
        circuit = self.family.circuit(self.family.data(checked_forest(forest)), each_person=True)
        if circuit.people is None:
            raise InputError("Only a tree-shaped grammar gives each person a state.")
        weights = self.family.weights(self.x)
        check_possible(circuit, weights, forest)
        summed, best = circuit.run(weights), circuit.run(weights, best_only=True)
        possible = circuit.people != IMPOSSIBLE
        chosen = (best.uses[circuit.people] * possible).argmax(axis=1).tolist()
        names = self.family.states
        chances = summed.uses[circuit.people] * possible
        return Decoding(
            forest, names, tuple(names[h] for h in chosen), chances, best.log_likelihood
        )

    def simulate(
        self, seeds: int, target: int, *, seed: int | np.random.Generator = DEFAULT_SEED
    ) -> Forest:
        """A survey from `seeds` people, who are served in turn until there are `target`.

        The recruiter who passes the target keeps all their recruits. Those still waiting for
        coupons are censored. The forest is smaller if every chain dies out first.
        """
        check_whole(seeds, "The number of seeds", 1, MAX_PEOPLE)
        check_whole(target, "The target", 1, MAX_PEOPLE)
        recruiters, kinds, served = self.branching.grow(seeds, target, np.random.default_rng(seed))
        return Forest.arranged(
            recruiters,
            np.array(self.branching.kinds)[kinds, 0],
            np.arange(len(kinds)) >= served,
            coupons=self.family.coupons,
            levels=self.family.levels,
            cautions=[f"Simulated from {self.name}."],
        )

    def __repr__(self) -> str:
        def show(value: Value) -> str:
            if isinstance(value, tuple):
                return f"({', '.join(f'{cell:.3f}' for cell in value)})"
            return "not estimable" if value is None else figure(round(value, 6))

        values = (f"{name} = {show(value)}" for name, value in self.parameters.items())
        return f"{self.name}: {'; '.join(values)}"

    def _repr_html_(self) -> str:
        return paragraphs(repr(self))


def checked_forest(forest: object) -> Forest:
    if not isinstance(forest, Forest):
        raise InputError("Give a forest, from encode(survey) or parse_forest(text).")
    return forest


def check_possible(circuit: Circuit, weights: Floats, forest: Forest) -> None:
    """Name the first person whose own recruitment has no chance."""
    found = circuit.run(weights)
    if found.log_likelihood > -np.inf:
        return
    # The last node multiplies the trees, in their order.
    ((_, trees),) = circuit.terms(len(found.value) - 1)
    person = forest.starts[int(np.argmin(found.value[trees])) % len(forest.starts)]
    if circuit.people is not None:
        fits = ((circuit.people != IMPOSSIBLE) & (found.value[circuit.people] > -np.inf)).any(
            axis=1
        )
        stuck = (p for p in np.flatnonzero(~fits) if fits[forest.recruits[p]].all())
        person = next(stuck, person)
    recruits = [forest.symbols[recruit] for recruit in forest.recruits[person]]
    which = f": {listed(recruits)}" * bool(recruits)
    raise InputError(
        f'{forest.place(int(person))} ("{forest.symbols[person]}", with '
        f"{counted(len(recruits), 'recruit')}{which}): the model gives this no "
        "chance. Add a rule that fits, or loosen a constraint."
    )


def family_of(
    model: str | Grammar,
    coupons: int,
    levels: Sequence[str],
    fixed: Mapping[str, Any] | None = None,
    tied: Iterable[Sequence[str]] = (),
) -> Family:
    if not isinstance(fixed or {}, Mapping):
        raise InputError('Give the fixed parameters by name, as in {"switch_2": 0}.')
    tied = tied or ()
    if isinstance(model, str) and "->" not in model:
        return BuiltIn(model, coupons, levels, fixed, tied)
    return Written(
        model if isinstance(model, Grammar) else parse_grammar(model), levels, fixed, tied
    )


def recruitment_model(
    model: str | Grammar,
    parameters: Mapping[str, Any] | None = None,
    *,
    coupons: int | None = None,
    levels: Sequence[str] = ("A", "B"),
) -> RecruitmentModel:
    """One of the paper's models, or a written grammar, with these values for its parameters.

    `coupons` is needed only for "M1_binomial": otherwise the length of `p` tells it.

    >>> recruitment_model("M1", {"p": [0.35, 0.2, 0.15, 0.3]})
    M1: p = (0.350, 0.200, 0.150, 0.300)
    """
    values = dict(parameters or {})
    written = not isinstance(model, str) or "->" in model
    if coupons is None and not written:
        lengths = [np.size(value) for name, value in values.items() if name.split("_")[0] == "p"]
        if not lengths:
            raise InputError("Give p, the chances of 0, 1, 2, ... recruits; or else coupons=.")
        coupons = max(lengths) - 1
    if not written:
        check_coupons(coupons)
    family = family_of(model, coupons or 0, tuple(LETTERS) if written else levels)
    x = family.vector(values) if isinstance(family, Written) else family.space.vector(values)
    return RecruitmentModel(family, x, x)
