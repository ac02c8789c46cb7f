"""Grammars that users write: their text form, and the checks that need no data."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import permutations, product
from math import factorial, inf, prod

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, Problem, listed, quoted
from hpwidgets.core.rounding import counted
from hpwidgets.methods.grammars.expression import Expression, parse_expression
from hpwidgets.methods.grammars.space import Parameter, Space

MAX_RULES = 2000
MAX_PARAMETERS = 200
MAX_RIGHT = 110
_NAME = r"[A-Za-z]\w*"
_NUMBER = r"[-+]?(?:inf|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
_DECLARATION = re.compile(
    rf"({_NAME})\s*=\s*({_NUMBER})(?:\s+in\s*\[\s*({_NUMBER})\s*,\s*({_NUMBER})\s*\])?", re.ASCII
)
_VECTOR = re.compile(rf"{_NAME}(?:\s*\+\s*{_NAME})+\s*=\s*1", re.ASCII)


@dataclass(frozen=True)
class Rule:
    left: str
    right: tuple[str, ...]
    weight: Expression
    line: int

    def problem(self, message: str) -> Problem:
        return Problem(
            message, f"Line {self.line}, {quoted(f'{self.left} -> ' + ' '.join(self.right))}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Grammar:
    """Checked rules. The first rule's left side is the start. `cells` places each name in `x`."""

    rules: tuple[Rule, ...]
    space: Space
    cells: Mapping[str, int]
    start: Floats
    name: str = "Your grammar"

    @cached_property
    def nonterminals(self) -> dict[str, list[Rule]]:
        by_left = defaultdict(list)
        for rule in self.rules:
            by_left[rule.left].append(rule)
        return dict(by_left)

    def weights(self, x: Floats) -> Floats:
        """Each rule's weight (rows), for one point or for several (columns of `x`)."""
        values = {name: x[cell] for name, cell in self.cells.items()}
        weights = np.empty((len(self.rules), *x.shape[1:]), dtype=x.dtype)
        with np.errstate(all="ignore"):
            for row, rule in enumerate(self.rules):
                weights[row] = rule.weight.value(values)
        return weights

    def is_person(self, symbol: str) -> bool:
        return symbol not in self.nonterminals and symbol not in "()"

    def is_censoring(self, rule: Rule) -> bool:
        (symbol, *rest) = rule.right
        return not rest and self.is_person(symbol) and (symbol == ":" or symbol.islower())

    def recruits(self, rule: Rule) -> tuple[str, ...] | None:
        """For a rule of one person with their recruits' non-terminals, those; otherwise None."""
        person, *rest = rule.right
        inner = tuple(rest[1:-1])
        bracketed = bool(inner) and (rest[0], rest[-1]) == ("(", ")")
        named = all(
            symbol in self.nonterminals and symbol != self.rules[0].left for symbol in inner
        )
        return inner if self.is_person(person) and (not rest or (bracketed and named)) else None

    @cached_property
    def tree_shaped(self) -> bool:
        start = self.rules[0].left
        return all(
            self.recruits(replace(rule, right=(".", *rule.right))) == rule.right[1:2] != ()
            if rule.left == start
            else self.recruits(rule) is not None
            for rule in self.rules
        )

    @cached_property
    def levels_of(self) -> dict[str, set[str]]:
        """In a tree-shaped grammar, the levels that each non-terminal can stand for."""
        return {
            left: {rule.right[0].upper().replace(":", ".") for rule in rules}
            for left, rules in self.nonterminals.items()
        }

    def _alike(self, rule: Rule) -> list[list[str]]:
        """The rule's recruits, in groups that a sorted string does not tell apart."""
        groups = defaultdict(list)
        for symbol in self.recruits(rule) or ():
            groups[min(self.levels_of[symbol])].append(symbol)
        return [groups[level] for level in sorted(groups)]

    def cautions(self) -> Iterator[str]:
        if not self.tree_shaped:
            return
        weights = self.weights(self.space.random(np.random.default_rng(0)))
        arrangements = defaultdict(list)
        for rule, weight in zip(self.rules, weights, strict=True):
            arrangements[rule.left, rule.right[0], *sorted(rule.right[1:])].append((rule, weight))
        for found in arrangements.values():
            rule, weight = found[0]
            recruits = self.recruits(rule) or ()
            needed = prod(_orders(group) for group in self._alike(rule))
            if len(recruits) > 1 and any(len(self.levels_of[symbol]) > 1 for symbol in recruits):
                yield str(
                    rule.problem(
                        "A recruit here can be of several levels. Strings list A before B, so the "
                        "weight of other orders is lost. Give each level its own non-terminal."
                    )
                )
            elif len(found) < needed or not np.allclose([w for _, w in found], weight):
                yield str(
                    rule.problem(
                        "The fit depends on the order of siblings, which is arbitrary. Give every "
                        "order the same weight, or share the weight with share_orders=True."
                    )
                )

    def with_orders_shared(self) -> "Grammar":
        """Each rule's weight, split evenly over the orders of its recruits."""
        if not self.tree_shaped:
            raise InputError("Only a tree-shaped grammar has recruits whose order can be shared.")
        shared: dict[tuple[str, tuple[str, ...]], Rule] = {}
        for rule in self.rules:
            groups = self._alike(rule)
            count = prod(map(_orders, groups))
            if count + len(shared) > MAX_RULES or any(len(g) > 8 < _orders(g) for g in groups):
                raise InputError([rule.problem("Its recruits have too many orders to list.")])
            options = [sorted(set(permutations(g))) if _orders(g) > 1 else [g] for g in groups]
            for order in product(*options):
                inner = [symbol for group in order for symbol in group]
                right = (rule.right[0], "(", *inner, ")") if inner else rule.right
                weight = rule.weight.divided_by(count)
                if earlier := shared.get((rule.left, right)):
                    weight = Expression((*earlier.weight.steps, *weight.steps, np.add))
                shared[rule.left, right] = replace(rule, right=right, weight=weight)
        return replace(self, rules=tuple(shared.values()))

    def weight_problems(self, x: Floats, where: str) -> Iterator[Problem]:
        totals: dict[str, float] = defaultdict(float)
        for rule, weight in zip(self.rules, self.weights(x), strict=True):
            if not -1e-9 <= weight <= 1 + 1e-9:
                yield rule.problem(f"Its weight is {weight:.4g} {where}. Keep it from 0 to 1.")
            if not self.is_censoring(rule):
                totals[rule.left] += weight
        for left, total in totals.items():
            if abs(total - 1) > 1e-6:
                yield self.nonterminals[left][0].problem(
                    f"The weights of {left} sum to {total:.4g} {where}. They must sum to 1, not "
                    "counting a rule for a censored person."
                )

    def unit_order(self) -> list[str]:
        """Non-terminals, each after any that it can turn straight into."""
        needs = {
            left: [
                r.right[0] for r in rules if len(r.right) == 1 and r.right[0] in self.nonterminals
            ]
            for left, rules in self.nonterminals.items()
        }
        try:
            return list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            rule = self.nonterminals[error.args[1][0]][0]
            message = f"{listed(error.args[1][1:])} turn into each other in a ring. Break the ring."
            raise InputError([rule.problem(message)]) from None

    def __repr__(self) -> str:
        shape = "tree-shaped" if self.tree_shaped else "not tree-shaped"
        size = counted(self.space.df, "parameter")
        return f"{self.name}: {len(self.rules)} rules, {size}, {shape}."


