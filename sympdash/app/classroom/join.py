"""The join code of a classroom, and the login that asks for it."""

from __future__ import annotations

import io
import secrets
from pathlib import Path
from typing import Any

import segno
from bokeh.server.auth_provider import AuthProvider
from tornado.template import Template
from tornado.web import RequestHandler

# No 0, O, 1, I or L: the code is read off a projector. Eight of these make 8.5e11 codes.
_ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
_CODE_LENGTH = 8
_JOIN_PAGE = Template(Path(__file__).with_name("join.html").read_text(encoding="utf-8"))
_COOKIE = "sympdash_class"
_COOKIE_DAYS = 7


class Classroom(AuthProvider):
    """Panel's password login keeps the wanted page in a cookie, which two tabs would share. This one does not."""

    def __init__(self) -> None:
        self.code = "".join(secrets.choice(_ALPHABET) for _ in range(_CODE_LENGTH))
        self._pass = secrets.token_urlsafe(32)
        super().__init__()

    @property
    def spaced_code(self) -> str:
        """The code as it is shown to those who type it."""
        return f"{self.code[:4]}-{self.code[4:]}"

    def joining(self, link: str) -> str:
        """The link with the code. A fragment is never sent in a request, so it stays out of logs."""
        return f"{link}#{self.code}"

    def invitation(self, homes: list[str], encoding: str) -> str:
        """What the lecturer shows on a console: a QR code, the link, and the code for those who type."""
        if not homes:
            return f"This machine is on no network, so nobody else can join. Join code: {self.spaced_code}"
        first, *others = homes
        drawing = io.StringIO()
        # Without half blocks it is twice as large, and made of coloured spaces.
        compact = "?" not in "▀▄█".encode(encoding, "replace").decode(encoding)
        segno.make_qr(self.joining(first)).terminal(drawing, compact=compact)
        return "\n".join(
            [
                drawing.getvalue(),
                f"Join with {self.joining(first)}",
                f"or open {first} and type the join code {self.spaced_code}",
                *(f"On another network of this machine: {self.joining(other)}" for other in others),
            ]
        )

    def has_joined(self, handler: RequestHandler) -> bool:
        return _equal(handler.get_cookie(_COOKIE) or "", self._pass)

    def admit(self, handler: RequestHandler, code: str) -> bool:
        if right := _equal(code, self.code):
            handler.set_cookie(_COOKIE, self._pass, expires_days=_COOKIE_DAYS, httponly=True, samesite="Lax")
        return right

    @property
    def get_user(self) -> Any:
        return lambda handler: "student" if self.has_joined(handler) else None

    @property
    def login_url(self) -> str:
        return "/login"

    @property
    def login_handler(self) -> type[RequestHandler]:
        return _Join


class _Join(RequestHandler):
    def prepare(self) -> None:
        self.classroom: Classroom = self.application.auth_provider  # type: ignore[attr-defined]
        self.set_header("Cache-Control", "no-store")

    def get(self) -> None:
        self.write(_JOIN_PAGE.generate(joined=self.classroom.has_joined(self)))

    def post(self) -> None:
        self.write({"joined": self.classroom.admit(self, self.get_body_argument("code", ""))})


def _equal(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
