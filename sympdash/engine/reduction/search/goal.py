"""What a search is asked for."""

from __future__ import annotations

from dataclasses import dataclass

from sympdash.engine.options import Option
from sympdash.engine.reduction.search.candidates import SEARCHED, Candidate, candidates

ANY_DIM = 0
"""The `dim` of a run that leaves it to the search."""
FEWEST_NONLINEAR_DIMS = 4

TOLERANCE = Option(
    "tolerance",
    None,
    "Search for the model that is cheapest to solve within this held-out motion error.",
    float,
    bounds=(1e-12, 1),
)
MAX_DIM = Option("max_dim", 256, "The largest dimension that a search tries.", int, bounds=(2, 1024))
OPTIONS = (
    TOLERANCE,
    Option("budget", None, "Seconds after which a search ends with its best.", float, bounds=(0, 10**7)),
    Option("among", None, "Search within this method alone.", str, SEARCHED),
    MAX_DIM,
    Option(
        "extra_trajectories",
        32,
        "The most that a search adds to the data, by solving the system where the error is largest.",
        int,
        bounds=(0, 1000),
    ),
    Option(
        "stop_at", None, "End at this step, as a search did that ran out of time.", int, bounds=(0, 10**9)
    ),
)


@dataclass(frozen=True)
class Goal:
    """`OPTIONS` describes the fields."""

    dim: int
    tolerance: float | None
    budget: float | None
    among: str | None
    max_dim: int
    extra_trajectories: int
    stop_at: int | None
    hamiltonian: str | None

    @property
    def candidates(self) -> list[Candidate]:
        return candidates(self.among, self.hamiltonian)

    def largest_dim(self, size: int, candidate: Candidate) -> int:
        return min(self.max_dim, self.max_dim if self.among else candidate.largest_dim, 2 * size) // 2 * 2

    def dims(self, size: int, candidate: Candidate, parameters: int) -> list[int]:
        """Those at which a candidate is tried in turn. There are none where the smallest is to be sought."""
        if self.dim != ANY_DIM:
            return [self.dim]
        # Time and each parameter span one direction of the solutions, and each direction has its conjugate.
        unit, largest = max(FEWEST_NONLINEAR_DIMS, 2 * (1 + parameters)), self.largest_dim(size, candidate)
        return sorted({min(multiple * unit, largest) for multiple in candidate.multiples})
