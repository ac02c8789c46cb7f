"""How often the national interval holds a simulated country's total. About 30 CPU minutes."""

import sys

import numpy as np

import hpwidgets as hp

# Areas, sites, the true share of the errors that sites have in common, and the covariates used.
SCENARIOS = [(40, 10, 0.5, []), (40, 4, 0.5, []), (40, 30, 0.5, ["roads"])]


def main(countries: int = 150) -> None:
    for areas, sites, shared, covariates in SCENARIOS:
        found = []
        for seed in range(countries):
            country, truth = hp.simulate_country(
                areas, sites, shared_error=shared, seed=1000 * sites + seed
            )
            total = hp.national_total(country, covariates=covariates, draws=400)
            checked = [not area.surprising for area in total.areas if area.urban]
            found.append(
                (
                    total.lower <= truth <= total.upper,
                    total.estimate / truth,
                    total.upper / total.lower,
                    np.mean(checked),
                )
            )
        covered, ratio, width, predicted = np.array(found).T
        print(
            f"{sites} of {areas} areas: {100 * covered.mean():.1f}% covered, estimate over truth "
            f"{np.median(ratio):.2f}, upper over lower {np.median(width):.1f}, sites predicted "
            f"{100 * predicted.mean():.0f}%",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
