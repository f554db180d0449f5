"""No dynamics at all: the latent state is [t, θ], and only its time moves."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
from jax.tree_util import register_dataclass

from sympdash.engine.dynamics.system import System
from sympdash.engine.errors import NoDynamics
from sympdash.engine.networks.latent_field import Tangent
from sympdash.engine.reduction.decoders import Decoder
from sympdash.engine.reduction.latent.dynamics import LatentDynamics
from sympdash.engine.reduction.saved import Saved
from sympdash.engine.shapes import Amplitudes, Array, Inputs, Latents, Matrix, Scalar, Theta, Thetas


@register_dataclass
@dataclass(frozen=True, eq=False)
class Clock(LatentDynamics):
    kind = "clock"
    description = "none: the state is a function of the time and the parameters"
    has_dynamics = False

    def velocity(
        self, z: Latents, y: Amplitudes, tangent: Tangent, u: Inputs | None, theta: Theta, t: Scalar
    ) -> Latents:
        raise NoDynamics("has no vector field")

    def energy(self, decoder: Decoder, system: System | None, z: Latents, theta: Theta[np.ndarray]) -> Array:
        raise NoDynamics("has no Hamiltonian")

    def saved(self) -> Saved:
        return Saved({}, {})

    @classmethod
    def restored(
        cls, saved: Saved, forcing: Matrix[np.ndarray], dim: int, thetas: Thetas[np.ndarray]
    ) -> Self:
        return cls(forcing)
