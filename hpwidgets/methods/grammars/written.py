"""A written grammar as a family of models."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, listed, quoted
from hpwidgets.methods.grammars import parsing
from hpwidgets.methods.grammars.branching import Branching, Outcome
from hpwidgets.methods.grammars.circuit import Circuit
from hpwidgets.methods.grammars.family import Family, per_weight
from hpwidgets.methods.grammars.forest import LETTERS, Forest
from hpwidgets.methods.grammars.grammar import Grammar
from hpwidgets.methods.grammars.space import Space

_STEP = 1e-30


class Written(Family):
    random_starts = 20
    has_em = False

    def __init__(
        self,
        grammar: Grammar,
        levels: Sequence[str],
        fixed: Mapping[str, Any] | None = None,
        tied: Iterable[Sequence[str]] = (),
    ) -> None:
        self.grammar, self.name = grammar, grammar.name
        self.description = f"Written, with {len(grammar.rules)} rules"
        self.space = self._holding(fixed or {}, tied)
        self.states = tuple(grammar.nonterminals)[1:]
        self.cautions = tuple(grammar.cautions())[:5]
        self.coupons = max(1, *(len(grammar.recruits(rule) or ()) for rule in grammar.rules))

        people = [(r, s) for r in grammar.rules for s in r.right if grammar.is_person(s)]
        plain = any(symbol in ".:" for _, symbol in people)
        letters = "" if plain else LETTERS[: len(levels)]
        for rule, symbol in people:
            if symbol not in ".:" and symbol.upper() not in letters:
                symbols = f"the levels {listed(letters)}" if letters else "only . and : for people"
                message = f"{quoted(symbol)} has no rule, and these strings have {symbols}."
                raise InputError([rule.problem(message)])
        used = 0 if plain else max((letters.index(s.upper()) + 1 for _, s in people), default=0)
        # Given no data, a grammar has the levels that it writes.
        self.levels = tuple(levels)[: used if len(levels) == len(LETTERS) else len(letters)]
        if clash := [
            name
            for name in grammar.nonterminals
            if name.upper() in set(LETTERS[: len(self.levels)])
        ]:
            message = f"{clash[0]} is also a level in the strings. Rename the non-terminal."
            raise InputError([grammar.nonterminals[clash[0]][0].problem(message)])

    def _holding(self, values: Mapping[str, Any], tied: Iterable[Sequence[str]] = ()) -> Space:
        """A distribution's cells go by their own names."""
        names = {
            word: f"{parameter.name}[{position}]"
            for parameter in self.grammar.space.parameters
            for position, word in enumerate(parameter.cell_meanings)
        }
        return self.grammar.space.constrained({names.get(k, k): v for k, v in values.items()}, tied)

    def vector(self, values: Mapping[str, Any]) -> Floats:
        """These values, and the grammar's own starting values for the rest."""
        x = self._holding(values).feasible(self.grammar.start)
        if problems := list(self.grammar.weight_problems(x, "at these values")):
            raise InputError(problems)
        return x

    def centre(self) -> Floats:
        return self.space.feasible(self.grammar.start)

    def circuit(self, forest: Forest, *, each_person: bool = False) -> Circuit:
        if self.grammar.tree_shaped:
            return parsing.by_tree(self.grammar, forest, each_person=each_person)
        return parsing.by_inside_algorithm(self.grammar, forest)

    def weights(self, x: Floats) -> Floats:
        weights = self.grammar.weights(x)
        # Out there the grammar is no distribution, and a search must not be drawn to it.
        return (
            weights if ((weights > -1e-9) & (weights < 1 + 1e-9)).all() else np.zeros_like(weights)
        )

    def _slopes(self, x: Floats) -> Floats:
        """Of each weight in each parameter, by a complex step, which has no rounding error."""
        nudged: Any = x[:, None] + _STEP * 1j * np.eye(len(x))[self.space.source]
        return np.asarray(np.nan_to_num(self.grammar.weights(nudged).imag / _STEP))

    def gradient(self, x: Floats, uses: Floats) -> Floats:
        return per_weight(uses, self.weights(x)) @ self._slopes(x)

    def unknown(self, x: Floats, uses: Floats) -> Floats:
        lefts = np.array([rule.left for rule in self.grammar.rules])
        counted = uses * [not self.grammar.is_censoring(rule) for rule in self.grammar.rules]
        consulted = {
            left for left in self.grammar.nonterminals if counted[lefts == left].sum() > 1e-8
        }
        seen = np.zeros(len(x), dtype=bool)
        for rule in self.grammar.rules:
            for word in rule.weight.names if rule.left in consulted else ():
                seen[self.space.source[self.grammar.cells[word]]] = True
        return np.where(seen | ~self.space.free, x, np.nan)[self.space.source]

    def branching(self, x: Floats) -> Branching:
        grammar = self.grammar
        if not grammar.tree_shaped:
            raise InputError("Only a tree-shaped grammar can be projected or simulated.")
        pairs = zip(grammar.rules, grammar.weights(x).tolist(), strict=True)
        active = [(rule, weight) for rule, weight in pairs if not grammar.is_censoring(rule)]
        births = [(rule, weight) for rule, weight in active if rule.left in self.states]
        kinds = list(dict.fromkeys((rule.left, rule.right[0]) for rule, _ in births))
        slots = np.zeros((len(self.states), len(kinds)))
        for rule, weight in births:
            slots[self.states.index(rule.left), kinds.index((rule.left, rule.right[0]))] += weight
        if idle := [name for name, row in zip(self.states, slots, strict=True) if row.sum() == 0]:
            raise InputError(f"{listed(idle)} is always censored, so it cannot be projected.")
        # A non-terminal with one kind of person is that kind, whatever its weights turn out to be.
        slots = np.where((slots != 0).sum(axis=1, keepdims=True) == 1, slots != 0, slots)
        outcomes = []
        for rule, weight in births:
            kind = kinds.index((rule.left, rule.right[0]))
            recruits = tuple(map(self.states.index, grammar.recruits(rule) or ()))
            outcomes.append(Outcome(kind, weight and weight / slots[:, kind].sum(), recruits))
        seeds = sum(
            w * slots[self.states.index(r.right[1])] for r, w in active if r.left not in self.states
        )
        return Branching(
            tuple(
                left if len(grammar.levels_of[left]) == 1 else f"{left} {s}" for left, s in kinds
            ),
            tuple((max(LETTERS.find(s), 0), self.states.index(left)) for left, s in kinds),
            np.asarray(seeds),
            slots,
            tuple(outcomes),
        )
