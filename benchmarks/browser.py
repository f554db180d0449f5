"""The dashboard in Chromium, beside the least that Panel can do in the same template.

Both sides of a ratio are timed in turn by the page's own clock, on one warm server.
Arguments select rows: a page's name for its first view, and `move` for the slider.
"""

from __future__ import annotations

import statistics
import sys
from collections.abc import Sequence
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.common import duration
from tests.support.chromium import TIMEOUT_MS, launch_chromium
from tests.support.markdown import print_table
from tests.support.servers import APPS, panel_server

VISITS = 5
MOVES = 15
YARDSTICKS = Path(__file__).parent / "yardsticks"

_HELPERS = """
window.painted = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))
window.models = () => [...Bokeh.documents[0].all_models]
window.shows = (text) => models().some((model) => model.text?.includes?.(text))
window.plotted = () => models().filter((model) => model.type === "Figure")
  .every((model) => Bokeh.index.find_one(model)?.has_finished())
window.complete = async (text) => {
  while (!(window.Bokeh?.documents?.[0]?.is_idle && shows(text) && plotted())) {
    await new Promise((go) => setTimeout(go, 10))
  }
  await painted()
  return performance.now() / 1000
}
// From the next key press to the paint after the last data that it causes the server to send.
window.timeMove = () => new Promise((done) => {
  const sources = models().filter((model) => model.type === "ColumnDataSource")
  let [pressed, timer] = [null, null]
  addEventListener("keydown", () => { pressed = performance.now() }, {once: true, capture: true})
  const arrived = async () => {
    await painted()
    const seconds = (performance.now() - pressed) / 1000
    clearTimeout(timer)
    timer = setTimeout(() => {
      for (const source of sources) source.properties.data.change.disconnect(arrived)
      done(seconds)
    }, 400)
  }
  for (const source of sources) source.properties.data.change.connect(arrived)
})
"""
# What a page shows only when it is complete. The workbench's needs both the autoencoder and PSD solved.
_COMPLETE = {
    "empty": "Empty",
    "workbench": "times below PSD",
    "torus": "prediction error",
    "moving-wave": "No linear basis",
    "prediction": "inner product",
    "long-times": "fair test",
    "study": "shipped with sympdash",
    "inverse": "Each model sees only the noisy sensors",
}
_MOVE = "move"
ROWS = [*list(_COMPLETE)[1:], _MOVE]
Row = tuple[str, float, str, float]


def visit(browser: Browser, url: str, name: str) -> tuple[Page, float]:
    """A new visitor's page, and the seconds until it was complete."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(TIMEOUT_MS)
    page.add_init_script(_HELPERS)
    page.goto(f"{url}/{name}", wait_until="commit")
    if name not in _COMPLETE:
        page.get_by_role("slider").wait_for()
        return page, 0.0
    return page, page.evaluate("text => complete(text)", _COMPLETE[name])


def first_views(browser: Browser, url: str, names: Sequence[str]) -> list[Row]:
    seconds: dict[str, list[float]] = {name: [] for name in ("empty", *names)}
    for _ in range(VISITS + 1):
        for name, found in seconds.items():
            page, taken = visit(browser, url, name)
            found.append(taken)
            page.close()
    median = {name: statistics.median(found[1:]) for name, found in seconds.items()}
    return [
        (f"first complete view: {name}", median[name], "an empty page", median["empty"]) for name in names
    ]


def slider_move(browser: Browser, url: str, name: str, key: str, paused: bool = False) -> float:
    """Each press of the arrow `key` gives a value of μ that the server has not solved before."""
    page, _ = visit(browser, url, name)
    if paused:
        page.keyboard.press("Space")
    page.get_by_role("slider", name="μ").focus()
    seconds = []
    for _ in range(MOVES + 1):
        page.evaluate("() => { window.move = timeMove() }")
        page.keyboard.press(key)
        seconds.append(page.evaluate("move"))
    page.close()
    return statistics.median(seconds[1:])


def slider_moves(browser: Browser, url: str) -> list[Row]:
    trivial = slider_move(browser, url, "slider", "ArrowRight")
    playing = slider_move(browser, url, "workbench", "ArrowRight")
    paused = slider_move(browser, url, "workbench", "ArrowLeft", paused=True)
    return [
        ("μ moved to plots redrawn, playing", playing, "a slider and one curve", trivial),
        ("μ moved to plots redrawn, paused", paused, "a slider and one curve", trivial),
    ]


def main(wanted: Sequence[str] = ROWS) -> None:
    if unknown := set(wanted) - set(ROWS):
        sys.exit(f"Unknown rows: {', '.join(sorted(unknown))}. Choose from {', '.join(ROWS)}.")
    pages = [name for name in wanted if name != _MOVE]
    with (
        panel_server(*APPS.glob("*.py"), *YARDSTICKS.glob("*.py")) as url,
        sync_playwright() as playwright,
    ):
        browser = launch_chromium(playwright)
        rows = first_views(browser, url, pages) if pages else []
        if _MOVE in wanted:
            rows += slider_moves(browser, url)
    print_table(
        ["job", "time", "yardstick", "its time", "ratio"],
        ([job, duration(a), name, duration(b), f"{a / b:.2f}"] for job, a, name, b in rows),
    )


if __name__ == "__main__":
    main(sys.argv[1:] or ROWS)
