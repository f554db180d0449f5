"""What earlier releases saved, brought to today's form. The values here are history, and never change."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from sympdash.engine.reduction.run import Run
from sympdash.engine.reduction.saved import Saved

_FORMAT_1_DEFAULTS: dict[str, dict[str, Any]] = {
    "wave": {"nodes": 128, "ends": "free", "sharpness": 20.0, "actuators": []},
    "oscillators": {"phi1": 0.05, "phi2": math.pi, "q1": 0.0, "q2": 0.0, "p1": 1.0, "p2": 3.0}
    | {"t_end": 200.0, "dt": 0.02},
    "toda": {"nodes": 200},
    "sine-gordon": {"nodes": 256},
    "schroedinger": {"nodes": 256},
    "membrane": {"nodes": 64},
}
"""Runs of recipe 1 left out the settings that had these values."""


def saved_run(values: Any) -> Run:
    """`Run.from_dict` for the description that any release wrote."""
    run = Run.from_dict(values)
    if run.recipe == 1 and run.system is not None and run.system.fingerprint is None:
        settings = _FORMAT_1_DEFAULTS[run.system.name] | values["system"]["settings"]
        return Run.from_dict(values | {"system": values["system"] | {"settings": settings}})
    return run


def _from_format_1(saved: Saved) -> Saved:
    """Such a model was trained to step from each snapshot to the next, and knew its data's size only by its scales."""
    values, arrays = saved
    scales = arrays["stage.scales"] if "stage.scales" in arrays else arrays["stage.unit"].repeat(2)
    added = {
        "decoder_kind": "network" if values["decoder"] else "linear",
        "dynamics_kind": "galerkin" if values["hamiltonian"] is None else "learned",
        "symplectic": values["hamiltonian_field"],
        "longest_step": float(np.diff(arrays["times"]).max()),
        "start_error": values["linear_error"] or 0.0,
    }
    return saved | Saved(added, {"typical_motion": (3 * scales) ** 2})


def _from_format_2(saved: Saved) -> Saved:
    """No model came from a search."""
    return saved | Saved({"accuracy": None}, {})


def migrated(saved: Saved, version: int) -> Saved:
    for old, step in enumerate((_from_format_1, _from_format_2), 1):
        saved = step(saved) if version <= old else saved
    return saved
