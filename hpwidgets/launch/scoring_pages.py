"""The pages of panel scoring. They are plain forms, and need no kernel."""

import hmac
import secrets
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import segno
from jupyter_server.auth.decorator import allow_unauthenticated
from tornado import web
from voila.handler import BaseVoilaHandler

from hpwidgets.core.errors import InputError
from hpwidgets.core.formats import SUFFIXES
from hpwidgets.core.table import Upload
from hpwidgets.study import records, sections
from hpwidgets.study.autosave import file_stem
from hpwidgets.study.blocks import Heading, Statement, block_html
from hpwidgets.study.report import TEMPLATES
from hpwidgets.study.room import Room
from hpwidgets.study.study import SUFFIX, study_in


@lru_cache(1)
def _shown_to_all(room: Room, version: str) -> str:
    """The last round's spread, and once the scores are locked the consensus."""
    if scoring := room.site.scoring:
        consensus = room.site.triangulation.consensus()
        blocks = [
            *map(Statement, str(consensus).splitlines()),
            *consensus.cautions,
            *sections.forest(consensus),
        ]
        blocks += [
            *sections.estimates(consensus),
            Heading("The panel", 2),
            *records.scoring_blocks(room.site, scoring),
        ]
    elif room.stage == "revealed":
        blocks = records.round_blocks(room.round[1], room.revealed()[-1], room.site)
    else:
        blocks = []
    return "".join(map(block_html, blocks))


class _Page(BaseVoilaHandler):
    def initialize(self, room: Room, links: Sequence[str] = (), **settings: Any) -> None:
        super().initialize(**settings)
        self.room, self.links = room, links

    def show(self, template: str, **context: Any) -> None:
        room = self.room
        self.set_header("Cache-Control", "no-store")
        self.set_header("Referrer-Policy", "same-origin")
        page = self.render_template(
            template,
            room=room,
            shown=_shown_to_all(room, room.version),
            xsrf=self.xsrf_token.decode(),
            styles=TEMPLATES.get_template("results.css").render(),
            **context,
        )
        self.finish(page)


class Version(_Page):
    @web.authenticated
    def get(self) -> None:
        self.set_header("Cache-Control", "no-store")
        self.finish({"version": self.room.version})


class Participant(_Page):
    """A participant is a random cookie, and has no name."""

    @web.authenticated
    def get(self) -> None:
        participant = self.get_cookie("participant") or secrets.token_hex(16)
        self.set_cookie("participant", participant, expires_days=30, httponly=True, samesite="Lax")
        entry = self.room.entry(participant)
        self.show("participant.html", entry=entry, faults=self.room.ballot.faults(entry))

    @web.authenticated
    def post(self) -> None:
        form = {name: self.get_body_argument(name) for name in self.request.body_arguments}
        try:
            if not (participant := self.get_cookie("participant", "")[:32]):
                raise InputError(
                    "This browser keeps no cookies, so that was not saved. Allow them, and reload."
                )
            self.finish(
                {"saved": True, "faults": self.room.enter(participant, form.get("round", ""), form)}
            )
        except InputError as error:
            self.finish({"saved": False, "faults": [str(error)]})


class Facilitator(_Page):
    """It takes its key in place of the token, and only from the serving computer itself."""

    async def prepare(self) -> None:
        await super().prepare()
        key = self.get_query_argument("key", "") or self.get_cookie("facilitator", "")
        own_address = self.request.connection.stream.socket.getsockname()[0]
        if self.request.remote_ip != own_address or not hmac.compare_digest(
            key.encode(), self.room.secret("key").encode()
        ):
            raise web.HTTPError(403)
        self.set_cookie("facilitator", key, path="/facilitator", httponly=True, samesite="Lax")

    @allow_unauthenticated
    def get(self) -> None:
        if self.get_query_argument("key", ""):
            self.redirect("/facilitator")  # The screen may be a projector.
        elif self.get_query_argument("turnout", ""):
            self.finish({"turnout": self._turnout()})
        else:
            self._show()

    def _turnout(self) -> str:
        return "{} have begun, and {} have scored everything.".format(*self.room.turnout)

    def _show(self, problems: Sequence[object] = ()) -> None:
        code = segno.make(self.links[0]).svg_inline(scale=5, title="The code to join by")
        self.show(
            "facilitator.html",
            links=self.links,
            code=code,
            turnout=self._turnout,
            problems=problems,
            suffixes=",".join((*SUFFIXES, SUFFIX)),
        )

    def _number(self, name: str) -> int:
        text = self.get_body_argument(name, "")
        return int(text) if text.isdecimal() and len(text) < 9 else -1

    def _load(self) -> None:
        if not (files := self.request.files.get("file")):
            raise InputError("Choose a table of estimates, or a study file.")
        self.room.load(study_in(Upload(files[0].filename, files[0].body)))

    def _download(self, suffix: str) -> None:
        room = self.room
        scored = room.scored_study()
        content = room.study.to_json().encode() if suffix == SUFFIX else scored.report_file(suffix)
        name = file_stem(room.study.title, "panel").encode("ascii", "ignore").decode()
        self.set_header("Content-Disposition", f'attachment; filename="{name}{suffix}"')
        self.set_header("Content-Type", "application/octet-stream")
        self.finish(content)

    @allow_unauthenticated
    def post(self) -> None:
        room, action = self.room, self.get_body_argument("action", "")
        actions: dict[str, Callable[[], None]] = {
            "load": self._load,
            "choose": lambda: room.choose(self._number("site")),
            "open": room.open_round,
            "reveal": room.reveal,
            "lock": room.lock,
            "discard": room.discard,
            "change": lambda: room.change(
                self._number("row"),
                self.get_body_argument("score", ""),
                self.get_body_argument("reason", ""),
            ),
        }
        try:
            if action in (".docx", ".html", SUFFIX):
                self._download(action)
            elif action in actions:
                actions[action]()
                self.redirect("/facilitator")
            else:
                raise web.HTTPError(400)
        except InputError as error:
            self._show(error.problems)
