"""What panel-material-ui needs in a notebook without the internet.

With inline resources, 0.16 to 0.18 leave out the icon font. On Panel 1.9, which shares no bundles between
components, it also sends its whole script, 1.4 MB, with every widget.
"""

from __future__ import annotations

import base64
import json
import re
from functools import cache
from typing import Any

from panel.custom import ReactiveESM
from panel_material_ui.base import DIST_PATH, MaterialComponent

_SHARES_BUNDLES = hasattr(ReactiveESM, "_bundle_esm")
_BORROW_BUNDLE = """
while (!window.sympdashMaterial) await new Promise((resolve) => setTimeout(resolve, 50))
export default (await window.importShim(window.sympdashMaterial)).default
"""


def material_script() -> str:
    """JavaScript for the notebook page, after which widgets have their icons and one copy of their script."""
    _adapt_components()
    font = base64.b64encode(next(DIST_PATH.glob("material-icons-????????.woff2")).read_bytes()).decode()
    script = f'document.fonts.add(new FontFace("Material Icons", "url(data:font/woff2;base64,{font})"));'
    if not _SHARES_BUNDLES:
        blob = f'new Blob([{json.dumps(_bundle("js"))}], {{type: "text/javascript"}})'
        script += f"window.sympdashMaterial = URL.createObjectURL({blob});"
    return script


def _bundle(suffix: str) -> str:
    return (DIST_PATH / f"panel-material-ui.bundle.{suffix}").read_text(encoding="utf-8")


@cache
def _adapt_components() -> None:
    icon_rule = "".join(re.findall(r"\.material-icons\{[^}]*\}", _bundle("css")))
    get_model = MaterialComponent._get_model

    def get_notebook_model(
        self: Any, doc: Any, root: Any = None, parent: Any = None, comm: Any = None
    ) -> Any:
        model: Any = get_model(self, doc, root, parent, comm)
        if comm is not None and model.bundle not in (None, "url"):  # a saved or served page has no comm
            model.css_bundle = icon_rule
            if not _SHARES_BUNDLES:
                model.esm = _BORROW_BUNDLE
        return model

    MaterialComponent._get_model = get_notebook_model  # type: ignore[method-assign]
