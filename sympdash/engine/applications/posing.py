"""From what a user writes to a checked `Objective`. JAX tracers pass through, so that jax.grad can enter."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from sympdash.engine.adjoint.problem import CostProblem
from sympdash.engine.adjoint.staging import staged
from sympdash.engine.applications.keywords import given_parameters, model_parameters
from sympdash.engine.applications.objective import BareField, Objective
from sympdash.engine.arrays import finite_array, is_traced
from sympdash.engine.dynamics.model import Model
from sympdash.engine.errors import InputError
from sympdash.engine.integrators.time_grid import SAME_TIME, SUBSTEPS, check_times, pieces
from sympdash.engine.shapes import Array, Point, Scalar, Theta, Times


def _checked(values: Any, check: Callable[[Any], Any]) -> Any:
    """`check(values)`. Of traced values only the shape is known, so rising numbers are checked in their place."""
    if not is_traced(values):
        return check(values)
    traced = jnp.asarray(values, float)
    return traced.reshape(np.shape(check(np.arange(float(traced.size)).reshape(traced.shape))))


def _on_model(
    model: Model, state: Any, parameters: Mapping[str, Any], controls: Any, times: Any, t_end: float | None
) -> tuple[Array | None, Array, Array | None, Array]:
    model.check_solvable()
    model.check_dynamics("has no adjoint")
    theta: Theta = model.theta(**{name: 0.0 if is_traced(v) else v for name, v in parameters.items()})
    if is_traced(*parameters.values()):
        theta = jnp.array([parameters.get(name, value) for name, value in model.named(theta).items()], float)
    times = model.times_until(t_end) if times is None else _checked(times, check_times)
    if state is None and not is_traced(times) and model.lead_time(times[0]):
        raise InputError(
            f"times begin at {times[0]:g}, after the model's start at {model.times[0]:g}. "
            "Begin them there, or give the state at the first of them as initial_state."
        )
    controls = _checked(controls, lambda values: model.check_controls(values, (len(times) - 1,)))
    return None if state is None else _checked(state, model.check_state), theta, controls, times


def _own_steps(model: Model, times: Times) -> tuple[Times, int | tuple[int, ...]]:
    """The times, and the integrator steps between them that keep the model's own step."""
    known = times.to_concrete_value() if isinstance(times, jax.core.Tracer) else times
    if known is None:
        # Under jax.jit the steps must be counted before the times are known, and nothing can be raised.
        too_far = jnp.diff(times).max() > (1 + SAME_TIME) * model.longest_step
        return jnp.where(too_far, jnp.nan, times), model.substeps
    counts = (model.substeps * pieces(np.asarray(known), model.longest_step)).tolist()
    return times, counts[0] if len(set(counts)) == 1 else tuple(counts)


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
    dynamics: Model | Callable[..., Point],
    /,
    *,
    running: Callable[..., Scalar] | None = None,
    terminal: Callable[..., Scalar] | None = None,
    snapshot: Callable[..., Scalar] | None = None,
    initial_state: Any = None,
    parameters: Any = None,
    controls: Any = None,
    times: Any = None,
    t_end: float | None = None,
    substeps: int | None = None,
    **named: Any,
) -> Objective:
    """`sd.adjoint` describes the arguments."""
    if times is not None and t_end is not None:
        raise InputError("Give either t_end or times, not both.")
    substeps = None if substeps is None else SUBSTEPS.check(substeps)
    if isinstance(dynamics, Model):
        model, parameters = dynamics, model_parameters(parameters, named)
        state, theta, controls, times = _on_model(model, initial_state, parameters, controls, times, t_end)
        dimension = model.dimension
    elif callable(dynamics):
        state, theta, controls, times = _on_field(
            initial_state, given_parameters(parameters, named), controls, times
        )
        dimension = len(state)
    else:
        raise InputError(f"Give a model or a function f(x, u, θ, t), not a {type(dynamics).__name__}.")
    x, t, k = np.zeros(dimension), np.float64(0), np.int64(0)
    u = None if controls is None else np.zeros(controls.shape[1])
    if not isinstance(dynamics, Model):
        function = staged(dynamics, "the field f(x, u, θ, t)", (dimension,), x, u, theta, t)
        model = BareField(function, state, times, 1)

    steps: int | tuple[int, ...] = substeps or 1
    if substeps is None and model is dynamics:
        times, steps = _own_steps(model, times)
    problem = CostProblem(model.field, theta, times, controls, steps, dimension)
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
