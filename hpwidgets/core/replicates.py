"""Long work: seeded replicates, with progress and a way to stop."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import check_whole

DEFAULT_SEED = 1
MAX_REPLICATES = 100_000
FEWEST_REPLICATES = 20
MOST_R_HAT = 1.05
_BATCHES = 10
_NUMBERS_A_BATCH = 250_000

Progress = Callable[[float, float], None]
"""Called with the work done and the work in all. Raising in it cancels the work."""
Result = TypeVar("Result")


def checked_seed(seed: int) -> int:
    check_whole(seed, "The seed", 0, 2**63 - 1)
    return seed


def check_replicates(count: int, seed: int, *, allow_none: bool = False) -> None:
    if not (allow_none and count == 0):
        check_whole(count, "The number of replicates", FEWEST_REPLICATES, MAX_REPLICATES)
    checked_seed(seed)


def part_of(progress: Progress | None, part: int, parts: int) -> Progress | None:
    """The progress of one of several steps, as progress of the whole."""
    return progress and (lambda done, total: progress(part + done / total, parts))


def replicate(
    work: Callable[[np.random.Generator], Result], count: int, seed: int, progress: Progress | None
) -> tuple[Result, ...]:
    """Each replicate has its own random stream, so `joblib.parallel_config` changes no result."""
    if not count:
        return ()
    from joblib import Parallel, delayed

    streams = np.random.default_rng(seed).spawn(count)
    results: list[Result] = []
    with Parallel() as parallel:
        # In batches, since not every backend can hand results over as they come.
        batch = 1 if parallel.n_jobs == 1 else max(1, count // 20)
        for start in range(0, count, batch):
            if progress:
                progress(start, count)
            results += parallel(delayed(work)(rng) for rng in streams[start : start + batch])
    return tuple(results)


def in_batches(
    work: Callable[[np.random.Generator, int], Floats],
    count: int,
    cost: int,
    seed: int,
    progress: Progress | None,
) -> Floats:
    """For `work` that makes many replicates as rows of an array, each from about `cost` numbers."""
    batches = -(-count // max(1, _NUMBERS_A_BATCH // cost))
    size = -(-count // batches)
    return np.concatenate(replicate(lambda rng: work(rng, size), batches, seed, progress))[:count]


def chain_length(draws: int) -> int:
    """Rounded up, so that `convergence` can cut a chain into halves and into batches."""
    return draws + -draws % (2 * _BATCHES)


def convergence(draws: Floats) -> tuple[float, float]:
    """The effective sample size, by batch means, and the split R-hat. Each row is a chain."""
    if not np.ptp(draws):
        return float(draws.size), 1.0
    means = draws.reshape(len(draws) * _BATCHES, -1).mean(1)
    halves = draws.reshape(2 * len(draws), -1)
    effective = min(len(means) * draws.var(ddof=1) / means.var(ddof=1), draws.size)
    return float(effective), float(
        np.sqrt(1 + halves.mean(1).var(ddof=1) / max(halves.var(1).mean(), 1e-12))
    )
