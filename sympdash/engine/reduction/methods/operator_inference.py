"""Hamiltonian operator inference: a PSD basis, and its dynamics by least squares from the snapshots alone."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import comb
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.errors import InputError
from sympdash.engine.geometry.symplectic import apply_j
from sympdash.engine.interruption import interruptibly, interruption_point, working_time
from sympdash.engine.networks.perceptron import ParameterScale
from sympdash.engine.options import Option
from sympdash.engine.reduction.bases.from_svd import cotangent_lift
from sympdash.engine.reduction.bases.scaled import ScaledSnapshots
from sympdash.engine.reduction.decoders import LinearDecoder
from sympdash.engine.reduction.fitting import stage_forcing
from sympdash.engine.reduction.latent.inferred import MAX_DEGREE, InferredHamiltonian, monomials
from sympdash.engine.reduction.methods.linear import BALANCE
from sympdash.engine.reduction.methods.method import Method
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.origin import Origin
from sympdash.engine.reduction.paths import Paths
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.reduction.validation import Validation
from sympdash.engine.shapes import Matrix

if TYPE_CHECKING:
    from sympdash.engine.reduction.run import Run

MAX_DIM = 256
MAX_FEATURES = 2048
"""Monomials times latent coordinates."""
RIDGE = 1e-8
"""Of the largest variance. With less, rounding decides what the data leave open."""
MAX_ITERATIONS = 1000
"""High degrees reach it, in directions that the data hardly excite."""
DEGREE = Option(
    "degree",
    None,
    "Of the Hamiltonian in the parameters. None lets validation choose.",
    int,
    bounds=(0, MAX_DEGREE),
)


@dataclass(frozen=True)
class OperatorInference(Method):
    trained = False
    validates = True

    def learns(self, options: dict[str, Any], has_system: bool) -> bool:
        return False

    def check(self, options: dict[str, Any], dim: int, size: int, has_system: bool) -> None:
        if dim > MAX_DIM:
            raise InputError(f"Operator inference takes a dim of at most {MAX_DIM}, not {dim}.")

    def fit(self, data: Snapshots, run: Run, options: dict[str, Any]) -> Iterator[Progress]:
        began, held = working_time(), data.interior()
        used = np.setdiff1d(np.arange(len(data)), held)
        degrees = _determined(data, used, run.dim)
        if options["degree"] not in (None, *degrees):
            raise InputError(
                f"These data determine a degree of at most {degrees[-1]} at this dim. Choose that."
            )
        scaled = ScaledSnapshots(data, used, options["balance"], normalise=True)
        decoder = LinearDecoder(cotangent_lift(scaled, run.dim))
        stage = decoder.stage
        origin, forcing = Origin.of(run, data, stage, bool(held.size)), stage_forcing(data, stage)
        paths = Paths.of(
            data, used, np.array(list(map(stage.project, interruptibly(scaled.trajectories)))), stage
        )
        # Where p follows from q, as in a travelling wave, the data do not determine a term in both.
        models = (
            ReducedModel(decoder, _infer(paths, origin, forcing, _exponents(data, degree), separable), origin)
            for degree in (degrees if options["degree"] is None else [options["degree"]])
            for separable in (True, False)
        )
        yield Progress.finished(
            min(models, key=Validation.of(data, held, origin, stage)), working_time() - began
        )


def _varying(data: Snapshots) -> list[int]:
    return np.flatnonzero(np.ptp(data.thetas, axis=0)).tolist()


def _determined(data: Snapshots, used: np.ndarray, dim: int) -> list[int]:
    """The degrees that have no more monomials than the data have parameter values."""
    room, varying = (
        min(len(np.unique(data.thetas[used], axis=0)), MAX_FEATURES // (dim + 1)),
        len(_varying(data)),
    )
    return [d for d in range(MAX_DEGREE + 1 if varying else 1) if comb(varying + d, d) <= room]


def _exponents(data: Snapshots, degree: int) -> Matrix[np.ndarray]:
    products = (c for d in range(degree + 1) for c in combinations_with_replacement(_varying(data), d))
    return np.array([[c.count(k) for k in range(len(data.parameters))] for c in products], float)


def _infer(
    paths: Paths, origin: Origin, forcing: Matrix[np.ndarray], exponents: Matrix[np.ndarray], separable: bool
) -> InferredHamiltonian:
    """It minimises the midpoint rule's own residual, so the data of a quadratic H give that H exactly."""
    scale, samples = ParameterScale.of(origin.thetas), paths.samples(origin.substeps, True)
    rates = samples.changes / samples.lengths - (
        0 if samples.controls is None else samples.controls @ forcing.T
    )
    points = np.column_stack([samples.states + samples.changes / 2, np.ones(len(rates))])
    points, gradients = (
        np.reshape(x, (len(paths.thetas), -1, x.shape[1])) for x in (points, -apply_j(rates))
    )
    # Monomials that are orthonormal over the data make the iteration quick.
    left, values, right = np.linalg.svd(monomials(scale(paths.thetas), exponents), full_matrices=False)
    kept = values > 1e-8 * values[0]
    found = _symmetric_least_squares(left[:, kept], points.mT @ points, gradients.mT @ points, separable)
    hessians = np.einsum("kl,kij->lij", right[kept] / values[kept, None], found)
    return InferredHamiltonian(forcing, (hessians + hessians.mT) / 2, exponents, scale)


