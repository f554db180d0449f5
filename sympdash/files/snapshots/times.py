"""Which of a file's arrays holds the times."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sympdash.engine.arrays import finite_array
from sympdash.engine.errors import InputError
from sympdash.files.snapshots.layout import FIRST, MOST_CHOICES, Choice, Layout
from sympdash.files.snapshots.names import Role, leaf, role


def choose_times(arrays: Mapping[str, np.ndarray], shape: tuple[int, ...], edge: bool, layout: Layout) -> Any:
    """A name, the values or FIRST, and else the step. `edge`: the first column or row of the states rises."""
    fitting = [name for name, array in arrays.items() if set(array.shape) & set(shape) - {1}]
    ends = (("T", 1), ("tspan", 2))
    named = [n for n, array in arrays.items() if role(n) is Role.TIMES and (leaf(n), array.size) not in ends]
    for fits in (fitting.__contains__, lambda name: leaf(name) == "times", lambda name: leaf(name) != "T"):
        named = list(filter(fits, named)) or named
    named = named[:1] + [name for name in named[1:] if not np.array_equal(arrays[name], arrays[named[0]])]
    steps = {n: a for n, a in arrays.items() if role(n) is Role.STEP and not named and not np.ptp(a)}
    choices = [Choice(name, {"times": name}) for name in named[:MOST_CHOICES]]
    distinct = {float(finite_array(step, name).flat[0]): name for name, step in steps.items()}
    choices += [Choice(name, {"dt": step}) for step, name in distinct.items()][:MOST_CHOICES]
    if not choices:
        rising = [name for name in fitting if role(name) in (None, Role.DERIVED) and rises(arrays[name], 0.1)]
        choices = [Choice(f"the values of {name}", {"times": name}) for name in rising[:MOST_CHOICES]]
        choices += [Choice("the first column or row", {"times": FIRST})] * edge
        choices += [Choice("evenly spaced, with this step", {"dt": None})]
    answer = layout.decide("What are the times?", choices, "times", "dt")
    source, step = answer.get("times"), answer.get("dt")
    if step or isinstance(source, str):
        place = "the first column or row" if source == FIRST else source
        layout.notes.append(f"The time step is {step:g}." if step else f"The times are read from {place}.")
    return source, step


def rises(values: np.ndarray, falls: float = 0) -> bool:
    """Whether they could be times. With `falls`, they may stand still, and fall in that share of the steps."""
    if values.dtype.kind == "c" or values.size < 2 or not np.isfinite(values).all():
        return False
    steps = np.diff(values.squeeze().astype(float), axis=0)
    return bool((steps > 0).all() or ((steps > 0).any() and (steps < 0).mean() < falls))


def shared_times(times: np.ndarray, name: str) -> np.ndarray:
    """The times, which a file may repeat along other axes."""
    times = np.atleast_1d(finite_array(times, name).squeeze())
    for axis in reversed(range(times.ndim)):
        rows = np.moveaxis(times, axis, -1).reshape(-1, times.shape[axis])
        if np.ptp(rows, axis=0).max() <= 1e-9 * np.ptp(rows):
            return rows[0]
    raise InputError(f"{name} gives the trajectories different times. Interpolate them to common times.")
