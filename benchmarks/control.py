"""Quieting the wave: the full model's optimum, and PSD's control replayed on the full model."""

from __future__ import annotations

from collections.abc import Iterator

import sympdash as sd
from benchmarks.common import duration, median_seconds
from tests.support.markdown import print_table

WAVE = sd.LinearWave(actuators=(32, 64, 96))
EXPERIMENT = {"mu": 0.51, "t_end": 2}
DIMS = (20, 28, 30, 32, 34, 40)
SEEDS = range(5)


def _rows() -> Iterator[list[str]]:
    optimum = sd.optimal_control(WAVE, **EXPERIMENT)
    seconds = duration(median_seconds(lambda: sd.optimal_control(WAVE, **EXPERIMENT), 1))
    yield ["full model", *[f"{optimum.cost:.2f}"] * 2, "–", "–", f"{optimum.energy_left:.2%}", seconds]
    sets = [sd.forced_snapshots(WAVE, amplitude=50, duration=0.1, seed=seed, **EXPERIMENT) for seed in SEEDS]
    for dim in DIMS:
        roms = [sd.reduce(data, "psd", dim) for data in sets]
        controls = [sd.optimal_control(rom, **EXPERIMENT) for rom in roms]
        first, excess = controls[0], [control.cost / optimum.cost - 1 for control in controls]
        yield [
            f"`psd`, dim {dim}",
            f"{first.predicted_cost:.2f}",
            f"{first.cost:.2f}",
            f"{excess[0]:.1%}",
            f"{min(excess):.1%} to {max(excess):.1%}",
            f"{first.energy_left:.2%}",
            duration(median_seconds(lambda rom=roms[0]: sd.optimal_control(rom, **EXPERIMENT), 1)),
        ]


def main() -> None:
    header = [
        "optimised on",
        "predicted J",
        "replayed J",
        "above the optimum",
        "over five seeds",
        "energy left",
    ]
    print_table([*header, "time"], _rows())


if __name__ == "__main__":
    main()
