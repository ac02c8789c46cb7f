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
        self._tag, self._next_tag = "", _new_tag()

    @property
    def bookmark(self) -> str:
        """What a page keeps, to `resume` from after a reload.

        It holds the tag of the next new file too, since a page may be reloaded after that file is
        written and before it hears so.
        """
        return f"{self._next_tag}/{self.path.name if self.path else ''}"

    def leave_file(self) -> None:
        """What is saved next goes in a new file."""
        self.path, self._tag = None, ""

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
        path = _tagged(next_tag) or (folder / name if name else None)
        if path is None:
            return None
        if not path.exists():
            path = _tagged(_tag_of(path)) or path  # Its title has changed.
        stamp, study = _stamp(path), Study.load(path)
        self.path, self._stamp = path, stamp
        # A copy, or a file that was named by hand, is never written over or removed.
        self._tag = _tag_of(path) if path == _path_for(study, _tag_of(path)) else ""
        return study

    def save(self, study: Study) -> None:
        old, path = self.path, _path_for(study, self._tag)
        ours = old is not None and self._tag and _stamp(old) == self._stamp
        if old is None or not ours or (path.exists() and not path.samefile(old)):
            path = study.save(_path_for(study, self._next_tag))
            self._tag, self._next_tag = self._next_tag, _new_tag()
        elif not old.samefile(study.save(path)):
            old.unlink()  # Its title has changed.
        self.path, self._stamp = path, _stamp(path)


def _new_tag() -> str:
    """What tells apart files of one title. With its letter, no date can pass for one."""
    return f"x{secrets.token_hex(3)}"


def _tag_of(path: Path) -> str:
    found = re.search(r"-(x[0-9a-f]{6})$", path.stem)
    return found[1] if found else ""


def _path_for(study: Study, tag: str) -> Path:
    return studies_folder() / f"{file_stem(study.title, 'study')}-{tag}{SUFFIX}"


def _tagged(tag: str) -> Path | None:
    found = (path for path in studies_folder().glob(f"*{SUFFIX}") if tag and _tag_of(path) == tag)
    return max(found, key=lambda path: path.stat().st_mtime_ns, default=None)


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_ino) if path.exists() else None
