"""Sending several changes to the browser at once. Panel 1.9 to 1.12 send each by itself."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import panel as pn

from sympdash.app.session import in_session


@contextmanager
def one_repaint() -> Iterator[None]:
    """One message is one repaint. But what Panel holds before the page has loaded may be dropped."""
    with pn.io.hold() if in_session() and pn.state.loaded else nullcontext():
        yield
