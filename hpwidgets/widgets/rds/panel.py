"""The survey analysis app: from an RDS file to weighted estimates, diagnostics and sizes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import ipywidgets as widgets

from hpwidgets.core.errors import InputError
from hpwidgets.core.estimate import SizeEstimate
from hpwidgets.core.recipes import Made
from hpwidgets.core.replicates import Progress
from hpwidgets.core.resources import data_path
from hpwidgets.core.table import Source
from hpwidgets.methods.rds.diagnostics import rds_diagnostics
from hpwidgets.methods.rds.estimates import rds_estimate, rds_weights
from hpwidgets.methods.rds.estimator import INTERVALS, INTERVALS_OF, METHODS
from hpwidgets.methods.rds.multiplier import Multiplier
from hpwidgets.methods.rds.planning import plan_multiplier
from hpwidgets.methods.rds.sample import MISSING_DEGREE
from hpwidgets.methods.rds.survey import Survey
from hpwidgets.methods.rds.variables import Variables, variables_of
from hpwidgets.study import rds as pages
from hpwidgets.study.blocks import Block, Cautions, Statement
from hpwidgets.study.sheets import Line, Number, Sheet
from hpwidgets.study.sizes import size_blocks
from hpwidgets.widgets.files import Download
from hpwidgets.widgets.method_panel import MethodPanel
from hpwidgets.widgets.pages import Page
from hpwidgets.widgets.parts import (
    SEVERAL,
    choice,
    labelled,
    note,
    number_box,
    set_visible,
    step,
    tabs,
    typed_number,
)
from hpwidgets.widgets.rds.multipliers import MultiplierTable
from hpwidgets.widgets.rds.prior import PriorControls
from hpwidgets.widgets.survey_picker import SurveyPicker
from hpwidgets.widgets.table_editor import Cells

EXAMPLE = "town_survey_simulated.csv"
HIDDEN = "Hidden structure"
BOOTSTRAPS = 99


@dataclass(frozen=True)
class _Typed:
    """What was entered about one population. It must never pass to another file or subgroup."""

    boxes: Sequence[str] = ("",) * 3
    multipliers: list[Cells] = field(default_factory=list)


_EXAMPLE_TYPED = _Typed(
    ("2500", "", ""),
    [
        {"name": "Unique object", "count": "450", "answer": "got_object = 1"},
        {"name": "Clinic", "count": "750", "answer": "used_service = 1"},
        {"name": "Event", "count": "300", "answer": "at_event = 1"},
    ],
)


class SurveyPanel(MethodPanel):
    """It opens on `source`, or on a simulated survey. Nothing of the survey is stored."""

    def __init__(self, source: "Source | None" = None) -> None:
        super().__init__()
        self._offered = Variables()
        self._typed: dict[tuple[str, object], _Typed] = {(EXAMPLE, None): _EXAMPLE_TYPED}
        self._sizes_typed = {EXAMPLE: "3000"}
        self._typed_for: tuple[str, object] | None = None
        self._subgroup = lru_cache(1)(Survey.where)

        self.picker = SurveyPicker(self._survey_changed, self.notice.refuse)
        self.only = choice("Keep only", "The others still count in the links and the weights")
        self.population = number_box(
            "Population size", "Of everyone, not a subgroup. A rough guess will do"
        )
        self.method = choice(
            "Estimator",
            "The best one is successive sampling if there is a population size, and else RDS-II",
            [("the best for these inputs", None), *((name, key) for key, name in METHODS.items())],
        )
        self.missing = choice(
            "No network size: use",
            "Also for a size of 0",
            [(n, k) for k, n in MISSING_DEGREE.items()],
        )
        self.raised = choice(
            "Too small a size:",
            "Below the person's recruiter and recruits together",
            [("leave it", False), ("raise it to their known contacts", True)],
        )
        self.variables = labelled(widgets.SelectMultiple(rows=4), "Variables", SEVERAL)
        self.by = choice("Split by", "Each subgroup is weighted within the whole survey")
        self.interval = choice("Interval", "The tree bootstrap is the cautious choice")
        self.followed = choice("Follow", "The answer or mean whose recruitment is checked")
        self.topic = tabs([*pages.DIAGNOSTICS, HIDDEN])
        self.bootstrap = widgets.Checkbox(
            description="Get a P value by bootstrap (a minute or more)", indent=False
        )
        self.bootstrap.layout.width = "auto"
        self.multipliers, self.prior = MultiplierTable(self.refresh), PriorControls(self.refresh)
        self._boxes = (self.prior.median, self.prior.q75, self.prior.largest)
        self.plan = {
            "population_size": number_box("Guess of the size", "Of the population"),
            "objects": number_box("Objects", "Leave it empty to have it worked out"),
            "sample_size": number_box("Interviews", "Leave it empty to have it worked out"),
        }
        self.plan["population_size"].value = "5000"
        self.precision = labelled(
            widgets.IntSlider(25, 5, 75), "Precision, ± %", "Half the interval"
        )
        self.design_effect = labelled(
            widgets.FloatSlider(2, min=1, max=6, step=0.25), "Design effect", "Often 2 to 4"
        )
        counted = note(
            "Enter how many people got an object, used a service or came to an event, and choose "
            "the survey's question about it."
        )
        views = {
            "Estimates": Page(self._estimates, [self.variables, self.by, self.interval]),
            "Diagnostics": Page(self._diagnostics, [self.followed, self.topic, self.bootstrap]),
            "Multipliers": Page(self._multiplier_page, [counted, self.multipliers]),
            "SS-PSE": Page(self._sspse, [self.prior]),
            "All sizes": Page(self._sizes, [self.handover]),
            "Plan a multiplier": Page(
                self._plan, [*self.plan.values(), self.precision, self.design_effect]
            ),
        }
        weights = Download(
            "Download weights", self._weights_file, self.notice.refuse, pages.WEIGHTS_WARNING
        )
        weighting = step(
            "2. Weights",
            "People who know many others are easier to recruit, so they count for less.",
        )
        inputs = [
            step("1. Survey"),
            self.picker,
            self.only,
            weighting,
            self.population,
            self.method,
            self.missing,
            self.raised,
            weights,
        ]
        self.lay_out("survey", inputs, views)
        self.watch(
            *(self.population, self.method, self.missing, self.raised, self.variables),
            *(self.by, self.interval, self.followed, self.topic, self.bootstrap),
            *(*self.plan.values(), self.precision, self.design_effect),
        )

        self._quiet.on_change(self.only, self._swap_typed)

        self.picker.open_file(data_path(EXAMPLE) if source is None else source)
        self.pages.task.wait()

    @property
    def source(self) -> str:
        return self.picker.name

    def _files(self) -> list[Made | None]:
        return [self.picker.file]

    def _decisive(self) -> list[widgets.Widget]:
        picker, prior = self.picker, self.prior
        reading = [
            *picker.columns.values(),
            picker.day_first,
            picker.site,
            self.only,
            self.missing,
            self.raised,
        ]
        return [*reading, self.multipliers.editor, *self._boxes, prior.visibility]

    def _others(self) -> list[widgets.Widget]:
        return [self.population, self.method, self.variables, self.by]

    def _survey_changed(self) -> None:
        survey, label = self.picker.survey, self.picker.label
        same = self._typed_for is not None and label == self._typed_for[0]
        with self._quiet:
            if survey or not same:
                self._offer(variables_of(survey) if survey else Variables(), keep=same)
            self._sizes_typed[self._typed_for[0] if self._typed_for else ""] = self.population.value
            self.population.value = self._sizes_typed.get(label, "")
            self.prior.reach_from(len(survey or "."))
        kept = bool(self._swap_typed() or self.population.value)
        example = (
            "This survey of a town of 3,000 is simulated, and so are the counts. Upload your own."
        )
        again = f"What you typed for {label} was kept. If this is another survey, change it."
        self.notice.say(example if label == EXAMPLE else again * kept)

    def _swap_typed(self) -> bool:
        """Puts away what was typed for the last population, and brings out this one's, if any."""
        with self._quiet:
            if self._typed_for is not None:
                boxes = tuple(box.value for box in self._boxes)
                self._typed[self._typed_for] = _Typed(boxes, self.multipliers.editor.rows)
            self._typed_for = (self.picker.label, self.only.value)
            typed = self._typed.get(self._typed_for, _Typed())
            for box, text in zip(self._boxes, typed.boxes, strict=True):
                box.value = text
            self.multipliers.load(self._offered.yes_answers, typed.multipliers)
        self.refresh()
        return typed != _Typed()

    def _offer(self, offered: Variables, *, keep: bool) -> None:
        self._offered, chosen = offered, self.variables.value
        self.variables.options = offered.names
        self.variables.value = [
            name for name in chosen if keep and name in offered.names
        ] or offered.names[:1]
        answers = list(offered.answers.items())
        self._quiet.offer(self.only, [("everyone", None), *answers], keep=keep)
        self._quiet.offer(
            self.by, [("(nothing)", None), *((n, n) for n in offered.levels)], keep=keep
        )
        self._quiet.offer(
            self.followed,
            [*offered.followable.items(), ("mean network size", (None, None))],
            keep=keep,
        )

    def refresh(self) -> None:
        if self._quiet.active:
            return
        method = self.method.value or ("ss" if self.population.value.strip() else "rds2")
        default, *others = ((INTERVALS[key], key) for key in INTERVALS_OF[method])
        self._quiet.offer(self.interval, [(f"{default[0]} (default)", None), *others], keep=True)
        set_visible(self.bootstrap, self.topic.value == HIDDEN)
        super().refresh()

    @property
    def survey(self) -> Survey:
        """The people who are kept."""
        if (survey := self.picker.survey) is None:
            raise InputError("The file cannot be used yet. Step 1 says why.")
        return self._subgroup(survey, *self.only.value) if self.only.value else survey

    @property
    def _degrees(self) -> dict[str, Any]:
        return {"missing_degree": self.missing.value, "raise_degrees": self.raised.value}

    @property
    def _weighting(self) -> dict[str, Any]:
        return {"population_size": typed_number(self.population, whole=True), **self._degrees}

    def _estimates(self, progress: Progress) -> list[Block]:
        survey = self.survey
        if not self.variables.value:
            raise InputError(
                "Choose one or more variables."
                if self._offered.names
                else "This survey has no variable to estimate. Its size can be: open SS-PSE."
            )
        self._result = result = rds_estimate(
            survey,
            self.variables.value,
            self.method.value,
            interval=self.interval.value,
            by=self.by.value,
            progress=progress,
            **self._weighting,
        )
        return pages.estimate_blocks(result)

    def _diagnostics(self, progress: Progress) -> list[Block]:
        survey = self.survey
        variable, level = self.followed.value
        if self.topic.value != HIDDEN:
            self._result = found = rds_diagnostics(survey, variable, level, **self._weighting)
            return pages.DIAGNOSTICS[self.topic.value](found)
        from hpwidgets.methods.grammars.hidden import hidden_structure

        if level is None or self.picker.survey is None:
            raise InputError(
                "This test follows an answer, such as hiv = 1, and not a mean. Choose one."
            )
        replicates = BOOTSTRAPS * self.bootstrap.value
        self._result = tested = hidden_structure(
            self.picker.survey, variable, level, replicates=replicates, progress=progress
        )
        return pages.hidden_blocks(tested)

    def _multipliers(self, progress: Progress | None) -> list[Multiplier]:
        return self.multipliers.multipliers(self.survey, self._degrees, progress)

    def _multiplier_page(self, progress: Progress) -> list[Block]:
        self._result = found = self._multipliers(progress)
        return pages.multiplier_blocks(found) if found else []

    def _sspse(self, _: Progress) -> list[Block]:
        self._result = result = self.prior.estimate(self.survey)
        return pages.sspse_blocks(result)

    def estimates(self, progress: Progress | None = None) -> list[SizeEstimate]:
        """The multipliers, and the SS-PSE if it has a prior."""
        found: list[SizeEstimate] = [*self._multipliers(progress)]
        if self.prior.median.value.strip():
            found.append(self.prior.estimate(self.survey))
        if not found:
            raise InputError(
                "There is no estimate of size yet. Enter a multiplier, or a prior for SS-PSE."
            )
        return found

    def _sizes(self, progress: Progress) -> list[Block]:
        self._result = found = self.estimates(progress)
        return size_blocks(found)

    def _plan(self, _: Progress) -> list[Block]:
        given: dict[str, Any] = {
            key: typed_number(box, whole=True) for key, box in self.plan.items()
        }
        self._result = plan = plan_multiplier(
            **given, precision=self.precision.value / 100, design_effect=self.design_effect.value
        )
        return [
            Statement(plan.statement),
            Cautions(plan.cautions),
            "Give both numbers to see the precision that they reach.",
        ]

    def _weights_file(self) -> tuple[str, bytes]:
        from hpwidgets.study.workbook import xlsx

        variables = self.variables.value
        specific = self.method.value in ("rds1", "hcg") or self.missing.value == "median"
        columns = {
            f"weight for {name}" if name else "weight": rds_weights(
                self.survey, self.method.value, variable=name, **self._weighting
            )
            for name in (variables if specific and variables else [None])
        }
        rows: list[Line] = [
            [code, *map(Number.of, weights)]
            for code, *weights in zip(self.survey.ids, *columns.values(), strict=True)
        ]
        return "weights.xlsx", xlsx([("", Sheet("Weights", ["id", *columns], rows))])
