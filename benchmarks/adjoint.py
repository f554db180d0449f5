"""The adjoint method's peak memory as the steps grow tenfold, and its time against one solve."""

from __future__ import annotations

import resource
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np

import sympdash as sd
from benchmarks.common import duration, median_seconds
from sympdash.files.shipped import shipped_model
from tests.support.markdown import print_table

STEPS = (2_560, 25_600)


def _size(x: Any, theta: Any) -> Any:
    return x @ x


def _peak_megabytes(memory: str, steps: int) -> float:
    """In a process of its own."""
    arguments = {"times": np.linspace(0, 10, steps + 1), "substeps": 1, "mu": 0.4, "terminal": _size}
    sd.adjoint(sd.SineGordon(nodes=512), memory=memory, trajectories=False, **arguments)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _memory_rows() -> Iterator[list[str]]:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for memory in ("checkpoints", "reverse", "store"):
            short, long = pool.map(_peak_megabytes, [memory] * 2, STEPS)
            yield [f"`{memory}`", f"{short:.0f} MB", f"{long:.0f} MB", f"{long / short:.2f}"]


def _time_row(name: str, model: Any) -> list[str]:
    mu = float(np.mean(model.parameters["mu"]))
    solve = median_seconds(lambda: model.solve(mu=mu), 3)
    gradient = median_seconds(lambda: sd.adjoint(model, terminal=_size, mu=mu), 3)
    return [name, duration(solve), duration(gradient), f"{gradient / solve:.1f}"]


def main() -> None:
    print_table(["`memory`", *(f"{steps:,} steps" for steps in STEPS), "ratio"], _memory_rows())
    models = {
        "wave, 128 nodes": sd.LinearWave(),
        "wave, 16,384 nodes": sd.LinearWave(nodes=16_384),
        "sine-Gordon": sd.SineGordon(),
        "wave, `sae` at dim 4": shipped_model(),
    }
    print_table(["model", "solve", "`sd.adjoint`", "ratio"], (_time_row(*pair) for pair in models.items()))


if __name__ == "__main__":
    main()
