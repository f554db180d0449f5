"""Closed visits leave nothing behind."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from sympdash.app.pages.registry import PAGES
from tests.support.servers import panel_server
from tests.support.wire import TIMEOUT_SECONDS, WireVisit

APP = """
import gc, threading
import panel as pn
import sympdash as sd
from sympdash.app.pages.page import PageView

if "page" in pn.state.session_args:
    sd.dashboard().servable()
else:
    gc.collect()
    pages = sum(issubclass(type(thing), PageView) for thing in gc.get_objects())
    workers = sum(thread.name == "sympdash-worker" for thread in threading.enumerate())
    pn.pane.HTML(f"{pages} pages, {workers} workers").servable()
"""


async def census(url):
    visit = await WireVisit.open(url)
    await visit.close()
    return visit.text


async def visit_and_leave(url):
    visits = [await WireVisit.open(f"{url}?page={slug}") for slug in PAGES]
    workbench = visits[list(PAGES).index("workbench")]
    workbench.set("μ", 0.6)
    await workbench.shows("μ = 0.6.")
    assert (await census(url)).startswith(f"{len(PAGES)} pages")
    for visit in visits:
        await visit.close()
    async with asyncio.timeout(TIMEOUT_SECONDS / 2):
        while (left := await census(url)) != "0 pages, 0 workers":
            print(left)
            await asyncio.sleep(1)


def test_every_page_and_worker_is_gone_once_its_visitor_has_left(tmp_path):
    (tmp_path / "app.py").write_text(APP)
    options = "--unused-session-lifetime 2000 --check-unused-sessions 1000"
    with panel_server(tmp_path / "app.py", options=options) as server:
        # Playwright may hold this thread's event loop for the rest of the session.
        ThreadPoolExecutor().submit(asyncio.run, visit_and_leave(f"{server}/app")).result()
