"""A hash of everything that decides a system's results, so that no edit keeps its old ones."""

from __future__ import annotations

import hashlib

import jax
import numpy as np

from sympdash.engine.dynamics.system import System
from sympdash.engine.traces import Description, describe, digest

SAMPLES = 64
"""The points at which a function is known by its values, where JAX cannot see its code."""


def fingerprint(system: System) -> str:
    # Training and Newton's method differentiate the field, which is a gradient itself.
    energy = describe(system.total_energy, system.start(system.centre), system.centre, orders=2)
    start = _start(system)
    forcing = None if system.forcing is None else digest(system.forcing)
    settings = system.parameters, system.t_end, system.steps, system.substeps, system.margin, forcing
    rest = [*energy.omitted, *start.omitted, *_declarations(system)]
    if energy.opaque:
        rest += _energies(system)
    if start.opaque:
        rest += _starts(system)
    return hashlib.sha256("\n".join([energy.text, start.text, repr(settings), *rest]).encode()).hexdigest()


def _start(system: System) -> Description:
    try:
        return describe(jax.jit(lambda theta: system.start(theta)), system.centre, orders=0)
    except Exception:  # Any error means the same: a function in NumPy.
        return Description("\n".join(_starts(system)), (), ())


def _declarations(system: System) -> list[str]:
    """They agree with H, but they choose the solver, and so whether a solve succeeds."""
    found = [] if system.sparsity is None else ["sparsity"]
    if system.quadratic is not None:
        # The coefficients' functions may have changed since H was traced. Their last bits vary between machines.
        found.append(digest(np.array([system.coefficients(theta) for theta in _thetas(system)], np.float32)))
    return found


def _thetas(system: System) -> list[np.ndarray]:
    low, high = np.reshape(list(system.parameters.values()), (-1, 2)).T
    return [low, high, *np.random.default_rng(0).uniform(low, high, (SAMPLES, len(low)))]


def _starts(system: System) -> list[str]:
    return [digest(system.start(theta)) for theta in _thetas(system)]


def _energies(system: System) -> list[str]:
    """H and its gradient, from the initial states out to several times their size."""
    random, thetas = np.random.default_rng(0), _thetas(system)
    digests: list[str] = []
    for distance, theta in zip(np.geomspace(1e-3, 3, len(thetas)), thetas, strict=True):
        x0 = system.start(theta)
        state = x0 + distance * (np.abs(x0).max() or 1) * random.normal(size=len(x0))
        digests += map(digest, system.energy_and_gradient(state, theta))
    return digests
