"""A run is a value: one frozen description of how a model is made."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sympdash.engine.data.sampling import COUNT, Sampling
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.fingerprint import fingerprint
from sympdash.engine.dynamics.system import MARGIN, System
from sympdash.engine.errors import InputError
from sympdash.engine.options import SEED, Option, check_options, is_whole
from sympdash.engine.reduction.methods import AUTO, find_method
from sympdash.engine.reduction.search.goal import ANY_DIM
from sympdash.engine.systems import SYSTEMS, BuiltinSystem, build_system

RECIPE = 3
"""Raise this whenever the same description would give another model. It retires cached results."""
MAX_DIM = 1024
USUAL_METHOD, USUAL_DIM = "sae", 4

Settings = tuple[tuple[str, Any], ...]


def _record(values: Mapping[str, Any]) -> Settings:
    """Plain values in a fixed order, whether or not they are options today."""

    def plain(value: Any) -> Any:
        if isinstance(value, list | tuple) and all(map(is_whole, value)):
            return tuple(value)
        if not isinstance(value, bool | int | float | str | None):
            raise TypeError(f"{value!r} is not the value of an option")
        return value

    return tuple((name, plain(values[name])) for name in sorted(values))


def _still_declared(options: tuple[Option, ...], record: Settings) -> dict[str, Any]:
    """The part of a record that today's options take, in their order."""
    values, taken = dict(record), {}
    for option in options:
        with suppress(KeyError, InputError):
            taken[option.name] = option.check(values[option.name])
    return taken


def check_dim(dim: Any, size: int | None = None) -> int:
    if not is_whole(dim) or dim < 2 or dim % 2:
        raise InputError(
            f"dim must be an even whole number of at least 2, as it counts q and p, not {dim!r}."
        )
    if size is not None and dim > 2 * size:
        raise InputError(
            f"dim={dim} is larger than the state, which has {2 * size} entries. Choose a smaller one."
        )
    if dim > MAX_DIM:
        raise InputError(f"dim={dim} is too large: the limit is {MAX_DIM}.")
    return int(dim)


@dataclass(frozen=True)
class SystemRef:
    """A built-in system by its name and all its settings, or a user's by its label and a hash of its code."""

    name: str
    resolved: Settings = ()
    fingerprint: str | None = None

    @classmethod
    def of(cls, system: System) -> SystemRef:
        if isinstance(system, BuiltinSystem) and SYSTEMS.get(system.name) is type(system):
            return cls(system.name, _record(system.settings))
        return cls(system.label, (), fingerprint(system))

    @property
    def settings(self) -> Settings:
        """Those that differ from today's defaults."""
        options = () if self.fingerprint else SYSTEMS[self.name].options
        values = _still_declared(options, self.resolved)
        return tuple((o.name, values[o.name]) for o in options if values.get(o.name, o.default) != o.default)

    def build(self) -> System | None:
        """The system, if it is built in."""
        if self.fingerprint:
            return None
        declared = {option.name for option in SYSTEMS[self.name].options}
        return build_system(self.name, {name: value for name, value in self.resolved if name in declared})


