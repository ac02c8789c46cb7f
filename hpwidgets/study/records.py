"""What is said and shown of a study as a whole: its sites, analyses, panels and national totals."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hpwidgets.charts import sizes
from hpwidgets.charts import triangulation as charts
from hpwidgets.charts.intervals import MOST_LINES, interval_figure
from hpwidgets.charts.intervals import Line as Interval
from hpwidgets.core.estimate import Estimate
from hpwidgets.core.recipes import parts_of
from hpwidgets.core.rounding import as_given, counted, figure
from hpwidgets.methods.national.plausibility import POPULATIONS, against_census
from hpwidgets.study.analysis import Analysis
from hpwidgets.study.blocks import Block, Cautions, Heading, Statement
from hpwidgets.study.nation import Nation
from hpwidgets.study.scoring import Round, Scoring, differences
from hpwidgets.study.sheets import LIMITS, Line, Number, Sheet
from hpwidgets.study.site import Site
from hpwidgets.study.sizes import sizes_sheet
from hpwidgets.study.triangulation import Outcome


def overview(outcomes: Sequence[tuple[Site, Outcome]]) -> Sheet:
    rows: list[Line] = []
    for site, outcome in outcomes:
        consensus, adults = outcome.consensus, site.urban_adults
        figures = [text for _, text in consensus.statements] if consensus else []
        sentence, doubtful = site.against_census(consensus)
        share = (
            Number.of(consensus.estimate / adults, 2, percent=True)
            if consensus and adults and sentence
            else ""
        )
        notes = {
            "no consensus yet": not consensus,
            "out of date": site.outdated,
            "outside the plausible range": doubtful,
        }
        rows.append(
            [
                site.name,
                *[*figures, "–", "–"][:2],
                share,
                "; ".join(note for note, holds in notes.items() if holds),
            ]
        )
    return Sheet(
        "All sites", ("Site", charts.CONSENSUS, charts.FIELD, "Share of adults", "Note"), rows
    )


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"({', '.join(map(_shown, value))})"
    if not isinstance(value, dict):
        return (
            as_given(value)
            if isinstance(value, int | float) and not isinstance(value, bool)
            else str(value)
        )
    if value.get("$") == "file":
        return f"{value.get('name')}" + f", SHA-256 {value.get('checksum')}" * bool(
            value.get("checksum")
        )
    pairs = value.get("pairs")
    return "; ".join(map(_shown, pairs)) if isinstance(pairs, list) else "not recorded"


def _inputs(analysis: Analysis) -> Iterator[tuple[str, str]]:
    for call in parts_of(analysis.recipe, "call"):
        arguments = call.get("arguments")
        for name, value in arguments.items() if isinstance(arguments, dict) else ():
            if value not in (None, "", []) and not any(parts_of(value, "call")) and name != "name":
                yield name.replace("_", " "), _shown(value)


def analysis_blocks(site: Site) -> list[Block]:
    blocks: list[Block] = []
    for row, analysis in site.computed:
        blocks += [
            Heading(row.name, 4),
            f"{analysis.statement} {analysis.basis}",
            Cautions(analysis.cautions),
        ]
        if len(set(analysis.draws)) > 20 and min(analysis.draws) > 0:
            blocks.append(sizes.of_draws(row.name, np.array(analysis.draws)))
        if analysis.steps:
            steps: list[Line] = [
                [row.name, label, Number.of(total)] for label, total in analysis.steps
            ]
            blocks.append(Sheet("Mapping steps", ("Estimate", "After", "Total"), steps))
        blocks.append(
            Sheet(
                "Inputs and options",
                ("Estimate", "Input", "Value"),
                [[row.name, *pair] for pair in _inputs(analysis)],
            )
        )
    return blocks


def round_blocks(number: int, one: Round, site: Site) -> list[Block]:
    """The spread of a round's scores and priors. Nothing in it shows an estimate's figure."""
    voted = [votes for votes in one.votes if votes.scores]
    spreads = [np.quantile(votes.scores, [0.5, 0.25, 0.75, 0, 1]).tolist() for votes in voted]
    rows: list[Line] = [
        [str(number), votes.name, Number.whole(len(votes.scores)), *map(Number.whole, spread)]
        for votes, spread in zip(voted, spreads, strict=True)
    ]
    said: list[Line] = [
        [str(number), votes.name, text]
        for votes in voted
        for text in (
            *(
                f"{question} Yes from {yes} of {len(votes.scores)}."
                for question, yes in votes.checks
            ),
            *votes.reasons,
        )
    ]
    blocks: list[Block] = [f"Round {number} had {counted(one.participants, 'participant')}."]
    if voted:
        lines = [
            Interval(
                votes.name, "study", middle, low, high, (least, most), f"median score {middle:.0f}"
            )
            for votes, (middle, low, high, least, most) in zip(voted, spreads, strict=True)
        ]
        blocks += [
            interval_figure(
                f"Scores in round {number}", lines[:MOST_LINES], np.nan, "none", "Score", (0, 100)
            ),
            "Each square is the median score, the solid line the middle half, and the dotted "
            "line all.",
            Sheet(
                "Panel scores",
                (
                    "Round",
                    "Estimate",
                    "Scores",
                    "Median",
                    "Lower quartile",
                    "Upper quartile",
                    "Lowest",
                    "Highest",
                ),
                rows,
            ),
        ]
    if one.priors:
        guesses, uppers = np.array(one.priors).T
        middle, least, most, upper = (
            figure(value, percent=site.triangulation.scale == "logit")
            for value in [*np.quantile(guesses, [0.5, 0, 1]).tolist(), float(np.median(uppers))]
        )
        blocks.append(
            f"{counted(len(one.priors), 'best guess', 'best guesses')} ran from {least} to "
            f"{most}, with a median of {middle}. The median of their 75th percentiles was {upper}."
        )
    return blocks + [Sheet("Panel checks and reasons", ("Round", "Estimate", "Said"), said)] * bool(
        said
    )


def scoring_blocks(site: Site, scoring: Scoring) -> list[Block]:
    blocks = [
        block
        for number, one in enumerate(scoring.rounds, 1)
        for block in round_blocks(number, one, site)
    ]
    changes: list[Line] = [list(vars(change).values()) for change in scoring.changes]
    net: list[Line] = [list(found) for found in differences(scoring.locked, site.triangulation)]
    blocks.append(
        f"The scores were locked at {scoring.locked_at}."
        + " Nothing was changed afterwards." * (not changes and not net)
    )
    if changes:
        blocks.append(
            Sheet("Changes after locking", ("When", "What", "From", "To", "Reason"), changes)
        )
    if net and (locked := scoring.locked.outcome().consensus):
        blocks += [
            Sheet("Different from the locked", ("What", "Locked", "Now"), net),
            Statement(f"As locked, the consensus was about {locked.rounded}."),
        ]
    return blocks


def nation_blocks(nation: Nation, sites: Sequence[Site]) -> list[Block]:
    total = nation.total
    if not nation.is_current(sites):
        return [
            Cautions(
                ["The national total is out of date, since a site has changed. Compute it again."]
            )
        ]
    sentence, doubtful = against_census(total.estimate, total.adults, nation.population, "nation")
    by_area: list[Line] = [
        [a.name, "yes" if a.urban else "no", *map(Number.of, a.size)] for a in total.areas
    ]
    checked = [
        (area.name, area.urban, area.predicted)
        for area in total.areas
        if area.urban and area.predicted
    ]
    check: list[Line] = [
        [name, *map(Number.of, (urban[0], *predicted))] for name, urban, predicted in checked
    ]
    largest = sorted(total.areas, key=lambda area: -area.size[0])[: MOST_LINES // 2]
    lines = [
        Interval(area.name, "study" if area.urban else "other", *area.size) for area in largest
    ]
    name = POPULATIONS.get(nation.population, (nation.population,))[0]
    return [
        Statement(f"{total}{f' These are {name}.' * bool(name)}"),
        Cautions([*[sentence] * doubtful, *total.cautions]),
        sentence * (not doubtful),
        f"{total.extrapolated:.0%} of the total lives outside the towns that were studied.",
        sizes.national(total),
        sizes_sheet(
            [Estimate(name or "All areas", total.estimate, total.lower, total.upper)],
            "National total",
        ),
        *total.assumptions,
        interval_figure("Areas", lines, np.nan, "log"),
        "The largest areas, rural parts included. Squares were studied, and circles are "
        "extrapolated.",
        Sheet("Areas", ("Area", "Studied", *LIMITS), by_area),
        total.check,
        Sheet(
            "Each site left out",
            ("Site", "Its consensus", "The others predict", *LIMITS[1:]),
            check,
        ),
    ]
