"""The state of the Study page: a sweep being described, and what is known of its results."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import param

from sympdash.app.jobs.memory import Demand
from sympdash.app.jobs.queue import Status, Ticket
from sympdash.app.jobs.visitor import Visitor
from sympdash.engine.dynamics.system import MARGIN, System
from sympdash.engine.errors import InputError
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.reduction.run import Run
from sympdash.engine.systems import SYSTEMS, build_system
from sympdash.studies.lists import parse_dims, parse_seeds, parse_tests, points_text
from sympdash.studies.presets import PRESETS
from sympdash.studies.result import Result
from sympdash.studies.results import Results
from sympdash.studies.shipped import shipped_results
from sympdash.studies.sweep import Point, Sweep, points_at
from sympdash.studies.task import Finished, Task, Worker
from sympdash.studies.variant import Variant

OWN_SYSTEM = "yours"
SETTINGS = ("preset", "system", "methods", "dims", "seeds", "tests", "margin", "use_shipped")
"""In the order in which a link restores them: the first two fill in the others."""
MOST = {"methods": 12, "dimensions": 64, "seeds": 20, "test points": 8, "runs": 300}
_KEPT_RESULTS = 1000
_SYSTEM_NAMES = {system.label: name for name, system in SYSTEMS.items()}  # type: ignore[misc]


@dataclass(frozen=True)
class StudyProgress:
    results: tuple[Result, ...]
    total: int
    run: Run
    share: float
    """Of the run in hand."""


class Study(param.Parameterized):
    """A setting that cannot be read raises InputError. Settings that do not go together set `problem`."""

    preset: param.Selector = param.Selector(
        objects={p.title: name for name, p in PRESETS.items()}, doc="Where to start from."
    )
    system: param.Selector = param.Selector(objects=_SYSTEM_NAMES, doc="The full model.")
    methods = param.List(item_type=str, doc='The preset\'s labels, or variants such as "sae:depth=8".')
    dims = param.String(label="Latent dimensions", doc="Such as 2, 4, 8 or 4..30")
    seeds = param.String(doc="Such as 0, 7 or 0..4")
    tests = param.String(label="Test parameters", doc="Such as mu=0.5, 0.6")
    margin = param.Number(
        None, bounds=MARGIN.bounds, label="Sampling margin", doc="Empty for the system's own"
    )
    use_shipped = param.Boolean(True, label="Use shipped results", doc="Off, every run is computed here.")

    results = param.ClassSelector(class_=Results, doc="What is known so far. None while there is a problem.")
    problem = param.String(doc="Why the settings describe no sweep, as plain text.")
    status = param.ClassSelector(class_=Status, doc="Of the latest job, whose records are StudyProgress.")

    def __init__(self, visitor: Visitor, own_system: System | None = None) -> None:
        super().__init__()
        self._visitor, self._own_system = visitor, own_system
        self._computed: dict[Run, Result] = visitor.kept.setdefault("study results", {})
        self._taken: tuple[Result, ...] = ()
        self._filling = False
        if own_system is not None:
            self.param.system.objects = {own_system.label + " (yours)": OWN_SYSTEM, **self.param.system.names}
        self.reset()
        self.param.watch(lambda _: self.reset(), "preset")
        self.param.watch(self._follow_system, "system")
        self.param.watch(self._plan, list(SETTINGS[2:]))
        self.refresh()

    @property
    def edited(self) -> bool:
        return any(getattr(self, name) != value for name, value in self._preset_values().items())

    @property
    def busy(self) -> bool:
        return self.status is not None and not self.status.finished

    @property
    def share(self) -> float:
        """How much of the latest job is done."""
        record = self.status.record if self.status else None
        return (len(record.results) + record.share) / record.total if record else 0.0

    def reset(self) -> None:
        """Go back to the preset."""
        with self._filling_in():
            self.param.update(self._preset_values())

    def add_method(self, text: str) -> None:
        name = str(Variant.parse(text))
        _refuse_above("methods", len({*self.methods, name}))
        self.methods = list(dict.fromkeys([*self.methods, name]))

    def start(self) -> bool:
        """Queue the runs that have no result yet, as one job, and say whether any is under way.

        Visitors who ask for the same share it.
        """
        self.refresh()
        if self.busy or self.results is None or not (runs := tuple(self.results.missing)):
            return self.busy
        system, tests = self.results.sweep.system, self.results.sweep.tests
        work, memory = partial(_records, self._visitor, system, runs, tests), 0
        for run in runs:
            self._visitor.limits.check_run(run, system)
            with suppress(InputError):  # It will fail in its turn, and say why.
                memory = max(memory, _admit(self._visitor, run, system))
        self._visitor.kept["study ticket"] = self._visitor.submit(work, ("study", runs, tests), memory=memory)
        self.refresh()
        return True

    def stop(self) -> None:
        """Finished runs are kept, and `start` goes on from them."""
        if (ticket := self._ticket) is not None:
            ticket.cancel()
        self.refresh()

    def refresh(self) -> None:
        """Take in what the job has published."""
        if (ticket := self._ticket) is None or (status := ticket.status) == self.status:
            return
        arrived = () if status.record is None else status.record.results
        changes: dict[str, Any] = {"status": status}
        if arrived is not self._taken:
            self._taken = arrived
            for result in arrived:
                self._remember(result)
            changes["results"] = self.results and self._known(self.results.sweep)
        self.param.update(changes)

    @property
    def _ticket(self) -> Ticket[StudyProgress] | None:
        return self._visitor.kept.get("study ticket")

    def _remember(self, result: Result) -> None:
        self._computed[result.run] = result.merged_with(self._computed.pop(result.run, None))
        if len(self._computed) > _KEPT_RESULTS:
            del self._computed[next(iter(self._computed))]

    def _built_system(self) -> System:
        return (
            self._own_system if self._own_system and self.system == OWN_SYSTEM else build_system(self.system)
        )

    def _preset_values(self) -> dict[str, Any]:
        preset = PRESETS[self.preset]
        tests = points_text(points_at(build_system(preset.system)))
        same = {name: getattr(preset, name) for name in ("system", "dims", "seeds", "margin")}
        return same | {"methods": list(preset.variants), "tests": tests}

    @contextmanager
    def _filling_in(self) -> Iterator[None]:
        self._filling = True
        try:
            yield
        finally:
            self._filling = False
        self._plan()

    def _follow_system(self, *_: Any) -> None:
        if self._filling:
            return
        system = self._built_system()
        with self._filling_in():
            self.param.update(tests=points_text(points_at(system)), margin=None)
            with suppress(InputError):
                if max(dims := parse_dims(self.dims)) > 2 * system.size:
                    self.dims = ", ".join(str(dim) for dim in dims if dim <= 2 * system.size) or "2"

    def _plan(self, *_: Any) -> None:
        if self._filling:
            return
        system = self._built_system()
        _refuse_above("methods", len(self.methods))
        variants = PRESETS[self.preset].choose(self.methods)
        dims, seeds, at = parse_dims(self.dims), parse_seeds(self.seeds), parse_tests(self.tests)
        _refuse_above("dimensions", len(dims))
        _refuse_above("seeds", len(seeds))
        _refuse_above("test points", len(points_at(system, at)))
        try:
            if not variants:
                raise InputError("Choose at least one method.")
            sweep = Sweep.grid(system, variants, dims, seeds, at, self.margin)
            _refuse_above("runs", len(sweep.runs))
        except InputError as error:
            self.param.update(results=None, problem=str(error))
        else:
            self.param.update(results=self._known(sweep), problem="")

    def _known(self, sweep: Sweep) -> Results:
        shipped = shipped_results() if self.use_shipped else {}
        found, cache, sources = {}, self._visitor.cache, (self._computed, shipped)
        for run in sweep.runs:
            covered = any(run in known and known[run].covers(sweep.tests) for known in sources)
            if cache and not covered and (stored := cache.load_result(run)):
                self._remember(self._computed.get(run, stored).merged_with(stored))
            # Prefer whichever has more of the tests, and then what was computed here.
            if choices := [known[run] for known in sources if run in known]:
                found[run] = max(choices, key=lambda result: len(result.errors.keys() & sweep.tests))
        return Results(sweep, found)


def _refuse_above(noun: str, count: int) -> None:
    if count > MOST[noun]:
        raise InputError(
            f"This page takes at most {MOST[noun]} {noun}, not {count:,}. Ask for fewer, or use `sympdash sweep`."
        )


def _admit(visitor: Visitor, run: Run, system: System) -> int:
    """This page sets neither the system's size nor the number of its trajectories."""
    demand = Demand.of(run, system)
    return visitor.admit(
        replace(demand, adjustable=demand.adjustable - {"nodes", "count"}), Demand.study_bytes
    )


def _records(
    visitor: Visitor, system: System, runs: tuple[Run, ...], tests: tuple[Point, ...]
) -> Iterator[StudyProgress]:
    def train(run: Run) -> Iterator[Progress]:
        _admit(visitor, run, system)
        return visitor.records(run, system)

    worker = Worker(system, train)
    results: tuple[Result, ...] = ()
    for run in runs:
        for event in worker.perform(Task(Result(run), tests)):
            if isinstance(event, Finished):
                results += (event.result,)
                if visitor.cache:
                    visitor.cache.store_result(event.result)
            yield StudyProgress(results, len(runs), run, 0.0 if isinstance(event, Finished) else event.share)
