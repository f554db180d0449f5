"""Text, keys and tables as HTML, which needs no fonts or scripts in an exported file.

Every function here shows its arguments as text, unless they are `Markup`.
"""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import panel as pn

CSS = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
_MARKS = {
    "line": '<path d="M0 7H30" stroke-width="3.5"/>',
    "wide": '<path d="M0 7H30" stroke-width="8" opacity="0.6"/>',
    "thin": '<path d="M0 4H30M0 10H30" stroke-width="1.3"/>',
    "dashed": '<path d="M0 7H30" stroke-width="3" stroke-dasharray="7 4"/>',
    "band": '<path d="M8 7H30" stroke-width="14" opacity="0.25"/>',
    "ring": '<circle cx="22" cy="7" r="5.5" fill="none" stroke-width="2.5"/>',
    "comet": '<path d="M0 7H22" stroke-width="4"/><circle cx="22" cy="7" r="6"/>',
    "thin dashed": '<path d="M0 7H30" stroke-width="2" stroke-dasharray="6 4"/>',
    "dotted": '<path d="M0 7H30" stroke-width="4" stroke-dasharray="4 5"/>',
}


class Markup(str):
    """HTML in which everything that came from a user has passed through `as_text`."""


def as_text(value: object) -> str:
    """Make a file name, label, URL value or error message safe inside HTML. It is not safe in Markdown."""
    return value if isinstance(value, Markup) else html.escape(str(value))


def prose(markup: str = "", css: str = "", **params: Any) -> pn.pane.HTML:
    """A pane of HTML in the product's type. It alone takes its argument as markup."""
    defaults = {"sizing_mode": "stretch_width", "disable_math": True}
    return pn.pane.HTML(markup, stylesheets=[CSS + css], **defaults | params)


def muted(text: object) -> str:
    return f'<p class="muted">{as_text(text)}</p>'


def status(text: object) -> str:
    """What a screen reader announces when it changes."""
    return f'<p role="status">{as_text(text)}</p>'


def notice(message: object) -> str:
    """A warning or an error message."""
    return f'<p class="notice" role="status">{as_text(message)}</p>'


def bold(text: object) -> Markup:
    return Markup(f"<b>{as_text(text)}</b>")


def swatch(color: str, name: str) -> Markup:
    """A name behind a dot in its colour."""
    return Markup(f'<span class="swatch" style="background:{color}"></span>{as_text(name)}')


def progress_bar(share: float) -> str:
    return f'<div class="bar" role="progressbar" aria-valuenow="{100 * share:.0f}" style="--done:{share:.1%}"></div>'


def key(*entries: Sequence[Any]) -> str:
    """A legend. An entry, such as a `Curve`, begins with the name of a mark or a symbol, a colour and a label."""

    def sample(mark: str, color: str) -> str:
        if mark in _MARKS:
            return f'<svg viewBox="0 0 30 14" stroke="{color}" fill="{color}">{_MARKS[mark]}</svg>'
        return f'<b style="color:{color}">{mark}</b>'

    items = (f"<span>{sample(mark, color)}{as_text(label)}</span>" for mark, color, label, *_ in entries)
    return f'<div class="key">{"".join(items)}</div>'


def table(
    header: Sequence[object],
    rows: Sequence[Sequence[object]],
    of_rows: Iterable[str] = (),
    of_cells: str = "",
) -> str:
    """A lone cell spans the table. `of_rows` are the HTML attributes of each row, and `of_cells` of every cell."""
    width = max(map(len, [header, *rows]))

    def row(tag: str, cells: Sequence[object], attributes: str = "") -> str:
        opening = f"<{tag} {of_cells} colspan={width if len(cells) == 1 else 1}>"
        return f"<tr {attributes}>{''.join(f'{opening}{as_text(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(row("td", *pair) for pair in zip_longest(rows, of_rows, fillvalue=""))
    return f"<table><thead>{row('th', header)}</thead><tbody>{body}</tbody></table>"
