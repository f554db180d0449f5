"""Dimensions, seeds and test parameters as they are typed in a command, a link or a text box."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from sympdash.engine.errors import InputError
from sympdash.engine.options import SEED, Option
from sympdash.engine.reduction.run import check_dim
from sympdash.notation import entries, number_lists
from sympdash.studies.sweep import MAX_RUNS, Point

_WHOLE = Option("Each entry", 0, "", int)


def parse_dims(text: str) -> list[int]:
    """Such as "2, 4, 8", or "4..30" for every even number in that range."""
    return [check_dim(dim) for dim in _whole_numbers(text, 2)]


def parse_seeds(text: str) -> list[int]:
    """Such as "0, 7" or "0..4"."""
    return [SEED.check(seed) for seed in _whole_numbers(text, 1)]


def parse_tests(text: str) -> dict[str, tuple[float, ...]]:
    """Such as "mu=0.5, 0.6; k=2". No text leaves the choice to the system."""
    return number_lists(filter(str.strip, text.split(";")), "This list")


def points_text(points: Sequence[Point]) -> str:
    """What `parse_tests` reads back as these points."""
    columns: Mapping[str, Any] = {name: [dict(point)[name] for point in points] for name, _ in points[0]}
    return "; ".join(f"{name}={', '.join(map(repr, values))}" for name, values in columns.items())


def _whole_numbers(text: str, step: int) -> list[int]:
    numbers: list[int] = []
    for entry in entries(text):
        first, dots, last = entry.partition("..")
        low, high = _WHOLE.parse(first), _WHOLE.parse(last if dots else first)
        if high < low:
            raise InputError(f"The range {entry} runs backward. Write {high}..{low}.")
        if len(numbers) + (high - low) // step >= MAX_RUNS:
            raise InputError(f"{entry} makes the list too long: the limit is {MAX_RUNS:,} entries.")
        numbers += range(low, high + 1, step)
    return numbers
