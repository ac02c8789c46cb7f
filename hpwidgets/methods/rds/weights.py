"""How much each person counts, for the survey and for many resamples of it at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import connected_components

from hpwidgets.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Resamples:
    """A row for each resample: who fills each place in it, and how many `times` they count.

    `recruiter` is the place of each place's recruiter, or -1.
    """

    people: Ints
    recruiter: Ints
    times: Floats | None = None

    def tally(self, keys: Ints, size: int, amounts: Floats | None = None) -> Floats:
        """By resample, the count or the sum of `amounts` for each key. A key below 0 is skipped."""
        if self.times is not None:
            amounts = self.times if amounts is None else amounts * self.times
        return tally(keys, size, amounts)

    def transitions(self, classes: Ints, count: int) -> Floats:
        """By resample, the recruits of each class (column) by their recruiter's class (row)."""
        own = classes[self.people]
        above = own[:, self.recruiter]
        linked = (self.recruiter >= 0) & (own >= 0) & (above >= 0)
        pairs = np.where(linked, above * count + own, -1)
        return self.tally(pairs, count**2).reshape(-1, count, count)


def as_surveyed(recruiter: Ints) -> Resamples:
    return Resamples(np.arange(len(recruiter))[None], recruiter)


def tally(keys: Ints, size: int, amounts: Floats | None = None) -> Floats:
    """`bincount` along each row, skipping keys of -1."""
    flat = keys + 1 + (size + 1) * np.arange(len(keys))[:, None]
    weights = None if amounts is None else amounts.ravel()
    counts = np.bincount(flat.ravel(), weights, len(keys) * (size + 1))
    return counts.reshape(len(keys), -1)[:, 1:].astype(float)


def successive_weights(degrees: Floats, counts: Floats, population: ArrayLike) -> Floats:
    """1 / (1 - exp(-t d)) for each degree, with t such that the weights add up to the population.

    The last axis of `counts` runs over `degrees`. The log of the number unsampled is convex in t,
    and the start is below the root, so Newton's steps never overshoot.
    """
    counts = np.maximum(counts, 1e-200)
    sampled = counts.sum(-1, keepdims=True)
    unsampled = np.maximum(np.asarray(population)[..., None] - sampled, 1e-12 * sampled)
    t = (counts / degrees).sum(-1, keepdims=True) / (unsampled + sampled / 2)
    for _ in range(100):
        odds = 1 / np.expm1(np.minimum(t * degrees, 200))
        total = (counts * odds).sum(-1, keepdims=True)
        gap = np.log(total / unsampled)
        if np.abs(gap).max() < 1e-11:
            break
        t = t + gap * total / (counts * degrees * odds * (1 + odds)).sum(-1, keepdims=True)
    return np.asarray(1 + odds)


def ss_weights(degree: Floats, population: float) -> Floats:
    degrees, which, counts = np.unique(degree, return_inverse=True, return_counts=True)
    return successive_weights(degrees, counts.astype(float), population)[which]


def row_shares(counts: Floats) -> Floats:
    """Each row scaled to 1. A class that recruited nobody is taken to recruit all alike."""
    filled = np.where(counts.sum(-1, keepdims=True) > 0, counts, 1.0)
    return np.asarray(filled / filled.sum(-1, keepdims=True))


def equilibrium(counts: Floats) -> Floats:
    """The mix of classes that recruitment settles on, for one matrix of transitions or many."""
    size = counts.shape[-1]
    # The trace of mixing gives a resample whose classes never met an answer too.
    system = np.swapaxes(row_shares(row_shares(counts) + 1e-13), -1, -2) - np.eye(size) + 1
    shares = np.linalg.solve(system, np.ones((size, 1)))[..., 0].clip(0)
    return np.asarray(shares / shares.sum(-1, keepdims=True))


def cut_off(counts: Floats) -> list[int]:
    """The classes outside the largest set that all reach each other by recruitment."""
    _, part = connected_components(row_shares(counts) > 0, connection="strong")
    largest = np.bincount(part, counts.sum(0)).argmax()
    return [int(level) for level in np.flatnonzero(part != largest)]


def rds1_weights(resamples: Resamples, classes: Ints, degree: Floats) -> Floats:
    """A class's share is its equilibrium share over its harmonic mean degree."""
    count, own = int(classes.max()) + 1, classes[resamples.people]
    members = np.maximum(resamples.tally(own, count), 1)
    reciprocal = resamples.tally(own, count, 1 / degree[resamples.people]) / members
    each = equilibrium(resamples.transitions(classes, count)) * reciprocal / members
    return np.take_along_axis(each, own, 1) * (own >= 0)
