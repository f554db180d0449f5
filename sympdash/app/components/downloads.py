"""A button whose file is made when it is pressed."""

from __future__ import annotations

import asyncio
import io
from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui

from sympdash.app.jobs.latest import Latest
from sympdash.app.jobs.queue import QUEUE
from sympdash.app.session import is_connected
from sympdash.engine.errors import InputError

_POLL_SECONDS = 0.02


def download_button(
    label: str,
    contents: Callable[[], bytes],
    notify: Callable[[str], None],
    memory: Callable[[], int] = int,
    **params: Any,
) -> pmui.FileDownload:
    """`contents` is a job in the queue, of `memory()` bytes, since it may have to solve something."""
    document = pn.state.curdoc

    async def produce() -> io.BytesIO:
        file: Latest[bytes] = Latest(QUEUE)
        while file.key is None and is_connected(document):
            file.ask(label, contents, memory=memory)
            await asyncio.sleep(_POLL_SECONDS)
        file.cancel()
        if file.error is not None:
            notify(file.error)
            raise InputError(file.error)
        return io.BytesIO(file.value or b"")

    return pmui.FileDownload(callback=produce, label=label, icon="download", variant="outlined", **params)
