"""Model files: safetensors with a versioned JSON description. Nothing in one is ever run."""

from __future__ import annotations

import hashlib
import json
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
from sympdash.engine.reduction.saved import Saved
from sympdash.files.atomic import write_atomically
from sympdash.files.migrations import migrated, saved_run

FORMAT = 3
MAX_BYTES = 4 * 2**30
_KEY = "sympdash"


class ModelFileError(InputError):
    """A file that is not a whole, valid model."""


def save(rom: ReducedModel, path: str | os.PathLike[str]) -> None:
    write_atomically(path, to_bytes(rom))


def load(path: str | os.PathLike[str], system: System | None = None) -> ReducedModel:
    """Read a model file. Nothing in it is run.

    Args:
        path: what `rom.save` wrote, in this release or an earlier one.
        system: your own system, which a model of it needs again to solve. A different one is refused.

    Returns:
        The `ReducedModel`.

    Example:
        >>> sd.reduce(sd.LinearWave(), "psd", dim=10).save("wave.safetensors")
        >>> sd.load("wave.safetensors")
        ReducedModel('psd', dim=10, from 260)
    """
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


def to_bytes(rom: ReducedModel) -> bytes:
    values, arrays = rom.saved()
    description = {"format": FORMAT, **values}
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
        saved = Saved(description, arrays)
        built_in = run.system.build() if run.system else None
        rom = ReducedModel.restored(migrated(saved, version), run, built_in)
    return rom if system is None else rom.with_system(system)


@contextmanager
def _judging(name: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ModelFileError(f"{name} is not a valid model: {cause}.") from error
