"""Where a server is reached, and under which names it answers."""

from __future__ import annotations

import re
from dataclasses import dataclass

from sympdash.app.classroom.join import Classroom
from sympdash.app.classroom.network import network_addresses
from sympdash.engine.errors import InputError

_LOOPBACK_NAMES = r"(.+\.)?localhost\.?|127(\.\d+){3}|\[::1\]"
_PROXY = re.compile(
    r"(?P<origin>https?://(?P<host>(?P<name>[a-z\d][a-z\d.-]*)(:\d{1,5})?))(?P<prefix>(/[\w~-]+)*)/?",
    re.ASCII | re.IGNORECASE,
)


@dataclass(frozen=True)
class Proxy:
    """A reverse proxy that passes paths on unchanged."""

    origin: str
    host: str
    name: str
    prefix: str

    @classmethod
    def at(cls, url: str) -> Proxy:
        if not (found := _PROXY.fullmatch(url)):
            raise InputError(
                f"Give the proxy's address as https://NAME or https://NAME:PORT/PATH, not {url!r}. "
                "The path may have letters, digits, -, _ and ~."
            )
        return cls(found["origin"].lower(), found["host"].lower(), found["name"].lower(), found["prefix"])


@dataclass(frozen=True)
class Site:
    port: int
    classroom: Classroom | None = None
    proxy: Proxy | None = None

    @property
    def prefix(self) -> str:
        return self.proxy.prefix if self.proxy else ""

    @property
    def link(self) -> str:
        """For a browser on this machine."""
        home = f"http://localhost:{self.port}{self.prefix}/"
        return self.classroom.joining(home) if self.classroom else home

    @property
    def host_pattern(self) -> str:
        """The host names to answer to where there is no join code."""
        return f"{_LOOPBACK_NAMES}|{re.escape(self.proxy.name)}" if self.proxy else _LOOPBACK_NAMES

    def origins(self) -> list[str]:
        """Where others reach the server now, the likeliest first. A laptop may change its network."""
        if self.proxy:
            return [self.proxy.origin]
        return [f"http://{address}:{self.port}" for address in network_addresses()] if self.classroom else []

    def homes(self) -> list[str]:
        return [f"{origin}{self.prefix}/" for origin in self.origins()]


def is_loopback(host_name: str) -> bool:
    return bool(re.fullmatch(_LOOPBACK_NAMES, host_name))
