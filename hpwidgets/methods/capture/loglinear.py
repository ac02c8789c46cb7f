"""`loglinear`: one model's estimate."""

from dataclasses import dataclass, field
from functools import partial
from math import inf, isfinite

import numpy as np
from scipy.special import chdtrc

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, check_choice
from hpwidgets.core.recipes import recorded
from hpwidgets.methods.capture.captures import Captures, checked_captures
from hpwidgets.methods.capture.model import Model, Terms
from hpwidgets.methods.capture.poisson import Fits, saturated_log_likelihood
from hpwidgets.methods.capture.profile import profile_limits
from hpwidgets.methods.capture.size import CaptureSize, by_stratum, log_limits

POOR_FIT = 0.01


@dataclass(frozen=True, kw_only=True, repr=False)
class LogLinear(CaptureSize):
    """The Poisson estimate. The profile interval is around the lower, `multinomial` one."""

    model: str
    deviance: float
    df: int
    aic: float
    bic: float
    multinomial: float | None
    sigma: float | None
    boundary: bool
    fitted: Floats = field(compare=False)


def criteria(seen: Floats, deviance: Floats, parameters: Floats) -> dict[str, Floats]:
    misfit = deviance - 2 * saturated_log_likelihood(seen)
    return {"aic": misfit + 2 * parameters, "bic": misfit + parameters * np.log(seen.sum(-1))}


@recorded
def loglinear(
    captures: Captures,
    model: Terms = "Mt",
    heterogeneity: str | None = None,
    *,
    interval: str = "profile",
) -> CaptureSize:
    """The size under one log-linear model, by default that of independent lists.

    `model` is "Mt", "M0" (all lists alike), or the lists that depend on each other: by number, as
    "[12,3]", or by name, as [("clinic", "outreach")]. `heterogeneity` is "chao", "poisson",
    "darroch", "gamma" or "normal". `interval` is "profile" or "log"; the normal model has the log.

    >>> from hpwidgets import read_captures
    >>> print(loglinear(read_captures("a,b,count\\n1,1,30\\n1,0,170\\n0,1,120")))
    Log-linear Mt: 1,000 (95% interval 760 to 1,400).
    """
    check_choice(interval, ("profile", "log"), "interval")
    built = Model.of(checked_captures(captures).lists, model, heterogeneity)
    return by_stratum(partial(fitted_size, built, interval), captures)


def fitted_size(model: Model, interval: str, captures: Captures) -> LogLinear:
    seen, count = captures.seen, len(captures)
    fit: Fits = model.fit(seen[None])
    if not fit.exists[0]:
        raise InputError(
            f"The model {model.name} has no estimate: the lists overlap too little for it, so the "
            "number unseen could be 0 or could be endless. Choose a simpler model."
        )
    size, se, multinomial = count + float(fit.unseen[0]), float(fit.variance[0]) ** 0.5, None
    is_normal = model.heterogeneity == "normal"
    if interval == "log" or is_normal:
        lower, upper = map(float, log_limits(count, fit.unseen[0], fit.variance[0]))
    else:
        multinomial, lower, upper = profile_limits(model, seen, fit)
    deviance, df = max(float(fit.deviance[0]), 0), len(seen) - int(fit.parameters[0])
    cautions = []
    if df > 0 and chdtrc(df, deviance) < POOR_FIT:
        cautions.append(
            f"This model does not fit the overlaps (deviance {deviance:,.1f} on {df} df), so its "
            "interval cannot be trusted. Compare other models."
        )
    if fit.boundary[0]:
        cautions.append("Some lists do not overlap at all, and the model takes that as certain.")
    if model.heterogeneity == "chao":
        cautions.append("Chao's model gives a lower bound: the population may well be larger.")
    scores = criteria(seen, fit.deviance, fit.parameters)
    result = LogLinear(
        f"Log-linear {model.name}",
        size,
        lower,
        max(upper, size),
        se=se,
        seen=count,
        model=model.name,
        deviance=deviance,
        df=df,
        aic=float(scores["aic"][0]),
        bic=float(scores["bic"][0]),
        multinomial=multinomial,
        sigma=float(fit.coefficients[0, -1]) if is_normal else None,
        boundary=bool(fit.boundary[0]),
        fitted=fit.fitted[0],
        cautions=tuple(cautions),
    )
    if se > size or upper == inf or not isfinite(se):
        return result.unreliable(
            "The overlaps are too few for this model: its error exceeds its estimate."
        )
    return result
