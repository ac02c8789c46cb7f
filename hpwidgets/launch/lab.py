"""JupyterLab, on the user's own copy of the lessons."""

import shutil
import signal
import warnings
from pathlib import Path
from typing import Any

from traitlets.config import Config

from hpwidgets.core.errors import InputError
from hpwidgets.core.resources import NOTEBOOKS
from hpwidgets.launch.server import HOST, Address, base_config, tornado_settings


def _without_news(_: Any, page: dict[str, Any]) -> dict[str, Any]:
    """Or the first screen offers to fetch Jupyter's news from the internet."""
    news = "@jupyterlab/apputils-extension:announcements"
    return page | {"disabledExtensions": [*page.get("disabledExtensions", []), news]}


def copy_lessons(folder: Path) -> list[Path]:
    """Copy the lessons that the folder lacks. Returns those that differ and were left alone."""
    kept = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for lesson in sorted(NOTEBOOKS.glob("*.ipynb")):
            copy = folder / lesson.name
            if not copy.exists():
                shutil.copyfile(lesson, copy)
            elif copy.read_bytes() != lesson.read_bytes():
                kept.append(copy)
    except OSError as error:
        raise InputError(
            f"The lessons cannot be copied to {folder} ({error.strerror}). Name another folder: "
            "hpwidgets lab FOLDER"
        ) from None
    return kept


def lab_config(folder: Path) -> Config:
    config = base_config()
    config.LabApp.update(
        open_browser=False,
        log_level="ERROR",
        news_url=None,
        check_for_updates_class="jupyterlab.NeverCheckForUpdate",
        extension_manager="readonly",
    )
    config.ServerApp.update(
        root_dir=str(folder),
        open_browser=False,
        allow_root=True,  # As in a container, where there is no other user.
        log_level="ERROR",
        tornado_settings=tornado_settings() | {"page_config_hook": _without_news},
    )
    return config


def serve_lab(address: Address, folder: Path, *, open_browser: bool) -> None:
    """Serve until Ctrl-C, and then end every kernel."""
    from jupyterlab.labapp import LabApp

    config = lab_config(folder)
    config.IdentityProvider.token = address.token
    config.ServerApp.update(ip=HOST, port=address.port, port_retries=0)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # Jupyter's own.
        server = LabApp.initialize_server(argv=[], config=config)
    # Jupyter would ask for confirmation in a terminal, and on Windows skip ending the kernels.
    signal.signal(signal.SIGINT, lambda *_: server.stop(from_signal=True))
    server.io_loop.add_callback(
        address.announce, "The lessons are", "lab", open_browser=open_browser
    )
    server.start()
