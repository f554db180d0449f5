"""The named arrays of a file, before anything is known about their meaning."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sympdash.engine.errors import InputError
from sympdash.files.snapshots.names import Role, family, natural_order, role

MAX_ARRAYS = 100_000
MAX_NESTING = 8


def size_text(count: int) -> str:
    return f"{count / 2**20:,.0f} MiB" if count >= 10 * 2**20 else f"{count:,} bytes"


class Budget:
    """Counts what a file declares that it holds, so that it is refused before any of it is unpacked."""

    def __init__(self, limit: int) -> None:
        self.limit, self._bytes, self._arrays = limit, 0, 0

    def spend(self, shape: Sequence[int], item_size: int = 8) -> None:
        """Narrow numbers count as the float64 that they will become."""
        self._arrays += 1
        self._bytes += abs(math.prod(map(int, shape))) * max(item_size, 8)
        if self._arrays > MAX_ARRAYS:
            raise InputError(f"It holds more than {MAX_ARRAYS:,} arrays. Save the snapshots as one array.")
        self.check(self._bytes, "Unpacked, it")

    def check(self, count: int, subject: str = "It") -> None:
        if count > self.limit:
            raise InputError(
                f"{subject} has at least {size_text(count)}, and the limit is {size_text(self.limit)}. "
                "Save fewer times or trajectories."
            )


@dataclass
class Contents:
    """Groups, structs and cells are flattened to names such as "runs/2/q"."""

    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    flaws: dict[str, str] = field(default_factory=dict)
    """Why a name cannot be used. That matters only if it is chosen."""
    stacked: set[str] = field(default_factory=set)
    """Arrays whose axis 0 runs over numbered groups of the file."""
    arranged: bool = False
    """Every array of three axes is known to be (trajectories, times, entries)."""
    from_matlab: bool = False

    @property
    def names(self) -> list[str]:
        return [*self.arrays, *self.flaws]

    def take(self, name: str) -> np.ndarray:
        if name in self.flaws:
            raise InputError(self.flaws[name])
        if name not in self.arrays:
            raise InputError(f"It has no array {name!r}. It has: {self.listing()}.")
        return self.arrays[name]

    def listing(self) -> str:
        shown = [f"{name} {array.shape}" for name, array in list(self.arrays.items())[:12]]
        return ", ".join(shown + ["..."] * (len(self.arrays) > 12)) or "no numbers at all"

    def stack_numbered(self) -> None:
        """Join run1/q, run2/q, ... into one array "run*/q"."""
        series = defaultdict(list)
        for name in self.arrays:
            series[_pattern(name)].append(name)
        repeated = {p: names for p, names in series.items() if len(names) > 1 and p not in self.arrays}
        for pattern, names in repeated.items():
            names.sort(key=natural_order)
            members = [self.arrays.pop(name) for name in names]
            odd = next((k for k, member in enumerate(members) if member.shape != members[0].shape), None)
            if odd is None:
                self.arrays[pattern] = np.stack(members)
                self.stacked.add(pattern)
            else:
                self.flaws[pattern] = (
                    f"The data is ragged: {names[0]} has shape {members[0].shape} and {names[odd]} has "
                    f"{members[odd].shape}. Give every trajectory the same times and size."
                )
        for pattern, (name, *others) in series.items():
            if repeated and not others and name != pattern and role(pattern) is Role.PARAMETER:
                del self.arrays[name]
                self.flaws[pattern] = f"{name} is missing from the other groups. Give each its own value."
            elif not others and name == f"{pattern}/1" and pattern not in self.arrays:  # A cell of one array.
                self.arrays[pattern] = self.arrays.pop(name)


def _pattern(path: str) -> str:
    *groups, name = path.split("/")
    stem, index = family(name)
    if index and role(stem) is Role.STATES:
        name = stem
    elif index and (not stem or role(stem) is Role.TRAJECTORY):
        name = f"{stem}*"
    parts = [*(re.sub(r"\d+(\.\d+)?", "*", group) for group in groups), name]
    return "/".join(part for part in parts if part != "*") or "*"
