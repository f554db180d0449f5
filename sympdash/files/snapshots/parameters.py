"""Which of a file's other arrays are parameters."""

import keyword
import math
import re
from collections.abc import Mapping

import numpy as np

from sympdash.engine.dynamics.declarations import MAX_PARAMETERS, RESERVED
from sympdash.files.snapshots.axes import Axes
from sympdash.files.snapshots.contents import Contents
from sympdash.files.snapshots.layout import WrongLayout
from sympdash.files.snapshots.names import Role, leaf, role

_ENTRY_OF_A_STATE = re.compile(r"(?i)[qp]([\W_].*|[xyz]?\d*)|(state|position|momentum)s?[\W_]*\d+")


class Parameters:
    """An array is one if the user or its name says so, or if it has a value for each trajectory."""

    def __init__(self, others: Mapping[str, np.ndarray], contents: Contents, axes: Axes) -> None:
        self._contents, self._axes, self._answers = contents, axes, axes.layout.answers
        free = [n for n in others if not role(n) and not _ENTRY_OF_A_STATE.fullmatch(leaf(n))]
        free = [n for n in free if contents.labels(n)[:1] != ["time"] or len(others[n]) == 1]
        names = dict.fromkeys(name for name in others if name in free or role(name) is Role.PARAMETER)
        asked = self._answers.get("parameters", names).items()
        self._values = {n: others.get(n, contents.take(n)) if v is None else np.array(v) for n, v in asked}
        self._sure = {n for n, _ in asked if "parameters" in self._answers or role(leaf(n)) is Role.PARAMETER}
        # A vector params may have a value for each trajectory, or the several parameters of one.
        self._lists = {n for n, v in self._values.items() if "param" in leaf(n) and v.squeeze().ndim == 1}

    def counted(self) -> list[int]:
        """The axes of the states that are as long as a sure parameter."""
        lengths = [self._values[n].shape for n in self._sure if self._axes.named or n not in self._lists]
        return [axis for axis in self._axes.long() if any(self._axes.shape[axis] in s for s in lengths)]

    def matched(self) -> list[int]:
        """Those that are as long as any vector."""
        shapes = {values.squeeze().shape for values in self._values.values()}
        return [axis for axis in self._axes.long() if (self._axes.shape[axis],) in shapes]

    def along(self, runs: list[int], used: set[str]) -> dict[str, np.ndarray]:
        """Each parameter's value for each trajectory. Their names in the file are added to `used`."""
        count, found = math.prod(self._axes.shape[axis] for axis in runs), dict[str, np.ndarray]()
        candidates = {path: self._per_trajectory(path, runs) for path in self._values}
        fitting = [path for path, values in candidates.items() if values.shape == (count,)]
        if count == 1:  # A saved workspace has scalars of all kinds.
            fitting = [p for p in fitting if np.isrealobj(v := candidates[p]) and np.isfinite(v).all()]
            fitting = [p for p in fitting if leaf(p) not in RESERVED] * (len(fitting) <= MAX_PARAMETERS)
        for path, values in ((p, v) for p, v in candidates.items() if p in self._sure or p in fitting):
            name = _python_name(path)
            if count == 1 < values.size and (path in self._lists or "one_trajectory" in self._answers):
                values = values.reshape(1, -1)
            if values.ndim == 2 and values.shape.count(count) == 1:
                columns = values.T if len(values) == count else values
                found |= {f"{name}{number}": column for number, column in enumerate(columns, 1)}
            elif not np.array_equal(found.setdefault(name, values), values, equal_nan=True):
                raise WrongLayout(f"{path} is a second {name}. Choose one with the option parameters.")
            used.add(path)
        return found

    def _per_trajectory(self, path: str, runs: list[int]) -> np.ndarray:
        """Its values over the axes of trajectories, of which a sweep of two parameters has two, if they fit."""
        values, labels = self._values[path], self._contents.axes.get(path, ())
        own = {label for label, length in zip(labels, values.shape, strict=False) if label and length > 1}
        values, shape = values.squeeze(), tuple(self._axes.shape[axis] for axis in runs)
        along = [self._axes.labels[axis] for axis in runs]
        if own.intersection(self._axes.labels) - set(along):  # It runs along the nodes or the times.
            if path not in self._sure or np.ptp(values):
                return values if path in self._sure else values[None]
            values = values.ravel()[0]
        fits = [label in own for label in along] if own else [values.shape in (shape, (n,)) for n in shape]
        padded = np.where(fits, shape, 1).astype(int)
        if padded.prod() == values.size and (values.ndim or path in self._sure or labels[:1] == ("time",)):
            values = np.broadcast_to(values.reshape(padded), shape).ravel()
        return np.atleast_1d(values)


def _python_name(path: str) -> str:
    """Parameters are passed as keywords, so "wave speed" becomes wave_speed and "lambda" becomes lambda_."""
    name = "mu" if path.casefold() in ("mu", "μ") else re.sub(r"\W+", "_", leaf(path))
    name = f"_{name}" if not name[:1].isidentifier() else name
    return f"{name}_" if keyword.iskeyword(name) or name in RESERVED else name
