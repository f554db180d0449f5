"""sympdash beside pyMOR and NumPy on the paper's wave. A ratio is printed only if the answers agree."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

import sympdash as sd
from benchmarks import pymor_wave
from benchmarks.common import duration, in_new_process, median_seconds, ratio, timed
from tests.support.markdown import print_table

WHOLE_JOB = """
import numpy as np, sympdash as sd
print(np.linalg.norm(sd.reduce(sd.snapshots(sd.LinearWave(), margin=0), "psd", dim=10).solve(mu=0.51).states))
"""


def row(
    job: str, peer: str, theirs: float, first: float, ours: float, gap: float, allowed: float
) -> list[str]:
    if not gap <= allowed:
        raise SystemExit(f"{job}: the answers differ by {gap:.1e}.")
    return [
        job,
        f"{peer} {duration(theirs)}",
        duration(first),
        duration(ours),
        ratio(theirs / ours),
        f"{gap:.0e}",
    ]


def difference(ours: np.ndarray, theirs: np.ndarray) -> float:
    return float(np.abs(ours - theirs).max() / np.abs(theirs).max())


def rows() -> Iterator[list[str]]:
    wave = sd.LinearWave()
    first, data = timed(lambda: sd.snapshots(wave, margin=0))
    their_data = pymor_wave.snapshots()
    gap = difference(data.states.reshape(-1, 260), their_data.to_numpy().T)
    theirs, ours = (
        median_seconds(pymor_wave.snapshots, 3),
        median_seconds(lambda: sd.snapshots(wave, margin=0)),
    )
    yield row("the paper's 20 full solves", "pyMOR", theirs, first, ours, gap, 1e-10)

    first, rom = timed(lambda: sd.reduce(data, "psd", dim=10))
    ours = median_seconds(lambda: sd.reduce(data, "psd", dim=10))
    theirs, modes = timed(lambda: pymor_wave.basis(their_data))
    our_basis, their_basis = rom.decode(np.eye(10)).T, modes.to_array().to_numpy()
    gap = difference(our_basis @ our_basis.T, their_basis @ their_basis.T)
    yield row("PSD basis of those snapshots", "pyMOR", theirs, first, ours, gap, 1e-9)

    tall = data.states.reshape(-1, 130)
    theirs = median_seconds(lambda: np.linalg.svd(tall, full_matrices=False))
    gap = difference(rom.singular_values, np.linalg.svd(tall, compute_uv=False))
    yield row("the same, against a thin SVD", "NumPy", theirs, first, ours, gap, 1e-12)

    first, run = timed(lambda: rom.solve(mu=0.51))
    reductor = pymor_wave.reductor(modes, 0.51)
    reduced = reductor.reduce()
    gap = difference(run.states, reductor.reconstruct(reduced.solve()).to_numpy().T)
    theirs, ours = median_seconds(reduced.solve, 21), median_seconds(lambda: rom.solve(mu=0.51), 21)
    yield row("one PSD solve at dim 10", "pyMOR", theirs, first, ours, gap, 1e-9)

    (theirs, their_norm), (ours, norm) = (
        in_new_process(["-m", pymor_wave.__name__]),
        in_new_process(["-c", WHOLE_JOB]),
    )
    gap = abs(float(norm) / float(their_norm) - 1)
    yield row("those three as one new process", "pyMOR", theirs, ours, ours, gap, 1e-9)


def main() -> None:
    print_table(["job", "peer", "first call", "warm", "faster by", "answers differ by"], rows())


if __name__ == "__main__":
    main()
