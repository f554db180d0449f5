"""The upload panel: a place to drop a file, what became of it, and the questions that it raises."""

from __future__ import annotations

from sympdash.app.components import layout, markup
from sympdash.app.components.controls import WIDE, button
from sympdash.app.pages.upload.preview import Preview
from sympdash.app.pages.upload.widgets import FileDrop, LayoutForm
from sympdash.app.state.upload import Stage, Upload
from sympdash.files.snapshots.contents import size_text
from sympdash.files.snapshots.reading import Reading

_PRIVACY = '<p class="muted">Your file stays in the memory of this server, and no other visitor sees it.</p>'
_STATUS = {
    Stage.RECEIVING: "Sending {}…",
    Stage.READING: "Reading {}…",
    Stage.ASKING: "{} does not say how it is laid out.",
    Stage.OPENED: "Opened {}.",
}


class UploadPanel:
    def __init__(self, upload: Upload) -> None:
        self.upload = upload
        hint = f"npz, npy, HDF5, NetCDF-4, MATLAB, CSV or a model, up to {size_text(upload.max_bytes)}"
        self._status, self._description = markup.prose(margin=(0, 10)), markup.prose(margin=(0, 10))
        self._questions = LayoutForm(upload, margin=(0, 10), **WIDE)
        self._accept = button("Use these snapshots", upload.accept, "contained")
        self._reopen = button("Read it another way", upload.reopen)
        self._preview = Preview()
        drop = FileDrop(upload, hint=hint, margin=10, **WIDE)
        self.layout = layout.grid(
            layout.column(drop, self._status, self._questions, self._accept, self._reopen),
            layout.column(self._preview.layout, self._description, margin=(6, 0)),
        )
        upload.param.watch(lambda *_: self._draw(), ["stage", "problem", "reading", "file_name"])
        self._draw()

    def update(self) -> None:
        """Nothing here follows the workbench."""

    def _draw(self) -> None:
        upload, reading = self.upload, self.upload.reading
        wording = "{} reads like this." if upload.ready else _STATUS.get(upload.stage, "")
        status = wording.format(markup.bold(upload.file_name))
        if upload.problem:
            self._status.object = markup.notice(upload.problem)
        else:
            self._status.object = f'<p role="status">{status}</p>' if status else _PRIVACY
        self._questions.update()
        asking = bool(reading and reading.questions) and upload.stage is not Stage.OPENED
        self._questions.visible = asking
        self._accept.param.update(visible=asking, disabled=not upload.ready)
        self._reopen.visible = upload.can_reopen
        self._preview.show(reading.snapshots if reading else None)
        self._description.object = _description(reading) if reading else ""


def _description(reading: Reading) -> str:
    if (data := reading.snapshots) is None:
        return ""
    caveat = ["A preview, with the first choice where you have made none."] * bool(reading.open_questions)
    return markup.muted(" ".join([*caveat, data.summary(), *data.notes]))
