"""From a file's arrays to states of shape (trajectories, times, 2N), laid out as [q, p]."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from sympdash.engine.arrays import finite_array, real_array
from sympdash.engine.errors import InputError
from sympdash.files.snapshots import selection
from sympdash.files.snapshots.contents import Contents
from sympdash.files.snapshots.layout import FIRST, Choice, Interview
from sympdash.files.snapshots.names import Role, role
from sympdash.files.snapshots.origin import FileSnapshots

_SINGLE = "There is a single snapshot. A trajectory needs at least two."
_ORDERS = (
    Choice("all of q, then all of p", {"order": "stacked"}),
    Choice("q1, p1, q2, p2, ...", {"order": "interleaved"}),
)


class Arrangement:
    """Each step settles what names and shapes settle, and asks the interview about the rest."""

    def __init__(self, contents: Contents, interview: Interview) -> None:
        self._contents, self._interview = contents, interview
        self._names = selection.choose_states(contents, interview)
        self._name, self._separate = self._names[0], len(self._names) == 2
        self._arrays = [np.atleast_1d(real_array(contents.take(name), name)) for name in self._names]
        self._shape = self._arrays[0].shape
        if self._arrays[-1].shape != self._shape:
            raise InputError(
                f"{self._name} has shape {self._shape} and {self._names[1]} has {self._arrays[1].shape}. "
                "q and p must have the same shape."
            )
        if not self._arrays[0].size:
            raise InputError(f"{self._name} is empty: its shape is {self._shape}.")
        self._others = selection.companions(contents, self._names)
        self._whole_states = not self._separate and role(self._name) is Role.STATES

    def snapshots(self) -> FileSnapshots:
        try:
            return self._snapshots()
        except InputError:
            for name, array in zip(self._names, self._arrays, strict=True):
                finite_array(array, name)  # The better message: it has the file's own name and index.
            raise

    def _snapshots(self) -> FileSnapshots:
        edges = self._rising_edges()
        timing = selection.choose_times(
            self._contents, self._others, self._arrays[0], bool(edges), self._interview
        )
        source, times = timing.get("times"), None
        in_table = source == FIRST and FIRST not in self._contents.arrays
        if in_table and not edges:
            raise InputError(
                f"Neither the first column nor the first row of {self._name} rises, as times do."
            )
        if source is not None and not in_table:
            times = (
                selection.time_vector(self._contents, source) if isinstance(source, str) else np.array(source)
            )
        others = [name for name in self._others if name != source]
        self._candidates = selection.parameter_candidates(self._contents, others, self._interview)
        time_axis = self._time_axis(edges if in_table else self._time_axes(times), in_table)
        trajectory_axis = self._trajectory_axis(time_axis)
        halves = [_moved(array, time_axis, trajectory_axis) for array in self._arrays]
        if in_table:
            times, halves = halves[0][0, :, 0], [halves[0][..., 1:]]
        elif times is None:
            times = (timing["dt"] or 1.0) * np.arange(self._shape[time_axis])
        long_axes = {axis for axis, length in enumerate(self._shape) if length > 1}
        states = self._joined(halves, flat=len(long_axes - {time_axis, trajectory_axis}) < 2)
        parameters = selection.choose_parameters(self._candidates, len(states), self._interview)
        data = FileSnapshots(states, times, parameters)
        self._note(source, timing.get("dt"), time_axis)
        return data

    def _note(self, source: object, dt: float | None, time_axis: int) -> None:
        notes = []
        if self._separate and self._names != ("q", "p"):
            notes.append(f"q is read from {self._name} and p from {self._names[1]}.")
        elif not self._separate and self._others and not self._whole_states:
            notes.append(f"The states are read from {self._name}.")
        if not self._contents.arranged:
            notes.append(f"Time runs along axis {time_axis} of {self._shape}.")
        if source == FIRST:
            notes.append(f"The times are the first {'row' if time_axis else 'column'}.")
        elif isinstance(source, str) or dt:
            notes.append(f"The time step is {dt:g}." if dt else f"The times are read from {source}.")
        self._interview.notes[:0] = notes

    def _rising_edges(self) -> list[int]:
        """The axes of a bare table along which its first column or row could be the times."""
        if self._separate or self._whole_states or len(self._shape) != 2 or min(self._shape) < 2:
            return []
        return [axis for axis in (0, 1) if selection.rises(self._arrays[0].take(0, 1 - axis))]

    def _time_axes(self, times: np.ndarray | None) -> list[int]:
        axes = [axis for axis, length in enumerate(self._shape) if length > 1]
        if times is None:
            if len(axes) < 2 and not self._separate:
                raise InputError(_SINGLE)
            return [axis for axis in axes if [axis] != self._counted_by_parameters(axes)] or axes
        if len(times) == 1:
            raise InputError(_SINGLE)
        if not (axes := [axis for axis in axes if self._shape[axis] == len(times)]):
            raise InputError(
                f"There are {len(times)} times, but no axis of {self._name} {self._shape} has that length. "
                "Give one time for each snapshot."
            )
        return axes

    def _time_axis(self, axes: list[int], in_table: bool) -> int:
        if self._contents.arranged and len(self._shape) == 3:
            return 1
        if "trajectory_axis" in self._interview.layout and len(axes) > 1:
            axes = [axis for axis in axes if axis != self._checked_axis("trajectory_axis")]
        stated = [self._contents.take(name) for name in self._others if role(name) is Role.TIME_AXIS]
        axes = [axis for axis in axes if stated and np.array_equal(stated[0].ravel(), [axis])] or axes
        if not axes:
            raise InputError(_SINGLE)
        choices = [
            Choice(f"{self._shape[axis]} times{self._entries([axis], in_table)}", {"time_axis": axis})
            for axis in sorted(axes, key=lambda axis: self._is_odd([axis], in_table))
        ]
        text = f"Along which axis of {self._name} {self._shape} does time run?"
        return self._checked_axis(
            "time_axis", self._interview.decide("time_axis", text, choices)["time_axis"]
        )

    def _trajectory_axis(self, time_axis: int) -> int | None:
        if self._contents.arranged and len(self._shape) == 3:
            return 0
        axes = self._trajectory_axes(time_axis)
        choices = [
            Choice(f"one trajectory{self._entries([time_axis], always=True)}", {"one_trajectory": True})
            if axis is None
            else Choice(
                f"{self._shape[axis]} trajectories{self._entries([time_axis, axis], always=True)}",
                {"trajectory_axis": axis},
            )
            for axis in sorted(axes, key=lambda axis: self._is_odd([time_axis, axis]))
        ]
        text = f"Which axis of {self._name} {self._shape} runs over the trajectories?"
        answer = self._interview.decide("trajectory_axis", text, choices, "trajectory_axis", "one_trajectory")
        if "one_trajectory" in answer:
            return None
        if (axis := self._checked_axis("trajectory_axis", answer["trajectory_axis"])) == time_axis:
            raise InputError(f"Axis {axis} cannot be both time and the trajectories. Change one of the two.")
        return axis

    def _trajectory_axes(self, time_axis: int) -> Sequence[int | None]:
        """The possible ones, None being a single trajectory. An odd size rules none out: it may be a mistake."""
        rest = [axis for axis in range(len(self._shape)) if axis != time_axis]
        if self._name in self._contents.stacked and time_axis:
            return [0]
        if len(rest) < (1 if self._separate else 2):
            return [None]
        if len(counted := self._counted_by_parameters(rest)) == 1:
            return counted
        hinted = [axis for axis in rest if any(self._counts(axis, v) for v in self._candidates.values())]
        if len(rest) == 1:
            return [None, *hinted]
        # Beside q and p, a vector such as the masses may run along the nodes, which are seldom the fewest.
        fewest = min(self._shape[axis] for axis in rest)
        if len(hinted) == 1 and (not self._separate or self._shape[hinted[0]] == fewest):
            return hinted
        if self._whole_states and (time_axis, len(rest)) == (1, 2) and not self._contents.from_matlab:
            return [0]
        if len(rest) == 2 and self._shape[rest[0]] == 1:
            return [None]
        return [*(axis for axis in rest if self._shape[axis] > 1), None]

    def _counts(self, axis: int, values: np.ndarray) -> bool:
        return values.ndim == 1 and len(values) == self._shape[axis]

    def _counted_by_parameters(self, axes: list[int]) -> list[int]:
        declared = [
            v for name, v in self._candidates.items() if selection.is_parameter(name, self._interview)
        ]
        return [axis for axis in axes if any(self._shape[axis] in values.shape for values in declared)]

    def _checked_axis(self, option: str, axis: int | None = None) -> int:
        axis, count = self._interview.layout.get(option, axis), len(self._shape)
        if axis is None or not -count <= axis < count:
            raise InputError(
                f"{option} must be from 0 to {count - 1} for {self._name} {self._shape}, not {axis}."
            )
        return axis % count

    def _rest(self, taken: Sequence[int | None], in_table: bool) -> int:
        size = math.prod(length for axis, length in enumerate(self._shape) if axis not in taken)
        return size * len(self._arrays) - in_table

    def _is_odd(self, taken: Sequence[int | None], in_table: bool = False) -> bool:
        return self._rest(taken, in_table) % 2 == 1

    def _entries(self, taken: list[int], in_table: bool = False, always: bool = False) -> str:
        if len(self._shape) > 2 and not always:
            return ""
        return f", states of {self._rest(taken, in_table)} entries" + ", which is odd" * self._is_odd(
            taken, in_table
        )

    def _joined(self, halves: list[np.ndarray], flat: bool) -> np.ndarray:
        if not self._separate:
            (states,) = halves
            settled = states.shape[-1] % 2 or states.shape[-1] == 2 or (self._whole_states and flat)
            text = "How are q and p laid out in a state?"
            order = self._interview.decide("order", text, _ORDERS[: 1 if settled else 2])["order"]
            if order == "stacked":
                return np.ascontiguousarray(states)
            halves = [states[..., 0::2], states[..., 1::2]]
        joined = np.empty((*halves[0].shape[:2], sum(half.shape[-1] for half in halves)))
        return np.concatenate(halves, axis=-1, out=joined)


def _moved(array: np.ndarray, time_axis: int, trajectory_axis: int | None) -> np.ndarray:
    if trajectory_axis is None:
        array = np.moveaxis(array, time_axis, 0)[None]
    else:
        array = np.moveaxis(array, (trajectory_axis, time_axis), (0, 1))
    return array.reshape(*array.shape[:2], -1)
