"""The Horvitz-Thompson total, which counts each distinct person once."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from hpwidgets.core.arrays import Floats, Ints
from hpwidgets.core.errors import InputError, listed
from hpwidgets.core.recipes import recorded
from hpwidgets.core.sheet import Sheet
from hpwidgets.core.table import plain_words
from hpwidgets.methods.multiplicity.design import Design
from hpwidgets.methods.multiplicity.doubts import inconsistent
from hpwidgets.methods.multiplicity.estimators import labelled, standing_cautions
from hpwidgets.methods.multiplicity.reports import Reports
from hpwidgets.methods.multiplicity.sample import MultiplicitySample, checked_sample
from hpwidgets.methods.multiplicity.total import Total, total_from

MAX_MULTIPLICITY = 1_000_000
MAX_STRATA = 100
MAX_PAIRS = 20_000_000


@recorded
def horvitz_thompson(sample: MultiplicitySample, of: str | None = None) -> Total:
    """Each distinct person counts as 1 / their chance of being reported at all.

    The standard error is exact if the sample was read with `all_links`, or else a jackknife's.
    """
    of = checked_sample(sample).resolved(of)
    design, reports = sample.design, _usable_reports(sample)
    values, ties = reports.values(of), _ties_by_stratum(sample, reports)
    differing = inconsistent(reports.person, values)
    for column in ties.T:
        differing |= inconsistent(reports.person, column)
    message = "Horvitz-Thompson needs one multiplicity and value for each person. Make them agree."
    reports.sheet.refuse(differing, message)

    first = np.unique(reports.person, return_index=True)[1]
    missed = _log_missed(design, ties, design.sampled)
    estimate = float(values[first] @ (-1 / np.expm1(missed[first])))

    # Leaving a unit out changes a stratum's total only by the people whom it alone reported.
    own = design.stratum[reports.unit]
    alone = np.bincount(reports.person)[reports.person] == 1
    lost = np.zeros(len(design))
    for stratum in np.flatnonzero(design.sampled > 1):
        rows = alone & (own == stratum)
        fewer = design.sampled - (np.arange(len(design.names)) == stratum)
        chance = -np.expm1(_log_missed(design, ties[rows], fewer))
        lost += np.bincount(reports.unit[rows], values[rows] / chance, len(design))
    terms = lost * (1 - 1 / design.sampled)[design.stratum] / design.weight

    said, se = ["The standard error is a jackknife one."], None
    if sample.all_links is not None and len(first):
        variance = _exact_variance(sample, reports, first, values[first], ties[first])
        if variance is None or variance < 0:
            cause = "too many pairs of people share a unit" if variance is None else "it is below 0"
            said = [f"The exact variance is not available, as {cause}. {said[0]}"]
        else:
            said, se = [], variance**0.5
    total = total_from(
        labelled("Horvitz-Thompson total", of),
        design,
        estimate,
        terms,
        w=sample.w(of),
        df=design.df,
        se=se,
        seen=sample.seen(of),
    )
    return replace(total, cautions=(*total.cautions, *said, *standing_cautions(sample, of)))


def _usable_reports(sample: MultiplicitySample) -> Reports:
    design, reports = sample.design, sample.reports
    if reports is None or "person" not in reports.sheet.roles:
        raise InputError('Horvitz-Thompson needs reports with an id, in a column "person".')
    weighted = sample.units is not None and "weight" in sample.units.roles
    if weighted or design.with_replacement or len(design.names) > MAX_STRATA:
        raise InputError(
            "Horvitz-Thompson needs a simple random sample without replacement or weights, in up "
            f"to {MAX_STRATA} strata. Use the multiplicity total."
        )
    sheet, stated = reports.sheet, reports.multiplicity
    sheet.refuse(reports.person < 0, "Horvitz-Thompson needs every id.", sheet.roles["person"])
    sheet.refuse(
        (stated % 1 != 0) | (stated > MAX_MULTIPLICITY),
        f"Horvitz-Thompson needs a whole number, up to {MAX_MULTIPLICITY:,}.",
        sheet.roles["multiplicity"],
    )
    return reports


def _ties_by_stratum(sample: MultiplicitySample, reports: Reports) -> Ints:
    """For each report (rows), its person's ties to each stratum (columns)."""
    design, sheet = sample.design, reports.sheet
    if len(design.names) == 1:
        return reports.multiplicity.astype(np.intp)[:, None]
    headers = [f"m_{name}" for name in design.names]
    known = set(map(plain_words, sheet.others))
    if absent := [header for header in headers if plain_words(header) not in known]:
        raise InputError(
            f"{sheet.table.name}: with strata, Horvitz-Thompson needs each multiplicity split by "
            f"stratum. Add the columns {listed(absent)}."
        )
    assert design.frame_sizes is not None
    ties = np.column_stack([sheet.numbers(sheet.table.position(name)) for name in headers])
    sheet.refuse(
        ((ties < 0) | (ties % 1 != 0) | (ties > design.frame_sizes)).any(axis=1)
        | (ties.sum(axis=1) != reports.multiplicity)
        | (ties[np.arange(len(ties)), design.stratum[reports.unit]] < 1),
        f"The columns {listed(headers)} must be whole numbers that sum to the multiplicity, and "
        "count the reporting unit in its own stratum. Correct them.",
    )
    return ties.astype(np.intp)


