"""The page of a study's national total."""

from collections.abc import Callable
from functools import partial

import ipywidgets as widgets

from hpwidgets.study import records
from hpwidgets.study.blocks import Refusal
from hpwidgets.study.nation import Nation, populations_of
from hpwidgets.study.study import Study
from hpwidgets.widgets.parts import (
    SEVERAL,
    Blocks,
    Quiet,
    button,
    choice,
    labelled,
    number_box,
    set_visible,
    step,
)
from hpwidgets.widgets.task import Task


class NationalPage(widgets.HBox):
    """Sampling takes seconds, so it waits for its button. `on_total` gets the result."""

    def __init__(self, on_total: Callable[[Nation], None]) -> None:
        self._study, self._on_total, self._quiet = Study(), on_total, Quiet()
        self._shown: Nation | None = None
        self.population = choice("Population", "A total is of one population")
        self.covariates = labelled(
            widgets.SelectMultiple(rows=3),
            "Covariates",
            f"Other columns of the census table. {SEVERAL}",
        )
        self.rural_ratio = number_box(
            "Rural ratio", "Rural share over urban. Empty is 0.6 (0.3 to 0.9)"
        )
        self.shared = labelled(
            widgets.IntSlider(50, 0, 95, 5),
            "Shared error, %",
            "The part of the sites' errors that they have in common",
        )
        self._blocks = Blocks().add_class("hp-answer")
        self.task = Task(lambda error: self._blocks.show([Refusal(error.problems)]), self._refresh)
        compute = button("Compute the national total", self.compute).add_class("hp-main")
        about = step(
            "National total", "Areas with no estimates are filled in from the sites that have them."
        )
        inputs = widgets.VBox(
            [about, self.population, self.covariates, self.rural_ratio, self.shared, compute]
        )
        super().__init__(
            [
                inputs.add_class("hp-inputs"),
                widgets.VBox([self.task, self._blocks]).add_class("hp-result"),
            ]
        )
        self.add_class("hp-columns").add_class("hp-wide-result")
        self._quiet.on_change(self.population, lambda: self.show(self._study))
        for control in (self.covariates, self.rural_ratio, self.shared):
            self._quiet.on_change(control, self._refresh)

    @property
    def _nation(self) -> Nation | None:
        return next((n for n in self._study.nations if n.population == self.population.value), None)

    def show(self, study: Study) -> None:
        self._study = study
        self._quiet.offer(
            self.population,
            [(name or "(not named)", name) for name in populations_of(study.sites)],
            keep=True,
        )
        names = list(dict.fromkeys(name for site in study.sites for name in site.covariates))
        chosen = self.covariates.value
        with self._quiet:
            if (nation := self._nation) and nation is not self._shown:
                chosen, self.rural_ratio.value = nation.total.covariates, nation.total.rural_ratio
                self.shared.value, self._shown = round(100 * nation.total.shared_error), nation
            self.covariates.options = names
            self.covariates.value = [name for name in chosen if name in names]
        set_visible(self.covariates, bool(names))
        self._refresh()

    def _refresh(self) -> None:
        nation = self._nation
        chosen = (self.covariates.value, self.rural_ratio.value, self.shared.value)
        if self.task.busy or nation is None:
            self._blocks.show([])
        elif chosen != (
            nation.total.covariates,
            nation.total.rural_ratio,
            round(100 * nation.total.shared_error),
        ):
            self._blocks.show(
                ["These options differ from those of the total in the report. Compute it again."]
            )
        else:
            self._blocks.show(records.nation_blocks(nation, self._study.sites))

    def compute(self) -> None:
        work = partial(
            self._study.with_national,
            self.population.value,
            covariates=self.covariates.value,
            rural_ratio=self.rural_ratio.value.strip(),
            shared_error=self.shared.value / 100,
        )
        self._blocks.show([])
        self.task.start(
            "Preparing the model, and sampling",
            lambda progress: work(progress=progress).nations[-1],
            self._on_total,
        )
