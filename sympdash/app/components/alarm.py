"""Collecting a worker's result at once, and not at the page's next tick."""

from __future__ import annotations

from collections.abc import Callable

import panel as pn

from sympdash.app.session import in_session, server_loop


class Alarm:
    """Any thread may `ring`, and `answer` then runs in the session of the page being built, if there is one."""

    def __init__(self, answer: Callable[[], None]) -> None:
        self._answer, self._loop = answer, server_loop()
        self._document = pn.state.curdoc if in_session() else None

    @property
    def connected(self) -> bool:
        return self._loop is not None

    def ring(self) -> None:
        # A worker must not touch the document: Bokeh 3.9 keeps one current document for all threads.
        if self._loop is not None:
            self._loop.add_callback(self._schedule)

    def close(self) -> None:
        self._document = None

    def _schedule(self) -> None:
        if self._document is not None:
            self._document.add_next_tick_callback(self._answer)
