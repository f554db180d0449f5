"""Check an install from outside the checkout: `python -m benchmarks.installed PATH/TO/bin/sympdash`.

Every page must draw in Chromium with no console error or outside request, and the shipped results must show.
"""

from __future__ import annotations

import sys

from playwright.sync_api import sync_playwright

from sympdash.app.pages.registry import PAGES
from tests.support.chromium import Visit, launch_chromium, wait_until_drawn
from tests.support.servers import sympdash_server


def check(command: str) -> None:
    with (
        sympdash_server("--no-warm-up", program=[command]) as served,
        sync_playwright() as playwright,
        Visit(launch_chromium(playwright)) as visit,
    ):
        for slug in PAGES:
            visit.page.goto(f"{served.url}/{slug}")
            wait_until_drawn(visit.page)
            visit.page.locator("canvas").first.wait_for(state="attached")
            if slug in ("workbench", "study"):
                visit.page.get_by_text("shipped").first.wait_for()
        if visit.problems:
            raise SystemExit("\n".join(visit.problems))


if __name__ == "__main__":
    check(sys.argv[1])
