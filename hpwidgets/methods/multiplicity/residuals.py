"""What a regression's residuals say of its line."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from hpwidgets.core.arrays import Floats
from hpwidgets.core.effective import effective_count
from hpwidgets.core.errors import InputError
from hpwidgets.core.estimate import paragraphs
from hpwidgets.methods.multiplicity.regression import MultiplicityRegression


@dataclass(frozen=True, eq=False, repr=False)
class ResidualChecks:
    """`spread_p` is the Breusch-Pagan test's, and `curve_p` that of adding the squared line."""

    fit: MultiplicityRegression
    spread_p: float
    curve_p: float | None
    influential_rows: tuple[int, ...]

    @property
    def statements(self) -> tuple[str, ...]:
        spread = (
            "The spread of w changes along the line (P {}), so classical intervals do not hold."
            if self.spread_p < 0.05
            else "There is no sign that the spread of w changes along the line (P {})."
        )
        said = [spread.format(_p(self.spread_p))]
        if self.curve_p is not None:
            curve = (
                "The relation curves (P {}). The regression total stays valid, but a transformed "
                "covariate may narrow it."
                if self.curve_p < 0.05
                else "There is no sign of a curve (P {})."
            )
            said.append(curve.format(_p(self.curve_p)))
        units = self.fit.sample.units
        if self.influential_rows and units:
            message = "Leaving out such a unit moves a coefficient by over half its standard error."
            said.append(str(units.table.problem(self.influential_rows, message)))
        return (*said, f"{np.mean(self.fit.w == 0):.0%} of the units have a w of 0.")

    def __repr__(self) -> str:
        return "\n".join(self.statements)

    def _repr_html_(self) -> str:
        return paragraphs(*self.statements)


def _p(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"= {value:.3f}"


def residual_checks(fit: MultiplicityRegression) -> ResidualChecks:
    """Look for unequal spread, a curve, and single units that carry the fit."""
    from statsmodels.stats.diagnostic import het_breuschpagan

    if not isinstance(fit, MultiplicityRegression) or not fit.covariates:
        raise InputError("Give a result of multiplicity_regression, with one or more covariates.")
    if fit.r_squared > 1 - 1e-12:
        raise InputError("The line passes through every unit, so there are no residuals to check.")
    moves = fit.influence * fit.left_out_residuals
    carrying = (np.abs(moves) > 0.5 * np.linalg.norm(moves, axis=1, keepdims=True)).any(axis=0)
    spread_p = float(het_breuschpagan(fit.residuals, fit.x)[1])
    return ResidualChecks(fit, spread_p, _curve_p(fit), tuple(np.flatnonzero(carrying).tolist()))


def _curve_p(fit: MultiplicityRegression) -> float | None:
    """None if the square adds nothing, as with one category."""
    square: Floats = fit.fitted**2
    new = square - fit.x @ (fit.influence @ square)
    if np.linalg.norm(new) <= 1e-8 * np.linalg.norm(square):
        return None
    weighted = fit.sample.design.weight * new
    influence = weighted / (weighted @ new)
    slope, room = influence @ fit.w, 1 - fit.leverage - influence * new
    if room.min() < 1e-9:
        return None
    squares = (influence * (fit.residuals - slope * new) / room) ** 2
    df = min(effective_count(squares), effective_count(influence**2 / room))
    return float(2 * stdtr(df, -abs(slope) / max(squares.sum() ** 0.5, 1e-300)))
