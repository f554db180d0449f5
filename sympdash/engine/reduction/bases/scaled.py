"""Snapshots as a basis sees them."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.data.svd import Spectrum, leading_modes
from sympdash.engine.errors import InputError
from sympdash.engine.geometry.symplectic import half_norms, halves, symplectic_inverse
from sympdash.engine.interruption import interruption_point, slow_property
from sympdash.engine.reduction.stages import CotangentLift, DenseBasis
from sympdash.engine.shapes import Indices, Matrix

BLOCK_NUMBERS = 2**24
SUMMARY_MODES = 128
LARGEST_DRIFT = 1000
"""In units of the scale. A half that does nothing but drift would otherwise be scaled by its rounding errors."""


class ScaledSnapshots:
    """The `used` trajectories less an offset and divided by a scale for each half, without a copy of them all.

    `balance` evens out q and p by the symplectic map (q, p) → (s q, p / s). `normalise` divides both by one
    more scale, so that a state's norm is about 4. `centre` makes the offset the mean state, and leaves out of
    the scales a steady drift that all trajectories share, which would hide all else that moves.
    """

    def __init__(
        self,
        source: Snapshots,
        used: Indices[np.ndarray],
        balance: bool,
        normalise: bool = False,
        centre: bool = False,
    ) -> None:
        self.source, self.trajectories = source, [source.states[index] for index in used]
        self.count, self.size = len(used) * len(source.times), source.size
        self.offset, self.scales = np.zeros(2 * self.size), np.ones(2)
        if centre:
            self.offset = np.mean([states.mean(axis=0) for states in self.trajectories], axis=0)
        if balance or normalise:
            norms = np.sqrt(sum(map(half_norms, self.blocks())) / self.count)
            if not norms.any():
                raise InputError("The snapshots never change, so there is no motion to reduce.")
            # A half that is all rounding error, or zero, has no scale of its own.
            still = norms <= 1e-13 * np.sqrt(half_norms(self.offset))
            if centre:
                norms = np.sqrt(np.maximum(norms**2 - self._drift_norms(), (norms / LARGEST_DRIFT) ** 2))
            scales = norms if balance and not still.any() else np.full(2, np.linalg.norm(norms) / 2**0.5)
            self.scales = scales / (3 if normalise else np.sqrt(scales.prod()))

    def _drift_norms(self) -> np.ndarray:
        """The mean squared norms, in q and in p, of the straight line in time that fits all trajectories best."""
        times = self.source.times
        moments = np.sum([(some - times.mean()) @ block for block, some in self.timed_blocks()], axis=0)
        return half_norms(moments / self.count) / times.var()

    @slow_property
    def norms(self) -> np.ndarray:
        """The squared norms of all q and all p, as they are seen."""
        return np.sum([half_norms(block) for block in self.blocks()], axis=0)

    def blocks(self) -> Iterator[np.ndarray]:
        return (block for block, _ in self.timed_blocks())

    def timed_blocks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        height, factors = max(1, BLOCK_NUMBERS // (2 * self.size)), np.repeat(1 / self.scales, self.size)
        changed = self.offset.any() or (self.scales != 1).any()
        for states in self.trajectories:
            for first in range(0, len(states), height):
                interruption_point()
                block = states[first : first + height]
                if changed:
                    block = block - self.offset
                    block *= factors
                yield block, self.source.times[first : first + height]

    def state_modes(self, count: int) -> Spectrum:
        return leading_modes(self.blocks, (self.count, 2 * self.size), count)

    def summary(self, dim: int) -> Matrix[np.ndarray]:
        """Weighted modes of norm 1. They stand in for the snapshots M in whatever depends only on MMᵀ."""
        vectors, values, rank = self.state_modes(SUMMARY_MODES + dim)
        return vectors[:, :rank] * values[:rank] / np.linalg.norm(values)

    def shared_modes(self, count: int) -> Spectrum:
        """Modes for q and p alike."""
        shape = 2 * self.count, self.size
        return leading_modes(lambda: (block.reshape(-1, self.size) for block in self.blocks()), shape, count)

    def complex_modes(self, count: int) -> Spectrum:
        """Modes of q + ip."""
        shape = self.count, self.size
        return leading_modes(lambda: (q + 1j * p for q, p in map(halves, self.blocks())), shape, count)

    def lift(self, modes: Matrix[np.ndarray]) -> CotangentLift:
        return CotangentLift(np.ascontiguousarray(modes), self.scales, self.offset)

    def symplectic_stage(self, basis: Matrix[np.ndarray]) -> DenseBasis:
        return DenseBasis.scaled(basis, symplectic_inverse(basis), self.scales, self.offset)
