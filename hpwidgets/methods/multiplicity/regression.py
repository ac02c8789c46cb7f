"""The regression of Tuahiru, Alhassan and Abdul-Rahaman (2017), with its inference."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc, ndtr, stdtr

from hpwidgets.core.arrays import Floats
from hpwidgets.core.effective import effective_count
from hpwidgets.core.errors import InputError, check_choice, listed, quoted
from hpwidgets.core.estimate import paragraphs
from hpwidgets.core.recipes import Made, recorded
from hpwidgets.core.rounding import counted, figure
from hpwidgets.core.scales import Z_95
from hpwidgets.core.table import Source, plain_words
from hpwidgets.methods.multiplicity.roles import read_part
from hpwidgets.methods.multiplicity.sample import MultiplicitySample, checked_sample
from hpwidgets.methods.multiplicity.terms import Covariate, as_names, model_matrix, term_names
from hpwidgets.methods.multiplicity.total import t_quantile

INFERENCE = {
    "robust": "HC3 standard errors, widened for the few units that carry each term",
    "hc3": "HC3 standard errors, with all the degrees of freedom",
    "design": "design-based, for the line through this frame's units",
    "classical": "classical, assuming equal variance as Tuahiru and others (2017) do",
}
FEWEST_REPORTING = 30
UNITS_PER_TERM = 10


@dataclass(frozen=True)
class JointTest:
    terms: tuple[str, ...]
    statistic: float
    df: float
    p: float

    def __repr__(self) -> str:
        df = f"{len(self.terms)} and {round(self.df, 1):g} df"
        return f"{listed(self.terms)}: F = {figure(self.statistic)} on {df}, P = {self.p:.2g}."


@dataclass(frozen=True, eq=False, repr=False)
class MultiplicityRegression(Made):
    """The line of each unit's w on its covariates `x`. `model` is statsmodels' own result.

    `influence[term, unit]` is how far a coefficient moves for each 1 of a unit's w.
    """

    sample: MultiplicitySample
    of: str
    covariates: tuple[Covariate, ...]
    inference: str
    x: Floats
    w: Floats
    model: Any
    influence: Floats

    @property
    def terms(self) -> list[str]:
        return term_names(self.covariates)

    @property
    def b(self) -> Floats:
        return np.asarray(self.model.params)

    @cached_property
    def fitted(self) -> Floats:
        return self.x @ self.b

    @cached_property
    def residuals(self) -> Floats:
        return self.w - self.fitted

    @cached_property
    def leverage(self) -> Floats:
        return np.asarray(np.einsum("jp,pj->j", self.x, self.influence))

    @cached_property
    def left_out_residuals(self) -> Floats:
        """Each unit's distance from the line that the others give."""
        return self.residuals / (1 - self.leverage)

    @property
    def s2_w(self) -> float:
        """The residual variance of one unit's w, averaged over the frame."""
        weight = self.sample.design.weight
        return float(self.residuals**2 @ weight / weight.mean() / self.model.df_resid)

    @property
    def s2(self) -> float | None:
        """The paper's s², for one unit's (M / n) w. It is not the variance of the total."""
        design = self.sample.design
        return float(design.weight[0] ** 2 * self.s2_w) if design.equal_weights else None

    @property
    def r_squared(self) -> float:
        return float(self.model.rsquared)

    @property
    def design_df(self) -> int:
        return self.sample.design.df - len(self.terms) + 1

    @cached_property
    def _spread(self) -> Floats:
        """Each unit's part (columns) in each coefficient's error (rows)."""
        design = self.sample.design
        if self.inference == "classical":
            return np.asarray(self.influence * self.s2_w**0.5)
        if self.inference == "design":
            scores = self.influence * self.residuals / design.weight
            return np.array([design.deviations(row) for row in scores])
        return self.influence * self.left_out_residuals

    @property
    def covariance(self) -> Floats:
        return self._spread @ self._spread.T

    def _df(self, contrast: Floats) -> float:
        full = self.design_df if self.inference == "design" else self.model.df_resid
        if self.inference != "robust":
            return float(full)
        by_position = (contrast @ self.influence) ** 2 / (1 - self.leverage)
        by_outcome = (contrast @ self._spread) ** 2
        return float(min(full, effective_count(by_position), effective_count(by_outcome)))

    def _unseen(self, contrast: Floats) -> tuple[float, float]:
        """How far down and up one more unit could move it: the largest, where it counts most."""
        design = self.sample.design
        unsampled = design.unsampled_share[design.stratum] > 0
        pull = contrast @ self.influence / (1 - self.leverage) * unsampled
        largest = (self.residuals * unsampled).max(initial=0)
        return -largest * pull.min(initial=0), largest * pull.max(initial=0)

    def _table(self, contrasts: Floats) -> pd.DataFrame:
        estimate = contrasts @ self.b
        se = np.sqrt(np.einsum("ip,pq,iq->i", contrasts, self.covariance, contrasts).clip(0))
        distinct, position = np.unique(contrasts, axis=0, return_inverse=True)
        df = np.array([self._df(contrast) for contrast in distinct])[position]
        down = up = se * [t_quantile(own) for own in df]
        with np.errstate(divide="ignore", invalid="ignore"):
            t = estimate / se
            p = 2 * stdtr(df, -np.abs(t))
            if self.inference == "robust":
                wide = np.hypot(se, np.array([*map(self._unseen, distinct)])[position].T)
                down, up = np.maximum(down, Z_95 * wide)
                p = np.maximum(p, 2 * ndtr(-np.abs(estimate) / np.where(estimate > 0, *wide)))
        limits = {"lower": estimate - down, "upper": estimate + up}
        tests = {"t": t, "df": df, "p": p}
        return pd.DataFrame({"estimate": estimate, "se": se} | limits | tests)

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """By term: estimate, se, lower, upper, t, df and p."""
        return self._table(np.eye(len(self.terms))).set_axis(pd.Index(self.terms, name="term"))

    def test(self, covariates: str | Iterable[str] | None = None) -> JointTest:
        """Whether these covariates, by default all, could together have no effect."""
        known = {plain_words(covariate.name): covariate for covariate in self.covariates}
        names = list(known) if covariates is None else as_names(covariates)
        if not names or not all(plain_words(name) in known for name in names):
            raise InputError(f"Test one or more of {listed(c.name for c in self.covariates)}.")
        terms = list(dict.fromkeys(t for name in names for t in known[plain_words(name)].terms))
        rows, table = [self.terms.index(term) for term in terms], self.coefficients.loc[terms]
        se, t = table["se"].to_numpy(), table["t"].to_numpy()
        correlation = self.covariance[np.ix_(rows, rows)] / np.outer(se, se).clip(1e-300)
        statistic, df = float(t @ np.linalg.pinv(correlation) @ t) / len(rows), table["df"].min()
        p = table["p"].iloc[0] if len(rows) == 1 else fdtrc(len(rows), df, statistic)
        return JointTest(tuple(terms), statistic, df, float(p))

    def predict(self, units: "Source | Mapping[str, Any]") -> pd.DataFrame:
        """The mean w of units with these covariates, with its interval. It can be below 0."""
        if isinstance(units, Mapping):
            try:
                values = np.broadcast_arrays(*map(np.atleast_1d, units.values()))
                units = pd.DataFrame(dict(zip(units, values, strict=True)))
            except ValueError:
                raise InputError("Give each covariate one value, or equally many.") from None
        sheet = read_part(units, "units", ("unit",), {c.name: c.name for c in self.covariates})
        return self._table(model_matrix(self.covariates, sheet)).drop(columns=["t", "df", "p"])

    @property
    def sparse(self) -> bool:
        """Whether the data are too few for the intervals to be trusted."""
        return bool(
            np.count_nonzero(self.w) < FEWEST_REPORTING
            or len(self.w) < UNITS_PER_TERM * len(self.terms)
        )

    @property
    def cautions(self) -> tuple[str, ...]:
        said = []
        if self.sparse:
            said.append(
                "The data are too sparse, so the intervals may miss more often than they say. "
                f"They need {UNITS_PER_TERM} units for each term and {FEWEST_REPORTING} that "
                f"report anybody (here {len(self.w):,} and {np.count_nonzero(self.w):,})."
            )
        if narrow := list(self.coefficients.index[self.coefficients["df"] < 3]):
            said.append(f"The interval of {listed(narrow)} is wide, since few units carry it.")
        if self.inference != "robust":
            said.append(
                f"These intervals are {INFERENCE[self.inference]}. For skewed counts they are too "
                "narrow, and their P values too small."
            )
        if negative := int((self.fitted < -1e-9 * np.abs(self.w).max()).sum()):
            said.append(
                f"The line is below 0 for {counted(negative, 'unit')}. It is not clipped, which "
                "would bias the total."
            )
        said += self.sample.reports.cautions(self.of) if self.sample.reports else []
        return (*said, *map(str, self.sample.problems))

    @property
    def summary(self) -> str:
        paper = (
            ""
            if self.s2 is None
            else f" and {figure(self.s2)} on that of (M / n) w, as Tuahiru and others give it"
        )
        return f"R² = {self.r_squared:.2f}. s² = {figure(self.s2_w)} on the scale of w{paper}."

    def __repr__(self) -> str:
        table = self.coefficients.to_string(float_format="{:.4g}".format)
        return "\n".join([table, self.summary, *self.cautions])

    def _repr_html_(self) -> str:
        table = self.coefficients.to_html(float_format="{:.4g}".format, classes="tex2jax_ignore")
        return table + paragraphs(self.summary, *self.cautions)


