"""Solutions thinned to what a plot can show. The browser never gets a whole field."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.geometry.symplectic import halves
from sympdash.engine.reduction.measures import Comparison, Errors

CURVE_TIMES = 600
# By the number of axes of the grid: the most nodes along an axis, and the most values in an animation.
POINTS = {1: 256, 2: 48}
VALUES = {1: 240 * 256, 2: 80 * 48**2}
MOST_FRAMES = 2000
# An unstable model's values may be finite and still overflow single precision.
_LARGEST = 1e30


@dataclass(frozen=True, eq=False)
class ThinnedSolution:
    """One model's solution. `q` and `p` hold a curve or a picture for each of `frame_times`.

    The other arrays follow `times`. After a divergence all of them end early.
    """

    frame_times: np.ndarray
    q: np.ndarray
    p: np.ndarray
    times: np.ndarray
    energy: np.ndarray | None = None
    error: np.ndarray | None = None
    latent: np.ndarray | None = None
    """The first conjugate pair of the latent state, (times, 2)."""
    encoded: np.ndarray | None = None
    """The same pair of the true states, encoded."""
    errors: Errors | None = None
    """Without a reduction error, `q` and `p` are the reconstruction of the truth and not a prediction."""


def even_indices(count: int, most: int) -> np.ndarray:
    """At most `most` evenly spaced indices, the first and the last among them."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


class Thinning:
    """The same nodes and times of every solution on one grid."""

    def __init__(self, grid: tuple[np.ndarray, ...], times: np.ndarray) -> None:
        kept = [even_indices(len(axis), POINTS[len(grid)]) for axis in grid]
        self.axes = tuple(axis[indices] for axis, indices in zip(grid, kept, strict=True))
        self.times = times
        self._nodes = np.arange(np.prod([len(axis) for axis in grid])).reshape([len(axis) for axis in grid])
        self._nodes = self._nodes[np.ix_(*kept)]
        self._frames = even_indices(len(times), min(MOST_FRAMES, VALUES[len(grid)] // self._nodes.size))
        self._samples = even_indices(len(times), max(CURVE_TIMES, len(self._frames)))

    def states(self, states: np.ndarray, energy: np.ndarray | None = None) -> ThinnedSolution:
        frames = self._frames[self._frames < len(states)]
        q, p = (_single(half[frames][:, self._nodes]) for half in halves(states))
        times = self.times[self._samples[self._samples < len(states)]]
        return ThinnedSolution(self.times[frames], q, p, times, self._curve(energy))

    def solution(self, solution: Trajectory) -> ThinnedSolution:
        return replace(self.states(solution.states), latent=self._first_pair(solution))

    def prediction(self, comparison: Comparison) -> ThinnedSolution:
        if comparison.reduced is None:
            return self.reconstruction(comparison)
        return replace(
            self.solution(comparison.reduced),
            energy=self._curve(comparison.energy),
            error=self._curve(comparison.error_over_time),
            encoded=self._first_pair(comparison.projected),
            errors=comparison.errors,
        )

    def reconstruction(self, comparison: Comparison) -> ThinnedSolution:
        assert comparison.projected is not None
        found = comparison.errors
        return replace(
            self.states(comparison.projected.states),
            encoded=self._first_pair(comparison.projected),
            errors=Errors(found.projection, found.projection_q, found.projection_p, found.symplectic_defect),
        )

    def _curve(self, values: np.ndarray | None) -> np.ndarray | None:
        if values is None:
            return None
        return np.clip(values[self._samples[self._samples < len(values)]], -_LARGEST, _LARGEST)

    def _first_pair(self, trajectory: Trajectory | None) -> np.ndarray | None:
        latent = None if trajectory is None else trajectory.latent
        return None if latent is None else self._curve(latent[:, [0, latent.shape[1] // 2]])


def error_map(solution: ThinnedSolution, truth: ThinnedSolution) -> np.ndarray:
    """The distance in (q, p) at each frame and node, over the truth's largest. Of a picture, its middle row."""
    frames = len(solution.q)
    distance = np.hypot(solution.q - truth.q[:frames], solution.p - truth.p[:frames])
    if distance.ndim == 3:
        distance = distance[:, distance.shape[1] // 2]
    return distance / (np.hypot(truth.q, truth.p).max() or 1)


def _single(values: np.ndarray) -> np.ndarray:
    return np.clip(values, -_LARGEST, _LARGEST).astype(np.float32)
