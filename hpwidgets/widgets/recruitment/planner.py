"""The seed planner: the chance of reaching a sample size, from a typed recruitment model."""

import re
from dataclasses import replace

import ipywidgets as widgets
import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, quoted
from hpwidgets.core.numbers import PLAIN
from hpwidgets.core.rounding import counted
from hpwidgets.methods.grammars.model import RecruitmentModel, recruitment_model
from hpwidgets.methods.grammars.planning import Plan, plan_recruitment
from hpwidgets.study import recruitment
from hpwidgets.study.blocks import cautions_html, refusal_html, statements_html
from hpwidgets.widgets.files import Download
from hpwidgets.widgets.parts import Blocks, Notice, TwoColumns, choice, labelled, set_visible, step
from hpwidgets.widgets.recruitment.goal import Goal

_COUNTS_HINT = "How many people brought in 0, 1, 2, ... recruits; counts or percentages"
_INVENTED = "These figures on how people recruit are an invented example. Enter your own."


class SeedPlanner(TwoColumns):
    """`.result` is the `Plan` on show, or None while an input is wrong."""

    def __init__(self) -> None:
        self.result: Plan | None = None
        self.kind = choice(
            "What you know",
            "The more you know, the more honest the answer",
            [
                ("how many recruited 0, 1, 2, ...", "M1"),
                ("only the average", "M1_binomial"),
                ("two hidden kinds of recruiter", "M1x2"),
            ],
        )
        self.counts = labelled(widgets.Text("49 31 17 47"), "Recruited 0, 1, 2, ...", _COUNTS_HINT)
        self.second_counts = labelled(
            widgets.Text("32 55 11 2"), "In the second kind", _COUNTS_HINT
        )
        self.switch = labelled(
            widgets.IntSlider(21),
            "Falling into it, %",
            "Seeds are of the first kind. This share "
            "of its recruits are of the second kind, as are all who follow them",
        )
        self.mean = labelled(
            widgets.FloatText(1.43, step=0.05), "Average recruits", "Of those given coupons"
        )
        self.coupons = labelled(
            widgets.IntText(3), "Coupons each", "The most that one person can recruit"
        )
        self.goal = Goal(self._refresh)
        self.enrolled = labelled(
            widgets.IntText(0), "Enrolled so far", "0 if the survey has not begun"
        )
        self.holding = labelled(
            widgets.IntText(0), "Holding coupons", "Whose coupons can all still come back"
        )
        self.answer, self.blocks = widgets.HTML().add_class("hp-answer"), Blocks()
        self.notice = Notice()
        self._needed_by = {
            self.counts: ("M1", "M1x2"),
            self.second_counts: ("M1x2",),
            self.switch: ("M1x2",),
            self.mean: ("M1_binomial",),
            self.coupons: ("M1_binomial",),
        }
        self._invented = {c: c.value for c in self._needed_by if c is not self.coupons}
        inputs = [
            step(
                "1. How people recruit",
                "Take it from an earlier round, or from this one so far. Count only people who had "
                "coupons and time to use them. To fit a model to a survey file, use the "
                "recruitment explorer.",
            ),
            *(self.kind, *self._needed_by),
            step("2. The goal"),
            self.goal,
            step("Already in the field?", "Then the seeds above are further ones."),
            *(self.enrolled, self.holding),
        ]
        tables = Download("Download tables", self._tables_file, self.notice.refuse)
        super().__init__(self.notice, inputs, [step("3. Result"), self.answer, self.blocks, tables])
        for control in (self.kind, *self._needed_by, self.enrolled, self.holding):
            control.observe(lambda _: self._refresh(), "value")
        self._refresh()

    def _model(self) -> RecruitmentModel:
        if self.kind.value == "M1_binomial":
            if not 0 <= self.mean.value <= self.coupons.value:
                raise InputError("The average number of recruits lies from 0 to the coupons each.")
            return _binomial(self.mean.value, self.coupons.value)
        first = _shares(self.counts)
        if self.kind.value == "M1":
            return recruitment_model("M1", {"p": first})
        second = _shares(self.second_counts)
        if len(first) != len(second):
            raise InputError("Give as many figures for the second kind as for the first.")
        states = {"seed_2": 0, "switch_1": self.switch.value / 100, "switch_2": 0}
        return recruitment_model("M1x2", {"p_1": first, "p_2": second, **states})

    def _refresh(self) -> None:
        for control, kinds in self._needed_by.items():
            set_visible(control, self.kind.value in kinds)
        used = (c for c in self._invented if self.kind.value in self._needed_by[c])
        self.notice.say(_INVENTED * any(c.value == self._invented[c] for c in used))
        options = self.goal.options | {
            "enrolled": self.enrolled.value,
            "holding": self.holding.value,
        }
        try:
            model = self._model()
            self.result = replace(plan_recruitment(model, **options), model="Your model")
        except InputError as error:
            self.result, self.answer.value = None, refusal_html(error.problems)
            self.blocks.show([])
            return
        optimistic = (
            "An average alone assumes that each coupon comes back independently. Real recruiters "
            "tend to bring in all or none, which makes chains die out more often than this shows."
        )
        mean = model.branching.seeds @ model.branching.mean_matrix.sum(axis=1)
        coupons = counted(model.family.coupons, "coupon")
        read = f"A seed has {coupons}, and averages {mean:.2f} recruits."
        self.blocks.show([read, *recruitment.plan_blocks(self.result)])
        cautions = cautions_html([optimistic] * (self.kind.value == "M1_binomial"))
        self.answer.value = statements_html(self.result.statements) + cautions

    def _tables_file(self) -> tuple[str, bytes]:
        from hpwidgets.study.workbook import xlsx

        if self.result is None:
            raise InputError("There is no plan to download until the inputs are corrected.")
        return "seed-plan.xlsx", xlsx(("", sheet) for sheet in recruitment.plan_sheets(self.result))


def _binomial(mean: float, coupons: int) -> RecruitmentModel:
    return recruitment_model("M1_binomial", {"theta": mean / max(coupons, 1)}, coupons=coupons)


def _shares(control: widgets.Text) -> Floats:
    """Figures parted by spaces, tabs or semicolons; or by commas, where they cannot be decimals."""
    text = control.value.strip()
    words = re.split(r"[,;]?\s+|;", text) if re.search(r"[\s;]", text) else text.split(",")
    if commas := [word for word in words if "," in word and not re.fullmatch(r"0,\d+|.*%", word)]:
        raise InputError(
            f"{quoted(control.description)}: the comma in {quoted(commas[0])} could part two "
            "figures, mark thousands or begin decimals. Use spaces, and a point for decimals."
        )
    numbers = [PLAIN.read(word.removesuffix("%")) for word in words]
    counts = np.array(
        [-1 if isinstance(number, str) else number for number in numbers], dtype=float
    )
    if len(counts) < 2 or counts.min() < 0 or not counts.sum():
        raise InputError(
            f"{quoted(control.description)}: give two or more figures of 0 or above, with spaces "
            "between them, such as 49 31 17 47."
        )
    return np.asarray(counts / counts.sum())
