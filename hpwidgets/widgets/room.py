"""In a workshop, pages run on someone else's laptop, over Wi-Fi that others can read."""

import os
from pathlib import Path

from hpwidgets.core.errors import InputError

VARIABLE = "HPWIDGETS_ROOM"
IN_ROOM = bool(os.getenv(VARIABLE))
NO_UPLOADS = (
    "This workshop works on teaching data alone. For real data, run hpwidgets on your own computer."
)


def check_allowed(source: object) -> None:
    """Only the examples, which are paths, may be opened."""
    if IN_ROOM and not isinstance(source, Path | None):
        raise InputError(NO_UPLOADS)
