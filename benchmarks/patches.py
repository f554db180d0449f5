"""What each patch that is there for speed saves: the workbench with all of them, and without one at a time.

The figures are the processor time of Chromium's main thread, and how often it restyled the page and laid it out.
The counts do not depend on the machine.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from sympdash.app.compat import repaint
from sympdash.app.compat.browser import Tuning
from sympdash.app.shell import shell
from tests.support.chromium import Visit, launch_chromium, wait_until_drawn
from tests.support.markdown import print_table
from tests.support.servers import panel_server

VISITS = 2
FRAMES = 10
MOVES = 4
# Each paragraph of tuning.js, by a text that only it has.
IN_TUNING = {
    "CSS overrides": "_get_css_value",
    "unchanged styles": "InlineStyleSheet.prototype",
    "glyph positions": "update_position",
    "axes of overlays": "checkLayout",
    "resizing": "_after_resize",
}
LEFT_OUT = ("nothing", *IN_TUNING, "tuning.js", "repaint.py")
_APP = """
import panel as pn
import sympdash as sd
from benchmarks.patches import leave_out

leave_out(pn.state.session_args["without"][0].decode())
sd.dashboard(page="workbench").servable()
"""
_METRICS = ("TaskDuration", "RecalcStyleCount", "LayoutCount")
_PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
_IN_SESSION = repaint.in_session


def leave_out(name: str) -> None:
    """In the server, for the session that is being built."""
    paragraphs = Tuning._esm_path().read_text(encoding="utf-8").split("\n\n")
    kept = (text for text in paragraphs if name not in IN_TUNING or IN_TUNING[name] not in text)
    script = "export function render() {}" if name == "tuning.js" else "\n\n".join(kept)
    shell.Tuning = type(f"Tuning{LEFT_OUT.index(name)}", (Tuning,), {"_esm": script})
    repaint.in_session = (lambda: False) if name == "repaint.py" else _IN_SESSION


def jobs(page: Page, url: str) -> Iterator[tuple[str, int]]:
    """Does each job, and then gives its name and how often it was done."""
    page.goto(url)
    page.get_by_text("times below PSD").wait_for()
    wait_until_drawn(page)
    yield "first view", 1
    for _ in range(FRAMES):
        page.keyboard.press("ArrowRight")
        page.evaluate(_PAINTED)
    yield "a frame", FRAMES
    page.get_by_role("slider", name="μ").focus()
    for _ in range(MOVES):
        page.keyboard.press("ArrowRight")
        page.wait_for_timeout(400)
    yield "a move of μ", MOVES
    page.get_by_role("button", name="Architecture and training").click()
    page.get_by_label("Steps", exact=True).wait_for()
    yield "opening the options", 1


def costs(browser: Browser, url: str) -> dict[str, np.ndarray]:
    """The `_METRICS` of doing each job once."""
    with Visit(browser) as visit:
        tools: Any = visit.page.context.new_cdp_session(visit.page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        found, before = {}, np.zeros(len(_METRICS))
        for job, count in jobs(visit.page, url):
            visit.page.wait_for_timeout(500)
            visit.page.evaluate("new Promise(requestIdleCallback)")
            metrics = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
            after = np.array([metrics[name] for name in _METRICS])
            found[job], before = (after - before) / count, after
        return found


def cell(visits: list[np.ndarray]) -> str:
    seconds, restyles, layouts = np.min(visits, axis=0)
    return f"{1000 * seconds:,.0f} ms, {restyles:.0f}, {layouts:.0f}"


def main() -> None:
    visits: dict[str, list[dict[str, np.ndarray]]] = {name: [] for name in LEFT_OUT}
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        (app := Path(folder, "app.py")).write_text(_APP)
        with panel_server(app) as server:
            browser, url = launch_chromium(playwright), f"{server}/app?playing=false&without="
            names = list(costs(browser, url + LEFT_OUT[0]))  # It also warms the server.
            for name in VISITS * LEFT_OUT:
                visits[name].append(costs(browser, url + name))
    rows = ([name, *(cell([one[job] for one in found]) for job in names)] for name, found in visits.items())
    print_table(["left out", *names], rows)


if __name__ == "__main__":
    main()
