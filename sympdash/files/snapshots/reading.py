"""Reading a snapshot file, to snapshots or to the questions that it leaves open."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path, PurePath
from typing import IO, Any

from sympdash.engine.dynamics.model import MAX_NUMBERS
from sympdash.engine.errors import InputError
from sympdash.engine.options import Option
from sympdash.files.snapshots.arrangement import Arrangement
from sympdash.files.snapshots.cells import read_table
from sympdash.files.snapshots.columns import Columns, table_of_vectors
from sympdash.files.snapshots.contents import Budget, Contents
from sympdash.files.snapshots.layout import AmbiguousLayout, Interview, Question, check_layout
from sympdash.files.snapshots.origin import FileSnapshots

MAX_BYTES = 8 * MAX_NUMBERS
_TEXT = (".csv", ".tsv", ".txt", ".dat")
# By name, so that h5py and scipy.io are imported only for a file that needs them.
_BINARY = {
    ".npz": ("numpy_files", "read_npz"),
    ".npy": ("numpy_files", "read_npy"),
    ".h5": ("hdf5", "read_hdf5"),
    ".hdf5": ("hdf5", "read_hdf5"),
    ".mat": ("matlab", "read_mat"),
}
SUFFIXES = (*_BINARY, *_TEXT)
_CHANGE_THE_NUMBERS = ("decimal", "header", "states")


@dataclass(frozen=True)
class Reading:
    """While a question is open, `snapshots` follows its first choice and is only a preview."""

    questions: tuple[Question, ...]
    snapshots: FileSnapshots | None
    problem: str | None = None

    @property
    def open_questions(self) -> tuple[Question, ...]:
        return tuple(question for question in self.questions if question.open)

    @property
    def refused(self) -> bool:
        """There is a problem, and it does not come from a choice that nobody has made yet."""
        excused = any(question.topic in _CHANGE_THE_NUMBERS for question in self.open_questions)
        return self.problem is not None and not excused


def read_snapshots(
    path: str | os.PathLike[str], *, max_bytes: int = MAX_BYTES, **layout: Any
) -> FileSnapshots:
    """Snapshots from an npz, npy, HDF5, MATLAB or CSV file.

    Names and shapes settle the layout where they can. Otherwise the error lists the choices, as options:

    Args:
        states, q, p: the name of the array of states, or those of q and p.
        order: "stacked" or "interleaved".
        times: the name of the times, the times themselves, or "first" for a table's first column or row.
        dt: the step of evenly spaced times.
        time_axis, trajectory_axis, one_trajectory: which axis is which.
        parameters: the names to read, as ["mu"], or the values, as {"mu": [0.4, 0.5]}.
        decimal, header: a CSV file's decimal mark, and whether its first row only numbers the columns.
        max_bytes: the largest size of the file, and of its numbers as float64.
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


def interpret(file: IO[bytes], name: str, layout: Mapping[str, Any], max_bytes: int = MAX_BYTES) -> Reading:
    """Read an open file as far as `layout` allows. Its name gives its format."""
    interview = Interview(check_layout(layout))
    try:
        data = Arrangement(_contents(file, name, Budget(max_bytes), interview), interview).snapshots()
    except InputError as error:
        return Reading(tuple(interview.questions), None, f"{name}: {error}")
    data.file, data.layout, data.notes = name, interview.layout, tuple(interview.notes)
    return Reading(tuple(interview.questions), data)


def _contents(file: IO[bytes], name: str, budget: Budget, interview: Interview) -> Contents:
    suffix = PurePath(name).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"Snapshots are read from {', '.join(SUFFIXES)} files. Save it as one of those.")
    if not (size := file.seek(0, io.SEEK_END)):
        raise InputError("It is empty. Save or copy it again.")
    budget.check(size)
    file.seek(0)
    if suffix in _TEXT:
        return Columns(read_table(file.read(), budget, interview), interview).contents()
    module, function = _BINARY[suffix]
    read: Callable[[IO[bytes], Budget], Contents] = getattr(
        import_module(f"{__package__}.{module}"), function
    )
    try:
        contents = read(file, budget)
    except InputError:
        raise
    except Exception as error:  # Each library has a dozen kinds of error for a broken file.
        cause = str(error)[:200] or type(error).__name__
        raise InputError(
            f"It is damaged, or not a {suffix} file ({cause}). Save or copy it again."
        ) from error
    if table := table_of_vectors(contents):
        return Columns(table, interview).contents()
    contents.stack_numbered()
    return contents
