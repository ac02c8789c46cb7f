"""How a result was made: the call, every option, and its files by checksum. Never a file's rows.

A recipe is JSON. Its arguments are plain values, or objects whose "$" says what they are: "call"
for another recipe, "file", "pairs" for a dictionary, or "unrecorded".
"""

import hashlib
import inspect
import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import wraps
from math import isfinite
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

from hpwidgets.core.table import FRAME, PASTE, Upload, is_paste, read_bytes

Recipe = dict[str, Any]
SOURCES = ("source", "known", "members", "probes", "units", "links", "frame", "all_links")
"""The arguments that take a table."""
_Arguments = ParamSpec("_Arguments")
_Made = TypeVar("_Made", bound="Made")


@dataclass(frozen=True, eq=False, repr=False)
class Made:
    recipe: Recipe | None = field(default=None, kw_only=True, compare=False, repr=False)


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest(value: object) -> str:
    """A short name for any JSON."""
    return checksum(json.dumps(value, sort_keys=True, default=vars).encode())[:16]


def file_of(source: Any) -> Recipe:
    """A DataFrame has no file, and so no checksum."""

    if isinstance(source, Upload):
        name, content = source.name, source.content
    elif is_paste(source):
        name, content = PASTE, source.encode(errors="replace")
    elif isinstance(source, str | os.PathLike):
        name, content = Path(source).name, read_bytes(source)
    else:
        return (
            source.recipe
            if isinstance(source, Made) and source.recipe
            else {"$": "file", "name": FRAME, "checksum": ""}
        )
    return {"$": "file", "name": name, "checksum": checksum(content)}


def _plain(value: Any) -> Any:
    if isinstance(value, Made):
        return value.recipe or {"$": "unrecorded"}
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {"$": "pairs", "pairs": [[_plain(key), _plain(item)] for key, item in value.items()]}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    simple = (
        value is None
        or isinstance(value, str | int)
        or (isinstance(value, float) and isfinite(value))
    )
    return value if simple else {"$": "unrecorded"}


def recipe_of(function: str, /, **arguments: Any) -> Recipe:
    given = {
        name: file_of(value)
        if name in SOURCES and not isinstance(value, Mapping | None)
        else _plain(value)
        for name, value in arguments.items()
        if name != "progress"
    }
    return {"$": "call", "function": function, "arguments": given}


def recorded(function: Callable[_Arguments, _Made]) -> Callable[_Arguments, _Made]:
    """Its result gets a `recipe`, with the defaults filled in."""
    signature = inspect.signature(function)

    @wraps(function)
    def recording(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Made:
        result, bound = function(*args, **kwargs), signature.bind(*args, **kwargs)
        bound.apply_defaults()
        object.__setattr__(result, "recipe", recipe_of(function.__qualname__, **bound.arguments))
        return result

    return recording


def parts_of(recipe: Any, kind: str) -> Iterator[Recipe]:
    """Its calls or its files, the innermost first."""
    if isinstance(recipe, dict):
        arguments = recipe.get("arguments")
        for argument in arguments.values() if isinstance(arguments, dict) else ():
            yield from parts_of(argument, kind)
        if recipe.get("$") == kind:
            yield recipe
