"""The server behind `sympdash serve`."""

from __future__ import annotations

import gc
import logging
import os
import socket
import sys
from typing import TYPE_CHECKING

from panel.io.server import get_server

from sympdash.engine.errors import InputError
from sympdash.models.queue import stop_all
from sympdash.views import theme
from sympdash.views.classroom import Classroom
from sympdash.views.registry import PAGES
from sympdash.views.shell import routes
from sympdash.views.warm_up import start_warm_up

if TYPE_CHECKING:
    from sympdash.engine.dynamics.system import System

_LOOPBACK = "127.0.0.1"
# When a class arrives at once, a page may take longer to connect than the 15 s for which Bokeh keeps it.
_CLASS_CONNECT_MILLISECONDS = 60_000


class DashboardServer:
    """Listens on loopback, or on every interface if there is a classroom's join code in front of it."""

    def __init__(self, port: int, system: System | None = None, classroom: Classroom | None = None) -> None:
        self.port, self.system = port or _free_port(), system
        self.link = classroom.link("localhost", self.port) if classroom else f"http://localhost:{self.port}/"
        hosts = ["localhost", _LOOPBACK, *(classroom.hosts if classroom else [])]
        try:
            self._server = get_server(
                {**routes(system)},
                port=self.port,
                address="0.0.0.0" if classroom else _LOOPBACK,
                websocket_origin=[f"{host}:{self.port}" for host in hosts],
                title="sympdash",
                unused_session_lifetime_milliseconds=_CLASS_CONNECT_MILLISECONDS if classroom else 15_000,
                **(classroom.authentication() if classroom else {}),
            )
        except OSError as error:
            raise InputError(
                f"Cannot listen on port {self.port}: {error.strerror}. Choose another with --port."
            ) from error

    def run(self, warm_up: bool = True) -> None:
        """Serve until Ctrl-C, for which Panel has installed a handler that stops the loop."""
        # Here and not in a worker: two threads that import one circular package can see it half made.
        theme.holoviews()
        for entry in PAGES.values():
            entry.load()
        # A full collection stops every page, and most of its time would go on the libraries' own objects.
        gc.freeze()
        if warm_up:
            start_warm_up(self.system)
        # One such line for each update to a tab that has just closed would scroll the invitation away.
        for name in ("bokeh.server.views.ws", "panel.io.document"):
            logging.getLogger(name).addFilter(lambda record: "connection was closed" not in str(record.msg))
        self._server.start()
        self._server.io_loop.start()
        if not stop_all(timeout=2.0):
            # A compilation cannot be interrupted, and nothing is lost: every file is written atomically.
            sys.stdout.flush()
            os._exit(0)


def _free_port() -> int:
    with socket.create_server((_LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]
