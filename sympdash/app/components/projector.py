"""The projector switch, which enlarges the type and lines of everything in its document."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar

import param
from panel.custom import JSComponent

from sympdash.app.components import theme

_CSS = """
button[aria-pressed=true] { background: #4fd1ab; border-color: #4fd1ab; color: #17324d; }
/* A phone has room for it only where a link has switched it on. */
@media (max-width: 599px) { button:not([aria-pressed=true]) { display: none; } }
"""


class Projector(JSComponent):
    """A button that works in the browser alone, so in a saved page too.

    While it is on, the CSS variable `--projector` is 1.
    """

    value = param.Boolean(doc="Large type and thick lines.")

    _esm = Path(__file__).with_suffix(".js")
    _stylesheets: ClassVar = [theme.PILL_CSS, _CSS]
