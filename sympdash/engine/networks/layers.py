"""Flax layers on (q, p). Each runs forward, or backward with `inverse=True`.

Shears change one half by a function of the other, so their inverse is exact. All are symplectic except
`CouplingLayer`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from sympdash.engine.lapack import solve_symmetric
from sympdash.engine.networks.sine import sine
from sympdash.engine.shapes import Array, Half

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "tanh": jnp.tanh,
    "sigmoid": jax.nn.sigmoid,
    "softplus": jax.nn.softplus,
    "silu": jax.nn.silu,
    "sin": sine,
}

STIEFEL = "stiefel"
"""The name that marks a weight as lying on the Stiefel manifold."""

Draw = Callable[[np.random.Generator, tuple[int, ...]], np.ndarray]


class Weight(NamedTuple):
    shape: tuple[int, ...]
    draw: Draw


def zeros(random: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    return np.zeros(shape)


def normal(deviation: float) -> Draw:
    return lambda random, shape: deviation * random.normal(size=shape)


def glorot(random: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    bound = math.sqrt(6 / (sum(shape) + (len(shape) == 1)))
    return random.uniform(-bound, bound, shape)


def _initialise(weight: Weight, key: Array) -> Array:
    def draw(seed: Array) -> np.ndarray:
        return weight.draw(np.random.default_rng(np.asarray(seed)), weight.shape)

    return jax.pure_callback(draw, jax.ShapeDtypeStruct(weight.shape, float), jax.random.key_data(key))


class Declared(nn.Module):
    """A module that declares its weights, so that NumPy can draw, count and check them without compiling."""

    @nn.nowrap
    def declare(self) -> dict[str, Weight]:
        raise NotImplementedError

    def setup(self) -> None:
        self.weights = {name: self.param(name, partial(_initialise, w)) for name, w in self.declare().items()}

    @nn.nowrap
    def initial_weights(self, random: np.random.Generator) -> dict[str, Array]:
        return {name: weight.draw(random, weight.shape) for name, weight in self.declare().items()}

    @nn.nowrap
    def under(self, weights: dict[str, Array]) -> Callable[..., Any]:
        """The module as a function."""
        return partial(self.apply, {"params": weights})


class Layer(Declared):
    """A map whose outputs q and p have `half` entries each."""

    kind: ClassVar[str]
    half: int

    @property
    def half_in(self) -> int:
        return self.half

    @property
    def label(self) -> str:
        return self.kind.capitalize()

    def __call__(self, q: Array, p: Array, inverse: bool = False) -> tuple[Array, Array]:
        raise NotImplementedError


class Shear(Layer):
    """Adds `shift` of one half to the other, which `changes` names."""

    changes: str = "q"

    @property
    def label(self) -> str:
        return f"{self.kind.capitalize()} {self.changes.upper()}"

    def shift(self, x: Half) -> Half:
        raise NotImplementedError

    def __call__(self, q: Array, p: Array, inverse: bool = False) -> tuple[Array, Array]:
        sign = -1 if inverse else 1
        return (q + sign * self.shift(p), p) if self.changes == "q" else (q, p + sign * self.shift(q))


class GradientLayer(Shear):
    """The shift Kᵀ diag(a) σ(Kx + b) of Brantner and Kraus's (25). It starts as the identity, or Glorot-uniform."""

    kind: ClassVar[str] = "gradient"
    width: int = 64
    activation: str = "tanh"
    start: str = "identity"

    @nn.nowrap
    def declare(self) -> dict[str, Weight]:
        drawn = self.start == "random"
        k, b, a = (glorot, zeros, glorot) if drawn else (normal(self.half**-0.5), normal(0.5), zeros)
        units = (self.width,)
        return {"K": Weight((*units, self.half), k), "b": Weight(units, b), "a": Weight(units, a)}

    def shift(self, x: Half) -> Half:
        w = self.weights
        return (w["a"] * ACTIVATIONS[self.activation](x @ w["K"].T + w["b"])) @ w["K"]


