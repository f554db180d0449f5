"""Why a moving wave defeats any linear basis."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import numpy as np
import param

from sympdash.app.jobs.memo import remembered
from sympdash.app.state.lessons.lesson import VERDICTS, Dimension, Lesson, Story, compare
from sympdash.engine.data.snapshots import snapshots
from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.reduction.api import reduce
from sympdash.engine.systems import build_system
from sympdash.files.shipped import shipped_model
from sympdash.notation import percent

_ANSWER_LIMITS = (4, 10, 20)
_STAGES = 10


def best_errors(states: np.ndarray) -> np.ndarray:
    """Entry r is the least relative error of any r vectors: by Eckart and Young, the singular values' tail."""
    squares = np.linalg.svd(states, compute_uv=False) ** 2
    return np.sqrt(np.append(np.cumsum(squares[::-1])[::-1], 0) / squares.sum())


def vectors_needed(errors: np.ndarray, target: float) -> int:
    return int(np.argmax(errors <= target))


@dataclass(frozen=True)
class Travel:
    """What is known about one trajectory, whatever the dimension and the target."""

    truth: Trajectory
    grid: np.ndarray
    errors: np.ndarray
    distances: np.ndarray
    errors_so_far: tuple[np.ndarray, ...]
    """`best_errors` of the snapshots up to each distance."""
    network_dim: int
    network_fit: np.ndarray
    network_error: float


@remembered
def _travel(mu: float) -> Travel:
    wave, network = build_system("wave"), shipped_model()
    truth = wave.solve(mu=mu)
    ends = np.linspace(0, len(truth) - 1, _STAGES + 1).round().astype(int)
    so_far = tuple(best_errors(truth.states[: end + 1]) for end in ends)
    fit = np.asarray(network.decode(network.encode(truth.states)))
    error = float(np.linalg.norm(fit - truth.states) / np.linalg.norm(truth.states))
    return Travel(truth, wave.grid[0], so_far[-1], mu * truth.times[ends], so_far, network.dim, fit, error)


@dataclass(frozen=True)
class MovingWave:
    travel: Travel
    dim: int
    target: float
    linear_fit: np.ndarray

    @property
    def needed(self) -> list[int]:
        """How many vectors reach the target, up to each distance."""
        return [vectors_needed(errors, self.target) for errors in self.travel.errors_so_far]

    @property
    def story(self) -> Story:
        travel, needed, target = self.travel, self.needed, percent(self.target)
        low, middle, high = _ANSWER_LIMITS
        halfway = len(needed) // 2
        return Story(
            setup=(
                f"A pulse keeps its shape and moves a distance of {travel.distances[-1]:.3g}. A state has "
                f"{travel.truth.states.shape[1]} numbers, yet one, its position, says it all."
            ),
            question=f"How many vectors does the best linear basis need to fit this motion to {target}?",
            choices=(f"{low} or fewer", f"{low + 1} to {middle}", f"{middle + 1} to {high}", f"Over {high}"),
            answer=bisect_left(_ANSWER_LIMITS, needed[-1]),
            headline=f"One moving pulse needs {needed[-1]} basis vectors for an error of {target}",
            sections=(
                (
                    "No linear basis does better",
                    f"POD is fitted to this very motion, so it is the best there is: no {self.dim} vectors "
                    f"leave less than its {percent(travel.errors[self.dim])}. That bounds PSD too.",
                ),
                (
                    "Distance costs vectors",
                    "A pulse that has moved by its own width is almost orthogonal to where it was, and "
                    f"needs new vectors. The count grows from {needed[0]} at the start to {needed[halfway]} after a "
                    f"distance of {travel.distances[halfway]:.3g} and {needed[-1]} after "
                    f"{travel.distances[-1]:.3g}.",
                ),
                ("A curved map can follow the pulse", self._about_network()),
            ),
        )

    def _about_network(self) -> str:
        travel = self.travel
        order = compare(travel.network_error, travel.errors[self.dim])
        return (
            f"The shipped autoencoder has {travel.network_dim} coordinates and fits to "
            f"{percent(travel.network_error)}, {VERDICTS[order]} these {self.dim} vectors. A linear basis "
            f"needs {vectors_needed(travel.errors, travel.network_error)} to match it."
        )


class MovingWaveLesson(Lesson):
    title = "Why a moving wave defeats any linear basis"

    dim = Dimension(4, bounds=(2, 40), step=2, label="Basis vectors", doc="The linear basis's size.")
    mu = param.Number(0.625, bounds=(0.42, 0.66), step=0.005, label="Wave speed μ", doc="Faster is narrower.")
    target: Any = param.Selector(
        default=0.01,
        objects={percent(share): share for share in (0.3, 0.1, 0.01, 0.001)},
        label="Target error",
        doc="The fit that counts as good enough.",
    )

    @staticmethod
    @remembered
    def compute(dim: int, mu: float, target: float) -> MovingWave:
        travel = _travel(mu)
        pod = reduce(snapshots(build_system("wave"), mu=[mu]), "pod", dim=dim)
        return MovingWave(travel, dim, target, pod.decode(pod.encode(travel.truth.states)))
