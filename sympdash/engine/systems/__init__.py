"""The built-in systems. A new one is a file here and an entry in `SYSTEMS`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from sympdash.engine.errors import InputError
from sympdash.engine.options import check_options
from sympdash.engine.systems.builtin import BuiltinSystem
from sympdash.engine.systems.membrane import Membrane
from sympdash.engine.systems.oscillators import TwoOscillators
from sympdash.engine.systems.schroedinger import Schroedinger
from sympdash.engine.systems.shallow_water import ShallowWater
from sympdash.engine.systems.sharp_wave import SharpWave
from sympdash.engine.systems.sine_gordon import KinkCollision, SineGordon
from sympdash.engine.systems.toda import TodaLattice
from sympdash.engine.systems.wave import LinearWave

SYSTEMS: dict[str, type[BuiltinSystem]] = {
    system.name: system
    for system in (
        LinearWave,
        TwoOscillators,
        TodaLattice,
        SineGordon,
        Schroedinger,
        Membrane,
        SharpWave,
        KinkCollision,
        ShallowWater,
    )
}


def build_system(name: str, settings: Mapping[str, Any] | None = None) -> BuiltinSystem:
    """A built-in system by name. Recent ones are reused."""
    if name not in SYSTEMS:
        raise InputError(f"Unknown system {name!r}. Choose from {', '.join(SYSTEMS)}.")
    return _build(name, tuple(check_options(SYSTEMS[name].options, dict(settings or {}), name).items()))


@lru_cache(maxsize=16)
def _build(name: str, settings: tuple[tuple[str, Any], ...]) -> BuiltinSystem:
    return SYSTEMS[name](**dict(settings))
