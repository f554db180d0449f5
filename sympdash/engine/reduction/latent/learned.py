"""A network in place of H ∘ decode. It needs no system, and its cost does not grow with one."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import jax
import numpy as np
from jax.tree_util import register_dataclass

from sympdash.engine.arrays import map_rows
from sympdash.engine.compiled import compiled
from sympdash.engine.dynamics.system import System
from sympdash.engine.geometry.symplectic import apply_j
from sympdash.engine.networks.autoencoder import Weights
from sympdash.engine.networks.hamiltonian import HamiltonianNetwork
from sympdash.engine.networks.latent_field import Tangent, symplectic_pull_back
from sympdash.engine.networks.perceptron import ParameterScale
from sympdash.engine.reduction.decoders import Decoder
from sympdash.engine.reduction.latent.dynamics import LatentDynamics
from sympdash.engine.reduction.saved import Saved, checked_settings, module_settings, require
from sympdash.engine.shapes import Amplitudes, Array, Inputs, Latents, Matrix, Scalar, Theta, Thetas, Vector


@register_dataclass
@dataclass(frozen=True, eq=False)
class LearnedHamiltonian(LatentDynamics):
    kind = "learned"
    description = "a learned Hamiltonian"

    network: HamiltonianNetwork = field(metadata={"static": True})
    own_weights: dict[str, Array]
    scale: ParameterScale
    rate: Scalar
    """The data's typical speed, which frees the network from the unit of time."""

    @property
    def weights(self) -> Weights:
        return {"hamiltonian": [self.own_weights]}

    def with_weights(self, weights: Weights) -> Self:
        return replace(self, own_weights=weights["hamiltonian"][0])

    def velocity(
        self, z: Latents, y: Amplitudes, tangent: Tangent, u: Inputs | None, theta: Theta, t: Scalar
    ) -> Latents:
        velocity = self.rate.astype(z.dtype) * apply_j(jax.grad(self._scaled_energy)(z, theta))
        if u is None:
            return velocity
        return symplectic_pull_back(tangent, z, (self.forcing @ u).astype(y.dtype)) + velocity

    def energy(self, decoder: Decoder, system: System | None, z: Latents, theta: Theta[np.ndarray]) -> Array:
        return decoder.stage.unit**2 * map_rows(partial(_energies, self, theta), z)

    def _scaled_energy(self, z: Latents, theta: Theta) -> Scalar:
        return self.network.under(self.own_weights)(z, self.scale(theta).astype(z.dtype))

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
    return dynamics.rate * jax.vmap(dynamics._scaled_energy, (0, None))(z, theta)
