"""Numbers as people and spreadsheets write them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

from sympdash.files.snapshots.layout import Choice, Interview

_PLAIN = str.maketrans({"−": "-", "D": "e", "d": "e"} | dict.fromkeys("'’\xa0\u202f\u2009"))
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([, ]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}([. ]\d{3})+(,\d*)?"),
}


def number(cell: str, decimal: str) -> float | None:
    """The cell's value, if it is a number with this decimal mark."""
    text = unicodedata.normalize("NFKC", cell.strip().translate(_PLAIN))
    other = "," if decimal == "." else "."
    if _GROUPED[decimal].fullmatch(text):
        text = text.replace(other, "").replace(" ", "")
    try:
        return None if other in text else float(text.replace(",", "."))
    except ValueError:
        return None


def is_number(cell: str) -> bool:
    return number(cell, ".") is not None or number(cell, ",") is not None


def decimal_mark(rows: Iterable[tuple[int, list[str]]], separator: str, interview: Interview) -> str:
    """The mark that the first telling cell shows. 1,234 tells nothing: it is a number either way."""
    doubt = None
    for line, cells in rows:
        for cell in cells:
            if "." not in cell and "," not in cell:
                continue
            point, comma = number(cell, "."), number(cell, ",")
            if (point is None) != (comma is None):
                return interview.layout.get("decimal", "," if point is None else ".")
            # Only where semicolons separate the cells is a point likely to group thousands.
            if point is not None and doubt is None and ("," in cell or separator == ";"):
                doubt = line, cell.strip(), point, comma
    if doubt is None:
        return interview.layout.get("decimal", ".")
    line, cell, point, comma = doubt
    choices = [
        Choice(f"it is {point:.12g}", {"decimal": "."}),
        Choice(f"it is {comma:.12g}", {"decimal": ","}),
    ]
    return interview.decide("decimal", f"What is {cell} on line {line}?", choices)["decimal"]
