"""The scripts and styles that widgets send to the page."""

from pathlib import Path

STATIC = Path(__file__).parent / "static"


def asset(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


def script(*names: str) -> str:
    """One module, since a widget's cannot import another."""
    return "\n".join(map(asset, ("shared.js", *names)))
