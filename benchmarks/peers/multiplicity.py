"""Multiplicity estimates beside R's survey package."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import hpwidgets as hp
from benchmarks import inputs
from benchmarks.peers.race import Peer, Race

# Both start from data frames in memory, and end with the same five standard errors.
SETUP = """
units <- read.csv("{stem}units.csv"); links <- read.csv("{stem}links.csv"); units$M <- {size}
job <- function() {{
  sums <- rowsum(cbind(1, links$hiv == "positive") / links$multiplicity, links$unit)
  own <- sums[match(units$unit, as.integer(rownames(sums))), ]; own[is.na(own)] <- 0
  units$w <- own[, 1]; units$u <- own[, 2]
  design <- svydesign(~1, fpc=~M, data=units)
  total <- svytotal(~w, design); share <- svyratio(~u, ~w, design)
  ratio <- predict(svyratio(~w, ~caseload, design), total={caseload})
  fit <- svyglm(w ~ caseload + outreach, design)
  greg <- svytotal(~w, calibrate(design, ~caseload + outreach, c({size}, {caseload}, {outreach})))
  c(SE(total), SE(share), ratio$se, SE(fit)[2], SE(greg))
}}
"""


def _job(units: pd.DataFrame, links: pd.DataFrame, totals: dict[str, float]) -> tuple[float, ...]:
    sample = hp.read_multiplicity(units, links, frame_size=2 * len(units), frame_totals=totals)
    fit = hp.multiplicity_regression(sample, ["caseload", "outreach"], inference="design")
    return (
        hp.multiplicity_total(sample).se,
        hp.multiplicity_ratio(sample, "hiv = positive").se,
        hp.ratio_total(sample, "caseload").se,
        fit.coefficients.loc["caseload", "se"],
        hp.regression_total(fit).se,
    )


def races(times: int, rng: np.random.Generator, folder: Path) -> Iterator[Race]:
    for sampled, each in ((200, 4), (10_000, 1), (10_000, 10)):
        units, links, totals = inputs.network(times * sampled, each, rng)
        stem = (folder / f"{len(units)}-{each}").as_posix()
        units.to_csv(f"{stem}units.csv", index=False)
        links.to_csv(f"{stem}links.csv", index=False)
        work = partial(_job, units, links, totals)
        check = f"stopifnot(abs(job() / c{tuple(map(float, work()))} - 1) < 1e-8)"
        setup = SETUP.format(stem=stem, size=2 * len(units), **totals)
        job = f"Multiplicity, {sampled:,} units and {sampled * each:,} reports"
        yield Race(job, work, Peer("survey", "job()", setup, 5, check=check), 10 * (sampled > 200))
