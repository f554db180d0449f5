"""Panel's `hold` is used only once the page has loaded."""

import panel as pn
import pytest
from bokeh.document import Document
from panel.io.state import set_curdoc

from sympdash.app.compat import repaint


@pytest.mark.parametrize("loaded", [False, True])
def test_changes_are_held_only_in_a_page_that_has_loaded(monkeypatch, loaded):
    monkeypatch.setattr(repaint, "in_session", lambda: True)
    monkeypatch.setitem(pn.state._loaded, document := Document(), loaded)
    with set_curdoc(document), repaint.one_repaint():
        assert bool(document.callbacks.hold_value) == loaded
