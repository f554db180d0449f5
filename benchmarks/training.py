"""Default `sae` training on the wave at dim 4, each time in a new process, beside a baseline script.

The baseline is optional. It is run as `python SCRIPT wave --dim 4`, and must print `training SECONDS s` and
then `reduction median M worst W` over 13 values of μ across the range.
"""

from __future__ import annotations

import argparse
import json
import math
import re
import tempfile
from collections.abc import Iterator

import numpy as np

import sympdash as sd
from benchmarks.common import duration, in_new_process, ratio, timed
from tests.support.markdown import print_table

LIVE_ERROR = 0.1


def train(data: sd.Snapshots, seed: int) -> tuple[float, float, float]:
    """Seconds in all, seconds until a live model is good at every test μ, and the final worst error."""
    truths = sd.snapshots(data.system, mu=np.linspace(5 / 12, 2 / 3, 13))
    records: list[sd.Progress] = []
    seconds, rom = timed(lambda: sd.reduce(data, "sae", dim=4, seed=seed, on_progress=records.append))
    good = (
        record.seconds for record in records if record.model.errors(against=truths).reduction < LIVE_ERROR
    )
    return seconds, next(good, math.inf), rom.errors(against=truths).reduction


def rows(baseline: str | None) -> Iterator[list[str]]:
    theirs = None
    if baseline is not None:
        output = in_new_process([baseline, "wave", "--dim", "4"])[1]
        theirs, worst = map(float, re.findall(r"training ([\d.]+) s.* worst ([\d.]+)$", output.strip())[0])
        yield ["baseline script", duration(theirs), "", "", f"{worst:.4f}"]
    with tempfile.TemporaryDirectory() as cache:
        first, second = (
            json.loads(in_new_process(["-m", "benchmarks.training", "--worker"], cache)[1]) for _ in range(2)
        )
    cases = {"first start": first[0], "second start, compiled code on disk": second[0], "warm": second[1]}
    for name, (seconds, live, worst) in cases.items():
        faster, share = (
            ("", "") if theirs is None else (ratio(theirs / seconds), f" ({live / theirs:.2f} of it)")
        )
        yield [name, duration(seconds), faster, duration(live) + share, f"{worst:.4f}"]


def main(baseline: str | None = None) -> None:
    header = [
        "run",
        "training",
        "faster than the baseline",
        f"until the error is under {LIVE_ERROR}",
        "worst error",
    ]
    print_table(header, rows(baseline))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", metavar="SCRIPT")
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.worker:
        snapshots = sd.snapshots(sd.LinearWave())
        print(json.dumps([train(snapshots, seed) for seed in (0, 1)]))
    else:
        main(arguments.baseline)
