"""`sympdash evaluate`: a model's errors against its system or a snapshot file."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from sympdash.cli import error_report, options, sources
from sympdash.cli.output import print_json
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.errors import InputError
from sympdash.engine.reduction.model import ReducedModel
from sympdash.files.snapshots.layout import LAYOUT
from sympdash.notation import number_lists


@options.declared_options({sources.LAYOUT_HEADING: LAYOUT})
def evaluate(
    model: Annotated[Path, typer.Argument(help="A model file.")],
    at: options.TestPoints = None,
    t_end: Annotated[float | None, typer.Option(help="Compare up to this time.")] = None,
    against: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Compare with these snapshots, not with full solves.")
    ] = None,
    system: options.OwnSystem = None,
    as_json: options.Json = False,
    parameters: sources.FileParameters = None,
    **typed: Any,
) -> None:
    """Print a model's projection and reduction errors, in all and for q and p, and its energy drift.

    Example: sympdash evaluate wave.safetensors --at mu=0.47,0.51 --json
    """
    rom = sources.load_model(model, system)
    if against is not None:
        sources.refuse_unused({"at": at, "t_end": t_end}, "full solves, and --against brings its own")
        report = _against_file(rom, sources.read_file(against, sources.layout_options(typed, parameters)))
    else:
        sources.refuse_layout(typed, parameters)
        sources.require_system(rom, "to compare with")
        if rom.system is None:
            raise InputError("This model was built from snapshots. Compare it with some: --against FILE.")
        report = error_report.against_system(rom, rom.system, number_lists(at, "--at"), t_end)
    if as_json:
        print_json({"model": str(model), "run": rom.run.to_dict(), **report.to_dict()})
    else:
        report.print()


def _against_file(rom: ReducedModel, file: Snapshots) -> error_report.ErrorReport:
    """The file that the model was built from is recognised, so that its errors are not passed off as held out."""
    for name, (low, high) in rom.parameters.items():
        if low < high and name not in file.parameters:
            raise InputError(
                f"The model depends on {name}, which this file lacks. Add --parameter {name}=X,X."
            )
    data = Snapshots(
        file.states, file.times, {n: file.parameters[n] for n in rom.parameters if n in file.parameters}
    )
    if data.digest == rom.run.data:
        return error_report.against_snapshots(rom, data, "the training data", False)
    recognised = False
    with suppress(InputError):  # There is too little to split.
        recognised = data.split()[0].digest == rom.run.data
    if recognised:
        return error_report.against_held_out(rom, data)
    return error_report.against_snapshots(rom, data, "the given snapshots", None)
