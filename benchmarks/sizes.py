"""Capture-recapture beside Rcapture, dga, LCMCR and shinyrecap; and scale-up and mapping."""

import time
from functools import partial

import numpy as np

import hpwidgets as hp
from benchmarks.timing import run_r, seconds

TIMED = (
    "invisible(capture.output(t <- system.time(for (i in 1:{runs}) {call}))); t <- sum(t[1:2]) / "
    "{runs}"
)
SIZE = 10_000


def in_r(package: str, captures: object, call: str, runs: int = 1, then: str = "t") -> float:
    setup = f'd <- read.csv(text="{captures.table.to_csv(index=False)}"); k <- ncol(d) - 1\n'
    said = run_r(package, f"{setup}{TIMED.format(runs=runs, call=call)}; cat({then})")
    return float(said.split()[-1]) if said else np.nan


def show(job: str, ours: float, peer: float = np.nan, unit: str = "ms") -> None:
    beside = "" if np.isnan(peer) else f", the peer {1000 * peer:,.1f}, ratio {peer / ours:,.1f}"
    print(f"{job}: {1000 * ours:,.2f} {unit}{beside}", flush=True)


def capture(seed: int) -> None:
    for lists in (4, 5):
        sizes = np.linspace(1900, 700, lists).tolist()
        captures = hp.simulate_captures(SIZE, sizes, variation=2, odds_ratio=2, seed=seed)
        peer = in_r(
            "Rcapture",
            captures,
            "suppressWarnings(closedpMS.t(d, dfreq=TRUE, stopiflong=FALSE))",
            6 - lists,
        )
        show(
            f"{lists} lists, all models", seconds(lambda c=captures: hp.model_search(c).table), peer
        )
        table = "{Y <- array(c(0, d$count), rep(2, k)); g <- get(data(list=paste0('graphs', k)))"
        average = f"{table}; bma.cr(Y, 0:(30000 - sum(Y)), delta=2^-k, g)}}"
        peer = in_r("dga", captures, average, 5)
        show(
            f"{lists} lists, averaging to 30,000",
            seconds(partial(hp.model_average, captures, largest=30_000)),
            peer,
        )
        show(f"{lists} lists, averaging with no end", seconds(partial(hp.model_average, captures)))
        sample = (
            "{x <- data.frame(lapply(d[1:k], factor), Freq=d$count)[d$count > 0, ]; N <- "
            "lcmCR_PostSampl(lcmCR(x, tabular=TRUE, "
            "K=10, seed=1, buffer_size=5000, thinning=50), burnin=10000, samples=5000, "
            "thinning=50, output=FALSE)}"
        )
        peer = in_r("LCMCR", captures, sample, then="t / coda::effectiveSize(N)")
        hp.latent_class(captures, draws=20)
        start, result = time.process_time(), hp.latent_class(captures, draws=3000)
        show(
            f"{lists} lists, latent classes",
            (time.process_time() - start) / result.effective,
            peer,
            "ms an effective draw",
        )
        show(
            f"{lists} lists, a profile interval",
            seconds(partial(hp.loglinear, captures)),
            in_r("Rcapture", captures, 'closedpCI.t(d, dfreq=TRUE, m="Mt")', 3),
        )
        show(
            f"{lists} lists, the chosen model's bootstrap",
            seconds(partial(hp.chosen_model, captures)),
        )
    many = hp.simulate_captures(SIZE, [1000] * 10, odds_ratio=2, seed=seed)
    show("10 lists, stepwise", seconds(partial(hp.model_search, many)))
    for kind, options in (("None", {}), ("Normal", {"variation": 2, "heterogeneity": "normal"})):
        variation = options.get("variation", 1)
        call = f'simulateEstimates(100, 5000, c(0.1, 0.15, 0.2), "{kind}", {variation})'
        peer = 10 * in_r("shinyrecap", captures, call)
        show(
            f"Power, heterogeneity {kind}",
            seconds(partial(hp.capture_power, 5000, [500, 750, 1000], **options)),
            peer,
        )


def others(seed: int) -> None:
    for clusters in (120, 1200):
        district = hp.simulate_scale_up(clusters=clusters, seed=seed)
        read = partial(
            hp.read_scale_up, district.households, district.known, district.total, missing_codes=[]
        )
        survey = read()
        show(
            f"{len(survey):,} respondents, scale-up",
            seconds(lambda read=read: hp.scale_up(read(), "sex_workers")),
        )
        show(
            f"{len(survey):,} respondents, with trimming",
            seconds(partial(hp.scale_up, survey, "sex_workers", trim=True)),
        )
    for spots in (300, 3000):
        town = hp.simulate_mapping(20 * spots, hot_spots=spots, seed=seed)
        given = {"sites_used": town.sites_used, "asked": "hot spots", "use_sites": town.use_sites}
        show(
            f"{spots:,} hot spots",
            seconds(lambda t=town, g=given: hp.mapping_size(hp.read_hot_spots(t.table), **g)),
        )


def main() -> None:
    seed = int(np.random.default_rng().integers(2**31))
    capture(seed)
    others(seed)


if __name__ == "__main__":
    main()
