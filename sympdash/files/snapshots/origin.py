"""Snapshots that remember where they came from."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sympdash.engine.reduction.snapshots import Snapshots


class FileSnapshots(Snapshots):
    """`read_snapshots(file, **layout)` gives these again. `notes` says what was taken for what."""

    file: str
    layout: Mapping[str, Any]
    notes: tuple[str, ...]
