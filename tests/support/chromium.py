"""A watched Chromium page, for benchmarks, screenshots and browser tests."""

from __future__ import annotations

import shutil
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import Browser, Page, Playwright, Route

TIMEOUT_MS = 180_000
_LOCAL_HOSTS = {None, "localhost", "127.0.0.1"}


def launch_chromium(playwright: Playwright) -> Browser:
    path = shutil.which("chromium")
    if path is None:
        raise RuntimeError("Chromium is not installed, or not on the PATH as `chromium`.")
    return playwright.chromium.launch(executable_path=path)


class Visit:
    """One visitor's page. `problems` lists its console errors and its outside requests, which are blocked."""

    def __init__(self, browser: Browser, width: int = 1366, height: int = 768, **options: Any) -> None:
        self.problems: list[str] = []
        self._context = browser.new_context(viewport={"width": width, "height": height}, **options)
        self._context.set_default_timeout(TIMEOUT_MS)
        self._context.route(lambda url: urlsplit(url).hostname not in _LOCAL_HOSTS, self._block)
        self._context.on("weberror", lambda event: self.problems.append(f"uncaught: {event.error}"))
        self._context.on("console", self._listen)
        self.page = self._context.new_page()

    def __enter__(self) -> Visit:
        return self

    def __exit__(self, *_: object) -> None:
        self._context.close()

    def _block(self, route: Route) -> None:
        self.problems.append(f"outside request: {route.request.url}")
        route.abort()

    def _listen(self, message: Any) -> None:
        if message.type == "error":
            self.problems.append(f"console: {message.text} ({message.location.get('url')})")


def wait_until_drawn(page: Page) -> None:
    """Wait until Bokeh has rendered and painted the whole document."""
    page.wait_for_function("window.Bokeh?.documents?.[0]?.is_idle")
    # The template's spinner stays a moment longer, and takes the mouse's events.
    page.locator("#loader").wait_for(state="hidden")
