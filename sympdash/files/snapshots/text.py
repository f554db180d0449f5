"""CSV text to columns of numbers: finding the separator, the header and the lines of data."""

import csv
import re
from itertools import chain, islice, pairwise

import numpy as np

from sympdash.engine.errors import InputError
from sympdash.files.snapshots.cells import decimal_mark, flaw, number, read_cells, split_cells
from sympdash.files.snapshots.contents import Budget, Contents
from sympdash.files.snapshots.layout import Choice, Layout
from sympdash.files.snapshots.names import Role, family, half, listing, role

_MOST_TITLE_ROWS, _SAMPLE_CHARACTERS, _SAMPLE_CELLS = 200, 300, 32
_BLANK, _MISSING = ' \t;|,"', {"na", "n/a", "#n/a", "null", "none"}
_COMMENT = re.compile(r"(?!#[A-Z/0]+[!?]|#N/A|#{4,}$)[#%]")  # But not a spreadsheet's #DIV/0!
_SUMMARY = re.compile(r"(?i)(totals?|sum|mean|average|min|max):?")
# Where spaces separate the cells, a name goes on through its unit and its "@ t=0.1, mu=2".
_SPACED_NAME = re.compile(r'"[^"]*"|\S(?:[(\[][^)\]]{0,40}[)\]]|\S| (?=[(\[@])|(?<=[@,;]) )*')
_HEADER = (Choice("it is a header", {"header": True}), Choice("it is data", {"header": False}))


def read_text(data: bytes, budget: Budget, layout: Layout) -> Contents:
    """A vector for each column, or for each row if the rows begin with names. One with no name has its number."""
    lines = data.decode("utf-8-sig").replace("\0", "\ufffd").splitlines()
    # The separator turns most of the last lines into numbers. The first lines may be a title.
    ends = [s[:_SAMPLE_CHARACTERS] for s in islice((s for s in reversed(lines) if s.strip(_BLANK)), 10)]
    separator = max("\t;|, ", key=lambda mark: sum(_numeric(split_cells(line, mark)) for line in ends))
    for start, line in enumerate(lines if b'"' in data else ()):
        if line.count('"') % 2 and not _COMMENT.match(line):  # A quoted cell may go on over several lines.
            next(reader := csv.reader((lines[k] for k in range(start, len(lines))), delimiter=separator))
            end = start + reader.line_num
            lines[start:end] = [" ".join(lines[start:end]), *[""] * (end - start - 1)]
    header, start, across = _header(lines, separator, layout)
    width, title = len(split_cells(lines[start], separator)), lines[header] if header >= 0 else None
    names = [""] * width if title is None else _names(title, separator, width)
    body = {k: s for k, s in enumerate(lines[start:], start + 1) if _is_data(s, separator, title, len(names))}
    others = enumerate(lines if len(body) < len(lines) - start else lines[:start], 1)
    if left := [k for k, line in others if k not in body and line != title and line.strip(_BLANK)]:
        layout.notes.append(f"Lines that are left out: {listing(left)}.")
    budget.spend((len(body), len(names)))
    decimal = decimal_mark(body, separator, layout)
    values, codes = read_cells(body, len(names), separator, decimal)
    places = list(body)
    if across:
        names = [split_cells(line[:_SAMPLE_CHARACTERS], separator)[0] for line in body.values()]
        values, codes = values[:, 1:].T, {}
    if names[0] in ("", "Unnamed: 0") and any(names) and "index" not in names:
        names[0] = "index"  # pandas gives it no name.
    names = [str(k) if not n or (k in codes and n in names[:k]) else n for k, n in enumerate(names)]
    contents = Contents(dict(zip(names, values.T, strict=True)), dict.fromkeys(names, ("time",)))
    if len(contents.arrays) < len(names):
        twice = next(name for name, last in zip(names, [*contents.arrays, ""], strict=False) if name != last)
        raise InputError(f"There are two columns for {twice}. Delete or rename one.")
    contents.is_table, contents.lines, bad = True, () if across else places, ~np.isfinite(values)
    for column in np.flatnonzero(bad.any(axis=0)).tolist():
        row, name = int(bad[:, column].argmax()), names[column]
        place, position = (places[column], row + 1) if across else (places[row], column)
        cells = split_cells(body[place], separator) if len(contents.flaws) < 99 else []
        contents.flaws[name] = flaw(place, "".join(cells[position : position + 1]), name, decimal)
        if column in codes:
            contents.add([(name, codes[column]), (name, None)])
    return contents


