"""Finished runs on disk, so that they survive a restart.

An entry is an ordinary model file named by its run's key, which holds the recipe's version. Every write is
atomic, so several servers may share the directory and any of them may be killed.
"""

from __future__ import annotations

import hashlib
import json
import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sympdash.engine.compilation import cache_directory
from sympdash.engine.errors import InputError
from sympdash.files import model_file
from sympdash.files.atomic import write_atomically

if TYPE_CHECKING:
    from sympdash.engine.dynamics.system import System
    from sympdash.engine.reduction.model import ReducedModel

MAX_BYTES = 500_000_000
TABLE_SECONDS = 12 * 3600.0
log = logging.getLogger(__name__)


class RunCache:
    """The entries used longest ago go first. A cache that cannot be read or written only costs time."""

    def __init__(self, directory: Path | None = None, max_bytes: int = MAX_BYTES) -> None:
        self._directory, self.max_bytes = directory, max_bytes

    @property
    def directory(self) -> Path:
        return self._directory or cache_directory() / "runs"

    def load(self, key: str, system: System | None = None) -> ReducedModel | None:
        path = self.directory / f"{key}.safetensors"
        try:
            model = model_file.load(path, system)
        except InputError:
            return None
        with suppress(OSError):
            path.touch()
        return model if model.run.key == key else None

    def store(self, model: ReducedModel) -> None:
        if not model.run.private:
            self._write(self.directory / f"{model.run.key}.safetensors", model_file.to_bytes(model))

    def store_table(self, secret: str, labels: dict[str, str]) -> None:
        """Note which runs a visitor has: their labels by key."""
        self._write(self._table_path(secret), json.dumps(labels).encode())

    def load_table(self, secret: str) -> Iterator[tuple[ReducedModel, str]]:
        """The visitor's finished models with their labels, unless the table is from another day's work."""
        path = self._table_path(secret)
        try:
            recent = time.time() - path.stat().st_mtime < TABLE_SECONDS
            labels = json.loads(path.read_bytes()) if recent else {}
        except (OSError, ValueError):
            return
        for key, label in labels.items():
            if model := self.load(key):
                yield model, label

    def _table_path(self, secret: str) -> Path:
        return self.directory / f"{hashlib.sha256(secret.encode()).hexdigest()}.json"

    def _write(self, path: Path, data: bytes) -> None:
        if len(data) > self.max_bytes:
            return
        try:
            self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(path, data)
            self._trim(spare=path)
        except (OSError, InputError) as error:
            log.warning("The run cache was not updated: %s", error)

    def _trim(self, spare: Path) -> None:
        """What a killed writer left behind counts too, and leaves in its turn."""
        files = []
        for path in self.directory.iterdir():
            with suppress(FileNotFoundError):  # another thread or server may be trimming too
                found = path.stat()
                files.append((path == spare, found.st_mtime_ns, found.st_size, path))
        total = 0
        for _, _, size, path in sorted(files, reverse=True):
            total += size
            if total > self.max_bytes:
                path.unlink(missing_ok=True)
