"""A hash that tells one system from every other."""

from __future__ import annotations

import hashlib

import jax
import numpy as np

from sympdash.engine.dynamics.system import System


def fingerprint(system: System) -> str:
    """A hash of the traced functions, constants included, so that no edit keeps its old results."""
    x0, theta = system.start(system.centre), system.centre
    text = [system.total_energy.lower(x0, theta).as_text()]
    try:
        text.append(jax.jit(lambda theta: system.start(theta)).lower(theta).as_text())
    except Exception:  # Any error means the same: a function in NumPy, known by its values instead.
        low, high = np.reshape(list(system.parameters.values()), (-1, 2)).T
        thetas = [low, high, *np.random.default_rng(0).uniform(low, high, (64, len(low)))]
        text += [hashlib.sha256(system.start(theta)).hexdigest() for theta in thetas]
    forcing = None if system.forcing is None else hashlib.sha256(system.forcing.tobytes()).hexdigest()
    text.append(
        repr((system.parameters, system.t_end, system.steps, system.substeps, system.margin, forcing))
    )
    return hashlib.sha256("\n".join(text).encode()).hexdigest()
