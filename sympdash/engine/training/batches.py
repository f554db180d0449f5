"""Endless streams of batches, as indices into samples that lie trajectory after trajectory."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

BATCHINGS = ("spread", "shuffled")
GOLDEN_RATIO = (1 + 5**0.5) / 2


def shuffled(samples: int, size: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Epoch after epoch, each a new shuffle."""
    waiting = np.empty(0, np.int32)
    while True:
        while len(waiting) < size:
            waiting = np.concatenate([waiting, random.permutation(samples).astype(np.int32)])
        batch, waiting = waiting[:size], waiting[size:]
        yield batch


def lattice(shares: np.ndarray, length: int, size: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Batches that cover trajectories and times evenly, which takes much of the noise out of a gradient.

    Each is a randomly shifted golden-ratio lattice. Trajectories of `length` samples get their `shares` of it.
    """
    ends, points = np.cumsum(shares)[:-1] / np.sum(shares), np.arange(size)
    while True:
        across, along = random.random(2)
        trajectories = np.searchsorted(ends, (points + across) / size)
        times = ((points * GOLDEN_RATIO + along) % 1 * length).astype(int)
        yield (trajectories * length + times).astype(np.int32)
