"""One server and one Chromium for the whole run, and pages that must stay quiet and local."""

import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.chromium import TIMEOUT_MS, Visit, launch_chromium
from tests.support.servers import panel_server

expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="session")
def browser():
    if not shutil.which("chromium") and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture(scope="session")
def server(browser):
    """The address of `panel serve apps/*.py`, with an empty cache of its own."""
    with panel_server() as url:
        yield url


@pytest.fixture
def new_page(browser):
    """Open a page as a new visitor. The test fails if it logs an error or asks for anything outside."""
    visits = []
    with ExitStack() as stack:

        def open_page(**options):
            visits.append(stack.enter_context(Visit(browser, **options)))
            return visits[-1].page

        yield open_page
    assert [problem for visit in visits for problem in visit.problems] == []


@pytest.fixture
def page(new_page):
    return new_page()
