"""What is said and shown of a multiplicity sample, in its app and its tables."""

from collections.abc import Callable
from functools import partial

from hpwidgets.charts import multiplicity as charts
from hpwidgets.charts.intervals import MOST_LINES
from hpwidgets.core.errors import InputError
from hpwidgets.methods.multiplicity.calibration import ratio_total, regression_total
from hpwidgets.methods.multiplicity.estimators import (
    multiplicity_ratio,
    multiplicity_total,
    stratum_shares,
)
from hpwidgets.methods.multiplicity.horvitz_thompson import horvitz_thompson
from hpwidgets.methods.multiplicity.regression import INFERENCE, MultiplicityRegression
from hpwidgets.methods.multiplicity.reports import PEOPLE
from hpwidgets.methods.multiplicity.residuals import residual_checks
from hpwidgets.methods.multiplicity.sample import MultiplicitySample
from hpwidgets.methods.multiplicity.total import Total, Totals
from hpwidgets.study.blocks import Block, Cautions
from hpwidgets.study.sheets import Line, Number, Sheet

ESTIMATORS = ("Multiplicity", "Horvitz-Thompson", "Regression", "Ratio")


def estimators(
    sample: MultiplicitySample, of: str, fit: MultiplicityRegression | None
) -> tuple[Totals, dict[str, InputError]]:
    """Every total that the tables allow, and why not for the others."""
    ways: dict[str, Callable[[], Total]] = {
        "Horvitz-Thompson": partial(horvitz_thompson, sample, of)
    }
    if fit:
        ways["Regression"] = partial(regression_total, fit)
        if len(fit.covariates) == 1 and not fit.covariates[0].levels:
            ways["Ratio"] = partial(ratio_total, fit.sample, fit.covariates[0].name, of)
    found, refused = {ESTIMATORS[0]: multiplicity_total(sample, of)}, {}
    for name, way in ways.items():
        try:
            found[name] = way()
        except InputError as error:
            refused[name] = error
    same = "These come from the same data. Report one, chosen before you saw them."
    return Totals(found, (same,) * (len(found) > 1), alternatives=True), refused


def reason(error: InputError) -> str:
    return " ".join(map(str, error.problems))


def _totals_sheet(title: str, label: str, totals: Totals) -> Sheet:
    noted = any(total.sparse for total in totals.values())
    rows: list[Line] = [
        [
            name,
            *(Number.of(v, percent=t.is_share) for v in (t.estimate, t.se, t.lower, t.upper)),
            *["too sparse" * t.sparse] * noted,
        ]
        for name, t in totals.items()
    ]
    return Sheet(title, (label, "Estimate", "SE", "95% from", "95% to", *["Note"] * noted), rows)


def totals_blocks(title: str, label: str, totals: Totals) -> list[Block]:
    return [_totals_sheet(title, label, totals), " ".join(totals.cautions), charts.totals(totals)]


def overview_blocks(
    sample: MultiplicitySample, of: str, totals: Totals, refused: dict[str, InputError]
) -> list[Block]:
    blocks = totals_blocks("Totals", "Estimator", totals)
    blocks += [f"{name}: not available. {reason(error)}" for name, error in refused.items()]
    if of != PEOPLE and sample.w(PEOPLE).any():
        ratio = multiplicity_ratio(sample, of)
        blocks.append(_totals_sheet("Among people", "Figure", Totals({ratio.name: ratio})))
    if 1 < len(sample.design.names) <= MOST_LINES:
        shares = stratum_shares(sample, of)
        blocks += [_totals_sheet("Strata", "Stratum", shares), Cautions(shares.cautions)]
    return blocks


def regression_blocks(fit: MultiplicityRegression) -> list[Block]:
    rows: list[Line] = [
        [term, *map(Number.of, numbers), Number.p_value(p)]
        for term, *numbers, p in fit.coefficients.itertuples()
    ]
    header = ("Term", "Estimate", "SE", "95% from", "95% to", "t", "df", "P")
    said = [
        "A unit's w is its reports, each counted as 1 / multiplicity. A coefficient is the change "
        f"in w for each 1 of its term. Intervals: {INFERENCE[fit.inference]}.",
        fit.summary,
        *[f"All together, {fit.test()!r}"] * (len(fit.terms) > 2),
    ]
    own = [caution for caution in fit.cautions if caution not in map(str, fit.sample.problems)]
    return [Sheet("Coefficients", header, rows), " ".join(said), Cautions(own), charts.line(fit)]


def residual_blocks(fit: MultiplicityRegression) -> list[Block]:
    return [*residual_checks(fit).statements, charts.residuals(fit)]
