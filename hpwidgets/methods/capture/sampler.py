"""The latent-class model's sampler, compiled. It works on counts, not on people.

Gibbs sweeps alone creep, since each moves by about one over the root of the number of people. So
between them comes a Hamiltonian move on the likelihood with classes and the unseen summed out.

A `point` has a column for each class: the logits of its chance on each list, and last of its share
of the weight that earlier classes left. `cells` are histories as bits, the empty one first.
"""

import numpy as np

from hpwidgets.core.arrays import Floats, Ints
from hpwidgets.core.compiled import compiled

Generator = np.random.Generator
_ALPHA_SHAPE = _ALPHA_RATE = 0.25
_SWEEPS, _LEAPS, _ACCEPTED = 2, 150, 0.8


@compiled
def _log_gamma(rng: Generator, shape: float) -> float:
    """The log of a gamma variate, which for a small shape would itself underflow."""
    if shape >= 1:
        return float(np.log(rng.standard_gamma(shape)))
    return float(np.log(rng.standard_gamma(shape + 1)) - rng.standard_exponential() / shape)


@compiled
def _fill(point: Floats, cells: Ints, chance: Floats, joint: Floats) -> None:
    """The `chance` for each logit, and the `joint` chance of each cell and class."""
    lists, classes = len(point) - 1, point.shape[1]
    for row in range(lists + 1):
        for kind in range(classes):
            chance[row, kind] = 1 / (1 + np.exp(-point[row, kind]))
    chance[lists, classes - 1], rest = 1.0, 1.0
    for kind in range(classes):
        for row in range(len(cells)):
            joint[row, kind] = rest * chance[lists, kind]
        rest *= 1 - chance[lists, kind]
    for row in range(len(cells)):
        for source in range(lists):
            on = cells[row] >> source & 1
            for kind in range(classes):
                joint[row, kind] *= 1 - on + (2 * on - 1) * chance[source, kind]


@compiled
def _tally(cells: Ints, people: Floats, alpha: float, hits: Floats, misses: Floats) -> None:
    """From the people of each cell and class, each chance's beta posterior."""
    lists, classes = len(hits) - 1, hits.shape[1]
    hits[:] = 0
    for row in range(len(cells)):
        for source in range(lists + 1):
            if source == lists or cells[row] >> source & 1:
                for kind in range(classes):
                    hits[source, kind] += people[row, kind]
    later = alpha
    for kind in range(classes - 1, -1, -1):
        for source in range(lists):
            misses[source, kind] = 1 + hits[lists, kind] - hits[source, kind]
        misses[lists, kind] = later
        later += hits[lists, kind]
    hits += 1


@compiled
def _sweep(
    rng: Generator,
    point: Floats,
    alpha: float,
    cells: Ints,
    counts: Floats,
    work: tuple[Floats, Floats, Floats, Floats],
) -> tuple[float, float]:
    """One Gibbs sweep, in place. It returns the new alpha and the number unseen."""
    chance, people, hits, misses = work
    _fill(point, cells, chance, people)
    missed, classes = people[0].sum(), point.shape[1]
    unseen = rng.poisson(
        min(rng.standard_gamma(counts.sum()) * missed / max(1 - missed, 1e-12), 1e15)
    )
    for row in range(len(cells)):
        left, odds_left = int(counts[row]) if row else unseen, people[row].sum()
        for kind in range(classes):
            odds = people[row, kind]
            last = left == 0 or kind == classes - 1 or odds >= odds_left
            people[row, kind] = left if last else rng.binomial(left, odds / odds_left)
            left, odds_left = left - int(people[row, kind]), odds_left - odds
    _tally(cells, people, alpha, hits, misses)
    for row in range(len(point)):
        for kind in range(classes):
            point[row, kind] = _log_gamma(rng, hits[row, kind]) - _log_gamma(rng, misses[row, kind])
    rate = _ALPHA_RATE + np.logaddexp(0, point[-1, :-1]).sum()
    return rng.standard_gamma(_ALPHA_SHAPE + classes - 1) / rate, float(unseen)


@compiled
def _log_posterior(
    point: Floats,
    alpha: float,
    cells: Ints,
    counts: Floats,
    work: tuple[Floats, Floats, Floats, Floats],
) -> float:
    _fill(point, cells, work[0], work[1])
    by_cell = work[1].sum(1)
    value = (counts[1:] * np.log(by_cell[1:])).sum() - counts.sum() * np.log1p(-by_cell[0])
    value += (point[:-1] - 2 * np.logaddexp(0, point[:-1])).sum()
    return float(value + (point[-1, :-1] - (1 + alpha) * np.logaddexp(0, point[-1, :-1])).sum())


@compiled
def _hamiltonian(
    rng: Generator,
    point: Floats,
    alpha: float,
    step: float,
    cells: Ints,
    counts: Floats,
    work: tuple[Floats, Floats, Floats, Floats],
) -> bool:
    """One move, in place if it is accepted. The slopes are those of the expected tallies."""
    chance, people, hits, misses = work
    moved, push = point.copy(), rng.standard_normal(point.shape)
    push[-1, -1], seen = 0, counts.sum()
    before = _log_posterior(point, alpha, cells, counts, work) - (push**2).sum() / 2
    for leap in range(_LEAPS + 1):
        _fill(moved, cells, chance, people)
        for row in range(len(cells)):
            total = 0.0
            for kind in range(point.shape[1]):
                total += people[row, kind]
            scale = counts[row] / total if row else seen / (1 - total)
            for kind in range(point.shape[1]):
                people[row, kind] *= scale
        _tally(cells, people, alpha, hits, misses)
        misses[-1, -1], kick = 0, step if 0 < leap < _LEAPS else step / 2
        for row in range(len(point)):
            for kind in range(point.shape[1]):
                push[row, kind] += kick * (
                    hits[row, kind] - (hits[row, kind] + misses[row, kind]) * chance[row, kind]
                )
                moved[row, kind] += step * push[row, kind] * (leap < _LEAPS)
    after = _log_posterior(moved, alpha, cells, counts, work) - (push**2).sum() / 2
    accepted = bool(after - before > -rng.standard_exponential())
    if accepted:
        point[:] = moved
    return accepted


@compiled
def chain(
    rng: Generator, point: Floats, cells: Ints, counts: Floats, burn_in: int, draws: int
) -> Floats:
    """The number unseen, at each draw. The step is tuned during the burn-in, and then held."""
    work = (
        np.empty_like(point),
        np.empty((len(cells), point.shape[1])),
        np.empty_like(point),
        np.empty_like(point),
    )
    alpha, step, unseen = 0.1, 1 / np.sqrt(counts.sum()), np.empty(draws)
    for draw in range(-burn_in, draws):
        for _ in range(_SWEEPS):
            alpha, unseen[max(draw, 0)] = _sweep(rng, point, alpha, cells, counts, work)
        accepted = _hamiltonian(
            rng, point, alpha, step * rng.uniform(0.6, 1.2), cells, counts, work
        )
        if draw < 0:
            step *= np.exp((accepted - _ACCEPTED) / np.sqrt(10 + burn_in + draw))
    return unseen
