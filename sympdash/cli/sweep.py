"""`sympdash sweep`: methods compared over dimensions, seeds and test parameters."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from sympdash.cli import options, sources
from sympdash.cli.output import check_output, print_json, print_table, progress_bar, remark, still_free
from sympdash.engine.dynamics.system import MARGIN
from sympdash.engine.errors import InputError
from sympdash.engine.options import Option
from sympdash.engine.reduction.run import Run
from sympdash.engine.systems import SYSTEMS
from sympdash.files.atomic import write_atomically
from sympdash.interrupts import INTERRUPTED
from sympdash.notation import at_dim, number, number_lists
from sympdash.studies.api import executor_at
from sympdash.studies.execute import Executor, execute
from sympdash.studies.figure import MAX_PANELS
from sympdash.studies.lists import parse_dims, parse_seeds
from sympdash.studies.presets import PRESETS, Preset
from sympdash.studies.result import Result
from sympdash.studies.results import Results
from sympdash.studies.store import Store
from sympdash.studies.sweep import Sweep
from sympdash.studies.variant import Variant

_PRESET = Option("preset", None, "", str, tuple(PRESETS))
_PLAIN = Preset("", "", {method: Variant.of(method) for method in ("psd", "sae")}, dims="2,4", seeds="0")


def sweep(
    source: Annotated[str | None, typer.Argument(help=f"A system: {', '.join(SYSTEMS)}.")] = None,
    methods: Annotated[
        list[str] | None,
        typer.Option("--methods", "-m", metavar="LIST", help="Such as pod,sae:depth=8. Default: psd,sae."),
    ] = None,
    dims: Annotated[
        str | None, typer.Option("--dims", "-d", metavar="LIST", help="Such as 4,8 or 4..30. Default: 2,4.")
    ] = None,
    seeds: Annotated[
        str | None, typer.Option(metavar="LIST", help="Such as 0,7 or 0..4. Default: 0.")
    ] = None,
    at: options.TestPoints = None,
    margin: Annotated[float | None, typer.Option(help=MARGIN.doc)] = None,
    preset: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"Take the defaults from: {', '.join(PRESETS)}.")
    ] = None,
    system: options.OwnSystem = None,
    settings: options.SystemSettings = None,
    store: Annotated[Path, typer.Option(help="The folder that keeps each run and its model.")] = Path(
        "sweep-runs"
    ),
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster, which you must trust.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(help="Write every figure to this file.")] = None,
    svg: Annotated[Path | None, typer.Option(help="Draw the errors into this file.")] = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Compare methods over dimensions, seeds and test parameters. The same command resumes after Ctrl-C.

    Example: sympdash sweep wave --methods psd,sae --dims 2,4,8 --seeds 0..2 --svg errors.svg
    """
    start = PRESETS[_PRESET.check(preset)] if preset is not None else _PLAIN
    if preset and not (source or system):
        source = start.system
    planned = Sweep.grid(
        sources.one_system(source, system, settings, "a preset, as in: sympdash sweep wave"),
        start.choose(",".join(methods).split(",")) if methods else start.variants,
        parse_dims(start.dims if dims is None else dims),
        parse_seeds(start.seeds if seeds is None else seeds),
        number_lists(at, "--at"),
        start.margin if margin is None else margin,
    )
    if csv and svg and csv.resolve() == svg.resolve():
        raise InputError("--csv and --svg name the same file. Give each its own.")
    if svg and len(planned.tests) > MAX_PANELS:
        raise InputError(f"A figure holds {MAX_PANELS} test points, not {len(planned.tests)}. Use --csv.")
    outputs = {path: export for path, export in ((csv, Results.to_csv), (svg, Results.to_svg)) if path}
    for path in outputs:
        check_output(path, force, (system or source or "").rpartition(":")[0])

    results = _run(planned, Store(store), executor_at(scheduler))
    remark(f"The runs and their models are in {store}.")
    for path, export in outputs.items():
        write_atomically(free := still_free(path, force), export(results).encode())
        remark(f"Wrote {free}.")
    # After the files, which a closed pipe must not cost.
    if as_json:
        print_json({"store": str(store), "failed": len(results.failed), "rows": results.rows})
    else:
        _print(results)
    if results.failed:
        remark(
            f"{len(results.failed)} of {len(planned.runs)} runs failed. The same command tries them again."
        )
        raise typer.Exit(1)


def _run(planned: Sweep, store: Store, executor: Executor) -> Results:
    found: dict[Run, Result] = {}
    total = len(planned.runs)
    try:
        with progress_bar(f"0 of {total} runs") as update:
            for event in execute(planned, store, executor):
                if isinstance(event, Result):
                    found[event.run] = event
                    update(f"{len(found)} of {total} runs", 100 * len(found), 100 * total)
                else:
                    now = f"{event.run.method}{at_dim(event.run.dim)}, seed {event.run.seed}"
                    completed = int(100 * (len(found) + event.share))
                    update(f"{len(found)} of {total} runs; now {now}", completed, 100 * total)
    except KeyboardInterrupt:
        remark(f"Interrupted with {len(found)} of {total} runs in {store.folder}. The same command resumes.")
        raise typer.Exit(INTERRUPTED) from None
    return Results(planned, found)


def _print(results: Results) -> None:
    lines, measures = results.summary, results.measures
    header = ["method", "dim", "seeds", *(name.replace("_", " ") for name in measures)]
    rows = [
        [
            line.marked_label,
            str(line.dim or "–"),
            str(len(line.results)),
            *(number(line.figures[name]) for name in measures),
        ]
        for line in lines
    ]
    typer.echo(results.note)
    print_table([header, *rows])
    for line in lines:
        for note in line.notes:
            typer.echo(f"{line.label}{at_dim(line.dim)}: {note}")
