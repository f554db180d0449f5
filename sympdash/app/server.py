"""The server behind `sympdash serve`."""

from __future__ import annotations

import gc
import logging
import os
import signal
import socket
import sys
from typing import NoReturn, cast

from bokeh.server.auth_provider import NullAuth
from panel.io.server import get_server
from tornado.platform.asyncio import BaseAsyncIOLoop
from tornado.web import RedirectHandler, RequestHandler

from sympdash.app.classroom.join import Classroom
from sympdash.app.classroom.site import Proxy, Site
from sympdash.app.compat.internals import add_handlers
from sympdash.app.jobs.queue import QUEUE, stop_all
from sympdash.app.notebook.loading import holoviews
from sympdash.app.pages.registry import PAGES
from sympdash.app.shell.shell import routes
from sympdash.app.warm_up import start_warm_up
from sympdash.engine.dynamics.system import System
from sympdash.engine.errors import InputError

# Heavy jobs get a third of the pages' share of a core. With less, they would be slow to hand back Python's lock.
_NICENESS = 5
_LOOPBACK = "127.0.0.1"
# When a class arrives at once, a page may take longer to connect than the 15 s for which Bokeh keeps it.
_CLASS_CONNECT_MILLISECONDS = 60_000


class DashboardServer:
    """Listens on loopback, or on every interface if there is a classroom's join code in front of it."""

    def __init__(
        self, port: int, system: System | None = None, classroom: bool = False, proxy: str | None = None
    ) -> None:
        self.system = system
        self.site = site = Site(
            port or _free_port(), Classroom() if classroom else None, Proxy.at(proxy) if proxy else None
        )
        # Here and not in a worker: two threads that import one circular package can see it half made.
        holoviews()
        for entry in PAGES.values():
            entry.load()
        try:
            self._server = get_server(
                {**routes(system, site)},
                port=site.port,
                address="0.0.0.0" if classroom else _LOOPBACK,
                prefix=site.prefix,
                # Tornado admits a page of the host that was asked for. But a proxy may rewrite that name.
                websocket_origin=[site.proxy.host] if site.proxy else None,
                title="sympdash",
                unused_session_lifetime_milliseconds=_CLASS_CONNECT_MILLISECONDS if classroom else 15_000,
                auth_provider=site.classroom or NullAuth(),
            )
        except OSError as error:
            raise InputError(
                f"Cannot listen on port {site.port}: {error.strerror}. Choose another with --port."
            ) from error
        if not classroom:
            # Or any web site could point a name of its own at this machine, and use the server.
            add_handlers(self._server, f"(?!({site.host_pattern})$).*", (".*", _UnknownHost))
        if site.prefix:
            add_handlers(self._server, ".*", (site.prefix, RedirectHandler, {"url": f"{site.prefix}/"}))

    def run(self, warm_up: bool = True) -> NoReturn:
        """Serve until Ctrl-C."""
        loop = cast(BaseAsyncIOLoop, self._server.io_loop)
        signal.signal(signal.SIGINT, lambda *_: loop.asyncio_loop.call_soon_threadsafe(loop.stop))
        # A full collection stops every page, and most of its time would go on the libraries' own objects.
        gc.freeze()
        # Or what JAX allocates as it traces would set one off every few seconds.
        gc.set_threshold(10_000, 10, 20)
        QUEUE.niceness = _NICENESS
        if warm_up:
            start_warm_up(self.system)
        # One such line for each update to a tab that has just closed would scroll the invitation away.
        for name in ("bokeh.server.views.ws", "panel.io.document"):
            logging.getLogger(name).addFilter(lambda record: "connection was closed" not in str(record.msg))
        self._server.start()
        loop.start()
        stop_all(timeout=2.0)
        # Python's own exit aborts under a thread in compiled code. Every file is written atomically.
        sys.stdout.flush()
        os._exit(0)


class _UnknownHost(RequestHandler):
    def prepare(self) -> None:
        self.set_status(403)
        self.set_header("Content-Type", "text/plain")
        self.finish(
            "This server answers to localhost only. See --proxy and --classroom of `sympdash serve`.\n"
        )


def _free_port() -> int:
    with socket.create_server((_LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]
