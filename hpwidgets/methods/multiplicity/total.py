"""An estimated total or ratio, with an interval that holds for skewed counts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import exp, isnan

import numpy as np
import pandas as pd
from scipy.special import betaincinv, gammaincinv, stdtrit

from hpwidgets.core.arrays import Floats
from hpwidgets.core.effective import effective_count
from hpwidgets.core.errors import listed
from hpwidgets.core.estimate import SizeEstimate, paragraphs
from hpwidgets.core.rounding import counted, figure, with_interval
from hpwidgets.core.scales import Z_95
from hpwidgets.methods.multiplicity.design import Design

FEWEST_REPORTING = 10
OUTSIDE = "People who are tied to no unit of the frame are not counted."
Limits = tuple[float, float] | tuple[None, None]


@dataclass(frozen=True, kw_only=True, repr=False)
class Total(SizeEstimate):
    """An `Estimate`, so it can go straight into `triangulate`.

    `seen` is the number of distinct people reported, below which a head count cannot lie.
    `sparse` says that the data are too few for the interval to be trusted.
    """

    df: int = 0
    seen: int | None = None
    sparse: bool = False
    is_share: bool = False

    @property
    def wald(self) -> Limits:
        """The textbook interval, estimate ± t × se."""
        if self.se is None or self.lower is None or self.df < 1:
            return None, None
        reach = t_quantile(self.df) * self.se
        return self.estimate - reach, self.estimate + reach

    @property
    def log(self) -> Limits:
        """The textbook interval on the log scale."""
        if (upper := self.wald[1]) is None or self.estimate <= 0:
            return None, None
        factor = exp(min(upper / self.estimate - 1, 700))
        return self.estimate / factor, self.estimate * factor

    def __str__(self) -> str:
        if self.lower is None or self.upper is None:
            shown = f"{figure(self.estimate, percent=self.is_share)} (no interval)"
        elif self.lower == self.upper:
            shown = f"{figure(self.estimate, 4, percent=self.is_share)} (no sampling error)"
        else:
            shown = with_interval(self.estimate, self.lower, self.upper, percent=self.is_share)
        floor = (
            f" At least {counted(self.seen, 'person was', 'people were')} seen."
            if self.seen
            else ""
        )
        return f"{self.name}: {shown}.{floor}"


@dataclass(frozen=True, eq=False, repr=False)
class Totals(Mapping[str, Total]):
    """Several totals by name, with a `table` and `cautions` for all of them.

    They are parts of a whole, or `alternatives` to the first.
    """

    totals: Mapping[str, Total]
    cautions: tuple[str, ...] = ()
    alternatives: bool = False

    def __getitem__(self, name: str) -> Total:
        return self.totals[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.totals)

    def __len__(self) -> int:
        return len(self.totals)

    @property
    def table(self) -> pd.DataFrame:
        columns = ("estimate", "se", "lower", "upper", "sparse")
        rows = [[getattr(total, column) for column in columns] for total in self.values()]
        table = pd.DataFrame(rows, list(self), list(columns))
        return table.astype(dict.fromkeys(columns[:-1], float))

    @property
    def _shown(self) -> pd.DataFrame:
        return self.table.drop(columns=[] if self.table["sparse"].any() else "sparse")

    def __repr__(self) -> str:
        return "\n".join([self._shown.round(1).to_string(), *self.cautions])

    def _repr_html_(self) -> str:
        table = self._shown.to_html(float_format="{:,.1f}".format, classes="tex2jax_ignore")
        return table + paragraphs(*self.cautions)


def t_quantile(df: float) -> float:
    return float(stdtrit(df, 0.975))


def standard_errors(design: Design, values: Floats, df: int) -> tuple[float, float]:
    """As it is, and stretched for the few units that it may rest on."""
    squares = design.deviations(values) ** 2
    df_left = max(min(df, 2 * effective_count(squares)), 1)
    se = np.nan if design.lonely_strata else float(squares.sum()) ** 0.5
    return se, se * t_quantile(df_left) / Z_95


def gamma_limits(estimate: float, se: float, unseen: float) -> tuple[float, float]:
    """Fay and Feuer's interval, whose upper limit allows for one more unit like the largest."""

    def quantile(mean: float, variance: float, level: float) -> float:
        if variance <= (1e-9 * mean) ** 2:
            return mean
        return float(gammaincinv(mean**2 / variance, level)) * variance / mean

    upper = quantile(estimate + unseen, se**2 + unseen**2, 0.975)
    return quantile(estimate, se**2, 0.025), max(upper, estimate)


def share_limits(share: float, size: float) -> tuple[float, float]:
    """Korn and Graubard's: the exact binomial interval at an effective sample size."""
    hits = share * size
    lower = float(betaincinv(hits, size - hits + 1, 0.025)) if share > 0 else 0.0
    return lower, float(betaincinv(hits + 1, size - hits, 0.975)) if share < 1 else 1.0


def total_from(
    name: str,
    design: Design,
    estimate: float,
    terms: Floats,
    *,
    w: Floats,
    df: int,
    se: float | None = None,
    seen: int | None = None,
    cautions: tuple[str, ...] = (),
    share_of: Floats | None = None,
) -> Total:
    """The interval comes from the design variance of `terms`, as does `se` unless it is given.

    `w` shows which units report anybody. `share_of` is the denominator's w, for a proportion.
    """
    reporting, census = int(np.count_nonzero(w)), not design.unsampled_share.any()
    own_se, wide = standard_errors(design, terms, df)
    if se is not None and se > own_se > 0:
        wide *= se / own_se
    se = own_se if se is None else se
    limits: Limits = (None, None)
    said = []
    if isnan(own_se):
        where = f" of the stratum {listed(design.lonely_strata)}" * (len(design.names) > 1)
        remedy = " Merge it with a similar one." * (len(design.names) > 1)
        said.append(f"Only one unit{where} was sampled, which gives no interval.{remedy}")
    elif census:
        said.append("Every unit of the frame is in the sample. If not, correct the frame.")
        limits = (estimate, estimate)
    elif share_of is not None:
        size = estimate * (1 - estimate) / wide**2 if wide > 1e-12 else None
        limits = share_limits(estimate, size or effective_count(design.weight * share_of))
    elif not reporting:
        said.append(
            "Nobody was reported, so there is no interval. That does not show there is nobody."
        )
    elif (w < 0).any():
        limits = (estimate - Z_95 * wide, estimate + Z_95 * wide)
    elif estimate <= 0:
        said.append("The line gives a total of 0 or less, which cannot be. Use the plain total.")
    else:
        limits = gamma_limits(estimate, wide, design.largest_unseen(terms))
    sparse = bool(reporting < FEWEST_REPORTING and not census)
    if sparse and limits[0] is not None:
        said.append(
            f"The data are too sparse: only {counted(reporting, 'unit reports', 'units report')} "
            "anybody, so the interval may miss more often than it says. Sample more units, or "
            "widen the counting rule."
        )
    if seen and limits[0] is not None and limits[0] < seen - 1e-6:
        said.append(f"The true number is at least the {seen:,} who were seen.")
    return Total(
        name,
        estimate,
        *limits,
        se=None if limits[0] is None else se,
        df=df,
        seen=seen,
        sparse=sparse,
        is_share=share_of is not None,
        cautions=(*said, *cautions),
    )
