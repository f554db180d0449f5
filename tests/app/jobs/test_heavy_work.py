"""Heavy work on a real server: it is shared, it holds nobody up, and it ends with the pages that want it."""

import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.servers import panel_server
from tests.support.wire import TIMEOUT_SECONDS, WireVisit

APP = """
import json
import panel as pn
import sympdash as sd
from sympdash.app.jobs.queue import QUEUE

if "page" in pn.state.session_args:
    sd.dashboard().servable()
else:
    jobs = [{"held": job.held, "prompt": job.prompt, "tickets": len(job.tickets)} for job in QUEUE._jobs]
    pn.pane.HTML(json.dumps(jobs)).servable()
"""
# Its snapshots take many minutes.
HEAVY = "?page=workbench&system=schroedinger&system.nodes=8000"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    """Its sessions are never destroyed, so nothing here can be owed to that."""
    (app := tmp_path_factory.mktemp("app") / "app.py").write_text(APP)
    with panel_server(app, options="--unused-session-lifetime 3600000") as server:
        yield f"{server}/app"


def run(steps):
    # Playwright may hold this thread's event loop for the rest of the session.
    ThreadPoolExecutor().submit(asyncio.run, steps).result()


async def until_jobs(url, condition):
    async with asyncio.timeout(TIMEOUT_SECONDS / 2):
        while True:
            census = await WireVisit.open(url)
            await census.close()
            if condition(jobs := json.loads(census.text)):
                return
            print(jobs)
            await asyncio.sleep(0.3)


def tickets(jobs):
    return sum(job["tickets"] for job in jobs)


def test_heavy_views_share_their_work_hold_nobody_up_and_stop_when_left(url):
    async def steps():
        other = await WireVisit.open(f"{url}?page=workbench")
        await other.shows("times below PSD")
        first, second = [await WireVisit.open(url + HEAVY) for _ in range(2)]
        await until_jobs(url, lambda jobs: jobs and all(job["tickets"] == 2 for job in jobs))
        other.set("μ", 0.6)
        await other.shows("μ = 0.6.")
        other.set("Latent dimension", 6)
        await other.until(lambda: "reduced to 6" in other.text and other.text.count("reduction error") == 2)
        assert "Computing the basis" in first.text

        await first.close()
        await until_jobs(url, lambda jobs: jobs and all(job["tickets"] == 1 for job in jobs))
        second.set("Toolbar", "torus", "page")
        await until_jobs(url, lambda jobs: not jobs)
        second.set("Toolbar", "workbench", "page")
        await until_jobs(url, lambda jobs: jobs)
        second.set("System", "Two oscillators")
        await until_jobs(url, lambda jobs: not jobs)
        await second.close()
        await other.close()

    run(steps())


def test_a_training_stands_still_without_a_page_and_goes_on_after_a_reload(url):
    async def steps():
        link = f"{url}{HEAVY}&seed=1"
        visit = await WireVisit.open(link, visitor="student")
        visit.click("Train")
        await visit.shows("Preparing the snapshots")
        await visit.close()
        await until_jobs(url, lambda jobs: all(job["held"] for job in jobs) and tickets(jobs) == 1)
        visit = await WireVisit.open(link, visitor="student")
        await visit.shows("Preparing the snapshots")
        await until_jobs(url, lambda jobs: not all(job["held"] for job in jobs if not job["prompt"]))
        visit.click("Cancel")
        await visit.shows("Cancelled at")
        await visit.close()
        await until_jobs(url, lambda jobs: not jobs)

    run(steps())


CROWDED_XLA = """
import os, threading, time
import jax, numpy as np
from sympdash.engine.cores import compute_in_the_caller

compute_in_the_caller()
spin = jax.jit(lambda x, steps: jax.lax.fori_loop(0, steps, lambda _, x: jax.numpy.tanh(x @ x), x))
spin(np.eye(24), 1).block_until_ready()
for _ in range(os.cpu_count() + 2):
    threading.Thread(target=lambda: spin(np.eye(24), 10**12).block_until_ready()).start()
time.sleep(0.2)
spin(np.eye(24), 1).block_until_ready()
os._exit(0)
"""


def test_a_short_computation_in_xla_does_not_wait_for_endless_ones():
    subprocess.run([sys.executable, "-c", CROWDED_XLA], check=True, timeout=TIMEOUT_SECONDS)
