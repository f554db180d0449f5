"""The field's problems: each one's data, and the truths that its models are judged on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax.numpy as jnp
import numpy as np
from scipy import sparse

import sympdash as sd
from sympdash.engine.systems import parts

TEST_VALUES = 25
RING = np.arange(256) / 256


def nonlinear_wave() -> sd.System:
    """After Côte, Franck, Navoret, Steimer and Vigon. Every trajectory starts from the same state."""

    def hamiltonian(q, p, a, b, c):
        slope = len(RING) * (jnp.roll(q, -1) - q)
        return (p @ p + a * slope @ slope) / 2 + jnp.sum(a * jnp.sin(b * slope) + 10 * c * q**3)

    return sd.System(
        hamiltonian,
        (parts.spline(10 * RING - 5)[0], 0 * RING),
        {"a": (0.2, 0.6), "b": (0.025, 0.5), "c": (0.4, 2.4)},
        t_end=0.3,
        steps=150,
        substeps=2,
        separable=True,
        label="nonlinear wave",
    )


def pulse() -> sd.System:
    """A Gaussian of any place, width, height and speed on a ring."""
    size = len(RING)
    slopes = size * (sparse.eye_array(size, format="csr")[np.roll(range(size), -1)] - sparse.eye_array(size))
    kinetic, (_, potential) = parts.mechanical_form(slopes.T @ slopes)

    def hamiltonian(q, p, speed, **shape):
        return (p @ p + (speed * size) ** 2 * jnp.sum((jnp.roll(q, -1) - q) ** 2)) / 2

    def initial_state(place, width, height, speed):
        distance = ((RING - place + 0.5) % 1 - 0.5) / width
        q = height * np.exp(-(distance**2) / 2)
        return q, speed * distance / width * q

    return sd.System(
        hamiltonian,
        initial_state,
        {"place": (0.2, 0.4), "width": (0.03, 0.07), "height": (0.5, 1.5), "speed": (0.7, 1.0)},
        t_end=0.4,
        steps=160,
        separable=True,
        quadratic=[kinetic, (lambda speed, **shape: speed**2, potential)],
        label="pulse",
    )


def velocity_error(rom: sd.ReducedModel, truths: sd.Snapshots) -> float:
    """Of shallow water, whose velocity is the slope of p."""

    def error(index: int) -> float:
        run = rom.solve(**{name: values[index] for name, values in truths.parameters.items()})
        found, true = (
            np.roll(p, -1, 1) - np.roll(p, 1, 1) for p in (run.p, truths.states[index, :, rom.size :])
        )
        return float(np.linalg.norm(found - true) / np.linalg.norm(true))

    try:
        return max(map(error, range(len(truths))))
    except sd.Diverged:
        return np.inf


def reduction_error(rom: sd.ReducedModel, truths: sd.Snapshots) -> Any:
    return rom.errors(against=truths).reduction


@dataclass(frozen=True)
class Problem:
    build: Callable[[], sd.System]
    dim: int = 4
    count: int | None = None
    """Of the trajectories, where the field's data are not the default ones."""
    error: Callable[[sd.ReducedModel, sd.Snapshots], float] = reduction_error

    @cached_property
    def system(self) -> sd.System:
        return self.build()

    def data(self) -> sd.Snapshots:
        return sd.snapshots(self.system, count=self.count)

    def truths(self) -> sd.Snapshots:
        """Evenly spaced with the range's ends for one parameter, and at random for several."""
        ranges, random = self.system.parameters, np.random.default_rng(0)
        if len(ranges) < 2:
            return sd.snapshots(self.system, margin=0, count=TEST_VALUES)
        return sd.snapshots(
            self.system, **{n: random.uniform(*ends, TEST_VALUES) for n, ends in ranges.items()}
        )


PROBLEMS = {
    "wave": Problem(sd.LinearWave),
    "sine-gordon": Problem(sd.SineGordon),
    "schroedinger": Problem(sd.Schroedinger),
    "sharp-wave": Problem(sd.SharpWave, count=8),
    "kink-collision": Problem(sd.KinkCollision),
    "nonlinear-wave": Problem(nonlinear_wave, dim=8),
    "pulse": Problem(pulse, dim=10),
    "shallow-water": Problem(sd.ShallowWater, error=velocity_error),
}
