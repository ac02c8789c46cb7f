"""`fit_grammar` and its result."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import isnan
from typing import TYPE_CHECKING, Any

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, check_between, check_whole, listed
from hpwidgets.core.estimate import paragraphs
from hpwidgets.core.replicates import DEFAULT_SEED, Progress, checked_seed
from hpwidgets.core.rounding import counted
from hpwidgets.methods.grammars.builtin import MODELS, BuiltIn
from hpwidgets.methods.grammars.family import Family
from hpwidgets.methods.grammars.forest import Forest
from hpwidgets.methods.grammars.grammar import Grammar
from hpwidgets.methods.grammars.model import (
    Decoding,
    RecruitmentModel,
    check_possible,
    checked_forest,
    family_of,
)
from hpwidgets.methods.grammars.profile import HigherPeak, Profile, default_cut_off
from hpwidgets.methods.grammars.search import SAME_PEAK, Method, Peak, Surface, distinct, search
from hpwidgets.methods.grammars.space import Value

if TYPE_CHECKING:
    import pandas as pd

MAX_STARTS = 100_000
SEPARATED = 15.0
"""Log odds beyond this are on their way to infinity."""
Pair = tuple[float, float]


@dataclass(frozen=True)
class Cell:
    """One number of a model, as a table shows it. NaN is not estimable, or not yet computed."""

    parameter: str
    meaning: str
    estimate: float
    lower: float
    upper: float
    is_probability: bool


@dataclass(frozen=True, eq=False, repr=False)
class GrammarFit:
    """The best fit found. `heights` is the log-likelihood where each start ended, best first."""

    model: RecruitmentModel
    forest: Forest
    heights: tuple[float, ...]
    other_maxima: tuple[float, ...]
    seed: int
    surface: Surface
    random_starts: int
    method: Method

    @property
    def name(self) -> str:
        """The model's, with any constraints after it."""
        constraints = self.surface.space.constraints
        return (
            f"{self.model.name} with {', '.join(constraints)}" if constraints else self.model.name
        )

    @property
    def log_likelihood(self) -> float:
        return self.heights[0]

    @property
    def df(self) -> int:
        """The number of free parameters, counting those that lie on a boundary."""
        return self.surface.space.df

    @property
    def aic(self) -> float:
        return 2 * self.df - 2 * self.log_likelihood

    @property
    def parameters(self) -> dict[str, Value]:
        """A number, or a tuple for a distribution; None where the data say nothing."""
        return self.model.parameters

    @property
    def starts_at_best(self) -> int:
        return sum(height > self.log_likelihood - SAME_PEAK for height in self.heights)

    @property
    def separated(self) -> list[str]:
        """Coefficients whose estimates are infinite, because a pattern has no exception."""
        space = self.surface.space
        if not isinstance(self.model.family, BuiltIn):
            return []
        far = space.is_real & space.free[space.source] & (np.abs(self.model.x) > SEPARATED)
        return [space.parameters[block].name for block in space.block[far]]

    @property
    def cautions(self) -> tuple[str, ...]:
        said = [*self.forest.cautions, *self.model.family.cautions]
        if unknown := [name for name, value in self.parameters.items() if value is None]:
            said.append(f"The data say nothing of {listed(unknown)}. They still count in the AIC.")
        if self.separated:
            said.append(
                f"The estimates of {listed(self.separated)} are infinite, since a pattern in the "
                "data has no exception. The log-likelihood is their limit."
            )
        if self.starts_at_best < 3 < len(self.heights):
            said.append(
                f"Only {self.starts_at_best} of {len(self.heights)} starts reached this fit, so a "
                "better one may exist. Try more starts."
            )
        return tuple(said)

    def decode(self) -> Decoding:
        """The most probable hidden states, and each person's chance of each."""
        return self.model.decode(self.forest)

    def cells(self, limits: Mapping[int, Pair] | None = None) -> list[Cell]:
        rows = []
        for parameter, cells in self.surface.space.shown():
            for position, cell in enumerate(cells):
                name, meaning = parameter.name, parameter.meaning
                if parameter.kind == "vector":
                    name = f"{name}[{position}]"
                    meaning = f"{meaning} {parameter.cell_meanings[position]}"
                pair = (limits or {}).get(cell, (np.nan, np.nan))
                value = float(self.model.known[cell])
                rows.append(
                    Cell(name, meaning, value, *pair, (parameter.low, parameter.high) == (0, 1))
                )
        return rows

    def intervals(
        self,
        names: Iterable[str] | None = None,
        *,
        cut_off: float | None = None,
        progress: Progress | None = None,
    ) -> "Intervals":
        """95% profile-likelihood intervals, for every parameter or for those named.

        `cut_off` is for twice the fall in log-likelihood: 3.84, or more for some hidden states.
        """
        if cut_off is not None:
            check_between(cut_off, "The cut-off", 0.1, 30)
        space = self.surface.space
        wanted = (
            list(space.cells)
            if names is None
            else [names]
            if isinstance(names, str)
            else list(names)
        )
        if unknown := [name for name in wanted if name not in space.cells]:
            raise InputError(
                f"There is no parameter {listed(unknown)}. Use {listed(space.cells, 30)}."
            )
        cells = [(p.name, cell) for p, own in space.shown() if p.name in wanted for cell in own]
        best = Peak(self.log_likelihood, self.model.x)
        rng, limits = np.random.default_rng(self.seed), {}
        try:
            for done, (name, cell) in enumerate(cells):
                if progress:
                    progress(done, len(cells))
                if not isnan(self.model.known[cell]):
                    fall = cut_off or default_cut_off(self.model.name, name)
                    profile = Profile(self.surface, best, rng, fall)
                    limits[cell] = profile.interval(int(space.source[cell]))
        except HigherPeak as higher:
            peak = self.surface.polished(higher.args[0])
            better = replace(
                self,
                model=_fitted_model(self.surface, peak.x),
                heights=(peak.log_likelihood, *self.heights),
                other_maxima=(self.log_likelihood, *self.other_maxima),
            )
            return replace(
                better.intervals(wanted, cut_off=cut_off, progress=progress), improved=True
            )
        return Intervals(self, tuple(wanted), limits)

    def __repr__(self) -> str:
        found = f" {self.starts_at_best} of {len(self.heights)} starts reached it."
        size = counted(self.df, "parameter")
        summary = f"Log-likelihood {self.log_likelihood:,.3f} with {size}; AIC {self.aic:,.1f}."
        return "\n".join(
            [repr(self.model), summary + found * (len(self.heights) > 1), *self.cautions]
        )

    def _repr_html_(self) -> str:
        return paragraphs(*repr(self).splitlines())


