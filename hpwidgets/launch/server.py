"""What both servers share: the address, the token and the limits."""

import os
import secrets
import socket
import threading
import webbrowser
from dataclasses import dataclass, field
from typing import Any

from traitlets.config import Config

from hpwidgets.core.errors import InputError
from hpwidgets.core.formats import MAX_BYTES

HOST = "127.0.0.1"
_PORTS_TRIED = 50


@dataclass(frozen=True)
class Address:
    port: int
    token: str = field(default_factory=lambda: secrets.token_hex(24))

    def announce(
        self, what: str, path: str, *, open_browser: bool, host: str = HOST, name: str = "token"
    ) -> None:
        url = f"http://{host}:{self.port}/{path}?{name}={self.token}"
        print(f"{what} at\n\n    {url}\n\nKeep this window open. Press Ctrl-C to stop.", flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()


def _is_free(host: str, port: int) -> bool:
    try:
        # Like Tornado, this reuses a port that was just closed, where that is safe.
        socket.create_server((host, port)).close()
    except OSError:
        return False
    return True


def choose_address(asked: int | None, usual: int, host: str = HOST) -> Address:
    """The port asked for, or else the usual one, or else the next that is free."""
    if asked is not None and not 0 < asked < 2**16:
        raise InputError(f"There is no port {asked}. Choose one from 1024 to 65535.")
    ports = range(usual, usual + _PORTS_TRIED) if asked is None else [asked]
    port = next((port for port in ports if _is_free(host, port)), None)
    if port is None:
        raise InputError(
            f"Port {ports[0]} is taken or not allowed. If hpwidgets is running in another window, "
            "use that one or stop it with Ctrl-C. Otherwise choose another port with --port, "
            f"such as --port {9000 + (ports[0] == 9000)}."
        )
    if port != ports[0]:
        print(
            f"Port {usual} is taken, perhaps by hpwidgets in another window, so this uses {port}. "
            "To choose one yourself, add --port and a number."
        )
    return Address(port)


def base_config() -> Config:
    # Another Python's kernel of the same name, such as Anaconda's, would not have hpwidgets.
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    config = Config()
    # Unlike socket files, this works on Windows, and within the short paths that macOS allows.
    config.MappingKernelManager.transport_encryption = "auto"
    return config


def tornado_settings() -> dict[str, Any]:
    # Pings guard against proxies, of which loopback has none, and drop a laptop that sleeps.
    return {"websocket_max_message_size": 2 * MAX_BYTES, "ws_ping_interval": 0}
