"""The network sampling app: from tables to a total, its regression and their downloads."""

from collections.abc import Callable

import ipywidgets as widgets

from hpwidgets.core.errors import InputError
from hpwidgets.core.resources import data_path
from hpwidgets.core.table import Source
from hpwidgets.methods.multiplicity.calibration import (
    area_totals,
    names_areas,
    terms_without_totals,
)
from hpwidgets.methods.multiplicity.read import TABLES
from hpwidgets.methods.multiplicity.regression import (
    MultiplicityRegression,
    multiplicity_regression,
)
from hpwidgets.methods.multiplicity.sample import MultiplicitySample
from hpwidgets.methods.multiplicity.sensitivity import multiplicity_sensitivity
from hpwidgets.methods.multiplicity.total import Total, Totals
from hpwidgets.study import multiplicity as pages
from hpwidgets.study.blocks import Block, block_html, cautions_html, refusal_html, statements_html
from hpwidgets.study.sheets import Sheet
from hpwidgets.widgets.drafting import Drafting
from hpwidgets.widgets.files import Download
from hpwidgets.widgets.handover import Handover
from hpwidgets.widgets.multiplicity.tables_input import TablesInput
from hpwidgets.widgets.parts import (
    SEVERAL,
    Blocks,
    Notice,
    Quiet,
    TwoColumns,
    choice,
    labelled,
    number_box,
    row,
    set_visible,
    step,
    tabs,
    typed_number,
)

_SIMULATED = "These clinics and their 900 patients are simulated. Upload your own tables."


