"""Many log-linear models side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import softmax

from hpwidgets.core.arrays import Bools, Floats
from hpwidgets.core.errors import InputError, check_choice
from hpwidgets.core.estimate import paragraphs
from hpwidgets.core.replicates import Progress
from hpwidgets.core.rounding import counted, figure
from hpwidgets.methods.capture.captures import Captures, checked_captures
from hpwidgets.methods.capture.loglinear import criteria, fitted_size
from hpwidgets.methods.capture.model import HETEROGENEITY, Model, term_columns
from hpwidgets.methods.capture.poisson import Fits, fit_poisson
from hpwidgets.methods.capture.size import CaptureSize, by_stratum

if TYPE_CHECKING:
    import pandas as pd

MOST_IN_FULL = 5
AS_GOOD, PLAUSIBLE = 2, 6
WIDELY = 2
"""Plausible models disagree widely if one's estimate is this many times another's."""
_AT_ONCE = 200_000


@dataclass(frozen=True, eq=False, repr=False)
class Ranking:
    """Models best first, and those with no estimate last. `figures` has a column for each."""

    captures: Captures
    models: Sequence[Model]
    criterion: str
    figures: dict[str, Floats]
    boundary: Bools

    @cached_property
    def behind(self) -> Floats:
        """How far each is behind the best, or NaN if it has no estimate."""
        scores = self.figures[self.criterion]
        return np.asarray(scores - scores[0])

    @cached_property
    def best(self) -> CaptureSize:
        """Its interval ignores that it was chosen; that of `chosen_model` does not."""
        return by_stratum(partial(fitted_size, self.models[0], "profile"), self.captures)

    def spread(self, within: float = PLAUSIBLE) -> tuple[float, float]:
        """The least and greatest estimate of the models within this much of the best."""
        sizes = self.figures["estimate"][self.behind <= within]
        return float(sizes.min()), float(sizes.max())

    @property
    def disagrees(self) -> bool:
        least, most = self.spread()
        return most > WIDELY * least

    @property
    def statement(self) -> str:
        rivals = int((self.behind <= PLAUSIBLE).sum())
        lead = f"{self.models[0].name} is best by {self.criterion.upper()}"
        size = figure(self.figures["estimate"][0], 2)
        if rivals == 1:
            return f"{lead}, with {size}. No other model comes within {PLAUSIBLE} of it."
        least, most = (figure(end, 2) for end in self.spread())
        models = f"{rivals:,} models within {PLAUSIBLE} of the best give from {least} to {most}"
        if self.disagrees:
            return f"The data do not settle the size: the {models}. {lead}, but report the range."
        near = " to ".join(dict.fromkeys(figure(end, 2) for end in self.spread(AS_GOOD)))
        return f"{lead}, with {size}. The {models}, and those within {AS_GOOD} give {near}."

    def status(self, row: int) -> str:
        if np.isnan(size := self.figures["estimate"][row]):
            return "no estimate"
        return (
            "unstable"
            if self.figures["se"][row] > size
            else "boundary"
            if self.boundary[row]
            else "ok"
        )

    @property
    def weights(self) -> Floats:
        return np.asarray(softmax(-np.nan_to_num(self.behind, nan=np.inf) / 2))

    @cached_property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        extra = {
            "weight": self.weights,
            "status": [self.status(n) for n in range(len(self.models))],
        }
        return pd.DataFrame(
            self.figures | extra, pd.Index([m.name for m in self.models], name="model")
        )

    def __repr__(self) -> str:
        return f"{self.statement}\n{self.table.head(10).round(2)}"

    def _repr_html_(self) -> str:
        shown = self.table.head(12).to_html(
            float_format=figure, na_rep="–", classes="tex2jax_ignore"
        )
        return (
            paragraphs(self.statement)
            + shown
            + paragraphs(f"Of {counted(len(self.models), 'model')}.")
        )


@cache
def _hierarchical(lists: int) -> list[Model]:
    """Every model with all main effects, and without the term of all lists."""
    families = [frozenset([0, *(1 << j for j in range(lists))])]
    for term in sorted(range(2**lists - 1), key=int.bit_count)[lists + 1 :]:
        below = {term & ~(1 << j) for j in range(lists)} - {term}
        families += [family | {term} for family in families if below <= family]
    return sorted(
        (Model(lists, tuple(sorted(family))) for family in families), key=lambda m: len(m.terms)
    )


def _fit_all(models: Sequence[Model], seen: Floats, progress: Progress | None) -> list[Fits]:
    """Models of equal length, which must be adjacent, are fitted as one batch."""
    lengths = np.array([len(model.terms) for model in models])
    fits = []
    for run in np.split(np.arange(len(models)), np.flatnonzero(np.diff(lengths)) + 1):
        for batch in np.array_split(
            run, 1 + len(run) * len(seen) * lengths[run[0]] // _AT_ONCE if len(run) > 1 else 1
        ):
            if not batch.size:
                continue
            if progress:
                progress(batch[0], len(models))
            terms = np.array([models[row].terms for row in batch])
            fits.append(fit_poisson(term_columns(models[0].lists, terms)[:, 1:], seen[None]))
    return fits


def _ranked(
    captures: Captures, models: Sequence[Model], fits: Sequence[Fits], criterion: str
) -> Ranking:
    def joined(key: str) -> Floats:
        return np.concatenate([getattr(fit, key) for fit in fits])

    unseen = joined("unseen")
    deviance = joined("deviance").clip(0)
    parameters = joined("parameters")
    if np.isnan(unseen).all():
        raise InputError("The lists overlap too little for any model to have an estimate.")
    figures = {
        "estimate": len(captures) + unseen,
        "se": np.sqrt(joined("variance")),
        "deviance": deviance,
    }
    figures |= {"df": len(captures.seen) - parameters}
    figures |= criteria(captures.seen, deviance + 0 * unseen, parameters)
    order = np.argsort(figures[criterion].round(7), kind="stable")
    ordered = {key: values[order] for key, values in figures.items()}
    return Ranking(
        captures, [models[row] for row in order], criterion, ordered, joined("boundary")[order] > 0
    )


def _checked(captures: Captures, criterion: str, fewest: int) -> Captures:
    check_choice(criterion, ("bic", "aic"), "criterion")
    if checked_captures(captures, fewest).strata:
        raise InputError(
            "Models are compared for one stratum at a time. Choose one, or pool them.",
            python_hint='In Python, take captures.strata["its name"], or read with stratum="".',
        )
    return captures


def model_search(
    captures: Captures, criterion: str = "bic", *, progress: Progress | None = None
) -> Ranking:
    """Rank every hierarchical model by "bic" or "aic".

    With over five lists there are too many, so pairs of lists are added or dropped step by step.
    """
    lists, seen = len(_checked(captures, criterion, 2).lists), captures.seen
    if lists <= MOST_IN_FULL:
        return _ranked(
            captures,
            _hierarchical(lists),
            _fit_all(_hierarchical(lists), seen, progress),
            criterion,
        )
    pairs = [(1 << a) | (1 << b) for a, b in combinations(range(lists), 2)]
    best = Model(lists, (0, *(1 << j for j in range(lists))))
    models, fits = [best], _fit_all([best], seen, None)
    while True:
        near = (replace(best, terms=tuple(sorted({*best.terms} ^ {pair}))) for pair in pairs)
        new = sorted(
            (model for model in near if model not in models), key=lambda model: len(model.terms)
        )
        models, fits = models + new, fits + (_fit_all(new, seen, progress) if new else [])
        ranking = _ranked(captures, models, fits, criterion)
        if ranking.models[0] == best:
            return ranking
        best = ranking.models[0]


def heterogeneity_models(captures: Captures, criterion: str = "bic") -> Ranking:
    """Rank M0, Mt, and each with every kind of heterogeneity.

    With three lists, several of them fit alike and give very different sizes.
    """
    names = _checked(captures, criterion, 3).lists
    models = [
        Model.of(names, base, kind) for kind in (None, *HETEROGENEITY) for base in ("M0", "Mt")
    ]
    return _ranked(
        captures, models, [model.fit(captures.seen[None]) for model in models], criterion
    )
