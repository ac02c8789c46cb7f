"""A model's named parameters, laid out in one vector, with the constraints on them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, nan
from typing import Any, Literal, Self

import numpy as np

from hpwidgets.core.arrays import Bools, Floats, Ints
from hpwidgets.core.errors import InputError, listed, quoted
from hpwidgets.methods.grammars import kernels

Value = float | tuple[float, ...] | None
"""A parameter's value; None if the data say nothing of it."""


@dataclass(frozen=True)
class Parameter:
    """A `probability` takes two cells, 1 - p and p. A `vector` takes `size`, which sum to 1."""

    name: str
    kind: Literal["probability", "vector", "real"]
    size: int
    meaning: str = ""
    low: float = 0
    high: float = 1
    cell_meanings: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Space:
    """`held` is NaN where a cell is free. A cell that is tied to another has that `source`."""

    parameters: tuple[Parameter, ...]
    held: Floats
    source: Ints
    constraints: tuple[str, ...] = ()

    @classmethod
    def of(cls, parameters: Iterable[Parameter]) -> Self:
        listed_once = tuple(parameters)
        size = sum(parameter.size for parameter in listed_once)
        return cls(listed_once, np.full(size, nan), np.arange(size))

    @cached_property
    def cells(self) -> dict[str, range]:
        ends = np.cumsum([parameter.size for parameter in self.parameters]).tolist()
        return {
            p.name: range(end - p.size, end) for p, end in zip(self.parameters, ends, strict=True)
        }

    @cached_property
    def block(self) -> Ints:
        """Each cell's parameter, by position."""
        sizes = np.array([parameter.size for parameter in self.parameters], dtype=np.intp)
        return np.repeat(np.arange(len(sizes)), sizes)

    @cached_property
    def is_real(self) -> Bools:
        return np.array([p.kind == "real" for p in self.parameters], dtype=bool)[self.block]

    @cached_property
    def free(self) -> Bools:
        return np.asarray(np.isnan(self.held) & (self.source == np.arange(len(self.source))))

    @cached_property
    def rules(self) -> tuple[Ints, Bools, Floats]:
        """Each cell's block, the free probabilities, and the room that held cells leave a block."""
        taken = np.bincount(self.block, np.nan_to_num(self.held), len(self.parameters))
        return self.block, self.free & ~self.is_real, np.maximum(1.0 - taken, 0)

    @cached_property
    def bounds(self) -> Floats:
        return np.array([(p.low, p.high) for p in self.parameters]).reshape(-1, 2)[self.block]

    @property
    def df(self) -> int:
        block, probabilities, room = self.rules
        sizes = np.bincount(block[probabilities], minlength=len(room))[room > 0]
        return int((self.free & self.is_real).sum() + np.maximum(sizes - 1, 0).sum())

    def holding(self, cell: int, value: float) -> Self:
        held = self.held.copy()
        held[cell] = value
        return replace(self, held=held)

    def feasible(self, x: Floats, *, jitter: float = 0) -> Floats:
        """The nearest point, in proportion, that meets the constraints; `jitter` off the ends."""
        low, high = self.bounds.T
        margin = jitter * np.minimum(high - low, 1)
        start = np.where(self.is_real, np.clip(x, low + margin, high - margin), x)
        start = np.where(np.isnan(self.held), start, self.held)
        return np.asarray(kernels.rescale(x + (jitter or 1e-300), start, *self.rules)[self.source])

    def random(self, rng: np.random.Generator) -> Floats:
        """Probabilities from flat Dirichlet distributions; reals from a range near their bounds."""
        low, high = self.bounds.T
        start = np.where(low > -inf, low, np.minimum(high, 2) - 4)
        reals = rng.uniform(start, np.where(high < inf, high, start + 4))
        return self.feasible(np.where(self.is_real, reals, rng.exponential(size=len(low))))

    def shown(self) -> Iterator[tuple[Parameter, list[int]]]:
        """Each parameter with the cells that users see: of a probability, only p."""
        for parameter in self.parameters:
            cells = list(self.cells[parameter.name])
            yield parameter, cells[1:] if parameter.kind == "probability" else cells

    def named(self, x: Floats) -> dict[str, Value]:
        values: dict[str, Value] = {}
        for parameter, cells in self.shown():
            numbers = tuple(x[cells].tolist())
            whole = numbers if parameter.kind == "vector" else numbers[0]
            values[parameter.name] = None if np.isnan(numbers).any() else whole
        return values

    def vector(self, values: Mapping[str, Any]) -> Floats:
        """From a value for every parameter."""
        if missing := [name for name in self.cells if name not in values]:
            raise InputError(f"The model also needs {listed(missing, 20)}.")
        return self.constrained(values, ()).feasible(np.ones(len(self.held)))

    def constrained(self, fixed: Mapping[str, Any], tied: Iterable[Sequence[str]]) -> Self:
        held, source = self.held.copy(), self.source.copy()
        words = [f"{name} = {value}" for name, value in fixed.items()]
        for group in tied:
            if isinstance(group, str) or len(group) < 2:
                raise InputError('Tie parameters in groups, as in [("switch_1", "switch_2")].')
            first, *others = (self._tied_cells(name) for name in group)
            words.append(" = ".join(group))
            for other in others:
                kinds = {(p.kind, p.size) for p in map(self._owner, (first[0], other[0]))}
                if len(kinds) > 1 or self.block[source[first[0]]] == self.block[source[other[0]]]:
                    raise InputError(f"{listed(group)} are of different kinds, or already tied.")
                mapping = np.arange(len(source))
                mapping[source[other]] = source[first]
                source = mapping[source]
        for name, value in fixed.items():
            cells, numbers = self._fixed_cells(name, value)
            before = held[source[cells]]
            if not (np.isnan(before) | np.isclose(before, numbers)).all():
                raise InputError(f"{quoted(name)} is held at two different values. Remove one.")
            held[source[cells]] = numbers
        for parameter in self.parameters:
            cells_held = held[self.cells[parameter.name]]
            total = np.nansum(cells_held)
            short = total < 1 - 1e-6 and not np.isnan(cells_held).any()
            if parameter.kind != "real" and (total > 1 + 1e-6 or short):
                raise InputError(f"The values of {quoted(parameter.name)} sum to {total:g}, not 1.")
        return replace(self, held=held, source=source, constraints=tuple(words))

    def _owner(self, cell: int) -> Parameter:
        return self.parameters[int(self.block[cell])]

    def _cells_of(self, name: str) -> list[int]:
        if name not in self.cells:
            raise InputError(f"There is no parameter {quoted(name)}. Use {listed(self.cells, 30)}.")
        return list(self.cells[name])

    def _tied_cells(self, name: str) -> list[int]:
        plain = re.sub(r"^\s*1\s*-", "", name).strip()
        cells = self._cells_of(plain)
        if plain != name.strip() and self._owner(cells[0]).kind != "probability":
            raise InputError(f"{quoted(name)}: only a single probability has a complement.")
        return cells if plain == name.strip() else cells[::-1]

    def _fixed_cells(self, name: str, value: Any) -> tuple[list[int], Floats]:
        one_cell = re.fullmatch(r"(\w+)\[(\d{1,6})\]", name)
        cells = self._cells_of(one_cell[1] if one_cell else name)
        parameter = self._owner(cells[0])
        if one_cell:
            cells = cells[int(one_cell[2]) :][: parameter.kind == "vector"]
        shape = (len(cells),) if parameter.kind == "vector" and not one_cell else ()
        try:
            numbers = np.asarray(value, dtype=float)
        except (TypeError, ValueError):
            numbers = np.array(nan)
        inside = np.isfinite(numbers) & (numbers >= parameter.low) & (numbers <= parameter.high)
        if not cells:
            raise InputError(f"{quoted(parameter.name)} has no cell {quoted(name)}.")
        if numbers.shape != shape or not inside.all():
            wanted = f"{shape[0]} numbers" if shape else "a number"
            raise InputError(
                f"{quoted(name)} takes {wanted} from {parameter.low:g} to {parameter.high:g}."
            )
        both = parameter.kind == "probability"
        return cells, np.array([1 - numbers, numbers]) if both else numbers.reshape(-1)