class MultiplicityPanel(TwoColumns):
    """It opens on these tables, or on simulated ones. Nothing of them is stored.

    `.result` is the `Total` on show, and `.sample` and `.fit` what it came from. Each is None
    while an input is wrong.
    """

    def __init__(
        self,
        units: "Source | None" = None,
        links: "Source | None" = None,
        frame: "Source | None" = None,
        *,
        frame_size: float | None = None,
    ) -> None:
        self.sample: MultiplicitySample | None = None
        self.fit: MultiplicityRegression | None = None
        self.result: Total | None = None
        self._totals: tuple[Totals, dict[str, InputError]] = Totals({}), {}
        self._no_fit = InputError("")
        self._news: list[str] = []
        self._quiet, self.notice = Quiet(), Notice()

        self.handover = Handover(lambda: [self._shown()[1]], lambda: self.source, self.notice)
        self.drafting = Drafting(
            lambda: self.source, lambda: list(self.input.sheets.values()), self._decisive
        )
        self.input = TablesInput(self._tables_changed, self._new_survey, self.notice.refuse)
        self.of = choice("Count", "All people, a subgroup, or a column to add up")
        self.covariates = labelled(widgets.SelectMultiple(rows=4), "Covariates", SEVERAL)
        self.categories = labelled(widgets.SelectMultiple(rows=2), "Codes, not amounts", SEVERAL)
        self.frame_totals: dict[str, widgets.Text] = {}
        self._frame_totals = widgets.VBox()
        self.estimator = choice(
            "Estimator to report",
            "Choose it before you look at the results",
            [(name, name) for name in pages.ESTIMATORS],
        )
        self.inference = choice(
            "Intervals",
            "Only the robust ones hold for skewed counts",
            [
                ("robust", "robust"),
                ("HC3", "hc3"),
                ("design-based", "design"),
                ("classical", "classical"),
            ],
        )
        self.area = choice("Areas", "A column of both the units and the frame")
        self.reported = labelled(widgets.IntSlider(80, 10, 100, 5), "Ties reported, %", "")
        self.misstated = labelled(
            widgets.FloatSlider(1.25, min=1, max=3, step=0.05), "Misstated by a factor", ""
        )
        self.cap = labelled(widgets.IntSlider(3, 1, 20), "Greatest multiplicity", "")
        self._views: dict[str, tuple[list[widgets.Widget], Callable[[], list[Block]]]] = {
            "Totals": ([], self._overview),
            "Regression": ([self.inference], lambda: pages.regression_blocks(self._fitted())),
            "Residuals": ([], lambda: pages.residual_blocks(self._fitted())),
            "Areas": ([self.area], self._areas),
            "Misreporting": ([self.reported, self.misstated, self.cap], self._misreporting),
        }
        self.tab = tabs(self._views)
        self.answer = widgets.HTML().add_class("hp-answer").add_class("hp-computed")
        self._controls, self.blocks = widgets.VBox(), Blocks()
        downloads = row(
            Download("Download tables", self._tables_file, self.notice.refuse),
            self.handover,
        )
        self._details = widgets.VBox([self.tab, self._controls, self.blocks, downloads])
        model = "Covariates describe the units. Their frame totals can narrow the interval."
        self._model = widgets.VBox(
            [
                step("2. Model", model),
                self.of,
                self.covariates,
                self.categories,
                self._frame_totals,
                self.estimator,
            ]
        )
        super().__init__(
            self.notice, [self.input, self._model], [step("3. Result"), self.answer, self._details]
        )
        for control in (self.of, self.covariates, self.categories, self.inference, self.estimator):
            self._quiet.on_change(control, self.refresh)
        for control in (self.tab, self.area, self.reported, self.misstated, self.cap):
            self._quiet.on_change(control, self._show)

        given = {"units": units, "links": links, "frame": frame}
        sources = {title: source for title, source in given.items() if source is not None}
        self.input.is_example = not sources
        example = {title: data_path(f"clinic_{title}_simulated.csv") for title in given}
        self.input.open_all(sources or example, frame_size if sources else None)
        if not sources:
            self.covariates.value = ("caseload",)

    @property
    def source(self) -> str:
        """The name of the first table."""
        return next(
            (
                sheet.table.name
                for title in TABLES
                if (sheet := self.input.sheets.get(title)) is not None
            ),
            "",
        )

    def _decisive(self) -> list[widgets.Widget]:
        reading = [
            self.input.frame_size,
            self.input.sampled,
            self.input.replaced,
            *self.input.columns.values(),
        ]
        return [
            *reading,
            self.of,
            self.covariates,
            self.categories,
            *self._frame_totals.children,
            self.estimator,
        ]

    def _new_survey(self) -> None:
        """Figures that were typed for one survey must not be used for another."""
        boxes = (self.input.frame_size, self.input.sampled, *self.frame_totals.values())
        if typed := [f"{box.description}: {box.value}" for box in boxes if box.value]:
            self._news.append(f"Cleared for the new survey: {'; '.join(typed)}.")
        with self._quiet, self.input.quiet:
            for box in boxes:
                box.value = ""

    def _tables_changed(self) -> None:
        counted = self.of.value
        try:
            self.sample = sample = self.input.sample()
        except InputError as error:
            self.sample = None
            self._refuse(error)
        else:
            variables = dict.fromkeys([sample.resolved(None), *sample.variables])
            in_frame = [name for name in sample.covariates if names_areas(sample, name)]
            self._quiet.offer(
                self.of, [(_count_label(sample, name), name) for name in variables], keep=True
            )
            self._quiet.offer(
                self.area, [("(choose)", None), *((n, n) for n in in_frame)], keep=True
            )
            self._offer_several(self.covariates, sample.covariates)
            self.refresh()
        set_visible(self._model, self.sample is not None)
        if counted not in (None, self.of.value):
            self._news.append(f"These tables have no {counted}, so {self.of.value} are counted.")
        self.notice.say(" ".join(self._news))
        self._news.clear()

    def _offer_several(self, control: widgets.SelectMultiple, names: list[str]) -> None:
        kept = [name for name in control.value if name in names]
        with self._quiet:
            control.options, control.value = names, kept

    def _refuse(self, error: InputError) -> None:
        self.fit = self.result = None
        self.answer.value = refusal_html(error.problems, most=20)
        set_visible(self._details, False)
        self.drafting.changed()

    def refresh(self) -> None:
        if (sample := self.sample) is None:
            return
        self.notice.say("")
        try:
            self._refit(sample)
            self._totals = totals, refused = pages.estimators(sample, self.of.value, self.fit)
            if self.estimator.value not in totals:
                one = InputError("The ratio estimator needs one covariate, a measure of size.")
                raise refused.get(self.estimator.value, one if self.fit else self._no_fit)
        except InputError as error:
            self._refuse(error)
            return
        self.result = result = totals[self.estimator.value]
        own = [caution for caution in result.cautions if caution not in map(str, sample.problems)]
        checked = ["The check in step 1 has found points that bear on this."] * bool(
            sample.problems
        )
        unfitted = [f"No regression: {pages.reason(self._no_fit)}"] * bool(
            self.covariates.value and not self.fit
        )
        self.answer.value = (
            block_html(self._about)
            + statements_html([str(result)])
            + cautions_html([*checked, *own, *unfitted])
        )
        self._show()
        self.drafting.changed()

    @property
    def _about(self) -> str:
        return _SIMULATED if self.input.is_example else f"From {self.input.source}."

    def _refit(self, sample: MultiplicitySample) -> None:
        chosen = list(self.covariates.value)
        self._offer_several(self.categories, [name for name in chosen if sample.may_be_codes(name)])
        set_visible(self.categories, bool(self.categories.options))
        self.fit, self._no_fit = None, InputError("Choose one or more covariates in step 2.")
        self._frame_totals.children = []
        if not chosen:
            return
        options = {"categories": self.categories.value, "inference": self.inference.value}
        try:
            fit = multiplicity_regression(sample, chosen, self.of.value, **options)
        except InputError as error:
            self._no_fit = error
            return
        boxes = {term: self._total_box(term) for term in terms_without_totals(fit)}
        self._frame_totals.children = list(boxes.values())
        whole = dict(zip(fit.terms, (fit.x == fit.x.round()).all(axis=0).tolist(), strict=True))
        read = {term: typed_number(box, whole=whole[term]) for term, box in boxes.items()}
        typed = {term: total for term, total in read.items() if total is not None}
        self.fit = (
            multiplicity_regression(
                sample.with_frame_totals(typed), chosen, self.of.value, **options
            )
            if typed
            else fit
        )

    def _total_box(self, term: str) -> widgets.Text:
        if term not in self.frame_totals:
            hint = f"The sum of {term} over every unit of the frame, sampled or not"
            self.frame_totals[term] = number_box(f"Frame total of {term}", hint)
            self._quiet.on_change(self.frame_totals[term], self.refresh)
        return self.frame_totals[term]

    def _show(self) -> None:
        if self.result is None:
            return
        controls, view = self._views[self.tab.value]
        self._controls.children = controls
        self.blocks.show(_or_why_not(view))
        set_visible(self._details, True)

    def _fitted(self) -> MultiplicityRegression:
        if self.fit is None:
            raise self._no_fit
        return self.fit

    def _overview(self) -> list[Block]:
        assert self.sample is not None
        return pages.overview_blocks(self.sample, self.of.value, *self._totals)

    def _areas(self) -> list[Block]:
        fit = self._fitted()
        if self.area.value is None:
            raise InputError(
                "Choose the column that names each unit's area. It must be in the frame table too."
            )
        return pages.totals_blocks("Areas", "Area", area_totals(fit, self.area.value))

    def _misreporting(self) -> list[Block]:
        assert self.sample is not None
        scenarios = multiplicity_sensitivity(
            self.sample,
            self.of.value,
            reported=self.reported.value / 100,
            misstated=self.misstated.value,
            cap=self.cap.value,
        )
        return pages.totals_blocks("Misreporting", "If", scenarios)

    def _shown(self) -> tuple[MultiplicitySample, Total]:
        if self.sample is None or self.result is None:
            raise InputError("There is nothing to download until the inputs are corrected.")
        return self.sample, self.result

    def _tables_file(self) -> tuple[str, bytes]:
        from hpwidgets.study.workbook import xlsx

        sample, result = self._shown()
        lines = [
            ("Result", text)
            for text in (self._about, sample.summary, str(result), *result.cautions)
        ]
        sheets = []
        for name, (_, view) in self._views.items():
            blocks = _or_why_not(view)
            lines += [(name, block) for block in blocks if isinstance(block, str) and block]
            sheets += [block for block in blocks if isinstance(block, Sheet)]
        about = Sheet("About", ("Part", "In words"), lines)
        return "network-sampling.xlsx", xlsx(("", sheet) for sheet in (about, *sheets))


def _count_label(sample: MultiplicitySample, of: str) -> str:
    is_column = sample.reports is not None and of in sample.reports.sheet.others
    return f"sum of {of}" if is_column else of


def _or_why_not(view: Callable[[], list[Block]]) -> list[Block]:
    try:
        return view()
    except InputError as error:
        return [pages.reason(error)]
