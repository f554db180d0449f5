"""A visitor that speaks Bokeh's websocket protocol as a browser does, but draws nothing.

To the server it is a whole session. Thirty real browsers would measure this machine's graphics instead.
"""

from __future__ import annotations

import asyncio
import html
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import WebSocketClientConnection, websocket_connect

TIMEOUT_SECONDS = 300


class WireVisit:
    def __init__(self, socket: WebSocketClientConnection) -> None:
        self._socket, self._ids = socket, itertools.count()
        self._models: list[dict[str, Any]] = []
        self._texts: dict[str, str] = {}
        self._changed = asyncio.Condition()
        self.errors: list[str] = []

    @classmethod
    async def open(cls, url: str) -> WireVisit:
        """Load the page, connect, and pull the document."""
        page = await AsyncHTTPClient(max_clients=100).fetch(url, request_timeout=TIMEOUT_SECONDS)
        token = re.findall(r'"token":\s*"([^"]+)"', page.body.decode())[0]
        address = url.partition("?")[0].replace("http", "ws", 1).rstrip("/") + "/ws"
        request = HTTPRequest(address, connect_timeout=TIMEOUT_SECONDS, request_timeout=TIMEOUT_SECONDS)
        visit = cls(await websocket_connect(request, subprotocols=["bokeh", token], max_message_size=2**28))
        await visit._receive()
        visit._send("PULL-DOC-REQ", {})
        while not visit._models:
            if not await visit._receive():
                raise ConnectionError(f"The server closed the connection to {url}.")
        visit._event("document_ready")
        visit._listener = asyncio.create_task(visit._listen())
        return visit

    @property
    def text(self) -> str:
        """The markup of every text pane."""
        return html.unescape("\n".join(self._texts.values()))

    async def shows(self, text: str, seconds: float = TIMEOUT_SECONDS) -> None:
        try:
            async with asyncio.timeout(seconds), self._changed:
                await self._changed.wait_for(lambda: text in self.text)
        except TimeoutError:
            shown = re.sub("<[^>]*>", " ", self.text)
            raise TimeoutError(f"After {seconds} s there is no {text!r} in: {shown}") from None

    def set(self, label: str, value: Any) -> None:
        data = self._widget(label)["attributes"]["data"]
        self._patch({"kind": "ModelChanged", "model": {"id": data["id"]}, "attr": "value", "new": value})

    def click(self, label: str) -> None:
        click = {"type": "map", "entries": [["type", "click"]]}
        self._event("dom_event", model={"id": self._widget(label)["id"]}, node="click", data=click)

    async def close(self) -> None:
        self._socket.close()
        await self._listener

    def _widget(self, label: str) -> dict[str, Any]:
        def label_of(model: dict[str, Any]) -> str | None:
            return model.get("attributes", {}).get("data", {}).get("attributes", {}).get("label")

        return next(model for model in self._models if label_of(model) == label)

    def _event(self, name: str, **values: Any) -> None:
        event = {"type": "event", "name": name, "values": {"type": "map", "entries": list(values.items())}}
        self._patch({"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": event})

    def _patch(self, event: dict[str, Any]) -> None:
        self._send("PATCH-DOC", {"events": [event]})

    def _send(self, kind: str, content: dict[str, Any]) -> None:
        for part in ({"msgid": str(next(self._ids)), "msgtype": kind}, {}, content):
            self._socket.write_message(json.dumps(part))

    async def _listen(self) -> None:
        while await self._receive():
            async with self._changed:
                self._changed.notify_all()

    async def _receive(self) -> bool:
        """A message is a header, metadata and content, and then a header and bytes for each buffer."""
        parts: list[Any] = []
        while len(parts) < 3 + 2 * (json.loads(parts[0]).get("num_buffers", 0) if parts else 0):
            if (part := await self._socket.read_message()) is None:
                return False
            parts.append(part)
        kind, content = json.loads(parts[0])["msgtype"], json.loads(parts[2])
        if kind == "ERROR":
            self.errors.append(content["text"])
        if kind == "PULL-DOC-REPLY":
            self._models = list(_objects(content))
        markup = (m for m in self._models if kind == "PULL-DOC-REPLY" and m["name"].endswith(".HTML"))
        self._texts |= {model["id"]: model["attributes"].get("text", "") for model in markup}
        changes = (event for event in content.get("events", []) if event.get("attr") == "text")
        self._texts |= {event["model"]["id"]: str(event["new"]) for event in changes}
        return True


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        if value.get("type") == "object" and "id" in value:
            yield value
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            yield from _objects(child)
