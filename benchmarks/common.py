"""Timing for every benchmark."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import psutil

T = TypeVar("T")


def timed(work: Callable[[], T]) -> tuple[float, T]:
    """Seconds that one call takes, and its result."""
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def peak_bytes(work: Callable[[], T], above: int | None = None) -> tuple[int, T]:
    """How far the process's memory rises during one call, from `above` or where it was, and the result."""
    process, finished = psutil.Process(), threading.Event()
    before = peak = process.memory_info().rss

    def watch() -> None:
        nonlocal peak
        while not finished.wait(0.005):
            peak = max(peak, process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    try:
        result = work()
    finally:
        finished.set()
    return max(peak, process.memory_info().rss) - (above or before), result


def median_seconds(work: Callable[[], Any], repeats: int = 7) -> float:
    """The median time of a call once it is warm."""
    work()
    return statistics.median(timed(work)[0] for _ in range(repeats))


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def ratio(value: float) -> str:
    return f"{value:,.0f}×" if value >= 100 else f"{value:.3g}×"


def in_new_process(arguments: Sequence[str], cache: str | None = None) -> tuple[float, str]:
    """Seconds and output of a new Python process, with the cache folder given or else an empty one."""
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"SYMPDASH_CACHE_DIR": cache or empty}
        return timed(
            lambda: subprocess.check_output([sys.executable, *arguments], env=environment, text=True)
        )
