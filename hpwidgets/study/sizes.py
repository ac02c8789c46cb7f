"""What is said and shown of any method's estimates of a size."""

from collections import defaultdict
from collections.abc import Sequence

from hpwidgets.charts.sizes import forest
from hpwidgets.core.estimate import Estimate, SizeEstimate
from hpwidgets.study.blocks import Block, Cautions, Statement
from hpwidgets.study.sheets import LIMITS, Line, Number, Sheet


def sizes_sheet(estimates: Sequence[Estimate], title: str = "Population size") -> Sheet:
    rows: list[Line] = [
        [e.name, *map(Number.of, (e.estimate, e.lower, e.upper))] for e in estimates
    ]
    return Sheet(title, ("Method", *LIMITS), rows)


def size_blocks(estimates: Sequence[SizeEstimate]) -> list[Block]:
    """Each caution is given once, under the names that it concerns unless that is all of them."""
    concerned: dict[str, list[str]] = defaultdict(list)
    for estimate in estimates:
        for caution in estimate.cautions:
            concerned[caution].append(estimate.name)
    cautions = [
        f"{', '.join(names)}: " * (len(names) < len(estimates)) + caution
        for caution, names in concerned.items()
    ]
    return [
        *(Statement(str(estimate)) for estimate in estimates),
        Cautions(cautions),
        forest(*estimates),
        sizes_sheet(estimates),
    ]
