"""Bayesian averaging over decomposable graphs of the lists (Madigan and York 1997)."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import combinations
from math import inf, log
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import gammaln, ndtri

from hpwidgets.core.arrays import Bools, Floats
from hpwidgets.core.errors import InputError, check_between, check_choice
from hpwidgets.core.estimate import EVEN_LEVELS
from hpwidgets.core.recipes import recorded
from hpwidgets.core.rounding import figure
from hpwidgets.methods.capture.captures import Captures, checked_captures, histories
from hpwidgets.methods.capture.model import terms_name
from hpwidgets.methods.capture.search import WIDELY
from hpwidgets.methods.capture.size import CaptureSize, PosteriorSize, by_stratum, quantiles

if TYPE_CHECKING:
    import pandas as pd

MOST_LISTS = 5
_FAR = 1e6
_COARSE, _FINE, _MOST_EXACT = 100, 4000, 50_000
_NEGLIGIBLE = 32
_LIKELY = 0.05


@dataclass(frozen=True, kw_only=True, repr=False)
class ModelAverage(PosteriorSize):
    """`graphs` has each likely graph's cliques, probability, and mean and median size."""

    delta: float
    graphs: tuple[tuple[str, float, float, float], ...] = field(compare=False)

    @property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(
            self.graphs, columns=["graph", "probability", "mean", "median"]
        ).set_index("graph")

    @property
    def mean(self) -> float | None:
        """None if the far tail decides it."""
        mean = float(self.sizes @ self.mass)
        return (
            mean
            if (self.sizes * self.mass)[self.sizes > _FAR / 10 * self.seen].sum() < mean / 100
            else None
        )

    @cached_property
    def highest_density(self) -> list[tuple[float, float]]:
        """The shortest set that holds 95%. It is in pieces where models disagree."""
        order = np.argsort(-self.mass / np.gradient(self.sizes), kind="stable")
        inside = np.sort(order[: np.searchsorted(self.mass[order].cumsum(), 0.95) + 1])
        pieces = np.split(inside, np.flatnonzero(np.diff(inside) > 1) + 1)
        return [(float(self.sizes[piece[0]]), float(self.sizes[piece[-1]])) for piece in pieces]

    @property
    def basis(self) -> str:
        return f"Each history has a prior weight of {self.delta:.3g}. {super().basis}"


@cache
def decomposable_graphs(lists: int) -> tuple[Bools, Floats]:
    """For each chordal graph, the complete one last: its complete sets, and each set's sign.

    Cliques count +1 and separators -1, which is the Möbius transform of being complete.
    """
    member, pairs = histories(lists), list(combinations(range(lists), 2))
    adjacent = np.zeros((2 ** len(pairs), lists, lists))
    for edge, (a, b) in enumerate(pairs):
        adjacent[:, a, b] = adjacent[:, b, a] = histories(len(pairs))[:, edge]
    degree, size = member @ adjacent, member.sum(1)
    # Of five lists or fewer, four or more that each have two neighbours among them are a ring.
    ring = ((degree == 2) | (member == 0)).all(2) & (size >= 4)
    complete = ((degree == size[:, None] - 1) | (member == 0)).all(2)[~ring.any(1)]
    within = member @ member.T == size
    return complete, complete @ (within * (-1.0) ** (size[:, None] - size))


def _log_evidence(counts: Floats, delta: float, unseen: Floats) -> Floats:
    """For each set of lists and number unseen, that of the table collapsed to those lists."""
    cells = np.arange(len(counts))
    tables = np.array([np.bincount(cells & kept, counts, len(counts)) for kept in cells])
    weight = delta * len(counts) / 2 ** histories(len(counts).bit_length() - 1).sum(1)[:, None]
    fixed = (gammaln(weight + tables[:, 1:]) - gammaln(weight)).sum(1, keepdims=True)
    by_set = gammaln(weight + tables[:, :1] + unseen) - gammaln(weight) + fixed
    return np.asarray(by_set - by_set[0])


def _grid(start: float, end: float, most: int, points: int) -> Floats:
    if end - start <= most:
        return np.arange(start, end + 1)
    return np.unique(np.geomspace(start + 1, end + 1, points).round()) - 1


