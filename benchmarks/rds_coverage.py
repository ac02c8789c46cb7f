"""How often the intervals from an RDS survey hold the truth.

python -m benchmarks.rds_coverage estimates|sizes [SURVEYS]; each takes about 20 CPU minutes.
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import hpwidgets as hp
from hpwidgets.methods.rds.estimator import INTERVALS_OF
from hpwidgets.methods.rds.population import RdsPopulation

SAMPLE, REPLICATES = 400, 500
# Population, homophily, and the SD of the error in a log network size.
SCENARIOS = [
    (3000, 0, 0),
    (3000, 0.5, 0),
    (3000, 0, 0.4),
    (3000, 0.5, 0.4),
    (1000, 0, 0),
    (1000, 0.5, 0.4),
]


def estimates(population: RdsPopulation, survey: hp.Survey, size: int) -> tuple[dict, list]:
    found = {}
    for method in ("ss", "rds2", "rds1", "hcg"):
        for interval in INTERVALS_OF[method]:
            known = size if method in ("ss", "hcg") else None
            result = hp.rds_estimate(survey, "hiv", method, known, REPLICATES, interval=interval)
            found[f"{method}, {interval}"] = (result.shares[1], population.prevalence)
    age = hp.rds_estimate(survey, "age", "ss", size, REPLICATES).shares[0]
    found["mean age, default"] = (age, population.traits["age"].mean())
    users = hp.rds_estimate(survey.where("used_service", 1), "hiv", "ss", size, REPLICATES)
    truth = population.traits["hiv"][population.traits["used_service"] == 1].mean()
    found["a subgroup, default"] = (users.shares[1], truth)
    return found, []


def sizes(population: RdsPopulation, survey: hp.Survey, size: int) -> tuple[dict, list]:
    found = {}
    for interval in ("gile", "salganik"):
        multipliers = [
            hp.multiplier(count, survey, name, interval=interval, replicates=REPLICATES)
            for name, count in population.counts.items()
        ]
        found |= {f"{m.name}, {interval}": (m, size) for m in multipliers}
        found[f"their consensus, {interval}"] = (hp.triangulate(multipliers), size)
    for visibility in (True, False):
        fit = hp.sspse(survey, size, visibility=visibility)
        for factor in (1, 0.5, 2):
            found[f"{fit.name}, prior x {factor}"] = (fit.with_prior(factor * size), size)
    _, service, event = multipliers
    errors = np.log([service.estimate, event.estimate, fit.estimate])
    return found, [*errors, np.dot(service.loadings, event.loadings)]


PARTS = {"estimates": (estimates, 1500), "sizes": (sizes, 500)}


def one_survey(
    part: str, size: int, homophily: float, misreporting: float, seed: int
) -> tuple[dict, list]:
    population = hp.simulate_population(size, homophily=homophily, seed=seed)
    survey = population.survey(SAMPLE, misreporting=misreporting, seed=seed)
    found, errors = PARTS[part][0](population, survey, size)
    scored = {
        name: (e.lower <= truth <= e.upper, (e.upper - e.lower) / truth)
        for name, (e, truth) in found.items()
    }
    return scored, errors


def main(part: str = "estimates", surveys: str = "") -> None:
    coverage, width = {}, {}
    for number, scenario in enumerate(SCENARIOS):
        seeds = range(10_000 * number, 10_000 * number + int(surveys or PARTS[part][1]))
        scores, errors = zip(
            *Parallel(-1)(delayed(one_survey)(part, *scenario, s) for s in seeds), strict=True
        )
        by_name = {name: np.array([score[name] for score in scores]) for name in scores[0]}
        coverage[str(scenario)] = {name: 100 * s[:, 0].mean() for name, s in by_name.items()}
        width[str(scenario)] = {name: np.nanmedian(s[:, 1]) for name, s in by_name.items()}
        if part != "sizes":
            continue
        true, carried = np.corrcoef(np.array(errors).T)[0], np.array(errors)[:, 3]
        print(
            f"{scenario}: service and event errors correlate {true[1]:.2f}; the bootstrap says "
            f"{carried.mean():.2f} (SD {carried.std():.2f}). Service and SS-PSE: {true[2]:.2f}.",
            flush=True,
        )
    print("Coverage, %", pd.DataFrame(coverage).round(1).to_string(), sep="\n")
    print("Median width over the truth", pd.DataFrame(width).round(2).to_string(), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
