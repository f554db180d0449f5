"""The header's Share button: a link to the current view, and its QR code."""

from __future__ import annotations

from typing import Any, ClassVar
from urllib.parse import urlsplit

import segno

from sympdash.app.classroom.site import Site, is_loopback
from sympdash.app.components.component import PILL_CSS, Component

_ONLY_HERE = "This link opens on this machine only. For a class, start sympdash serve with --classroom."
_NO_NETWORK = "This machine is on no network, so the link opens only here."
_TOO_LONG = "This link is too long for a QR code."


def cards(site: Site | None, address: str) -> list[dict[str, str]]:
    """What to show for a browser's address: a card for each network on which others can open it."""
    parts = urlsplit(address)
    local = is_loopback(parts.netloc if parts.port is None else parts.netloc.rpartition(":")[0])
    own = f"{parts.scheme}://{parts.netloc}"
    # An address by which another machine has come here is known to work.
    origins = [own] if not local else site.origins() if site else []
    classroom = site.classroom if site else None

    def card(origin: str) -> dict[str, str]:
        link = origin + parts._replace(scheme="", netloc="", fragment="").geturl()
        if site is None or classroom is None:
            return {"link": link}
        home = (origin + site.prefix).removeprefix("http://")
        return {"link": classroom.joining(link), "home": home, "code": classroom.spaced_code}

    if not origins:
        return [{"link": card(own)["link"], "note": _NO_NETWORK if classroom else _ONLY_HERE}]
    return [_with_qr_code(card(origin)) for origin in origins]


def _with_qr_code(card: dict[str, str]) -> dict[str, str]:
    try:
        return card | {"qr": segno.make_qr(card["link"]).svg_data_uri(light="white", omitsize=True)}
    except segno.DataOverflowError:
        return card | {"note": _TOO_LONG}


class Share(Component):
    """Everything it shows is set as text, never as markup."""

    _stylesheets: ClassVar = [PILL_CSS]

    def __init__(self, site: Site | None, **params: Any) -> None:
        super().__init__(**params)
        self._site = site

    def _handle_msg(self, address: Any) -> None:
        self._send_msg(cards(self._site, str(address)))
