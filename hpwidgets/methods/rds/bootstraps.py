"""Ways to draw surveys like the one in hand."""

from collections.abc import Callable
from functools import partial

import numpy as np

from hpwidgets.core.arrays import Floats, Ints
from hpwidgets.methods.rds import kernels
from hpwidgets.methods.rds.sample import Sample
from hpwidgets.methods.rds.weights import Resamples, as_surveyed, row_shares, ss_weights

Draw = Callable[[np.random.Generator, int], Resamples]
"""From a random stream, that many resamples."""
LARGEST_POPULATION = 100
"""In samples. Beyond it, nobody is used up to any effect."""


def _sorted_by(keys: Ints, size: int) -> tuple[Ints, Ints]:
    """The positions whose key is not -1, by key; and where each key's run starts."""
    members = np.argsort(keys, kind="stable")[(keys < 0).sum() :]
    return members, np.searchsorted(keys[members], np.arange(size + 1))


def _transitions(sample: Sample, classes: Ints) -> Floats:
    return row_shares(as_surveyed(sample.recruiter).transitions(classes, classes.max() + 1)[0])


def salganik(sample: Sample, classes: Ints) -> Draw:
    """One chain that moves between classes as recruitment did."""
    members, first = _sorted_by(classes, classes.max() + 1)
    cumulative, chain = _transitions(sample, classes).cumsum(1), np.arange(len(members)) - 1
    return lambda rng, count: Resamples(
        kernels.chains(rng, count, members, first, cumulative), chain
    )


def tree(sample: Sample) -> Draw:
    """Seeds, and then each person's recruits, drawn with replacement."""
    members, first = _sorted_by(sample.recruiter + 1, len(sample) + 1)
    return lambda rng, count: _repeated(sample, kernels.trees(rng, count, members, first))


def broods(sample: Sample) -> Draw:
    """Each recruiter's recruits as one cluster, taken a Poisson number of times."""
    by_id = np.array(sample.survey.links.ids)[sample.rows].argsort().argsort()
    own = np.where(sample.recruiter < 0, -1 - by_id, by_id[sample.recruiter])
    names, brood = np.unique(own, return_inverse=True)
    return lambda rng, count: _repeated(
        sample, rng.poisson(1, (count, len(names))).astype(float)[:, brood]
    )


def _repeated(sample: Sample, times: Floats) -> Resamples:
    return Resamples(np.broadcast_to(np.arange(len(sample)), times.shape), sample.recruiter, times)


def gile(sample: Sample, classes: Ints, population: float | None) -> Draw:
    """New surveys of a population that is rebuilt from the successive-sampling weights."""
    known, count = classes >= 0, int(classes.max()) + 1
    sizes = ss_weights(sample.degree, min(population or np.inf, LARGEST_POPULATION * len(sample)))
    ties = np.bincount(classes[known], (sizes * sample.degree)[known], count)
    flow = _transitions(sample, classes) * ties[:, None]
    seeds = min(int((sample.recruiter < 0).sum()), int(known.sum()))
    recruiter = np.where(np.arange(known.sum()) < seeds, -1, 0)
    mixing, broods = np.vstack([flow + flow.T, ties]), sample.recruits[sample.recruits > 0]
    return partial(_depleting, _cells(classes, sample.degree, sizes), mixing, recruiter, broods)


def configuration_graph(
    sample: Sample, classes: Ints, recruiter: Ints, sizes: Floats, mixing: Floats
) -> Draw:
    """The forest of those whose class is known, filled anew from the fitted population."""
    known = classes >= 0
    mixing = np.vstack([mixing, np.bincount(classes[known], sizes[known])])
    cells = _cells(classes, sample.degree, np.maximum(sizes, 1))
    return partial(_depleting, cells, mixing, recruiter, np.empty(0, np.intp))


def _cells(classes: Ints, degree: Floats, sizes: Floats) -> tuple[Ints, Ints, Ints, Floats, Floats]:
    """People of one class and, to within 3%, one degree. Those with most ties come first."""
    known = np.flatnonzero(classes >= 0)
    step = np.round(32 * np.log(degree[known] / degree.min())).astype(np.intp).clip(max=800)
    keys, cell = np.unique(classes[known] * 1000 + step, return_inverse=True)
    size = np.bincount(cell, sizes[known]).astype(float)
    # Whole numbers, so that a class's ties come to exactly 0 as it is used up.
    ties: Floats = np.round(1000 * np.exp(keys % 1000 / 32))
    order = np.lexsort((-size * ties, keys // 1000))
    members, first = _sorted_by(np.argsort(order)[cell], len(keys))
    first_cell = np.searchsorted(keys // 1000, np.arange(classes.max() + 2))
    return known[members], first, first_cell, ties[order], size[order]


def _depleting(
    cells: tuple[Ints, Ints, Ints, Floats, Floats],
    mixing: Floats,
    recruiter: Ints,
    broods: Ints,
    rng: np.random.Generator,
    count: int,
) -> Resamples:
    # With a trace of every class in every row, a chain goes on when its own class is used up.
    mixing = row_shares(mixing) + 1e-12
    return Resamples(kernels.depletions(rng, count, cells, mixing, recruiter, broods), recruiter)
