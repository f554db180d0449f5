"""A table of numbers, and what is wrong with which of its cells."""

from __future__ import annotations

import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from sympdash.engine.errors import InputError
from sympdash.files.snapshots.numerals import is_number, number

Row = tuple[int, list[str]]
"""A line's number and its cells, without the empty ones at its end."""

_COMPLEX = re.compile(r"[-+(\d.eE ]{0,80}\d *[ij]\)?")


@dataclass
class Table:
    """A column of `values` for each variable, even where the file has a row for each."""

    names: list[str]
    """Empty text where a column has no name."""
    values: np.ndarray
    lines: Sequence[int] | None = None
    """The line of each row of `values`, unless the file is the other way round."""
    flaws: dict[int, str] = field(default_factory=dict)
    """The first cell of a column that is no finite number. `values` has a code for each such text."""
    wordy: set[int] = field(default_factory=set)
    """The columns with no number at all."""

    def place(self, row: int) -> str:
        return f"at entry {row + 1}" if self.lines is None else f"on line {self.lines[row]}"


class TableBuilder:
    """Rows of cells to a table, noting what is wrong with which cell."""

    def __init__(self, decimal: str, width: int) -> None:
        self._decimal, self._width = decimal, width
        self._values, self._lines = array("d"), array("q")
        self._flaws: dict[int, str] = {}
        self._texts: dict[str, int] = {}
        self._misses: Counter[int] = Counter()

    def plain(self, lines: list[str], first: int, separator: str, names: list[str]) -> Table | None:
        """Lines that hold nothing but numbers, as most do, at twice the speed. None for any others."""
        if separator == self._decimal:
            return None
        text = lines if self._decimal == "." else map(_with_points, lines)
        try:
            values = np.loadtxt(text, delimiter=separator.strip(" ") or None, comments=None, ndmin=2)
        except ValueError:
            return None
        if values.shape != (len(lines), self._width):
            return None
        return self._table(names, values, range(first, first + len(lines)))

    def columns(self, rows: Iterator[Row], names: list[str]) -> Table:
        for line, cells in rows:
            self._add(line, cells, names, None)
        return self._table(names, self._matrix(), self._lines)

    def labelled_rows(self, rows: Iterator[Row]) -> Table:
        names: list[str] = []
        self._width -= 1
        for line, (label, *cells) in rows:
            names.append(label.strip())
            self._add(line, cells, names, len(names) - 1)
        return self._table(names, self._matrix().T, None)

    def _matrix(self) -> np.ndarray:
        return np.frombuffer(self._values).reshape(len(self._lines), self._width)

    def _table(self, names: list[str], values: np.ndarray, lines: Sequence[int] | None) -> Table:
        wordy = {column for column, count in self._misses.items() if count == len(values)}
        table = Table(names, values, lines, self._flaws, wordy)
        _flag_infinite(table)
        return table

    def _add(self, line: int, cells: list[str], names: list[str], variable: int | None) -> None:
        if len(cells) > self._width:
            raise InputError(
                f"The table is ragged: line {line} has {len(cells)} cells, and those above have {self._width}."
            )
        self._lines.append(line)
        if len(cells) == self._width:
            try:
                self._values.fromlist(
                    list(map(float, cells if self._decimal == "." else map(_with_points, cells)))
                )
                return
            except ValueError:
                pass  # Go through the row cell by cell.
        for position, cell in enumerate(cells + [""] * (self._width - len(cells))):
            if (value := number(cell, self._decimal)) is None:
                column = position if variable is None else variable
                self._misses[column] += 1
                if column not in self._flaws:
                    self._flaws[column] = self._flaw(
                        line, cell.strip(), names[column] or f"column {position + 1}"
                    )
                value = -0.5 - self._texts.setdefault(cell.strip(), len(self._texts))
            self._values.append(value)

    def _flaw(self, line: int, cell: str, name: str) -> str:
        if not cell:
            return (
                f"Line {line} has no value for {name}: the table is ragged. Fill it in, or delete the line."
            )
        if is_number(cell):
            return (
                f"Line {line} has {cell} for {name}, but the decimal mark is '{self._decimal}'. Use one mark."
            )
        if _COMPLEX.fullmatch(cell):
            return f"Line {line} has {cell[:60]} for {name}, which is complex. Give real numbers."
        return f"Line {line} has {cell[:40]!r} for {name}, which is not a plain number. Correct or delete it."


def _flag_infinite(table: Table) -> None:
    bad = ~np.isfinite(table.values)
    for column in np.flatnonzero(bad.any(axis=0)).tolist():
        name, place = (
            table.names[column] or f"Column {column + 1}",
            table.place(int(bad[:, column].argmax())),
        )
        table.flaws.setdefault(column, f"{name} holds NaN or infinity {place}. Give finite numbers.")


def _with_points(text: str) -> str:
    """Decimal commas made points. A point, which groups thousands here, is made one that `float` refuses."""
    return text.replace(".", "?").replace(",", ".")
