"""Signatures and docstrings made from declared options."""

from __future__ import annotations

import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from sympdash.engine.options import Option

Function = TypeVar("Function", bound=Callable[..., Any])


def parameter(option: Option, kind: Any = inspect.Parameter.KEYWORD_ONLY) -> inspect.Parameter:
    annotation = option.kind | None if option.default is None else option.kind
    return inspect.Parameter(option.name, kind, default=option.default, annotation=annotation)


def option_help(option: Option) -> str:
    choices = f" One of {', '.join(map(repr, option.choices))}." if option.choices else ""
    return option.doc + choices + (" From {:,} to {:,}.".format(*option.bounds) if option.bounds else "")


def with_section(documented: Any, title: str, entries: Mapping[str, str]) -> str:
    """Its docstring with one more section, before any on results or examples."""
    lines = (
        textwrap.fill(f"    {n}: {text}", 110, subsequent_indent=" " * 8, break_on_hyphens=False)
        for n, text in entries.items()
    )
    before, mark, after = (inspect.getdoc(documented) or "").partition("\n\nReturns:")
    return "\n".join([before, "", f"{title}:", *lines]) + mark + after


def taking(
    options: Iterable[Option], texts: Mapping[str, str] | None = None
) -> Callable[[Function], Function]:
    """Show these options in place of a function's `**options`, each with its own help or that in `texts`."""

    def decorate(function: Any) -> Any:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        added = {option.name: option for option in options if option.name not in signature.parameters}
        function.__signature__ = signature.replace(parameters=[*own, *map(parameter, added.values())])
        entries = texts or {name: option_help(option) for name, option in added.items()}
        function.__doc__ = with_section(function, "Keyword Args", entries)
        return function

    return decorate
