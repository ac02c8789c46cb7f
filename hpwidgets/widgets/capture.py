"""The capture-recapture app."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets as widgets

from hpwidgets.core.errors import InputError
from hpwidgets.core.recipes import Made
from hpwidgets.core.replicates import Progress
from hpwidgets.core.resources import data_path, is_example
from hpwidgets.core.table import Source
from hpwidgets.methods.capture.averaging import MOST_LISTS, model_average
from hpwidgets.methods.capture.captures import Captures
from hpwidgets.methods.capture.chosen import chosen_model
from hpwidgets.methods.capture.latent import latent_class
from hpwidgets.methods.capture.loglinear import loglinear
from hpwidgets.methods.capture.model import HETEROGENEITY
from hpwidgets.methods.capture.pairs import two_list_captures, two_lists
from hpwidgets.methods.capture.power import capture_power
from hpwidgets.methods.capture.read import ROLES, read_captures
from hpwidgets.methods.capture.search import heterogeneity_models, model_search
from hpwidgets.methods.capture.size import CaptureSize
from hpwidgets.study import capture as pages
from hpwidgets.study.blocks import Block
from hpwidgets.widgets.method_panel import MethodPanel
from hpwidgets.widgets.pages import Page
from hpwidgets.widgets.parts import (
    SEVERAL,
    choice,
    labelled,
    number_box,
    number_in,
    set_visible,
    step,
    tabs,
    typed_number,
    typed_whole,
)
from hpwidgets.widgets.table_slot import TableSlot

EXAMPLE = "town_lists_simulated.csv"
TABLE, NUMBERS = "A table of lists", "Three numbers"
_COLUMNS = {
    "count": "Count",
    "history": "History",
    "id": "Person's code",
    "list": "List's name",
    "round": "Round",
    "stratum": "Stratum",
}
_METHODS = {
    "the best for these lists": None,
    "two lists (Chapman)": "two",
    "model average": "average",
    "latent classes": "latent",
    "log-linear, chosen by BIC": "chosen",
    "log-linear, my own model": "own",
}


def _model_controls() -> tuple[widgets.Text, widgets.Dropdown]:
    model = number_box(
        "Model", "Mt for independent lists, or those that depend on each other, such as [12,3]"
    )
    model.value = "Mt"
    kinds = [("no", None), *((name, key) for key, name in HETEROGENEITY.items())]
    return model, choice(
        "People differ", "In their chance of being listed. This needs three lists", kinds
    )


class CapturePanel(MethodPanel):
    """It opens on `source`, or on simulated lists. Only their counts are kept."""

    def __init__(self, source: "Source | None" = None) -> None:
        super().__init__()
        self._last: tuple[object, CaptureSize] | None = None
        self.shape = tabs([TABLE, NUMBERS])
        self.lists = labelled(
            widgets.SelectMultiple(rows=4),
            "Lists",
            f"With none chosen, they are recognised. {SEVERAL}",
        )
        hint = (
            "A column of yes and no for each list; or histories; or codes on each list; or "
            "object rounds."
        )
        self.table = TableSlot(
            "lists", hint, ROLES, _COLUMNS, self.notice, self._new_table, self.refresh, self.lists
        )
        self.numbers = [
            number_box("On the first list", "All of them, also those on both"),
            number_box("On the second list", "All of them, also those on both"),
            number_box("On both", "They are counted in the two numbers above as well"),
        ]
        self.includes = choice(
            "The first two",
            "",
            [("include those on both", True), ("leave out those on both", False)],
        )
        self._numbers = widgets.VBox([*self.numbers, self.includes])
        self.stratum = choice("Stratum", "Each is fitted alone, and they are added")
        self.method = choice(
            "Method", "Choose it before you look at the results", list(_METHODS.items())
        )
        self.odds_ratio = labelled(
            widgets.SelectionSlider(
                options=[0.25, 0.33, 0.5, 0.67, 0.8, 1, 1.25, 1.5, 2, 3, 4], value=1
            ),
            "Assumed odds ratio",
            "Above 1 if those on one list are likelier to be on the other",
        )
        self.prior = {
            "prior_median": number_box("Prior median", "Optional: your best guess of the size"),
            "prior_q90": number_box(
                "90th percentile", "There is one chance in ten that the size is above this"
            ),
            "largest": number_box("Largest possible", "Optional, such as a census count"),
        }
        self.draws = choice(
            "Draws for each chain",
            "More give steadier figures",
            [(f"{n:,}", n) for n in (1000, 4000, 20_000)],
        )
        self.model, self.heterogeneity = _model_controls()
        self._options = {
            "two": [self.odds_ratio],
            "average": [*self.prior.values()],
            "latent": [self.draws],
            "chosen": [],
            "own": [self.model, self.heterogeneity],
        }
        self._shown_options = widgets.VBox()
        self.family = choice(
            "Compare", "", [("lists that depend on each other", False), ("people who differ", True)]
        )
        self.criterion = choice("Rank by", "", [("BIC", "bic"), ("AIC", "aic")])
        self.guess = number_box("Guess of the size", "Of the population")
        self.sizes = number_box("Sizes of the lists", "Such as 500; 750; 1000")
        self.guess.value, self.sizes.value = "5000", "500; 750; 1000"
        self.variation = labelled(
            widgets.FloatSlider(1, min=1, max=6, step=0.25),
            "People differ by",
            "The odds of being listed at the 90th percentile, over the median's",
        )
        self.planned = _model_controls()
        self.planned[1].description = "Allow for it by"
        plan = [self.guess, self.sizes, self.variation, *self.planned]
        self.lay_out(
            "lists",
            [
                step("1. Lists"),
                self.shape,
                self.table,
                self._numbers,
                self.check,
                self.stratum,
                step("2. Method"),
                self.method,
                self._shown_options,
            ],
            {
                "Estimate": Page(self._estimate, [self.handover]),
                "Overlaps": Page(self._overlaps),
                "Models": Page(self._models, [self.family, self.criterion]),
                "Plan a study": Page(self._plan, plan),
            },
        )
        self._quiet.on_change(self.shape, self._new_lists)
        self.watch(
            self.lists,
            *self.numbers,
            self.includes,
            self.stratum,
            self.method,
            self.family,
            self.criterion,
            *plan,
        )
        self.watch(*(control for controls in self._options.values() for control in controls))
        self.table.open_file(data_path(EXAMPLE) if source is None else source)
        self.pages.task.wait()

    @property
    def source(self) -> str:
        return self.table.name if self.shape.value == TABLE else "three typed numbers"

    def _files(self) -> list[Made | None]:
        return [self.table.sheet] * (self.shape.value == TABLE)

    def _decisive(self) -> list[widgets.Widget]:
        reading = [
            self.shape,
            self.lists,
            *self.table.columns.values(),
            *self.numbers,
            self.includes,
            self.stratum,
        ]
        return [
            *reading,
            self.method,
            *(control for controls in self._options.values() for control in controls),
        ]

    def _new_table(self) -> None:
        with self._quiet:
            self.lists.options = self.table.sheet.others if self.table.sheet is not None else []
        if is_example(self.table.name):
            self.notice.say("These lists of a town of 3,000 are simulated. Upload your own.")
        self._new_lists()

    def _new_lists(self) -> None:
        """A prior, a model or an odds ratio is of the lists that it was given for."""
        with self._quiet:
            self.method.index = self.heterogeneity.index = 0
            self.odds_ratio.value, self.model.value = 1, "Mt"
            for box in self.prior.values():
                box.value = ""
        self.refresh()

    def _read(self) -> Captures:
        if self.shape.value == NUMBERS:
            first, second, both = map(typed_whole, self.numbers)
            if first is None or second is None or both is None:
                raise InputError("Enter how many are on each list, and on both.")
            return two_list_captures(first, second, both, includes_both=self.includes.value)
        named: dict[str, Any] = {
            "list_name" if role == "list" else role: name for role, name in self.table.named.items()
        }
        return read_captures(self.table.required, lists=self.lists.value or None, **named)

    def refresh(self) -> None:
        set_visible(self.table, self.shape.value == TABLE)
        set_visible(self._numbers, self.shape.value == NUMBERS)
        self._captures: Captures | InputError
        try:
            self._captures = captures = self._read()
        except InputError as error:
            self._captures, strata = error, []
            self.show_check()
        else:
            strata = list(captures.strata)
            self.show_check(captures.summary, captures.notes)
            self._shown_options.children = self._options[self._method(captures)]
        self._quiet.offer(
            self.stratum, [("all, added up", None), *((name, name) for name in strata)], keep=True
        )
        set_visible(self.stratum, bool(strata))
        super().refresh()

    @property
    def captures(self) -> Captures:
        if isinstance(self._captures, InputError):
            raise self._captures
        return self._captures.strata[self.stratum.value] if self.stratum.value else self._captures

    def _method(self, captures: Captures) -> str:
        lists = len(captures.lists)
        return str(
            self.method.value
            or ("two" if lists == 2 else "average" if lists <= MOST_LISTS else "latent")
        )

    def estimates(self, progress: Progress | None = None) -> list[CaptureSize]:
        captures = self.captures
        method = self._method(captures)
        key = (captures, method, *(control.value for control in self._options[method]))
        if self._last is None or self._last[0] != key:
            prior: dict[str, Any] = {
                k: typed_number(box, whole=True)
                for k, box in self.prior.items()
                if method == "average"
            }
            ways: dict[str, Callable[[Captures], CaptureSize]] = {
                "two": partial(two_lists, odds_ratio=self.odds_ratio.value),
                "average": partial(model_average, **prior),
                "latent": partial(latent_class, draws=self.draws.value, progress=progress),
                "chosen": partial(chosen_model, progress=progress),
                "own": partial(
                    loglinear, model=self.model.value, heterogeneity=self.heterogeneity.value
                ),
            }
            result = ways[method](captures)
            self._last = (
                key,
                result.renamed(f"{result.name} ({self.stratum.value})")
                if self.stratum.value
                else result,
            )
        return [self._last[1]]

    def _estimate(self, progress: Progress) -> list[Block]:
        (self._result,) = (result,) = self.estimates(progress)
        return pages.estimate_blocks(
            self.captures, result, *pages.second_opinion(self.captures, result, progress)
        )

    def _overlaps(self, _: Progress) -> list[Block]:
        self._result = self.captures
        return pages.overlap_blocks(self.captures)

    def _models(self, progress: Progress) -> list[Block]:
        search = (
            heterogeneity_models if self.family.value else partial(model_search, progress=progress)
        )
        self._result = ranking = search(self.captures, self.criterion.value)
        return pages.ranking_blocks("Models", ranking)

    def _plan(self, progress: Progress) -> list[Block]:
        texts = re.split(r"\s*;\s*|,\s+", self.sizes.value.strip(" ;"))
        sizes = [number_in(text, self.sizes.description, whole=True) or 0 for text in texts]
        self._result = power = capture_power(
            typed_whole(self.guess) or 0,
            sizes,
            variation=self.variation.value,
            model=self.planned[0].value,
            heterogeneity=self.planned[1].value,
            progress=progress,
        )
        return pages.power_blocks(power)
