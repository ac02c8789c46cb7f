"""What a reader of a consensus must be told."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtr

from hpwidgets.core.errors import listed
from hpwidgets.core.estimate import Estimate
from hpwidgets.core.intervals import treatment
from hpwidgets.core.rounding import figure
from hpwidgets.core.scales import Z_95
from hpwidgets.methods.triangulation.model import Model
from hpwidgets.methods.triangulation.prior import Prior, ScaledPrior
from hpwidgets.methods.triangulation.quadrature import Posterior

if TYPE_CHECKING:
    from hpwidgets.methods.triangulation.consensus import Consensus

CONFLICT_P = 0.05
MUCH_CUT_OFF = 0.1
MUCH_UNACCOUNTED = 0.3
"""The level at which the Triangulator's manual advises a second look at the scores."""


def cautions(result: "Consensus") -> Iterator[str]:
    posterior, model, unaccounted = result.posterior, result.model, result.unaccounted_variation
    yield from _own_priors(model, result.estimates)
    yield from _prior_conflict(model)
    yield from _lopsided_range(result.prior, model)
    yield from _two_modes(posterior)
    yield from _bounds(model)
    if unaccounted is not None and unaccounted > MUCH_UNACCOUNTED and not model.field_calibrated:
        yield (
            f"The estimates disagree more than their intervals and scores explain: "
            f"{unaccounted:.0%} of their variation is unaccounted for. Look again at how each "
            "study was done, but do not tune scores to make them agree."
        )
    if not model.spread and not model.field_calibrated:
        cause = "Only one estimate is used" if len(model.used) == 1 else "All estimates are equal"
        yield (
            f"{cause}, so nothing shows how far methods disagree. The published model then "
            "allows for no bias beyond the scores (tau = 0)."
        )
    field = result.field_calibrated
    if field and field.upper / field.lower < 0.8 * result.upper / result.lower:
        yield (
            "The field-calibrated interval is the narrower one here, since it assumes the usual "
            "disagreement between methods and these few estimates leave room for more. Plan on "
            "the wider one."
        )
    yield from _rows(model, result.estimates)


def _show(model: Model, transformed: float) -> str:
    return figure(model.scale.inverse(transformed), 2, percent=model.scale.name == "logit")


def _own_priors(model: Model, estimates: Sequence[Estimate]) -> Iterator[str]:
    bayesian = {index: estimates[index] for index in model.used if estimates[index].prior_median}
    names = listed(estimate.name for estimate in bayesian.values())
    if holding := [bayesian[index].name for index in model.holders if index in bayesian]:
        yield (
            f"The same prior is already inside {listed(holding)}, and must not count twice. So "
            "it counts there alone: the consensus takes only its bounds."
        )
    elif bayesian and not model.prior.flat:
        yield (
            f"{names} has a prior of its own. If that and this prior rest on the same knowledge, "
            "it counts twice: give both the same median, and it will count once."
        )
    if len(bayesian) > 1:
        yield (
            f"{names} each have a prior inside. If they come from one survey, its data and the "
            "prior count twice: keep one, and score the others 0."
        )


def _prior_conflict(model: Model) -> Iterator[str]:
    """A prior predictive check of the estimates' weighted mean, with tau from them alone."""
    prior = model.prior
    if prior.flat:
        return
    data = Posterior(replace(model, given_prior=ScaledPrior())).mixture
    z = (data.parts.mean - prior.mean) / np.hypot(data.parts.sd, prior.sd)
    below = float(data.weights @ ndtr(z))
    p = 2 * min(below, 1 - below)
    if p < CONFLICT_P:
        chance = "under 0.1%" if p < 0.001 else figure(p, 2, percent=True)
        yield (
            f"The prior and the estimates disagree. The estimates alone give about "
            f"{_show(model, data.quantiles(0.5)[0])} and the prior {_show(model, prior.mean)}; "
            f"the chance of so wide a gap is {chance}. Check that both describe the same "
            "population, area and period."
        )


def _lopsided_range(prior: Prior, model: Model) -> Iterator[str]:
    if prior.plausible and not model.prior.flat:
        mean, reach = model.prior.mean, Z_95 * model.prior.sd
        if abs(model.scale.forward(prior.plausible[0]) - (mean - reach)) > 0.15 * reach:
            yield (
                "The prior's median is off the centre of its plausible range. The range that is "
                f"really used has the same width: {_show(model, mean - reach)} to "
                f"{_show(model, mean + reach)}."
            )


def _two_modes(posterior: Posterior) -> Iterator[str]:
    modes = posterior.mixture.modes()
    if len(modes) > 1:
        peaks = " and ".join(
            f"{share:.0%} of the probability around {_show(posterior.model, peak)}"
            for peak, share in modes
        )
        yield f"The result has two peaks: {peaks}. One figure does not sum it up; report both."


def _bounds(model: Model) -> Iterator[str]:
    prior = model.prior
    if (prior.low, prior.high) == (-inf, inf):
        return
    uncut = Posterior(replace(model, given_prior=ScaledPrior(prior.mean, prior.sd))).mixture
    for side, bound in (("lower", prior.low), ("upper", prior.high)):
        if abs(bound) < inf:
            below = float(uncut.cdf(bound)[0])
            share = below if side == "lower" else 1 - below
            if share > MUCH_CUT_OFF:
                yield (
                    f"The {side} bound cuts off {share:.0%} of what the result would be without "
                    "bounds. Keep it only if a value beyond it is impossible."
                )


def _rows(model: Model, estimates: Sequence[Estimate]) -> Iterator[str]:
    used = [estimates[index] for index in model.used]
    if model.scale.name == "log" and all(estimate.estimate < 1 for estimate in used):
        yield (
            "Every estimate is below 1, yet they are treated as population sizes. If they are "
            'proportions, choose that kind of quantity (scale "logit").'
        )
    if all(estimate.confidence <= 10 for estimate in used):
        yield "No score is above 10. Scores run from 0 to 100, so eight out of ten is written 80."
    same: dict[tuple[float | None, ...], list[str]] = defaultdict(list)
    for estimate in used:
        same[estimate.estimate, estimate.lower, estimate.upper, estimate.se].append(estimate.name)
    if repeated := [name for names in same.values() if len(names) > 1 for name in names]:
        yield f"Rows with the same figures each count in full: {listed(repeated)}. Remove repeats."
    if links := model.used_links:
        between = links.correlation[np.nonzero(np.triu(links.correlation, 1))]
        sizes = " to ".join(
            dict.fromkeys(f"{size:z.2g}" for size in (between.min(), between.max()))
        )
        names = listed(used[member].name for member in links.members)
        yield f"Errors are taken as correlated ({sizes}) among {names}."
    handled: dict[str, list[str]] = defaultdict(list)
    for estimate in estimates:
        if how := treatment(estimate, model.scale):
            handled[how].append(estimate.name)
    for how, rows in handled.items():
        yield f"{how.capitalize()}: {listed(rows)}."
