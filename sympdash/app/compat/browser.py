"""Patches that run in the browser. The components show nothing. Each version that we allow needs them all."""

from __future__ import annotations

from panel.custom import JSComponent

CLIP_OVERLAYS = """
const { GlyphRendererView } = Bokeh.require("models/renderers/glyph_renderer")
Object.defineProperty(GlyphRendererView.prototype, "needs_clip", { value: true, configurable: true })
"""
"""BokehJS 3.9 and 3.10 clip every level to the plot's frame but "overlay", on which a player's glyphs move."""


class Tuning(JSComponent):
    """Leaves out work that BokehJS 3.9 and 3.10 repeat needlessly. docs/performance.md says what that saves.

    It changes Bokeh for the whole window, so it does not belong in a notebook.
    """

    _esm = "tuning.js"


class TypingFirst(JSComponent):
    """What has been typed reaches the server before a button that is pressed next.

    For the fields and buttons of panel-material-ui 0.16 to 0.18.
    """

    _esm = "typing_first.js"
