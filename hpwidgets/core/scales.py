"""The scales on which estimates are taken to be normal."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any, Literal

import numpy as np
from scipy import special

from hpwidgets.core.errors import InputError, quoted

ScaleName = Literal["log", "logit", "none"]

Z_95 = float(special.ndtri(0.975))
Z_75 = float(special.ndtri(0.75))


@dataclass(frozen=True)
class Scale:
    """A transform, its inverse and its slope, defined between `lowest` and `highest`."""

    name: ScaleName
    quantity: str
    lowest: float
    highest: float
    rule: str
    forward: Callable[[Any], Any]
    inverse: Callable[[Any], Any]
    slope: Callable[[Any], Any]

    def holds(self, value: float) -> bool:
        return self.lowest < value < self.highest

    def __reduce__(self) -> tuple[Any, ...]:
        return scale_named, (self.name,)


def _exp(values: Any) -> Any:
    with np.errstate(over="ignore"):
        return np.exp(values)


LOG = Scale("log", "Population size", 0, inf, "A size must be above 0", np.log, _exp, np.reciprocal)
LOGIT = Scale(
    "logit",
    "Proportion",
    0,
    1,
    "A proportion must lie strictly between 0 and 1 (write twelve percent as 12% or 0.12)",
    special.logit,
    special.expit,
    lambda p: 1 / (p * (1 - p)),
)
NONE = Scale(
    "none", "Rate or mean", -inf, inf, "It must be finite", np.positive, np.positive, np.ones_like
)
SCALES: dict[str, Scale] = {scale.name: scale for scale in (LOG, LOGIT, NONE)}


def scale_named(name: str) -> Scale:
    try:
        return SCALES[str(name).lower()]
    except KeyError:
        raise InputError(
            f'There is no scale {quoted(name)}. Use "log" for sizes, "logit" for proportions '
            'or "none" for rates and means.'
        ) from None
