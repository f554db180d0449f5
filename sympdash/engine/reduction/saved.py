"""What the parts of a model write to a file, and how they read it back. Nothing that is read is trusted."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sympdash.engine.arrays import finite_array
from sympdash.engine.networks.autoencoder import Weights
from sympdash.engine.networks.layers import ACTIVATIONS, STIEFEL, Declared
from sympdash.engine.options import Option
from sympdash.engine.shapes import Matrix

_MODULE_SETTINGS = {
    option.name: option
    for option in (
        *(Option(name, 1, "", int, bounds=(1, 2**20)) for name in ("half", "narrow", "width", "dim")),
        Option("parameters", 0, "", int),
        Option("depth", 1, "", int, bounds=(1, 32)),
        Option("changes", "q", "", str, ("q", "p")),
        Option("activation", "tanh", "", str, tuple(ACTIVATIONS)),
        Option("start", "identity", "", str, ("identity", "random")),
    )
}


class Saved(NamedTuple):
    """Values for JSON, and arrays. Reading raises a ValueError, KeyError or TypeError where they are unfit."""

    values: Mapping[str, Any]
    arrays: Mapping[str, Any]

    def __or__(self, other: Saved) -> Saved:
        return Saved({**self.values, **other.values}, {**self.arrays, **other.arrays})

    @classmethod
    def of_weights(cls, weights: Weights) -> Saved:
        listed = [(f"{part}.{i}", own) for part, modules in weights.items() for i, own in enumerate(modules)]
        return cls({}, {f"{prefix}.{name}": weight for prefix, own in listed for name, weight in own.items()})

    def value(self, name: str, kind: type, bounds: tuple[float, float] = (0, math.inf)) -> Any:
        return Option(name, kind(), "", kind, bounds=bounds).check(self.values[name])

    def array(self, name: str, *shape: int | None, finite: bool = True) -> np.ndarray:
        """None in the shape stands for any length."""
        array = self.arrays[name]
        fits = array.ndim == len(shape) and all(
            b in (a, None) for a, b in zip(array.shape, shape, strict=True)
        )
        require(fits and array.dtype == np.float64, f"{name} has the wrong shape or type")
        if finite:
            finite_array(array, name)
        if name.endswith(STIEFEL):
            require_orthonormal(name, array, array)
        return array

    def weights(self, parts: Mapping[str, Sequence[Declared]]) -> Weights:
        return {
            part: [
                {
                    name: self.array(f"{part}.{i}.{name}", *weight.shape)
                    for name, weight in module.declare().items()
                }
                for i, module in enumerate(modules)
            ]
            for part, modules in parts.items()
        }


def require(condition: Any, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def require_orthonormal(name: str, columns: Matrix, duals: Matrix) -> None:
    require(0 < columns.shape[1] <= len(columns), f"{name} has the wrong shape")
    require(np.abs(columns.T @ duals - np.eye(columns.shape[1])).max() < 1e-9, f"{name} is not orthonormal")


def module_settings(module: Declared) -> dict[str, Any]:
    names = (field.name for field in dataclasses.fields(module) if field.name not in ("parent", "name"))
    return {name: getattr(module, name) for name in names}


def checked_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _MODULE_SETTINGS[name].check(value) for name, value in settings.items()}
