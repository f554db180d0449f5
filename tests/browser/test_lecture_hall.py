"""The pages on a projector and on a phone, with the keys and the Back button, in Chromium."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from sympdash.app.pages.registry import PAGES
from tests.support.chromium import wait_until_drawn

MODEL = "Bokeh.documents[0].get_model_by_name"
SCROLLS_SIDEWAYS = """(element) => {
  for (let box = element; box; box = box.parentElement) if (box.scrollWidth > box.clientWidth + 1) return true
  return false
}"""


def visit(page, url):
    page.goto(url)
    wait_until_drawn(page)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_a_projector_shows_both_tori_the_player_and_the_whole_header(server, page):
    visit(page, f"{server}/torus?projector=true&playing=false")
    boxes = f"""['pod', 'psd'].map((method) => Bokeh.index.find_one({MODEL}(`${{method}} canvas`)))
      .every(({{el, canvas_view}}) => {{
        const {{height, bottom}} = el.getBoundingClientRect()
        return height > 200 && bottom < innerHeight && Math.abs(canvas_view.bbox.height - height) < 2
      }})"""
    for click in ("Ask for a prediction first", "A POD"):
        button(page, click).click()
        for width, height in [(1024, 768), (1280, 720)]:
            page.set_viewport_size({"width": width, "height": height})
            page.wait_for_function(boxes)
            # The links stand in the header only where all of them fit.
            pages = page.get_by_role("link", name="Inverse") if width == 1280 else page.get_by_label("Page")
            for item in (button(page, "Play"), button(page, "Share"), pages, page.locator(".question h1")):
                expect(item).to_be_in_viewport(ratio=0.99)


def test_no_page_scrolls_sideways_on_a_phone_which_can_leave_projector_mode(server, new_page):
    page = new_page(width=360, height=740, has_touch=True, is_mobile=True)
    visit(page, f"{server}/torus?projector=true&playing=false")
    content = page.locator(".main-content")

    def fits(text):
        expect(page.get_by_text(text).first).to_be_visible()
        return not content.evaluate(SCROLLS_SIDEWAYS)

    signs = ["The system and", "Distance costs", "Energy drift", "fair test", "shipped", "figure 4", "Misfit"]
    for slug, sign in zip(PAGES, signs, strict=True):
        page.get_by_label("Page", exact=True).select_option(slug)
        if slug in ("moving-wave", "prediction", "long-times"):
            button(page, "Just show me").tap()
        assert fits(sign), slug
    button(page, "Optimal control").tap()
    assert fits("Predicted cost")
    button(page, "Projector").tap()
    page.wait_for_function("getComputedStyle(document.documentElement).fontSize === '16px'")
    assert fits("Predicted cost")


def test_back_and_forward_go_through_the_pages_also_after_a_reload(server, page):
    visit(page, f"{server}/torus?p2=0.5&playing=false")
    torus, wave = page.get_by_text("POD misses 12.5%"), page.get_by_text("A pulse keeps its shape")
    page.get_by_role("link", name="2 Moving wave").click()
    expect(wave).to_be_visible()
    page.go_back()
    expect(torus).to_be_visible()
    page.go_forward()
    expect(wave).to_be_visible()
    page.wait_for_url(lambda url: urlsplit(url).query == "page=moving-wave")
    page.reload()
    expect(wave).to_be_visible()
    page.evaluate("history.back()")
    expect(torus).to_be_visible()


def test_space_pauses_after_a_click_but_presses_a_button_reached_by_tab(server, page):
    visit(page, f"{server}/torus?playing=false")
    projector, theme = button(page, "Projector"), page.get_by_role("button", name="theme")
    for clicked, then in [(projector, "Pause"), (theme, "Play"), (page.get_by_role("slider").first, "Pause")]:
        clicked.click(force=True)
        page.keyboard.press("Space")
        expect(button(page, then)).to_be_visible()
    page.wait_for_url(lambda url: "theme=dark" in url and "projector=true" in url)
    button(page, "Share").focus()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Space")
    expect(projector).to_have_attribute("aria-pressed", "false")
    expect(button(page, "Pause")).to_be_visible()


def test_a_curve_that_blows_up_stays_within_its_frame(server, page):
    visit(page, f"{server}/prediction?revealed=true&playing=false&position=0.95")
    painted = """() => {
      const plot = [...Bokeh.documents[0].all_models].find((model) => model.title?.text?.startsWith("Running"))
      const {canvas_view, frame} = Bokeh.index.find_one(plot)
      const {width, height} = canvas_view.overlays.ctx.canvas
      const {data} = canvas_view.overlays.ctx.getImageData(0, 0, width, height)
      const counts = [0, 0]
      for (let i = 0; i < width * height; i++) {
        if (data[4 * i + 3]) counts[Number(!frame.bbox.grow_by(2).contains(i % width, i / width))]++
      }
      return counts[0] > 2000 && counts
    }"""
    _, outside = page.wait_for_function(painted).json_value()
    assert outside == 0


def test_a_hidden_tab_does_not_keep_the_clock_at_an_earlier_time_span(server, page):
    visit(page, f"{server}/workbench?horizon=2&playing=false&position=1")
    expect(page.locator(".clock")).to_have_text("t = 2.000")
    page.get_by_role("tab", name="Network").click()
    page.wait_for_url("**tab=network*")
    page.get_by_role("slider").nth(1).press("Home")
    expect(page.locator(".clock")).to_have_text("t = 1.000")


def test_a_lesson_is_marked_while_it_is_recomputed_and_can_be_reset(server, page):
    visit(page, f"{server}/torus?p2=0.5&t_end=910&azimuth=40&guess=A&playing=false")
    # The mark may be gone before anyone looks for it.
    page.locator(".question h1").evaluate("""(heading) => {
      let box = heading
      while (box = box.getRootNode().host) {
        new MutationObserver(([{target}]) => { window.marked ||= target.matches(".stale") })
          .observe(box, {attributeFilter: ["class"]})
      }
    }""")
    page.get_by_role("slider").nth(6).press("ArrowRight")
    page.wait_for_function("window.marked")
    expect(page.locator(".stale")).to_have_count(0)
    expect(page.get_by_text("Recomputing")).to_have_count(0)

    button(page, "Reset lesson").click()
    expect(page.get_by_text("prediction error 120%")).to_be_visible()
    expect(page.get_by_role("slider").nth(5)).to_have_value("3")
    expect(page.locator(".feedback")).to_have_count(0)
    expect(button(page, "Pause")).to_be_visible()
    page.wait_for_url(f"{server}/torus")
