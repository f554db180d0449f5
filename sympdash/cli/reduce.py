"""`sympdash reduce`: from a system or a snapshot file to a model file."""

from __future__ import annotations

import math
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from sympdash.cli import error_report, options, sources
from sympdash.cli.output import check_output, print_json, progress_bar, remark, still_free
from sympdash.engine.data.sampling import COUNT, Sampling
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.system import MARGIN, System
from sympdash.engine.errors import InputError, TrainingDiverged
from sympdash.engine.options import Option
from sympdash.engine.reduction.api import run_training
from sympdash.engine.reduction.methods import AUTO, METHODS, find_method
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.reduction.run import USUAL_DIM, USUAL_METHOD, Run
from sympdash.engine.reduction.search.goal import OPTIONS as SEARCH_OPTIONS
from sympdash.engine.systems import SYSTEMS
from sympdash.files.script import file_stem
from sympdash.files.snapshots.layout import LAYOUT
from sympdash.interrupts import INTERRUPTED
from sympdash.notation import number, number_lists

_DEFAULT = "By default {}, or with --tolerance any."
_SAMPLING_HEADING = "Snapshots of a system"
_SAMPLING = (COUNT, MARGIN, Option("t_end", None, "Solve up to this time.", float))


def _method_options() -> list[Option]:
    """Each option once, and in its help the methods that take it."""
    trained = [method.name for method in METHODS.values() if method.trained and not method.searches]
    groups = {", ".join(trained): "trained methods", ", ".join(METHODS): "every method"}
    merged = []
    for name, option in {o.name: o for method in METHODS.values() for o in method.options}.items():
        if option in SEARCH_OPTIONS:
            continue
        takers = ", ".join(m.name for m in METHODS.values() if name in (o.name for o in m.options))
        merged.append(replace(option, doc=f"{option.doc} For {groups.get(takers, takers)}."))
    return merged


@options.declared_options(
    {
        _SAMPLING_HEADING: _SAMPLING,
        "Search, with --method auto or --tolerance": SEARCH_OPTIONS,
        "Options of the methods": _method_options(),
        sources.LAYOUT_HEADING: LAYOUT,
    }
)
def reduce(
    source: Annotated[
        str | None, typer.Argument(help=f"A snapshot file, or a system: {', '.join(SYSTEMS)}.")
    ] = None,
    method: Annotated[
        str | None,
        typer.Option("--method", "-m", help=f"{', '.join(METHODS)}. {_DEFAULT.format(USUAL_METHOD)}"),
    ] = None,
    dim: Annotated[
        int | None,
        typer.Option(
            "--dim", "-d", help=f"The latent dimension, q and p together. {_DEFAULT.format(USUAL_DIM)}"
        ),
    ] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same model.")] = 0,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="The model file. By default, a name like wave-sae-4.")
    ] = None,
    system: options.OwnSystem = None,
    settings: options.SystemSettings = None,
    hold_out: Annotated[
        bool, typer.Option(help="Keep a part of a snapshot file out of training, to measure errors on.")
    ] = True,
    force: options.Force = False,
    as_json: options.Json = False,
    at: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=X,X", help="Solve at these values. Repeatable.", rich_help_panel=_SAMPLING_HEADING
        ),
    ] = None,
    parameters: sources.FileParameters = None,
    **typed: Any,
) -> None:
    """Build a reduced model, save it, and print its errors on held-out data. Ctrl-C keeps the best so far.

    Example: sympdash reduce wave --method sae --dim 4 --out wave.safetensors
    """
    chosen, sampled = _chosen_options(method, typed), options.given_options(_SAMPLING, typed)
    data, file = None, None
    if source is None or sources.names_a_system(source):
        sources.refuse_layout(typed, parameters)
        other = "a snapshot file, as in: sympdash reduce wave"
        subject: System | Snapshots = sources.one_system(source, system, settings, other)
        sampling = Sampling(values=tuple(number_lists(at, "--at").items()), **sampled)
        run = Run.describe(subject, method, dim, seed, sampling, **chosen)
    else:
        sources.refuse_unused(sampled | {"at": at}, "a system")
        sources.check_exists(source)
        file = sources.read_file(source, sources.layout_options(typed, parameters))
        data = _with_system(file, system, settings)
        subject = _training_part(data, USUAL_METHOD if method is None else method) if hold_out else data
        run = Run.describe(subject, method, dim, seed, **chosen)
    out = out or Path(f"{file_stem(run)}.safetensors")
    check_output(out, force, source, system and system.rpartition(":")[0])
    if file is not None:
        remark(" ".join([f"{source}:", file.summary(), *file.notes]))

    progress = _train(run, subject)
    with _on_interrupt(signal.SIG_IGN):
        progress.best.save(out := still_free(out, force))
    typer.echo(_outcome(progress, out), err=as_json)
    report = _errors(progress.best, data, hold_out) if progress.done else None
    if as_json:
        print_json(_record(progress, out) | (report.to_dict() if report else {}))
    else:
        if progress.best.accuracy:
            typer.echo(f"{progress.best.accuracy}\n")
        if report:
            report.print()
    if not progress.done:
        raise typer.Exit(1 if progress.diverged else INTERRUPTED)


