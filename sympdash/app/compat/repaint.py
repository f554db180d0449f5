"""Sending several changes to the browser at once."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import panel as pn

from sympdash.app.session import in_session


def one_repaint() -> AbstractContextManager[Any]:
    """One message is one repaint. But until the page has loaded, Panel drops what it holds."""
    return pn.io.hold() if in_session() and pn.state.loaded else nullcontext()
