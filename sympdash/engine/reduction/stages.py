"""The linear map between a system's state x and the coordinates y in which a network works.

x = offset + V y, with V scaled so that y is of order 1. V/unit is symplectic wherever the method is, and
the public latent state is `unit` times the network's, so the whole decoder is exactly symplectic.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias, cast

import numpy as np
from jax.tree_util import register_dataclass

from sympdash.engine.arrays import array_module
from sympdash.engine.geometry.symplectic import halves, j_times, join
from sympdash.engine.reduction.saved import Saved, require, require_orthonormal
from sympdash.engine.shapes import A, Amplitudes, Array, Indices, Matrix, Scalar, States, Vector


class _Affine:
    offset: Vector

    @property
    def stretch(self) -> Vector:
        """What a unit of each coordinate counts for in the state, once q and p are of one size."""
        return np.ones(1)

    def expand(self, y: Amplitudes[A]) -> States[A]:
        """V y."""
        raise NotImplementedError

    def restrict(self, v: States[A]) -> Amplitudes[A]:
        """The left inverse of V."""
        raise NotImplementedError

    def lift(self, y: Amplitudes[A]) -> States[A]:
        x: Any = self.expand(y)
        x += self.offset
        return x

    def project(self, x: States[A]) -> Amplitudes[A]:
        return cast(A, self.restrict(x - self.offset))


@register_dataclass
@dataclass(frozen=True, eq=False)
class CotangentLift(_Affine):
    """V = diag(scales[0] Φ, scales[1] Ψ) with ΦᵀΨ = I. Without `momentum_modes`, Ψ is Φ."""

    modes: Matrix
    scales: Vector
    offset: Vector
    momentum_modes: Matrix | None = None
    balance: Vector | None = None
    """For each mode, a further factor on its column of q, by which its column of p is divided."""

    @property
    def dim(self) -> int:
        return 2 * self.modes.shape[1]

    @property
    def unit(self) -> Scalar:
        return (self.scales[0] * self.scales[1]) ** 0.5

    @property
    def pair(self) -> tuple[Matrix, Matrix]:
        """Φ and Ψ."""
        return self.modes, self.modes if self.momentum_modes is None else self.momentum_modes

    def _apply(self, x: States[A], for_q: Matrix, for_p: Matrix) -> Array:
        if self.momentum_modes is None:  # One product for q and p together reads the modes once.
            return (x.reshape(-1, len(for_q)) @ for_q).reshape(*x.shape[:-1], 2 * for_q.shape[1])
        q, p = halves(x)
        return join(q @ for_q, p @ for_p)

    @property
    def stretch(self) -> Vector:
        return super().stretch if self.balance is None else join(self.balance, 1 / self.balance)

    @property
    def _factors(self) -> Vector:
        return self.scales.repeat(self.dim // 2) * self.stretch

    def expand(self, y: Amplitudes[A]) -> States[A]:
        return cast(A, self._apply(y * self._factors, *(modes.T for modes in self.pair)))

    def restrict(self, v: States[A]) -> Amplitudes[A]:
        return cast(A, self._apply(v, *self.pair[::-1]) / self._factors)

    def rows(self, indices: Indices) -> Matrix:
        """Those rows of V."""
        size, xp = len(self.modes), array_module(indices, self.modes)
        of_q, of_p = (xp.asarray(modes)[indices % size] for modes in self.pair)
        in_q = (indices < size)[:, None]
        return join(of_q * in_q, of_p * ~in_q) * self._factors

    def form(self) -> Matrix:
        """VᵀJV."""
        corner = np.kron([[0, 1], [0, 0]], self.modes.T @ self.pair[1])
        return self.unit**2 * (corner - corner.T)


@register_dataclass
@dataclass(frozen=True, eq=False)
class DenseBasis(_Affine):
    """Any V, with `dual`ᵀ as its left inverse."""

    basis: Matrix
    dual: Matrix
    unit: Scalar
    offset: Vector

    @classmethod
    def scaled(cls, basis: Matrix, inverse: Matrix, scales: Vector, offset: Vector) -> DenseBasis:
        """From a basis for states whose halves were divided by `scales`."""
        factors = np.repeat(scales, len(basis) // 2)[:, None]
        return cls(factors * basis, inverse.T / factors, np.sqrt(np.prod(scales)), offset)

    @property
    def dim(self) -> int:
        return self.basis.shape[1]

    def expand(self, y: Amplitudes[A]) -> States[A]:
        return cast(A, y @ self.basis.T)

    def restrict(self, v: States[A]) -> Amplitudes[A]:
        return cast(A, v @ self.dual)

    def rows(self, indices: Indices) -> Matrix:
        return array_module(indices, self.basis).asarray(self.basis)[indices]

    def form(self) -> Matrix:
        return self.basis.T @ j_times(self.basis)


Stage: TypeAlias = CotangentLift | DenseBasis


@dataclass(frozen=True, eq=False)
class StageFit:
    """A stage, and how it fits its data."""

    stage: Stage
    singular_values: Vector[np.ndarray]
    error: float | None = None
    """Its relative projection error, where a network was trained within it."""

    @cached_property
    def form(self) -> Matrix:
        """The symplectic form, pulled back through the stage as it really is."""
        return self.stage.form() / self.stage.unit**2

    def saved(self) -> Saved:
        arrays = {f"stage.{name}": array for name, array in vars(self.stage).items() if array is not None}
        return Saved({"linear_error": self.error}, arrays | {"singular_values": self.singular_values})

    @classmethod
    def restored(cls, saved: Saved) -> StageFit:
        error = None if saved.values["linear_error"] is None else saved.value("linear_error", float)
        return cls(_restored_stage(saved), saved.array("singular_values", None), error)


def _restored_stage(saved: Saved) -> Stage:
    offset = saved.array("stage.offset", None)
    require(len(offset) % 2 == 0, "its state has an odd size")
    if "stage.basis" in saved.arrays:
        basis, unit = saved.array("stage.basis", len(offset), None), saved.array("stage.unit")[()]
        require(unit > 0, "its scale is not positive")
        return DenseBasis(basis, saved.array("stage.dual", *basis.shape), unit, offset)
    scales, modes = saved.array("stage.scales", 2), saved.array("stage.modes", len(offset) // 2, None)
    require((scales > 0).all(), "its scales are not positive")
    of_p = (
        saved.array("stage.momentum_modes", *modes.shape) if "stage.momentum_modes" in saved.arrays else None
    )
    balance = saved.array("stage.balance", modes.shape[1]) if "stage.balance" in saved.arrays else None
    require(balance is None or (balance > 0).all(), "its scales are not positive")
    lift = CotangentLift(modes, scales, offset, of_p, balance)
    require_orthonormal("stage.modes", *lift.pair)
    return lift
