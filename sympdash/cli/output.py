"""What commands write: files that replace nothing unasked, JSON, tables, and progress."""

from __future__ import annotations

import json
import math
import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer
from rich import progress as bars
from rich.console import Console

from sympdash.engine.errors import InputError

_SECONDS_BETWEEN_LINES = 10


def check_output(path: Path, force: bool, *inputs: str | Path | None) -> None:
    """Refuse, before the work begins, a file that could not be written after it or should not be."""
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file.")
        if path.exists():
            if any(given and os.path.exists(given) and path.samefile(given) for given in inputs):
                raise InputError(f"{path} is also the input. Choose another name.")
            if not force:
                raise InputError(f"{path} exists. Choose another name, or replace it with --force.")
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def still_free(path: Path, force: bool) -> Path:
    """The path or, if another program has taken it since `check_output`, a numbered one beside it."""
    free, number = path, 1
    while not force and free.exists():
        number += 1
        free = path.with_stem(f"{path.stem}-{number}")
    return free


def print_json(value: Any) -> None:
    """JSON has no infinity and no NaN, so they become null."""
    plain = json.loads(json.dumps(value), parse_constant=lambda _: None)
    typer.echo(json.dumps(plain, indent=2))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Aligned columns, which are never wrapped or cut, however narrow the terminal."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *cells in rows:
        typer.echo("  ".join([first.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))


def remark(text: str) -> None:
    """A line for the user that is no result, and so stays out of a pipe."""
    typer.echo(text, err=True)


@contextmanager
def progress_bar(text: str) -> Iterator[Callable[..., None]]:
    """Gives `update(text, completed=0, total=None)`. Where there is no terminal, it logs a line now and then."""
    console, began = Console(stderr=True), time.monotonic()
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(bar_width=20),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task, logged = bar.add_task(text, total=None), -math.inf

        def update(text: str, completed: int = 0, total: int | None = None) -> None:
            nonlocal logged
            bar.update(task, description=text, completed=completed, total=total)
            due = time.monotonic() - began >= max(logged + _SECONDS_BETWEEN_LINES, 1)
            if due and 1 < completed < (total or 0) and not console.is_terminal:
                logged = time.monotonic() - began
                remark(text)

        yield update
