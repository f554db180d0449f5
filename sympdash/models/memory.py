"""What work will need at its peak, in bytes, before any of it is done."""

from __future__ import annotations

from sympdash.engine.dynamics.system import System
from sympdash.engine.reduction.run import Run
from sympdash.engine.reduction.snapshots import Snapshots


def solve_bytes(size: int, times: int) -> int:
    return 8 * 16 * size * times


def run_bytes(run: Run, source: System | Snapshots | None, trained: bool = True) -> int:
    return 0
