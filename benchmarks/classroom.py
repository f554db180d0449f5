"""A class on one server: how fast μ answers while others train, and what closed visits leave behind.

python -m benchmarks.classroom [--visitors 30] [--training 10] [--visits 200] [--steps N]
"""

from __future__ import annotations

import argparse
import asyncio
import itertools
import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil

import sympdash as sd
from benchmarks.common import duration, print_table
from benchmarks.serving import Served, sympdash_server
from benchmarks.wire import TIMEOUT_SECONDS, WireVisit
from sympdash.files.shipped import shipped_model
from sympdash.models.cache import RunCache
from sympdash.views.registry import PAGES
from sympdash.views.theme import number

IDLE_CHANGES = 40
MOST_CHANGES = 2000
PAUSE_SECONDS = 0.25
BATCHES = 4
# Bokeh looks every 17 s for sessions that have been closed for 15 s.
SESSION_SECONDS = 35
Rows = list[tuple[str, object]]


def fresh_values() -> Iterator[float]:
    """Values of μ that no cache has seen."""
    return iter(np.round(np.random.default_rng(0).permutation(np.arange(4200, 6600)) / 1e4, 4).tolist())


async def move(visit: WireVisit, mu: float) -> float:
    """Seconds from sending μ until the figures for it have arrived."""
    began = time.perf_counter()
    visit.set("μ", mu)
    await visit.shows(f"μ = {mu:g}.", seconds=60)
    seconds = time.perf_counter() - began
    await asyncio.sleep(PAUSE_SECONDS)
    return seconds


async def until_quiet(served: Served) -> None:
    """Wait for the warm-up, or any other work, to end."""
    process = psutil.Process(served.process.pid)
    async with asyncio.timeout(TIMEOUT_SECONDS):
        while await asyncio.to_thread(process.cpu_percent, 2.0) > 5:
            pass


async def lecture(served: Served, cache: Path, visitors: int, training: int, steps: int | None) -> Rows:
    """One visitor alone, then all of them: some train their own seeds while everyone in turn moves μ."""
    url, values = f"{served.url}/workbench", fresh_values()
    await until_quiet(served)
    alone = await WireVisit.open(url)
    await alone.shows("times below PSD")
    idle = [await move(alone, next(values)) for _ in range(IDLE_CHANGES)]

    options, seeds = {} if steps is None else {"steps": steps}, range(1, training + 1)
    query = "".join(f"&option.{name}={value}" for name, value in options.items())
    links = [f"{url}?seed={seed}{query}" for seed in seeds] + [url] * (visitors - training - 1)
    began = time.perf_counter()
    crowd = [*await asyncio.gather(*map(WireVisit.open, links)), alone]
    arrival, began = time.perf_counter() - began, time.perf_counter()
    for visit in crowd[:training]:
        visit.click("Train")
    finished = asyncio.gather(*(visit.shows("Finished in") for visit in crowd[:training]))
    loaded = []
    for visit in itertools.islice(itertools.cycle(reversed(crowd)), MOST_CHANGES):
        if finished.done():
            break
        loaded.append(await move(visit, next(values)))
    await finished
    trained = time.perf_counter() - began

    runs = [sd.Run.describe(sd.LinearWave(), "sae", 4, seed, **options) for seed in seeds]
    models = [RunCache(cache / "runs").load(run.key) for run in runs]
    own = 0
    for visit, model in itertools.zip_longest(crowd, models, fillvalue=shipped_model()):
        await move(visit, mu := next(values))
        shown = re.findall(r'card sae".*?class="figure">([^<]+)', visit.text)
        own += model is not None and shown == [number(model.errors(mu=mu).reduction)]
        await visit.close()
    usual, slow = np.median(idle), np.percentile(loaded, 95)
    return [
        (f"{visitors - 1} visitors arrive at once", duration(arrival)),
        (f"{training} trainings, first click to last result", duration(trained)),
        (
            "μ change alone: median, 95th percentile",
            f"{duration(usual)}, {duration(np.percentile(idle, 95))}",
        ),
        (f"μ change in class ({len(loaded)}): the same", f"{duration(np.median(loaded))}, {duration(slow)}"),
        ("95th percentile in class over the median alone", f"{slow / usual:.2f}"),
        ("visitors shown their own model's error", f"{own} of {visitors}"),
        ("errors", sum(len(visit.errors) for visit in crowd) + served.output.count("Traceback")),
    ]


async def comings_and_goings(served: Served, visits: int) -> Rows:
    """Threads and memory after each batch of visits, which go round the pages, has been closed."""
    process, pages, values = psutil.Process(served.process.pid), itertools.cycle(PAGES), fresh_values()
    rows: Rows = []
    for batch, count in enumerate([len(PAGES)] + [visits // BATCHES] * BATCHES):
        for slug in itertools.islice(pages, count):
            visit = await WireVisit.open(f"{served.url}/{slug}")
            if slug == "workbench":
                await move(visit, next(values))
            await visit.close()
        await asyncio.sleep(SESSION_SECONDS)
        await until_quiet(served)
        name = f"after {batch * count} more visits" if batch else "after one visit to each page"
        rows.append((name, f"{process.num_threads()} threads, {process.memory_info().rss / 1e6:.0f} MB"))
    return [*rows, ("errors", served.output.count("Traceback"))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--visitors", type=int, default=30, help="0 skips the class")
    parser.add_argument("--training", type=int, default=10, help="how many of them train")
    parser.add_argument("--visits", type=int, default=200, help="0 skips the search for leaks")
    parser.add_argument("--steps", type=int, help="of each training, if not the default")
    asked = parser.parse_args()
    if asked.visitors and not 0 < asked.training < asked.visitors <= 100:
        parser.error("there must be at most 100 visitors, of whom some but not all train")
    with tempfile.TemporaryDirectory() as cache:
        if asked.visitors:
            with sympdash_server(cache=Path(cache)) as served:
                work = lecture(served, Path(cache), asked.visitors, asked.training, asked.steps)
                print_table(["a class", "measured"], asyncio.run(work))
        if asked.visits:
            with sympdash_server(cache=Path(cache)) as served:
                print_table(["the server", "holds"], asyncio.run(comings_and_goings(served, asked.visits)))


if __name__ == "__main__":
    main()
