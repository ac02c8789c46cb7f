"""The consensus beside the Triangulator."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import hpwidgets as hp
from benchmarks import inputs
from benchmarks.peers.race import Peer, Race


def _as_the_peer(estimates: list[hp.Estimate], prior: hp.Prior) -> object:
    result = hp.triangulate(estimates, prior)
    return result.quantile([0.05, 0.95]), result.unaccounted_variation


def _stan(result: hp.Consensus) -> Peer:
    """Its app's own call: 4 chains of 10,000, thinned by 5, with the model already compiled."""
    model = result.model
    arrays = (f"c({','.join(map(repr, a.tolist()))})" for a in (model.y, model.sigma, model.trust))
    call = (
        f"combine_estimates_stan({', '.join(arrays)}, {model.prior.mean}, {model.prior.sd}, "
        "multi=0.1, iter=10000, thin=5, refresh=0)"
    ).replace(",", ",\n")
    return Peer("triangulator", call, runs=3)


def races(times: int, rng: np.random.Generator, _: Path) -> Iterator[Race]:
    for count in (6, 1000):
        estimates = inputs.estimates(times * count, rng)
        centre = float(np.median([estimate.estimate for estimate in estimates]))
        prior = hp.Prior(centre * 1.3, centre * 2)
        beside = (_stan(hp.triangulate(estimates, prior)), 100) if count == 6 else ()
        work = partial(_as_the_peer, estimates, prior)
        yield Race(f"A consensus of {count:,} estimates", work, *beside)
