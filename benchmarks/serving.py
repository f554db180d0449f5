"""`sympdash serve` as a child process that is reached on loopback, for benchmarks and tests."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

_STARTUP_SECONDS = 180
_ANNOUNCEMENT = "sympdash is at "


@dataclass(frozen=True)
class Served:
    process: subprocess.Popen[bytes]
    log: Path

    @property
    def output(self) -> str:
        return self.log.read_text(encoding="utf-8")

    @property
    def link(self) -> str:
        """The printed link for this machine. A classroom's holds the join code."""
        return self.output.partition(_ANNOUNCEMENT)[2].split()[0]

    @property
    def port(self) -> int:
        return urlsplit(self.link).port or 80

    @property
    def url(self) -> str:
        return f"http://localhost:{self.port}"


@contextmanager
def sympdash_server(*options: str, port: int = 0, cache: Path | None = None) -> Iterator[Served]:
    """A server that is killed when the block ends. Its cache is empty unless one is given."""
    with tempfile.TemporaryDirectory() as directory, (Path(directory) / "log").open("wb") as log:
        command = [sys.executable, "-m", "sympdash", "serve", "--port", str(port), *options]
        environment = os.environ | {"SYMPDASH_CACHE_DIR": str(cache or directory), "PYTHONUTF8": "1"}
        served = Served(subprocess.Popen(command, env=environment, stdout=log, stderr=log), Path(log.name))
        try:
            deadline = time.monotonic() + _STARTUP_SECONDS
            while _ANNOUNCEMENT not in served.output:
                if served.process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"The server did not start:\n{served.output}")
                time.sleep(0.1)
            yield served
        except Exception as error:
            error.add_note(f"The server's last output:\n{served.output[-3000:]}")
            raise
        finally:
            served.process.kill()
            served.process.wait()
