"""Numbers as pages, notebooks and commands write them, and NAME=VALUE as users type it."""

from __future__ import annotations

import math
from collections.abc import Iterable

from sympdash.engine.errors import InputError
from sympdash.engine.options import Option

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number(value: float | None) -> str:
    """An error figure to three digits. None does not apply, and infinity is a diverged solve."""
    if value is None:
        return "–"
    if not math.isfinite(value):
        return "diverged"
    return f"{value:.1e}" if 0 < abs(value) < 1e-3 or abs(value) >= 1e3 else f"{value:#.3g}".rstrip(".")


def at_dim(dim: int, name: str = "dim") -> str:
    """What follows a method's name in a sentence. A regression has no dimension."""
    return f" at {name} {dim}" if dim else ""


def percent(share: float) -> str:
    """A relative figure in a sentence: to three digits, or to one beside a power of ten."""
    value = 100 * share
    if not math.isfinite(value):
        return "∞"
    if value and not 1e-3 <= abs(value) < 1e6:
        digit, exponent = f"{value:.0e}".split("e")
        return f"{digit}×10{str(int(exponent)).translate(_SUPERSCRIPTS)}%"
    return f"{float(f'{value:.3g}'):z,g}%"


def assignments(texts: Iterable[str] | None, taker: str, example: str) -> dict[str, str]:
    """The values by their names. `taker` is the option or box that they were typed into."""
    pairs: dict[str, str] = {}
    for text in texts or ():
        name, equals, value = (part.strip() for part in text.partition("="))
        if not name or not equals:
            raise InputError(f"{taker} takes NAME=VALUE, as in {example}, not {text.strip()!r}.")
        if name in pairs:
            raise InputError(f"{taker} gives {name} twice. Give it once.")
        pairs[name] = value
    return pairs


def number_lists(texts: Iterable[str] | None, taker: str) -> dict[str, tuple[float, ...]]:
    """`assignments` of numbers, with commas or spaces between them."""
    return {
        name: tuple(map(Option(name, 0.0, "", float).parse, entries(text)))
        for name, text in assignments(texts, taker, "mu=0.5,0.6").items()
    }


def entries(text: str) -> list[str]:
    if not (found := text.replace(",", " ").split()):
        raise InputError("A list is empty. Give at least one number.")
    return found
