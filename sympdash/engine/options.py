"""Declared settings, from which checks, widgets and command-line options are built."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sympdash.engine.errors import InputError

_NOUNS = {
    bool: "true or false",
    int: "a whole number",
    float: "a finite number",
    str: "text",
    tuple: "a list of whole numbers",
}


def is_whole(value: object) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


@dataclass(frozen=True)
class Option:
    """One setting. `kind` is bool, int, float, str, or tuple for a list of whole numbers.

    A default of None means that the value is chosen for the user, by a preset or from the data.
    """

    name: str
    default: Any
    doc: str
    kind: type
    choices: tuple[Any, ...] = ()
    bounds: tuple[float, float] | None = None

    def check(self, value: Any) -> Any:
        """The value as a plain Python object, or an error that says what is allowed."""
        if value is None and self.default is None:
            return None
        if not self._has_kind(value):
            raise InputError(f"{self.name} must be {_NOUNS[self.kind]}, not {value!r}.")
        value = tuple(map(int, value)) if self.kind is tuple else self.kind(value)
        if self.choices and value not in self.choices:
            raise InputError(
                f"Unknown {self.name} {value!r}. Choose from {', '.join(map(str, self.choices))}."
            )
        if self.bounds:
            low, high = self.bounds
            if not all(low <= entry <= high for entry in (value if self.kind is tuple else [value])):
                raise InputError(f"{self.name} must be between {low:,} and {high:,}, not {value}.")
        return value

    def parse(self, text: str) -> Any:
        """Read the value as typed in a command, a link or a text box."""
        text = text.strip()
        try:
            if self.kind is bool:
                value: Any = {"true": True, "false": False}[text.lower()]
            elif self.kind is tuple:
                value = [int(entry) for entry in text.replace(",", " ").split()]
            else:
                value = self.kind(text)
        except (KeyError, ValueError):
            value = text
        return self.check(value)

    def _has_kind(self, value: Any) -> bool:
        if self.kind is int:
            return is_whole(value)
        if self.kind is float:
            return (is_whole(value) and abs(value) < 1e308) or (
                isinstance(value, float | np.floating) and math.isfinite(value)
            )
        if self.kind is tuple:
            return isinstance(value, list | tuple | np.ndarray) and all(map(is_whole, value))
        return isinstance(value, bool | np.bool_ if self.kind is bool else str)


SEED = Option("seed", 0, "The same seed gives the same result.", int, bounds=(0, 2**32 - 1))


def check_options(options: Sequence[Option], given: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """Every option's checked value, with defaults filled in."""
    names = [option.name for option in options]
    for name in given:
        if name not in names:
            raise InputError(f"{owner} has no option {name!r}. It takes: {', '.join(names) or 'none'}.")
    return {option.name: option.check(given.get(option.name, option.default)) for option in options}
