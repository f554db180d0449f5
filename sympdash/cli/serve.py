"""`sympdash serve`: the dashboard in a browser."""

from __future__ import annotations

import webbrowser
from typing import Annotated

import typer

from sympdash.cli.system_spec import load_system


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 5006,
    show: Annotated[bool, typer.Option("--show", help="Open the dashboard in a browser.")] = False,
    system: Annotated[
        str | None, typer.Option(metavar="FILE.py:NAME", help="Your own sd.System, or a built-in name.")
    ] = None,
    classroom: Annotated[
        bool, typer.Option("--classroom", help="Open to the local network, behind a join code.")
    ] = False,
    warm_up: Annotated[
        bool, typer.Option(help="Compile the first views and the default training at once.")
    ] = True,
) -> None:
    """Serve the dashboard, to this machine only unless --classroom is given.

    Example: sympdash serve --show --system chain.py:chain
    """
    source = None if system is None else load_system(system)

    from sympdash.views.classroom import Classroom
    from sympdash.views.server import DashboardServer

    room = Classroom() if classroom else None
    server = DashboardServer(port, source, room)
    if room:
        typer.echo(room.invitation(server.port))
    typer.echo(f"sympdash is at {server.link}  (Ctrl-C stops it)")
    if show:
        webbrowser.open(server.link)
    server.run(warm_up)
