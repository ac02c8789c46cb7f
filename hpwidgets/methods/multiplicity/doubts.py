"""What is odd in a multiplicity sample, but leaves it usable."""

from collections.abc import Iterator

import numpy as np

from hpwidgets.core.arrays import Bools, Floats, Ints
from hpwidgets.core.errors import Problem
from hpwidgets.methods.multiplicity.reports import PEOPLE
from hpwidgets.methods.multiplicity.sample import MultiplicitySample


def inconsistent(person: Ints, values: Floats | Ints) -> Bools:
    """The reports of people whose rows disagree."""
    one_of_theirs = np.zeros(person.max(initial=0) + 2)
    one_of_theirs[person] = values
    differs = np.zeros(len(one_of_theirs), dtype=bool)
    differs[person[(person >= 0) & (values != one_of_theirs[person])]] = True
    return differs[person]


def doubts(sample: MultiplicitySample) -> Iterator[Problem]:
    design, reports, units = sample.design, sample.reports, sample.units
    if reports is not None:
        links, stated = reports.sheet, reports.multiplicity
        column = links.roles["multiplicity"]
        message = "One person has different values on these rows. Each row's own is used."
        yield from links.problems(inconsistent(reports.person, stated), message, column)
        for name in links.others if "person" in links.roles else ():
            position = links.table.position(name)
            values = (
                links.categories(position).codes
                if links.is_text(position)
                else np.nan_to_num(links.readable(position)[0], nan=-np.inf)
            )
            yield from links.problems(inconsistent(reports.person, values), message, position)
        message = "It is not a whole number. It is used as it stands."
        yield from links.problems(stated != stated.round(), message, column)
    elif units is not None:
        units.refuse(sample.w() < 0, "It is below 0. Correct it.", units.roles["w"])
    if units is not None and sample.w(PEOPLE).all():
        yield Problem(
            "Every unit reports somebody. If units that reported nobody were left out, the "
            "estimate is too high in proportion. Add them.",
            units.table.name,
        )
    if units and "weight" in units.roles and design.frame_sizes is not None:
        stood_for = np.bincount(design.stratum, design.weight)
        for stratum in np.flatnonzero(np.abs(stood_for / design.frame_sizes - 1) > 0.1):
            message = (
                f"These weights sum to {stood_for[stratum]:,.0f}, and stand for "
                f"{design.frame_sizes[stratum]:,.0f} units. Check them."
            )
            yield from units.problems(design.stratum == stratum, message, units.roles["weight"])
