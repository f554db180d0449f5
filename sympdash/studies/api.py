"""`sd.sweep`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from sympdash.engine.dynamics.system import System
from sympdash.studies.cluster import Cluster
from sympdash.studies.execute import Executor, execute, locally
from sympdash.studies.result import Result
from sympdash.studies.results import Results
from sympdash.studies.store import Store
from sympdash.studies.sweep import Methods, Sweep


def sweep(
    system: System,
    methods: Methods,
    dims: int | Iterable[int],
    seeds: int | Iterable[int] = 0,
    *,
    at: Mapping[str, Any] | None = None,
    margin: float | None = None,
    store: str | os.PathLike[str] | None = None,
    scheduler: str | None = None,
    on_result: Callable[[Result], Any] | None = None,
) -> Results:
    """Build every method at every dimension and seed, and measure each model's errors.

    Args:
        system: the full model.
        methods: names with any options, such as ["psd", "sae:depth=8"], or a dict of them by label.
        dims: latent dimensions.
        seeds: those for the trained methods.
        at: the test parameters, such as {"mu": [0.47, 0.51]}. By default, four points inside the ranges.
        margin: how far beyond the parameter ranges the snapshots reach, as in `snapshots`.
        store: a folder that keeps each run and its model as it ends. Runs found there are not repeated.
        scheduler: the address of a Dask scheduler that you trust. By default the runs are done here.
        on_result: called with each run's `Result`.

    Returns:
        `Results`, with a row for each run and test point. A run that raises is recorded in its `failed`, and the
        rest go on.

    Example:
        >>> results = sd.sweep(sd.LinearWave(), ["pod", "psd"], dims=[10, 30], at={"mu": [0.51]})
        >>> [round(row["reduction"], 1) for row in results.rows if row["method"] == "psd"]
        [0.5, 0.0]
    """
    planned, found = Sweep.grid(system, methods, dims, seeds, at, margin), {}
    for event in execute(planned, None if store is None else Store(store), executor_at(scheduler)):
        if isinstance(event, Result):
            found[event.run] = event
            if on_result is not None:
                on_result(event)
    return Results(planned, found)


def executor_at(scheduler: str | None) -> Executor:
    return locally if scheduler is None else Cluster(scheduler)
