"""From a Lagrangian and an initial velocity to a Hamiltonian and an initial momentum."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from sympdash.engine.dynamics import declarations
from sympdash.engine.dynamics.legendre import MAX_ENTRIES, curvatures, legendre
from sympdash.engine.errors import InputError, cause
from sympdash.engine.shapes import Array, Half, Scalar, Vector

PROBES = 8


def _pair(initial_state: Any, named: dict[str, Any]) -> tuple[Half, Half]:
    q, v = declarations.initial_pair(initial_state, named, "v0")
    if len(q) > MAX_ENTRIES:
        raise InputError(f"A Lagrangian takes at most {MAX_ENTRIES} coordinates, not {len(q)}.")
    return q, v


def _check_convex(extremes: Callable[..., Vector], initial_state: Any, ranges: dict[str, Any]) -> None:
    """Strictly at some initial states, and at least weakly at rest and at random velocities around them."""
    random = np.random.default_rng(0)
    for share in (0.5, 0.0, 1.0):
        named = {name: low + share * (high - low) for name, (low, high) in ranges.items()}
        q0, v0 = _pair(initial_state, named)
        offsets = np.geomspace(0.1, 3, PROBES)[:, None] * random.normal(size=(PROBES, len(v0)))
        points = [v0, 0 * v0, *(v0 + (np.abs(v0).max() or 1) * offsets)]
        for index, v in enumerate(points):
            try:
                low, high = map(float, np.asarray(extremes(v, q0, named)))
            except Exception as error:
                raise InputError(
                    "JAX cannot differentiate lagrangian. It must be a function of (q, v) and the parameters by "
                    f"name, written with jax.numpy, that returns one number. It raised {cause(error)}"
                ) from error
            if index == 0 and np.isnan(low):
                raise InputError("lagrangian is not finite at the initial state. Start inside its domain.")
            if low < -1e-10 * abs(high) or (index == 0 and low <= 1e-14 * high):
                raise InputError(
                    f"lagrangian is not strictly convex in the velocity: at v = {v.round(4)}, ∂²L/∂v² has the "
                    f"eigenvalue {low:.3g}. Then p = ∂L/∂v does not decide v, and there is no Hamiltonian. "
                    "Check the sign of the kinetic energy, and that every coordinate has a mass."
                )


def hamiltonian_form(
    lagrangian: Callable[..., Scalar], initial_state: Any, parameters: Any
) -> tuple[Callable[..., Array], Callable[..., tuple[Array, Array]]]:
    """H(q, p, **parameters) = L*(p), and the initial (q, p) as a function of the parameters."""
    ranges = declarations.check_ranges({} if parameters is None else parameters)
    declarations.check_signatures(lambda q, p, **named: 0, initial_state, list(ranges))

    def of_velocity(v: Half, q: Half, named: dict[str, Any]) -> Scalar:
        return lagrangian(q, v, **named)

    extremes = jax.jit(
        lambda v, q, named: curvatures(lambda v: of_velocity(v, q, named), v)[np.array([0, -1])]
    )
    _check_convex(extremes, initial_state, ranges)
    momentum = jax.jit(jax.grad(of_velocity))
    q0, v0 = _pair(initial_state, centre := {name: np.mean(ends) for name, ends in ranges.items()})
    # Rest is the safer start, since one set of parameters' initial velocity may be too fast for another.
    at_rest = extremes(0 * v0, q0, centre)[0] > 0
    transform = legendre(of_velocity, start=0 * v0 if at_rest else v0)

    def hamiltonian(q: Half, p: Half, **named: Any) -> Scalar:
        return transform(p, q, named)

    def start(**named: Any) -> tuple[Half, Half]:
        q, v = _pair(initial_state, named)
        return q, momentum(v, q, named)

    return hamiltonian, start
