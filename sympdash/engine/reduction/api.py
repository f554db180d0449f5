"""From snapshots, or from the description of a run, to a reduced model."""

from __future__ import annotations

import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from copy import copy
from dataclasses import replace
from functools import lru_cache
from typing import Any

from sympdash.engine.cores import one_blas_thread
from sympdash.engine.data.sampling import Sampling
from sympdash.engine.data.snapshots import Snapshots, sample
from sympdash.engine.dynamics.system import System
from sympdash.engine.errors import InputError, TrainingDiverged
from sympdash.engine.help import option_help, taking
from sympdash.engine.options import Option, check_options
from sympdash.engine.reduction.methods import METHODS
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.reduction.run import RECIPE, Run, SystemRef

SMALL_NUMBERS = 2**23


def _methods_options() -> tuple[list[Option], dict[str, str]]:
    """Every method's options, and for each name its meaning and its default in the methods that take it."""
    takers = defaultdict[Option, dict[Any, list[str]]](lambda: defaultdict(list))
    for method in METHODS.values():
        for option, default in zip(method.options, method.resolve({}, True).values(), strict=True):
            takers[option][default].append(method.name)
    texts = defaultdict[str, str](str)
    for option, by_default in takers.items():
        defaults = "; ".join(f"{value!r} in {', '.join(names)}" for value, names in by_default.items())
        texts[option.name] += f"{option_help(option)} By default {defaults}. "
    return list(takers), texts


@taking(*_methods_options())
def training(
    data: Snapshots | System, method: str | None = None, dim: int | None = None, seed: int = 0, **options: Any
) -> Iterator[Progress]:
    """`reduce` step by step, to watch it or to stop it early. Bad input is refused at once.

    Args:
        data: snapshots, or a system, whose default snapshots are then taken.
        method: a name in `sd.METHODS`. The default, "sae", is the symplectic autoencoder, "psd" is the usual linear
            rival, and "auto" finds the most accurate. With a `tolerance` the default is any.
        dim: the latent dimension. It counts q and p, so it is even. The default is 4, or with a `tolerance` any.
        seed: the same seed gives the same model.

    Returns:
        An iterator of `Progress` records, a few each second. The last one's `best` is what `reduce` returns.

    Example:
        >>> for progress in sd.training(sd.LinearWave(nodes=32), "sae", dim=4):
        ...     if progress.validation is not None and progress.validation < 0.2:
        ...         break
        >>> progress.best
        ReducedModel('sae', dim=4, from 68)
    """
    return _records(Run.describe(data, method, dim, seed, **options), data)


@taking(*_methods_options())
def reduce(
    data: Snapshots | System,
    method: str | None = None,
    dim: int | None = None,
    seed: int = 0,
    on_progress: Callable[[Progress], Any] | None = None,
    **options: Any,
) -> ReducedModel:
    """Build a reduced model from snapshots.

    Args:
        data: snapshots, or a system, whose default snapshots are then taken.
        method: a name in `sd.METHODS`. The default, "sae", is the symplectic autoencoder, "psd" is the usual linear
            rival, and "auto" finds the most accurate. With a `tolerance` the default is any.
        dim: the latent dimension. It counts q and p, so it is even. The default is 4, or with a `tolerance` any.
        seed: the same seed gives the same model.
        on_progress: called with each `Progress` record.

    Returns:
        A `ReducedModel`. Of a training, it is the checkpoint that did best on held-out trajectories.
        After "auto" or a `tolerance`, its `accuracy` says what was reached.

    Raises:
        TrainingDiverged: the loss stopped being finite, or no checkpoint could be solved.

    Example:
        >>> data = sd.snapshots(sd.LinearWave())
        >>> rom = sd.reduce(data, "psd", dim=30)
        >>> round(rom.errors(mu=0.51).reduction, 2)
        0.02
    """
    for progress in training(data, method, dim, seed, **options):
        if on_progress is not None:
            on_progress(progress)
    return progress.best


def run_training(run: Run, source: System | Snapshots | None = None) -> Iterator[Progress]:
    """Carry out a described run. `source` is needed only for a user's system or snapshots."""
    if run.recipe != RECIPE:
        raise InputError(
            f"This run is of recipe {run.recipe}, and this version has {RECIPE}. Describe it again."
        )
    yield from _records(run, run_snapshots(run, source))


def run_snapshots(run: Run, source: System | Snapshots | None = None) -> Snapshots:
    """The snapshots that a run names. Small ones are remembered for the next run."""
    if run.data is not None:
        if not isinstance(source, Snapshots) or source.digest != run.data:
            raise InputError("This run was described on other snapshots. Pass those.")
        return source
    system = source.system if isinstance(source, Snapshots) else source
    if system is None and run.system is not None:
        system = run.system.build()
    if system is None or run.sampling is None or SystemRef.of(system) != run.system:
        raise InputError("This run was described on another system. Pass that system.")
    if isinstance(source, Snapshots) and source.sampling == run.sampling:
        return source
    numbers = len(run.sampling.thetas(system)) * len(system.times_until(run.sampling.t_end)) * 2 * system.size
    if numbers > SMALL_NUMBERS:
        return sample(system, run.sampling)
    data = copy(_remembered(weakref.ref(system), run.system, run.sampling))
    data.system = system
    return data


@lru_cache(maxsize=6)
def _remembered(system: Callable[[], System], _: SystemRef, sampling: Sampling) -> Snapshots:
    """Neither the key nor the result keeps the system alive. The reference follows edits of its initial state."""
    data = sample(system(), sampling)
    data.system = None
    return data


def _records(run: Run, source: System | Snapshots) -> Iterator[Progress]:
    data = source if isinstance(source, Snapshots) else run_snapshots(run, source)
    method = METHODS[run.method]
    records = method.fit(data, run, check_options(method.options, dict(run.resolved), run.method))
    while True:
        with one_blas_thread() if data.states.size <= SMALL_NUMBERS else nullcontext():
            progress = next(records, None)
        if progress is None:
            return
        if progress.diverged or (progress.done and progress.unsolvable):
            yield replace(progress, done=False)
            raise TrainingDiverged(progress.step, progress.best, not progress.diverged)
        yield progress
