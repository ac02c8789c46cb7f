"""How many people have each history of being on the lists."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, quoted
from hpwidgets.core.estimate import paragraphs
from hpwidgets.core.recipes import Made, recipe_of
from hpwidgets.core.rounding import counted

if TYPE_CHECKING:
    import pandas as pd

MAX_LISTS = 10
MAX_PEOPLE = 10**8


@cache
def histories(lists: int) -> Floats:
    """A row for each history, from the empty one. Bit j of its number is list j."""
    return ((np.arange(2**lists)[:, None] >> np.arange(lists)) & 1).astype(float)


@dataclass(frozen=True, eq=False, repr=False)
class Captures(Made):
    """`counts` has one entry for each row of `histories`, and that of the unseen is 0.

    With `strata`, it is their sum. `notes` say how the file was understood.
    """

    lists: tuple[str, ...]
    counts: Floats
    strata: Mapping[str, "Captures"] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        """Counts are no person's row, so a recipe holds them whole and needs no file."""
        strata = {name: stratum.seen for name, stratum in self.strata.items()}
        object.__setattr__(
            self,
            "recipe",
            recipe_of(
                "counted_captures", lists=self.lists, counts=self.seen, strata=strata or None
            ),
        )

    def __len__(self) -> int:
        return int(self.counts.sum())

    @property
    def seen(self) -> Floats:
        """The counts of the histories that can be observed."""
        return self.counts[1:]

    @cached_property
    def shared(self) -> Floats:
        """The people on both of two lists, with each list's size on the diagonal."""
        rows = histories(len(self.lists))
        return np.asarray((rows.T * self.counts) @ rows)

    @property
    def overlaps(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.shared.astype(int), list(self.lists), list(self.lists))

    @property
    def frequencies(self) -> list[int]:
        """How many people are on exactly 1, 2, ... lists."""
        times = histories(len(self.lists)).sum(1).astype(int)
        return [int(count) for count in np.bincount(times, self.counts)[1:]]

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each history, with its count. `read_captures` reads it back."""
        import pandas as pd

        rows = np.column_stack([histories(len(self.lists)), self.counts])[1:].astype(int)
        return pd.DataFrame(rows, columns=[*self.lists, "count"])

    @cached_property
    def cautions(self) -> tuple[str, ...]:
        return tuple(self._nested())

    def _nested(self) -> Iterator[str]:
        for a, b in combinations(range(len(self.lists)), 2):
            inner, outer = sorted((a, b), key=lambda j: self.shared[j, j])
            part, whole = quoted(self.lists[inner]), quoted(self.lists[outer])
            if self.shared[a, b] == self.shared[outer, outer]:
                yield f"{part} and {whole} hold the same people. If one is a copy, leave it out."
            elif self.shared[a, b] == self.shared[inner, inner]:
                yield (
                    f"All on {part} are on {whole} too. If one was drawn from the other, leave it "
                    "out."
                )

    @property
    def summary(self) -> str:
        sizes = ", ".join(
            f"{quoted(name)} {size:,.0f}"
            for name, size in zip(self.lists, self.shared.diagonal(), strict=True)
        )
        strata = f" They are in {len(self.strata)} strata, each fitted alone." * bool(self.strata)
        once = self.frequencies[0]
        return (
            f"{len(self):,} people on {len(self.lists)} lists ({sizes}); "
            f"{counted(len(self) - once, 'is', 'are')} on more than one.{strata}"
        )

    def __repr__(self) -> str:
        return "\n".join([self.summary, *self.notes, *self.cautions])

    def _repr_html_(self) -> str:
        return paragraphs(*repr(self).splitlines())


def counted_captures(
    lists: Sequence[str],
    counts: Sequence[float],
    strata: Mapping[str, Sequence[float]] | None = None,
) -> Captures:
    """From a recipe, whose counts start at the first history that can be seen."""
    if len(lists) > MAX_LISTS or len(counts) != 2 ** len(lists) - 1:
        raise InputError("The counts do not match the lists.")
    parts = {name: counted_captures(lists, own) for name, own in (strata or {}).items()}
    return Captures(tuple(lists), np.array([0, *counts], dtype=float), parts)


def checked_captures(
    captures: object, fewest: int = 2, most: int = MAX_LISTS, what: str = "This"
) -> Captures:
    if not isinstance(captures, Captures):
        raise InputError("Give capture data. Read a file or a DataFrame with read_captures first.")
    if not fewest <= len(captures.lists) <= most:
        need = str(fewest) if fewest == most else f"{fewest} to {most}"
        raise InputError(f"{what} needs {need} lists, and there are {len(captures.lists)}.")
    return captures
