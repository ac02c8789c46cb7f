"""The homophily configuration graph estimator (Fellows 2019), for many resamples at once."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from hpwidgets.core.arrays import Bools, Floats, Ints
from hpwidgets.methods.rds.weights import Resamples, row_shares, successive_weights, tally

MAX_CLASSES = 10
_ROUNDS, _STEPS = 50, 40


@dataclass(frozen=True)
class HcgFit:
    """By resample: each place's weight, adding up to 1, and who has ties to whom."""

    weights: Floats
    mixing: Floats


def _shares(mixing: Floats, degree: Floats) -> Floats:
    """The shares at which as many ties run from a to b as from b to a."""
    flow = mixing * degree[..., None]
    shares = 1 / (flow / np.swapaxes(flow, -1, -2)).sum(-1)
    return np.asarray(shares / shares.sum(-1, keepdims=True))


def _at_least(shares: Floats, least: Floats) -> Floats:
    least = least / np.maximum(least.sum(-1, keepdims=True), 1)
    spare = np.maximum(shares - least, 1e-12)
    room = 1 - least.sum(-1, keepdims=True)
    return np.asarray(least + room * spare / spare.sum(-1, keepdims=True))


@dataclass(frozen=True)
class _Likelihood:
    """Who recruited whom, as each class's ties are used up. Axes: resample, period, class.

    `spent` is in people of the class's mean `degree`, as a share of the population.
    """

    pairs: Floats
    spent: Floats
    degree: Floats
    least: Floats

    def of(self, chosen: Ints) -> "_Likelihood":
        return _Likelihood(*(array[chosen] for array in vars(self).values()))

    def shares(self, logits: Floats) -> Floats:
        return _at_least(_shares(softmax(logits, -1), self.degree), self.least)

    def _chances(self, logits: Floats) -> tuple[Floats, Floats]:
        unspent = np.maximum(1 - self.spent / self.shares(logits)[:, None], 1e-6)
        odds = softmax(logits, -1)[:, None] * unspent[:, :, None]
        return odds / odds.sum(-1, keepdims=True), unspent

    def value(self, logits: Floats) -> Floats:
        return np.asarray((self.pairs * np.log(self._chances(logits)[0])).sum((1, 2, 3)))

    def scoring_step(self, logits: Floats) -> tuple[Floats, Floats]:
        """Fisher's step, and the gain that it promises.

        The log odds of a recruit in b are logits[a, b] + log(unspent[b]). The information is
        first found for the logits and the log shares as if they were free of each other.
        """
        count, size = logits.shape[:2]
        chances, unspent = self._chances(logits)
        pull = (1 - unspent) / unspent
        expected = chances * self.pairs.sum(-1, keepdims=True)
        misfit = self.pairs - expected
        spread = expected[..., None] * (np.eye(size) - chances[..., None, :])
        within = np.einsum("rabc,ad->rabdc", spread.sum(1), np.eye(size)).reshape(
            count, size**2, -1
        )
        across = np.einsum("rtabc,rtc->rabc", spread, pull).reshape(count, size**2, size)
        between = np.einsum("rtbc,rtb,rtc->rbc", spread.sum(2), pull, pull)

        nudged = logits + 1e-6 * np.eye(size**2).reshape(-1, 1, size, size)
        slopes = 1e6 * np.log(self.shares(nudged) / self.shares(logits)).transpose(1, 0, 2)
        mixed = across @ np.swapaxes(slopes, 1, 2)
        information = within + mixed + np.swapaxes(mixed, 1, 2)
        information += slopes @ between @ np.swapaxes(slopes, 1, 2) + 1e-6 * np.eye(size**2)
        score = misfit.sum(1).reshape(count, -1, 1)
        score += slopes @ (misfit.sum(2) * pull).sum(1)[..., None]
        step = np.linalg.solve(information, score)
        return step.reshape(logits.shape).clip(-2, 2), (step * score).sum((1, 2))

    def maximum(self, logits: Floats) -> Floats:
        logits, active = logits.copy(), np.arange(len(logits))
        for _ in range(_STEPS):
            part, start = self.of(active), logits[active]
            step, gain = part.scoring_step(start)
            before, trying = part.value(start), np.arange(len(active))
            for _ in range(6):
                trying = trying[part.of(trying).value((start + step)[trying]) < before[trying]]
                step[trying] /= 4
            step[trying], gain[trying] = 0, 0
            logits[active] += step
            if not (active := active[gain > 1e-3]).size:
                break
        return logits


