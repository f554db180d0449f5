"""Which axis of the states is time, which run over trajectories, and how q and p lie along the rest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np

from sympdash.engine.errors import InputError
from sympdash.files.snapshots.layout import Choice, Layout, WrongLayout
from sympdash.files.snapshots.names import Role, counts, leaf, role

_ORDERS = (
    Choice("all of q, then all of p", {"order": "stacked"}),
    Choice("q1, p1, q2, p2, ...", {"order": "interleaved"}),
    Choice("q and then p for each node, as x, y, px, py", {"order": "by_node"}),
)


@dataclass
class Axes:
    """Those of the array of states, or of q if `separate`. `with_time`: a state begins with its time."""

    name: str
    shape: tuple[int, ...]
    labels: list[str]
    separate: bool
    layout: Layout
    with_time: bool = False

    @property
    def named(self) -> bool:
        return not self.separate and role(self.name.rstrip("*")) is Role.STATES

    def long(self, *taken: int) -> list[int]:
        return [axis for axis, length in enumerate(self.shape) if length > 1 and axis not in taken]

    def time(self, count: int | None, *hints: Sequence[int]) -> int:
        """`count` is the number of times, and each hint lists the axes that something speaks for."""
        if len(self.long()) + self.separate < 2 or count == 1:
            raise InputError("There is a single snapshot. A trajectory needs at least two.")
        if not (axes := [axis for axis in self.long() if count in (None, self.shape[axis])]):
            raise WrongLayout(f"There are {count} times, but no axis of {self.name} {self.shape} is as long.")
        free = self.long(*self._checked(self.layout.answers.get("trajectory_axis", ()), "trajectory_axis"))
        named = [axis for axis in axes if role(self.labels[axis]) is Role.TIMES]
        for hint in (free, named, *hints, [axis for axis in axes if not counts(self.labels[axis])]):
            axes = [axis for axis in axes if axis in hint] or axes
        choices = [
            Choice(f"{self.shape[a]} times{self._entries(a) * (len(self.long()) < 3)}", {"time_axis": a})
            for a in sorted(axes, key=lambda axis: self._size(axis) % 2)
        ]
        text = f"Along which axis of {self.name} {self.shape} does time run?"
        return self._checked(self.layout.decide(text, choices, "time_axis")["time_axis"], "time_axis")[0]

    def trajectories(self, time: int, counted: list[int], matched: list[int], usual: bool) -> list[int]:
        """`counted` axes match a declared parameter, and `matched` any vector. `usual`: axis 0 is meant."""
        rest = self.long(time)
        known = [axis for axis in rest if counts(self.labels[axis]) is Role.TRAJECTORY]
        free = [axis for axis in rest if not counts(self.labels[axis])]
        counted = [axis for axis in counted if axis in free]
        if len(counted) == 1 and not known and len(rest) + self.separate > 1:
            known, free = counted, [a for a in free if a not in counted and (self.labels[a] or a in matched)]
        # One axis is for the entries, unless q has a single entry and something suggests so.
        doubt = self.separate and not known and any(self.labels[a] or a in matched for a in free)
        spare = min(len(rest) - len(known) - (not doubt or len(rest) > 1), 2)
        more = islice((axes for count in range(1, spare + 1) for axes in combinations(free, count)), 10)
        readings = [sorted([*known, *axes]) for axes in more]
        readings.insert(0 if known else len(readings), known)
        if not (settled := len(readings) == 1 or (usual and readings[0] == [0])):
            readings.sort(key=lambda axes: self._size(time, *axes) % 2)
        else:  # The user may know better.
            others = [[], *([axis] for axis in rest if self.labels[axis] != "component")]
            readings += [axes for axes in others if axes not in readings and not self._size(time, *axes) % 2]
        choices = [self._runs(time, axes) for axes in readings]
        text = f"What runs over the trajectories in {self.name} {self.shape}?"
        answer = self.layout.decide(text, choices, "trajectory_axis", "one_trajectory", settled=settled)
        if time in (axes := self._checked(answer.get("trajectory_axis", ()), "trajectory_axis")):
            raise WrongLayout(f"Axis {time} cannot be both time and the trajectories. Change one of the two.")
        return axes

    def _runs(self, time: int, axes: list[int]) -> Choice:
        if not axes:
            return Choice(f"one trajectory{self._entries(time)}", {"one_trajectory": True})
        names = " and ".join(leaf(self.labels[axis]) for axis in axes if self.labels[axis].strip("*"))
        label = f"{math.prod(self.shape[axis] for axis in axes)} trajectories{names and f' by {names}'}"
        given = tuple(axes) if axes[1:] else axes[0]
        return Choice(label + self._entries(time, *axes), {"trajectory_axis": given})

    def _checked(self, given: int | Sequence[int], option: str) -> list[int]:
        axes, count = [given] if isinstance(given, int) else given, len(self.shape)
        if not all(-count <= axis < count for axis in axes):
            raise WrongLayout(f"{option} must be from 0 to {count - 1} for {self.name} {self.shape}.")
        return list(dict.fromkeys(axis % count for axis in axes))

    def _size(self, *taken: int) -> int:
        size = math.prod(self.shape[axis] for axis in self.long(*taken))
        return 2 * size if self.separate else size - self.with_time

    def _entries(self, *taken: int) -> str:
        return f", states of {self._size(*taken)} entries" + ", which is odd" * (self._size(*taken) % 2)

    def stacked(self, states: np.ndarray, entries: list[int]) -> np.ndarray:
        """Whole states as [q, p]. Their last axis is `entries` flattened."""
        if (size := states.shape[-1]) % 2 or not size:
            raise WrongLayout(f"A state has {size} entries, which is odd. It needs as many of p as of q.")
        nodes = self.shape[entries[0]] if entries[1:] and size // self.shape[entries[0]] % 2 == 0 else 1
        orders = _ORDERS[: 1 if size == 2 or (self.named and not entries[1:]) else 2 + (2 < 2 * nodes < size)]
        order = self.layout.decide("How are q and p laid out in a state?", orders, "order")["order"]
        if order == "by_node" and nodes == 1:
            raise WrongLayout("The order by_node needs an axis of nodes, each with as many of p as of q.")
        groups = {"stacked": 1, "interleaved": size // 2, "by_node": nodes}[order]
        return states.reshape(*states.shape[:2], groups, 2, -1).swapaxes(2, 3).reshape(states.shape)
