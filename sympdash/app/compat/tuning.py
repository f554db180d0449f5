"""Work that Bokeh repeats needlessly in the browser, left out."""

from __future__ import annotations

from pathlib import Path

from panel.custom import JSComponent


class Tuning(JSComponent):
    """It shows nothing. It changes Bokeh for the whole window, so it does not belong in a notebook."""

    _esm = Path(__file__).with_suffix(".js")
