"""From a file's arrays to states of shape (trajectories, times, 2N), with their times and parameters."""

import math
from itertools import chain

import numpy as np

from sympdash.engine.arrays import finite_array, real_array
from sympdash.engine.errors import InputError
from sympdash.files.snapshots.axes import Axes
from sympdash.files.snapshots.contents import Contents
from sympdash.files.snapshots.file_snapshots import FileSnapshots
from sympdash.files.snapshots.layout import FIRST, Layout, WrongLayout
from sympdash.files.snapshots.names import Role, counts, family, half, leaf, listing, role, split
from sympdash.files.snapshots.parameters import Parameters
from sympdash.files.snapshots.rows import arrange_rows
from sympdash.files.snapshots.states import choose_states
from sympdash.files.snapshots.times import choose_times, rises, shared_times

_MOST_COMPONENTS = 3  # A longer axis does not hold the components of one body's position.


class Arrangement:
    """Each step settles what names and sizes settle, and asks about the rest."""

    def __init__(self, contents: Contents, layout: Layout) -> None:
        self._contents, self._layout = contents, layout
        self._columns = all(array.squeeze().ndim < 2 for array in contents.arrays.values())
        constant = arrange_rows(contents, layout)
        text = {name for name in contents.unread if half(name)[0] not in ("q", "p")}
        labelling = filter(counts, set(chain(*contents.axes.values())))
        aside = {*text, *labelling, str(layout.answers.get("times"))}
        shapes = {name: array.shape for name, array in contents.arrays.items() if name not in aside}
        self._names = choose_states(shapes, constant, self._columns, layout)
        self._used, self._halves = set(chain(*self._names)), list(map(self._gathered, self._names))
        if (shape := self._halves[0].shape) != (other := self._halves[-1].shape):
            raise WrongLayout(f"q has shape {shape} and p has {other}. They must have the same shape.")
        (name, *more), separate = self._names[0], len(self._names) == 2
        labels = contents.labels(name)
        if more and labels[0] == leaf(name):  # q1 and q2 are the entries, so the cells of each are not.
            labels = ["run", *labels[1:], "component"]
        elif more:  # Matrices that are numbered, or in groups of their own, may be runs.
            labels += ["" if not self._columns and (family(name)[1] or "/" in name) else "component"]
        shown = name if not more else "q" if separate else family(name)[0]
        self._axes = Axes(shown, shape, labels, separate, layout)
        # test/mu is not the mu of train/states.
        groups = {split(n)[0] + "/" for n in shapes if "/" in n and role(n) in (Role.STATES, Role.Q)}
        rivals = tuple(group for group in groups if not any(n.startswith(group) for n in self._used))
        others = (n for n in contents.arrays if not (n in self._used or n in text or n.startswith(rivals)))
        self._others = {name: constant.get(name, contents.arrays[name]) for name in others}

    def _gathered(self, names: list[str]) -> np.ndarray:
        """Several arrays lie along a last axis. Named axes are put in the order that q has."""
        arrays = [real_array(self._contents.take(name), name) for name in names]
        order = self._contents.labels(self._names[0][0])
        for k, labels in enumerate(map(self._contents.labels, names)):
            if labels != order and sorted(labels) == sorted(order) == sorted(set(order)):
                arrays[k] = arrays[k].transpose([labels.index(label) for label in order])
        if len({array.shape for array in arrays}) > 1:
            raise WrongLayout(f"{listing(names)} differ in shape. Join them into one array.")
        return np.moveaxis(np.array(arrays), 0, -1) if names[1:] else np.atleast_1d(arrays[0])

    def snapshots(self) -> FileSnapshots:
        try:
            return self._snapshots()
        except InputError:
            for name in chain(*self._names):
                finite_array(self._contents.take(name), name)  # The better message, with the file's index.
            raise

    def _snapshots(self) -> FileSnapshots:
        axes, shape = self._axes, self._axes.shape
        bare = len(shape) == len(axes.long()) == 2 and not (axes.separate or axes.named or axes.labels[0])
        edges = [axis for axis in (0, 1) if bare and rises(self._halves[0].take(0, 1 - axis))]
        source, step = choose_times(self._others, shape, bool(edges), self._layout)
        axes.with_time = source == FIRST and FIRST not in self._others
        if axes.with_time and not edges:
            raise WrongLayout(f"Neither the first column nor the first row of {axes.name} rises like times.")
        times = None if axes.with_time else source
        if isinstance(times, str):
            self._used.add(times)
            times = shared_times(self._contents.take(times), times)
        others = {name: array for name, array in self._others.items() if name not in self._used}
        parameters, count = Parameters(others, self._contents, axes), None if times is None else len(times)
        time, runs = self._time_and_runs(str(source), count, edges, parameters)
        entries = axes.long(time, *runs)
        if self._names[0][1:] and not (self._columns and axes.separate):  # All of q1, then all of q2.
            entries = entries[-1:] + entries[:-1] if len(shape) - 1 in entries else entries
        order, leading = [*runs, time, *entries], (math.prod(shape[axis] for axis in runs), shape[time])
        parts = [np.moveaxis(part, order, range(len(order))) for part in self._halves]
        parts = [part.reshape(*leading, -1) for part in parts]
        if axes.with_time:
            times, parts = parts[0][0, :, 0], [parts[0][..., 1:]]
        states = np.concatenate(parts, axis=-1) if axes.separate else axes.stacked(parts[0], entries)
        times = (step or 1.0) * np.arange(shape[time]) if times is None else times
        values, grid = parameters.along(runs, self._used), self._grid(entries, states.shape[-1] // 2)
        self._note(time, runs, spent=[Role.TIME_AXIS] + [Role.STEP] * bool(step))
        return FileSnapshots(np.ascontiguousarray(states), times, values, grid=grid)

    def _time_and_runs(self, source: str, count: int | None, edges: list[int], known: Parameters) -> tuple:
        axes, shape, counted, matched = self._axes, self._axes.shape, known.counted(), known.matched()
        stated = [values.flat[0] for name, values in self._others.items() if role(name) is Role.TIME_AXIS]
        shared = [axis for axis in axes.long() if (axes.labels[axis],) == self._contents.axes.get(source)]
        uncounted = axes.long(*counted) if count is None and len(counted) == 1 else []
        time = axes.time(count, edges * axes.with_time, stated, shared, uncounted)
        # sympdash's own order of axes, unless it may as well have been written in reverse.
        cells = axes.labels[0] in ("*", leaf(axes.name))
        wide = shape[-1] * (1 + axes.separate) > 2 * _MOST_COMPONENTS
        reversible = self._contents.column_major and not stated and shape[0] * (1 + axes.separate) % 2 == 0
        usual = len(shape) == 3 and time == 1 and (axes.named or (wide and (cells or 0 in matched)))
        usual = (usual and (cells or not reversible)) or (axes.named and cells)
        return time, axes.trajectories(time, counted, matched, usual)

    def _grid(self, entries: list[int], size: int) -> list[np.ndarray] | None:
        """The coordinates along each axis of a field, or else the numbers of its rows and columns."""
        axes, grid = [axis for axis in entries if self._axes.shape[axis] > _MOST_COMPONENTS], []
        lengths = [self._axes.shape[axis] for axis in axes] if axes[1:] else [size]
        if len(axes) not in (1, 2) or math.prod(lengths) != size:
            return None
        for axis, length, usual in zip(axes, lengths, "yx"[-len(axes) :], strict=True):
            wanted = leaf(self._axes.labels[axis].removeprefix("node") or usual).lower()
            found = [n for n, v in self._others.items() if leaf(n).lower() == wanted and v.size == length]
            self._used.update(found := [name for name in found[:1] if rises(self._others[name])])
            grid.append(self._others[found[0]].ravel() if found else np.arange(length))
        return grid

    def _note(self, time: int, runs: list[int], spent: list[Role]) -> None:
        contents, axes, notes = self._contents, self._axes, self._layout.notes
        left = [n for n in {**contents.arrays, **dict.fromkeys(contents.unread)} if n not in self._used]
        left = [n for n in left if role(n) not in spent and leaf(n) not in map(leaf, axes.labels)]
        if (names := [listing(names, 6) for names in self._names]) != ["q", "p"] and axes.separate:
            notes.insert(0, f"q is read from {names[0]}, and p from {names[1]}.")
        notes += [f"The states are read from {names[0]}."] * bool(left and not (axes.separate or axes.named))
        notes += [f"Time runs along axis {time} of {axes.shape}."] * (not axes.labels[time])
        notes += [f"Each {leaf(axes.labels[a])} is a trajectory." for a in runs if axes.labels[a].strip("*")]
        notes += [f"Left out: {listing(left, 30)}."] * bool(left)
