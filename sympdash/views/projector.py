"""The projector switch, which enlarges the type and lines of everything in its document."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar

import param
from panel.custom import JSComponent

_CSS = """
button { font: inherit; font-size: 15px; color: inherit; background: none; cursor: pointer; padding: 5px 12px;
    border: 1px solid color-mix(in srgb, currentColor 50%, transparent); border-radius: 16px; }
button[aria-pressed=true] { background: #4fd1ab; border-color: #4fd1ab; color: #17324d; }
@media (max-width: 599px) { button { display: none; } }
"""


class Projector(JSComponent):
    """A button that works in the browser alone, so in a saved page too."""

    value = param.Boolean(doc="Large type and thick lines.")

    _esm = Path(__file__).with_suffix(".js")
    _stylesheets: ClassVar = [_CSS]
