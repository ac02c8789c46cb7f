"""`sspse` and its result."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, check_between, checked_probabilities
from hpwidgets.core.estimate import EVEN_LEVELS, SizeEstimate
from hpwidgets.core.recipes import recipe_of
from hpwidgets.core.rounding import counted, figure, with_interval
from hpwidgets.methods.rds.sample import Sample, sample_of
from hpwidgets.methods.rds.sspse import visibility as imputed
from hpwidgets.methods.rds.sspse.likelihood import Model, Reported
from hpwidgets.methods.rds.sspse.prior import LARGEST, SizePrior, size_prior
from hpwidgets.methods.rds.survey import Survey

if TYPE_CHECKING:
    import pandas as pd

FEWEST = 30
LARGEST_UNSCALED = 60
MOSTLY_PRIOR = 0.4
_FACTORS = (0.25, 0.5, 1, 2, 4)
_SIZES = 3000


@dataclass(frozen=True, eq=False, repr=False)
class Depletion:
    """What a survey says of the population's size, whatever the prior. Its sizes are in `unit`s."""

    sample: Sample
    model: Model
    unit: float
    cautions: tuple[str, ...]

    def curves(self, prior: SizePrior) -> tuple[Floats, Floats, Floats]:
        """The edges of narrow classes of size, and the prior's and posterior's mass in each."""
        count = prior.sampled
        edges = count + np.unique(np.geomspace(1, prior.largest + 2 - count, _SIZES).round()) - 1
        sizes = (edges[1:] + edges[:-1] - 1) / 2
        before = prior.log_density(sizes) + np.log(np.diff(edges))
        masses = np.array([before, before + self.model.log_marginal(sizes)])
        masses = np.exp(masses - masses.max(1, keepdims=True))
        return edges, masses[0] / masses[0].sum(), masses[1] / masses[1].sum()

    def quantile(self, prior: SizePrior, probability: ArrayLike) -> Floats:
        edges, _, posterior = self.curves(prior)
        return np.asarray(
            np.interp(np.asarray(probability), np.append(0, posterior.cumsum()), edges)
        )

    def estimate(
        self, median: float, q75: float | None = None, largest: float | None = None
    ) -> "SsPse":
        count = len(self.model.sizes)
        check_between(
            median, f"With {count:,} people surveyed, the prior's median", count + 5, LARGEST
        )
        prior = size_prior(count, median, q75, largest)
        found = self.quantile(prior, [0.5, 0.025, 0.975, *EVEN_LEVELS])
        size, lower, upper = found[:3].tolist()
        visibility = isinstance(self.model, imputed.Imputed)
        name = "SS-PSE" + ", imputed visibility" * visibility
        result = SsPse(
            self.sample.survey.named(name),
            size,
            lower,
            upper,
            prior_median=median,
            prior_q75=q75,
            prior=prior,
            depletion=self,
            draws=found[3:],
            recipe=recipe_of(
                "sspse",
                survey=self.sample.survey,
                prior_median=median,
                prior_q75=q75,
                visibility=visibility,
                largest=largest,
            ),
            # Not the multipliers' name for the survey: in simulation their errors are unrelated.
            shared_survey=f"{self.sample.label} order",
        )
        return replace(result, cautions=(result.verdict, *self.cautions))


