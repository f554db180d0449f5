"""`sympdash serve`: the dashboard in a browser."""

from __future__ import annotations

import sys
import webbrowser
from typing import Annotated

import typer

from sympdash.cli.system_spec import load_system
from sympdash.engine.cores import compute_in_the_caller
from sympdash.interrupts import quitting_at_ctrl_c


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 5006,
    show: Annotated[bool, typer.Option("--show", help="Open the dashboard in a browser.")] = False,
    system: Annotated[
        str | None, typer.Option(metavar="FILE.py:NAME", help="Your own sd.System, or a built-in name.")
    ] = None,
    classroom: Annotated[
        bool, typer.Option("--classroom", help="Open to the local network, behind a join code.")
    ] = False,
    proxy: Annotated[
        str | None,
        typer.Option(metavar="URL", help="A reverse proxy's address, as https://lab.example.org/sympdash."),
    ] = None,
    warm_up: Annotated[
        bool, typer.Option(help="Compile the first views and the default training at once.")
    ] = True,
) -> None:
    """Serve the dashboard, to this machine only unless --classroom is given.

    Example: sympdash serve --show --system chain.py:chain
    """
    with quitting_at_ctrl_c():
        compute_in_the_caller()
        source = None if system is None else load_system(system)

        from sympdash.app.server import DashboardServer

        server = DashboardServer(port, source, classroom, proxy)
    site = server.site
    if site.classroom:
        typer.echo(site.classroom.invitation(site.homes(), sys.stdout.encoding), color=True)
    elif site.proxy:
        typer.echo(f"The proxy's address is {site.homes()[0]}")
    typer.echo(f"sympdash is at {site.link}  (Ctrl-C stops it)")
    if show:
        webbrowser.open(site.link)
    server.run(warm_up)
