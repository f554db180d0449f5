"""Sharing a view with a class and joining it, in Chromium and on loopback."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
import segno
from bokeh.util.token import generate_jwt_token, generate_session_id
from playwright.sync_api import expect
from tornado.httpclient import HTTPClientError
from tornado.websocket import websocket_connect

from sympdash.app.pages.registry import PAGES
from tests.support.chromium import wait_until_drawn
from tests.support.servers import sympdash_server

PATH = "/apps/rom"


@pytest.fixture(scope="module")
def classroom(browser):
    """It takes itself to be behind a proxy, so that its class's address is the same on every machine."""
    with sympdash_server("--classroom", "--no-warm-up", "--proxy", f"https://lab.example{PATH}") as served:
        yield SimpleNamespace(
            home=served.url + PATH, link=served.link, code=served.link.partition("#")[2], port=served.port
        )


def type_code(page, code):
    page.get_by_label("join code").fill(code)
    page.get_by_role("button", name="Join").click()


def test_without_the_code_there_is_no_page_and_no_websocket(classroom, page):
    paths = ["", *PAGES, "workbench/autoload.js?bokeh-autoload-element=1", "workbench/metadata"]
    for path in paths:
        reply = page.request.get(f"{classroom.home}/{path}", max_redirects=0)
        assert (path, reply.status, reply.body()) == (path, 302, b"")
        assert "login" in reply.headers["location"]

    async def connect():
        token = generate_jwt_token(generate_session_id())
        await websocket_connect(
            f"ws://localhost:{classroom.port}{PATH}/workbench/ws", subprotocols=["bokeh", token]
        )

    # Downloads travel over the websocket too. Playwright occupies this thread's event loop.
    with ThreadPoolExecutor() as thread, pytest.raises(HTTPClientError, match="403"):
        thread.submit(asyncio.run, connect()).result()


def test_a_shared_link_joins_and_opens_the_lecturers_view(classroom, new_page):
    lecturer = new_page(permissions=["clipboard-read", "clipboard-write"])
    lecturer.goto(classroom.link)
    wait_until_drawn(lecturer)
    assert classroom.code not in lecturer.url
    lecturer.keyboard.press("Space")
    lecturer.get_by_role("button", name="Projector").click()
    lecturer.get_by_role("button", name="Ask for a prediction first").click()
    lecturer.wait_for_url("**revealed=false*")
    lecturer.get_by_role("button", name="Share").click()
    dialog = lecturer.get_by_role("dialog")
    expect(dialog).to_contain_text(f"{classroom.code[:4]}-{classroom.code[4:]}")
    dialog.get_by_role("button", name="Copy link").click()
    expect(dialog.get_by_role("button", name="Copied")).to_be_visible()
    link = lecturer.evaluate("navigator.clipboard.readText()")
    assert link.startswith(f"https://lab.example{PATH}/?")
    assert set(parse_qs(urlsplit(link).query)) == {"playing", "position", "revealed"}
    picture = dialog.get_by_alt_text("QR code")
    assert picture.get_attribute("src") == segno.make_qr(link).svg_data_uri(light="white", omitsize=True)
    expect(picture).to_be_in_viewport(ratio=1)
    assert picture.bounding_box()["height"] > 600
    lecturer.close()

    student = new_page(width=390, height=800)
    for _ in ("joining", "already joined"):
        student.goto("about:blank")
        student.goto(link.replace(f"https://lab.example{PATH}", classroom.home))
        expect(student.get_by_role("button", name="C PSD")).to_be_visible()
        wait_until_drawn(student)
        assert classroom.code not in student.url


def test_two_tabs_that_join_at_once_keep_their_views_and_back_skips_the_form(classroom, page):
    other = page.context.new_page()
    page.goto("data:text/html,<h1>Before</h1>")
    page.goto(f"{classroom.home}/torus?p2=0.5&playing=false")
    other.goto(f"{classroom.home}/torus?p1=0&playing=false")
    type_code(page, "AAAA-0000")
    expect(page.get_by_role("alert")).to_contain_text("not this class's join code")
    for tab in (page, other):
        type_code(tab, f"{classroom.code[:4]}-{classroom.code[4:]}".lower())
    expect(page.get_by_text("POD misses 12.5%")).to_be_visible()
    expect(other.get_by_text("One oscillator is at rest")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", name="Before")).to_be_visible()

    other.goto(f"{classroom.home}/login?next=//other.example/")
    other.wait_for_url(f"{classroom.home}/")
