"""A network in place of H ∘ decode. It needs no system, and its cost does not grow with one."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Self

import jax
import numpy as np
from jax.tree_util import register_dataclass

from sympdash.engine.arrays import map_rows
from sympdash.engine.compiled import compiled
from sympdash.engine.dynamics.system import System
from sympdash.engine.geometry.symplectic import apply_j
from sympdash.engine.networks.hamiltonian import HamiltonianNetwork
from sympdash.engine.networks.latent_field import NetworkDynamics, Tangent, symplectic_pull_back
from sympdash.engine.networks.perceptron import ParameterScale
from sympdash.engine.reduction.decoders import Decoder
from sympdash.engine.reduction.latent.dynamics import LatentDynamics
from sympdash.engine.reduction.saved import Saved, checked_settings, module_settings, require
from sympdash.engine.shapes import Amplitudes, Array, Inputs, Latents, Matrix, Scalar, Theta, Thetas, Vector


@register_dataclass
@dataclass(frozen=True, eq=False)
class LearnedHamiltonian(NetworkDynamics, LatentDynamics):
    kind = "learned"
    description = "a learned Hamiltonian"
    part = "hamiltonian"

    def velocity(
        self, z: Latents, y: Amplitudes, tangent: Tangent, u: Inputs | None, theta: Theta, t: Scalar
    ) -> Latents:
        velocity = self.rate.astype(z.dtype) * apply_j(jax.grad(self.output)(z, theta))
        if u is None:
            return velocity
        return symplectic_pull_back(tangent, z, (self.forcing @ u).astype(y.dtype)) + velocity

    def energy(self, decoder: Decoder, system: System | None, z: Latents, theta: Theta[np.ndarray]) -> Array:
        return decoder.stage.unit**2 * map_rows(partial(_energies, self, theta), z)

    def saved(self) -> Saved:
        return Saved({"hamiltonian": module_settings(self.network), "rate": float(self.rate)}, {})

    @classmethod
    def restored(
        cls, saved: Saved, forcing: Matrix[np.ndarray], dim: int, thetas: Thetas[np.ndarray]
    ) -> Self:
        network = HamiltonianNetwork(**checked_settings(saved.values["hamiltonian"]))
        require((network.dim, network.parameters) == (dim, thetas.shape[1]), "its Hamiltonian does not fit")
        (weights,) = saved.weights({"hamiltonian": [network]})["hamiltonian"]
        return cls(
            forcing, network, weights, ParameterScale.of(thetas), np.asarray(saved.value("rate", float))
        )


@compiled
def _energies(dynamics: LearnedHamiltonian, theta: Theta, z: Latents) -> Vector:
    return dynamics.rate * jax.vmap(dynamics.output, (0, None))(z, theta)
