"""Keys, tables and matrices as HTML, which needs no fonts or scripts in an exported file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
import panel as pn

from sympdash.app.components import theme
from sympdash.app.state.lessons.lesson import percent
from sympdash.app.state.lessons.linear import Assessment

_CSS = """
.key { display: flex; flex-wrap: wrap; gap: 0 1.2em; }
.key svg { width: 1.9em; height: 0.9em; margin-right: 0.35em; vertical-align: -0.05em; }
.formula { display: flex; flex-wrap: wrap; align-items: center; gap: 0.3em 1.6em; margin: 0.3em 0; }
.formula > span { display: inline-flex; align-items: center; gap: 0.4em; }
.matrix { display: inline-grid; gap: 0 0.9em; padding: 0 0.5em; text-align: right; white-space: nowrap;
    border-inline: 1.5px solid; border-radius: 0.5em; font-variant-numeric: tabular-nums; }
.rows { display: inline-grid; color: var(--panel-on-secondary-color, #666); }
.caption { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 0.7em; line-height: 1.25; }
.caption b { font-size: calc(1.3em - 0.15em * var(--projector, 0)); font-variant-numeric: tabular-nums; }
"""
_MARKS = {
    "line": '<path d="M0 7H30" stroke-width="3.5"/>',
    "wide": '<path d="M0 7H30" stroke-width="8" opacity="0.6"/>',
    "thin": '<path d="M0 4H30M0 10H30" stroke-width="1.3"/>',
    "dashed": '<path d="M0 7H30" stroke-width="3" stroke-dasharray="7 4"/>',
    "band": '<path d="M8 7H30" stroke-width="14" opacity="0.25"/>',
    "ring": '<circle cx="22" cy="7" r="5.5" fill="none" stroke-width="2.5"/>',
    "comet": '<path d="M0 7H22" stroke-width="4"/><circle cx="22" cy="7" r="6"/>',
}


def text(markup: str = "", **params: object) -> pn.pane.HTML:
    return theme.prose(markup, css=_CSS, **params)


def key(*entries: tuple[str, str, str]) -> str:
    """A legend from triples of a mark's name, a colour and a label."""
    items = (
        f'<span><svg viewBox="0 0 30 14" stroke="{color}" fill="{color}">{_MARKS[mark]}</svg>{label}</span>'
        for mark, color, label in entries
    )
    return f'<div class="key">{"".join(items)}</div>'


def matrix(values: np.ndarray, rows: Sequence[str] = ()) -> str:
    """Entries to four decimals, with optional names beside the rows."""
    cells = "".join(f"<span>{value:z.4f}</span>".replace("-", "−") for value in values.ravel())
    names = "".join(f"<span>{name}</span>" for name in rows)
    return (
        f'<span class="matrix" style="grid-template-columns: repeat({values.shape[1]}, auto)">{cells}</span>'
        f'<span class="rows">{names}</span>'
    )


def scores(trials: Iterable[Assessment]) -> str:
    rows = ""
    for trial in trials:
        figures = [percent(trial.projection), percent(trial.reduction), percent(trial.energy_drift)]
        if trial.diverged_at is not None:
            figures[1] = f"diverged at step {trial.diverged_at}"
        cells = "".join(f"<td>{figure}</td>" for figure in figures)
        rows += f"<tr><td>{theme.swatch(trial.method)}{trial.label}</td>{cells}</tr>"
    return (
        "<table><tr><th>Model</th><th>Fit error</th><th>Prediction error</th>"
        f"<th>Energy drift</th></tr>{rows}</table>"
    )
