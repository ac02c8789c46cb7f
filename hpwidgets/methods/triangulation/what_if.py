"""How the consensus depends on each estimate, each score, the prior and the tau multiplier."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from hpwidgets.core.errors import check_whole
from hpwidgets.core.estimate import MAX_ESTIMATES, paragraphs
from hpwidgets.core.rounding import with_interval
from hpwidgets.core.scales import ScaleName
from hpwidgets.methods.triangulation.consensus import Consensus, checked_consensus
from hpwidgets.methods.triangulation.model import Model
from hpwidgets.methods.triangulation.prior import ScaledPrior
from hpwidgets.methods.triangulation.quadrature import Posterior

if TYPE_CHECKING:
    import pandas as pd

MULTIPLIERS = (0.01, 0.1, 1.0)
# The consensus jumps between 0 and 1, where the estimate starts to count in the spread.
SCORES = (0, 1, 10, 20, 30, 40, 55, 70, 85, 100)


@dataclass(frozen=True)
class Scenario:
    """The consensus with one thing changed. `index` is the estimate concerned, if any."""

    label: str
    estimate: float
    lower: float
    upper: float
    index: int | None = None
    weight: float | None = None
    score: float | None = None


@dataclass(frozen=True)
class Scenarios:
    """Alternatives to a consensus. `omitted` counts the estimates that `limit` left unexamined."""

    rows: tuple[Scenario, ...]
    consensus: Consensus
    omitted: int = 0

    @property
    def scale(self) -> ScaleName:
        return self.consensus.scale

    @property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(self.rows, columns=list(Scenario.__annotations__))
        return frame.drop(columns="index").dropna(axis="columns", how="all")

    def __str__(self) -> str:
        return "\n".join(
            f"{row.label}{'' if row.score is None else f' at {row.score:g}'}: "
            + with_interval(row.estimate, row.lower, row.upper, percent=self.scale == "logit")
            for row in self.rows
        )

    def _repr_html_(self) -> str:
        return paragraphs(*str(self).splitlines())


class ScoreCurves(Scenarios):
    """`Scenarios` in which each score in turn runs from 0 to 100."""


def _scenario(label: str, model: Model) -> Scenario:
    return Scenario(label, *Posterior(model).distribution.quantile([0.5, 0.025, 0.975]).tolist())


def _examined(consensus: Consensus, candidates: list[int], limit: int | None) -> list[int]:
    """The `limit` estimates that pull hardest, by weight times distance, in their own order."""
    if limit is not None:
        check_whole(limit, "The limit", 0, MAX_ESTIMATES)
    model = consensus.model
    distance = np.abs(model.y - model.scale.forward(consensus.estimate)) + model.sigma
    pull = np.abs(consensus.posterior.shares) * distance
    return sorted(sorted(candidates, key=lambda index: -pull[index])[:limit])


def influence(consensus: Consensus, limit: int | None = None) -> Scenarios:
    """Each estimate's weight and the consensus without it; and the same for the prior.

    "Without the prior" is flat and has no bounds. `limit` keeps the most influential estimates.
    """
    model, weights = checked_consensus(consensus).model, consensus.weights
    candidates = model.used.tolist() if len(model.used) > 1 else []
    examined = _examined(consensus, candidates, limit)
    rows = [
        replace(
            _scenario(f"Without {consensus.estimates[index].name}", model.rescored(index, 0)),
            index=index,
            weight=weights[index],
        )
        for index in examined
    ]
    if model.prior != ScaledPrior():
        without = _scenario("Without the prior", replace(model, given_prior=ScaledPrior()))
        rows.append(replace(without, weight=0.0 if model.prior.flat else 1 - sum(weights)))
    return Scenarios(tuple(rows), consensus, len(candidates) - len(examined))


def score_sensitivity(consensus: Consensus, limit: int | None = None) -> ScoreCurves:
    """The consensus as each score runs over its whole range, the others staying as they are."""
    model = checked_consensus(consensus).model
    candidates = np.flatnonzero(model.sigma > 0).tolist()
    examined = _examined(consensus, candidates, limit)
    rows = []
    for index in examined:
        estimate = consensus.estimates[index]
        for score in sorted({*SCORES, estimate.confidence}):
            if score == estimate.confidence:
                row = Scenario(estimate.name, consensus.estimate, consensus.lower, consensus.upper)
            elif score or model.used.tolist() != [index]:
                row = _scenario(estimate.name, model.rescored(index, score))
            else:
                continue
            rows.append(replace(row, index=index, score=score))
    return ScoreCurves(tuple(rows), consensus, len(candidates) - len(examined))


def tau_sensitivity(consensus: Consensus) -> Scenarios:
    """The consensus at tau multipliers 0.01, 0.1 and 1, and field-calibrated if it is a size."""
    model = replace(checked_consensus(consensus).model, field_calibrated=False)
    rows = [
        _scenario(f"Tau multiplier {multiplier:g}", replace(model, tau_multiplier=multiplier))
        for multiplier in sorted({*MULTIPLIERS, model.tau_multiplier})
    ]
    if consensus.scale == "log":
        rows.append(_scenario("Field-calibrated", replace(model, field_calibrated=True)))
    return Scenarios(tuple(rows), consensus)
