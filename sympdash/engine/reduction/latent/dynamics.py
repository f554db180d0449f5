"""What a latent dynamics provides."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from sympdash.engine.dynamics.system import System
from sympdash.engine.networks.latent_field import Dynamics
from sympdash.engine.reduction.decoders import Decoder
from sympdash.engine.reduction.saved import Saved
from sympdash.engine.reduction.stages import Stage
from sympdash.engine.shapes import Array, Latents, Matrix, Theta, Thetas


@dataclass(frozen=True, eq=False)
class LatentDynamics(Dynamics):
    """The dynamics of a reduced model. Each is a JAX pytree, so that new arrays compile nothing."""

    kind: ClassVar[str]
    description: ClassVar[str]
    needs_system: ClassVar[bool] = False
    has_dynamics: ClassVar[bool] = True
    """False where the latent state is just [t, θ]."""

    forcing: Matrix[np.ndarray]
    """B in the stage's coordinates, with a column for each input."""

    def given(self, system: System, stage: Stage) -> Self:
        """The same, once the system is known."""
        return self

    @property
    def affine(self) -> Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]] | None:
        """`Model.affine`, under a linear decoder."""
        return None

    @abstractmethod
    def energy(self, decoder: Decoder, system: System | None, z: Latents, theta: Theta[np.ndarray]) -> Array:
        """The Hamiltonian of latent states, in the system's units."""

    @abstractmethod
    def saved(self) -> Saved:
        """All but the forcing and the weights."""

    @classmethod
    @abstractmethod
    def restored(
        cls, saved: Saved, forcing: Matrix[np.ndarray], dim: int, thetas: Thetas[np.ndarray]
    ) -> Self: ...
