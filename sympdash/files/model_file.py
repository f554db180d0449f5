"""Model files: safetensors with a versioned JSON description. Nothing in one is ever run."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import math
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from sympdash.engine.dynamics.system import System
from sympdash.engine.errors import InputError
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.run import Run
from sympdash.files.atomic import write_atomically
from sympdash.files.migrations import from_format_1, saved_run
from sympdash.files.model_contents import SCALARS, assemble

FORMAT = 2
MAX_BYTES = 4 * 2**30
_KEY = "sympdash"


class ModelFileError(InputError):
    """A file that is not a whole, valid model."""


def save(rom: ReducedModel, path: str | os.PathLike[str]) -> None:
    write_atomically(path, to_bytes(rom))


def load(path: str | os.PathLike[str], system: System | None = None) -> ReducedModel:
    """Read a model. One of a user's system needs `system` again to solve, and a different one is refused."""
    try:
        if (size := Path(path).stat().st_size) > MAX_BYTES:
            raise ModelFileError(
                f"{path} has {size:,} bytes, and the limit for a model file is {MAX_BYTES:,}."
            )
        data = Path(path).read_bytes()
    except OSError as error:
        raise ModelFileError(f"Cannot read {path}: {error.strerror}.") from error
    return from_bytes(data, system, str(path))


def _checksum(description: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].shape}".encode())
        digest.update(arrays[name].ravel().data)
    return digest.hexdigest()


def _settings(module: Any) -> dict[str, Any]:
    names = (field.name for field in dataclasses.fields(module) if field.name not in ("parent", "name"))
    return {name: getattr(module, name) for name in names}


def to_bytes(rom: ReducedModel) -> bytes:
    frame, network = rom.frame, rom.network
    layers = {"decoder": network.decoder, "encoder": network.encoder}
    description = {
        "format": FORMAT,
        "run": rom.run.to_dict(),
        **{
            part: None if own is None else [[x.kind, _settings(x)] for x in own]
            for part, own in layers.items()
        },
        "hamiltonian": None if network.hamiltonian is None else _settings(network.hamiltonian),
        "parameters": list(frame.names),
        **{name: getattr(frame, name) for name in SCALARS},
    }
    history = [[c.step, c.loss, math.nan if c.validation is None else c.validation] for c in rom.history]
    arrays = {
        "history": np.reshape(history, (-1, 3)),
        **{
            name: getattr(frame, name)
            for name in ("thetas", "starts", "times", "forcing", "singular_values", "typical_motion")
        },
        **{f"stage.{name}": array for name, array in vars(rom.stage).items() if array is not None},
        **{f"probe.{name}": array for name, array in (frame.probe._asdict() if frame.probe else {}).items()},
    }
    for part, modules in rom.weights.items():
        arrays |= {f"{part}.{i}.{name}": w for i, module in enumerate(modules) for name, w in module.items()}
    # safetensors writes an array's memory as it lies, whatever its strides.
    arrays = {name: np.asarray(array, np.float64, order="C") for name, array in arrays.items()}
    return safetensors.numpy.save(
        arrays, {_KEY: json.dumps(description | {"sha256": _checksum(description, arrays)})}
    )


def from_bytes(
    data: bytes,
    system: System | None = None,
    name: str = "This file",
    check: Callable[[Run], None] = lambda run: None,
) -> ReducedModel:
    """`check` may refuse the file's run, before the work of building the system that it names."""
    if system is not None and not isinstance(system, System):
        raise InputError(f"system must be a System, not {type(system).__name__}.")
    try:
        arrays = safetensors.numpy.load(data)
        # safetensors offers the metadata only for a file on disk. It is in the JSON header after the length.
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        description = json.loads(header["__metadata__"][_KEY])
        version, checksum = description["format"], description.pop("sha256")
    except safetensors.SafetensorError as error:
        raise ModelFileError(
            f"{name} is truncated or is not a model file ({error}). Save or copy it again."
        ) from error
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise ModelFileError(f"{name} is a safetensors file, but not a sympdash model.") from error
    if version not in range(1, FORMAT + 1):
        raise ModelFileError(
            f"{name} has format {version!r}, and this version reads up to {FORMAT}. Upgrade sympdash."
        )
    if checksum != _checksum(description, arrays):
        raise ModelFileError(
            f"{name} is damaged: its contents do not match its checksum. Save or copy it again."
        )
    with _judging(name):
        run = saved_run(description["run"])
    check(run)
    with _judging(name):
        rom = assemble(run, *(from_format_1(description, arrays) if version == 1 else (description, arrays)))
    return rom if system is None else with_system(rom, system)


@contextmanager
def _judging(name: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ModelFileError(f"{name} is not a valid model: {cause}.") from error


def with_system(rom: ReducedModel, system: System) -> ReducedModel:
    """The model with the system that it was built on. Any other is refused."""
    if rom.run.system is None:
        raise InputError("This model was built from snapshots alone, and takes no system. Leave system out.")
    probe = rom.frame.probe
    if probe is None or rom.run.system.fingerprint is None:
        difference = None if system == rom.system else f"settings (the model is of {rom.system!r})"
    elif system.size != rom.size:
        difference = f"size ({2 * system.size} entries, not {2 * rom.size})"
    elif list(system.parameters) != list(rom.parameters):
        difference = f"parameters ({list(system.parameters)}, not {list(rom.parameters)})"
    else:
        difference = probe.difference(system)
    if difference:
        raise InputError(
            f"This system differs in its {difference} from the one that the model was built on. "
            "Pass that system, or reduce this one again."
        )
    return ReducedModel(dataclasses.replace(rom.frame, system=system), rom.weights, rom.history)
