"""Sweeps on a real `dask scheduler` with two `dask worker` processes, all on loopback."""

import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import pytest
from distributed import Client

import sympdash as sd
from sympdash.studies.cluster import Cluster
from sympdash.studies.execute import execute
from sympdash.studies.sweep import Sweep

PATIENCE = 300
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
WAVE = sd.LinearWave(nodes=14)


@dataclass
class Running:
    address: str
    client: Client
    scheduler: subprocess.Popen
    workers: dict[str, subprocess.Popen]

    def ask_workers(self, question):
        """The answers by worker name."""
        return dict(self.client.run(lambda dask_worker: (dask_worker.name, question(dask_worker))).values())

    def end_the_worker_that_trains(self, sweeping):
        while not sweeping.done():
            for name, keys in self.ask_workers(lambda worker: list(worker.active_keys)).items():
                if any(key.startswith("sae-") for key in keys):
                    self.workers[name].kill()
                    return True
        return False


@contextmanager
def dask(folder, *arguments):
    process = subprocess.Popen([sys.executable, "-m", "dask", *arguments, *LOOPBACK], cwd=folder)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    file = ["--scheduler-file", str(folder / "scheduler.json")]
    with ExitStack() as stack:
        scheduler = stack.enter_context(dask(folder, "scheduler", "--port", "0", *file))
        options = [*file, "--no-nanny", "--nthreads", "1", "--local-directory", str(folder)]
        workers = {
            name: stack.enter_context(dask(folder, "worker", "--name", name, *options)) for name in "ab"
        }
        client = stack.enter_context(Client(scheduler_file=file[1], timeout=PATIENCE, set_as_default=False))
        client.wait_for_workers(2, PATIENCE)
        yield Running(
            json.loads((folder / "scheduler.json").read_text())["address"], client, scheduler, workers
        )


def figures(results):
    return {run: (result.errors, result.weights, result.failure) for run, result in results.by_run.items()}


def test_an_address_where_nothing_listens_is_refused():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        executor = Cluster(f"tcp://127.0.0.1:{ours.getsockname()[1]}", timeout=0.2)
        with pytest.raises(sd.InputError, match="No Dask scheduler answers"):
            list(execute(Sweep.grid(WAVE, "psd", 2), executor=executor))


def test_results_equal_the_local_ones_while_workers_and_then_the_scheduler_are_ended(cluster, tmp_path):
    """One test, since each stage leaves less of the cluster."""
    stiffness = jnp.array([1.0, 2.0, 3.0])

    @jax.jit
    def hamiltonian(q, p, k):
        return (p @ p + k * stiffness @ q**2) / 2 + jnp.sum(jnp.diff(q) ** 4)

    mine = sd.System(hamiltonian, lambda k: ([k, 0, 0], [0.0, 1, 0]), {"k": (1, 2)}, t_end=1, steps=20)
    here = sd.sweep(mine, "psd", [2, 4])
    assert figures(sd.sweep(mine, "psd", [2, 4], scheduler=cluster.address)) == figures(here)
    assert not here.missing

    study = (WAVE, ["pod", "psd", "psd-complex"], range(2, 21, 2))
    here = sd.sweep(*study)
    assert figures(sd.sweep(*study, scheduler=cluster.address)) == figures(here)
    assert all(cluster.ask_workers(lambda worker: worker.state.executed_count).values())

    tiny = "sae:steps=50:depth=1:width=4:optimizer=adam"
    study = (WAVE, ["pod", tiny, "psd", "psd-complex"], 4)
    with ThreadPoolExecutor() as background:
        sweeping = background.submit(sd.sweep, *study, scheduler=cluster.address, store=tmp_path)
        assert cluster.end_the_worker_that_trains(sweeping)
        there = sweeping.result()
    assert figures(there) == figures(sd.sweep(*study))
    assert figures(there) == figures(sd.sweep(*study, store=tmp_path))
    assert not there.missing

    study, stored = (WAVE, "pod:balance=true", range(2, 31, 2)), []

    def end_the_scheduler(result):
        stored.append(result)
        cluster.scheduler.kill()

    cluster.client.close()
    with pytest.raises(sd.InputError, match="Start the sweep again"):
        sd.sweep(*study, scheduler=cluster.address, store=tmp_path, on_result=end_the_scheduler)
    resumed = sd.sweep(*study, store=tmp_path)
    assert not resumed.missing
    assert all(resumed.by_run[result.run] == result and not result.failure for result in stored)
