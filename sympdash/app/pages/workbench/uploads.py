"""Opening a visitor's snapshots or model file on the workbench."""

from __future__ import annotations

from typing import Any

import panel as pn

from sympdash.app.pages.upload import UploadPanel
from sympdash.app.state.workbench.bench import Workbench


class Uploads:
    def __init__(self, bench: Workbench, subject: Any) -> None:
        self._panel = UploadPanel(
            bench.visitor,
            on_snapshots=bench.settings.use_snapshots,
            on_model=bench.open_model,
            system=None if subject is None else subject.system,
        )
        self.layout = pn.Column(self._panel, sizing_mode="stretch_width")

    def update(self) -> None:
        """Nothing here follows the bench."""

    def tick(self) -> None:
        self._panel.tick()

    def close(self) -> None:
        self._panel.close()
