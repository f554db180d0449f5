"""Linear bases from snapshots."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sympdash.engine.errors import InputError
from sympdash.engine.geometry.symplectic import halves, symplectic_inverse
from sympdash.engine.interruption import interruption_point
from sympdash.engine.reduction.stages import CotangentLift, DenseBasis, Stage, half_norms
from sympdash.engine.reduction.svd import Spectrum, leading_modes

BLOCK_NUMBERS = 2**24


class Fit(NamedTuple):
    stage: Stage
    singular_values: np.ndarray


class Scaled:
    """Trajectories seen less an offset and divided by a scale for each half, without a copy of them all.

    `balance` evens out q and p by the symplectic map (q, p) → (s q, p / s). `normalise` divides both by one
    more scale, so that a state's norm is about 4. `centre` makes the offset the mean state.
    """

    def __init__(
        self, trajectories: Sequence[np.ndarray], balance: bool, normalise: bool = False, centre: bool = False
    ) -> None:
        self.trajectories = trajectories
        self.count, self.size = sum(map(len, trajectories)), trajectories[0].shape[1] // 2
        self.offset, self.scales = np.zeros(2 * self.size), np.ones(2)
        if centre:
            self.offset = np.mean([states.mean(axis=0) for states in trajectories], axis=0)
        if balance or normalise:
            norms = np.sqrt(sum(map(half_norms, self.blocks())) / self.count)
            if not norms.any():
                raise InputError("The snapshots never change, so there is no motion to reduce.")
            # A half that is all rounding error, or zero, has no scale of its own.
            still = norms <= 1e-13 * np.sqrt(half_norms(self.offset))
            scales = norms if balance and not still.any() else np.full(2, np.linalg.norm(norms) / 2**0.5)
            self.scales = scales / (3 if normalise else np.sqrt(scales.prod()))

    def blocks(self) -> Iterator[np.ndarray]:
        height, factors = max(1, BLOCK_NUMBERS // (2 * self.size)), np.repeat(1 / self.scales, self.size)
        changed = self.offset.any() or (self.scales != 1).any()
        for states in self.trajectories:
            for first in range(0, len(states), height):
                interruption_point()
                block = states[first : first + height]
                if changed:
                    block = block - self.offset
                    block *= factors
                yield block

    def state_modes(self, count: int) -> Spectrum:
        return leading_modes(self.blocks, (self.count, 2 * self.size), count)

    def shared_modes(self, count: int) -> Spectrum:
        """Modes for q and p alike."""
        shape = 2 * self.count, self.size
        return leading_modes(lambda: (block.reshape(-1, self.size) for block in self.blocks()), shape, count)

    def complex_modes(self, count: int) -> Spectrum:
        """Modes of q + ip."""
        shape = self.count, self.size
        return leading_modes(lambda: (q + 1j * p for q, p in map(halves, self.blocks())), shape, count)

    def lift(self, modes: np.ndarray) -> CotangentLift:
        return CotangentLift(np.ascontiguousarray(modes), self.scales, self.offset)

    def symplectic_stage(self, basis: np.ndarray) -> DenseBasis:
        return DenseBasis.scaled(basis, symplectic_inverse(basis), self.scales, self.offset)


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


def pod(data: Scaled, dim: int) -> Fit:
    spectrum = data.state_modes(dim)
    modes = leading(spectrum, dim, 1)
    return Fit(DenseBasis.scaled(modes, modes.T, data.scales, data.offset), spectrum.values)


def cotangent_lift(data: Scaled, dim: int) -> Fit:
    spectrum = data.shared_modes(dim // 2)
    return Fit(data.lift(leading(spectrum, dim, 2)), spectrum.values)


def complex_svd(data: Scaled, dim: int) -> Fit:
    spectrum = data.complex_modes(dim // 2)
    modes = leading(spectrum, dim, 2)
    basis = np.block([[modes.real, -modes.imag], [modes.imag, modes.real]])
    return Fit(data.symplectic_stage(basis), spectrum.values)


def linear_stage(data: Scaled, dim: int, tolerance: float, fewest: int, most: int) -> Fit:
    """The smallest cotangent lift that misses under `tolerance` of q and of p, within bounds on its modes."""
    spectrum = data.shared_modes(most)
    leading(spectrum, dim, 2)
    modes = spectrum.vectors[:, : min(most, spectrum.rank)]
    captured, total = np.zeros((2, modes.shape[1])), np.zeros(2)
    for block in data.blocks():
        captured += ((block.reshape(-1, data.size) @ modes) ** 2).reshape(len(block), 2, -1).sum(axis=0)
        total += half_norms(block)
    short = (total[:, None] - captured.cumsum(axis=1) > tolerance**2 * total[:, None]).any(axis=0)
    return Fit(data.lift(modes[:, : max(int(short.sum()) + 1, fewest)]), spectrum.values)
