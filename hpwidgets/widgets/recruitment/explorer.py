"""The recruitment explorer: from a survey file to trees, models, intervals and projections."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import ipywidgets as widgets

from hpwidgets.core.errors import InputError
from hpwidgets.core.replicates import Progress
from hpwidgets.core.resources import data_path
from hpwidgets.core.rounding import counted
from hpwidgets.core.table import Source
from hpwidgets.methods.grammars.builtin import MODELS
from hpwidgets.methods.grammars.compare import (
    Comparison,
    LikelihoodRatioTest,
    compare_grammars,
    likelihood_ratio_test,
)
from hpwidgets.methods.grammars.fit import GrammarFit, Intervals, fit_grammar
from hpwidgets.methods.grammars.forest import Forest
from hpwidgets.methods.grammars.grammar import parse_grammar
from hpwidgets.methods.grammars.planning import plan_recruitment
from hpwidgets.study import recruitment
from hpwidgets.study.blocks import Block, block_html, refusal_html, statements_html
from hpwidgets.study.sheets import Sheet
from hpwidgets.widgets.files import Download
from hpwidgets.widgets.parts import (
    Blocks,
    Notice,
    Quiet,
    TwoColumns,
    button,
    choice,
    folded,
    note,
    row,
    set_visible,
    step,
    tabs,
)
from hpwidgets.widgets.recruitment.goal import Goal
from hpwidgets.widgets.recruitment.trees_input import TreesInput
from hpwidgets.widgets.task import Task

EXAMPLE = "tijuana_simulated.csv"
_SIMULATED = "This survey is simulated, to resemble the Tijuana study. Upload your own."
_SYNTAX = (
    "One rule a line, with its weight after the last colon. A dot is a person, and their recruits "
    "follow in brackets; with an attribute, write A, B, ... for the dot, and a, b, ... for the "
    "censored colon. Any other name in a weight is a probability to fit."
)
_TREES_LISTED = 200


class RecruitmentExplorer(TwoColumns):
    """It opens on `source`, or on a simulated survey. Nothing of the survey is stored.

    `.forest` holds the trees, and `.result` the `Comparison` of models: None while an input is
    wrong or the fits are under way. `.task.wait()` waits for them.
    """

    def __init__(self, source: "Source | None" = None) -> None:
        self.forest: Forest | None = None
        self.result: Comparison | None = None
        self._tests: list[LikelihoodRatioTest] = []
        self._intervals: dict[str, Intervals | None] = {}
        self._quiet = Quiet()
        self._starter, self._own_is_ranked = "", False

        self.notice = Notice()
        self.task = Task(self.notice.refuse, self._cancelled)
        self.input = TreesInput(self._locked(self._trees_changed), self.notice.refuse)
        show = self._locked(self._show)
        self.model = choice("Model", "The model whose states, estimates and projections are shown")
        self.colour = choice("Colour by", "Hidden states need a model that has them")
        self.tree = choice("Tree", "One tree is drawn below its string")
        self.test = choice("Test", "Simulates surveys under the smaller model")
        self.grammar = widgets.Textarea(rows=8, layout={"width": "auto"}).add_class("hp-mono")
        self.goal = Goal(show, seeds=1)
        self.continuing = widgets.Checkbox(
            description="Go on from the coupons now out", indent=False
        )
        self._bootstrap = row(self.test, button("Run the bootstrap", self._locked(self.bootstrap)))
        own = folded(
            "Write your own grammar",
            note(_SYNTAX),
            self.grammar,
            button("Fit it", self._locked(self.fit_own)),
        )
        self._views: dict[str, tuple[list[widgets.Widget], Callable[[], list[Block]]]] = {
            "Trees": ([row(self.tree, self.colour)], self._trees),
            "Models": ([self._bootstrap, own], self._models),
            "Estimates": ([self.model], self._estimates),
            "Projection": ([self.model], lambda: recruitment.projection_blocks(self.fit)),
            "Planning": ([self.model, self.goal, self.continuing], self._plan),
        }
        self.tab = tabs(self._views)
        self.answer = widgets.HTML().add_class("hp-answer").add_class("hp-computed")
        self._controls, self.blocks = widgets.VBox(), Blocks()
        self._resume = button("Resume", self._locked(self._go_on))
        downloads = row(
            Download("Download tables", self._tables_file, self.notice.refuse),
            Download(
                "Download strings",
                self._strings_file,
                self.notice.refuse,
                recruitment.STRINGS_WARNING,
            ),
        )
        self._details = widgets.VBox([self.tab, self._controls, self.blocks, downloads])
        result = [step("3. Result"), self.answer, self.task, self._resume, self._details]
        super().__init__(self.notice, [self.input], result)
        for control in (self.tab, self.model, self.colour, self.tree, self.continuing):
            self._quiet.on_change(control, show)

        self.input.open_file(data_path(EXAMPLE) if source is None else source)
        self.task.wait()

    @property
    def fit(self) -> GrammarFit:
        """The fit of the model that is chosen."""
        if self.result is None:
            raise InputError("The models have not been fitted yet.")
        return self.result[self.model.value]

    def _locked(self, action: Callable[[], None]) -> Callable[[], None]:
        def run() -> None:
            with self.task.lock:
                action()

        return run

    def _trees_changed(self) -> None:
        self.task.stop()
        self.result, self._tests, self._intervals = None, [], {}
        set_visible(self._resume, False)
        self._reset_notice()
        try:
            self.forest = forest = self.input.forest()
        except InputError as error:
            self.forest, self.answer.value = None, refusal_html(error.problems)
        else:
            self.answer.value = self._about()
            if self.grammar.value == self._starter:
                self.grammar.value = self._starter = recruitment.starter_grammar(forest.coupons)
            largest = sorted(enumerate(forest.tree_sizes.tolist(), 1), key=lambda tree: -tree[1])
            listed = (
                (f"{n}, of {counted(size, 'person', 'people')}", n)
                for n, size in largest[:_TREES_LISTED]
            )
            self._quiet.offer(self.tree, [("all", None), *listed])
            self._quiet.offer(self.colour, [("attribute", None)])
            self._start("Fitting the models", partial(compare_grammars, forest), self._first_fits)
        self._show()

    def _reset_notice(self) -> None:
        table = self.input.picker.table
        self.notice.say(_SIMULATED * (table is not None and table.name == EXAMPLE))

    def _about(self) -> str:
        return block_html(f"From {self.input.source}.") * (self.input.source != EXAMPLE)

    def _first_fits(self, comparison: Comparison) -> None:
        self._compared(comparison)
        if self._own_is_ranked:
            self.fit_own()

    def _go_on(self) -> None:
        self._show() if self.result else self._trees_changed()

    def _start(self, label: str, work: Callable[..., Any], done: Callable[[Any], None]) -> None:
        # A job that this one replaces must be asked for again.
        self._intervals = {name: found for name, found in self._intervals.items() if found}
        set_visible(self._resume, False)
        self.task.start(label, lambda progress: work(progress=progress), done)

    def _compared(self, comparison: Comparison) -> None:
        bootstrapped = {
            (test.null, test.alternative): test for test in self._tests if test.simulated
        }
        self._tests = [bootstrapped.get((t.null, t.alternative), t) for t in comparison.tests]
        self.result = comparison
        hidden = [fit.name for fit in comparison.fits if len(fit.model.family.states) > 1]
        doubtful = [(n, test) for n, test in enumerate(self._tests) if test.doubt]
        self._quiet.offer(self.model, [(fit.name, fit.name) for fit in comparison.fits])
        self._quiet.offer(
            self.colour, [("attribute", None), *((f"state in {n}", n) for n in hidden)]
        )
        self._quiet.offer(
            self.test, [(f"{t.alternative} against {t.null}", n) for n, t in doubtful]
        )
        self.answer.value = self._about() + statements_html([recruitment.verdict(comparison)])
        self._show()

    def _cancelled(self) -> None:
        set_visible(self._resume, self.result is None or self.tab.value == "Estimates")
        self._intervals = {name: found for name, found in self._intervals.items() if found}

    def bootstrap(self) -> None:
        """Run the parametric bootstrap of the chosen test."""
        if self.result and (position := self.test.value) is not None:
            pair = (
                self.result[self._tests[position].null],
                self.result[self._tests[position].alternative],
            )

            def done(test: LikelihoodRatioTest) -> None:
                self._tests[position] = test
                self._show()

            self._start("Simulating surveys", partial(likelihood_ratio_test, *pair), done)

    def fit_own(self) -> None:
        """Fit the grammar in the box, and rank it with the others."""
        if (forest := self.forest) and (comparison := self.result):
            text = self.grammar.value

            def work(progress: Progress) -> Comparison:
                own = fit_grammar(forest, parse_grammar(text), progress=progress)
                if own.forest.levels != forest.levels:
                    raise InputError(
                        "Your grammar has dots, so it ignores the attribute that the other models "
                        "describe. Set Attribute to (none), or write A, B, ... for its levels."
                    )
                return compare_grammars(
                    forest, [*(f for f in comparison.fits if f.name != own.name), own]
                )

            def done(result: Comparison) -> None:
                self._intervals = {n: found for n, found in self._intervals.items() if n in MODELS}
                self._own_is_ranked = True
                self._compared(result)

            self._own_is_ranked = False
            self._reset_notice()
            self._start("Fitting your grammar", work, done)

    def _show(self) -> None:
        set_visible(self._details, self.forest is not None)
        set_visible(self._bootstrap, bool(self.test.options))
        controls, view = self._views[self.tab.value]
        ready = self.result is not None or self.tab.value == "Trees"
        self._controls.children = controls if ready else []
        try:
            self.blocks.show(view() if self.forest and ready else [])
        except InputError as error:
            self.blocks.show([str(problem) for problem in error.problems])

    def _trees(self) -> list[Block]:
        assert self.forest is not None
        if self.result and self.colour.value:
            decoded = self.result[self.colour.value].decode()
            return recruitment.forest_blocks(replace(decoded, forest=self.forest), self.tree.value)
        return recruitment.forest_blocks(self.forest, self.tree.value)

    def _models(self) -> list[Block]:
        assert self.result is not None
        return recruitment.model_blocks(self.result, self._tests)

    def _estimates(self) -> list[Block]:
        fit, comparison = self.fit, self.result

        def done(intervals: Intervals) -> None:
            self._intervals[fit.name] = intervals
            if intervals.improved and comparison:
                self._tests = [t for t in self._tests if fit.name not in (t.null, t.alternative)]
                fits = [intervals.fit if other is fit else other for other in comparison.fits]
                self._compared(compare_grammars(fit.forest, fits))
            self._show()

        if fit.name not in self._intervals:
            if self.task.busy and all(self._intervals.values()):
                waiting = "The intervals will follow when the work above is done."
                return [waiting, *recruitment.estimate_blocks(fit, None)]
            self._start(f"Finding the intervals of {fit.name}", fit.intervals, done)
            self._intervals[fit.name] = None
        return recruitment.estimate_blocks(fit, self._intervals[fit.name])

    def _plan(self) -> list[Block]:
        plan = plan_recruitment(self.fit, **self.goal.options, continuing=self.continuing.value)
        return [" ".join(plan.statements), *recruitment.plan_blocks(plan)]

    def _tables_file(self) -> tuple[str, bytes]:
        from hpwidgets.study.workbook import xlsx

        with self.task.lock:
            fit = self.fit
            about = [self.input.source, repr(fit.forest), fit.forest.key, *fit.cautions]
            about.append(f"Estimates, projections and plans are those of {fit.name}.")
            if not self._intervals.get(fit.name):
                about.append("To include its intervals, open Estimates before you download.")
            blocks = [
                *self._models(),
                *recruitment.estimate_blocks(fit, self._intervals.get(fit.name)),
            ]
            try:
                blocks += recruitment.projection_blocks(fit)
                options = self.goal.options | {"continuing": self.continuing.value}
                blocks += recruitment.plan_sheets(plan_recruitment(fit, **options))
            except InputError as error:
                about.append(f"There is no plan. {error}")
        blocks.append(Sheet("About", ["About"], [[line] for line in about]))
        return "recruitment.xlsx", xlsx(("", b) for b in blocks if isinstance(b, Sheet))

    def _strings_file(self) -> tuple[str, bytes]:
        assert self.forest is not None
        return "tree-strings.txt", recruitment.strings_file(self.forest, self.input.source).encode()
