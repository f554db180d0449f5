"""Each repair in compat/internals.py: the fault is there in the versions that it names, and the repair cures it."""

import asyncio
import inspect
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import panel as pn
import panel_material_ui as pmui
import pytest
from bokeh.document import Document
from bokeh.server.server import BaseServer
from panel.io import document as writer
from panel.io import location
from panel.io.state import set_curdoc
from panel.util import edit_readonly

from sympdash.app.compat import internals
from sympdash.app.compat.internals import send_stranded_updates
from tests.support.versions import PANEL_1_9


def test_panel_1_9_is_still_allowed():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text(encoding="utf-8"))
    (panel,) = (entry for entry in project["project"]["dependencies"] if entry.startswith("panel>"))
    assert panel.startswith("panel>=1.9."), "Delete the patches that only Panel 1.9 needs."


def test_a_second_question_mark_breaks_only_panel_1_9(monkeypatch):
    def parse(*_):
        return location._get_location_params("http", "localhost", "/torus?mu=0.5?dim=4")

    if not PANEL_1_9:
        assert parse()["search"] == "?mu=0.5?dim=4"
        return
    with pytest.raises(ValueError, match="unpack"):
        parse()
    monkeypatch.setattr(type(pn.state), "location", property(parse))
    with set_curdoc(document := Document()):
        internals.survive_second_question_mark()
    assert isinstance(pn.state._locations.pop(document), location.Location)


def test_a_page_stops_following_the_work_of_others():
    plain, patched = pmui.Page(), pmui.Page()
    internals.ignore_others_work(patched)
    for page in (plain, patched):
        page.get_root(Document())
    with edit_readonly(pn.state), pn.state.param.update(busy=True):
        assert (plain.busy, patched.busy) == (True, False)


def test_a_widget_reports_at_once():
    assert "self._debounce" in inspect.getsource(pn.reactive.Syncable._server_change)
    assert pmui.FloatSlider()._debounce >= 20 > internals.report_at_once(pmui.FloatSlider())._debounce


def test_a_server_still_hides_its_application():
    """tests/cli/test_serve.py tries the handlers."""
    assert "self._tornado = " in inspect.getsource(BaseServer.__init__)
    assert not hasattr(BaseServer, "add_handlers")


def test_only_panel_1_9_has_the_queue_that_strands_updates():
    assert hasattr(writer, "_WRITE_MSGS") == PANEL_1_9


class Connection:
    _socket = object()


@pytest.mark.skipif(not PANEL_1_9, reason="Later versions of Panel drain their queue.")
def test_a_stranded_update_is_sent_once(monkeypatch):
    document, sent = Document(), []
    monkeypatch.setitem(writer.extra_socket_handlers, object, lambda _, msg: sent.append(msg) or [])
    writer._WRITE_MSGS[document] = {Connection(): ["update"]}

    async def tick_twice():
        for _ in range(2):
            with set_curdoc(document):
                send_stranded_updates()
            await asyncio.sleep(0.01)

    # Playwright may hold this thread's event loop for the rest of the session.
    with ThreadPoolExecutor() as thread:
        thread.submit(asyncio.run, tick_twice()).result()
    assert sent == ["update"]