@dataclass(frozen=True, kw_only=True, repr=False)
class SsPse(SizeEstimate):
    """The posterior median with its equal-tailed interval. Nothing exceeds `prior.largest`."""

    prior_q75: float | None
    prior: SizePrior
    depletion: Depletion = field(compare=False)

    @property
    def basis(self) -> str:
        prior = with_interval(*self.prior.quantile([0.5, 0.025, 0.975]).tolist())
        return f"The prior was {prior}, and allows no more than {self.prior.largest:,}."

    def quantile(self, probability: ArrayLike) -> Floats:
        return self.depletion.quantile(self.prior, checked_probabilities(probability))[()]

    def with_prior(
        self, median: float, q75: float | None = None, *, largest: float | None = None
    ) -> "SsPse":
        """The same survey under another prior, in a few milliseconds."""
        return self.depletion.estimate(median, q75, largest)

    def _scaled(self, factor: float) -> SizePrior:
        """The prior moved by `factor`, or as far towards the sample's size as it can go."""
        count = self.prior.sampled
        median, q75 = (
            size and float(np.clip(factor * size, count + factor * (size - count) / 2, None))
            for size in (self.prior_median, self.prior_q75)
        )
        median = max(median or 0, count + 5)
        try:
            return size_prior(count, median, q75, None)
        except InputError:  # So near the sample's size, no prior is as wide.
            return size_prior(count, median, None, None)

    @cached_property
    def scenarios(self) -> tuple[tuple[float, float, float, float], ...]:
        """For priors from a quarter to four times this one: its median, and the three figures."""
        priors = [self.prior if factor == 1 else self._scaled(factor) for factor in _FACTORS]
        rows = {
            round(float(p.quantile(0.5))): self.depletion.quantile(p, [0.5, 0.025, 0.975]).tolist()
            for p in priors
        }
        return tuple(
            (float(median), size, lower, upper) for median, (size, lower, upper) in rows.items()
        )

    @property
    def sensitivity(self) -> "pd.DataFrame":
        import pandas as pd

        columns = ["prior_median", "estimate", "lower", "upper"]
        return pd.DataFrame(self.scenarios, columns=columns).set_index("prior_median")

    @cached_property
    def prior_share(self) -> float:
        """How far the estimate follows a doubled prior, on the log scale: 0 not at all, 1 fully."""
        doubled = self._scaled(2)
        moved = np.log(self.depletion.quantile(doubled, 0.5) / self.estimate)
        return float(
            np.clip(
                moved / max(np.log(doubled.quantile(0.5) / self.prior.quantile(0.5)), 1e-9), 0, 1
            )
        )

    @property
    def verdict(self) -> str:
        rise = f"doubling the prior's median raises the estimate by {2**self.prior_share - 1:.0%}"
        if self.prior_share >= MOSTLY_PRIOR:
            return (
                f"The data add little to the prior: {rise}. They say that there are at least about "
                f"{figure(self.lower, 2)} people, and little else."
            )
        return (
            f"The data weigh more than the prior: {rise}. That holds only if network sizes fell "
            "because the well-connected were used up, and not for another reason."
        )

    @property
    def visibility(self) -> "pd.Series[float]":
        """Each person's imputed visibility, by id. `survey.with_degrees` weights by it."""
        model, sample = self.depletion.model, self.depletion.sample
        if not isinstance(model, imputed.Imputed):
            raise InputError("Only sspse(..., visibility=True) imputes visibility.")
        values = np.full(len(sample), np.nan)
        values[sample.kept] = model.visibility(self.estimate)
        return sample.series("visibility", values)


def depletion_of(survey: Survey, *, visibility: bool = False) -> Depletion:
    sample = sample_of(survey).with_degrees("median", raised=True)
    degree = sample.degree[sample.kept]
    if len(degree) < FEWEST:
        raise InputError(f"SS-PSE needs at least {FEWEST} people, and there are {len(degree)}.")
    cautions = [sample.order_caution, *sample.cautions]
    # The model's tails are thin, and a few wild answers would decide its fit.
    unit, cap = 1.0, LARGEST_UNSCALED
    if visibility:
        unit, cap = float(degree.mean()) / imputed.MEAN_REPORT, imputed.TOP
    elif degree.max() > cap:
        ceiling = max(np.quantile(degree, 0.95), min(3 * np.median(degree), cap))
        unit = max(1.0, float(ceiling) / cap)
        cap = round(ceiling / unit)
    if over := int(((degree / unit).round() > cap).sum()):
        cautions.append(f"{counted(over, 'network size')} above {cap * unit:,.0f} counted as that.")
    if unit > 1 and not visibility:
        cautions.append(f"Network sizes were divided by {unit:.3g}, and rounded.")
    sizes = (degree / unit).round().clip(1, cap).astype(np.intp)
    if np.bincount(sizes).max() > 0.9 * len(sizes):
        raise InputError(
            "Nearly everyone has the same network size, so their order says nothing of the "
            "population's size. Check the column, or use another method."
        )
    mean = float(np.average(sizes, weights=1 / sizes))
    sd = float(np.average((sizes - mean) ** 2, weights=1 / sizes)) ** 0.5
    model = (
        imputed.Imputed(sizes, imputed.TOP, mean, sd)
        if visibility
        else Reported(sizes, 2 * int(sizes.max()), mean, sd)
    )
    if not np.isfinite(model.fits[1]).all():
        raise InputError("The model cannot be fitted to these network sizes. Check them for codes.")
    return Depletion(sample, model, unit, tuple(filter(None, cautions)))


def sspse(
    survey: Survey,
    prior_median: float,
    prior_q75: float | None = None,
    *,
    visibility: bool = False,
    largest: float | None = None,
) -> SsPse:
    """Successive-sampling population size estimation (Handcock, Gile and Mar 2014), by quadrature.

    If network sizes fall as a survey goes on, the population is being used up. The prior is set
    by its median and, if you wish, its 75th percentile and the `largest` possible size. With
    `visibility`, network sizes are taken as noisy reports of how easily people are recruited.
    """
    return depletion_of(survey, visibility=visibility).estimate(prior_median, prior_q75, largest)
