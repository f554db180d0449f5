"""Parameters' names as they are shown, and may be typed back."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection


def symbol(name: str) -> str:
    """A parameter called mu is shown as μ."""
    try:
        return unicodedata.lookup(f"GREEK SMALL LETTER {name.upper()}") if name.islower() else name
    except KeyError:
        return name


def declared_name(typed: str, names: Collection[str]) -> str:
    """The name that `typed` is the symbol of, or else `typed`. A keyboard's micro sign counts as μ."""
    if typed in names:
        return typed
    return {symbol(name): name for name in names}.get(unicodedata.normalize("NFKC", typed), typed)
