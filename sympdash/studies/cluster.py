"""The executor that hands tasks to a Dask cluster."""

from __future__ import annotations

import logging
import pickle
import uuid
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from sympdash.engine.dynamics.system import System
from sympdash.engine.errors import InputError
from sympdash.engine.reduction.run import SystemRef
from sympdash.studies.task import Finished, Task, Worker, Working

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cluster:
    """Dask runs a lost worker's tasks again elsewhere. Results are stored by the caller, not by workers."""

    address: str
    timeout: float = 15.0
    """Seconds to wait for the scheduler to answer."""

    def __call__(self, system: System, tasks: Iterable[Task]) -> Iterator[Working | Finished]:
        distributed, portable = _import_distributed(), _portable(system)
        try:
            client = distributed.Client(self.address, timeout=self.timeout, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"No Dask scheduler answers at {self.address}. Give the address that `dask scheduler` prints."
            ) from error
        with client:
            if not client.nthreads():
                log.warning("The scheduler has no workers yet. The sweep starts when one joins.")
            # As a task of its own, the system travels once, and is made again if its worker is lost.
            shared = client.submit(tuple, [portable], pure=False)
            waiting = {
                client.submit(_perform, shared, task, key=_key(task), priority=-place): task.known
                for place, task in enumerate(tasks)
            }
            for future in distributed.as_completed(list(waiting), loop=client.loop, raise_errors=False):
                known = waiting.pop(future)
                try:
                    finished = future.result()
                except (CancelledError, OSError, distributed.client.ClosedClientError) as error:
                    raise InputError(
                        f"The scheduler at {self.address} is gone. Start the sweep again to resume it."
                    ) from error
                except Exception as error:  # Such as a run that ended every worker that tried it.
                    finished = Finished(replace(known, failure=f"{type(error).__name__}: {error}"))
                future.release()
                yield finished


def _key(task: Task) -> str:
    """Dask learns how long tasks take, and draws them on its dashboard, by the words that begin their keys."""
    return f"{task.known.run.method}-{uuid.uuid4().hex}"


def _import_distributed() -> Any:
    try:
        import distributed
    except ImportError as error:
        raise InputError('A cluster needs Dask. Install it with: pip install ".[cluster]"') from error
    return distributed


def _portable(system: System) -> SystemRef | bytes:
    """A built-in system travels by name, and a user's with its code."""
    import cloudpickle

    if (reference := SystemRef.of(system)).fingerprint is None:
        return reference
    try:
        return cloudpickle.dumps(system)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"This system cannot be sent to a cluster ({error}). Let its functions use only plain values."
        ) from error


@lru_cache(maxsize=1)
def _worker(portable: SystemRef | bytes) -> Worker:
    """One for all tasks of a sweep, which so share their snapshots and their compiled code."""
    system = pickle.loads(portable) if isinstance(portable, bytes) else portable.build()
    assert isinstance(system, System)
    return Worker(system)


def _perform(shared: tuple[SystemRef | bytes], task: Task) -> Finished:
    return next(event for event in _worker(*shared).perform(task) if isinstance(event, Finished))
