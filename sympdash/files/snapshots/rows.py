"""Rows that repeat their times, as in a table with several runs or nodes, given an axis for each label."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from sympdash.engine.arrays import finite_array
from sympdash.engine.errors import InputError
from sympdash.files.snapshots.contents import Contents
from sympdash.files.snapshots.layout import Layout
from sympdash.files.snapshots.names import PARAMETER_GROUP, Role, counts, half, leaf, role
from sympdash.files.snapshots.states import pairs

Arrays = dict[str, np.ndarray]
Level = tuple[str, np.ndarray, bool]
"""The name of an axis, each row's place along it, and whether it must divide the rows evenly by itself."""


def arrange_rows(contents: Contents, layout: Layout) -> Arrays:
    """Give each column the axes (time, label, ...). Those that never change are returned, without repeats."""
    arrays = {name: array.squeeze() for name, array in contents.arrays.items()}
    vectors = {name: array for name, array in arrays.items() if array.ndim == 1}
    named = sorted((name for name in vectors if role(name) is Role.TIMES), key=lambda name: leaf(name) == "T")
    time = next((name for name in (layout.answers.get("times"), *named) if str(name) in vectors), None)
    columns = {name: array for name, array in arrays.items() if contents.axes.get(name, ())[:1] == ("time",)}
    if time and (max(a.ndim for a in arrays.values()) == 1 or (np.diff(vectors[time]) < 0).any()):
        columns |= {name: array for name, array in arrays.items() if array.shape[:1] == vectors[time].shape}
    elif not contents.is_table:
        return {}
    times = finite_array(contents.take(time), time).ravel() if time else None
    rows, labels = _rows({n: v for n, v in columns.items() if v.ndim == 1}, times, contents, layout)
    constant = {}
    for name, column in columns.items():
        array = contents.arrays[name] = column[rows] if labels else np.atleast_1d(column)
        contents.axes[name] = ("time", *labels, "node")[: array.ndim]
        if column.ndim == 1 and array.item(0) == array[-1:].item(0) and _is_constant(array, 0):
            kept = (slice(1 if _is_constant(array, axis) else None) for axis in range(array.ndim))
            constant[name] = array[tuple(kept)]
    return constant


def _is_constant(array: np.ndarray, axis: int) -> bool:
    """A gap is no change. It is reported if the column is used."""
    return bool((np.fmax.reduce(array, axis) == np.fmin.reduce(array, axis)).all())


