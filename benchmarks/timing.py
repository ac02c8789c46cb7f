"""Clocks, and tables of their readings."""

import statistics
import time
from collections.abc import Callable, Iterable, Mapping

from hpwidgets.core.rounding import figure

Row = Mapping[str, str | float | None]


def seconds(
    work: Callable[[], object], budget: float = 0.5, clock: Callable[[], float] = time.process_time
) -> float:
    """The median time of as many runs as fit the budget, after one that is not counted."""
    work()
    times: list[float] = []
    while sum(times) < budget:
        start = clock()
        work()
        times.append(clock() - start)
    return statistics.median(times)


def print_table(rows: Iterable[Row]) -> None:
    """As Markdown, each row as soon as it is measured."""
    for number, row in enumerate(rows):
        if number == 0:
            print(f"\n| {' | '.join(row)} |\n{'|---' * len(row)}|")
        cells = (figure(c, 2) if isinstance(c, float) else c or "" for c in row.values())
        print(f"| {' | '.join(cells)} |", flush=True)
