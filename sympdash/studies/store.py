"""A folder of finished runs, from which a sweep resumes."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from sympdash.engine.dynamics.identity import probe_points
from sympdash.engine.dynamics.system import System
from sympdash.engine.errors import InputError
from sympdash.engine.reduction.bases.mass import uneven_inverse_mass
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.run import RECIPE, Run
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
        result = Result.read(self._result_path(run))
        return result if result and result.run == run else None

    def adopt(self, run: Run, system: System) -> Result | None:
        """Take over an earlier recipe's model for this run, which then needs measuring but no training."""
        for path, earlier in self._of_earlier_recipes.get(_request(run), ()):
            with suppress(InputError, OSError):
                model = path.with_suffix(".safetensors").read_bytes()
                if _serves(model_file.from_bytes(model, system), run, system):
                    self.add(Finished(result := replace(earlier, run=run, errors={}), model))
                    return result
        return None

    @cached_property
    def _of_earlier_recipes(self) -> dict[Hashable, list[tuple[Path, Result]]]:
        found = defaultdict(list)
        for path in sorted(self.folder.glob("*.json")):
            if (result := Result.read(path)) and result.run.recipe < RECIPE:
                found[_request(result.run)].append((path, result))
        return found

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


def _request(run: Run) -> Hashable:
    """What was asked for. Version 0.1's hash of a user's system missed some edits, so `_serves` decides on that."""
    return run.system and run.system.name, run.sampling, run.method, run.dim, run.seed, run.options


def _serves(rom: ReducedModel, run: Run, system: System) -> bool:
    """Whether a model with the system's Hamiltonian has the run's data too. Recipe 1 failed on an uneven mass."""
    assert run.sampling is not None
    thetas = run.sampling.thetas(system)
    return (
        np.array_equal(rom.origin.thetas, thetas)
        and np.array_equal(rom.times, system.times_until(run.sampling.t_end))
        and rom.substeps == system.substeps
        and (
            rom.run.recipe > 1 or uneven_inverse_mass(system, probe_points(system)[0], system.centre) is None
        )
    )
