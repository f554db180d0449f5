"""Decoders of [t, θ]: a spline through the snapshots, and a network."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self, cast

import numpy as np

from sympdash.engine.arrays import map_rows, on_device
from sympdash.engine.compiled import compiled
from sympdash.engine.errors import NoDynamics
from sympdash.engine.networks.autoencoder import InnerMap, LayerSummary, Weights, weight_count
from sympdash.engine.networks.perceptron import ParameterScale
from sympdash.engine.networks.surface import Surface
from sympdash.engine.reduction.decoders.decoder import Decoder
from sympdash.engine.reduction.polyharmonic import MAX_CENTRES, polyharmonic_spline
from sympdash.engine.reduction.saved import Saved, checked_settings, require
from sympdash.engine.reduction.stages import StageFit
from sympdash.engine.shapes import A, Amplitudes, Latents, Orbits, Thetas, Times

_evaluate = compiled(Surface.__call__, static=("self",))


@dataclass(frozen=True, eq=False)
class Regressor(Decoder):
    """It has no way back from a state, and no structure to keep."""

    encodes = False
    symplectic = False

    @property
    def inner(self) -> InnerMap:
        raise NoDynamics("has no vector field")

    def from_stage(self, y: Amplitudes[A]) -> Latents[A]:
        raise NoDynamics("has no encoder")

    def defect(self, path: Latents[np.ndarray]) -> None:
        return None

    def layers(self) -> tuple[tuple[LayerSummary, ...], tuple[LayerSummary, ...]]:
        return (), self._own_layers() + super().layers()[1]

    def _own_layers(self) -> tuple[LayerSummary, ...]:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class SplineRegressor(Regressor):
    """Polyharmonic in the parameters, and cubic in time."""

    kind = "spline"

    times: Times[np.ndarray]
    thetas: Thetas[np.ndarray]
    values: Orbits[np.ndarray]

    @cached_property
    def _shares(self) -> Callable[[np.ndarray], np.ndarray]:
        """Of each trajectory in the one at a θ."""
        return polyharmonic_spline(self.thetas, np.eye(len(self.thetas)))

    def to_stage(self, z: Latents[A]) -> Amplitudes[A]:
        from scipy.interpolate import make_interp_spline  # Slow to import.

        points = np.reshape(z, (-1, z.shape[-1]))
        y = np.empty((len(points), self.stage.dim))
        for theta in np.unique(points[:, 1:], axis=0):
            rows, path = (
                (points[:, 1:] == theta).all(axis=1),
                np.tensordot(self._shares(theta), self.values, 1),
            )
            curve = make_interp_spline(self.times, path, min(3, len(path) - 1), check_finite=False)
            y[rows] = curve(points[rows, 0])
        return cast(A, y.reshape(*z.shape[:-1], self.stage.dim))

    def _own_layers(self) -> tuple[LayerSummary, ...]:
        return (LayerSummary("Spline", self.kind, 1 + self.thetas.shape[1], self.stage.dim, None, 0),)

    def saved(self) -> Saved:
        return Saved({}, {"spline.thetas": self.thetas, "spline.values": self.values})

    @classmethod
    def restored(cls, saved: Saved, fit: StageFit, dim: int) -> Self:
        times = saved.array("times", None)
        thetas = saved.array("spline.thetas", None, len(saved.values["parameters"]))
        require(0 < len(thetas) <= MAX_CENTRES, "its spline has no trajectories, or too many")
        return cls(fit, times, thetas, saved.array("spline.values", len(thetas), len(times), fit.stage.dim))


@dataclass(frozen=True, eq=False)
class NetworkRegressor(Regressor):
    kind = "sine network"
    part = "surface"

    network: Surface
    scale: ParameterScale
    """Of the time and the parameters together."""

    @cached_property
    def _device_weights(self) -> Weights:
        return on_device(self.weights)

    def to_stage(self, z: Latents[A]) -> Amplitudes[A]:
        return map_rows(
            partial(_evaluate, self.network, self._device_weights[self.part]), cast(A, self.scale(z))
        )

    def _own_layers(self) -> tuple[LayerSummary, ...]:
        labels = [*["Sine"] * self.network.depth, "Linear"]
        return tuple(
            LayerSummary(label, self.kind, module.inputs, module.width, None, weight_count(module))
            for label, module in zip(labels, self.network.modules, strict=True)
        )

    def saved(self) -> Saved:
        return Saved({self.part: {"width": self.network.width, "depth": self.network.depth}}, {})

    @classmethod
    def restored(cls, saved: Saved, fit: StageFit, dim: int) -> Self:
        scale = input_scale(saved.array("times", None), saved.array("thetas", None, None))
        network = Surface(len(scale.centre), fit.stage.dim, **checked_settings(saved.values[cls.part]))
        return cls(fit, network, scale, weights=saved.weights({cls.part: network.modules}))


def input_scale(times: Times[np.ndarray], thetas: Thetas[np.ndarray]) -> ParameterScale:
    return ParameterScale.of(np.column_stack([times[[0, -1]], [thetas.min(axis=0), thetas.max(axis=0)]]))
