"""Fifty calibrations of the wave's speed from three noisy sensors, through each model."""

from __future__ import annotations

import sympdash as sd
from benchmarks.common import duration
from sympdash.files.shipped import shipped_model
from tests.support.calibration import experiments, summarise
from tests.support.markdown import print_table

COUNT = 50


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
