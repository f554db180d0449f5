"""An update that Panel 1.9 leaves in its write queue is sent at the next tick."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from bokeh.document import Document
from panel.io import document as writer
from panel.io.state import set_curdoc

from sympdash.app.compat.internals import send_stranded_updates


class Connection:
    _socket = object()


@pytest.mark.skipif(not hasattr(writer, "_WRITE_MSGS"), reason="Later versions of Panel drain their queue.")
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
