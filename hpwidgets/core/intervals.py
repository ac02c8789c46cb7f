"""Whether an estimate's interval can be used on a scale, and the standard error it gives."""

from collections.abc import Sequence
from math import isnan, nan

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import Fix, Problem
from hpwidgets.core.estimate import Estimate
from hpwidgets.core.numbers import as_text
from hpwidgets.core.rounding import as_given
from hpwidgets.core.scales import Z_95, Scale

PYTHON_REMEDIES = (
    "In Python, replace that Estimate by its .upper_half_only(), .lower_half_only(), "
    ".with_se(standard_error) or .left_out()."
)
# Squares and reciprocals of numbers in this range stay well inside floating point.
SMALLEST, LARGEST = 1e-30, 1e30
MISSING_ESTIMATE = "The estimate is missing. Enter it, or leave the row out (score 0)."
LEAVE_OUT = Fix("Leave it out", {"confidence": 0})

Fault = tuple[str, str]
"""The field at fault, and what is wrong with it."""


def contradiction(estimate: Estimate) -> Fault | None:
    """What makes the row wrong on every scale."""
    value = estimate.estimate
    if not 0 <= estimate.confidence <= 100:
        return "confidence", "A score runs from 0 (not used) to 100 (fully trusted). Enter one."
    if estimate.confidence == 0:
        return None
    if estimate.confidence < SMALLEST:
        return "confidence", "The score is too small to compute with. Enter 0."
    if isnan(value):
        return "estimate", MISSING_ESTIMATE
    for key in ("estimate", "lower", "upper", "se"):
        size = abs(getattr(estimate, key) or 1)
        if not SMALLEST < size < LARGEST:
            return (
                key,
                f"The number is too {'large' if size > 1 else 'small'} to be real. Check it.",
            )
    if estimate.se is not None and estimate.se <= 0:
        return "se", "A standard error must be above 0. Correct it or clear it."
    lower = None if estimate.half == "upper" else estimate.lower
    upper = None if estimate.half == "lower" else estimate.upper
    if lower is not None and upper is not None and lower > upper:
        return "lower", (
            f"The lower limit {as_given(lower)} is above the upper limit {as_given(upper)}. "
            "Swap the limits, or leave the row out (score 0)."
        )
    for key, limit, side in (("lower", lower, 1), ("upper", upper, -1)):
        if limit is not None and side * value < side * limit:
            return key, (
                f"The estimate {as_given(value)} lies outside its interval, whose {key} limit is "
                f"{as_given(limit)}. Correct the row from its source, or leave it out (score 0)."
            )
    return None


def interval_fault(estimate: Estimate, scale: Scale) -> Fault | None:
    """Why the interval, or the chosen half of it, gives no standard error on this scale."""
    if estimate.lower is None and estimate.upper is None:
        return "lower", "There is no interval"
    ends = _ends(estimate)
    for key, limit in zip(("lower", "upper"), ends, strict=True):
        if limit is None:
            return key, f"The {key} limit is missing"
        if not scale.holds(limit):
            transform = "logarithm" if scale.name == "log" else "logit"
            return key, f"The {key} limit is {as_given(limit)}, which has no {transform}"
    if ends[1] - ends[0] <= 1e-12 * abs(estimate.estimate):  # type: ignore[operator]
        return "upper", "The interval has no width"
    return None


def _ends(estimate: Estimate) -> tuple[float | None, float | None]:
    return (
        estimate.estimate if estimate.half == "upper" else estimate.lower,
        estimate.estimate if estimate.half == "lower" else estimate.upper,
    )


def _usable_halves(estimate: Estimate, scale: Scale) -> list[str]:
    lower, value, upper = estimate.lower, estimate.estimate, estimate.upper
    usable = {
        "upper": upper is not None and value < upper < scale.highest,
        "lower": lower is not None and scale.lowest < lower < value,
    }
    return [half for half in usable if usable[half]]


def problem_with(estimate: Estimate, index: int, scale: Scale) -> Problem | None:
    """What stops this estimate from being used on this scale, with the remedies that apply."""
    lower, value, upper = estimate.lower, estimate.estimate, estimate.upper
    halves = _usable_halves(estimate, scale)
    fixes = [Fix(f"Use the {half} half only", {"half": half}) for half in halves]
    if fault := contradiction(estimate):
        key, message = fault
        if lower is not None and upper is not None and lower > upper:
            fixes = [Fix("Swap the limits", {"lower": upper, "upper": lower})]
        elif key not in ("lower", "upper"):
            fixes = []
    elif estimate.confidence == 0:
        return None
    elif not scale.holds(estimate.estimate):
        key, fixes = "estimate", []
        if scale.name == "logit" and 1 <= estimate.estimate < 100:
            figures = {k: getattr(estimate, k) for k in ("estimate", "lower", "upper", "se")}
            percents = {k: f"{as_text(v)}%" for k, v in figures.items() if v is not None}
            fixes = [Fix("These are percentages", percents)]
        message = (
            f"{scale.rule}, and this is {as_given(estimate.estimate)}. "
            "Correct it, or choose another kind of quantity (scale)."
        )
    elif estimate.se is None and (fault := interval_fault(estimate, scale)):
        key = fault[0]
        remedies = [f"use the {half} half only" for half in halves] + ["give a standard error"]
        message = f"{fault[1]}. You can {', '.join(remedies)}, or leave the row out (score 0)."
        fixes.append(Fix("Give a standard error", {"se": ""}))
    elif scale.name == "logit" and (estimate.se or 0) > 2 * min(value, 1 - value):
        key, fixes = "se", [Fix("It is in percentage points", {"se": f"{estimate.se:g}%"})]
        message = "This is too large for the proportion. If it is in percentage points, add a %."
    else:
        return None
    return Problem(message, estimate.place(index, key), index, key, (*fixes, LEAVE_OUT))


def transformed(estimates: Sequence[Estimate], scale: Scale) -> tuple[Floats, Floats, Floats]:
    """Estimates, lower and upper limits on the scale. Limits that cannot be had are NaN.

    A standard error is carried over by the delta method, and a half interval is mirrored.
    """
    rows = []
    for estimate in estimates:
        whole = interval_fault(estimate, scale) is None
        lower, upper = _ends(estimate) if whole else (nan, nan)
        rows.append((estimate.estimate, lower, upper, nan if whole else estimate.se or nan))
    value, lower_end, upper_end, se = np.array(rows, dtype=float).T
    half = np.array([estimate.half or "" for estimate in estimates])
    with np.errstate(all="ignore"):
        y, low, high = scale.forward(np.array([value, lower_end, upper_end]))
        reach = Z_95 * se * scale.slope(value)
        low = np.where(half == "upper", 2 * y - high, low)
        high = np.where(half == "lower", 2 * y - low, high)
        low, high = np.where(se > 0, y - reach, low), np.where(se > 0, y + reach, high)
        sound = (low <= y) & (y <= high) & np.isfinite(high - low)
    return np.where(np.isfinite(y), y, nan), np.where(sound, low, nan), np.where(sound, high, nan)


def treatment(estimate: Estimate, scale: Scale) -> str:
    """How the row was handled, if in any way but the usual one."""
    if estimate.confidence == 0:
        return "shown but not used (score 0)"
    if fault := interval_fault(estimate, scale):
        return f"standard error used ({fault[1].lower()})"
    if estimate.half:
        return f"{estimate.half} half of the interval used"
    at_edge = estimate.estimate in (estimate.lower, estimate.upper)
    return "at one end of its interval, whose width alone is used" if at_edge else ""
