"""RDS weights, bootstraps and SS-PSE beside the R packages RDS, RDStreeboot and sspse."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import hpwidgets as hp
from benchmarks import inputs
from benchmarks.peers.race import Peer, Race

READ = """
d <- read.csv("{path}", colClasses=c(id="character", recruiter_id="character"))
d$recruiter_id[d$recruiter_id == ""] <- "seed"
d$order <- seq_len(nrow(d)); d$hiv <- factor(d$hiv)
x <- RDS::as.rds.data.frame(d, recruiter.id="recruiter_id", network.size="network_size",
                            max.coupons=3, time="order")
linked <- d$recruiter_id != "seed"
samp <- list(nodes=seq_len(nrow(d)), degree=d$network_size,
             traits=data.frame(y=as.integer(d$hiv) - 1),
             edges=data.frame(node1=as.integer(d$recruiter_id[linked]), node2=which(linked)))
N <- {size}
"""


def races(times: int, rng: np.random.Generator, folder: Path) -> Iterator[Race]:
    size, path = 1000 * times, folder / f"survey-{times}.csv"
    inputs.rds_table(size // 2, rng).to_csv(path, index=False)
    survey, peer = (
        hp.read_rds(path),
        partial(Peer, setup=READ.format(path=path.as_posix(), size=size)),
    )
    estimate = partial(hp.rds_estimate, survey, "hiv")

    def bootstrap(weights: str, kind: str, count: int) -> Peer:
        """A slow one is cut short, and scaled up to 1,000 replicates."""
        options = (
            f'weight.type="{weights}", uncertainty="{kind}", number.of.bootstrap.samples={count}'
        )
        return peer(
            "RDS", f'RDS.bootstrap.intervals(x, "hiv", N=N, {options})', cost=f"t * 1000 / {count}"
        )

    yield Race(
        "Successive-sampling weights, 500 people",
        partial(hp.rds_weights, survey, "ss", size),
        peer("RDS", """compute.weights(x, "Gile's SS", N=N)""", runs=5),
        50,
    )
    yield Race(
        "Gile's bootstrap", partial(estimate, "ss", size), bootstrap("Gile's SS", "Gile", 1000), 2
    )
    yield Race(
        "Salganik's bootstrap", partial(estimate, "rds2"), bootstrap("RDS-II", "Salganik", 200), 50
    )
    yield Race(
        "Configuration-graph bootstrap",
        partial(estimate, "hcg", size),
        bootstrap("HCG", "HCG", 50),
        50,
    )
    yield Race(
        "Tree bootstrap",
        partial(estimate, "rds2", interval="tree"),
        peer("RDStreeboot", "treeboot.RDS(samp, c(0.025, 0.975), 1000)"),
        50,
    )
    for job, visibility in (("SS-PSE", False), ("SS-PSE with imputed visibility", True)):
        options = f"visibility={str(visibility).upper()}, verbose=FALSE"
        call = f"posteriorsize(x, median.prior.size=N, {options})"
        yield Race(
            job, partial(hp.sspse, survey, size, visibility=visibility), peer("sspse", call), 50
        )
    large = hp.read_rds(inputs.rds_table(5000 * times, rng))
    yield Race(
        "Gile's bootstrap, 5,000 people", partial(hp.rds_estimate, large, "hiv", "ss", 10 * size)
    )
