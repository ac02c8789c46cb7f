"""The estimates and the prior, as the room types them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import ipywidgets as widgets

from hpwidgets.core.errors import InputError
from hpwidgets.core.estimate_rows import FIGURES, read_rows
from hpwidgets.core.numbers import PLAIN, as_typed
from hpwidgets.core.scales import SCALES
from hpwidgets.methods.triangulation.prior import PRIOR_LABELS
from hpwidgets.study import sections
from hpwidgets.study.triangulation import (
    ESTIMATE_LABELS,
    SETTING_LABELS,
    Outcome,
    PriorRow,
    Triangulation,
)
from hpwidgets.widgets.parts import Blocks, Quiet, row, step
from hpwidgets.widgets.table_editor import Cells, Column, Paste, TableEditor

_ESTIMATE_LOOKS: dict[str, dict[str, Any]] = {
    "name": {"hint": "The study or method", "kind": "text", "width": "19%"},
    "estimate": {"hint": "The study's own figure", "width": "10%"},
    "lower": {"hint": "The lower limit of its 95% interval", "width": "9.5%"},
    "upper": {"hint": "The upper limit of its 95% interval", "width": "9.5%"},
    "confidence": {
        "hint": "100 takes the interval at its word, 50 doubles it, 0 leaves the estimate out",
        "kind": "slider",
        "width": "19%",
        "default": "100",
    },
    "rationale": {"hint": "Why this score? It goes in the report", "kind": "text"},
    "se": {"hint": "In the estimate's units; used if the interval cannot be", "optional": True},
    "half": {
        "hint": "Take the uncertainty from one half of the interval",
        "kind": "choice",
        "choices": ("", "upper", "lower"),
        "blank": "both",
        "optional": True,
    },
    "shared_survey": {
        "hint": "Give the same name to estimates that come from one survey",
        "kind": "text",
        "optional": True,
    },
    "prior_median": {
        "hint": "Of an SS-PSE, so that its prior does not count twice",
        "optional": True,
    },
}
ESTIMATE_COLUMNS = [Column(k, label, **_ESTIMATE_LOOKS[k]) for k, label in ESTIMATE_LABELS.items()]
_PRIOR_COLUMNS = [
    Column("median", "Best guess (median)", "The truth is as likely above this as below"),
    Column("q75", "75th percentile", "There is one chance in four that the truth is above this"),
    Column("plausible_low", "or 95% range: from", "Instead of the 75th percentile"),
    Column("plausible_high", "95% range: to", "Instead of the 75th percentile"),
    Column("lower", "Lower bound", "The truth cannot be below this, such as a count of clients"),
    Column("upper", "Upper bound", "The truth cannot be above this, such as a census count"),
    Column("rationale", "Reason for the prior", "Where it comes from", "text", "26%"),
]
_SETTING_COLUMNS = [
    Column("tau_multiplier", "Tau multiplier", "The paper uses 0.1, and its app 0.01"),
    Column("correlation", "Correlation within a shared survey", "From 0 to 0.99"),
]


def _typed(holder: object, figures: Any, percent: bool) -> Cells:
    """Loadings have no column, and travel with their row as they are."""
    return {
        key: cell if key == "loadings" else as_typed(cell, percent=percent and key in figures)
        for key, cell in vars(holder).items()
    }


class Inputs(widgets.VBox):
    """Steps 1 and 2. `on_change` is called for a user's edits, and not for `load`."""

    def __init__(
        self,
        on_change: Callable[[], None],
        on_paste: Callable[[Paste], None],
        table_tools: list[widgets.Widget],
    ) -> None:
        quantities = [(scale.quantity, name) for name, scale in SCALES.items()]
        self.scale = widgets.Dropdown(options=quantities, description="Quantity")
        self.scale.layout.width, self.scale.style.description_width = "210px", "auto"
        self.estimates = TableEditor("Estimates", ESTIMATE_COLUMNS, on_paste, growable=True)
        self.prior = TableEditor("Prior", _PRIOR_COLUMNS)
        self.settings = TableEditor("Settings", _SETTING_COLUMNS)
        self.prior_summary = Blocks()
        super().__init__(
            [
                step(
                    "1. Estimates and scores",
                    "Enter each estimate with its 95% interval. Score each study on its own, from "
                    "100 (no doubts) through 50 (twice the error) to 0 (leave it out), and give "
                    "the reason. Never tune scores to reach a wanted answer. An estimate below "
                    "its survey's own sample size cannot be right.",
                ),
                row(self.scale, *table_tools),
                self.estimates,
                step(
                    "2. Prior",
                    "What did the room believe before it saw these estimates? Give a best guess "
                    "with its 75th percentile or a plausible range, or leave them empty for a "
                    "flat prior. Bounds are optional, for values that are impossible.",
                ),
                self.prior,
                self.prior_summary,
                step(
                    "Model settings",
                    "These seldom need changing. The tau multiplier is the bias expected beyond "
                    "the scores (0.1 in the paper). The correlation applies only to estimates "
                    "that name the same shared survey; 0.5 is a guess, so try others. "
                    "Multipliers from the survey app bring their own.",
                ),
                self.settings,
            ]
        )
        self.add_class("hp-inputs")
        self._quiet = Quiet()
        self._prior_shown: object = None
        self._quiet.on_change(self.scale, on_change)
        for editor in (self.estimates, self.prior, self.settings):
            self._quiet.on_change(editor, on_change, "rows")

    def load(self, work: Triangulation) -> None:
        percent = work.scale == "logit"
        with self._quiet:
            self.scale.value = work.scale
            self.estimates.load([_typed(row, FIGURES, percent) for row in work.estimates])
            self.prior.load([_typed(work.prior, PRIOR_LABELS, percent)])
            self.settings.load([{key: as_typed(getattr(work, key)) for key in SETTING_LABELS}])

    def read(self) -> Triangulation:
        whole = self.scale.value == "log"
        rows = tuple(read_rows(self.estimates.rows, whole=whole))
        work = Triangulation(self.scale.value, rows, PriorRow.read(self.prior.rows[0], whole=whole))
        settings: Any = {key: PLAIN.read(cell) for key, cell in self.settings.rows[0].items()}
        return replace(work, **settings)

    def mark(self, work: Triangulation, outcome: Outcome) -> None:
        self.estimates.mark(outcome.estimates)
        self.prior.mark(outcome.prior)
        self.settings.mark(problem for problem in outcome.other if problem.key)
        if self._prior_shown != (work.prior, work.scale):
            self._prior_shown = (work.prior, work.scale)
            try:
                blocks = sections.prior(work.prior.prior(work.scale).distribution(work.scale))
            except InputError:
                blocks = []
            self.prior_summary.show(blocks)