def _orders(symbols: Sequence[str]) -> int:
    return factorial(len(symbols)) // prod(map(factorial, Counter(symbols).values()))


def parse_grammar(text: str, *, share_orders: bool = False, name: str = "Your grammar") -> Grammar:
    """A grammar from lines such as `G -> . ( G G ) : c^2`. Anything after a # is ignored.

    A parameter is a probability that starts at 0.5, unless a line such as `b = 0 in [-inf, inf]`
    gives its start and bounds, or one such as `p0 + p1 + p2 = 1` makes it part of a distribution.

    >>> parse_grammar("S -> ( G ) : 1 \\n G -> . : 1 - c \\n G -> . ( G ) : c")
    Your grammar: 3 rules, 1 parameter, tree-shaped.
    """
    if not isinstance(text, str) or len(text) > 200 * MAX_RULES:
        raise InputError(f"Give the grammar as text, with at most {MAX_RULES:,} rules.")
    rules, declared, problems = [], [], []
    for number, whole in enumerate(text.replace("→", "->").splitlines(), 1):
        line = whole.partition("#")[0].strip()
        try:
            if "->" in line:
                rules.append(_rule(line, number))
            elif line:
                declared.append((number, *_declaration(line)))
        except InputError as error:
            problems.append(Problem(str(error), f"Line {number}"))
    if not problems and not 0 < len(rules) <= MAX_RULES:
        problems.append(Problem(f"A grammar has 1 to {MAX_RULES:,} rules, such as S -> ( G ) : 1."))
    if problems:
        raise InputError(problems)
    grammar = _with_parameters(tuple(rules), declared, name)
    _check(grammar)
    return grammar.with_orders_shared() if share_orders else grammar


