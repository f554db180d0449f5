"""Fifty calibrations of the wave's speed from three noisy sensors, through each model."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

import sympdash as sd
from benchmarks.common import duration, print_table, timed
from sympdash.engine.dynamics.model import Model
from sympdash.files.shipped import shipped_model

SENSORS = [32, 64, 96]
NOISE = 0.02
COUNT = 50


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
        seconds, result = timed(lambda seen=observations: sd.calibrate(model, seen, sensors=SENSORS))
        low, high = result.intervals["mu"]
        rows.append(
            (abs(result.parameters["mu"] / mu - 1), low <= mu <= high, (high - low) / 2 / mu, seconds)
        )
    errors, covered, widths, times = np.transpose(rows)
    rms = float(np.sqrt(np.mean(errors**2)))
    within = int((errors <= 0.005).sum())
    return Figures(within, int(covered.sum()), np.median(widths), rms, errors.max(), np.median(times))


def main() -> None:
    wave, cases = sd.LinearWave(), experiments(COUNT)
    models = {
        "full model": wave,
        "`sae`, dim 4": shipped_model(),
        "`psd`, dim 4": sd.reduce(wave, "psd", dim=4),
        "`psd`, dim 30": sd.reduce(wave, "psd", dim=30),
    }
    figures = {name: summarise(model, cases) for name, model in models.items()}
    print_table(
        ["model", "within 0.5%", "covered", "median half-width", "RMS error", "worst error", "time for one"],
        (
            [name, f.within, f.covered, *(f"{share:.2%}" for share in f[2:5]), duration(f.median_seconds)]
            for name, f in figures.items()
        ),
    )


if __name__ == "__main__":
    main()
