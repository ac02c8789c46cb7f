"""The report's account of the methods that a study used, with their references."""

import tomllib
from collections.abc import Iterable
from importlib.resources import files

from hpwidgets.methods.triangulation.quadrature import FIELD_TAU_LOG_SD, FIELD_TAU_MEDIAN

_PROSE = tomllib.loads(
    files("hpwidgets.study").joinpath("templates/methods.toml").read_text("utf-8")
)
_DESCRIBED_AS = dict.fromkeys(
    ("horvitz_thompson", "regression_total", "ratio_total"), "multiplicity_total"
)


class _Numbering(dict[str, object]):
    """Gives each reference the next number when it is first cited."""

    def __missing__(self, key: str) -> str:
        self[key] = mark = f"[{1 + len(self.keys() & _PROSE['references'].keys())}]"
        return mark


def methods_text(used: Iterable[str]) -> tuple[list[str], list[str]]:
    """The paragraphs for these methods, and their references in order."""
    wanted = {"consensus", "summary", *(_DESCRIBED_AS.get(key, key) for key in used)}
    numbers = _Numbering(tau_median=FIELD_TAU_MEDIAN, tau_sd=FIELD_TAU_LOG_SD)
    paragraphs = [
        text.format_map(numbers) for key, text in _PROSE["texts"].items() if key in wanted
    ]
    cited = [
        f"{mark} {_PROSE['references'][key]}"
        for key, mark in numbers.items()
        if key in _PROSE["references"]
    ]
    return [text.replace("\n", " ") for text in paragraphs], [
        text.replace("\n", " ") for text in cited
    ]
