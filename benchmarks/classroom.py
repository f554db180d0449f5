"""A class on one server, on loopback: errors, swapped results, memory, and how fast μ answers.

python -m benchmarks.classroom [--visitors 100] [--minutes 10] [--shapes 160] [--pause 30]
"""

from __future__ import annotations

import argparse
import asyncio
import itertools
import tempfile
import time
from collections.abc import Coroutine
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import sympdash as sd
from benchmarks.common import duration
from benchmarks.students import STEPS, Answer, Lecture, heaviest_links
from sympdash.app.jobs.cache import RunCache
from sympdash.app.pages.registry import PAGES
from sympdash.files.shipped import shipped_model
from sympdash.notation import number
from tests.support.markdown import print_table
from tests.support.servers import Served, sympdash_server
from tests.support.wire import TIMEOUT_SECONDS

IDLE_CHANGES = 40
OVERTIME = 1.5
"""Trainings that are late may stretch the lecture this far, and are then given up."""
HEAVY_MOMENTS = (0.25, 0.65)
HEAVY_SECONDS = 30
PERIODS = 10
Rows = list[tuple[Any, ...]]


class Gauge:
    """The server's peak memory in each period, and its mappings and threads at the end of it."""

    def __init__(self, served: Served) -> None:
        self._process, self._peak = psutil.Process(served.process.pid), 0
        self.rows: Rows = []

    async def follow(self) -> None:
        while True:
            self._peak = max(self._peak, self._process.memory_info().rss)
            await asyncio.sleep(0.2)

    def note(self, moment: str, *more: object) -> None:
        now, maps = self._process.memory_info().rss, Path(f"/proc/{self._process.pid}/maps")
        mappings = f"{maps.read_bytes().count(10):,}" if maps.exists() else "–"
        sizes = (f"{size / 1e6:,.0f}" for size in (now, max(now, self._peak)))
        self.rows.append((moment, *sizes, mappings, self._process.num_threads(), *more))
        self._peak = 0

    async def until_quiet(self) -> None:
        """Wait for the warm-up to end."""
        async with asyncio.timeout(TIMEOUT_SECONDS):
            while await asyncio.to_thread(self._process.cpu_percent, 2.0) > 5:
                pass


def percentile(answers: list[Answer], share: float) -> float:
    return float(np.percentile([answer.seconds for answer in answers] or np.nan, share))


