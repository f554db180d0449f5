"""The `sympdash` command. Each command has a module, and imports Panel only when it runs."""

from __future__ import annotations

import io
import sys
from collections.abc import Sequence

import typer

from sympdash.cli.app import app
from sympdash.cli.evaluate import evaluate
from sympdash.cli.export import export
from sympdash.cli.reduce import reduce
from sympdash.cli.serve import serve
from sympdash.cli.solve import solve
from sympdash.cli.sweep import sweep
from sympdash.engine.errors import Diverged, InputError
from sympdash.interrupts import INTERRUPTED, raise_at_ctrl_c

app.command()(serve)
app.command()(reduce)
app.command()(evaluate)
app.command()(solve)
app.command()(sweep)
app.command()(export)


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
