"""The base of our own components, half of which is JavaScript."""

from __future__ import annotations

import inspect
import re
from pathlib import Path

from panel.custom import JSComponent

PILL_CSS = """
.pill { font: inherit; font-size: 15px; color: inherit; background: none; cursor: pointer; padding: 5px 12px;
    border: 1px solid color-mix(in srgb, currentColor 50%, transparent); border-radius: 16px; }
"""
"""For the header's buttons."""
_CREATE = """
function create(tag, properties, ...children) {
  const created = Object.assign(document.createElement(tag), properties)
  created.append(...children)
  return created
}
"""


class Component(JSComponent):
    """A subclass `RunList` gets the run_list.js and any run_list.css beside its module, after what it declares.

    Its script may call `create(tag, properties, ...children)` for an element.
    """

    def __init_subclass__(cls) -> None:
        name = re.sub("(?<=.)([A-Z])", r"_\1", cls.__name__).lower()
        script = Path(inspect.getfile(cls)).with_name(f"{name}.js")
        cls._esm = f"{_CREATE}{cls._esm}{script.read_text(encoding='utf-8')}"
        if (sheet := script.with_suffix(".css")).exists():
            cls._stylesheets = [*cls._stylesheets, sheet.read_text(encoding="utf-8")]
