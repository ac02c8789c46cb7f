"""How often capture-recapture, scale-up and mapping hold a simulated truth."""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
from joblib import Parallel, delayed

import hpwidgets as hp

SIZE = 3000
Found = dict[str, Callable[[], hp.Estimate]]


def two_lists(sizes: list[int], seed: int) -> Found:
    captures = hp.simulate_captures(SIZE, sizes, seed=seed)
    result = hp.two_lists(captures)
    return {"profile": lambda: result, "log": lambda: hp.Estimate("", result.estimate, *result.log)}


def lists(sizes: list[int], variation: float, odds_ratio: float, seed: int) -> Found:
    captures = hp.simulate_captures(
        SIZE, sizes, variation=variation, odds_ratio=odds_ratio, seed=seed
    )
    return {
        "independence": partial(hp.loglinear, captures),
        "best model": lambda: hp.model_search(captures).best,
        "its bootstrap": partial(hp.chosen_model, captures, replicates=200),
        "normal": partial(hp.loglinear, captures, heterogeneity="normal"),
        "average": partial(hp.model_average, captures),
        "latent": partial(hp.latent_class, captures, chains=2, draws=240, burn_in=100),
    }


def scale_up(hidden: int, clusters: int, clumping: float, seed: int) -> Found:
    total = 200_000 * SIZE // hidden
    district = hp.simulate_scale_up(total, SIZE, clusters=clusters, clumping=clumping, seed=seed)
    survey = hp.read_scale_up(district.households, district.known, total, missing_codes=[])
    return {
        "adjusted": partial(hp.scale_up, survey, "sex_workers", visibility=0.6, popularity=0.8),
        "generalised": partial(hp.generalised_scale_up, survey, "sex_workers", district.members),
        "unadjusted": partial(hp.scale_up, survey, "sex_workers"),
    }


def mapping(visited: float, roaming: float, seed: int) -> Found:
    town = hp.simulate_mapping(SIZE, visited=visited, roaming=roaming, seed=seed)
    shares = {"on_list": town.on_list, "present": town.present, "use_sites": town.use_sites}
    met = {"sites_used": town.sites_used, "asked": "hot spots"}

    def size(columns: dict[str, str], mobility: dict) -> hp.Estimate:
        return hp.mapping_size(hp.read_hot_spots(town.table, **columns), **shares, **mobility)

    return {
        "counts": partial(size, {"low": "", "high": ""}, met),
        "counts and ranges": partial(size, {}, met),
        "ranges": partial(size, {"count": ""}, met),
        "from a survey": partial(
            size, {}, {"sites_used": town.sites_used_in_survey, "asked": "population"}
        ),
        "no mobility": partial(size, {}, {}),
    }


SCENARIOS = {
    "2 lists of 500": partial(two_lists, [500, 500]),
    "2 lists of 150": partial(two_lists, [150, 150]),
    "3 lists": partial(lists, [600, 500, 400], 1, 1),
    "3 lists, two dependent": partial(lists, [600, 500, 400], 1, 2.5),
    "4 lists": partial(lists, [700, 600, 500, 400], 1, 1),
    "4 lists, two dependent": partial(lists, [700, 600, 500, 400], 1, 2.5),
    "4 lists, people differ": partial(lists, [700, 600, 500, 400], 3, 1),
    "scale-up, 1.5%, 50 clusters": partial(scale_up, 3000, 50, 0.5),
    "scale-up, 0.1%, 50 clusters": partial(scale_up, 200, 50, 0.5),
    "scale-up, 1.5%, 20 clumped clusters": partial(scale_up, 3000, 20, 1),
    "mapping, 40% visited": partial(mapping, 0.4, 0.8),
    "mapping, 15% visited": partial(mapping, 0.15, 0.8),
    "mapping, all visited, much roaming": partial(mapping, 1, 2.5),
}


def scored(scenario: str, seed: int) -> dict[str, tuple[bool, float]]:
    """A study that gives no estimate counts as a miss."""
    found = {}
    for name, method in SCENARIOS[scenario](seed).items():
        try:
            result = method()
            found[name] = (result.lower <= SIZE <= result.upper, result.estimate / SIZE)
        except hp.InputError:
            found[name] = (False, np.nan)
    return found


def main(studies: str = "500", beginning: str = "") -> None:
    print("Coverage in %, and the median estimate over the truth")
    for scenario in (name for name in SCENARIOS if name.startswith(beginning)):
        runs = Parallel(-1)(delayed(scored)(scenario, 1000 + seed) for seed in range(int(studies)))
        scores = {name: np.array([run[name] for run in runs]) for name in runs[0]}
        shown = (
            f"{name} {100 * s[:, 0].mean():.1f} ({np.nanmedian(s[:, 1]):.2f})"
            for name, s in scores.items()
        )
        print(f"{scenario}: {'; '.join(shown)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
