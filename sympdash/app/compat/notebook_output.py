"""Keeping a dashboard in a notebook cell in step with its browser, as a server's session does by itself.

Panel would send each change at once, with two messages for each array, and Jupyter drops messages beyond
1,000 a second. Here each tick or click makes one update. Panel 1.9 and 1.12 both need this, and 1.9 also
`_apply_while_held` and the script's cure for echoes.
"""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable
from typing import Any

import panel as pn
from bokeh.document import Document
from bokeh.document.callbacks import invoke_with_curdoc
from panel.custom import JSComponent
from panel.io.model import patch_cds_msg
from panel.io.notebook import block_comm, push

from sympdash.app.compat.stylesheets import inline_stylesheets


class Beacon(JSComponent):
    """Reports that the page is drawn. Until then, Panel's script throws away whatever the kernel sends."""

    drawn = False
    _esm = "notebook_output.js"

    def _handle_msg(self, _: Any) -> None:
        self.drawn = True


class NotebookOutput:
    """A kernel with subshells delivers clicks on another thread, so clicks and ticks take `lock` in turn."""

    def __init__(self, page: Any) -> None:
        self._page, self._beacon, self.lock = page, Beacon(margin=0), threading.RLock()
        page.header = [*page.header, self._beacon]
        # A widget that appears takes JupyterLab's theme, whatever the page's, so that is the only switch.
        page.theme_toggle = False
        self._panel_receive, page._on_msg = page._on_msg, self._receive

    def update(self, change: Callable[[], None]) -> None:
        """Make a change and send it, unless no browser shows the page."""
        with self.lock:
            if self._beacon.drawn and self._page._models:
                with block_comm():
                    change()
                self._send()

    def _outputs(self) -> list[tuple[Any, Any]]:
        """A document and a comm for each cell that shows the page. Clearing an output removes its own."""
        views = [pn.state._views[ref] for ref in list(self._page._models) if ref in pn.state._views]
        return [(document, comm) for _, _, document, comm in views if comm is not None]

    def _send(self) -> None:
        for document, comm in self._outputs():
            if document.callbacks._held_events:
                inline_stylesheets(document.models)  # new and restyled components point at the CDN
            push(document, comm, binary=False)

    def _receive(self, ref: str, manager: Any, message: Any) -> None:
        _, root, document, comm = pn.state._views[ref]
        with self.lock:
            with block_comm(), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "reference already known")  # the browser echoes stylesheets
                # Bokeh drops a whole patch if one of its events is for a model that has just left the page.
                for event in message["content"]["events"]:
                    single = message | {"content": message["content"] | {"events": [event]}}
                    if comm is None or hasattr(document, "_panel_notebook_patches"):
                        self._panel_receive(ref, manager, single)
                    else:
                        patch_cds_msg(root, single)
                        _apply_while_held(manager.assemble(single), document, comm.id)
            if self._beacon.drawn:
                self._send()


def _apply_while_held(patch: Any, document: Document, sender: str) -> None:
    """Panel 1.9 lifts the document's hold to run a click's callbacks, and discards what they leave unsent."""
    patch.apply_to_document(document, sender)
    held = document.callbacks._held_events
    document.callbacks._held_events = [event for event in held if event.setter != sender]
    for event in held:
        if event.setter == sender and event.callback_invoker is not None:
            invoke_with_curdoc(document, event.callback_invoker)
