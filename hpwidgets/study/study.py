"""The study: everything that was entered, and the file that keeps it."""

import json
import os
import secrets
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from hpwidgets.core.errors import InputError, Problem, listed, quoted
from hpwidgets.core.estimate import Estimate, optional_text
from hpwidgets.core.estimate_rows import check_count
from hpwidgets.core.formats import check_size
from hpwidgets.core.resources import __version__
from hpwidgets.core.table import Source, Upload, plain_words, read_bytes
from hpwidgets.methods.national.total import National, national_total
from hpwidgets.methods.triangulation.consensus import Consensus
from hpwidgets.methods.triangulation.model import (
    SHARED_CORRELATION,
    TAU_MULTIPLIER,
    checked_list,
    checked_prior,
)
from hpwidgets.methods.triangulation.prior import Prior
from hpwidgets.study.analysis import Analysis
from hpwidgets.study.census import with_census
from hpwidgets.study.nation import Nation, areas_of, checked_population, inputs_of
from hpwidgets.study.site import Site, all_outcomes
from hpwidgets.study.site_table import read_sites
from hpwidgets.study.triangulation import Triangulation

if TYPE_CHECKING:
    import pandas as pd

    from hpwidgets.study.recomputing import Comparison

FORMAT = "hpwidgets study"
VERSION = 3
SUFFIX = ".hpstudy"
MAX_SITES = 2000


