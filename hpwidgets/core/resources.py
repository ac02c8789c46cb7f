"""What is installed: the version, and where the lessons, apps and example data are."""

from importlib.metadata import version
from pathlib import Path

from hpwidgets.core.errors import InputError, listed, quoted

__version__ = version("hpwidgets")

_PACKAGE = Path(__file__).parent.parent
# The wheel carries both folders inside the package; a clone has them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent
NOTEBOOKS = _ROOT / "notebooks"
DATA = _ROOT / "data"


def data_path(name: str) -> Path:
    """The path of an example file, such as "six_estimates.csv"."""
    available = sorted(path.name for path in DATA.iterdir())
    if name not in available:
        raise InputError(f"There is no example {quoted(name)}. Choose from {listed(available)}.")
    return DATA / name


def is_example(name: str) -> bool:
    """Whether a file of this name is one of the simulated examples."""
    return name.endswith("_simulated.csv") and name in {path.name for path in DATA.iterdir()}
