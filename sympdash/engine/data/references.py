"""The sizes that errors are relative to. Each is a pair of mean squared norms, of q and of p."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sympdash.engine.geometry.symplectic import half_norms
from sympdash.engine.shapes import Orbits, States, Times, Vector

ROUNDING = 1e-20
"""A squared size that is this small beside another is only its rounding error."""


def moving_norms(times: Times[np.ndarray], states: States[np.ndarray]) -> Vector[np.ndarray]:
    """Of what is left of a trajectory when each entry loses the straight line in time that fits it best."""
    ramp = times - times.mean()
    rest = states - states.mean(axis=0)
    rest -= np.outer(ramp, ramp @ rest / (ramp @ ramp))
    return half_norms(rest) / len(times)


def typical_motion(times: Times[np.ndarray], trajectories: Orbits[np.ndarray]) -> Vector[np.ndarray]:
    """A positive stand-in for trajectories that have no size or motion of their own, from a sample of the data."""
    some = slice(None, None, max(1, len(times) // 32))
    sample = [trajectories[index, some] for index in (0, len(trajectories) // 2, -1)]
    moving = np.mean([moving_norms(times[some], states) for states in sample], axis=0)
    whole = np.mean([half_norms(states) / len(states) for states in sample], axis=0)
    sizes = np.array([m if m > ROUNDING * w else w for m, w in zip(moving, whole, strict=True)])
    return np.where(sizes > 0, sizes, sizes.max() or 1.0)


class References(NamedTuple):
    total: float
    halves: Vector[np.ndarray]
    moving: Vector[np.ndarray]

    @classmethod
    def of(
        cls, times: Times[np.ndarray], states: States[np.ndarray], typical: Vector[np.ndarray]
    ) -> References:
        """Those of one true trajectory. Where it is zero or at rest, `typical` takes their place."""
        whole, moving = half_norms(states) / len(times), moving_norms(times, states)
        present = whole > ROUNDING * typical
        return cls(
            float(whole.sum() if present.any() else typical.sum()),
            np.where(present, whole, typical),
            np.where(moving > ROUNDING * np.maximum(whole, typical), moving, typical),
        )

    def relative(self, misses: Vector[np.ndarray]) -> list[float]:
        """For mean squared misses in q and p, the relative error in the whole state, in q and in p."""
        return _roots([misses.sum() / self.total, *misses / self.halves])

    def motion(self, misses: Vector[np.ndarray]) -> float:
        return max(_roots(misses / self.moving))


def _roots(squares: list[float] | np.ndarray) -> list[float]:
    return np.sqrt(np.where(np.isnan(squares), np.inf, squares)).tolist()


def state_error(found: States, states: States, typical: Vector[np.ndarray]) -> float:
    """The worst relative error over single states."""
    sizes = (states**2).sum(axis=-1)
    sizes = np.where(sizes > ROUNDING * typical.sum(), sizes, typical.sum())
    return float(np.sqrt((((found - states) ** 2).sum(axis=-1) / sizes).max()))
