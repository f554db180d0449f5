"""A visitor that speaks Bokeh's websocket protocol as a browser does, but draws nothing.

To the server it is a whole session. Thirty real browsers would measure this machine's graphics instead.
"""

from __future__ import annotations

import asyncio
import hashlib
import html
import itertools
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import WebSocketClientConnection, websocket_connect

from sympdash.app.session import COOKIE

TIMEOUT_SECONDS = 300
_CONTAINERS = ("children", "data", "objects", "main", "sidebar", "header")


@dataclass
class Model:
    id: str
    kind: str
    values: dict[str, Any]
    owner: str = ""
    component: str = ""
    """The id and the class of the component whose state this is."""

    def children(self) -> list[str]:
        held = (self.values.get(name) for name in _CONTAINERS)
        items = (item for value in held for item in (value if isinstance(value, list) else [value]))
        return [item["id"] for item in items if isinstance(item, dict) and "id" in item]


class WireVisit:
    def __init__(self, socket: WebSocketClientConnection) -> None:
        self._socket, self._ids = socket, itertools.count()
        self._models: dict[str, Model] = {}
        self._roots: list[Any] = []
        self._changed = asyncio.Condition()
        self.errors: list[str] = []

    @classmethod
    async def open(cls, url: str, visitor: str | None = None) -> WireVisit:
        """Load the page, connect, and pull the document. Visits with one `visitor` are tabs of one browser."""
        headers = {"Cookie": f"{COOKIE}={hashlib.md5(visitor.encode()).hexdigest()}"} if visitor else {}
        client = AsyncHTTPClient(max_clients=100)
        page = await client.fetch(url, headers=headers, request_timeout=TIMEOUT_SECONDS)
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
        """The markup of every text pane on the page."""
        panes = (model for model in self._shown() if model.kind.endswith(".HTML"))
        return html.unescape("\n".join(str(pane.values.get("text", "")) for pane in panes))

    @property
    def controls(self) -> list[Model]:
        """The state of each component on the page, such as a widget."""
        data = (model.values.get("data") for model in self._shown() if "class_name" in model.values)
        return [self._models[reference["id"]] for reference in data if reference]

    async def until(self, condition: Callable[[], Any], seconds: float = TIMEOUT_SECONDS) -> None:
        async with asyncio.timeout(seconds), self._changed:
            await self._changed.wait_for(condition)

    async def shows(self, text: str, seconds: float = TIMEOUT_SECONDS) -> None:
        try:
            await self.until(lambda: text in self.text, seconds)
        except TimeoutError:
            shown = re.sub("<[^>]*>", " ", self.text)
            raise TimeoutError(f"After {seconds} s there is no {text!r} in: {shown}") from None

    def control(self, label: str) -> Model:
        """By its label, or else by its class."""
        return next(model for model in self.controls if label in (model.values.get("label"), model.component))

    def set(self, control: str | Model, value: Any, attribute: str = "value") -> None:
        model = self.control(control) if isinstance(control, str) else control
        model.values[attribute] = value
        self._patch({"kind": "ModelChanged", "model": {"id": model.id}, "attr": attribute, "new": value})

    def click(self, label: str) -> None:
        click = {"type": "map", "entries": [["type", "click"]]}
        self._event("dom_event", model={"id": self.control(label).owner}, node="click", data=click)

    async def close(self) -> None:
        self._socket.close()
        await asyncio.shield(self._listener)

    def _shown(self) -> Iterator[Model]:
        """The models that the roots lead to. Plots are left out."""
        pending, seen = list(self._roots), set()
        while pending:
            if (identity := pending.pop()) not in seen and (model := self._models.get(identity)):
                seen.add(identity)
                yield model
                pending += reversed(model.children())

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
        for found in _objects(content):
            model = self._models[found["id"]] = Model(found["id"], found["name"], found.get("attributes", {}))
            if "class_name" in model.values and "data" in model.values:
                data = self._models[model.values["data"]["id"]]
                data.owner, data.component = model.id, model.values["class_name"]
        if kind == "PULL-DOC-REPLY":
            self._roots = [root["id"] for root in content["doc"]["roots"]]
        for event in content.get("events", []):
            if event["kind"] == "ModelChanged" and (model := self._models.get(event["model"]["id"])):
                model.values[event["attr"]] = event["new"]
        return True


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    """Every model that a message defines, inner ones first."""
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _objects(child)
    if isinstance(value, dict) and value.get("type") == "object" and "id" in value:
        yield value
