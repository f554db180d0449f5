"""The table of a visitor's runs, and the downloads of the one that is shown."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import panel as pn
import panel_material_ui as pmui
import param

from sympdash.app.compat.repaint import is_loading
from sympdash.app.components import layout, markup, theme
from sympdash.app.components.component import Component
from sympdash.app.components.controls import WIDE, button
from sympdash.app.components.downloads import download_button
from sympdash.app.jobs.visitor import VisitorRun
from sympdash.app.pages.workbench.option_fields import Attempt
from sympdash.app.pages.workbench.wording import title
from sympdash.app.state.links import to_text
from sympdash.app.state.workbench.bench import Workbench
from sympdash.app.state.workbench.run_table import MEASURES, RunTable
from sympdash.app.state.workbench.script import script_for
from sympdash.files import model_file
from sympdash.files.script import file_stem
from sympdash.files.tables import csv_text
from sympdash.files.trajectories import trajectory_bytes
from sympdash.notation import number

_TEXT_COLUMNS = ("label", "system", "method", "dim", "seed", "settings", "sampling", "state")
_MARGIN = (8, 6)
_NOTE = (
    "Pick a row to go back to it. Errors are at the system and parameters shown above. "
    "A run on another upload is measured on what is held out from it."
)


class RunList(Component):
    """A table whose rows can be picked."""

    table = param.String(doc="From `markup.table`.")

    _stylesheets: ClassVar = [markup.CSS]

    def __init__(self, pick: Callable[[Any], None]) -> None:
        super().__init__(**WIDE)
        self._pick = pick

    def _handle_msg(self, index: Any) -> None:
        self._pick(index)


class Runs:
    def __init__(self, bench: Workbench, attempt: Attempt, notify: Callable[[str], None]) -> None:
        self._bench, self._table, self._attempt = bench, RunTable(bench), attempt
        self._listed: tuple[VisitorRun, ...] = ()
        self._labelled: VisitorRun | None = None
        self._list = RunList(self._pick)
        self._label = pmui.TextInput(label="Label of this run", size="small", width=220, margin=_MARGIN)
        self._label.param.watch(lambda event: bench.relabel(event.new), "value")
        self._remove = button("Remove", bench.remove, "text", margin=_MARGIN)
        self._undo = button("Undo remove", partial(attempt, bench.undo_removal), "text", margin=_MARGIN)
        download = partial(download_button, notify=notify, filename="run", margin=_MARGIN)
        self._of_run = {
            ".safetensors": download("Model file", lambda: model_file.to_bytes(bench.entry.model)),
            "-trajectory.npz": download(
                "Trajectory",
                lambda: trajectory_bytes(bench.trajectory(), "npz"),
                memory=lambda: bench.solve_bytes([bench.model] if bench.model else []),
            ),
            ".py": download("Python script", self._script),
        }
        table = download("Table as CSV", self._csv, memory=self._table.solve_bytes, filename="runs.csv")
        buttons = (self._label, *self._of_run.values(), table, self._remove, self._undo)
        self.layout = layout.column(
            pn.FlexBox(*buttons, margin=(6, 4, 0, 4)), self._list, markup.prose(markup.muted(_NOTE))
        )

    def update(self) -> None:
        entry, self._listed = self._bench.entry, self._bench.entries
        rows = self._table.rows()
        differs = any(row.get("motion differs") for row in rows)
        measures = [name for name in MEASURES if differs or name != "motion"]
        attributes = (
            f'tabindex=0 aria-selected={to_text(listed is entry)} style="--color:{theme.color(listed.run.method)}"'
            for listed in self._listed
        )
        header = [*map(title, (*_TEXT_COLUMNS, "seconds", "weights", *measures))]
        if not (self._list.table and is_loading()):  # A change that is dropped would not be sent again.
            self._list.table = markup.table(header, [_cells(row, measures) for row in rows], attributes)
        self._label.disabled = self._remove.disabled = entry is None or entry is self._bench.shipped
        self._undo.visible = bool(self._bench.visitor.removed)
        if entry is not self._labelled:
            self._labelled, self._label.value = entry, entry.label if entry else ""
        model = entry.model if entry else None
        for suffix, download in self._of_run.items():
            stem = file_stem(entry.run) if entry else "run"
            possible = model is not None and (model.can_solve or suffix != "-trajectory.npz")
            download.param.update(filename=stem + suffix, disabled=not possible)

    def _pick(self, index: Any) -> None:
        if index in range(len(self._listed)):
            self._attempt(partial(self._bench.show, self._listed[int(index)]))

    def _csv(self) -> bytes:
        return csv_text(self._table.complete_rows()).encode()

    def _script(self) -> bytes:
        selection = self._bench.settings.selection
        return script_for(self._bench.entry, selection.testbed, selection.case).encode()


def _cells(row: dict[str, Any], measures: list[str]) -> list[str]:
    seconds = "–" if row["seconds"] is None else f"{row['seconds']:.1f}"
    weights = "–" if row["weights"] is None else f"{row['weights']:,}"
    stopped = {"state": f"cancelled at step {row['steps']:,}"} if row["state"] == "cancelled" else {}
    texts = (str((row | stopped | {"dim": row["dim"] or "–"})[name]) for name in _TEXT_COLUMNS)
    return [*texts, seconds, weights, *(number(row[name]) for name in measures)]
