"""Building a model from a file's description and arrays, none of which is trusted."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from sympdash.engine.arrays import finite_array
from sympdash.engine.dynamics.declarations import check_names
from sympdash.engine.dynamics.identity import PROBE_DISTANCES, Probe
from sympdash.engine.dynamics.model import check_times
from sympdash.engine.networks.autoencoder import Autoencoder
from sympdash.engine.networks.hamiltonian import HamiltonianNetwork
from sympdash.engine.networks.layers import ACTIVATIONS, LAYERS, STIEFEL, Layer
from sympdash.engine.options import Option
from sympdash.engine.reduction.frame import Frame
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.run import Run
from sympdash.engine.reduction.stages import CotangentLift, DenseBasis, Stage
from sympdash.engine.training.loop import Checkpoint

MAX_LAYERS = 1000
SCALARS = ("hamiltonian_field", "longest_step", "substeps", "rate", "linear_error", "held_out", "start_error")
"""The fields of a frame that the description holds."""
_FIELDS = {
    option.name: option
    for option in (
        *(Option(name, 1, "", int, bounds=(1, 2**20)) for name in ("half", "narrow", "width", "dim")),
        *(Option(name, False, "", bool) for name in ("hamiltonian_field", "held_out")),
        Option("parameters", 0, "", int),
        Option("depth", 1, "", int, bounds=(1, 32)),
        Option("changes", "q", "", str, ("q", "p")),
        Option("activation", "tanh", "", str, tuple(ACTIVATIONS)),
        Option("start", "identity", "", str, ("identity", "random")),
        Option("substeps", 1, "", int, bounds=(1, 10_000)),
        Option("longest_step", 1.0, "", float, bounds=(1e-300, math.inf)),
        Option("start_error", 0.0, "", float),
        Option("rate", 1.0, "", float),
        Option("linear_error", None, "", float),
    )
}


def _require(condition: Any, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _checked(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _FIELDS[name].check(value) for name, value in settings.items()}


class _Arrays:
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._arrays = arrays

    def __call__(self, name: str, *shape: int | None, finite: bool = True) -> np.ndarray:
        """The named array, of that shape. None stands for any length."""
        array = self._arrays[name]
        fits = array.ndim == len(shape) and all(
            b in (a, None) for a, b in zip(array.shape, shape, strict=True)
        )
        _require(fits and array.dtype == np.float64, f"{name} has the wrong shape or type")
        if finite:
            finite_array(array, name)
        if name.endswith(STIEFEL):
            _require_orthonormal(name, array, array)
        return array

    def __contains__(self, name: str) -> bool:
        return name in self._arrays


def _require_orthonormal(name: str, columns: np.ndarray, duals: np.ndarray) -> None:
    _require(0 < columns.shape[1] <= len(columns), f"{name} has the wrong shape")
    _require(np.abs(columns.T @ duals - np.eye(columns.shape[1])).max() < 1e-9, f"{name} is not orthonormal")


def _layers(listed: Any, dim: int, stage: Stage) -> tuple[Layer, ...]:
    _require(len(listed) <= MAX_LAYERS, "it has too many layers")
    layers = tuple(LAYERS[kind](**_checked(settings)) for kind, settings in listed)
    inputs, outputs = [2 * layer.half_in for layer in layers], [2 * layer.half for layer in layers]
    _require([*inputs, stage.dim] == [dim, *outputs], "the sizes of its layers do not match")
    return layers


def _stage(take: _Arrays) -> Stage:
    offset = take("stage.offset", None)
    _require(len(offset) % 2 == 0, "its state has an odd size")
    if "stage.modes" in take:
        scales = take("stage.scales", 2)
        _require((scales > 0).all(), "its scales are not positive")
        modes = take("stage.modes", len(offset) // 2, None)
        of_p = take("stage.momentum_modes", *modes.shape) if "stage.momentum_modes" in take else None
        lift = CotangentLift(modes, scales, offset, of_p)
        _require_orthonormal("stage.modes", *lift.pair)
        return lift
    basis, unit = take("stage.basis", len(offset), None), take("stage.unit")[()]
    _require(unit > 0, "its scale is not positive")
    return DenseBasis(basis, take("stage.dual", *basis.shape), unit, offset)


def _probe(take: _Arrays, width: int, parameters: int) -> Probe:
    count = len(PROBE_DISTANCES)
    shapes = [(count, width), (count, parameters), (count,), (count, width), (count, width), (width, None)]
    return Probe(
        *(take(f"probe.{n}", *shape, finite=False) for n, shape in zip(Probe._fields, shapes, strict=True))
    )


def assemble(run: Run, description: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> ReducedModel:
    take = _Arrays(arrays)
    stage, names = _stage(take), tuple(description["parameters"])
    check_names(names)
    encoder, learned = description["encoder"], description["hamiltonian"]
    network = Autoencoder(
        _layers(description["decoder"], run.dim, stage),
        None if encoder is None else _layers(encoder, run.dim, stage),
        None if learned is None else HamiltonianNetwork(**_checked(learned)),
    )
    if learned is not None:
        _require(
            (learned["dim"], learned["parameters"]) == (run.dim, len(names)), "its Hamiltonian does not fit"
        )
    weights = {
        part: [
            {name: take(f"{part}.{index}.{name}", *weight.shape) for name, weight in module.declare().items()}
            for index, module in enumerate(modules)
        ]
        for part, modules in network.parts.items()
    }
    system = None if run.system is None else run.system.build()
    thetas, forcing = take("thetas", None, len(names)), take("forcing", stage.dim, None)
    _require(len(thetas), "it names no training trajectory")
    # Format 1 has no probe of a built-in system.
    probed = "probe.states" in take or (run.system and system is None)
    probe = _probe(take, len(stage.offset), len(names)) if probed else None
    typical_motion = take("typical_motion", 2)
    _require((typical_motion > 0).all(), "its typical motion is not positive")
    if system is not None:
        found = 2 * system.size, tuple(system.parameters), system.inputs
        _require(
            found == (len(stage.offset), names, forcing.shape[1]), "it does not fit the system that it names"
        )
        difference = probe and probe.difference(system)
        _require(not difference, f"its system's {difference} is not that of this version's {system!r}")
    frame = Frame(
        run=run,
        system=system,
        stage=stage,
        network=network,
        names=names,
        thetas=thetas,
        starts=take("starts", len(thetas), stage.dim),
        times=check_times(take("times", None)),
        forcing=forcing,
        singular_values=take("singular_values", None),
        typical_motion=typical_motion,
        stored_probe=probe,
        **_checked({n: description[n] for n in SCALARS}),
    )
    rows = take("history", None, 3, finite=False)
    steps = finite_array(rows[:, 0], "history")
    history = tuple(
        Checkpoint(int(step), loss, None if math.isnan(error) else error)
        for step, (loss, error) in zip(steps, rows[:, 1:].tolist(), strict=True)
    )
    return ReducedModel(frame, weights, history)
