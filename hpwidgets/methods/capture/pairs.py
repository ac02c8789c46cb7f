"""Two lists, and every pair of several."""

from dataclasses import dataclass
from functools import partial
from itertools import combinations
from math import nan
from typing import TYPE_CHECKING

import numpy as np

from hpwidgets.core.errors import InputError, check_between, check_whole
from hpwidgets.core.recipes import recorded
from hpwidgets.core.rounding import counted
from hpwidgets.methods.capture.captures import MAX_PEOPLE, Captures, checked_captures
from hpwidgets.methods.capture.model import Model
from hpwidgets.methods.capture.profile import profile_limits
from hpwidgets.methods.capture.size import CaptureSize, by_stratum, log_limits

if TYPE_CHECKING:
    import pandas as pd

FEW_ON_BOTH = 7


@dataclass(frozen=True, kw_only=True, repr=False)
class TwoLists(CaptureSize):
    """Chapman's estimate, with the profile interval, and beside it Chao's `log` one."""

    first: int
    second: int
    both: int
    log: tuple[float, float]

    @property
    def lincoln_petersen(self) -> float | None:
        return self.first * self.second / self.both if self.both else None


def two_list_captures(
    first: int, second: int, both: int, *, includes_both: bool = True
) -> Captures:
    check_whole(both, "The number on both lists", 0, MAX_PEOPLE)
    for size, which in ((first, "first"), (second, "second")):
        check_whole(size, f"The number on the {which} list", 0, MAX_PEOPLE)
    only = [size - both * includes_both for size in (first, second)]
    if min(only) < 0:
        raise InputError(
            f"{both:,} are on both lists, which is more than are on one of them. Check the counts."
        )
    if min(only) + both == 0:
        raise InputError("One list is empty. Enter how many people are on it.")
    return Captures(("first", "second"), np.array([0, *only, both], dtype=float))


@recorded
def two_lists(
    first: int | Captures,
    second: int = 0,
    both: int = 0,
    *,
    includes_both: bool = True,
    odds_ratio: float = 1,
) -> CaptureSize:
    """Chapman's estimate, from two lists' sizes and their overlap, or from capture data.

    The sizes count those on `both` too, unless `includes_both` is False. Two lists cannot show
    whether they depend on each other, but an `odds_ratio` can be assumed: above 1 if those on one
    are likelier to be on the other.

    >>> print(two_lists(200, 150, 30))
    Two lists: 980 (95% interval 760 to 1,400).
    """
    check_between(odds_ratio, "The odds ratio", 0.01, 100)
    captures = (
        first
        if isinstance(first, Captures)
        else two_list_captures(first, second, both, includes_both=includes_both)
    )
    return by_stratum(partial(_chapman, odds_ratio), checked_captures(captures, 2, 2))


def _chapman(
    odds_ratio: float, captures: Captures, name: str = "Two lists", *, profile: bool = True
) -> TwoLists:
    (first, both), (_, second) = captures.shared.tolist()
    seen, unseen = len(captures), (first - both) * (second - both) / (both + 1)
    variance = (first + 1) * (second + 1) * unseen / ((both + 1) * (both + 2))
    # Of that, `unseen` is the count's own variance, which grows with the odds ratio unsquared.
    variance = odds_ratio**2 * (variance - unseen) + odds_ratio * unseen
    unseen *= odds_ratio
    lower, upper = log = tuple(map(float, log_limits(seen, unseen, variance)))
    if profile or not unseen:  # If one list lies inside the other, the log interval has no width.
        limits = profile_limits(Model(2, (0, 1, 2)), captures.seen)[1:]
        lower, upper = (seen + odds_ratio * (limit - seen) for limit in limits)
    if not both:
        # Where no overlap has a chance of 2.5%. The profile's chi-square does not hold here.
        lower = max(seen, odds_ratio * first * second / np.log(40))
    cautions = [f"It assumes an odds ratio of {odds_ratio:g} between the lists."] * (
        odds_ratio != 1
    )
    if 0 < both < FEW_ON_BOTH:
        cautions.append(
            f"Only {counted(int(both), 'person is', 'people are')} on both lists, so the estimate "
            "is rough, and tends to be too low."
        )
    result = TwoLists(
        name,
        seen + unseen,
        min(lower, seen + unseen),
        upper,
        log=(log[0], log[1]),
        se=variance**0.5,
        seen=seen,
        first=int(first),
        second=int(second),
        both=int(both),
        cautions=tuple(cautions),
    )
    if both:
        return result
    return result.unreliable("Nobody is on both lists, so the size could be anything large.")


def pair_sizes(captures: Captures) -> list[TwoLists]:
    """Chapman's estimate from each pair of lists, with any strata pooled."""
    shared, names = checked_captures(captures).shared.astype(int).tolist(), captures.lists
    return [
        _chapman(
            1,
            two_list_captures(shared[a][a], shared[b][b], shared[a][b]),
            f"{names[a]} and {names[b]}",
            profile=False,
        )
        for a, b in combinations(range(len(names)), 2)
    ]


def pairwise(captures: Captures) -> "pd.DataFrame":
    """A check, not a result: a pair far below the others depends positively on each other."""
    import pandas as pd

    keys = ["first", "second", "both", "estimate", "lower", "upper"]
    table = pd.DataFrame(
        {pair.name: {key: getattr(pair, key) for key in keys} for pair in pair_sizes(captures)}
    ).T
    table.loc[table["both"] == 0, ["estimate", "upper"]] = nan
    return table.astype(dict.fromkeys(keys[:3], int))
