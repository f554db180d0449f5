"""The patches that run in the browser: what they replace is still there, and so are the faults that they cure."""

import re

import pytest
from bokeh.util.paths import static_path
from playwright.sync_api import expect

from sympdash.app.compat.browser import CLIP_OVERLAYS, Tuning
from tests.support.chromium import wait_until_drawn
from tests.support.servers import panel_server

FORM = """
import panel as pn
import panel_material_ui as pmui
from sympdash.app.compat.browser import TypingFirst

field, seen = pmui.IntInput(label="Dimension", value=4), pn.pane.HTML()
button = pmui.Button(label="Train", on_click=lambda _: setattr(seen, "object", f"Trained at {field.value}"))
pn.Column(field, button, seen, *[TypingFirst()] * ("patched" in pn.state.session_args)).servable()
"""


@pytest.fixture
def bare_bokeh(page):
    page.add_script_tag(path=static_path() / "js" / "bokeh.min.js")
    return page


def test_bokeh_does_not_clip_an_overlay_by_itself(bare_bokeh):
    clipped = """Reflect.get(
      Bokeh.require("models/renderers/glyph_renderer").GlyphRendererView.prototype, "needs_clip", {model: {level: "overlay"}}
    )"""
    assert bare_bokeh.evaluate(clipped) is False
    bare_bokeh.evaluate(f"() => {{ {CLIP_OVERLAYS} }}")
    assert bare_bokeh.evaluate(clipped) is True


@pytest.mark.parametrize(("query", "used"), [("", 4), ("?patched=1", 2)])
def test_a_tap_overtakes_what_was_typed_unless_that_is_patched(page, tmp_path, query, used):
    (app := tmp_path / "form.py").write_text(FORM)
    with panel_server(app) as server, page:
        page.goto(f"{server}/form{query}")
        page.wait_for_function("window.Bokeh?.documents?.[0]?.is_idle")
        page.get_by_label("Dimension").fill("2")
        page.get_by_role("button", name="Train").dispatch_event("click")
        expect(page.get_by_text("Trained at")).to_have_text(f"Trained at {used}")
