"""`sympdash export`: a lesson as one HTML file."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from sympdash.engine.errors import InputError
from sympdash.files.atomic import write_atomically


def export(
    lesson: Annotated[str, typer.Argument(help="torus, moving-wave, prediction or long-times.")],
    out: Annotated[Path | None, typer.Option("--out", "-o", help="The file. Default: LESSON.html.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A setting, as in the lesson's link. Repeatable."),
    ] = None,
    projector: Annotated[
        bool, typer.Option("--projector", help="Open with large type and thick lines.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Write a lesson as one HTML file that plays, rotates and reveals its answer with no server or network.

    Example: sympdash export torus --set t_end=100 --set revealed=true --out pod.html
    """
    out = out or Path(f"{lesson}.html")
    if out.exists() and not force:
        raise InputError(f"{out} exists. Choose another name, or replace it with --force.")
    for setting in settings or []:
        if "=" not in setting:
            raise InputError(f"--set takes NAME=VALUE, not {setting!r}.")

    from sympdash.views.lessons.export import lesson_html

    html = lesson_html(lesson, dict(setting.split("=", 1) for setting in settings or []), projector).encode()
    write_atomically(out, html)
    typer.echo(f"Wrote {out} ({len(html) / 1e6:.1f} MB)")
