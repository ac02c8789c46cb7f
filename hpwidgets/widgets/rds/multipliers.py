"""The table of multipliers: a count a row, with a survey answer or a typed proportion."""

from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets as widgets

from hpwidgets.core.errors import InputError, Problem
from hpwidgets.core.replicates import Progress, part_of
from hpwidgets.methods.rds.multiplier import Multiplier, multiplier
from hpwidgets.methods.rds.survey import Survey
from hpwidgets.widgets.parts import Quiet
from hpwidgets.widgets.table_editor import Cells, Column, TableEditor, numbers_in

YesAnswers = Mapping[str, tuple[str, object]]
MOST = 30
_COUNTS = ("count", "count_se")
_SHARES = ("proportion", "lower", "upper")


def _columns(answers: tuple[str, ...]) -> list[Column]:
    return [
        Column("name", "Name", "Such as Clinic visits, March to May", "text", "36%"),
        Column(
            "count",
            "People counted",
            "Distinct, eligible people of the survey's area and period",
            width="20%",
        ),
        Column(
            "answer",
            "Survey answer that means yes",
            "Or type a proportion",
            "choice",
            choices=("", *answers),
            blank="(choose)",
        ),
        Column("proportion", "Proportion", "From another survey, such as 12%", optional=True),
        Column("lower", "Lower limit", "Of the proportion's 95% interval", optional=True),
        Column("upper", "Upper limit", "Of the proportion's 95% interval", optional=True),
        Column(
            "count_se", "Standard error of the count", "If the count is not exact", optional=True
        ),
    ]


class MultiplierTable(widgets.VBox):
    """`.editor.rows` holds what was typed."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change, self._quiet = on_change, Quiet()
        self._answers: YesAnswers = {}
        self._found: dict[object, Multiplier] = {}
        self.editor = TableEditor("Multipliers", ())
        super().__init__()

    def load(self, answers: YesAnswers, rows: list[Cells]) -> None:
        """`answers` are the variable and level behind each choice."""
        self._answers, self._found = answers, {}
        self.editor.close()
        self.editor = TableEditor("Multipliers", _columns(tuple(answers)), growable=True)
        self.editor.load(rows)
        self._quiet.on_change(self.editor, self._on_change, "rows")
        self.children = [self.editor]

    def multipliers(
        self, survey: Survey, options: Mapping[str, Any], progress: Progress | None
    ) -> list[Multiplier]:
        """Those of the rows that are filled. It marks every fault at its row, and then raises."""
        rows, found, problems = self.editor.filled, [], []
        if len(rows) > MOST:
            raise InputError(f"The limit is {MOST} multipliers from one survey. Remove some rows.")
        for turn, (index, cells) in enumerate(rows.items()):
            key = (survey, *options.items(), *cells.items())
            try:
                if key not in self._found:
                    self._found[key] = self._one(
                        cells, survey, options, part_of(progress, turn, len(rows))
                    )
                found.append(self._found[key])
            except InputError as error:
                problems += [
                    Problem(
                        p.message, f"Multipliers, row {index + 1}", index, p.key or "count", p.fixes
                    )
                    for p in error.problems
                ]
        self.editor.mark(problems)
        if problems:
            raise InputError(problems)
        return found

    def _one(
        self, cells: Cells, survey: Survey, options: Mapping[str, Any], progress: Progress | None
    ) -> Multiplier:
        given: dict[str, Any] = numbers_in(cells, _COUNTS, whole=True) | numbers_in(cells, _SHARES)
        name, answer = cells.get("name", "").strip(), cells.get("answer", "")
        if "count" not in given:
            raise InputError("Enter how many people were counted.")
        if bool(answer) == ("proportion" in given) or (answer and answer not in self._answers):
            message = (
                "Give the survey's answer or a proportion, not both. Clear one."
                if answer and "proportion" in given
                else "Choose the answer that means yes. Or tick below, and type a proportion."
            )
            raise InputError([Problem(message, key="answer")])
        if not answer:
            return multiplier(**given, name=name)
        variable, level = self._answers[answer]
        return multiplier(
            survey=survey,
            variable=variable,
            level=level,
            name=name,
            progress=progress,
            **given,
            **options,
        )
