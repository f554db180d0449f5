"""The linear map between a system's state x and the coordinates y in which a network works.

x = offset + V y, with V scaled so that y is of order 1. V/unit is symplectic wherever the method is, and
the public latent state is `unit` times the network's, so the whole decoder is exactly symplectic.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from jax.tree_util import register_dataclass

from sympdash.engine.arrays import Array, array_module
from sympdash.engine.geometry.symplectic import halves, j_times, join


class _Affine:
    offset: Array

    def expand(self, y: Array) -> Array:
        """V y."""
        raise NotImplementedError

    def restrict(self, v: Array) -> Array:
        """The left inverse of V."""
        raise NotImplementedError

    def lift(self, y: Array) -> Array:
        x = self.expand(y)
        x += self.offset
        return x

    def project(self, x: Array) -> Array:
        return self.restrict(x - self.offset)


@register_dataclass
@dataclass(frozen=True, eq=False)
class CotangentLift(_Affine):
    """V = diag(scales[0] Φ, scales[1] Φ) for orthonormal modes Φ, as in (14)."""

    modes: Array
    scales: Array
    offset: Array

    @property
    def dim(self) -> int:
        return 2 * self.modes.shape[1]

    @property
    def unit(self) -> Array:
        return (self.scales[0] * self.scales[1]) ** 0.5

    def _both(self, x: Array, matrix: Array) -> Array:
        """One product for q and p together, which reads the modes once."""
        return (x.reshape(-1, len(matrix)) @ matrix).reshape(*x.shape[:-1], 2 * matrix.shape[1])

    @property
    def _factors(self) -> Array:
        return self.scales.repeat(self.dim // 2)

    def expand(self, y: Array) -> Array:
        return self._both(y * self._factors, self.modes.T)

    def restrict(self, v: Array) -> Array:
        return self._both(v, self.modes) / self._factors

    def transpose(self, v: Array) -> Array:
        """Vᵀ v."""
        return self._both(v, self.modes) * self._factors

    def rows(self, indices: Array) -> Array:
        """Those rows of V."""
        size, xp = len(self.modes), array_module(indices, self.modes)
        chosen, in_q = xp.asarray(self.modes)[indices % size], (indices < size)[:, None]
        return join(chosen * in_q, chosen * ~in_q) * self._factors

    def gram(self) -> np.ndarray:
        """VᵀV."""
        return np.kron(np.diag(self.scales**2), self.modes.T @ self.modes)

    def form(self) -> np.ndarray:
        """VᵀJV."""
        return self.unit**2 * np.kron([[0, 1], [-1, 0]], self.modes.T @ self.modes)


@register_dataclass
@dataclass(frozen=True, eq=False)
class DenseBasis(_Affine):
    """Any V, with `dual`ᵀ as its left inverse."""

    basis: Array
    dual: Array
    unit: Array
    offset: Array

    @classmethod
    def scaled(cls, basis: Array, inverse: Array, scales: Array, offset: Array) -> DenseBasis:
        """From a basis for states whose halves were divided by `scales`."""
        factors = np.repeat(scales, len(basis) // 2)[:, None]
        return cls(factors * basis, inverse.T / factors, np.sqrt(np.prod(scales)), offset)

    @property
    def dim(self) -> int:
        return self.basis.shape[1]

    def expand(self, y: Array) -> Array:
        return y @ self.basis.T

    def restrict(self, v: Array) -> Array:
        return v @ self.dual

    def transpose(self, v: Array) -> Array:
        return v @ self.basis

    def rows(self, indices: Array) -> Array:
        return array_module(indices, self.basis).asarray(self.basis)[indices]

    def gram(self) -> np.ndarray:
        return self.basis.T @ self.basis

    def form(self) -> np.ndarray:
        return self.basis.T @ j_times(self.basis)


Stage: TypeAlias = CotangentLift | DenseBasis


def half_norms(x: np.ndarray) -> np.ndarray:
    """The squared norms of q and of p over a batch of states."""
    return np.array([np.einsum("ki,ki->", half, half) for half in halves(x.reshape(-1, x.shape[-1]))])
