"""`sympdash solve`: one trajectory of a reduced model or of a full system."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from sympdash.cli import options, sources
from sympdash.cli.output import check_output, print_json, progress_bar, remark, still_free
from sympdash.engine.dynamics.model import INTEGRATOR, Model
from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.errors import Diverged, InputError, PoorStart
from sympdash.engine.options import Option
from sympdash.engine.systems import SYSTEMS
from sympdash.files.trajectories import format_of, save_trajectories
from sympdash.notation import assignments, number

MAX_STATE_BYTES = 2**28


def solve(
    source: Annotated[
        str | None, typer.Argument(help=f"A model file, or a system: {', '.join(SYSTEMS)}.")
    ] = None,
    at: Annotated[
        list[str] | None, typer.Option(metavar="NAME=X", help="A parameter's value. Repeatable.")
    ] = None,
    t_end: Annotated[float | None, typer.Option(help="Solve up to this time.")] = None,
    initial_state: Annotated[
        Path | None, typer.Option(metavar="FILE", help="All of q and then all of p, as npy or as text.")
    ] = None,
    integrator: Annotated[str, typer.Option(help=f"{' or '.join(INTEGRATOR.choices)}.")] = INTEGRATOR.default,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="Write the trajectory: .npz or .csv.")
    ] = None,
    system: options.OwnSystem = None,
    settings: options.SystemSettings = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Solve a reduced model or a full system. A solve that diverges names its step and exits with status 1.

    Example: sympdash solve wave.safetensors --at mu=0.51 --out run.npz
    """
    if out is not None:
        format_of(out)
        check_output(out, force, source, initial_state)
    model = _model(source, system, settings)
    typed = assignments(at, "--at", "mu=0.5")
    values = {name: Option(name, 0.0, "", float).parse(text) for name, text in typed.items()}
    try:
        named = model.named(model.theta(**values))
    except InputError as error:
        raise InputError(f"{error} Give each parameter as --at NAME=VALUE.") from error
    start, diverged = None if initial_state is None else _read_state(initial_state), None
    with (
        progress_bar("Solving"),
        warnings.catch_warnings(record=True, action="always", category=PoorStart) as caught,
    ):
        try:
            run = model.solve(initial_state=start, t_end=t_end, integrator=integrator, **named)
        except Diverged as error:
            run, diverged = error.trajectory, error
        if out is not None:
            save_trajectories(out := still_free(out, force), run)
    record = _record(run, diverged, out)
    if as_json:
        print_json(record)
    else:
        _describe(run, record)
        for warning in caught:
            remark(f"Warning: {warning.message}")
    if diverged:
        raise diverged


def _model(source: str | None, system: str | None, settings: list[str] | None) -> Model:
    if source is None or sources.names_a_system(source):
        return sources.one_system(
            source, system, settings, "a model file, as in: sympdash solve wave --at mu=0.5"
        )
    sources.check_exists(source)
    sources.refuse_unused({"set": settings}, "a built-in system")
    rom = sources.load_model(source, system)
    if not rom.can_solve:
        sources.require_system(rom, "to solve")
    rom.check_solvable()
    return rom


def _read_state(path: Path) -> np.ndarray:
    try:
        if path.stat().st_size > MAX_STATE_BYTES:
            raise ValueError(f"it is larger than {MAX_STATE_BYTES // 2**20} MiB")
        if path.suffix.lower() == ".npy":
            return np.array(np.lib.format.open_memmap(path, "r")).squeeze()
        words = path.read_text(encoding="utf-8-sig").replace(",", " ").replace(";", " ").split()
        return np.array(words, float)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read a state from {path}: {error}. Give its numbers as npy or text."
        ) from error


def _record(run: Trajectory, diverged: Diverged | None, out: Path | None) -> dict[str, Any]:
    energies = None
    if (system := run.model.system) is not None:
        with np.errstate(all="ignore"):
            ends = run.states_at([0, -1])
            energies = system.energy(ends, system.theta(**run.parameters)).tolist()
    return {
        "parameters": run.parameters,
        "steps": len(run) - 1,
        "t_end": float(run.times[-1]),
        "initial_energy": energies and energies[0],
        "final_energy": energies and energies[1],
        "initial_error": run.initial_error,
        "diverged_at": diverged and diverged.step,
        "outside_range": list(run.outside_range),
        "beyond_data": bool(run.beyond_data.any()),
        "out": out and str(out),
    }


def _describe(run: Trajectory, record: dict[str, Any]) -> None:
    at = "".join(f", {name} = {value:g}" for name, value in run.parameters.items())
    verb = "Solved" if record["diverged_at"] is None else "Reached only"
    typer.echo(f"{verb} {record['steps']:,} steps, to t = {record['t_end']:g}{at}.")
    if (energy := record["initial_energy"]) is not None:
        typer.echo(
            f"The energy starts at {energy:.6g} and changes by {number(record['final_energy'] - energy)}."
        )
    typer.echo(f"Wrote {record['out']}." if record["out"] else "Add --out FILE.npz to keep the trajectory.")
    for name in run.outside_range:
        low, high = run.model.parameters[name]
        remark(f"Warning: {name} is outside the model's range, {low:g} to {high:g}.")
    if record["beyond_data"]:
        remark(f"Warning: the model's data ends at t = {run.model.horizon:g}.")
