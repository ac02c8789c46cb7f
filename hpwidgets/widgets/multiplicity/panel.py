"""The network sampling app: from tables to a total and its regression."""

import ipywidgets as widgets

from hpwidgets.core.errors import InputError
from hpwidgets.core.recipes import Made
from hpwidgets.core.replicates import Progress
from hpwidgets.core.resources import data_path, is_example
from hpwidgets.core.table import Source
from hpwidgets.methods.multiplicity.calibration import (
    area_totals,
    names_areas,
    terms_without_totals,
)
from hpwidgets.methods.multiplicity.regression import (
    MultiplicityRegression,
    multiplicity_regression,
)
from hpwidgets.methods.multiplicity.sample import MultiplicitySample
from hpwidgets.methods.multiplicity.sensitivity import multiplicity_sensitivity
from hpwidgets.methods.multiplicity.total import Total, Totals
from hpwidgets.study import multiplicity as pages
from hpwidgets.study.blocks import Block, Cautions, Statement
from hpwidgets.widgets.method_panel import MethodPanel
from hpwidgets.widgets.multiplicity.tables_input import TablesInput
from hpwidgets.widgets.pages import Page
from hpwidgets.widgets.parts import (
    SEVERAL,
    choice,
    labelled,
    number_box,
    set_visible,
    step,
    typed_number,
)

_SIMULATED = "These clinics and their 900 patients are simulated. Upload your own tables."


