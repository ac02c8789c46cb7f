"""What is said and shown of an RDS survey's estimates, diagnostics and population size."""

from collections.abc import Callable, Mapping, Sequence

from hpwidgets.charts import rds as charts
from hpwidgets.core.rounding import digits_needed
from hpwidgets.methods.grammars.hidden import HiddenStructure
from hpwidgets.methods.rds.diagnostics import Diagnostics
from hpwidgets.methods.rds.estimates import RdsEstimates, Share
from hpwidgets.methods.rds.multiplier import Multiplier
from hpwidgets.methods.rds.sspse.estimate import SsPse
from hpwidgets.study.blocks import Block, Cautions, Statement
from hpwidgets.study.sheets import LIMITS, Line, Number, Sheet
from hpwidgets.study.sizes import size_blocks, sizes_sheet

WEIGHTS_WARNING = (
    "This file has a row for each person, with their id and a weight that shows their network "
    "size. Keep it as safe as the survey itself."
)
_MOST_STATED = 3


def _share_line(share: Share) -> Line:
    figures = (share.estimate, share.lower, share.upper)
    digits = max(3, digits_needed(*figures)) if share.is_mean else 3
    return [
        share.name,
        *(Number.of(value, digits, percent=not share.is_mean) for value in figures),
        Number.of(share.se, 2, percent=not share.is_mean),
        Number.of(share.design_effect, 2),
        Number.whole(share.n),
        Number.whole(share.of),
    ]


def estimate_blocks(result: RdsEstimates) -> list[Block]:
    header = ("Figure", *LIMITS, "SE", "Design effect", "People", "Out of")
    shares = [share for share in result.shares if not share.is_mean]
    means: dict[str, list[Share]] = {}
    for share in result.shares:
        if share.is_mean and result.by:
            means.setdefault(share.variable, []).append(share)
    return [
        *(Statement(str(share)) for share in result.shares if len(result.shares) <= _MOST_STATED),
        Cautions(result.cautions),
        *(charts.shares(chosen) for chosen in (shares, *means.values()) if chosen),
        Sheet("Estimates", header, [_share_line(share) for share in result.shares]),
        f"{result.description} A design effect of 2 means that a simple random sample of half the "
        "size would be as precise.",
    ]


def _convergence(found: Diagnostics) -> list[Block]:
    said = found.statements
    blocks: list[Block] = [
        Statement(said["Convergence"]),
        charts.convergence(found),
        Statement(said["Bottlenecks"]),
    ]
    return blocks + [charts.bottleneck(found)] * (len(found.bottleneck) > 1)


def _recruitment(found: Diagnostics) -> list[Block]:
    drawn = {
        "Waves": charts.waves,
        "Seeds": charts.seeds,
        "Dates": charts.dates,
        "Network sizes": charts.degrees,
    }
    blocks: list[Block] = []
    for topic, draw in drawn.items():
        blocks.append(Statement(found.statements[topic]))
        if topic != "Dates" or found.by_date:
            blocks.append(draw(found))
    return blocks


def _mixing(found: Diagnostics) -> list[Block]:
    names = list(map(str, found.class_names))
    columns = (found.equilibrium, found.population_homophily, found.differential_activity)
    rows: list[Line] = [
        [name, Number.of(settled, percent=True), Number.of(homophily), Number.of(activity)]
        for name, settled, homophily, activity in zip(names, *columns, strict=True)
    ]
    transitions: list[Line] = [
        [name, *map(Number.whole, counts)]
        for name, counts in zip(names, found.estimator.transitions, strict=True)
    ]
    return [
        *(
            Statement(found.statements[topic])
            for topic in ("Homophily", "Differential activity", "Equilibrium")
        ),
        Sheet(
            "Who recruited whom",
            ["Recruiter", *(f"Recruit: {name}" for name in names)],
            transitions,
        ),
        Sheet(
            "Mixing",
            (found.outcome.name, "Share at equilibrium", "Population homophily", "Activity ratio"),
            rows,
        ),
        "Population homophily is the ties that chance would give a category with the rest, over "
        "those that it has. The activity ratio is its mean network size over that of the rest. "
        "For both, 1 means no difference.",
    ]


DIAGNOSTICS: Mapping[str, Callable[[Diagnostics], list[Block]]] = {
    "Convergence": _convergence,
    "Recruitment": _recruitment,
    "Mixing": _mixing,
}


def hidden_blocks(result: HiddenStructure) -> list[Block]:
    return [
        *map(Statement, result.statements),
        "These are the recruitment grammars of Poon and others (2009): M2x2H against M2, both with "
        "hidden kinds of recruiter, and then M1x2 against M1. The recruitment explorer shows them "
        "in full.",
    ]


def multiplier_blocks(multipliers: Sequence[Multiplier]) -> list[Block]:
    rows: list[Line] = [
        [
            m.name,
            Number.whole(m.count),
            "" if m.said_yes is None else Number.whole(m.said_yes),
            *(Number.of(share, percent=True) for share in m.proportion),
        ]
        for m in multipliers
    ]
    header = ("Multiplier", "Count", "Said yes", "Proportion", *LIMITS[1:])
    return [*size_blocks(multipliers), Sheet("Proportions", header, rows)]


def sspse_blocks(result: SsPse) -> list[Block]:
    rows: list[Line] = [list(map(Number.of, row)) for row in result.scenarios]
    return [
        Statement(str(result)),
        Cautions(result.cautions),
        charts.prior_and_posterior(result),
        result.basis,
        sizes_sheet([result]),
        Sheet("Sensitivity to the prior", ("Prior median", *LIMITS), rows),
        charts.order(result),
        "This line is the whole signal: if it falls, the well-connected are being used up. "
        "Well-connected seeds, or a site that opened late, can mimic or hide that. The estimate "
        "covers only the network that the chains can reach.",
    ]
