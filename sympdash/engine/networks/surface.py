"""A sine network from a few inputs to many outputs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import flax.linen as nn
import numpy as np

from sympdash.engine.networks.layers import Declared, Weight, normal, zeros
from sympdash.engine.networks.sine import sine
from sympdash.engine.shapes import Array, Vector

SurfaceWeights: TypeAlias = Sequence[dict[str, Array]]
"""A module for each layer, since SOAP takes a module's weights as one matrix."""


class SineLayer(Declared):
    inputs: int
    width: int

    @nn.nowrap
    def declare(self) -> dict[str, Weight]:
        return {
            "K": Weight((self.width, self.inputs), normal(self.inputs**-0.5)),
            "b": Weight((self.width,), normal(0.5)),
        }

    def __call__(self, x: Array) -> Array:
        return sine(x @ self.weights["K"].T + self.weights["b"])


class Readout(Declared):
    inputs: int
    width: int

    @nn.nowrap
    def declare(self) -> dict[str, Weight]:
        return {"W": Weight((self.width, self.inputs), normal(0.01)), "b": Weight((self.width,), zeros)}

    def __call__(self, x: Array) -> Array:
        return x @ self.weights["W"].T + self.weights["b"]


@dataclass(frozen=True)
class Surface:
    """`depth` sine layers and a linear one, for inputs of order 1 and any leading batch shape."""

    inputs: int
    outputs: int
    width: int = 96
    depth: int = 3

    @property
    def modules(self) -> tuple[SineLayer | Readout, ...]:
        hidden = [SineLayer(self.width, self.width)] * (self.depth - 1)
        return SineLayer(self.inputs, self.width), *hidden, Readout(self.width, self.outputs)

    def initial_weights(
        self, random: np.random.Generator, frequencies: Vector[np.ndarray]
    ) -> list[dict[str, Array]]:
        """The first layer is plane waves of any phase, with that spread of frequencies along each input."""
        waves: dict[str, Array] = {
            "K": frequencies * random.normal(size=(self.width, self.inputs)),
            "b": random.uniform(-np.pi, np.pi, self.width),
        }
        return [waves, *(module.initial_weights(random) for module in self.modules[1:])]

    def __call__(self, weights: SurfaceWeights, x: Array) -> Array:
        for module, own in zip(self.modules, weights, strict=True):
            x = module.under(own)(x)
        return x
