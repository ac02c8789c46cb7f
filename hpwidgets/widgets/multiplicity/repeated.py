"""Repeated samples from a simulated town, under different counting rules."""

from functools import cache

import ipywidgets as widgets
import numpy as np

from hpwidgets.charts.multiplicity import histogram
from hpwidgets.core.arrays import Floats, Ints
from hpwidgets.methods.multiplicity.population import NetworkPopulation, simulate_network
from hpwidgets.study.blocks import statements_html
from hpwidgets.widgets.parts import Blocks, Notice, TwoColumns, choice, labelled, step

HOUSEHOLDS, PEOPLE, SAMPLES = 2000, 100, 1000
_RULES = [
    ("those who live there", 0),
    ("also brothers and sisters", 2),
    ("also cousins", 7),
]


@cache
def _town(other_ties: int) -> NetworkPopulation:
    return simulate_network(HOUSEHOLDS, PEOPLE, other_ties=other_ties, skew=0.3, noise=0)


@cache
def _draws(n: int) -> Ints:
    return _town(0).draws(n, SAMPLES)


class RepeatedSamples(TwoColumns):
    """`.estimates` holds the estimate from each of 1,000 samples of households."""

    def __init__(self) -> None:
        self.estimates: Floats = np.empty(0)
        self.rule = choice("A household reports", "The counting rule", _RULES)
        self.n = labelled(widgets.IntSlider(100, 20, 500, 20), "Households sampled", "")
        self.weighted = choice(
            "Each report counts as",
            "",
            [("1 / multiplicity", True), ("1 (the naive count)", False)],
        )
        self.reported = labelled(
            widgets.IntSlider(100, 10, 100, 10), "Ties reported, %", "The rest are hidden"
        )
        self.say_one = labelled(
            widgets.IntSlider(0, 0, 100, 10), 'Answer "1", %', "Whatever their true multiplicity"
        )
        self.answer, self.blocks = widgets.HTML().add_class("hp-answer"), Blocks()
        controls = [self.rule, self.n, self.weighted, self.reported, self.say_one]
        town = f"It has {HOUSEHOLDS:,} households, and {PEOPLE} people who inject drugs."
        super().__init__(
            Notice(),
            [step("A simulated town", town), *controls],
            [step(f"{SAMPLES:,} surveys of it"), self.answer, self.blocks],
        )
        for control in controls:
            control.observe(lambda _: self._refresh(), "value")
        self._refresh()

    def _refresh(self) -> None:
        town = _town(self.rule.value)
        stated = town.as_stated(
            self.reported.value / 100, self.say_one.value / 100 if self.weighted.value else 1
        )
        self.estimates = found = HOUSEHOLDS * town.w(stated)[_draws(self.n.value)].mean(axis=1)
        lower, upper = np.percentile(found, [2.5, 97.5])
        said = (
            f"The estimates average {found.mean():,.0f}, against a truth of {PEOPLE}. 95% of them "
            f"lie from {lower:,.0f} to {upper:,.0f}."
        )
        self.answer.value = statements_html([said])
        self.blocks.show([histogram(found, PEOPLE), "The last bar holds all larger estimates too."])
