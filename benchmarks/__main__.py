"""Time every method on fresh inputs, at the usual size and at ten times: python -m benchmarks"""

import argparse
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import interfaces, pages
from benchmarks.jobs import jobs
from benchmarks.peers import capture, grammars, multiplicity, race, rds, triangulation
from benchmarks.timing import print_table

PARTS = ("peers", "interfaces", "pages")
Item = TypeVar("Item")
Maker = Callable[[int, np.random.Generator, Path], Iterable[Item]]


def _at_both_sizes(
    makers: Iterable[Maker[Item]], rng: np.random.Generator, folder: Path
) -> list[list[Item]]:
    folders = {times: Path(tempfile.mkdtemp(dir=folder)) for times in (1, 10)}
    return [
        [item for make in makers for item in make(times, rng, own)]
        for times, own in folders.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--part", choices=PARTS, action="append", help="default: all")
    parser.add_argument("--only", default="", metavar="WORD", help="the jobs whose name has it")
    parser.add_argument("--forests", type=Path, help="the folder of those that HyPhy was timed on")
    parser.add_argument("--record", action="store_true", help="keep the peers' times")
    options, rng = parser.parse_args(), np.random.default_rng()
    parts, word = options.part or PARTS, options.only.casefold()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if "peers" in parts:
            makers = [m.races for m in (triangulation, multiplicity, rds, capture, grammars)]
            with threadpool_limits(1):  # As R has; idle threads would count as CPU time.
                usual, tenfold = _at_both_sizes(makers, rng, folder)
                usual += grammars.beside_hyphy(options.forests) if options.forests else []
                chosen = [one for one in usual if word in one.job.casefold()]
                print_table(race.rows(chosen, tenfold, record=options.record))
        if "interfaces" in parts:
            usual, tenfold = (
                [job for job in made if word in job.name.casefold()]
                for made in _at_both_sizes([jobs], rng, folder)
            )
            print_table(interfaces.rows(usual, tenfold, folder))
        if "pages" in parts:
            print_table(pages.rows(rng, folder / "pages"))


if __name__ == "__main__":
    main()
