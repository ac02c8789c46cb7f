"""`triangulate` and its result."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError
from hpwidgets.core.estimate import Estimate, paragraphs
from hpwidgets.core.rounding import with_interval
from hpwidgets.core.scales import ScaleName
from hpwidgets.methods.triangulation.cautions import cautions
from hpwidgets.methods.triangulation.distribution import Distribution
from hpwidgets.methods.triangulation.model import (
    SHARED_CORRELATION,
    TAU_MULTIPLIER,
    Model,
    build_model,
    checked_list,
    checked_prior,
)
from hpwidgets.methods.triangulation.prior import Prior
from hpwidgets.methods.triangulation.quadrature import Posterior

PUBLISHED_CONDITION = "If the scores capture each study's bias"
FIELD_CONDITION = "If methods disagree as they usually do"


@dataclass(frozen=True, kw_only=True)
class Consensus:
    """The posterior median with its equal-tailed 95% interval, and all that led to it."""

    estimate: float
    lower: float
    upper: float
    estimates: tuple[Estimate, ...] = field(repr=False)
    prior: Prior = field(repr=False)
    posterior: Posterior = field(repr=False, compare=False)

    @property
    def model(self) -> Model:
        return self.posterior.model

    @property
    def scale(self) -> ScaleName:
        return self.model.scale.name

    @property
    def tau_multiplier(self) -> float:
        return self.model.tau_multiplier

    @property
    def distribution(self) -> Distribution:
        return self.posterior.distribution

    @overload
    def quantile(self, probability: float) -> float: ...
    @overload
    def quantile(self, probability: Floats | list[float] | tuple[float, ...]) -> Floats: ...
    def quantile(self, probability: Any) -> Any:
        """The value that the quantity lies below with this probability; or several."""
        return self.distribution.quantile(probability)

    def probability_below(self, value: float) -> float:
        return self.distribution.probability_below(value)

    @property
    def mean(self) -> float | None:
        """None where it does not exist, as for a size with a flat prior and no upper bound."""
        return self.distribution.mean

    @property
    def sd(self) -> float | None:
        """None where it does not exist."""
        return self.distribution.sd

    @property
    def weights(self) -> tuple[float, ...]:
        """Each estimate's share in the consensus. The prior has what is left of 1."""
        return tuple(self.posterior.shares.tolist())

    @cached_property
    def _r_squared(self) -> tuple[float, float] | tuple[None, None]:
        return self.posterior.r_squared() or (None, None)

    @property
    def r_squared(self) -> float | None:
        """R² by the paper's definition, not cut at 0; None for one estimate, or equal ones."""
        return self._r_squared[0]

    @property
    def r_squared_app(self) -> float | None:
        """R² by the formula in the Triangulator's app, for comparison with its screens."""
        return self._r_squared[1]

    @property
    def unaccounted_variation(self) -> float | None:
        """The share, 0 to 1, of the estimates' disagreement that errors and scores leave over."""
        return None if self.r_squared is None else max(0.0, self.r_squared)

    @cached_property
    def field_calibrated(self) -> "Consensus | None":
        """For a size, the same if methods disagree as they do in real studies; else None."""
        if self.scale != "log" or self.model.field_calibrated:
            return None
        return _solve(replace(self.model, field_calibrated=True), self.estimates, self.prior)

    @cached_property
    def unscaled(self) -> "Consensus":
        """The same with every score at 100. An estimate that was left out stays out."""
        model = replace(self.model, trust=np.sign(self.model.trust))
        estimates = tuple(e.scored(100) if e.confidence else e for e in self.estimates)
        return _solve(model, estimates, self.prior)

    @cached_property
    def cautions(self) -> tuple[str, ...]:
        """Conflicts between the inputs, and rows that were not taken as they stood."""
        return tuple(cautions(self))

    @property
    def rounded(self) -> str:
        """The figure to quote, such as "1,200 (95% interval 720 to 1,700)"."""
        return with_interval(self.estimate, self.lower, self.upper, percent=self.scale == "logit")

    @property
    def statements(self) -> tuple[tuple[str, str], ...]:
        """Each condition with its rounded figure: two for a size, otherwise one."""
        condition = FIELD_CONDITION if self.model.field_calibrated else PUBLISHED_CONDITION
        other = self.field_calibrated
        return ((condition, self.rounded), *(other.statements if other else ()))

    def __str__(self) -> str:
        return "\n".join(f"{condition}: about {figure}." for condition, figure in self.statements)

    def _repr_html_(self) -> str:
        return paragraphs(*str(self).splitlines(), *self.cautions)


def checked_consensus(result: object) -> Consensus:
    if not isinstance(result, Consensus):
        raise InputError("Give the result of triangulate, not the estimates themselves.")
    return result


def _solve(model: Model, estimates: tuple[Estimate, ...], prior: Prior) -> Consensus:
    posterior = Posterior(model)
    estimate, lower, upper = posterior.distribution.quantile([0.5, 0.025, 0.975]).tolist()
    return Consensus(
        estimate=estimate,
        lower=lower,
        upper=upper,
        estimates=estimates,
        prior=prior,
        posterior=posterior,
    )


def triangulate(
    estimates: Iterable[Estimate],
    prior: Prior | None = None,
    scale: str = "log",
    tau_multiplier: float = TAU_MULTIPLIER,
    *,
    correlation: ArrayLike | None = None,
) -> Consensus:
    """Combine estimates of one quantity, as in Fellows, Corcoran and McIntyre (2024).

    `scale` is "log" for sizes, "logit" for proportions, or "none" for rates and means.
    `tau_multiplier` says how much bias is expected beyond what the scores allow for: the paper
    uses 0.1 and its app 0.01. `correlation` is that of the estimates' errors: a full matrix, or
    one number (0.5 unless given) for estimates that name the same `shared_survey`. Multipliers
    from one survey bring their own. A prior that an SS-PSE already holds is counted once.

    >>> estimates = [Estimate("A", 2000, 1000, 3000, 90), Estimate("B", 2500, 1500, 3500, 70)]
    >>> triangulate(estimates, Prior(median=3000, q75=4000)).rounded
    '2,400 (95% interval 1,600 to 3,500)'
    """
    items = checked_list(estimates)
    prior = checked_prior(prior)
    if np.isscalar(correlation) and correlation and not any(e.shared_survey for e in items):
        raise InputError(
            "One correlation applies to estimates that name a shared_survey. None does."
        )
    correlation = SHARED_CORRELATION if correlation is None else correlation
    return _solve(build_model(items, prior, scale, tau_multiplier, correlation), items, prior)
