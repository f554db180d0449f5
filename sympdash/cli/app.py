"""The Typer application, on which each command's module registers itself."""

import typer

app = typer.Typer(
    name="sympdash",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback(invoke_without_command=True)
def overview(context: typer.Context) -> None:
    """Structure-preserving model reduction that you can watch.

    Example: sympdash serve --show
    """
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())
