"""The lessons in Chromium, served and exported."""

import subprocess
import sys
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.chromium import wait_until_drawn

MODEL = "Bokeh.documents[0].get_model_by_name"
PAUSED = "playing=false&position=0.5"


def open_lesson(page, url):
    page.goto(url)
    wait_until_drawn(page)
    expect(page.locator(".clock")).to_contain_text("t = ")


def outline(page, method):
    """The drawn orbit, reduced to one number that changes when it turns."""
    return page.evaluate(
        f"{MODEL}('{method} orbit').data_source.get('ys').flat().reduce((a, y) => a + (y * y || 0), 0)"
    )


def canvas_centre(page, method):
    return page.evaluate(f"""() => {{
        const box = Bokeh.index.find_one({MODEL}('{method} canvas')).el.getBoundingClientRect()
        return [box.x + box.width / 2, box.y + box.height / 2]
    }}""")


def wait_for(page, condition):
    for _ in range(600):
        if condition():
            return
        page.wait_for_timeout(100)
    raise AssertionError("The page never reached the expected state.")


def drag_and_check_linked_cameras(page):
    before = outline(page, "psd")
    x, y = canvas_centre(page, "pod")
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 100, y + 40, steps=3)
    page.mouse.up()
    wait_for(page, lambda: outline(page, "psd") != before and outline(page, "pod") == outline(page, "psd"))


def query(page):
    return {key: texts[0] for key, texts in parse_qs(urlsplit(page.url).query).items()}


def test_the_torus_makes_its_point_unasked_and_a_link_restores_its_view(server, new_page):
    page = new_page()
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    open_lesson(page, f"{server}/torus")
    for text in ("POD fits better than PSD, but predicts worse", "fit error 34.5%", "prediction error 120%"):
        expect(page.get_by_text(text)).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("button", name="Pause")).to_be_in_viewport(ratio=1)

    def plays_in_silence():
        count, point = len(sent), page.evaluate(f"{MODEL}('psd point').get('x')[0]")
        page.wait_for_function(f"Math.abs({MODEL}('psd point').get('x')[0] - {point}) > 0.2")
        return len(sent) == count

    wait_for(page, plays_in_silence)
    page.keyboard.press("Space")
    drag_and_check_linked_cameras(page)
    page.get_by_role("slider").nth(5).press("PageDown")
    wait_for(page, lambda: {"azimuth", "position", "p2"} <= set(query(page)))
    expect(page.get_by_text("fit error 34.5%")).to_have_count(0)
    assert (query(page)["azimuth"], query(page)["elevation"]) == ("17", "48")

    other = new_page()
    open_lesson(other, page.url)
    assert outline(other, "pod") == pytest.approx(outline(page, "pod"), rel=1e-4)
    for selector in (".clock", ".question p"):
        expect(other.locator(selector)).to_have_text(page.locator(selector).inner_text())


def test_keys_drive_the_animation_unless_a_control_has_them(server, page):
    open_lesson(page, f"{server}/torus?{PAUSED}")
    clock = page.locator(".clock")
    for key, time in [("ArrowRight", 100.1), ("Shift+ArrowLeft", 99.1), ("Home", 0.0), ("ArrowLeft", 0.0)]:
        page.keyboard.press(key)
        expect(clock).to_have_text(f"t = {time}")
    page.get_by_role("slider").first.press("ArrowRight")
    wait_for(page, lambda: query(page).get("phi1") == "0.06")
    expect(clock).to_have_text("t = 0.0")
    page.locator(".question h1").click()
    page.keyboard.press("Space")
    expect(clock).not_to_have_text("t = 0.0")


def test_bad_link_values_cost_only_themselves_and_stay_text(server, page):
    markup = "<img src=x onerror=document.title='ran'>"
    open_lesson(
        page, f"{server}/torus?phi1={quote(markup)}&t_end=1e9&q1=1?q2=1&guess={quote(markup)}&p2=0.5&{PAUSED}"
    )
    notice = page.get_by_role("alert").filter(has_text="Ignored")
    expect(notice).to_contain_text(f"Ignored phi1={markup}")
    expect(notice).to_contain_text("Ignored q1=1?q2=1")
    expect(notice).to_contain_text("t_end must be between 10 and 1,000")
    expect(page.locator(".question h1")).to_have_text("POD fits as well as PSD, and predicts as well")
    assert page.locator("img[src=x]").count() == 0
    wait_for(page, lambda: set(query(page)) == {"p2", "playing", "position"})


