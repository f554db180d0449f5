"""The table of a visitor's runs, and the downloads of the one that is shown."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import panel as pn
import panel_material_ui as pmui
import param
from panel.custom import JSComponent

from sympdash.app.components import theme
from sympdash.app.components.downloads import download_button
from sympdash.app.jobs.visitor import VisitorRun
from sympdash.app.pages.workbench.option_fields import Attempt
from sympdash.app.pages.workbench.wording import title
from sympdash.app.state.workbench.bench import Workbench
from sympdash.app.state.workbench.run_table import MEASURES, RunTable
from sympdash.app.state.workbench.script import script_for
from sympdash.files import model_file
from sympdash.files.script import file_stem
from sympdash.files.tables import csv_text
from sympdash.files.trajectories import trajectory_bytes

_TEXT_COLUMNS = ("label", "system", "method", "dim", "seed", "settings", "sampling", "state")
_TABLE_CSS = f"""
:host {{ overflow-x: auto; }}
table {{ border-collapse: collapse; width: 100%; font-size: 0.875rem; font-variant-numeric: tabular-nums; }}
th, td {{ padding: 0.35em 0.6em; text-align: left; border-bottom: 1px solid {theme.DIVIDER}; }}
th {{ color: {theme.MUTED_TEXT}; font-weight: 400; }}
:is(th, td):nth-child(n + {len(_TEXT_COLUMNS) + 1}) {{ text-align: right; }}
td:first-child {{ border-left: 5px solid var(--color); min-width: 7em; overflow-wrap: anywhere; }}
tbody tr {{ cursor: pointer; }}
tbody tr:hover, tr[aria-selected=true] {{ background: color-mix(in srgb, var(--color) 16%, transparent); }}
"""


class RunList(JSComponent):
    header = param.List([])
    rows = param.List([], doc="A colour and then the text of each cell.")
    selected = param.Integer(-1, doc="The index of the row that is marked.")
    clicked = param.Event(doc="Triggered with `selected` when the visitor picks a row.")

    _esm = Path(__file__).with_name("run_list.js")
    _stylesheets: ClassVar = [_TABLE_CSS]

    def _handle_msg(self, index: Any) -> None:
        if index in range(len(self.rows)):
            self.selected = int(index)
            self.param.trigger("clicked")


class Runs:
    def __init__(self, bench: Workbench, attempt: Attempt, notify: Callable[[str], None]) -> None:
        self._bench, self._table = bench, RunTable(bench)
        self._listed: tuple[VisitorRun, ...] = ()
        self._labelled: VisitorRun | None = None
        self._list = RunList(sizing_mode="stretch_width")
        self._list.param.watch(
            lambda _: attempt(partial(bench.show, self._listed[self._list.selected])), "clicked"
        )
        self._label = pmui.TextInput(label="Label of this run", size="small", width=220, margin=(8, 6))
        self._label.param.watch(lambda event: bench.relabel(event.new), "value")
        self._remove = pmui.Button(
            label="Remove", variant="text", margin=(8, 6), on_click=lambda _: bench.remove()
        )
        self._undo = pmui.Button(
            label="Undo remove", variant="text", margin=(8, 6), on_click=lambda _: attempt(bench.undo_removal)
        )
        download = partial(download_button, notify=notify, filename="run", margin=(8, 6))
        self._of_run = {
            ".safetensors": download("Model file", lambda: model_file.to_bytes(bench.entry.model)),
            "-trajectory.npz": download(
                "Trajectory",
                lambda: trajectory_bytes(bench.trajectory(), "npz"),
                memory=lambda: bench.solve_bytes([bench.model] if bench.model else []),
            ),
            ".py": download("Python script", self._script),
        }
        table = download(
            "Table as CSV",
            lambda: csv_text(self._table.complete_rows()).encode(),
            memory=self._table.complete_bytes,
        )
        table.filename = "runs.csv"
        note = (
            '<p class="muted">Pick a row to go back to it. Errors are at the system and parameters shown above. '
            "A run on another upload is measured on what is held out from it.</p>"
        )
        self.layout = pn.Column(
            pn.FlexBox(
                self._label, *self._of_run.values(), table, self._remove, self._undo, margin=(6, 4, 0, 4)
            ),
            self._list,
            theme.prose(note),
            sizing_mode="stretch_width",
        )

    def update(self) -> None:
        entry, self._listed = self._bench.entry, self._bench.entries
        rows = self._table.rows()
        differs = any(row.get("motion differs") for row in rows)
        measures = [name for name in MEASURES if differs or name != "motion"]
        self._list.param.update(
            header=[*map(title, (*_TEXT_COLUMNS, "seconds", "weights", *measures))],
            rows=[_cells(row, measures) for row in rows],
            selected=self._listed.index(entry) if entry in self._listed else -1,
        )
        self._label.disabled = self._remove.disabled = entry is None or entry is self._bench.shipped
        self._undo.visible = bool(self._bench.visitor.removed)
        if entry is not self._labelled:
            self._labelled, self._label.value = entry, entry.label if entry else ""
        model = entry.model if entry else None
        for suffix, button in self._of_run.items():
            stem = file_stem(entry.run) if entry else "run"
            possible = model is not None and (model.can_solve or suffix != "-trajectory.npz")
            button.param.update(filename=stem + suffix, disabled=not possible)

    def _script(self) -> bytes:
        selection = self._bench.settings.selection
        return script_for(self._bench.entry, selection.testbed, selection.case).encode()


def _cells(row: dict[str, Any], measures: list[str]) -> list[str]:
    seconds = "–" if row["seconds"] is None else f"{row['seconds']:.1f}"
    weights = "–" if row["weights"] is None else f"{row['weights']:,}"
    stopped = {"state": f"cancelled at step {row['steps']:,}"} if row["state"] == "cancelled" else {}
    texts = (str((row | stopped)[name]) for name in _TEXT_COLUMNS)
    return [
        theme.color(row["method"]),
        *texts,
        seconds,
        weights,
        *(theme.number(row[name]) for name in measures),
    ]
