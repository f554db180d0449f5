"""Lines of cells to numbers. csv and pandas split them, and pandas and NumPy parse them."""

import csv
import io
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from sympdash.engine.errors import InputError
from sympdash.files.snapshots.layout import Choice, Layout

# Of plain numbers, NumPy reads fewer before pandas is imported, and more in half its memory.
_PANDAS_CELLS = range(10**5, 2**23)
_WIDEST = 100_000  # pandas spends about a kilobyte on each column.
# pandas would drop a thousands mark wherever it stands, and read 1,5 as 15.
_MARKS = {".．": ",'’ \xa0\u202f\u2009", ",，": ".'’ \xa0\u202f\u2009"}
_DIGITS = r"(?=[{0}]?\d)(?:[1-9]\d?\d?(?:[{1}]\d\d\d)+|\d*)(?:[{0}]\d*)?(?:[ed][-+−]?\d+)?"
_NUMBER = {m[0]: re.compile(f"(?i:[-+−－]?(?:{_DIGITS.format(m, g)}|nan|inf))") for m, g in _MARKS.items()}
_PLAIN = {m[0]: str.maketrans(f"{m}−－Dd", "..--ee", grouping) for m, grouping in _MARKS.items()}


def split_cells(line: str, separator: str) -> list[str]:
    """Without the empty cells at the end."""
    line = " ".join(line.split()) if separator == " " else line.rstrip(f"{separator} ")
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def number(cell: str, marks: str = ".,") -> float | None:
    return next((float(cell.translate(_PLAIN[m])) for m in marks if _NUMBER[m].fullmatch(cell)), None)


def decimal_mark(lines: Mapping[int, str], separator: str, layout: Layout) -> str:
    """The mark that the first telling cell shows. 1,234 tells nothing: it is a number either way."""
    text, choices = "", [Choice("", {"decimal": "."})]
    telling = re.compile('[."]' if separator == "," else "[.,]")
    for place, line in lines.items():
        for cell in split_cells(line, separator) if telling.search(line) else ():
            if ((point := number(cell, ".")) is None) != ((comma := number(cell, ",")) is None):
                return layout.answers.get("decimal", "," if point is None else ".")
            # Only where semicolons separate the cells is a point likely to group thousands.
            if point and not text and ("," in cell or ("." in cell and separator == ";")):
                text = f"What is {cell} on line {place}?"
                choices = [Choice(f"it is {v:.12g}", {"decimal": m}) for v, m in ((point, "."), (comma, ","))]
    return layout.decide(text, choices, "decimal")["decimal"]


def read_cells(lines: Mapping[int, str], width: int, separator: str, decimal: str) -> tuple[np.ndarray, dict]:
    """The numbers, with NaN for any other cell, and a code for each text of a column that has no number."""
    wide, delimiter = width > len(lines), separator.strip(" ") or None
    # A transposed table's rows begin with names.
    firsts = ["".join(split_cells(line[:300], separator)[:1]) for line in lines.values() if wide]
    codes = {0: np.unique(firsts, return_inverse=True)[1]} if {*map(number, firsts)} == {None} else {}
    if wide or width * len(lines) not in _PANDAS_CELLS:
        plain = (s if decimal == "." else s.replace(".", "?").replace(",", ".") for s in lines.values())
        with suppress(ValueError):
            skipped: Any = dict.fromkeys(codes, lambda _: np.nan)
            values = np.loadtxt(plain, delimiter=delimiter, comments=None, converters=skipped)
            if values.shape == (len(lines), width):
                return values, codes
    import pandas as pd

    counts = [len(line.split()) if separator == " " else line.count(separator) + 1 for line in lines.values()]
    for (place, line), count in zip(lines.items(), counts, strict=True):
        if count > width and any((cells := split_cells(line, separator))[width:]):
            raise InputError(f"The table is ragged: line {place} has {len(cells)} cells, not {width}.")
    if (widest := max(width, *counts)) > _WIDEST or (widest - 4 * width) * len(lines) > 2**24:
        raise InputError(f"It has a row of {widest:,} cells. Such a table must hold plain numbers only.")
    text, sep = io.BytesIO("\n".join(lines.values()).encode()), separator.replace(" ", r"\s+")
    as_it_is = {"na_filter": False, "skipinitialspace": True, "skip_blank_lines": False, "low_memory": False}
    frame = pd.read_csv(text, sep=sep, decimal=decimal, names=range(widest), **as_it_is).iloc[:, :width]
    for column in [k for k, kind in enumerate(frame.dtypes) if kind.kind not in "fiu"]:
        cells = frame[column].astype(str).str.strip()
        if not (valid := cells.str.fullmatch(_NUMBER[decimal].pattern)).any():
            codes[column] = cells.factorize()[0]
        frame[column] = cells[valid].str.translate(_PLAIN[decimal]).astype(float)
    return frame.to_numpy(float).reshape(len(lines), width), codes


def flaw(line: int, cell: str, name: str, decimal: str) -> str:
    name = f"column {name}" if name.isdigit() else name
    if not cell:
        return f"Line {line} has no value for {name}: the table is ragged. Fill it in, or delete the line."
    if number(cell, decimal) is not None:
        return f"{name} holds NaN or infinity on line {line}. Give finite numbers."
    if number(cell) is not None:
        return f"Line {line} has {cell} for {name}, but the decimal mark is '{decimal}'. Use one mark."
    return f"Line {line} has {cell[:60]!r} for {name}, which is text or complex. Give a plain real number."
