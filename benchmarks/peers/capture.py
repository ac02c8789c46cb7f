"""Capture-recapture beside Rcapture, dga, LCMCR and shinyrecap."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import hpwidgets as hp
from benchmarks import inputs
from benchmarks.peers.race import Peer, Race

SEARCH = "suppressWarnings(closedpMS.t(d, dfreq=TRUE, stopiflong=FALSE))"
AVERAGE = """
Y <- array(c(0, d$count), rep(2, k)); g <- get(data(list=paste0('graphs', k)))
bma.cr(Y, 0:({largest} - sum(Y)), delta=2^-k, g)
"""
LATENT = """
x <- data.frame(lapply(d[1:k], factor), Freq=d$count)[d$count > 0, ]
chain <- lcmCR(x, tabular=TRUE, K=10, seed=1, buffer_size=5000, thinning=50)
N <- lcmCR_PostSampl(chain, burnin=10000, samples=5000, thinning=50, output=FALSE)
"""


def races(times: int, rng: np.random.Generator, _: Path) -> Iterator[Race]:
    size = 10_000 * times
    for lists in (4, 5):
        captures = inputs.captures(size, lists, rng)
        setup = f'd <- read.csv(text="{captures.table.to_csv(index=False)}"); k <- {lists}'
        peer, latent = partial(Peer, setup=setup), partial(hp.latent_class, captures, draws=3000)
        yield Race(
            f"All models of {lists} lists, 10,000 people",
            lambda c=captures: hp.model_search(c).table,
            peer("Rcapture", SEARCH, runs=6 - lists),
            10,
        )
        yield Race(
            f"Model averaging, {lists} lists",
            partial(hp.model_average, captures, largest=3 * size),
            peer("dga", AVERAGE.format(largest=3 * size), runs=3),
            2,
        )
        yield Race(
            f"Latent classes, {lists} lists, an effective draw",
            latent,
            peer("LCMCR", LATENT, cost="t / coda::effectiveSize(N)"),
            2,
            latent().effective,
        )
    for kind, variation in (("None", 1), ("Normal", 2)):
        options = {"variation": 2, "heterogeneity": "normal"} if variation > 1 else {}
        call = f'simulateEstimates(100, {size}, c(0.1, 0.15, 0.2), "{kind}", {variation})'
        yield Race(
            "Power, 1,000 studies" + ", with heterogeneity" * (variation > 1),
            partial(hp.capture_power, size, [0.1 * size, 0.15 * size, 0.2 * size], **options),
            Peer("shinyrecap", call, cost="10 * t"),
            50,
        )
