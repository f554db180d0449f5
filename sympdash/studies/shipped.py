"""The presets' results, which ship in the package.

`python -m sympdash.studies.shipped FOLDER` rebuilds them. It keeps its runs in FOLDER and resumes from there.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from sympdash.engine.reduction.run import Run
from sympdash.files.atomic import write_atomically
from sympdash.studies.execute import execute
from sympdash.studies.presets import PRESETS
from sympdash.studies.result import Result
from sympdash.studies.store import Store

FILE = Path(__file__).with_name("shipped_results.jsonl")


@cache
def shipped_results() -> Mapping[Run, Result]:
    """A run holds its recipe's version, so results of another version match no run of this one."""
    results = (Result.from_dict(json.loads(line)) for line in FILE.read_bytes().splitlines())
    return {result.run: result for result in results}


def rebuild(store: Store) -> None:
    lines = {}
    for name, preset in PRESETS.items():
        for event in execute(preset.sweep(), store):
            if isinstance(event, Result):
                run = event.run
                print(
                    f"{name}: {run.method}, dim {run.dim}, seed {run.seed}", event.failure or "", flush=True
                )
                # Times belong to the machine that took them.
                lines[run] = json.dumps(replace(event, seconds=None, shipped=True).to_dict()) + "\n"
    write_atomically(FILE, "".join(sorted(lines.values())).encode())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    rebuild(Store(parser.parse_args().folder))
