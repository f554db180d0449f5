"""The symplectic basis of Buchfink, Bhatt and Haasdonk (2019), whose columns need not be orthogonal."""

from __future__ import annotations

import numpy as np
from scipy.linalg import eigh

from sympdash.engine.data.svd import Spectrum
from sympdash.engine.geometry.symplectic import j_times, symplectic_residual
from sympdash.engine.reduction.bases.from_svd import leading
from sympdash.engine.reduction.bases.scaled import ScaledSnapshots
from sympdash.engine.reduction.stages import StageFit

SMALLEST_AREA = 1e-12
"""Of the data's squared norm. A pair that encloses less is lost in rounding."""


def svd_like(data: ScaledSnapshots, dim: int) -> StageFit:
    """With snapshots X in columns, each eigenvector of the skew XᵀJX gives a conjugate pair of directions.

    The pairs' shares of X are orthogonal, so those that carry most of its norm are kept.
    """
    snapshots = data.summary(dim)
    areas, mixtures = eigh(1j * snapshots.T @ j_times(snapshots), check_finite=False)
    enclosing = areas > SMALLEST_AREA
    pairs = np.sqrt(2) * snapshots @ mixtures[:, enclosing]
    weights = np.linalg.norm(pairs, axis=0)
    order = np.argsort(-weights, kind="stable")
    chosen = leading(Spectrum((pairs / np.sqrt(areas[enclosing]))[:, order], weights, len(order)), dim, 2)
    # An eigenvector's phase is arbitrary, and would turn the latent plane from one machine to the next.
    peaks = chosen[np.abs(chosen).argmax(axis=0), np.arange(dim // 2)]
    chosen = chosen * np.abs(peaks) / peaks
    basis = np.hstack([chosen.real, -chosen.imag])
    for _ in range(2):  # Newton's method removes what rounding leaves in the weakest pairs.
        basis = basis + basis @ j_times(symplectic_residual(basis)) / 2
    return StageFit(data.symplectic_stage(basis), weights[order] * np.sqrt(data.norms.sum()))