def _chosen_options(method: str | None, typed: dict[str, Any]) -> dict[str, Any]:
    searching = typed.get("tolerance") is not None
    method = AUTO.name if searching else USUAL_METHOD if method is None else method
    own = find_method(method).options
    for name in typed.keys() - {option.name for option in (*own, *_SAMPLING, *LAYOUT)}:
        if typed[name] is not None:
            taken = ", ".join(options.flag(option.name) for option in own)
            owner = "A search for a tolerance" if searching else method
            raise InputError(f"{owner} has no option {options.flag(name)}. It takes: {taken}.")
    return options.given_options(own, typed)


def _with_system(data: Snapshots, system: str | None, settings: list[str] | None) -> Snapshots:
    if system is None:
        sources.refuse_unused({"set": settings}, "a built-in system")
        return data
    return Snapshots(data.states, data.times, data.parameters, sources.system_with_settings(system, settings))


def _training_part(data: Snapshots, method: str) -> Snapshots:
    try:
        if not find_method(method).has_dynamics and not data.interior().size:
            raise InputError(
                f"Of so few trajectories the last times are held out, which {method} cannot give."
            )
        return data.split()[0]
    except InputError as error:
        raise InputError(f"{error} Use all of it with --no-hold-out.") from error


@contextmanager
def _on_interrupt(handler: Any) -> Iterator[None]:
    previous = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def _train(run: Run, source: System | Snapshots) -> Progress:
    """The last record: that of the finished run, or the latest before Ctrl-C or a divergence."""
    latest, interrupted = None, False

    def interrupt(*_: object) -> None:
        # Python drops an exception that lands in one of JAX's garbage-collection callbacks, hence the flag.
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    try:
        with _on_interrupt(interrupt), progress_bar("Preparing the snapshots") as update:
            for latest in run_training(run, source):
                update(_status(latest), latest.step, latest.steps or None)
                if interrupted:
                    break
    except TrainingDiverged as error:
        if error.unsolvable or not any(
            math.isfinite(point.validation or math.inf) for point in error.best.history
        ):
            raise
        remark(str(error))
    except BaseException:
        if not interrupted:
            raise
    if latest is None:
        remark("Interrupted before there was a model. Nothing was written.")
        raise typer.Exit(INTERRUPTED)
    return latest


def _status(progress: Progress) -> str:
    if progress.activity and (accuracy := progress.best.accuracy):
        return progress.activity + f"; the best has error {number(accuracy.error)}" * bool(accuracy.trial)
    if not progress.step:
        return "Compiling"
    error = f", error {number(progress.validation)}" if progress.validation is not None else ""
    left = f", {progress.remaining:.0f} s left" if progress.remaining else ""
    return f"Step {progress.step:,} of {progress.steps:,}{error}{left}"


def _outcome(progress: Progress, out: Path) -> str:
    rom = progress.best
    model = f"{rom.method} from {2 * rom.size} dimensions to {rom.dim}"
    if not rom.has_dynamics:
        model = f"{rom.method} of {2 * rom.size} dimensions by a {rom.decoder.kind}, with no dynamics"
    if progress.done:
        return f"Wrote {out}: {model}, in {progress.seconds:.1f} s."
    return (
        f"Stopped at step {progress.step:,} of {progress.steps:,}. Wrote {out}: {model}.\n"
        "It is partial: the best checkpoint so far. `sympdash evaluate` gives its errors."
    )


def _record(progress: Progress, out: Path) -> dict[str, Any]:
    return {
        "model": str(out),
        "run": progress.best.run.to_dict(),
        "accuracy": progress.best.accuracy and progress.best.accuracy.to_dict(),
        "partial": not progress.done,
        **{name: getattr(progress, name) for name in ("step", "steps", "seconds")},
    }


def _errors(rom: ReducedModel, data: Snapshots | None, hold_out: bool) -> error_report.ErrorReport:
    if data is None:
        assert rom.system is not None
        return error_report.against_system(rom, rom.system)
    if hold_out:
        return error_report.against_held_out(rom, data)
    return error_report.against_snapshots(rom, data, "the training data", False)