def fit_hcg(
    resamples: Resamples,
    classes: Ints,
    degree: Floats,
    is_seed: Bools,
    population: float | None,
    periods: int,
) -> HcgFit:
    """Every place must have a known class. Without a population, no ties are used up.

    Recruits are pooled into `periods`, which frees the cost of a fit from the survey's size.
    """
    size, own = int(classes.max()) + 1, classes[resamples.people]
    degrees, which = np.unique(degree, return_inverse=True)
    cell = own * len(degrees) + which[resamples.people]
    shape = (len(own), size, len(degrees))
    everyone = tally(cell, size * len(degrees)).reshape(shape)
    recruited = tally(cell[:, ~is_seed], size * len(degrees)).reshape(shape)
    # A class with no recruit, as a resample may have, borrows the degrees that there are.
    for fallback in (everyone, everyone.sum(1, keepdims=True)):
        recruited = np.where(recruited.any(-1, keepdims=True), recruited, fallback)
    mean_degree = recruited.sum(-1) / (recruited / degrees).sum(-1)
    counts = resamples.transitions(classes, size)

    if population is None:
        mixing = row_shares(counts + (counts == 0).any((1, 2), keepdims=True))
        shares = _shares(mixing, mean_degree)
        each = np.where(is_seed, 1e-12, 1) / degree[resamples.people]
    else:
        pairs, spent = _by_period(resamples, own, degree[resamples.people], size, periods)
        members, ties = everyone.sum(-1), everyone @ degrees
        logits = np.log(row_shares(counts + 1))
        shares = _at_least(_shares(np.exp(logits), mean_degree), members / population)
        for _ in range(_ROUNDS):
            sizes = np.maximum(members, np.ceil(shares * population))
            weighted = recruited * successive_weights(degrees, recruited, np.maximum(sizes, 1))
            mean_degree = np.maximum(
                weighted @ degrees / weighted.sum(-1), ties / (shares * population)
            )
            reach = mean_degree * population
            least = np.maximum(ties / reach, members / population)
            likelihood = _Likelihood(pairs, spent / reach[:, None], mean_degree, least)
            logits = likelihood.maximum(logits)
            before, shares = shares, likelihood.shares(logits)
            if ((shares - before) ** 2).sum(-1).max() < 5e-5:
                break
        mixing = softmax(logits, -1)
        by_cell = successive_weights(
            degrees, everyone, np.maximum(members, np.ceil(shares * population))
        )
        each = np.take_along_axis(by_cell.reshape(len(own), -1), cell, 1)
    scale = shares / np.maximum(tally(own, size, each), 1e-300)
    weights = each * np.take_along_axis(scale, own, 1)
    return HcgFit(weights / weights.sum(1, keepdims=True), mixing)


def _by_period(
    resamples: Resamples, own: Ints, degree: Floats, size: int, periods: int
) -> tuple[Floats, Floats]:
    """Each period's pairs of classes, and each class's degree spent before its middle recruit."""
    linked = np.flatnonzero(resamples.recruiter >= 0)
    periods = min(periods, len(linked))
    period = np.arange(len(linked)) * periods // len(linked)
    keys = (period * size + own[:, resamples.recruiter[linked]]) * size + own[:, linked]
    pairs = tally(keys, periods * size**2).reshape(len(own), periods, size, size)
    middles = linked[(2 * np.arange(periods) + 1) * len(linked) // (2 * periods)]
    before = np.searchsorted(middles, np.arange(own.shape[1]), "right")
    spent = tally(before * size + own, (periods + 1) * size, degree).reshape(len(own), -1, size)
    # A pair that never occurs counts as half, or the shares would rest on 0 / 0.
    return pairs + 0.5 * ~pairs.any(1, keepdims=True) / periods, spent.cumsum(1)[:, :-1]
