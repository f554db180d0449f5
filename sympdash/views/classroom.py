"""The join code of a classroom, and the addresses at which the local network finds this machine."""

from __future__ import annotations

import io
import ipaddress
import secrets
import socket
from pathlib import Path
from typing import Any

import psutil
import segno

# No 0, O, 1, I or L: the code is read off a projector. Eight of these make 8.5e11 codes.
_ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
_CODE_LENGTH = 8
_VIRTUAL_INTERFACES = ("docker", "br-", "veth", "virbr", "vbox", "vmnet", "tun", "utun", "vethernet")
_JOIN_PAGE = str(Path(__file__).with_name("join.html"))


def network_addresses() -> list[str]:
    """This machine's IPv4 addresses on interfaces that are up, the likeliest for a classroom first."""
    statistics = psutil.net_if_stats()
    found = [
        (name.lower().startswith(_VIRTUAL_INTERFACES), ipaddress.ip_address(entry.address))
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if entry.family == socket.AF_INET and name in statistics and statistics[name].isup
    ]
    found.sort(key=lambda pair: (pair[0], pair[1].is_link_local))
    return [str(address) for _, address in found if not address.is_loopback]


class Classroom:
    def __init__(self) -> None:
        self.code = "".join(secrets.choice(_ALPHABET) for _ in range(_CODE_LENGTH))
        self.addresses = network_addresses()

    @property
    def hosts(self) -> list[str]:
        """The names that a student may type."""
        name = socket.gethostname().lower()
        return [*self.addresses, name, f"{name.partition('.')[0]}.local"]

    def authentication(self) -> dict[str, Any]:
        """Settings for Panel's password login. Its own login and logout pages need the internet."""
        return {
            "basic_auth": self.code,
            "cookie_secret": secrets.token_urlsafe(32),
            "login_template": _JOIN_PAGE,
            "logout_template": _JOIN_PAGE,
        }

    def link(self, host: str, port: int) -> str:
        # A fragment is never sent in a request, so the code stays out of logs and Referer headers.
        return f"http://{host}:{port}/login#{self.code}"

    def invitation(self, port: int) -> str:
        """What the lecturer shows: a QR code, the link, and the code for those who type."""
        code = f"{self.code[:4]}-{self.code[4:]}"
        if not self.addresses:
            return f"This machine is on no network, so nobody else can join. Join code: {code}"
        first, *others = self.addresses
        drawing = io.StringIO()
        segno.make_qr(self.link(first, port)).terminal(drawing, compact=True)
        return "\n".join(
            [
                drawing.getvalue(),
                f"Join with {self.link(first, port)}",
                f"or open {first}:{port} and type the join code {code}",
                *(f"On another network of this machine: {self.link(other, port)}" for other in others),
            ]
        )
