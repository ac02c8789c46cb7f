"""Recruitment grammars, beside HyPhy's recorded times."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import hpwidgets as hp
from benchmarks import inputs
from benchmarks.peers.race import Peer, Race

# The file of tree strings, its coupons, and the models that HyPhy 2.2.6 fitted to it.
TIMED = [
    ("uniform", 3, ["M1x2"]),
    ("visible", 3, ["M2x2L", "M2x2H"]),
    ("site_trap", 3, ["M2x2L", "M2x2H"]),
    ("jazz", 8, ["M1x2"]),
    ("jazz_union", 8, ["M2x2L", "M2x2H"]),
]


def _fit(text: str, coupons: int, model: str) -> hp.GrammarFit:
    return hp.fit_grammar(hp.parse_forest(text, coupons=coupons), model)


def races(times: int, rng: np.random.Generator, _: Path) -> Iterator[Race]:
    for job, people, starts in (
        ("M1x2 from all starts, 300 people", 300, None),
        ("Per start, 10,000 people", 10_000, 1),
        ("Per start, a chain of 500", 500, 1),
    ):
        forest = inputs.forest(times * people, rng, chain="chain" in job)
        work = partial(hp.fit_grammar, forest, "M1x2", starts=starts)
        yield Race(job, work, per=len(work().heights) if starts else 1)


def beside_hyphy(folder: Path) -> Iterator[Race]:
    """Its times are of one start. The jazz musicians' forests get all our starts as well."""
    for name, coupons, models in TIMED:
        text = (folder / f"{name}.txt").read_text(encoding="utf-8")
        for model in models:
            work = partial(_fit, text, coupons, model)
            if name.startswith("jazz"):
                yield Race(f"{model} from all starts, {name}", work, Peer("HyPhy"), 2)
            else:
                starts = len(work().heights)
                yield Race(f"{model}, per start, {name}", work, Peer("HyPhy"), 20, starts)
