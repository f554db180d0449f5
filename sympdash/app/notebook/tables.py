"""The notebook display of systems, snapshots, trajectories and reduced models. Nothing here solves."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from sympdash.app.components import markup
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.model import Model
from sympdash.engine.dynamics.system import System
from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.reduction.methods import METHODS
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.search.accuracy import Accuracy
from sympdash.notation import number

# Jupyter would otherwise typeset a label that has dollar signs.
_CELLS = 'class="tex2jax_ignore mathjax_ignore" style="text-align: left"'


def system_table(system: System) -> str:
    declared = {
        "separable": system.separable,
        "quadratic": system.quadratic is not None,
        "sparse": system.sparsity is not None,
        f"{system.inputs} controls": system.inputs,
    }
    rows = {
        "State": _state(system.size),
        "Parameters": _ranges(system.parameters),
        "Times": _times(system.times),
        "Declared": ", ".join(name for name, holds in declared.items() if holds),
    }
    return _table(system.label, rows)


def snapshots_table(data: Snapshots) -> str:
    rows = {
        "System": data.system.label if data.system else "unknown",
        "Trajectories": len(data),
        "State": _state(data.size),
        "Parameters": _ranges({name: (v.min(), v.max()) for name, v in data.parameters.items()}),
        "Times": _times(data.times),
    }
    return _table("Snapshots", rows)


def trajectory_table(trajectory: Trajectory) -> str:
    model, beyond = trajectory.model, trajectory.times[trajectory.beyond_data]
    rows = {
        "Model": "Recorded data" if trajectory.recorded and model.system is None else _name(model),
        "State": _state(model.size),
        "Parameters": _settings(trajectory.parameters.items()),
        "Times": _times(trajectory.times),
        "Outside the range": ", ".join(trajectory.outside_range),
        "Beyond the training data": f"from t = {beyond[0]:g}" if beyond.size else "",
    }
    return _table("Trajectory", rows)


def model_table(rom: ReducedModel) -> str:
    validated = [point.validation for point in rom.history if point.validation is not None]
    rows = {
        "System": rom.system.label if rom.system else rom.run.system and rom.run.system.name,
        "State": _state(rom.size),
        "Training data": ", ".join(filter(None, [_ranges(rom.parameters), _times(rom.times)])),
        "Decoder": "symplectic" if rom.symplectic else "not symplectic",
        "Dynamics": rom.dynamics.description if rom.can_solve else "none, so it only encodes and decodes",
        "Options": _settings(rom.origin.run.options),
        "Training": rom.history
        and f"{rom.weight_count:,} weights, {rom.history[-1].step:,} steps, seed {rom.run.seed}",
        f"Lowest {validation_name(rom)}": validated and number(min(validated)),
        "Search": rom.accuracy and rom.accuracy.headline,
    }
    return _table(_name(rom), rows)


def accuracy_table(accuracy: Accuracy) -> str:
    header, *trials = accuracy.table
    sentences = markup.table([accuracy.headline], [[text] for text in accuracy.details], of_cells=_CELLS)
    return sentences + markup.table(header, trials, of_cells=_CELLS)


def validation_name(rom: ReducedModel) -> str:
    """What the checkpoints were judged by."""
    return f"{'held-out' if rom.origin.held_out else 'training'} {rom.validated_by} error"


def _name(model: Model) -> str:
    if model.encodes or model.system is None:
        return METHODS[model.method].label + f", dim {model.dimension}" * model.has_dynamics
    return model.system.label


def _state(size: int) -> str:
    return f"[q, p], {size:,} entries each"


def _times(times: np.ndarray) -> str:
    return f"{len(times):,} times from {times[0]:g} to {times[-1]:g}"


def _ranges(ranges: Mapping[str, tuple[float, float]]) -> str:
    return ", ".join(
        f"{name} = {low:.4g}" if low == high else f"{name} from {low:.4g} to {high:.4g}"
        for name, (low, high) in ranges.items()
    )


def _settings(pairs: Iterable[tuple[str, Any]]) -> str:
    return ", ".join(f"{name} = {f'{v:.4g}' if isinstance(v, float) else v}" for name, v in pairs)


def _table(title: str, rows: Mapping[str, Any]) -> str:
    return markup.table([title], [pair for pair in rows.items() if pair[1]], of_cells=_CELLS)
