"""Sending several changes to the browser at once. Panel 1.9 to 1.12 send each by itself."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import panel as pn

from sympdash.app.session import in_session


def is_loading() -> bool:
    """Until a served page has loaded, Panel 1.9 may drop what it holds, and the changes to a component."""
    return in_session() and not pn.state.loaded


@contextmanager
def one_repaint() -> Iterator[None]:
    """One message is one repaint."""
    with pn.io.hold() if in_session() and not is_loading() else nullcontext():
        yield
