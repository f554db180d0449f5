"""A folder of finished runs, from which a sweep resumes."""

from __future__ import annotations

import json
import os
from dataclasses import replace
from pathlib import Path

from sympdash.engine.dynamics.fingerprint import of_code_alone
from sympdash.engine.dynamics.system import System
from sympdash.engine.errors import InputError
from sympdash.engine.reduction.run import Run
from sympdash.files import model_file
from sympdash.files.atomic import write_atomically
from sympdash.studies.result import Result
from sympdash.studies.task import Finished


class Store:
    """Each run has a JSON file of its figures and a model file, both named after its description.

    So sweeps can share a folder, and another system, option or recipe never finds an old result.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot keep results in {folder}: {error.strerror}.") from error
        if not os.access(self.folder, os.W_OK):
            raise InputError(f"Cannot keep results in {folder}: it is read-only.")

    def model_path(self, run: Run) -> Path:
        return self.folder / f"{run.method}-dim{run.dim}-seed{run.seed}-{run.key[:16]}.safetensors"

    def result(self, run: Run) -> Result | None:
        """None if the run is not there, or its file is damaged."""
        try:
            result = Result.from_dict(json.loads(self._result_path(run).read_bytes()))
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            return None
        return result if result.run == run else None

    def adopt(self, run: Run, system: System) -> Result | None:
        """A result stored under the hash of the system's lowered code alone, if its model is of this system."""
        if run.system is None or run.system.fingerprint is None:
            return None
        earlier = replace(run, system=replace(run.system, fingerprint=of_code_alone(run.system.fingerprint)))
        if (result := self.result(earlier)) is None or (model := self.model(earlier)) is None:
            return None
        try:
            model_file.from_bytes(model, system)
        except InputError:
            return None
        # A declaration, which that hash leaves out, can let a solve succeed.
        solved = {point: found for point, found in result.errors.items() if found.diverged_at is None}
        result = replace(result, run=run, errors=solved)
        self.add(Finished(result, model))
        return result

    def model(self, run: Run) -> bytes | None:
        try:
            return self.model_path(run).read_bytes()
        except OSError:
            return None

    def add(self, finished: Finished) -> None:
        """The figures go last, so that a run counts as done only when its model is there too."""
        run = finished.result.run
        if finished.model is not None:
            write_atomically(self.model_path(run), finished.model)
        write_atomically(self._result_path(run), json.dumps(finished.result.to_dict()).encode())

    def _result_path(self, run: Run) -> Path:
        return self.model_path(run).with_suffix(".json")
