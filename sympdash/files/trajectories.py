"""Trajectories as npz or CSV, both of which `read_snapshots` reads with no option."""

from __future__ import annotations

import io
import os
from pathlib import Path
from typing import Any

import numpy as np

from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.errors import InputError
from sympdash.files.atomic import write_atomically
from sympdash.files.snapshots.names import stored_name

FORMATS = ("npz", "csv")


def save_trajectories(path: str | os.PathLike[str], source: Trajectory | Snapshots) -> None:
    """Write trajectories atomically, so that `read_snapshots` reads them with no option.

    Args:
        path: a name that ends in .npz or .csv.
        source: a `Trajectory` or `Snapshots`.
    """
    write_atomically(path, trajectory_bytes(source, format_of(path)))


def format_of(path: str | os.PathLike[str]) -> str:
    if (suffix := Path(path).suffix[1:].lower()) not in FORMATS:
        raise InputError(f"Trajectories are written as .npz or .csv. End the name {path} in one of them.")
    return suffix


def trajectory_bytes(source: Trajectory | Snapshots, format: str = "npz") -> bytes:
    """The contents of such a file. An npz also holds a reduced trajectory's latent states."""
    if not isinstance(source, Trajectory | Snapshots):
        raise InputError(f"Give a Trajectory or Snapshots to write, not {type(source).__name__}.")
    if format not in FORMATS:
        raise InputError(f"Unknown format {format!r}. Choose from {', '.join(FORMATS)}.")
    parameters = {stored_name(name): values for name, values in source.parameters.items()}
    return (_npz if format == "npz" else _csv)(source, parameters)


def _npz(source: Trajectory | Snapshots, parameters: dict[str, Any]) -> bytes:
    # time_axis settles the layout even where there are as many times as entries.
    arrays: dict[str, Any] = {
        "states": source.states,
        "times": source.times,
        "time_axis": source.states.ndim - 2,
    }
    if isinstance(source, Trajectory) and (latent := source.latent) is not None:
        arrays["latent"] = latent
    file = io.BytesIO()
    np.savez(file, **arrays | parameters)
    return file.getvalue()


def _csv(source: Trajectory | Snapshots, parameters: dict[str, Any]) -> bytes:
    states = np.reshape(source.states, (-1, *source.states.shape[-2:]))
    constants = {"trajectory": np.arange(len(states))} if len(states) > 1 else {}
    constants |= {name: np.atleast_1d(values) for name, values in parameters.items()}
    entries = (f"{half}{index}" for half in "qp" for index in range(states.shape[-1] // 2))
    file = io.BytesIO()
    # Numbers and Python names need no quoting, and joining them is twice as fast as the csv module.
    file.write(f"{','.join([*constants, 't', *entries])}\n".encode())
    for index, path in enumerate(states):
        leading = [values[index].item() for values in constants.values()]
        for time, state in zip(source.times.tolist(), path, strict=True):
            file.write(f"{','.join(map(repr, [*leading, time, *state.tolist()]))}\n".encode())
    return file.getvalue()
