"""The registry of latent dynamics, by the kind that a model file names."""

from __future__ import annotations

from sympdash.engine.reduction.latent.clock import Clock
from sympdash.engine.reduction.latent.dynamics import LatentDynamics
from sympdash.engine.reduction.latent.galerkin import Galerkin
from sympdash.engine.reduction.latent.inferred import InferredHamiltonian
from sympdash.engine.reduction.latent.learned import LearnedHamiltonian

DYNAMICS: dict[str, type[LatentDynamics]] = {
    kind.kind: kind for kind in (Galerkin, LearnedHamiltonian, InferredHamiltonian, Clock)
}