class MultiplicityPanel(MethodPanel):
    """It opens on these tables, or on simulated ones. Nothing of them is stored.

    `.result` is the chosen `Total`, whichever page is open, and `.sample` and `.fit` what it came
    from. Each is None while an input is wrong.
    """

    def __init__(
        self,
        units: "Source | None" = None,
        links: "Source | None" = None,
        frame: "Source | None" = None,
        *,
        frame_size: float | None = None,
    ) -> None:
        super().__init__()
        self.sample: MultiplicitySample | None = None
        self.fit: MultiplicityRegression | None = None
        self._totals: tuple[Totals, dict[str, InputError]] = Totals({}), {}
        self._no_fit = self._no_total = InputError("")
        self._news: list[str] = []
        self.input = TablesInput(self.notice, self._quiet, self._reread, self._new_survey)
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
        self.lay_out(
            "network-sampling",
            [step("1. Tables"), self.input, self.check, self._model],
            {
                "Totals": Page(self._overview, [self.handover]),
                "Regression": Page(
                    lambda _: pages.regression_blocks(self._fitted()), [self.inference]
                ),
                "Residuals": Page(lambda _: pages.residual_blocks(self._fitted())),
                "Areas": Page(self._areas, [self.area]),
                "Misreporting": Page(self._misreporting, [self.reported, self.misstated, self.cap]),
            },
        )
        self.watch(self.of, self.covariates, self.categories, self.inference, self.estimator)
        for control in (self.area, self.reported, self.misstated, self.cap):
            self._quiet.on_change(control, self.pages.refresh)

        given = {"units": units, "links": links, "frame": frame}
        sources = {title: source for title, source in given.items() if source is not None}
        with self._quiet:
            if not sources:
                sources = {title: data_path(f"clinic_{title}_simulated.csv") for title in given}
                self.covariates.options = self.covariates.value = ("caseload",)
            elif frame_size is not None:
                self.input.frame_size.value = f"{frame_size:.15g}"
        self.input.open_all(sources)
        self.pages.task.wait()

    @property
    def result(self) -> Total | None:
        return self._totals[0].get(self.estimator.value)

    @property
    def source(self) -> str:
        """The name of the first table."""
        return next((slot.name for slot in self.input.slots.values() if slot.name), "")

    def _files(self) -> list[Made | None]:
        return list(self.input.sheets.values())

    def _decisive(self) -> list[widgets.Widget]:
        model = [self.of, self.covariates, self.categories, *self._frame_totals.children]
        return [*self.input.controls, *model, self.estimator]

    def _new_survey(self, tables: list[str]) -> None:
        """Figures that were typed for one survey must not be used for another."""
        boxes = (self.input.frame_size, self.input.sampled, *self.frame_totals.values())
        if typed := tables + [f"{box.description}: {box.value}" for box in boxes if box.value]:
            self._news.append(f"Cleared for the new survey: {'; '.join(typed)}.")
        with self._quiet:
            self.input.replaced.value = False
            for box in boxes:
                box.value = ""

    def _reread(self) -> None:
        counted = self.of.value
        try:
            self.sample = sample = self.input.sample()
        except InputError as error:
            self.sample, self._no_fit, self._no_total = None, error, error
            self.show_check()
        else:
            self.show_check(sample.summary, sample.problems)
            variables = dict.fromkeys([sample.resolved(None), *sample.variables])
            in_frame = [name for name in sample.covariates if names_areas(sample, name)]
            self._quiet.offer(
                self.of, [(_count_label(sample, name), name) for name in variables], keep=True
            )
            self._quiet.offer(
                self.area, [("(choose)", None), *((n, n) for n in in_frame)], keep=True
            )
            self._offer_several(self.covariates, sample.covariates)
        set_visible(self._model, self.sample is not None)
        if counted not in (None, self.of.value):
            self._news.append(f"These tables have no {counted}, so {self.of.value} are counted.")
        self.notice.say(" ".join([_SIMULATED] * is_example(self.source) + self._news))
        self._news.clear()
        self.refresh()

    def _offer_several(self, control: widgets.SelectMultiple, names: list[str]) -> None:
        kept = [name for name in control.value if name in names]
        with self._quiet:
            control.options, control.value = names, kept

    def refresh(self) -> None:
        """The fit is not left to a page, since it decides which frame totals are asked for."""
        self.fit, self._totals = None, (Totals({}), {})
        if self.sample is not None:
            try:
                self._refit(self.sample)
                self._totals = _, refused = pages.estimators(self.sample, self.of.value, self.fit)
                one = InputError("The ratio estimator needs one covariate, a measure of size.")
                self._no_total = refused.get(
                    self.estimator.value, one if self.fit else self._no_fit
                )
            except InputError as error:
                self.fit, self._no_fit, self._no_total = None, error, error
        super().refresh()

    def _refit(self, sample: MultiplicitySample) -> None:
        chosen = list(self.covariates.value)
        self._offer_several(self.categories, [name for name in chosen if sample.may_be_codes(name)])
        set_visible(self.categories, bool(self.categories.options))
        self._no_fit = InputError("Choose one or more covariates in step 2.")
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

    def _sampled(self) -> MultiplicitySample:
        if self.sample is None:
            raise self._no_total
        return self.sample

    def _fitted(self) -> MultiplicityRegression:
        if self.fit is None:
            raise self._no_fit
        return self.fit

    def estimates(self, progress: Progress | None = None) -> list[Total]:
        if (total := self.result) is None:
            raise self._no_total
        return [total]

    def _overview(self, _: Progress) -> list[Block]:
        (total,), sample = self.estimates(), self._sampled()
        unfitted = [f"No regression: {pages.reason(self._no_fit)}"] * bool(
            self.covariates.value and not self.fit
        )
        tables = ", ".join(slot.name for slot in self.input.slots.values() if slot.name)
        return [
            Statement(str(total)),
            Cautions([*total.cautions, *unfitted]),
            *pages.overview_blocks(sample, self.of.value, *self._totals),
            f"{sample.summary} From {tables}.",
        ]

    def _areas(self, _: Progress) -> list[Block]:
        fit = self._fitted()
        if self.area.value is None:
            raise InputError(
                "Choose the column that names each unit's area. It must be in the frame table too."
            )
        return pages.totals_blocks("Areas", "Area", area_totals(fit, self.area.value))

    def _misreporting(self, _: Progress) -> list[Block]:
        scenarios = multiplicity_sensitivity(
            self._sampled(),
            self.of.value,
            reported=self.reported.value / 100,
            misstated=self.misstated.value,
            cap=self.cap.value,
        )
        return pages.totals_blocks("Misreporting", "If", scenarios)


def _count_label(sample: MultiplicitySample, of: str) -> str:
    is_column = sample.reports is not None and of in sample.reports.sheet.others
    return f"sum of {of}" if is_column else of
