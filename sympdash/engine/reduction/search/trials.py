"""One trial: building a candidate, and judging it unless it cannot win."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.errors import InputError
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.reduction.search.accuracy import Accuracy, SearchTrial
from sympdash.engine.reduction.search.candidates import Candidate
from sympdash.engine.reduction.search.checks import Checks
from sympdash.engine.reduction.search.cost import linear_cost, solve_cost
from sympdash.engine.reduction.search.dimensions import Outcome
from sympdash.engine.reduction.search.standings import Standings
from sympdash.engine.reduction.search.verdict import Verdict, floor, judge
from sympdash.engine.training.loop import lowest_validation

if TYPE_CHECKING:
    from sympdash.engine.reduction.run import Run

Result = TypeVar("Result")
Work: TypeAlias = Generator[Progress, None, Result]
"""It yields the records of the candidate at hand."""
Fit: TypeAlias = Callable[[Snapshots, "Run"], Iterator[Progress]]

JUDGING_STEPS = 50
"""What a trial counts for besides its training."""
FIRST_JUDGED_STEP = 400
"""A training is judged from here on at each doubling of its steps, so that a search that is stopped keeps it."""


class Attempt(NamedTuple):
    outcome: Outcome
    error: float | None = None
    """As it was judged, or the floor for which it was skipped."""
    verdict: Verdict | None = None


class Trials:
    """`checks` is replaced when the data grow. `step` counts the work of the trials that have ended."""

    def __init__(self, run: Run, checks: Checks, fit: Fit) -> None:
        self.checks, self.standings, self.step = checks, Standings(Accuracy(run)), 0
        self._run, self._fit, self._first_count = run, fit, len(checks.given)
        self._place = 0
        self._latest: Progress | None = None
        """Of the trial at hand, like `_place`."""

    @property
    def added(self) -> int:
        return len(self.checks.given) - self._first_count

    def records(self, method: str, options: Mapping[str, Any], dim: int) -> Iterator[Progress]:
        data = self.checks.given
        run = replace(self._run, dim=dim, sampling=data.sampling, data=None if data.sampling else data.digest)
        return self._fit(data, run.with_method(method, **options))

    def attempt(self, candidate: Candidate, dim: int) -> Work[Attempt]:
        shown = self._run.with_method(candidate.method, **candidate.options).options
        text = ", ".join(f"{name}={value}" for name, value in shown)
        trial, standings = SearchTrial(candidate.method, text, dim, len(self.checks.given)), self.standings
        self._place, self._latest = len(standings.accuracy.trials), None
        activity = f"Trial {self._place + 1}: {trial.name} at dim {dim}"
        if standings.leader is not None:
            yield self.between(standings.leader, activity)
        try:
            trial, attempt = yield from self._build(candidate, trial, activity)
        except (InputError, np.linalg.LinAlgError) as error:
            trial, attempt = trial._replace(note=f"failed: {error}"), Attempt(Outcome.EXCESSIVE)
        self.step += (self._latest.step if self._latest else 0) + JUDGING_STEPS
        standings.enter(self._place, trial)
        standings.update(step=self.step)
        if model := (self._latest.model if self._latest else standings.leader):
            yield self.between(model, activity)
        return attempt

    def _build(
        self, candidate: Candidate, trial: SearchTrial, activity: str
    ) -> Work[tuple[SearchTrial, Attempt]]:
        if candidate.linear_in and self.standings.leader is not None:
            basis = next(self.records(candidate.linear_in, {}, trial.dim)).model
            if skipped := self._skipped(basis, trial, linear_cost):
                return skipped
        judged_at = 0
        for index, progress in enumerate(self.records(candidate.method, candidate.options, trial.dim)):
            self._latest = progress
            if not index and (skipped := self._skipped(progress.model, trial, solve_cost)):
                return skipped
            if self._is_promising(progress, judged_at):
                judged_at = progress.step
                judged = self._judge(trial._replace(note=f"at step {judged_at:,}"), progress.best)
                self.standings.update(step=self.step + judged_at)
                if judged[1].outcome is Outcome.ENOUGH:  # More training would make it no cheaper.
                    return judged
            yield self._record(progress, activity)
        if progress.diverged:
            return trial._replace(note="failed: its training diverged"), Attempt(Outcome.SHORT)
        return self._judge(trial, progress.best)

    def between(self, model: ReducedModel, activity: str) -> Progress:
        """A record while nothing is being trained."""
        return self._record(Progress(0, 0, 0.0, None, model, model, False), activity)

    def _record(self, progress: Progress, activity: str) -> Progress:
        best = self.standings.leader or progress.best.with_accuracy(self.standings.accuracy)
        of_training = f", step {progress.step:,} of {progress.steps:,}" * bool(progress.step)
        step, steps = self.step + progress.step, self.step + progress.steps + JUDGING_STEPS
        return Progress(step, steps, 0.0, None, progress.model, best, False, activity=activity + of_training)

    def _skipped(
        self, untrained: ReducedModel, trial: SearchTrial, least_cost: Callable[[ReducedModel], float]
    ) -> tuple[SearchTrial, Attempt] | None:
        if self.standings.leader is None:
            return None
        trial = trial._replace(cost=(cost := least_cost(untrained)))
        if cost >= self.standings.cost_to_beat:
            return trial._replace(note="skipped: it would be no cheaper"), Attempt(Outcome.COSTLY)
        if (lowest := floor(untrained, self.checks)) > self.standings.error_to_beat:
            note = f"skipped: its linear stage alone misses {lowest:.2g}"
            return trial._replace(note=note), Attempt(Outcome.SHORT, lowest)
        return None

    def _is_promising(self, progress: Progress, judged_at: int) -> bool:
        """Only a checkpoint's record comes at the same step every time."""
        history, due = progress.history, progress.step >= max(FIRST_JUDGED_STEP, 2 * judged_at)
        if progress.done or not due or not history or history[-1].step != progress.step:
            return False
        return lowest_validation(history) < self.standings.error_to_beat

    def _judge(self, trial: SearchTrial, model: ReducedModel) -> tuple[SearchTrial, Attempt]:
        checks = self.checks
        if (verdict := judge(model, checks)) is None:
            return trial._replace(note="failed: its solves diverged"), Attempt(Outcome.SHORT)
        cost = solve_cost(model, verdict.worst)
        trial = trial._replace(error=verdict.error, cost=cost, limit=verdict.limit.value)
        findings = {"held_out": bool(checks.unseen), "conclusive": checks.conclusive, "added": self.added}
        self.standings.enter(self._place, trial, model, judged_on=checks.description, **findings)
        outcome = Outcome.ENOUGH if self.standings.suffices(trial) else Outcome.SHORT
        return trial, Attempt(outcome, verdict.error, verdict)
