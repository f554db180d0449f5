"""Calibrations of the wave's speed from three noisy sensors."""

from __future__ import annotations

import time
from typing import NamedTuple

import numpy as np

import sympdash as sd
from sympdash.engine.dynamics.model import Model

SENSORS = [32, 64, 96]
NOISE = 0.02


class Figures(NamedTuple):
    """Errors and widths are relative to the true value."""

    within: int
    covered: int
    median_half_width: float
    rms_error: float
    worst_error: float
    median_seconds: float


def experiments(count: int) -> list[tuple[float, np.ndarray]]:
    """Random true speeds, each with what the sensors read of the full model."""
    wave, random = sd.LinearWave(), np.random.default_rng(0)
    made = []
    for _ in range(count):
        mu = random.uniform(*wave.parameters["mu"])
        clean = wave.solve(mu=mu).read(SENSORS)
        made.append((mu, clean + NOISE * random.normal(size=clean.shape)))
    return made


def summarise(model: Model, cases: list[tuple[float, np.ndarray]]) -> Figures:
    rows = []
    for mu, observations in cases:
        began = time.perf_counter()
        result = sd.calibrate(model, observations, sensors=SENSORS)
        seconds = time.perf_counter() - began
        low, high = result.intervals["mu"]
        rows.append(
            (abs(result.parameters["mu"] / mu - 1), low <= mu <= high, (high - low) / 2 / mu, seconds)
        )
    errors, covered, widths, times = np.transpose(rows)
    rms = float(np.sqrt(np.mean(errors**2)))
    within = int((errors <= 0.005).sum())
    return Figures(within, int(covered.sum()), np.median(widths), rms, errors.max(), np.median(times))
