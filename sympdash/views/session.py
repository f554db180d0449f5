"""Which visitor a page belongs to."""

from __future__ import annotations

import re
import secrets
from weakref import WeakKeyDictionary

import panel as pn
from bokeh.document import Document
from bokeh.events import DocumentReady
from bokeh.models import CustomJS

from sympdash.models.visitor import Visitor
from sympdash.models.visitors import LOCAL_VISITOR, VISITORS

COOKIE = "sympdash_visitor"
_COOKIE_SECONDS = 30 * 24 * 3600
_visitor_of: WeakKeyDictionary[Document, Visitor] = WeakKeyDictionary()


def current_visitor() -> Visitor:
    """The visitor of the page being built: the same one in every tab of a browser, and after a reload."""
    document = pn.state.curdoc
    if document is None or document.session_context is None:
        return LOCAL_VISITOR
    if document not in _visitor_of:
        secret = pn.state.cookies.get(COOKIE, "")
        if not re.fullmatch("[0-9a-f]{32}", secret):
            secret = secrets.token_hex(16)
        # The page sets the cookie itself, because `panel serve` gives an app no hold on the response.
        cookie = f"{COOKIE}={secret}; path=/; max-age={_COOKIE_SECONDS}; SameSite=Lax"
        document.js_on_event(
            DocumentReady, CustomJS(args={"cookie": cookie}, code="document.cookie = cookie")
        )
        _visitor_of[document] = VISITORS.arrive(secret)
        document.on_session_destroyed(lambda context: VISITORS.leave(secret))
    return _visitor_of[document]