async def parts(lecture: Lecture, asked: argparse.Namespace) -> list[Coroutine[Any, Any, None]]:
    """Everyone but the heavy five arrives at once. Of those, half train, a third explore, and the rest watch."""
    others, shipped = asked.visitors - 5, shipped_model().run
    links = heaviest_links(others + 16)  # The server counts a closed page for half a minute.
    trainers, pages = others // 2, itertools.cycle([*PAGES, "workbench", "workbench"])
    explored = [next(pages) for _ in range(others // 3)]
    paths = [f"workbench?option.steps={STEPS}"] * trainers + explored
    visits = await asyncio.gather(*map(lecture.open, paths + ["workbench"] * (others - len(paths))))
    began, seconds = time.monotonic(), 60 * asked.minutes
    turns = [(began + 0.85 * seconds * shape / asked.shapes, shape) for shape in range(asked.shapes)]
    untrained = sd.Run.describe(sd.LinearWave(), "sae", 4, steps=STEPS)

    async def overload(path: str, trains: bool) -> None:
        for moment in HEAVY_MOMENTS:
            await asyncio.sleep(began + moment * seconds - time.monotonic())
            await lecture.overload(path, trains, min(HEAVY_SECONDS, seconds / 4))

    end = began + seconds
    return [
        *(
            lecture.train(visit, untrained, turns[n::trainers], end)
            for n, visit in enumerate(visits[:trainers])
        ),
        *(
            lecture.explore(visit, page, end)
            for visit, page in zip(visits[trainers:], explored, strict=False)
        ),
        *(lecture.watch(visit, shipped, end) for visit in visits[len(paths) :]),
        *(overload(*link) for link in links),
    ]


async def hold(served: Served, lecture: Lecture, asked: argparse.Namespace) -> tuple[Rows, Rows]:
    gauge, idle = Gauge(served), []
    await gauge.until_quiet()
    alone = await lecture.open("workbench")
    await alone.shows("times below PSD")
    for _ in range(IDLE_CHANGES):
        idle.append(await lecture.move_mu(alone, shipped_model().run))
        await asyncio.sleep(0.25)
    await alone.close()
    gauge.note("idle", 0, duration(percentile(idle, 95)))
    following, began = asyncio.create_task(gauge.follow()), time.monotonic()
    tasks = list(map(asyncio.create_task, await parts(lecture, asked)))
    arrival, began = time.monotonic() - began, time.monotonic()
    gauge.note("all have arrived", 0, "–")
    for _ in range(int(OVERTIME * PERIODS)):
        earlier = len(lecture.answers)
        _, late = await asyncio.wait(tasks, timeout=60 * asked.minutes / PERIODS)
        slow = duration(percentile(lecture.answers[earlier:], 95))
        gauge.note(f"{time.monotonic() - began:.0f} s", len(lecture.trained), slow)
        if not late:
            break
    for task in (*late, following):
        task.cancel()
    failures = [repr(task.exception()) for task in tasks if task not in late and task.exception()]
    for visit in lecture.visits:
        failures += visit.errors
        await visit.close()
    print(*(failure[:1000] for failure in failures), sep="\n")
    usual, slow = percentile(idle, 50), percentile(lecture.answers, 95)
    return gauge.rows, [
        (f"{asked.visitors - 5} visitors arrive at once", duration(arrival)),
        ("distinct shapes trained", f"{len(lecture.trained)} of {asked.shapes}"),
        ("controls changed, of those seen", f"{len(+lecture.changes)} of {len(lecture.changes)}"),
        ("μ alone: median, 95th percentile", f"{duration(usual)}, {duration(percentile(idle, 95))}"),
        (
            f"μ in class, {len(lecture.answers):,} changes: the same",
            f"{duration(percentile(lecture.answers, 50))}, {duration(slow)}",
        ),
        ("95th percentile in class over the median alone", f"{slow / usual:.2f}"),
        ("visitors still waiting at the end", len(late)),
        ("errors", len(failures) + served.output.count("Traceback")),
    ]


def swapped(lecture: Lecture, runs: RunCache) -> int:
    """How many answers differ from what this process computes for that visitor's own settings and model."""
    wave, wrong = sd.LinearWave(), 0
    linear = cache(lambda method, dim: sd.reduce(wave, method, dim))
    for run, answers in itertools.groupby(sorted(lecture.answers, key=lambda a: a.run.key), lambda a: a.run):
        models = {method: linear(method, run.dim) for method in ("pod", "psd")}
        if run in lecture.trained:
            models["sae"] = runs.load_run(run.key).record.best
        elif run == shipped_model().run:
            models["sae"] = shipped_model()
        for answer in answers:
            right = {method: number(model.errors(mu=answer.mu).reduction) for method, model in models.items()}
            wrong += answer.figures != right
    return wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--visitors", type=int, default=100, help="five of them open the heaviest views")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument(
        "--shapes", type=int, default=160, help=f"of networks, each trained for {STEPS} steps"
    )
    parser.add_argument("--pause", type=float, default=30, help="mean seconds between a visitor's actions")
    asked = parser.parse_args()
    if not (8 <= asked.visitors <= 100 and 0 < asked.minutes <= 10 and 0 < asked.shapes <= 300):
        parser.error("the bounds are 8 to 100 visitors, ten minutes and 300 shapes")
    if asked.pause < 1:
        parser.error("the pause must be at least a second")
    with tempfile.TemporaryDirectory() as folder:
        with sympdash_server(cache=Path(folder)) as served:
            lecture = Lecture(served.url, asked.pause)
            over_time, totals = asyncio.run(hold(served, lecture, asked))
            if "Traceback" in served.output:
                print(served.output[-6000:])
        print_table(["at", "MB", "peak MB", "mappings", "threads", "shapes", "μ, 95th percentile"], over_time)
        wrong = f"{swapped(lecture, RunCache(Path(folder) / 'runs'))} of {len(lecture.answers):,}"
        print_table(["a class", "measured"], [*totals, ("swapped or wrong results", wrong)])


if __name__ == "__main__":
    main()
