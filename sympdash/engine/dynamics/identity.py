"""Recognising a system by its values, without storing its code."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sympdash.engine.geometry.symplectic import halves, join
from sympdash.engine.shapes import Matrix, States, Thetas, Vector

if TYPE_CHECKING:
    from sympdash.engine.dynamics.system import System

PROBE_DISTANCES = (0.01, 0.3, 1.0)


def probe_points(system: System) -> tuple[np.ndarray, np.ndarray]:
    """Seeded random parameters, and states at a few distances from their initial states."""
    random = np.random.default_rng(0)
    low, high = np.reshape(list(system.parameters.values()), (-1, 2)).T
    thetas = random.uniform(low, high, (len(PROBE_DISTANCES), len(low)))
    states = []
    for distance, theta in zip(PROBE_DISTANCES, thetas, strict=True):
        q, p = (
            half + distance * (half.std() or np.abs(half).max() or 1) * random.normal(size=len(half))
            for half in halves(system.start(theta))
        )
        states.append(join(q, p))
    return np.array(states), thetas


class Probe(NamedTuple):
    """A system's values at a few points. Unlike its fingerprint, they survive an upgrade of JAX."""

    states: States[np.ndarray]
    thetas: Thetas[np.ndarray]
    energies: Vector[np.ndarray]
    gradients: States[np.ndarray]
    starts: States[np.ndarray]
    forcing: Matrix[np.ndarray]

    @classmethod
    def of(cls, system: System, points: tuple[np.ndarray, np.ndarray] | None = None) -> Probe:
        states, thetas = points or probe_points(system)
        values = [system.energy_and_gradient(x, theta) for x, theta in zip(states, thetas, strict=True)]
        energies, gradients = (np.array(column) for column in zip(*values, strict=True))
        starts = np.array([system.start(theta) for theta in thetas])
        forcing = np.zeros((2 * system.size, 0)) if system.forcing is None else system.forcing
        return cls(states, thetas, energies, gradients, starts, forcing)

    def difference(self, system: System) -> str | None:
        """Which part of a system, of the same size and parameter names, is not what was probed."""
        other = Probe.of(system, (self.states, self.thetas))
        parts = [
            ("Hamiltonian", self.energies[:, None], other.energies[:, None]),
            *zip(["Hamiltonian"] * 2, halves(self.gradients), halves(other.gradients), strict=True),
            *zip(["initial state"] * 2, halves(self.starts), halves(other.starts), strict=True),
            ("forcing", self.forcing.T, other.forcing.T),
        ]
        for name, stored, found in parts:
            scale = np.abs(np.nan_to_num(stored, posinf=0, neginf=0)).max(axis=1, keepdims=True)
            if stored.shape != found.shape or not np.isclose(found, stored, 0, 1e-9 * scale, True).all():
                return name
        return None
