"""What is known about one run after it has ended."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sympdash.engine.reduction.measures import Errors
from sympdash.engine.reduction.run import Run
from sympdash.files.migrations import saved_run
from sympdash.studies.sweep import Point

DAMAGED = (OSError, ValueError, TypeError, KeyError, AttributeError)
"""What reading a missing or damaged JSON file raises."""


@dataclass(frozen=True)
class Result:
    run: Run
    errors: Mapping[Point, Errors] = field(default_factory=dict)
    """A diverged solve is a result like any other, with its step in `diverged_at`."""
    weights: int | None = None
    seconds: float | None = None
    """The time to build the model, with any compilation and without the snapshots."""
    failure: str | None = None
    """Why the run ended early. It is plain text, which may quote a user's input."""
    shipped: bool = False
    """Whether it came with the package, and was not computed here."""

    def covers(self, tests: Iterable[Point]) -> bool:
        return all(point in self.errors for point in tests)

    def merged_with(self, earlier: Result | None) -> Result:
        """This result, with an earlier one's figures at other test points."""
        return self if earlier is None else replace(self, errors={**earlier.errors, **self.errors})

    def to_dict(self) -> dict[str, Any]:
        errors = [{"at": dict(point), **found.as_dict()} for point, found in self.errors.items()]
        return vars(self) | {"run": self.run.to_dict(), "errors": errors}

    @classmethod
    def read(cls, path: Path) -> Result | None:
        """None if the file is missing or damaged."""
        try:
            return cls.from_dict(json.loads(path.read_bytes()))
        except DAMAGED:
            return None

    @classmethod
    def from_dict(cls, values: Any) -> Result:
        errors = {
            tuple(entry["at"].items()): Errors(**{name: v for name, v in entry.items() if name != "at"})
            for entry in values["errors"]
        }
        return cls(**values | {"run": saved_run(values["run"]), "errors": errors})
