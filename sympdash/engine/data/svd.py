"""The leading singular vectors of a matrix that arrives in blocks of rows, and is never held whole."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import get_lapack_funcs, qr, svd

from sympdash.engine.shapes import Vector

Blocks = Callable[[], Iterable[np.ndarray]]

EXACT_SIZE = 640
"""Up to this many rows or columns the decomposition is exact. Beyond, its cost would be quadratic."""
PANEL_ROWS = 8192
LONG_SVD_NUMBERS = 2**21
OVERSAMPLING = 24
MAX_POWER_ITERATIONS = 8
CONVERGED = 1e-6


class Spectrum(NamedTuple):
    vectors: np.ndarray
    """Orthonormal columns u, best first, such that the rows x are approximated by u uᴴ x."""
    values: Vector[np.ndarray]
    rank: int
    """The number of `values` above rounding error."""


def leading_modes(blocks: Blocks, shape: tuple[int, int], count: int) -> Spectrum:
    """At least `count` modes of the rows, or all that there are. `blocks()` yields the rows afresh."""
    if min(shape) <= max(EXACT_SIZE, count + OVERSAMPLING):
        values, vectors = _exact(blocks())
    else:
        span = _dominant_span(blocks, shape[1], count)
        values, vectors = _exact(block @ span for block in blocks())
        values, vectors = values[:count], span.conj() @ vectors[:, :count]
    # LAPACK's signs differ between builds. Fixing them makes a seed give one model everywhere.
    peaks = vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])]
    rank = int((values > values[0] * max(shape) * np.finfo(float).eps).sum())
    return Spectrum(vectors * (abs(peaks) / peaks), values, rank)


def _panels(blocks: Iterable[np.ndarray]) -> Iterator[list[np.ndarray]]:
    panel, rows = [], 0
    for block in blocks:
        panel.append(block)
        if (rows := rows + len(block)) >= PANEL_ROWS:
            yield panel
            panel, rows = [], 0
    if panel:
        yield panel


def _exact(blocks: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Reduce to a triangle by QR first: the long singular vectors are never needed.

    The Gram matrix would be faster still, but loses every singular value below 1e-8 of the largest.
    """
    reduced: list[np.ndarray] = []
    for panel in _panels(blocks):
        shape = sum(map(len, reduced + panel)), panel[0].shape[1]
        matrix = np.concatenate(reduced + panel, out=np.empty(shape, panel[0].dtype, order="F"))
        if shape[0] > shape[1]:
            factor = get_lapack_funcs("geqrt", (matrix,))
            matrix = np.triu(factor(min(32, shape[1]), matrix, overwrite_a=True)[0][: shape[1]])
        reduced = [matrix]
    if reduced[0].size > LONG_SVD_NUMBERS:  # SciPy's would keep every other thread of Python waiting.
        _, values, right = np.linalg.svd(reduced[0], full_matrices=False)
    else:
        _, values, right = svd(reduced[0], full_matrices=False, check_finite=False, overwrite_a=True)
    return values, right.T


def _dominant_span(blocks: Blocks, width: int, count: int) -> np.ndarray:
    """Seeded subspace iteration, until the energy in the leading `count` directions settles."""
    span = np.random.default_rng(0).normal(size=(width, count + OVERSAMPLING))
    captured = 0.0
    for iteration in range(MAX_POWER_ITERATIONS):
        image = sum(block.conj().T @ (block @ span) for block in blocks())
        before, captured = captured, np.linalg.eigvalsh(span.conj().T @ image)[-count:].sum()
        span = qr(image, mode="economic", check_finite=False, overwrite_a=True)[0]
        if iteration > 1 and captured - before <= CONVERGED * captured:
            break
    return span
