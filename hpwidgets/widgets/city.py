"""The practice city's app: buy studies, score them, and meet the truth."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import ipywidgets as widgets

from hpwidgets.charts.sizes import forest
from hpwidgets.core.errors import InputError
from hpwidgets.core.estimate import Estimate
from hpwidgets.study.blocks import Block, Statement
from hpwidgets.study.city import OFFERS, PracticeCity
from hpwidgets.study.receiving import in_short
from hpwidgets.study.sheets import Line, Number, Sheet
from hpwidgets.study.study import Study
from hpwidgets.widgets.parts import Blocks, button, labelled, note, row, set_visible
from hpwidgets.widgets.triangulation.panel import TriangulationPanel


class CityPanel(TriangulationPanel):
    """`.city` is the game, and `.result` the team's consensus."""

    _KEPT_AS, _TAKES_ESTIMATES, _WELCOME = "", False, ""

    def __init__(self, number: int = 1, *, remember: bool = False) -> None:
        self.city = PracticeCity(number)
        self._fresh = True
        super().__init__(remember=remember)

    @staticmethod
    def _example() -> Study:
        return Study()

    def _arranged(
        self, top: Sequence[widgets.Widget], consensus: widgets.Widget
    ) -> list[widgets.Widget]:
        self.number = labelled(
            widgets.BoundedIntText(self.city.number, min=1, max=10**6),
            "City",
            "Teams with one number play the same city",
        )
        self.number.style.description_width, self.number.layout.width = "auto", "130px"
        self._quiet.on_change(self.number, lambda: self._play(self.number.value))
        self._briefing, self._truth = Blocks(), Blocks().add_class("hp-truth")
        self._consensus = consensus
        self.offers = {
            key: button(f"{offer.name}: {offer.cost}", partial(self.run, key))
            for key, offer in OFFERS.items()
        }
        self._reveal = button("Reveal the truth", self.reveal).add_class("hp-main")
        return [
            self._lifeline,
            self.notice,
            self._briefing,
            note("Press a study to pay for it and run it. The multipliers need the survey first."),
            row(*self.offers.values()),
            row(self.number, self._reveal),
            self._truth,
            consensus,
        ]

    def _play(self, number: int) -> None:
        self.city = PracticeCity(number)
        self._load(Study(), 0)
        self.notice.say("")

    def run(self, study: str) -> None:
        """All are stored together, since estimates of one survey share their correlations."""
        if study in self.city.estimates:
            return
        try:
            self.city.run(study)
        except InputError as error:
            self.notice.refuse(error)
            return
        work = self.study.sites[0].triangulation
        new = Study.of(map(in_short, self.city.estimates.values())).sites[0].triangulation.estimates
        loadings = {row.analysis: row.loadings for row in new}
        kept = (replace(row, loadings=loadings.get(row.analysis, ())) for row in work.estimates)
        rows = (*kept, new[-1])
        self._fresh = False
        self._load(self.study.with_work(0, replace(work, estimates=rows)), 0)
        self.notice.say(f"From the field: {OFFERS[study].notes} Now score the study.")

    def reveal(self) -> None:
        if self.result is None:
            self.notice.refuse(InputError("There is no consensus yet. Run a study first."))
            return
        self.city.reveal()
        self.notice.say("")
        self._refresh()

    def _refresh(self) -> None:
        super()._refresh()
        city = self.city
        self._briefing.show([Statement(city.briefing)])
        for key, offer in self.offers.items():
            offer.disabled, offer.tooltip = bool(city.why_not(key)), city.why_not(key)
        set_visible(self._consensus, bool(city.estimates) and not city.is_revealed)
        set_visible(self._reveal, bool(city.estimates) and not city.is_revealed)
        self._truth.show(self._verdict() if city.is_revealed else [])

    def _verdict(self) -> list[Block]:
        truth, result = self.city.reveal(), self.result
        assert result is not None
        assert result.field_calibrated is not None
        both = {"Your consensus": result, "Field-calibrated": result.field_calibrated}
        held = [
            f"{name}, {c.rounded}, {'holds' if c.lower <= truth <= c.upper else 'misses'} it."
            for name, c in both.items()
        ]
        rows: list[Line] = [
            [e.name, Number.of(e.estimate), Number.of(e.estimate / truth, 2), OFFERS[key].bias]
            for key, e in self.city.estimates.items()
        ]
        shown = [
            *result.estimates,
            *(Estimate(name, c.estimate, c.lower, c.upper) for name, c in both.items()),
        ]
        return [
            Statement(f"The city has {truth:,} sex workers."),
            *map(Statement, held),
            forest(*shown, title="Against the truth", reference=truth),
            Sheet(
                "What each study got wrong", ("Study", "Estimate", "Over the truth", "Why"), rows
            ),
            "The line is the truth. Change the city's number to play again.",
        ]

    def _remember(self) -> None:
        if self._lifeline.keeps and not self._fresh:
            city = self.city
            self._lifeline.text = json.dumps(
                [city.number, list(city.estimates), city.is_revealed, self.study.to_json(None)]
            )

    def _restore(self, text: str) -> None:
        number, studies, is_revealed, saved = json.loads(text)
        self.city, self._fresh = PracticeCity(number), False
        for study in studies:
            self.city.run(study)
        self.city.is_revealed = is_revealed
        with self._quiet:
            self.number.value = number
        self._load(Study.from_json(saved), 0)