@recorded
def multiplicity_regression(
    sample: MultiplicitySample,
    covariates: str | Iterable[str],
    of: str | None = None,
    *,
    categories: str | Iterable[str] = (),
    inference: str = "robust",
) -> MultiplicityRegression:
    """Regress each unit's w, its sum of 1 / multiplicity, on columns of the units table.

    Columns of text are categories, as are those of numeric codes named in `categories`.
    `inference` is "robust", "hc3", "design", or "classical", which is the paper's model.
    """
    from statsmodels.regression.linear_model import WLS

    check_choice(inference, INFERENCE, "kind of inference")
    units, design = checked_sample(sample).units, sample.design
    if units is None:
        raise InputError("A regression needs the table of units, with their covariates. Add it.")
    coded = {units.table.position(name) for name in as_names(categories)}
    chosen = tuple(
        Covariate.in_sheet(units, name, categorical=units.table.position(name) in coded)
        for name in as_names(covariates)
    )
    x, w, terms = model_matrix(chosen, units), sample.w(sample.resolved(of)), term_names(chosen)
    if design.df < len(terms) and (len(w) <= len(terms) or inference == "design"):
        raise InputError(
            f"{len(w):,} units are too few for {len(terms)} terms. Use fewer covariates."
        )
    if np.ptp(w) == 0:
        raise InputError("Every unit has the same w, so there is nothing for a line to explain.")
    if inference == "classical" and not design.equal_weights:
        raise InputError("Classical intervals need equal weights. Use the robust ones.")
    if inference == "design" and design.lonely_strata:
        raise InputError(f"The stratum {listed(design.lonely_strata)} has one unit. Merge it.")

    r: Any = np.linalg.qr(x * np.sqrt(design.weight)[:, None], mode="r")
    if (repeats := np.abs(r.diagonal()) <= 1e-9 * np.linalg.norm(r, axis=0)).any():
        raise InputError(
            f"{quoted(terms[int(repeats.argmax())])} is constant, or follows from the covariates "
            "before it. Leave it out."
        )
    model = WLS(w, x, design.weight, hasconst=True).fit(method="qr")
    influence = (inverse := np.linalg.inv(r)) @ (inverse.T @ x.T) * design.weight
    fit = MultiplicityRegression(
        sample, sample.resolved(of), chosen, inference, x, w, model, influence
    )
    message = "A coefficient rests on this unit alone. Check its covariates, or leave one out."
    units.refuse(fit.leverage > 1 - 1e-9, message)
    return fit
