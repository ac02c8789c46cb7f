"""What every capture-recapture method ends in, and how strata are added."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf, isfinite

import numpy as np
from numpy.typing import ArrayLike

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, Problem, checked_probabilities, quoted
from hpwidgets.core.estimate import SizeEstimate
from hpwidgets.core.replicates import DEFAULT_SEED
from hpwidgets.core.rounding import figure
from hpwidgets.core.scales import Z_95
from hpwidgets.methods.capture.captures import Captures

ASSUMPTIONS = (
    "This assumes that nobody came or left between the lists, that people were matched correctly, "
    "that everyone could be on a list, and that the lists depend on each other only as modelled."
)
_DRAWS = 20_000


@dataclass(frozen=True, kw_only=True, repr=False)
class CaptureSize(SizeEstimate):
    """`seen` people are on a list. With strata, this is the sum of its `parts`.

    If the models behind it disagree widely, it is not `settled`, and shows only its interval.
    """

    seen: int
    settled: bool = True
    parts: Mapping[str, "CaptureSize"] = field(default_factory=dict, hash=False)

    @property
    def basis(self) -> str:
        return f"{self.seen:,} people were seen. {ASSUMPTIONS}"

    def __str__(self) -> str:
        lower, upper = figure(self.lower, 2), figure(self.upper, 2)
        if not self.confidence:
            return f"{self.name}: no reliable estimate. There are at least about {lower}."
        if not self.settled:
            return (
                f"{self.name}: the models disagree widely. The 95% interval is {lower} to {upper}."
            )
        return super().__str__()


@dataclass(frozen=True, kw_only=True, repr=False)
class PosteriorSize(CaptureSize):
    """The posterior median and equal-tailed interval, with the `mass` at each of its `sizes`."""

    sizes: Floats = field(compare=False)
    mass: Floats = field(compare=False)

    def quantile(self, probability: ArrayLike) -> Floats:
        return quantiles(self.sizes, self.mass, checked_probabilities(probability))[()]


def quantiles(sizes: Floats, mass: Floats, probability: ArrayLike) -> Floats:
    """The smallest sizes whose cumulative probability reaches these levels."""
    return np.asarray(
        sizes[
            np.searchsorted(mass.cumsum(), np.asarray(probability) - 1e-12).clip(max=len(sizes) - 1)
        ]
    )


def log_limits(seen: ArrayLike, unseen: ArrayLike, variance: ArrayLike) -> tuple[Floats, Floats]:
    """Chao's interval, in which the number unseen is log-normal."""
    unseen = np.maximum(unseen, 1e-100)
    factor = np.exp(Z_95 * np.sqrt(np.log1p(np.asarray(variance) / unseen**2)))
    return np.asarray(seen + unseen / factor), np.asarray(seen + unseen * factor)


def by_stratum(method: Callable[[Captures], CaptureSize], captures: Captures) -> CaptureSize:
    """Strata are independent, so their errors add in squares, or draws from their posteriors."""
    if not captures.strata:
        result = method(captures)
        return replace(result, cautions=(*captures.cautions, *result.cautions))
    parts = {}
    for name, stratum in captures.strata.items():
        try:
            parts[name] = by_stratum(method, stratum)
        except InputError as error:
            place = f"Stratum {quoted(name)}"
            raise InputError(
                Problem(f"{p.message} Or merge strata.", place) for p in error.problems
            ) from None
    found = list(parts.values())
    size, lower, upper = _sum(found, len(captures))
    cautions = tuple(
        f"{name}: {caution}" for name, part in parts.items() for caution in part.cautions
    )
    name = f"{found[0].name}, by stratum"
    total = CaptureSize(
        name,
        size,
        lower,
        upper,
        seen=len(captures),
        settled=all(part.settled for part in found),
        parts=parts,
        cautions=cautions,
    )
    if all(part.confidence for part in found):
        return total
    return total.unreliable("A stratum has no reliable estimate. Merge it with another.")


def _sum(parts: Sequence[CaptureSize], seen: int) -> tuple[float, float, float]:
    posteriors = [part for part in parts if isinstance(part, PosteriorSize)]
    if posteriors:
        rng = np.random.default_rng(DEFAULT_SEED)
        draws = sum(quantiles(part.sizes, part.mass, rng.random(_DRAWS)) for part in posteriors)
        size, lower, upper = np.quantile(draws, [0.5, 0.025, 0.975]).tolist()
    else:
        size = sum(part.estimate for part in parts)
        # Each side's distances add in squares, which keeps the skew of the parts' intervals.
        below, above = np.linalg.norm(
            [[p.estimate - (p.lower or 0), (p.upper or 0) - p.estimate] for p in parts], axis=0
        )
        lower, upper = max(size - float(below), seen), size + float(above)
    return size, lower, upper if all(isfinite(part.upper or inf) for part in parts) else inf