def test_a_state_at_rest_says_so_and_recovers(server, page):
    page.goto(f"{server}/torus?p1=0&p2=0&{PAUSED}")
    expect(page.get_by_text("Both oscillators are at rest")).to_be_visible()
    page.get_by_role("slider").nth(4).press("ArrowRight")
    expect(page.get_by_text("fit error").first).to_be_visible()
    wait_for(page, lambda: outline(page, "pod") > 0)


def test_each_lesson_asks_before_it_shows(server, page):
    open_lesson(page, f"{server}/torus?revealed=false&{PAUSED}")
    lessons = [
        ("1 Why POD fails", "prediction error 120%", "A POD", "It is “PSD”"),
        ("2 Moving wave", "best 4 vectors (POD)", "C 11 to 20", "which is right"),
        ("3 Prediction", "Balanced POD", "A Under 1%", "It is “Over 100%"),
        ("4 Long times", "Bounded energy is not accuracy", "C By over 100%", "which is right"),
    ]
    for title, result, choice, feedback in lessons:
        page.get_by_role("link", name=title).click()
        button = page.get_by_role("button", name=choice, exact=True)
        expect(button).to_be_visible()
        expect(page.get_by_text(result).first).to_be_hidden()
        button.click()
        expect(page.get_by_text(result).first).to_be_visible()
        expect(page.locator(".feedback")).to_contain_text(feedback)
    page.get_by_text("Balance q and p").click()
    expect(page.locator(".feedback")).to_contain_text("It is “By 1% to 100%”")
    wait_for(page, lambda: query(page).get("balance") == "true")
    assert query(page)["guess"] == "C"


def test_a_phone_fits_the_torus_and_turns_it_by_touch(server, new_page):
    page = new_page(width=390, height=844, has_touch=True, is_mobile=True)
    open_lesson(page, f"{server}/torus?{PAUSED}")
    expect(page.get_by_text("Data length T")).to_be_hidden()
    for selector in (".question", ".player", ".caption", ".key", ".sections", ".formula"):
        for item in page.locator(selector).all():
            assert item.evaluate("e => e.getBoundingClientRect().x + e.scrollWidth") <= 390
    x, y = canvas_centre(page, "pod")
    assert canvas_centre(page, "psd")[0] == pytest.approx(x)
    touch = page.context.new_cdp_session(page)
    for kind, shift in [("touchStart", 0), ("touchMove", 40), ("touchMove", 100)]:
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x + shift, "y": y}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    wait_for(page, lambda: query(page).get("azimuth") == "17")


def export(file, *arguments):
    subprocess.run([sys.executable, "-m", "sympdash", "export", *arguments, "--out", file], check=True)


def test_an_exported_torus_reveals_plays_and_rotates_offline(page, tmp_path):
    file = tmp_path / "torus.html"
    export(file, "torus")
    open_lesson(page, file.as_uri())
    expect(page.get_by_text("prediction error 120%")).to_be_hidden()
    assert page.evaluate(f"{MODEL}('pod path').visible") is False
    page.get_by_role("button", name="C PSD").click()
    expect(page.get_by_text("prediction error 120%")).to_be_visible()
    assert page.evaluate(f"{MODEL}('pod path').visible") is True
    clock = page.locator(".clock")
    expect(clock).not_to_have_text(clock.inner_text())
    page.keyboard.press("Space")
    drag_and_check_linked_cameras(page)
    width = f"{MODEL}('pod path').glyph.line_width.value"
    thin = page.evaluate(width)
    page.get_by_role("button", name="Projector").click()
    page.wait_for_function(f"{width} > 1.5 * {thin}")


def test_an_exported_wave_shows_the_frame_of_its_clock(page, tmp_path):
    file = tmp_path / "wave.html"
    export(file, "moving-wave", "--set", "playing=false", "--set", "position=1")
    open_lesson(page, file.as_uri())
    peak = """() => {
        const source = [...Bokeh.documents[0].all_models].find((model) => model.name === "Displacement q: full")
        const q = [...source.get("y")]
        return source.get("x")[q.indexOf(Math.max(...q))]
    }"""
    # The pulse starts at −μ/2 and moves at μ = 0.625.
    assert page.evaluate(peak) == pytest.approx(0.3125, abs=0.015)
    page.keyboard.press("Home")
    assert page.evaluate(peak) == pytest.approx(-0.3125, abs=0.015)
