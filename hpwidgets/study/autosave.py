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
        self._next_tag = secrets.token_hex(3)

    @property
    def bookmark(self) -> str:
        """What a page keeps, to `resume` from after a reload.

        It holds the tag of the next new file too, since a page may be reloaded after that file is
        written and before it hears so.
        """
        return f"{self._next_tag}/{self.path.name if self.path else ''}"

    def leave_file(self) -> None:
        """What is saved next goes in a new file."""
        self.path = None

    def saved(self) -> list[str]:
        """The names in the folder, the latest first."""
        paths = sorted(
            studies_folder().glob(f"*{SUFFIX}"), key=lambda path: -path.stat().st_mtime_ns
        )
        return [path.name for path in paths[:MOST_LISTED]]

    def resume(self, bookmark: str) -> Study | None:
        """From a bookmark or a file's name. None if that page had saved nothing."""
        next_tag, _, name = bookmark.rpartition("/")
        folder, name = studies_folder(), Path(name).name
        tagged = {_tag(path): path for path in folder.glob(f"*{SUFFIX}") if _tag(path)}
        path = tagged.get(next_tag) or (folder / name if name else None)
        if path is None:
            return None
        if not path.exists():
            path = tagged.get(_tag(path), path)  # Its title has changed.
        stamp, study = _stamp(path), Study.load(path)
        self.path, self._stamp = path, stamp
        return study

    def save(self, study: Study) -> None:
        stem, old = file_stem(study.title, "study"), self.path
        ours = old is not None and _stamp(old) == self._stamp
        tag = _tag(old) if old and ours else ""
        path = study.save(studies_folder() / f"{stem}-{tag or self._next_tag}{SUFFIX}")
        self.path, self._stamp = path, _stamp(path)
        if not tag:
            self._next_tag = secrets.token_hex(3)
        elif old and not old.samefile(path):
            old.unlink()  # Its title has changed.


def _tag(path: Path) -> str:
    """What tells apart files of one title. A file that was named by hand has none."""
    found = re.search(r"-([0-9a-f]{6})$", path.stem)
    return found[1] if found else ""


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_ino) if path.exists() else None