@dataclass(frozen=True, eq=False, repr=False)
class Intervals(Mapping[str, Any]):
    """By parameter: (lower, upper), a tuple of those for a distribution, or None.

    If profiling came upon a better maximum, `fit` is that one and `improved` is true.
    """

    fit: GrammarFit
    names: tuple[str, ...]
    limits: Mapping[int, Pair]
    improved: bool = False

    def __getitem__(self, name: str) -> Pair | tuple[Pair, ...] | None:
        for parameter, cells in self.fit.surface.space.shown():
            if parameter.name == name and name in self.names:
                if not all(cell in self.limits for cell in cells):
                    return None
                pairs = tuple(self.limits[cell] for cell in cells)
                return pairs if parameter.kind == "vector" else pairs[0]
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def cells(self) -> list[Cell]:
        return [
            c for c in self.fit.cells(self.limits) if c.parameter.partition("[")[0] in self.names
        ]

    @property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.cells).drop(columns="is_probability").set_index("parameter")

    @property
    def cautions(self) -> tuple[str, ...]:
        said = []
        if self.improved:
            said.append("A better maximum turned up on the way. These are its estimates.")
        if self.fit.model.name == "M2x2H":
            said.append("These intervals are approximate: the profiles have several branches.")
        on_edge = any(cell.is_probability and cell.estimate in (0, 1) for cell in self.cells)
        if on_edge or len(self.fit.model.family.states) > 1:
            said.append(
                "The 95% level is approximate for an estimate of 0 or 1, and where hidden states "
                "differ little."
            )
        return tuple(said)

    def __repr__(self) -> str:
        return "\n".join([self.table.drop(columns="meaning").round(4).to_string(), *self.cautions])

    def _repr_html_(self) -> str:
        table = self.table.to_html(float_format="{:.3f}".format, classes="tex2jax_ignore")
        return table + paragraphs(*self.cautions)


