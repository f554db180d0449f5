"""The system's own field, carried to the latent space by the decoder."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import register_dataclass

from sympdash.engine.dynamics.system import System
from sympdash.engine.integrators.integrate import Field
from sympdash.engine.lapack import solve_symmetric
from sympdash.engine.networks.latent_field import Tangent, symplectic_pull_back
from sympdash.engine.reduction.decoders import Decoder
from sympdash.engine.reduction.latent.dynamics import LatentDynamics
from sympdash.engine.reduction.latent.projected import affine_terms, projected_field
from sympdash.engine.reduction.saved import Saved
from sympdash.engine.reduction.stages import Stage
from sympdash.engine.shapes import Amplitudes, Array, Inputs, Latents, Matrix, Scalar, Theta, Thetas


@register_dataclass
@dataclass(frozen=True, eq=False)
class Galerkin(LatentDynamics):
    """ż = D⁺ f(decode z), where D is the decoder's Jacobian.

    With `symplectic`, D⁺ is the symplectic inverse, and the field is J∇(H ∘ decode). Otherwise D⁺ is the
    pseudo-inverse of Brantner and Kraus's (12).
    """

    kind = "galerkin"
    description = "the system's Hamiltonian"
    needs_system = True

    symplectic: bool = field(metadata={"static": True})
    projected: Field | None = None
    """The system's field without forcing, in the stage's coordinates."""

    def given(self, system: System, stage: Stage) -> Self:
        return replace(self, projected=projected_field(system, stage))

    def velocity(
        self, z: Latents, y: Amplitudes, tangent: Tangent, u: Inputs | None, theta: Theta, t: Scalar
    ) -> Latents:
        assert self.projected is not None
        drive = self.projected(y, None, theta, t).astype(y.dtype)
        drive += 0 if u is None else (self.forcing @ u).astype(y.dtype)
        if self.symplectic:
            return symplectic_pull_back(tangent, z, drive)
        tangents = jax.vmap(tangent)(jnp.eye(len(z), dtype=z.dtype))
        return solve_symmetric(tangents @ tangents.T, tangents @ drive)

    @property
    def affine(self) -> Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]] | None:
        return affine_terms(self.projected)

    def energy(self, decoder: Decoder, system: System | None, z: Latents, theta: Theta[np.ndarray]) -> Array:
        assert system is not None
        return system.energy(decoder.stage.lift(decoder.to_stage(z)), theta)

    def saved(self) -> Saved:
        return Saved({"hamiltonian_field": self.symplectic}, {})

    @classmethod
    def restored(
        cls, saved: Saved, forcing: Matrix[np.ndarray], dim: int, thetas: Thetas[np.ndarray]
    ) -> Self:
        return cls(forcing, saved.value("hamiltonian_field", bool))
