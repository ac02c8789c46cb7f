"""The simulated town that lessons 4 to 9 follow: its one true size, its data and its estimates.

The survey and the lists are of the same simulated women. The household survey and the mapping are
simulated from their number alone, so no row of those two matches a row of any other.
"""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

import hpwidgets as hp

if TYPE_CHECKING:
    from hpwidgets.methods.capture.captures import Captures
    from hpwidgets.methods.mapping.town import MappingStudy
    from hpwidgets.methods.rds.population import RdsPopulation
    from hpwidgets.methods.rds.survey import Survey
    from hpwidgets.methods.scaleup.population import District

SIZE = 3000
ADULTS = 200_000
GUESS = 1500
"""What the health office believed before any study."""
_MULTIPLIERS = {"got_object": "Key ring", "used_service": "Clinic", "at_event": "Party"}


@cache
def population() -> "RdsPopulation":
    """Every sex worker of the town, with whom she knows."""
    return hp.simulate_population(SIZE)


def survey() -> "Survey":
    """The RDS survey of 400 of them. Its file holds `population().table()`."""
    return hp.read_rds(hp.data_path("town_survey_simulated.csv"))


def lists() -> "Captures":
    """The three lists behind the multipliers, and an outreach team's, which meets one in five."""
    import pandas as pd

    traits = population().traits
    on = pd.DataFrame(
        {
            "clinic": traits["used_service"],
            "party": traits["at_event"],
            "key_ring": traits["got_object"],
            "outreach": (np.random.default_rng(1).random(SIZE) < 0.2).astype(int),
        }
    )
    return hp.read_captures(on[on.any(axis=1)])


def scale_up_study() -> "District":
    return hp.simulate_scale_up(ADULTS, SIZE)


def mapping_study() -> "MappingStudy":
    return hp.simulate_mapping(SIZE)


def survey_estimates() -> "list[hp.Estimate]":
    """Lesson 5's three multipliers and its SS-PSE."""
    answers, counts = survey(), population().counts
    multipliers = [
        hp.multiplier(counts[column], answers, column, name=f"{name} multiplier")
        for column, name in _MULTIPLIERS.items()
    ]
    return [*multipliers, hp.sspse(answers, prior_median=GUESS)]


def capture_estimate() -> "hp.Estimate":
    """Lesson 6's average over the models of the four lists."""
    return hp.model_average(lists()).renamed("Capture-recapture")


def scale_up_estimate() -> "hp.Estimate":
    """Lesson 7's generalised estimate."""
    study = scale_up_study()
    households = hp.read_scale_up(study.households, study.known, ADULTS)
    found = hp.generalised_scale_up(households, "sex_workers", study.members)
    return found.renamed("Network scale-up")


def mapping_estimate() -> "hp.Estimate":
    """Lesson 8's size at one time."""
    study = mapping_study()
    return hp.mapping_size(
        hp.read_hot_spots(study.table),
        sites_used=study.sites_used,
        asked="hot spots",
        on_list=study.on_list,
        present=study.present,
        use_sites=study.use_sites,
    )


def estimates() -> "list[hp.Estimate]":
    """What lessons 5 to 8 found, by the same calls on the same data."""
    return [*survey_estimates(), capture_estimate(), scale_up_estimate(), mapping_estimate()]
