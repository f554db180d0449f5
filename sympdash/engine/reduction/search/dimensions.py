"""Finding the smallest dimension that is enough, by doubling and then bisecting."""

from __future__ import annotations

from collections.abc import Callable, Generator
from enum import Enum, auto
from typing import TypeVar

Record = TypeVar("Record")
RESOLUTION = 16
"""A large dimension is found to within this part of it."""


class Outcome(Enum):
    SHORT = auto()
    ENOUGH = auto()
    COSTLY = auto()
    """No model of this dimension or a larger one can be the cheapest."""
    EXCESSIVE = auto()
    """It is refused, or does worse than a smaller one."""
    HOPELESS = auto()
    """No other dimension is worth a trial."""


def smallest_dim(
    attempt: Callable[[int], Generator[Record, None, Outcome]], first: int, largest: int
) -> Generator[Record, None, int | None]:
    """Passes on what the attempts yield, and returns the smallest even dimension that was enough."""
    short, ceiling, found, dim = 0, None, None, min(first, largest)
    while True:
        outcome = yield from attempt(dim)
        if outcome is Outcome.HOPELESS:
            return found
        # Most methods lose even at the largest dimension that they can afford, and one trial there shows that.
        just_below = outcome is Outcome.COSTLY and ceiling is None
        if outcome is not Outcome.SHORT:
            ceiling, found = dim, dim if outcome is Outcome.ENOUGH else found
        else:
            short = dim
        if ceiling is None:
            if dim == largest:
                return None
            dim = min(2 * dim, largest)
        elif ceiling - short <= max(2, ceiling // RESOLUTION):
            return found
        else:
            dim = ceiling - 2 if just_below else (short + ceiling) // 4 * 2
