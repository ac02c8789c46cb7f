"""What is said and shown of network scale-up."""

from hpwidgets.charts.scaleup import back_estimates
from hpwidgets.methods.scaleup.back import BackEstimates
from hpwidgets.methods.scaleup.estimate import ScaleUp
from hpwidgets.study.blocks import Block, Statement
from hpwidgets.study.sheets import Line, Number, Sheet


def error_blocks(result: ScaleUp) -> list[Block]:
    grid = result.sensitivity
    rows: list[Line] = [
        [f"{seen:.0%}", *map(Number.of, sizes)]
        for seen, sizes in zip(grid.index, grid.to_numpy(), strict=True)
    ]
    errors: list[Line] = [
        ["Bootstrap", Number.of(result.bootstrap_se)],
        ["Linearised", Number.of(result.linearised_se)],
        ["Binomial (too small; for comparison)", Number.of(result.binomial_se)],
    ]
    return [
        Sheet(
            "Other adjustments",
            ("Visibility", *(f"Popularity {ratio:g}" for ratio in grid.columns)),
            rows,
        ),
        Sheet("SE before adjusting", ("Method", "SE"), errors),
    ]


def back_blocks(result: BackEstimates) -> list[Block]:
    rows: list[Line] = [
        [name, Number.whole(size), Number.of(estimate), Number.of(estimate / size, 2)]
        for name, size, estimate in zip(result.groups, result.sizes, result.estimates, strict=True)
    ]
    return [
        Statement(result.statement),
        back_estimates(result),
        "Points on the dashed line are right. Small groups tend to be over-reported, and large "
        "ones under-reported. A good check says nothing of how visible a stigmatised group is.",
        Sheet("Known groups", ("Group", "Size", "Estimate", "Ratio"), rows),
    ]
