"""What is said and shown of capture-recapture."""

from collections.abc import Iterator

import numpy as np

from hpwidgets.charts import capture as charts
from hpwidgets.charts.sizes import forest
from hpwidgets.core.replicates import Progress
from hpwidgets.core.rounding import figure
from hpwidgets.methods.capture.averaging import ModelAverage
from hpwidgets.methods.capture.captures import Captures
from hpwidgets.methods.capture.latent import LatentClass
from hpwidgets.methods.capture.model import DIGITS
from hpwidgets.methods.capture.pairs import pair_sizes
from hpwidgets.methods.capture.power import Power
from hpwidgets.methods.capture.search import (
    AS_GOOD,
    PLAUSIBLE,
    WIDELY,
    Ranking,
    heterogeneity_models,
    model_search,
)
from hpwidgets.methods.capture.size import CaptureSize
from hpwidgets.study.blocks import Block, Cautions, Statement
from hpwidgets.study.sheets import LIMITS, Line, Number, Sheet
from hpwidgets.study.sizes import sizes_sheet

MOST_ROWS = 15


def _key(captures: Captures) -> str:
    numbers = ", ".join(
        f"{digit} is {name}" for digit, name in zip(DIGITS, captures.lists, strict=False)
    )
    return (
        f"In a model such as [12,3], lists written together depend on each other. Here {numbers}. "
        "Mt is independence."
    )


def second_opinion(captures: Captures, result: CaptureSize, progress: Progress) -> Iterator[str]:
    """Whether plausible log-linear models, of either family, lie far from the result."""
    if len(captures.lists) < 3 or captures.strata or not result.confidence:
        return
    rankings = (model_search(captures, progress=progress), heterogeneity_models(captures))
    by_lists, by_people = (r.figures for r in rankings)
    differing = rankings[1].models[0].heterogeneity and by_people["bic"][0] < by_lists["bic"][0]
    if differing and by_people["estimate"][0] > (result.upper or np.inf):
        least, most = (figure(end, 2) for end in rankings[1].spread(AS_GOOD))
        yield (
            f"A model in which people differ fits better, and such models give {least} to {most}. "
            "So this estimate is probably too low: choose your own model, with Normal "
            "heterogeneity."
        )
    sizes, aic, bic = (
        np.concatenate([r.figures[key] for r in rankings]) for key in ("estimate", "aic", "bic")
    )
    # BIC alone would dismiss differences between people, which small overlaps barely show.
    plausible = sizes[(bic <= np.nanmin(bic) + PLAUSIBLE) | (aic <= np.nanmin(aic) + AS_GOOD)]
    if max(plausible.max(), result.estimate) > WIDELY * min(plausible.min(), result.estimate):
        yield (
            f"Other models that fit the overlaps well give from {figure(plausible.min(), 2)} to "
            f"{figure(plausible.max(), 2)}. Report that too, and score this estimate low. See "
            "Models."
        )


def estimate_blocks(captures: Captures, result: CaptureSize, *doubts: str) -> list[Block]:
    blocks: list[Block] = [Statement(str(result)), Cautions((*doubts, *result.cautions))]
    if not result.confidence:
        return [*blocks, result.basis]
    parts = [part.renamed(name) for name, part in result.parts.items()]
    if isinstance(result, ModelAverage):
        rows: list[Line] = [
            [graph, Number.of(chance, percent=True), Number.of(median)]
            for graph, chance, _, median in result.graphs[:8]
            if chance >= 0.001
        ]
        blocks += [
            charts.posterior(result),
            Sheet("Graphs", ("Graph", "Probability", "Median"), rows),
            _key(captures),
        ]
    elif isinstance(result, LatentClass):
        blocks += [charts.posterior(result), charts.trace(result)]
    else:
        blocks.append(forest(*parts, result))
    return [*blocks, sizes_sheet([*parts, result]), result.basis]


def overlap_blocks(captures: Captures) -> list[Block]:
    names, pairs = captures.lists, pair_sizes(captures)
    shared: list[Line] = [
        [name, *map(Number.whole, row)] for name, row in zip(names, captures.shared, strict=True)
    ]
    times: list[Line] = [
        [str(n), Number.whole(people)] for n, people in enumerate(captures.frequencies, 1)
    ]
    blocks: list[Block] = [
        Statement(captures.summary),
        charts.overlaps(captures),
        "Each bar is the people who are on just the lists with a dark dot.",
        Sheet("On both lists", ("Both this and", *names), shared),
        Sheet("Lists for each person", ("On this many lists", "People"), times),
    ]
    if len(names) > 2 and any(pair.both for pair in pairs):
        rows: list[Line] = [
            [
                p.name,
                Number.whole(p.both),
                *(Number.of(v if p.both else None) for v in (p.estimate, p.lower, p.upper)),
            ]
            for p in pairs
        ]
        blocks += [
            charts.pairs(captures),
            "Each pair alone gives an estimate. One far below the others, or below the number "
            "seen, is of two lists that draw on the same people.",
            Sheet("Pairs of lists", ("Pair", "On both", *LIMITS), rows),
        ]
    return blocks


def ranking_blocks(title: str, ranking: Ranking) -> list[Block]:
    figures = ranking.figures
    rows: list[Line] = [
        [
            model.name,
            *(Number.of(figures[key][row]) for key in ("estimate", "se", "deviance")),
            Number.whole(figures["df"][row]),
            Number.of(ranking.behind[row], 2),
            Number.of(ranking.weights[row].round(3), 2, percent=True),
            ranking.status(row).replace("ok", ""),
        ]
        for row, model in enumerate(ranking.models[:MOST_ROWS])
    ]
    header = (
        "Model",
        "Estimate",
        "SE",
        "Deviance",
        "df",
        f"{ranking.criterion.upper()} behind",
        "Weight",
        "Note",
    )
    return [
        Statement(ranking.statement),
        charts.ranking(ranking),
        Sheet(title, header, rows),
        _key(ranking.captures),
    ]


def power_blocks(result: Power) -> list[Block]:
    rows: list[Line] = [
        [f"{share:.0%}", Number.of(error, 2, percent=True)]
        for share, error in result.errors.items()
    ]
    return [
        Statement(result.statement),
        charts.power(result),
        Sheet("Power", ("Share of studies", "Come within"), rows),
    ]
