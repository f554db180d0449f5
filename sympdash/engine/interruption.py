"""Points at which whoever runs a long computation may hold it up, or end it by raising."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

Item = TypeVar("Item")
SECONDS_BETWEEN_POINTS = 0.05
"""What a computation aims for, where it can choose."""


@dataclass
class _Supervision:
    intervene: Callable[[], None]
    seconds_held: float = 0.0


_supervision: ContextVar[_Supervision | None] = ContextVar("supervision", default=None)


@contextmanager
def supervised(intervene: Callable[[], None]) -> Iterator[None]:
    """Call `intervene` at each interruption point within the block. It has no effect on any result."""
    token = _supervision.set(_Supervision(intervene))
    try:
        yield
    finally:
        _supervision.reset(token)


def is_supervised() -> bool:
    return _supervision.get() is not None


def interruption_point() -> None:
    """It may block for long, so hold no lock here. That includes a `cached_property`'s: use `slow_property`."""
    if (supervision := _supervision.get()) is not None:
        began = time.perf_counter()
        supervision.intervene()
        supervision.seconds_held += time.perf_counter() - began


def interruptibly(items: Iterable[Item]) -> Iterator[Item]:
    """The items, with an interruption point before each."""
    for item in items:
        interruption_point()
        yield item


def working_time() -> float:
    """`time.perf_counter`, except that it stands still while the computation is held up."""
    supervision = _supervision.get()
    return time.perf_counter() - (supervision.seconds_held if supervision else 0.0)


class slow_property(cached_property[Item]):
    """A `cached_property` without Python 3.11's lock, with which one instance would hold up every other."""

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else vars(instance).setdefault(self.attrname, self.func(instance))
