"""How accurate the trained methods are. Name sections to run only those; all of them take about twenty minutes.

Each figure is the worst over evenly spaced test parameters, the range's ends included. No test parameter has
any part in training or in the choice of a checkpoint.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

import sympdash as sd
from benchmarks.common import ratio, timed
from sympdash.engine.reduction.measures import Errors
from sympdash.engine.systems import build_system
from tests.support.markdown import print_table

TEST_VALUES = 25
SEEDS = range(5)
Table = Iterator[list[object]]
"""The header, and then the rows."""


@cache
def data_and_truths(name: str) -> tuple[sd.Snapshots, sd.Snapshots]:
    system = build_system(name)
    return sd.snapshots(system), sd.snapshots(system, margin=0, count=TEST_VALUES)


def worst(name: str, method: str = "sae", dim: int = 4, **options: Any) -> Errors:
    data, truths = data_and_truths(name)
    return sd.reduce(data, method, dim, **options).errors(against=truths)


def figures(errors: Errors, *names: str) -> list[str]:
    return [f"{getattr(errors, name):#.2g}" for name in names]


def wave() -> Table:
    yield ["dim", "PSD", *(f"`sae`, seed {seed}" for seed in SEEDS)]
    for dim in (2, 4, 8):
        found = [worst("wave", "psd", dim), *(worst("wave", dim=dim, seed=seed) for seed in SEEDS)]
        yield [dim, *(figures(errors, "reduction")[0] for errors in found)]


def presets() -> Table:
    yield ["preset", "linear stage", "its own error", "projection", "reduction", "time, against default"]
    data, truths = data_and_truths("wave")
    runs = {}
    for preset in ("quick", "default", "accurate"):
        sd.reduce(data, preset=preset, steps=1)  # Leaving out compilation counts against the longer presets.
        runs[preset] = timed(lambda preset=preset: sd.reduce(data, preset=preset))
    for preset, (seconds, rom) in runs.items():
        errors = figures(rom.errors(against=truths), "projection", "reduction")
        share = ratio(seconds / runs["default"][0])
        yield [f"`{preset}`", rom.stage.dim, f"{rom.linear_error:#.2g}", *errors, share]


def systems() -> Table:
    yield ["system", "dim", "preset", "PSD, reduction", "projection", "reduction", "in q", "in p"]
    cases = [(name, 4, "default") for name in ("membrane", "toda")]
    for name, dim, preset in [*cases, ("toda", 4, "accurate"), ("toda", 2, "accurate")]:
        errors = worst(name, dim=dim, preset=preset)
        ours = figures(errors, "projection", "reduction", "reduction_q", "reduction_p")
        yield [name, dim, f"`{preset}`", *figures(worst(name, "psd", dim), "reduction"), *ours]


def without_system(data: sd.Snapshots) -> sd.Snapshots:
    return sd.Snapshots(data.states, data.times, data.parameters)


def snapshots() -> Table:
    yield ["system", "projection", "reduction", "reduction, from an interpolated initial state"]
    for name in ("wave", "sine-gordon", "schroedinger"):
        data, truths = data_and_truths(name)
        rom = sd.reduce(without_system(data))
        interpolated = max(
            np.linalg.norm(rom.solve(mu=mu).states - states) / np.linalg.norm(states)
            for mu, states in zip(truths.parameters["mu"], truths.states, strict=True)
        )
        yield [name, *figures(rom.errors(against=truths), "projection", "reduction"), f"{interpolated:#.2g}"]


def converted(system: sd.System, length: float, time: float, offset: float) -> sd.System:
    """The same motion with q → length · q + offset and t → time · t."""

    def hamiltonian(q: Any, p: Any, mu: Any) -> Any:
        return system.hamiltonian((q - offset) / length, p, mu=mu) * length / time

    def initial_state(mu: Any) -> tuple[Any, Any]:
        q, p = system.initial_state(mu=mu)
        return length * q + offset, p

    span = {"t_end": system.t_end * time, "steps": system.steps, "margin": system.margin}
    return sd.System(hamiltonian, initial_state, system.parameters, **span)


def units() -> Table:
    yield ["the wave", "reduction in q, less the offset", "in p"]
    truths = data_and_truths("wave")[1]
    changes = {"as it is": (1, 1, 0), "q × 1000, time × 100": (1000, 100, 0), "q + 10⁶": (1, 1, 1e6)}
    for label, (length, time, offset) in changes.items():
        rom, errors = sd.reduce(converted(truths.system, length, time, offset)), []
        for mu, states in zip(truths.parameters["mu"], truths.states, strict=True):
            run = rom.solve(mu=mu)
            pairs = zip(((run.q - offset) / length, run.p), np.hsplit(states, 2), strict=True)
            errors.append([np.linalg.norm(found - true) / np.linalg.norm(true) for found, true in pairs])
        yield [label, *(f"{error:#.2g}" for error in np.max(errors, axis=0))]


def rivals() -> Table:
    yield ["method", "dynamics loss", "projection", "reduction", "symplectic defect", "energy drift"]
    for method in ("sae", "autoencoder", "autoencoder-weak"):
        for label, weight in (("yes", None), ("no", 0.0)):
            errors = worst("wave", method, rounds=1, dynamics_weight=weight)
            row = figures(errors, "projection", "reduction", "symplectic_defect", "energy_drift")
            yield [f"`{method}`", label, *row]


SECTIONS = {section.__name__: section for section in (wave, presets, systems, snapshots, units, rivals)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    chosen = parser.parse_args().sections or SECTIONS
    if unknown := set(chosen) - set(SECTIONS):
        parser.error(f"Unknown section {min(unknown)}. Choose from {', '.join(SECTIONS)}.")
    for name in chosen:
        print(f"## {name}\n")
        table = SECTIONS[name]()
        print_table(next(table), table)
