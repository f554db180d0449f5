"""Param values as the text of a link, and back. Nothing in a link is evaluated."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import param

from sympdash.engine.errors import InputError
from sympdash.engine.options import Option

MAX_VALUE_LENGTH = 2000


def to_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(to_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def from_text(parameter: param.Parameter, text: str) -> Any:
    """The value that `text` stands for. Numbers, switches, text, choices and lists of them are known."""
    name = str(parameter.name)
    entries = text.split(",") if text else []
    if isinstance(parameter, param.ListSelector):
        return [_choice(parameter, entry) for entry in entries]
    if isinstance(parameter, param.Selector):
        return _choice(parameter, text)
    if not text and parameter.allow_None:
        return None
    if isinstance(parameter, param.List):
        return [_parse(name, parameter.item_type or str, entry) for entry in entries]
    if isinstance(parameter, param.NumericTuple):
        return tuple(_parse(name, float, entry) for entry in entries)
    if isinstance(parameter, param.Number):
        bounds = parameter.bounds if parameter.bounds and None not in parameter.bounds else None
        return _parse(name, int if isinstance(parameter, param.Integer) else float, text, bounds)
    if isinstance(parameter, param.Boolean):
        return _parse(name, bool, text)
    if isinstance(parameter, param.String):
        return text
    raise TypeError(f"A link cannot hold {name}, which is a {type(parameter).__name__}.")


def set_from_text(model: param.Parameterized, name: str, text: str) -> None:
    """Set one parameter. If it or one of its watchers refuses the value, the earlier value stays."""
    if len(text) > MAX_VALUE_LENGTH:
        raise InputError(f"A value in a link may have at most {MAX_VALUE_LENGTH:,} characters.")
    earlier = getattr(model, name)
    try:
        setattr(model, name, from_text(model.param[name], text))
    except ValueError:
        setattr(model, name, earlier)
        raise


def _parse(name: str, kind: Any, text: str, bounds: Any = None) -> Any:
    return Option(name, default=0, doc="", kind=kind, bounds=bounds).parse(text)


def _choice(parameter: param.Selector, text: str) -> Any:
    choices = {to_text(choice): choice for choice in parameter.objects}
    with suppress(ValueError):  # A number has many spellings.
        text = next((key for key, choice in choices.items() if choice == float(text)), text)
    if text not in choices:
        raise InputError(f"Choose from {', '.join(filter(None, choices)) or 'nothing here'}.")
    return choices[text]
