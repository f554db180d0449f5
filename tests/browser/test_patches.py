"""The patches that run in the browser: what they replace is still there, and so are the faults that they cure."""

import re

import pytest
from bokeh.util.paths import static_path
from playwright.sync_api import expect

from sympdash.app.compat.browser import CLIP_OVERLAYS, Tuning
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
    view = 'Bokeh.require("models/renderers/glyph_renderer").GlyphRendererView.prototype'
    clipped = f"Reflect.get({view}, 'needs_clip', {{model: {{level: 'overlay'}}}})"
    assert bare_bokeh.evaluate(clipped) is False
    bare_bokeh.evaluate(f"() => {{ {CLIP_OVERLAYS} }}")
    assert bare_bokeh.evaluate(clipped) is True


@pytest.mark.parametrize(
    ("module", "method", "wasted"),
    [
        ("core/visuals/visual", "VisualProperties._get_css_value", "getComputedStyle|computed_style"),
        ("core/dom", "InlineStyleSheet.replace", "_update"),
        ("models/renderers/glyph_renderer", "GlyphRendererView.update_position", "position"),
        ("models/plots/plot_canvas", "PlotView._invalidate_layout_if_needed", "has_size_changed"),
        ("models/layouts/layout_dom", "LayoutDOMView._after_resize", "compute_layout"),
        ("models/plots/plot_canvas", "PlotView.after_resize", "_after_resize"),
    ],
)
def test_tuning_replaces_a_method_that_still_does_its_work(bare_bokeh, module, method, wasted):
    source = f"String(Bokeh.require('{module}').{method.replace('.', '.prototype.')})"
    original = bare_bokeh.evaluate(source)
    assert re.search(wasted, original.partition("{")[2])
    bare_bokeh.add_script_tag(path=Tuning._esm_path(), type="module")
    bare_bokeh.wait_for_function(f"original => {source} !== original", arg=original)


def test_tuning_finds_the_state_that_it_reads(bare_bokeh):
    source = bare_bokeh.evaluate("String(Bokeh.require('models/plots/plot_canvas').PlotView)")
    for name in ("_invalidated_painters", "_needs_layout", "_invalidate_all"):
        assert f"this.{name}" in source


@pytest.mark.parametrize(("query", "used"), [("", 4), ("?patched=1", 2)])
def test_a_tap_overtakes_what_was_typed_unless_that_is_patched(page, tmp_path, query, used):
    (app := tmp_path / "form.py").write_text(FORM)
    with panel_server(app) as server, page:
        page.goto(f"{server}/form{query}")
        page.wait_for_function("window.Bokeh?.documents?.[0]?.is_idle")
        page.get_by_label("Dimension").fill("2")
        page.get_by_role("button", name="Train").dispatch_event("click")
        expect(page.get_by_text("Trained at")).to_have_text(f"Trained at {used}")
