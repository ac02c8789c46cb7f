"""Computing a study's results again from their recipes and files, to compare with what it holds."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from math import isclose
from operator import attrgetter
from pathlib import Path
from typing import Any

from hpwidgets.core.errors import InputError, quoted
from hpwidgets.core.recipes import SOURCES, checksum
from hpwidgets.core.rounding import figure
from hpwidgets.core.table import Upload, read_bytes
from hpwidgets.methods.national.total import national_total
from hpwidgets.study.nation import Nation, areas_of
from hpwidgets.study.site import Site

# A study file may come from anyone, so it can call these and nothing else.
_MODULES = {
    "rds.read": ("read_rds",),
    "rds.survey": ("Survey.where", "Survey.as_one_network"),
    "rds.multiplier": ("multiplier",),
    "rds.sspse.estimate": ("sspse",),
    "capture.captures": ("counted_captures",),
    "capture.pairs": ("two_lists",),
    "capture.loglinear": ("loglinear",),
    "capture.chosen": ("chosen_model",),
    "capture.averaging": ("model_average",),
    "capture.latent": ("latent_class",),
    "scaleup.read": ("read_scale_up",),
    "scaleup.estimate": ("scale_up",),
    "scaleup.generalised": ("generalised_scale_up",),
    "mapping.read": ("read_hot_spots",),
    "mapping.estimate": ("mapping_size",),
    "multiplicity.read": ("read_multiplicity",),
    "multiplicity.sample": ("MultiplicitySample.with_frame_totals",),
    "multiplicity.estimators": ("multiplicity_total",),
    "multiplicity.horvitz_thompson": ("horvitz_thompson",),
    "multiplicity.regression": ("multiplicity_regression",),
    "multiplicity.calibration": ("regression_total", "ratio_total"),
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names}
EXACT, SAMPLED = 1e-3, 0.15
_SAMPLERS = ("latent_class", "national_total")
Figures = Sequence[float | None]


@dataclass(frozen=True)
class Comparison:
    """`agrees` is None if it could not be computed again, and `note` then says why."""

    site: str
    name: str
    agrees: bool | None
    note: str

    def __str__(self) -> str:
        verdict = {True: "the same", False: "DIFFERENT", None: "not checked"}[self.agrees]
        return f"{', '.join(filter(None, [self.site, self.name]))}: {verdict}. {self.note}".strip()


def _made(value: Any, files: Mapping[str, Upload], is_table: bool = False) -> Any:
    kind = value.get("$") if isinstance(value, dict) else None
    if kind == "file":
        if value["checksum"] in files:
            return files[value["checksum"]]
        if not value["checksum"]:
            raise InputError("It came from a DataFrame, not a file.")
        namesake = any(file.name == value["name"] for file in files.values())
        raise InputError(
            f"{quoted(value['name'])} "
            f"{'has changed since it was used' if namesake else 'was not given'}."
        )
    if kind == "pairs":
        return {key: _made(item, files) for key, item in value["pairs"]}
    if kind == "call" and value["function"] in _MODULE_OF:
        function = attrgetter(value["function"])(
            import_module(f"hpwidgets.methods.{_MODULE_OF[value['function']]}")
        )
        arguments = {
            name: _made(given, files, name in SOURCES) for name, given in value["arguments"].items()
        }
        if value["function"] == "Survey.where":
            return function(arguments["self"], arguments["column"], *arguments["wanted"])
        return function(**arguments)
    if isinstance(value, dict) or (is_table and value is not None):
        raise InputError("One of its inputs was not recorded.")
    return value


def _compared(site: str, name: str, kept: Figures, found: Figures, function: str) -> Comparison:
    tolerance = SAMPLED if function in _SAMPLERS else EXACT
    agrees = kept[0] is not None and all(
        old is None or isclose(old, new or 0, rel_tol=tolerance)
        for old, new in zip(kept, found, strict=True)
    )
    old, new = (
        "{} ({} to {})".format(*(figure(value, 4) for value in figures))
        for figures in (kept, found)
    )
    return Comparison(
        site, name, agrees, "" if old == new else f"The study has {old}; now it is {new}."
    )


def recomputed(
    sites: Sequence[Site], nations: Iterable[Nation], paths: Iterable[str | os.PathLike[str]]
) -> Iterator[Comparison]:
    """Files are known by their checksums, whatever they are now called."""
    uploads = [Upload(Path(path).name, read_bytes(path)) for path in paths]
    files = {checksum(upload.content): upload for upload in uploads}
    for site in sites:
        for row, analysis in site.computed:
            try:
                result = _made(analysis.recipe, files)
                found = (result.estimate, result.lower, result.upper)
            except InputError as error:
                yield Comparison(site.name, row.name, None, str(error))
            except (KeyError, TypeError, AttributeError, ValueError):
                yield Comparison(
                    site.name, row.name, None, "Its recipe is damaged, or of a later version."
                )
            else:
                kept = [
                    None if isinstance(cell, str) else cell
                    for cell in (row.estimate, row.lower, row.upper)
                ]
                yield _compared(site.name, row.name, kept, found, analysis.function)
    for nation in nations:
        total, name = nation.total, f"National total {nation.population}".strip()
        if not nation.is_current(sites):
            yield Comparison("", name, False, "Its sites have changed since.")
            continue
        again = national_total(
            areas_of(sites, nation.population),
            covariates=total.covariates,
            rural_ratio=total.rural_ratio,
            shared_error=total.shared_error,
            seed=total.seed,
        )
        old, new = ((t.estimate, t.lower, t.upper) for t in (total, again))
        yield _compared("", name, old, new, "national_total")
