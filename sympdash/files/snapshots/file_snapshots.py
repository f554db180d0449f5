"""Snapshots that remember where they came from."""

from collections.abc import Mapping
from typing import Any

from sympdash.engine.data.snapshots import Snapshots


class FileSnapshots(Snapshots):
    """`read_snapshots(file, **layout)` gives these again. `notes` says what was taken for what."""

    file: str
    layout: Mapping[str, Any]
    notes: tuple[str, ...]

    def summary(self) -> str:
        """What was read, in a sentence."""
        count = "One trajectory" if len(self) == 1 else f"{len(self)} trajectories"
        spans = {"t": self.times} | self.parameters
        ranges = (
            f"{name} from {v.min():g} to {v.max():g}" if v.min() < v.max() else f"{name} = {v[0]:g}"
            for name, v in spans.items()
        )
        return f"{count} of {len(self.times)} states with {2 * self.size} entries; {', '.join(ranges)}."
