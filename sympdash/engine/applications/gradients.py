"""The adjoint method's public calls."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sympdash.engine.adjoint.passes import MEMORY
from sympdash.engine.adjoint.rule import differentiable_solve
from sympdash.engine.applications.keywords import parameters_by_name
from sympdash.engine.applications.objective import Adjoint, Objective
from sympdash.engine.applications.posing import pose
from sympdash.engine.arrays import Array, is_traced
from sympdash.engine.dynamics.model import Model
from sympdash.engine.errors import InputError


@parameters_by_name(pose)
def adjoint(
    dynamics: Model | Callable[..., Array],
    /,
    *,
    memory: str = MEMORY.default,
    trajectories: bool = True,
    **problem: Any,
) -> Adjoint:
    """The cost J = S(x(T), θ) + ∫ ℓ(x, u, θ, t) dt + Σₖ g(xₖ, θ, k), its costate and its exact gradient.

    Args:
        dynamics: a full or reduced model, or any function f(x, u, θ, t).
        running, terminal, snapshot: ℓ, S and g, written with jax.numpy. With a model, x is the whole state
            [q, p] and θ is a dict by name. u is None if there are no controls.
        parameters: θ. For a model they may also be given by name, as in mu=0.51. For a function they are any
            tree of arrays.
        initial_state, times, t_end, controls: as in `solve`. A function needs the first two.
        substeps: integrator steps from one time to the next. By default a model keeps its own step.
        memory: "checkpoints" solves the states again during the backward pass, in fixed memory. "store" keeps
            them all. "reverse" solves them backward in time, and refuses where that is unstable.
        trajectories: False leaves out the trajectory and the costate, whose size grows with the steps.

    >>> adjoint(wave, terminal=lambda x, theta: x[64] ** 2, mu=0.51).gradient.parameters["mu"]
    """
    objective = _with_cost(pose(dynamics, **problem))
    if is_traced(objective.problem, objective.state):
        raise InputError("sd.adjoint returns gradients itself. Under jax.grad or jax.jit, use sd.total_cost.")
    return objective.differentiate(MEMORY.check(memory), trajectories)


@parameters_by_name(pose)
def total_cost(
    dynamics: Model | Callable[..., Array], /, *, memory: str = MEMORY.default, **problem: Any
) -> Array:
    """The cost of `adjoint` as a JAX scalar, whose derivative rule is the adjoint method. NaN if it diverges.

    jax.grad reaches the parameters, the initial state, the controls, the times, and whatever the functions
    close over.
    """
    return _differentiable(_with_cost(pose(dynamics, **problem)), memory, states=False)


@parameters_by_name(pose)
def flow(dynamics: Model | Callable[..., Array], /, *, memory: str = MEMORY.default, **problem: Any) -> Array:
    """The state at each time as a JAX array, differentiable like `total_cost`. NaN from a step that diverges."""
    objective = pose(dynamics, **problem)
    return objective.model.to_state(_differentiable(objective, memory, states=True))


def _with_cost(objective: Objective) -> Objective:
    problem = objective.problem
    if problem.running is None and problem.terminal is None and problem.snapshot is None:
        raise InputError("There is no cost. Give running(x, u, θ, t), terminal(x, θ) or snapshot(x, θ, k).")
    return objective


def _differentiable(objective: Objective, memory: str, states: bool) -> Array:
    first = objective.first(objective.problem.theta)
    return differentiable_solve(
        objective.problem, first, objective.solvers, states=states, memory=MEMORY.check(memory)
    )
