"""What a search tries, and in which order."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

KNOWN, LEARNED = {"hamiltonian": "known"}, {"hamiltonian": "learned"}


@dataclass(frozen=True)
class Candidate:
    method: str
    options: Mapping[str, Any]
    effort: int
    """The rough cost of building one, in optimiser steps. The cheapest come first."""
    multiples: tuple[int, ...] = ()
    """Its dimensions for a tolerance, in units of 2 × (1 + parameters). Without any, the smallest is sought."""
    largest_dim: int = 1024
    """Beyond it, building takes too long for a method that was not asked for by name."""
    linear_in: str | None = None
    """For linear dynamics that are slow to fit, the method whose basis they use. It gives their floor and cost."""
    gain: float | None = None
    """If given, it repeats its method's best trial with these options, which lower the error by at most so much."""

    @property
    def hamiltonian(self) -> str:
        """A method without that option takes its dynamics from the snapshots."""
        return str(self.options.get("hamiltonian", "learned"))


CANDIDATES = (
    Candidate("psd", KNOWN, 100),
    Candidate("psd-svd-like", KNOWN, 150),
    Candidate("psd-complex", KNOWN, 200),
    Candidate("operator-inference", {}, 500, largest_dim=64, linear_in="psd"),
    Candidate("quadratic", KNOWN, 800, (2, 4, 8), largest_dim=64),
    Candidate("sae", {**LEARNED, "rounds": 1}, 3000, (1, 2)),
    Candidate("sae", {**KNOWN, "rounds": 1}, 3000, (1, 2)),
    Candidate("sae", {"preset": "accurate", "rounds": None}, 28_000, gain=30),
)
SEARCHED = tuple(dict.fromkeys(candidate.method for candidate in CANDIDATES))


def candidates(among: str | None, hamiltonian: str | None) -> list[Candidate]:
    """Those of one method or of all, with one kind of Hamiltonian or with any."""
    rows = sorted((c for c in CANDIDATES if among in (None, c.method)), key=lambda c: c.effort)
    if kept := [c for c in rows if c.gain or hamiltonian in (None, c.hamiltonian)]:
        return kept
    # A method that was asked for by name is tried even with a Hamiltonian that the table does not give it.
    changed = {"hamiltonian": hamiltonian}
    return [replace(c, options={**c.options, **changed}) for c in rows if "hamiltonian" in c.options]
