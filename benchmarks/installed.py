"""Check an install from outside the checkout: `python -m benchmarks.installed PATH/TO/bin/sympdash`.

Every page must draw in Chromium with no console error or outside request, and the shipped results must show.
"""

from __future__ import annotations

import sys

from playwright.sync_api import sync_playwright

from benchmarks.browsing import Visit, free_port, launch_chromium, running, wait_until_drawn
from sympdash.app.pages.registry import PAGES


def check(command: str) -> None:
    port = free_port()
    serve = [command, "serve", "--port", str(port), "--no-warm-up"]
    with running(serve, port), sync_playwright() as playwright, Visit(launch_chromium(playwright)) as visit:
        for slug in PAGES:
            visit.page.goto(f"http://localhost:{port}/{slug}")
            wait_until_drawn(visit.page)
            visit.page.locator("canvas").first.wait_for(state="attached")
            if slug in ("workbench", "study"):
                visit.page.get_by_text("shipped").first.wait_for()
        if visit.problems:
            raise SystemExit("\n".join(visit.problems))


if __name__ == "__main__":
    check(sys.argv[1])
