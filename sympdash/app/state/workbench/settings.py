"""What a visitor has chosen. The settings are always valid together: a change that is not is undone."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import param

from sympdash.app.jobs.visitor import Visitor
from sympdash.app.state.links import set_from_text, to_text
from sympdash.app.state.workbench.testbed import Case, ModelTestbed, Testbed, system_testbed
from sympdash.app.state.workbench.uploads import add_upload, uploads_of
from sympdash.engine.data.sampling import COUNT, Sampling
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.system import MARGIN, System
from sympdash.engine.errors import InputError
from sympdash.engine.options import SEED, Option, check_options
from sympdash.engine.reduction.methods import AUTO, METHODS
from sympdash.engine.reduction.methods.autoencoders import TrainedMethod
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.run import Run, SystemRef, check_dim
from sympdash.engine.reduction.search.goal import MAX_DIM, TOLERANCE
from sympdash.engine.systems import SYSTEMS
from sympdash.symbols import symbol

OWN, FILE = "own", "file"
SAMPLING = (replace(MARGIN, default=None), COUNT)
NO_DATA = "This model came without its data. Choose a system or upload snapshots first."
_LINK_PREFIXES = {"system_settings": "system.", "sampling": "data.", "parameters": "", "options": "option."}
_PAGE_KEYS = {"page", "theme", "projector", "tab", "playing", "position"}


@dataclass(frozen=True)
class Selection:
    testbed: Testbed
    run: Run
    case: Case
    dim: int
    """Of the baselines, and of the run if its method has one."""


class BenchSettings(param.Parameterized):
    """Setting a parameter updates `selection`, or raises `InputError` and changes nothing.

    They are declared in the order in which a link restores them: each may reset or restrict those after it.
    """

    system: param.Selector[str] = param.Selector(
        objects=list(SYSTEMS), doc="A built-in system, or a key of `brought`."
    )
    system_settings = param.Dict({}, doc="A built-in system's options.")
    sampling = param.Dict({}, doc="The margin and count of a system's snapshots.")
    parameters = param.Dict({}, doc="The values to solve at. They need no new training.")
    horizon = param.Number(1.0, bounds=(1, 3), doc="How long to solve, in lengths of the training data.")
    method: param.Selector[str] = param.Selector(
        default="sae", objects=list(METHODS), doc="The method to compare with POD and PSD."
    )
    dim = param.Integer(4, doc="The latent dimension, 2n. A search for a tolerance chooses its own.")
    seed = param.Integer(0, doc=SEED.doc)
    options = param.Dict({}, doc="The method's options.")
    selection = param.Parameter(doc="The testbed, run and case that these settings stand for.")

    def __init__(self, visitor: Visitor, system: System | None = None) -> None:
        super().__init__()
        self._visitor = visitor
        self._valid: dict[str, Any] = {}
        self.brought: dict[str, Testbed] = {}
        """The user's own system, the visitor's uploads, and a model that has neither."""
        self._uploads: dict[str, Testbed] = {}
        self._offer_uploads()
        self._change(self._system_values(system) if system else {})
        self.param.watch(self._on_set, _NAMES)

    @property
    def labels(self) -> dict[str, str]:
        """What to call each value of `system`."""
        offered: dict[str, Any] = SYSTEMS | self.brought
        return {key: source.label for key, source in offered.items()}

    @property
    def searches_dim(self) -> bool:
        """Whether a search for a tolerance chooses the dimension."""
        return _searches_dim(self.method, self.options)

    def declared(self, group: str) -> tuple[Option, ...]:
        """The options that a dictionary-valued parameter takes at present."""
        testbed = self.selection.testbed
        return {
            "system_settings": SYSTEMS[self.system].options if self.system in SYSTEMS else (),
            "sampling": SAMPLING if testbed.system and testbed.sliders else (),
            "parameters": testbed.sliders,
            "options": METHODS[self.method].options,
        }[group]

    def set_entry(self, group: str, option: Option, value: Any) -> None:
        """Change one entry of a dictionary-valued parameter. None restores its default."""
        entries = {**getattr(self, group), option.name: value}
        if value is None or value == self._automatic(group, option):
            del entries[option.name]
        setattr(self, group, entries)

    def effective(self, group: str, option: Option) -> Any:
        """The entry's value, or the one that a preset or the system would choose, if that is known."""
        entries = getattr(self, group)
        return entries[option.name] if option.name in entries else self._automatic(group, option)

    def set_entry_from_text(self, group: str, option: Option, text: str) -> None:
        self.set_entry(group, option, option.parse(text) if text.strip() else None)

    def use_snapshots(self, data: Snapshots, label: str) -> None:
        """Work on a visitor's data. Nobody else can reach them."""
        key = add_upload(self._visitor, data, label)
        self._offer_uploads(leaving=True)
        # The method may have settings that these data do not allow, and the upload must not be lost to that.
        self._change({"method": "sae", "options": {}} | self._fresh_start(key))

    def adopt(self, run: Run, model: ReducedModel | None) -> None:
        """Take the settings of an earlier run."""
        self._offer_uploads()  # Another tab may have made one.
        values = self._source_values(run, model)
        if run.sampling and not run.sampling.values and (source := self._testbed(values).system):
            usual = {"margin": Sampling(), "count": Sampling(run.sampling.margin)}
            taken = {name: getattr(run.sampling, name) for name in usual}
            values["sampling"] = {
                n: v for n, v in taken.items() if v != getattr(usual[n].resolved(source), n)
            }
        if self._testbed(values) is self.selection.testbed:
            del values["parameters"]
        self._change(values | _describing(run))

    def link_texts(self) -> dict[str, str]:
        """The settings that differ from their defaults."""
        texts: dict[str, str] = {}
        for name in _NAMES:
            value = getattr(self, name)
            if name in _LINK_PREFIXES:
                texts |= {_link_key(name, entry): to_text(given) for entry, given in value.items()}
            elif value != self.param[name].default:
                texts[name] = to_text(value)
        return texts

    def link_setters(self) -> Iterator[tuple[str, Callable[[str], None]]]:
        """Each key that a link may have, and what applies its text. Later keys depend on earlier values."""
        for name in _NAMES:
            if name in _LINK_PREFIXES:
                for option in self.declared(name):
                    for spelling in dict.fromkeys([symbol(option.name), option.name]):
                        yield _link_key(name, spelling), partial(self.set_entry_from_text, name, option)
            else:
                yield name, partial(set_from_text, self, name)

    @property
    def _max_dim(self) -> int:
        return min(MAX_DIM.default, self._visitor.limits.dim)

    def _automatic(self, group: str, option: Option) -> Any:
        method, source = METHODS[self.method], self.selection.testbed.system
        others = {name: value for name, value in getattr(self, group).items() if name != option.name}
        if option.default is None and group == "options" and isinstance(method, TrainedMethod):
            recipe = method.recipe(check_options(method.options, others, method.name))
            return getattr(recipe, option.name, None)
        if option is MAX_DIM:
            return self._max_dim
        if group == "sampling" and source:
            return getattr(Sampling(**others).resolved(source), option.name)
        return option.default

    def _on_set(self, *events: param.parameterized.Event) -> None:
        given = {event.name: event.new for event in events}
        implied = self._fresh_start(self.system) if "system" in given else {}
        if "method" in given:
            implied["options"] = {}
        self._change(implied | given)

    def _change(self, values: dict[str, Any]) -> None:
        wanted = {name: getattr(self, name) for name in _NAMES} | values
        try:
            selection = self._resolve(wanted)
            self._valid = wanted
        finally:
            with param.discard_events(self):
                self.param.update(**self._valid)
        self.selection = selection

    def _resolve(self, values: dict[str, Any]) -> Selection:
        testbed = self._testbed(values)
        parameters = check_options(testbed.sliders, values["parameters"], testbed.label)
        case = Case(tuple(parameters.items()), values["horizon"])
        changed = {name for name in _NAMES if values[name] != self._valid.get(name)}
        if changed <= {"parameters", "horizon"} and testbed is self.selection.testbed:
            return Selection(testbed, self.selection.run, case, values["dim"])
        if testbed.source is None:
            run = testbed.model.run
            if values != values | _describing(run):
                raise InputError(NO_DATA)
            return Selection(testbed, run, case, run.dim)
        sampling = Sampling(**check_options(SAMPLING, values["sampling"], "The sampling"))
        dim, options = check_dim(values["dim"], testbed.size), values["options"]
        if searching := _searches_dim(values["method"], options):
            options = {MAX_DIM.name: self._max_dim} | options
        asked = None if searching else dim
        run = Run.describe(testbed.source, values["method"], asked, values["seed"], sampling, **options)
        self._visitor.limits.check_run(run if searching else replace(run, dim=dim), testbed.source)
        return Selection(testbed, run, case, dim)

    def _testbed(self, values: dict[str, Any]) -> Testbed:
        if values["system"] in self.brought:
            return self.brought[values["system"]]
        return system_testbed(self._visitor.limits.build_system(values["system"], values["system_settings"]))

    def _fresh_start(self, system: str, settings: dict[str, Any] | None = None) -> dict[str, Any]:
        values = {"system": system, "system_settings": settings or {}, "sampling": {}, "parameters": {}}
        # The whole of a small state would be no reduction.
        size = self._testbed(values).size
        return values | {"dim": self.dim if self.dim < 2 * size else 2}

    def _system_values(self, system: System) -> dict[str, Any]:
        if type(system) in SYSTEMS.values():
            reference = SystemRef.of(system)
            return self._fresh_start(reference.name, dict(reference.settings))
        self._offer(OWN, system_testbed(system))
        return self._fresh_start(OWN)

    def _source_values(self, run: Run, model: ReducedModel | None) -> dict[str, Any]:
        system = model.system if model else run.system and run.system.build()
        if system:
            return self._system_values(system)
        for key, testbed in self.brought.items():
            # A model that came without its system is shown as it is.
            if testbed.is_source_of(run) and (testbed.upload or model is None):
                return self._fresh_start(key)
        if model is None:
            raise InputError("That run is on other data, and has no model to show yet.")
        self._offer(FILE, ModelTestbed(model))
        return self._fresh_start(FILE)

    def _offer_uploads(self, leaving: bool = False) -> None:
        """Those that the visitor has now, and the one on display until the page is `leaving` it."""
        shown = {key: testbed for key, testbed in self._uploads.items() if key == self.system and not leaving}
        others = {key: testbed for key, testbed in self.brought.items() if key not in self._uploads}
        self._uploads = {**shown, **uploads_of(self._visitor)}
        self.brought = others | self._uploads
        self.param.system.objects = [*SYSTEMS, *self.brought]

    def _offer(self, key: str, testbed: Testbed) -> None:
        self.brought[key] = testbed
        self.param.system.objects = [*SYSTEMS, *self.brought]


_NAMES = [name for name in BenchSettings.param if name not in ("name", "selection")]


def _searches_dim(method: str, options: dict[str, Any]) -> bool:
    return method == AUTO.name and options.get(TOLERANCE.name) is not None


def _describing(run: Run) -> dict[str, Any]:
    sized = {"dim": run.dim} if run.dim else {}
    return {"method": run.method, **sized, "seed": run.seed, "options": dict(run.options)}


def _link_key(group: str, name: str) -> str:
    key = _LINK_PREFIXES[group] + name
    return f"parameter.{name}" if key in {*_NAMES, *_PAGE_KEYS} else key
