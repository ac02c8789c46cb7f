"""Totals that use what is known of the whole frame: by regression (GREG), or by a ratio."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, listed, quoted
from hpwidgets.core.recipes import recorded
from hpwidgets.methods.multiplicity.estimators import labelled, standing_cautions
from hpwidgets.methods.multiplicity.regression import UNITS_PER_TERM, MultiplicityRegression
from hpwidgets.methods.multiplicity.sample import MultiplicitySample, checked_sample
from hpwidgets.methods.multiplicity.terms import IF_EMPTY, Covariate
from hpwidgets.methods.multiplicity.total import Total, Totals, gamma_limits, total_from

MAX_AREAS = 1000
SMALLEST_AREA = 5


def _totals_by_row(sample: MultiplicitySample, covariate: Covariate) -> Floats | None:
    """The total of each of its terms (columns), in each row of the frame table."""
    frame = sample.frame
    if frame.sheet is None or (column := frame.column(covariate.name)) is None:
        return None
    if not (covariate.levels or "size" in frame.sheet.roles):
        frame.sheet.answers(column, IF_EMPTY)
    columns = covariate.columns(frame.sheet)
    return columns * frame.units_by_row[:, None] if covariate.levels else columns


def _listed_totals(sample: MultiplicitySample, covariate: Covariate) -> list[float] | None:
    if (by_row := _totals_by_row(sample, covariate)) is not None:
        return list(by_row.sum(axis=0))
    design, units = sample.design, sample.units
    assert units is not None
    is_stratum = units.table.position(covariate.name) == units.roles.get("stratum")
    if is_stratum and design.frame_sizes is not None:
        return [design.frame_sizes[design.names.index(level)] for level in covariate.levels[1:]]
    return None


def terms_without_totals(fit: MultiplicityRegression) -> list[str]:
    """Those whose totals the frame table lacks, so that they must be typed."""
    untabled = (c for c in fit.covariates if fit.sample.frame.column(c.name) is None)
    return [term for c in untabled if _listed_totals(fit.sample, c) is None for term in c.terms]


def _frame_totals(sample: MultiplicitySample, covariate: Covariate) -> list[float]:
    typed = [total for t in covariate.terms if (total := sample.frame.typed_total(t)) is not None]
    typed, tabled = typed * (len(typed) == len(covariate.terms)), _listed_totals(sample, covariate)
    if typed and tabled and not np.allclose(typed, tabled):
        raise InputError(
            f"The frame total of {quoted(covariate.name)} is typed, and the frame table gives "
            "another. Correct or remove one of them."
        )
    sizes = sample.design.frame_sizes
    if covariate.levels and sizes is not None and sum(typed) > sizes.sum():
        raise InputError(
            f"The counts of {quoted(covariate.name)} sum to more than the frame. Correct them."
        )
    if known := typed or tabled:
        return known
    raise InputError(
        f"This needs the total of {listed(covariate.terms)} over the whole frame. Type it, or add "
        f"a column {quoted(covariate.name)} to the frame table.",
        python_hint="In Python, give read_multiplicity frame_totals= or frame=.",
    )


def _checked_fit(fit: object) -> MultiplicityRegression:
    if not isinstance(fit, MultiplicityRegression):
        raise InputError("Give a result of multiplicity_regression.")
    return fit


def _calibrated(
    fit: MultiplicityRegression, name: str, totals: Floats, inside: Floats
) -> tuple[Total, Floats]:
    """The line's total over some units of the frame, corrected by the residuals sampled there."""
    design = fit.sample.design
    g = inside + (totals - (design.weight * inside) @ fit.x) @ fit.influence / design.weight
    total = total_from(
        name,
        design,
        float(design.weight * g @ fit.w),
        g * fit.left_out_residuals,
        w=fit.w * inside,
        df=fit.design_df,
        se=design.se(g * fit.residuals),
        seen=fit.sample.seen(fit.of) if inside.all() else None,
    )
    return total, g


def _whole_frame(fit: MultiplicityRegression) -> Floats:
    sizes = fit.sample.design.frame_sizes
    if sizes is None:
        raise InputError("A regression total needs the size of the frame. Add it.")
    known = (total for c in fit.covariates for total in _frame_totals(fit.sample, c))
    return np.array([sizes.sum(), *known])


def calibration_weights(fit: MultiplicityRegression) -> Floats:
    """Each unit's g: the factor on its weight that makes the sample match the frame's totals."""
    return _calibrated(fit, "", _whole_frame(fit), np.ones(len(fit.w)))[1]


@recorded
def regression_total(fit: MultiplicityRegression) -> Total:
    """The generalised regression (GREG) estimate, from the frame's totals of the covariates."""
    totals = _whole_frame(_checked_fit(fit))
    total, g = _calibrated(fit, labelled("Regression total", fit.of), totals, np.ones(len(fit.w)))
    _check_frame_holds_sample(fit.sample, fit.terms, fit.x, totals)
    means, said = totals / totals[0], []
    outside = (means < fit.x.min(axis=0) - 1e-9) | (means > fit.x.max(axis=0) + 1e-9)
    if outside.any():
        said.append(
            f"The frame's mean of {listed(np.array(fit.terms)[outside])} lies outside the sampled "
            "values, so the line is extrapolated. Check the frame total."
        )
    if (g < 0).any():
        said.append("Some units get a negative weight: the sample is far from the frame's totals.")
    if few := len(fit.w) < UNITS_PER_TERM * len(fit.terms):
        said.append(f"The data are too sparse, with under {UNITS_PER_TERM} units for each term.")
    said.append("Covariates chosen after seeing the results make the interval too narrow.")
    cautions = (*total.cautions, *said, *standing_cautions(fit.sample, fit.of))
    return replace(total, cautions=cautions, sparse=total.sparse or few)


