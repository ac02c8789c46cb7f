"""Simulated capture studies: for practice, and to plan how large the lists must be."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log
from typing import TYPE_CHECKING

import numpy as np
from scipy.optimize import fsolve
from scipy.special import logit, ndtri

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, check_between, check_whole
from hpwidgets.core.estimate import paragraphs
from hpwidgets.core.replicates import (
    DEFAULT_SEED,
    Progress,
    check_replicates,
    checked_seed,
    in_batches,
)
from hpwidgets.methods.capture.captures import MAX_LISTS, MAX_PEOPLE, Captures, histories
from hpwidgets.methods.capture.model import Model, Terms
from hpwidgets.methods.capture.normal import history_chances
from hpwidgets.methods.capture.size import log_limits

if TYPE_CHECKING:
    import pandas as pd

LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


@dataclass(frozen=True, eq=False, repr=False)
class Power:
    """By replicate. One with no estimate is infinite, and counts as a miss."""

    population_size: int
    model: str
    estimates: Floats
    covered: Floats
    seed: int

    @property
    def errors(self) -> dict[float, float]:
        """For each share of studies, the relative error that they stay within."""
        errors = np.abs(self.estimates / self.population_size - 1)
        return dict(
            zip(LEVELS, np.quantile(errors, LEVELS, method="inverted_cdf").tolist(), strict=True)
        )

    @property
    def bias(self) -> float:
        return float(
            np.quantile(self.estimates, 0.5, method="inverted_cdf") / self.population_size - 1
        )

    @property
    def coverage(self) -> float:
        return float(self.covered.mean())

    @property
    def failed(self) -> float:
        return float(np.isinf(self.estimates).mean())

    @property
    def table(self) -> "pd.Series[float]":
        import pandas as pd

        return pd.Series(self.errors, name="error").rename_axis("share of studies")

    @property
    def statement(self) -> str:
        none = f"{self.failed:.0%} have no estimate"
        if self.errors[0.9] == np.inf:
            return f"The lists are too small for {self.model}: of simulated studies, {none}."
        return (
            f"With {self.model}, nine studies in ten come within {self.errors[0.9]:.0%} of the "
            f"true {self.population_size:,}. The typical estimate is off by {self.bias:z.0%}, the "
            f"95% interval holds the truth in {self.coverage:.0%}, and {none}."
        )

    def __repr__(self) -> str:
        return self.statement

    def _repr_html_(self) -> str:
        return paragraphs(self.statement)


def _chances(
    population_size: int, list_sizes: Sequence[float], variation: float, odds_ratio: float
) -> Floats:
    """Of every history, such that each list has its size on average."""
    check_whole(population_size, "The population size", 10, MAX_PEOPLE)
    if np.ndim(list_sizes) != 1 or not 2 <= len(list_sizes) <= MAX_LISTS:
        raise InputError(f"Give the sizes of 2 to {MAX_LISTS} lists.")
    for size in list_sizes:
        check_between(size, "Each list's size", 1, int(0.99 * population_size))
    check_between(variation, "The variation between people", 1, 20)
    check_between(odds_ratio, "The odds ratio", 0.05, 20)
    member, wanted = histories(len(list_sizes)), logit(np.array(list_sizes) / population_size)
    sigma = np.array([log(variation) / ndtri(0.9)])

    def chances(log_odds: Floats) -> Floats:
        by_history = member @ log_odds + log(odds_ratio) * member[:, 0] * member[:, 1]
        return np.asarray(history_chances(by_history[None], member.sum(1), sigma)[0].sum(1))

    return chances(
        fsolve(
            lambda log_odds: logit(chances(log_odds) @ member) - wanted, wanted, full_output=True
        )[0]
    )


def simulate_captures(
    population_size: int,
    list_sizes: Sequence[float],
    *,
    variation: float = 1,
    odds_ratio: float = 1,
    seed: int = DEFAULT_SEED,
) -> Captures:
    """Lists of about these sizes. `variation` and `odds_ratio` are as in `capture_power`."""
    chances = _chances(population_size, list_sizes, variation, odds_ratio)
    counts = (
        np.random.default_rng(checked_seed(seed))
        .multinomial(population_size, chances)
        .astype(float)
    )
    counts[0] = 0
    return Captures(tuple(f"list {n + 1}" for n in range(len(list_sizes))), counts)


def capture_power(
    population_size: int,
    list_sizes: Sequence[float],
    *,
    variation: float = 1,
    odds_ratio: float = 1,
    model: Terms = "Mt",
    heterogeneity: str | None = None,
    replicates: int = 1000,
    seed: int = DEFAULT_SEED,
    progress: Progress | None = None,
) -> Power:
    """How close studies with lists of these sizes come, under the `model` of `loglinear`.

    `variation` is the odds of being listed at the 90th percentile of people over those at the
    median. `odds_ratio` makes the first two lists depend on each other.
    """
    check_replicates(replicates, seed)
    chances = _chances(population_size, list_sizes, variation, odds_ratio)
    fitted = Model.of([str(n + 1) for n in range(len(list_sizes))], model, heterogeneity)

    def work(rng: np.random.Generator, count: int) -> Floats:
        seen = rng.multinomial(population_size, chances, count)[:, 1:].astype(float)
        fits = fitted.fit(seen)
        lower, upper = log_limits(seen.sum(1), fits.unseen, fits.variance)
        size = np.nan_to_num(seen.sum(1) + fits.unseen, nan=np.inf)
        return np.column_stack([size, (lower <= population_size) & (population_size <= upper)])

    found = in_batches(work, replicates, 20 * len(chances), seed, progress)
    return Power(population_size, fitted.name, found[:, 0], found[:, 1], seed)
