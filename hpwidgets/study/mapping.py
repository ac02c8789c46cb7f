"""What is said and shown of a mapping estimate."""

from hpwidgets.charts.mapping import steps
from hpwidgets.methods.mapping.estimate import MappingSize
from hpwidgets.study.blocks import Block, Cautions, Statement
from hpwidgets.study.sheets import Line, Number, Sheet


def mapping_blocks(result: MappingSize) -> list[Block]:
    rows: list[Line] = [
        [
            step.label,
            *map(Number.of, (step.added, step.estimate, step.lower, step.upper)),
            step.basis,
        ]
        for step in result.steps
    ]
    return [
        *(Statement(str(size)) for size in (result.at_one_time, result) if size),
        Cautions(result.cautions),
        steps(result),
        "Below each bar is the running total, with its 95% interval.",
        Sheet("Steps", ("Step", "Adds", "Total", "95% from", "95% to", "From"), rows),
    ]
