"""Small repairs through private names of Panel, panel-material-ui and Bokeh."""

from __future__ import annotations

from typing import Any

import panel as pn
from panel.io import document as writer
from panel.io.location import Location
from panel.util import edit_readonly


def send_stranded_updates() -> None:
    """An update that Panel 1.9 queues while it awaits an earlier write stays unsent until the next one.

    On a busy server that can be the answer to a visitor's last click, which would then never come.
    Panel 1.12 drains its queue.
    """
    document = pn.state.curdoc
    if document and document in getattr(writer, "_WRITE_MSGS", ()) and document not in writer._WRITE_BLOCK:
        writer._WRITE_BLOCK[document] = True
        writer._dispatch_write_task(document, writer._dispatch_msgs, document)


def survive_second_question_mark() -> None:
    """Panel 1.9 fails the whole page on a slip such as "?mu=0.5?dim=4", so give it a blank location."""
    try:
        _ = pn.state.location
    except ValueError:
        assert pn.state.curdoc is not None
        pn.state._locations[pn.state.curdoc] = Location()


def ignore_others_work(page: Any) -> None:
    """A Page follows a flag that the whole process shares, so each visitor's click would be sent to all.

    panel-material-ui 0.16 follows it by a reference, and 0.18 by a watcher that it renews at each rendering.
    """
    with edit_readonly(page):
        page.busy = False
    while watchers := getattr(page, "_busy_watchers", None):
        pn.state.param.unwatch(watchers.pop())
    page._watch_busy = lambda: None


def report_at_once(widget: Any) -> Any:
    """Panel waits in case another value follows: 50 ms in 1.9, and 20 ms in 1.12."""
    widget._debounce = 1
    return widget


def add_handlers(server: Any, host_pattern: str, *handlers: Any) -> None:
    """Bokeh 3.9 and 3.10 take extra routes only for every host name, and only under their prefix."""
    server._tornado.add_handlers(host_pattern, handlers)
