"""Which trial comes next."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sympdash.engine.errors import InputError
from sympdash.engine.reduction.search.accuracy import EXACT, Limit
from sympdash.engine.reduction.search.candidates import Candidate
from sympdash.engine.reduction.search.dimensions import Outcome, smallest_dim
from sympdash.engine.reduction.search.goal import Goal
from sympdash.engine.reduction.search.trials import Attempt, Trials, Work
from sympdash.engine.reduction.search.verdict import floor, judge

FIRST_DIM = 4
FIRST_PSD_DIM = 16
PROGRESS = 0.8
"""More data that leave more of the error than this have not helped."""
FAR = 2
"""Fitted dynamics that miss by this factor are not pursued once another model meets the tolerance."""
PSD = Candidate("psd", {}, 0)


class _Tried(NamedTuple):
    candidate: Candidate
    dim: int
    attempt: Attempt


class Strategy:
    def __init__(self, goal: Goal, trials: Trials) -> None:
        self._goal, self._trials, self._standings = goal, trials, trials.standings
        self._tried: list[_Tried] = []
        self._size = trials.checks.given.size
        self.effort_left = 0
        """Of the candidates after the one at hand."""

    def search(self) -> Work[None]:
        goal, candidates = self._goal, self._goal.candidates
        varying = int(np.count_nonzero(np.ptp(self._trials.checks.given.thetas, axis=0)))
        for index, candidate in enumerate(candidates, 1):
            self.effort_left = sum(later.effort for later in candidates[index:])
            if goal.tolerance is None and self._standings.accuracy.error < EXACT:
                break
            if candidate.gain:
                yield from self._repeat_the_best(candidate, candidate.gain)
            elif dims := goal.dims(self._size, candidate, varying):
                for dim in dims:
                    if (yield from self._attempt(candidate, dim)).outcome is not Outcome.SHORT:
                        break
            else:
                yield from self._seek_smallest(candidate)
        self.effort_left = 0
        if self._standings.leader is not None:
            self._standings.update(psd_dim=(yield from self._psd_dim()))

    def _attempt(self, candidate: Candidate, dim: int) -> Work[Attempt]:
        """It is tried again on more data for as long as they are what it lacks."""
        attempt = yield from self._trials.attempt(candidate, dim)
        while attempt.error and self._add_data_for(attempt):
            before = attempt.error
            attempt = yield from self._trials.attempt(candidate, dim)
            if self._goal.tolerance is None or (attempt.error or before) > PROGRESS * before:
                break
        self._tried.append(_Tried(candidate, dim, attempt))
        return attempt

    def _add_data_for(self, attempt: Attempt) -> bool:
        trials, verdict = self._trials, attempt.verdict
        if attempt.outcome is not Outcome.SHORT or verdict is None or verdict.limit is not Limit.DATA:
            return False
        if verdict.nearby_error >= PROGRESS * self._standings.error_to_beat:
            return False
        enough = max(verdict.nearby_error, PROGRESS * (self._goal.tolerance or 0))
        room = self._goal.extra_trajectories - trials.added
        more = trials.checks.with_more_data(verdict.unseen_errors, enough, room)
        trials.checks = more or trials.checks
        return more is not None

    def _seek_smallest(self, candidate: Candidate) -> Work[None]:
        errors: dict[int, float] = {}

        def attempt(dim: int) -> Work[Outcome]:
            outcome, error, verdict = yield from self._attempt(candidate, dim)
            errors[dim] = np.inf if error is None else error
            # With the system's own Hamiltonian the error falls in the end. A fitted one has a best dimension.
            lacks_modes = verdict.limit is Limit.STAGE if verdict else error is not None
            if outcome is not Outcome.SHORT or lacks_modes or candidate.hamiltonian == "known":
                return outcome
            if self._standings.accuracy.met and errors[dim] > FAR * self._standings.error_to_beat:
                return Outcome.HOPELESS
            stalled = any(found <= errors[dim] for smaller, found in errors.items() if smaller < dim)
            return Outcome.EXCESSIVE if stalled else outcome

        # Linear methods need about the same dimension, so each begins where the best so far ended.
        first = self._standings.leader.dim if self._standings.leader else FIRST_DIM
        yield from smallest_dim(attempt, first, self._goal.largest_dim(self._size, candidate))

    def _repeat_the_best(self, candidate: Candidate, gain: float) -> Work[None]:
        """For a tolerance, the best with each kind of Hamiltonian, since they differ in cost."""
        short = [
            tried
            for tried in self._tried
            if tried.candidate.method == candidate.method and tried.attempt.outcome is Outcome.SHORT
        ]
        best: dict[str, _Tried] = {}
        for tried in sorted(short, key=lambda tried: tried.attempt.error or np.inf):
            best.setdefault(tried.candidate.hamiltonian if self._goal.tolerance else "", tried)
        for earlier, dim, attempt in best.values():
            if (attempt.error or np.inf) <= gain * self._standings.error_to_beat:
                yield from self._attempt(
                    replace(candidate, options={**earlier.options, **candidate.options}), dim
                )

    def _psd_dim(self) -> Work[int | None]:
        """These are no trials: a PSD of another dimension cannot be chosen."""
        trials, leader, target = self._trials, self._standings.leader, self._standings.accuracy.error
        assert leader is not None
        if leader.method == PSD.method and leader.dynamics.needs_system:
            return leader.dim
        known = {
            trial.dim: trial.error
            for trial in self._standings.accuracy.trials
            if (trial.name, trial.trajectories) == (PSD.method, len(trials.checks.given)) and leader.system
        }

        def attempt(dim: int) -> Work[Outcome]:
            yield trials.between(leader, f"Finding the dimension at which PSD matches it: {dim}")
            if (error := known.get(dim)) is None:
                try:
                    psd = next(trials.records(PSD.method, PSD.options, dim)).model
                except InputError:
                    return Outcome.EXCESSIVE
                error = floor(psd, trials.checks)
                if error <= target and leader.system:
                    error = verdict.error if (verdict := judge(psd, trials.checks)) else np.inf
            return Outcome.ENOUGH if error <= target else Outcome.SHORT

        first = max(FIRST_PSD_DIM, leader.dim)
        return (yield from smallest_dim(attempt, first, self._goal.largest_dim(self._size, PSD)))
