"""Sending several changes to the browser at once."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import panel as pn

from sympdash.app.session import in_session


@contextmanager
def one_repaint() -> Iterator[None]:
    """One message is one repaint. But until the page has loaded, Panel 1.9 drops what it holds."""
    with pn.io.hold() if in_session() and pn.state.loaded else nullcontext():
        yield
