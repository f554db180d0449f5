"""Which jobs run now.

Every job has a first turn, in the order of its line. One that outlasts it has shown itself to be heavy, and moves to
a second line with workers of its own, where whichever has run least goes first. Prompt jobs and the others have two
such lines each. So no job ever waits for a much longer one, and nobody has to know its length in advance.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sympdash.app.jobs.job import Job

PROMPT_WORKERS = 4
BACKGROUND_TURNS = 4
HEADROOM = 1 / 4
"""A job starts only if it leaves this much of its own size free, so that a far smaller one still fits."""
PAGES_SHARE = 1 / 8
"""Of the memory, which only prompt jobs may take."""


@dataclass(frozen=True)
class Policy:
    workers: int
    turn: float
    prompt_turn: float
    memory: float
    """It may be infinite."""

    @property
    def largest_job(self) -> float:
        return 0.75 * self.memory

    def is_heavy(self, job: Job) -> bool:
        return job.seconds >= (self.prompt_turn if job.prompt else self.turn)

    def is_background(self, job: Job) -> bool:
        """Whether its visitor has stopped expecting it at once."""
        return not job.prompt or job.seconds >= BACKGROUND_TURNS * self.prompt_turn

    def choose(self, jobs: Sequence[Job]) -> set[Job]:
        """The jobs that may proceed. It also sets the `position` and `fits` of each that is wanted."""
        wanted = [job for job in jobs if job.wanted_by]
        free = self.memory - sum(job.memory_held for job in jobs)
        chosen: set[Job] = set()
        for prompt, heavy in ((True, False), (False, False), (True, True), (False, True)):
            line = [job for job in wanted if (job.prompt, self.is_heavy(job)) == (prompt, heavy)]
            line.sort(key=_by_time_used if heavy else _by_place)
            workers, position = PROMPT_WORKERS if prompt and not heavy else self.workers, 0
            # A page's slow solve is a loop in Python, which would compete with a quick one for the interpreter.
            gives_way = prompt and heavy and any(job.prompt and not self.is_heavy(job) for job in chosen)
            for job in line:
                job.fits = self._fits(job, free, chosen)
                if workers and job.fits:
                    job.position, workers = None, workers - 1
                    free -= job.memory - job.memory_held
                    chosen |= set() if gives_way and self.is_background(job) else with_awaited(job)
                else:
                    job.position = position = position + 1
        return chosen

    def _fits(self, job: Job, free: float, chosen: set[Job]) -> bool:
        if not (more := job.memory - job.memory_held) or free == self.memory:
            return True
        if job.started and all(other.prompt for other in chosen):
            return True  # Or resting jobs that fill the memory could never end.
        return more + max(HEADROOM * job.memory, 0 if job.prompt else PAGES_SHARE * self.memory) <= free


def with_awaited(job: Job | None) -> set[Job]:
    chain = set()
    while job is not None and job not in chain:
        chain.add(job)
        job = job.awaited
    return chain


def _by_place(job: Job) -> tuple[bool, tuple[int, int]]:
    """A first turn that is under way is not cut short."""
    return not (job.started and job.position is None), job.place


def _by_time_used(job: Job) -> tuple[int, tuple[int, int]]:
    """In powers of two, so that two equal jobs seldom change places."""
    return math.frexp(job.seconds)[1], job.place
