"""The named arrays of a file, before anything is known about their meaning."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sympdash.engine.errors import InputError
from sympdash.files.snapshots.layout import WrongLayout
from sympdash.files.snapshots.names import Role, listing, role

MAX_ARRAYS, MAX_NESTING = 100_000, 8
Found = Iterable[tuple[str, Any]]
"""Each name with its numbers, or with None for text, an object or a sparse matrix."""
_NUMBER = re.compile(r"(?:(?<=[_=])-)?\d+(?:\.\d+)?(?:e[-+]\d+)?")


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
        self.check(self._bytes)

    def check(self, count: int, subject: str = "Unpacked, it") -> None:
        if count > self.limit:
            sizes = f"at least {size_text(count)}, and the limit is {size_text(self.limit)}"
            raise InputError(f"{subject} has {sizes}. Save fewer times or trajectories.")


@dataclass
class Contents:
    """Groups, structs and cells are flattened to names such as "runs/2/q". A table's columns are vectors."""

    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    axes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The names of an array's first axes, where the file gives any."""
    flaws: dict[str, str] = field(default_factory=dict)
    """Why a name cannot be used. That matters only if it is chosen."""
    unread: list[str] = field(default_factory=list)  # A column of text is in `arrays` too, as codes.
    is_table: bool = False
    lines: Sequence[int] = ()  # Of a table's rows.
    column_major: bool = False
    """Whether it may come from MATLAB, Julia or Fortran, whose users put the entries of a state first."""

    def add(self, found: Found) -> None:
        for name, array in found:
            if array is None:
                self.unread.append(name)
            else:
                self.arrays[name] = array

    def take(self, name: str) -> np.ndarray:
        if name in self.flaws:
            raise InputError(self.flaws[name])
        if name not in self.arrays:
            arrays = [f"{name} {array.shape}" for name, array in self.arrays.items()]
            raise WrongLayout(f"It has no array {name!r}. It has: {listing(arrays)}.")
        return self.arrays[name]

    def labels(self, name: str) -> list[str]:
        return [*self.axes.get(name, ()), *[""] * 64][: self.arrays[name].ndim]

    def stack_numbered(self) -> None:
        """Give run1/q, run2/q, ... the name "run*/q" and an axis "run". What that axis means is left open."""
        series = defaultdict(list)
        for name in self.arrays:
            pattern, labels, numbers = _numbering(name)
            series[pattern, labels].append((numbers, name))
        for (pattern, labels), members in series.items():
            places, names = zip(*sorted(members), strict=True)
            lone = len(names) == 1 and names[0] != f"{pattern}/1"
            if pattern in self.arrays or (lone and role(pattern) is not Role.PARAMETER):
                continue
            sizes = [len(set(level)) for level in zip(*places, strict=True)]
            sizes = sizes if math.prod(sizes) == len(names) else [len(names)]
            self.axes[pattern] = (*labels[: len(sizes)], *self.labels(names[0]))
            arrays = [self.arrays.pop(name) for name in names]
            odd = next((k for k, array in enumerate(arrays) if array.shape != arrays[0].shape), 0)
            self.arrays[pattern] = arrays[0] if odd else np.reshape(arrays, (*sizes, *arrays[0].shape))
            if lone and any(members[1:] for members in series.values()):
                self.flaws[pattern] = f"{names[0]} is missing from the other groups. Give each its own value."
            elif odd:
                shapes = f"{names[0]} has shape {arrays[0].shape} and {names[odd]} has {arrays[odd].shape}"
                self.flaws[pattern] = f"The data is ragged: {shapes}. Give all the same times and size."


def _numbering(path: str) -> tuple[str, tuple[str, ...], list[float]]:
    """The name with no numbers, and the word and the number of each numbered group or cell on its path."""
    parts, kept, labels, numbers = path.split("/"), [""], list[str](), list[float]()
    last = max((k for k, part in enumerate(parts) if not part.isdigit()), default=-1)
    for k, part in enumerate(parts):
        stem = _NUMBER.sub("", part).strip("_=- ")
        if k == last and (role(stem) not in (Role.STATES, Role.TRAJECTORY) or role(path) is Role.PARAMETER):
            kept.append(part)  # q1 and q2 are entries.
            continue
        numbers += map(float, _NUMBER.findall(part))
        labels += [stem or kept[-1] or "*"] * (len(numbers) - len(labels))
        kept += [stem if k == last and role(stem) is Role.STATES else _NUMBER.sub("*", part)] * bool(stem)
    return "/".join(kept[1:]) or "*", tuple(labels), numbers


def flatten(array: np.ndarray, path: tuple[str, ...], follow: Callable[..., Found] | None = None) -> Found:
    """An array of numbers, or the fields of a record array. `follow` opens what a cell holds."""
    if (fields := array.dtype.names) in (("real", "imag"), ("re", "im")):
        yield "/".join(path), array[fields[0]] + 1j * array[fields[1]]
    elif fields and fields != ("parent", "offsets"):
        for name in fields:
            part = array[name].reshape(()) if array[name].size == 1 else array[name]
            yield from flatten(part, (*path, name), follow)
    elif fields:  # One of Julia's OffsetArrays.
        yield from flatten(array["parent"], path, follow)
    elif follow and array.dtype.hasobject and len(path) < MAX_NESTING:
        for index, cell in np.ndenumerate(np.atleast_1d(array.squeeze()) if array.ndim else array):
            yield from follow(cell, (*path, *(str(k + 1) for k in index)))
    else:
        yield "/".join(path), array if array.dtype.kind in "fiuc" and array.size else None