def _fitted_model(surface: Surface, x: Floats) -> RecruitmentModel:
    ordered = surface.family.relabelled(x)
    return RecruitmentModel(
        surface.family, ordered, surface.family.unknown(ordered, surface.uses(ordered))
    )


def fit_family(
    family: Family,
    forest: Forest,
    random_starts: int,
    method: Method,
    seed: int,
    progress: Progress | None = None,
    given: Sequence[Floats] = (),
) -> GrammarFit:
    forest = family.data(forest)
    surface = Surface(family, family.circuit(forest), family.space)
    centre, rng = family.centre(), np.random.default_rng(seed)
    inside = family.space.feasible(centre, jitter=1e-3)
    check_possible(surface.circuit, family.weights(inside), forest)
    if not family.random_starts:
        exact = surface.at(surface.counted(inside)) if family.has_em else surface.ascend(inside)
        peaks = [exact if method == "em" else surface.polished(surface.climb(inside))]
    else:
        starts = [*given, *(family.space.random(rng) for _ in range(random_starts))]
        if random_starts or not given:
            # From equal states EM reaches the fit with none, so no result can be below that.
            even = surface.ascend(inside).x
            starts += [even, *family.chosen_starts(even), *_nested_starts(family, forest, seed)]
        peaks = search(surface, starts, method, progress)
    heights = tuple(peak.log_likelihood for peak in peaks)
    others = tuple(heights[position] for position in distinct(peaks)[1:])
    model = _fitted_model(surface, peaks[0].x)
    return GrammarFit(model, forest, heights, others, seed, surface, random_starts, method)


def _nested_starts(family: Family, forest: Forest, seed: int) -> Iterator[Floats]:
    if isinstance(family, BuiltIn):
        for name in family.design.contains:
            if MODELS[name].random_starts:
                inner = BuiltIn(name, family.coupons, family.levels)
                fit = fit_family(inner, forest, inner.random_starts, "em", seed)
                start = family.embedded(inner, fit.model.x)
                yield from (start, family.space.feasible(start, jitter=0.02))


def fit_grammar(
    forest: Forest,
    model: str | Grammar,
    *,
    fixed: Mapping[str, Any] | None = None,
    tied: Iterable[Sequence[str]] = (),
    starts: int | None = None,
    start: Mapping[str, Any] | None = None,
    method: Method = "em",
    seed: int = DEFAULT_SEED,
    progress: Progress | None = None,
) -> GrammarFit:
    """Fit one of the models of Poon and others (2009) by name, or a grammar that you wrote.

    `fixed` holds parameters, as in `{"switch_2": 0, "p_1[1]": 0}`. `tied` makes them equal, as
    in `[("switch_1", "switch_2")]` or `[("toB_A", "1 - toB_B")]`.

    A model with hidden states has several maxima, so it is fitted from `starts` random points
    (50, or 300 for M2x2H) and a few chosen ones. `start` adds one of your own; with `starts=0`
    it is the only one. `method` is "em", which ends with a direct step, or "direct".

    >>> from hpwidgets import parse_forest
    >>> fit_grammar(parse_forest("(.(..))", coupons=3), "M1").model
    M1: p = (0.667, 0.000, 0.333, 0.000)
    """
    if method not in ("em", "direct"):
        raise InputError('The method is "em" or "direct".')
    family = family_of(model, checked_forest(forest).coupons, forest.levels, fixed, tied)
    starts = family.random_starts if starts is None else starts
    check_whole(starts, "The number of starts", 0, MAX_STARTS)
    checked_seed(seed)
    given = [] if start is None else [family.space.feasible(family.space.vector(start))]
    return fit_family(family, forest, starts, method, seed, progress, given)
