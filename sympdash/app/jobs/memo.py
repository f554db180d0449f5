"""Results that any page may need again, within one budget of bytes."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Hashable, Mapping
from functools import wraps
from typing import Any, TypeVar

import jax
import numpy as np
from cachetools import LRUCache
from scipy import sparse

from sympdash.app.jobs.job import once
from sympdash.engine.data.snapshots import Snapshots, sample
from sympdash.engine.dynamics.system import System
from sympdash.engine.reduction.api import run_snapshots
from sympdash.engine.reduction.run import Run

Value = TypeVar("Value")
Key = tuple[Hashable, ...]
MEMO_BYTES = 250_000_000
_OBJECT_BYTES = 100


def held_bytes(value: Any) -> int:
    """The memory that a value keeps alive: its arrays, found through containers and this package's objects."""
    seen: dict[int, Any] = {}
    total, pending = 0, [value]
    while pending:
        item = pending.pop()
        if id(item) in seen:
            continue
        seen[id(item)] = item
        total += _OBJECT_BYTES
        if isinstance(item, np.ndarray) and isinstance(item.base, np.ndarray):
            pending.append(item.base)
        elif isinstance(item, np.ndarray | jax.Array):
            total += item.nbytes
        elif isinstance(item, Mapping):
            pending += item.values()
        elif isinstance(item, tuple | list):
            pending += item
        elif type(item).__module__.startswith("sympdash.") or sparse.issparse(item):
            pending += getattr(item, "__dict__", {}).values()
    return total


class Memo:
    """What was used longest ago goes first, and no one result takes more than a third.

    A key may hold weak references, and its entry then goes when what they refer to has gone.
    """

    def __init__(self, max_bytes: int) -> None:
        self._entries: LRUCache[Key, tuple[Any, int]] = LRUCache(max_bytes, getsizeof=lambda entry: entry[1])
        self._in_use: weakref.WeakValueDictionary[Key, Any] = weakref.WeakValueDictionary()
        self._lock = threading.Lock()

    @property
    def bytes(self) -> int:
        return int(self._entries.currsize)

    def find(self, key: Key, default: Any = None) -> Any:
        with self._lock:
            return self._entries.get(key, (default,))[0]

    def get(self, key: Key, compute: Callable[[], Value]) -> Value:
        """Jobs that ask at the same time share one computation, whether or not it is small enough to keep."""
        missing = object()

        def found_or_computed() -> Value:
            if (value := self.find(key, missing)) is missing:
                self.keep(key, value := compute())
            return value

        return once(key, found_or_computed)

    def get_shared(self, key: Key, compute: Callable[[], Value]) -> Value:
        """`get` for an object that may be too large to keep. It is still found while anyone is using it."""

        def found_or_computed() -> Value:
            if (value := self._in_use.get(key)) is None:
                value = self._in_use[key] = compute()
            return value

        return self.get(key, found_or_computed)

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()

    def keep(self, key: Key, value: Any) -> None:
        size = held_bytes((key, value))
        with self._lock:
            if self._entries.currsize + size > self._entries.maxsize:
                for dead in [known for known in self._entries if _is_dead(known)]:
                    del self._entries[dead]
            if size <= self._entries.maxsize / 3:
                self._entries[key] = value, size


def _is_dead(key: Key) -> bool:
    return any(type(part) is weakref.ref and part() is None for part in key)


MEMO = Memo(MEMO_BYTES)


def remembered(function: Callable[..., Value]) -> Callable[..., Value]:
    """Keep the results of a function of hashable, positional arguments in `MEMO`."""

    @wraps(function)
    def call(*arguments: Hashable) -> Value:
        return MEMO.get((function, *arguments), lambda: function(*arguments))

    return call


def shared_snapshots(run: Run, source: System | Snapshots | None) -> Snapshots:
    """`run_snapshots`, solved once for all the jobs that need them."""
    system = source or (run.system and run.system.build())
    if not isinstance(system, System) or (sampling := run.sampling) is None:
        return run_snapshots(run, source)
    return MEMO.get_shared(("snapshots", system, sampling), lambda: sample(system, sampling))
