"""The bases that a singular value decomposition gives."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.data.svd import Spectrum
from sympdash.engine.errors import InputError
from sympdash.engine.geometry.symplectic import halves, symplectic_inverse
from sympdash.engine.interruption import interruptibly
from sympdash.engine.reduction.bases.mass import Modes, mass_modes
from sympdash.engine.reduction.bases.scaled import ScaledSnapshots
from sympdash.engine.reduction.stages import CotangentLift, DenseBasis, StageFit

OUTER_MODES = 32
FAINT = 1e-3
"""The amplitude below which a mode of normalised snapshots has no proportions of its own."""
MASS_HANDICAP = {True: 0.5, False: 1.25}
"""A factor on the misses of the mass's modes, where the system is known and where it is not.

A known stiffness punishes a shared basis far more than its misses show. A learned one does not.
"""


def leading(spectrum: Spectrum, dim: int, per_mode: int) -> np.ndarray:
    """The modes for a latent dimension, each of which fills `per_mode` of it."""
    if spectrum.rank * per_mode < dim:
        most = spectrum.rank * per_mode // 2 * 2
        way = f"Choose dim ≤ {most}, or give" if most else "Give"
        raise InputError(
            f"dim={dim} needs {dim // per_mode} modes, but the snapshots have rank {spectrum.rank}, so the rest "
            f"would be made up. {way} more varied snapshots."
        )
    return spectrum.vectors[:, : dim // per_mode]


def pod(data: ScaledSnapshots, dim: int) -> StageFit:
    spectrum = data.state_modes(dim)
    modes = leading(spectrum, dim, 1)
    return StageFit(DenseBasis.scaled(modes, modes.T, data.scales, data.offset), spectrum.values)


class _Coverage(NamedTuple):
    """For q and for p, by each number of leading modes, as shares of that half's squared norm."""

    missed: np.ndarray
    coordinates: np.ndarray


def _coverage(data: ScaledSnapshots, modes: Modes, count: int) -> _Coverage:
    of_q = modes.spectrum.vectors[:, :count]
    of_p = of_q if modes.momentum_modes is None else modes.momentum_modes[:, :count]
    products, overlaps = np.zeros((2, count, count)), np.zeros((2, count))
    for block in data.blocks():
        for half, (rows, own, dual) in enumerate(zip(halves(block), (of_q, of_p), (of_p, of_q), strict=True)):
            coordinates = rows @ dual
            products[half] += coordinates.T @ coordinates
            overlaps[half] += (coordinates * (coordinates if own is dual else rows @ own)).sum(axis=0)
    lifted = (products * [of_q.T @ of_q, of_p.T @ of_p]).cumsum(axis=1).cumsum(axis=2).diagonal(0, 1, 2)
    norms = data.norms[:, None]
    missed = norms - 2 * overlaps.cumsum(axis=1) + lifted
    return _Coverage(
        *(x / np.where(norms > 0, norms, 1) for x in (missed, products.diagonal(0, 1, 2).cumsum(axis=1)))
    )


def _better_mass_modes(data: ScaledSnapshots, dim: int, count: int) -> Modes | None:
    """The modes of an uneven mass, if there is one and they serve better than modes that q and p share."""
    if (massive := mass_modes(data, count)) is None:
        return None
    shared = Modes(data.shared_modes(count), None)
    known = data.source.system is not None
    if massive.spectrum.rank < min(dim // 2, shared.spectrum.rank) and not known:
        return None
    common = min(count, shared.spectrum.rank, massive.spectrum.rank)
    plain, weighted = (
        np.sqrt(np.exp(np.log(_coverage(data, modes, common).missed.max(axis=0).clip(1e-12)).mean()))
        for modes in (shared, massive)
    )
    return massive if MASS_HANDICAP[known] * weighted < plain else None


def _lift_modes(data: ScaledSnapshots, dim: int, count: int) -> Modes:
    return _better_mass_modes(data, dim, count) or Modes(data.shared_modes(count), None)


def _lift(data: ScaledSnapshots, modes: Modes, count: int) -> StageFit:
    stage = data.lift(modes.spectrum.vectors[:, :count])
    if modes.momentum_modes is not None:
        # These modes are not of unit length, so the scales must bring the coordinates to the data's size.
        sizes = np.sqrt(_coverage(data, modes, count).coordinates[:, -1])
        scales = stage.scales * np.where(sizes > 0, sizes, 1)
        stage = CotangentLift(
            stage.modes, scales, stage.offset, np.ascontiguousarray(modes.momentum_modes[:, :count])
        )
    return StageFit(stage, modes.spectrum.values)


def cotangent_lift(data: ScaledSnapshots, dim: int) -> StageFit:
    modes = _lift_modes(data, dim, dim // 2)
    return _lift(data, modes, leading(modes.spectrum, dim, 2).shape[1])


def in_mass_norm(
    basis: Callable[[ScaledSnapshots, int], StageFit], data: ScaledSnapshots, dim: int
) -> StageFit:
    """A symplectic basis. With an uneven mass it is sought within a large lift, in whose coordinates M = I."""
    if (modes := _better_mass_modes(data, dim, dim + OUTER_MODES)) is None:
        return basis(data, dim)
    outer = _lift(data, modes, modes.spectrum.rank).stage
    within = Snapshots([outer.project(states) for states in data.trajectories], data.source.times)
    inner = basis(ScaledSnapshots(within, np.arange(len(within)), balance=True), dim)
    columns = outer.expand(inner.stage.expand(np.eye(dim))).T / outer.unit
    return StageFit(
        DenseBasis.scaled(columns, symplectic_inverse(columns), outer.unit.repeat(2), outer.offset),
        inner.singular_values,
    )


def complex_svd(data: ScaledSnapshots, dim: int) -> StageFit:
    spectrum = data.complex_modes(dim // 2)
    modes = leading(spectrum, dim, 2)
    basis = np.block([[modes.real, -modes.imag], [modes.imag, modes.real]])
    return StageFit(data.symplectic_stage(basis), spectrum.values)


def linear_stage(data: ScaledSnapshots, dim: int, tolerance: float, fewest: int, most: int) -> StageFit:
    """The smallest cotangent lift that misses under `tolerance` of q and of p, within bounds on its modes."""
    modes = _lift_modes(data, dim, most)
    leading(modes.spectrum, dim, 2)
    most = min(most, modes.spectrum.rank)
    short = (_coverage(data, modes, most).missed > tolerance**2).any(axis=0)
    return _lift(data, modes, min(max(int(short.sum()) + 1, fewest), most))


def balanced_by_mode(data: ScaledSnapshots, fit: StageFit) -> StageFit:
    """A lift in which each mode's q and p have one size, so that an oscillation is a circle at any frequency."""
    assert isinstance(fit.stage, CotangentLift)
    squares = sum((fit.stage.project(states) ** 2).sum(axis=0) for states in interruptibly(data.trajectories))
    q, p = halves(np.sqrt(squares / data.count) + FAINT)
    return replace(fit, stage=replace(fit.stage, balance=np.sqrt(q / p)))
