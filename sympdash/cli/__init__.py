"""The `sympdash` command. Each command has a module, and imports Panel only when it runs."""

from __future__ import annotations

import io
import sys
from collections.abc import Sequence

import typer

from sympdash.cli.evaluate import evaluate
from sympdash.cli.export import export
from sympdash.cli.reduce import reduce
from sympdash.cli.serve import serve
from sympdash.cli.solve import solve
from sympdash.cli.sweep import sweep
from sympdash.engine.errors import Diverged, InputError
from sympdash.interrupts import INTERRUPTED, raise_at_ctrl_c

app = typer.Typer(
    name="sympdash",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (serve, reduce, evaluate, solve, sweep, export):
    app.command()(command)


@app.callback(invoke_without_command=True)
def overview(context: typer.Context) -> None:
    """Structure-preserving model reduction that you can watch.

    Example: sympdash serve --show
    """
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: with status 2 on bad input, and 1 on a diverged solve."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A cp1252 console has no μ.
    try:
        raise_at_ctrl_c()
        status = app(args=arguments, prog_name="sympdash", standalone_mode=False)
    except typer.TyperException as error:
        status = _report(f"{error.format_message()} See --help.", 2)
    except InputError as error:
        status = _report(str(error), 2)
    except Diverged as error:
        status = _report(str(error), 1)
    except typer.Abort:
        status = _report("Aborted.", 1)
    except KeyboardInterrupt:
        status = INTERRUPTED
    sys.exit(status or 0)


def _report(message: str, status: int) -> int:
    typer.echo(f"sympdash: {' '.join(message.split())}", err=True)
    return status
