"""Every page and an exported lesson in Firefox, and in WebKit, the engine of every browser on an iPhone."""

import os
import shutil

import pytest

from sympdash.app.pages.lessons.export import lesson_html
from tests.support.other_browsers import firefox, webkit

ORBIT = "String(Bokeh.documents[0].get_model_by_name('psd orbit').data_source.get('ys')[0].slice(0, 9))"
CLOCK = "find('.clock')[0].textContent"
PAINTED = """find("canvas").filter(({width}) => width > 99)
  .some((canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean))"""


@pytest.fixture(
    scope="module",
    params=[(firefox, ["firefox-esr"]), (webkit, ["WebKitWebDriver", "xvfb-run"])],
    ids=["firefox", "webkit"],
)
def window(request):
    start, programs = request.param
    if not all(map(shutil.which, programs)) and not os.environ.get("CI"):
        pytest.skip(f"This needs {' and '.join(programs)}")
    with start() as window:
        yield window


def play_and_turn_the_torus(window):
    window.click("button", "PSD")
    window.shows("prediction error 120%")
    clock, orbit = window.evaluate(CLOCK), window.evaluate(ORBIT)
    window.type(" ")
    window.wait_for(f"{CLOCK} !== {clock!r}")
    window.type(" ")
    window.click(".bk-Plot", drag=(60, 20))
    window.wait_for(f"{ORBIT} !== {orbit!r}")


def test_every_page_answers(server, window):
    window.open(f"{server}/torus?revealed=false&playing=false")
    play_and_turn_the_torus(window)
    for title, button, result in [
        ("2 Moving wave", "11 to 20", "which is right"),
        ("3 Prediction", "Under 1%", "Balanced POD"),
        ("4 Long times", "By over 100%", "Bounded energy is not accuracy"),
        ("Workbench", "Runs and downloads", "The shipped model"),
        ("Study", None, "Symplecticity defect"),
        ("Inverse and control", "Optimal control", "Predicted cost"),
    ]:
        window.click("nav a", title)
        if button:
            window.click("button", button)
        window.shows(result)
        window.wait_for(PAINTED)
    window.click("button", "Share")
    window.shows("opens on this machine only")
    assert window.problems == []


def test_an_exported_lesson_reveals_plays_and_rotates(window, tmp_path):
    file = tmp_path / "torus.html"
    file.write_text(lesson_html("torus", {"playing": "false"}), encoding="utf-8")
    window.open(file.as_uri())
    play_and_turn_the_torus(window)
    assert window.problems == []
