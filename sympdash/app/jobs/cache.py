"""Finished runs on disk, so that they survive a restart.

An entry is an ordinary model file named by its run's key, which holds the recipe's version. Small JSON files
say how each run ended, what a study measured, and which runs a visitor has. Every write is atomic, so several
servers may share the directory and any of them may be killed.
"""

from __future__ import annotations

import hashlib
import json
import logging
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from sympdash.app.jobs.queue import State, Status
from sympdash.engine.compilation import cache_directory
from sympdash.engine.dynamics.system import System
from sympdash.engine.errors import InputError
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.reduction.run import Run
from sympdash.files import model_file
from sympdash.files.atomic import write_atomically
from sympdash.studies.result import DAMAGED, Result

MAX_BYTES = 500_000_000
TABLE_SECONDS = 12 * 3600.0
log = logging.getLogger(__name__)


def entry_name(run: Run, status: Status[Progress]) -> str:
    """A stopped run has an entry of its own, which never stands in for the finished one."""
    stopped = status.state in (State.PAUSED, State.CANCELLED, State.FAILED)
    return f"{run.key}-{status.record.step if status.record else 0}" if stopped else run.key


def _table_name(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


class RunCache:
    """The entries used longest ago go first. A cache that cannot be read or written only costs time."""

    def __init__(self, directory: Path | None = None, max_bytes: int = MAX_BYTES) -> None:
        self._directory, self.max_bytes = directory, max_bytes

    @property
    def directory(self) -> Path:
        return self._directory or cache_directory() / "runs"

    def has(self, run: Run) -> bool:
        return (self.directory / f"{run.key}.safetensors").exists()

    def load(self, name: str, system: System | None = None) -> ReducedModel | None:
        """`name` is a run's key or, for a run that was stopped, what `entry_name` makes of it."""
        try:
            model = model_file.load(self._used(f"{name}.safetensors"), system)
        except InputError:
            return None
        return model if model.run.key == name.partition("-")[0] else None

    def store(self, model: ReducedModel, name: str | None = None) -> None:
        if not model.run.private:
            self._write(self.directory / f"{name or model.run.key}.safetensors", model_file.to_bytes(model))

    def store_run(self, status: Status[Progress]) -> None:
        """The best model of a run that has ended or is paused, and how far it came in what time."""
        if (progress := status.record) is None or progress.best.run.private:
            return
        name = entry_name(progress.best.run, status)
        counts = {field: getattr(progress, field) for field in ("step", "steps", "seconds")}
        self._write_json(name, {"error": status.error, "progress": counts})
        self.store(progress.best, name)

    def load_run(self, name: str, system: System | None = None) -> Status[Progress] | None:
        if (model := self.load(name, system)) is None:
            return None
        stopped = name != model.run.key
        progress, error = replace(Progress.finished(model), done=not stopped), None
        with suppress(*DAMAGED):
            ending = json.loads(self._used(f"{name}.json").read_bytes())
            progress, error = replace(progress, **ending["progress"]), ending["error"]
        state = State.FAILED if error else State.CANCELLED if stopped else State.DONE
        return Status(state, progress, error=error)

    def store_result(self, result: Result) -> None:
        """Add a study's figures to those that the run has at other test points."""
        if result.errors:
            merged = result.merged_with(self.load_result(result.run))
            self._write_json(f"{result.run.key}-result", replace(merged, failure=None).to_dict())

    def load_result(self, run: Run) -> Result | None:
        result = Result.read(self._used(f"{run.key}-result.json"))
        return result if result and result.run == run else None

    def store_table(self, secret: str, labels: dict[str, str]) -> None:
        """Note which runs a visitor has: their labels by the names of their entries."""
        self._write_json(_table_name(secret), labels)

    def load_table(self, secret: str) -> Iterator[tuple[Status[Progress], str]]:
        """The visitor's runs with their labels, unless the table is from another day's work."""
        path, labels = self.directory / f"{_table_name(secret)}.json", {}
        with suppress(*DAMAGED):
            if time.time() - path.stat().st_mtime < TABLE_SECONDS:
                labels = json.loads(path.read_bytes())
        return ((status, label) for name, label in labels.items() if (status := self.load_run(name)))

    def _used(self, file_name: str) -> Path:
        """The path of a file that is about to be read, and so should be the last to go."""
        with suppress(OSError):
            os.utime(self.directory / file_name)
        return self.directory / file_name

    def _write_json(self, name: str, values: Any) -> None:
        self._write(self.directory / f"{name}.json", json.dumps(values).encode())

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
