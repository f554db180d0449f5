"""A quadratic Hamiltonian whose coefficients are polynomials in the parameters, as operator inference finds it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from jax.tree_util import register_dataclass

from sympdash.engine.arrays import array_module
from sympdash.engine.dynamics.system import System
from sympdash.engine.geometry.symplectic import apply_j, j_times
from sympdash.engine.networks.latent_field import Tangent
from sympdash.engine.networks.perceptron import ParameterScale
from sympdash.engine.reduction.decoders import Decoder
from sympdash.engine.reduction.latent.dynamics import LatentDynamics
from sympdash.engine.reduction.saved import Saved, require
from sympdash.engine.shapes import Amplitudes, Array, Inputs, Latents, Matrix, Scalar, Theta, Thetas

MAX_DEGREE = 3


def monomials(scaled: Array, exponents: Matrix) -> Array:
    """For parameters along the last axis. Repeated products have a derivative at 0, unlike x ** 0."""
    xp = array_module(scaled, exponents)
    factors = xp.where(np.arange(MAX_DEGREE) < exponents[..., None], scaled[..., None, :, None], 1)
    return factors.prod(axis=(-1, -2))


@register_dataclass
@dataclass(frozen=True, eq=False)
class InferredHamiltonian(LatentDynamics):
    """H = ½ wᵀ (Σₖ φₖ(θ) Aₖ) w for w = [z, 1]. It is for a linear decoder."""

    kind = "inferred"
    description = "an inferred quadratic Hamiltonian"

    hessians: Array
    exponents: Matrix
    """Of each parameter in each φₖ."""
    scale: ParameterScale

    def _terms(self, theta: Theta) -> tuple[Matrix, Latents]:
        weights = monomials(self.scale(theta), self.exponents)
        hessian = (weights[:, None, None] * self.hessians).sum(axis=0)
        return hessian[:-1, :-1], hessian[:-1, -1]

    def velocity(
        self, z: Latents, y: Amplitudes, tangent: Tangent, u: Inputs | None, theta: Theta, t: Scalar
    ) -> Latents:
        hessian, slope = self._terms(theta)
        return apply_j(hessian @ z + slope) + (0 if u is None else self.forcing @ u)

    @property
    def affine(self) -> Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]:
        def terms(theta: Theta[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
            hessian, slope = map(np.asarray, self._terms(theta))
            return j_times(hessian), apply_j(slope)

        return terms

    def energy(self, decoder: Decoder, system: System | None, z: Latents, theta: Theta[np.ndarray]) -> Array:
        hessian, slope = self._terms(theta)
        return decoder.stage.unit**2 * ((z @ hessian / 2 + slope) * z).sum(axis=-1)

    def saved(self) -> Saved:
        return Saved({}, {"hessians": self.hessians, "exponents": self.exponents})

    @classmethod
    def restored(
        cls, saved: Saved, forcing: Matrix[np.ndarray], dim: int, thetas: Thetas[np.ndarray]
    ) -> Self:
        hessians = saved.array("hessians", None, dim + 1, dim + 1)
        require(np.array_equal(hessians, hessians.mT), "its Hessians are not symmetric")
        exponents = saved.array("exponents", len(hessians), thetas.shape[1])
        return cls(forcing, hessians, exponents, ParameterScale.of(thetas))
