"""Remake the pictures in assets/, from the running dashboard and from the tutorial's code."""

from __future__ import annotations

import io
import tempfile
from contextlib import chdir
from pathlib import Path

import holoviews as hv
from PIL import Image
from playwright.sync_api import Browser, sync_playwright

from tests.support.chromium import Visit, launch_chromium, wait_until_drawn
from tests.support.servers import panel_server
from tests.support.tutorial import follow_tutorial

ASSETS = Path(__file__).parent.parent / "assets"
# Each page, with a text that it shows only when it is complete.
PAGES = {"workbench": "times below PSD", "torus": "prediction error"}


def save(screenshot: bytes, path: Path) -> None:
    picture = Image.open(io.BytesIO(screenshot)).convert("RGB")
    # A palette takes a third of the room, and plots have few colours.
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(path, optimize=True)
    print(f"{path}: {path.stat().st_size // 1000} kB")


def tutorial_pictures(browser: Browser) -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Visit(browser) as visit:
        for path, plot in follow_tutorial()[1].items():
            hv.save(plot, "plot.html", resources="inline", toolbar=False)
            visit.page.goto(Path("plot.html").resolve().as_uri())
            wait_until_drawn(visit.page)
            save(visit.page.locator("[data-root-id] > div").first.screenshot(), path)


def main() -> None:
    ASSETS.mkdir(exist_ok=True)
    with panel_server() as url, sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        tutorial_pictures(browser)
        for name, text in PAGES.items():
            with Visit(browser) as visit:
                visit.page.goto(f"{url}/{name}?playing=false&position=0.5")
                visit.page.get_by_text(text).first.wait_for()
                wait_until_drawn(visit.page)
                # Widgets fill in their values after Bokeh calls the page drawn.
                visit.page.evaluate(
                    "new Promise((done) => setTimeout(() => requestIdleCallback(done), 2000))"
                )
                save(visit.page.screenshot(animations="disabled"), ASSETS / f"{name}.png")
            if visit.problems:
                raise RuntimeError(f"The {name} page has problems: {visit.problems}")


if __name__ == "__main__":
    main()