def _rule(line: str, number: int) -> Rule:
    left, _, rest = line.partition("->")
    right, _, weight = rest.rpartition(":")
    symbols = tuple(re.findall(rf"{_NAME}|\S", right, re.ASCII))
    if not re.fullmatch(_NAME, left.strip(), re.ASCII) or not symbols or not weight.strip():
        raise InputError('Write a rule as "name -> symbols : weight". No part may be empty.')
    if odd := [s for s in symbols if not re.fullmatch(rf"{_NAME}|[().:]", s, re.ASCII)]:
        raise InputError(f"{listed(odd)} cannot stand in a rule. Use ( ) . : letters and names.")
    if len(symbols) > MAX_RIGHT:
        raise InputError(f"A rule has at most {MAX_RIGHT} symbols.")
    return Rule(left.strip(), symbols, parse_expression(weight), number)


def _declaration(line: str) -> tuple[Parameter, list[float]]:
    if len(line) < 2000 and _VECTOR.fullmatch(line):
        names = tuple(re.findall(_NAME, line, re.ASCII))
        vector = Parameter("_".join(names), "vector", len(names), "Weight", cell_meanings=names)
        return vector, [1 / len(names)] * len(names)
    if len(line) < 200 and (match := _DECLARATION.fullmatch(line)):
        start, low, high = float(match[2]), float(match[3] or 0), float(match[4] or 1)
        if not (low <= start <= high and low < high and abs(start) < inf):
            raise InputError(f"The start of {match[1]} must lie from {low:g} to {high:g}.")
        return Parameter(match[1], "real", 1, "", low, high), [start]
    raise InputError(
        'This is not a rule ("G -> . ( G ) : c"), a parameter ("c = 0.3 in [0, 1]") or a '
        'distribution ("p0 + p1 + p2 = 1").'
    )


def _with_parameters(
    rules: tuple[Rule, ...], declared: list[tuple[int, Parameter, list[float]]], name: str
) -> Grammar:
    used = dict.fromkeys(word for rule in rules for word in rule.weight.names)
    parameters, start = [], []
    cells: dict[str, int] = {}
    for number, parameter, values in declared:
        for word in parameter.cell_meanings or (parameter.name,):
            if word in cells or word not in used:
                fault = "is declared twice" if word in cells else "is in no rule"
                raise InputError([Problem(f"{quoted(word)} {fault}. Remove it.", f"Line {number}")])
            cells[word] = len(cells)
        parameters.append(parameter)
        start += values
    for word in used:
        if word not in cells:
            cells[word] = len(cells)
            parameters.append(Parameter(word, "real", 1))
            start.append(0.5)
    if len(cells) > MAX_PARAMETERS:
        raise InputError(
            f"The grammar has {len(cells):,} parameters; the limit is {MAX_PARAMETERS}."
        )
    return Grammar(rules, Space.of(parameters), cells, np.array(start, dtype=float), name)


def _check(grammar: Grammar) -> None:
    defined, seen, problems = grammar.nonterminals, set(), []
    reached, finishing = {grammar.rules[0].left}, set[str]()
    while True:
        before = len(reached) + len(finishing)
        for rule in grammar.rules:
            inner = {symbol for symbol in rule.right if symbol in defined}
            reached |= inner if rule.left in reached else set()
            finishing |= {rule.left} if inner <= finishing else set()
        if len(reached) + len(finishing) == before:
            break
    for rule in grammar.rules:
        if undefined := [s for s in rule.right if len(s) > 1 and s not in defined]:
            problems.append(rule.problem(f"{listed(undefined)} has no rule. Add one, or a space."))
        if (rule.left, rule.right) in seen:
            problems.append(rule.problem("This rule is there twice. Add the weights in one."))
        seen.add((rule.left, rule.right))
    for left, (first, *_) in defined.items():
        if left not in reached:
            problems.append(first.problem(f"No rule leads to {left}. Use it or remove it."))
        if left not in finishing:
            problems.append(first.problem(f"{left} can never finish. Give it a rule that ends."))
    rng = np.random.default_rng(0)
    problems = problems or list(grammar.weight_problems(grammar.start, "at the starting values"))
    for _ in range(10):
        point = grammar.space.random(rng)
        problems = problems or list(
            grammar.weight_problems(point, "at some values within the bounds")
        )
    if problems:
        raise InputError(problems)
    grammar.unit_order()
