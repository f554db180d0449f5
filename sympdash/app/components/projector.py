"""The projector switch, which enlarges the type and lines of everything in its document."""

from __future__ import annotations

from typing import ClassVar

import param

from sympdash.app.components.component import PILL_CSS, Component


class Projector(Component):
    """A button that works in the browser alone, so in a saved page too.

    While it is on, the CSS variable `--projector` is 1.
    """

    value = param.Boolean(doc="Large type and thick lines.")

    _stylesheets: ClassVar = [PILL_CSS]
