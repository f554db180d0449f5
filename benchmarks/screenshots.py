"""Remake the README's pictures in assets/ from the running dashboard."""

from __future__ import annotations

import io
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.support.chromium import Visit, launch_chromium, wait_until_drawn
from tests.support.servers import panel_server

ASSETS = Path(__file__).parent.parent / "assets"
# Each page, with a text that it shows only when it is complete.
PAGES = {"workbench": "times below PSD", "torus": "prediction error"}


def main() -> None:
    ASSETS.mkdir(exist_ok=True)
    with panel_server() as url, sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        for name, text in PAGES.items():
            with Visit(browser) as visit:
                visit.page.goto(f"{url}/{name}?playing=false&position=0.5")
                visit.page.get_by_text(text).first.wait_for()
                wait_until_drawn(visit.page)
                # Widgets fill in their values after Bokeh calls the page drawn.
                visit.page.evaluate(
                    "new Promise((done) => setTimeout(() => requestIdleCallback(done), 2000))"
                )
                picture = Image.open(io.BytesIO(visit.page.screenshot(animations="disabled")))
            if visit.problems:
                raise RuntimeError(f"The {name} page has problems: {visit.problems}")
            path = ASSETS / f"{name}.png"
            # A palette takes a third of the room, and plots have few colours.
            picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
                path, optimize=True
            )
            print(f"{path}: {path.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
