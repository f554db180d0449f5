"""Autoencoders of the form of Brantner and Kraus's (26) and (27), as a description apart from their weights."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeAlias

import jax
import numpy as np

from sympdash.engine.geometry.stiefel import nearest_orthonormal
from sympdash.engine.geometry.symplectic import halves, join
from sympdash.engine.networks.layers import STIEFEL, Declared, GradientLayer, Layer
from sympdash.engine.shapes import Amplitudes, Array, Latents

Weights: TypeAlias = dict[str, list[dict[str, Array]]]
"""For each part ("decoder", "encoder", "hamiltonian"), each module's Flax parameters."""


class LayerSummary(NamedTuple):
    """One layer as a diagram shows it. Dimensions count q and p together."""

    label: str
    kind: str
    dim_in: int
    dim_out: int
    width: int | None
    weights: int


def weight_count(module: Declared) -> int:
    return sum(math.prod(weight.shape) for weight in module.declare().values())


class InnerMap(Protocol):
    """From latent states to a linear stage's coordinates, and back. Equal ones share their compiled code."""

    def decode(self, weights: Weights, z: Latents) -> Amplitudes: ...

    def encode(self, weights: Weights, y: Amplitudes) -> Latents: ...


@dataclass(frozen=True)
class Identity:
    def decode(self, weights: Weights, z: Latents) -> Amplitudes:
        return z

    def encode(self, weights: Weights, y: Amplitudes) -> Latents:
        return y


@dataclass(frozen=True)
class Autoencoder:
    """Layers listed from the latent side outward.

    Encoding runs the `encoder` layers backward. Where that is None it runs the decoder's, with the same
    weights, and then encode ∘ decode is exactly the identity.
    """

    decoder: tuple[Layer, ...]
    encoder: tuple[Layer, ...] | None = None

    @property
    def parts(self) -> dict[str, tuple[Declared, ...]]:
        return {"decoder": self.decoder, "encoder": self.encoder or ()}

    @property
    def weight_count(self) -> int:
        return sum(weight_count(module) for modules in self.parts.values() for module in modules)

    def initial_weights(self, random: np.random.Generator) -> Weights:
        return {part: [m.initial_weights(random) for m in modules] for part, modules in self.parts.items()}

    def decode(self, weights: Weights, z: Latents) -> Amplitudes:
        q, p = halves(z)
        for layer, own in zip(self.decoder, weights["decoder"], strict=True):
            q, p = layer.under(own)(q, p)
        return join(q, p)

    def encode(self, weights: Weights, y: Amplitudes) -> Latents:
        layers, part = (self.decoder, "decoder") if self.encoder is None else (self.encoder, "encoder")
        q, p = halves(y)
        for layer, own in zip(layers[::-1], weights[part][::-1], strict=True):
            q, p = layer.under(own)(q, p, inverse=True)
        return join(q, p)

    def layers(self) -> tuple[tuple[LayerSummary, ...], tuple[LayerSummary, ...]]:
        """The encoder's and the decoder's layers, each in the order in which data pass through them."""

        def summary(layer: Layer) -> LayerSummary:
            width = layer.width if isinstance(layer, GradientLayer) else None
            return LayerSummary(
                layer.label, layer.kind, 2 * layer.half_in, 2 * layer.half, width, weight_count(layer)
            )

        backward = [reverse(summary(layer)) for layer in (self.encoder or self.decoder)[::-1]]
        if self.encoder is None:
            backward = [b._replace(weights=0) for b in backward]
        return tuple(backward), tuple(map(summary, self.decoder))


def reverse(summary: LayerSummary) -> LayerSummary:
    return summary._replace(dim_in=summary.dim_out, dim_out=summary.dim_in)


def is_stiefel(path: tuple[Any, ...]) -> bool:
    """Whether a path into a tree of weights ends at a Stiefel weight: a key or an attribute of that name."""
    names = [getattr(step, "key", getattr(step, "name", None)) for step in path]
    return names[-1:] == [STIEFEL] or names[-2:] == [STIEFEL, "value"]  # Flax boxes a variable's array.


def restored(weights: Weights) -> Weights:
    """The weights in float64, with each Stiefel weight back on its manifold to rounding error."""

    def restore(path: tuple[Any, ...], weight: Array) -> np.ndarray:
        exact = np.asarray(weight).astype(np.float64)
        return nearest_orthonormal(exact) if is_stiefel(path) and np.isfinite(exact).all() else exact

    return jax.tree_util.tree_map_with_path(restore, weights)
