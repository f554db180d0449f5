"""CSV text to a table of numbers: finding the separator, the header and the rows of data."""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Iterable, Iterator

from sympdash.engine.errors import InputError
from sympdash.files.snapshots.contents import Budget
from sympdash.files.snapshots.layout import Choice, Interview
from sympdash.files.snapshots.names import Role, family, role
from sympdash.files.snapshots.numerals import decimal_mark, is_number
from sympdash.files.snapshots.table import Row, Table, TableBuilder

SEPARATORS = ("\t", ";", "|", ",", " ")
MOST_TITLE_ROWS = 200
_SAMPLE_LINES, _SAMPLE_CHARACTERS, _SAMPLE_CELLS = 10, 300, 32
_MISSING = {"na", "n/a", "#n/a", "null", "none"}
_SUMMARIES = {"total", "totals", "sum", "mean", "average", "min", "max"}
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A|#{4,}")


def read_table(data: bytes, budget: Budget, interview: Interview) -> Table:
    try:
        lines = data.decode("utf-8-sig").rstrip("\r\n").splitlines()
        separator = _separator(lines)
        return _parse(lines, separator, budget, interview)
    except UnicodeDecodeError as error:
        raise InputError(f"It is not UTF-8 text, from byte {error.start}. Save it as CSV UTF-8.") from error
    except csv.Error as error:
        raise InputError(f"It is not a CSV table ({error}). Check its quotation marks.") from error


def _rows(lines: Iterable[str], separator: str, first: int = 1) -> Iterator[Row]:
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = first
    for cells in reader:
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield start, cells
        start = first + reader.line_num  # A quoted cell may span lines.


def _separator(lines: list[str]) -> str:
    """The one that turns most of the last lines into numbers. The first lines may be a title."""
    sample = itertools.islice((line for line in reversed(lines) if line.strip(' \t;|,"')), _SAMPLE_LINES)
    beginnings = [line[:_SAMPLE_CHARACTERS] for line in sample]

    def score(separator: str) -> float:
        rows = [cells for line in beginnings for _, cells in _rows([line], separator)]
        return sum(_share_of_numbers(cells) for cells in rows if len(cells) > 1)

    return max(SEPARATORS, key=score)


def _share_of_numbers(cells: list[str]) -> float:
    filled = [cell for cell in cells[:_SAMPLE_CELLS] if cell.strip()]
    return sum(map(is_number, filled)) / max(len(filled), 1)


def _is_comment(cells: list[str]) -> bool:
    return cells[0].lstrip().startswith(("#", "%")) and not _SPREADSHEET_ERROR.fullmatch(cells[0].strip())


def _names(cells: list[str], separator: str) -> list[str]:
    names = [cells[0].lstrip("#% "), *cells[1:]]
    return [name.strip() for name in (names[1:] if separator == " " and not names[0] else names)]


def _known(name: str) -> bool:
    return role(name) is not None or role(family(name)[0]) in (Role.Q, Role.P, Role.STATES)


def _count_known(cells: list[str]) -> int:
    return sum(map(_known, cells[:_SAMPLE_CELLS])) if len(cells) > 1 else 0


def _header(lines: list[str], separator: str, interview: Interview) -> tuple[list[str] | None, int]:
    """The names of the columns, if there are any, and the number of lines above the data."""
    above: list[Row] = []
    rows = itertools.chain(itertools.islice(_rows(lines, separator), MOST_TITLE_ROWS), [(0, [])])
    for (line, cells), (_, following) in itertools.pairwise(rows):
        is_title = len(following) != len(cells) and _count_known(following) > 1
        if len(cells) > 1 and _share_of_numbers(cells) > 0.5 and not _is_comment(cells) and not is_title:
            break
        above.append((line, _names(cells, separator)))
    else:
        raise InputError("It has no row of two or more numbers. Give a row for each time, or for each entry.")
    if (
        _known(cells[0]) and following and is_number(following[0])
    ):  # As in "t,0,1,2": the entries have no names.
        return [cells[0].strip(), *[""] * (len(cells) - 1)], line
    known = [_count_known(names) for _, names in above]
    fitting = [
        (count, len(names) == len(cells), -abs(_share_of_numbers(names)), -index, index)
        for index, (count, (_, names)) in enumerate(zip(known, above, strict=True))
        if len(names) == len(cells) or (count > 1 and not _share_of_numbers(names))
    ]
    if fitting and not _has_row_labels(lines, separator, line):
        header_line, names = above[max(fitting)[-1]]
        # A row of units may follow the header. A row with a number or a gap in it is data, however broken.
        broken = (
            n
            for n, row in above
            if n > header_line and not lines[n - 1].lstrip().startswith("#") and _has_data(row)
        )
        return names, next(broken, line) - 1
    return None, line if _only_numbers_columns(cells, following, interview) else line - 1


def _has_data(cells: list[str]) -> bool:
    return _share_of_numbers(cells) > 0 or all(cell.lower() in _MISSING for cell in cells)


def _has_row_labels(lines: list[str], separator: str, line: int) -> bool:
    """Whether the rows from this line on begin with names such as t and q1, not with a run's label."""
    beginnings = (text[:_SAMPLE_CHARACTERS] for text in itertools.islice(lines, line - 1, line + 3))
    rows = (cells for text in beginnings for _, cells in _rows([text], separator))
    labels = [cells[0].strip() for cells in rows if _share_of_numbers(cells)]
    return any(_known(label) and role(label) is not Role.TRAJECTORY for label in labels)


def _only_numbers_columns(cells: list[str], following: list[str], interview: Interview) -> bool:
    """pandas writes 0, 1, 2, ... above a plain matrix, after an empty cell if it adds an index column."""
    counted = [cell.strip() for cell in cells if cell.strip()]
    if not following or counted != [str(k) for k in range(len(counted))]:
        return False
    if not cells[0].strip() and following[0].strip() and not is_number(following[0]):
        return True
    choices = [Choice("it is a header", {"header": True}), Choice("it is data", {"header": False})]
    return interview.decide("header", "Does the first row, 0, 1, ..., only number the columns?", choices)[
        "header"
    ]


def _is_data(cells: list[str], names: list[str] | None, separator: str) -> bool:
    """Comments, notes, totals and repeats of the header are not."""
    first = cells[0].strip()
    if first[:1].isdigit():
        return len(cells) > 1 or is_number(first)
    if _is_comment(cells) or first.lower().rstrip(":") in _SUMMARIES:
        return False
    if names and cells[-1].strip() == names[-1] and _names(cells, separator) == names:
        return False
    return is_number(first) or (
        len(cells) > 1 and (not names or len(cells) == len(names) or _has_data(cells))
    )


def _parse(lines: list[str], separator: str, budget: Budget, interview: Interview) -> Table:
    names, skipped = _header(lines, separator, interview)

    def body() -> Iterator[Row]:
        for line, cells in _rows(itertools.islice(lines, skipped, None), separator, skipped + 1):
            if _is_data(cells, names, separator):
                yield line, cells

    width = len(names or next(body(), (0, []))[1])
    budget.spend((sum(map(bool, lines)) - skipped, width))
    reader = TableBuilder(decimal_mark(body(), separator, interview), width)
    if names is None and _has_row_labels(lines, separator, skipped + 1):
        return reader.labelled_rows(body())
    labels = names or [""] * width
    plain = reader.plain(lines[skipped:], skipped + 1, separator, labels) if next(body(), None) else None
    return plain or reader.columns(body(), labels)