@dataclass(frozen=True)
class Run:
    """How a model is made, as `rom.run` holds it: a cache key, a file's metadata and a sweep's unit of work.

    Attributes:
        system: a built-in system's name and settings, or the label and hash of a user's.
        sampling: the parameter values at which that system is solved.
        data: the hash of the snapshots, where a user brought them.
        method: the method's name.
        dim: the latent dimension. It is 0 for a method that has none, and where a search chooses it.
        seed: decides the first weights and the batches.
        resolved: every option's value, so that no later change of a default changes what the run means.
        recipe: the version of the methods.
    """

    system: SystemRef | None
    sampling: Sampling | None
    data: str | None
    method: str
    dim: int
    seed: int = 0
    resolved: Settings = ()
    recipe: int = RECIPE

    @classmethod
    def describe(
        cls,
        source: System | Snapshots,
        method: str | None,
        dim: int | None,
        seed: int = 0,
        sampling: Sampling | None = None,
        **options: Any,
    ) -> Run:
        """Check a request and describe it, without solving or training anything. None is as in `reduce`."""
        if isinstance(source, System):
            sampling, data = (sampling or Sampling()).resolved(source), None
        elif isinstance(source, Snapshots):
            sampling, data = source.sampling, None if source.sampling else source.digest
        else:
            raise InputError(
                f"Give snapshots, from sd.snapshots or sd.Snapshots, not {type(source).__name__}."
            )
        if (tolerance := options.pop("tolerance", None)) is not None:
            options["tolerance"] = tolerance
            options = options if method in (None, AUTO.name) else AUTO.within(method, options)
            method = AUTO.name
        method = USUAL_METHOD if method is None else method
        chosen, system = find_method(method), source.system
        checked = check_options(chosen.options, options, method)
        if dim is None and tolerance is not None:
            dim = ANY_DIM
        else:
            dim = check_dim(USUAL_DIM if dim is None else dim, source.size) if chosen.has_dynamics else 0
        chosen.check(checked, dim, source.size, system is not None)
        reference = None if system is None else SystemRef.of(system)
        return cls(reference, sampling, data, method, dim, SEED.check(seed)).with_method(method, **checked)

    def with_method(self, method: str, /, **options: Any) -> Run:
        """The run of another method, or of other options, on the same snapshots."""
        resolved = find_method(method).resolve(options, self.system is not None)
        return replace(self, method=method, resolved=_record(resolved))

    @cached_property
    def options(self) -> Settings:
        """The fewest options that give this run under today's defaults."""
        method, has_system = find_method(self.method), self.system is not None
        given = _still_declared(method.options, self.resolved)
        recorded = dict(self.resolved).keys()

        def meaning(options: Mapping[str, Any]) -> dict[str, Any]:
            """An option that is newer than the record tells nothing of what was asked for."""
            return {
                name: value for name, value in method.resolve(options, has_system).items() if name in recorded
            }

        wanted = meaning(given)
        for name in list(given)[::-1]:
            fewer = {other: value for other, value in given.items() if other != name}
            if meaning(fewer) == wanted:
                given = fewer
        return tuple(given.items())

    @property
    def private(self) -> bool:
        """Runs on a user's snapshots are never shared, linked or put in a common cache."""
        return self.data is not None

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(json.dumps(self.to_dict(), sort_keys=True).encode()).hexdigest()

    def to_dict(self) -> dict[str, Any]:
        """Plain values, for JSON."""
        system, sampling = self.system, self.sampling
        return {
            "system": system
            and {"name": system.name, "settings": dict(system.resolved), "fingerprint": system.fingerprint},
            "sampling": sampling and vars(sampling) | {"values": [[n, list(v)] for n, v in sampling.values]},
            **{name: getattr(self, name) for name in ("data", "method", "dim", "seed")},
            "options": dict(self.resolved),
            "recipe": self.recipe,
        }

    @classmethod
    def from_dict(cls, values: Any) -> Run:
        """The inverse of `to_dict`, for values that need not be trusted. Options are taken as a record."""
        try:
            method = find_method(values["method"])
            left_open = method.searches and values["dim"] == ANY_DIM
            return cls(
                _system_from(values["system"]),
                _sampling_from(values["sampling"]),
                Option("data", None, "", str).check(values["data"]),
                method.name,
                check_dim(values["dim"]) if method.has_dynamics and not left_open else 0,
                SEED.check(values["seed"]),
                _record(values["options"]),
                Option("recipe", 1, "", int).check(values["recipe"]),
            )
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"This is not a description of a run ({type(error).__name__}: {error})."
            ) from error


def _system_from(values: Any) -> SystemRef | None:
    if values is None:
        return None
    if values["fingerprint"]:
        return SystemRef(str(values["name"]), (), str(values["fingerprint"]))
    name = Option("system", "", "", str, tuple(SYSTEMS)).check(values["name"])
    return SystemRef(name, _record(values["settings"]))


def _sampling_from(values: Any) -> Sampling | None:
    if values is None:
        return None
    return Sampling(
        None if values["margin"] is None else MARGIN.check(values["margin"]),
        COUNT.check(values["count"]),
        tuple((str(name), tuple(map(float, column))) for name, column in values["values"]),
        Option("t_end", None, "", float).check(values["t_end"]),
    )
