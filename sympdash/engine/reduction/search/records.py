"""A whole search as records of progress, within its budget."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.errors import InputError
from sympdash.engine.interruption import working_time
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.reduction.search.checks import checks_for
from sympdash.engine.reduction.search.goal import Goal
from sympdash.engine.reduction.search.strategy import Strategy
from sympdash.engine.reduction.search.trials import Fit, Trials

if TYPE_CHECKING:
    from sympdash.engine.reduction.run import Run


def search(data: Snapshots, run: Run, goal: Goal, fit: Fit) -> Iterator[Progress]:
    """Each record's `model` is the candidate at hand, and its `best` the model that leads.

    The first record that reaches `best.accuracy.step` has that `best`, so a search that was stopped can be repeated.
    """
    resumed, seconds, step = working_time(), 0.0, 0
    trials = Trials(run, checks_for(data, goal.tolerance is not None), fit)
    strategy, standings = Strategy(goal, trials), trials.standings
    budget = math.inf if goal.budget is None else goal.budget
    for record in strategy.search():
        seconds, step = seconds + working_time() - resumed, record.step
        remaining = None if goal.budget is None else max(0.0, budget - seconds)
        yield replace(record, steps=record.steps + strategy.effort_left, seconds=seconds, remaining=remaining)
        resumed = working_time()
        if standings.leader is None:  # However short the time, there must be a model.
            continue
        if goal.stop_at is not None and step >= goal.stop_at:
            break
        if seconds >= budget:  # No clock gives the same search again, but its step does.
            options = dict(run.options) | {"budget": None, "stop_at": standings.accuracy.step}
            standings.update(run=run.with_method(run.method, **options))
            break
    else:
        standings.update(complete=True)
    if standings.leader is None:
        causes = {trial.note: f"{trial.name} at dim {trial.dim}" for trial in standings.accuracy.trials}
        listed = " ".join(f"{name} {note.rstrip('.')}." for note, name in causes.items())
        raise InputError(f"The search found no model that solves. {listed}")
    seconds += working_time() - resumed
    yield Progress(step, step, seconds, 0.0, standings.leader, standings.leader, True)
