"""The report: its content as blocks, and those as one HTML file that needs nothing else."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader

from hpwidgets.charts.figure import Figure
from hpwidgets.core.resources import __version__
from hpwidgets.study import records, sections
from hpwidgets.study.blocks import Block, Cautions, Heading, Statement, block_html
from hpwidgets.study.methods_text import methods_text
from hpwidgets.study.nation import Nation
from hpwidgets.study.site import Site, outcomes
from hpwidgets.study.triangulation import Outcome

TEMPLATES = Environment(loader=PackageLoader("hpwidgets.study"), autoescape=True)
MOST_IN_FULL = 40
"""With more sites than this, each has its result and inputs, but no charts."""


def site_blocks(site: Site, outcome: Outcome, *, in_full: bool = True) -> list[Block]:
    blocks: list[Block] = [Heading(site.name or "Result", 2)]
    if (consensus := outcome.consensus) is None:
        return [
            *blocks,
            "There is no consensus for this site yet.",
            Cautions(list(map(str, outcome.problems))),
        ]
    sentence, doubtful = site.against_census(consensus)
    blocks += [Statement(line) for line in str(consensus).splitlines()]
    blocks += [
        sentence * (not doubtful),
        Cautions([*site.outdated, *[sentence] * doubtful, *consensus.cautions]),
    ]
    blocks += [Heading("Inputs", 3), *sections.estimates(consensus), *sections.settings(consensus)]
    if site.scoring:
        blocks += [Heading("The panel", 3), *records.scoring_blocks(site, site.scoring)]
    for heading, section in sections.RESULTS.items() if in_full else ():
        blocks += [Heading(heading, 3), *section(consensus)]
    if site.computed:
        blocks += [Heading("How each estimate was made", 3), *records.analysis_blocks(site)]
    return [block for block in blocks if in_full or not isinstance(block, Figure)]


def report_blocks(title: str, sites: Sequence[Site], nations: Sequence[Nation]) -> list[Block]:
    found = outcomes(sites)
    blocks: list[Block] = [Heading(title or "Consensus estimate", 1)]
    for nation in nations:
        blocks += [
            Heading(f"National total {nation.population}".strip(), 2),
            *records.nation_blocks(nation, sites),
        ]
    if len(found) > 1:
        blocks += [Heading("Sites", 2), records.overview(found)]
    for site, outcome in found:
        blocks += site_blocks(site, outcome, in_full=len(found) <= MOST_IN_FULL)
    used = {analysis.function for site in sites for _, analysis in site.computed}
    optional = {
        "field": any(
            outcome.consensus and outcome.consensus.field_calibrated for _, outcome in found
        ),
        "scoring": any(site.scoring for site in sites),
        "national": bool(nations),
    }
    paragraphs, references = methods_text(used | {key for key, holds in optional.items() if holds})
    blocks += [
        Heading("Method", 2),
        *paragraphs,
        Heading("References", 3),
        *references,
        f"Software: hpwidgets {__version__}.",
    ]
    return [block for block in blocks if block]


def report_html(blocks: Sequence[Block]) -> bytes:
    title = next(block.text for block in blocks if isinstance(block, Heading))
    return (
        TEMPLATES.get_template("report.html")
        .render(title=title, body=map(block_html, blocks))
        .encode()
    )
