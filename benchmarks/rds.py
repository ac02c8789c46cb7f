"""RDS weights, bootstraps and SS-PSE beside the R packages RDS, RDStreeboot and sspse."""

import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np

import hpwidgets as hp
from benchmarks.timing import run_r, seconds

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
invisible(capture.output(t <- system.time(suppressWarnings({call}))))
cat(sum(t[1:2]) * {scale})
"""


def intervals(weights: str, kind: str, count: int) -> tuple[str, str, float]:
    options = f'weight.type="{weights}", uncertainty="{kind}", number.of.bootstrap.samples={count}'
    return "RDS", f'RDS.bootstrap.intervals(x, "hiv", N=N, {options})', 1000 / count


# The package, its call, and what scales its time to ours. Slow bootstraps are cut short.
PEERS = {
    "SS weights": ("RDS", 'for (i in 1:5) compute.weights(x, "Gile\'s SS", N=N)', 1 / 5),
    "Gile": intervals("Gile's SS", "Gile", 1000),
    "Salganik": intervals("RDS-II", "Salganik", 200),
    "HCG": intervals("HCG", "HCG", 50),
    "Tree": ("RDStreeboot", "treeboot.RDS(samp, c(0.025, 0.975), 1000)", 1),
    "SS-PSE": (
        "sspse",
        "posteriorsize(x, median.prior.size=N, visibility=FALSE, verbose=FALSE)",
        1,
    ),
    "SS-PSE, visibility": ("sspse", "posteriorsize(x, median.prior.size=N, verbose=FALSE)", 1),
}


def ours(survey: hp.Survey, size: int) -> dict[str, object]:
    estimate, fitted = partial(hp.rds_estimate, survey, "hiv"), hp.sspse(survey, size)
    return {
        "SS weights": partial(hp.rds_weights, survey, "ss", size),
        "Gile": partial(estimate, "ss", size, interval="gile"),
        "Salganik": partial(estimate, "rds2", interval="salganik"),
        "HCG": partial(estimate, "hcg", size, interval="hcg"),
        "Tree": partial(estimate, "rds2", interval="tree"),
        "SS-PSE": partial(hp.sspse, survey, size),
        "SS-PSE, visibility": partial(hp.sspse, survey, size, visibility=True),
        "A new prior": partial(fitted.with_prior, 1.5 * size),
        "A multiplier": partial(hp.multiplier, round(0.15 * size), survey, "got_object"),
        "Diagnostics": lambda: hp.rds_diagnostics(survey, "hiv").statements,
    }


def main() -> None:
    seed = int(np.random.default_rng().integers(2**31))
    for people in (500, 5000, 50_000):
        size = 2 * people
        table = hp.simulate_population(size, seed=seed).table(people, seeds=10, seed=seed)
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(path := Path(folder, "survey.csv"), index=False)
            survey = hp.read_rds(path)
            for name, work in ours(survey, size).items():
                took, beside = seconds(work), ""
                if name in PEERS and people == 500:
                    package, call, scale = PEERS[name]
                    said = run_r(package, READ.format(path=path, size=size, call=call, scale=scale))
                    peer = float(said.split()[-1]) if said else np.nan
                    beside = f"  {package} {1000 * peer:,.0f} ms, ratio {peer / took:,.0f}"
                print(f"{people:>6} {name:20} {1000 * took:10.2f} ms{beside}", flush=True)
            slider = hp.PriorSlider(survey, size).prior.slider

            def move(slider: object = slider) -> None:
                slider.index ^= 1

            print(f"{people:>6} {'The prior widget':20} {1000 * seconds(move):10.2f} ms")
            tracemalloc.start()
            hp.rds_estimate(survey, "hiv", "ss", size)
            print(f"{people:>6} peak memory {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB")
            tracemalloc.stop()


if __name__ == "__main__":
    main()
