"""From what a user writes to a checked `Objective`. JAX tracers pass through, so that jax.grad can enter."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from sympdash.engine.adjoint.problem import Problem
from sympdash.engine.adjoint.staging import staged
from sympdash.engine.applications.objective import BareField, Objective
from sympdash.engine.arrays import Array, finite_array, is_traced
from sympdash.engine.dynamics.model import Model, check_times
from sympdash.engine.errors import InputError
from sympdash.engine.options import Option

SUBSTEPS = Option("substeps", None, "Integrator steps from one time to the next.", int, bounds=(1, 10_000))


def _checked(values: Any, check: Callable[[Any], Array]) -> Array:
    """`check(values)`. Of traced values only the shape is known, so rising numbers are checked in their place."""
    if not is_traced(*jax.tree.leaves(values)):
        return check(values)
    traced = jnp.asarray(values, float)
    return traced.reshape(np.shape(check(np.arange(float(traced.size)).reshape(traced.shape))))


def _on_model(
    model: Model, state: Any, parameters: Any, controls: Any, times: Any, t_end: float | None
) -> tuple[Array | None, Array, Array | None, Array]:
    model.check_solvable()
    if not isinstance(parameters, Mapping):
        raise InputError('A model\'s parameters go by name, as in mu=0.5 or parameters={"mu": 0.5}.')
    theta: Array = model.theta(**{name: 0.0 if is_traced(v) else v for name, v in parameters.items()})
    if is_traced(*parameters.values()):
        theta = jnp.array([parameters.get(name, value) for name, value in model.named(theta).items()], float)
    times = model.times_until(t_end) if times is None else _checked(times, check_times)
    controls = _checked(controls, lambda values: model.check_controls(values, (len(times) - 1,)))
    return None if state is None else _checked(state, model.check_state), theta, controls, times


def _on_field(
    state: Any, parameters: Any, controls: Any, times: Any
) -> tuple[Array, Any, Array | None, Array]:
    if state is None or times is None:
        raise InputError(
            "A field f(x, u, θ, t) has no initial state or times of its own. Give initial_state and times."
        )

    def numbers(name: str, values: Any) -> Array:
        return _checked(values, lambda plain: finite_array(plain, name))

    state, times = numbers("initial_state", state), _checked(times, check_times)
    if state.ndim != 1 or not state.size:
        raise InputError(f"initial_state must be a vector, not an array of shape {state.shape}.")
    if controls is not None:
        controls = numbers("controls", controls)
        if controls.ndim != 2 or len(controls) != len(times) - 1:
            raise InputError(
                f"controls must have shape ({len(times) - 1}, inputs), a row for each step, not {controls.shape}."
            )
    return state, jax.tree.map(lambda leaf: numbers("parameters", leaf), parameters), controls, times


def pose(
    dynamics: Model | Callable[..., Array],
    /,
    *,
    running: Callable[..., Array] | None = None,
    terminal: Callable[..., Array] | None = None,
    snapshot: Callable[..., Array] | None = None,
    initial_state: Any = None,
    parameters: Any = None,
    controls: Any = None,
    times: Any = None,
    t_end: float | None = None,
    substeps: int | None = None,
    **named: Any,
) -> Objective:
    """`sd.adjoint` describes the arguments."""
    if named and parameters is not None:
        raise InputError(f"Give {', '.join(named)} inside parameters, or give every parameter by name.")
    if times is not None and t_end is not None:
        raise InputError("Give either t_end or times, not both.")
    parameters, substeps = named if parameters is None else parameters, SUBSTEPS.check(substeps)
    if isinstance(dynamics, Model):
        model = dynamics
        state, theta, controls, times = _on_model(model, initial_state, parameters, controls, times, t_end)
        dimension = getattr(model, "dim", 2 * model.size)
    elif callable(dynamics):
        state, theta, controls, times = _on_field(initial_state, parameters, controls, times)
        dimension = len(state)
    else:
        raise InputError(f"Give a model or a function f(x, u, θ, t), not a {type(dynamics).__name__}.")
    x, t, k = np.zeros(dimension), np.float64(0), np.int64(0)
    u = None if controls is None else np.zeros(controls.shape[1])
    if not isinstance(dynamics, Model):
        function = staged(dynamics, "the field f(x, u, θ, t)", (dimension,), x, u, theta, t)
        model = BareField(function, state, times, 1)

    problem = Problem(model.field, theta, times, controls, substeps or model.substeps, dimension)
    whole, name = model.to_state, model.named
    if running is not None:
        cost = staged(
            lambda x, u, theta, t: running(whole(x), u, name(theta), t),
            "running(x, u, θ, t)",
            (),
            x,
            u,
            theta,
            t,
        )
        problem = replace(problem, running=cost)
    if terminal is not None:
        cost = staged(lambda x, theta: terminal(whole(x), name(theta)), "terminal(x, θ)", (), x, theta)
        problem = replace(problem, terminal=cost)
    if snapshot is not None:
        cost = staged(
            lambda x, theta, k: snapshot(whole(x), name(theta), k), "snapshot(x, θ, k)", (), x, theta, k
        )
        problem = replace(problem, snapshot=cost)
    return Objective(model, problem, state)
