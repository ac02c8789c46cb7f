"""A method's result as a study keeps it: enough to report it, and to compute it again."""

from dataclasses import dataclass, field
from math import isfinite
from typing import Any, Self

import numpy as np

from hpwidgets.core.estimate import Estimate, SizeEstimate
from hpwidgets.core.recipes import digest, parts_of
from hpwidgets.core.rounding import rounded

MOST_DRAWS = 2000


@dataclass(frozen=True)
class Draft:
    """What is typed in one method's panel at a site.

    `files` are checksums, and `typed` is by label.
    """

    panel: str
    source: str
    files: tuple[str, ...] = ()
    typed: dict[str, Any] = field(default_factory=dict)
    decisive: str = ""
    """A digest of the files, and of what was typed that bears on the estimates."""


@dataclass(frozen=True)
class Analysis:
    """`key` ties it to its row.

    If it came from a draft, it has that one's panel, source and digest.
    """

    key: str
    estimate: float
    lower: float | None
    upper: float | None
    statement: str
    basis: str
    cautions: tuple[str, ...]
    recipe: dict[str, Any]
    draws: tuple[float, ...] = ()
    steps: tuple[tuple[str, float], ...] = ()
    draft: Draft | None = None

    @classmethod
    def of(cls, result: Estimate) -> Self | None:
        """None for an estimate that was typed, and not computed."""
        if not (isinstance(result, SizeEstimate) and result.recipe):
            return None
        draws = np.ravel(result.draws)
        lower, upper = (
            end if end is not None and isfinite(end) else None
            for end in (result.lower, result.upper)
        )
        return cls(
            digest(result.recipe),
            result.estimate,
            lower,
            upper,
            str(result),
            result.basis,
            result.cautions,
            result.recipe,
            tuple(
                rounded(draw, 4)
                for draw in draws[:: -(-len(draws) // MOST_DRAWS) or 1].tolist()
                if isfinite(draw)
            ),
            tuple((step.label, step.estimate) for step in getattr(result, "steps", ())),
        )

    @property
    def function(self) -> str:
        return str(self.recipe.get("function"))

    @property
    def files(self) -> dict[str, str]:
        """Each file's checksum, by name."""
        return {
            str(file.get("name")): str(file.get("checksum"))
            for file in parts_of(self.recipe, "file")
        }
