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
        if name.endswith((STIEFEL, "modes")):
            _require(0 < array.shape[1] <= len(array), f"{name} has the wrong shape")
            _require(
                np.abs(array.T @ array - np.eye(array.shape[1])).max() < 1e-9, f"{name} is not orthonormal"
            )
        return array


def _layers(listed: Any, dim: int, stage: Stage) -> tuple[Layer, ...]:
    _require(len(listed) <= MAX_LAYERS, "it has too many layers")
    layers = tuple(LAYERS[kind](**_checked(settings)) for kind, settings in listed)
    inputs, outputs = [2 * layer.half_in for layer in layers], [2 * layer.half for layer in layers]
    _require([*inputs, stage.dim] == [dim, *outputs], "the sizes of its layers do not match")
    return layers


def _stage(take: _Arrays, lifted: bool) -> Stage:
    offset = take("stage.offset", None)
    _require(len(offset) % 2 == 0, "its state has an odd size")
    if lifted:
        scales = take("stage.scales", 2)
        _require((scales > 0).all(), "its scales are not positive")
        return CotangentLift(take("stage.modes", len(offset) // 2, None), scales, offset)
    basis, unit = take("stage.basis", len(offset), None), take("stage.unit")[()]
    _require(unit > 0, "its scale is not positive")
    return DenseBasis(basis, take("stage.dual", *basis.shape), unit, offset)


def _probe(take: _Arrays, width: int, parameters: int) -> Probe:
    count = len(PROBE_DISTANCES)
    shapes = [(count, width), (count, parameters), (count,), (count, width), (count, width), (width, None)]
    return Probe(
        *(take(f"probe.{n}", *shape, finite=False) for n, shape in zip(Probe._fields, shapes, strict=True))
    )


def assemble(description: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> ReducedModel:
    take, run = _Arrays(arrays), Run.from_dict(description["run"])
    stage, names = _stage(take, "stage.modes" in arrays), tuple(description["parameters"])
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
    if system is not None:
        found = 2 * system.size, tuple(system.parameters), system.inputs
        _require(
            found == (len(stage.offset), names, forcing.shape[1]), "it does not fit the system that it names"
        )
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
        stored_probe=_probe(take, len(stage.offset), len(names)) if run.system and system is None else None,
        **_checked(
            {n: description[n] for n in ("hamiltonian_field", "substeps", "rate", "linear_error", "held_out")}
        ),
    )
    rows = take("history", None, 3, finite=False)
    steps = finite_array(rows[:, 0], "history")
    history = tuple(
        Checkpoint(int(step), loss, None if math.isnan(error) else error)
        for step, (loss, error) in zip(steps, rows[:, 1:].tolist(), strict=True)
    )
    return ReducedModel(frame, weights, history)
