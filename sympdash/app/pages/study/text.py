"""The Study page's words and its table, as markup for `markup.prose`."""

from __future__ import annotations

import re

from sympdash.app.components import markup
from sympdash.app.jobs.queue import State
from sympdash.app.state.study import Study
from sympdash.notation import at_dim, number
from sympdash.studies.figure import ErrorFigure
from sympdash.studies.presets import PRESETS
from sympdash.studies.results import Results

TABLE_CSS = """
td + td { white-space: nowrap; }
.first td { border-top: 2px solid var(--divider); }
.note td { text-align: left; padding-left: 1.8em; overflow-wrap: anywhere; }
"""
_MOST_NOTES = 4


def heading(study: Study) -> str:
    if study.edited:
        system = study.param.system.names
        title = "Your study: " + next(label for label, name in system.items() if name == study.system)
        return f"<h2>{markup.as_text(title)}</h2>"
    preset = PRESETS[study.preset]
    return f"<h2>{markup.as_text(preset.title)}</h2><p>{markup.as_text(preset.summary)}</p>"


def standing(study: Study) -> str:
    """Where the results come from, and what the job is doing."""
    if study.results is None:
        return markup.notice(study.problem)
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
        text += f" Now {record.run.method}{at_dim(record.run.dim, '2n =')}, seed {record.run.seed}."
    error = markup.notice(status.error) if status and status.error else ""
    bar = markup.progress_bar(study.share) if study.busy or (study.share == 1 and not missing) else ""
    return f'<p class="muted" role="status">{markup.as_text(text)}</p>{bar}{error}'


def table(results: Results, chart: ErrorFigure) -> str:
    rows: list[list[object]] = []
    classes, dim = [], None
    for line in results.summary:
        # A variant's text may break after each of its options.
        name = markup.swatch(chart.styles[line.label].color, line.marked_label)
        name = markup.Markup(re.sub(":(?![^<]*>)", ":<wbr>", name))
        origins = " and ".join(
            sorted({"shipped" if result.shipped else "computed" for result in line.results})
        )
        rows.append(
            [
                name,
                line.dim or "–",
                len(line.results),
                *(number(line.figures[m]) for m in results.measures),
                origins,
            ]
        )
        classes.append('class="first"' * (line.dim != dim))
        dim = line.dim
        if line.notes:
            rest = len(line.notes) - _MOST_NOTES
            rows.append([" ".join(line.notes[:_MOST_NOTES]) + f" The CSV has {rest} more." * (rest > 0)])
            classes.append('class="note muted"')
    header = ["Method", "2n", "Seeds", *results.measures.values(), "Source"]
    return markup.muted(results.note) + markup.table(header, rows, classes) if rows else ""
