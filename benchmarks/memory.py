"""The server's estimates of memory beside the measured peaks, each case in a new process with an empty cache.

python -m benchmarks.memory [NUMBER...]
"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from typing import Any

import sympdash as sd
from benchmarks.common import in_new_process, peak_bytes
from sympdash.app.jobs.memory import Demand
from sympdash.app.state.workbench.scene import ComparedRun, solve_scene
from sympdash.app.state.workbench.testbed import Case, system_testbed
from sympdash.engine.data.sampling import Sampling
from sympdash.engine.reduction.api import run_training
from tests.support.markdown import print_table

CASES: list[dict[str, Any]] = [
    {},
    {"nodes": 16_384},
    {"nodes": 16_384, "method": "pod", "dim": 128},
    {"nodes": 16_384, "method": "psd-complex", "count": 3},
    {"nodes": 4000, "method": "psd-optimized", "count": 8},
    {"nodes": 600, "method": "psd", "count": 200},
    {"system": "membrane"},
    {"system": "toda"},
    {"system": "toda", "nodes": 1000, "horizon": 3, "method": "psd"},
    {"system": "schroedinger", "nodes": 2000, "count": 4, "batch_size": 4096},
    {"system": "sine-gordon", "method": "pod", "dim": 32},
    {"depth": 32},
    {"depth": 12, "layers": "linear-activation"},
    {"width": 2048, "depth": 32},
    {"width": 2048, "depth": 1, "batch_size": 4096, "activation": "softplus"},
    {"width": 512, "depth": 2, "batch_size": 2048, "method": "autoencoder-weak", "dim": 32},
    {"nodes": 400, "method": "sae-paper"},
    {"rollout_steps": 2},
    {"method": "psd", "hamiltonian": "learned"},
    {"method": "regression"},
    {"method": "regression", "nodes": 4000, "count": 8},
    {"method": "regression", "regressor": "spline", "count": 200},
]


def measure(case: dict[str, Any]) -> list[int]:
    """The estimate and the peak of a short run, and then of showing its model."""
    options = {"system": "wave", "method": "sae", "dim": 4, "horizon": 1, "count": None} | case
    name, method, dim, horizon, count = map(options.pop, ("system", "method", "dim", "horizon", "count"))
    system = sd.SYSTEMS[name](**({"nodes": options.pop("nodes")} if "nodes" in options else {}))
    options |= {"steps": 2} if sd.METHODS[method].trained and method != "auto" else {}
    run = sd.Run.describe(system, method, dim, sampling=Sampling(count=count), **options)
    demand, testbed = Demand.of(run, system), system_testbed(system)
    sd.reduce(
        sd.LinearWave(nodes=20), depth=1, steps=1
    )  # A server has loaded its libraries and its compiler.
    running, model = peak_bytes(lambda: [progress.best for progress in run_training(run, system)][-1])
    shown = Case(tuple((slider.name, slider.default) for slider in testbed.sliders), horizon)
    solving, _ = peak_bytes(lambda: solve_scene(testbed, shown, (ComparedRun(run, model),), run))
    return [demand.run_bytes(), running, Demand.of_solving(system, [model], horizon).solve_bytes(), solving]


def rows(cases: list[dict[str, Any]]) -> Iterator[list[str]]:
    for case in cases:
        figures = json.loads(in_new_process(["-m", "benchmarks.memory", json.dumps(case)])[1])
        name = ", ".join(f"{setting}={value}" for setting, value in case.items()) or "the defaults"
        yield [name, *(f"{figure / 1e6:,.0f}" for figure in figures)]


if __name__ == "__main__":
    if sys.argv[1:] and sys.argv[1].startswith("{"):
        print(json.dumps(measure(json.loads(sys.argv[1]))))
    else:
        header = ["MB", "run: estimate", "measured", "solve: estimate", "measured"]
        print_table(header, rows([CASES[int(number)] for number in sys.argv[1:]] or CASES))
