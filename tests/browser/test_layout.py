"""A served page skips most of Bokeh's layout passes, and its plots must still follow their room."""

import pytest

from tests.support.chromium import wait_until_drawn

PLOTS = """[...Bokeh.documents[0].all_models].filter((model) => model.renderers && model.x_range)
  .map((model) => Bokeh.index.find_one(model)).filter((view) => view?.el.checkVisibility())"""
FITTED = f"""{PLOTS}.length && {PLOTS}.every((view) => {{
  const {{width, height}} = view.el.getBoundingClientRect()
  const canvas = view.canvas_view.bbox
  const framed = view.frame.bbox.width > width / 2 && view.frame.bbox.right <= width + 1
  return framed && Math.abs(canvas.width - width) < 2 && Math.abs(canvas.height - height) < 2
}})"""
WIDTH = f"{PLOTS}[0].frame.bbox.width"


@pytest.mark.parametrize("slug", ["workbench", "torus"])
def test_plots_follow_the_window_and_the_drawer(server, page, slug):
    page.goto(f"{server}/{slug}")
    wait_until_drawn(page)
    assert (
        page.evaluate("Bokeh.require('core/visuals/visual').VisualProperties.prototype._get_css_value()")
        == ""
    )
    for widen in (
        lambda: page.set_viewport_size({"width": 1700, "height": 950}),
        page.get_by_role("button", name="drawer").click,
    ):
        page.wait_for_function(FITTED)
        width = page.evaluate(WIDTH)
        widen()
        page.wait_for_function(f"{WIDTH} > {width} + 100")
    page.wait_for_function(FITTED)
