"""Which visitor a page belongs to, and how the page finds its way back after a dropped connection."""

from __future__ import annotations

import re
import secrets
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import panel as pn
from bokeh.document import Document
from bokeh.events import ConnectionLost, DocumentReady
from bokeh.models import CustomJS
from tornado.ioloop import IOLoop, PeriodicCallback

from sympdash.app.jobs.page_clock import BEAT_SECONDS, PAGE_CLOCK
from sympdash.app.jobs.visitor import Visitor
from sympdash.app.jobs.visitors import LOCAL_VISITOR, VISITORS
from sympdash.engine.cores import compute_in_the_caller, one_blas_thread

COOKIE = "sympdash_visitor"
_SWITCH_SECONDS = 0.0005
_COOKIE_SECONDS = 30 * 24 * 3600
_RECONNECT = Path(__file__).with_name("reconnect.js").read_text(encoding="utf-8")
_visitor_of: WeakKeyDictionary[Document, Visitor] = WeakKeyDictionary()
_beating: WeakSet[IOLoop] = WeakSet()


def in_session() -> bool:
    """Whether a server is building this page for a browser, rather than a notebook or a script."""
    return bool(pn.state.curdoc and pn.state.curdoc.session_context)


def is_connected(document: Document | None) -> bool:
    """Whether a browser is showing this session. Bokeh keeps it for half a minute after its tab has closed."""
    session = getattr(document and document.session_context, "session", None)
    return session is None or session.connection_count > 0


def server_loop() -> IOLoop | None:
    """The event loop that serves the page being built. Any thread may call its `add_callback`."""
    document: Any = pn.state.curdoc
    context = document.session_context.server_context if in_session() else None
    return context.application_context.io_loop if context else None


class Alarm:
    """Any thread may `ring`, and `answer` then runs in the session of the page being built, if there is one."""

    def __init__(self, answer: Callable[[], None]) -> None:
        self._answer, self._loop = answer, server_loop()
        self._document = pn.state.curdoc if in_session() else None

    @property
    def connected(self) -> bool:
        return self._loop is not None

    def ring(self) -> None:
        # A worker must not touch the document: Bokeh 3.9 keeps one current document for all threads.
        if self._loop is not None:
            self._loop.add_callback(self._schedule)

    def close(self) -> None:
        self._document = None

    def _schedule(self) -> None:
        if self._document is not None:
            self._document.add_next_tick_callback(self._answer)


def current_visitor() -> Visitor:
    """The visitor of the page being built: the same one in every tab of a browser, and after a reload."""
    document = pn.state.curdoc
    if document is None or not in_session():
        return LOCAL_VISITOR
    if document not in _visitor_of:
        _share_the_cores()
        _beat_the_page_clock()
        secret = _remember_browser(document)
        _visitor_of[document] = VISITORS.arrive(secret)
        _visitor_of[document].attend()
        document.on_session_destroyed(lambda context: VISITORS.leave(secret))
        document.config.update(reconnect_session=False, notify_connection_status=False)
        document.js_on_event(ConnectionLost, CustomJS(code=_RECONNECT))
    return _visitor_of[document]


def _share_the_cores() -> None:
    one_blas_thread()
    compute_in_the_caller()
    # A page gives up Python's lock dozens of times for one answer, and a job that is tracing keeps it this long.
    sys.setswitchinterval(_SWITCH_SECONDS)


def _beat_the_page_clock() -> None:
    if (loop := server_loop()) is not None and loop not in _beating:
        _beating.add(loop)
        loop.add_callback(PeriodicCallback(PAGE_CLOCK.beat, 1000 * BEAT_SECONDS).start)


def _remember_browser(document: Document) -> str:
    secret = pn.state.cookies.get(COOKIE, "")
    if not re.fullmatch("[0-9a-f]{32}", secret):
        secret = secrets.token_hex(16)
    # The page sets the cookie itself, because `panel serve` gives an app no hold on the response.
    cookie = f"{COOKIE}={secret}; path=/; max-age={_COOKIE_SECONDS}; SameSite=Lax"
    document.js_on_event(DocumentReady, CustomJS(args={"cookie": cookie}, code="document.cookie = cookie"))
    return secret
