"""The Study page's words and its table, as markup for `theme.prose`."""

from __future__ import annotations

from collections.abc import Iterable

from sympdash.app.components import theme
from sympdash.app.jobs.queue import State
from sympdash.app.state.study import Study
from sympdash.studies.figure import ErrorFigure
from sympdash.studies.presets import PRESETS
from sympdash.studies.results import Results, Summary

TABLE_CSS = """
.scroll { overflow-x: auto; }
td + td { white-space: nowrap; }
.first td { border-top: 2px solid var(--divider-color, #8884); }
.note td { text-align: left; padding-left: 1.8em; overflow-wrap: anywhere; }
"""
_MOST_NOTES = 4


def heading(study: Study) -> str:
    if study.edited:
        system = study.param.system.names
        title = "Your study: " + next(label for label, name in system.items() if name == study.system)
        return f"<h2>{theme.as_text(title)}</h2>"
    preset = PRESETS[study.preset]
    return f"<h2>{theme.as_text(preset.title)}</h2><p>{theme.as_text(preset.summary)}</p>"


def standing(study: Study) -> str:
    """Where the results come from, and what the job is doing."""
    if study.results is None:
        return theme.notice(study.problem)
    results, status = study.results, study.status
    missing, runs = set(results.missing), results.sweep.runs
    shipped = sum(results.by_run[run].shipped for run in runs if run not in missing)
    counts = {
        "shipped with sympdash": shipped,
        "computed here": len(runs) - len(missing) - shipped,
        "failed": len(results.failed),
        "still to run": len(missing) - len(results.failed),
    }
    parts = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
    text = f"{len(runs)} run{'s' * (len(runs) > 1)}: {parts}."
    if shipped == len(runs):
        text += " To compute your own, change a setting or switch off the shipped results."
    if status and status.state == State.QUEUED:
        text += f" Waiting: place {status.position} in the queue."
    elif status and status.state == State.RUNNING and (record := status.record):
        text += f" Now {record.run.method} at 2n = {record.run.dim}, seed {record.run.seed}."
    error = theme.notice(status.error) if status and status.error else ""
    bar = theme.progress_bar(study.share) if study.busy or (study.share == 1 and not missing) else ""
    return f'<p class="muted" role="status">{theme.as_text(text)}</p>{bar}{error}'


def table(results: Results, chart: ErrorFigure) -> str:
    if not (lines := results.summary):
        return ""
    measures = results.measures
    names = ["Method", "2n", "Seeds", *measures.values(), "Source"]
    dims = [None, *(line.dim for line in lines)]
    body = "".join(
        _row(line, chart.styles[line.label].color, before != line.dim, measures)
        for before, line in zip(dims, lines, strict=False)
    )
    return (
        f'<p class="muted">{theme.as_text(results.note)}</p>'
        f'<div class="scroll"><table><tr>{"".join(f"<th>{name}</th>" for name in names)}</tr>{body}</table></div>'
    )


def _row(line: Summary, color: str, first: bool, measures: Iterable[str]) -> str:
    origins = sorted({"shipped" if result.shipped else "computed" for result in line.results})
    cells = [
        f'<span class="swatch" style="background:{color}"></span>'
        + theme.as_text(line.marked_label).replace(":", ":<wbr>"),
        line.dim,
        len(line.results),
        *(theme.number(line.figures[name]) for name in measures),
        " and ".join(origins),
    ]
    markup = f'<tr class="{"first" * first}">{"".join(f"<td>{cell}</td>" for cell in cells)}</tr>'
    if line.notes:
        rest = len(line.notes) - _MOST_NOTES
        notes = " ".join(line.notes[:_MOST_NOTES]) + f" The CSV has {rest} more." * (rest > 0)
        markup += f'<tr class="note muted"><td colspan="{len(cells)}">{theme.as_text(notes)}</td></tr>'
    return markup
