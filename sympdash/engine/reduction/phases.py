"""Trainings one after another, reported as one run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from sympdash.engine.reduction.progress import Progress
from sympdash.engine.training.loop import lowest_validation


def followed_by(
    first: Iterable[Progress],
    phase: Callable[[Progress], Iterable[Progress]],
    planned: int = 0,
    keep_best: bool = True,
) -> Iterator[Progress]:
    """The records of `first`, and unless it diverged, those of the phase that begins from its last one.

    `planned` counts that phase's steps, if they are known beforehand. Validation chooses between the two.
    """
    for before in first:
        yield (last := replace(before, steps=before.steps + planned, done=False))
    for now in () if before.diverged else phase(before):
        history = before.history + tuple(c._replace(step=before.step + c.step) for c in now.history)
        better = (
            lowest_validation(now.history) < lowest_validation(before.history) if keep_best else now.history
        )
        last = replace(
            now,
            step=before.step + now.step,
            steps=before.step + now.steps,
            seconds=before.seconds + now.seconds,
            model=now.model.with_history(history),
            best=(now.best if better else before.best).with_history(history),
        )
        yield last
    if not last.done:
        yield replace(last, done=True, remaining=0.0)
