"""What the lessons share: a question, a result computed from the settings, and text that follows the result."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import param

from sympdash.engine.reduction.run import check_dim

CHOICES = "ABCD"
VERDICTS = {-1: "better than", 0: "as well as", 1: "worse than"}
"""Words for what `compare` returns."""


@dataclass(frozen=True)
class Story:
    """A lesson's words for one result, as plain text. Only `setup` and the question precede the answer."""

    setup: str
    question: str
    choices: tuple[str, ...]
    answer: int
    headline: str
    sections: tuple[tuple[str, str], ...]
    """Pairs of a heading and a paragraph."""


class Dimension(param.Integer):
    """A latent dimension, which counts positions and momenta and so is even."""

    def _validate_value(self, val: Any, allow_None: bool) -> None:
        super()._validate_value(val, allow_None)
        check_dim(val)


class Lesson(param.Parameterized):
    """A subclass adds its settings as parameters, and computes a result with a `story` from them."""

    title: ClassVar[str]

    revealed = param.Boolean(default=False, doc="Whether the result is shown, or the question.")
    guess: Any = param.Selector(
        default="", objects=["", *CHOICES], doc="The letter of the reader's prediction."
    )

    @classmethod
    def settings(cls) -> list[str]:
        return [name for name in cls.param if name not in Lesson.param]

    @property
    def values(self) -> tuple[Any, ...]:
        """The current settings, as `compute` takes them."""
        return tuple(getattr(self, name) for name in self.settings())

    @property
    def result(self) -> Any:
        """The result for the current settings, shared by all visitors, or an InputError that says why not."""
        return self.compute(*self.values)

    @staticmethod
    def compute(*settings: Any) -> Any:
        raise NotImplementedError


def compare(first: float, second: float) -> int:
    """-1 if the first error is clearly the smaller, 1 if the second is, and 0 if they are about equal."""
    if math.isclose(first, second, rel_tol=0.02, abs_tol=1e-6):
        return 0
    return -1 if first < second else 1
