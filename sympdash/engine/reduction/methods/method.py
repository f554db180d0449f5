"""What a method declares."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.errors import InputError
from sympdash.engine.options import Option, check_options
from sympdash.engine.reduction.progress import Progress

if TYPE_CHECKING:
    from sympdash.engine.reduction.run import Run

HAMILTONIAN = Option(
    "hamiltonian",
    None,
    "Solve with the system's Hamiltonian, or with a learned one, whose cost does not grow with the system.",
    str,
    ("known", "learned"),
)


@dataclass(frozen=True)
class Method(ABC):
    name: str
    label: str
    summary: str
    symplectic: bool
    """Whether the decoder is symplectic by construction."""
    options: tuple[Option, ...]
    extra_modes: int = field(default=0, kw_only=True)
    """How many singular vectors beyond `dim` its basis is computed from."""
    trained: ClassVar[bool]
    validates: ClassVar[bool] = False
    """Whether it solves several untrained candidates to choose among them."""
    has_dynamics: ClassVar[bool] = True
    """False if its models give the state straight from the time and the parameters. They have no `dim`."""
    searches: ClassVar[bool] = False
    """Whether its models are those of other methods."""

    def check(self, options: dict[str, Any], dim: int, size: int, has_system: bool) -> None:
        """Refuse options that do not go together, before any work is done."""
        if options.get("hamiltonian") == "known" and not has_system:
            raise InputError(
                'hamiltonian="known" needs a System, and these snapshots have none. Leave it out.'
            )

    def resolve(self, given: Mapping[str, Any], has_system: bool) -> dict[str, Any]:
        """The value that each option will have. Requests that give one model resolve alike."""
        options = check_options(self.options, given, self.name)
        if "hamiltonian" in options:
            options["hamiltonian"] = "learned" if self.learns(options, has_system) else "known"
        return options

    @abstractmethod
    def fit(self, data: Snapshots, run: Run, options: dict[str, Any]) -> Iterator[Progress]:
        """Records of progress. The last is `done`, and its `best` is the result."""

    def learns(self, options: dict[str, Any], has_system: bool) -> bool:
        return self.symplectic and (options["hamiltonian"] == "learned" or not has_system)
