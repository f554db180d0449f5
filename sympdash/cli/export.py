"""`sympdash export`: a lesson as one HTML file."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from sympdash.cli.options import Force
from sympdash.cli.output import check_output, still_free
from sympdash.files.atomic import write_atomically
from sympdash.interrupts import quitting_at_ctrl_c
from sympdash.notation import assignments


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
    force: Force = False,
) -> None:
    """Write a lesson as one HTML file that plays, rotates and reveals its answer with no server or network.

    Example: sympdash export torus --set t_end=100 --set revealed=true --out pod.html
    """
    out = out or Path(f"{lesson}.html")
    check_output(out, force)

    with quitting_at_ctrl_c():
        from sympdash.app.pages.lessons.export import lesson_html

        html = lesson_html(lesson, assignments(settings, "--set", "t_end=100"), projector).encode()
    out = still_free(out, force)
    write_atomically(out, html)
    typer.echo(f"Wrote {out} ({len(html) / 1e6:.1f} MB)")
