"""A study that writes itself to a folder as it changes."""

import os
import re
import secrets
from pathlib import Path

from hpwidgets.core.errors import InputError
from hpwidgets.study.study import SUFFIX, Study

FOLDER_VARIABLE = "HPWIDGETS_STUDIES"
MOST_LISTED = 30


def studies_folder() -> Path:
    folder = Path(os.getenv(FOLDER_VARIABLE) or "~/hpwidgets-studies").expanduser()
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{folder} cannot be made ({error.strerror}). Name another in {FOLDER_VARIABLE}."
        ) from None
    return folder


def file_stem(title: str, otherwise: str) -> str:
    return re.sub(r"\W+", "-", title).strip("-")[:60] or otherwise


class Autosave:
    """It never writes over what another page has saved: it goes on in a new file instead."""

    def __init__(self) -> None:
        self.path: Path | None = None
        self._stamp: tuple[int, int] | None = None

    def saved(self) -> list[str]:
        """The names in the folder, the latest first."""
        paths = sorted(
            studies_folder().glob(f"*{SUFFIX}"), key=lambda path: -path.stat().st_mtime_ns
        )
        return [path.name for path in paths[:MOST_LISTED]]

    def resume(self, name: str) -> Study:
        path = studies_folder() / Path(name).name
        stamp, study = _stamp(path), Study.load(path)
        self.path, self._stamp = path, stamp
        return study

    def save(self, study: Study) -> None:
        stem, old = file_stem(study.title, "study"), self.path
        ours = old is not None and _stamp(old) == self._stamp
        if old is None or not ours or old.stem.rpartition("-")[0] != stem:
            self.path = studies_folder() / f"{stem}-{secrets.token_hex(3)}{SUFFIX}"
        assert self.path is not None
        self._stamp = _stamp(study.save(self.path))
        if old and ours and old != self.path and re.search(r"-[0-9a-f]{6}$", old.stem):
            old.unlink()  # Its title has changed.


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_ino) if path.exists() else None
