"""One solve read at three sensors: the full model against `sae`, with the known and a learned Hamiltonian."""

from __future__ import annotations

import numpy as np

import sympdash as sd
from benchmarks.common import duration, median_seconds, ratio, timed
from tests.support.markdown import print_table


def full_seconds(system: sd.System, sensors: np.ndarray, mu: float) -> float:
    """The faster of the two integrators, where Störmer–Verlet applies and is stable."""
    seconds = [median_seconds(lambda: system.solve(mu=mu).read(sensors))]
    try:
        if np.abs(system.solve(mu=mu, integrator="verlet").states).max() < 1e3:
            seconds.append(median_seconds(lambda: system.solve(mu=mu, integrator="verlet").read(sensors)))
    except (sd.Diverged, sd.InputError):
        pass
    return min(seconds)


def row(system: sd.System) -> list[str]:
    data, mu, sensors = sd.snapshots(system), float(system.centre[0]), np.arange(1, 4) * system.size // 4
    full = full_seconds(system, sensors, mu)
    cells = [f"`{system!r}`", duration(full)]
    for hamiltonian in ("known", "learned"):
        rom = sd.reduce(data, "sae", dim=4, hamiltonian=hamiltonian)

        def read(rom: sd.ReducedModel = rom) -> np.ndarray:
            return rom.solve(mu=mu).read(sensors)

        first, warm = timed(read)[0], median_seconds(read, 31)
        cells += [
            f"{duration(warm)} (first {duration(first)})",
            ratio(full / warm),
            f"{rom.errors(mu=mu).reduction:.3f}",
        ]
    return cells


def main() -> None:
    systems = [
        sd.LinearWave(),
        sd.LinearWave(nodes=16_384),
        sd.SineGordon(),
        sd.Schroedinger(),
        sd.Membrane(),
    ]
    header = ["system", "full", "`sae`", "faster by", "error", "`sae`, learned H", "faster by", "error"]
    print_table(header, map(row, systems))


if __name__ == "__main__":
    main()