def _rows(columns: Arrays, times: np.ndarray | None, contents: Contents, layout: Layout) -> tuple:
    """The row for each time and label, and the name of each axis after the first."""
    changes = (v[0] != v[-1] for n, v in columns.items() if role(n) in (Role.TRAJECTORY, Role.PARAMETER))
    if not columns or (times is not None and (np.diff(times) > 0).all() and not any(changes)):
        return None, []
    levels = list(_levels(columns, times, contents, layout))
    groups = np.zeros(len(next(iter(columns.values()))), int)
    if times is not None:
        restart, repeat = _standstills(times, series := _codes([groups, *(key for _, key, _ in levels)]))
        _, starts, sizes = np.unique(_codes([series, restart, repeat]), return_index=True, return_counts=True)
        stalled = restart + repeat > 0
        if stalled.any() and (sizes.min() == 1 or (np.ptp(sizes) and np.ptp(times[starts]))):
            raise InputError(
                f"The time does not increase {_place(contents, stalled)}, and it must increase. Sort the rows "
                "and delete repeated ones, or tell the trajectories apart in a column named trajectory."
            )
        levels += [(f"{PARAMETER_GROUP}/restart", restart, False), ("repeat", repeat, False)]
    labels, shape = list[str](), list[int]()
    for label, key, must_divide in [*levels, ("", groups, True)]:
        sizes = np.bincount(groups := _codes([groups, key]))
        if (odd := int((sizes != sizes[0]).argmax())) and must_divide:
            raise InputError(
                f"The data is ragged: the first {leaf(label) or 'trajectory'} has {sizes[0]} rows, and the one "
                f"that starts {_place(contents, groups == odd)} has {sizes[odd]}. Give all the same times."
            )
        if not odd and (length := len(sizes) // int(np.prod(shape))) > 1:
            labels, shape = [*labels, label], [*shape, length]
    order = np.lexsort([np.arange(len(groups)), *(key for _, key, _ in reversed(levels))])
    return np.moveaxis(order.reshape(*shape, -1), -1, 0), labels


def _levels(columns: Arrays, times: np.ndarray | None, contents: Contents, layout: Layout) -> Iterator[Level]:
    """The columns that label rows, from the coarsest. One of trajectories is named as a parameter is."""
    found = [*pairs(shapes := dict.fromkeys(columns, ())).items(), *pairs(shapes, "v").items()]
    paired = {name for _, halves in found for name in chain(*halves)}
    free = {n: v for n, v in columns.items() if n not in paired and half(n)[0] not in ("q", "p")}
    runs = [n for n, v in free.items() if role(n) is Role.TRAJECTORY and _codes([v])[-1] + 1 < len(v)]
    declared = layout.answers.get("parameters", [name for name in free if role(name) is Role.PARAMETER])
    settings = [name for name in declared if name in columns]
    others = [name for name in free if name not in runs + settings and _is_label(name, free[name], times)]
    places = [name for name in others if role(name) is Role.COORDINATE]
    nodes = [name for name in others if counts(name) is Role.NODE and name not in places]
    named = _codes(columns[name] for name in runs + nodes + settings + places)
    repeats = times is None or _standstills(times, np.broadcast_to(named, times.shape)).any()
    others = [name for name in others if repeats and name not in nodes + places]
    # A row with q1 and q2 is a whole state. One with x and y may be one body of several.
    several = {kind for (kind, *_), (q, _) in found if q[1:]}
    for names in filter(None, [runs, nodes, settings, *([name] for name in places + others)]):
        name, own = names[0], _codes(contents.take(n).ravel() if n in settings else columns[n] for n in names)
        values, is_text = np.unique(columns[name]), name in contents.flaws
        numbered = not is_text and values[0] in (0, 1) and (np.diff(values) == 1).all()
        in_turn = (np.diff(own) >= 0).all() and not (numbered or is_text or several)
        if name in runs + settings or (name not in nodes + places and (in_turn or "numbered" in several)):
            yield f"{PARAMETER_GROUP}/{leaf(name)}", own, name in runs
        else:
            ordered = (numbered or name in nodes + places) and not (is_text or names[1:])
            yield name, columns[name] if ordered else own, name in nodes + places[-1:]


def _place(contents: Contents, rows: np.ndarray) -> str:
    row = int(rows.argmax())
    return f"on line {contents.lines[row]}" if contents.lines else f"at entry {row + 1}"


def _is_label(name: str, values: np.ndarray, times: np.ndarray | None) -> bool:
    """A label has all its values at the first time already, and as a rule each in as many rows."""
    seen = values if times is None else values[times == times.min()]
    if values[-1] not in seen or not np.ptp(seen) or not np.isin(values, seen).all():
        return False
    sizes, named = np.bincount(_codes([values])), counts(name) is Role.NODE
    if times is None:
        return sizes.min() == sizes.max() > 1 and name != "i" and (named or name == "id")
    return named or sizes.min() == sizes.max()


def _standstills(times: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Among the rows of a group: how often the time has started again, and for how long it has stood."""
    order, found = np.argsort(groups, kind="stable"), np.zeros((2, len(groups)), int)
    new = np.diff(groups[order], prepend=-1) != 0
    steps = np.diff(times[order], prepend=0)
    for k, (events, resets) in enumerate([(steps < 0, new), (steps == 0, new | (steps != 0))]):
        found[k, order] = (total := np.cumsum(events)) - np.maximum.accumulate(np.where(resets, total, 0))
    return found


def _codes(columns: Iterable[np.ndarray]) -> np.ndarray:
    """Equal rows get equal numbers, from 0 in order of first appearance."""
    from pandas import factorize

    codes = np.zeros(1, int)
    for column in columns:
        codes = factorize(codes * len(column) + factorize(column, use_na_sentinel=False)[0])[0]
    return codes
