"""Debian's Firefox and WebKitGTK, which Playwright cannot drive, behind the few WebDriver commands that we need.

Debian has no geckodriver, but Firefox takes the same commands on its own Marionette port.
"""

from __future__ import annotations

import base64
import http.client
import json
import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from tests.support.chromium import TIMEOUT_MS
from tests.support.servers import free_port, listens, wait_until_started

# Each command's name in Marionette, and its method and path over HTTP.
_COMMANDS = {
    "Navigate": ("POST", "url"),
    "ExecuteScript": ("POST", "execute/sync"),
    "PerformActions": ("POST", "actions"),
    "SetWindowRect": ("POST", "window/rect"),
    "TakeScreenshot": ("GET", "screenshot"),
}
_FIREFOX_PREFERENCES = {
    # Marionette switches off updates and telemetry. With no name lookups, nothing else gets out either.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "app.normandy.enabled": False,
    "nimbus.rollouts.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
# `find` gives the shown elements that match a selector and hold a text, through every shadow root.
# WebKit logs nothing under automation, so the page collects its own errors, from the first command on.
_PRELUDE = """
if (!window.problems) {
  window.problems = []
  addEventListener("error", (event) => problems.push(event.message))
  addEventListener("unhandledrejection", (event) => problems.push(String(event.reason)))
  console.error = (...parts) => problems.push(parts.join(" "))
}
const all = (root) => [...root.querySelectorAll("*")].flatMap((e) => [e, ...(e.shadowRoot ? all(e.shadowRoot) : [])])
const find = (selector, text = "") => all(document)
  .filter((e) => e.matches(selector) && e.getClientRects().length && e.textContent.includes(text))
"""


class Window:
    """A browser's one window. Its clicks and keys are real input events."""

    def __init__(self, send: Callable[..., Any]) -> None:
        self._send = send
        self.resize(1366, 850)

    @property
    def problems(self) -> list[str]:
        """The open page's uncaught exceptions and console errors."""
        return self.evaluate("problems")

    def open(self, url: str) -> None:
        self._send("Navigate", url=url)
        self.wait_for("window.Bokeh?.documents?.[0]?.is_idle && !find('#loader').length")

    def resize(self, width: int, height: int) -> None:
        self._send("SetWindowRect", width=width, height=height)

    def evaluate(self, expression: str) -> Any:
        """The expression may use `find(selector, text)`."""
        return self._send("ExecuteScript", script=f"{_PRELUDE}return {expression}", args=[])

    def wait_for(self, expression: str) -> Any:
        deadline = time.monotonic() + TIMEOUT_MS / 1000
        while not (value := self.evaluate(expression)):
            if time.monotonic() > deadline:
                raise TimeoutError(f"Never true: {expression}. Errors: {self.problems}")
            time.sleep(0.1)
        return value

    def shows(self, text: str, selector: str = "h1, h2, h3, p, span, th, td") -> None:
        self.wait_for(f"find({json.dumps(selector)}, {json.dumps(text)}).length")

    def click(self, selector: str, text: str = "", drag: tuple[int, int] = (0, 0)) -> None:
        """Press in the middle of the first match, and let go `drag` pixels further."""
        x, y = self.wait_for(
            f"""find({json.dumps(selector)}, {json.dumps(text)}).filter((e) => !e.disabled).slice(0, 1).map((e) => {{
              e.scrollIntoView({{block: "nearest"}})
              const box = e.getBoundingClientRect()
              return [box.x + box.width / 2, box.y + box.height / 2].map(Math.round)
            }})[0]"""
        )
        self._act(
            "pointer",
            {"type": "pointerMove", "x": x, "y": y},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerMove", "x": x + drag[0], "y": y + drag[1]},
            {"type": "pointerUp", "button": 0},
        )

    def type(self, keys: str) -> None:
        self._act("key", *({"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")))

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self._send("TakeScreenshot", full=False)))

    def _act(self, device: str, *actions: dict[str, Any]) -> None:
        self._send("PerformActions", actions=[{"type": device, "id": device, "actions": list(actions)}])


@contextmanager
def firefox() -> Iterator[Window]:
    port = free_port()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        preferences = (_FIREFOX_PREFERENCES | {"marionette.port": port}).items()
        lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences)
        Path(home, "user.js").write_text("".join(lines))
        command = ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", home]
        with (
            _started(command, port, home),
            socket.create_connection(("127.0.0.1", port), TIMEOUT_MS / 1000) as connection,
            connection.makefile("rb") as replies,
        ):

            def receive() -> Any:
                length = b""
                while (digit := replies.read(1)).isdigit():
                    length += digit
                return json.loads(replies.read(int(length)))

            def send(name: str, **parameters: Any) -> Any:
                message = json.dumps([0, 0, f"WebDriver:{name}", parameters]).encode()
                connection.sendall(b"%d:%s" % (len(message), message))
                *_, error, result = receive()
                if error:
                    raise RuntimeError(f"{name}: {error['message']}")
                return result.get("value")

            receive()  # its greeting
            send("NewSession")
            yield Window(send)


@contextmanager
def webkit() -> Iterator[Window]:
    port = free_port()
    command = ["xvfb-run", "-a", "-s", "-screen 0 1600x1000x24", "WebKitWebDriver", f"--port={port}"]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, _started(command, port, home):

        def request(method: str, path: str, body: Any) -> Any:
            with closing(http.client.HTTPConnection("127.0.0.1", port, TIMEOUT_MS / 1000)) as connection:
                connection.request(method, path, json.dumps(body) if method == "POST" else None)
                reply = connection.getresponse()
                value = json.load(reply)["value"]
            if reply.status != 200:
                raise RuntimeError(f"{path}: {value}")
            return value

        options = {
            "binary": str(next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser"))),
            "args": ["--automation"],
        }
        wanted = {"capabilities": {"alwaysMatch": {"webkitgtk:browserOptions": options}}}
        session = request("POST", "/session", wanted)["sessionId"]

        def send(name: str, **parameters: Any) -> Any:
            method, path = _COMMANDS[name]
            return request(method, f"/session/{session}/{path}", parameters)

        yield Window(send)


@contextmanager
def _started(command: list[str], port: int, home: str) -> Iterator[None]:
    """Run a program with a home of its own, and end it with all its children."""
    environment = {"PATH": os.environ["PATH"], "HOME": home, "TMPDIR": home, "LANG": "C.UTF-8"}
    environment["MOZ_REMOTE_SETTINGS_DEVTOOLS"] = "1"  # or Firefox ignores services.settings.server
    process = subprocess.Popen(command, env=environment, start_new_session=True)
    try:
        wait_until_started(process, lambda: listens(port))
        yield
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait()
