"""The visitors of a server, found again by a secret that their browser holds."""

from __future__ import annotations

import threading
import time

from sympdash.models.cache import RunCache
from sympdash.models.limits import Limits
from sympdash.models.queue import QUEUE, JobQueue
from sympdash.models.visitor import Visitor

ABSENT_VISITORS = 50
ABSENT_SECONDS = 2 * 3600.0


class Visitors:
    def __init__(self, limits: Limits, cache: RunCache | None = None, queue: JobQueue = QUEUE) -> None:
        self.limits, self.cache, self.queue = limits, cache, queue
        self._known: dict[str, Visitor] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._known)

    def arrive(self, secret: str) -> Visitor:
        """A page has opened."""
        with self._lock:
            if secret not in self._known:
                self._known[secret] = Visitor(self.limits, self.queue, self.cache, secret)
            visitor = self._known[secret]
            visitor.open_pages += 1
            visitor.left_at = None
            self._forget_the_long_gone()
            return visitor

    def leave(self, secret: str) -> None:
        """A page has closed."""
        with self._lock:
            visitor = self._known[secret]
            visitor.open_pages -= 1
            if not visitor.open_pages:
                visitor.left_at = time.monotonic()
            self._forget_the_long_gone()

    def _forget_the_long_gone(self) -> None:
        absent = [(v.left_at, secret) for secret, v in self._known.items() if v.left_at is not None]
        for rank, (left_at, secret) in enumerate(sorted(absent, reverse=True)):
            if rank >= ABSENT_VISITORS or time.monotonic() - left_at > ABSENT_SECONDS:
                for ticket in self.queue.unfinished(self._known.pop(secret)):
                    ticket.cancel()


VISITORS = Visitors(Limits(), RunCache())
# Whoever runs a notebook or a script owns the machine, so nothing is limited, and never leaves.
LOCAL_VISITOR = Visitor(cache=RunCache())
