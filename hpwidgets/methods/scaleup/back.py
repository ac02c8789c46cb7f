"""Estimating the known groups as if they were hidden, to see how far the answers can be trusted."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from hpwidgets.core.arrays import Bools, Floats
from hpwidgets.core.errors import InputError, listed
from hpwidgets.core.estimate import paragraphs
from hpwidgets.core.rounding import figure
from hpwidgets.methods.scaleup.read import ScaleUpSurvey, checked_survey

if TYPE_CHECKING:
    import pandas as pd

FEWEST_KEPT = 3
TOO_FAR = 2


def ratio_terms(survey: ScaleUpSurvey, reported: Floats, degrees: Floats) -> tuple[Floats, Floats]:
    """By row and cluster, the weighted reports and degrees of those who have both."""
    used = ~np.isnan(reported + degrees)
    return survey.design.totals(np.where(used, reported, 0)), survey.design.totals(
        np.where(used, degrees, 0)
    )


def _ratios(survey: ScaleUpSurvey, kept: Bools, factors: Floats) -> Floats:
    """By replicate, each group's estimate over its size, with degrees from the others kept."""
    others = kept & ~np.eye(len(kept), dtype=bool)
    degrees = (
        np.tile(survey.degrees, (len(kept), 1)) if survey.relations else survey.degrees_from(others)
    )
    reported, known = ratio_terms(survey, survey.known, degrees)
    return np.asarray(
        survey.total * (factors @ reported.T) / np.maximum(factors @ known.T, 1e-300) / survey.sizes
    )


def trimmed(survey: ScaleUpSurvey, factors: Floats) -> Bools:
    """By replicate, the groups that are left once the worst have been dropped one by one."""
    kept = np.ones((len(factors), len(survey.groups)), dtype=bool)
    active = np.arange(len(factors))
    for _ in range(len(survey.groups) - FEWEST_KEPT):
        errors = np.zeros((len(active), len(survey.groups)))
        choices, which = np.unique(kept[active], axis=0, return_inverse=True)
        for number, choice in enumerate(choices):
            ratios = _ratios(survey, choice, factors[active[which == number]])
            errors[which == number] = np.abs(np.log(ratios.clip(1e-300))) * choice
        far = errors.max(1) > np.log(TOO_FAR)
        kept[active[far], errors[far].argmax(1)] = False
        if not (active := active[far]).size:
            break
    return kept


@dataclass(frozen=True, eq=False, repr=False)
class BackEstimates:
    """Of the groups that were kept. `dropped` are those that trimming took out."""

    groups: tuple[str, ...]
    sizes: Floats
    estimates: Floats
    dropped: tuple[str, ...]

    @cached_property
    def ratios(self) -> Floats:
        return self.estimates / self.sizes

    @property
    def mean_absolute_error(self) -> float:
        return float(np.abs(self.estimates - self.sizes).mean())

    @property
    def root_mean_squared_error(self) -> float:
        return float(np.sqrt(((self.estimates - self.sizes) ** 2).mean()))

    @property
    def mean_relative_error(self) -> float:
        return float(np.abs(self.ratios - 1).mean())

    @property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        columns = {"size": self.sizes, "estimate": self.estimates, "ratio": self.ratios}
        return pd.DataFrame(columns, pd.Index(self.groups, name="group"))

    @property
    def statement(self) -> str:
        far = [
            name
            for name, ratio in zip(self.groups, self.ratios, strict=True)
            if not 1 / TOO_FAR <= ratio <= TOO_FAR
        ]
        words = [
            f"Estimated as if hidden, the {len(self.groups)} known groups are off by "
            f"{self.mean_relative_error:.0%} on average. Expect no better for the hidden one."
        ]
        if far:
            words.append(f"These are off by over a factor of {TOO_FAR}: {listed(far)}.")
        if self.dropped:
            words.append(
                f"Trimming dropped {listed(self.dropped, 20)}, so the check flatters the rest."
            )
        return " ".join(words)

    def __repr__(self) -> str:
        return f"{self.statement}\n{self.table.round(2)}"

    def _repr_html_(self) -> str:
        return paragraphs(self.statement) + self.table.to_html(
            float_format=figure, classes="tex2jax_ignore"
        )


def back_estimate(survey: ScaleUpSurvey, *, trim: bool = False) -> BackEstimates:
    """Each known group's size, from network sizes that leave that group out.

    `trim` drops the worst group while it is off by over a factor of 2, and keeps at least three.
    """
    if len(checked_survey(survey).groups) < 2 - bool(survey.relations):
        raise InputError("The check needs at least two known groups.")
    whole = np.ones((1, len(survey.design.stratum)))
    kept = trimmed(survey, whole)[0] if trim else np.ones(len(survey.groups), dtype=bool)
    estimates, names = _ratios(survey, kept, whole)[0] * survey.sizes, np.array(survey.groups)
    return BackEstimates(
        tuple(names[kept].tolist()),
        survey.sizes[kept],
        estimates[kept],
        tuple(names[~kept].tolist()),
    )
