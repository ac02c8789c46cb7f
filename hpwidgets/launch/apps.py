"""Voilà, serving the apps behind a home page."""

import json
import mimetypes
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jupyter_server.auth.identity import PasswordIdentityProvider
from tornado import ioloop, web
from traitlets.config import Config
from voila.app import Voila
from voila.handler import BaseVoilaHandler

from hpwidgets.core.resources import NOTEBOOKS, __version__
from hpwidgets.launch.server import HOST, Address, base_config, tornado_settings

APPS = NOTEBOOKS / "apps"
_POLICY = (
    "default-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "script-src 'self' 'unsafe-inline' blob:; frame-ancestors 'self'"
)


def _in_order(app: Path) -> tuple[bool, str]:
    return app.stem not in ("study", "triangulation"), app.name


class _Identity(PasswordIdentityProvider):
    async def get_user(self, handler: Any) -> Any:
        handler.current_user = await super().get_user(handler)  # type: ignore[misc]
        # Reading it sets the cookie without which a closing tab may not end its kernel.
        _ = handler.xsrf_token
        return handler.current_user


class _Home(BaseVoilaHandler):
    """A plain page, so that it needs no kernel. Each app describes itself in its metadata."""

    @web.authenticated
    def get(self) -> None:
        apps = {
            path.name: json.loads(path.read_bytes())["metadata"]
            for path in sorted(Path(self.contents_manager.root_dir).glob("*.ipynb"), key=_in_order)
        }
        self.write(
            self.render_template(
                "home.html",
                apps=apps,
                version=__version__,
                workshop=self.settings.get("workshop"),
            )
        )


class AppServer(Voila):
    def announce(self) -> None:
        raise NotImplementedError

    def launch_browser(self) -> None:
        """Voilà calls this once it listens. Its own link would lack the token."""
        # On Windows an idle event loop does not wake for Ctrl-C.
        ioloop.PeriodicCallback(lambda: None, 500).start()
        self.announce()

    def init_settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = super().init_settings()
        # The stock login page sends people to commands that do not know this server.
        settings["jinja2_env"] = settings["voila_jinja2_env"]
        return settings

    def init_handlers(self) -> list[Any]:
        home = ("/", _Home, {"voila_configuration": self.voila_configuration})
        return [home, *super().init_handlers()]


def apps_config(idle: int) -> Config:
    """A kernel with no page ends after `idle` seconds."""
    templates = str(Path(__file__).parent / "jupyter")
    os.environ["JUPYTER_PATH"] = os.pathsep.join(
        filter(None, [templates, os.getenv("JUPYTER_PATH")])
    )
    os.environ["PYTHONSTARTUP"] = str(Path(__file__).with_name("startup.py"))
    # Some Windows registries call these plain text, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    config = base_config()
    config.VoilaConfiguration.template = "hpwidgets"
    config.VoilaConfiguration.allow_template_override = "NO"
    config.VoilaConfiguration.file_allowlist = []
    config.VoilaConfiguration.extension_allowlist = [
        "@jupyter-widgets/jupyterlab-manager",
        "@voila-dashboards/widgets-manager8",
        "anywidget",
    ]
    config.MappingKernelManager.cull_idle_timeout = idle
    config.MappingKernelManager.cull_interval = 60
    return config


def app_server(
    kind: type[AppServer],
    address: Address,
    folder: Path,
    host: str,
    settings: Mapping[str, Any],
    *,
    idle: int,
) -> AppServer:
    server = kind(
        config=apps_config(idle),
        config_file_paths=[],
        log_level="ERROR",
        root_dir=str(folder),
        ip=host,
        port=address.port,
        port_retries=0,
        token=address.token,
        identity_provider_class=_Identity,
        tornado_settings=tornado_settings()
        | {"headers": {"Content-Security-Policy": _POLICY}, **settings},
    )
    server.initialize([])
    return server


def serve_apps(address: Address, *, open_browser: bool, folder: Path = APPS) -> None:
    """Serve until Ctrl-C, and then end every kernel."""

    class Own(AppServer):
        def announce(self) -> None:
            address.announce("The hpwidgets apps are", "", open_browser=open_browser)

    app_server(Own, address, folder, HOST, {"allow_remote_access": False}, idle=3600).start()
