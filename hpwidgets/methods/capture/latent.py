"""The Bayesian latent-class model (Manrique-Vallier 2016)."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import logit

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import check_whole
from hpwidgets.core.recipes import recorded
from hpwidgets.core.replicates import (
    DEFAULT_SEED,
    MAX_REPLICATES,
    MOST_R_HAT,
    Progress,
    chain_length,
    check_replicates,
    convergence,
    replicate,
)
from hpwidgets.methods.capture.captures import Captures, checked_captures
from hpwidgets.methods.capture.model import Model
from hpwidgets.methods.capture.size import CaptureSize, PosteriorSize, by_stratum, quantiles

FEWEST_EFFECTIVE = 400


@dataclass(frozen=True, kw_only=True, repr=False)
class LatentClass(PosteriorSize):
    """`draws` has a row for each chain."""

    effective: float
    r_hat: float
    seed: int

    @property
    def basis(self) -> str:
        return (
            f"{len(self.draws)} chains (seed {self.seed}) are worth {self.effective:,.0f} "
            f"independent draws, with an R-hat of {self.r_hat:.3f}. {super().basis}"
        )


@recorded
def latent_class(
    captures: Captures,
    *,
    classes: int = 10,
    chains: int = 4,
    draws: int = 1000,
    burn_in: int = 200,
    seed: int = DEFAULT_SEED,
    progress: Progress | None = None,
) -> CaptureSize:
    """People fall into up to `classes` hidden classes, within which the lists are independent.

    Each chain keeps its `draws` after the `burn_in`. The size's prior is 1 / N, with no end.
    """
    check_whole(classes, "The number of classes", 1, 50)
    check_whole(chains, "The number of chains", 2, 32)
    check_whole(burn_in, "The burn-in", 50, MAX_REPLICATES)
    check_replicates(draws, seed)
    work = partial(_sampled, classes, chains, burn_in, chain_length(draws), seed, progress)
    return by_stratum(work, checked_captures(captures))


def _chain(
    captures: Captures, classes: int, burn_in: int, draws: int, rng: np.random.Generator
) -> Floats:
    """From the fit of independent lists: begun with nobody unseen, a chain can stick for long."""
    from hpwidgets.methods.capture.sampler import chain

    lists, count = len(captures.lists), len(captures)
    unseen = Model(lists, (0, *(1 << j for j in range(lists)))).fit(captures.seen[None]).unseen[0]
    point = rng.logistic(size=(lists + 1, classes))
    point[:, 0] = logit(
        [*(captures.shared.diagonal() / (count + np.nan_to_num(unseen, nan=count) + 1)), 0.99]
    )
    cells = np.append(0, np.flatnonzero(captures.counts))
    return count + chain(rng, point, cells, captures.counts[cells], burn_in, draws)


def _sampled(
    classes: int,
    chains: int,
    burn_in: int,
    length: int,
    seed: int,
    progress: Progress | None,
    captures: Captures,
) -> LatentClass:
    draws = np.array(
        replicate(partial(_chain, captures, classes, burn_in, length), chains, seed, progress)
    )
    sizes, times = np.unique(draws, return_counts=True)
    mass, (effective, r_hat) = times / draws.size, convergence(np.log(draws))
    cautions = []
    if effective < FEWEST_EFFECTIVE or r_hat > MOST_R_HAT:
        cautions.append(
            "The chains have not run long enough for their figures to be steady. Take more draws."
        )
    if len(captures.lists) < 4:
        cautions.append(
            f"With {len(captures.lists)} lists, the model's prior weighs heavily on the result."
        )
    size, lower, upper = quantiles(sizes, mass, [0.5, 0.025, 0.975]).tolist()
    result = LatentClass(
        "Latent classes",
        size,
        lower,
        upper,
        seen=len(captures),
        sizes=sizes,
        mass=mass,
        draws=draws,
        effective=effective,
        r_hat=r_hat,
        seed=seed,
        cautions=tuple(cautions),
    )
    if captures.frequencies[0] == len(captures):
        return result.unreliable(
            "Nobody is on two lists, so the figure comes from the prior alone."
        )
    return result