class LinearLayer(Shear):
    """The shift Sx + b with S symmetric: Brantner and Kraus's (23), with the bias of Jin et al.'s SympNets."""

    kind: ClassVar[str] = "linear"

    @nn.nowrap
    def declare(self) -> dict[str, Weight]:
        return {"S": Weight((self.half, self.half), zeros), "b": Weight((self.half,), zeros)}

    def shift(self, x: Half) -> Half:
        return x @ (self.weights["S"] + self.weights["S"].T) / 2 + self.weights["b"]


class ActivationLayer(Shear):
    """The shift diag(a) σ(x) of Brantner and Kraus's (24)."""

    kind: ClassVar[str] = "activation"
    activation: str = "tanh"

    @nn.nowrap
    def declare(self) -> dict[str, Weight]:
        return {"a": Weight((self.half,), zeros)}

    def shift(self, x: Half) -> Half:
        return self.weights["a"] * ACTIVATIONS[self.activation](x)


class CouplingLayer(GradientLayer):
    """The shift Wᵀ σ(Kx + b): a gradient layer freed from W = diag(a) K, and so not symplectic."""

    kind: ClassVar[str] = "coupling"

    @nn.nowrap
    def declare(self) -> dict[str, Weight]:
        weights = GradientLayer.declare(self)
        return {"K": weights["K"], "b": weights["b"], "W": Weight((self.width, self.half), weights["a"].draw)}

    def shift(self, x: Half) -> Half:
        w = self.weights
        return ACTIVATIONS[self.activation](x @ w["K"].T + w["b"]) @ w["W"]


class PSDLayer(Layer):
    """The cotangent lift from `narrow` to `half` entries. Backward, it is the symplectic inverse."""

    kind: ClassVar[str] = "psd"
    narrow: int = 1
    start: str = "identity"

    @property
    def label(self) -> str:
        return "PSD"

    @property
    def half_in(self) -> int:
        return self.narrow

    @nn.nowrap
    def declare(self) -> dict[str, Weight]:
        def draw(random: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
            if self.start == "random":
                return np.linalg.qr(random.normal(size=shape))[0]
            return np.eye(self.half, self.narrow)

        return {STIEFEL: Weight((self.half, self.narrow), draw)}

    def __call__(self, q: Array, p: Array, inverse: bool = False) -> tuple[Array, Array]:
        matrix = self.weights[STIEFEL] if inverse else self.weights[STIEFEL].T
        return q @ matrix, p @ matrix


class QuadraticLayer(Layer):
    """q = f(ξ) = [ξ, W (wᵢwⱼ)] for w = [ξ, 1], and p = Df (DfᵀDf)⁻¹ η, so that pᵀdq = ηᵀdξ. Backward, η = Dfᵀp."""

    kind: ClassVar[str] = "quadratic"
    narrow: int = 1

    @property
    def half_in(self) -> int:
        return self.narrow

    @nn.nowrap
    def declare(self) -> dict[str, Weight]:
        return {"W": Weight((self.half - self.narrow, math.comb(self.narrow + 2, 2)), zeros)}

    def __call__(self, q: Array, p: Array, inverse: bool = False) -> tuple[Array, Array]:
        weight, n = self.weights["W"], self.narrow
        upper = (
            jnp.zeros((len(weight), n + 1, n + 1), weight.dtype).at[:, *np.triu_indices(n + 1)].set(weight)
        )
        w = jnp.concatenate([q[..., :n], jnp.ones_like(q[..., :1])], axis=-1)
        gradients = jnp.einsum("mij,...j->...mi", upper + upper.mT, w)
        slopes = gradients[..., :n]
        if inverse:
            return q[..., :n], p[..., :n] + (p[..., n:, None] * slopes).sum(axis=-2)
        metric = jnp.eye(n, dtype=q.dtype) + slopes.mT @ slopes
        rates = jnp.vectorize(solve_symmetric, signature="(n,n),(n)->(n)")(metric, p)
        later_q, later_p = (
            (gradients * w[..., None, :]).sum(axis=-1) / 2,
            (slopes * rates[..., None, :]).sum(axis=-1),
        )
        return jnp.concatenate([q, later_q], axis=-1), jnp.concatenate([rates, later_p], axis=-1)


LAYERS: dict[str, type[Layer]] = {
    layer.kind: layer
    for layer in (GradientLayer, LinearLayer, ActivationLayer, CouplingLayer, PSDLayer, QuadraticLayer)
}
