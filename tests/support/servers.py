"""Servers as child processes that are reached on loopback."""

from __future__ import annotations

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

APPS = Path(__file__).parents[2] / "apps"
_STARTUP_SECONDS = 180
_ANNOUNCEMENT = "sympdash is at "


@dataclass(frozen=True)
class Served:
    process: subprocess.Popen[bytes]
    given_port: int
    log: Path

    @property
    def output(self) -> str:
        return self.log.read_text(encoding="utf-8")

    @property
    def link(self) -> str:
        """What `sympdash serve` prints for this machine. A classroom's holds the join code."""
        return self.output.partition(_ANNOUNCEMENT)[2].split()[0]

    @property
    def port(self) -> int:
        return self.given_port or urlsplit(self.link).port or 80

    @property
    def url(self) -> str:
        return f"http://localhost:{self.port}"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until_started(process: subprocess.Popen[bytes], started: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _STARTUP_SECONDS
    while not started():
        if process.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"It did not start: {process.args}")
        time.sleep(0.1)


@contextmanager
def running(command: list[str], port: int, cache: Path | None = None, prints: str = "") -> Iterator[Served]:
    """A server, from when it listens and `prints` that until the block ends. Its cache is empty unless given."""
    with tempfile.TemporaryDirectory() as directory, (Path(directory) / "log").open("wb") as log:
        environment = os.environ | {"SYMPDASH_CACHE_DIR": str(cache or directory), "PYTHONUTF8": "1"}
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        served = Served(process, port, Path(log.name))
        try:
            wait_until_started(process, lambda: prints in served.output and listens(served.port))
            yield served
        except Exception as error:
            error.add_note(f"The server's last output:\n{served.output[-3000:]}")
            raise
        finally:
            process.kill()
            process.wait()


@contextmanager
def sympdash_server(
    *options: str,
    port: int = 0,
    cache: Path | None = None,
    program: Sequence[str] = (sys.executable, "-m", "sympdash"),
) -> Iterator[Served]:
    """`sympdash serve`, which chooses its own port unless it is given one."""
    with running([*program, "serve", "--port", str(port), *options], port, cache, _ANNOUNCEMENT) as served:
        yield served


@contextmanager
def panel_server(*scripts: Path, options: str = "") -> Iterator[str]:
    """The address of `panel serve` on the scripts, or on every app."""
    port = free_port()
    files = map(str, scripts or sorted(APPS.glob("*.py")))
    options = f"--address 127.0.0.1 --port {port} --log-level warning {options}"
    with running([sys.executable, "-m", "panel", "serve", *files, *options.split()], port) as served:
        yield served.url
