"""The study: everything that was entered, and the file that keeps it."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from hpwidgets.core.errors import InputError, Problem, listed, quoted
from hpwidgets.core.estimate import Estimate, optional_text
from hpwidgets.core.estimate_rows import check_count
from hpwidgets.core.formats import check_size
from hpwidgets.core.resources import __version__
from hpwidgets.core.table import plain_words, read_bytes
from hpwidgets.methods.triangulation.consensus import Consensus
from hpwidgets.methods.triangulation.model import (
    SHARED_CORRELATION,
    TAU_MULTIPLIER,
    checked_list,
    checked_prior,
)
from hpwidgets.methods.triangulation.prior import Prior
from hpwidgets.study.site import Site
from hpwidgets.study.triangulation import Triangulation

FORMAT = "hpwidgets study"
VERSION = 2
SUFFIX = ".hpstudy"
MAX_SITES = 500


@dataclass(frozen=True)
class Study:
    """A title, and each site's estimates, scores, reasons, prior and settings."""

    __pydantic_config__: ClassVar[Any] = {"extra": "forbid", "allow_inf_nan": False, "strict": True}

    title: str = ""
    sites: tuple[Site, ...] = (Site(),)

    def __post_init__(self) -> None:
        object.__setattr__(self, "title", optional_text(self.title))
        if not 1 <= len(self.sites) <= MAX_SITES:
            raise InputError(
                f"A study holds 1 to {MAX_SITES} sites, and this has {len(self.sites):,}. "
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
        sites = (Site(name, Triangulation.of(rows, *settings)) for name, rows in by_site.items())
        return cls(title, tuple(sites) or (Site(),))

    def with_work(self, index: int, work: Triangulation) -> Self:
        sites = list(self.sites)
        sites[index] = replace(sites[index], triangulation=work)
        return replace(self, sites=tuple(sites))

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

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write the report (.html), or its tables (.xlsx)."""
        from hpwidgets.study.report import report_html
        from hpwidgets.study.workbook import workbook

        match Path(path).suffix.lower():
            case ".html" | ".htm":
                return _write(path, report_html(self.title, self.sites).encode())
            case ".xlsx":
                return _write(path, workbook(self.sites))
        raise InputError(f"{Path(path).name}: end the name in .html, or in .xlsx for the tables.")


def _write(path: str | os.PathLike[str], content: bytes) -> Path:
    """All or nothing, so that a full disk cannot ruin the copy that is there."""
    target = Path(path).expanduser()
    partial = target.parent / f"{target.name}.{os.getpid()}.part"
    try:
        try:
            partial.write_bytes(content)
            return partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"{os.fspath(path)} cannot be written ({error.strerror}). Choose another folder, or "
            "close the file in other programs."
        ) from None
