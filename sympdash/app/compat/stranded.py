"""Sending the updates that Panel has queued for a browser and then forgotten."""

from __future__ import annotations

import panel as pn
from panel.io import document as writer


def send_stranded_updates() -> None:
    """An update that Panel 1.9 queues while it awaits an earlier write stays unsent until the next one.

    On a busy server that can be the answer to a visitor's last click, which would then never come.
    """
    document = pn.state.curdoc
    if document and document in getattr(writer, "_WRITE_MSGS", ()) and document not in writer._WRITE_BLOCK:
        writer._WRITE_BLOCK[document] = True
        writer._dispatch_write_task(document, writer._dispatch_msgs, document)
