"""The upload panel: a place to drop a file, what became of it, and the questions that it raises."""

from __future__ import annotations

from collections.abc import Callable

import panel as pn
import panel_material_ui as pmui
from panel.viewable import Viewer

from sympdash.app.components import theme
from sympdash.app.jobs.visitor import Visitor
from sympdash.app.pages.upload.preview import Preview
from sympdash.app.pages.upload.widgets import FileDrop, LayoutForm
from sympdash.app.state.upload import Stage, Upload
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.system import System
from sympdash.engine.reduction.model import ReducedModel
from sympdash.files.snapshots.contents import size_text
from sympdash.files.snapshots.reading import Reading

_PRIVACY = '<p class="muted">Your file stays in the memory of this server, and no other visitor sees it.</p>'
_STATUS = {
    Stage.RECEIVING: "Sending {}…",
    Stage.READING: "Reading {}…",
    Stage.ASKING: "{} does not say how it is laid out.",
    Stage.OPENED: "Opened {}.",
}


class UploadPanel(Viewer):
    """Its page calls `tick` and `close`. `system` is the user's own, which a model file of it needs."""

    def __init__(
        self,
        visitor: Visitor,
        on_snapshots: Callable[[Snapshots, str], None],
        on_model: Callable[[ReducedModel, str], None],
        system: System | None = None,
    ) -> None:
        super().__init__()
        self.upload = upload = Upload(visitor, on_snapshots, on_model, system)
        hint = f"npz, npy, HDF5, NetCDF-4, MATLAB, CSV or a model, up to {size_text(upload.max_bytes)}"
        self._status, self._description = theme.prose(margin=(0, 10)), theme.prose(margin=(0, 10))
        self._questions = LayoutForm(upload, sizing_mode="stretch_width", margin=(0, 10))
        self._accept = pmui.Button(label="Use these snapshots", on_click=lambda _: upload.accept())
        self._reopen = pmui.Button(
            label="Read it another way", variant="outlined", on_click=lambda _: upload.reopen()
        )
        self._preview = Preview()
        self._layout = theme.grid(
            pn.Column(
                FileDrop(upload, hint=hint, sizing_mode="stretch_width", margin=10),
                self._status,
                self._questions,
                self._accept,
                self._reopen,
                sizing_mode="stretch_width",
            ),
            pn.Column(self._preview.layout, self._description, sizing_mode="stretch_width", margin=(6, 0)),
        )
        upload.param.watch(lambda *_: self._draw(), ["stage", "problem", "reading", "file_name"])
        self._draw()

    def __panel__(self) -> pn.Column:
        return self._layout

    def tick(self) -> None:
        self.upload.refresh()

    def close(self) -> None:
        self.upload.close()

    def _draw(self) -> None:
        upload, reading = self.upload, self.upload.reading
        wording = "{} reads like this." if upload.ready else _STATUS.get(upload.stage, "")
        status = wording.format(f"<b>{theme.as_text(upload.file_name)}</b>")
        if upload.problem:
            self._status.object = theme.notice(upload.problem)
        else:
            self._status.object = f'<p role="status">{status}</p>' if status else _PRIVACY
        self._questions.update()
        self._questions.visible = asking = (
            bool(reading and reading.questions) and upload.stage is not Stage.OPENED
        )
        self._accept.param.update(visible=asking, disabled=not upload.ready)
        self._reopen.visible = upload.can_reopen
        self._preview.show(reading.snapshots if reading else None)
        self._description.object = _description(reading) if reading else ""


def _description(reading: Reading) -> str:
    if (data := reading.snapshots) is None:
        return ""
    caveat = ["A preview, with the first choice where you have made none."] * bool(reading.open_questions)
    return f'<p class="muted">{theme.as_text(" ".join([*caveat, data.summary(), *data.notes]))}</p>'
