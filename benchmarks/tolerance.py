"""Whether a tolerance that a search reports as met holds at 25 fresh parameter values."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from functools import partial

import sympdash as sd
from benchmarks.common import duration, median_seconds, timed
from benchmarks.problems import PROBLEMS
from tests.support.markdown import print_table

TOLERANCES = (0.05, 0.01, 0.001)
ALLOWED_FACTOR = 1.5
HEADER = ["case", "tolerance", "model", "dim", "reported", "met", "fresh", "holds", "limited by", "PSD's dim"]
HEADER += ["added", "operations", "solve", "search"]


def rows(name: str, tolerances: list[float], alone: bool, seed: int) -> Iterator[list[str]]:
    problem = PROBLEMS[name]
    data, truths = problem.data(), problem.truths()
    data = sd.Snapshots(data.states, data.times, data.parameters) if alone else data
    for tolerance in tolerances:
        seconds, rom = timed(partial(sd.reduce, data, seed=seed, tolerance=tolerance))
        found, fresh = rom.accuracy, rom.errors(against=truths).motion
        solve = median_seconds(partial(rom.solve, **problem.system.named(problem.system.centre)))
        holds = ("yes" if fresh <= ALLOWED_FACTOR * tolerance else "NO") if found.met else "–"
        yield [
            *(name, f"{tolerance:g}", f"`{found.trial.name}`", str(rom.dim), f"{found.error:.2g}"),
            *("yes" if found.met else "no", f"{fresh:.2g}", holds, found.limit, str(found.psd_dim or "–")),
            *(str(found.added), f"{found.trial.cost:.1e}", duration(solve), duration(seconds)),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tolerance", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CASE", help=f"Only these, of: {', '.join(PROBLEMS)}.")
    parser.add_argument("--tolerances", nargs="+", type=float, default=TOLERANCES)
    parser.add_argument("--alone", action="store_true", help="From the snapshots alone, without the system.")
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    if unknown := set(asked.names) - set(PROBLEMS):
        parser.error(f"unknown case {unknown.pop()!r}")
    cases = (rows(name, asked.tolerances, asked.alone, asked.seed) for name in asked.names or PROBLEMS)
    print_table(HEADER, (row for case in cases for row in case))


if __name__ == "__main__":
    main()
