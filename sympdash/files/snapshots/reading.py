"""Reading a snapshot file, to snapshots or to the questions that it leaves open."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from sympdash.engine.dynamics.model import MAX_NUMBERS
from sympdash.engine.errors import InputError, cause
from sympdash.engine.help import taking
from sympdash.engine.options import Option
from sympdash.files.snapshots.arrangement import Arrangement
from sympdash.files.snapshots.contents import Budget, Contents
from sympdash.files.snapshots.file_snapshots import FileSnapshots
from sympdash.files.snapshots.layout import (
    LAYOUT,
    AmbiguousLayout,
    Layout,
    Question,
    WrongLayout,
    check_layout,
)
from sympdash.files.snapshots.table import numbered_columns, oriented
from sympdash.files.snapshots.text import read_text

MAX_BYTES = 8 * MAX_NUMBERS
_TEXT = (".csv", ".tsv", ".txt", ".dat")
# By name, so that h5py and scipy.io are imported only for a file that needs them.
_BINARY = {
    ".npz": ("numpy_files", "read_npz"),
    ".npy": ("numpy_files", "read_npy"),
    ".mat": ("matlab", "read_mat"),
    **dict.fromkeys((".h5", ".hdf5", ".jld2", ".h5md", ".nc", ".nc4"), ("hdf5", "read_hdf5")),
}
SUFFIXES = (*_BINARY, *_TEXT)
_PARAMETERS = 'The names to read, as ["mu"], or the values, as {"mu": [0.4, 0.5]}.'
_CHANGE_THE_NUMBERS = ("decimal", "header", "states")


@dataclass(frozen=True)
class Reading:
    """While a question is open, `snapshots` follows its first choice and is only a preview."""

    questions: tuple[Question, ...]
    snapshots: FileSnapshots | None
    problem: str | None = None
    curable: bool = False  # By another answer.

    @property
    def open_questions(self) -> tuple[Question, ...]:
        return tuple(question for question in self.questions if question.open)

    @property
    def refused(self) -> bool:
        """There is a problem, and it does not come from a choice that nobody has made yet."""
        excused = any(self.curable or q.topic in _CHANGE_THE_NUMBERS for q in self.open_questions)
        return self.problem is not None and not excused


@taking([*LAYOUT, Option("parameters", None, _PARAMETERS, dict)])
def read_snapshots(
    path: str | os.PathLike[str], *, max_bytes: int = MAX_BYTES, **layout: Any
) -> FileSnapshots:
    """Read snapshots from an npz, npy, HDF5, NetCDF-4, MATLAB or CSV file.

    Names and shapes settle the layout where they can. `times` may also be the times themselves.

    Args:
        path: the file.
        max_bytes: the largest size of the file, and of its numbers as float64.

    Returns:
        `Snapshots`, whose `notes` say what was taken for what, and what was left out.

    Raises:
        AmbiguousLayout: a second reading is possible. The message lists the choices, as options.

    Example:
        >>> sd.save_trajectories("wave.csv", sd.LinearWave(nodes=8).solve(mu=0.5))
        >>> sd.read_snapshots("wave.csv").summary()
        'One trajectory of 200 states with 20 entries; t from 0 to 1, mu = 0.5.'
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"read_snapshots takes the path of a file, not {type(path).__name__}.")
    name, limit = os.fspath(path), Option("max_bytes", 1, "", int, bounds=(1, MAX_BYTES)).check(max_bytes)
    try:
        with Path(name).open("rb") as file:
            reading = interpret(file, name, layout, limit)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error
    if reading.open_questions and not reading.refused:
        raise AmbiguousLayout(name, reading.open_questions)
    if reading.snapshots is None:
        raise InputError(reading.problem)
    return reading.snapshots


def interpret(file: IO[bytes], name: str, answers: Mapping[str, Any], max_bytes: int = MAX_BYTES) -> Reading:
    """Read an open file as far as the answers allow. Its name gives its format."""
    layout = Layout(check_layout(answers))
    try:
        contents = _contents(file, Path(name).suffix.lower(), Budget(max_bytes), layout)
        data = Arrangement(contents, layout).snapshots()
    except InputError as error:
        return Reading(tuple(layout.questions), None, f"{name}: {error}", isinstance(error, WrongLayout))
    data.file, data.layout, data.notes = name, layout.answers, tuple(layout.notes)
    return Reading(tuple(layout.questions), data)


def _contents(file: IO[bytes], suffix: str, budget: Budget, layout: Layout) -> Contents:
    if suffix not in SUFFIXES:
        raise InputError(f"Snapshots are read from {', '.join(SUFFIXES)} files. Save it as one of those.")
    if not (size := file.seek(0, os.SEEK_END)):
        raise InputError("It is empty. Save or copy it again.")
    budget.check(size, "It")
    file.seek(0)
    try:
        if suffix in _TEXT:
            return oriented(read_text(file.read(), budget, layout), layout)
        module, function = _BINARY[suffix]
        contents = getattr(import_module(f"{__package__}.{module}"), function)(file, budget)
    except InputError:
        raise
    except Exception as error:  # Each library has a dozen kinds of error for a broken file.
        cure = "Save it as CSV UTF-8" if suffix in _TEXT else "Save or copy it again"
        raise InputError(f"It cannot be read as {suffix} ({cause(error)[:200]}). {cure}.") from error
    contents.stack_numbered()
    if layout.answers.get("q", "")[:1].isdigit() and len(contents.arrays) == 1:
        return numbered_columns(*contents.arrays.values())
    return contents
