"""A server on loopback and a watched Chromium page, for benchmarks, screenshots and browser tests."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import Browser, Page, Playwright, Route

APPS = Path(__file__).parent.parent / "apps"
TIMEOUT_MS = 180_000
_LOCAL_HOSTS = {None, "localhost", "127.0.0.1"}


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until_listening(process: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + TIMEOUT_MS / 1000
    while not _listens(port):
        if process.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"It did not start: {process.args}")
        time.sleep(0.1)


@contextmanager
def running(command: list[str], port: int) -> Iterator[subprocess.Popen[bytes]]:
    """Run a server with an empty cache of its own, from when it listens on `port` until the block ends."""
    with tempfile.TemporaryDirectory() as cache:
        process = subprocess.Popen(command, env=os.environ | {"SYMPDASH_CACHE_DIR": cache})
        try:
            wait_until_listening(process, port)
            yield process
        finally:
            process.kill()
            process.wait()


@contextmanager
def panel_server(*scripts: Path) -> Iterator[str]:
    """The address of `panel serve` on the scripts, or on every app."""
    port = free_port()
    files = map(str, scripts or sorted(APPS.glob("*.py")))
    options = ["--address", "127.0.0.1", "--port", str(port), "--log-level", "warning"]
    with running([sys.executable, "-m", "panel", "serve", *files, *options], port):
        yield f"http://localhost:{port}"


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


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