def _log_missed(design: Design, ties: Ints, sampled: Ints) -> Floats:
    """The log chance that a sample misses all of someone's units. Strata are the last axis."""
    assert design.frame_sizes is not None
    total = np.zeros(ties.shape[:-1])
    for stratum, (size, drawn) in enumerate(zip(design.frame_sizes, sampled, strict=True)):
        left = np.maximum(size - np.arange(ties[..., stratum].max(initial=0)), drawn or 1)
        with np.errstate(divide="ignore"):
            steps = np.log1p(-drawn / left)
        total += np.append(0, steps.cumsum())[ties[..., stratum]]
    return total


def _pair_terms(design: Design, one: Ints, other: Ints, shared: Ints | int) -> Floats:
    """1 / (π_i π_k) − 1 / π_ik, from the covariance, which does not cancel as that form does."""
    a, b, both = (
        _log_missed(design, m, design.sampled) for m in (one, other, one + other - shared)
    )
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        excess = np.where(both - a - b < 1, np.exp(a + b) * np.expm1(both - a - b), np.nan)
        covariance = np.where(np.isnan(excess), np.exp(both) - np.exp(a + b), excess)
        product = np.expm1(a) * np.expm1(b)
        joint = product + covariance
        # People who cannot be seen together never are, so their term is never used.
        return np.where(joint > 1e-9 * product, covariance / (product * joint), 0)


def _exact_variance(
    sample: MultiplicitySample, reports: Reports, first: Ints, values: Floats, ties: Ints
) -> float | None:
    """All pairs as if they shared no unit, grouped by their ties; then the few that do share."""
    design = sample.design
    by_stratum = _incidence(sample, reports, first, ties)
    patterns, pattern = np.unique(ties, axis=0, return_inverse=True)
    sharing = sum(float((tied.sum(axis=0) ** 2.0).sum()) for tied in by_stratum)
    if max(sharing, len(patterns) ** 2) * len(by_stratum) > MAX_PAIRS:
        return None
    sums = np.bincount(pattern, values)
    variance = sums @ _pair_terms(design, patterns[:, None], patterns[None, :], 0) @ sums
    overlaps = [tied @ tied.T for tied in by_stratum]
    i, k = sum(overlaps[1:], overlaps[0]).nonzero()
    shared = np.column_stack([overlap[i, k] for overlap in overlaps])
    change = _pair_terms(design, ties[i], ties[k], shared) - _pair_terms(
        design, ties[i], ties[k], 0
    )
    return float(variance + change @ (values[i] * values[k]))


def _incidence(
    sample: MultiplicitySample, reports: Reports, first: Ints, ties: Ints
) -> list[sparse.csr_array]:
    """For each stratum, which of the distinct people (rows) are tied to which of its units."""
    links, strata = sample.all_links, sample.design.names
    assert links is not None
    person = links.matched(links.column("person"), reports.sheet, reports.sheet.roles["person"])
    units = links.identities(links.column("unit"))
    stratum = _strata_of(sample, links) if len(strata) > 1 else np.zeros_like(person)
    links.refuse(
        (person >= 0) & ((units < 0) | (stratum < 0)),
        "The unit or its stratum is empty or unknown. Correct it.",
    )
    once = ~pd.Index(person * (len(links) + 1) + units).duplicated()
    found = []
    for number in range(len(strata)):
        rows = once & (person >= 0) & (stratum == number)
        entries = (np.ones(rows.sum(), dtype=np.intp), (person[rows], units[rows]))
        found.append(sparse.csr_array(entries, (len(first), len(links))))
    counted = np.column_stack([tied.sum(axis=1) for tied in found])
    reports.sheet.refuse(
        np.isin(reports.person, reports.person[first][(counted != ties).any(axis=1)]),
        f"{links.table.name} has another number of ties for this person. Make them agree.",
        reports.sheet.roles["multiplicity"],
    )
    return found


def _strata_of(sample: MultiplicitySample, links: Sheet) -> Ints:
    frame, names = sample.frame.sheet, sample.design.names
    if "stratum" in links.roles or frame is None or not {"unit", "stratum"} <= set(frame.roles):
        return links.categories(links.column("stratum")).coded_as(names)
    by_row = frame.categories(frame.roles["stratum"]).coded_as(names)
    return np.append(by_row, -1)[links.matched(links.roles["unit"], frame, frame.roles["unit"])]
