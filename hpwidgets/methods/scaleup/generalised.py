"""The generalised scale-up estimator (Feehan and Salganik 2016)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, check_between, quoted
from hpwidgets.core.estimate import SizeEstimate
from hpwidgets.core.recipes import recorded
from hpwidgets.core.replicates import DEFAULT_SEED, Progress, check_replicates, in_batches
from hpwidgets.core.rounding import figure
from hpwidgets.core.sheet import Role, Sheet, read_sheet
from hpwidgets.core.table import Source, plain_words
from hpwidgets.methods.scaleup.design import ROLES, Design
from hpwidgets.methods.scaleup.estimate import checked_size, doubts, hidden_reports, widened
from hpwidgets.methods.scaleup.read import ScaleUpSurvey, known_sizes

MEMBER_ROLES = ROLES | {"degree": Role("the network size", ["network size|degree"])}


@dataclass(frozen=True, kw_only=True, repr=False)
class GeneralisedScaleUp(SizeEstimate):
    """`reports` of members in the whole frame, over how often each would be reported."""

    reports: float
    times_reported: float
    visibility: float
    popularity: float
    replicates: int
    seed: int

    @property
    def basis(self) -> str:
        return (
            f"A member is known as one by {figure(self.times_reported)} people. That is a "
            f"visibility of {self.visibility:.0%}, in a network {self.popularity:.2f} times the "
            "usual size."
        )


def _probes(
    sheet: Sheet, survey: ScaleUpSurvey, sizes: Mapping[str, float]
) -> tuple[Floats, Floats]:
    """Each member's contacts, and those of them who are aware, as shares of the probe groups."""
    headers = {plain_words(name): name for name in sheet.table.header}
    pairs = {
        group: (headers[known_by], headers[aware_of])
        for group in sizes
        if (known_by := plain_words(f"know {group}")) in headers
        and (aware_of := plain_words(f"aware {group}")) in headers
    }
    halves = [
        g
        for g in sizes
        if g not in pairs
        and any(plain_words(f"{word} {g}") in headers for word in ("know", "aware"))
    ]
    if halves or not pairs:
        example = next(iter([*halves, *sizes]), "teachers")
        raise InputError(
            f"{sheet.table.name} needs two columns for each probe group, such as "
            f"{quoted(f'know_{example}')} and {quoted(f'aware_{example}')}."
        )
    answers = replace(survey.answers, sheet=sheet)
    know, aware = (answers.counts(names) for names in zip(*pairs.values(), strict=True))
    for known, told, (_, name) in zip(know, aware, pairs.values(), strict=True):
        sheet.refuse(
            told > known,
            "More are aware than are known. Correct one of the two.",
            sheet.table.position(name),
        )
    # Nobody is asked how many are aware among none.
    aware = np.where(know == 0, 0, aware)
    answered = ~np.isnan(know + aware)
    reach = np.array([sizes[group] for group in pairs]) @ answered
    sheet.refuse(reach == 0, "No probe group was answered. Fill them in, or remove the row.")
    return np.where(answered, know, 0).sum(0) / reach, np.where(answered, aware, 0).sum(0) / reach


@recorded
def generalised_scale_up(
    survey: ScaleUpSurvey,
    hidden: str,
    members: "Source | Sheet",
    *,
    frame_size: float | None = None,
    probes: "Source | Mapping[str, float] | None" = None,
    replicates: int = 2000,
    seed: int = DEFAULT_SEED,
    progress: Progress | None = None,
) -> SizeEstimate:
    """Reports going out from the survey's frame equal the reports coming in to the hidden group.

    `members` is a sample of that group. For each probe group it has the columns know_GROUP and
    aware_GROUP: how many they know, and how many of those know that they are a member. The
    `probes`' sizes within the frame are the known groups' unless given, and `frame_size` the total.
    """
    check_replicates(replicates, seed)
    name, reported = hidden_reports(survey, hidden)
    frame = survey.total if frame_size is None else frame_size
    check_between(frame, "The frame's size", 100, survey.total)
    sizes = (
        dict(zip(survey.groups, survey.sizes.tolist(), strict=True))
        if probes is None
        else known_sizes(probes, frame)
    )
    sheet = read_sheet(members, "members", MEMBER_ROLES, {})
    own = Design.of(sheet)
    if "degree" in sheet.roles and "weight" not in sheet.roles:
        degree = sheet.numbers(sheet.roles["degree"])
        sheet.refuse(
            degree <= 0, "A network size must be above 0. Correct it.", sheet.roles["degree"]
        )
        own = replace(own, weights=1 / degree)
    know, aware = _probes(sheet, survey, sizes)
    out = survey.design.totals(np.array([np.nan_to_num(reported), ~np.isnan(reported)]))
    into = own.totals(np.array([aware, np.ones(len(sheet))]))
    if not into[0].any():
        raise InputError(
            f"In {sheet.table.name}, no contact is aware, so no member could be reported."
        )

    def mean_draws(design: Design, terms: Floats, stream: int) -> tuple[float, Floats]:
        def work(rng: np.random.Generator, count: int) -> Floats:
            top, bottom = terms @ design.resample(rng, count).T
            return np.asarray(top / np.maximum(bottom, 1e-300))

        mean = float(terms[0].sum() / terms[1].sum())
        found = in_batches(work, replicates, len(design.stratum), 2 * seed + stream, progress)
        return mean, widened(mean, found, terms[0] - mean * terms[1], design.df)

    (reports, above), (visible, below) = mean_draws(survey.design, out, 0), mean_draws(own, into, 1)
    draws = above / below.clip(1e-12)
    lower, upper = np.quantile(draws, [0.025, 0.975]).tolist()
    contacts = float(np.average(know, weights=own.weights))
    independent = (
        "The members were resampled as if independent. If they recruited each other, add a "
        "column seed_id."
    )
    result = GeneralisedScaleUp(
        f"Generalised scale-up, {name}",
        reports / visible,
        lower,
        upper,
        draws=draws,
        reports=frame * reports,
        times_reported=frame * visible,
        visibility=visible / contacts,
        popularity=contacts * survey.total / survey.mean_degree,
        replicates=replicates,
        seed=seed,
        cautions=(
            *survey.answers.changed([name]),
            *doubts(survey, reported, survey.degrees, ~np.isnan(reported), out[0]),
            *[independent] * ("cluster" not in sheet.roles),
        ),
    )
    return checked_size(result, frame)
