"""The time that pages have had to ask after their jobs."""

from __future__ import annotations

import time

BEAT_SECONDS = 0.1
_LONGEST_STALL_SECONDS = 120.0


class PageClock:
    """Once a server's event loop beats it, it stands still while that loop is busy.

    Otherwise a class that arrives at once would make every page look abandoned, and their work be done twice.
    """

    def __init__(self) -> None:
        self._last_beat: tuple[float, float] | None = None

    def now(self) -> float:
        if self._last_beat is None:
            return time.monotonic()
        real, shown = self._last_beat
        passed = time.monotonic() - real
        return shown + min(passed, 1.5 * BEAT_SECONDS) + max(0.0, passed - _LONGEST_STALL_SECONDS)

    def beat(self) -> None:
        self._last_beat = time.monotonic(), self.now()


PAGE_CLOCK = PageClock()
