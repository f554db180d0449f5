"""What the visitors of the load benchmark do."""

from __future__ import annotations

import asyncio
import random
import re
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import sympdash as sd
from sympdash.app.jobs.limits import Limits
from sympdash.app.jobs.memory import Demand
from sympdash.app.jobs.queue import JOBS_BYTES, JobQueue
from sympdash.app.jobs.visitor import Visitor
from sympdash.app.jobs.visitors import PAGE_BYTES
from sympdash.app.pages.registry import PAGES
from tests.support.wire import Model, WireVisit

STEPS = 50
ANSWER_SECONDS = 60
TABS = 6
_TYPED = {"Stages": "16", "Add a method with options": "sae:steps=50", "Latent dimensions": "4, 6"}
_TYPED |= {"Test parameters": "mu=0.5", "Actuators": "2", "Margin": "0.2", "Sampling margin": "0.1"}


@dataclass
class Answer:
    """The errors on the cards after a change of μ, by method, and the run that the visitor had chosen."""

    run: sd.Run
    mu: float
    seconds: float
    figures: dict[str, str]


@dataclass
class Lecture:
    url: str
    pause: float
    """The mean time between two actions of one visitor."""
    random: random.Random = field(default_factory=lambda: random.Random(0))
    answers: list[Answer] = field(default_factory=list)
    trained: set[sd.Run] = field(default_factory=set)
    changes: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By page and control, with a zero for each that was seen and never changed."""
    visits: list[WireVisit] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._fresh_values = iter(self.random.sample(range(42_000, 66_000), 24_000))

    async def open(self, path: str, visitor: str | None = None) -> WireVisit:
        self.visits.append(visit := await WireVisit.open(f"{self.url}/{path}", visitor))
        return visit

    async def think(self) -> None:
        await asyncio.sleep(self.pause * self.random.uniform(0, 2))

    async def move_mu(self, visit: WireVisit, run: sd.Run) -> Answer:
        """To a value that no cache has seen. The time is until the figures for it have arrived."""
        mu, began = next(self._fresh_values) / 1e5, time.perf_counter()
        visit.set("μ", mu)
        await visit.shows(f"μ = {mu:g}.", ANSWER_SECONDS)
        seconds = time.perf_counter() - began
        figures = re.findall(r'class="card (pod|psd|sae)"(?:(?!class="card).)*?"figure">([^<]+)', visit.text)
        return Answer(run, mu, seconds, dict(figures))

    async def watch(self, visit: WireVisit, run: sd.Run, until: float) -> None:
        while await self.think() or time.monotonic() < until:
            self.answers.append(await self.move_mu(visit, run))

    async def train(
        self, visit: WireVisit, run: sd.Run, turns: list[tuple[float, int]], until: float
    ) -> None:
        """Train each numbered shape at its time, and move μ in between."""
        visit.set("Accordion", [0], "active")
        await visit.until(lambda: any(c.values.get("label") == "Width" for c in visit.controls))
        for moment, number in turns:
            await self.watch(visit, run, moment - self.pause)
            dim, depth, width = 2 + run.dim % 6, 1 + number % 3, 8 + number
            for label, value in (("Depth", str(depth)), ("Width", str(width)), ("Latent dimension", dim)):
                visit.set(label, value)
                await asyncio.sleep(0.5)
            await visit.shows(f"reduced to {dim}", ANSWER_SECONDS)
            visit.click("Train")
            await visit.shows("Finished in", 600)
            run = sd.Run.describe(sd.LinearWave(), "sae", dim, depth=depth, width=width, steps=STEPS)
            self.trained.add(run)
            self.answers.append(await self.move_mu(visit, run))
        await self.watch(visit, run, until)

    async def explore(self, visit: WireVisit, page: str, until: float) -> None:
        """Change whichever control on the page has been changed least by anyone."""
        if page == "workbench":
            visit.set("Accordion", [self.random.randrange(2)], "active")
        while await self.think() or time.monotonic() < until:
            actions = dict(self._actions(visit, page))
            self.changes.update(dict.fromkeys(actions, 0))
            name = min(actions, key=lambda name: (self.changes[name], self.random.random()))
            self.changes[name] += 1
            actions[name]()
            if name[1] == "page":
                page = visit.control("Toolbar").values["page"]

    async def overload(self, path: str, trains: bool, seconds: float) -> None:
        """Open a link, reload it twice, and leave."""
        for load in range(3):
            visit = await self.open(path, visitor=path)
            if trains and not load:
                visit.click("Train")
            await asyncio.sleep(seconds / 3)
            await visit.close()

    def _actions(self, visit: WireVisit, page: str) -> Iterator[tuple[tuple[str, str], Callable[[], None]]]:
        for control in visit.controls:
            values = control.values
            if values.get("disabled") or not values.get("visible", True):
                continue
            label = values.get("label") or control.component
            if control.component == "Button":
                yield (page, label), lambda label=label: visit.click(label)
            elif changes := self._change(control):
                name = ("header", "page") if control.component == "Toolbar" else (page, label)
                yield (
                    name,
                    lambda c=control, changes=changes: [visit.set(c, v, a) for a, v in changes.items()],
                )

    def _change(self, control: Model) -> dict[str, Any]:
        """Attributes with new values. A message leaves out those that have their defaults."""
        values, kind, choice = control.values, control.component, self.random.choice
        if kind.endswith("Slider"):
            step = values.get("step", 1 if kind == "IntSlider" else 0.1)
            start, end = values.get("start", 0), values.get("end", 1)
            value = round(start + step * self.random.randint(0, int((end - start) / step)), 9)
            return {"value": value, "value_throttled": value}
        if kind == "TextInput":
            shown = values.get("value", "")
            halved = str(max(1, int(shown) // 2)) if shown.isdigit() else shown + "1" * ("." in shown)
            return {"value": _TYPED.get(values["label"], halved or "2")}
        if kind == "MultiChoice":
            return {"value": self.random.sample(values["options"], 2)}
        if "options" in values:
            return {"value": choice(values["options"])}
        return {
            "IntInput": {"value": choice([2, 4, 6, 8, 12])},
            "Switch": {"value": not values.get("value")},
            "TabMenu": {"active": self.random.randrange(TABS)},
            "Accordion": {"active": [choice([0, 1])]},
            "Quiz": {"revealed": not values.get("revealed")},
            "Toolbar": {"page": choice(list(PAGES))},
        }.get(kind, {})


def heaviest_links(pages: int) -> list[tuple[str, bool]]:
    """Five views at the edge of what a server with so many pages admits, each with whether to press Train."""
    queue = JobQueue(memory=JOBS_BYTES)
    queue.set_aside(pages * PAGE_BYTES)
    admit = Visitor(Limits(), queue).admit

    def largest(name: str, horizon: int = 1, nodes: int | None = None, **options: Any) -> int:
        def refused(value: int) -> bool:
            system = sd.SYSTEMS[name](nodes=nodes or value)
            run = sd.Run.describe(system, "sae", 4, **options, **({"batch_size": value} if nodes else {}))
            try:
                Limits().check_run(run, system)
                admit(Demand.of(run, system), Demand.run_bytes if nodes else Demand.preparation_bytes)
                admit(Demand.of_solving(system, [], horizon), Demand.solve_bytes)
            except sd.InputError:
                return True
            return False

        values = range(10, 8192 if nodes else 200 if name == "membrane" else 20_001, 10)
        return values[bisect_left(values, True, key=refused) - 1]

    systems = {"wave": 1, "schroedinger": 1, "toda": 3, "membrane": 1}
    batch = largest("wave", nodes=128, width=2048)
    return [
        *(
            (f"workbench?system={s}&system.nodes={largest(s, h)}&horizon={h}", False)
            for s, h in systems.items()
        ),
        (f"workbench?option.width=2048&option.batch_size={batch}", True),
    ]
