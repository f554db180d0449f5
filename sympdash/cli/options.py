"""Options that several commands share, and options built from what the registries declare."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, TypeVar

import typer

from sympdash.engine.options import Option

Command = TypeVar("Command", bound=Callable[..., Any])

Json = Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the output file if it exists.")]
SystemSettings = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="NAME=VALUE", help="A built-in system's setting, as nodes=256. Repeatable."
    ),
]
TestPoints = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=X,X", help="Test at these values. Repeatable. Default: four in the range."),
]
OwnSystem = Annotated[str | None, typer.Option(metavar="FILE.py:NAME", help="Your own sd.System.")]


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def declared_options(panels: Mapping[str, Iterable[Option]]) -> Callable[[Command], Command]:
    """Give a command a flag for each option, under a heading in its help, in place of its **keywords."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command, eval_str=True)
        own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        added = [_parameter(option, heading) for heading, options in panels.items() for option in options]
        command.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in (*own, *added)}
        return command

    return decorate


def _parameter(option: Option, heading: str) -> inspect.Parameter:
    name, doc = flag(option.name), option.doc
    if option.choices:
        doc += f" One of: {', '.join(map(repr, option.choices))}."
    kind: Any = bool | None if option.kind is bool else str | None
    declared = typer.Option(
        f"{name}/--no-{name[2:]}" if option.kind is bool else name,
        help=doc,
        metavar={int: "N", float: "X", str: "NAME", tuple: "N,N"}.get(option.kind),
        rich_help_panel=heading,
        show_default=False,
    )
    return inspect.Parameter(
        option.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, declared]
    )


def given_options(options: Iterable[Option], typed: Mapping[str, Any]) -> dict[str, Any]:
    """The checked values of those declared options that were typed."""
    values = ((option, typed.get(option.name)) for option in options)
    return {o.name: o.parse(v) if isinstance(v, str) else v for o, v in values if v is not None}