@recorded
def model_average(
    captures: Captures,
    *,
    prior: str = "1/N",
    prior_median: float | None = None,
    prior_q90: float | None = None,
    delta: float | None = None,
    largest: float | None = None,
    complete_graph: bool = False,
) -> CaptureSize:
    """Average over the ways in which up to five lists can depend on each other.

    The size's `prior` is "1/N" or "1/unseen"; or log-normal, from a median and a 90th percentile.
    It has no end unless a `largest` size is given. `delta` is each history's prior weight, by
    default 1 over their number. The `complete_graph` says nothing of the unseen, and is left out.
    """
    checked_captures(captures, 2, MOST_LISTS, "Model averaging")
    check_choice(prior, ("1/N", "1/unseen"), "prior")
    delta = 2.0 ** -len(captures.lists) if delta is None else delta
    check_between(delta, "Delta", 1e-4, 100)
    log_normal = None
    if (prior_median, prior_q90) != (None, None):
        check_between(prior_median, "The prior's median", 1, 1e10)
        check_between(
            prior_q90, "The prior's 90th percentile", round(1.02 * (prior_median or 0) + 1), 1e12
        )
        log_normal = (
            log(prior_median or 0),
            log((prior_q90 or 0) / (prior_median or 0)) / ndtri(0.9),
        )
    if largest is not None:
        check_between(largest, "The largest size", len(captures) + 10, 1e12)
    if captures.strata and (log_normal or largest):
        raise InputError(
            "A prior or a largest size is of one population. Take one stratum at a time."
        )

    def log_prior(sizes: Floats, unseen: Floats) -> Floats:
        if log_normal:
            return np.asarray(
                -np.log(sizes) - ((np.log(sizes) - log_normal[0]) / log_normal[1]) ** 2 / 2
            )
        return np.where(
            (prior == "1/N") | (unseen > 0),
            -np.log(sizes if prior == "1/N" else unseen.clip(1)),
            -1e9,
        )

    result = by_stratum(partial(_averaged, log_prior, delta, largest, complete_graph), captures)
    return replace(result, prior_median=prior_median)


def _averaged(
    log_prior: Callable[[Floats, Floats], Floats],
    delta: float,
    largest: float | None,
    with_complete: bool,
    captures: Captures,
) -> ModelAverage:
    count, (complete, signs) = len(captures), decomposable_graphs(len(captures.lists))
    graphs = np.arange(len(signs) - (not with_complete))
    end = (largest or min(_FAR * count, 1e12)) // 1 - count

    def log_mass(unseen: Floats) -> Floats:
        """By graph and number unseen, with its greatest value at 0."""
        sizes = count + unseen
        shared = (
            log_prior(sizes, unseen)
            + gammaln(sizes + 1)
            - gammaln(unseen + 1)
            + np.log(np.gradient(unseen))
        )
        evidence = _log_evidence(captures.counts, delta, unseen)
        evidence[0] = shared  # The empty set's own evidence is 0, so its row can carry this.
        found: Floats = np.column_stack([np.ones(len(graphs)), signs[graphs, 1:]]) @ evidence
        found -= found.max()
        return found

    # Coarse grids find the sizes, and then the graphs, that hold any probability.
    first, last = 0.0, end
    for _ in range(8):
        unseen = _grid(first, last, 0, _COARSE)
        coarse = log_mass(unseen)
        held = np.flatnonzero(coarse.max(0) > -_NEGLIGIBLE)
        first, last = unseen[max(held[0] - 1, 0)], unseen[min(held[-1] + 1, len(unseen) - 1)]
        if len(held) > len(unseen) / 3:
            graphs = graphs[
                np.argsort(-coarse.max(1))[: max(8, (coarse.max(1) > -_NEGLIGIBLE).sum())]
            ]
            graphs.sort()
            break
    unseen = _grid(first, last, _MOST_EXACT if largest else _FINE, _FINE)
    joint = log_mass(unseen)
    np.exp(joint, out=joint)
    sizes, mass, totals = count + unseen, joint.sum(0), joint.sum(1) + 1e-300
    mass, chances = mass / mass.sum(), totals / totals.sum()
    likely = tuple(
        (
            terms_name(np.flatnonzero(complete[graphs[g]]).tolist()),
            float(chances[g]),
            float(joint[g] @ sizes / totals[g]),
            float(quantiles(sizes, joint[g] / totals[g], 0.5)),
        )
        for g in np.argsort(-chances)[:20]
    )
    size, lower, upper = quantiles(sizes, mass, [0.5, 0.025, 0.975]).tolist()
    medians = [median for _, chance, _, median in likely if chance >= _LIKELY] or [size]
    cautions = []
    if unsettled := max(medians) > WIDELY * min(medians):
        cautions.append(
            f"The likely models give from {figure(min(medians), 2)} to "
            f"{figure(max(medians), 2)}. Report the interval, not one figure."
        )
    if largest and mass[unseen > 0.9 * end].sum() > 0.01:
        cautions.append(
            "The largest size that you allowed cuts the interval. Raise it, or leave it out."
        )
    if with_complete and graphs[-1] == len(signs) - 1 and chances[-1] >= 0.15:
        cautions.append(f"The complete graph takes {chances[-1]:.0%}, and only repeats the prior.")
    endless = not largest and mass[unseen > end / 10].sum() > 0.001
    result = ModelAverage(
        "Model average",
        size,
        lower,
        inf if endless else upper,
        seen=count,
        sizes=sizes,
        mass=mass,
        draws=quantiles(sizes, mass, EVEN_LEVELS),
        delta=delta,
        settled=not unsettled,
        graphs=likely,
        cautions=tuple(cautions),
    )
    if endless or upper > 30 * size or captures.frequencies[0] == count:
        return result.unreliable(
            "The lists overlap too little to bound the size. Give a prior, or a largest size."
        )
    return result
