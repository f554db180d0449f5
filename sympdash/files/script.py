"""The short Python script that reproduces a run. Every value in it is a literal, never code."""

from __future__ import annotations

import keyword
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sympdash.engine.data.sampling import Sampling
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.system import System
from sympdash.engine.reduction.run import Run, SystemRef
from sympdash.engine.systems import SYSTEMS
from sympdash.files.snapshots.file_snapshots import FileSnapshots

_DOCSTRING = """Reproduces a run of sympdash.

Another kind of processor rounds differently, and training amplifies that.
"""
_CENTRE = "system.solve(**system.named(system.centre))"


def file_stem(run: Run) -> str:
    """A name for a run's files, such as wave-sae-4. It holds none of a user's text."""
    source = "snapshots" if run.system is None else "system" if run.system.fingerprint else run.system.name
    return f"{source}-{run.method}" + f"-{run.dim}" * bool(run.dim)


@dataclass(frozen=True)
class Measurement:
    """What a script measures its model against: a full solve, or a piece of the snapshots in its file."""

    description: str
    solve: Mapping[str, float] | None = None
    """The keywords of the system's `solve`."""
    trajectory: int = 0
    times: tuple[int | None, int | None] = (None, None)
    """The ends of a slice."""


def reproducing_script(
    run: Run,
    source: System | Snapshots | None = None,
    label: str = "",
    measurement: Measurement | None = None,
    stop_at: int | None = None,
) -> str:
    """A script that makes the run's model again, saves it and prints its errors.

    For a run on a file, `source` is what `read_snapshots` gave, whether the run used all of it or the first
    part of its `split()`. A script for a user's system takes FILE.py:NAME as its argument. `stop_at` is the
    last checkpoint of a training or a search that was stopped.
    """
    lines = [f'"""{_DOCSTRING}"""', "", *_system(run.system)]
    if run.sampling is not None:
        lines.append(f"data = {_call('sd.snapshots', ['system'], _sampling(run.sampling))}")
        description, truth = "A full solve in the middle of the ranges.", _CENTRE
    else:
        reading, description, truth = _snapshots(run, source)
        lines += reading
    if measurement is not None:
        description, truth = measurement.description, _truth(measurement)
    stem = file_stem(run) + ("" if stop_at is None else f"-step{stop_at}")
    lines += [
        *_training(run, stop_at),
        # The name holds the key of what was really made, so that it replaces no other model.
        f'rom.save(f"{stem}-{{rom.run.key[:8]}}.safetensors")',
        "",
        f"errors = rom.errors(against={truth})",
        *([f"print({_literal(label)})"] if label else []),
        f"print({_literal('Measured against: ' + description)})",
        "print(errors)",
        f'if rom.run.key[:16] != "{run.key[:16]}":',
        '    print("This is another run: the system, the data or the version of sympdash has changed.")',
    ]
    return "\n".join(lines) + "\n"


def _training(run: Run, stop_at: int | None) -> list[str]:
    arguments = ["data", _literal(run.method)]
    options = ({"dim": run.dim} if run.dim else {}) | {"seed": run.seed} | dict(run.options)
    if stop_at is None:
        return [f"rom = {_call('sd.reduce', arguments, options)}"]
    return [
        f"for progress in {_call('sd.training', arguments, options)}:",
        f"    if progress.step >= {stop_at}:  # The last checkpoint that the run reached.",
        "        break",
        'print(f"Trained for {progress.step:,} of {progress.steps:,} steps.")',
        "rom = progress.best",
    ]


def _truth(measurement: Measurement) -> str:
    if measurement.solve is not None:
        return _call("system.solve", [], measurement.solve)
    times = "" if measurement.times == (None, None) else f", times=slice{measurement.times}"
    return f"snapshots.select([{measurement.trajectory}]{times})"


def _system(system: SystemRef | None) -> list[str]:
    if system is None:
        return ["import sympdash as sd", ""]
    if not system.fingerprint:
        built = _call(f"sd.{SYSTEMS[system.name].__name__}", [], dict(system.settings))
        return ["import sympdash as sd", "", f"system = {built}"]
    return [
        "import sys",
        "",
        "import sympdash as sd",
        "from sympdash.cli.system_spec import load_system",
        "",
        "if len(sys.argv) != 2:",
        '    sys.exit(f"Name your system: python {sys.argv[0]} FILE.py:NAME")',
        "system = load_system(sys.argv[1])",
    ]


def _sampling(sampling: Sampling) -> dict[str, Any]:
    given = {"margin": sampling.margin, "count": sampling.count, "t_end": sampling.t_end}
    return {n: v for n, v in given.items() if v is not None} | {n: list(v) for n, v in sampling.values}


def _snapshots(run: Run, source: System | Snapshots | None) -> tuple[list[str], str, str]:
    """The lines that read the data, and all that is best to measure against, in words and as an expression."""
    if isinstance(source, FileSnapshots):
        lines = [f"snapshots = {_call('sd.read_snapshots', [_literal(source.file)], source.layout)}"]
    else:
        lines = ['snapshots = sd.read_snapshots("snapshots.npz")  # Put the name of your file here.']
    if run.system is not None:
        lines.append(
            "snapshots = sd.Snapshots(snapshots.states, snapshots.times, snapshots.parameters, system)"
        )
    if isinstance(source, Snapshots) and source.digest != run.data:
        return (
            [*lines, "data, held_out = snapshots.split()"],
            "All held-out data, at their worst.",
            "held_out",
        )
    return [*lines, "data = snapshots"], "The training data, so this is no test.", "data"


def _call(function: str, arguments: list[str], keywords: Mapping[str, Any]) -> str:
    named = (
        f"{name}={_literal(value)}"
        if name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
        else f"**{{{_literal(name)}: {_literal(value)}}}"
        for name, value in keywords.items()
    )
    return f"{function}({', '.join([*arguments, *named])})"


def _literal(value: Any) -> str:
    text = repr(value)
    return f'"{text[1:-1]}"' if isinstance(value, str) and '"' not in value else text
