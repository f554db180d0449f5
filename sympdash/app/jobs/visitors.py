"""The visitors of a server, found again by a secret that their browser holds."""

from __future__ import annotations

import threading
import time
from functools import partial

from sympdash.app.jobs.cache import RunCache
from sympdash.app.jobs.limits import Limits, gigabytes
from sympdash.app.jobs.queue import QUEUE, JobQueue
from sympdash.app.jobs.visitor import Visitor
from sympdash.engine.errors import InputError

PAGE_BYTES = 7_000_000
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
                self._known[secret].make_room = partial(self._make_room, secret)
            visitor = self._known[secret]
            visitor.open_pages += 1
            visitor.left_at = None
            self._take_stock()
            return visitor

    def leave(self, secret: str) -> None:
        """A page has closed."""
        with self._lock:
            visitor = self._known[secret]
            visitor.open_pages -= 1
            if not visitor.open_pages:
                visitor.left_at = time.monotonic()
            self._take_stock()

    def _take_stock(self) -> None:
        self._forget_the_long_gone()
        self.queue.set_aside(PAGE_BYTES * sum(visitor.open_pages for visitor in self._known.values()))

    def _absent(self) -> list[str]:
        """The latest to leave comes first."""
        absent = [(v.left_at, secret) for secret, v in self._known.items() if v.left_at is not None]
        return [secret for _, secret in sorted(absent, reverse=True)]

    def _forget(self, secret: str) -> None:
        for ticket in self.queue.unfinished(self._known.pop(secret)):
            ticket.cancel()

    def _forget_the_long_gone(self) -> None:
        for rank, secret in enumerate(self._absent()):
            away = time.monotonic() - (self._known[secret].left_at or 0)
            if rank >= ABSENT_VISITORS or away > ABSENT_SECONDS:
                self._forget(secret)

    def _make_room(self, secret: str, upload_bytes: int) -> None:
        with self._lock:
            self._make_room_for_uploads(secret, upload_bytes)
            self._drop_spare_runs()

    def _make_room_for_uploads(self, secret: str, needed: int) -> None:
        """Those of absent visitors go first. Nobody who is here loses theirs to somebody else's."""
        others = {name: visitor for name, visitor in self._known.items() if name != secret}
        room = self.limits.kept_upload_bytes - sum(
            v.upload_bytes for v in others.values() if v.left_at is None
        )
        if needed > room:
            raise InputError(
                f"Your uploads would take {gigabytes(needed)} of this server's memory, and other visitors' leave "
                f"{gigabytes(room)}. Upload less, or try again later."
            )
        for name in self._absent():
            if name in others and others[name].upload_bytes:
                room -= others[name].upload_bytes
                if needed > room:
                    self._forget(name)

    def _drop_spare_runs(self) -> None:
        """Whoever keeps most gives up their oldest."""
        spare = {visitor: visitor.spare_runs for visitor in self._known.values()}
        sizes = {visitor: sum(entry.bytes for entry in entries) for visitor, entries in spare.items()}
        latest = sum(entry.bytes for visitor in spare for entry in visitor.runs[-1:])
        while any(sizes.values()) and latest + sum(sizes.values()) > self.limits.kept_model_bytes:
            visitor = max(sizes, key=sizes.__getitem__)
            visitor.forget(spare[visitor].pop(0))
            sizes[visitor] = sum(entry.bytes for entry in spare[visitor])


VISITORS = Visitors(Limits(), RunCache())
# The user of a notebook or a script, who never leaves.
LOCAL_VISITOR = Visitor(cache=RunCache())