def _numeric(cells: list[str]) -> float:
    """The share of numbers among the first cells that are filled. A single cell makes no row."""
    filled = [cell for cell in cells[:_SAMPLE_CELLS] if cell]
    return sum(number(cell) is not None for cell in filled) / max(len(filled), 1) * (len(cells) > 1)


def _known(name: str) -> bool:
    return bool(role(name) or half(name)[0] in ("q", "p") or role(family(name)[0][:-1]) is Role.STATES)


def _names(line: str, separator: str, width: int) -> list[str]:
    if separator != " ":
        line = re.sub(r"(?<=\d), (?=\w+=)", " ", line)  # As in "u @ t=0, mu=2".
        return [name.lstrip("#% ") for name in split_cells(line.lstrip("#% "), separator)]
    line = line.strip().lstrip("#% ")
    spaced = [name.strip('"') for name in _SPACED_NAME.findall(line)]
    others = (re.split(gap, line) for gap in (r"\s\s+", r",\s*", r"\s+"))
    return min([spaced, *others], key=lambda names: len(names) != width)


def _header(lines: list[str], separator: str, layout: Layout) -> tuple[int, int, bool]:
    """The index of the header's line or -1, that of the first line of data, and whether rows begin with names."""
    above: dict[int, list[str]] = {}
    rows = ((k, cells) for k, line in enumerate(lines) if any(cells := split_cells(line, separator)))
    for (start, cells), (_, below) in pairwise(chain(islice(rows, _MOST_TITLE_ROWS), [(0, [""])])):
        is_title = len(below) != len(cells) and sum(map(_known, below[:_SAMPLE_CELLS])) > 1
        if _numeric(cells) > 0.5 and not _COMMENT.match(cells[0]) and not is_title:
            break
        above[start] = cells
    else:
        raise InputError("It has no row of two or more numbers. Give a row for each time, or for each entry.")
    if (corner := number(cells[0]) is None and number(below[0]) is not None) and _known(cells[0]):
        return start, start + 1, False  # As in "t,0,1,2".
    beginnings = [split_cells(line[:_SAMPLE_CHARACTERS], separator) for line in lines[start : start + 4]]
    if any(_numeric(row) and _known(row[0]) and role(row[0]) is not Role.TRAJECTORY for row in beginnings):
        return -1, start, True
    fitting = []
    for k, names in ((k, _names(lines[k], separator, len(cells))) for k in above):
        known = sum(map(_known, names[:_SAMPLE_CELLS]))
        if len(names) == len(cells) or (known > 1 and not _numeric(names)):
            fitting.append((known, len(names) == len(cells), -_numeric(names), -k))
    if fitting:  # A row of units may follow the header. A row with a number or a gap is data, however broken.
        header = -max(fitting)[-1]
        return header, next((k for k, row in above.items() if k > header and _has_data(row)), start), False
    # pandas writes 0, 1, 2, ... above a plain matrix, after an empty cell if it adds an index column.
    first = int(cells[0] == "1" and "." in "".join(below))
    doubt = corner or "header" in layout.answers or cells == [str(k + first) for k in range(len(cells))]
    text = f"Does line {start + 1} only label the columns?"
    labels = doubt and any(below) and layout.decide(text, _HEADER, "header")["header"]
    return (start, start + 1, False) if labels else (-1, start, False)


def _has_data(cells: list[str]) -> bool:
    return not _COMMENT.match(cells[0]) and (_numeric(cells) > 0 or {c.lower() for c in cells} <= _MISSING)


def _is_data(line: str, separator: str, title: str | None, width: int) -> bool:
    """Comments, notes, totals and repeats of the header are not."""
    if line[:1].isdigit() and separator in line:
        return True
    cells = split_cells(line, separator)
    if line == title or not any(cells) or _COMMENT.match(cells[0]) or _SUMMARY.fullmatch(cells[0]):
        return False
    return number(cells[0]) is not None or (len(cells) > 1 and (len(cells) == width or _has_data(cells)))