def _symmetric_least_squares(
    features: np.ndarray, grams: np.ndarray, moments: np.ndarray, separable: bool
) -> np.ndarray:
    """The symmetric Aₖ for which all rows of Σₖ φₖ Aₖ w but the last come nearest to g.

    Each trajectory gives its φ, its Σ w wᵀ and its Σ g wᵀ. As one matrix, the normal equations would have dim⁴
    entries. The preconditioner couples each row of the Aₖ exactly within itself, and to the others by the mean
    Σ w wᵀ. With a single φ that is a Lyapunov equation.
    """
    count, size = features.shape[1], grams.shape[1]
    coupling = np.einsum("rk,rl,rij->kilj", features, features, grams, optimize=True).reshape(
        count * size, -1
    )
    free, half = np.ones((size, size)), size // 2
    if separable:
        free[:half, half:-1] = free[half:-1, :half] = 0
    variances, axes = np.linalg.eigh(free * grams.mean(axis=0))
    strengths, directions = np.linalg.eigh(np.tile(free, (count, count)) * coupling)
    ridge = RIDGE * variances[-1]

    def symmetric(rows: np.ndarray) -> np.ndarray:
        square = np.concatenate([rows, np.zeros((count, 1, size))], axis=1)
        return (free * (square + square.mT)).ravel()

    def normal(flat: np.ndarray) -> np.ndarray:
        interruption_point()
        rows = flat.reshape(count, size, size)[:, :-1].swapaxes(0, 1).reshape(size - 1, -1) @ coupling
        return symmetric(rows.reshape(size - 1, count, size).swapaxes(0, 1)) + ridge * flat

    def by_rows(flat: np.ndarray) -> np.ndarray:
        rows = axes.T @ flat.reshape(count, size, size).swapaxes(0, 1).reshape(size, -1) @ directions
        rows /= abs(variances[:, None]) + abs(strengths) + ridge
        square = (axes @ rows @ directions.T).reshape(size, count, size).swapaxes(0, 1)
        return (free * (square + square.mT)).ravel()

    right = symmetric(np.einsum("rk,rij->kij", features, moments))
    operator, inverse = (LinearOperator((len(right),) * 2, f, dtype=float) for f in (normal, by_rows))
    return cg(operator, right, rtol=1e-13, maxiter=MAX_ITERATIONS, M=inverse)[0].reshape(count, size, size)


OPERATOR_INFERENCE = OperatorInference(
    "operator-inference",
    "Operator inference",
    "A PSD basis, and a quadratic Hamiltonian by least squares from the snapshots alone.",
    True,
    (BALANCE, DEGREE),
)
