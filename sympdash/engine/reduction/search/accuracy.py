"""What a search reached, as its model keeps it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from sympdash.engine.options import Option, check_options
from sympdash.engine.reduction.saved import require

if TYPE_CHECKING:
    from sympdash.engine.reduction.run import Run

EXACT = 1e-7
"""No training improves on such an error."""


class Limit(StrEnum):
    STAGE = "linear stage"
    FIT = "fit"
    DYNAMICS = "dynamics"
    DATA = "too few trajectories"


_LIMITS = {
    Limit.STAGE: "its linear stage, which has too few modes",
    Limit.FIT: "its fit: the decoder misses states that the linear stage holds",
    Limit.DYNAMICS: "its dynamics: it represents the states better than it predicts them",
    Limit.DATA: "too few trajectories",
}
_POSITIVE = (0, math.inf)


class SearchTrial(NamedTuple):
    """One candidate at one dimension. Where `error` is None, `note` says why it was skipped or how it failed."""

    method: str
    options: str
    dim: int
    trajectories: int
    error: float | None = None
    cost: float | None = None
    """The counted operations of one solve."""
    limit: str | None = None
    note: str = ""

    @property
    def name(self) -> str:
        return f"{self.method} ({self.options})" if self.options else self.method


_TRIAL = (
    *(Option(name, "", "", str) for name in ("method", "options", "note")),
    *(Option(name, 0, "", int, bounds=_POSITIVE) for name in ("dim", "trajectories")),
    *(Option(name, None, "", float, bounds=_POSITIVE) for name in ("error", "cost")),
    Option("limit", None, "", str, tuple(Limit)),
)
_FINDINGS = (
    *(Option(name, False, "", bool) for name in ("held_out", "conclusive", "complete")),
    *(Option(name, None, "", int, bounds=_POSITIVE) for name in ("chosen", "psd_dim")),
    *(Option(name, 0, "", int, bounds=_POSITIVE) for name in ("step", "added")),
    Option("judged_on", "", "", str),
)


@dataclass(frozen=True, repr=False)
class Accuracy:
    """What `auto` or `tolerance=` reached, as `rom.accuracy` holds it. Print it to see every trial.

    Attributes:
        error: the model's worst `motion` error on the checks.
        met: whether that is within the tolerance, on checks that can show it. None without a tolerance.
        limit: "linear stage", "fit", "dynamics" or "too few trajectories".
        run: the search.
        trials: each with its `method`, `options`, `dim`, `trajectories`, `error`, `cost` in operations for one
            solve and `limit`, or with a `note` on why it has no error.
        chosen: the model's place among the trials. None before any has been judged.
        held_out: whether the checks include trajectories that the model was not given.
        conclusive: False if there were several trajectories, but too few to hold one out.
        judged_on: the checks, in words.
        added: the trajectories that the search solved and added to the model's data.
        psd_dim: the smallest dimension at which PSD is as accurate or, without a system, at which its projection
            is. None if there is none up to `max_dim`, or the search did not get that far.
        step: the search's step at its latest trial.
        complete: False if the search was stopped or ran out of time.
    """

    run: Run
    trials: tuple[SearchTrial, ...] = ()
    chosen: int | None = None
    held_out: bool = False
    conclusive: bool = False
    judged_on: str = ""
    added: int = 0
    psd_dim: int | None = None
    step: int = 0
    complete: bool = False

    @property
    def tolerance(self) -> float | None:
        return dict(self.run.resolved).get("tolerance")

    @property
    def trial(self) -> SearchTrial | None:
        """The model's own."""
        return None if self.chosen is None else self.trials[self.chosen]

    @property
    def error(self) -> float:
        return math.inf if self.trial is None or self.trial.error is None else self.trial.error

    @property
    def limit(self) -> str | None:
        return None if self.trial is None else self.trial.limit

    @property
    def met(self) -> bool | None:
        return None if self.tolerance is None else self.conclusive and self.error <= self.tolerance

    @property
    def headline(self) -> str:
        """The result in a sentence."""
        if (trial := self.trial) is None:
            return "No model has been judged yet."
        reached = f"{trial.name} at dim {trial.dim} has a motion error of {self.error:.3g}"
        if self.tolerance is None:
            return f"{reached}, the lowest {'found' if self.complete else 'so far'}."
        if self.error > self.tolerance:
            return f"{reached}, which misses the tolerance of {self.tolerance:g}."
        if not self.conclusive:
            return f"{reached}, but only held-out data could show that it meets {self.tolerance:g}."
        return f"{reached}, within the tolerance of {self.tolerance:g}."

    @property
    def details(self) -> list[str]:
        """The sentences that follow the headline."""
        if self.limit is None:
            return []
        sentences = [f"That is the worst over {self.judged_on}."]
        if self.error >= EXACT or not self.conclusive:
            sentences.append(f"It is limited by {_LIMITS[Limit(self.limit)]}.")
        if self.added:
            sentences.append(
                f"The search added {self.added} to its trajectories, where the error was largest."
            )
        if self.psd_dim is not None:
            sentences.append(
                f"PSD needs {'' if self.run.system else 'at least '}dim {self.psd_dim} to match it."
            )
        elif self.complete:
            sentences.append("PSD matches it at no dimension that was tried.")
        return sentences

    @property
    def table(self) -> list[list[str]]:
        """A header and a row for each trial."""
        rows = [["trial", "dim", "trajectories", "error", "operations", ""]]
        for index, trial in enumerate(self.trials):
            error = "" if trial.error is None else f"{trial.error:.3g}"
            cost = "" if trial.cost is None else f"{trial.cost:.1e}"
            note = "chosen" if index == self.chosen else trial.note
            rows.append([trial.name, str(trial.dim), str(trial.trajectories), error, cost, note])
        return rows

    def to_dict(self) -> dict[str, Any]:
        """Plain values, for JSON."""
        derived = {"error": self.trial and self.error, "met": self.met, "limit": self.limit}
        return (
            derived | vars(self) | {"run": self.run.to_dict(), "trials": [t._asdict() for t in self.trials]}
        )

    @classmethod
    def restored(cls, values: Mapping[str, Any], of_model: Run) -> Accuracy:
        """The inverse of `to_dict`, for values that need not be trusted."""
        run = of_model.from_dict(values["run"])
        require(run.system == of_model.system, "its search is of another system")
        trials = tuple(SearchTrial(**_checked(_TRIAL, trial)) for trial in values["trials"])
        found = cls(run, trials, **_checked(_FINDINGS, values))
        Option("tolerance", None, "", float).check(found.tolerance)
        require(found.chosen is None or found.chosen < len(trials), "its search chose no trial that it made")
        return found

    def _repr_html_(self) -> str:
        from sympdash.app.notebook.tables import accuracy_table

        return accuracy_table(self)

    def __str__(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.table, strict=True)]
        lines = (
            "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), note]).rstrip()
            for name, *figures, note in self.table
        )
        unfinished = [] if self.complete else ["The search did not run to its end."]
        return "\n".join([self.headline, *self.details, *unfinished, "", *lines])

    def __repr__(self) -> str:
        figures = f"error={self.error:.3g}, met={self.met}, held_out={self.held_out}, psd_dim={self.psd_dim}"
        return f"Accuracy({figures}, limit={self.limit!r}, {len(self.trials)} trials)"


def _checked(options: tuple[Option, ...], values: Mapping[str, Any]) -> dict[str, Any]:
    return check_options(options, {option.name: values[option.name] for option in options}, "A search")
