"""A method with some of its options set: one curve of a study."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from sympdash.engine.dynamics.system import MARGIN
from sympdash.engine.errors import InputError
from sympdash.engine.options import check_options
from sympdash.engine.reduction.methods import find_method
from sympdash.engine.reduction.run import Settings
from sympdash.notation import assignments


@dataclass(frozen=True)
class Variant:
    """Its text is the method's name and then its options, as in "sae:depth=8:margin=0"."""

    method: str
    options: Settings = ()
    margin: float | None = None
    """How far beyond the parameter range it samples. None leaves that to the sweep."""

    @classmethod
    def of(cls, method: str, margin: float | None = None, **options: Any) -> Variant:
        checked = check_options(find_method(method).options, options, method)
        given = tuple((name, value) for name, value in checked.items() if name in options)
        return cls(method, given, None if margin is None else MARGIN.check(margin))

    @classmethod
    def parse(cls, text: str) -> Variant:
        method, *settings = (part.strip() for part in text.split(":"))
        typed = assignments(settings, method, "sae:depth=8")
        known = {option.name: option for option in (*find_method(method).options, MARGIN)}
        if unknown := typed.keys() - known.keys():
            raise InputError(f"{method} has no option {min(unknown)!r}. It takes: {', '.join(known)}.")
        return cls.of(method, **{name: known[name].parse(value) for name, value in typed.items()})

    @property
    def seeded(self) -> bool:
        """Whether the seed matters. It does not to a linear basis with the system's own Hamiltonian."""
        return find_method(self.method).trained or dict(self.options).get("hamiltonian") == "learned"

    def among_dims(self, dims: list[int]) -> list[int]:
        """Those at which it is run. A method with no dynamics has no dimension, which a run records as 0."""
        return dims if find_method(self.method).has_dynamics else [0]

    def __str__(self) -> str:
        margin = () if self.margin is None else (("margin", self.margin),)
        return ":".join([self.method, *(f"{name}={_text(value)}" for name, value in self.options + margin)])


def _text(value: Any) -> str:
    # Commas separate variants, so a list is written with spaces.
    return " ".join(map(str, value)) if isinstance(value, tuple) else str(value).lower()