def _check_frame_holds_sample(
    sample: MultiplicitySample, terms: Sequence[str], x: Floats, totals: Floats
) -> None:
    short = (x.min(axis=0) >= 0) & (totals < x.sum(axis=0) * (1 - 1e-9))
    if short.any() and not sample.design.with_replacement:
        first = int(short.argmax())
        raise InputError(
            f"The frame total of {quoted(terms[first])} is {totals[first]:,.10g}, less than the "
            "sampled units hold alone. Give the sum over all units of the frame, not their mean."
        )


@recorded
def ratio_total(sample: MultiplicitySample, covariate: str, of: str | None = None) -> Total:
    """The people for each 1 of a covariate, times the frame's total of it."""
    of, design = checked_sample(sample).resolved(of), sample.design
    if sample.units is None:
        raise InputError("A ratio total needs the table of units, with the covariate. Add it.")
    size = Covariate.in_sheet(sample.units, covariate, categorical=False)
    x, w = size.columns(sample.units)[:, 0], sample.w(of)
    if size.levels or (x < 0).any() or np.count_nonzero(x) < 2:
        raise InputError(f"A ratio total needs a measure of size. {quoted(covariate)} is none.")
    known, expected = np.array(_frame_totals(sample, size)), design.weight @ x
    _check_frame_holds_sample(sample, size.terms, x[:, None], known)
    ratio = float(design.weight @ w / expected)
    terms = known / expected * (w - ratio * x)
    far = "The frame total is far from what the sample suggests. Check it."
    doubted = abs(known[0] - expected) > max(5 * design.se(x), expected / 2)
    return total_from(
        labelled("Ratio total", of),
        design,
        known[0] * ratio,
        terms / (1 - design.weight * x / expected),
        w=w,
        df=design.df,
        se=design.se(terms),
        seen=sample.seen(of),
        cautions=(*[far] * bool(doubted), *standing_cautions(sample, of)),
    )


def names_areas(sample: MultiplicitySample, name: str) -> bool:
    """Whether a column of the frame groups its units. Smaller areas would single units out."""
    frame, column = sample.frame, sample.frame.column(name)
    if frame.sheet is None or column is None:
        return False
    sizes = np.bincount(frame.sheet.categories(column).codes + 1, frame.units_by_row)[1:]
    return bool(0 < len(sizes) <= MAX_AREAS and np.median(sizes) >= SMALLEST_AREA)


def area_totals(fit: MultiplicityRegression, area: str) -> Totals:
    """The regression total of each area, which add up to the whole frame's.

    `area` is a column of both the units and the frame table.
    """
    sample, frame = _checked_fit(fit).sample, fit.sample.frame
    assert sample.units is not None
    by_row = [_totals_by_row(sample, covariate) for covariate in fit.covariates]
    known = [rows for rows in by_row if rows is not None]
    if frame.sheet is None or frame.column(area) is None or len(known) < len(by_row):
        needed = listed([area, *(covariate.name for covariate in fit.covariates)])
        raise InputError(f"Totals by area need a frame table with the columns {needed}.")
    areas = frame.sheet.filled_categories(frame.sheet.table.position(area))
    if not names_areas(sample, area):
        raise InputError(
            f"{quoted(area)} needs up to {MAX_AREAS:,} areas, most with {SMALLEST_AREA} or more "
            "units of the frame. Choose larger areas."
        )
    whole = regression_total(fit)
    own = sample.units.filled_categories(column := sample.units.table.position(area))
    sampled_in = own.coded_as(areas.names)
    message = f"This area is not in {frame.sheet.table.name}. Correct it, or add it there."
    sample.units.refuse(sampled_in < 0, message, column)
    rows = np.hstack([frame.units_by_row[:, None], *known])
    totals = np.column_stack([np.bincount(areas.codes, term) for term in rows.T])

    found, design = {}, sample.design
    for number in np.argsort(areas.names):
        name, inside = areas.names[number], (sampled_in == number).astype(float)
        if inside.any():
            terms = [f"{term} in {name}" for term in ("units", *fit.terms[1:])]
            _check_frame_holds_sample(sample, terms, fit.x[inside > 0], totals[number])
        total = _calibrated(fit, name, totals[number], inside)[0]
        if not (fit.w * inside).any():
            said = "No sampled unit here reports anybody, so the figure rests on the line alone."
            total = replace(total, cautions=(said,))
        unseen = (design.unsampled_share[design.stratum] * inside).any()
        if total.lower is None and whole.lower is not None and unseen:
            # Its own units set no scale, so the limit allows for one like the largest anywhere.
            upper = gamma_limits(max(total.estimate, 0), 0, design.largest_unseen(fit.w))[1]
            total = replace(total, lower=0.0, upper=upper)
        found[name] = total
    cautions = ["Someone tied to units in two areas is shared between them."]
    if sparse := [name for name, total in found.items() if total.sparse]:
        cautions.append(
            f"The data are too sparse to trust in {listed(sparse)}. An area where nobody was "
            "reported rests on the line, and one with no sampled unit has no interval."
        )
    if negative := [name for name, total in found.items() if total.estimate < 0]:
        cautions.append(f"The line falls below 0 in {listed(negative)}, so it says little there.")
    return Totals(found, (*cautions, *whole.cautions))
