"""A button whose file is made when it is pressed."""

from __future__ import annotations

import asyncio
import io
from collections.abc import Callable
from typing import Any

import panel_material_ui as pmui

from sympdash.engine.errors import Diverged, InputError


def download_button(
    label: str, contents: Callable[[], bytes], notify: Callable[[str], None], **params: Any
) -> pmui.FileDownload:
    """`contents` runs in a thread, so that other visitors' pages go on answering."""

    async def produce() -> io.BytesIO:
        try:
            return io.BytesIO(await asyncio.to_thread(contents))
        except (InputError, Diverged) as error:
            notify(str(error))
            raise

    return pmui.FileDownload(callback=produce, label=label, icon="download", variant="outlined", **params)
