"""Modes for a mechanical system whose mass M is not a multiple of the identity.

One basis for q and for p = M q̇ would put the roughness of M into q, where the stiffness turns it into large
forces. With q = Φa, p = MΦb and ΦᵀMΦ = I the lift is still symplectic, and its model is the usual Galerkin one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, solve_triangular
from scipy.sparse.linalg import LinearOperator, cg

from sympdash.engine.data.svd import Spectrum, leading_modes
from sympdash.engine.dynamics.system import System
from sympdash.engine.geometry.symplectic import halves, join
from sympdash.engine.reduction.bases.scaled import ScaledSnapshots
from sympdash.engine.shapes import Matrix, Theta

SMALL_MOMENTUM = 1e-5
"""Of the data's. Any smooth kinetic energy is quadratic there."""
EXACT = 1e-6
NEARLY_UNIFORM = 0.02
"""Without a system, momenta that are within this of a multiple of the velocities have a uniform mass."""
MAX_ITERATIONS = 500
RIDGE = 1e-8
SPARE_MODES = 16

Rows = Callable[[np.ndarray], np.ndarray]


class Modes(NamedTuple):
    """Φ in the spectrum's vectors, and Ψ with ΦᵀΨ = I. Their leading columns form such a pair too."""

    spectrum: Spectrum
    momentum_modes: Matrix[np.ndarray] | None
    """None where they are Φ itself."""


def mass_modes(data: ScaledSnapshots, count: int) -> Modes | None:
    """Up to `count` modes, or None where there is no sign of such a mass."""
    source = data.source
    if source.system is None:
        return _from_differences(data, count)
    inverse_mass = uneven_inverse_mass(source.system, source.states[-1], source.thetas.mean(axis=0))
    return None if inverse_mass is None else _from_system(data, count, inverse_mass)


def uneven_inverse_mass(system: System, states: np.ndarray, theta: Theta[np.ndarray]) -> Rows | None:
    """M⁻¹ for rows of momenta, if H = T(p) + V(q) at these states and M is not a multiple of the identity."""
    (q, other_q), scale = halves(states[[0, -1]])[0], SMALL_MOMENTUM * (np.abs(halves(states)[1]).max() or 1)

    def at(q: np.ndarray) -> Rows:
        def velocity(p: np.ndarray) -> np.ndarray:
            return halves(system.energy_and_gradient(join(np.broadcast_to(q, p.shape), p), theta)[1])[1]

        def inverse_mass(p: np.ndarray) -> np.ndarray:
            factor = scale / (np.abs(p).max() or 1)
            return (velocity(factor * p) - drift) / factor

        drift = velocity(np.zeros_like(q))
        return inverse_mass

    p, inverse_mass = np.random.default_rng(0).normal(size=len(q)), at(q)
    velocity = inverse_mass(p)
    limit = EXACT * np.linalg.norm(velocity)
    uneven = np.linalg.norm(velocity - (velocity @ p) / (p @ p) * p) > limit
    return inverse_mass if uneven and np.linalg.norm(at(other_q)(p) - velocity) <= limit else None


def _from_system(data: ScaledSnapshots, count: int, inverse_mass: Rows) -> Modes | None:
    # The rows' norms stand in for the diagonal, which they are for a lumped mass.
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (16, data.size))
    diagonal = np.sqrt(np.mean(inverse_mass(signs) ** 2, axis=0))
    if not (diagonal > 0).all():
        return None
    weights, most = diagonal**-0.5, count + SPARE_MODES

    def weighted() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return ((weights * q, weights * inverse_mass(p)) for q, p in map(halves, data.blocks()))

    spectrum = _position_modes(weighted, data, most)
    rows = spectrum.vectors[:, : min(most, spectrum.rank)].T / weights

    def operator(function: Rows) -> LinearOperator:
        return LinearOperator(
            (rows.size,) * 2, lambda v: function(v.reshape(rows.shape)).ravel(), dtype=float
        )

    with np.errstate(all="ignore"):  # A kinetic energy that is not positive has no mass.
        momenta, failed = cg(
            operator(inverse_mass),
            rows.ravel(),
            rtol=1e-9,
            maxiter=MAX_ITERATIONS,
            M=operator(lambda v: v / diagonal),
        )
    if failed:
        return None
    # Within their span, the modes can now be ranked in the true mass norm.
    momenta, values = momenta.reshape(rows.shape), spectrum.values[: len(rows)]
    eigenvalues, eigenvectors = np.linalg.eigh(rows @ momenta.T)
    if eigenvalues[0] <= 0:
        return None
    root = eigenvectors * np.sqrt(eigenvalues)
    turn = np.linalg.solve(root.T, np.linalg.svd(root.T * values)[0][:, :count])
    return _normalised(spectrum, rows.T @ turn, momenta.T @ turn)


def _from_differences(data: ScaledSnapshots, count: int) -> Modes | None:
    """MΦ by regressing p on Φᵀq̇, both in the middle of each step."""

    def steps() -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        for block, times in data.timed_blocks():
            q, p = halves(block)
            yield q, np.diff(q, axis=0) / np.diff(times)[:, None], (p[1:] + p[:-1]) / 2

    vv, vp, pp = np.sum([[np.vdot(v, v), np.vdot(v, p), np.vdot(p, p)] for _, v, p in steps()], axis=0)
    if vp <= 0 or vp**2 >= (1 - NEARLY_UNIFORM**2) * vv * pp:
        return None
    spectrum = _position_modes(lambda: ((q, v) for q, v, _ in steps()), data, count)
    modes = spectrum.vectors[:, : min(count, spectrum.rank)]
    # A mode that hardly moves says nothing of its mass, and is given the mean one.
    gram, moments = RIDGE * vv * np.eye(modes.shape[1]), RIDGE * vp * modes.T
    for _, v, p in steps():
        rates = v @ modes
        gram, moments = gram + rates.T @ rates, moments + rates.T @ p
    momenta = np.linalg.solve(gram, moments).T
    mass = modes.T @ momenta
    return _normalised(spectrum, modes, momenta + modes @ (mass.T - mass) / 2)


def _position_modes(
    pairs: Callable[[], Iterator[tuple[np.ndarray, np.ndarray]]], data: ScaledSnapshots, count: int
) -> Spectrum:
    """Of positions and velocities, scaled to one size."""
    norms = np.sqrt(np.sum([[np.vdot(rows, rows) for rows in pair] for pair in pairs()], axis=0))
    factors = (np.sqrt(data.norms.sum() / 2) / np.where(norms > 0, norms, 1)).tolist()

    def blocks() -> Iterator[np.ndarray]:
        return (factor * rows for pair in pairs() for factor, rows in zip(factors, pair, strict=True))

    return leading_modes(blocks, (2 * data.count, data.size), count)


def _normalised(spectrum: Spectrum, modes: Matrix[np.ndarray], momenta: np.ndarray) -> Modes | None:
    """Gram–Schmidt in the mass norm, for as many modes as that norm is positive on."""
    factor, failed_at = lapack.dpotrf(modes.T @ momenta, lower=True)
    kept = failed_at - 1 if failed_at else len(factor)
    if not kept:
        return None
    modes, momenta = (
        solve_triangular(factor[:kept, :kept], columns[:, :kept].T, lower=True).T
        for columns in (modes, momenta)
    )
    return Modes(Spectrum(modes, spectrum.values, kept), momenta @ np.linalg.inv(modes.T @ momenta))
