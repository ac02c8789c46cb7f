"""The `Estimate`: what every method ends in, and what goes into a consensus."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from html import escape
from math import isnan, nan
from typing import Any, Literal, Self

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, quoted
from hpwidgets.core.recipes import Made
from hpwidgets.core.rounding import as_given, figure, with_interval

MAX_ESTIMATES = 10_000
EVEN_LEVELS = (np.arange(400) + 0.5) / 400
"""A posterior that was not sampled gives these quantiles as its draws."""


@dataclass(frozen=True)
class Origin:
    """Where a row was read: its file, its row as an editor counts, and the file's headers."""

    file: str = ""
    row: int = 0
    headers: Mapping[str, str] = field(default_factory=dict)

    def place(self, name: str, key: str | None = None) -> str:
        row = f"{self.file}, row {self.row}" if self.file else f"Row {self.row}"
        named = f"{row} ({quoted(name)})" if name else row
        header = self.headers.get(key or "")
        return f"{named}, column {quoted(header)}" if header else named


@dataclass(frozen=True)
class Estimate:
    """One study's figure with its 95% interval, and how far the room trusts it.

    `confidence` runs from 0 (shown but not used) to 100 (taken at its word); 50 doubles the
    standard error. `rationale` is the reason for that score.

    `se`, in the estimate's own units, stands in where the interval is missing or unusable.
    `half` takes the uncertainty from one side of the interval alone. Estimates with the same
    `shared_survey` have correlated errors. Estimates of different `site`s are never pooled.

    Two of one survey that both have `loadings` have the dot product of those as their correlation.
    A Bayesian estimate has the `prior_median` that went into it.

    >>> str(Estimate("Service multiplier", 5800, 4927, 6673, confidence=60))
    'Service multiplier: 5,800 (95% interval 4,927 to 6,673), score 60'
    """

    name: str
    estimate: float
    lower: float | None = None
    upper: float | None = None
    confidence: float = 100
    rationale: str = ""
    _: KW_ONLY
    se: float | None = None
    half: Literal["upper", "lower"] | None = None
    shared_survey: str = ""
    site: str = ""
    loadings: tuple[float, ...] = field(default=(), repr=False)
    prior_median: float | None = None
    origin: Origin | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        for key in ("name", "rationale", "shared_survey", "site"):
            object.__setattr__(self, key, optional_text(getattr(self, key)))
        if self.half not in (None, "upper", "lower"):
            raise InputError(f'The half of {quoted(self.name)} must be "upper", "lower" or None.')
        for key in ("estimate", "lower", "upper", "confidence", "se", "prior_median"):
            number = optional_number(getattr(self, key), key, self.name)
            required = key in ("estimate", "confidence")
            object.__setattr__(self, key, nan if number is None and required else number)

    def upper_half_only(self) -> Self:
        """The same estimate, with its uncertainty taken from the upper limit alone."""
        return replace(self, half="upper")

    def lower_half_only(self) -> Self:
        """The same estimate, with its uncertainty taken from the lower limit alone."""
        return replace(self, half="lower")

    def with_se(self, se: float) -> Self:
        """The same estimate, with a standard error in place of its interval."""
        return replace(self, lower=None, upper=None, half=None, se=se)

    def scored(self, confidence: float, rationale: str | None = None) -> Self:
        """The same estimate with another score and, if one is given, another reason."""
        reason = self.rationale if rationale is None else rationale
        return replace(self, confidence=confidence, rationale=reason)

    def renamed(self, name: str) -> Self:
        return replace(self, name=name)

    def left_out(self, rationale: str | None = None) -> Self:
        """The same estimate with a score of 0: still shown, no longer used."""
        return self.scored(0, rationale)

    def place(self, index: int, key: str | None = None) -> str:
        """Where to find this estimate, which is number `index` (from 0) of its list."""
        if self.origin:
            return self.origin.place(self.name, key)
        return f"Row {index + 1} of the list ({quoted(self.name)})" + (f", {key}" if key else "")

    def __str__(self) -> str:
        if self.lower is None and self.upper is None:
            spread = "no interval" if self.se is None else f"standard error {as_given(self.se)}"
        else:
            spread = f"95% interval {as_given(self.lower)} to {as_given(self.upper)}"
        return f"{self.name}: {as_given(self.estimate)} ({spread}), score {self.confidence:g}"

    def _repr_html_(self) -> str:
        return paragraphs(str(self), self.rationale)


@dataclass(frozen=True, kw_only=True, repr=False)
class SizeEstimate(Made, Estimate):
    """What a method found. It shows itself rounded, with its `basis` and `cautions`.

    `draws` of it are kept where they were made, for a study to hold and to chart.
    """

    cautions: tuple[str, ...] = ()
    draws: Floats = field(default_factory=lambda: np.empty(0), compare=False)

    @property
    def basis(self) -> str:
        return ""

    def unreliable(self, reason: str) -> Self:
        """With this as its first caution, and a score of 0 so that a consensus leaves it out."""
        return replace(self.left_out(reason), cautions=(reason, *self.cautions))

    def __str__(self) -> str:
        if self.lower is None or self.upper is None:
            return f"{self.name}: {figure(self.estimate)} (no interval)."
        return f"{self.name}: {with_interval(self.estimate, self.lower, self.upper)}."

    def __repr__(self) -> str:
        return "\n".join(filter(None, [str(self), self.basis, *self.cautions]))

    def _repr_html_(self) -> str:
        return paragraphs(str(self), self.basis, *self.cautions)


def optional_number(value: Any, what: str, owner: str = "") -> float | None:
    """A float, or None for None and NaN, which is how pandas hands over a blank."""
    try:
        number = nan if value is None else float(value)
    except (TypeError, ValueError, OverflowError):
        whose = f" of {quoted(owner)}" if owner else ""
        raise InputError(f"The {what}{whose} is {quoted(value)}. Give a number.") from None
    return None if isnan(number) else number


def optional_text(value: object) -> str:
    return "" if value is None or (isinstance(value, float) and isnan(value)) else str(value)


def paragraphs(*sentences: str) -> str:
    """Sentences as HTML that a notebook shows as text, dollar signs included."""
    body = "".join(f"<p>{escape(sentence)}</p>" for sentence in sentences if sentence)
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'
