"""Default `sae` and `auto` on the field's problems, beside PSD and regression.

Each error is the worst over 25 parameter values across the range. Times include compilation at the first seed,
and are also given in units of the default's first round at that seed.
"""

from __future__ import annotations

import argparse
import statistics
from collections.abc import Iterator, Sequence
from functools import partial

import sympdash as sd
from benchmarks.common import ratio, timed
from benchmarks.problems import PROBLEMS
from sympdash.engine.reduction.methods.recipe import Recipe
from tests.support.markdown import print_table

METHODS = ("psd", "regression", "sae", "auto")


def row(name: str, methods: Sequence[str], seeds: int) -> Iterator[str]:
    problem = PROBLEMS[name]
    data, truths, first_rounds = problem.data(), problem.truths(), {}

    def note_first_round(seed: int, progress: sd.Progress) -> None:
        if progress.step == Recipe.steps:
            first_rounds.setdefault(seed, progress.seconds)

    yield from (name, str(problem.dim))
    for method in methods:
        # On equal data, so a search adds none.
        options = {"extra_trajectories": 0} if method == "auto" else {}
        errors, times = [], []
        for seed in range(1 if method == "psd" else seeds):
            watch = partial(note_first_round, seed) if method == "sae" else None
            seconds, rom = timed(partial(sd.reduce, data, method, problem.dim, seed, watch, **options))
            errors.append(f"{problem.error(rom, truths):#.2g}")
            times.append(seconds)
        cost = f"{statistics.mean(times):.2g} s" if max(times) < 10 else f"{statistics.mean(times):.0f} s"
        if method in ("sae", "auto") and first_rounds:
            cost += f", {ratio(round(sum(times) / sum(first_rounds.values()), 1))}"
        yield f"{', '.join(errors)} ({cost})"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.hard", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CASE", help=f"Only these, of: {', '.join(PROBLEMS)}.")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--seeds", type=int, default=3, help="How many.")
    asked = parser.parse_args()
    if unknown := set(asked.names) - set(PROBLEMS):
        parser.error(f"unknown case {unknown.pop()!r}")
    rows = (list(row(name, asked.methods, asked.seeds)) for name in asked.names or PROBLEMS)
    print_table(["case", "dim", *(f"`{method}`" for method in asked.methods)], rows)


if __name__ == "__main__":
    main()
