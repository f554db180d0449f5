"""Time and peak memory at ten times the nodes, snapshots or steps, and on the two largest cases.

Each case is a new process with an empty cache. Memory is the peak above the idle process.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterator
from typing import Any

import psutil

import sympdash as sd
from benchmarks.common import duration, in_new_process, peak_bytes, ratio, timed
from tests.support.markdown import print_table

BASE = {"system": "wave", "nodes": 1024, "count": 24, "t_end": 1.0}
LARGER = {"nodes": {"nodes": 10_240}, "snapshots": {"count": 240}, "steps": {"t_end": 10.0}}
LARGEST = {
    "wave, 16,384 nodes": {"nodes": 16_384},
    "membrane, 256 × 256": {"system": "membrane", "nodes": 256},
}
JOBS = ("full solves", "psd", "sae")


def measure(system: str, nodes: int, count: int, t_end: float) -> dict[str, Any]:
    """Each job's seconds and peak bytes. The snapshots stay in memory throughout, and count in each peak."""
    idle = psutil.Process().memory_info().rss

    def record(job: str, work: Callable[[], Any]) -> Any:
        peak, (seconds, result) = peak_bytes(lambda: timed(work), above=idle)
        found[job] = seconds, peak
        return result

    found: dict[str, Any] = {}
    data = record(JOBS[0], lambda: sd.snapshots(sd.SYSTEMS[system](nodes=nodes), count=count, t_end=t_end))
    for method in JOBS[1:]:
        record(method, lambda method=method: sd.reduce(data, method, dim=4))
    return found | {"snapshots": data.states.nbytes}


def measured(changes: dict[str, Any]) -> dict[str, Any]:
    return json.loads(in_new_process(["-m", "benchmarks.scaling", json.dumps(BASE | changes)])[1])


def growth_rows() -> Iterator[list[str]]:
    base = measured({})
    yield ["wave, 1,024 nodes", *(f"{duration(base[job][0])}, {base[job][1] / 1e6:.0f} MB" for job in JOBS)]
    for name, changes in LARGER.items():
        large = measured(changes)
        factors = [[ratio(a / b) for a, b in zip(large[job], base[job], strict=True)] for job in JOBS]
        yield [f"ten times the {name}", *map(", ".join, factors)]


def largest_rows() -> Iterator[list[str]]:
    for name, changes in LARGEST.items():
        found = measured(changes)
        cells = (f"{duration(found[job][0])}, {ratio(found[job][1] / found['snapshots'])}" for job in JOBS)
        yield [name, f"{found['snapshots'] / 1e9:.2f} GB", *cells]


def main() -> None:
    print_table(["time, memory", *JOBS], growth_rows())
    print_table(["time, peak memory over the snapshots' size", "snapshots", *JOBS], largest_rows())


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(measure(**json.loads(sys.argv[1]))))
    else:
        main()