@dataclass(frozen=True)
class Study:
    """Each site's census figures, estimates, scores and prior, and any national totals."""

    __pydantic_config__: ClassVar[Any] = {"extra": "forbid", "allow_inf_nan": False, "strict": True}

    title: str = ""
    sites: tuple[Site, ...] = (Site(),)
    nations: tuple[Nation, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "title", optional_text(self.title))
        if not 1 <= len(self.sites) <= MAX_SITES:
            raise InputError(
                f"A study holds 1 to {MAX_SITES:,} sites, and this has {len(self.sites):,}. "
                "Split the table, or check which column names the site."
            )
        check_count(sum(len(site.triangulation.estimates) for site in self.sites), "The study")

    @classmethod
    def of(
        cls,
        estimates: Iterable[Estimate],
        prior: Prior | None = None,
        scale: str = "log",
        tau_multiplier: float = TAU_MULTIPLIER,
        *,
        correlation: float = SHARED_CORRELATION,
        title: str = "",
    ) -> Self:
        """A study from what `triangulate` takes. Each site gets its own consensus."""
        by_site: dict[str, list[Estimate]] = defaultdict(list)
        for estimate in checked_list(estimates):
            by_site[estimate.site].append(estimate)
        if np.ndim(correlation):
            raise InputError("A study keeps one correlation for all shared surveys, not a matrix.")
        settings = (checked_prior(prior), scale, tau_multiplier, correlation)
        sites = []
        for name, rows in by_site.items():
            analyses = list(map(Analysis.of, rows))
            work = Triangulation.of(rows, *settings, [a.key if a else "" for a in analyses])
            sites.append(
                Site(name, work, analyses=tuple({a.key: a for a in analyses if a}.values()))
            )
        return cls(title, tuple(sites) or (Site(),))

    @classmethod
    def from_table(cls, source: Source, census: "Source | None" = None, *, title: str = "") -> Self:
        """Every site from one table of estimates, whose rows may hold the census figures too."""
        study = cls(title, tuple(read_sites(source, "log")))
        return study if census is None else study.with_census(census)

    def with_census(self, source: Source) -> Self:
        """With each area's adults, and any population, region, urban share and covariates."""
        return replace(self, sites=with_census(self.sites, source))

    def with_site(self, index: int, site: Site) -> Self:
        return replace(self, sites=(*self.sites[:index], site, *self.sites[index + 1 :]))

    def with_work(self, index: int, work: Triangulation) -> Self:
        return self.with_site(index, self.sites[index].with_work(work))

    def with_national(self, population: str | None = None, **options: Any) -> Self:
        """With the national total of one population. The options are those of `national_total`."""
        name = checked_population(self.sites, population)
        areas = areas_of(self.sites, name)
        total = national_total(areas, **options)
        return self.with_nation(Nation(name, inputs_of(areas, total.covariates), total))

    def with_nation(self, nation: Nation) -> Self:
        others = (old for old in self.nations if old.population != nation.population)
        return replace(self, nations=(*others, nation))

    def national(self, population: str | None = None) -> National:
        name = checked_population(self.sites, population)
        for nation in self.nations:
            if nation.population == name and nation.is_current(self.sites):
                return nation.total
        raise InputError(
            "There is no national total of the sites as they are now. Use with_national()."
        )

    @property
    def table(self) -> "pd.DataFrame":
        """Each site's consensus and share of urban adults; NaN where there is none."""
        import pandas as pd

        rows = []
        for site, outcome in zip(self.sites, all_outcomes(self.sites), strict=True):
            found = outcome.consensus
            figures = [found.estimate, found.lower, found.upper] if found else [np.nan] * 3
            sentence, doubtful = site.against_census(found)
            rows.append(
                [
                    site.name,
                    *figures,
                    figures[0] / (site.urban_adults or np.nan),
                    doubtful,
                    sentence,
                ]
            )
        return pd.DataFrame(
            rows, columns=["site", "estimate", "lower", "upper", "share", "implausible", "census"]
        ).set_index("site")

    def recompute(self, files: Iterable[str | os.PathLike[str]] = ()) -> list["Comparison"]:
        """Each method's result again from its recipe and these files, beside the one kept."""
        from hpwidgets.study.recomputing import recomputed

        return list(
            recomputed(
                self.sites, self.nations, [files] if isinstance(files, str | os.PathLike) else files
            )
        )

    def consensus(self, site: str | None = None) -> Consensus:
        """The consensus of the named site, or of the only one."""
        found = [
            entry
            for entry in self.sites
            if site is None or plain_words(str(site)) == plain_words(entry.name)
        ]
        if len(found) != 1:
            raise InputError(f"Name one site of {listed(entry.name for entry in self.sites)}.")
        return found[0].triangulation.consensus()

    def to_json(self, indent: int | None = 1) -> str:
        envelope = {"format": FORMAT, "version": VERSION, "software": __version__, "study": self}
        return json.dumps(envelope, default=vars, indent=indent, ensure_ascii=False)

    @classmethod
    def from_json(cls, content: str | bytes, name: str = "The file") -> Self:
        from pydantic import TypeAdapter, ValidationError

        check_size(len(content), name)
        try:
            envelope = json.loads(content)
        except (ValueError, RecursionError):
            envelope = None
        if not isinstance(envelope, dict) or envelope.get("format") != FORMAT:
            raise InputError(
                f"{name} is not a study file, or is damaged. Choose a {SUFFIX} file that was "
                "saved by hpwidgets."
            )
        if envelope.get("version") not in range(1, VERSION + 1):
            raise InputError(
                f"{name} is in format {quoted(envelope.get('version'))}, and this hpwidgets "
                f"({__version__}) reads formats 1 to {VERSION}. Update hpwidgets to open it."
            )
        # Each format only adds keys, so an older file opens with their defaults.
        try:
            return TypeAdapter(cls).validate_json(json.dumps(envelope.get("study")))
        except ValidationError as error:
            raise InputError(
                Problem(
                    f"{detail['msg'].removeprefix('Value error, ').rstrip('.')}. "
                    "Correct the file, or open an earlier copy.",
                    f"{name}, at {quoted('/'.join(map(str, detail['loc'])) or 'study')}",
                )
                for detail in error.errors()[:5]
            ) from None

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        return cls.from_json(read_bytes(path), Path(path).name)

    def save(self, path: str | os.PathLike[str]) -> Path:
        return _write(path, self.to_json().encode())

    def report_file(self, suffix: str) -> bytes:
        """The report as ".docx" or ".html", or its tables as ".xlsx"."""
        from hpwidgets.study.report import report_blocks, report_html

        if suffix == ".xlsx":
            from hpwidgets.study.workbook import workbook

            return workbook(self.sites, self.nations)
        if suffix == ".docx":
            from hpwidgets.study.word import report_docx

            return report_docx(report_blocks(self.title, self.sites, self.nations))
        return report_html(report_blocks(self.title, self.sites, self.nations))

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write the report (.docx or .html), or its tables (.xlsx)."""
        if (suffix := Path(path).suffix.lower()) not in (".docx", ".html", ".htm", ".xlsx"):
            raise InputError(
                f"{Path(path).name}: end the name in .docx or .html, or in .xlsx for the tables."
            )
        return _write(path, self.report_file(suffix))


def is_study_file(name: str) -> bool:
    return name.lower().endswith((SUFFIX, ".json"))


def study_in(file: Upload) -> Study:
    """From a study file, or from a table of estimates."""
    if is_study_file(file.name):
        return Study.from_json(file.content, file.name)
    return Study.from_table(file, title=Path(file.name).stem)


def _write(path: str | os.PathLike[str], content: bytes) -> Path:
    """All or nothing, so that a full disk cannot ruin the copy that is there."""
    target = Path(path).expanduser()
    partial = target.parent / f"{target.name}.{secrets.token_hex(4)}.part"
    try:
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            return partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"{os.fspath(path)} cannot be written ({error.strerror}). Choose another folder, or "
            "close the file in other programs."
        ) from None
