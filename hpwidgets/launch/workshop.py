"""`hpwidgets workshop`: the apps and panel scoring, from one laptop to a room."""

import os
import shutil
import socket
import sys
import tempfile
from pathlib import Path
from typing import Any

import psutil
import segno
from tornado import web
from voila.tornado.handler import TornadoVoilaHandler

from hpwidgets.core.recipes import checksum
from hpwidgets.core.table import Upload, read_bytes
from hpwidgets.launch import scoring_pages
from hpwidgets.launch.apps import APPS, AppServer, app_server
from hpwidgets.launch.server import HOST, Address, choose_address
from hpwidgets.study.autosave import studies_folder
from hpwidgets.study.example import example_study
from hpwidgets.study.room import Room
from hpwidgets.study.study import study_in
from hpwidgets.widgets.room import VARIABLE

PORT, EVERYWHERE = 8867, "0.0.0.0"
_SAVES_TO_DISK = "study.ipynb"
_LARGEST_MESSAGE = 2 * 2**20


def _own_addresses() -> list[str]:
    """Those by which others may reach this computer, home and office networks first."""
    found = [
        a.address
        for card in psutil.net_if_addrs().values()
        for a in card
        if a.family == socket.AF_INET
    ]
    usable = [address for address in found if not address.startswith(("127.", "169.254."))]
    return sorted(
        usable,
        key=lambda address: (not address.startswith("192.168."), not address.startswith("10.")),
    )


def open_room(path: Path | None, file: Path | None) -> Room:
    """The same command again goes on where it was, since a file is loaded only once."""
    room = Room(path.expanduser() if path else studies_folder() / "workshop.sqlite")
    if file is not None:
        content = read_bytes(file)
        if room.setting("loaded", "") != checksum(content):
            room.load(study_in(Upload(file.name, content)))
            room.put(loaded=checksum(content))
    elif not room.ballot.questions and room.stage == "waiting" and len(room.study.sites) == 1:
        room.load(example_study())
    return room


def serve_workshop(
    room: Room, host: str, asked_port: int | None, most_kernels: int, *, open_browser: bool
) -> None:
    """The port, token and key are kept in the room, so that phones go on after a restart."""
    port = choose_address(asked_port, int(room.setting("port", str(PORT))), host).port
    room.put(port=str(port))
    address, key = Address(port, room.secret("token")), room.secret("key")
    hosts = (_own_addresses() or [HOST]) if host == EVERYWHERE else [host]
    links = [f"http://{name}:{port}/room?token={address.token}" for name in hosts]

    class Limited(TornadoVoilaHandler):
        starting = 0

        async def get(self, path: str | None = None) -> None:
            if (
                self.current_user
                and len(self.kernel_manager.list_kernel_ids()) + Limited.starting >= most_kernels
            ):
                self.set_status(503)
                self.finish(self.render_template("full.html"))
                return
            Limited.starting += 1
            try:
                await super().get(path)
            finally:
                Limited.starting -= 1

    class Workshop(AppServer):
        def init_handlers(self) -> list[Any]:
            given = {"voila_configuration": self.voila_configuration, "room": room}
            apps = [
                (route, Limited if kind is TornadoVoilaHandler else kind, *rest)
                for route, kind, *rest in super().init_handlers()
            ]
            return [
                web.url("/room", scoring_pages.Participant, given),
                web.url("/room/version", scoring_pages.Version, given),
                web.url("/facilitator", scoring_pages.Facilitator, given | {"links": links}),
                *apps,
            ]

        def announce(self) -> None:
            print(
                "Participants join by this code, or at\n",
                *(f"    {link}" for link in links),
                "",
                sep="\n",
            )
            if (getattr(sys.stdout, "encoding", "") or "").lower().startswith("utf"):
                segno.make(links[0]).terminal(compact=True)
            print(
                f"The room is kept in {room.path}. The Wi-Fi can read its pages: use no real "
                "survey.\n"
            )
            own = HOST if host == EVERYWHERE else host
            Address(port, key).announce(
                "Your own page, which no one else may see, is",
                "facilitator",
                open_browser=open_browser,
                host=own,
                name="key",
            )

    os.environ[VARIABLE] = "1"
    with tempfile.TemporaryDirectory() as folder:
        for app in APPS.glob("*.ipynb"):
            if app.name != _SAVES_TO_DISK:
                shutil.copy(app, folder)
        settings = {
            "allow_remote_access": True,
            "cookie_secret": room.secret("cookie"),
            "websocket_max_message_size": _LARGEST_MESSAGE,
            # Phones sleep and leave without a word, and their kernels must not stay.
            "ws_ping_interval": 30_000,
            "workshop": True,
        }
        app_server(Workshop, address, Path(folder), host, settings, idle=300).start()
